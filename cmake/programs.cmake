# xenolith_add_program(NAME MAIN LIBRARY): a program that users run. It is installed, and is
# xenolith::NAME to a project that has added this folder or found the installed package.

if(MINGW)
  enable_language(RC)
endif()

function(xenolith_add_program name main library)
  add_executable(${name} ${main})
  add_executable(xenolith::${name} ALIAS ${name})
  target_link_libraries(${name} PRIVATE ${library})
  # The manifest makes arguments and file names UTF-8. The stack is as large as on Linux.
  if(MINGW)
    target_sources(${name} PRIVATE cmake/windows/program.rc)
    target_link_options(${name} PRIVATE LINKER:--stack,0x800000)
  elseif(WIN32)
    target_sources(${name} PRIVATE cmake/windows/program.manifest)
    target_link_options(${name} PRIVATE LINKER:/STACK:0x800000)
  endif()
  if(XENOLITH_INSTALL)
    install(TARGETS ${name} EXPORT xenolith)
  endif()
endfunction()
