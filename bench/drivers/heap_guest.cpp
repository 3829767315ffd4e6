#include "heap.h"
#include "started.h"

static void run_workload(Guest &guest)
{
    run_heap([&](uint32_t size) { return guest.bytes(guest.call(GUEST_MALLOC, size)); },
             [&](uint8_t *block) { guest.call(GUEST_FREE, (uint32_t)(block - guest.bytes(0))); });
}
