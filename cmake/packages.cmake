# What is installed beside the programs, and the packages that CPack makes of it all.
include(CMakePackageConfigHelpers)

# The programs need no library of ours, so one package serves projects for any processor.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/xenolith)
write_basic_package_version_file(xenolith-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(EXPORT xenolith NAMESPACE xenolith:: FILE xenolith-config.cmake
        DESTINATION ${package_folder})
install(FILES ${PROJECT_BINARY_DIR}/xenolith-config-version.cmake DESTINATION ${package_folder})

# Without its macros and linker script, nothing can be built for xexpack.
install(DIRECTORY tools/xexpack/guest DESTINATION ${CMAKE_INSTALL_DATADIR}/xenolith)

set(manual_folder ${CMAKE_INSTALL_DATADIR}/doc/xenolith)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${manual_folder})
install(DIRECTORY docs DESTINATION ${manual_folder})

if(NOT WIN32 AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  add_executable(xenolith_manual src/cli/programs/manual.c)
  target_link_libraries(xenolith_manual PRIVATE xenolith_cli)
  add_custom_command(OUTPUT xenolith.1 COMMAND xenolith_manual xenolith.1 DEPENDS xenolith_manual)
  add_custom_target(xenolith_man_page ALL DEPENDS xenolith.1)
  install(FILES ${PROJECT_BINARY_DIR}/xenolith.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(is_top_level)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  elseif(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
    set(CPACK_GENERATOR TGZ DEB)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_SYSTEM_NAME)
  set(CPACK_PACKAGE_CONTACT "The xenolith authors")
  set(CPACK_PACKAGE_DESCRIPTION
    "xenolith finds a program's functions by itself, and translates them into\n"
    "source that builds into a native program with the console's exact results.")
  string(JOIN "" CPACK_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # `run` needs a compiler, and the project that `init` makes needs CMake and Ninja.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | clang-19 | clang")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19 | clang, cmake (>= 3.20), ninja-build")
  include(CPack)
endif()
