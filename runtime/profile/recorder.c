/* Keeps the profile at XL_PROFILE_PATH up to date while the program runs, since a game is mostly
 * killed or leaves through _Exit. Each save adds to the file as it then is, so sessions, modules
 * and processes can share one. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif
#include <errno.h>

#include "xenolith/profile.h"
#include "xenolith/profile_records.h"

/* In milliseconds. Pauses grow, so that a short run is saved and a long one does not wear a disk.
 */
enum { FIRST_PAUSE = 50, LONGEST_PAUSE = 3000 };
enum { TARGET_BITS = 19, TARGET_SLOTS = 1 << TARGET_BITS, MOST_PROBES = 64, LONGEST_PATH = 4096 };

static bool is_stopping; /* Only the saving thread uses it */

static void keep_saving(void);

#ifdef _WIN32
#include <windows.h>

typedef struct {
    wchar_t text[LONGEST_PATH];
} WidePath;

static WidePath widen(const char *path)
{
    WidePath wide = {{0}};
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide.text, LONGEST_PATH);
    return wide;
}

static const char *path_from_environment(void)
{
    static char path[LONGEST_PATH];
    const wchar_t *wide = _wgetenv(L"XENOLITH_PROFILE");
    return wide && WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, 0, 0) ? path : 0;
}

static FILE *open_file(const char *path, const char *mode)
{
    WidePath wide_path = widen(path), wide_mode = widen(mode);
    return _wfopen(wide_path.text, wide_mode.text);
}

static bool replace_file(const char *from, const char *to)
{
    WidePath wide_from = widen(from), wide_to = widen(to);
    errno = EACCES;
    return MoveFileExW(wide_from.text, wide_to.text, MOVEFILE_REPLACE_EXISTING);
}

static HANDLE turn;

static void take_turn(const char *path)
{
    (void)path;
    WaitForSingleObject(turn, INFINITE);
}

static void end_turn(void)
{
    ReleaseMutex(turn);
}

static void pause_for(uint32_t milliseconds)
{
    Sleep(milliseconds);
}

static DWORD WINAPI run_saver(void *unused)
{
    (void)unused;
    keep_saving();
    return 0;
}

/* A library cannot wait for its thread while it is being unloaded, so it stays. */
static void start_saver(void)
{
    HMODULE module;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                       (const wchar_t *)&turn, &module);
    turn = CreateMutexW(0, FALSE, L"xenolith-profile");
    CloseHandle(CreateThread(0, 0, run_saver, 0, 0, 0));
    atexit(xenolith_save_profile);
}
#else
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#define path_from_environment() getenv("XENOLITH_PROFILE")
#define open_file fopen
#define replace_file(from, to) (rename(from, to) == 0)

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static int locked_folder, stop_pipe[2];
static pthread_t saver;

static void take_turn(const char *path)
{
    const char *slash = strrchr(path, '/');
    char folder[LONGEST_PATH];
    snprintf(folder, sizeof folder, "%.*s.", slash ? (int)(slash - path) + 1 : 0, path);
    pthread_mutex_lock(&turn);
    locked_folder = open(folder, O_RDONLY | O_CLOEXEC);
    flock(locked_folder, LOCK_EX);
}

static void end_turn(void)
{
    close(locked_folder);
    pthread_mutex_unlock(&turn);
}

static void pause_for(uint32_t milliseconds)
{
    struct pollfd stop = {stop_pipe[0], POLLIN, 0};
    is_stopping = poll(&stop, 1, (int)milliseconds) > 0;
}

static void *run_saver(void *unused)
{
    keep_saving();
    return unused;
}

/* Also when a library is unloaded. */
static void stop_saver(void)
{
    if (write(stop_pipe[1], "", 1) == 1) {
        pthread_join(saver, 0);
    }
}

/* The program's signals are not for this thread. */
static void start_saver(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pipe(stop_pipe) == 0 && pthread_create(&saver, 0, run_saver, 0) == 0) {
        atexit(stop_saver);
    }
    pthread_sigmask(SIG_SETMASK, &before, 0);
}
#endif

typedef struct {
    uint64_t key;               /* The branch's address, and then its target; 0 while free */
    const XlCounters *counters; /* Set soon after the key */
    uint64_t value, saved;
} TargetSlot;

typedef struct {
    XlRecord *items;
    size_t count, capacity;
    bool lacks_memory;
} Records;

static XlCounters *all_counters;
static TargetSlot target_slots[TARGET_SLOTS];
static const char *profile_path;

XL_C_FUNCTION void xl_register_counters(XlCounters *counters)
{
    counters->next = all_counters;
    __atomic_store_n(&all_counters, counters, __ATOMIC_RELEASE);
    if (!counters->next) {
        const char *chosen = path_from_environment();
        profile_path = chosen && *chosen ? chosen : XL_PROFILE_PATH;
        start_saver();
    }
}

XL_C_FUNCTION void xl_count_target(const XlCounters *counters, uint32_t address, uint32_t target)
{
    uint64_t key = (uint64_t)address << 32 | target;
    uint64_t first = (key ^ counters->executable) * 0x9E3779B97F4A7C15U >> (64 - TARGET_BITS);
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        TargetSlot *slot = &target_slots[(first + probe) % TARGET_SLOTS];
        if (!__atomic_load_n(&slot->key, __ATOMIC_RELAXED) &&
            __sync_bool_compare_and_swap(&slot->key, 0, key)) {
            __atomic_store_n(&slot->counters, counters, __ATOMIC_RELAXED);
        }
        if (__atomic_load_n(&slot->key, __ATOMIC_RELAXED) == key &&
            __atomic_load_n(&slot->counters, __ATOMIC_RELAXED) == counters) {
            xl_increment(&slot->value);
            return;
        }
    }
}

static void add_record(Records *records, const XlRecord *record)
{
    if (records->count == records->capacity) {
        size_t capacity = 2 * records->capacity + 1024;
        void *items = realloc(records->items, capacity * sizeof *record);
        if (!items) {
            records->lacks_memory = true;
            return;
        }
        records->items = (XlRecord *)items;
        records->capacity = capacity;
    }
    records->items[records->count++] = *record;
}

/* A thread that was held up in the middle of counting may set a value back. */
static uint64_t take_news(const uint64_t *value, uint64_t *saved)
{
    uint64_t now = __atomic_load_n(value, __ATOMIC_RELAXED), before = *saved;
    if (now <= before) {
        return 0;
    }
    *saved = now;
    return now - before;
}

static void collect_counters(Records *records, const XlCounters *counters)
{
    static const uint32_t kinds[] = {XL_RECORD_FUNCTION, XL_RECORD_CALL, XL_RECORD_BRANCH,
                                     XL_RECORD_BRANCH};
    for (uint32_t index = 0; index < counters->count; index++) {
        uint64_t news = take_news(&counters->values[index], &counters->saved[index]);
        if (news) {
            uint32_t place = counters->places[index], counted = place % 4;
            XlRecord record = {counters->executable, place - counted, kinds[counted], 0, {0, 0}};
            record.counts[counted == XL_COUNTS_NOT_TAKEN] = news;
            add_record(records, &record);
        }
    }
}

static void collect(Records *records)
{
    for (const XlCounters *counters = __atomic_load_n(&all_counters, __ATOMIC_ACQUIRE); counters;
         counters = counters->next) {
        collect_counters(records, counters);
    }
    for (TargetSlot *slot = target_slots; slot != target_slots + TARGET_SLOTS; slot++) {
        const XlCounters *counters = __atomic_load_n(&slot->counters, __ATOMIC_RELAXED);
        uint64_t news = counters ? take_news(&slot->value, &slot->saved) : 0;
        if (news) {
            XlRecord record = {counters->executable,
                               (uint32_t)(slot->key >> 32),
                               XL_RECORD_TARGET,
                               (uint32_t)slot->key,
                               {news, 0}};
            add_record(records, &record);
        }
    }
    records->count = xl_merge_records(records->items, records->count);
}

/* Each of these two returns what went wrong, or null. The caller frees the file's `contents`. */
static const char *read_profile(Records *records, char **contents)
{
    FILE *file = open_file(profile_path, "rb");
    if (!file) {
        return errno == ENOENT ? 0 : strerror(errno);
    }
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *text = size < 0 || fseek(file, 0, SEEK_SET) ? 0 : (char *)calloc((size_t)size + 1, 1);
    XlRecordReader reader = {text, 0, false, false, 0, 0};
    if (!text || fread(text, 1, (size_t)size, file) != (size_t)size) {
        reader.problem = "it cannot be read";
    } else if (strlen(text) != (size_t)size) {
        reader.problem = "it is not text in UTF-8";
    } else {
        for (XlRecord record; xl_read_record(&reader, &record);) {
            add_record(records, &record);
        }
    }
    *contents = text;
    fclose(file);
    return reader.problem;
}

static const char *write_profile(const Records *records, const char *old)
{
    char partial[LONGEST_PATH];
    snprintf(partial, sizeof partial, "%s.partial", profile_path);
    FILE *file = open_file(partial, "wb");
    if (!file) {
        return strerror(errno);
    }
    fputs(XL_PROFILE_HEADING "\n", file);
    for (size_t length; old && (length = xl_find_comment(&old)); old += length) {
        fprintf(file, "%.*s\n", (int)length, old);
    }
    for (size_t index = 0; index < records->count; index++) {
        char line[XL_LONGEST_RECORD];
        xl_format_record(line, records->items, index);
        fputs(line, file);
    }
    bool is_whole = !ferror(file);
    return fclose(file) == 0 && is_whole && replace_file(partial, profile_path) ? 0
                                                                                : strerror(errno);
}

static const char *add_to_profile(const Records *news)
{
    Records all = {0, 0, 0, false};
    char *old = 0;
    const char *problem = read_profile(&all, &old);
    for (size_t index = 0; index < news->count; index++) {
        add_record(&all, &news->items[index]);
    }
    all.count = xl_merge_records(all.items, all.count);
    if (!problem) {
        problem = all.lacks_memory ? "the host is out of memory" : write_profile(&all, old);
    }
    free(old);
    free(all.items);
    return problem;
}

/* What cannot be saved waits for the next try. */
XL_C_FUNCTION void xenolith_save_profile(void)
{
    static Records unsaved;
    static bool has_failed;
    take_turn(profile_path);
    collect(&unsaved);
    const char *problem = unsaved.count ? add_to_profile(&unsaved) : 0;
    if (problem && !has_failed) {
        fprintf(stderr,
                "xenolith: cannot add to the profile %s: %s\n"
                "  mend or remove that file, or name another in XENOLITH_PROFILE\n",
                profile_path, problem);
    }
    has_failed = problem != 0;
    unsaved.count = problem ? unsaved.count : 0;
    end_turn();
}

static void keep_saving(void)
{
    for (uint32_t pause = FIRST_PAUSE; !is_stopping; pause += pause / 4) {
        pause = pause < LONGEST_PAUSE ? pause : (uint32_t)LONGEST_PAUSE;
        pause_for(pause);
        xenolith_save_profile();
    }
}
