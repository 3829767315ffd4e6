#include "summary/saves.h"

#include "summary/register_sets.h"

RegisterSet holder_members(PpcRegister holder)
{
    return holder == SAVED_CONDITION ? registers_common(SAVED_REGISTERS, CONDITION_REGISTERS)
                                     : registers_of(holder);
}

void saves_restart(Saves *saves)
{
    saves->candidates = registers_without(saves->candidates, saves->refuted);
    saves->settled = saves->carrier_escapes = false;
    saves->lowest_offset = INT32_MAX;
    saves->count = 0;
}

const SaveSlot *saves_find(const Saves *saves, int32_t offset, int32_t size)
{
    for (uint32_t i = 0; offset >= saves->lowest_offset && i < saves->count; i++) {
        if (saves->slots[i].offset == offset && saves->slots[i].size == size) {
            return &saves->slots[i];
        }
    }
    return NULL;
}

RegisterSet saves_registers(const Saves *saves)
{
    RegisterSet saved = {0};
    for (uint32_t i = 0; i < saves->count; i++) {
        registers_grow(&saved, holder_members(saves->slots[i].holder));
    }
    return saved;
}

/* Something else uses these bytes, so a register saved there must really be stored. */
static void refute_slots(Saves *saves, int32_t offset, int32_t size, bool only_in_frame)
{
    if (!saves->settled || size == 0 || offset + size <= saves->lowest_offset) {
        return;
    }
    for (const SaveSlot *slot = saves->slots; slot < saves->slots + saves->count; slot++) {
        if (offset < slot->offset + slot->size && slot->offset < offset + size &&
            !(only_in_frame && slot->before_frame)) {
            registers_grow(&saves->refuted, holder_members(slot->holder));
        }
    }
}

/* Whose incoming value a store of `source` would save, or PPC_NO_REGISTER. */
static PpcRegister saved_by(const Saves *saves, const FrameState *state, PpcRegister source,
                            int32_t offset, int32_t size)
{
    PpcRegister holder = PPC_NO_REGISTER;
    ValueKind kind = source < PPC_F0 ? state->values[source].kind : VALUE_UNKNOWN;
    if (kind == VALUE_LINK || kind == VALUE_CONDITION) {
        holder = size < 4 ? PPC_NO_REGISTER : kind == VALUE_LINK ? PPC_LR : SAVED_CONDITION;
    } else if (registers_have(state->intact, source) && offset < 0) {
        bool is_whole = size >= 8 || (size == 4 && source < PPC_F0 && saves->is_32_bit);
        holder = is_whole ? source : PPC_NO_REGISTER;
    }
    return registers_have(saves->candidates, holder) ? holder : PPC_NO_REGISTER;
}

static bool has_slot(const Saves *saves, PpcRegister holder)
{
    for (uint32_t i = 0; i < saves->count; i++) {
        if (saves->slots[i].holder == holder) {
            return true;
        }
    }
    return false;
}

static PpcRegister follow_store(Saves *saves, const FrameState *before, FrameState *after,
                                PpcRegister source, int32_t offset, int32_t size)
{
    PpcRegister holder = saved_by(saves, before, source, offset, size);
    const SaveSlot *slot = saves_find(saves, offset, size);
    /* A second copy is no save: it is there for someone to read. */
    if (holder != PPC_NO_REGISTER && !slot && !saves->settled && saves->count < MOST_SAVE_SLOTS &&
        !has_slot(saves, holder)) {
        slot = &saves->slots[saves->count];
        saves->slots[saves->count++] =
            (SaveSlot){offset, size, holder, value_is(before->values[1], VALUE_STACK, 0)};
        saves->lowest_offset = MINIMUM(saves->lowest_offset, offset);
    }
    if (slot && slot->holder == holder) {
        registers_add(&after->saved, holder);
        return holder;
    }
    refute_slots(saves, offset, size, false);
    return PPC_NO_REGISTER;
}

static PpcRegister follow_load(Saves *saves, FrameState *state, PpcRegister target, int32_t offset,
                               int32_t size)
{
    const SaveSlot *slot = saves_find(saves, offset, size);
    bool is_filled = slot && registers_have(state->saved, slot->holder);
    if (is_filled && slot->holder == target) {
        registers_add(&state->intact, target);
        return target;
    }
    if (is_filled && target < PPC_F0 && holder_has_carrier(slot->holder)) {
        state->values[target] = value_of(slot->holder == PPC_LR ? VALUE_LINK : VALUE_CONDITION, 0);
        return slot->holder;
    }
    refute_slots(saves, offset, size, false);
    return PPC_NO_REGISTER;
}

/* lmw and stmw count as a save or restore only if they are one for every register. */
static PpcRegister follow_multiple(Saves *saves, const FrameState *before, FrameState *after,
                                   PpcInstruction instruction, int32_t offset)
{
    RegisterSet all = registers_range(PPC_R(instruction.d), PPC_R(31));
    bool whole = true;
    PPC_FOR_EACH_REGISTER(member, all) {
        int32_t place = offset + 4 * (int32_t)(member - instruction.d);
        whole &= member == (instruction.opcode == PPC_STMW
                                ? follow_store(saves, before, after, member, place, 4)
                                : follow_load(saves, after, member, place, 4));
    }
    if (saves->settled && (!whole || registers_overlap(all, saves->refuted))) {
        registers_grow(&saves->refuted, all);
    }
    return whole ? PPC_R(instruction.d) : PPC_NO_REGISTER;
}

/* Refutes every slot that the access may touch. */
static void refute_access(Saves *saves, PpcInstruction instruction, int32_t offset)
{
    int32_t size = instruction.access_size, aligned = offset & -STACK_ALIGNMENT;
    switch (instruction.opcode) {
    case PPC_LVRX:
    case PPC_LVRXL:
    case PPC_LVRX128:
    case PPC_LVRXL128:
    case PPC_STVRX:
    case PPC_STVRXL:
    case PPC_STVRX128:
    case PPC_STVRXL128:
        refute_slots(saves, aligned, offset - aligned, false);
        break;
    case PPC_DCBZ:
    case PPC_DCBZ128:
        refute_slots(saves, aligned + STACK_ALIGNMENT - size, 2 * size - STACK_ALIGNMENT, false);
        break;
    default:
        if (instruction.family == PPC_FAMILY_VECTOR) {
            size = MINIMUM(size, aligned + STACK_ALIGNMENT - offset);
        } else if (size == 0) {
            size = 4 * (int32_t)ppc_transferred_registers(instruction);
        }
        refute_slots(saves, offset, size, false);
    }
}

PpcRegister saves_follow_access(Saves *saves, const FrameState *before, FrameState *after,
                                PpcInstruction instruction, int32_t offset)
{
    if (instruction.opcode == PPC_STMW || instruction.opcode == PPC_LMW) {
        return follow_multiple(saves, before, after, instruction, offset);
    }
    if ((instruction.flags & (PPC_PLAIN_ACCESS | PPC_UPDATES | PPC_REVERSED | PPC_SIGN_EXTENDS)) !=
        PPC_PLAIN_ACCESS) {
        refute_access(saves, instruction, offset);
        return PPC_NO_REGISTER;
    }
    PpcRegister data = ppc_data_register(instruction);
    offset &= instruction.family == PPC_FAMILY_VECTOR ? -STACK_ALIGNMENT : -1;
    return instruction.flags & PPC_STORES
               ? follow_store(saves, before, after, data, offset, instruction.access_size)
               : follow_load(saves, after, data, offset, instruction.access_size);
}

PpcRegister saves_follow_carrier(const FrameState *before, FrameState *after,
                                 PpcInstruction instruction, RegisterSet writes)
{
    bool names_link = ppc_special_register(instruction) == PPC_SPR_LR;
    RegisterSet conditions = holder_members(SAVED_CONDITION);
    ValueKind held = before->values[instruction.d].kind;
    if (instruction.opcode == PPC_MFSPR && names_link &&
        registers_include(before->intact, LINK_REGISTER)) {
        after->values[instruction.d] = value_of(VALUE_LINK, 0);
        return PPC_LR;
    }
    if (instruction.opcode == PPC_MFCR && registers_include(before->intact, conditions)) {
        after->values[instruction.d] = value_of(VALUE_CONDITION, 0);
        return SAVED_CONDITION;
    }
    if ((instruction.opcode == PPC_MTSPR && names_link && held == VALUE_LINK) ||
        (held == VALUE_CONDITION &&
         (instruction.opcode == PPC_MTCRF || instruction.opcode == PPC_MTOCRF) &&
         registers_include(conditions, writes))) {
        registers_grow(&after->intact, writes);
        return held == VALUE_LINK ? PPC_LR : SAVED_CONDITION;
    }
    return PPC_NO_REGISTER;
}

void saves_expose_address(Saves *saves, int32_t offset)
{
    refute_slots(saves, offset, 1, true);
}
