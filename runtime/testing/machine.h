/* A bare machine for instruction tests: guest memory, the function table, and registers by name.
 * It is C and C++, and is built with a generated folder on the include path. */
#pragma once
#define XL_WHOLE_CONTEXT
#include <stdlib.h>
#include <string.h>

#include "../ppc_recomp_shared.h"
#include "../xenolith/float.h"
#include "system.h"

/* Only a vector register has an upper half: its first eight bytes. */
typedef struct {
    uint64_t upper, lower;
} XlValue;

static inline void xl_machine_fill_table(uint8_t *base)
{
    for (const PPCFuncMapping *mapping = PPCFuncMappings; mapping->guest; mapping++) {
        PPC_LOOKUP_FUNC(base, mapping->guest) = mapping->host;
    }
}

/* All of guest memory, zeroed and writable, with the function table filled. Null on failure. */
static inline uint8_t *xl_machine_memory(void)
{
    uint8_t *base = xl_reserve_memory(PPC_MEMORY_SIZE + 0x10000);
    if (base) {
        xl_machine_fill_table(base);
    }
    return base;
}

/* The state in which Xenia starts a test. */
static inline void xl_machine_reset(PPCContext *context)
{
    memset(context, 0, sizeof *context);
    context->r1.u64 = 0x7FFF0000;
    context->r13.u64 = 0x7FFEF000;
    context->lr = 0xBCBCBCBC;
    xl_enter_scalar_mode(&context->fpscr);
    xl_start_collecting(&context->fpscr);
}

/* Where the context keeps rN, fN, vN, lr or ctr; null for any other name. */
static inline uint8_t *xl_machine_storage(PPCContext *context, const char *name)
{
    char *end;
    size_t number = strtoul(name + 1, &end, 10);
    uint8_t *start = (uint8_t *)context;
    if (*end) {
        return !strcmp(name, "lr")    ? start + offsetof(PPCContext, lr)
               : !strcmp(name, "ctr") ? start + offsetof(PPCContext, ctr)
                                      : NULL;
    }
    return *name == 'v'   ? start + offsetof(PPCContext, v0) + number * sizeof(PPCVRegister)
           : *name == 'f' ? start + offsetof(PPCContext, f0) + number * sizeof(PPCRegister)
                          : start + offsetof(PPCContext, r0) + number * sizeof(PPCRegister);
}

/* `name` is rN, fN, vN, lr, ctr, cr, xer, fpscr or vscr. */
static inline void xl_machine_set(PPCContext *context, const char *name, XlValue value)
{
    uint8_t *storage = xl_machine_storage(context, name);
    uint32_t word = (uint32_t)value.lower;
    if (storage) {
        const uint64_t halves[] = {value.lower, value.upper};
        memcpy(storage, halves, *name == 'v' ? 16 : 8);
    } else if (!strcmp(name, "cr")) {
        for (int bit = 0; bit < 32; bit++) {
            ((uint8_t *)context)[offsetof(PPCContext, cr0) + bit] = word >> (31 - bit) & 1;
        }
    } else if (!strcmp(name, "xer")) {
        context->xer.so = word >> 31;
        context->xer.ov = word >> 30 & 1;
        context->xer.ca = word >> 29 & 1;
        context->xer.byte_count = word & 0x7F;
    } else if (!strcmp(name, "fpscr")) {
        xl_write_fpscr(context, UINT32_MAX, word);
    } else {
        xl_set_non_java(&context->fpscr, word >> 16 & 1);
        context->vscr_sat = word & 1;
    }
}

static inline XlValue xl_machine_get(PPCContext *context, const char *name)
{
    uint8_t *storage = xl_machine_storage(context, name);
    uint64_t halves[] = {0, 0};
    if (storage) {
        memcpy(halves, storage, *name == 'v' ? 16 : 8);
    } else if (!strcmp(name, "cr")) {
        for (int bit = 0; bit < 32; bit++) {
            halves[0] = halves[0] << 1 | ((uint8_t *)context)[offsetof(PPCContext, cr0) + bit];
        }
    } else if (!strcmp(name, "xer")) {
        halves[0] = (uint64_t)context->xer.so << 31 | context->xer.ov << 30 |
                    context->xer.ca << 29 | context->xer.byte_count;
    } else if (!strcmp(name, "fpscr")) {
        halves[0] = xl_read_fpscr(context);
    } else {
        halves[0] = xl_non_java(&context->fpscr) << 16 | context->vscr_sat;
    }
    XlValue value = {halves[1], halves[0]};
    return value;
}
