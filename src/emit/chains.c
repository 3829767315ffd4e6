/* The test that ends a chain of unchecked float operations, and the rare path behind it. */
#include "emit/emitter.h"

/* The first end of the chain from `value` on, or else the repair. */
static IrValue next_end(const Emitter *emitter, IrValue value)
{
    while (operation_at(emitter, value)->opcode != IR_REPAIR_NAN &&
           (operation_at(emitter, value)->opcode != IR_DOUBTFUL ||
            !operation_at(emitter, value)->doubt.is_end)) {
        value++;
    }
    return value;
}

static void emit_scalar_test(Emitter *emitter, IrValue end, IrValue repair)
{
    while (end != repair) {
        IrValue other = next_end(emitter, end + 1);
        emit_format(emitter, other == repair ? "XL_IS_NAN(%v)" : "XL_EITHER_NAN(%v, %v)", end,
                    other);
        end = other == repair ? repair : next_end(emitter, other + 1);
        emit_text(emitter, end == repair ? "" : " || ");
    }
}

static void emit_vector_test(Emitter *emitter, IrValue end, IrValue repair, bool is_outermost)
{
    IrValue other = next_end(emitter, end + 1), doubts = operation_at(emitter, repair)->operands[0];
    const char *gather = is_outermost ? "XL_IN_DOUBT" : "xl_gather_nans";
    if (other != repair) {
        emit_format(emitter, "%s(%v, ", gather, end);
        emit_vector_test(emitter, other, repair, false);
        emit_text(emitter, ")");
    } else if (doubts) {
        emit_format(emitter, "%s(%v, %v)", gather, end, doubts);
    } else {
        emit_format(emitter, is_outermost ? "XL_ANY_NAN(%v)" : "(%v)", end);
    }
}

static void emit_slot(Emitter *emitter, IrValue value, uint32_t slot)
{
    IrType type = operation_at(emitter, value)->type;
    uint32_t *count = type == IR_VECTOR ? &emitter->vector_slots : &emitter->scalar_slots;
    *count = MAXIMUM(*count, slot + 1);
    emit_format(emitter,
                type == IR_VECTOR ? "vectors[%u].lanes"
                : type == IR_F32  ? "scalars[%u].single"
                                  : "scalars[%u].real",
                slot);
}

void emit_nan_repair(Emitter *emitter, IrValue first_result, IrValue repair)
{
    bool is_vector = operation_at(emitter, first_result)->type == IR_VECTOR;
    const char *steps = operation_at(emitter, repair)->text;
    const char *name = emit_name_of_table(emitter, "steps", steps);
    emit_declare(emitter->unit, "static const uint8_t %s[] = {%s};\n", name, steps);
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
        emit_format(emitter, " = %v; ", emitter->arguments[i]);
    }
    emitter->argument_count = 0;
    const char *kind = is_vector ? "vectors" : "scalars";
    emit_format(emitter, "xl_redo_%s(%s, %s); ", kind, name, kind);
    for (IrValue value = first_result; value < repair; value++) {
        if (operation_at(emitter, value)->opcode == IR_DOUBTFUL) {
            emit_format(emitter, "%v = ", value);
            emit_slot(emitter, value, operation_at(emitter, value)->doubt.slot);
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
