/* Files and folders. A function that returns false has added an error naming the file. */
#pragma once
#include "base/bytes.h"
#include "base/diagnostics.h"
#include "base/path.h"

/* The contents are followed by a zero byte that `size` does not count. */
bool file_read(Arena *arena, const char *path, Bytes *contents, Diagnostics *diagnostics);
/* The same without a byte order mark. Zero bytes, which UTF-16 has, are an error. */
bool file_read_text(Arena *arena, const char *path, Bytes *text, Diagnostics *diagnostics);

/* A pipe can be read only once, and opening one may wait for ever, so reading takes it for empty.
 * This reads one to its end, and from then on reading gives that. It leaves other files alone. */
bool file_keep_pipe(const char *path, Diagnostics *diagnostics);

/* Creates missing folders, follows a link and replaces the file atomically. A file that already has
 * these contents is left alone, so that build tools see no change. */
bool file_write(const char *path, const void *data, size_t size, Diagnostics *diagnostics);
bool file_append(const char *path, const char *text, Diagnostics *diagnostics);

/* These four are for a caller that holds the folder's lock, which file_write takes for itself.
 * Staged contents wait under one name beside the file, so the next run clears what a killed one
 * left. file_replace stages and commits, if the contents differ. */
bool file_stage(const char *path, const void *data, size_t size, Diagnostics *diagnostics);
bool file_commit(const char *path, Diagnostics *diagnostics);
void file_discard(const char *path);
bool file_replace(const char *path, const void *data, size_t size, Diagnostics *diagnostics);

/* Whether the file exists and has exactly these contents. */
bool file_holds(const char *path, const void *data, size_t size);
/* Mixes the contents into `digest`, to tell whether any of several files has changed. */
bool file_digest(const char *path, uint64_t *digest, Diagnostics *diagnostics);

bool folder_create(const char *path, Diagnostics *diagnostics);
/* With all that it holds, as far as that is possible. */
void folder_remove(const char *folder);
/* Appends the names in a folder, sorted, without "." and "..". */
bool folder_list(Arena *arena, const char *path, StringArray *names, Diagnostics *diagnostics);
