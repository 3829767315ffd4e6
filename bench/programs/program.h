/* What a workload built from source provides. Each is compiled for the console and natively. */
#pragma once
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MOST_RESULTS = 4096 };

#ifndef __cplusplus
uint32_t bench_seed = 1; /* Of all that it makes up; another when it trains */
#endif

/* `input` is the workload's file, if it has one, followed by a zero byte. */
void bench_prepare(const uint8_t *input, uint32_t size);
/* The only part that is timed. */
void bench_work(void);
/* Returns how many results it wrote. */
uint32_t bench_report(double *results);

#ifdef __cplusplus
}
#endif
