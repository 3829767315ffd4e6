pkg_check_modules(TEST_LIBRARIES REQUIRED IMPORTED_TARGET cmocka libmspack)
find_package(Python3 3.9 REQUIRED)

# Each unit/NAME_test.c is a cmocka program.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name} PRIVATE xenolith_core xexpack_core PkgConfig::TEST_LIBRARIES)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# Each system/test_NAME.py is a unittest module that drives the built programs.
file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source IN LISTS system_tests)
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME ${name} COMMAND Python3::Interpreter harness.py ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "XENOLITH_BUILD=${PROJECT_BINARY_DIR}"
    SKIP_RETURN_CODE 77)
endforeach()

# Each fuzz/NAME.c is a libFuzzer target; system/fuzz.py builds and runs them.
option(XENOLITH_BUILD_FUZZERS "Build the fuzz targets, which needs Clang" OFF)
if(XENOLITH_BUILD_FUZZERS)
  file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
  foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE xexpack_core)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

# Shows the instruction table to the system tests.
add_executable(instruction_table tools/instruction_table.c)
target_link_libraries(instruction_table PRIVATE xenolith_core)

# The tool with a fault planted in one pass, for verify to find.
add_executable(xenolith_faulty tools/faulty_pass.c ../src/cli/programs/xenolith.c)
target_link_libraries(xenolith_faulty PRIVATE xenolith_cli)
target_link_options(xenolith_faulty PRIVATE LINKER:--wrap=opt_share_addresses)
