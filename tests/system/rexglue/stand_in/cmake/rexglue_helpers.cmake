function(rexglue_apply_target_settings target)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(${target} PRIVATE -msse4.1)
  endif()
endfunction()

# A plug-in is an empty file, which the application must find beside itself.
function(rexglue_configure_target target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" GPU_PLUGINS)
  target_sources(${target} PRIVATE "${REXGLUE_SHARE_DIR}/main.cpp")
  rexglue_apply_target_settings(${target})
  foreach(plugin IN LISTS given_GPU_PLUGINS)
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E touch "$<TARGET_FILE_DIR:${target}>/librexgpu-${plugin}.so")
  endforeach()
endfunction()

function(rexglue_configure_module_target target keyword host)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:${host}>)
  cmake_language(EVAL CODE "cmake_language(DEFER CALL add_dependencies ${host} ${target})")
  rexglue_apply_target_settings(${target})
endfunction()
