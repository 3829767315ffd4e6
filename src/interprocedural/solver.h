/* What the steps of summarize() share. */
#pragma once
#include "base/parallel.h"
#include "frame/exposure.h"

/* A block's IR up to its site, boiled down for data flow. */
typedef struct {
    RegisterSet reads;    /* Before writing them */
    RegisterSet writes;   /* Those below included */
    RegisterSet restores; /* They get back their values on entry */
    /* General registers that get LR or the condition register as on entry, on the way to a slot or
     * back. Like a restore, that counts as a read only if the register is live afterwards. */
    uint32_t link_holders, condition_holders;
} BlockFacts;

/* What one function does by itself. It is all that is kept of its IR. */
typedef struct {
    const Body *body; /* As the frame analysis has left it */
    BlockFacts *blocks;
    Frame frame;             /* Without what it has for each value */
    RegisterSet written;     /* On the way to a return */
    RegisterSet entry_reads; /* Spilled as variadic arguments, or read from their save slots */
    RegisterSet packed_conditions; /* The incoming bits that its mfcr may copy */
    bool calls[TARGETS_COUNT];
    bool sets_wide_link;
    bool computes_target; /* Of an indirect call, by arithmetic */
    bool is_stale;        /* Something that the frame analysis relied on has changed */
} LocalFacts;

typedef struct {
    Arena lasting;   /* Goes with the summaries */
    Arena temporary; /* Dropped when they are done */
    Arena scratch;   /* Dropped after each function */
} Worker;

/* The summaries that are still to be looked at. */
typedef struct {
    Worklist queue;
    Worklist costly; /* These wait for the others, or a hub would be redone for each callee */
} Agenda;

typedef struct {
    Summaries *summaries;
    uint32_t count; /* Of functions; the summaries of Targets follow them */
    LocalFacts *facts;
    bool *spliced;            /* For body_build */
    Graph calls, callers;     /* The direct ones */
    Graph funclets;           /* Those that each function's exception tables name */
    StackAccess *by_funclets; /* For each function, what its funclets do to the stack */
    Uint32Array postorder;    /* Callees first */
    Agenda upward;            /* Those whose callees have changed */
    Agenda downward;          /* Those whose callers have */
    bool has_collector;       /* The program looks for pointers in the stacks */
    bool fills_buffers;       /* A buffer of setjmp gets the registers of all callers */
    bool stores_links;        /* It looks for return addresses that its callees have left */
    bool computes_targets;    /* So an indirect call is likely to reach one that nothing names */
    Arena arena;              /* Dropped when the summaries are done */
    Worker workers[PARALLEL_MAX_WORKERS];
} Solver;

static inline const Function *solver_function(const Solver *solver, uint32_t index)
{
    return &solver->summaries->program->functions.items[index];
}

static inline Summary *solver_targets(const Solver *solver, Targets kind)
{
    return &solver->summaries->items[solver->count + kind];
}

static inline bool solver_has_caller(const Solver *solver, uint32_t index)
{
    return graph_successors(&solver->callers, index).count;
}

/* In summarize.c. Whether the host's code or the configuration names it. */
bool is_known_to_host(const Program *program, const Function *function);

/* In agenda.c. */
void build_call_graph(Solver *solver);
void agenda_add(const Solver *solver, Agenda *agenda, uint32_t index);
/* False when it is empty. */
bool agenda_take(Agenda *agenda, uint32_t *index);

/* In facts.c. Lifts the function and analyses its frame. */
void facts_gather(Solver *solver, Worker *worker, uint32_t index);

/* What has changed in a summary, as far as its callers care. */
typedef struct {
    bool any;
    RegisterSet clobbered; /* Newly */
} Growth;

/* In effects.c. Brings a function's summary up to date with those of its callees. */
Growth update_function(Solver *solver, Worker *worker, uint32_t index);
Growth effects_grow(Effects *effects, const Effects *more);

/* In registers.c. The first fills in `live_in`, `forwarded` and `surviving`. The second adds to
 * the `live_out` of the callees. */
void find_inputs(const Solver *solver, uint32_t index, Effects *effects, Arena *scratch);
void find_outputs(Solver *solver, uint32_t index, Arena *scratch);
void add_live_out(Solver *solver, uint32_t index, RegisterSet live);

/* Only guides the choice of a signature. */
typedef struct {
    RegisterSet own_inputs;   /* Its own instructions read these */
    RegisterSet not_given;    /* Some caller does not set these for it */
    RegisterSet results;      /* It sets these on every path */
    RegisterSet used_results; /* Some caller reads these afterwards */
    bool is_guest_code;       /* And `results` is known */
} Arity;

/* The first gives the registers that the function reads itself or passes on by value, as far as
 * signatures have been chosen. The second adds to the `used_results` of the callees. */
RegisterSet find_used_inputs(const Solver *solver, uint32_t index, Arena *scratch);
void find_used_results(const Solver *solver, uint32_t index, Arity *arities, Arena *scratch);

/* In arity.c. One for each function. */
const Arity *guess_arities(Solver *solver);

/* In targets.c. */
bool is_possible_target(const Solver *solver, uint32_t index, Targets kind);
Growth update_targets(Solver *solver, Targets kind);
/* Has each function that asks more of an indirect caller than those give check who calls it. */
void plan_entry_checks(Arena *arena, Solver *solver);

/* In funclets.c. Fills in `by_funclets`. */
void watch_funclets(Solver *solver);

/* In collectors.c. Whether the program holds a garbage collector that scans stacks. */
bool find_collector(const Solver *solver);

/* In signatures.c. Needs all the rest. */
void choose_signatures(Solver *solver);
