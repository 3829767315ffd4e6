#include "cfg/inlining.h"

#include "cfg/body.h"
#include "ppc/convention.h"

static bool stays_inside(const Function *function, PpcInstruction instruction, uint32_t address)
{
    if (instruction.family != PPC_FAMILY_BRANCH) {
        return true;
    }
    return !instruction.link &&
           (instruction.opcode == PPC_BCLR ||
            (instruction.opcode != PPC_BCCTR &&
             ARRAY_FIND(&function->blocks, ppc_branch_target(instruction, address))));
}

static bool can_be_copied(PpcInstruction instruction)
{
    RegisterSet reserved = registers_union(SAVED_REGISTERS, STACK_AND_LINK);
    return instruction.opcode != PPC_INVALID && instruction.family != PPC_FAMILY_TRAP &&
           !(instruction.flags & PPC_CALLS_HOST) && !ppc_reads_float_status(instruction) &&
           !registers_overlap(ppc_effects(instruction).writes, reserved);
}

uint32_t inlined_length(const Program *program, const Function *function)
{
    const Config *config = program->config;
    if (function->is_stub ||
        (function->forwards_to && program_function_at(program, function->forwards_to)->is_stub)) {
        return ARRAY_FIND(&config->hooks, function->address) ? UINT32_MAX : 0;
    }
    uint32_t length = 0;
    ARRAY_FOR_EACH(block, &function->blocks) {
        length += (block->end - block->start) / 4;
        uint32_t hook = ARRAY_LOWER_BOUND(&config->hooks, block->start);
        if (length > LONGEST_INLINED_IN_LOOP ||
            (hook < config->hooks.count && config->hooks.items[hook].address < block->end)) {
            return UINT32_MAX;
        }
        PpcInstruction instruction = {0};
        for (uint32_t address = block->start; address != block->end; address += 4) {
            instruction = instruction_at(program, address);
            if (!can_be_copied(instruction) || !stays_inside(function, instruction, address)) {
                return UINT32_MAX;
            }
        }
        bool runs_on =
            instruction.family != PPC_FAMILY_BRANCH || ppc_branch_is_conditional(instruction);
        if (runs_on && !ARRAY_FIND(&function->blocks, block->end)) {
            return UINT32_MAX;
        }
    }
    return function->kind == FUNCTION_ORDINARY && !function->handler && length > 0 ? length
                                                                                   : UINT32_MAX;
}

bool *find_looping_blocks(Arena *arena, const Program *program, const Function *function)
{
    bool *looping = ARENA_NEW(arena, bool, function->blocks.count);
    uint32_t lowest_target = UINT32_MAX;
    for (uint32_t index = function->blocks.count; index-- > 0;) {
        Block block = function->blocks.items[index];
        PpcInstruction last = instruction_at(program, block.end - 4);
        uint32_t target = ppc_branch_target(last, block.end - 4);
        if ((last.opcode == PPC_B || last.opcode == PPC_BC) && !last.link &&
            ARRAY_FIND(&function->blocks, target)) {
            lowest_target = MINIMUM(lowest_target, target);
        }
        looping[index] = lowest_target <= block.start;
    }
    return looping;
}
