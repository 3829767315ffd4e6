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
    # In a file, since a command on Windows may have only 8,191 characters.
    set(lists "${CMAKE_CURRENT_BINARY_DIR}/${target}_overrides_$<CONFIG>.cmake")
    file(GENERATE OUTPUT "${lists}" CONTENT
         "set(LIBRARIES [==[${libraries}]==])\nset(OBJECTS [==[$<TARGET_OBJECTS:${target}>]==])\n")
    add_custom_target(${target}_overrides ALL
      COMMAND ${CMAKE_COMMAND} "-DNM=${CMAKE_NM}" "-DIS_CPP=$<BOOL:${sources}>" "-DLISTS=${lists}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Checking that each override takes effect" VERBATIM)
    add_dependencies(${target}_overrides ${target})
  endfunction()
  return()
endif()

cmake_minimum_required(VERSION 3.20)
include("${LISTS}")
if(NOT NM)
  message(FATAL_ERROR "Overrides cannot be checked without nm: set CMAKE_NM to llvm-nm")
endif()

# Each has the forms of GCC, of macOS with its extra underscore, and of clang-cl.
string(REPEAT "[0-9A-F]" 8 digits)
set(name "sub_${digits}")
set(in_c "_?${name}")
set(in_cpp "_?_Z12${name}[RP]10PPCContextPh|\\?${name}@@YAX[AP]EI?AUPPCContext@@PEAE@Z")
set(in_namespace
    "_?_ZN[^\n]*12${name}E[RP]10PPCContextPh|\\?${name}@[^@\n][^\n]*@YAX[AP]EI?AUPPCContext@@PEAE@Z")
set(without_restrict "\\?${name}@@YAXAEAUPPCContext@@PEAE@Z")

function(refuse pattern cause)
  if(symbols MATCHES " T (${pattern})\r?\n")
    string(REGEX MATCH "${name}" function "${CMAKE_MATCH_1}")
    message(SEND_ERROR "${file} defines ${function}, which will never run: ${cause}")
  endif()
endfunction()

foreach(file IN LISTS LIBRARIES OBJECTS)
  execute_process(COMMAND "${NM}" --defined-only "${file}" OUTPUT_VARIABLE symbols ERROR_QUIET)
  if(file IN_LIST LIBRARIES)
    refuse("${in_c}|${in_cpp}"
           "an override must be in the program's own sources or an OBJECT library")
    continue()
  endif()
  refuse("${in_namespace}" "it is in a namespace")
  if(IS_CPP)
    refuse("${in_c}" "it has C linkage, and the generated code is C++")
    refuse("${without_restrict}" "it lacks __restrict, which clang-cl counts; use PPC_FUNC")
  else()
    refuse("${in_cpp}" "it has C++ linkage, and the generated code is C")
  endif()
endforeach()
