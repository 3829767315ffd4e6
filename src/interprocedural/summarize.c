/* The order of work. */
#include "interprocedural/summarize.h"

#include "config/registers.h"
#include "interprocedural/solver.h"
#include "ppc/convention.h"

/* In instructions. The smallest game has ten times as many. */
enum { LARGEST_SMALL_PROGRAM = 30000 };

static RegisterSet find_context_registers(const Config *config)
{
    /* In a sealed build, host code gets these where it runs, and no other call needs them. */
    RegisterSet passed =
        config->sealed ? registers_union(ARGUMENT_REGISTERS, STACK_AND_LINK) : NO_REGISTERS;
    RegisterSet fixed = registers_union(registers_of(PPC_R(2)), registers_of(PPC_R(13)));
    return registers_union(fixed, registers_without(config_kept_registers(config), passed));
}

bool is_known_to_host(const Program *program, const Function *function)
{
    const Config *config = program->config;
    const ConfigFunction *entry = ARRAY_FIND(&config->functions, function->address);
    return (entry && entry->name) || acts_as_import(function) ||
           ARRAY_FIND(&config->shims, function->address) ||
           config_find_mention(config, function->name);
}

bool summary_is_overridable(const Program *program, const Function *function)
{
    return !program->config->sealed || is_known_to_host(program, function);
}

static void survey_function(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    Solver *solver = context;
    const Program *program = solver->summaries->program;
    const Function *function = solver_function(solver, index);
    Summary *summary = &solver->summaries->items[index];
    summary->overridable = summary_is_overridable(program, function);
    summary->is_copyable = !summary->overridable && function->kind == FUNCTION_ORDINARY &&
                           pass_runs(solver->summaries->passes, PASS_REGISTERS, function->address);
    /* A jump stub, or a lone b to one. */
    solver->spliced[index] =
        summary->is_copyable && function->forwards_to &&
        (function->is_stub || program_function_at(program, function->forwards_to)->is_stub) &&
        !ARRAY_FIND(&program->config->hooks, function->address);
}

static void build_body(void *context, uint32_t index, uint32_t worker_index)
{
    Solver *solver = context;
    Worker *worker = &solver->workers[worker_index];
    const Summaries *summaries = solver->summaries;
    const Function *function = solver_function(solver, index);
    Summary *summary = &summaries->items[index];
    bool inlines = pass_runs(summaries->passes, PASS_INLINE, function->address);
    summary->body = body_build(&worker->lasting, &worker->scratch, summaries->program, function,
                               inlines ? solver->spliced : NULL);
    arena_reset(&worker->scratch);
    unsigned flags = summary->body.instruction_flags;
    summary->reach =
        (flags & (PPC_SCALAR_MODE | PPC_SETS_FLOAT_MODE | PPC_READS_FPSCR) ? REACHES_SCALAR_MODE
                                                                           : 0) |
        (flags & PPC_VECTOR_MODE ? REACHES_VECTOR_MODE : 0) |
        (flags & PPC_SETS_FLOAT_MODE ? REACHES_MODE_SETTING : 0);
}

/* What the instructions alone tell, and the lifter needs. */
static void survey_instructions(Solver *solver)
{
    Summaries *summaries = solver->summaries;
    uint64_t size = 0;
    unsigned flags = 0;
    for (uint32_t index = 0; index < solver->count; index++) {
        size += summaries->items[index].body.steps.count;
        flags |= summaries->items[index].body.instruction_flags;
    }
    summaries->is_small = size <= LARGEST_SMALL_PROGRAM;
    summaries->is_32_bit = !(flags & PPC_READS_UPPER_WORD);
    for (uint32_t index = 0; index < solver->count; index++) {
        Summary *summary = &summaries->items[index];
        summary->tracks_float_status |=
            (summaries->is_small ? flags : summary->body.instruction_flags) & PPC_READS_FPSCR;
        GRAPH_FOR_EACH(callee, &solver->calls, index) {
            const Function *target = solver_function(solver, *callee);
            target = target->is_stub ? program_destination(summaries->program, target) : target;
            Summary *other = &summaries->items[target - summaries->program->functions.items];
            summary->tracks_float_status |= other->body.instruction_flags & PPC_READS_FPSCR;
            other->tracks_float_status |= summary->body.instruction_flags & PPC_READS_FPSCR;
        }
    }
}

typedef struct {
    Solver *solver;
    const uint32_t *members;
} Wave;

static void summarize_first(void *context, uint32_t position, uint32_t worker)
{
    const Wave *wave = context;
    uint32_t index = wave->members[position];
    wave->solver->facts[index].is_stale = true;
    update_function(wave->solver, &wave->solver->workers[worker], index);
}

static void tell_caller(Solver *solver, uint32_t caller, RegisterSet clobbered)
{
    LocalFacts *facts = &solver->facts[caller];
    RegisterSet followed = registers_union(registers_range(PPC_R(0), PPC_R(31)), LINK_REGISTER);
    registers_grow(&followed, registers_common(facts->frame.preserved, facts->written));
    facts->is_stale |= registers_overlap(clobbered, followed);
    agenda_add(solver, &solver->upward, caller);
    agenda_add(solver, &solver->downward, caller);
}

/* Functions that are equally far from the leaves do not wait for each other. A call that closes a
 * cycle is taken to clobber what the convention lets it, until more is known. */
static void summarize_in_waves(Solver *solver)
{
    enum { FEWEST_FOR_THREADS = 16 };
    uint32_t *heights = ARENA_NEW(&solver->arena, uint32_t, solver->count);
    EdgeArray edges = {0}, closing = {0};
    ARRAY_FOR_EACH(index, &solver->postorder) {
        uint32_t height = 1;
        GRAPH_FOR_EACH(callee, &solver->calls, *index) {
            height = MAXIMUM(height, heights[*callee] + 1);
            if (!heights[*callee]) {
                solver->summaries->items[*callee].effects =
                    (Effects){.clobbered = VOLATILE_REGISTERS,
                              .clobbered_words = general_registers(VOLATILE_REGISTERS)};
                ARRAY_PUSH(&solver->arena, &closing, (Edge){*index, *callee});
            }
        }
        heights[*index] = height;
        ARRAY_PUSH(&solver->arena, &edges, (Edge){height - 1, *index});
    }
    Graph waves = graph_from_edges(&solver->arena, solver->count, &edges);
    for (uint32_t height = 0; height < solver->count; height++) {
        Uint32Array members = graph_successors(&waves, height);
        Wave wave = {solver, members.items};
        for (uint32_t i = 0; members.count < FEWEST_FOR_THREADS && i < members.count; i++) {
            summarize_first(&wave, i, 0);
        }
        if (members.count >= FEWEST_FOR_THREADS) {
            parallel_for(members.count, summarize_first, &wave);
        }
    }
    ARRAY_FOR_EACH(call, &closing) {
        RegisterSet clobbered = solver->summaries->items[call->to].effects.clobbered;
        tell_caller(solver, call->from, registers_without(clobbered, VOLATILE_REGISTERS));
    }
}

static void tell_callers(Solver *solver, uint32_t index, Growth growth)
{
    if (index < solver->count) {
        GRAPH_FOR_EACH(caller, &solver->callers, index) {
            tell_caller(solver, *caller, growth.clobbered);
        }
        for (Targets kind = 0; kind < TARGETS_COUNT; kind++) {
            if (is_possible_target(solver, index, kind)) {
                agenda_add(solver, &solver->upward, solver->count + kind);
                agenda_add(solver, &solver->downward, solver->count + kind);
            }
        }
        return;
    }
    /* Every indirect call has allowed for these from the start. */
    RegisterSet clobbered = registers_without(growth.clobbered, VOLATILE_REGISTERS);
    ARRAY_FOR_EACH(caller, &solver->postorder) {
        if (solver->facts[*caller].calls[index - solver->count]) {
            tell_caller(solver, *caller, clobbered);
        }
    }
}

static void solve_upward(Solver *solver)
{
    for (uint32_t index; agenda_take(&solver->upward, &index);) {
        bool is_function = index < solver->count;
        if (is_function && solver->facts[index].is_stale) {
            agenda_add(solver, &solver->downward, index);
        }
        Growth growth = is_function ? update_function(solver, solver->workers, index)
                                    : update_targets(solver, index - solver->count);
        if (growth.any) {
            tell_callers(solver, index, growth);
        }
    }
}

static void misalign(Solver *solver, uint32_t index)
{
    Summary *summary = &solver->summaries->items[index];
    if (!summary->has_unaligned_stack) {
        summary->has_unaligned_stack = true;
        agenda_add(solver, &solver->downward, index);
        if (index < solver->count) {
            solver->facts[index].is_stale = true;
            agenda_add(solver, &solver->upward, index);
        }
    }
}

static void hand_down_to_targets(Solver *solver, Targets kind)
{
    const Summary *targets = solver_targets(solver, kind);
    for (uint32_t index = 0; index < solver->count; index++) {
        /* No entry could check this for its caller, so even one that nothing names provides. */
        add_live_out(solver, index, targets->live_out);
        if (targets->has_unaligned_stack && is_possible_target(solver, index, kind)) {
            misalign(solver, index);
        }
    }
}

static void hand_down(Solver *solver, uint32_t index)
{
    const Summary *summary = &solver->summaries->items[index];
    const LocalFacts *facts = &solver->facts[index];
    /* An override may call the original, and read what that leaves. */
    add_live_out(solver, index,
                 summary->overridable ? host_arguments(solver->summaries) : NO_REGISTERS);
    find_outputs(solver, index, &solver->workers->scratch);
    arena_reset(&solver->workers->scratch);
    if (summary->has_unaligned_stack || facts->frame.misaligns_stack) {
        ARRAY_FOR_EACH(block, &facts->body->blocks) {
            const Summary *callee = site_callee(solver->summaries, block);
            if (callee) {
                misalign(solver, (uint32_t)(callee - solver->summaries->items));
            }
        }
    }
}

static void solve(Solver *solver)
{
    Summaries *summaries = solver->summaries;
    for (uint32_t index = 0; index < solver->count; index++) {
        solver->stores_links |=
            solver->facts[index].frame.reads_callee_link && summaries->is_32_bit;
        solver->computes_targets |= solver->facts[index].computes_target;
    }
    solver->has_collector = find_collector(solver);
    solver->fills_buffers = solver->has_collector || !summaries->program->config->fast_setjmp;
    ARRAY_FOR_EACH(index, &solver->postorder) {
        if (solver->has_collector || solver->stores_links) {
            agenda_add(solver, &solver->upward, *index);
        }
    }
    for (uint32_t position = solver->count + TARGETS_COUNT; position-- > 0;) {
        bool is_function = position < solver->count;
        agenda_add(solver, &solver->downward,
                   is_function ? solver->postorder.items[position] : position);
        if (!is_function) {
            agenda_add(solver, &solver->upward, position);
        }
    }
    do {
        solve_upward(solver);
        for (uint32_t index; agenda_take(&solver->downward, &index);) {
            if (index < solver->count) {
                hand_down(solver, index);
            } else {
                hand_down_to_targets(solver, index - solver->count);
            }
        }
    } while (solver->upward.queue.count || solver->upward.costly.count);
    for (uint32_t index = 0; index < solver->count; index++) {
        summaries->has_wide_link |= solver->facts[index].sets_wide_link;
    }
}

const Summaries *summarize(Arena *arena, const Program *program, const PassSelection *passes)
{
    uint32_t count = program->functions.count;
    Summaries *summaries = ARENA_NEW(arena, Summaries, 1);
    *summaries =
        (Summaries){.program = program,
                    .passes = passes,
                    .items = ARENA_NEW(arena, Summary, count + TARGETS_COUNT),
                    .has_host_code = program->config->path || program->config->mentions.count ||
                                     program->image->is_library,
                    .in_context = find_context_registers(program->config)};
    Solver solver = {.summaries = summaries, .count = count};
    solver.facts = ARENA_NEW(&solver.arena, LocalFacts, count);
    solver.by_funclets = ARENA_NEW(&solver.arena, StackAccess, count);
    solver.spliced = ARENA_NEW(&solver.arena, bool, count);
    parallel_for(count, survey_function, &solver);
    parallel_for(count, build_body, &solver);
    build_call_graph(&solver);
    survey_instructions(&solver);
    for (Targets kind = 0; kind < TARGETS_COUNT; kind++) {
        solver_targets(&solver, kind)->effects.clobbered = VOLATILE_REGISTERS;
    }
    summarize_in_waves(&solver);
    watch_funclets(&solver);
    solve(&solver);
    choose_signatures(&solver);
    plan_entry_checks(arena, &solver);

    for (uint32_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        arena_adopt(arena, &solver.workers[worker].lasting);
        arena_free(&solver.workers[worker].temporary);
        arena_free(&solver.workers[worker].scratch);
    }
    arena_free(&solver.arena);
    return summaries;
}
