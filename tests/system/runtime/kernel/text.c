#include "kernel.h"

Word RtlInitUnicodeString(), RtlUnicodeStringToAnsiString(), RtlFreeAnsiString(),
    RtlMultiByteToUnicodeN(), RtlCompareString();
Word _snprintf(), _vsnprintf(), RtlTimeToTimeFields(), RtlTimeFieldsToTime(), KeQuerySystemTime(),
    RtlNtStatusToDosError();

void strings(void)
{
    String wide, narrow, other;
    RtlInitUnicodeString(&wide, u"caf\xE9\x20AC");
    CHECK(wide.length, 10);
    CHECK(wide.capacity, 12);
    CHECK(RtlUnicodeStringToAnsiString(&narrow, &wide, 1), SUCCESS);
    CHECK(same_text(narrow.text, "caf\xE9?"), 1);
    RtlInitAnsiString(&other, "CAF\xC9?");
    CHECK(RtlCompareString(&narrow, &other, 1), 0);
    CHECK((int)RtlCompareString(&narrow, &other, 0) > 0, 1);
    RtlFreeAnsiString(&narrow);
    CHECK(narrow.text, 0);

    Half characters[3] = {0, 0, 7};
    Word written;
    CHECK(RtlMultiByteToUnicodeN(characters, 4, &written, "abc", 3), SUCCESS);
    CHECK(written, 4);
    CHECK(characters[1], 'b');
    CHECK(characters[2], 7);
    CHECK(RtlNtStatusToDosError(0xC0000034), 2);
}

/* The test reads what this prints. */
void formatting(void)
{
    DbgPrint("%d|%5u|%-4x|%08X|%c|%.2s|%%\n", -7, 42, 255, 0xBEEF, 'z', "abc");
    DbgPrint("%*d|%S|%p|%hd|%s\n", 4, 1, u"wide", 0x1234, 0x1FFFF, 0);

    static const union {
        double number;
        long long integer;
    } list[] = {{.number = 3.14159}, {.integer = -5000000000LL}, {.number = 0.5}};
    char buffer[64];
    CHECK(_vsnprintf(buffer, sizeof buffer, "%.3f|%I64d|%g", list), 21);
    DbgPrint("%s\n", buffer);
    CHECK(_snprintf(buffer, 3, "%d", 1234), -1);
    CHECK(buffer[3], '4');
    CHECK(_snprintf(buffer, 2, "%d", 98), 2);
    CHECK(buffer[2], '3');

    char long_line[600];
    CHECK(_snprintf(long_line, sizeof long_line, "%-300d|%200s", 5, "end"), 501);
    CHECK(same_text(long_line + 497, " end") && long_line[300] == '|', 1);
}

void calendar(void)
{
    Half leap_day[8] = {2004, 2, 29, 12, 30, 15, 250}, fields[8];
    Time time, now;
    CHECK(RtlTimeFieldsToTime(leap_day, &time), 1);
    CHECK(time == (1078057815LL + 11644473600LL) * 10000000 + 2500000, 1);
    RtlTimeToTimeFields(&time, fields);
    for (int index = 0; index < 8; index++) {
        CHECK(fields[index], leap_day[index]); /* A Sunday */
    }
    leap_day[0] = 2005;
    CHECK(RtlTimeFieldsToTime(leap_day, &now), 0);
    KeQuerySystemTime(&now);
    CHECK(now > time, 1);
}

/* The test reads what this prints. */
void many_dates(void)
{
    for (Time time = 0, back; time < 2600000000000000000LL; time += 1299709123450000LL) {
        Half fields[8];
        RtlTimeToTimeFields(&time, fields);
        DbgPrint("%d %d %d %d %d %d %d", fields[0], fields[1], fields[2], fields[3], fields[4],
                 fields[5], fields[6]);
        DbgPrint(" %d\n", fields[7]);
        CHECK(RtlTimeFieldsToTime(fields, &back) && back == time, 1);
    }
}
