/* All that the tool needs from the operating system beyond ISO C, with a file for each system.
 * Text is UTF-8 everywhere. A function that fails leaves the cause in errno. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/array.h"

#ifdef _WIN32
#define SYSTEM_SEPARATORS "/\\"
#define SYSTEM_PATH_LIST_SEPARATOR ";"
#define SYSTEM_PROGRAM_SUFFIX ".exe"
enum { SYSTEM_IS_WINDOWS = 1 };
#else
#define SYSTEM_SEPARATORS "/"
#define SYSTEM_PATH_LIST_SEPARATOR ":"
#define SYSTEM_PROGRAM_SUFFIX ""
enum { SYSTEM_IS_WINDOWS = 0 };
#endif

/* Makes the standard streams pass bytes and terminal sequences unchanged. */
void system_prepare_streams(void);
bool system_is_terminal(FILE *stream);

/* Files */

typedef enum { FILE_KIND_NONE, FILE_KIND_REGULAR, FILE_KIND_FOLDER, FILE_KIND_DEVICE } FileKind;

typedef struct {
    FileKind kind;
    bool is_program;
    bool is_pipe; /* A device that gives its contents once */
    uint64_t size;
    uint64_t time_written; /* In seconds since 1970 */
    uint64_t identity[2];  /* The same by every path to the file */
} FileStatus;

/* Follows links. */
FileStatus system_status(const char *path);
bool system_is_link(const char *path);
/* Absolute, without links and with forward slashes. Null if there is no such file. */
const char *system_real_path(Arena *arena, const char *path);
/* Atomic, also where `to` exists. Outside Windows, that keeps its permissions. */
bool system_rename(const char *from, const char *to);
/* The same where `to` is a program that may be running. Windows may then leave a file beside it. */
bool system_replace_program(const char *from, const char *to);
/* A file, a link or an empty folder. */
bool system_remove(const char *path);
/* Sets the time at which it was written to now. */
void system_touch(const char *path);
bool system_create_folder(const char *path);
/* Appends the names in no order, "." and ".." among them. */
bool system_list_folder(Arena *arena, const char *path, StringArray *names);
/* The user's folder for what can be made again, or null. */
const char *system_cache_folder(Arena *arena);

/* Waits until no other process holds the folder. A process that dies lets go. Where the file
 * system has no locks, runs have to take turns by themselves. */
typedef struct {
    intptr_t handle;
} FolderLock;
FolderLock system_lock_folder(const char *path);
void system_unlock_folder(FolderLock lock);

/* Processes. `words` is the program's path and its arguments, up to a null; no shell sees them. */

const char *system_own_path(Arena *arena);
uint32_t system_process_number(void);
/* Whether it exited with 0. Its output and messages go to the file `log`, or to standard error if
 * that is null. */
bool system_run(const char *const *words, const char *log);
/* Ends with the program's exit status. Returns only if it cannot be started. */
void system_become(const char *const *words);

/* Threads */

uint32_t system_processor_count(void);

enum { SYSTEM_MOST_THREADS = 64 };
/* Calls `work` on this thread and on up to `count` - 1 others, and waits for them. */
void system_run_threads(uint32_t count, void (*work)(void *argument), void *argument);

typedef struct Mutex Mutex;
Mutex *system_mutex(Arena *arena);
void system_lock(Mutex *mutex);
void system_unlock(Mutex *mutex);
