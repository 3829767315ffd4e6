# Tells CTest of every check. Each has one label, by which the Makefile's targets choose them.
set(system ${CMAKE_CURRENT_SOURCE_DIR}/system)
set(sanitized ${PROJECT_BINARY_DIR}/sanitize)

# A version manager's script in front of Python would take as long as many a test.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import sys; print(sys.executable, end='')"
                OUTPUT_VARIABLE python COMMAND_ERROR_IS_FATAL ANY)

# Those that take longest come first, so that no core is left idle at the end.
set(longest
  build.sanitized portability.test_cross_tool lint.clang_tidy portability.test_runtime_platforms
  portability.test_packages portability.test_platforms output.test_nothing_is_lost
  analysis.test_analysis_stripped instructions.test_vectors hooks.test_overrides fuzz
  output.test_incremental instructions.test_float translation.test_exceptions
  translation.test_qemu_programs translation.test_duktape rexglue.test_rexglue
  rexglue.test_rebuilding rexglue.test_exceptions translation.test_unconventional
  instructions.test_qemu_instructions translation.test_frames)
list(REVERSE longest)

# These need nothing more than the others, but would keep a newcomer waiting for little.
set(extended_modules analysis.test_growth portability.test_packages)
# So would these. They check the same with either build of the tool, so `make check` runs them once,
# with the sanitized one.
set(slow_modules
  commands.test_init commands.test_missing_imports commands.test_profile
  commands.test_recompile_tests commands.test_verify config.test_names debugging.test_development
  image.test_image_errors instructions.test_vector_code manual.test_bench manual.test_guides
  manual.test_tutorial output.test_function_tables output.test_launchers output.test_modules
  output.test_nothing_is_lost output.test_project_faults rexglue.test_changed_code
  rexglue.test_devices rexglue.test_exceptions rexglue.test_host_guards rexglue.test_linking
  rexglue.test_rebuilding rexglue.test_shifted_view rexglue.test_switches rexglue.test_versions
  rexglue.test_window runtime.test_changed_code runtime.test_concurrency
  translation.test_qemu_programs translation.test_stubs)

# add_check(NAME LABEL COMMAND...) adds the test NAME, or NAME.LABEL where NAME has several.
function(add_check name label)
  list(FIND longest ${name} rank)
  math(EXPR cost "100 * (${rank} + 1)")
  set(test ${name})
  if(label MATCHES "extended|sanitized")
    set(test ${name}.${label})
  endif()
  add_test(NAME ${test} COMMAND ${ARGN})
  set_tests_properties(${test} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 COST ${cost})

  set(build ${PROJECT_BINARY_DIR})
  if(label MATCHES "sanitized|fuzz")
    set(build ${sanitized})
    set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED sanitized)
  endif()
  # Both tools write the same code, so what the plain one's tests have compiled is in the cache.
  if(label STREQUAL "sanitized")
    set_tests_properties(${test} PROPERTIES DEPENDS "${name};${name}.extended")
  endif()
  set_property(TEST ${test} PROPERTY ENVIRONMENT "XENOLITH_BUILD=${build}"
    "XENOLITH_TEST_CACHE=${PROJECT_BINARY_DIR}/test-cache" "PYTHONPATH=${system}"
    "ASAN_OPTIONS=malloc_context_size=8:quarantine_size_mb=16")
endfunction()

add_check(build.sanitized setup ${PROJECT_SOURCE_DIR}/scripts/build-sanitized ${sanitized})
set_tests_properties(build.sanitized PROPERTIES FIXTURES_SETUP sanitized)

foreach(name IN LISTS unit_tests)
  add_check(${name} quick ${name})
  add_check(${name} sanitized ${sanitized}/tests/${name})
endforeach()

# Each system/SUBJECT/test_NAME.py is a unittest module that drives the built programs.
file(GLOB modules CONFIGURE_DEPENDS ${system}/*/test_*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
foreach(source IN LISTS modules)
  string(REGEX REPLACE "^.*/([^/]+)/([^/]+)\\.py$" "\\1.\\2" name ${source})
  file(STRINGS ${source} classes REGEX "^class ")
  file(STRINGS ${source} extended_classes REGEX "^@(harness\\.)?extended$")
  file(STRINGS ${source} extended_marks REGEX "^ *@(harness\\.)?extended$")
  list(LENGTH classes class_count)
  list(LENGTH extended_classes extended_count)
  set(command ${python} ${system}/run.py ${name})
  if(name IN_LIST extended_modules OR (extended_classes AND extended_count EQUAL class_count))
    add_check(${name} extended ${command})
  else()
    set(label quick)
    if(name IN_LIST slow_modules)
      set(label slow)
    endif()
    add_check(${name} ${label} ${command} --part quick)
    if(extended_marks)
      add_check(${name} extended ${command} --part extended)
    endif()
  endif()
  # These test other builds of the tool, or no build of it.
  if(NOT name MATCHES "^portability|_(layering|links|figures)$")
    add_check(${name} sanitized ${command} --part sanitized)
  endif()
endforeach()

add_check(fuzz fuzz ${python} -m fuzzing.fuzz --afresh -seed=1 -runs=1000
  -entropic_scale_per_exec_time=0 -verbosity=0 -print_funcs=0)

foreach(tool clang_format clang_tidy flake8 mypy)
  add_check(lint.${tool} lint ${PROJECT_SOURCE_DIR}/scripts/lint ${tool})
endforeach()
