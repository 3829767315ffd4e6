/* A funclet works in its parent's frame, which it finds through r12 or r31. It is analysed as if
 * that frame lay far above its own, to see which parts it uses. */
#include "interprocedural/solver.h"
#include "lift/lift.h"

enum { PARENT_TOP = 1 << 26, FRAME_REGISTERS = 1 << 12 | 1U << 31 };

typedef struct {
    const Frame *parent;
    StackAccess *access;
} Watcher;

/* `size` is 0 for a pointer that goes out of sight. */
static void watch(Watcher watcher, Place place, int32_t size, bool writes)
{
    if (!place_is_on_stack(place) || place.number < PARENT_TOP / 2) {
        return;
    }
    int32_t offset = place.number - PARENT_TOP;
    StackAccess *access = watcher.access;
    bool is_literal = size == 0 && offset == 0;
    ARRAY_FOR_EACH(slot, &watcher.parent->slots) {
        is_literal |=
            (slot->is_save || slot->is_back_chain) && (place.kind == PLACE_STACK || size == 0) &&
            span_overlaps((Span){offset, offset + MAXIMUM(size, 1)}, slot->offset, slot->size);
    }
    access->reads_all = access->writes_all |= is_literal;
    access->reaches_locals |= offset >= 0 && (size == 0 || place.kind != PLACE_STACK);
    span_grow(writes ? &access->writes : &access->reads,
              (Span){MAXIMUM(offset, 0), offset + MAXIMUM(size, 1)});
}

static void watch_funclet(Watcher watcher, const IrFunction *parent, uint32_t index, Place r12,
                          Place r31)
{
    const Summaries *summaries = parent->summaries;
    const Summary *summary = &summaries->items[index];
    Place given[PPC_F0] = {0};
    given[12] = place_plus(r12, place_of_number(PARENT_TOP));
    if (registers_have(summary->effects.live_in, PPC_R(31))) {
        given[31] = place_plus(r31, place_of_number(PARENT_TOP));
    }
    IrFunction funclet = lift_function(parent->arena, summaries,
                                       &summaries->program->functions.items[index], summary);
    funclet.given_places = given;
    const Frame *frame = frame_analyze(&funclet);
    ARRAY_FOR_EACH(operation, &funclet.operations) {
        if (ir_is_access(operation)) {
            watch(watcher, frame->places[operation->operands[0]], operation->size,
                  operation->opcode == IR_STORE);
            watch(watcher, frame->places[operation->operands[1]], 0, true);
        }
    }
    ARRAY_FOR_EACH(position, &funclet.body->postorder) {
        const BasicBlock *block = &funclet.body->blocks.items[*position];
        const Summary *callee = site_callee(summaries, block);
        uint32_t read = callee ? general_registers(callee->effects.live_in) : 0;
        read &= site_calls_funclet(summaries->program, block) ? ~FRAME_REGISTERS : UINT32_MAX;
        for (read &= frame->blocks[*position].pointers; read; read &= read - 1) {
            watch(watcher, frame->blocks[*position].registers[__builtin_ctz(read)], 0, true);
        }
    }
}

static void watch_parent(void *context, uint32_t index, uint32_t worker)
{
    Solver *solver = context;
    const Summaries *summaries = solver->summaries;
    const Summary *summary = &summaries->items[index];
    Uint32Array named = graph_successors(&solver->funclets, index);
    bool has_any = named.count;
    ARRAY_FOR_EACH(block, &summary->body.blocks) {
        has_any |= site_calls_funclet(summaries->program, block);
    }
    if (!has_any) {
        return;
    }
    Arena *scratch = &solver->workers[worker].scratch;
    IrFunction parent = lift_function(scratch, summaries, solver_function(solver, index), summary);
    Watcher watcher = {frame_analyze(&parent), &solver->by_funclets[index]};
    ARRAY_FOR_EACH(funclet, &named) {
        watch_funclet(watcher, &parent, *funclet, place_in_frame(&parent, 0),
                      place_in_frame(&parent, watcher.parent->deepest));
    }
    ARRAY_FOR_EACH(position, &parent.body->postorder) {
        const BasicBlock *block = &parent.body->blocks.items[*position];
        const BlockFrame *site = &watcher.parent->blocks[*position];
        if (site->pointers && site_calls_funclet(summaries->program, block)) {
            watch_funclet(watcher, &parent, block->target, site->registers[12],
                          site->registers[31]);
        }
    }
    arena_reset(scratch);
}

void watch_funclets(Solver *solver)
{
    const Program *program = solver->summaries->program;
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        const Function *parent =
            program_function_at(program, solver_function(solver, index)->parent);
        if (parent) {
            ARRAY_PUSH(&solver->arena, &edges,
                       (Edge){(uint32_t)(parent - program->functions.items), index});
        }
    }
    solver->funclets = graph_from_edges(&solver->arena, solver->count, &edges);
    parallel_for(solver->count, watch_parent, solver);
    for (uint32_t index = 0; index < solver->count; index++) {
        if (stack_access_grow(&(StackAccess){0}, &solver->by_funclets[index])) {
            agenda_add(solver, &solver->upward, index);
        }
    }
}
