/* The C library's sprintf_s, on integers, strings and floats. */
#pragma once
#include "measure.h"

constexpr char FORMAT[] = "%8d %08X %-12s %.3f", WORD[] = "recompiled";
constexpr uint32_t LINE_SIZE = 64;

/* `print` formats its arguments and WORD into `line`, and returns the length. */
template <typename Print> void run_lines(const uint8_t *line, Print print)
{
    constexpr uint32_t COUNT = 40000;
    uint32_t sum = 0, first = IS_TRAINING ? 3 * COUNT : 0;
    measure([&] {
        for (uint32_t index = first; index < first + COUNT; index++) {
            /* Eighths print exactly, so the two libraries' ways of rounding do not show. */
            sum += digest(line, print(index - COUNT / 2, index * 2654435761U, index * 0.125));
        }
    });
    print_number(sum);
}
