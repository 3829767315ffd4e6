/* Compiles and links a standalone folder in parallel, reusing the objects of unchanged inputs. */
#pragma once
#include "toolchain/cache.h"
#include "toolchain/host_compiler.h"

typedef struct {
    const char *folder;           /* With generated code and what standalone_write adds */
    StringArray module_folders;   /* Inside `folder` */
    StringArray host_sources;     /* The user's, in C or C++; these are compiled every time */
    const char *host_cpp_option;  /* For those of them in C++; may be null */
    Cache cache;                  /* Other builds may be using it */
    const char *program;          /* To write; on the same file system as `folder` */
    const char *generated_option; /* For the sources at the top of the folder; may be null */
    bool omits_lines;             /* Which only a crash report needs */
    /* May be null. Called from several threads. */
    void (*report_progress)(uint32_t done, uint32_t count);
} HostBuild;

bool host_build(const HostBuild *build, Diagnostics *diagnostics);

Language host_source_language(const char *path);
