/* The order of work, and the facts that simply add up from callees to callers. */
#include "base/parallel.h"
#include "summary/inlining.h"
#include "summary/register_sets.h"
#include "summary/solver.h"

enum { INDIRECT_SUMMARIES = 2 };

typedef struct {
    Arena lasting, temporary, scratch;
    StepDecoder *decoder;
} WorkerArenas;

typedef struct {
    Solver solver;
    WorkerArenas workers[PARALLEL_MAX_WORKERS];
    uint32_t *inlined_lengths;
    Uint32Array pending; /* The functions whose frames are to be analysed */
} Work;

static RegisterSet resident_registers(const Config *config)
{
    RegisterSet resident = registers_union(registers_of(PPC_R(2)), registers_of(PPC_R(13)));
    if (config->sealed) {
        /* Host points get these whether or not they are mentioned. */
        RegisterSet anyway = registers_union(ARGUMENT_REGISTERS, STACK_AND_LINK);
        return registers_union(resident, registers_without(config->mentioned_registers, anyway));
    }
    /* XenonRecomp's context has no SAT bit, so host code that wants it has to mention it. */
    RegisterSet absent = config->local_registers;
    if (!registers_have(config->mentioned_registers, PPC_SATURATED)) {
        registers_add(&absent, PPC_SATURATED);
    }
    return registers_union(resident, registers_without(ALL_REGISTERS, absent));
}

static bool is_32_bit(const Program *program)
{

    ARRAY_FOR_EACH(function, &program->functions) {
        ARRAY_FOR_EACH(block, &function->blocks) {
            for (uint32_t address = block->start; address != block->end; address += 4) {
                if (instruction_at(program, address).flags & PPC_READS_UPPER_WORD) {
                    return false;
                }
            }
        }
    }
    return true;
}

bool summary_is_overridable(const Program *program, const Function *function)
{
    const Config *config = program->config;
    const ConfigFunction *entry = ARRAY_FIND(&config->functions, function->address);
    return !config->sealed || (entry && entry->name) || function->kind == FUNCTION_IMPORT ||
           function->switches_fibers || ARRAY_FIND(&config->shims, function->address) ||
           config_find_mention(config, function->name);
}

static void mark_overridable(Summaries *summaries)
{
    const Program *program = summaries->program;
    for (uint32_t index = 0; index < program->functions.count; index++) {
        summaries->items[index].overridable =
            summary_is_overridable(program, &program->functions.items[index]);
    }
}

static void measure_for_inlining(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    Work *work = context;
    const Summaries *summaries = work->solver.summaries;
    work->inlined_lengths[index] =
        summaries->items[index].overridable
            ? UINT32_MAX
            : inlined_length(summaries->program, &summaries->program->functions.items[index]);
}

static void build_body(void *context, uint32_t index, uint32_t worker)
{
    Work *work = context;
    WorkerArenas *arenas = &work->workers[worker];
    const Summaries *summaries = work->solver.summaries;
    const Function *function = &summaries->program->functions.items[index];
    Summary *summary = &summaries->items[index];
    summary->body = body_build(&arenas->lasting, &arenas->scratch, summaries->program, function,
                               pass_runs(summaries->passes, PASS_INLINE, function->address)
                                   ? work->inlined_lengths
                                   : NULL);
    facts_gather(&arenas->temporary, arenas->decoder, summaries->program, summary,
                 &work->solver.facts[index]);
    arena_reset(&arenas->scratch);
}

static void analyze_frame(void *context, uint32_t position, uint32_t worker)
{
    Work *work = context;
    WorkerArenas *arenas = &work->workers[worker];
    const Summaries *summaries = work->solver.summaries;
    uint32_t index = work->pending.items[position];
    Summary *summary = &summaries->items[index];
    LocalFacts *facts = &work->solver.facts[index];
    facts->frame = frame_analyze(summaries, &summaries->program->functions.items[index],
                                 &summary->body, arenas->decoder, &arenas->scratch);
    summary->restored = facts->frame.restored;
    facts_gather(&arenas->temporary, arenas->decoder, summaries->program, summary, facts);
    arena_reset(&arenas->scratch);
}

static void build_call_graph(Solver *solver)
{
    const Summaries *summaries = solver->summaries;
    const Program *program = summaries->program;
    uint32_t total = solver->count + INDIRECT_SUMMARIES;
    /* For each callee, one more than its latest caller. */
    uint32_t *called_by = ARENA_NEW(&solver->arena, uint32_t, total);
    EdgeArray edges = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_FOR_EACH(node, &summaries->items[index].body.nodes) {
            const Summary *callee = site_callee(summaries, node);
            uint32_t target = callee ? (uint32_t)(callee - summaries->items) : 0;
            if (callee && called_by[target] != index + 1) {
                called_by[target] = index + 1;
                ARRAY_PUSH(&solver->arena, &edges, (Edge){index, target});
            }
        }
    }
    for (uint32_t index = 0; index < solver->count; index++) {
        const Function *function = &program->functions.items[index];
        if (function->kind != FUNCTION_ORDINARY) {
            continue;
        }
        bool pops_frame = registers_have(solver->facts[index].writes, PPC_R(1)) &&
                          !registers_have(solver->facts[index].frame.preserved, PPC_R(1));
        if (function->address_taken && !pops_frame) {
            ARRAY_PUSH(&solver->arena, &edges, (Edge){solver->count, index});
        }
        if (function->address_taken || function->is_funclet) {
            ARRAY_PUSH(&solver->arena, &edges, (Edge){solver->count + 1, index});
        }
    }
    solver->calls = graph_from_edges(&solver->arena, total, &edges);
    solver->callers = graph_reversed(&solver->arena, &solver->calls);
    solver->postorder = graph_postorder(&solver->arena, &solver->calls, total);
}

Worklist solver_worklist(Solver *solver, bool callees_first)
{
    uint32_t count = solver->postorder.count;
    Worklist worklist = worklist_create(&solver->arena, count);
    for (uint32_t i = 0; i < count; i++) {
        worklist_add(&worklist, solver->postorder.items[callees_first ? i : count - 1 - i]);
    }
    return worklist;
}

static RegisterSet changes_of(const Solver *solver, uint32_t index)
{
    const Summaries *summaries = solver->summaries;
    RegisterSet changes = {0};
    if (index >= solver->count) {
        GRAPH_FOR_EACH(target, &solver->calls, index) {
            registers_grow(&changes, summaries->items[*target].behaviour.changes);
        }
        return changes;
    }
    const LocalFacts *facts = &solver->facts[index];
    RegisterSet after_restores = {0};
    changes = facts->writes;
    ARRAY_FOR_EACH(node, &summaries->items[index].body.nodes) {
        if (node->site != SITE_NONE && node->reaches_return) {
            registers_grow(node->is_tail ? &after_restores : &changes,
                           site_behaviour(summaries, node).changes);
        }
    }
    /* A function that returns does so to the address in LR, so LR is as it was. */
    changes = registers_union(registers_without(changes, facts->frame.preserved), after_restores);
    return registers_without(changes, LINK_REGISTER);
}

/* Spreads changes among `considered` to callers, and lists those that had relied on less. */
static void spread_changes(Work *work, RegisterSet considered)
{
    Solver *solver = &work->solver;
    bool *listed = ARENA_NEW(&solver->arena, bool, solver->count);
    work->pending.count = 0;
    Worklist worklist = solver_worklist(solver, true);
    for (uint32_t index; worklist_take(&worklist, &index);) {
        RegisterSet *changes = &solver->summaries->items[index].behaviour.changes;
        RegisterSet added =
            registers_without(registers_common(changes_of(solver, index), considered), *changes);
        if (!registers_grow(changes, added)) {
            continue;
        }
        GRAPH_FOR_EACH(caller, &solver->callers, index) {
            worklist_add(&worklist, *caller);
            if (*caller < solver->count && !listed[*caller] &&
                registers_overlap(added, solver->facts[*caller].frame.relied_on)) {
                listed[*caller] = true;
                ARRAY_PUSH(&solver->arena, &work->pending, *caller);
            }
        }
    }
}

/* Frames are first analysed as if every callee restored what it should. The few functions whose
 * callees turn out not to are then analysed again. */
static void solve_changes(Work *work)
{
    Solver *solver = &work->solver;
    RegisterSet restorable = registers_union(SAVED_REGISTERS, STACK_POINTER);
    build_call_graph(solver);
    spread_changes(work, registers_without(ALL_REGISTERS, restorable));
    work->pending.count = 0;
    for (uint32_t index = 0; index < solver->count; index++) {
        ARRAY_PUSH(&solver->arena, &work->pending, index);
    }
    while (work->pending.count > 0) {
        parallel_for(work->pending.count, analyze_frame, work);
        build_call_graph(solver);
        spread_changes(work, ALL_REGISTERS);
    }
}

static void solve_reach(Solver *solver)
{
    Summaries *summaries = solver->summaries;
    for (uint32_t index = 0; index < solver->count; index++) {
        Summary *summary = &summaries->items[index];
        summary->reach |= solver->facts[index].frame.walks_stack ? REACHES_STACK_WALK : 0;
        summary->tracks_float_status |= summary->reads_float_status;
        ARRAY_FOR_EACH(node, &summary->body.nodes) {
            summary->reach |= site_reach(summaries, node);
            if (node->site == SITE_DIRECT) {
                Summary *callee = &summaries->items[node->target];
                summary->tracks_float_status |= callee->reads_float_status;
                callee->tracks_float_status |= summary->reads_float_status;
            }
        }
    }
    Worklist worklist = solver_worklist(solver, true);
    for (uint32_t index; worklist_take(&worklist, &index);) {
        GRAPH_FOR_EACH(caller, &solver->callers, index) {
            if (summaries->items[index].reach & ~summaries->items[*caller].reach) {
                summaries->items[*caller].reach |= summaries->items[index].reach;
                worklist_add(&worklist, *caller);
            }
        }
    }
    /* Host code may walk the stack too, unless the user has given up the link register. */
    bool skips_link = registers_have(summaries->program->config->local_registers, PPC_LR);
    unsigned readers = skips_link ? REACHES_STACK_WALK : REACHES_STACK_WALK | REACHES_HOST;
    for (uint32_t index = 0; index < solver->count; index++) {
        Summary *summary = &summaries->items[index];
        summary->keeps_link = registers_have(summary->restored, PPC_LR) && summary->reach & readers;
    }
}

const Summaries *summarize(Arena *arena, const Program *program, const PassSelection *passes)
{
    uint32_t count = program->functions.count;
    Summaries *summaries = ARENA_NEW(arena, Summaries, 1);
    *summaries = (Summaries){.program = program,
                             .passes = passes,
                             .items = ARENA_NEW(arena, Summary, count + INDIRECT_SUMMARIES),
                             .resident = resident_registers(program->config),
                             .results = RESULT_REGISTERS,
                             .is_32_bit = is_32_bit(program)};
    if (summaries->is_32_bit || program->image->format == IMAGE_ELF) {
        registers_add(&summaries->results, PPC_R(4)); /* The low half of a 64-bit result */
    }
    mark_overridable(summaries);

    Work work = {.solver = {.summaries = summaries, .count = count}};
    Solver *solver = &work.solver;
    solver->facts = ARENA_NEW(&solver->arena, LocalFacts, count);
    work.inlined_lengths = ARENA_NEW(&solver->arena, uint32_t, count);
    for (uint32_t worker = 0; worker < parallel_worker_count(); worker++) {
        work.workers[worker].decoder = ARENA_NEW(&solver->arena, StepDecoder, 1);
    }
    parallel_for(count, measure_for_inlining, &work);
    parallel_for(count, build_body, &work);
    solve_changes(&work);
    solve_reach(solver);
    solve_inputs(solver);
    solve_demands(solver);
    choose_conventions(arena, solver);

    for (uint32_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        arena_adopt(arena, &work.workers[worker].lasting);
        arena_free(&work.workers[worker].temporary);
        arena_free(&work.workers[worker].scratch);
    }
    arena_free(&solver->arena);
    return summaries;
}
