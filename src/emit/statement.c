/* The operations of a block as statements. */
#include "emit/emitter.h"

/* Gives a debugger somewhere to stop where a copy of another function starts. */
static void emit_copy_start(Emitter *emitter, uint32_t address)
{
    Unit *unit = emitter->unit;
    const Program *program = unit->summaries->program;
    const Function *copied = program_function_at(program, address);
    if (!copied || copied->is_label || address == emitter->function->source->address ||
        unit->summaries->items[copied - program->functions.items].overridable) {
        return;
    }
    emit_declare(unit, "XL_DECLARE_INLINED(%s)\n", copied->name);
    emit_start_line(emitter);
    emit_format(emitter, "XL_INLINED(%s);\n", copied->name);
}

static void emit_mark(Emitter *emitter, Step step, bool starts_block)
{
    const Program *program = emitter->unit->summaries->program;
    bool follows = !starts_block && step.address - emitter->address <= 4;
    emitter->address = step.address;
    if (!follows && !step.from_ladder && !step.from_stub) {
        emit_copy_start(emitter, step.address);
    }
    /* The branch to a ladder or a stub says it all. */
    if (program->config->disassembly_comments && !step.from_ladder && !step.from_stub &&
        step.role != STEP_LINK && step.role != STEP_RETURN) {
        emit_indentation(emitter);
        emit_text(emitter, "// ");
        ppc_disassemble(emitter->text, body_instruction(program, step), step.address);
        emit_text(emitter, "\n");
    }
}

/* Each block numbers its temporaries from 0, and has used `temporary_counts` so far. */
static void emit_statement(Emitter *emitter, IrValue value, uint32_t *temporary_counts)
{
    const IrOperation *operation = operation_at(emitter, value);
    IrType type = operation->type;
    emit_start_line(emitter);
    if (emitter->placements[value].kind == PLACED_TEMPORARY) {
        emitter->placements[value].number = temporary_counts[type]++;
        emitter->temporary_counts[type] =
            MAXIMUM(emitter->temporary_counts[type], temporary_counts[type]);
        emit_format(emitter, "%v = ", value);
    } else if (operation->opcode == IR_LOAD) {
        emit_text(emitter, "(void)");
    }
    emit_operation(emitter, value);
    emit_text(emitter, ";\n");
    emitter->open_end = emitter->text->length;
}

/* A register that gets its own value back needs no statement. */
static bool is_idle_copy(const Emitter *emitter, const IrOperation *operation)
{
    const IrOperation *source = operation_at(emitter, operation->operands[0]);
    return operation->opcode == IR_SET && source->opcode == IR_GET &&
           source->variable == operation->variable;
}

/* A load that is part of a later statement, or of the block's exit, gives that its address. */
void emit_statements(Emitter *emitter, IrBlock block)
{
    uint32_t exit_access = 0, temporary_counts[IR_VECTOR + 1] = {0};
    bool is_first = true;
    IrValue doubtful = 0; /* The first since the last repair */
    emit_place_values(emitter, block);
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = operation_at(emitter, value);
        const Placement *placement = &emitter->placements[value];
        uint32_t origin =
            ir_is_access(operation) && operation->origin ? operation->origin : emitter->address;
        doubtful = !doubtful && operation->opcode == IR_DOUBTFUL ? value : doubtful;
        if (operation->opcode == IR_REPAIR_NAN) {
            emit_nan_repair(emitter, doubtful, value);
            doubtful = 0;
        } else if (operation->opcode == IR_MARK) {
            emit_mark(emitter, ir_marked_step(emitter->function, operation), is_first);
            is_first = false;
        } else if (operation->opcode == IR_ARGUMENT) {
            emitter->arguments[emitter->argument_count++] = operation->operands[0];
        } else if (placement->kind == PLACED_INLINE || placement->kind == PLACED_VARIABLE) {
            IrValue user = placement->first_statement;
            if (emit_may_fault(operation)) {
                *(user < block.end ? &emitter->placements[user].access_address : &exit_access) =
                    origin;
            }
        } else if (operation->opcode != IR_NOP && !is_idle_copy(emitter, operation)) {
            uint32_t address = emitter->address;
            emitter->address = placement->access_address ? placement->access_address : origin;
            emit_statement(emitter, value, temporary_counts);
            emitter->address = address;
        }
    }
    emitter->address = exit_access ? exit_access : emitter->address;
}
