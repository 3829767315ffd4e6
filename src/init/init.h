/* Creates a project: a manifest, a CMake build and an example hook. */
#pragma once
#include "config/config.h"

/* Paths are as the user gave them. */
typedef struct {
    const char *root, *executable_path;
    const char *template_folder; /* Or null */
    /* For a new project: */
    const char *name;
    const char *game_root;   /* Null: the executable's folder */
    const char *tool_folder; /* Where the build looks for xenolith first */
    ConfigRuntime runtime;
    Language language;
    bool scans_for_modules, force;
    /* For a module: */
    const char *guest_path;
} InitRequest;

bool init_project(const InitRequest *request, Diagnostics *diagnostics);

/* Appends to the project's manifest, unless that has the module or would no longer load. */
bool init_module(const InitRequest *request, Diagnostics *diagnostics);
