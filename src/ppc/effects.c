/* What an instruction reads and writes: first what its operands say, then the implicit rest. */
#include "ppc/table.h"

static void add_field(RegisterSet *set, unsigned field)
{
    set->words[PPC_CR0 / 64] |= UINT64_C(15) << (4 * field);
}

/* `fields` has cr0 in its bit 7, as FXM does. */
static void add_fields(RegisterSet *set, unsigned fields)
{
    for (unsigned field = 0; field < 8; field++) {
        if (fields & 0x80 >> field) {
            add_field(set, field);
        }
    }
}

/* `count` general registers, wrapping from r31 to r0. */
static void add_run(RegisterSet *set, unsigned first, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        registers_add(set, PPC_R((first + i) % 32));
    }
}

static void add_xer_flags(RegisterSet *set)
{
    registers_add(set, PPC_CA);
    registers_add(set, PPC_OV);
    registers_add(set, PPC_SO);
}

static void add_special_register(RegisterSet *set, uint32_t number)
{
    if (number == PPC_SPR_XER) {
        add_xer_flags(set);
        registers_add(set, PPC_BYTE_COUNT);
    } else if (number == PPC_SPR_LR || number == PPC_SPR_CTR) {
        registers_add(set, number == PPC_SPR_LR ? PPC_LR : PPC_CTR);
    }
}

static void add_operand(RegisterSet *set, PpcSyntax syntax, unsigned value)
{
    if (syntax == PPC_SYNTAX_CR_FIELD) {
        add_field(set, value);
    } else if (syntax != PPC_SYNTAX_BASE || value != 0) {
        PpcRegister first = syntax == PPC_SYNTAX_FLOAT    ? PPC_F0
                            : syntax == PPC_SYNTAX_VECTOR ? PPC_V0
                            : syntax == PPC_SYNTAX_CR_BIT ? PPC_CR0
                                                          : PPC_R0;
        registers_add(set, first + value);
    }
}

static void add_change(PpcEffects *effects, PpcRegister member)
{
    registers_add(&effects->reads, member);
    registers_add(&effects->writes, member);
}

static void add_branch_effects(PpcEffects *effects, PpcInstruction instruction)
{
    if (instruction.link) {
        registers_add(&effects->writes, PPC_LR);
    }
    if (instruction.opcode == PPC_B) {
        return;
    }
    if (instruction.opcode != PPC_BC) {
        registers_add(&effects->reads, instruction.opcode == PPC_BCLR ? PPC_LR : PPC_CTR);
    }
    if (!(instruction.d & PPC_BO_IGNORE_CONDITION)) {
        registers_add(&effects->reads, PPC_CR0 + instruction.a);
    }
    if (!(instruction.d & PPC_BO_KEEP_CTR)) {
        add_change(effects, PPC_CTR);
    }
}

static void add_memory_effects(PpcEffects *effects, PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_LWARX:
    case PPC_LDARX:
        registers_add(&effects->writes, PPC_RESERVED_ADDRESS);
        registers_add(&effects->writes, PPC_RESERVED_VALUE);
        return;
    case PPC_STWCX:
    case PPC_STDCX:
        add_change(effects, PPC_RESERVED_ADDRESS);
        registers_add(&effects->reads, PPC_RESERVED_VALUE);
        return;
    default:
        break;
    }
    unsigned count = ppc_transferred_registers(instruction);
    if (instruction.flags & PPC_LOADS) {
        add_run(&effects->writes, instruction.d, count);
    }
    if (instruction.flags & (PPC_STORES | PPC_INDEXED)) {
        add_run(&effects->reads, instruction.d, count);
    }
    if (instruction.flags & PPC_INDEXED) {
        registers_add(&effects->reads, PPC_BYTE_COUNT);
    }
}

static void add_special_effects(PpcEffects *effects, PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_MCRXR:
        add_xer_flags(&effects->reads);
        add_xer_flags(&effects->writes);
        break;
    case PPC_MFCR:
    case PPC_MFOCRF:
        add_fields(&effects->reads, ppc_condition_fields(instruction));
        break;
    case PPC_MTCRF:
    case PPC_MTOCRF:
        add_fields(&effects->writes, ppc_condition_fields(instruction));
        break;
    case PPC_MFSPR:
        add_special_register(&effects->reads, ppc_special_register(instruction));
        break;
    case PPC_MTSPR:
        add_special_register(&effects->writes, ppc_special_register(instruction));
        break;
    case PPC_MFVSCR:
        registers_add(&effects->reads, PPC_SATURATED);
        break;
    case PPC_MTVSCR:
        registers_add(&effects->writes, PPC_SATURATED);
        break;
    case PPC_SC: /* The number of the call, its arguments and its result */
        registers_add(&effects->reads, PPC_R(0));
        add_run(&effects->reads, 3, 8);
        registers_add(&effects->writes, PPC_R(3));
        break;
    default:
        if (instruction.family == PPC_FAMILY_BRANCH) {
            add_branch_effects(effects, instruction);
        } else {
            add_memory_effects(effects, instruction);
        }
    }
}

static void add_flag_effects(PpcEffects *effects, PpcInstruction instruction, unsigned traits)
{
    if (instruction.record) {
        unsigned field = instruction.family == PPC_FAMILY_FLOAT    ? 1
                         : instruction.family == PPC_FAMILY_VECTOR ? 6
                                                                   : 0;
        add_field(&effects->writes, field);
        traits |= field == 0 ? PPC_COMPARES : 0;
    }
    if (instruction.overflow) {
        registers_add(&effects->writes, PPC_OV);
        add_change(effects, PPC_SO);
    }
    if (traits & PPC_COMPARES) {
        registers_add(&effects->reads, PPC_SO);
    }
    if (traits & PPC_READS_CARRY) {
        registers_add(&effects->reads, PPC_CA);
    }
    if (traits & PPC_WRITES_CARRY) {
        registers_add(&effects->writes, PPC_CA);
    }
    if (traits & PPC_SATURATES) {
        add_change(effects, PPC_SATURATED);
    }
}

PpcEffects ppc_effects(PpcInstruction instruction)
{
    const PpcRow *row = &ppc_rows[instruction.opcode];
    PpcEffects effects = {0};
    for (const uint8_t *id = row->operands; *id; id++) {
        const PpcOperand *operand = &ppc_operands[*id];
        if (operand->access & PPC_ACCESS_READ) {
            add_operand(&effects.reads, operand->syntax, ppc_operand_value(instruction, *id));
        }
        if (operand->access & PPC_ACCESS_WRITE) {
            add_operand(&effects.writes, operand->syntax, ppc_operand_value(instruction, *id));
        }
    }
    if (row->traits & PPC_CANCELS && instruction.a == instruction.b) {
        effects.reads = (RegisterSet){0};
    }
    if (row->traits & PPC_SPECIAL_EFFECTS) {
        add_special_effects(&effects, instruction);
    }
    add_flag_effects(&effects, instruction, row->traits);
    return effects;
}

uint32_t ppc_general_writes(PpcInstruction instruction)
{
    const PpcRow *row = &ppc_rows[instruction.opcode];
    if (row->traits & PPC_SPECIAL_EFFECTS || instruction.flags & PPC_UPDATES) {
        return general_registers(ppc_effects(instruction).writes);
    }
    const PpcOperand *first = &ppc_operands[row->operands[0]];
    bool is_written = first->syntax == PPC_SYNTAX_GENERAL && first->access & PPC_ACCESS_WRITE;
    return is_written ? 1U << (first->field == PPC_FIELD_D ? instruction.d : instruction.a) : 0;
}

unsigned ppc_transferred_registers(PpcInstruction instruction)
{
    switch (instruction.opcode) {
    case PPC_LMW:
    case PPC_STMW:
        return 32 - instruction.d;
    case PPC_LSWI:
    case PPC_STSWI:
        return (ppc_string_length(instruction) + 3) / 4;
    case PPC_LSWX: {
        /* A load that reached one of its address registers would be an invalid form. */
        unsigned to_a = (instruction.a - instruction.d) & 31U;
        unsigned to_b = (instruction.b - instruction.d) & 31U;
        return MINIMUM(to_a, to_b);
    }
    default:
        return 32;
    }
}
