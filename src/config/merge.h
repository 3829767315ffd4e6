/* Turns the entries that the layers appended into sorted lists with one entry for each key. */
#pragma once
#include "config/config.h"

/* The later of two entries wins, except in XenonRecomp's dialect, where the earlier does. */
void merge_settle(Arena *arena, Config *config, Diagnostics *diagnostics);

/* Adds the entries of `config->shared` that lie in `image`, or all if that is null. Those that the
 * binary has itself win. Both must be settled. */
void merge_shared(Arena *arena, Config *config, const Image *image, Diagnostics *diagnostics);

/* A copy without address entries, whose other lists can grow without touching the original. */
Config merge_inherit(const Config *shared);
