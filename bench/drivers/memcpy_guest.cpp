#include "guest.h"
#include "memcpy.h"

int main(int, char **arguments)
{
    Guest guest(arguments[1]);
    uint32_t buffer = Guest::allocate(BUFFER_SIZE);
    run_copies(guest.bytes(buffer), [&](uint32_t target, uint32_t source, uint32_t size) {
        guest.call(GUEST_MEMCPY, buffer + target, buffer + source, size);
    });
}
