/* Loads, stores and pointers: what they do to the slots, and what else they can reach. */
#include "frame/tracker.h"
#include "ppc/convention.h"

/* From r1 on entry: where the console's compiler and GCC keep LR, and have the first argument that
 * is not in a register. */
enum { CONSOLE_LINK = -8, CALLEE_LINK = 4, CONSOLE_STACK_ARGUMENTS = 80, GCC_STACK_ARGUMENTS = 8 };

bool span_grow(Span *span, Span more)
{
    Span old = *span;
    if (more.start < more.end) {
        *span = old.start < old.end
                    ? (Span){MINIMUM(old.start, more.start), MAXIMUM(old.end, more.end)}
                    : more;
    }
    return span->start != old.start || span->end != old.end;
}

static void blame(Frame *frame, LiteralReason reason, uint32_t address)
{
    frame->reason_address = frame->reason ? frame->reason_address : address;
    frame->reason = frame->reason ? frame->reason : reason;
}

static void reach_all_frames(Frame *frame, Use use, uint32_t address)
{
    /* What it reads may be a back chain, which it can then write through. */
    frame->access.reads_all = frame->access.writes_all = true;
    blame(frame, use == USE_ESCAPE ? LITERAL_LEAKS_STACK_POINTER : LITERAL_WALKS_STACK, address);
}

static void note_pointer(Tracker *tracker, Place place, Use use, BlockFrame *block, uint32_t mask)
{
    if (!tracker->is_settled || !place_is_on_stack(place)) {
        return;
    }
    tracker->frame->is_private = false;
    Place stack = tracker->state.registers[1];
    bool is_base = place.kind >= PLACE_CHAIN || place.number == 0 ||
                   (place.kind != PLACE_DYNAMIC && place_is(stack, PLACE_STACK, place.number));
    bool is_unfinished = use == USE_ESCAPE && place.kind == PLACE_INDEXED;
    if (is_base || place.kind != PLACE_DYNAMIC) {
        ARRAY_PUSH(
            tracker->function->arena, &tracker->pointers,
            (Pointer){place.number, use, is_base, is_unfinished, tracker->address, block, mask});
    }
}

void track_escape(Tracker *tracker, Place place)
{
    note_pointer(tracker, place, USE_ESCAPE, NULL, 0);
}

void track_registers_shown(Tracker *tracker, BlockFrame *block)
{
    bool is_private = tracker->frame->is_private;
    for (int number = 0; number < GENERAL_COUNT; number++) {
        if (number != 1 && place_is_on_stack(tracker->state.registers[number])) {
            block->pointers |= 1U << number;
            note_pointer(tracker, tracker->state.registers[number], USE_ESCAPE, block,
                         1U << number);
        }
    }
    tracker->frame->is_private = is_private;
    block->registers = arena_copy(tracker->function->arena, tracker->state.registers,
                                  block->pointers ? GENERAL_COUNT * sizeof(Place) : 0);
}

/* A buffer holds r1, so filling one hands that out. That would make most of a large program
 * literal, so there it counts only if the function also reads the buffer. */
void track_setjmp(Tracker *tracker, const BasicBlock *block)
{
    const Summaries *summaries = tracker->function->summaries;
    Place start = tracker->state.registers[3];
    if (summaries->is_small) {
        reach_all_frames(tracker->frame, USE_ESCAPE, tracker->address);
    } else if (!tracker->is_settled && (start.kind == PLACE_STACK || start.kind == PLACE_NUMBER)) {
        uint32_t size = program_setjmp_size(summaries->program,
                                            &summaries->program->functions.items[block->target]);
        ARRAY_PUSH(tracker->function->arena, &tracker->jump_buffers, (JumpBuffer){start, size});
    }
}

static void look_into_jump_buffers(Tracker *tracker, Place address)
{
    PlaceKind kind = address.kind == PLACE_INDEXED ? PLACE_STACK : address.kind;
    ARRAY_FOR_EACH(buffer, &tracker->jump_buffers) {
        if (tracker->is_settled && kind == buffer->start.kind &&
            (uint32_t)address.number - (uint32_t)buffer->start.number < buffer->size) {
            reach_all_frames(tracker->frame, USE_READ, tracker->address);
        }
    }
}

/* Bytes at a known offset are used other than as a slot. */
static void touch(Tracker *tracker, int32_t offset, int32_t size, Use use)
{
    Frame *frame = tracker->frame;
    FrameState *state = &tracker->state;
    PPC_FOR_EACH_REGISTER(index, state->maybe_filled) {
        Slot *slot = &frame->slots.items[index];
        if (!span_overlaps((Span){offset, offset + size}, slot->offset, slot->size)) {
            continue;
        }
        slot->is_read |= tracker->is_settled && use & USE_READ;
        if (use & USE_WRITE) {
            registers_remove(&state->filled, index);
        }
        if (use == USE_WRITE && offset <= slot->offset &&
            offset + size >= slot->offset + slot->size) {
            registers_remove(&state->maybe_filled, index);
        }
    }
    if (tracker->is_settled) {
        Span above = {MAXIMUM(offset, 0), offset + size};
        span_grow(use == USE_READ ? &frame->access.reads : &frame->access.writes, above);
        span_grow(&frame->access.reads, use == USE_ESCAPE ? above : (Span){0});
        frame->access.touches_below |= offset < 0;
        frame->reads_callee_link |=
            use & USE_READ && offset < 0 &&
            place_is(state->registers[1], PLACE_STACK, offset - CALLEE_LINK);
    }
}

static void touch_place(Tracker *tracker, Place address, int32_t size, Use use)
{
    if (address.kind == PLACE_STACK) {
        touch(tracker, address.number, size, use);
        return;
    }
    if (address.kind == PLACE_GUESSED) {
        touch(tracker, address.number, size, use == USE_READ ? use : USE_ESCAPE);
    }
    note_pointer(tracker, address, use, NULL, 0);
}

/* The register that a load is for. */
static PpcRegister destination_of(const IrFunction *function, IrValue load)
{
    while (++load < function->operations.count) {
        if (ir_operation(function, load)->opcode == IR_SET) {
            return ir_operation(function, load)->variable;
        }
    }
    return PPC_NO_REGISTER;
}

static Place load_slot(Tracker *tracker, IrValue load, int32_t offset, int32_t size)
{
    Frame *frame = tracker->frame;
    PPC_FOR_EACH_REGISTER(index, tracker->state.maybe_filled) {
        const Slot *slot = &frame->slots.items[index];
        if (slot->offset != offset || slot->size != size) {
            continue;
        }
        registers_remove(&tracker->state.unloaded, index);
        PpcRegister holder = slot_holder(slot);
        bool is_sure = registers_have(tracker->state.filled, index) &&
                       !registers_have(tracker->function->summary->untrusted_saves, holder);
        /* What goes to another register is data, which a pointer to a local may have changed. */
        bool is_restore = holder == PPC_R(1) || holder == PPC_LR || holder == SAVED_CONDITIONS ||
                          holder == destination_of(tracker->function, load);
        if (tracker->is_settled && (holder == PPC_R(1) || (is_sure && is_restore))) {
            frame->slot_numbers[load] = is_sure ? index + 1 : 0;
            registers_add(&tracker->loaded, index);
        }
        if (is_sure && is_restore) {
            return slot->contents;
        }
        if (holder == PPC_R(1)) {
            return place_merge(slot->contents, (Place){0}, false);
        }
    }
    touch(tracker, offset, size, USE_READ);
    return (Place){0};
}

/* A stack trace reads only return addresses. Any other offset may lead out of its frame. */
static void load_along_chain(Tracker *tracker, int32_t offset, int32_t size)
{
    if ((offset == CONSOLE_LINK || offset == CALLEE_LINK) && size == 4) {
        span_grow(&tracker->frame->access.chain_reads, (Span){offset, offset + size});
    } else {
        reach_all_frames(tracker->frame, USE_READ, tracker->address);
    }
}

/* The kernel keeps the ends of a thread's stack in the region at r13, and again in the thread's
 * object, which that leads to. Offsets in the region pass for addresses, which no global has. */
static Place load_from_kernel(const Tracker *tracker, const IrOperation *load)
{
    enum { REGION_ENDS = 0x70, REGION_THREAD = 0x100, THREAD_ENDS = 0x5C };
    const IrOperation *sum = ir_operation(tracker->function, load->operands[0]);
    if (sum->opcode != IR_ADD) {
        return (Place){0};
    }
    Place base = tracker->frame->places[sum->operands[0]];
    Place offset = tracker->frame->places[sum->operands[1]];
    bool is_region = place_is_entry_of(base, PPC_R(13));
    if (is_region && place_is(offset, PLACE_NUMBER, REGION_THREAD)) {
        return (Place){PLACE_GLOBAL, 0, REGION_THREAD};
    }
    int32_t ends = is_region ? REGION_ENDS : THREAD_ENDS;
    bool is_end =
        (is_region || place_is(base, PLACE_GLOBAL, REGION_THREAD)) &&
        (place_is(offset, PLACE_NUMBER, ends) || place_is(offset, PLACE_NUMBER, ends + 4));
    return (Place){.kind = is_end ? PLACE_ANYWHERE : PLACE_UNKNOWN};
}

Place track_load(Tracker *tracker, IrValue load)
{
    const IrOperation *operation = ir_operation(tracker->function, load);
    Place address = tracker->frame->places[operation->operands[0]];
    bool is_chain_word = address.number == 0 && operation->size == BACK_CHAIN_SIZE;
    look_into_jump_buffers(tracker, address);
    switch ((PlaceKind)address.kind) {
    case PLACE_NUMBER:
        return (Place){PLACE_GLOBAL, 0, address.number};
    case PLACE_UNKNOWN:
        return load_from_kernel(tracker, operation);
    case PLACE_STACK:
        return is_chain_word ? (Place){.kind = PLACE_CHAIN}
                             : load_slot(tracker, load, address.number, operation->size);
    case PLACE_DYNAMIC:
        tracker->frame->reloads_stack |= tracker->is_settled && is_chain_word;
        return is_chain_word ? tracker->state.top : (Place){0};
    case PLACE_CHAIN:
        if (tracker->is_settled && !is_chain_word) {
            load_along_chain(tracker, address.number, operation->size);
        }
        tracker->frame->is_private &= !tracker->is_settled;
        return is_chain_word ? address : (Place){0};
    default:
        touch_place(tracker, address, operation->size, USE_READ);
        return (Place){0};
    }
}

static bool is_worth_a_slot(const Tracker *tracker, const Slot *slot)
{
    Place contents = slot->contents, stack = tracker->state.registers[1];
    if (place_is_on_stack(contents)) {
        return slot->offset < 0 &&
               (place_is(contents, PLACE_STACK, 0) || place_is(contents, PLACE_DYNAMIC, 0) ||
                place_is(contents, stack.kind, stack.number));
    }
    bool is_incoming = contents.kind >= PLACE_ENTRY;
    return is_incoming &&
           (slot_holder(slot) == PPC_LR || registers_have(SAVED_REGISTERS, slot_holder(slot)));
}

/* The index of the slot that such a store fills, or MOST_SLOTS. */
static uint32_t find_slot(Tracker *tracker, Slot wanted)
{
    Frame *frame = tracker->frame;
    PpcRegister holder = slot_holder(&wanted);
    ARRAY_FOR_EACH(slot, &frame->slots) {
        if (slot->offset == wanted.offset && slot->size == wanted.size &&
            place_is(slot->contents, wanted.contents.kind, wanted.contents.number) &&
            slot->contents.residue == wanted.contents.residue) {
            return (uint32_t)(slot - frame->slots.items);
        }
        /* A second copy is no save: it is there for someone to read. */
        if (holder != PPC_R(1) && slot_holder(slot) == holder) {
            return MOST_SLOTS;
        }
    }
    if (frame->slots.count == MOST_SLOTS || tracker->is_settled) {
        return MOST_SLOTS;
    }
    ARRAY_PUSH(tracker->function->arena, &frame->slots, wanted);
    return frame->slots.count - 1;
}

void track_store(Tracker *tracker, IrValue store)
{
    Frame *frame = tracker->frame;
    FrameState *state = &tracker->state;
    const IrOperation *operation = ir_operation(tracker->function, store);
    Place address = frame->places[operation->operands[0]];
    Slot slot = {address.number, operation->size,
                 .contents = frame->places[operation->operands[1]]};
    bool is_below_frame = place_is(address, PLACE_DYNAMIC, 0) ||
                          (address.kind == PLACE_INDEXED &&
                           (place_is(state->registers[1], PLACE_STACK, address.number) ||
                            place_is(slot.contents, PLACE_STACK, 0)));
    if (is_below_frame && place_is_on_stack(slot.contents)) {
        state->top = slot.contents; /* The back chain of an allocation */
        frame->is_private &= !tracker->is_settled;
        return;
    }
    bool is_followed =
        address.kind == PLACE_STACK && slot.size >= 4 && is_worth_a_slot(tracker, &slot);
    uint32_t index = is_followed ? find_slot(tracker, slot) : MOST_SLOTS;
    touch_place(tracker, address, slot.size, USE_WRITE);
    if (index < MOST_SLOTS) {
        registers_add(&state->filled, index);
        registers_add(&state->unloaded, index);
        registers_add(&state->maybe_filled, index);
        frame->slot_numbers[store] = tracker->is_settled ? index + 1 : 0;
        return;
    }
    track_escape(tracker, slot.contents);
    frame->starts_argument_list |= tracker->is_settled && address.kind == PLACE_STACK &&
                                   place_is(slot.contents, PLACE_STACK, GCC_STACK_ARGUMENTS);
    if (tracker->is_settled && address.kind == PLACE_NUMBER &&
        (slot.contents.kind == PLACE_STACK || slot.contents.kind == PLACE_ANYWHERE)) {
        ARRAY_PUSH(tracker->function->arena, &frame->markers, (uint32_t)address.number);
    }
}

void track_helper(Tracker *tracker, const IrOperation *helper)
{
    enum { LARGEST_BLOCK = 128 };
    const Place *places = tracker->frame->places;
    const IrOperation *pointer = ir_operation(tracker->function, helper->operands[0]);
    Place address = places[helper->operands[0]], unrounded = places[pointer->operands[0]];
    unsigned flags = helper->helper->flags;
    Use use = flags & HELPER_WRITES_STATE ? USE_ESCAPE : USE_READ;
    if (!(flags & HELPER_TAKES_BASE)) {
        return;
    }
    if (address.kind == PLACE_INDEXED && pointer->opcode == IR_AND &&
        unrounded.kind == PLACE_STACK) {
        touch(tracker, unrounded.number - LARGEST_BLOCK + 1, 2 * LARGEST_BLOCK - 1, use);
    } else if (address.kind == PLACE_STACK && address.residue) {
        int32_t before = address.residue & 15;
        bool ends_there = flags & HELPER_ENDS_AT_ADDRESS;
        touch(tracker, address.number - (ends_there ? before : 0),
              ends_there ? before : MINIMUM(16 - before, 16), use);
    } else if (address.kind == PLACE_STACK) {
        touch(tracker, address.number - 15, 31, use);
    }
    /* One that ends at the top of a local must not be taken for a pointer to what follows. */
    bool ends_there = flags & HELPER_ENDS_AT_ADDRESS && address.kind <= PLACE_INDEXED;
    note_pointer(tracker, ends_there ? place_plus(address, place_of_number(-16)) : address,
                 use == USE_READ ? use : USE_WRITE, NULL, 0);
    for (int i = 1; i < helper->operand_count; i++) {
        track_escape(tracker, places[helper->operands[i]]);
    }
}

static const Slot *slot_at(const Frame *frame, int32_t offset)
{
    ARRAY_FOR_EACH(slot, &frame->slots) {
        if ((slot->is_save || slot->is_back_chain) &&
            span_overlaps((Span){offset, offset + 1}, slot->offset, slot->size)) {
            return slot;
        }
    }
    return NULL;
}

static void follow_pointer(Tracker *tracker, Pointer pointer)
{
    Frame *frame = tracker->frame;
    const Slot *slot = slot_at(frame, pointer.offset);
    frame->access.reaches_locals |= pointer.offset >= 0;
    bool is_base = pointer.is_frame_base || (slot && slot->is_back_chain);
    bool is_at_save = slot && slot->is_save;
    /* GCC and Clang add an index to r1 first, and the local's offset only where they use the sum.
     */
    if (is_base && pointer.is_unfinished && pointer.offset < 0 &&
        tracker->function->summaries->is_32_bit) {
        is_base = false;
        is_at_save = true;
    }
    if (is_base && pointer.block) {
        pointer.block->leak_stack |= pointer.member_mask;
    } else if (is_base) {
        reach_all_frames(frame, pointer.use, pointer.address);
    } else if (is_at_save && pointer.block) {
        pointer.block->leak_saves |= pointer.member_mask;
    } else if (is_at_save) {
        frame->reads_saves |= pointer.use & USE_READ;
        frame->writes_saves |= pointer.use & USE_WRITE;
        blame(frame, LITERAL_POINTS_AT_SAVE, pointer.address);
    } else if (pointer.offset >= (frame->starts_argument_list ? CONSOLE_STACK_ARGUMENTS : 0)) {
        Span word = {pointer.offset, pointer.offset + 4};
        span_grow(&frame->access.reads, pointer.use & USE_READ ? word : (Span){0});
        span_grow(&frame->access.writes, pointer.use & USE_WRITE ? word : (Span){0});
    }
}

void track_conclusions(Tracker *tracker, bool returns)
{
    Frame *frame = tracker->frame;
    ARRAY_FOR_EACH(slot, &frame->slots) {
        PpcRegister holder = slot_holder(slot);
        bool is_loaded = registers_have(tracker->loaded, slot - frame->slots.items);
        /* One that is stored and left there is for other code to read. */
        slot->is_save = is_loaded || (!returns && registers_have(tracker->written, holder));
        if (holder == PPC_R(1) && (slot->is_read || !(is_loaded || slot->is_back_chain))) {
            reach_all_frames(frame, USE_ESCAPE, tracker->function->source->address);
        }
    }
    ARRAY_FOR_EACH(pointer, &tracker->pointers) {
        follow_pointer(tracker, *pointer);
    }
}
