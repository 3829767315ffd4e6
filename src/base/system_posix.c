#include "base/system.h"

#ifndef _WIN32
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
extern char **environ;
#endif

void system_prepare_streams(void)
{
}

bool system_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

FileStatus system_status(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return (FileStatus){0};
    }
    return (FileStatus){
        .kind = S_ISREG(status.st_mode)   ? FILE_KIND_REGULAR
                : S_ISDIR(status.st_mode) ? FILE_KIND_FOLDER
                                          : FILE_KIND_DEVICE,
        .is_program = S_ISREG(status.st_mode) && status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH),
        .is_pipe = S_ISFIFO(status.st_mode),
        .size = (uint64_t)status.st_size,
        .time_written = (uint64_t)status.st_mtime,
        .identity = {status.st_dev, status.st_ino},
    };
}

bool system_is_link(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
}

const char *system_real_path(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_string(arena, resolved) : NULL;
}

bool system_rename(const char *from, const char *to)
{
    struct stat old;
    if (lstat(to, &old) == 0 && S_ISREG(old.st_mode)) {
        chmod(from, old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    }
    return rename(from, to) == 0;
}

bool system_replace_program(const char *from, const char *to)
{
    return system_rename(from, to);
}

bool system_remove(const char *path)
{
    return remove(path) == 0;
}

void system_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}

bool system_create_folder(const char *path)
{
    return mkdir(path, 0777) == 0;
}

bool system_list_folder(Arena *arena, const char *path, StringArray *names)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        ARRAY_PUSH(arena, names, arena_string(arena, entry->d_name));
    }
    return closedir(folder) == 0;
}

const char *system_cache_folder(Arena *arena)
{
    const char *home = getenv("HOME");
    return home && *home == '/' ? arena_format(arena, "%s/.cache", home) : NULL;
}

FolderLock system_lock_folder(const char *path)
{
    int folder = open(path, O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        flock(folder, LOCK_EX);
    }
    return (FolderLock){folder};
}

void system_unlock_folder(FolderLock lock)
{
    if (lock.handle >= 0) {
        close((int)lock.handle);
    }
}

const char *system_own_path(Arena *arena)
{
#ifdef __APPLE__
    uint32_t size = PATH_MAX;
    char *path = ARENA_NEW(arena, char, size);
    _NSGetExecutablePath(path, &size);
    return path;
#else
    (void)arena;
    return "/proc/self/exe";
#endif
}

uint32_t system_process_number(void)
{
    return (uint32_t)getpid();
}

bool system_run(const char *const *words, const char *log)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (log) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                         0666);
    }
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0) {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    }
    posix_spawn_file_actions_destroy(&actions);
    return status == 0;
}

void system_become(const char *const *words)
{
    execv(words[0], (char *const *)words);
}

uint32_t system_processor_count(void)
{
    return (uint32_t)MAXIMUM(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

typedef struct {
    void (*work)(void *argument);
    void *argument;
} Task;

static void *start_thread(void *task)
{
    ((Task *)task)->work(((Task *)task)->argument);
    return NULL;
}

void system_run_threads(uint32_t count, void (*work)(void *argument), void *argument)
{
    Task task = {work, argument};
    pthread_t threads[SYSTEM_MOST_THREADS];
    uint32_t started = 0;
    while (started + 1 < count &&
           pthread_create(&threads[started], NULL, start_thread, &task) == 0) {
        started++;
    }
    work(argument);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
}

struct Mutex {
    pthread_mutex_t mutex;
};

Mutex *system_mutex(Arena *arena)
{
    return arena_copy(arena, &(Mutex){PTHREAD_MUTEX_INITIALIZER}, sizeof(Mutex));
}

void system_lock(Mutex *mutex)
{
    pthread_mutex_lock(&mutex->mutex);
}

void system_unlock(Mutex *mutex)
{
    pthread_mutex_unlock(&mutex->mutex);
}
#endif
