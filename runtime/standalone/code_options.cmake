# How the files of guest functions are compiled for debugging and for development, on any runtime.
option(XENOLITH_LINE_TABLES "Map machine code to guest addresses in a release build too" OFF)

# Sets `guest_sources`, and `cold_sources` to those of them that a development build leaves
# unoptimised, with `cold_options`.
macro(xenolith_list_guest_sources)
  include("${folder}/sources.cmake")
  set(guest_sources ${GENERATED_SOURCES})
  list(FILTER guest_sources INCLUDE REGEX "_recomp\\.[0-9]+\\.c(pp)?$")
  set(cold_sources "")
  if(GENERATED_FOR_DEVELOPMENT)
    set(cold_sources ${guest_sources})
    list(REMOVE_ITEM cold_sources ${GENERATED_HOT_SOURCES})
  endif()
  set(cold_options "$<IF:$<BOOL:${MSVC}>,/Od,-O0>" -w)
endmacro()

function(xenolith_set_code_options folder)
  xenolith_list_guest_sources()
  set(clang "")
  if(MSVC)
    set(clang /clang:)
  endif()
  # The first leads a debugger to the disassembly, and the second lets it stop in inlined copies.
  cmake_path(NORMAL_PATH folder)
  set(options "${clang}-fdebug-prefix-map=listing/=${folder}/listing/"
              "$<$<CONFIG:RelWithDebInfo>:-DXENOLITH_MARK_INLINED>" -gno-column-info)
  if(XENOLITH_LINE_TABLES)
    list(APPEND options "$<$<CONFIG:Release,MinSizeRel>:${clang}-g1>")
  endif()
  set_property(SOURCE ${guest_sources} APPEND PROPERTY COMPILE_OPTIONS ${options})
  set_property(SOURCE ${cold_sources} APPEND PROPERTY COMPILE_OPTIONS ${cold_options})
endfunction()

# Reading headers takes as long as compiling such a file, so they get a precompiled one. For that
# they move from `target` to a library of their own, which is compiled alike, with any further
# arguments as options. Appends that library's objects to `xenolith_cold_objects`.
function(xenolith_separate_cold_code target folder)
  xenolith_list_guest_sources()
  if(NOT cold_sources)
    return()
  endif()
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(REMOVE_ITEM sources ${cold_sources})
  set_property(TARGET ${target} PROPERTY SOURCES ${sources})
  list(LENGTH xenolith_cold_objects number)
  set(library ${target}_cold_${number})
  add_library(${library} OBJECT ${cold_sources})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET ${library} PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
  endforeach()
  foreach(property CXX_VISIBILITY_PRESET LINK_LIBRARIES POSITION_INDEPENDENT_CODE)
    get_property(value TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${library} PROPERTY ${property} ${value})
  endforeach()
  target_compile_options(${library} PRIVATE ${ARGN} ${cold_options})
  # CMake 3.25 skips the header if this has any value, even OFF.
  set_property(SOURCE ${cold_sources} PROPERTY SKIP_PRECOMPILE_HEADERS)
  target_precompile_headers(${library} PRIVATE "${folder}/xenolith/generated.h"
                            "${folder}/xenolith/vector.h")
  set(xenolith_cold_objects ${xenolith_cold_objects} "$<TARGET_OBJECTS:${library}>" PARENT_SCOPE)
endfunction()
