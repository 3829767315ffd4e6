/* Which calls are worth a copy. Sizes are in guest instructions. */
#include "interprocedural/inline.h"

#include "frame/frame.h"
#include "lift/lift.h"
#include "ppc/convention.h"
#include "profile/profile.h"

enum {
    CALL_SIZE = 6, /* With its arguments */
    LOOP_SIZE = 40,
    LARGEST_HOT = 250, /* Where a profile has seen the call often */
    MOST_GROWTH = 600, /* Of one function, beyond its own size */
    MOST_HOT_GROWTH = 2000,
    MOST_LEVELS = 4,
};

/* UINT32_MAX if the function cannot be a copy, or is larger than `limit`. */
static uint32_t copy_size(const Summaries *summaries, uint32_t index, uint32_t limit)
{
    const Summary *summary = &summaries->items[index];
    if (!summary->is_copyable || summary->literal_reason || summary->body.handler ||
        !registers_empty(summary->untrusted_saves) || !registers_empty(summary->borrowed) ||
        registers_overlap(summary->effects.clobbered, STACK_AND_LINK)) {
        return UINT32_MAX;
    }
    /* A call is a small part of what a loop costs, and host compilers make much code of one. */
    uint32_t size = summary->body.has_loop ? LOOP_SIZE : 0;
    ARRAY_FOR_EACH(position, &summary->body.postorder) {
        const BasicBlock *block = &summary->body.blocks.items[*position];
        size += block->site == SITE_NONE ? 0 : (block->site == SITE_DIRECT ? 2 : 4) * CALL_SIZE;
        for (uint32_t i = 0; i < block->step_count && size <= limit; i++) {
            Step step = summary->body.steps.items[block->first_step + i];
            size += !step.from_ladder && !step.from_stub;
        }
        if (size > limit || block->site > SITE_RARE_TRAP) {
            return UINT32_MAX;
        }
    }
    return size;
}

bool inline_is_certain(const Summaries *summaries, uint32_t index)
{
    return pass_runs(summaries->passes, PASS_INLINE,
                     summaries->program->functions.items[index].address) &&
           copy_size(summaries, index, CALL_SIZE) != UINT32_MAX;
}

typedef struct {
    uint32_t block;
    uint32_t limit; /* On the size of the callee */
    double calls;   /* By the profile */
    Inlining inlining;
} Candidate;

/* A call costs the same whatever it calls, so what counts is how often it runs. */
static uint32_t size_limit(uint32_t frequency)
{
    enum { ONCE = FREQUENCY_OF_ENTRY };
    return frequency >= 4 * ONCE   ? 64
           : frequency >= 2 * ONCE ? 32
           : frequency >= ONCE / 2 ? 12
                                   : CALL_SIZE;
}

static Candidate weigh_call(IrFunction *function, uint32_t index, uint32_t frequency)
{
    const Program *program = function->summaries->program;
    const BasicBlock *block = &function->body->blocks.items[index];
    Candidate candidate = {index, .inlining = function->inlining};
    Inlining *inlining = &candidate.inlining;
    inlining->level++;
    inlining->frequency = (uint32_t)MINIMUM(
        (uint64_t)inlining->frequency * frequency / FREQUENCY_OF_ENTRY, UINT32_MAX);
    /* Once no callee is given its address, a local may become a variable. */
    bool passes_local =
        frame_analyze(function)->blocks[index].pointers &
        general_registers(site_callee(function->summaries, block)->signature.parameters);
    candidate.limit = size_limit(inlining->frequency) * (passes_local ? 2 : 1);
    uint32_t callee = program->functions.items[block->target].address;
    if (inlining->share > 0) {
        candidate.calls = inlining->share *
                          (double)profile_calls_to(program->profile, block->site_address, callee);
        inlining->share =
            candidate.calls / MAXIMUM((double)profile_entries(program->profile, callee), 1);
        candidate.limit = profile_is_hot(program->profile, (uint64_t)candidate.calls) ? LARGEST_HOT
                          : candidate.calls > 0 ? candidate.limit
                                                : CALL_SIZE;
    }
    return candidate;
}

/* The most frequent first, while there is room. */
static int compare_candidates(const void *left_item, const void *right_item)
{
    const Candidate *left = left_item, *right = right_item;
    int order = (left->calls < right->calls) - (left->calls > right->calls);
    order =
        order ? order : array_compare_keys(&right->inlining.frequency, &left->inlining.frequency);
    return order ? order : array_compare_keys(left, right);
}

/* Copies at one level never run at once, so they share variables. False if there is no room. */
static bool adopt_variables(IrFunction *function, IrFunction *copy)
{
    uint32_t variables[IR_FIRST_EXTRA_VARIABLE];
    for (uint32_t extra = 0; extra < copy->extra_names.count; extra++) {
        variables[extra] = ir_add_variable(
            function, arena_format(function->arena, "%s_in", copy->extra_names.items[extra]));
        if (variables[extra] == IR_VARIABLE_LIMIT) {
            return false;
        }
    }
    ARRAY_FOR_EACH(operation, &copy->operations) {
        if ((operation->opcode == IR_GET || operation->opcode == IR_SET) &&
            operation->variable >= IR_FIRST_EXTRA_VARIABLE) {
            operation->variable = variables[operation->variable - IR_FIRST_EXTRA_VARIABLE];
        }
    }
    return true;
}

/* A cycle of tail calls must not grow the host's stack. */
static bool may_be_replaced(const IrFunction *function, const BasicBlock *block)
{
    const Summary *callee = site_callee(function->summaries, block);
    return block->site == SITE_DIRECT && !block->checks_return && callee != function->summary &&
           (!callee->in_tail_cycle || block->links);
}

static IrFunction *copy_for(IrFunction *function, const Candidate *call, CalleePasses *prepare)
{
    const Summaries *summaries = function->summaries;
    uint32_t callee = function->body->blocks.items[call->block].target;
    uint32_t size = copy_size(summaries, callee, MINIMUM(call->limit, *call->inlining.room));
    if (size == UINT32_MAX) {
        return NULL;
    }
    *call->inlining.room -= size > CALL_SIZE ? size - CALL_SIZE : 0;
    IrFunction copy =
        lift_function(function->arena, summaries, &summaries->program->functions.items[callee],
                      &summaries->items[callee]);
    copy.inlining = call->inlining;
    prepare(&copy);
    return !copy.entry_stack && adopt_variables(function, &copy)
               ? arena_copy(function->arena, &copy, sizeof copy)
               : NULL;
}

void inline_calls(IrFunction *function, CalleePasses *prepare)
{
    const Body *body = function->body;
    if (function->inlining.level == MOST_LEVELS || function->summary->calls_entry ||
        function->is_shared) {
        return;
    }
    bool has_run =
        profile_entries(function->summaries->program->profile, function->source->address);
    uint32_t room = (has_run ? MOST_HOT_GROWTH : MOST_GROWTH) + body->steps.count;
    if (!function->inlining.level) {
        function->inlining = (Inlining){&room, .frequency = FREQUENCY_OF_ENTRY, .share = has_run};
    }
    const uint32_t *frequencies = NULL;
    ARRAY(Candidate) candidates = {0};
    ARRAY_FOR_EACH(index, &body->postorder) {
        if (may_be_replaced(function, &body->blocks.items[*index])) {
            frequencies = frequencies ? frequencies : body_frequencies(function->arena, body);
            ARRAY_PUSH(function->arena, &candidates,
                       weigh_call(function, *index, frequencies[*index]));
        }
    }
    ARRAY_SORT(&candidates, compare_candidates);
    IrFunction **copies = ARENA_NEW(function->arena, IrFunction *, body->blocks.count);
    bool any = false;
    ARRAY_FOR_EACH(call, &candidates) {
        copies[call->block] = copy_for(function, call, prepare);
        any |= copies[call->block] != NULL;
    }
    function->inlining.room = NULL;
    if (any) {
        inline_splice(function, copies);
    }
}
