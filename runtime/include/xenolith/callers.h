/* The check with which a few functions start: see src/interprocedural/targets.c. */
#pragma once
#include "program.h"

/* The calls that count on reaching an ordinary function, sorted, with the room that each has for
 * arguments on the stack. */
typedef struct {
    uint32_t return_address, argument_area;
} XlIndirectCaller;

typedef struct {
    const XlIndirectCaller *items;
    uint32_t count;
} XlIndirectCallers;

/* LR and r1, which tell one running call from another. */
#define XL_CALL_SITE() ((uint64_t)CTX.r1.u32 << 32 | (uint32_t)XL_LINK())

/* Stops the program if one of them has called a function that needs more than it has. */
XL_EXTERN_C void xl_check_caller(const XlIndirectCallers *callers, uint64_t site, uint32_t area,
                                 uint32_t callee);
/* Lets the next check pass. */
XL_EXTERN_C void xl_announce_direct_call(void);
/* A jump with the frame open leaves its function's caller in LR, but answers for the target itself.
 * Returns the site that was excused before. */
XL_EXTERN_C uint64_t xl_excuse_caller(uint64_t site);
XL_EXTERN_C XL_COLD XL_NORETURN void xl_unfit_caller(uint32_t address, uint32_t callee);
