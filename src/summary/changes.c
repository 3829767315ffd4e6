/* What each function may leave changed. That depends on its frame, and what is known of a frame on
 * what the callees change. So frames are first analysed as if every callee restored what it should,
 * and the few functions whose callees turn out not to are analysed again. */
#include "summary/register_sets.h"
#include "summary/solver.h"

typedef struct {
    Solver *solver;
    Agenda agenda;
    Uint32Array pending; /* The functions whose frames are to be analysed */
    bool *is_pending;
} Spread;

static void analyze_frame(void *context, uint32_t position, uint32_t worker_index)
{
    const Spread *spread = context;
    Solver *solver = spread->solver;
    Worker *worker = &solver->workers[worker_index];
    const Summaries *summaries = solver->summaries;
    uint32_t index = spread->pending.items[position];
    Summary *summary = &summaries->items[index];
    Frame *frame = &solver->facts[index].frame;
    *frame = frame_analyze(summaries, &summaries->program->functions.items[index], &summary->body,
                           worker->decoder, &worker->scratch);
    summary->restored = frame->restored;
    facts_gather(solver, worker, index);
    arena_reset(&worker->scratch);
}

static void analyze_pending_frames(Spread *spread)
{
    parallel_for(spread->pending.count, analyze_frame, spread);
    ARRAY_FOR_EACH(index, &spread->pending) {
        spread->is_pending[*index] = false;
        agenda_add(&spread->agenda, *index);
    }
    spread->pending.count = 0;
}

static void make_pending(Spread *spread, uint32_t index)
{
    if (!spread->is_pending[index]) {
        spread->is_pending[index] = true;
        ARRAY_PUSH(&spread->solver->arena, &spread->pending, index);
    }
}

static RegisterSet changes_of_function(const Solver *solver, uint32_t index)
{
    const Summaries *summaries = solver->summaries;
    const LocalFacts *facts = &solver->facts[index];
    RegisterSet changes = facts->writes, after_restores = {0};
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

static void add_changes(Spread *spread, uint32_t index, RegisterSet changes)
{
    const Solver *solver = spread->solver;
    RegisterSet *known = &solver->summaries->items[index].behaviour.changes;
    RegisterSet added = registers_without(changes, *known);
    if (!registers_grow(known, added)) {
        return;
    }
    GRAPH_FOR_EACH(caller, &solver->callers, index) {
        if (*caller < solver->count) {
            agenda_add(&spread->agenda, *caller);
            if (registers_overlap(added, solver->facts[*caller].frame.relied_on)) {
                make_pending(spread, *caller);
            }
        }
    }
}

/* Spreads changes among `considered` to callers, and lists those that had relied on less. */
static void spread_changes(Spread *spread, RegisterSet considered)
{
    const Solver *solver = spread->solver;
    for (uint32_t index; agenda_take(&spread->agenda, &index);) {
        if (index >= solver->count) {
            continue;
        }
        add_changes(spread, index,
                    registers_common(changes_of_function(solver, index), considered));
        for (IndirectKind kind = 0; kind < INDIRECT_KIND_COUNT; kind++) {
            if (is_indirect_target(solver, index, kind)) {
                add_changes(spread, solver->count + kind,
                            solver->summaries->items[index].behaviour.changes);
            }
        }
    }
}

static void spread_from_everywhere(Spread *spread, RegisterSet considered)
{
    build_call_graph(spread->solver);
    spread->agenda = agenda_of_all(spread->solver, CALLEES_FIRST);
    spread_changes(spread, considered);
}

void solve_changes(Solver *solver)
{
    Spread spread = {solver, .is_pending = ARENA_NEW(&solver->arena, bool, solver->count)};
    RegisterSet restorable = registers_union(SAVED_REGISTERS, STACK_POINTER);
    spread_from_everywhere(&spread, registers_without(ALL_REGISTERS, restorable));
    for (uint32_t index = 0; index < solver->count; index++) {
        make_pending(&spread, index);
    }
    analyze_pending_frames(&spread);
    spread_from_everywhere(&spread, ALL_REGISTERS);
    while (spread.pending.count > 0) {
        while (spread.pending.count > 0) {
            analyze_pending_frames(&spread);
            spread_changes(&spread, ALL_REGISTERS);
        }
        /* Returns that have become indirect jumps are new edges. */
        spread_from_everywhere(&spread, ALL_REGISTERS);
    }
}
