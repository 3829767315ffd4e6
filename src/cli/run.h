/* What `run` has in common for its two runtimes. */
#pragma once
#include "cli/cli.h"
#include "toolchain/sdk.h"

typedef struct {
    const char *path;
    const char *game_folder;
    const char *write_folder, *command_line; /* Each may be null */
    StringArray host_sources;
    ConfigRuntime runtime;
    bool has_runtime, traces_imports, force;
} RunRequest;

/* Writes the sources of whichever binaries are not up to date, or of all. */
bool run_generate(Invocation *invocation, const RunRequest *request, const ConfigProject *project,
                  bool ignore_stamp);

/* Each builds the program in the cache, and gives the words that start it. False after an error. */
bool run_prepare_headless(Invocation *invocation, const RunRequest *request, ConfigProject *project,
                          StringArray *words);
bool run_prepare_window(Invocation *invocation, const RunRequest *request, const InstalledSdk *sdk,
                        ConfigProject *project, StringArray *words);
