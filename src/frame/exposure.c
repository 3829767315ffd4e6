#include "frame/exposure.h"

#include "ppc/convention.h"

static const Span EVERYWHERE = {INT32_MIN, INT32_MAX};

bool stack_access_grow(StackAccess *access, const StackAccess *more)
{
    StackAccess old = *access;
    bool grew = span_grow(&access->reads, more->reads);
    grew |= span_grow(&access->writes, more->writes);
    grew |= span_grow(&access->chain_reads, more->chain_reads);
    access->reads_all |= more->reads_all;
    access->writes_all |= more->writes_all;
    access->reaches_locals |= more->reaches_locals;
    access->touches_below |= more->touches_below;
    access->calls_indirectly |= more->calls_indirectly;
    access->read_by_targets |= more->read_by_targets;
    return grew || access->reads_all != old.reads_all || access->writes_all != old.writes_all ||
           access->reaches_locals != old.reaches_locals ||
           access->touches_below != old.touches_below ||
           access->calls_indirectly != old.calls_indirectly ||
           access->read_by_targets != old.read_by_targets;
}

/* Who is touching the frame. */
typedef struct {
    Exposure *exposure;
    const Frame *frame;
    LiteralReason reason;
    uint32_t address;
} Observer;

static void expose_slots(Observer observer, Span span, bool writes)
{
    Exposure *exposure = observer.exposure;
    ARRAY_FOR_EACH(slot, &observer.frame->slots) {
        PpcRegister holder = slot_holder(slot);
        if (!span_overlaps(span, slot->offset, slot->size)) {
            continue;
        }
        registers_add(&exposure->stored, holder);
        if (writes) {
            registers_add(&exposure->untrusted, holder);
        }
        /* A stack trace needs only the return addresses, and those are cheap to keep. */
        if (!exposure->reason && (writes || holder != PPC_LR)) {
            exposure->reason = observer.reason;
            exposure->reason_address = observer.address;
        }
    }
}

static void expose_all(Observer observer, bool writes)
{
    expose_slots(observer, EVERYWHERE, writes);
    observer.exposure->access.reads_all = true;
    observer.exposure->access.writes_all |= writes;
}

/* Whoever gets at a stored stack pointer can go anywhere from there. */
static void expose_span(Observer observer, Span span, bool writes)
{
    expose_slots(observer, span, writes);
    ARRAY_FOR_EACH(slot, &observer.frame->slots) {
        if (slot_holder(slot) == PPC_R(1) && span_overlaps(span, slot->offset, slot->size)) {
            expose_all(observer, true);
        }
    }
}

/* What leads along the back chain needs no more than the stores that make it, which stay. */
static void expose_to_walks(Observer observer, const StackAccess *access, int32_t stack)
{
    if (access->reads_all || access->writes_all) {
        expose_all(observer, access->writes_all);
    }
    expose_span(observer, access->chain_reads, false);
    expose_span(observer, span_moved(access->chain_reads, stack), false);
    span_grow(&observer.exposure->access.chain_reads, access->chain_reads);
}

Exposure exposure_of_frame(const Frame *frame)
{
    Exposure exposure = {.access = frame->access};
    Observer observer = {&exposure, frame, frame->reason, frame->reason_address};
    observer.reason = observer.reason ? observer.reason : LITERAL_WALKS_STACK;
    expose_to_walks(observer, &frame->access, frame->deepest);
    if (frame->reads_saves || frame->writes_saves) {
        expose_slots(observer, EVERYWHERE, frame->writes_saves);
    }
    registers_grow(&exposure.stored, frame->left_saves);
    ARRAY_FOR_EACH(slot, &frame->slots) {
        if (slot->is_read) {
            registers_add(&exposure.stored, slot_holder(slot));
        }
    }
    if (!exposure.reason && (frame->access.reads_all || frame->access.writes_all)) {
        exposure.reason = frame->reason;
        exposure.reason_address = frame->reason_address;
    }
    return exposure;
}

/* An allocation of unknown size can only take r1 further from the slots. */
static int32_t stack_offset(const Frame *frame, const BlockFrame *block)
{
    return block->stack.kind == PLACE_DYNAMIC ? frame->deepest : block->stack.number;
}

static void add_callee(Observer observer, const BasicBlock *block, const BlockFrame *block_frame,
                       const StackAccess *callee)
{
    StackAccess *access = &observer.exposure->access;
    int32_t stack = stack_offset(observer.frame, block_frame);
    Span reads = span_moved(callee->reads, stack), writes = span_moved(callee->writes, stack);
    expose_to_walks(observer, callee, stack);
    if (!place_is_on_stack(block_frame->stack)) {
        return;
    }
    /* From above its own frame, a recursion could reach further with every round. */
    if ((block_frame->stack.kind != PLACE_STACK && block_frame->stack.kind != PLACE_DYNAMIC) ||
        stack > 0) {
        if (callee->reads.end || callee->writes.end) {
            expose_all(observer, callee->writes.end);
        }
        return;
    }
    expose_span(observer, reads, false);
    /* What the callee takes for a back chain may be a save. */
    ARRAY_FOR_EACH(slot, &observer.frame->slots) {
        if (slot->offset == stack && slot_holder(slot) != PPC_R(1) && !block->is_tail) {
            expose_slots(observer, (Span){stack, stack + BACK_CHAIN_SIZE}, false);
        }
    }
    /* A pointer past the top of this frame may be used to come down into it. */
    if (stack < 0 && MAXIMUM(reads.end, writes.end) > 0) {
        expose_all(observer, true);
    }
    if (!block->is_tail) {
        expose_span(observer, writes, true);
        expose_slots(observer, callee->touches_below ? (Span){INT32_MIN, stack} : (Span){0}, true);
    }
    span_grow(&access->reads, (Span){MAXIMUM(reads.start, 0), reads.end});
    span_grow(&access->writes, (Span){MAXIMUM(writes.start, 0), writes.end});
    access->touches_below |= callee->touches_below;
    access->calls_indirectly |= callee->calls_indirectly && block->is_tail && stack == 0;
}

bool site_calls_funclet(const Program *program, const BasicBlock *block)
{
    enum { ADD_NEGATIVE_TO_R12_IN_R31 = 0x3BEC8000, MASK = 0xFFFF8000 };
    if (block->site != SITE_DIRECT || !block->links) {
        return false;
    }
    const Function *function = &program->functions.items[block->target];
    for (uint32_t offset = 0; offset < MINIMUM(function->size, 8); offset += 4) {
        if ((image_word(program->image, function->address + offset) & MASK) ==
            ADD_NEGATIVE_TO_R12_IN_R31) {
            return true;
        }
    }
    return function->is_funclet;
}

void exposure_add_block(Exposure *exposure, const Summaries *summaries, const Summary *summary,
                        const Frame *frame, const BasicBlock *block, const BlockFrame *block_frame)
{
    const Summary *callee = site_callee(summaries, block);
    bool is_import = block->site == SITE_DIRECT &&
                     acts_as_import(&summaries->program->functions.items[block->target]);
    uint32_t seen = block->exit == EXIT_RETURN ? general_registers(summary->live_out) : 0;
    Place stack = block_frame->stack;
    int32_t end = callee ? MAXIMUM(callee->stack.reads.end, callee->stack.writes.end) : 0;
    exposure->access.reaches_locals |=
        (site_is_opaque(summaries, block) || (callee && callee->stack.reaches_locals)) &&
        (!place_is_on_stack(stack) || stack_offset(frame, block_frame) + MAXIMUM(end, 1) > 0);
    if (callee && !is_import) {
        add_callee((Observer){exposure, frame, LITERAL_OBSERVED_BY_CALLEE, block->site_address},
                   block, block_frame, &callee->stack);
        exposure->access.read_by_targets |= callee->stack.read_by_targets;
        uint32_t inputs = general_registers(callee->effects.live_in);
        inputs |= callee->stack.read_by_targets & general_registers(callee->effects.forwarded);
        /* The frame analysis loses sight of a scratch register that the callee may overwrite. */
        RegisterSet kept = registers_common(callee->live_out, callee->effects.surviving);
        /* What host code leaves in r3 is its result. */
        kept =
            registers_without(kept, registers_common(RESULT_REGISTERS, callee->effects.forwarded));
        inputs |= general_registers(registers_common(kept, VOLATILE_REGISTERS));
        seen |= site_calls_funclet(summaries->program, block) ? inputs & ~(1U << 12 | 1U << 31)
                                                              : inputs;
    }
    if (seen & block_frame->leak_stack) {
        expose_all((Observer){exposure, frame, LITERAL_LEAKS_STACK_POINTER, block->site_address},
                   true);
    } else if (seen & block_frame->leak_saves) {
        expose_slots((Observer){exposure, frame, LITERAL_POINTS_AT_SAVE, block->site_address},
                     EVERYWHERE, true);
    }
}

uint32_t exposure_argument_area(const Summary *summary, const Frame *frame, const BlockFrame *block)
{
    if (summary->stack.writes_all || !place_is_on_stack(block->stack)) {
        return NO_CALLER_FITS - 1;
    }
    int32_t stack = stack_offset(frame, block), end = MAXIMUM(stack, 0);
    ARRAY_FOR_EACH(slot, &frame->slots) {
        if (slot->is_save && slot->offset > stack &&
            !registers_have(summary->untrusted_saves, slot_holder(slot))) {
            end = MINIMUM(end, slot->offset);
        }
    }
    return (uint32_t)MINIMUM(end - stack, NO_CALLER_FITS - 1);
}
