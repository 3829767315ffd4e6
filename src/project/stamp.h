/* codegen.stamp: a fingerprint of what a folder was made from, and the files that were written. */
#pragma once
#include "base/diagnostics.h"
#include "base/map.h"

#define STAMP_NAME "codegen.stamp"

typedef struct {
    const char *name; /* Relative to the folder */
    uint64_t digest;
} StampFile;

/* Starts as {0}. */
typedef struct {
    uint64_t fingerprint;
    ARRAY(StampFile) files;
    Map indices;
} Stamp;

/* Empty if the folder has none, or one that is damaged. */
Stamp stamp_read(Arena *arena, const char *folder);
void stamp_add(Arena *arena, Stamp *stamp, StampFile file);
/* Null if it is not listed. */
const StampFile *stamp_find(const Stamp *stamp, const char *name);
void stamp_sort(Arena *arena, Stamp *stamp);
void stamp_format(Text *text, const Stamp *stamp);

/* Whether the fingerprint is the same and every file is as it was written. */
bool stamp_is_current(const Stamp *stamp, const char *folder, uint64_t fingerprint);
