/* The test that ends a chain of unchecked float operations, and the rare path behind it. */
#include <xxhash.h>

#include "emit/emitter.h"

static const IrOperation *at(const Emitter *emitter, IrValue value)
{
    return ir_operation(emitter->function, value);
}

/* The first end of the chain from `value` on, or else the repair. */
static IrValue next_end(const Emitter *emitter, IrValue value)
{
    while (at(emitter, value)->opcode != IR_REPAIR_NAN &&
           (at(emitter, value)->opcode != IR_DOUBTFUL || !at(emitter, value)->doubt.is_end)) {
        value++;
    }
    return value;
}

static void emit_scalar_test(Emitter *emitter, IrValue end, IrValue repair)
{
    while (end != repair) {
        IrValue other = next_end(emitter, end + 1);
        emit_text(emitter, other == repair ? "XL_IS_NAN(" : "XL_EITHER_NAN(");
        emit_value(emitter, end);
        if (other != repair) {
            emit_text(emitter, ", ");
            emit_value(emitter, other);
        }
        end = other == repair ? repair : next_end(emitter, other + 1);
        emit_text(emitter, end == repair ? ")" : ") || ");
    }
}

static void emit_vector_test(Emitter *emitter, IrValue end, IrValue repair, bool is_outermost)
{
    IrValue other = next_end(emitter, end + 1), doubts = at(emitter, repair)->operands[0];
    if (other == repair && !doubts) {
        emit_text(emitter, is_outermost ? "XL_ANY_NAN(" : "(");
        emit_value(emitter, end);
    } else {
        emit_text(emitter, is_outermost ? "XL_IN_DOUBT(" : "xl_gather_nans(");
        emit_value(emitter, end);
        emit_text(emitter, ", ");
        if (other == repair) {
            emit_value(emitter, doubts);
        } else {
            emit_vector_test(emitter, other, repair, false);
        }
    }
    emit_text(emitter, ")");
}

static void emit_slot(Emitter *emitter, IrValue value, uint32_t slot)
{
    IrType type = at(emitter, value)->type;
    uint32_t *count = type == IR_VECTOR ? &emitter->vector_slots : &emitter->scalar_slots;
    *count = MAXIMUM(*count, slot + 1);
    text_format(emitter->text,
                type == IR_VECTOR ? "vectors[%u].lanes"
                : type == IR_F32  ? "scalars[%u].single"
                                  : "scalars[%u].real",
                slot);
}

void emit_nan_repair(Emitter *emitter, IrValue first_result, IrValue repair)
{
    bool is_vector = at(emitter, first_result)->type == IR_VECTOR;
    const char *steps = at(emitter, repair)->text;
    unsigned long long hash = XXH3_64bits(steps, strlen(steps));
    if (emit_declares_now(emitter->unit, hash)) {
        text_format(&emitter->unit->declarations, "static const uint8_t steps_%016llX[] = {%s};\n",
                    hash, steps);
    }
    emit_start_line(emitter);
    emit_text(emitter, "if (");
    if (is_vector) {
        emit_vector_test(emitter, next_end(emitter, first_result), repair, true);
    } else {
        emit_scalar_test(emitter, next_end(emitter, first_result), repair);
    }
    emit_text(emitter, ") { ");
    for (uint32_t i = 0; i < emitter->argument_count; i++) {
        emit_slot(emitter, emitter->arguments[i], i);
        emit_text(emitter, " = ");
        emit_value(emitter, emitter->arguments[i]);
        emit_text(emitter, "; ");
    }
    emitter->argument_count = 0;
    const char *kind = is_vector ? "vectors" : "scalars";
    text_format(emitter->text, "xl_redo_%s(steps_%016llX, %s); ", kind, hash, kind);
    for (IrValue value = first_result; value < repair; value++) {
        if (at(emitter, value)->opcode == IR_DOUBTFUL) {
            emit_value(emitter, value);
            emit_text(emitter, " = ");
            emit_slot(emitter, value, at(emitter, value)->doubt.slot);
            emit_text(emitter, "; ");
        }
    }
    emit_text(emitter, "}\n");
}

void emit_chain_slots(Text *text, const Emitter *emitter)
{
    if (emitter->scalar_slots) {
        text_format(text, "\tXlScalarSlot scalars[%u];\n", emitter->scalar_slots);
    }
    if (emitter->vector_slots) {
        text_format(text, "\tXlVectorSlot vectors[%u];\n", emitter->vector_slots);
    }
}
