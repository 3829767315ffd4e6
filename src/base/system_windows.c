/* The programs' manifest sets the code page to UTF-8, so the narrow functions take any name. */
#include "base/system.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>
#include <xxhash.h>

#include "base/text.h"

enum {
    SHARED = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    LONGEST_PATH = 32768,
};

static bool succeeded(bool success)
{
    static const struct {
        DWORD error;
        int number;
    } causes[] = {
        {ERROR_FILE_NOT_FOUND, ENOENT},   {ERROR_PATH_NOT_FOUND, ENOENT},
        {ERROR_ALREADY_EXISTS, EEXIST},   {ERROR_ACCESS_DENIED, EACCES},
        {ERROR_SHARING_VIOLATION, EBUSY}, {ERROR_DISK_FULL, ENOSPC},
        {ERROR_DIR_NOT_EMPTY, ENOTEMPTY}, {ERROR_DIRECTORY, ENOTDIR},
        {ERROR_INVALID_NAME, EINVAL},     {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
        {ERROR_BAD_EXE_FORMAT, ENOEXEC},  {ERROR_WRITE_PROTECT, EROFS},
    };
    if (!success) {
        DWORD error = GetLastError();
        errno = EIO;
        for (size_t i = 0; i < COUNT_OF(causes); i++) {
            errno = causes[i].error == error ? causes[i].number : errno;
        }
    }
    return success;
}

static HANDLE handle_of(FILE *stream)
{
    return (HANDLE)_get_osfhandle(_fileno(stream));
}

static void prepare_stream(FILE *stream)
{
    DWORD mode;
    if (GetConsoleMode(handle_of(stream), &mode)) {
        SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        SetConsoleOutputCP(CP_UTF8);
    } else {
        _setmode(_fileno(stream), _O_BINARY);
    }
}

void system_prepare_streams(void)
{
    prepare_stream(stdout);
    prepare_stream(stderr);
}

bool system_is_terminal(FILE *stream)
{
    DWORD mode;
    return GetConsoleMode(handle_of(stream), &mode) && mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING;
}

/* Not for its contents, so this works for folders too and hinders nobody. */
static bool open_any(const char *path, DWORD access, HANDLE *file)
{
    *file =
        CreateFileA(path, access, SHARED, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    return succeeded(*file != INVALID_HANDLE_VALUE);
}

static uint64_t join_words(DWORD high, DWORD low)
{
    return (uint64_t)high << 32 | low;
}

/* Windows counts in steps of 100 ns, from 1601. */
static uint64_t seconds_since_1970(FILETIME time)
{
    return join_words(time.dwHighDateTime, time.dwLowDateTime) / 10000000 - 11644473600;
}

FileStatus system_status(const char *path)
{
    HANDLE file;
    if (!open_any(path, 0, &file)) {
        return (FileStatus){0};
    }
    FileStatus status = {.kind = FILE_KIND_DEVICE,
                         .is_pipe = GetFileType(file) == FILE_TYPE_PIPE,
                         .identity = {0, XXH3_64bits(path, strlen(path))}};
    BY_HANDLE_FILE_INFORMATION facts;
    if (GetFileType(file) == FILE_TYPE_DISK && GetFileInformationByHandle(file, &facts)) {
        bool is_folder = facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
        status = (FileStatus){
            .kind = is_folder ? FILE_KIND_FOLDER : FILE_KIND_REGULAR,
            /* A batch file would hand its arguments to a shell. */
            .is_program = !is_folder && string_matches_any_case(path, "*.exe"),
            .size = join_words(facts.nFileSizeHigh, facts.nFileSizeLow),
            .time_written = seconds_since_1970(facts.ftLastWriteTime),
            .identity = {facts.dwVolumeSerialNumber,
                         join_words(facts.nFileIndexHigh, facts.nFileIndexLow)},
        };
        /* On ReFS, which a Dev Drive has, it takes 128 bits to tell files apart. */
        FILE_ID_INFO whole;
        if (GetFileInformationByHandleEx(file, FileIdInfo, &whole, sizeof whole)) {
            status.identity[1] = XXH3_64bits(&whole.FileId, sizeof whole.FileId);
        }
    }
    CloseHandle(file);
    return status;
}

bool system_is_link(const char *path)
{
    /* Files in a cloud folder are reparse points too, but stand for no other name. */
    WIN32_FIND_DATAA entry;
    HANDLE search = FindFirstFileA(path, &entry);
    return search != INVALID_HANDLE_VALUE && FindClose(search) &&
           entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(entry.dwReserved0);
}

static const char *plain_path(Arena *arena, char *path)
{
    string_replace(path, '\\', '/');
    if (string_starts_with(path, "//?/UNC/")) {
        return arena_format(arena, "//%s", path + strlen("//?/UNC/"));
    }
    return arena_string(arena, path + (string_starts_with(path, "//?/") ? strlen("//?/") : 0));
}

const char *system_real_path(Arena *arena, const char *path)
{
    HANDLE file;
    if (!open_any(path, 0, &file)) {
        return NULL;
    }
    char resolved[LONGEST_PATH];
    DWORD length = GetFinalPathNameByHandleA(file, resolved, sizeof resolved, 0);
    CloseHandle(file);
    return length > 0 && length < sizeof resolved ? plain_path(arena, resolved) : NULL;
}

/* No file can be replaced or removed while it is being read, as scanners, indexers and other runs
 * do for a moment. Waits a little, up to two seconds in all, if `error` was the cause. */
static bool is_worth_repeating(DWORD error, uint32_t *attempts)
{
    enum { MOST_ATTEMPTS = 20, MILLISECONDS_MORE = 10 };
    if ((GetLastError() != error && GetLastError() != ERROR_SHARING_VIOLATION) ||
        ++*attempts > MOST_ATTEMPTS) {
        return false;
    }
    Sleep(*attempts * MILLISECONDS_MORE);
    return true;
}

bool system_rename(const char *from, const char *to)
{
    bool moved;
    uint32_t attempts = 0;
    do {
        moved = MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING);
    } while (!moved && is_worth_repeating(ERROR_ACCESS_DENIED, &attempts));
    return succeeded(moved);
}

/* A running program can be renamed, but not replaced or removed. */
bool system_replace_program(const char *from, const char *to)
{
    Text aside = {0};
    text_format(&aside, "%s.%u.old", to, system_process_number());
    if (system_rename(to, text_string(&aside))) {
        system_remove(text_string(&aside));
    }
    text_free(&aside);
    return system_rename(from, to);
}

bool system_remove(const char *path)
{
    if (GetFileAttributesA(path) & FILE_ATTRIBUTE_DIRECTORY) {
        return succeeded(RemoveDirectoryA(path));
    }
    bool deleted;
    uint32_t attempts = 0;
    do {
        deleted = DeleteFileA(path);
    } while (!deleted && is_worth_repeating(ERROR_SHARING_VIOLATION, &attempts));
    return succeeded(deleted);
}

void system_touch(const char *path)
{
    HANDLE file;
    if (open_any(path, FILE_WRITE_ATTRIBUTES, &file)) {
        FILETIME now;
        GetSystemTimeAsFileTime(&now);
        SetFileTime(file, NULL, NULL, &now);
        CloseHandle(file);
    }
}

bool system_create_folder(const char *path)
{
    return succeeded(CreateDirectoryA(path, NULL));
}

bool system_list_folder(Arena *arena, const char *path, StringArray *names)
{
    /* The narrow entry has no room for a long name in UTF-8. */
    const char *pattern = arena_format(arena, "%s/*", path);
    int length = (int)strlen(pattern) + 1;
    WCHAR *wide = ARENA_NEW(arena, WCHAR, length);
    MultiByteToWideChar(CP_UTF8, 0, pattern, length, wide, length);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    if (search == INVALID_HANDLE_VALUE) {
        /* The root of an empty drive has not even "." */
        return succeeded(GetLastError() == ERROR_FILE_NOT_FOUND);
    }
    do {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        ARRAY_PUSH(arena, names, arena_string(arena, name));
    } while (FindNextFileW(search, &entry));
    return succeeded(FindClose(search));
}

const char *system_cache_folder(Arena *arena)
{
    const char *folder = getenv("LOCALAPPDATA");
    return folder ? plain_path(arena, arena_string(arena, folder)) : NULL;
}

/* A folder cannot be locked, but a mutex can be named after it. */
FolderLock system_lock_folder(const char *path)
{
    FileStatus status = system_status(path);
    char name[64];
    snprintf(name, sizeof name, "Global\\xenolith-%llx-%llx", status.identity[0],
             status.identity[1]);
    HANDLE mutex = CreateMutexA(NULL, FALSE, name);
    WaitForSingleObject(mutex, INFINITE);
    return (FolderLock){(intptr_t)mutex};
}

void system_unlock_folder(FolderLock lock)
{
    ReleaseMutex((HANDLE)lock.handle);
    CloseHandle((HANDLE)lock.handle);
}

const char *system_own_path(Arena *arena)
{
    char path[LONGEST_PATH] = "";
    GetModuleFileNameA(NULL, path, sizeof path);
    return plain_path(arena, path);
}

uint32_t system_process_number(void)
{
    return GetCurrentProcessId();
}

/* The reverse of how a C program splits its command line: backslashes are doubled only where a
 * quotation mark follows them. */
static void append_word(Text *line, const char *word)
{
    text_append(line, line->length ? " \"" : "\"");
    for (const char *at = word; *at; at++) {
        char next = at[strspn(at, "\\")];
        text_append(line, next == '"' || next == '\0' ? "\\" : "");
        text_append_char(line, *at);
    }
    text_append_char(line, '"');
}

static bool run_to_end(const char *const *words, HANDLE output, HANDLE messages, DWORD *status)
{
    Text line = {0};
    for (const char *const *word = words; *word; word++) {
        append_word(&line, *word);
    }
    STARTUPINFOA start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = output,
                          .hStdError = messages};
    PROCESS_INFORMATION child;
    bool started = succeeded(
        CreateProcessA(words[0], line.data, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child));
    text_free(&line);
    if (started) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, status);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    return started;
}

bool system_run(const char *const *words, const char *log)
{
    DWORD status = 1;
    if (!log) {
        return run_to_end(words, handle_of(stderr), handle_of(stderr), &status) && status == 0;
    }
    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    HANDLE file = CreateFileA(log, GENERIC_WRITE, SHARED, &inherited, CREATE_ALWAYS, 0, NULL);
    if (!succeeded(file != INVALID_HANDLE_VALUE)) {
        return false;
    }
    run_to_end(words, file, file, &status);
    CloseHandle(file);
    return status == 0;
}

void system_become(const char *const *words)
{
    /* The job ends the program when this process is ended. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    HANDLE job = CreateJobObjectA(NULL, NULL);
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(job, GetCurrentProcess());
    DWORD status = 1;
    if (run_to_end(words, handle_of(stdout), handle_of(stderr), &status)) {
        exit((int)status);
    }
}

uint32_t system_processor_count(void)
{
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

typedef struct {
    void (*work)(void *argument);
    void *argument;
} Task;

static DWORD WINAPI start_thread(void *task)
{
    ((Task *)task)->work(((Task *)task)->argument);
    return 0;
}

void system_run_threads(uint32_t count, void (*work)(void *argument), void *argument)
{
    Task task = {work, argument};
    HANDLE threads[SYSTEM_MOST_THREADS];
    uint32_t started = 0;
    while (started + 1 < count &&
           (threads[started] = CreateThread(NULL, 0, start_thread, &task, 0, NULL))) {
        started++;
    }
    work(argument);
    while (started > 0) {
        WaitForSingleObject(threads[--started], INFINITE);
        CloseHandle(threads[started]);
    }
}

struct Mutex {
    SRWLOCK lock;
};

Mutex *system_mutex(Arena *arena)
{
    return arena_copy(arena, &(Mutex){SRWLOCK_INIT}, sizeof(Mutex));
}

void system_lock(Mutex *mutex)
{
    AcquireSRWLockExclusive(&mutex->lock);
}

void system_unlock(Mutex *mutex)
{
    ReleaseSRWLockExclusive(&mutex->lock);
}
#endif
