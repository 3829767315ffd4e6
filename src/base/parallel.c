#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"

typedef struct {
    ParallelBody *body;
    void *context;
    uint32_t count;
    atomic_uint next_index, next_worker;
} Loop;

uint32_t parallel_worker_count(void)
{
    const char *setting = getenv("XENOLITH_THREADS");
    long count = setting ? strtol(setting, NULL, 10) : sysconf(_SC_NPROCESSORS_ONLN);
    return (uint32_t)MINIMUM(MAXIMUM(count, 1), PARALLEL_MAX_WORKERS);
}

static void *work(void *argument)
{
    Loop *loop = argument;
    uint32_t worker = loop->next_worker++;
    for (uint32_t index; (index = loop->next_index++) < loop->count;) {
        loop->body(loop->context, index, worker);
    }
    return NULL;
}

void parallel_for(uint32_t count, ParallelBody *body, void *context)
{
    Loop loop = {.body = body, .context = context, .count = count};
    pthread_t threads[PARALLEL_MAX_WORKERS];
    uint32_t wanted = MINIMUM(parallel_worker_count(), count), started = 0;
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, work, &loop) == 0) {
        started++;
    }
    work(&loop);
    while (started > 0) {
        pthread_join(threads[--started], NULL);
    }
}
