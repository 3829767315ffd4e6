/* Which bytes of a frame its callees use. One that is given the address of a local is analysed anew
 * with that knowledge, which shows its accesses as ones to its caller's frame. */
#include "frame/frame.h"
#include "lift/lift.h"

enum { BOTTOM_OF_STACK = INT32_MIN / 2 };
enum { MOST_STEPS = 1000 }; /* Of all the callees that are analysed for one function */

static bool gather(IrFunction *function, SpanArray *shared, uint32_t *budget);

static void add_access(Arena *arena, SpanArray *reached, const StackAccess *access)
{
    ARRAY_PUSH(arena, reached, access->reads);
    ARRAY_PUSH(arena, reached, access->writes);
    ARRAY_PUSH(arena, reached,
               (Span){access->touches_below ? BOTTOM_OF_STACK : 0, BACK_CHAIN_SIZE});
}

/* Adds what the callee reaches with the `given` registers, from its r1 on entry. */
static bool follow_pointers(const IrFunction *caller, uint32_t index, uint32_t given,
                            SpanArray *reached, uint32_t *budget)
{
    const BasicBlock *block = &caller->body->blocks.items[index];
    const BlockFrame *site = &caller->frame->blocks[index];
    const Summary *summary = site_callee(caller->summaries, block);
    if (summary->body.steps.count >= *budget) {
        return false;
    }
    *budget -= summary->body.steps.count + 1;
    Place *places = ARENA_NEW(caller->arena, Place, PPC_F0);
    for (; given; given &= given - 1) {
        Place *place = &places[__builtin_ctz(given)];
        *place = site->registers[__builtin_ctz(given)];
        place->number -= site->stack.number;
        if (place->kind != PLACE_STACK || place->number <= 0) {
            return false;
        }
    }
    IrFunction callee =
        lift_function(caller->arena, caller->summaries,
                      &caller->summaries->program->functions.items[block->target], summary);
    callee.given_places = places;
    frame_lower_returns(&callee);
    const Frame *frame = frame_analyze(&callee);
    ARRAY_FOR_EACH(position, &callee.body->postorder) {
        if (callee.body->blocks.items[*position].exit == EXIT_RETURN &&
            frame->blocks[*position].pointers & general_registers(summary->live_out)) {
            return false;
        }
    }
    add_access(caller->arena, reached, &frame->access);
    return gather(&callee, reached, budget);
}

static bool gather_call(IrFunction *function, uint32_t index, SpanArray *shared, uint32_t *budget)
{
    const Summary *callee = site_callee(function->summaries, &function->body->blocks.items[index]);
    const BlockFrame *site = &function->frame->blocks[index];
    /* The caller loses sight of a pointer that the callee may or may not overwrite. */
    RegisterSet seen = registers_common(callee->live_out, callee->effects.surviving);
    registers_grow(&seen, registers_union(callee->effects.live_in, callee->effects.forwarded));
    uint32_t given = site->pointers & general_registers(seen);
    SpanArray reached = {0};
    add_access(function->arena, &reached, &callee->stack);
    if (given && !follow_pointers(function, index, given, &reached, budget)) {
        return false;
    }
    ARRAY_FOR_EACH(span, &reached) {
        if (span->start < span->end) {
            ARRAY_PUSH(function->arena, shared, span_moved(*span, site->stack.number));
        }
    }
    return true;
}

static bool gather(IrFunction *function, SpanArray *shared, uint32_t *budget)
{
    const Body *body = function->body;
    bool is_known = frame_analyze(function)->is_private;
    ARRAY_FOR_EACH(index, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*index];
        const Summary *callee = site_callee(function->summaries, block);
        const StackAccess *access = callee ? &callee->stack : &(StackAccess){0};
        /* A port's code may find any frame, through r1 or a register that it has asked for. */
        is_known &= !(function->summaries->program->config->has_host_code &&
                      site_reach(function->summaries, block) & REACHES_HOOK);
        is_known &= !site_is_opaque(function->summaries, block) && !access->reaches_locals &&
                    !access->reads_all && access->chain_reads.start == access->chain_reads.end &&
                    !(block->site == SITE_RARE_TRAP && function->frame->blocks[*index].pointers);
    }
    ARRAY_FOR_EACH(index, &body->postorder) {
        is_known = is_known && (body->blocks.items[*index].site != SITE_DIRECT ||
                                gather_call(function, *index, shared, budget));
    }
    return is_known;
}

bool frame_find_shared_bytes(IrFunction *function, SpanArray *shared)
{
    uint32_t budget = MOST_STEPS;
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        if (function->body->blocks.items[*index].exit == EXIT_RETURN &&
            frame_analyze(function)->blocks[*index].pointers & 1U << 3) {
            return false;
        }
    }
    return !function->summary->literal_reason && gather(function, shared, &budget);
}
