cmake_minimum_required(VERSION 3.20)
project(xenolith VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Static recompiler from Xbox 360 executables to C++ or C")

# A port may add this folder to its own build, whose settings are not ours to change.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)

option(XENOLITH_INSTALL "Install the programs, the manual and the CMake package" ${is_top_level})
option(XENOLITH_BUILD_TESTS "Build the test suite" OFF)
option(XENOLITH_WERROR "Treat compiler warnings as errors" OFF)
option(XENOLITH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(XENOLITH_BUILD_FUZZERS "Link the tests' fuzz targets, which needs Clang" OFF)

if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang|GNU")
  message(FATAL_ERROR "xenolith needs Clang or GCC. With Visual Studio, choose clang-cl: -T ClangCL")
endif()
if(NOT CMAKE_BUILD_TYPE AND is_top_level)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Assertions guard against emitting wrong code, so every build type keeps them.
set(options -Wall -Wextra -Wshadow -UNDEBUG $<$<BOOL:${XENOLITH_WERROR}>:-Werror> $<$<CONFIG:>:-O2>)
if(MSVC)
  # To clang-cl, -Wall means every warning that there is.
  list(TRANSFORM options REPLACE "^-Wall$" "/W4")
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")
if(XENOLITH_SANITIZE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(XENOLITH_SEPARATE_ALLOCATIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(XENOLITH_BUILD_FUZZERS)
  # Only C, so that the search is not drawn into toml++.
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(NOT TARGET tomlplusplus::tomlplusplus)
  find_package(tomlplusplus REQUIRED)
endif()
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson>=2.13 nettle>=3.1 libxxhash>=0.8)

include(GNUInstallDirs)
include(cmake/programs.cmake)
include(cmake/embed.cmake)
xenolith_embed(runtime embedded_files ${PROJECT_BINARY_DIR}/embedded_runtime.c)
xenolith_embed(src/report/page embedded_page_files ${PROJECT_BINARY_DIR}/embedded_page.c)
xenolith_embed(src/init/templates embedded_templates ${PROJECT_BINARY_DIR}/embedded_templates.c)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c src/*.cpp)
file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
file(GLOB main_sources CONFIGURE_DEPENDS src/cli/programs/*.c)
list(REMOVE_ITEM library_sources ${cli_sources} ${main_sources})

add_library(xenolith_core STATIC ${library_sources}
  ${PROJECT_BINARY_DIR}/embedded_runtime.c ${PROJECT_BINARY_DIR}/embedded_page.c
  ${PROJECT_BINARY_DIR}/embedded_templates.c)
target_include_directories(xenolith_core PUBLIC src PRIVATE runtime/include)
target_compile_definitions(xenolith_core PUBLIC _GNU_SOURCE XENOLITH_VERSION="${PROJECT_VERSION}")
target_link_libraries(xenolith_core
  PUBLIC PkgConfig::LIBRARIES Threads::Threads
  PRIVATE tomlplusplus::tomlplusplus)
if(WIN32 AND NOT MINGW)
  find_package(unofficial-getopt-win32 REQUIRED)
  target_link_libraries(xenolith_core PUBLIC unofficial::getopt-win32::getopt)
endif()

add_library(xenolith_cli STATIC ${cli_sources})
target_link_libraries(xenolith_cli PUBLIC xenolith_core)
xenolith_add_program(xenolith src/cli/programs/xenolith.c xenolith_cli)
xenolith_add_program(XenonRecomp src/cli/programs/xenon_recomp.c xenolith_cli)
xenolith_add_program(XenonAnalyse src/cli/programs/xenon_analyse.c xenolith_cli)

file(GLOB xexpack_sources CONFIGURE_DEPENDS tools/xexpack/*.c)
list(FILTER xexpack_sources EXCLUDE REGEX "/main\\.c$")
add_library(xexpack_core STATIC ${xexpack_sources})
target_include_directories(xexpack_core PUBLIC tools)
target_link_libraries(xexpack_core PUBLIC xenolith_core)
xenolith_add_program(xexpack tools/xexpack/main.c xexpack_core)

if(XENOLITH_INSTALL)
  include(cmake/packages.cmake)
endif()

if(XENOLITH_BUILD_TESTS)
  # Users compile the runtime library with their programs; here it is only checked.
  file(GLOB_RECURSE runtime_sources CONFIGURE_DEPENDS runtime/library/*.c runtime/standalone/*.c
    runtime/verify/*.c)
  list(FILTER runtime_sources EXCLUDE REGEX "/library/host/[^/]*$")
  add_library(xenolith_runtime OBJECT ${runtime_sources})
  target_include_directories(xenolith_runtime PRIVATE runtime/include)
  if(XENOLITH_SANITIZE)
    target_compile_options(xenolith_runtime PRIVATE -O0 -fno-sanitize=all)
  endif()

  enable_testing()
  add_subdirectory(tests)
endif()
