#include "summary/steps.h"

#include "summary/register_sets.h"

/* Compilers clear or fill a register by combining it with itself, whatever it holds. */
static PpcRegister cancelled_operand(PpcInstruction instruction)
{
    bool same = instruction.a == instruction.b;
    switch (instruction.opcode) {
    case PPC_SUBF:
    case PPC_SUBFC:
    case PPC_SUBFE:
        return same && !instruction.overflow ? PPC_R(instruction.a) : PPC_NO_REGISTER;
    case PPC_XOR:
    case PPC_EQV:
        return instruction.d == instruction.b ? PPC_R(instruction.d) : PPC_NO_REGISTER;
    case PPC_VCMPEQUW:
    case PPC_VCMPEQUW128:
    case PPC_VSUBUWM:
        return same ? PPC_V(instruction.a) : PPC_NO_REGISTER;
    default:
        return PPC_NO_REGISTER;
    }
}

static PpcEffects step_effects(PpcInstruction instruction, StepRole role)
{
    if (role == STEP_NOTHING || role == STEP_SAVE || role == STEP_LINK) {
        return (PpcEffects){.writes = role == STEP_LINK ? LINK_REGISTER : NO_REGISTERS};
    }
    PpcEffects effects = ppc_effects(instruction);
    if (role == STEP_RESTORE || role == STEP_SAVE_LINK) {
        effects.reads = NO_REGISTERS;
    } else if (role == STEP_TEST && instruction.family == PPC_FAMILY_BRANCH) {
        registers_remove(&effects.reads, PPC_LR);
        registers_remove(&effects.writes, PPC_LR);
    } else {
        registers_remove(&effects.reads, cancelled_operand(instruction));
    }
    return effects;
}

const DecodedStep *step_decode(StepDecoder *decoder, const Program *program, Step step)
{
    uint32_t word = image_word(program->image, step.address);
    uint64_t key = (uint64_t)(step.role + 1) << 32 | word;
    DecodedStep *slot =
        &decoder->recent[(key * 0x9E3779B97F4A7C15U >> 40) % COUNT_OF(decoder->recent)];
    if (slot->key != key) {
        slot->key = key;
        slot->instruction = ppc_decode(word);
        slot->effects = step_effects(slot->instruction, step.role);
    }
    return slot;
}
