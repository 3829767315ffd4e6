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
  # Ports include "generated/default/NAME_init.h", which must be this build's.
  target_include_directories(${target} PRIVATE ${XENOLITH_OUTPUT_ROOT}
    "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/src"
    "${REXGLUE_ENTRYPOINT_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE ${xenolith_sdk})
endfunction()

function(rexglue_setup_host_library library)
  xenolith_use_sdk(${library})
  rexglue_apply_target_settings(${library})
endfunction()

# The SDK copies its plug-ins beside the program only when that is linked.
function(xenolith_follow_plugins target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" GPU_PLUGINS)
  foreach(plugin IN LISTS given_GPU_PLUGINS)
    if(TARGET rex::gpu-${plugin})
      set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "$<TARGET_FILE:rex::gpu-${plugin}>")
    endif()
  endforeach()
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
  xenolith_follow_plugins(${target} ${ARGN})
  xenolith_speed_up_development(${target}${xenolith_library_suffix} ${target} "${xenolith_output}")
  xenolith_check_overrides_later(${target} "${xenolith_output}")
endmacro()

# Installs the program in one folder with its modules and the SDK's libraries.
function(xenolith_install target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" GPU_PLUGINS)
  set(place DESTINATION . COMPONENT port)
  get_property(modules GLOBAL PROPERTY XENOLITH_MODULES)
  install(TARGETS ${target} ${modules} RUNTIME ${place} LIBRARY ${place} BUNDLE ${place})
  set(libraries ${xenolith_sdk} rex::TracyClient TracyClient)
  foreach(plugin IN LISTS given_GPU_PLUGINS)
    list(APPEND libraries rex::gpu-${plugin} rexgpu-${plugin})
  endforeach()
  foreach(library IN LISTS libraries)
    if(TARGET ${library})
      get_target_property(type ${library} TYPE)
      if(type MATCHES "^(SHARED|MODULE)_LIBRARY$")
        install(PROGRAMS "$<TARGET_FILE:${library}>" ${place})
      endif()
    endif()
  endforeach()
  if(WIN32)
    install(PROGRAMS "$<TARGET_RUNTIME_DLLS:${target}>" ${place})
  endif()
endfunction()
