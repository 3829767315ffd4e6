/* The two lists of a folder's generated files. The stamp has those of the last whole run, and a
 * fingerprint of what they were made from. The journal has those that a run has begun to write, and
 * is gone when it ends. Either may be damaged, so neither alone permits changing a file. */
#pragma once
#include "base/diagnostics.h"

#define STAMP_NAME "codegen.stamp"
#define JOURNAL_NAME "codegen.journal"

typedef struct {
    const char *name; /* Relative to the folder */
    uint64_t digest;
} StampFile;

typedef ARRAY(StampFile) StampFileArray;

/* Appends the files that a stamp or a journal lists, if there is one. */
void stamp_read(Arena *arena, const char *path, StampFileArray *files);
void stamp_sort(StampFileArray *files);
void stamp_format(Text *text, const StampFileArray *files, uint64_t fingerprint);
bool journal_append(const char *path, StampFile file, Diagnostics *diagnostics);

/* Whether the stamp of that name has this fingerprint, and its `files` are as they were written. */
bool stamp_holds(Arena *arena, const char *folder, const char *name, uint64_t fingerprint,
                 StampFileArray *files);
/* Whether a whole run with this fingerprint came last, and every file is as it was written. */
bool stamp_is_current(const char *folder, uint64_t fingerprint);
