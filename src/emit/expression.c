/* Values as C expressions. */
#include <assert.h>

#include "emit/emitter.h"

static const struct {
    const char *name, *variable_suffix, *temporary;
} TYPES[] = {
    [IR_VOID] = {"void", "", ""},
    [IR_BOOL] = {"bool", "", "bit"},
    [IR_I32] = {"uint32_t", "w", "word"},
    [IR_I64] = {"uint64_t", "", "wide"},
    [IR_F32] = {"float", "s", "single"},
    [IR_F64] = {"double", "", "real"},
    [IR_PAIR] = {"XlVectorPair", "", "pair"},
    [IR_VECTOR] = {"XlVector", "", "lanes"},
};

/* The operations whose text depends only on their type. Each format takes the operands in order. */
static const char *const FORMATS[][IR_VECTOR + 1] = {
    [IR_SHIFT_RIGHT_SIGNED] =
        {[IR_I32] = "(uint32_t)((int32_t)%o >> %o)", [IR_I64] = "(uint64_t)((int64_t)%o >> %o)"},
    [IR_ROTATE_LEFT] = {[IR_I32] = "XL_ROTATE_32(%v, %v)", [IR_I64] = "XL_ROTATE_64(%v, %v)"},
    [IR_EXTEND_BYTE] = {[IR_I32] = "(uint32_t)(int8_t)%o", [IR_I64] = "(uint64_t)(int8_t)%o"},
    [IR_EXTEND_HALF] = {[IR_I32] = "(uint32_t)(int16_t)%o", [IR_I64] = "(uint64_t)(int16_t)%o"},
    [IR_EXTEND_WORD] = {[IR_I64] = "(uint64_t)(int32_t)%o"},
    [IR_BITCAST] = {[IR_I32] = "xl_float_bits(%v)",
                    [IR_I64] = "xl_double_bits(%v)",
                    [IR_F32] = "xl_float_from_bits(%v)",
                    [IR_F64] = "xl_double_from_bits(%v)"},
    [IR_WIDEN] = {[IR_F64] = "xl_widen(%v)"},
    [IR_NARROW] = {[IR_F32] = "xl_narrow(%v)"},
};

const char *emit_type_name(IrType type)
{
    return TYPES[type].name;
}

void emit_variable_name(Text *text, const IrFunction *function, uint32_t variable, IrType type)
{
    text_append(text, ir_variable_name(function, variable));
    text_append(text, TYPES[type].variable_suffix);
}

void emit_temporary_name(Text *text, IrType type, uint32_t number)
{
    text_append(text, TYPES[type].temporary);
    text_append_decimal(text, number);
}

static void emit_value(Emitter *emitter, IrValue value);

/* The operation, if it is to be printed right here. */
static const IrOperation *inlined(const Emitter *emitter, IrValue value, IrOpcode opcode)
{
    bool is_inline = emitter->placements[value].kind == PLACED_INLINE &&
                     operation_at(emitter, value)->opcode == opcode;
    return is_inline ? operation_at(emitter, value) : NULL;
}

static void emit_number(Emitter *emitter, uint64_t number)
{
    if (number < 256) {
        text_append_decimal(emitter->text, (int64_t)number);
    } else {
        emit_text(emitter, "0x");
        text_append_hex(emitter->text, number, 1);
    }
}

/* A value where an operator applies to it. */
static void emit_operand(Emitter *emitter, IrValue value)
{
    IrOpcode opcode = operation_at(emitter, value)->opcode;
    if (emitter->placements[value].kind == PLACED_INLINE &&
        ((opcode >= IR_ADD && opcode <= IR_NOT && opcode != IR_ROTATE_LEFT) ||
         opcode == IR_SELECT)) {
        emit_format(emitter, "(%v)", value);
    } else {
        emit_value(emitter, value);
    }
}

void emit_format(Emitter *emitter, const char *format, ...)
{
    Text *text = emitter->text;
    va_list arguments;
    va_start(arguments, format);
    for (; *format && *(format = text_append_until(text, format, '%')); format += 2) {
        switch (format[1]) {
        case 'v':
            emit_value(emitter, va_arg(arguments, IrValue));
            break;
        case 'o':
            emit_operand(emitter, va_arg(arguments, IrValue));
            break;
        case 's':
            text_append(text, va_arg(arguments, const char *));
            break;
        case 't':
            text_append(text, TYPES[va_arg(arguments, int)].name);
            break;
        case 'u':
            text_append_decimal(text, va_arg(arguments, uint32_t));
            break;
        case 'm':
            emit_member(text, va_arg(arguments, PpcRegister));
            break;
        case 'a':
            text_append(text, "0x");
            text_append_hex(text, va_arg(arguments, uint32_t), 8);
            break;
        default:
            assert(format[1] == 'n');
            emit_number(emitter, va_arg(arguments, uint64_t));
        }
    }
    va_end(arguments);
}

void emit_last_values(Emitter *emitter, const char *separator, const IrValue *values,
                      uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        emit_text(emitter, i ? ", " : separator);
        emit_value(emitter, values[i]);
    }
    emit_text(emitter, ")");
}

static void emit_constant(Emitter *emitter, const IrOperation *operation)
{
    static const char *const formats[] = {[IR_I32] = "%nU",
                                          [IR_I64] = "%nULL",
                                          [IR_F32] = "xl_float_from_bits(%nU)",
                                          [IR_F64] = "xl_double_from_bits(%nULL)"};
    if (operation->type == IR_BOOL) {
        emit_text(emitter, operation->constant ? "true" : "false");
    } else if (operation->type == IR_VECTOR) {
        const Image *image = emitter->unit->summaries->program->image;
        uint64_t words[4] = {0};
        for (uint32_t i = 0; i < 4 && operation->constant; i++) {
            words[i] = image_word(image, (uint32_t)operation->constant + 4 * i);
        }
        emit_format(emitter, "XL_VECTOR_OF_WORDS(%n, %n, %n, %n)", words[0], words[1], words[2],
                    words[3]);
    } else {
        emit_format(emitter, formats[operation->type], operation->constant);
    }
}

static void emit_helper(Emitter *emitter, const IrOperation *operation)
{
    static const char *const leaders[] = {
        "", [HELPER_TAKES_CONTEXT] = "&CTX", [HELPER_TAKES_BASE] = "base",
        [HELPER_TAKES_CONTEXT | HELPER_TAKES_BASE] = "&CTX, base"};
    const char *leading =
        leaders[operation->helper->flags & (HELPER_TAKES_CONTEXT | HELPER_TAKES_BASE)];
    emit_format(emitter, "%s(%s", operation->helper->name, leading);
    emit_last_values(emitter, *leading ? ", " : "", operation->operands, operation->operand_count);
}

static void emit_comparison(Emitter *emitter, const IrOperation *operation, bool negated)
{
    IrValue left = operation->operands[0], right = operation->operands[1];
    if (operation->opcode == IR_EQUAL) {
        emit_format(emitter, negated ? "%o != %o" : "%o == %o", left, right);
        return;
    }
    const char *cast = operation->opcode == IR_LESS                  ? ""
                       : operation_at(emitter, left)->type == IR_I32 ? "(int32_t)"
                                                                     : "(int64_t)";
    emit_format(emitter, negated ? "%s%o >= %s%o" : "%s%o < %s%o", cast, left, cast, right);
}

static void emit_not(Emitter *emitter, const IrOperation *operation)
{
    IrValue operand = operation->operands[0];
    IrOpcode opcode = operation_at(emitter, operand)->opcode;
    if (opcode >= IR_EQUAL && opcode <= IR_LESS_SIGNED && inlined(emitter, operand, opcode)) {
        emit_comparison(emitter, operation_at(emitter, operand), true);
    } else {
        emit_format(emitter, operation->type == IR_BOOL ? "!%o" : "~%o", operand);
    }
}

static void emit_arithmetic(Emitter *emitter, const IrOperation *operation)
{
    static const char *const signs[] = {
        [IR_ADD] = " + ",         [IR_SUBTRACT] = " - ",    [IR_MULTIPLY] = " * ",
        [IR_AND] = " & ",         [IR_OR] = " | ",          [IR_XOR] = " ^ ",
        [IR_SHIFT_LEFT] = " << ", [IR_SHIFT_RIGHT] = " >> "};
    emit_operand(emitter, operation->operands[0]);
    const IrOperation *constant = inlined(emitter, operation->operands[1], IR_CONSTANT);
    uint64_t mask = operation->type == IR_I32 ? UINT32_MAX : UINT64_MAX;
    if (constant && operation->opcode == IR_ADD && (-constant->constant & mask) <= 0x8000) {
        emit_format(emitter, " - %n", -constant->constant & mask);
        return;
    }
    emit_text(emitter, signs[operation->opcode]);
    if (constant && constant->constant <= INT32_MAX) {
        emit_number(emitter, constant->constant);
    } else {
        emit_operand(emitter, operation->operands[1]);
    }
}

static void emit_conversion(Emitter *emitter, const IrOperation *operation)
{
    const IrOperation *source = inlined(emitter, operation->operands[0], IR_GET);
    if (emitter->function->works_in_place && source && source->variable < PPC_F0 &&
        operation->type == IR_I32) {
        emit_format(emitter, "CTX.%s.u32", ppc_register_name(source->variable));
    } else {
        emit_format(emitter, operation->type == IR_BOOL ? "(%t)(1 & %o)" : "(%t)%o",
                    operation->type, operation->operands[0]);
    }
}

static void emit_access(Emitter *emitter, const IrOperation *operation)
{
    bool is_load = operation->opcode == IR_LOAD, is_float = operation->type >= IR_F32;
    bool is_relative = operation->addressing != ADDRESSING_WHOLE;
    IrValue address = operation->operands[0];
    uint32_t bits = 8 * operation->size;
    uint64_t distance = (uint64_t)llabs(operation->displacement);
    const char *displacement = operation->displacement < 0 ? " - %nLL" : distance ? " + %nLL" : "";
    if (operation->is_hidden) {
        emit_text(emitter, "verify_hide_next_store(), ");
    }
    if (is_relative) {
        /* As XL_POINTER_LOAD(U32, r31w, 8); see rexglue_memory.h. */
        const char *way = operation->addressing == ADDRESSING_STACK ? "STACK" : "POINTER";
        const char *kind = bits == 128 ? "V" : is_float ? "F" : "U";
        emit_format(emitter, "XL_%s_%s(%s%u, %v", way, is_load ? "LOAD" : "STORE", kind, bits,
                    address);
        emit_format(emitter, operation->displacement < 0 ? ", -%n" : ", %n", distance);
    } else if (bits == 128) {
        emit_text(emitter, is_load ? "xl_load_vector(base" : "xl_store_vector(base");
        emit_format(emitter, displacement, distance);
        emit_format(emitter, ", %v", address);
    } else {
        /* A narrow load would be promoted to int, where arithmetic may overflow. */
        const char *macro = !is_load    ? "PPC_STORE_U"
                            : is_float  ? "XL_LOAD_F"
                            : bits < 32 ? "(uint32_t)PPC_LOAD_U"
                                        : "PPC_LOAD_U";
        emit_format(emitter, distance ? "%s%u(%o" : "%s%u(%v", macro, bits, address);
        emit_format(emitter, displacement, distance);
    }
    const char *stored = bits == 16 && !is_relative ? ", (uint16_t)%o)" : ", %v)";
    emit_format(emitter, is_load ? ")" : stored, operation->operands[1]);
}

void emit_member(Text *text, PpcRegister member)
{
    static const char *const specials[] = {"lr",       "ctr.u64",          "xer.ca",
                                           "xer.ov",   "xer.so",           "xer.byte_count",
                                           "vscr_sat", "reserved_address", "reserved.u64"};
    static const char *const bits[] = {".lt", ".gt", ".eq", ".so"};
    bool is_spare = member == PPC_BYTE_COUNT || member == PPC_RESERVED_ADDRESS;
    text_append(text, is_spare ? "XL_SPARE(CTX)." : "CTX.");
    if (member >= PPC_LR && member < PPC_V0) {
        text_append(text, specials[member - PPC_LR]);
    } else if (member >= PPC_CR0 && member < PPC_LR) {
        text_append(text, "cr");
        text_append_decimal(text, (member - PPC_CR0) / 4);
        text_append(text, bits[member % 4]);
    } else {
        text_append(text, ppc_register_name(member));
        text_append(text, member < PPC_F0 ? ".u64" : member < PPC_CR0 ? ".f64" : "");
    }
}

/* Whether LR has no place of its own in the context. */
static bool is_short_link(const Emitter *emitter, PpcRegister member)
{
    const Summaries *summaries = emitter->unit->summaries;
    return member == PPC_LR && !summaries->has_wide_link &&
           !registers_have(summaries->in_context, PPC_LR);
}

static void emit_context_read(Emitter *emitter, PpcRegister member, IrType type)
{
    if (is_short_link(emitter, member)) {
        emit_text(emitter, type == IR_I64 ? "(uint64_t)XL_LINK()" : "XL_LINK()");
    } else if (type <= IR_I32) {
        emit_format(emitter, "(%t)%m", type, member);
    } else {
        emit_format(emitter, member >= PPC_V0 ? "xl_from_register(&%m)" : "%m", member);
    }
}

static void emit_context_write(Emitter *emitter, PpcRegister member, IrValue value)
{
    if (is_short_link(emitter, member)) {
        emit_format(emitter, "XL_SET_LINK(%v)", value);
    } else {
        emit_format(emitter, member >= PPC_V0 ? "xl_to_register(&%m, %v)" : "%m = %v", member,
                    value);
    }
}

static bool is_in_place(const Emitter *emitter, uint32_t variable)
{
    return emitter->function->works_in_place && variable < IR_FIRST_EXTRA_VARIABLE;
}

static void emit_variable(Emitter *emitter, uint32_t variable, IrType type)
{
    if (is_in_place(emitter, variable)) {
        emit_context_read(emitter, variable, type);
    } else {
        variables_put(&emitter->variables[type], variable, true);
        emit_variable_name(emitter->text, emitter->function, variable, type);
    }
}

static void emit_assignment(Emitter *emitter, const IrOperation *operation)
{
    if (is_in_place(emitter, operation->variable)) {
        emit_context_write(emitter, operation->variable, operation->operands[0]);
    } else {
        emit_variable(emitter, operation->variable, operation->type);
        emit_text(emitter, " = ");
        emit_value(emitter, operation->operands[0]);
    }
}

void emit_operation(Emitter *emitter, IrValue value)
{
    const IrOperation *operation = operation_at(emitter, value);
    const IrValue *operands = operation->operands;
    emitter->unit->uses_vectors |= operation->type == IR_VECTOR;
    switch ((IrOpcode)operation->opcode) {
    case IR_ADD ... IR_SHIFT_RIGHT:
        emit_arithmetic(emitter, operation);
        break;
    case IR_EQUAL ... IR_LESS_SIGNED:
        emit_comparison(emitter, operation, false);
        break;
    case IR_NOT:
        emit_not(emitter, operation);
        break;
    case IR_CONVERT:
        emit_conversion(emitter, operation);
        break;
    case IR_CONSTANT:
        emit_constant(emitter, operation);
        break;
    case IR_GET:
        emit_variable(emitter, operation->variable, operation->type);
        break;
    case IR_SET:
        emit_assignment(emitter, operation);
        break;
    case IR_LOAD:
    case IR_STORE:
        emit_access(emitter, operation);
        break;
    case IR_HELPER:
        emit_helper(emitter, operation);
        break;
    case IR_PARAMETER:
        emit_format(emitter, "in_%s", ppc_register_name(operation->variable));
        break;
    case IR_READ_CONTEXT:
        emit_context_read(emitter, operation->variable, operation->type);
        break;
    case IR_WRITE_CONTEXT:
        emit_context_write(emitter, operation->variable, operands[0]);
        break;
    case IR_CALL:
        emit_call(emitter, operation);
        break;
    case IR_SET_MODE:
        emit_format(emitter, "xl_enter_%s_mode(&CTX.fpscr)",
                    operation->constant == FLOAT_MODE_SCALAR ? "scalar" : "vector");
        break;
    case IR_PIN:
    case IR_KEEP:
        emit_format(emitter, "XL_%s%s(%v)", operation->opcode == IR_PIN ? "PIN" : "KEEP",
                    operation_at(emitter, operands[0])->type <= IR_I64 ? "_INTEGER" : "",
                    operands[0]);
        break;
    case IR_SELECT:
        emit_format(emitter, "%o ? %o : %o", operands[0], operands[1], operands[2]);
        break;
    case IR_DOUBTFUL:
        emit_value(emitter, operands[0]);
        break;
    default:
        emit_format(emitter, FORMATS[operation->opcode][operation->type], operands[0], operands[1]);
    }
}

/* A value that is known by a variable first appears in the statement that sets that. */
static void emit_value(Emitter *emitter, IrValue value)
{
    Placement *placement = &emitter->placements[value];
    if (placement->kind == PLACED_TEMPORARY) {
        emit_temporary_name(emitter->text, operation_at(emitter, value)->type, placement->number);
    } else if (placement->kind == PLACED_VARIABLE && placement->is_printed) {
        emit_variable(emitter, placement->number, operation_at(emitter, value)->type);
    } else {
        placement->is_printed = true;
        emit_operation(emitter, value);
    }
}
