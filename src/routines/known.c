#include "routines/known.h"

#include <xxhash.h>

#include "ppc/convention.h"
#include "routines/routines.h"

#define RUN(name) {name, IR_BOOL, .flags = HELPER_TAKES_BASE | HELPER_WRITES_STATE}
#define AFTER(name, type) {name, type, .flags = HELPER_TAKES_BASE | HELPER_READS_STATE}
#define BIT_AFTER(name) .bit_after = {name, IR_BOOL}

static const KnownRoutine routines[] = {
    {290, 0x277E2571DAD9E136, RUN("xl_run_memcpy"), .after = AFTER("xl_after_memcpy", IR_I64),
     BIT_AFTER("XL_BIT_AFTER_MEMCPY")},
    {264, 0x673FBAAC7ABFA6F5, RUN("xl_run_memcpy"), .after = AFTER("xl_after_early_memcpy", IR_I64),
     BIT_AFTER("XL_BIT_AFTER_EARLY_MEMCPY")},
    {189, 0x5C89C6EB467D6DB1, RUN("xl_run_xmemcpy"), .after = AFTER("xl_after_xmemcpy", IR_I64),
     BIT_AFTER("xl_bit_after_xmemcpy"), .vector_after = AFTER("XL_VECTOR_AFTER_XMEMCPY", IR_VECTOR),
     .vectors = REGISTER_BITS(1, 9) | REGISTER_BITS(54, 63)},
    {104, 0xC0C5534059BD5F47, RUN("xl_run_xmemset"), .after = AFTER("xl_after_xmemset", IR_I64),
     BIT_AFTER("xl_bit_after_xmemset"), .vector_after = AFTER("XL_VECTOR_AFTER_XMEMSET", IR_VECTOR),
     .vectors = REGISTER_BITS(12, 13), .takes_variable = true},
};

typedef struct {
    const Program *program;
    const Summaries *summaries; /* Null where host code is of no concern */
    uint64_t digest;
    uint32_t variable; /* The last address that a lis and a lwz have read */
    bool is_disturbed; /* Host code has a say in it */
} Reading;

static bool is_disturbed(const Config *config, Block block)
{
    uint32_t hook = ARRAY_LOWER_BOUND(&config->hooks, block.start);
    uint32_t access = ARRAY_LOWER_BOUND(&config->device_accesses, block.start);
    return hook != ARRAY_LOWER_BOUND(&config->hooks, block.end) ||
           access != ARRAY_LOWER_BOUND(&config->device_accesses, block.end);
}

static void read_function(Reading *reading, const Function *function, bool is_callee);

/* What the linker has filled in counts by what it leads to. */
static uint32_t read_branch(Reading *reading, uint32_t address, bool is_callee)
{
    const Program *program = reading->program;
    PpcInstruction branch = instruction_at(program, address);
    const Function *callee = program_function_at(program, ppc_branch_target(branch, address));
    if (callee && !is_callee) {
        reading->is_disturbed |=
            reading->summaries && callee->kind != FUNCTION_LADDER &&
            reading->summaries->items[callee - program->functions.items].overridable;
        read_function(reading, callee, true);
    }
    return image_word(program->image, address) & (callee && !is_callee ? 0xFC000003 : UINT32_MAX);
}

/* NOLINTNEXTLINE(misc-no-recursion): only into the routine's own callees */
static void read_function(Reading *reading, const Function *function, bool is_callee)
{
    const Program *program = reading->program;
    PpcInstruction upper = {0};
    ARRAY_FOR_EACH(block, &function->blocks) {
        reading->is_disturbed |= is_disturbed(program->config, *block);
        for (uint32_t address = block->start; address != block->end; address += 4) {
            PpcInstruction instruction = instruction_at(program, address);
            uint32_t word = image_word(program->image, address);
            if (instruction.opcode == PPC_B) {
                word = read_branch(reading, address, is_callee);
            } else if (instruction.opcode == PPC_ADDIS && instruction.a == 0) {
                upper = instruction;
                word &= 0xFFFF0000;
            } else if (instruction.opcode == PPC_LWZ && upper.d && instruction.a == upper.d) {
                reading->variable = ((uint32_t)upper.immediate << 16) + instruction.immediate;
                upper.d = 0;
                word &= 0xFFFF0000;
            }
            uint8_t bytes[8];
            store_big32(bytes, address - function->address);
            store_big32(bytes + 4, word);
            reading->digest = XXH3_64bits_withSeed(bytes, sizeof bytes, reading->digest);
        }
    }
}

static const KnownRoutine *recognise(Reading *reading, const Function *function)
{
    uint32_t length = 0;
    ARRAY_FOR_EACH(block, &function->blocks) {
        length += (block->end - block->start) / 4;
    }
    for (const KnownRoutine *routine = routines; routine != routines + COUNT_OF(routines);
         routine++) {
        if (routine->length == length) {
            read_function(reading, function, false);
            return reading->digest == routine->digest && !reading->is_disturbed ? routine : NULL;
        }
    }
    return NULL;
}

bool routines_include(const Program *program, const Function *function)
{
    return recognise(&(Reading){.program = program}, function);
}

/* Each routine returns r3 as it came. */
static RegisterSet wanted_registers(const Summary *summary)
{
    return registers_without(
        registers_common(summary->signature.outputs, summary->effects.clobbered),
        registers_of(PPC_R(3)));
}

const KnownRoutine *known_routine(const IrFunction *function)
{
    const Summary *summary = function->summary;
    Reading reading = {.program = function->summaries->program, .summaries = function->summaries};
    /* An entry has the same source, but only calls it. */
    const KnownRoutine *routine =
        summary->body.steps.count ? recognise(&reading, function->source) : NULL;
    if (!routine || summary->literal_reason || function->body->blocks.items[0].exit != EXIT_JUMP) {
        return NULL;
    }
    RegisterSet given = registers_range(PPC_R(4), PPC_R(10));
    registers_grow(&given, registers_range(PPC_CR(1, PPC_LT), PPC_CR(1, PPC_UN)));
    registers_grow(&given, registers_range(PPC_CR(6, PPC_LT), PPC_CR(7, PPC_UN)));
    given.words[PPC_V0 / 64] = routine->vectors;
    return registers_include(given, wanted_registers(summary)) ? routine : NULL;
}

IrValue known_build_attempt(IrBuilder *builder, const KnownRoutine *routine)
{
    IrValue operands[IR_MAX_OPERANDS] = {0};
    for (int i = 0; i < 3; i++) {
        operands[i] = ir_convert(builder, IR_I32, ir_get(builder, PPC_R(3 + i)));
    }
    if (routine->takes_variable) {
        Reading reading = {.program = builder->function->summaries->program};
        read_function(&reading, builder->function->source, false);
        operands[3] = ir_constant(builder, IR_I32, reading.variable);
    }
    return ir_helper(builder, &routine->run, operands);
}

void known_build_return(IrBuilder *builder, const KnownRoutine *routine)
{
    IrValue to = ir_get(builder, PPC_R(3));
    IrValue from = ir_get(builder, PPC_R(4));
    IrValue size = ir_get(builder, PPC_R(5));
    const Summary *summary = builder->function->summary;
    PPC_FOR_EACH_REGISTER(member, wanted_registers(summary)) {
        bool is_vector = member >= PPC_V0, is_bit = registers_have(CONDITION_REGISTERS, member);
        PpcRegister first = is_vector ? PPC_V0 : is_bit ? PPC_CR0 : PPC_R0;
        IrValue number = ir_constant(builder, IR_I32, member - first);
        IrValue before = registers_have(summary->effects.surviving, member)
                             ? ir_get(builder, member)
                             : ir_constant(builder, ir_register_type(member), 0);
        IrValue after =
            is_bit ? IR_HELP(builder, &routine->bit_after, number, before, ir_get(builder, PPC_SO),
                             ir_convert(builder, IR_I32, to), ir_convert(builder, IR_I32, from),
                             ir_convert(builder, IR_I32, size))
                   : IR_HELP(builder, is_vector ? &routine->vector_after : &routine->after, number,
                             before, to, from, size);
        ir_set(builder, member, after);
    }
}
