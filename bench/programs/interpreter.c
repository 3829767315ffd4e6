/* Compiles and runs the input, a script that ends in an array of numbers, with Duktape. */
#define DUK_COMPILING_DUKTAPE
#include <duktape.h>

/* The script needs none of these, and they would double the time to build. */
#undef DUK_USE_ARRAY_BUILTIN
#undef DUK_USE_BASE64_SUPPORT
#undef DUK_USE_BUFFEROBJECT_SUPPORT
#undef DUK_USE_BYTECODE_DUMP_SUPPORT
#undef DUK_USE_CBOR_BUILTIN
#undef DUK_USE_CBOR_SUPPORT
#undef DUK_USE_COROUTINE_SUPPORT
#undef DUK_USE_DUKTAPE_BUILTIN
#undef DUK_USE_ENCODING_BUILTINS
#undef DUK_USE_ES6_PROXY
#undef DUK_USE_GLOBAL_BUILTIN
#undef DUK_USE_HEX_SUPPORT
#undef DUK_USE_JC
#undef DUK_USE_JSON_BUILTIN
#undef DUK_USE_JSON_SUPPORT
#undef DUK_USE_JX
#undef DUK_USE_MATH_BUILTIN
#undef DUK_USE_NUMBER_BUILTIN
#undef DUK_USE_REFLECT_BUILTIN
#undef DUK_USE_REGEXP_SUPPORT
#undef DUK_USE_STRING_BUILTIN
#undef DUK_USE_TRACEBACKS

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
