/* Guesses which registers a function is meant to take and to return. Many more are live, as when a
 * variadic callee spills them all, and those cost least if they lie untouched in the context. A
 * wrong guess costs only speed. */
#include "interprocedural/solver.h"
#include "ppc/convention.h"

static RegisterSet site_results(const Arity *arities, const BasicBlock *block)
{
    bool is_known = block->site == SITE_DIRECT && arities[block->target].is_guest_code;
    return is_known ? arities[block->target].results : RESULT_REGISTERS;
}

/* Follows what has been set on purpose on every path, loops aside, and returns that which is so at
 * every return. With `tells_callees`, takes from their arguments what a call does not set. */
static RegisterSet follow_definitions(const Solver *solver, Arity *arities, uint32_t index,
                                      bool tells_callees, Arena *scratch)
{
    const LocalFacts *facts = &solver->facts[index];
    const Body *body = facts->body;
    RegisterSet *lacking = ARENA_NEW(scratch, RegisterSet, body->blocks.count), at_returns = {0};
    lacking[0] = registers_without(tells_callees ? arities[index].not_given : ALL_REGISTERS,
                                   arities[index].own_inputs);
    for (uint32_t rank = body->postorder.count; rank-- > 0;) {
        uint32_t position = body->postorder.items[rank];
        const BasicBlock *block = &body->blocks.items[position];
        RegisterSet unset = registers_without(lacking[position], facts->blocks[position].writes);
        if (block->site == SITE_DIRECT && tells_callees) {
            registers_grow(&arities[block->target].not_given, unset);
        }
        if (site_callee(solver->summaries, block)) {
            RegisterSet clobbered = site_effects(solver->summaries, block).clobbered;
            unset = registers_without(registers_union(unset, clobbered),
                                      registers_common(clobbered, site_results(arities, block)));
        }
        GRAPH_FOR_EACH(successor, &body->flow, position) {
            registers_grow(&lacking[*successor], unset);
        }
        registers_grow(&at_returns, block->exit == EXIT_RETURN ? unset : NO_REGISTERS);
    }
    return registers_without(RESULT_REGISTERS, at_returns);
}

const Arity *guess_arities(Solver *solver)
{
    Arity *arities = ARENA_NEW(&solver->arena, Arity, solver->count);
    Arena *scratch = &solver->workers->scratch;
    ARRAY_FOR_EACH(index, &solver->postorder) {
        Arity *arity = &arities[*index];
        arity->own_inputs = find_used_inputs(solver, *index, scratch);
        arity->results = follow_definitions(solver, arities, *index, false, scratch);
        arity->is_guest_code = !acts_as_import(solver_function(solver, *index));
        arena_reset(scratch);
    }
    for (uint32_t position = solver->count; position-- > 0;) {
        follow_definitions(solver, arities, solver->postorder.items[position], true, scratch);
        find_used_results(solver, solver->postorder.items[position], arities, scratch);
        arena_reset(scratch);
    }
    return arities;
}
