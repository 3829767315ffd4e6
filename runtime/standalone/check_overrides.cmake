# Stops a build in which an override would be passed over without a word from the linker.
# Included, this defines xenolith_check_overrides(); run as a script, it does the checking.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  # Looks at the target's own objects, and at the libraries that it links so far.
  function(xenolith_check_overrides target)
    set(pending ${target})
    set(seen "")
    set(libraries "")
    while(pending)
      list(POP_FRONT pending item)
      string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
      if(item IN_LIST seen)
        continue()
      endif()
      list(APPEND seen "${item}")
      if(TARGET "${item}")
        get_target_property(type ${item} TYPE)
        if(type MATCHES "^(STATIC|SHARED|UNKNOWN)_LIBRARY$")
          list(APPEND libraries "$<TARGET_FILE:${item}>")
        endif()
        get_property(own TARGET ${item} PROPERTY LINK_LIBRARIES)
        get_property(passed_on TARGET ${item} PROPERTY INTERFACE_LINK_LIBRARIES)
        list(APPEND pending ${own} ${passed_on})
      elseif(IS_ABSOLUTE "${item}")
        list(APPEND libraries "${item}")
      endif()
    endwhile()
    get_property(sources TARGET recompiled PROPERTY SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    add_custom_target(${target}_overrides ALL
      COMMAND ${CMAKE_COMMAND} "-DNM=${CMAKE_NM}" "-DIS_CPP=$<BOOL:${sources}>"
              "-DLIBRARIES=${libraries}" "-DOBJECTS=$<TARGET_OBJECTS:${target}>"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Checking that each override takes effect" VERBATIM)
    add_dependencies(${target}_overrides ${target})
  endfunction()
  return()
endif()

string(REPEAT "[0-9A-F]" 8 digits)
set(name "sub_${digits}")

function(refuse files pattern cause)
  foreach(file IN LISTS files)
    execute_process(COMMAND "${NM}" --defined-only "${file}" OUTPUT_VARIABLE symbols ERROR_QUIET)
    if(symbols MATCHES " T (${pattern})\n")
      string(REGEX MATCH "${name}" function "${CMAKE_MATCH_1}")
      message(SEND_ERROR "${file} defines ${function}, which will never run: ${cause}")
    endif()
  endforeach()
endfunction()

refuse("${LIBRARIES}" "${name}|_Z12${name}[RP]10PPCContextPh"
       "an override must be in the program's own sources or an OBJECT library")
refuse("${OBJECTS}" "_ZN[^\n]*12${name}E[RP]10PPCContextPh" "it is in a namespace")
if(IS_CPP)
  refuse("${OBJECTS}" "${name}" "it has C linkage, and the generated code is C++")
else()
  refuse("${OBJECTS}" "_Z12${name}[RP]10PPCContextPh"
         "it has C++ linkage, and the generated code is C")
endif()
