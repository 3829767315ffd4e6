/* Puts the blocks of each copy after the block that called it, and then one block in which the
 * copy's returns meet, and which leaves as the caller's did. */
#include "interprocedural/inline.h"
#include "interprocedural/summarize.h"
#include "ir/builder.h"

typedef struct {
    uint32_t first_step;
    uint32_t block; /* The new one */
} Splicer;

static IrValue copy_operation(IrBuilder *builder, IrValue old_value, void *context)
{
    const Splicer *splicer = context;
    IrOperation operation = ir_renamed(builder, old_value);
    if (operation.opcode == IR_CALL) {
        operation.call->block = builder->function->body->blocks.items[splicer->block];
        return operation.call->block.site == SITE_NONE ? 0 : ir_add(builder, operation);
    }
    operation.constant += operation.opcode == IR_MARK ? splicer->first_step : 0;
    return ir_add(builder, operation);
}

static void add_copy(Arena *arena, Body *body, EdgeArray *edges, const Body *copy)
{
    BasicBlock *call = &ARRAY_LAST(&body->blocks);
    BasicBlock join = {.site_address = call->site_address, .exit = call->exit};
    *call = (BasicBlock){call->label, .nested = call->nested, .exit = EXIT_JUMP};
    uint32_t first = body->blocks.count;
    ARRAY_PUSH(arena, edges, (Edge){first - 1, first});
    for (uint32_t index = 0; index < copy->blocks.count; index++) {
        BasicBlock block = copy->blocks.items[index];
        block.is_copy = true;
        if (block.exit == EXIT_RETURN) {
            block.exit = EXIT_JUMP;
            block.is_tail = false;
            ARRAY_PUSH(arena, edges, (Edge){first + index, first + copy->blocks.count});
        }
        GRAPH_FOR_EACH(successor, &copy->flow, index) {
            ARRAY_PUSH(arena, edges, (Edge){first + index, first + *successor});
        }
        ARRAY_PUSH(arena, &body->blocks, block);
    }
    join.is_copy = true;
    ARRAY_PUSH(arena, &body->blocks, join);
    ARRAY_FOR_EACH(step, &copy->steps) {
        ARRAY_PUSH(arena, &body->steps, *step);
    }
    body->first_mode = body->first_mode ? body->first_mode : copy->first_mode;
    body->instruction_flags |= copy->instruction_flags;
}

static Body *spliced_body(Arena *arena, const Body *old, IrFunction *const *copies)
{
    uint32_t *places = ARENA_NEW(arena, uint32_t, old->blocks.count + 1);
    for (uint32_t index = 0; index < old->blocks.count; index++) {
        places[index + 1] =
            places[index] + 1 + (copies[index] ? copies[index]->body->blocks.count + 1 : 0);
    }
    Body *body = arena_copy(arena, old, sizeof *old);
    body->steps.capacity = body->steps.count;
    body->blocks = (__typeof__(body->blocks)){0};
    body->landing = places[old->landing];
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < old->blocks.count; index++) {
        ARRAY_PUSH(arena, &body->blocks, old->blocks.items[index]);
        if (copies[index]) {
            add_copy(arena, body, &edges, copies[index]->body);
        }
        GRAPH_FOR_EACH(successor, &old->flow, index) {
            ARRAY_PUSH(arena, &edges, (Edge){body->blocks.count - 1, places[*successor]});
        }
    }
    body_set_flow(body, &edges, arena, arena);
    return body;
}

static void copy_block(IrBuilder *builder, Splicer *splicer, uint32_t index)
{
    ir_begin_block(builder);
    IrValue exit_value = ir_rewrite_block(builder, index, copy_operation, splicer);
    ir_end_block(builder, splicer->block++, exit_value);
}

void inline_splice(IrFunction *function, IrFunction *const *copies)
{
    const Body *old = function->body;
    function->body = spliced_body(function->arena, old, copies);
    IrBuilder builder;
    ir_start(&builder, function);
    const IrFunction caller = builder.old;
    IrValue *renamed = builder.renamed;
    Splicer own = {0};
    for (uint32_t index = 0, first_step = old->steps.count; index < old->blocks.count; index++) {
        copy_block(&builder, &own, index);
        if (copies[index]) {
            Splicer splicer = {first_step, own.block};
            builder.old = *copies[index];
            builder.renamed = ARENA_NEW(function->arena, IrValue, builder.old.operations.count);
            for (uint32_t block = 0; block < builder.old.body->blocks.count; block++) {
                copy_block(&builder, &splicer, block);
            }
            first_step += builder.old.body->steps.count;
            own.block = splicer.block + 1;
            builder.old = caller;
            builder.renamed = renamed;
        }
    }
    ir_merge_blocks(function);
    plan_transfers(function);
}
