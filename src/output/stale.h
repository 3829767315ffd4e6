/* Removes what earlier runs generated and this one does not. */
#pragma once
#include "output/stamp.h"

/* `earlier` is what the folder's stamp and journal list. Returns how many files went. */
uint32_t stale_files_remove(const char *folder, const StampFileArray *earlier,
                            const StampFileArray *current, Diagnostics *diagnostics);

/* Removes the empty folders between a generated file and the output folder. */
void stale_folders_remove(Arena *arena, const char *folder, const char *name);
