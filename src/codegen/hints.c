#include "codegen/hints.h"

#include "emit/emitter.h"
#include "ir/builder.h"
#include "opt/opt.h"
#include "profile/advice.h"

static const IrHelper with_chance = {.name = "XL_CHANCE", .result = IR_BOOL};

static void declare_guess(Unit *unit, const Function *callee)
{
    const char *text =
        arena_format(&unit->arena, "XL_GUESS(0x%XU, %s)\n", callee->address, callee->name);
    if (emit_declares_now(unit, map_key_of_string(text))) {
        text_append(&unit->declarations, text);
    }
}

static uint32_t chance_of(Unit *unit, const BasicBlock *block)
{
    const Program *program = unit->summaries->program;
    if (block->exit != EXIT_BRANCH || block->site != SITE_NONE) {
        return UNKNOWN_CHANCE;
    }
    if (!block->is_guess) {
        return advise_chance(program, block->site_address);
    }
    const Function *callee = &program->functions.items[block->target];
    declare_guess(unit, callee);
    return advise_guess_chance(program, block->site_address, callee->address);
}

void hints_add(Unit *unit, IrFunction *function)
{
    uint32_t *chances = ARENA_NEW(function->arena, uint32_t, function->body->blocks.count);
    bool knows_any = false;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        chances[*index] = chance_of(unit, &function->body->blocks.items[*index]);
        knows_any |= chances[*index] != UNKNOWN_CHANCE;
    }
    if (!knows_any) {
        return;
    }
    IrBuilder builder;
    ir_start(&builder, function);
    builder.folds = false;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        ir_begin_block(&builder);
        IrValue exit_value = ir_rewrite_block(&builder, *index, ir_copy, NULL);
        if (chances[*index] != UNKNOWN_CHANCE) {
            IrValue chance = ir_constant(&builder, IR_I32, chances[*index]);
            exit_value = IR_HELP(&builder, &with_chance, exit_value, chance);
        }
        ir_end_block(&builder, *index, exit_value);
    }
    opt_remove_unused_values(function);
    ir_check(function, "hints");
}
