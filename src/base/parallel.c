#include "base/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    ParallelBody *body;
    void *context;
    uint32_t count;
    atomic_uint next_index, next_worker;
} Loop;

uint32_t parallel_worker_count(void)
{
    const char *setting = getenv("XENOLITH_THREADS");
    long count = setting ? strtol(setting, NULL, 10) : (long)system_processor_count();
    return (uint32_t)MINIMUM(MAXIMUM(count, 1), PARALLEL_MAX_WORKERS);
}

static void work(void *argument)
{
    Loop *loop = argument;
    uint32_t worker = loop->next_worker++;
    for (uint32_t index; (index = loop->next_index++) < loop->count;) {
        loop->body(loop->context, index, worker);
    }
}

void parallel_for(uint32_t count, ParallelBody *body, void *context)
{
    Loop loop = {.body = body, .context = context, .count = count};
    system_run_threads(MINIMUM(parallel_worker_count(), count), work, &loop);
}
