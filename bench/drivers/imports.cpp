#include <cstdio>
#include <cstdlib>

/* Stands for every function that the recompiled sources leave undefined. */
extern "C" void bench_import_called()
{
    fputs("the workload called an import, or a function that was left out\n", stderr);
    exit(1);
}
