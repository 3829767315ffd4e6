#include <cstring>

#include "memcpy.h"

int main()
{
    static uint8_t buffer[BUFFER_SIZE];
    run_copies(buffer, [](uint32_t target, uint32_t source, uint32_t size) {
        memcpy(buffer + target, buffer + source, size);
    });
}
