# Has CMake configure again whenever one of the files in the named lists changes. They are not
# gathered in one list, which would split a name at a semicolon.
function(xenolith_watch_files)
  foreach(input IN LISTS ${ARGN})
    cmake_path(NORMAL_PATH input)
    # Ninja takes each only once.
    string(SHA1 key "${input}")
    if(NOT is_watched_${key})
      set(is_watched_${key} TRUE)
      string(REPLACE ";" "\\;" input "${input}")
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${input}")
    endif()
  endforeach()
endfunction()
