/* Register liveness over the whole program, in two sweeps. The first finds what each function needs
 * whoever calls it; the second, what its callers need of it. Keeping them apart means that one
 * caller's interest in a register never makes other callers supply it. */
#include "summary/flow.h"
#include "summary/register_sets.h"
#include "summary/solver.h"

typedef struct {
    RegisterSet uses, offered, passes;
} Liveness;

static bool liveness_grow(Liveness *target, const Liveness *more)
{
    bool grew = registers_grow(&target->uses, more->uses);
    grew |= registers_grow(&target->offered, more->offered);
    grew |= registers_grow(&target->passes, more->passes);
    return grew;
}

/* One backward solution over a function. */
typedef struct {
    const Summaries *summaries;
    const Body *body;
    const LocalFacts *facts;
    Liveness on_return;
    Liveness *on_entry; /* For each node */
    Liveness restored;  /* Live after a restore, and so on entry to the function */
} Sweep;

static Liveness live_after(const Sweep *sweep, uint32_t index)
{
    Liveness live = {0};
    if (sweep->body->nodes.items[index].exit == EXIT_RETURN) {
        return sweep->on_return;
    }
    GRAPH_FOR_EACH(successor, &sweep->body->flow, index) {
        liveness_grow(&live, &sweep->on_entry[*successor]);
    }
    return live;
}

static void cross_site(const Sweep *sweep, const Node *node, Liveness *live)
{
    Behaviour site = site_behaviour(sweep->summaries, node);
    RegisterSet lost = registers_without(site.changes, site.passes);
    live->uses = registers_union(site.uses, registers_common(live->uses, site.passes));
    live->offered = registers_union(site.offered, registers_without(live->offered, lost));
    /* Code that we cannot see gets its arguments in the context and may leave them there. */
    live->passes = registers_common(live->passes, registers_union(site.passes, site.offered));
}

static void sweep_function(Sweep *sweep, Arena *scratch)
{
    const Body *body = sweep->body;
    sweep->on_entry = ARENA_NEW(scratch, Liveness, body->nodes.count);
    Flow flow = flow_start(scratch, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        const Node *node = &body->nodes.items[index];
        const NodeEffects *steps = &sweep->facts->nodes[index];
        Liveness live = live_after(sweep, index);
        if (node->site != SITE_NONE) {
            cross_site(sweep, node, &live);
        }
        liveness_grow(&sweep->restored,
                      &(Liveness){.uses = registers_common(live.uses, steps->restores),
                                  .offered = registers_common(live.offered, steps->restores),
                                  .passes = registers_common(live.passes, steps->restores)});
        live.uses = registers_union(steps->reads, registers_without(live.uses, steps->writes));
        live.offered = registers_without(live.offered, steps->writes);
        live.passes = registers_without(live.passes, steps->writes);
        if (liveness_grow(&sweep->on_entry[index], &live)) {
            flow_revisit_predecessors(&flow, index);
        }
    }
}

static Liveness inputs_of_function(Solver *solver, uint32_t index, Arena *scratch)
{
    const Summary *summary = &solver->summaries->items[index];
    const LocalFacts *facts = &solver->facts[index];
    Sweep sweep = {solver->summaries, &summary->body, facts, .on_return.passes = ALL_REGISTERS};
    sweep_function(&sweep, scratch);
    Liveness inputs = sweep.on_entry[0];

    liveness_grow(&inputs, &sweep.restored);
    liveness_grow(&inputs, &(Liveness){.uses = facts->reads_restored, .offered = facts->spills});
    if (summary->keeps_link) {
        registers_grow(&inputs.uses, registers_union(LINK_REGISTER, STACK_POINTER));
    }
    return inputs;
}

/* An indirect call offers whatever any possible target takes. Registers that the convention says
 * survive calls must also be fetched from further up, so those count as used. */
static Liveness inputs_of_any_target(const Solver *solver, uint32_t index)
{
    Liveness inputs = {0};
    GRAPH_FOR_EACH(target, &solver->calls, index) {
        const Behaviour *behaviour = &solver->summaries->items[*target].behaviour;
        registers_grow(&inputs.uses, behaviour->uses);
        registers_grow(&inputs.offered, registers_union(behaviour->uses, behaviour->offered));
    }
    /* The console's compiler does not in fact keep v14-v31 across calls. */
    RegisterSet scratch =
        registers_union(VOLATILE_REGISTERS, registers_range(PPC_V(14), PPC_V(31)));
    inputs.uses = registers_without(inputs.uses, registers_union(scratch, LINK_REGISTER));
    return inputs;
}

void solve_inputs(Solver *solver)
{
    Arena scratch = {0};
    for (uint32_t index = 0; index < solver->count; index++) {
        Behaviour *behaviour = &solver->summaries->items[index].behaviour;
        registers_grow(&behaviour->passes, registers_without(ALL_REGISTERS, behaviour->changes));
    }
    Agenda agenda = agenda_of_all(solver, CALLEES_FIRST);
    for (uint32_t index; agenda_take(&agenda, &index);) {
        Liveness inputs = index < solver->count ? inputs_of_function(solver, index, &scratch)
                                                : inputs_of_any_target(solver, index);
        Behaviour *behaviour = &solver->summaries->items[index].behaviour;
        Liveness known = {behaviour->uses, behaviour->offered, behaviour->passes};
        if (liveness_grow(&known, &inputs)) {
            *behaviour = (Behaviour){known.uses, known.offered, behaviour->changes, known.passes};
            GRAPH_FOR_EACH(caller, &solver->callers, index) {
                agenda_add(&agenda, *caller);
            }
        }
        arena_reset(&scratch);
    }
    arena_free(&scratch);
}

static void demand(const Solver *solver, Agenda *agenda, Summary *callee, RegisterSet wanted)
{
    if (registers_grow(&callee->demanded, registers_common(wanted, callee->behaviour.changes))) {
        agenda_add(agenda, (uint32_t)(callee - solver->summaries->items));
    }
}

/* The convention that returns a pair in r3 and r4 returns a long double in f1 and f2. */
static RegisterSet second_float_result(const Summaries *summaries)
{
    return registers_have(summaries->results, PPC_R(4)) ? registers_of(PPC_F(2)) : NO_REGISTERS;
}

/* What a callee leaves behind that is no argument of a later call. An unwind record shows that a
 * compiler made it, and so that it has no results but those of the convention. */
static RegisterSet leftovers(const Summaries *summaries, const Node *node)
{
    const Function *callee =
        node->site == SITE_DIRECT ? &summaries->program->functions.items[node->target] : NULL;
    if (!callee || callee->authority != AUTHORITY_PDATA || callee->is_funclet) {
        return NO_REGISTERS;
    }
    RegisterSet meant =
        registers_union(summaries->results, summaries->items[node->target].behaviour.passes);
    registers_grow(&meant, second_float_result(summaries));
    return registers_without(VOLATILE_REGISTERS, meant);
}

static void demand_of_callees(Solver *solver, Agenda *agenda, uint32_t index,
                              RegisterSet read_indirectly, Arena *scratch)
{
    const Summary *summary = &solver->summaries->items[index];
    Sweep sweep = {solver->summaries, &summary->body, &solver->facts[index],
                   .on_return.uses = summary->demanded};
    sweep_function(&sweep, scratch);
    ARRAY_FOR_EACH(node, &summary->body.postorder) {
        Summary *callee = site_callee(solver->summaries, &summary->body.nodes.items[*node]);
        if (callee) {
            Liveness live = live_after(&sweep, *node);
            /* An offered register is scratch to the host, but some indirect target may read it. */
            RegisterSet offered = registers_without(
                live.offered, leftovers(solver->summaries, &summary->body.nodes.items[*node]));
            RegisterSet wanted =
                registers_union(live.uses, registers_common(offered, read_indirectly));
            demand(solver, agenda, callee, registers_union(wanted, solver->summaries->resident));
        }
    }
}

void solve_demands(Solver *solver)
{
    Arena scratch = {0};
    Summary *summaries = solver->summaries->items;
    RegisterSet read_indirectly = {0};
    GRAPH_FOR_EACH(target, &solver->calls, solver->count + INDIRECT_ANY) {
        registers_grow(&read_indirectly, summaries[*target].behaviour.uses);
    }
    /* Code reads stale float and vector registers all the time, to fill some of their lanes or on
     * paths that are never taken, and storing them at every return would be dear. */
    RegisterSet scratch_floats =
        registers_union(registers_range(PPC_F(0), PPC_F(13)), registers_range(PPC_V(0), PPC_V(63)));
    scratch_floats = registers_without(scratch_floats, second_float_result(solver->summaries));
    read_indirectly = registers_without(read_indirectly, scratch_floats);
    Agenda agenda = agenda_of_all(solver, CALLERS_FIRST);
    for (uint32_t index; agenda_take(&agenda, &index);) {
        if (index >= solver->count) {
            GRAPH_FOR_EACH(target, &solver->calls, index) {
                demand(solver, &agenda, &summaries[*target], summaries[index].demanded);
            }
        } else if (graph_successors(&solver->calls, index).count > 0) {
            demand_of_callees(solver, &agenda, index, read_indirectly, &scratch);
            arena_reset(&scratch);
        }
    }
    arena_free(&scratch);
}
