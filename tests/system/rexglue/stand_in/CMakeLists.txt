# The stand-in as a source tree of the SDK. STAND_IN_HEADERS holds the SDK's header names.
add_library(rexruntime SHARED sdk.cpp)
add_library(rex::runtime ALIAS rexruntime)
target_include_directories(rexruntime PUBLIC . ${STAND_IN_HEADERS})
target_precompile_headers(rexruntime INTERFACE sdk.h)
target_link_libraries(rexruntime PRIVATE ${CMAKE_DL_LIBS})

function(rexglue_configure_target target)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/app.cpp)
endfunction()

function(rexglue_configure_module_target target keyword host)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL add_dependencies ${host} ${target})")
endfunction()
