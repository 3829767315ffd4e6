/* Named sets of registers, most of them from the console's calling convention. That is assumed only
 * of code that cannot be seen: the host. */
#pragma once
#include "ppc/registers.h"

enum { STACK_ALIGNMENT = 16 };

#define REGISTER_BITS(first, last) \
    ((UINT64_MAX >> (63 - (last) % 64)) & (UINT64_MAX << (first) % 64))
#define REGISTER_BIT(member) REGISTER_BITS(member, member)

static const RegisterSet ALL_REGISTERS = {
    {UINT64_MAX, REGISTER_BITS(PPC_CR0, PPC_SPECIAL_END - 1), UINT64_MAX, UINT64_MAX}};

static const RegisterSet ARGUMENT_REGISTERS = {
    {REGISTER_BITS(3, 10) | REGISTER_BITS(PPC_F0 + 1, PPC_F0 + 13), 0, REGISTER_BITS(1, 13), 0}};

static const RegisterSet RESULT_REGISTERS = {
    {REGISTER_BIT(3) | REGISTER_BIT(PPC_F0 + 1), 0, REGISTER_BIT(1), 0}};

/* r0, r3-r12, f0-f13, v0-v13, v32-v63, all condition fields but 2-4, CTR and the carry. */
static const RegisterSet VOLATILE_REGISTERS = {
    {REGISTER_BIT(0) | REGISTER_BITS(3, 12) | REGISTER_BITS(PPC_F0, PPC_F0 + 13),
     REGISTER_BITS(0, 7) | REGISTER_BITS(20, 31) | REGISTER_BIT(PPC_CTR) | REGISTER_BIT(PPC_CA),
     REGISTER_BITS(0, 13) | REGISTER_BITS(32, 63), 0}};

/* What functions save and restore: r14-r31, f14-f31, v14-v31, v64-v127 and cr2-cr4. */
static const RegisterSet SAVED_REGISTERS = {
    {REGISTER_BITS(14, 31) | REGISTER_BITS(PPC_F0 + 14, PPC_F0 + 31), REGISTER_BITS(8, 19),
     REGISTER_BITS(14, 31), UINT64_MAX}};

/* These are only ever set, never cleared, by the instructions that both read and write them, so
 * such an instruction neither needs the old value nor ends its life. */
static const RegisterSet STICKY_BITS = {
    {0, REGISTER_BIT(PPC_SO) | REGISTER_BIT(PPC_SATURATED), 0, 0}};

static const RegisterSet STACK_POINTER = {{REGISTER_BIT(1), 0, 0, 0}};
static const RegisterSet LINK_REGISTER = {{0, REGISTER_BIT(PPC_LR), 0, 0}};
static const RegisterSet STACK_AND_LINK = {{REGISTER_BIT(1), REGISTER_BIT(PPC_LR), 0, 0}};

/* Liveness chooses between these two, which GCC would put together word by word each time. */
static const RegisterSet CONDITION_REGISTERS = {.halves = {{0, REGISTER_BITS(0, 31)}, {0, 0}}};
static const RegisterSet NO_REGISTERS = {.halves = {{0, 0}, {0, 0}}};
