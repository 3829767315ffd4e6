#include "kernel.h"

Word ExGetXConfigSetting(), NtCreateEvent();

void settings(void)
{
    Word value = -1;
    Half size;
    CHECK(ExGetXConfigSetting(3, 14, &value, 4, &size), SUCCESS); /* The country is one byte */
    CHECK(value == 0x67FFFFFF && size == 1, 1);
    CHECK(ExGetXConfigSetting(3, 11, &value, 4, 0), SUCCESS);
    CHECK(value, 0x10001);
    CHECK(ExGetXConfigSetting(7, 1, &value, 2, &size), SUCCESS);
    CHECK(value == 0x10000001 && size == 2, 1);
    CHECK(ExGetXConfigSetting(3, 0x1B, 0, 0, &size), SUCCESS);
    CHECK(size, 64);
    CHECK(ExGetXConfigSetting(3, 9, &value, 3, &size), 0xC0000023);
    CHECK(ExGetXConfigSetting(99, 1, &value, 4, &size), 0xC00000EF);
    CHECK(ExGetXConfigSetting(3, 999, &value, 4, &size), 0xC00000F0);
    CHECK(ExGetXConfigSetting(3, 9, 0, 4, &size), 0xC00000F1);
}

void many_names(void)
{
    enum { COUNT = 60000, EXISTS = 0x40000000 };
    static Word events[COUNT];
    Word other;
    for (Word index = 0; index < COUNT; index++) {
        CHECK(NtCreateEvent(&events[index], named(numbered("event", index)), 0, 0), SUCCESS);
    }
    for (Word index = 0; index < COUNT; index++) {
        if (index % 2) {
            CHECK(NtClose(events[index]), SUCCESS);
        }
        CHECK(NtCreateEvent(&other, named(numbered("EVENT", index)), 0, 0),
              index % 2 ? SUCCESS : EXISTS);
        CHECK(NtClose(other), SUCCESS);
    }
}
