/* The graph while it is being built; private to analysis.
 *
 * Control flow is recorded per word, not per function: each word is explored once, whoever reaches
 * it. Which addresses are functions is settled only when all code is known, so a wrong guess never
 * shapes what is found, and shared code costs nothing extra. */
#pragma once
#include "analysis/program.h"
#include "base/map.h"
#include "ppc/instruction.h"

typedef enum {
    MARK_CODE = 1 << 0,        /* Explored */
    MARK_DATA = 1 << 1,        /* Certainly not code */
    MARK_ENTRY = 1 << 2,       /* A function starts here */
    MARK_LABEL = 1 << 3,       /* A branch or a jump table leads here */
    MARK_CASE = 1 << 4,        /* A jump table leads here */
    MARK_FALLS_IN = 1 << 5,    /* The word before runs on into this one */
    MARK_RETURNS = 1 << 6,     /* A return can be reached from here */
    MARK_NO_RETURN = 1 << 7,   /* Declared never to return */
    MARK_FRAME = 1 << 8,       /* A stack frame is open before this instruction */
    MARK_INVALID = 1 << 9,     /* Explored, but no instruction */
    MARK_DEAD_END = 1 << 10,   /* A call or trap after which nothing follows */
    MARK_POINTED = 1 << 11,    /* Some word or constant equals this address */
    MARK_READ = 1 << 12,       /* A load reads this word */
    MARK_INTERIOR = 1 << 13,   /* A branch within one function jumps over or to this word */
    MARK_CASE_BASE = 1 << 14,  /* A jump table's offsets count from here */
    MARK_ANCHOR = 1 << 15,     /* Called only to get its address into LR */
    MARK_HELPER = 1 << 16,     /* Part of an import thunk or a ladder */
    MARK_HOOKED = 1 << 17,     /* A mid-function hook sits here */
    MARK_DOOMED = 1 << 18,     /* A trial from here runs into something that is not code */
    MARK_OWNED = 1 << 19,      /* In the blocks of a function */
    MARK_MILLICODE = 1 << 20,  /* Part of a complete ladder */
    MARK_THUNK = 1 << 21,      /* Part of an import thunk */
    MARK_DETOUR = 1 << 22,     /* A branch whose target returns to neither it nor its caller */
    MARK_HINTED = 1 << 23,     /* The configuration lists it as a function or a case */
    MARK_OPEN_GOTO = 1 << 24,  /* The function may jump to unknown labels with its frame open */
    MARK_LEAF_GOTO = 1 << 25,  /* The function may jump to unknown labels with no frame open */
    MARK_SAVES = 1 << 26,      /* LR or a preserved register is yet to be restored */
    MARK_FALSE_CASE = 1 << 27, /* A function that the table of the one before it leads to */
} Mark;

typedef enum {
    EDGE_CALL,
    EDGE_JUMP,   /* An unconditional b */
    EDGE_BRANCH, /* Conditional, or made by a hook */
    EDGE_CASE,
} EdgeKind;

typedef struct {
    uint32_t source, target;
    uint32_t next; /* Another edge to the same target, or 0 */
    EdgeKind kind;
} Edge;

typedef enum {
    ENTRY_REGISTERED, /* The address is known */
    ENTRY_DISCOVERED, /* It has blocks */
    ENTRY_SEALED,     /* It is in the program */
    ENTRY_WITHDRAWN,  /* A guess that turned out to be part of another function */
} EntryState;

typedef struct {
    Function function;
    EntryState state;
    const ConfigFunction *configured;
    const char *symbol;
    bool is_inner;    /* It lies in the flow of another function, and only an address names it */
    bool is_fragment; /* It relies on a prologue that is not its own */
} Entry;

/* A range that the file gives as one function. */
typedef struct {
    uint32_t address, end;
    bool has_handler;
} Extent;

/* A value that may be the address of code. */
typedef struct {
    uint32_t target;
    Evidence evidence;
    bool is_case; /* It seems to be only an entry or the base of a jump table */
} Pointer;

typedef struct {
    uint32_t address, end;
} Span;

static inline bool span_holds(Span span, uint32_t address)
{
    return address >= span.address && address < span.end;
}

/* A function, or a case of `branch`, that the configuration lists. */
typedef struct {
    uint32_t address, branch;
} Hint;

/* How much is known of where a computed branch leads, from most to least. */
typedef enum {
    LEADS_TO_TARGETS, /* Every path bounds its index, and the table is constant */
    LEADS_TO_NAMED,   /* To some address that data holds or code builds */
    LEADS_ANYWHERE,
} TargetRange;

/* A branch whose target is computed. */
typedef struct {
    JumpTable table; /* Without targets unless it is a switch */
    ComputedBranchKind kind;
    TargetRange range;
    Uint32Array further_targets; /* If a table with no sure bound went on past its likely ends */
    Uint32Array destinations;    /* See Switch */
    bool shares_destinations;
    bool has_cases;    /* Analysis found targets, with no help */
    bool has_saves;    /* It may be no tail call, even with no frame open */
    bool has_pointer;  /* On some path the target is simply loaded or passed in */
    bool is_threaded;  /* It may lead to any handler of its interpreter */
    bool is_truncated; /* By max_jump_table_entries */
    bool is_too_far;   /* Cut by max_jump_extension */
    uint32_t entries_size;
    struct Tracker *tracker; /* The state at the branch, while more targets may turn up */
} Dispatch;

typedef struct Discovery Discovery;

typedef struct {
    Arena *arena;  /* Of the program */
    Arena scratch; /* Of everything else */
    const Image *image;
    const Config *config;
    Diagnostics *diagnostics;
    Program *program;

    ARRAY(Span) code_sections;
    uint32_t code_start, code_size; /* Spans all of them */
    /* One of each for every word of that span. Pages that nothing touches cost nothing. */
    uint32_t *marks;
    uint32_t *first_edges;
    uint32_t *visits; /* Equal to `visit` where the current walk has been */
    uint32_t visit;

    ARRAY(Edge) edges; /* From index 1 */
    ARRAY(Entry) entries;
    Map entry_indices;
    ARRAY(Extent) extents; /* Sorted and disjoint once registration ends */
    ARRAY(Dispatch) dispatches;
    Map dispatch_indices;
    uint64_t table_entry_count; /* Of all dispatches, and of the first that was refused */
    Arena reading;              /* Of one attempt to read a jump table */
    ARRAY(Pointer) pointers;
    ARRAY(Span) metadata;   /* Tables whose words say nothing about whose address is taken */
    uint8_t *object_starts; /* A bit for each byte of the image that an address leads to */
    Map use_counts;         /* How many instructions build each address or index from it */
    Map loaded_addresses;   /* Those that were operands after a load, which might give others */
    Map loading_sites;      /* For an address of code, the last instruction seen to load it */
    Map operand_values;     /* See tracker_known_operand */
    ARRAY(Span) catching_scopes; /* Of each __try with an __except block */
    Uint32Array resume_points;
    Uint32Array orphans;
    ARRAY(Hint) hints;              /* Sorted */
    ARRAY(Pointer) code_bases;      /* Addresses of code to which an instruction adds something */
    ARRAY(Pointer) tagged_pointers; /* Words of data that lead to code but for their low bits */
    ARRAY(BranchGuess) guesses;
    ARRAY(Span) threaded_code; /* See branches/threaded.c */
    Uint32Array named_labels;  /* Sorted: named, and not certainly functions */
    Uint32Array loose_labels;  /* Those that only a jump can enter, and none is known to */
    Discovery *discovery;
} CodeGraph;

enum { FIRST_PRESERVED = 14 }; /* In each file of registers */
enum { WORD_NOP = 0x60000000, WORD_BLR = 0x4E800020, WORD_BCTR = 0x4E800420 };
enum { WORD_LINK_NEXT = 0x429F0005 }; /* bcl 20,31,$+4 */

void graph_initialize(CodeGraph *graph);

static inline bool graph_is_code(const CodeGraph *graph, uint32_t address)
{
    return address - graph->code_start < graph->code_size && address % 4 == 0 &&
           (graph->code_sections.count == 1 || image_is_code(graph->image, address));
}

static inline uint32_t graph_index(const CodeGraph *graph, uint32_t address)
{
    return (address - graph->code_start) / 4;
}

/* Whether the word has any of the marks. No word outside the code has one. */
static inline bool graph_has(const CodeGraph *graph, uint32_t address, uint32_t marks)
{
    return address - graph->code_start < graph->code_size && address % 4 == 0 &&
           graph->marks[graph_index(graph, address)] & marks;
}

/* The address must be code. */
static inline void graph_mark(CodeGraph *graph, uint32_t address, uint32_t marks)
{
    graph->marks[graph_index(graph, address)] |= marks;
}

/* Tells whether the current walk comes here for the first time. */
static inline bool graph_visit(CodeGraph *graph, uint32_t address)
{
    uint32_t *visit = &graph->visits[graph_index(graph, address)];
    bool is_first = *visit != graph->visit;
    *visit = graph->visit;
    return is_first;
}

static inline PpcInstruction graph_decode(const CodeGraph *graph, uint32_t address)
{
    return ppc_decode(image_word(graph->image, address));
}

/* The address must lie in the image. */
static inline void graph_note_object(CodeGraph *graph, uint32_t address)
{
    uint32_t offset = address - graph->image->base;
    graph->object_starts[offset / 8] |= 1 << offset % 8;
}

static inline bool graph_starts_object(const CodeGraph *graph, uint32_t address)
{
    uint32_t offset = address - graph->image->base;
    return graph->object_starts[offset / 8] >> offset % 8 & 1;
}

/* Whether a valid instruction lies there, and nothing says that it is data. */
bool graph_is_instruction(const CodeGraph *graph, uint32_t address);

#define GRAPH_FOR_EACH_EDGE(edge, graph, address)                                      \
    for (const Edge *edge =                                                            \
             &(graph)->edges.items[(graph)->first_edges[graph_index(graph, address)]]; \
         edge != (graph)->edges.items; edge = &(graph)->edges.items[edge->next])

void graph_add_edge(CodeGraph *graph, uint32_t source, uint32_t target, EdgeKind kind);

/* Makes a word of code a function, or adds to the evidence for one. Pointers to entries and
 * dispatches last until the next one is added. */
Entry *graph_add_entry(CodeGraph *graph, uint32_t address, EvidenceKind kind, uint32_t source);
Entry *graph_entry_at(const CodeGraph *graph, uint32_t address);
void graph_withdraw_entry(CodeGraph *graph, Entry *entry);
/* Sorted. */
Uint32Array graph_entry_addresses(CodeGraph *graph);

/* The range from the nearest of the sorted entries at or below an address to the next. */
Span interval_around(const Uint32Array *entries, uint32_t address);

/* Ignores a target that is not code. */
void graph_add_pointer(CodeGraph *graph, uint32_t target, EvidenceKind kind, uint32_t source);
/* Ignores what lies outside the code. */
void graph_add_data(CodeGraph *graph, DataRange range);
void graph_add_metadata(CodeGraph *graph, uint32_t address, uint32_t size);

/* The extent that holds the address, or null. */
const Extent *graph_extent_at(const CodeGraph *graph, uint32_t address);
Dispatch *graph_dispatch_at(const CodeGraph *graph, uint32_t address);

/* Branches that share a table each have all its entries, so a small file could have billions. */
enum { MOST_TABLE_ENTRIES = 1 << 21 };

static inline bool graph_tables_are_full(const CodeGraph *graph)
{
    return graph->table_entry_count > MOST_TABLE_ENTRIES;
}

/* Whether the branch may have that many more targets. The first refusal is an error. */
bool graph_claim_table_entries(CodeGraph *graph, uint32_t address, uint32_t count);

/* The hook at a word with MARK_HOOKED. The configuration has one for an address at most. */
static inline const ConfigHook *graph_hook_at(const CodeGraph *graph, uint32_t address)
{
    return ARRAY_FIND(&graph->config->hooks, address);
}

static inline Location graph_location(const CodeGraph *graph, uint32_t address)
{
    return at_address(graph->image->path, address);
}
