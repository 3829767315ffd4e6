/* The host's C and C++ compilers, as the environment chooses them. No shell is involved. */
#pragma once
#include "base/diagnostics.h"
#include "config/config.h"

typedef struct {
    StringArray command; /* The program and its options */
    uint64_t identity;   /* Changes with the command, and when the program is replaced */
} HostCompiler;

/* By its path, or by its name on the PATH. Null if there is none. */
const char *host_find_program(Arena *arena, const char *name);

/* For this machine's level of x86-64. May be empty. */
const char *host_processor_option(void);

/* From CC and CFLAGS, or CXX and CXXFLAGS; otherwise Clang where there is one. */
bool host_compiler_find(Arena *arena, Language language, HostCompiler *compiler,
                        Diagnostics *diagnostics);

/* Runs it with further arguments, up to a null, and its messages going to the file `log`. */
bool host_compiler_run(const HostCompiler *compiler, const char *const *arguments, const char *log);
