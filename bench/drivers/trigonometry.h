/* The C library's sin and cos, over several turns in both directions. */
#pragma once
#include "measure.h"

template <typename Sine, typename Cosine> void run_trigonometry(Sine sine, Cosine cosine)
{
    constexpr int COUNT = 1000000;
    int first = IS_TRAINING ? COUNT : -COUNT / 3;
    double sines = 0, cosines = 0;
    measure([&] {
        for (int index = 0; index < COUNT; index++) {
            int step = index + first;
            double angle = step * (1.0 / 32768);
            sines += sine(angle);
            cosines += cosine(angle);
        }
    });
    print_number(sines);
    print_number(cosines);
}
