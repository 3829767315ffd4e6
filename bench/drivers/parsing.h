/* The C library's strtok_s, strncmp, strchr and atof, on the lines of a game's settings. */
#pragma once
#include <cstring>

#include "measure.h"

constexpr uint32_t TEXT_SIZE = 1 << 23, KEY_COUNT = 6;
constexpr const char *KEYS[KEY_COUNT] = {"mass",     "motor_torque_front",  "motor_torque_rear",
                                         "friction", "wheel_joint_damping", "scale"};

/* `Text` is the library's pointer: `text` leads to `bytes`, and `keys` to copies of KEYS. */
template <typename Library, typename Text>
void run_parsing(Library &library, uint8_t *bytes, Text text, const Text keys[KEY_COUNT])
{
    constexpr uint32_t LINES = 200000;
    uint32_t random = IS_TRAINING ? 2 : 1;
    for (uint32_t line = 0; line < LINES; line++) {
        random = random * 1664525 + 1013904223;
        bytes += sprintf((char *)bytes, "%s = %.*f\n", KEYS[(random >> 8) % KEY_COUNT],
                         (int)(random >> 29), (double)(random >> 12) / 977 - 300);
    }
    double sums[KEY_COUNT] = {};
    measure([&] {
        for (Text line = library.next_line(text); line; line = library.next_line(Text())) {
            uint32_t key = 0;
            while (library.compare(line, keys[key], (uint32_t)strlen(KEYS[key])) != 0) {
                key++;
            }
            sums[key] += library.to_number(library.find(line, '=') + 1);
        }
    });
    for (double sum : sums) {
        print_number(sum);
    }
}
