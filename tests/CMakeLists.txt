pkg_check_modules(TEST_LIBRARIES REQUIRED IMPORTED_TARGET cmocka libmspack)
# The system's Python is built for speed, which a version manager's is not.
set(Python3_ROOT_DIR /usr)
find_package(Python3 3.11 REQUIRED)

add_library(test_support STATIC fuzz/support.c)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC xexpack_core)

# Each unit/NAME_test.c is a cmocka program.
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE test_support PkgConfig::TEST_LIBRARIES)
  list(APPEND unit_tests ${name})
endforeach()

# Each fuzz/NAME folder is a libFuzzer target, which scripts/build-sanitized builds.
# Elsewhere they are compiled but not linked.
foreach(name executable text translation)
  file(GLOB sources CONFIGURE_DEPENDS fuzz/${name}/*.c)
  if(XENOLITH_BUILD_FUZZERS)
    add_executable(fuzz_${name} ${sources})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${sources})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE test_support)
endforeach()

if(XENOLITH_BUILD_FUZZERS)
  # Tracing comparisons finds the parsers' magic numbers; in the other folders it only costs time.
  get_target_property(sources xenolith_core SOURCES)
  list(FILTER sources EXCLUDE REGEX "/src/(image|scan|config|output|instruction_tests)/[^/]*$")
  set_source_files_properties(${sources} TARGET_DIRECTORY xenolith_core
    PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()

# Shows the instruction table to the system tests.
add_executable(instruction_table tools/instruction_table.c)
target_link_libraries(instruction_table PRIVATE xenolith_core)

# The tool with a fault planted in one pass, for verify to find.
add_executable(xenolith_faulty tools/faulty_pass.c ../src/cli/programs/xenolith.c)
target_link_libraries(xenolith_faulty PRIVATE xenolith_cli)
target_link_options(xenolith_faulty PRIVATE LINKER:--wrap=opt_share_addresses)

include(checks.cmake)
