/* One function as a flat array of operations. Values are assigned once and stay inside their
 * block; variables carry state between blocks. Block n holds the operations of block n in the
 * function's own copy of its body, whose blocks and edges a pass may change. */
#pragma once
#include "base/text.h"
#include "ir/operations.h"
#include "ir/summary.h"

/* Variables are the guest registers and, after them, those that passes add. */
enum { IR_FIRST_EXTRA_VARIABLE = PPC_REGISTER_COUNT, IR_VARIABLE_LIMIT = 2 * PPC_REGISTER_COUNT };

typedef struct {
    RegisterSet registers, extras;
} VariableSet;

typedef struct {
    BasicBlock block;
    Transfer transfer; /* Once the summaries are known */
} IrCall;

/* What the operand of a load or store is, on a runtime that maps part of memory out of place. */
typedef enum {
    ADDRESSING_WHOLE,   /* The address itself */
    ADDRESSING_STACK,   /* A place on the stack, near which the address lies */
    ADDRESSING_POINTER, /* Any other pointer near the address */
} Addressing;

typedef enum {
    IR_MUST_RUN = 1 << 0,
    IR_IN_ORDER = 1 << 1,
    IR_NAMES_VARIABLE = 1 << 2,
    IR_TAKES_COUNT = 1 << 3,
} IrTrait;

static const uint8_t IR_TRAITS[] = {
#define OPCODE(id, name, traits) traits,
#include "ir/opcodes.def"
#undef OPCODE
};

typedef struct {
    uint8_t opcode; /* IrOpcode */
    uint8_t type;   /* IrType */
    uint8_t operand_count;
    uint8_t size;       /* Of a load or store */
    bool is_optional;   /* A load that can neither fault nor reach a device */
    bool is_save;       /* The store of a saved register that callees may look for */
    bool is_hidden;     /* For verify: a store that is not made, since a variable has its place */
    uint8_t addressing; /* Addressing */
    union {
        uint64_t constant;
        uint32_t variable;
        struct {
            int32_t displacement; /* Added to the address of a load or store without wrapping */
            uint32_t origin;      /* Its instruction's address, if it may have left its mark */
        };
        struct {
            uint8_t slot; /* Where the repair leaves it */
            bool is_end;  /* Nothing in the chain uses it */
        } doubt;
        bool may_quieten; /* Of an IR_WIDEN: no signalling NaN comes in, or no use could tell */
        const IrHelper *helper;
        IrCall *call;
        const char *text;
    };
    IrValue operands[IR_MAX_OPERANDS]; /* Last, so that renaming rewrites whole vectors */
} IrOperation;

typedef ARRAY(IrOperation) IrOperationArray;

typedef struct {
    IrValue first, end;
    IrValue exit_value; /* A branch's condition, a switch's address or the result */
} IrBlock;

/* Why an access may reach a device's registers, strongest reason first. */
typedef enum { DEVICE_PROVEN, DEVICE_DECLARED, DEVICE_DERIVED, DEVICE_FENCED } DeviceReason;

typedef struct {
    uint32_t address; /* Of the instruction */
    uint32_t target;  /* 0 unless proven */
    const Function *function;
    const char *block; /* "gpu" or "apu"; null where only the running program can tell */
    DeviceReason reason;
    uint8_t size;
    bool is_write;
} DeviceAccess;

typedef ARRAY(DeviceAccess) DeviceAccessArray;

/* Of a function that is lifted to become part of its caller. */
typedef struct {
    uint32_t *room; /* The instructions that the outermost function may still grow by */
    uint32_t level;
    uint32_t frequency; /* Of its entry, in the terms of the outermost function */
    double share;       /* How much of what a profile has counted in it belongs to this copy */
} Inlining;

typedef struct {
    Arena *arena;
    const Summaries *summaries;
    const Function *source;
    const Summary *summary;
    Body *body;
    EdgeArray edges;             /* While a pass changes the flow */
    IrOperationArray operations; /* The first is a placeholder, so that no value is 0 */
    IrOperationArray spare;      /* Those before the last rebuild, for the next to overwrite */
    IrBlock *blocks;             /* Empty for blocks that nothing leads to */
    StringArray extra_names;
    uint32_t entry_stack, entry_link; /* The variables that keep r1 and LR as on entry, or 0 */
    DeviceAccessArray device_accesses;
    Inlining inlining;
    const struct Place
        *given_places; /* If not null, the registers that point into the caller's frame */
    bool
        is_shared; /* An entry that stands for all of its shape, and calls its parameter `direct` */
    /* Until the context pass, calls and returns read and write variables by themselves. */
    bool has_context_traffic;
    bool works_in_place; /* It never gets any: the variables of registers are the context's */
    /* What analyses have found, for later passes to share until one rebuilds the function. */
    const struct Liveness *liveness;
    const struct Frame *frame;
} IrFunction;

#define IR_FOR_EACH_OPERAND(operand, operation)                               \
    for (__typeof__(*(operation)->operands) *operand = (operation)->operands; \
         operand != (operation)->operands + (operation)->operand_count; operand++)

static inline IrOperation *ir_operation(const IrFunction *function, IrValue value)
{
    return &function->operations.items[value];
}

static inline bool ir_is_access(const IrOperation *operation)
{
    return operation->opcode == IR_LOAD || operation->opcode == IR_STORE;
}

/* The step that an IR_MARK stands for. */
static inline Step ir_marked_step(const IrFunction *function, const IrOperation *mark)
{
    return function->body->steps.items[mark->constant];
}

static inline bool variables_have(const VariableSet *set, uint32_t variable)
{
    const RegisterSet *half = variable < IR_FIRST_EXTRA_VARIABLE ? &set->registers : &set->extras;
    return half->words[variable % IR_FIRST_EXTRA_VARIABLE / 64] >> variable % 64 & 1;
}

static inline void variables_put(VariableSet *set, uint32_t variable, bool is_member)
{
    RegisterSet *half = variable < IR_FIRST_EXTRA_VARIABLE ? &set->registers : &set->extras;
    (is_member ? registers_add : registers_remove)(half, variable % IR_FIRST_EXTRA_VARIABLE);
}

static inline bool variables_grow(VariableSet *set, const VariableSet *more)
{
    bool grew = registers_grow(&set->registers, more->registers);
    return registers_grow(&set->extras, more->extras) || grew;
}

/* These two change the flow. ir_update_flow must follow them, and then a rebuild. The first makes a
 * block that had no successor jump to a new, empty one. */
void ir_append_block(IrFunction *function, uint32_t from, BasicBlock block);
void ir_keep_successor(IrFunction *function, uint32_t from, uint32_t successor);
void ir_update_flow(IrFunction *function);

/* Whether the operation must run even if nothing uses its value. */
static inline bool ir_has_effect(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER
               ? operation->helper->flags & HELPER_WRITES_STATE
               : IR_TRAITS[operation->opcode] & IR_MUST_RUN && !operation->is_optional;
}

/* Whether it must keep its place among others of which this holds. */
static inline bool ir_is_ordered(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER
               ? operation->helper->flags & (HELPER_READS_STATE | HELPER_WRITES_STATE)
               : IR_TRAITS[operation->opcode] & IR_IN_ORDER;
}

/* The variable of that name, or IR_VARIABLE_LIMIT if it is new and there is no room for it. */
uint32_t ir_add_variable(IrFunction *function, const char *name);
/* The one for what the context had in a place that the function borrows. */
static inline uint32_t ir_borrowing_variable(IrFunction *function, PpcRegister member)
{
    return ir_add_variable(
        function, arena_format(function->arena, "saved_outer_%s", ppc_register_name(member)));
}

const char *ir_variable_name(const IrFunction *function, uint32_t variable);

/* Ends the process, showing the function, if an operation breaks the rules above. */
void ir_check(const IrFunction *function, const char *after_pass);
void ir_print(Text *text, const IrFunction *function);
