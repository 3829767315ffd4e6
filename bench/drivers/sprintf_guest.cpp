#include "sprintf.h"
#include "started.h"

static void run_workload(Guest &guest)
{
    uint32_t line = Guest::allocate(LINE_SIZE), format = guest.text(FORMAT),
             word = guest.text(WORD);
    run_lines(guest.bytes(line), [&](uint32_t decimal, uint32_t hexadecimal, double number) {
        return guest.call(GUEST_SPRINTF, line, LINE_SIZE, format, decimal, hexadecimal, word,
                          number);
    });
}
