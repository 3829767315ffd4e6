# What a port's CMakeLists.txt uses, under ReXGlue's names.
if(NOT DEFINED REXGLUE_HOST_TARGET)
  set(REXGLUE_HOST_TARGET ${PROJECT_NAME})
endif()

include("${xenolith_output}/sources.cmake")
set(REXGLUE_ENTRYPOINT_GENERATED_SOURCES ${GENERATED_SOURCES})
set(REXGLUE_ENTRYPOINT_INCLUDE_DIR "${xenolith_output}")
xenolith_set_options(${GENERATED_SOURCES})
xenolith_set_code_options("${xenolith_output}")
include("${xenolith_output}/xenolith/check_overrides.cmake")
include_directories("${xenolith_output}/overlay")
include("${xenolith_output}/dll_targets.cmake" OPTIONAL)

# ReXGlue precompiles a header here, which xenolith's function files do not include.
function(rexglue_apply_recomp_settings target header)
endfunction()

function(xenolith_use_sdk target)
  target_include_directories(${target} PRIVATE
    "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/src"
    "${REXGLUE_ENTRYPOINT_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE ${xenolith_sdk})
endfunction()

function(rexglue_setup_host_library library)
  xenolith_use_sdk(${library})
  rexglue_apply_target_settings(${library})
endfunction()

macro(rexglue_setup_target target)
  # Again, since the target may be in another directory.
  xenolith_set_options(${REXGLUE_ENTRYPOINT_GENERATED_SOURCES})
  xenolith_set_code_options("${xenolith_output}")
  if(xenolith_library_suffix)
    add_library(${target}${xenolith_library_suffix} OBJECT ${REXGLUE_ENTRYPOINT_GENERATED_SOURCES})
    rexglue_setup_host_library(${target}${xenolith_library_suffix})
    target_link_libraries(${target} PRIVATE ${target}${xenolith_library_suffix})
  else()
    target_sources(${target} PRIVATE ${REXGLUE_ENTRYPOINT_GENERATED_SOURCES})
  endif()
  xenolith_use_sdk(${target})
  # From 0.9 on, the SDK can compile achievement icons into the program.
  if(COMMAND rexglue_embed_metadata AND IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/metadata/icons")
    rexglue_embed_metadata(${target} PREFIX icons
      DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/metadata/icons")
  endif()
  rexglue_configure_target(${target} ${ARGN})
  xenolith_check_overrides_later(${target} "${xenolith_output}")
endmacro()
