/* The D3DX matrix routines, building one object's transform after another as a renderer does. */
#pragma once
#include "measure.h"

enum Matrix : unsigned { WORLD, FACTOR, PRODUCT, MATRIX_COUNT };

template <typename Library> void run_matrices(Library &library)
{
    constexpr int COUNT = 200000, SAMPLE_INTERVAL = 1000;
    double sums[16] = {};
    float start = IS_TRAINING ? -1.7F : 0;
    measure([&] {
        for (int index = 0; index < COUNT; index++) {
            float progress = start + (float)index / COUNT;
            library.scaling(WORLD, 1 + progress, 2 - progress, 0.5F);
            library.rotation_z(FACTOR, 3 * progress);
            library.multiply(PRODUCT, WORLD, FACTOR);
            library.translation(FACTOR, progress, -progress, 1);
            library.multiply(WORLD, PRODUCT, FACTOR);
            library.transpose(PRODUCT, WORLD);
            for (unsigned cell = 0; index % SAMPLE_INTERVAL == 0 && cell < 16; cell++) {
                sums[cell] += library.cell(PRODUCT, cell);
            }
        }
    });
    for (double sum : sums) {
        print_number(sum);
    }
}
