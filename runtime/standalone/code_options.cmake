# How the files of guest functions are compiled for debugging and for development, on any runtime.
option(XENOLITH_LINE_TABLES "Map machine code to guest addresses in a release build too" OFF)

function(xenolith_set_code_options folder)
  include("${folder}/sources.cmake")
  list(FILTER GENERATED_SOURCES INCLUDE REGEX "_recomp\\.[0-9]+\\.c(pp)?$")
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
  set_property(SOURCE ${GENERATED_SOURCES} APPEND PROPERTY COMPILE_OPTIONS ${options})

  if(GENERATED_FOR_DEVELOPMENT)
    list(REMOVE_ITEM GENERATED_SOURCES ${GENERATED_HOT_SOURCES})
    set_property(SOURCE ${GENERATED_SOURCES} APPEND PROPERTY COMPILE_OPTIONS
                 "$<IF:$<BOOL:${MSVC}>,/Od,-O0>" -w)
  endif()
endfunction()
