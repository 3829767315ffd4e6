/* Follows control flow from the entries. The word after a call is explored only once the callee
 * is seen to reach a return, so what follows a call that never returns is not taken for code. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"
#include "analysis/phases.h"
#include "analysis/tracker.h"
#include "analysis/trial.h"

typedef struct {
    uint32_t address;
    Tracker *tracker; /* Null at the start of a function */
} Task;

typedef struct {
    uint32_t dispatch, target;
} DoubtfulCase;

struct Discovery {
    ARRAY(Task) tasks;
    Uint32Array unresolved, unguarded; /* Dispatches */
    ARRAY(DoubtfulCase) doubtful_cases;
    Uint32Array returning;
    Uint32Array returned_calls;
    Map waiting_indices; /* By the address of the call */
    ARRAY(Tracker *) waiting;
    ARRAY(Tracker *) spare_trackers;
};

static Tracker *copy_tracker(CodeGraph *graph, const Tracker *tracker)
{
    Discovery *discovery = graph->discovery;
    Tracker *copy = discovery->spare_trackers.count ? ARRAY_POP(&discovery->spare_trackers)
                                                    : ARENA_NEW(&graph->scratch, Tracker, 1);
    *copy = *tracker;
    return copy;
}

static void release_tracker(CodeGraph *graph, Tracker *tracker)
{
    ARRAY_PUSH(&graph->scratch, &graph->discovery->spare_trackers, tracker);
}

static void add_task(CodeGraph *graph, uint32_t address, const Tracker *tracker)
{
    if (!graph_has(graph, address, MARK_CODE)) {
        Task task = {address, tracker ? copy_tracker(graph, tracker) : NULL};
        ARRAY_PUSH(&graph->scratch, &graph->discovery->tasks, task);
    }
}

/* Spreads the news backwards, and wakes the calls that waited for it. */
static void mark_returning(CodeGraph *graph, uint32_t start)
{
    Discovery *discovery = graph->discovery;
    ARRAY_PUSH(&graph->scratch, &discovery->returning, start);
    while (discovery->returning.count) {
        for (uint32_t address = ARRAY_POP(&discovery->returning);
             !graph_has(graph, address, MARK_RETURNS | MARK_NO_RETURN); address -= 4) {
            graph_mark(graph, address, MARK_RETURNS);
            GRAPH_FOR_EACH_EDGE(edge, graph, address) {
                Uint32Array *list =
                    edge->kind == EDGE_CALL ? &discovery->returned_calls : &discovery->returning;
                ARRAY_PUSH(&graph->scratch, list, edge->source);
            }
            if (!graph_has(graph, address, MARK_FALLS_IN)) {
                break;
            }
        }
    }
}

static void jump(CodeGraph *graph, uint32_t source, uint32_t target, EdgeKind kind,
                 const Tracker *tracker)
{
    if (!graph_is_code(graph, target) || graph_has(graph, target, MARK_DATA)) {
        /* Validation reports it; nothing is to be concluded from it. */
        mark_returning(graph, source);
        return;
    }
    graph_add_edge(graph, source, target, kind);
    add_task(graph, target, tracker);
    if (graph_has(graph, target, MARK_RETURNS)) {
        mark_returning(graph, source);
    }
}

/* Tells whether the next word is there to be explored. */
static bool run_on(CodeGraph *graph, uint32_t address)
{
    uint32_t next = address + 4;
    if (!graph_is_code(graph, next) || graph_has(graph, next, MARK_DATA)) {
        mark_returning(graph, address);
        return false;
    }
    graph_mark(graph, next, MARK_FALLS_IN);
    if (graph_has(graph, next, MARK_RETURNS)) {
        mark_returning(graph, address);
    }
    return true;
}

/* Tells whether the callee is known to return. If not, the call waits for that. */
static bool call(CodeGraph *graph, uint32_t address, uint32_t target, bool is_optional,
                 const Tracker *tracker)
{
    if (!graph_is_code(graph, target) || graph_has(graph, target, MARK_DATA)) {
        return true;
    }
    if (graph_has(graph, target, MARK_THUNK) && !graph_has(graph, target, MARK_ENTRY)) {
        return true;
    }
    /* A function's call of itself is no evidence for it. */
    if (target != tracker->function || !graph_has(graph, target, MARK_ENTRY)) {
        graph_add_entry(graph, target, EVIDENCE_CALL, address);
    }
    add_task(graph, target, NULL);
    if (is_optional || graph_has(graph, target, MARK_RETURNS)) {
        return true;
    }
    Discovery *discovery = graph->discovery;
    graph_add_edge(graph, address, target, EDGE_CALL);
    map_put(&graph->scratch, &discovery->waiting_indices, address, discovery->waiting.count);
    ARRAY_PUSH(&graph->scratch, &discovery->waiting, copy_tracker(graph, tracker));
    return false;
}

static void add_dispatch(CodeGraph *graph, uint32_t address, const Tracker *tracker)
{
    map_put(&graph->scratch, &graph->dispatch_indices, address, graph->dispatches.count);
    ARRAY_PUSH(&graph->scratch, &graph->discovery->unresolved, graph->dispatches.count);
    Dispatch dispatch = {.table.address = address, .tracker = copy_tracker(graph, tracker)};
    ARRAY_PUSH(&graph->scratch, &graph->dispatches, dispatch);
}

/* Tells whether control goes on to the next word now. */
static bool explore_call(CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                         Tracker *tracker, bool is_dead_end)
{
    uint32_t target = ppc_branch_target(instruction, address);
    if (!is_direct_branch(instruction)) {
        guess_branch(graph, instruction, address, tracker);
        tracker_after_call(tracker);
        return true;
    }
    if (target == address + 4 && graph_is_code(graph, target) &&
        !graph_has(graph, target, MARK_ENTRY) && !is_dead_end) {
        graph_mark(graph, target, MARK_ANCHOR);
        tracker_set_link(tracker, target);
        return true;
    }
    if (call_is_jump(graph->image, instruction, address)) {
        graph_mark(graph, address, MARK_DETOUR);
        tracker_set_link(tracker, address + 4);
        jump(graph, address, target, EDGE_BRANCH, tracker);
        return false;
    }
    tracker_after_call(tracker);
    return call(graph, address, target, is_dead_end || ppc_branch_is_conditional(instruction),
                tracker);
}

static void explore_jump(CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                         const Tracker *tracker)
{
    if (is_direct_branch(instruction)) {
        uint32_t target = ppc_branch_target(instruction, address);
        if (tracker->link_is_moved && tracker->kinds[TRACKED_LR] == TRACKED_CONSTANT) {
            graph_mark(graph, address, MARK_DETOUR);
        }
        if (!is_past_function(graph, address, target)) {
            jump(graph, address, target,
                 ppc_branch_is_conditional(instruction) ? EDGE_BRANCH : EDGE_JUMP, tracker);
        }
        return;
    }
    uint32_t stub_target = register_stub(graph, address);
    if (stub_target) {
        jump(graph, address, stub_target, EDGE_JUMP, tracker);
        /* Other code may come to this bctr with any other target. */
        Tracker fresh = tracker_at_entry(address, false);
        add_dispatch(graph, address, &fresh);
        return;
    }
    guess_branch(graph, instruction, address, tracker);
    /* Even a switch may leave through general dispatch. */
    mark_returning(graph, address);
    TrackedKind link = tracker->kinds[TRACKED_LR];
    bool is_no_return =
        link == TRACKED_CONSTANT || link == TRACKED_COMPUTED || tracker_frame_is_fixed(tracker);
    if (instruction.opcode == PPC_BCCTR || (tracker->link_is_moved && is_no_return)) {
        add_dispatch(graph, address, tracker);
    }
}

static void explore_hook(CodeGraph *graph, uint32_t address, const Tracker *tracker)
{
    const ConfigHook *hook = graph_hook_at(graph, address);
    for (int result = 1; result >= 0; result--) {
        HookOutcome outcome = result ? hook->on_true : hook->on_false;
        if (outcome.action == HOOK_JUMP) {
            jump(graph, address, outcome.jump_address, EDGE_BRANCH, tracker);
        } else if (outcome.action == HOOK_RETURN) {
            mark_returning(graph, address);
        }
    }
}

/* Tells whether control goes on to the next word now. */
static bool explore_word(CodeGraph *graph, uint32_t address, Tracker *tracker)
{
    bool is_framed = tracker_frame_is_open(tracker);
    graph_mark(graph, address,
               MARK_CODE | (is_framed ? MARK_FRAME : 0) | (tracker->has_saves ? MARK_SAVES : 0));
    if (graph_has(graph, address, MARK_HOOKED)) {
        explore_hook(graph, address, tracker);
    }
    PpcInstruction instruction = graph_decode(graph, address);
    if (instruction.opcode == PPC_INVALID) {
        graph_mark(graph, address, MARK_INVALID);
        /* A zero is how abort() ends; any other word might be an instruction that returns. */
        if (instruction.word != 0) {
            mark_returning(graph, address);
        }
        /* The rest of the function cannot run, but what it calls is still worth finding. */
        if (instruction.word != 0 && is_framed && graph_is_instruction(graph, address + 4)) {
            add_task(graph, address + 4, tracker);
        }
        return false;
    }
    graph->program->scales_float_results |=
        instruction.family == PPC_FAMILY_FLOAT &&
        surely_enables_scaling(graph, instruction, address, tracker);
    bool is_dead_end = may_not_come_back(instruction) && nothing_follows(graph, address, is_framed);
    bool goes_on = runs_on(instruction);
    if (instruction.family != PPC_FAMILY_BRANCH) {
        tracker_step(tracker, graph, instruction, address);
    } else if (instruction.link) {
        goes_on = explore_call(graph, instruction, address, tracker, is_dead_end);
    } else {
        explore_jump(graph, instruction, address, tracker);
        is_dead_end = goes_on && is_past_function(graph, address, address + 4);
    }
    if (is_dead_end) {
        graph_mark(graph, address, MARK_DEAD_END);
    }
    return goes_on && !is_dead_end;
}

static void explore_run(CodeGraph *graph, Task task)
{
    Tracker tracker = tracker_at_entry(task.address, false);
    if (task.tracker) {
        tracker = *task.tracker;
        release_tracker(graph, task.tracker);
    }
    for (uint32_t address = task.address; !graph_has(graph, address, MARK_CODE); address += 4) {
        if (graph_has(graph, address, MARK_ENTRY) && !tracker_frame_is_open(&tracker)) {
            tracker.function = address;
        }
        if (!explore_word(graph, address, &tracker) || !run_on(graph, address)) {
            break;
        }
    }
}

static void resume_after_call(CodeGraph *graph, uint32_t address)
{
    Discovery *discovery = graph->discovery;
    Tracker *tracker = discovery->waiting.items[map_get(&discovery->waiting_indices, address)];
    if (run_on(graph, address)) {
        add_task(graph, address + 4, tracker);
    }
    release_tracker(graph, tracker);
}

/* Clang sends a case that cannot happen to the end of its function, where the next one starts. With
 * no record of where that is, a leaf that only branches on looks like one more case. */
static bool may_be_next_function(CodeGraph *graph, uint32_t source, uint32_t target)
{
    if (!graph_has(graph, source, MARK_FRAME) || graph_extent_at(graph, source) ||
        graph_has(graph, target, MARK_CODE) || image_word(graph->image, target - 4) != WORD_BLR) {
        return false;
    }
    Trial trial = try_code(graph, target, true);
    return trial.verdict == VERDICT_FUNCTION && !trial.may_return;
}

/* It is a function if some code has built its address by now. */
static void settle_case(CodeGraph *graph, DoubtfulCase doubt)
{
    const Dispatch *dispatch = &graph->dispatches.items[doubt.dispatch];
    if (!graph_has(graph, doubt.target, MARK_CODE) &&
        map_get(&graph->use_counts, doubt.target) != MAP_ABSENT) {
        graph_mark(graph, doubt.target, MARK_FALSE_CASE);
    } else {
        jump(graph, dispatch->table.address, doubt.target, EDGE_CASE, dispatch->tracker);
    }
}

static void explore_cases(CodeGraph *graph, const Dispatch *dispatch)
{
    const JumpTable *table = &dispatch->table;
    if (dispatch->entries_size) {
        graph_add_data(graph, (DataRange){table->entries_address, dispatch->entries_size,
                                          DATA_JUMP_TABLE, table->address});
    }
    uint32_t last = 0;
    ARRAY_FOR_EACH(target, &table->targets) {
        last = MAXIMUM(last, *target);
    }
    bool is_doubtful =
        graph_is_instruction(graph, last) && may_be_next_function(graph, table->address, last);
    if (is_doubtful) {
        ARRAY_PUSH(&graph->scratch, &graph->discovery->doubtful_cases,
                   (DoubtfulCase){(uint32_t)(dispatch - graph->dispatches.items), last});
    }
    graph->visit++;
    ARRAY_FOR_EACH(target, &table->targets) {
        if (graph_is_instruction(graph, *target) && graph_visit(graph, *target) &&
            !(is_doubtful && *target == last) &&
            !is_past_function(graph, table->address, *target)) {
            jump(graph, table->address, *target, EDGE_CASE, dispatch->tracker);
        }
    }
}

static void explore_dispatch(CodeGraph *graph, uint32_t index, bool may_guess)
{
    Dispatch *dispatch = &graph->dispatches.items[index];
    uint32_t known = dispatch->table.targets.count;
    if (!resolve_dispatch(graph, dispatch, may_guess)) {
        ARRAY_PUSH(&graph->scratch, &graph->discovery->unguarded, index);
    } else if (dispatch->table.targets.count > known) {
        explore_cases(graph, dispatch);
    } else if (dispatch->kind == COMPUTED_TAIL_CALL) {
        release_tracker(graph, dispatch->tracker);
        dispatch->tracker = NULL;
    }
}

/* What is certain goes first. */
static void drain(CodeGraph *graph)
{
    Discovery *discovery = graph->discovery;
    for (;;) {
        if (discovery->returned_calls.count) {
            resume_after_call(graph, ARRAY_POP(&discovery->returned_calls));
        } else if (discovery->tasks.count) {
            explore_run(graph, ARRAY_POP(&discovery->tasks));
        } else if (discovery->unresolved.count) {
            explore_dispatch(graph, ARRAY_POP(&discovery->unresolved), false);
        } else if (discovery->unguarded.count) {
            explore_dispatch(graph, ARRAY_POP(&discovery->unguarded), true);
        } else if (discovery->doubtful_cases.count) {
            settle_case(graph, ARRAY_POP(&discovery->doubtful_cases));
        } else {
            return;
        }
    }
}

void discover_from(CodeGraph *graph, uint32_t address, uint32_t function, bool frame_is_open)
{
    Tracker tracker = tracker_at_entry(function, frame_is_open);
    add_task(graph, address, &tracker);
    drain(graph);
}

void discover_registered(CodeGraph *graph)
{
    graph->discovery = ARENA_NEW(&graph->scratch, Discovery, 1);
    /* A function that catches may return along a path that no branch shows. */
    ARRAY_FOR_EACH(extent, &graph->extents) {
        if (extent->has_handler && graph_is_code(graph, extent->address)) {
            mark_returning(graph, extent->address);
        }
    }
    Uint32Array addresses = graph_entry_addresses(graph);
    while (addresses.count) {
        add_task(graph, ARRAY_POP(&addresses), NULL);
    }
    drain(graph);
    ARRAY_FOR_EACH(point, &graph->resume_points) {
        const Extent *extent = graph_extent_at(graph, *point);
        discover_from(graph, *point, extent ? extent->address : *point, true);
    }
}

void discover_late_cases(CodeGraph *graph)
{
    for (uint32_t pass = 0;; pass++) {
        if (pass == graph->config->analysis.max_discovery_passes) {
            diagnose_error(graph->diagnostics, in_file(graph->image->path),
                           "jump tables were still growing after %u passes", pass);
            diagnose_hint(graph->diagnostics,
                          "raise the limit: analysis.max_discovery_iterations = %u", 2 * pass + 1);
            return;
        }
        uint32_t edge_count = graph->edges.count;
        for (uint32_t i = 0; i < graph->dispatches.count; i++) {
            if (graph->dispatches.items[i].tracker) {
                explore_dispatch(graph, i, true);
                drain(graph);
            }
        }
        if (graph->edges.count == edge_count) {
            return;
        }
    }
}
