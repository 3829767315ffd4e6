/* The order of work, and what functions reach, which simply adds up from callees to callers. */
#include "summary/inlining.h"
#include "summary/register_sets.h"
#include "summary/solver.h"

static RegisterSet resident_registers(const Config *config)
{
    RegisterSet resident = registers_union(registers_of(PPC_R(2)), registers_of(PPC_R(13)));
    if (config->sealed) {
        /* Host points get these whether or not they are mentioned. */
        RegisterSet anyway = registers_union(ARGUMENT_REGISTERS, STACK_AND_LINK);
        return registers_union(resident, registers_without(config->mentioned_registers, anyway));
    }
    /* Host code gets what it mentions despite the flags. XenonRecomp's context has no SAT bit. */
    RegisterSet absent = config->local_registers;
    registers_add(&absent, PPC_SATURATED);
    absent = registers_without(absent, config->mentioned_registers);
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
    Solver *solver = context;
    const Summaries *summaries = solver->summaries;
    solver->inlined_lengths[index] =
        summaries->items[index].overridable
            ? UINT32_MAX
            : inlined_length(summaries->program, &summaries->program->functions.items[index]);
}

static void build_body(void *context, uint32_t index, uint32_t worker_index)
{
    Solver *solver = context;
    Worker *worker = &solver->workers[worker_index];
    const Summaries *summaries = solver->summaries;
    const Function *function = &summaries->program->functions.items[index];
    bool inlines = pass_runs(summaries->passes, PASS_INLINE, function->address);
    summaries->items[index].body =
        body_build(&worker->lasting, &worker->scratch, summaries->program, function,
                   inlines ? solver->inlined_lengths : NULL);
    facts_gather(solver, worker, index);
    arena_reset(&worker->scratch);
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
                const Function *functions = summaries->program->functions.items;
                const Function *target = &functions[node->target];
                target = target->is_stub ? program_destination(summaries->program, target) : target;
                Summary *callee = &summaries->items[target - functions];
                summary->tracks_float_status |= callee->reads_float_status;
                callee->tracks_float_status |= summary->reads_float_status;
            }
        }
    }
    Agenda agenda = agenda_of_all(solver, CALLEES_FIRST);
    for (uint32_t index; agenda_take(&agenda, &index);) {
        GRAPH_FOR_EACH(caller, &solver->callers, index) {
            if (summaries->items[index].reach & ~summaries->items[*caller].reach) {
                summaries->items[*caller].reach |= summaries->items[index].reach;
                agenda_add(&agenda, *caller);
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

static void find_unaligned_stacks(Solver *solver)
{
    Summary *summaries = solver->summaries->items;
    Agenda agenda = agenda_of_all(solver, CALLERS_FIRST);
    for (uint32_t index; agenda_take(&agenda, &index);) {
        if (summaries[index].has_unaligned_stack ||
            (index < solver->count && solver->facts[index].frame.misaligns_stack)) {
            GRAPH_FOR_EACH(callee, &solver->calls, index) {
                if (!summaries[*callee].has_unaligned_stack) {
                    summaries[*callee].has_unaligned_stack = true;
                    agenda_add(&agenda, *callee);
                }
            }
        }
    }
}

const Summaries *summarize(Arena *arena, const Program *program, const PassSelection *passes)
{
    uint32_t count = program->functions.count;
    Summaries *summaries = ARENA_NEW(arena, Summaries, 1);
    *summaries = (Summaries){.program = program,
                             .passes = passes,
                             .items = ARENA_NEW(arena, Summary, count + INDIRECT_KIND_COUNT),
                             .resident = resident_registers(program->config),
                             .results = RESULT_REGISTERS,
                             .is_32_bit = is_32_bit(program)};
    if (summaries->is_32_bit || program->image->format == IMAGE_ELF) {
        registers_add(&summaries->results, PPC_R(4)); /* The low half of a 64-bit result */
    }
    mark_overridable(summaries);

    Solver solver = {.summaries = summaries, .count = count};
    solver.facts = ARENA_NEW(&solver.arena, LocalFacts, count);
    solver.inlined_lengths = ARENA_NEW(&solver.arena, uint32_t, count);
    for (uint32_t worker = 0; worker < parallel_worker_count(); worker++) {
        solver.workers[worker].decoder = ARENA_NEW(&solver.arena, StepDecoder, 1);
    }
    parallel_for(count, measure_for_inlining, &solver);
    parallel_for(count, build_body, &solver);
    solve_changes(&solver);
    solve_reach(&solver);
    find_unaligned_stacks(&solver);
    solve_inputs(&solver);
    solve_demands(&solver);
    choose_conventions(arena, &solver);

    for (uint32_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        arena_adopt(arena, &solver.workers[worker].lasting);
        arena_free(&solver.workers[worker].temporary);
        arena_free(&solver.workers[worker].scratch);
    }
    arena_free(&solver.arena);
    return summaries;
}
