#include "fibers.h"

#include "../host/host.h"

enum { HOST_STACK_SIZE = 32 << 20 };

static HostLock lock = HOST_LOCK_INITIALIZER;
#define XL_LOCK_FIBERS() xl_lock(&lock)
#define XL_UNLOCK_FIBERS() xl_unlock(&lock)
#include "xenolith/fiber_switch.h"

void xl_leave_fiber(void (*last)(void))
{
    ThreadFibers *fibers = thread_fibers();
    if (fibers->running == &fibers->own) {
        last();
    } else if (exchange(fibers->own.stack_pointer, NULL) == &fibers->own) {
        fibers->own.last = last;
        resume(&fibers->own);
    }
    xl_refuse("the fiber that this thread started with has moved to another thread");
}
