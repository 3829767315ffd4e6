# Builds the recompiled program in this folder: cmake -B build && cmake --build build
# A project that adds this folder can link `recompiled`, the generated code alone, and
# `xenolith_runtime`, the runtime library without a main function.
cmake_minimum_required(VERSION 3.20)
project(recompiled_program LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()

# Without fused multiply-add, exact floating point is slow. A project that adds
# this folder chooses its own processor.
option(XENOLITH_NATIVE "Build for this machine's processor" ON)
if(XENOLITH_NATIVE AND CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$" AND NOT CMAKE_CROSSCOMPILING)
  add_compile_options(-march=native)
endif()
find_package(Threads REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
set(generated ${GENERATED_SOURCES})
set(library ${GENERATED_RUNTIME_SOURCES})
set(inputs "${GENERATED_INPUTS}")
set(folders "${CMAKE_CURRENT_LIST_DIR}" ${GENERATED_MODULES})
foreach(module IN LISTS GENERATED_MODULES)
  include("${module}/sources.cmake")
  list(APPEND generated ${GENERATED_SOURCES})
  list(APPEND inputs "${GENERATED_INPUTS}")
endforeach()
# For a project that runs codegen while it configures, and has the tool's path in XENOLITH.
if(XENOLITH)
  include(${CMAKE_CURRENT_LIST_DIR}/runtime/standalone/watch_files.cmake)
  xenolith_watch_files(XENOLITH inputs)
endif()
if(generated MATCHES "\\.cpp(;|$)")
  enable_language(CXX)
endif()

# Objects, not archives, so that the linker sees every definition and catches a missed override.
add_library(recompiled OBJECT ${generated})
target_include_directories(recompiled PUBLIC .)
set_property(TARGET recompiled PROPERTY XENOLITH_FOLDERS ${folders})
target_link_libraries(recompiled PUBLIC $<$<NOT:$<BOOL:${WIN32}>>:m> Threads::Threads)
include(${CMAKE_CURRENT_LIST_DIR}/runtime/standalone/code_options.cmake)
foreach(folder IN LISTS folders)
  xenolith_set_code_options("${folder}")
  xenolith_separate_cold_code(recompiled "${folder}")
endforeach()
target_sources(recompiled INTERFACE ${xenolith_cold_objects})
if(MINGW)
  # These define weak functions a second time, so they must stay objects of their own.
  list(FILTER generated INCLUDE REGEX "/ppc_func_defaults\\.c(pp)?$")
  set_property(SOURCE ${generated} PROPERTY COMPILE_OPTIONS -fno-lto)
elseif(MSVC)
  # By default clang-cl makes each volatile access atomic, and guards the stack.
  target_compile_options(recompiled PRIVATE /volatile:iso /GS-)
endif()

add_library(xenolith_runtime OBJECT ${library})
target_include_directories(xenolith_runtime PRIVATE runtime/include)
target_link_libraries(xenolith_runtime PUBLIC Threads::Threads)

list(TRANSFORM folders APPEND /runtime/standalone OUTPUT_VARIABLE image_folders)
list(TRANSFORM image_folders APPEND /image.c OUTPUT_VARIABLE images)
add_library(xenolith_images OBJECT ${images})
target_include_directories(xenolith_images PRIVATE runtime/include ${image_folders})
# The assembler reads data files, which a compiler cache does not follow and another machine lacks.
set_target_properties(xenolith_images PROPERTIES C_COMPILER_LAUNCHER "")

add_executable(program runtime/standalone/main.c)
target_link_libraries(program PRIVATE recompiled xenolith_runtime xenolith_images)
if(MINGW)
  # The program then needs none of the compiler's DLLs beside it.
  target_link_options(program PRIVATE -static -pthread)
endif()
if(XENOLITH_GAME_FOLDER)
  string(HEX "${XENOLITH_GAME_FOLDER}" digits)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  set_property(SOURCE runtime/standalone/main.c PROPERTY COMPILE_DEFINITIONS
               "XENOLITH_GAME_FOLDER=\"${escaped}\"")
endif()

include(${CMAKE_CURRENT_LIST_DIR}/runtime/standalone/check_overrides.cmake)
xenolith_check_overrides(program)
