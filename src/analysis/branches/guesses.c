/* Finds the branches through CTR that must not be indirect calls: those that return, and those that
 * lead to setjmp or a ladder, which work only as a part of their caller. Discovery has seen one
 * path to each, so generated code tests the guess. */
#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/shapes.h"
#include "analysis/patterns/stubs.h"
#include "analysis/phases.h"
#include "analysis/tracker.h"

enum { LONGEST_RELAY = 16, MOST_RELAYS = 8, NO_REGISTER = 32 };

void guess_branch(CodeGraph *graph, PpcInstruction instruction, uint32_t address,
                  const Tracker *tracker)
{
    if (instruction.opcode != PPC_BCCTR) {
        return;
    }
    TrackedKind kind = tracker->kinds[TRACKED_CTR];
    bool is_known = kind == TRACKED_CONSTANT || kind == TRACKED_LOADED;
    bool may_return = !instruction.link && tracker->kinds[1] == TRACKED_STACK &&
                      tracker->values[1] == 0 && kind != TRACKED_COMPUTED;
    BranchGuess guess = {address, is_known ? tracker->values[TRACKED_CTR] & ~3U : 0, GUESS_TARGET};
    if (may_return && tracker->kinds[TRACKED_LR] == TRACKED_UNKNOWN) {
        guess.kind = is_known ? GUESS_TARGET : GUESS_RETURN;
    } else if (may_return && (kind == TRACKED_LINK || tracker->has_copied_link)) {
        guess.kind = GUESS_LINK;
    }
    if ((guess.target || guess.kind != GUESS_TARGET) &&
        !ARRAY_FIND(&graph->config->analysis.indirect_calls, address) &&
        !configured_table_for(graph, address)) {
        ARRAY_PUSH(&graph->scratch, &graph->guesses, guess);
    }
}

static FunctionKind destination_kind(const CodeGraph *graph, uint32_t address)
{
    const Entry *entry = graph_entry_at(graph, graph_destination(graph, address));
    return entry ? entry->function.kind : FUNCTION_ORDINARY;
}

static bool needs_caller(const CodeGraph *graph, uint32_t address)
{
    FunctionKind kind = destination_kind(graph, address);
    return kind == FUNCTION_SETJMP || kind == FUNCTION_LADDER;
}

/* The branch that ends a short run of instructions which leaves LR as it was, or else 0. */
static uint32_t end_of_relay(const CodeGraph *graph, uint32_t start)
{
    uint32_t link_holder = NO_REGISTER;
    bool has_link = true;
    for (uint32_t address = start;
         address - start < 4 * LONGEST_RELAY && !is_diverted(graph, start, address); address += 4) {
        PpcInstruction instruction = graph_decode(graph, address);
        RegisterSet writes = ppc_effects(instruction).writes;
        if (instruction.family == PPC_FAMILY_BRANCH && instruction.word != WORD_LINK_NEXT) {
            return has_link && !runs_on(instruction) ? address : 0;
        }
        if (!graph_has(graph, address + 4, MARK_FALLS_IN) ||
            instruction.family == PPC_FAMILY_TRAP || instruction.flags & PPC_CALLS_HOST) {
            break;
        }
        if (registers_have(writes, PPC_LR)) {
            has_link = instruction.opcode == PPC_MTSPR && instruction.d == link_holder;
        } else if (has_link && reads_link(instruction)) {
            link_holder = instruction.d;
        } else if (link_holder != NO_REGISTER && registers_have(writes, PPC_R(link_holder))) {
            link_holder = NO_REGISTER;
        }
    }
    return 0;
}

/* Where that branch leads, if the function before it is to count as a stub. A b to a ladder is
 * how many a function ends. */
static uint32_t relayed_target(const CodeGraph *graph, uint32_t address)
{
    PpcInstruction instruction = graph_decode(graph, address);
    uint32_t target = ppc_branch_target(instruction, address);
    if (instruction.opcode == PPC_B) {
        return destination_kind(graph, target) == FUNCTION_SETJMP ? target : 0;
    }
    const BranchGuess *guess = ARRAY_FIND(&graph->guesses, address);
    return guess && needs_caller(graph, guess->target) ? guess->target : 0;
}

/* Whatever runs straight on to setjmp or a ladder is a stub, however it comes by the address. */
static void link_relays(CodeGraph *graph)
{
    bool has_grown = true;
    for (int round = 0; has_grown && round < MOST_RELAYS; round++) {
        has_grown = false;
        ARRAY_FOR_EACH(entry, &graph->entries) {
            Function *function = &entry->function;
            if (entry->state != ENTRY_DISCOVERED || function->kind != FUNCTION_ORDINARY ||
                function->forwards_to || function->handler || entry->is_inner) {
                continue;
            }
            uint32_t end = end_of_relay(graph, function->address);
            function->forwards_to = end ? relayed_target(graph, end) : 0;
            function->is_stub = function->forwards_to != 0;
            has_grown |= function->is_stub;
        }
    }
}

/* Whether any code reads what a callee has left in LR. */
static bool reads_link_after_call(CodeGraph *graph)
{
    Uint32Array pending = {0};
    for (uint32_t address = graph->code_start; address - graph->code_start < graph->code_size;
         address += 4) {
        if (graph_has(graph, address, MARK_CODE) && image_word(graph->image, address) & 1 &&
            graph_has(graph, address + 4, MARK_FALLS_IN) &&
            !graph_has(graph, address + 4, MARK_ANCHOR | MARK_ENTRY) &&
            graph_decode(graph, address).link) {
            ARRAY_PUSH(&graph->scratch, &pending, address + 4);
        }
    }
    graph->visit++;
    while (pending.count) {
        uint32_t address = ARRAY_POP(&pending);
        if (!graph_has(graph, address, MARK_CODE) || !graph_visit(graph, address)) {
            continue;
        }
        PpcInstruction instruction = graph_decode(graph, address);
        if (reads_link(instruction)) {
            return true;
        }
        if (registers_have(ppc_effects(instruction).writes, PPC_LR)) {
            continue;
        }
        const Dispatch *dispatch = graph_dispatch_at(graph, address);
        for (uint32_t i = 0; dispatch && i < dispatch->table.targets.count; i++) {
            ARRAY_PUSH(&graph->scratch, &pending, dispatch->table.targets.items[i]);
        }
        if (is_direct_branch(instruction)) {
            ARRAY_PUSH(&graph->scratch, &pending, ppc_branch_target(instruction, address));
        }
        if (graph_has(graph, address + 4, MARK_FALLS_IN)) {
            ARRAY_PUSH(&graph->scratch, &pending, address + 4);
        }
    }
    return false;
}

void settle_guesses(CodeGraph *graph)
{
    ARRAY_SORT(&graph->guesses, array_compare_keys);
    link_relays(graph);
    bool has_returns = false;
    ARRAY_FOR_EACH(guess, &graph->guesses) {
        has_returns |= guess->kind == GUESS_RETURN;
    }
    bool may_set_link = has_returns && !reads_link_after_call(graph);
    ARRAY_FOR_EACH(guess, &graph->guesses) {
        BranchGuess kept = *guess;
        if (needs_caller(graph, kept.target)) {
            kept.kind = GUESS_TARGET;
        } else {
            kept.target = 0;
        }
        if (kept.target || kept.kind == GUESS_LINK || (kept.kind == GUESS_RETURN && may_set_link)) {
            ARRAY_PUSH(graph->arena, &graph->program->guesses, kept);
        }
    }
}
