# Finds the SDK and defines rexglue_setup_target(TARGET [OPTIONS]) and the target PROJECT_codegen.
# The xenolith_* variables are set above.

set(REXSDK_DIR "" CACHE PATH "A source tree of the ReXGlue SDK, to build along with the port")
set(REXSDK_VERSION "" CACHE STRING "The exact version of the installed ReXGlue SDK to use")
if(REXSDK_DIR)
  add_subdirectory("${REXSDK_DIR}" rexglue-sdk)
elseif(REXSDK_VERSION)
  find_package(rexglue ${REXSDK_VERSION} EXACT REQUIRED CONFIG)
else()
  find_package(rexglue ${xenolith_sdk_version} REQUIRED CONFIG)
endif()

if(NOT DEFINED REXGLUE_HOST_TARGET)
  set(REXGLUE_HOST_TARGET ${PROJECT_NAME})
endif()

include("${xenolith_output}/sources.cmake" OPTIONAL)
set(REXGLUE_ENTRYPOINT_GENERATED_SOURCES ${GENERATED_SOURCES})
set(REXGLUE_ENTRYPOINT_INCLUDE_DIR "${xenolith_output}")
include("${xenolith_output}/dll_targets.cmake" OPTIONAL)

macro(rexglue_setup_target target)
  target_sources(${target} PRIVATE ${REXGLUE_ENTRYPOINT_GENERATED_SOURCES})
  target_include_directories(${target} PRIVATE
    "${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/src"
    "${REXGLUE_ENTRYPOINT_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE rex::runtime)
  # From 0.9 on, the SDK can compile achievement icons into the program.
  if(COMMAND rexglue_embed_metadata AND IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/metadata/icons")
    rexglue_embed_metadata(${target} PREFIX icons
      DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/metadata/icons")
  endif()
  rexglue_configure_target(${target} ${ARGN})
endmacro()

set(XENOLITH_PROGRAM xenolith CACHE STRING "The command that recompiles the game")
add_custom_target(${xenolith_project}_codegen
  COMMAND "${XENOLITH_PROGRAM}" codegen "${xenolith_manifest}"
  VERBATIM)
