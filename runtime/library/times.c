/* Clocks and the calendar. */
#include "times.h"

#include "guest_threads.h"

#define SECONDS_BEFORE_1970 11644473600LL
/* The rate of mftb. */
enum { TIME_BASE_FREQUENCY = 49875000 };

static uint64_t to_ticks(struct timespec time)
{
    return (uint64_t)time.tv_sec * TICKS_PER_SECOND + (uint64_t)time.tv_nsec / NANOSECONDS_PER_TICK;
}

static struct timespec read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time;
}

uint64_t xl_now(void)
{
    return to_ticks(read_clock(CLOCK_MONOTONIC));
}

uint64_t xl_system_time(struct timespec time)
{
    return to_ticks(time) + SECONDS_BEFORE_1970 * TICKS_PER_SECOND;
}

struct timespec xl_host_time(uint64_t system_time)
{
    return (struct timespec){(time_t)(system_time / TICKS_PER_SECOND) - SECONDS_BEFORE_1970,
                             (long)(system_time % TICKS_PER_SECOND) * NANOSECONDS_PER_TICK};
}

uint64_t xl_system_time_now(void)
{
    return xl_system_time(read_clock(CLOCK_REALTIME));
}

uint64_t xl_deadline(int64_t time)
{
    if (time <= 0) {
        return xl_now() - (uint64_t)time;
    }
    uint64_t now = xl_system_time_now();
    return xl_now() + MAXIMUM((uint64_t)time, now) - now;
}

static void query_system_time(Address time)
{
    store64(time, xl_system_time_now());
}

static uint64_t performance_frequency(void)
{
    return TIME_BASE_FREQUENCY;
}

/* TIME_FIELDS */
enum {
    YEAR = 0,
    MONTH = 2,
    DAY = 4,
    HOUR = 6,
    MINUTE = 8,
    SECOND = 10,
    MILLISECOND = 12,
    WEEKDAY = 14
};

static void time_to_fields(Address time, Address fields)
{
    uint64_t ticks = load64(time);
    time_t seconds = xl_host_time(ticks).tv_sec;
    struct tm date;
    gmtime_r(&seconds, &date);
    store16(fields + YEAR, date.tm_year + 1900);
    store16(fields + MONTH, date.tm_mon + 1);
    store16(fields + DAY, date.tm_mday);
    store16(fields + HOUR, date.tm_hour);
    store16(fields + MINUTE, date.tm_min);
    store16(fields + SECOND, date.tm_sec);
    store16(fields + MILLISECOND, ticks % TICKS_PER_SECOND / TICKS_PER_MILLISECOND);
    store16(fields + WEEKDAY, date.tm_wday);
}

static bool fields_to_time(Address fields, Address time)
{
    const struct tm given = {
        .tm_year = load16(fields + YEAR) - 1900,
        .tm_mon = load16(fields + MONTH) - 1,
        .tm_mday = load16(fields + DAY),
        .tm_hour = load16(fields + HOUR),
        .tm_min = load16(fields + MINUTE),
        .tm_sec = load16(fields + SECOND),
    };
    long milliseconds = load16(fields + MILLISECOND);
    /* timegm carries a field that is out of range into the next. */
    struct tm date = given;
    time_t seconds = timegm(&date);
    if (seconds < -SECONDS_BEFORE_1970 || milliseconds > 999 || date.tm_mon != given.tm_mon ||
        date.tm_mday != given.tm_mday || date.tm_hour != given.tm_hour ||
        date.tm_min != given.tm_min) {
        return false;
    }
    store64(time, xl_system_time((struct timespec){seconds, milliseconds * 1000000}));
    return true;
}

/* KeTimeStampBundle, which guests read without calling the kernel. */
enum {
    BUNDLE_INTERRUPT_TIME = 0,
    BUNDLE_SYSTEM_TIME = 8,
    BUNDLE_TICK_COUNT = 16,
    BUNDLE_SIZE = 24
};

static struct {
    Address address;
    uint64_t start;
} bundle;

static void update_bundle(void)
{
    uint64_t elapsed = xl_now() - bundle.start;
    store64(bundle.address + BUNDLE_INTERRUPT_TIME, elapsed);
    store64(bundle.address + BUNDLE_SYSTEM_TIME, xl_system_time_now());
    store32(bundle.address + BUNDLE_TICK_COUNT, (uint32_t)(elapsed / TICKS_PER_MILLISECOND));
}

static void *keep_bundle_current(void *unused)
{
    const struct timespec millisecond = {0, 1000000};
    for (;;) {
        nanosleep(&millisecond, NULL);
        update_bundle();
    }
    return unused;
}

static Address create_bundle(void)
{
    bundle.address = xenolith_allocate(BUNDLE_SIZE);
    bundle.start = xl_now();
    update_bundle();
    xl_start_host_thread(keep_bundle_current, NULL, 0);
    return bundle.address;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                      \
    PROCEDURE(KeQuerySystemTime, query_system_time, 1)              \
    FUNCTION(KeQueryPerformanceFrequency, performance_frequency, 0) \
    PROCEDURE(RtlTimeToTimeFields, time_to_fields, 2)               \
    FUNCTION(RtlTimeFieldsToTime, fields_to_time, 2)                \
    VARIABLE(KeTimeStampBundle, create_bundle)
KERNEL_FAMILY(time, EXPORTS);
