/* The file that a workload built from source is given. */
#pragma once
#include <cstdint>
#include <cstdio>
#include <cstdlib>

constexpr uint32_t LARGEST_INPUT = 1 << 22;

/* `buffer` is zeroed and holds LARGEST_INPUT bytes. `path` may be null. Returns the size. */
inline uint32_t read_input(const char *path, uint8_t *buffer)
{
    if (!path) {
        return 0;
    }
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(buffer, 1, LARGEST_INPUT, file) : 0;
    if (size == 0 || size == LARGEST_INPUT) {
        fprintf(stderr, "%s is missing, empty or too large\n", path);
        exit(1);
    }
    fclose(file);
    return (uint32_t)size;
}
