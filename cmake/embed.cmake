# Compiles the files of a folder into the tool, so that it needs nothing beside it at run time.
# Included, this defines xenolith_embed(); run as a script, it writes the C file.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(xenolith_embed folder symbol output)
    set(root ${PROJECT_SOURCE_DIR}/${folder})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${root}/*)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DSYMBOL=${symbol} -DOUTPUT=${output}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
  endfunction()
  return()
endif()

file(GLOB_RECURSE names RELATIVE ${ROOT} ${ROOT}/*)
set(source "#include \"base/embedded.h\"\n\nconst EmbeddedFile ${SYMBOL}[] = {\n")
foreach(name IN LISTS names)
  file(READ ${ROOT}/${name} text)
  file(SIZE ${ROOT}/${name} size)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "?" "\\?" text "${text}")
  string(REPLACE "\n" "\\n\"\n\"" text "${text}")
  string(APPEND source "{\"${name}\", \"${text}\", ${size}},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}{0},\n};\n")
