# Makes a shared library of a module's sources, once they have been generated.
function(xenolith_add_module target folder)
  include("${folder}/sources.cmake" OPTIONAL RESULT_VARIABLE is_generated)
  if(is_generated)
    add_library(${target} SHARED ${GENERATED_SOURCES})
    # Every binary has an xstart and a PPCImageConfig of its own.
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden)
    target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}" "${folder}")
    target_link_libraries(${target} PRIVATE ${xenolith_sdk})
    xenolith_set_options(${GENERATED_SOURCES})
    xenolith_set_code_options("${folder}")
    rexglue_configure_module_target(${target} HOST ${REXGLUE_HOST_TARGET})
    xenolith_speed_up_development(${target} ${target} "${folder}")
    set_property(GLOBAL APPEND PROPERTY XENOLITH_MODULES ${target})
    xenolith_check_overrides_later(${target} "${folder}")
  endif()
endfunction()

