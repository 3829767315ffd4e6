/* Clocks and the calendar. */
#include "times.h"

#include "../threads/guest_threads.h"

/* The rate of mftb. */
enum { TIME_BASE_FREQUENCY = 49875000 };

uint64_t xl_deadline(int64_t time)
{
    if (time <= 0) {
        return xl_now() - (uint64_t)time;
    }
    uint64_t now = xl_system_time();
    return xl_now() + MAXIMUM((uint64_t)time, now) - now;
}

static void query_system_time(Address time)
{
    store64(time, xl_system_time());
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

/* The system time starts on a Monday, with a cycle of 400 years. */
enum { FIRST_YEAR = 1601, SECONDS_PER_DAY = 24 * 60 * 60 };

static uint32_t days_before_year(uint32_t year)
{
    uint32_t years = year - FIRST_YEAR;
    return 365 * years + years / 4 - years / 100 + years / 400;
}

/* From the start of the system time. Month 13 is the end of the year. */
static uint32_t days_before_month(uint32_t year, uint32_t month)
{
    static const uint16_t days_left[] = {306, 275, 245, 214, 184, 153, 122, 92, 61, 31, 0};
    return month <= 2 ? days_before_year(year) + 31 * (month - 1)
                      : days_before_year(year + 1) - days_left[month - 3];
}

static void time_to_fields(Address time, Address fields)
{
    uint64_t ticks = load64(time), seconds = ticks / TICKS_PER_SECOND;
    uint32_t days = (uint32_t)(seconds / SECONDS_PER_DAY), year = FIRST_YEAR + days / 366,
             month = 1;
    while (days_before_year(year + 1) <= days) {
        year++;
    }
    while (days_before_month(year, month + 1) <= days) {
        month++;
    }
    store16(fields + YEAR, year);
    store16(fields + MONTH, month);
    store16(fields + DAY, days - days_before_month(year, month) + 1);
    store16(fields + HOUR, seconds / 3600 % 24);
    store16(fields + MINUTE, seconds / 60 % 60);
    store16(fields + SECOND, seconds % 60);
    store16(fields + MILLISECOND, ticks % TICKS_PER_SECOND / TICKS_PER_MILLISECOND);
    store16(fields + WEEKDAY, (days + 1) % 7);
}

static bool fields_to_time(Address fields, Address time)
{
    uint32_t year = load16(fields + YEAR), month = load16(fields + MONTH);
    uint32_t day = load16(fields + DAY), hour = load16(fields + HOUR);
    uint32_t minute = load16(fields + MINUTE), second = load16(fields + SECOND);
    uint32_t millisecond = load16(fields + MILLISECOND);
    if (year < FIRST_YEAR || month < 1 || month > 12 || day < 1 ||
        day > days_before_month(year, month + 1) - days_before_month(year, month) || hour > 23 ||
        minute > 59 || second > 59 || millisecond > 999) {
        return false;
    }
    uint64_t days = days_before_month(year, month) + day - 1;
    uint64_t seconds = ((days * 24 + hour) * 60 + minute) * 60 + second;
    store64(time, seconds * TICKS_PER_SECOND + millisecond * TICKS_PER_MILLISECOND);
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
    store64(bundle.address + BUNDLE_SYSTEM_TIME, xl_system_time());
    store32(bundle.address + BUNDLE_TICK_COUNT, (uint32_t)(elapsed / TICKS_PER_MILLISECOND));
}

static void keep_bundle_current(void *unused)
{
    (void)unused;
    HostLock lock = HOST_LOCK_INITIALIZER;
    xl_lock(&lock);
    for (HostAlarm *alarm = xl_create_alarm();;) {
        xl_sleep(alarm, &lock, xl_now() + TICKS_PER_MILLISECOND);
        update_bundle();
    }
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
