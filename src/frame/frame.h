/* The one analysis that follows r1. It tells which values point into the stack, which slots hold a
 * saved register or a stack pointer, and which addresses of the frame get out of sight.
 *
 * A pointer to a local may reach that whole local, and is taken not to run on into a save slot. */
#pragma once
#include "frame/place.h"

enum { MOST_SLOTS = 200, BACK_CHAIN_SIZE = 4 };

/* The register that stands for cr2 to cr4, which are saved together. */
#define SAVED_CONDITIONS PPC_CR(2, 0)

/* Bytes of the stack whose contents are followed. */
typedef struct {
    int32_t offset;
    uint8_t size;
    bool is_save; /* The function stores it only to load it again itself */
    bool is_read; /* By something other than that load */
    bool is_back_chain;
    Place contents;
} Slot;

/* At a block's site, or at its end if it has none. */
typedef struct {
    Place stack, link;
    Place stack_after, link_after; /* The same once the site has run */
    bool has_restored;             /* Every register that is saved has been loaded again */
    bool passes_local;             /* In r3 */
    uint32_t pointers;             /* The general registers that point into the stack, but for r1 */
    const Place *registers;        /* Of all 32, if there is such a one */
    /* General registers from which other code could reach any frame, or this one's save slots. */
    uint32_t leak_stack, leak_saves;
} BlockFrame;

/* What this IR_SET puts in r1 must be r1 on entry plus the offset, which only the running program
 * can tell. */
typedef struct {
    IrValue value;
    int32_t offset;
} StackCheck;

typedef struct Frame {
    Place *places;         /* For each value */
    uint8_t *slot_numbers; /* For each store to a slot, or load of its contents: its index + 1 */
    ARRAY(Slot) slots;
    BlockFrame *blocks;
    ARRAY(StackCheck) checks;
    StackAccess access;             /* Its own, without that of callees */
    bool reads_saves, writes_saves; /* Its own, through a pointer */
    LiteralReason reason;           /* For those, and for `access` that reaches all frames */
    uint32_t reason_address;
    /* Over all returns: as on entry, and for the general registers at least in their low word. */
    RegisterSet preserved;
    uint32_t preserved_words;
    RegisterSet
        left_saves;  /* A computed jump leaves with these unrestored: its target may do that */
    int32_t deepest; /* The lowest that r1 gets by known amounts */
    bool is_private; /* Every access is at a known offset, and pointers stay in registers */
    bool has_site;
    bool misaligns_stack;   /* It calls with an r1 that may be no multiple of 16 */
    bool reloads_stack;     /* It fetches an earlier r1 from where that cannot be followed */
    bool reads_callee_link; /* It loads the word in which GCC's callees save their LR */
    /* It makes a va_list as GCC does, which points into the caller's frame even if that is empty.
     */
    bool starts_argument_list;
    /* Globals that it stores a local's address in, and that it compares a pointer with. A garbage
     * collector marks the top of the stack so, and scans up to there. */
    Uint32Array markers, limits;
} Frame;

/* The result stays with the function until a pass rebuilds that. */
const Frame *frame_analyze(IrFunction *function);

/* Whose incoming value the slot holds: r1 for any stack pointer. */
static inline PpcRegister slot_holder(const Slot *slot)
{
    return place_is_on_stack(slot->contents)         ? PPC_R(1)
           : slot->contents.kind == PLACE_CONDITIONS ? SAVED_CONDITIONS
                                                     : (PpcRegister)slot->contents.number;
}

static inline bool span_overlaps(Span span, int32_t start, int32_t size)
{
    return span.start < span.end && span.start < start + size && start < span.end;
}

static inline Span span_moved(Span span, int32_t offset)
{
    return span.start < span.end ? (Span){span.start + offset, span.end + offset} : (Span){0};
}

/* Makes `span` the smallest that holds both, and tells whether that changed it. */
bool span_grow(Span *span, Span more);

/* Makes the control flow what the analysis has shown it to be: a blr that is not proven to return
 * becomes a computed jump, and what is only guessed of r1 and LR gets a check. */
void frame_lower_returns(IrFunction *function);

/* Keeps saved registers in variables, except those in the summary's `stored_saves`. */
void frame_promote_saves(IrFunction *function);

typedef ARRAY(Span) SpanArray;

/* Adds the bytes of the frame that other code may use. False if that could be any. */
bool frame_find_shared_bytes(IrFunction *function, SpanArray *shared);

/* Reads the other stack slots from variables in place of memory. */
void frame_promote_locals(IrFunction *function);
