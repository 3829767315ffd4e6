/* What the parts of the library share: guest memory, statuses, and the way a C function becomes a
 * kernel export. Include it first. */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <stdlib.h>
#include <string.h>

#include "status.h"
#include "xenolith/runtime.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(left, right) ((left) < (right) ? (left) : (right))
#define MAXIMUM(left, right) ((left) > (right) ? (left) : (right))

typedef uint32_t Address; /* In guest memory */
typedef uint32_t Handle;

/* Set by xenolith_start, and constant from then on. */
extern uint8_t *xl_base;
extern XenolithOptions xl_options;

/* The registers of the kernel call that this thread is in. */
extern _Thread_local PPCContext *xl_caller;

/* `alignment` is a power of two. */
static inline uint64_t round_up(uint64_t value, uint64_t alignment)
{
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline void *host_pointer(Address address)
{
    return xl_base + address;
}

#define XL_DEFINE_ACCESSORS(bits)                                         \
    static inline uint##bits##_t load##bits(Address address)              \
    {                                                                     \
        uint8_t *base = xl_base;                                          \
        return PPC_LOAD_U##bits(address);                                 \
    }                                                                     \
    static inline void store##bits(Address address, uint##bits##_t value) \
    {                                                                     \
        uint8_t *base = xl_base;                                          \
        PPC_STORE_U##bits(address, value);                                \
    }
XL_DEFINE_ACCESSORS(8)
XL_DEFINE_ACCESSORS(16)
XL_DEFINE_ACCESSORS(32)
XL_DEFINE_ACCESSORS(64)

/* For a result that the caller may decline by passing null. */
static inline void store_optional(Address address, uint32_t value)
{
    if (address) {
        store32(address, value);
    }
}

/* ANSI_STRING and UNICODE_STRING. The lengths are in bytes. */
enum { STRING_LENGTH = 0, STRING_CAPACITY = 2, STRING_BUFFER = 4 };
/* OBJECT_ATTRIBUTES */
enum { ATTRIBUTES_ROOT = 0, ATTRIBUTES_NAME = 4 };

/* A copy of at most `limit` bytes of the text. Release with free. */
char *xl_copy_text(const char *text, size_t limit);
/* A host copy of an ANSI_STRING, empty for null. Release with free. */
char *xl_copy_string(Address string);
/* As strncmp, but for ASCII letter case. */
int xl_compare_names(const char *left, const char *right, size_t limit);

static inline bool xl_same_name(const char *left, const char *right)
{
    return xl_compare_names(left, right, SIZE_MAX) == 0;
}

/* Stops the program if `memory`, fresh from the host's allocator, is null. */
void *xl_allocated(void *memory) __attribute__((returns_nonnull));

/* Prints to standard error, if kernel calls are being listed. */
XL_PRINTF(1) void xl_trace(const char *format, ...);
/* Stops the program, naming the kernel call and its caller before the message. */
_Noreturn XL_PRINTF(1) void xl_refuse(const char *format, ...);
_Noreturn void xl_exit(uint32_t status);

/* Every argument has a slot of 64 bits: eight registers, then the caller's frame. */
enum { REGISTER_ARGUMENTS = 8, MOST_ARGUMENTS = 9, STACK_ARGUMENTS = 0x50 };
uint64_t xl_argument(unsigned index);

/* A thread is suspended only outside the kernel, so leaving may wait. Returns the old state. */
bool xl_set_in_kernel(bool in_kernel);
void xl_begin_call(PPCContext *context, const char *name, unsigned argument_count);
void xl_return(PPCContext *context, uint64_t result);

typedef struct {
    const char *name;
    PPCFunc *function;
    Address (*create_variable)(void);
} KernelExport;

#define XL_ARGUMENTS_0
#define XL_ARGUMENTS_1 (uint32_t)xl_argument(0)
#define XL_ARGUMENTS_2 XL_ARGUMENTS_1, (uint32_t)xl_argument(1)
#define XL_ARGUMENTS_3 XL_ARGUMENTS_2, (uint32_t)xl_argument(2)
#define XL_ARGUMENTS_4 XL_ARGUMENTS_3, (uint32_t)xl_argument(3)
#define XL_ARGUMENTS_5 XL_ARGUMENTS_4, (uint32_t)xl_argument(4)
#define XL_ARGUMENTS_6 XL_ARGUMENTS_5, (uint32_t)xl_argument(5)
#define XL_ARGUMENTS_7 XL_ARGUMENTS_6, (uint32_t)xl_argument(6)
#define XL_ARGUMENTS_8 XL_ARGUMENTS_7, (uint32_t)xl_argument(7)
#define XL_ARGUMENTS_9 XL_ARGUMENTS_8, (uint32_t)xl_argument(8)

#define XL_ENTRY(name, count, statement)  \
    static PPC_FUNC(xl_##name)            \
    {                                     \
        (void)base;                       \
        xl_begin_call(ctx, #name, count); \
        statement;                        \
        xl_set_in_kernel(false);          \
    }
#define XL_FUNCTION_ENTRY(name, function, count) \
    XL_ENTRY(name, count, xl_return(ctx, function(XL_ARGUMENTS_##count)))
#define XL_PROCEDURE_ENTRY(name, function, count) \
    XL_ENTRY(name, count, function(XL_ARGUMENTS_##count))
#define XL_VARIABLE_ENTRY(name, create)
#define XL_FUNCTION_ROW(name, function, count) {#name, xl_##name, NULL},
#define XL_VARIABLE_ROW(name, create) {#name, NULL, create},

/* Ends the file of each family. `LIST(FUNCTION, PROCEDURE, VARIABLE)` has a line per export:
 *   FUNCTION(Name, function, N)   `function` takes the first N arguments and returns r3
 *   PROCEDURE(Name, function, N)  the same, without a result
 *   VARIABLE(Name, create)        `create` returns the variable's address */
#define KERNEL_FAMILY(family, LIST)                                \
    LIST(XL_FUNCTION_ENTRY, XL_PROCEDURE_ENTRY, XL_VARIABLE_ENTRY) \
    const KernelExport xl_##family##_exports[] = {                 \
        LIST(XL_FUNCTION_ROW, XL_FUNCTION_ROW, XL_VARIABLE_ROW){NULL, NULL, NULL}}

/* For requests that the console's scheduler or caches would act on, and the host's need not. */
static inline void ignore_hint(void)
{
}
