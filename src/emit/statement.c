/* The operations of a block as statements. */
#include "emit/emitter.h"

void emit_start_line(Emitter *emitter)
{
    for (int i = 0; i < emitter->indent; i++) {
        text_append_char(emitter->text, '\t');
    }
}

static void emit_disassembly(Emitter *emitter, const IrOperation *mark)
{
    const Program *program = emitter->unit->summaries->program;
    Step step = emitter->function->body->steps.items[mark->constant];
    /* The branch to a ladder or a stub says it all. */
    if (program->config->disassembly_comments && !step.from_ladder && !step.from_stub &&
        step.role != STEP_LINK && step.role != STEP_RETURN) {
        emit_start_line(emitter);
        emit_text(emitter, "// ");
        ppc_disassemble(emitter->text, body_instruction(program, step), step.address);
        emit_text(emitter, "\n");
    }
}

static void emit_nan_test(Emitter *emitter, IrValue value)
{
    const IrOperation *operation = ir_operation(emitter->function, value);
    emit_start_line(emitter);
    bool has_doubts = operation->operand_count == 2;
    emit_text(emitter, has_doubts                     ? "if (XL_IN_DOUBT("
                       : operation->type == IR_VECTOR ? "if (XL_ANY_NAN("
                                                      : "if (XL_IS_NAN(");
    emit_value(emitter, value);
    if (has_doubts) {
        emit_text(emitter, ", ");
        emit_value(emitter, operation->operands[1]);
    }
    emit_text(emitter, ")) ");
    emit_value(emitter, value);
    emit_text(emitter, " = ");
    emit_nan_repair(emitter, operation);
    emit_text(emitter, ";\n");
}

static void emit_statement(Emitter *emitter, IrValue value)
{
    const IrOperation *operation = ir_operation(emitter->function, value);
    emit_start_line(emitter);
    if (emitter->placements[value].kind == PLACED_TEMPORARY) {
        emit_value(emitter, value);
        emit_text(emitter, " = ");
    } else if (operation->opcode == IR_LOAD) {
        emit_text(emitter, "(void)");
    }
    emit_operation(emitter, value);
    emit_text(emitter, ";\n");
    if (operation->opcode == IR_REPAIR_NAN) {
        emit_nan_test(emitter, value);
    }
}

/* A register that gets its own value back needs no statement. */
static bool is_idle_copy(const Emitter *emitter, const IrOperation *operation)
{
    const IrOperation *source = ir_operation(emitter->function, operation->operands[0]);
    return operation->opcode == IR_SET && source->opcode == IR_GET &&
           source->variable == operation->variable;
}

void emit_statements(Emitter *emitter, IrBlock block)
{
    emit_place_values(emitter, block);
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(emitter->function, value);
        PlacementKind placement = emitter->placements[value].kind;
        if (operation->opcode == IR_MARK) {
            emit_disassembly(emitter, operation);
        } else if (operation->opcode == IR_ARGUMENT) {
            emitter->arguments[emitter->argument_count++] = operation->operands[0];
        } else if (operation->opcode != IR_NOP &&
                   (placement == PLACED_NONE || placement == PLACED_TEMPORARY) &&
                   !is_idle_copy(emitter, operation)) {
            emit_statement(emitter, value);
        }
    }
}
