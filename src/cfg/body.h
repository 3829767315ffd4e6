/* One function's control flow in the normal form that summaries and the IR share.
 * A block is straight-line steps, then at most one site where control visits other code, then an
 * exit. Conditional calls, returns and traps get blocks of their own, and ladders and jump stubs
 * are spliced in. */
#pragma once
#include "analysis/program.h"
#include "base/graph.h"
#include "ppc/float_mode.h"
#include "ppc/instruction.h"

typedef enum {
    STEP_PLAIN,
    STEP_TEST,    /* A branch or trap: only its condition, with any count of CTR */
    STEP_LINK,    /* A branch that only sets LR */
    STEP_NOTHING, /* Only shown: a branch that the block's site or exit stands for */
    STEP_RETURN,  /* A bctr that may return: only what its BranchGuess tests or sets */
} StepRole;

typedef struct {
    uint32_t address;
    uint8_t role; /* StepRole */
    bool from_ladder;
    bool from_stub;
} Step;

typedef enum {
    SITE_NONE,
    SITE_DIRECT,          /* `target` is the function's index */
    SITE_THROUGH_CTR,     /* An indirect call or tail call */
    SITE_THROUGH_LR,      /* blrl, or a blr that is certainly no return */
    SITE_COMPUTED_RETURN, /* A blr that returns, unless a function starts where LR points */
    SITE_CHECKED_RETURN,  /* A blr that can only be a return, though that is not proven */
    SITE_TRAP,
    SITE_RARE_TRAP, /* A trap with a condition */
    SITE_SYSTEM,
    SITE_HOOK, /* `target` is the hook's index */
    SITE_SETJMP,
    SITE_LONGJMP,
    SITE_RESUME, /* Control is back after an exception; with EXIT_STOP, at an unknown address */
    SITE_SWITCH_FIBER, /* Goes on at r1 and LR, and returns once they are as on entry again */
} SiteKind;

typedef enum {
    EXIT_JUMP,   /* To the last successor. One before it is the landing, which an exception takes */
    EXIT_BRANCH, /* On the last step or the hook's result; the successors are taken and not taken */
    EXIT_SWITCH, /* A successor for each labelled case, then the default */
    EXIT_RETURN,
    EXIT_STOP, /* Control must not get here; `site_address` says where that is */
} ExitKind;

typedef struct {
    uint32_t label; /* The guest address that branches know it by, or 0 */
    uint32_t first_step, step_count;
    uint32_t site_address, target;
    uint8_t site;          /* SiteKind */
    uint8_t exit;          /* ExitKind */
    bool links : 1;        /* The site sets LR to the address after `site_address` */
    bool is_tail : 1;      /* The site is a branch, so the callee returns for this function */
    bool is_default : 1;   /* Of a switch */
    bool is_guess : 1;     /* Its branch is taken if the call at `site_address` leads to `target` */
    bool hook_returns : 1; /* A hook leaves the function here, with no epilogue */
    bool nested : 1; /* Only one branch leads here, and it has no place in the guest's layout */
    bool reaches_return : 1;
    bool heads_loop : 1;
    bool is_copy : 1; /* Of an inlined callee, so its label may be there several times */
    /* The frame analysis sets these two. */
    bool checks_return : 1;     /* After the site, r1 and LR must be as they were on entry */
    bool leaves_frame_open : 1; /* A computed jump whose target must do the epilogue */
} BasicBlock;

typedef struct {
    ARRAY(Step) steps;
    ARRAY(BasicBlock) blocks; /* The first is the entry, which nothing leads back to */
    Graph flow, predecessors;
    Uint32Array postorder; /* Of the blocks that the entry leads to */
    bool has_loop;
    unsigned instruction_flags;       /* The PpcFlag of all steps together */
    FloatMode first_mode;             /* Of its first float operation */
    const ImageUnwindRecord *handler; /* Null unless the function keeps a record for exceptions */
    uint32_t landing;                 /* The block that leads to its resume points, or 0 */
} Body;

/* `spliced` tells for each function that forwards whether branches may pass it, or is null. */
Body body_build(Arena *arena, Arena *scratch, const Program *program, const Function *function,
                const bool *spliced);
/* The body of a function that only calls the function at `index`. */
Body body_of_call(Arena *arena, uint32_t index, uint32_t address);
/* The function that a plain b at the address leaves for; null if that is anything else. */
const Function *body_tail_callee(const Program *program, const Function *function,
                                 uint32_t address);
/* Replaces the edges, and works out all that follows from them. Uses up `edges`. */
void body_set_flow(Body *body, EdgeArray *edges, Arena *arena, Arena *scratch);
EdgeArray body_edges(Arena *arena, const Body *body);
/* With blocks of its own, which may then be changed. */
Body *body_copy(Arena *arena, const Body *body);

enum { FREQUENCY_OF_ENTRY = 256 };
/* For each block, a guess at how often it runs in that many calls. */
const uint32_t *body_frequencies(Arena *arena, const Body *body);

static inline PpcInstruction instruction_at(const Program *program, uint32_t address)
{
    return ppc_decode(image_word(program->image, address));
}

static inline PpcInstruction body_instruction(const Program *program, Step step)
{
    return instruction_at(program, step.address);
}

/* The register that holds where an indirect site or a switch leads. */
PpcRegister block_target_register(const Program *program, const BasicBlock *block);

/* Both r1 and LR come from elsewhere. */
static inline bool block_switches_context(const BasicBlock *block)
{
    return block->site == SITE_THROUGH_LR && block->is_tail && block->exit == EXIT_STOP;
}

/* Whether it may be how the guest's own library resumes a function after a catch block. */
bool body_may_resume_others(const Program *program, const Body *body);
