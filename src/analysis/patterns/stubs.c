#include "analysis/patterns/stubs.h"

#include "analysis/branches/jump_tables.h"
#include "analysis/patterns/shapes.h"
#include "analysis/phases.h"
#include "analysis/trial.h"

/* A longer chain is cut into several, which keeps the cost of following one constant. */
enum { LONGEST_STUB = 12, LONGEST_CHAIN = 64 };
enum { NO_REGISTER = 32 };

typedef struct {
    uint32_t start;
    uint32_t target; /* 0 if this is no stub */
} Stub;

/* What the instructions of a stub have done so far. */
typedef struct {
    uint32_t holder, value; /* The register in which the address is being built */
    uint32_t count;         /* CTR */
    /* A position-independent stub borrows LR to learn its own address. */
    uint32_t link_holder, link;
} Building;

static bool build(Building *building, uint32_t source, uint32_t destination, uint32_t value)
{
    bool goes_on = source == building->holder && destination != building->link_holder;
    building->holder = destination;
    building->value = value;
    return goes_on && destination != 1;
}

static bool borrow_link(Building *building, PpcInstruction instruction, uint32_t address)
{
    if (instruction.word == WORD_LINK_NEXT) {
        building->link = address + 4;
        return building->link_holder != NO_REGISTER;
    }
    if (ppc_special_register(instruction) != PPC_SPR_LR) {
        return false;
    }
    if (instruction.opcode == PPC_MTSPR) {
        building->link = 0;
        return instruction.d == building->link_holder;
    }
    if (building->link) {
        return build(building, NO_REGISTER, instruction.d, building->link);
    }
    building->link_holder = instruction.d;
    return building->holder == NO_REGISTER && instruction.d != 1;
}

/* Tells whether a stub may have that instruction next. */
static bool step(Building *building, PpcInstruction instruction, uint32_t address)
{
    uint32_t immediate = (uint32_t)instruction.immediate, value = building->value;
    bool is_high = instruction.opcode == PPC_ADDIS || instruction.opcode == PPC_ORIS;
    immediate <<= is_high ? 16 : 0;
    switch (instruction.opcode) {
    case PPC_ADDI:
    case PPC_ADDIS:
        return build(building, instruction.a ? instruction.a : NO_REGISTER, instruction.d,
                     value + immediate);
    case PPC_ADDIC:
        return build(building, instruction.a, instruction.d, value + immediate);
    case PPC_OR:
        return !instruction.record && instruction.d == instruction.b &&
               build(building, instruction.d, instruction.a, value);
    case PPC_ORI:
    case PPC_ORIS:
        return instruction.word == WORD_NOP ||
               build(building, instruction.d, instruction.a, value | immediate);
    case PPC_RLDICL:
        return clears_upper_word(instruction) &&
               build(building, instruction.d, instruction.a, value);
    case PPC_MTSPR:
        if (ppc_special_register(instruction) == PPC_SPR_CTR) {
            building->count = value;
            return instruction.d == building->holder;
        }
        return borrow_link(building, instruction, address);
    case PPC_MFSPR:
        return borrow_link(building, instruction, address);
    default:
        return instruction.word == WORD_LINK_NEXT && borrow_link(building, instruction, address);
    }
}

/* The target of the stub that starts there, or 0. */
static uint32_t read_stub(const Image *image, uint32_t start)
{
    Building building = {.holder = NO_REGISTER, .link_holder = NO_REGISTER};
    for (uint32_t i = 0; i < LONGEST_STUB; i++) {
        PpcInstruction instruction = ppc_decode(image_word(image, start + 4 * i));
        if (instruction.word == WORD_BCTR) {
            return building.link ? 0 : building.count & ~3U;
        }
        if (!step(&building, instruction, start + 4 * i)) {
            break;
        }
    }
    return 0;
}

uint32_t stub_destination(const Image *image, uint32_t address)
{
    for (uint32_t i = 0, next; i < LONGEST_CHAIN && (next = read_stub(image, address)); i++) {
        address = next;
    }
    return address;
}

bool is_diverted(const CodeGraph *graph, uint32_t start, uint32_t address)
{
    const ConfigHook *hook =
        graph_has(graph, address, MARK_HOOKED) ? graph_hook_at(graph, address) : NULL;
    return hook &&
           (address != start || hook->after_instruction || hook->on_true.action != HOOK_CONTINUE ||
            hook->on_false.action != HOOK_CONTINUE);
}

static bool can_start_function(const CodeGraph *graph, uint32_t address)
{
    return graph_is_instruction(graph, address) &&
           (graph_has(graph, address, MARK_ENTRY) || !graph_has(graph, address, MARK_HELPER));
}

static bool is_set_apart(const CodeGraph *graph, uint32_t address)
{
    const Extent *extent = graph_extent_at(graph, address);
    if (graph_has(graph, address, MARK_ENTRY)) {
        return !extent || !extent->has_handler;
    }
    if (graph_has(graph, address, MARK_FALLS_IN) &&
        !may_not_come_back(graph_decode(graph, address - 4))) {
        return false;
    }
    GRAPH_FOR_EACH_EDGE(edge, graph, address) {
        if (edge->kind != EDGE_CASE &&
            (!extent || extent != graph_extent_at(graph, edge->source))) {
            return true;
        }
    }
    return false;
}

static Stub stub_ending_at(const CodeGraph *graph, uint32_t address)
{
    if (image_word(graph->image, address) != WORD_BCTR ||
        ARRAY_FIND(&graph->config->analysis.indirect_calls, address) ||
        configured_table_for(graph, address)) {
        return (Stub){0};
    }
    for (uint32_t start = address - 4;
         address - start < 4 * LONGEST_STUB && graph_has(graph, start + 4, MARK_FALLS_IN) &&
         !is_diverted(graph, 0, start + 4);
         start -= 4) {
        uint32_t target = is_set_apart(graph, start) ? read_stub(graph->image, start) : 0;
        if (target && can_start_function(graph, target) && !is_diverted(graph, start, start)) {
            return (Stub){start, target};
        }
    }
    return (Stub){0};
}

uint32_t register_stub(CodeGraph *graph, uint32_t address)
{
    Stub stub = stub_ending_at(graph, address);
    const Entry *known = graph_entry_at(graph, stub.start);
    /* A stub that nothing names is too little evidence of code. */
    bool is_doubtful = known && known->function.authority == AUTHORITY_GAP_FILL;
    if (!stub.target ||
        (is_doubtful && try_code(graph, stub.target, true).verdict == VERDICT_NOT_CODE)) {
        return 0;
    }
    /* Building the address only to go there does not take it. */
    while (graph->pointers.count &&
           span_holds((Span){stub.start, address}, ARRAY_LAST(&graph->pointers).evidence.source)) {
        graph->pointers.count--;
    }
    graph_add_entry(graph, stub.target, EVIDENCE_TAIL_CALL, address);
    GRAPH_FOR_EACH_EDGE(edge, graph, stub.start) {
        if (!known) {
            known = graph_add_entry(graph, stub.start, EVIDENCE_TAIL_CALL, edge->source);
        }
    }
    Entry *entry = graph_entry_at(graph, stub.start);
    entry->function.is_stub = true;
    entry->function.forwards_to = stub.target;
    return stub.target;
}

static Entry *forwardee(const CodeGraph *graph, const Entry *entry)
{
    return entry->function.forwards_to ? graph_entry_at(graph, entry->function.forwards_to) : NULL;
}

/* The target of a function that is nothing but a b to another, or 0. */
static uint32_t lone_branch_target(const CodeGraph *graph, const Function *function)
{
    PpcInstruction instruction = graph_decode(graph, function->address);
    uint32_t target = ppc_branch_target(instruction, function->address);
    bool is_lone = instruction.opcode == PPC_B && !instruction.link &&
                   function->kind == FUNCTION_ORDINARY && is_set_apart(graph, function->address) &&
                   !is_diverted(graph, function->address, function->address);
    return is_lone && graph_has(graph, target, MARK_ENTRY) ? target : 0;
}

/* Discovery misses a stub if it runs into it from a call that never returns, before it has seen
 * any branch to it. */
static void register_missed_stubs(CodeGraph *graph)
{
    ARRAY_FOR_EACH(dispatch, &graph->dispatches) {
        Stub stub = stub_ending_at(graph, dispatch->table.address);
        const Entry *entry = graph_entry_at(graph, stub.start);
        if (graph_has(graph, stub.target, MARK_CODE) && !(entry && entry->function.is_stub)) {
            register_stub(graph, dispatch->table.address);
        }
    }
}

void link_forwarders(CodeGraph *graph)
{
    register_missed_stubs(graph);
    ARRAY_FOR_EACH(entry, &graph->entries) {
        if (entry->state != ENTRY_WITHDRAWN && !entry->function.is_stub) {
            entry->function.forwards_to = lone_branch_target(graph, &entry->function);
        }
    }
    ARRAY_FOR_EACH(entry, &graph->entries) {
        Entry *last = entry;
        for (uint32_t i = 0; i < LONGEST_CHAIN && forwardee(graph, last); i++) {
            last = forwardee(graph, last);
        }
        if (last->function.forwards_to) {
            forwardee(graph, last)->function.address_taken |= last->function.is_stub;
            last->function.forwards_to = 0;
            last->function.is_stub = false;
        } else if (entry->function.is_stub) {
            /* What a table says of a stub, it means of the target. */
            last->function.is_funclet |= entry->function.is_funclet;
            last->function.parent = MAXIMUM(last->function.parent, entry->function.parent);
            if (!last->function.description) {
                last->function.description = entry->function.description;
            }
        }
    }
}

uint32_t graph_destination(const CodeGraph *graph, uint32_t address)
{
    for (const Entry *entry; (entry = graph_entry_at(graph, address)) && forwardee(graph, entry);) {
        address = entry->function.forwards_to;
    }
    return address;
}
