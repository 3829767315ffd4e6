/* Runs a short path of instructions on symbols, in the low 32 bits. Equal computations give equal
 * symbols, so a value is recognised after it has been copied, scaled, spilled or loaded again. */
#pragma once
#include "analysis/graph.h"

typedef struct {
    uint32_t symbol; /* 0 if there is no term */
    uint32_t scale;
} Term;

/* base + offset + the term. Addresses are kept apart from small numbers, so that the bias of an
 * index is never taken for part of a table's address. */
typedef struct {
    uint32_t base, offset;
    Term term;
} SymbolicValue;

typedef enum {
    SYMBOL_INITIAL, /* In a register when the path began */
    SYMBOL_RESULT,  /* Of a call */
    SYMBOL_LOAD,    /* From `operand` */
    SYMBOL_FIELD,   /* `operand`, rotated left and masked with `maximum` */
    SYMBOL_NUMBER,  /* From li, in `operand`. It is a symbol because it may be an index on its first
                       round of a loop */
    SYMBOL_DERIVED, /* Any other `operation` on `operand` and `other` */
    SYMBOL_OPAQUE,
} SymbolKind;

typedef struct {
    SymbolKind kind;
    SymbolicValue operand;
    uint32_t maximum;
    uint8_t size, rotation;
    bool is_signed;
    uint32_t operation; /* An instruction without its registers; 0 for a sum */
    SymbolicValue other;
} Symbol;

/* A conditional branch that the path passes only if value <= maximum. */
typedef struct {
    SymbolicValue value;
    uint32_t maximum;
    uint32_t number; /* Of the register that was compared */
    uint32_t address, passed_address, failed_address;
    bool is_signed; /* Then negative values pass too */
    bool is_stale;  /* The value was loaded again after something may have changed it */
} Guard;

typedef struct {
    SymbolicValue value;
    uint32_t limit, number;
    bool is_known, is_signed;
    bool is_reversed; /* The limit came first */
} Comparison;

typedef struct {
    SymbolicValue address, value;
} Store;

enum {
    MACHINE_CTR = 32,
    MACHINE_LR,
    MACHINE_REGISTERS,
    MACHINE_SYMBOLS = 256,
    MACHINE_GUARDS = 48,
    MACHINE_STORES = 48,
};

typedef struct {
    const CodeGraph *graph;
    SymbolicValue registers[MACHINE_REGISTERS];
    Comparison comparisons[8];
    uint32_t symbol_count, guard_count, store_count;
    uint32_t guards_before_write; /* How many precede the last store or call */
    Symbol symbols[MACHINE_SYMBOLS];
    Guard guards[MACHINE_GUARDS];
    Store stores[MACHINE_STORES];
} Machine;

void machine_start(Machine *machine, const CodeGraph *graph);
/* Runs the instruction at `address`, after which the path goes to `next`. */
void machine_step(Machine *machine, uint32_t address, uint32_t next);

static inline bool values_equal(SymbolicValue left, SymbolicValue right)
{
    return memcmp(&left, &right, sizeof left) == 0;
}

/* One symbol plus a small number. */
static inline bool value_is_simple(SymbolicValue value)
{
    return !value.base && value.term.symbol && value.term.scale == 1;
}
