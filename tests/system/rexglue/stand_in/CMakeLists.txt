# A stand-in for the ReXGlue SDK: as much of its interface as generated code and a plain port use.
# Like the SDK, it can be installed as a package or built along with a port.
cmake_minimum_required(VERSION 3.25)
set(STAND_IN_VERSION 0.9.0 CACHE STRING "The version of the SDK to act as")
set(STAND_IN_UNPACKER xenolith CACHE STRING "The xenolith that unpacks executables for the loader")
project(rexglue VERSION ${STAND_IN_VERSION} LANGUAGES CXX)

# The library is the same for every version: share/main.cpp tells it which one it is.
configure_file(include/rex/version.h.in include/rex/version.h)
# 0.8 has a class of its own for a module's library, which is how generated code tells.
set(library_header "${PROJECT_BINARY_DIR}/include/rex/system/shared_library.h")
if(PROJECT_VERSION_MINOR EQUAL 8)
  file(WRITE "${library_header}" "")
else()
  file(REMOVE "${library_header}")
endif()
file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(rexruntime SHARED ${sources})
add_library(rex::runtime ALIAS rexruntime)
set_target_properties(rexruntime PROPERTIES EXPORT_NAME runtime)
target_compile_features(rexruntime PUBLIC cxx_std_23)
target_compile_options(rexruntime PRIVATE -Wall -Werror)
target_compile_definitions(rexruntime PRIVATE "UNPACKER=\"${STAND_IN_UNPACKER}\"")
target_precompile_headers(rexruntime PRIVATE <filesystem> <functional> <map> <mutex> <vector>)
target_include_directories(rexruntime PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>"
  $<INSTALL_INTERFACE:include>)
target_link_libraries(rexruntime PRIVATE ${CMAKE_DL_LIBS})

set(REXGLUE_SHARE_DIR "${PROJECT_SOURCE_DIR}/share" CACHE INTERNAL "")
include(cmake/rexglue_helpers.cmake)

include(CMakePackageConfigHelpers)
set(package lib/cmake/rexglue)
configure_package_config_file(cmake/rexglueConfig.cmake.in rexglueConfig.cmake
  INSTALL_DESTINATION ${package})
write_basic_package_version_file(rexglueConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS rexruntime EXPORT rexglueTargets DESTINATION lib)
install(EXPORT rexglueTargets NAMESPACE rex:: DESTINATION ${package})
install(FILES cmake/rexglue_helpers.cmake "${PROJECT_BINARY_DIR}/rexglueConfig.cmake"
  "${PROJECT_BINARY_DIR}/rexglueConfigVersion.cmake" DESTINATION ${package})
install(DIRECTORY include "${PROJECT_BINARY_DIR}/include" DESTINATION . FILES_MATCHING PATTERN *.h)
install(DIRECTORY share/ DESTINATION share/rexglue)
