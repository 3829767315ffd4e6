/* Values as C expressions. */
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

void emit_address(Emitter *emitter, uint32_t address)
{
    emit_text(emitter, "0x");
    text_append_hex(emitter->text, address, 8);
}

static const IrOperation *at(const Emitter *emitter, IrValue value)
{
    return ir_operation(emitter->function, value);
}

/* The operation, if it is to be printed right here. */
static const IrOperation *inlined(const Emitter *emitter, IrValue value, IrOpcode opcode)
{
    bool is_inline =
        emitter->placements[value].kind == PLACED_INLINE && at(emitter, value)->opcode == opcode;
    return is_inline ? at(emitter, value) : NULL;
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

static void emit_constant(Emitter *emitter, const IrOperation *operation)
{
    static const char *const forms[][2] = {
        [IR_I32] = {"", "U"},
        [IR_I64] = {"", "ULL"},
        [IR_F32] = {"xl_float_from_bits(", "U)"},
        [IR_F64] = {"xl_double_from_bits(", "ULL)"},
    };
    if (operation->type == IR_BOOL) {
        emit_text(emitter, operation->constant ? "true" : "false");
        return;
    }
    if (operation->type == IR_VECTOR) {
        const Image *image = emitter->unit->summaries->program->image;
        for (uint32_t offset = 0; offset < 16; offset += 4) {
            emit_text(emitter, offset ? ", " : "XL_VECTOR_OF_WORDS(");
            emit_number(emitter, operation->constant
                                     ? image_word(image, (uint32_t)operation->constant + offset)
                                     : 0);
        }
        emit_text(emitter, ")");
        return;
    }
    emit_text(emitter, forms[operation->type][0]);
    emit_number(emitter, operation->constant);
    emit_text(emitter, forms[operation->type][1]);
}

/* A value where an operator applies to it. */
static void emit_operand(Emitter *emitter, IrValue value)
{
    IrOpcode opcode = at(emitter, value)->opcode;
    bool is_compound =
        emitter->placements[value].kind == PLACED_INLINE &&
        ((opcode >= IR_ADD && opcode <= IR_NOT && opcode != IR_ROTATE_LEFT) || opcode == IR_SELECT);
    emit_text(emitter, is_compound ? "(" : "");
    emit_value(emitter, value);
    emit_text(emitter, is_compound ? ")" : "");
}

static void emit_signed(Emitter *emitter, IrValue value)
{
    emit_text(emitter, at(emitter, value)->type == IR_I32 ? "(int32_t)" : "(int64_t)");
    emit_operand(emitter, value);
}

static void emit_cast(Emitter *emitter, IrType type)
{
    emit_text(emitter, "(");
    emit_text(emitter, emit_type_name(type));
    emit_text(emitter, ")");
}

static void emit_function_call(Emitter *emitter, const char *name, unsigned flags,
                               const IrOperation *operation)
{
    emit_text(emitter, name);
    const char *separator = "(";
    for (int i = -2; i < operation->operand_count; i++) {
        if (i < 0 && !(flags & (i == -2 ? HELPER_TAKES_CONTEXT : HELPER_TAKES_BASE))) {
            continue;
        }
        emit_text(emitter, separator);
        separator = ", ";
        if (i < 0) {
            emit_text(emitter, i == -2 ? "&CTX" : "base");
        } else {
            emit_value(emitter, operation->operands[i]);
        }
    }
    emit_text(emitter, *separator == '(' ? "()" : ")");
}

static void emit_comparison(Emitter *emitter, const IrOperation *operation, bool negated)
{
    void (*side)(Emitter *, IrValue) =
        operation->opcode == IR_LESS_SIGNED ? emit_signed : emit_operand;
    side(emitter, operation->operands[0]);
    if (operation->opcode == IR_EQUAL) {
        emit_text(emitter, negated ? " != " : " == ");
    } else {
        emit_text(emitter, negated ? " >= " : " < ");
    }
    side(emitter, operation->operands[1]);
}

static void emit_not(Emitter *emitter, const IrOperation *operation)
{
    IrValue operand = operation->operands[0];
    IrOpcode opcode = at(emitter, operand)->opcode;
    if (opcode >= IR_EQUAL && opcode <= IR_LESS_SIGNED && inlined(emitter, operand, opcode)) {
        emit_comparison(emitter, at(emitter, operand), true);
    } else {
        emit_text(emitter, operation->type == IR_BOOL ? "!" : "~");
        emit_operand(emitter, operand);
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
        emit_text(emitter, " - ");
        emit_number(emitter, -constant->constant & mask);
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
    IrOpcode opcode = operation->opcode;
    const IrOperation *source = inlined(emitter, operation->operands[0], IR_GET);
    if (emitter->function->works_in_place && source && source->variable < PPC_F0 &&
        opcode == IR_CONVERT && operation->type == IR_I32) {
        text_format(emitter->text, "CTX.%s.u32", ppc_register_name(source->variable));
        return;
    }
    emit_cast(emitter, operation->type);
    if (operation->type == IR_BOOL) {
        emit_text(emitter, "(1 & ");
        emit_operand(emitter, operation->operands[0]);
        emit_text(emitter, ")");
        return;
    }
    emit_text(emitter, opcode == IR_EXTEND_BYTE   ? "(int8_t)"
                       : opcode == IR_EXTEND_HALF ? "(int16_t)"
                       : opcode == IR_EXTEND_WORD ? "(int32_t)"
                                                  : "");
    emit_operand(emitter, operation->operands[0]);
}

/* As XL_POINTER_LOAD(U32, r31w, 8); see rexglue_memory.h. */
static void emit_relative_access(Emitter *emitter, const IrOperation *operation)
{
    bool is_load = operation->opcode == IR_LOAD;
    emit_text(emitter, operation->addressing == ADDRESSING_STACK ? "XL_STACK_" : "XL_POINTER_");
    emit_text(emitter, is_load ? "LOAD(" : "STORE(");
    emit_text(emitter, operation->size == 16 ? "V" : operation->type >= IR_F32 ? "F" : "U");
    text_append_decimal(emitter->text, 8 * operation->size);
    emit_text(emitter, ", ");
    emit_value(emitter, operation->operands[0]);
    emit_text(emitter, operation->displacement < 0 ? ", -" : ", ");
    emit_number(emitter, (uint64_t)llabs(operation->displacement));
    if (!is_load) {
        emit_text(emitter, ", ");
        emit_value(emitter, operation->operands[1]);
    }
    emit_text(emitter, ")");
}

static void emit_access(Emitter *emitter, const IrOperation *operation)
{
    if (operation->is_hidden) {
        emit_text(emitter, "verify_hide_next_store(), ");
    }
    if (operation->addressing != ADDRESSING_WHOLE) {
        emit_relative_access(emitter, operation);
        return;
    }
    bool is_load = operation->opcode == IR_LOAD;
    int32_t displacement = operation->displacement;
    if (operation->size == 16) {
        emit_text(emitter, is_load ? "xl_load_vector(base" : "xl_store_vector(base");
    } else {
        /* A narrow load would be promoted to int, where arithmetic may overflow. */
        emit_text(emitter, !is_load                    ? "PPC_STORE_U"
                           : operation->type >= IR_F32 ? "XL_LOAD_F"
                           : operation->size < 4       ? "(uint32_t)PPC_LOAD_U"
                                                       : "PPC_LOAD_U");
        text_append_decimal(emitter->text, 8 * operation->size);
        emit_text(emitter, "(");
        (displacement ? emit_operand : emit_value)(emitter, operation->operands[0]);
    }
    if (displacement) {
        emit_text(emitter, displacement < 0 ? " - " : " + ");
        emit_number(emitter, (uint64_t)llabs(displacement));
        emit_text(emitter, "LL");
    }
    if (operation->size == 16) {
        emit_text(emitter, ", ");
        emit_value(emitter, operation->operands[0]);
    }
    if (!is_load) {
        emit_text(emitter, operation->size == 2 ? ", (uint16_t)" : ", ");
        (operation->size == 2 ? emit_operand : emit_value)(emitter, operation->operands[1]);
    }
    emit_text(emitter, ")");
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

static void emit_context_access(Emitter *emitter, const IrOperation *operation)
{
    bool is_read = operation->opcode == IR_READ_CONTEXT, is_vector = operation->variable >= PPC_V0;
    if (operation->variable == PPC_LR && !emitter->unit->summaries->has_wide_link &&
        !registers_have(emitter->unit->summaries->in_context, PPC_LR)) {
        emit_text(emitter, operation->type == IR_I64 ? "(uint64_t)" : "");
        emit_function_call(emitter, is_read ? "XL_LINK" : "XL_SET_LINK", 0, operation);
        return;
    }
    if (is_vector) {
        emit_text(emitter, is_read ? "xl_from_register(&" : "xl_to_register(&");
    } else if (is_read && operation->type <= IR_I32) {
        emit_cast(emitter, operation->type);
    }
    emit_member(emitter->text, operation->variable);
    if (!is_read) {
        emit_text(emitter, is_vector ? ", " : " = ");
        emit_value(emitter, operation->operands[0]);
    }
    emit_text(emitter, is_vector ? ")" : "");
}

static bool is_in_place(const Emitter *emitter, uint32_t variable)
{
    return emitter->function->works_in_place && variable < IR_FIRST_EXTRA_VARIABLE;
}

static void emit_variable(Emitter *emitter, uint32_t variable, IrType type)
{
    if (is_in_place(emitter, variable)) {
        emit_context_access(emitter, &(IrOperation){IR_READ_CONTEXT, type, .variable = variable});
        return;
    }
    variables_put(&emitter->variables[type], variable, true);
    emit_variable_name(emitter->text, emitter->function, variable, type);
}

/* The operations that are one call of a function or macro in runtime/. */
static const char *function_for(const Emitter *emitter, const IrOperation *operation)
{
    static const char *const bitcasts[] = {[IR_I32] = "xl_float_bits",
                                           [IR_I64] = "xl_double_bits",
                                           [IR_F32] = "xl_float_from_bits",
                                           [IR_F64] = "xl_double_from_bits"};
    bool is_integer = at(emitter, operation->operands[0])->type <= IR_I64;
    switch ((IrOpcode)operation->opcode) {
    case IR_ROTATE_LEFT:
        return operation->type == IR_I32 ? "XL_ROTATE_32" : "XL_ROTATE_64";
    case IR_BITCAST:
        return bitcasts[operation->type];
    case IR_WIDEN:
        return "xl_widen";
    case IR_NARROW:
        return "xl_narrow";
    case IR_PIN:
        return is_integer ? "XL_PIN_INTEGER" : "XL_PIN";
    default:
        return is_integer ? "XL_KEEP_INTEGER" : "XL_KEEP";
    }
}

static void emit_assignment(Emitter *emitter, const IrOperation *operation)
{
    IrValue source = operation->operands[0];
    Placement *placement = &emitter->placements[source];
    bool is_member = is_in_place(emitter, operation->variable);
    bool is_call = is_member && operation->type == IR_VECTOR;
    if (is_member) {
        emit_text(emitter, is_call ? "xl_to_register(&" : "");
        emit_member(emitter->text, operation->variable);
    } else {
        emit_variable(emitter, operation->variable, operation->type);
    }
    emit_text(emitter, is_call ? ", " : " = ");
    if (placement->kind == PLACED_VARIABLE && !placement->is_printed) {
        emit_operation(emitter, source);
        placement->is_printed = true;
    } else {
        emit_value(emitter, source);
    }
    emit_text(emitter, is_call ? ")" : "");
}

void emit_operation(Emitter *emitter, IrValue value)
{
    const IrOperation *operation = at(emitter, value);
    emitter->unit->uses_vectors |= operation->type == IR_VECTOR;
    switch ((IrOpcode)operation->opcode) {
    case IR_ADD ... IR_SHIFT_RIGHT:
        emit_arithmetic(emitter, operation);
        break;
    case IR_SHIFT_RIGHT_SIGNED:
        emit_cast(emitter, operation->type);
        emit_text(emitter, "(");
        emit_signed(emitter, operation->operands[0]);
        emit_text(emitter, " >> ");
        emit_operand(emitter, operation->operands[1]);
        emit_text(emitter, ")");
        break;
    case IR_EQUAL ... IR_LESS_SIGNED:
        emit_comparison(emitter, operation, false);
        break;
    case IR_NOT:
        emit_not(emitter, operation);
        break;
    case IR_EXTEND_BYTE ... IR_EXTEND_WORD:
        emit_conversion(emitter, operation);
        break;
    case IR_SELECT:
        IR_FOR_EACH_OPERAND(operand, operation) {
            emit_text(emitter, operand == operation->operands       ? ""
                               : operand == operation->operands + 1 ? " ? "
                                                                    : " : ");
            emit_operand(emitter, *operand);
        }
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
        emit_function_call(emitter, operation->helper->name, operation->helper->flags, operation);
        break;
    case IR_PARAMETER:
        emit_text(emitter, "in_");
        emit_text(emitter, ppc_register_name(operation->variable));
        break;
    case IR_READ_CONTEXT:
    case IR_WRITE_CONTEXT:
        emit_context_access(emitter, operation);
        break;
    case IR_CALL:
        emit_call(emitter, operation);
        break;
    case IR_SET_MODE:
        emit_text(emitter, operation->constant == FLOAT_MODE_SCALAR
                               ? "xl_enter_scalar_mode(&CTX.fpscr)"
                               : "xl_enter_vector_mode(&CTX.fpscr)");
        break;
    case IR_DOUBTFUL:
        emit_value(emitter, operation->operands[0]);
        break;
    default:
        emit_function_call(emitter, function_for(emitter, operation), 0, operation);
    }
}

void emit_value(Emitter *emitter, IrValue value)
{
    const Placement *placement = &emitter->placements[value];
    if (placement->kind == PLACED_TEMPORARY) {
        emit_temporary_name(emitter->text, at(emitter, value)->type, placement->number);
    } else if (placement->kind == PLACED_VARIABLE) {
        emit_variable(emitter, placement->number, at(emitter, value)->type);
    } else {
        emit_operation(emitter, value);
    }
}
