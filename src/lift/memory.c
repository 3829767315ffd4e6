/* Integer loads and stores. */
#include "lift/integer.h"

enum {
    READS_MEMORY = HELPER_TAKES_BASE | HELPER_READS_STATE,
    WRITES_MEMORY = HELPER_TAKES_BASE | HELPER_WRITES_STATE,
};

static const IrHelper reverse_of_size[] = {
    [2] = {.name = "xl_reverse_half", .result = IR_I32},
    [4] = {.name = "xl_reverse_word", .result = IR_I32},
    [8] = {.name = "xl_reverse_doubleword", .result = IR_I64},
};
static const IrHelper take_reservation = {
    .name = "xl_take_reservation", .result = IR_I64, .flags = HELPER_READS_STATE};
static const IrHelper conditional_store = {
    .name = "xl_store_conditionally", .result = IR_BOOL, .flags = WRITES_MEMORY};
static const IrHelper load_string = {.name = "xl_lswx", .result = IR_I64, .flags = READS_MEMORY};
static const IrHelper store_string = {.name = "xl_stswx", .flags = WRITES_MEMORY};

static IrType type_of_access(PpcInstruction instruction)
{
    return instruction.access_size == 8 ? IR_I64 : IR_I32;
}

static IrValue in_byte_order(IrBuilder *ir, PpcInstruction instruction, IrValue value)
{
    return instruction.flags & PPC_REVERSED
               ? IR_HELP(ir, &reverse_of_size[instruction.access_size], value)
               : value;
}

static void access_plainly(Lifter *lifter, PpcInstruction instruction, IrValue address)
{
    IrBuilder *ir = lifter->ir;
    unsigned size = instruction.access_size;
    IrValue updated = instruction.flags & PPC_UPDATES ? lift_updated_base(lifter, instruction) : 0;
    if (instruction.flags & PPC_STORES) {
        IrValue value = lift_general(ir, type_of_access(instruction), instruction.d);
        ir_store(ir, size, address, in_byte_order(ir, instruction, value));
    } else {
        IrValue value = in_byte_order(ir, instruction, ir_load(ir, size, address));
        if (instruction.flags & PPC_SIGN_EXTENDS) {
            value = ir_extend_word(ir, size == 2 ? ir_unary(ir, IR_EXTEND_HALF, value) : value);
        }
        lift_set_general(ir, instruction.d, value);
    }
    if (updated) {
        ir_set(ir, PPC_R(instruction.a), updated);
    }
}

/* Up to four bytes go to the top of a word, and the rest of it is zero. */
static IrValue load_leading_bytes(IrBuilder *ir, IrValue address, unsigned count)
{
    if (count >= 4) {
        return ir_load(ir, 4, address);
    }
    IrValue word = ir_constant(ir, IR_I32, 0);
    for (unsigned i = 0; i < count; i++) {
        IrValue byte = ir_load(ir, 1, ir_binary_constant(ir, IR_ADD, address, i));
        word = ir_binary(ir, IR_OR, word, ir_binary_constant(ir, IR_SHIFT_LEFT, byte, 24 - 8 * i));
    }
    return word;
}

static void store_leading_bytes(IrBuilder *ir, IrValue address, unsigned count, IrValue word)
{
    if (count >= 4) {
        ir_store(ir, 4, address, word);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        IrValue byte = ir_binary_constant(ir, IR_SHIFT_RIGHT, word, 24 - 8 * i);
        ir_store(ir, 1, ir_binary_constant(ir, IR_ADD, address, i), byte);
    }
}

static void transfer_bytes(IrBuilder *ir, PpcInstruction instruction, IrValue start, unsigned size)
{
    for (unsigned offset = 0; offset < size; offset += 4) {
        unsigned number = (instruction.d + offset / 4) % 32;
        IrValue address = ir_binary_constant(ir, IR_ADD, start, offset);
        if (instruction.flags & PPC_LOADS) {
            lift_set_general(ir, number, load_leading_bytes(ir, address, size - offset));
        } else {
            store_leading_bytes(ir, address, size - offset, lift_general(ir, IR_I32, number));
        }
    }
}

/* The length is known only at run time, so each register that it may reach gets its turn. */
static void transfer_counted(IrBuilder *ir, PpcInstruction instruction, IrValue start)
{
    IrValue size = ir_get(ir, PPC_BYTE_COUNT);
    for (unsigned i = 0; i < ppc_transferred_registers(instruction); i++) {
        PpcRegister member = PPC_R((instruction.d + i) % 32);
        IrValue offset = ir_constant(ir, IR_I32, 4 * i);
        IrValue value = ir_get(ir, member);
        if (instruction.flags & PPC_LOADS) {
            ir_set(ir, member, IR_HELP(ir, &load_string, start, size, offset, value));
        } else {
            IR_HELP(ir, &store_string, start, size, offset, lift_word_of(ir, value));
        }
    }
}

static void load_and_reserve(IrBuilder *ir, PpcInstruction instruction, IrValue address)
{
    IrValue size = ir_constant(ir, IR_I32, instruction.access_size);
    ir_set(ir, PPC_RESERVED_ADDRESS, IR_HELP(ir, &take_reservation, address, size));
    IrValue value = ir_convert(ir, IR_I64, ir_load(ir, instruction.access_size, address));
    ir_set(ir, PPC_R(instruction.d), value);
    ir_set(ir, PPC_RESERVED_VALUE, value);
}

static void store_conditionally(IrBuilder *ir, PpcInstruction instruction, IrValue address)
{
    IrValue size = ir_constant(ir, IR_I32, instruction.access_size);
    IrValue reservation = ir_get(ir, PPC_RESERVED_ADDRESS);
    IrValue loaded = ir_get(ir, PPC_RESERVED_VALUE);
    IrValue value = lift_general(ir, type_of_access(instruction), instruction.d);
    IrValue summary_overflow = ir_get(ir, PPC_SO);
    ir_set(ir, PPC_CR(0, PPC_EQ),
           IR_HELP(ir, &conditional_store, address, size, reservation, loaded, value));
    ir_set(ir, PPC_CR(0, PPC_LT), ir_constant(ir, IR_BOOL, false));
    ir_set(ir, PPC_CR(0, PPC_GT), ir_constant(ir, IR_BOOL, false));
    ir_set(ir, PPC_CR(0, PPC_UN), summary_overflow);
    ir_set(ir, PPC_RESERVED_ADDRESS, ir_constant(ir, IR_I64, 0));
}

bool lift_memory(Lifter *lifter, PpcInstruction instruction)
{
    IrBuilder *ir = lifter->ir;
    IrValue address = lift_address(lifter, instruction);
    switch (instruction.opcode) {
    case PPC_LMW:
    case PPC_STMW:
        transfer_bytes(ir, instruction, address, 4 * ppc_transferred_registers(instruction));
        return true;
    case PPC_LSWI:
    case PPC_STSWI:
        transfer_bytes(ir, instruction, address, ppc_string_length(instruction));
        return true;
    case PPC_LSWX:
    case PPC_STSWX:
        transfer_counted(ir, instruction, address);
        return true;
    case PPC_LWARX:
    case PPC_LDARX:
        load_and_reserve(ir, instruction, address);
        return true;
    case PPC_STWCX:
    case PPC_STDCX:
        store_conditionally(ir, instruction, address);
        return true;
    default:
        if (!(instruction.flags & PPC_PLAIN_ACCESS)) {
            return false;
        }
        access_plainly(lifter, instruction, address);
        return true;
    }
}
