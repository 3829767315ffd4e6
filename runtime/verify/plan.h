/* What the tool tells the runner about a program, in the generated plan.c. */
#pragma once
#include "ppc_config.h"

#include "xenolith/program.h"

enum { VERIFY_REGISTER_COUNT = 256, VERIFY_SCALAR_WORD = 0, VERIFY_VECTOR_WORD = 2 };

/* A bit for each of `registers` in the plan, which begin with r0-r31 and f0-f31. */
typedef struct {
    uint64_t words[VERIFY_REGISTER_COUNT / 64];
} VerifySet;

typedef struct {
    const char *name; /* Null where the number is unused */
    uint32_t offset, size;
} VerifyRegister;

typedef enum {
    VERIFY_SELECTED = 1 << 0,
    VERIFY_INDIRECT_TARGET = 1 << 1,
} VerifyFlag;

typedef struct {
    VerifySet outputs;
    VerifySet scratch; /* It may change these, and need not leave them in the context */
} VerifyContract;

typedef struct {
    uint32_t address;
    const char *name;
    PPCFunc *reference, *subject;
    const VerifyContract *contract;
    unsigned flags; /* VerifyFlag */
    uint32_t first_block, block_count, instruction_count;
} VerifyFunction;

typedef struct {
    uint32_t image_base, image_size;
    const XenolithSection *sections; /* Ends at one of size 0 */
    const VerifyFunction *functions; /* Sorted */
    uint32_t function_count, block_count;
    const VerifyRegister *registers;
    VerifySet at_calls;     /* What host code can rely on when it is called */
    VerifySet at_hooks;     /* The same for a hook or a trap with a condition */
    VerifySet host_changes; /* What host code may change */
    VerifySet words;        /* Of these only the low word counts anywhere */
} VerifyPlan;

extern const VerifyPlan verify_plan;

void verify_enter(uint32_t address);
void verify_leave(void);
void verify_import(uint32_t address);
bool verify_hook(uint32_t address, const VerifySet *promised);

#define VERIFY_FUNCTION(subject, reference, address) \
    PPC_FUNC(subject);                               \
    PPC_FUNC(body_of_##reference);                   \
    PPC_FUNC(reference)                              \
    {                                                \
        verify_enter(address);                       \
        body_of_##reference(ctx, base);              \
        verify_leave();                              \
    }

#define VERIFY_IMPORT(name, address) \
    PPC_FUNC(name)                   \
    {                                \
        verify_import(address);      \
    }

static inline bool verify_set_has(const VerifySet *set, unsigned number)
{
    return set->words[number / 64] >> number % 64 & 1;
}
