/* What the files of this folder share. */
#pragma once
#include "emit/emit.h"

typedef enum {
    PLACED_NONE,     /* Unused, or no value at all */
    PLACED_INLINE,   /* Printed as part of the expression that uses it */
    PLACED_VARIABLE, /* Printed in the statement that sets `number`, and known by that afterwards */
    PLACED_TEMPORARY, /* Printed in a statement of its own, into temporary `number` */
} PlacementKind;

typedef struct {
    uint8_t kind; /* PlacementKind */
    uint8_t depth;
    bool is_printed;
    uint32_t number;
    /* Of the operations that use it, and of the statements in which they are printed: */
    uint32_t use_count;
    IrValue first_user, first_statement, last_statement;
    uint32_t access_address; /* Of the guest's load that is printed in this statement, or 0 */
} Placement;

typedef struct {
    Unit *unit;
    const IrFunction *function;
    Text *text;
    Placement *placements;
    int indent;
    uint32_t address, listed_address; /* Of the current instruction, and of the last #line */
    size_t line_start, open_end;      /* In `text`; another statement may follow the second */
    IrValue arguments[2 * PPC_F0];
    uint32_t argument_count;
    IrValue switched;                /* The address that the last switch was on */
    uint32_t *followers;             /* For each block: the one printed after it, or 0 */
    IrValue sets[IR_VARIABLE_LIMIT]; /* Scratch for emit_place_values */
    /* What the function has to declare. */
    VariableSet variables[IR_VECTOR + 1];
    uint32_t temporary_counts[IR_VECTOR + 1];
    uint32_t scalar_slots, vector_slots;
} Emitter;

/* Decides where each value of a block is printed. */
void emit_place_values(Emitter *emitter, IrBlock block);

static inline void emit_text(Emitter *emitter, const char *string)
{
    text_append(emitter->text, string);
}

/* Appends the format, in which each of these stands for the next argument:
 *   %v  An IrValue, by its name or its expression
 *   %o  The same as an operand of an operator, so in parentheses where it needs them
 *   %s  A string                       %t  An IrType, by its name
 *   %u  A uint32_t, in decimal         %m  A PpcRegister, as the member of CTX that holds it
 *   %a  A uint32_t, as an address      %n  A uint64_t, in hexadecimal unless it is small */
void emit_format(Emitter *emitter, const char *format, ...);
/* The rest of a list in parentheses: `separator` before the first value, and then commas. */
void emit_last_values(Emitter *emitter, const char *separator, const IrValue *values,
                      uint32_t count);

static inline const IrOperation *operation_at(const Emitter *emitter, IrValue value)
{
    return ir_operation(emitter->function, value);
}

const char *emit_type_name(IrType type);
void emit_variable_name(Text *text, const IrFunction *function, uint32_t variable, IrType type);
void emit_temporary_name(Text *text, IrType type, uint32_t number);
void emit_line_directive(Text *text, uint32_t address, int lines_before, bool names_file);
/* The first starts a line that has no code. */
void emit_indentation(Emitter *emitter);
void emit_start_line(Emitter *emitter);

static inline bool emit_may_fault(const IrOperation *operation)
{
    return ir_is_access(operation) || (operation->opcode == IR_HELPER && ir_is_ordered(operation));
}

/* What the operation computes or does, whatever its placement. */
void emit_operation(Emitter *emitter, IrValue value);

/* The statements of a block, but for its exit. */
void emit_statements(Emitter *emitter, IrBlock block);

/* All blocks of the function, with their labels and exits. */
void emit_blocks(Emitter *emitter);

/* These take the pending arguments, and declare what they call. */
void emit_call(Emitter *emitter, const IrOperation *operation);
void emit_nan_repair(Emitter *emitter, IrValue first_result, IrValue repair);

/* Declares what the repairs of the function have used. */
void emit_chain_slots(Text *text, const Emitter *emitter);

void emit_declaration(Unit *unit, const Function *function, const Signature *signature);

/* Whether the key is new to the unit, which then has to get the declaration that it stands for. */
bool emit_declares_now(Unit *unit, uint64_t key);
/* Adds the text to the declarations unless it is there. */
void emit_declare(Unit *unit, const char *format, ...) PRINTF_LIKE(2);
/* A name by which tables with the same contents are one. */
const char *emit_name_of_table(Emitter *emitter, const char *kind, const char *contents);

/* The statement that a PPCFunc starts with, if it has to check who calls it. */
void emit_caller_check(Text *text, Unit *unit, const Function *function, const Summary *summary);

/* The declarations and statements of a function, in braces. */
void emit_body(Text *text, Unit *unit, const IrFunction *function);

/* The parameters of a function that is called by value, in parentheses. */
void emit_parameters(Text *text, const Signature *signature);
/* The head of the function that generated code calls, without a semicolon or a body. */
void emit_signature(Text *text, const Function *function, const Signature *signature);
