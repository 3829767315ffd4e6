#ifndef _WIN32
#include "posix.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "host_files.h"

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define fdatasync fsync
#endif

_Static_assert(PATH_LIMIT >= PATH_MAX, "realpath needs the room");

/* For the result of a call that fails with -1. */
static Status status_of(ssize_t result)
{
    if (result >= 0) {
        return STATUS_SUCCESS;
    }
    switch (errno) {
    case EACCES:
    case EPERM:
    case EROFS:
        return STATUS_ACCESS_DENIED;
    case EEXIST:
        return STATUS_OBJECT_NAME_COLLISION;
    case EFAULT:
        return STATUS_ACCESS_VIOLATION;
    case EINVAL:
        return STATUS_INVALID_PARAMETER;
    case EMFILE:
        return STATUS_INSUFFICIENT_RESOURCES;
    case ENOENT:
    case ENOTDIR:
        return STATUS_OBJECT_PATH_NOT_FOUND;
    case ENOSPC:
        return STATUS_DISK_FULL;
    default:
        return STATUS_UNSUCCESSFUL;
    }
}

bool xl_host_has_entry(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

bool xl_host_real_path(const char *path, char *real)
{
    bool exists = realpath(path, real);
    if (exists && strcmp(real, "/") == 0) {
        *real = '\0';
    }
    return exists;
}

static Status take_facts(const struct stat *status, FileFacts *facts)
{
    bool is_folder = S_ISDIR(status->st_mode);
    *facts = (FileFacts){
        .is_folder = is_folder,
        .size = is_folder ? 0 : (uint64_t)status->st_size,
        .identity = status->st_ino,
        .accessed = START_OF_1970 + to_ticks(status->st_atim),
        .written = START_OF_1970 + to_ticks(status->st_mtim),
        .changed = START_OF_1970 + to_ticks(status->st_ctim),
    };
    return is_folder || S_ISREG(status->st_mode) ? STATUS_SUCCESS : STATUS_ACCESS_DENIED;
}

Status xl_host_examine_path(const char *path, FileFacts *facts)
{
    struct stat status;
    return stat(path, &status) == 0 ? take_facts(&status, facts) : status_of(-1);
}

Status xl_host_examine(Descriptor descriptor, FileFacts *facts)
{
    struct stat status;
    return fstat((int)descriptor, &status) == 0 ? take_facts(&status, facts) : status_of(-1);
}

void xl_host_list(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    DIR *folder = opendir(path);
    if (!folder) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0) {
            visit(entry->d_name, context);
        }
    }
    closedir(folder);
}

Status xl_host_create_folder(const char *path)
{
    return status_of(mkdir(path, 0777));
}

Status xl_host_rename(const char *path, const char *new_path)
{
    return status_of(rename(path, new_path));
}

void xl_host_remove(const char *path)
{
    remove(path);
}

Status xl_host_open(const char *path, OpenMode mode, Descriptor *descriptor)
{
    static const int flags[] = {[OPEN_TO_READ] = O_RDONLY,
                                [OPEN_TO_DATE] = O_RDONLY,
                                [OPEN_TO_WRITE] = O_RDWR,
                                [OPEN_TO_REPLACE] = O_RDWR | O_CREAT | O_TRUNC};
    *descriptor = open(path, flags[mode] | O_CLOEXEC, 0666);
    return status_of(*descriptor);
}

void xl_host_close(Descriptor descriptor)
{
    close((int)descriptor);
}

Status xl_host_transfer(Descriptor descriptor, bool writing, uint64_t position, void *buffer,
                        uint32_t *size)
{
    size_t wanted = MINIMUM(*size, INT_MAX);
    ssize_t moved;
    do {
        moved = writing ? pwrite((int)descriptor, buffer, wanted, (off_t)position)
                        : pread((int)descriptor, buffer, wanted, (off_t)position);
    } while (moved < 0 && errno == EINTR);
    *size = (uint32_t)MAXIMUM(moved, 0);
    return status_of(moved);
}

Status xl_host_flush(Descriptor descriptor)
{
    return status_of(fdatasync((int)descriptor));
}

Status xl_host_resize(Descriptor descriptor, uint64_t size)
{
    return status_of(ftruncate((int)descriptor, (off_t)size));
}

Status xl_host_set_write_time(Descriptor descriptor, uint64_t time)
{
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, to_timespec(time)};
    times[1].tv_sec -= START_OF_1970 / TICKS_PER_SECOND;
    return status_of(futimens((int)descriptor, times));
}

Status xl_host_measure_volume(Descriptor descriptor, uint64_t *total, uint64_t *available)
{
    struct statvfs volume = {0};
    Status status = status_of(fstatvfs((int)descriptor, &volume));
    *total = (uint64_t)volume.f_blocks * volume.f_frsize;
    *available = (uint64_t)volume.f_bavail * volume.f_frsize;
    return status;
}
#endif
