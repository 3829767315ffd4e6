#include <cstdio>
#include <cstdlib>

/* Stands for every import that the recompiled sources leave undefined. */
extern "C" void bench_import_called()
{
    fputs("the workload called an import\n", stderr);
    exit(1);
}
