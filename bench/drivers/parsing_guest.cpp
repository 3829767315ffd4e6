#include "parsing.h"
#include "started.h"

struct Library {
    Guest &guest;
    uint32_t line_end = guest.text("\n"), rest = Guest::allocate(4);

    uint32_t next_line(uint32_t text)
    {
        return guest.call(GUEST_STRTOK, text, line_end, rest);
    }

    uint32_t compare(uint32_t left, uint32_t right, uint32_t length)
    {
        return guest.call(GUEST_STRNCMP, left, right, length);
    }

    uint32_t find(uint32_t text, uint32_t character)
    {
        return guest.call(GUEST_STRCHR, text, character);
    }

    double to_number(uint32_t text)
    {
        guest.call(GUEST_ATOF, text);
        return guest.float_result();
    }
};

static void run_workload(Guest &guest)
{
    Library library{guest};
    uint32_t text = Guest::allocate(TEXT_SIZE), keys[KEY_COUNT];
    for (uint32_t key = 0; key < KEY_COUNT; key++) {
        keys[key] = guest.text(KEYS[key]);
    }
    run_parsing(library, guest.bytes(text), text, keys);
}
