# How generated code is compiled. The port's own code keeps the options that it has.
set(xenolith_flags "")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES arm64)
  # Without fused multiply-add, exact floating point is slow.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-march=|[-/]arch:")
    set(xenolith_architecture x86-64-v3)
  endif()
  set(XENOLITH_ARCHITECTURE "" CACHE STRING "The -march of generated code, if not x86-64-v3")
  if(XENOLITH_ARCHITECTURE)
    set(xenolith_architecture "${XENOLITH_ARCHITECTURE}")
  endif()
  if(xenolith_architecture)
    string(APPEND xenolith_flags " -march=${xenolith_architecture}")
  endif()
  # The SDK asks for the large model, which makes every call indirect. No game has 2 GiB of code.
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    string(APPEND xenolith_flags " -mcmodel=small")
  endif()
endif()
if(MSVC)
  # By default clang-cl makes each volatile access atomic, and guards the stack.
  string(APPEND xenolith_flags " /volatile:iso /GS-")
endif()

# `target` has the folder's sources, and `binary` is what they are linked into.
function(xenolith_speed_up_development target binary folder)
  separate_arguments(flags NATIVE_COMMAND "${xenolith_flags}")
  xenolith_separate_cold_code(${target} "${folder}" ${flags})
  target_sources(${binary} PRIVATE ${xenolith_cold_objects})
endfunction()

# On the sources, so that they hold in whichever target a port puts them. A precompiled header of
# that target would be for another processor.
function(xenolith_set_options)
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_FLAGS "${xenolith_flags}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
