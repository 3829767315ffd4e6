/* A parallel loop. Bodies write only to their own index or worker, so results never depend on
 * the number of threads. */
#pragma once
#include "base/system.h"

enum { PARALLEL_MAX_WORKERS = SYSTEM_MOST_THREADS };

/* The processors available, or XENOLITH_THREADS where that is set. */
uint32_t parallel_worker_count(void);

/* `worker` is below parallel_worker_count(); no two bodies run at once with the same one. */
typedef void ParallelBody(void *context, uint32_t index, uint32_t worker);
void parallel_for(uint32_t count, ParallelBody *body, void *context);
