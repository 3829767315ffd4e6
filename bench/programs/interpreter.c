/* Compiles and runs the input, a script that ends in an array of numbers, with Duktape. */
#include <duktape.c>

#include "program.h"

static duk_context *machine;
static const char *script;

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)size;
    machine = duk_create_heap_default();
    script = (const char *)input;
}

void bench_work(void)
{
    duk_eval_string(machine, script);
}

uint32_t bench_report(double *results)
{
    uint32_t count = (uint32_t)duk_get_length(machine, -1);
    for (uint32_t index = 0; index < count; index++) {
        duk_get_prop_index(machine, -1, index);
        results[index] = duk_require_number(machine, -1);
        duk_pop(machine);
    }
    return count;
}
