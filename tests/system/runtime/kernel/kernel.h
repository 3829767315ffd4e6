/* A guest that exercises the kernel. Expected values are those that Windows NT documents for the
 * calls and structures that the console took over, and Xenia's where the console differs. */
#pragma once

typedef unsigned char Byte;
typedef unsigned short Half;
typedef unsigned Word;
typedef long long Time;

typedef struct {
    Half length, capacity;
    const void *text;
} String;

typedef struct {
    Word root;
    const String *name;
    Word flags;
} Attributes;

enum {
    SUCCESS = 0,
    ABANDONED = 0x80,
    USER_APC = 0xC0,
    TIMEOUT = 0x102,
    PENDING = 0x103,
    INVALID_HANDLE = 0xC0000008,
    INVALID_PARAMETER = 0xC000000D,
    ACCESS_DENIED = 0xC0000022,
    TYPE_MISMATCH = 0xC0000024,
};

/* Unprototyped, since every argument is a word in a register. */
Word DbgPrint(), HalReturnToFirmware(), NtClose(), RtlInitAnsiString();

void check(Word actual, Word expected, const char *file, int line);
#define CHECK(actual, expected) check((Word)(actual), (Word)(expected), __FILE__, __LINE__)

int same_text(const char *left, const char *right);
/* Valid until the next call. */
const Attributes *named(const char *name);
const char *numbered(const char *prefix, Word number);

/* The command line chooses the scenario. */
#define SCENARIOS(X)        \
    X(virtual_memory)       \
    X(physical_memory)      \
    X(small_view)           \
    X(shared_host_page)     \
    X(strings)              \
    X(formatting)           \
    X(calendar)             \
    X(many_dates)           \
    X(events)               \
    X(semaphores)           \
    X(mutants)              \
    X(timers)               \
    X(thread_life)          \
    X(thread_storage)       \
    X(contention)           \
    X(apcs)                 \
    X(suspension)           \
    X(busy_suspension)      \
    X(late_suspension)      \
    X(timer_routines)       \
    X(deferred_calls)       \
    X(constant_unprotected) \
    X(constant_exposed)     \
    X(read_files)           \
    X(write_files)          \
    X(list_files)           \
    X(odd_names)            \
    X(file_details)         \
    X(asynchronous_files)   \
    X(information_classes)  \
    X(settings)             \
    X(unusual_allocations)  \
    X(random_reservations)  \
    X(pool)                 \
    X(many_allocations)     \
    X(scattered_pages)      \
    X(many_names)           \
    X(many_files)           \
    X(escape)               \
    X(null_pointer)         \
    X(wrapped_pointer)      \
    X(freed_memory)         \
    X(constant_written)     \
    X(stack_overflow) X(missing_import) X(missing_variable) X(wild_call) X(exit_status)
#define DECLARE(name) void name(void);
SCENARIOS(DECLARE)
