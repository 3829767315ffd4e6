# Finds the SDK, unless the port has. xenolith/rexglue_version.h checks whichever is compiled with.
set(REXSDK_DIR "" CACHE PATH "A source tree of the ReXGlue SDK, to build along with the port")
set(REXSDK_VERSION "" CACHE STRING "The exact version of the installed ReXGlue SDK to use")
if(TARGET rex::runtime OR TARGET rex::sdk)
elseif(REXSDK_DIR)
  add_subdirectory("${REXSDK_DIR}" rexglue-sdk)
elseif(REXSDK_VERSION)
  find_package(rexglue ${REXSDK_VERSION} EXACT REQUIRED CONFIG)
else()
  find_package(rexglue ${xenolith_oldest_sdk}...${xenolith_newest_sdk}.9999 QUIET CONFIG)
  if(NOT rexglue_FOUND)
    list(REMOVE_DUPLICATES rexglue_CONSIDERED_VERSIONS)
    list(JOIN rexglue_CONSIDERED_VERSIONS " and " xenolith_found)
    if(NOT xenolith_found)
      set(xenolith_found none)
    endif()
    message(FATAL_ERROR
      "This port needs the ReXGlue SDK in a version from ${xenolith_oldest_sdk} to "
      "${xenolith_newest_sdk}, and CMake found ${xenolith_found}. Set CMAKE_PREFIX_PATH to such an "
      "installation, or REXSDK_DIR to its source tree. The manifest's sdk_version sets the oldest. "
      "${rexglue_NOT_FOUND_MESSAGE}")
  endif()
  message(STATUS "Found the ReXGlue SDK ${rexglue_VERSION} in ${rexglue_DIR}")
endif()
if(REXSDK_DIR)
  get_directory_property(rexglue_VERSION DIRECTORY "${REXSDK_DIR}" DEFINITION PROJECT_VERSION)
endif()

# What differs between versions. Ports set options on the library of the generated code by name.
if(rexglue_VERSION VERSION_GREATER_EQUAL 0.11)
  set(xenolith_sdk rex::sdk)
  set(xenolith_library_suffix _recompiled)
elseif(rexglue_VERSION VERSION_GREATER_EQUAL 0.10)
  set(xenolith_sdk rex::runtime)
  set(xenolith_library_suffix _recomp)
else()
  set(xenolith_sdk rex::runtime)
  set(xenolith_library_suffix "")
endif()
