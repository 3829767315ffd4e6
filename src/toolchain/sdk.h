/* Finds an installed ReXGlue SDK and builds a project on it, both by way of CMake and Ninja. */
#pragma once
#include "image/image.h"
#include "toolchain/cache.h"

typedef struct {
    const char *package_folder; /* The one with rexglueConfig.cmake */
    const char *cmake;
    uint64_t identity; /* Changes with the SDK and the compiler */
} InstalledSdk;

/* Looks wherever find_package does. Returns null, or else what is missing or broken. */
const char *sdk_find(Arena *arena, InstalledSdk *sdk);
/* Tells the user how to get one, after a message about its absence. */
void sdk_hint_at_installing(Diagnostics *diagnostics);

/* False, with an error, if the SDK cannot load it. */
bool sdk_check_image(const Image *image, Diagnostics *diagnostics);

/* Brings build/ in the project's folder up to date. */
bool sdk_build(const InstalledSdk *sdk, const char *folder, Diagnostics *diagnostics);
