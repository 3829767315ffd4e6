/* Every piece of guest state that data flow tracks, numbered so that a set fits in 256 bits. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    PPC_R0 = 0,   /* to r31 */
    PPC_F0 = 32,  /* to f31 */
    PPC_CR0 = 64, /* 32 single bits, numbered as BI numbers them: cr0.lt, cr0.gt, ... */
    PPC_LR = 96,
    PPC_CTR,
    PPC_CA,
    PPC_OV,
    PPC_SO,
    PPC_BYTE_COUNT,       /* XER's low seven bits, which lswx and stswx read */
    PPC_SATURATED,        /* VSCR[SAT] */
    PPC_RESERVED_ADDRESS, /* With the version of its line: see xenolith/reservation.h */
    PPC_RESERVED_VALUE,
    PPC_SPECIAL_END,
    PPC_NO_REGISTER = PPC_SPECIAL_END,
    PPC_V0 = 128, /* to v127 */
    PPC_REGISTER_COUNT = 256,
} PpcRegister;
/* FPSCR, VSCR[NJ] and MSR are not tracked: they live in the context and helpers change them. */

enum { PPC_LT, PPC_GT, PPC_EQ, PPC_UN };

#define PPC_R(number) ((PpcRegister)(PPC_R0 + (number)))
#define PPC_F(number) ((PpcRegister)(PPC_F0 + (number)))
#define PPC_V(number) ((PpcRegister)(PPC_V0 + (number)))
#define PPC_CR(field, bit) ((PpcRegister)(PPC_CR0 + 4 * (field) + (bit)))

/* Data flow spends its time on whole sets, which takes three times as long word by word. */
typedef uint64_t RegisterSetHalf __attribute__((vector_size(16), aligned(8)));

typedef union {
    uint64_t words[4];
    RegisterSetHalf halves[2];
} RegisterSet;

static inline bool registers_have(RegisterSet set, PpcRegister member)
{
    return set.words[member / 64] >> (member % 64) & 1;
}

static inline void registers_add(RegisterSet *set, PpcRegister member)
{
    set->words[member / 64] |= UINT64_C(1) << (member % 64);
}

static inline void registers_remove(RegisterSet *set, PpcRegister member)
{
    set->words[member / 64] &= ~(UINT64_C(1) << (member % 64));
}

/* Empty for PPC_NO_REGISTER. */
static inline RegisterSet registers_of(PpcRegister member)
{
    RegisterSet set = {0};
    if (member != PPC_NO_REGISTER) {
        registers_add(&set, member);
    }
    return set;
}

/* `first` to `last`, both included. */
static inline RegisterSet registers_range(PpcRegister first, PpcRegister last)
{
    RegisterSet set = {0};
    for (unsigned word = first / 64; word <= last / 64; word++) {
        uint64_t from_first = UINT64_MAX << (word == first / 64 ? first % 64 : 0);
        set.words[word] = from_first & UINT64_MAX >> (word == last / 64 ? 63 - last % 64 : 0);
    }
    return set;
}

#define PPC_DEFINE_SET_OPERATION(name, operation)                       \
    static inline RegisterSet name(RegisterSet left, RegisterSet right) \
    {                                                                   \
        left.halves[0] = left.halves[0] operation right.halves[0];      \
        left.halves[1] = left.halves[1] operation right.halves[1];      \
        return left;                                                    \
    }
PPC_DEFINE_SET_OPERATION(registers_union, |)
PPC_DEFINE_SET_OPERATION(registers_common, &)
PPC_DEFINE_SET_OPERATION(registers_without, &~)
#undef PPC_DEFINE_SET_OPERATION

/* A bit for each of r0 to r31. */
static inline uint32_t general_registers(RegisterSet set)
{
    return (uint32_t)set.words[0];
}

static inline bool registers_empty(RegisterSet set)
{
    RegisterSetHalf both = set.halves[0] | set.halves[1];
    return !(both[0] | both[1]);
}

static inline bool registers_overlap(RegisterSet left, RegisterSet right)
{
    return !registers_empty(registers_common(left, right));
}

static inline bool registers_include(RegisterSet whole, RegisterSet part)
{
    return registers_empty(registers_without(part, whole));
}

static inline bool registers_equal(RegisterSet left, RegisterSet right)
{
    return __builtin_memcmp(&left, &right, sizeof left) == 0;
}

/* Adds `more` to `set`, and tells whether that changed it. */
static inline bool registers_grow(RegisterSet *set, RegisterSet more)
{
    bool grows = !registers_include(*set, more);
    *set = registers_union(*set, more);
    return grows;
}

/* Removes and returns the lowest member, or PPC_REGISTER_COUNT if there is none. */
static inline PpcRegister registers_take(RegisterSet *set)
{
    for (int i = 0; i < 4; i++) {
        if (set->words[i]) {
            int bit = __builtin_ctzll(set->words[i]);
            set->words[i] &= set->words[i] - 1;
            return (PpcRegister)(64 * i + bit);
        }
    }
    return PPC_REGISTER_COUNT;
}

/* `break` and `continue` work as in any loop. */
#define PPC_FOR_EACH_REGISTER(member, set)                                                  \
    for (RegisterSet member##_rest = (set), *member##_once = &member##_rest; member##_once; \
         member##_once = 0)                                                                 \
        for (PpcRegister member; (member = registers_take(&member##_rest)) != PPC_REGISTER_COUNT;)

/* An identifier: "r3", "f1", "v127", "cr6_eq", "lr", "ctr", "ca", ... */
const char *ppc_register_name(PpcRegister member);
