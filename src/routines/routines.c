/* Puts a block before each loop that the host can do, and at the entry of a known routine. */
#include "routines/routines.h"

#include "profile/profile.h"
#include "routines/known.h"
#include "routines/loops.h"

#define SKIP(name) {name, IR_I32, .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE}
static const IrHelper skip_copying = SKIP("xl_skip_copying");
static const IrHelper skip_filling = SKIP("xl_skip_filling");
static const IrHelper skip_scanning = SKIP("xl_skip_scanning");
static const IrHelper skip_comparing = SKIP("xl_skip_comparing");

static IrValue build_linear(IrBuilder *builder, const Loop *loop, Linear linear)
{
    IrValue sum = ir_constant(builder, IR_I32, linear.constant);
    for (int i = 0; i < MOST_TERMS && linear.terms[i].factor; i++) {
        uint32_t variable = linear.terms[i].variable;
        IrValue word =
            ir_convert(builder, IR_I32, ir_get_variable(builder, variable, loop->types[variable]));
        sum =
            ir_binary(builder, IR_ADD,
                      ir_binary_constant(builder, IR_MULTIPLY, word, linear.terms[i].factor), sum);
    }
    return sum;
}

/* At most as many as pass the counter's test. A pace that is no power of two is rounded up. */
static IrValue build_iterations(IrBuilder *builder, const Loop *loop, const Counter *counter)
{
    IrValue low = build_linear(builder, loop, counter->low);
    IrValue high = build_linear(builder, loop, counter->high);
    IrValue distance = ir_binary(builder, IR_SUBTRACT, high, low);
    if (counter->relation != IR_EQUAL) {
        IrValue passes = ir_binary(builder, counter->relation, low, high);
        distance = ir_select(builder, passes, distance, ir_constant(builder, IR_I32, 0));
    }
    uint32_t shift = 0;
    while (1U << shift < counter->pace) {
        shift++;
    }
    return ir_binary_constant(builder, IR_SHIFT_RIGHT, distance, shift);
}

static IrValue build_search(IrBuilder *builder, const Loop *loop, IrValue count)
{
    IrValue searched = build_linear(builder, loop, loop->searched);
    IrValue sought = build_linear(builder, loop, loop->sought);
    if (loop->search == SEARCH_BYTE) {
        return IR_HELP(builder, &skip_scanning, searched, sought, count);
    }
    IrValue is_string = ir_constant(builder, IR_BOOL, loop->search == SEARCH_STRING_DIFFERENCE);
    return IR_HELP(builder, &skip_comparing, searched, sought, is_string, count);
}

static IrValue build_pattern(IrBuilder *builder, const Loop *loop)
{
    if (loop->fill_size == 8) {
        IrValue constant = ir_constant(builder, IR_I64, loop->fill_constant);
        return loop->source.terms[0].factor
                   ? ir_binary(builder, IR_ADD,
                               ir_get_variable(builder, loop->source.terms[0].variable, IR_I64),
                               constant)
                   : constant;
    }
    uint64_t mask = (UINT64_C(1) << 8 * loop->fill_size) - 1;
    IrValue value = ir_convert(builder, IR_I64, build_linear(builder, loop, loop->source));
    return ir_binary_constant(builder, IR_MULTIPLY,
                              ir_binary_constant(builder, IR_AND, value, mask), UINT64_MAX / mask);
}

static IrValue build_work(IrBuilder *builder, const Loop *loop, IrValue count)
{
    IrValue target = build_linear(builder, loop, loop->target);
    IrValue stride = ir_constant(builder, IR_I32, (uint32_t)loop->stride);
    if (loop->work == WORK_COPY) {
        IrValue source = build_linear(builder, loop, loop->source);
        return IR_HELP(builder, &skip_copying, target, source, stride, count);
    }
    IrValue pattern = build_pattern(builder, loop);
    return IR_HELP(builder, &skip_filling, target, pattern, stride, count);
}

static void build_skip(IrBuilder *builder, const Loop *loop)
{
    IrValue count = loop->counter_count ? 0 : ir_constant(builder, IR_I32, UINT32_MAX);
    for (uint32_t i = 0; i < loop->counter_count; i++) {
        IrValue other = build_iterations(builder, loop, &loop->counters[i]);
        count = count ? ir_select(builder, ir_binary(builder, IR_LESS, other, count), other, count)
                      : other;
    }
    count = loop->search ? build_search(builder, loop, count) : count;
    if (loop->leaves_early) {
        /* The later blocks, too, must run once more. */
        IrValue is_some =
            ir_unary(builder, IR_NOT, ir_binary_constant(builder, IR_EQUAL, count, 0));
        count = ir_binary(builder, IR_SUBTRACT, count, ir_convert(builder, IR_I32, is_some));
    }
    count = loop->work ? build_work(builder, loop, count) : count;
    for (uint32_t variable = 0; variable < IR_VARIABLE_LIMIT; variable++) {
        if (loop->steps[variable]) {
            IrType type = loop->types[variable];
            IrValue moved =
                ir_binary_constant(builder, IR_MULTIPLY, ir_convert(builder, type, count),
                                   (uint64_t)loop->steps[variable]);
            IrValue start = ir_get_variable(builder, variable, type);
            ir_set_variable(builder, variable, ir_binary(builder, IR_ADD, start, moved));
        }
    }
}

/* A profile knows whether it runs for long. Without one, the comparisons that a compiler has put in
 * line are taken to end within a few bytes. */
static bool is_worth_it(const IrFunction *function, const Loop *loop)
{
    enum { FEWEST_ITERATIONS = 10, LONGEST_ROUTINE = 40 };
    const Body *body = function->body;
    uint64_t iterations = 0, exits = 0;
    for (uint32_t position = 0; position < loop->block_count; position++) {
        const BasicBlock *block = &body->blocks.items[loop->blocks[position]];
        if (block->exit == EXIT_BRANCH) {
            BranchCounts counts =
                profile_branch(function->summaries->program->profile, block->site_address);
            bool stays_if_taken = graph_successors(&body->flow, loop->blocks[position]).items[0] ==
                                  loop->blocks[(position + 1) % loop->block_count];
            iterations = MAXIMUM(iterations, counts.taken + counts.not_taken);
            exits += stays_if_taken ? counts.not_taken : counts.taken;
        }
    }
    return iterations ? iterations >= FEWEST_ITERATIONS * exits
                      : loop->search < SEARCH_DIFFERENCE || body->steps.count <= LONGEST_ROUTINE;
}

/* Leads the ways into `head`, but for that from `latch`, through a new block. */
static uint32_t add_block_before(IrFunction *function, uint32_t head, uint32_t latch, ExitKind exit)
{
    Body *body = function->body;
    uint32_t added = body->blocks.count, ways = 0;
    GRAPH_FOR_EACH(from, &body->predecessors, head) {
        for (uint32_t edge = body->flow.starts[*from];
             *from != latch && edge < body->flow.starts[*from + 1]; edge++) {
            if (function->edges.items[edge].to == head) {
                function->edges.items[edge].to = added;
                ways++;
            }
        }
    }
    ARRAY_PUSH(function->arena, &body->blocks, (BasicBlock){.exit = exit, .nested = ways == 1});
    return added;
}

static void add_blocks(IrFunction *function, LoopArray loops, bool is_known)
{
    Arena *arena = function->arena;
    Body *body = function->body;
    function->edges = body_edges(arena, body);
    ARRAY_FOR_EACH(loop, &loops) {
        uint32_t added = add_block_before(function, loop->blocks[0],
                                          loop->blocks[loop->block_count - 1], EXIT_JUMP);
        ARRAY_PUSH(arena, &function->edges, (Edge){added, loop->blocks[0]});
    }
    if (is_known) {
        uint32_t first = function->edges.items[0].to, attempt = body->blocks.count;
        function->edges.items[0].to = attempt;
        ARRAY_PUSH(arena, &body->blocks, (BasicBlock){.exit = EXIT_BRANCH, .nested = true});
        ARRAY_PUSH(arena, &body->blocks, (BasicBlock){.exit = EXIT_RETURN, .nested = true});
        ARRAY_PUSH(arena, &function->edges, (Edge){attempt, attempt + 1});
        ARRAY_PUSH(arena, &function->edges, (Edge){attempt, first});
    }
    ir_update_flow(function);
}

void routines_hand_to_host(IrFunction *function)
{
    /* A handler could see the registers of the iteration that faulted. */
    if (function->body->handler || !function->body->has_loop) {
        return;
    }
    const KnownRoutine *routine = known_routine(function);
    LoopArray proven = routine ? (LoopArray){0} : loops_prove(function), loops = {0};
    ARRAY_FOR_EACH(loop, &proven) {
        if (is_worth_it(function, loop)) {
            ARRAY_PUSH(function->arena, &loops, *loop);
        }
    }
    if (!routine && !loops.count) {
        return;
    }
    uint32_t first_added = function->body->blocks.count;
    add_blocks(function, loops, routine);
    IrBuilder builder;
    ir_start(&builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        IrValue exit_value = 0;
        ir_begin_block(&builder);
        if (*index < first_added) {
            exit_value = ir_rewrite_block(&builder, *index, ir_copy, NULL);
        } else if (*index - first_added < loops.count) {
            build_skip(&builder, &loops.items[*index - first_added]);
        } else if (function->body->blocks.items[*index].exit == EXIT_BRANCH) {
            exit_value = known_build_attempt(&builder, routine);
        } else {
            known_build_return(&builder, routine);
        }
        ir_end_block(&builder, *index, exit_value);
    }
}
