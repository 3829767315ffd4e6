/* Walks a function's blocks in address order, and adds what each instruction needs to the draft. */
#include "cfg/draft.h"

/* Shows data flow that an exception may lead from here to the resume points. One edge before each
 * call and at each end of a __try is enough, since registers are captured as they are written. */
static void add_guard(Draft *draft, PpcInstruction instruction, uint32_t address)
{
    const ImageUnwindRecord *record = draft->body.handler;
    uint32_t offset = address - record->address;
    if (offset >= MAXIMUM(record->prologue_size, 4) && offset < record->size &&
        ((instruction.family == PPC_FAMILY_BRANCH && instruction.link) ||
         offset == record->prologue_size ||
         ARRAY_FIND(&draft->program->handler_boundaries, address))) {
        uint32_t from = draft_close_block(draft, EXIT_JUMP);
        ARRAY_PUSH(draft->arena, &draft->guards, draft->edges.count);
        draft_lead(draft, from, 0);
        draft_start_successor(draft, from, false);
    }
}

static void add_landing(Draft *draft, const Function *function)
{
    draft_start_block(draft, 0);
    draft->body.landing = draft_block_index(draft);
    ARRAY_FOR_EACH(guard, &draft->guards) {
        draft->edges.items[*guard].to = draft->body.landing;
    }
    draft_set_site(draft, SITE_RESUME, function->address, 0);
    draft_run_on(draft);
    /* No blr is at that address, so the switch is on CTR. */
    draft_switch_to(draft, function->address, &function->resume_points);
    draft_set_site(draft, SITE_RESUME, function->address, 0);
    draft_close_block(draft, EXIT_STOP);
}

/* Compilers pad with moves of a register to itself, whatever it holds; nop is one. */
static bool is_padding(PpcInstruction instruction)
{
    bool is_move =
        instruction.opcode == PPC_ORI
            ? instruction.immediate == 0
            : instruction.opcode == PPC_OR && !instruction.record && instruction.d == instruction.b;
    return is_move && instruction.d == instruction.a;
}

static void add_instruction(Draft *draft, uint32_t address, bool ends_block)
{
    draft_make_room(draft);
    PpcInstruction instruction = instruction_at(draft->program, address);
    if (draft->body.handler && draft->function->resume_points.count) {
        add_guard(draft, instruction, address);
    }
    if (instruction.opcode == PPC_INVALID) {
        draft_stop_at(draft, address);
    } else if (draft->function->kind == FUNCTION_SETJMP && instruction.opcode == PPC_BCCTR) {
        /* The runtime does the work of the routine that the console's setjmp may hand over to. */
        draft_add_step(draft, address, STEP_NOTHING);
    } else if (instruction.family == PPC_FAMILY_BRANCH) {
        draft_add_branch(draft, instruction, address, ends_block);
    } else if (instruction.flags & PPC_CALLS_HOST) {
        draft_add_step(draft, address, STEP_NOTHING);
        draft_set_site(draft, SITE_SYSTEM, address, 0);
    } else if (instruction.family == PPC_FAMILY_TRAP) {
        draft_add_trap(draft, instruction, address);
    } else {
        draft_add_step(draft, address, is_padding(instruction) ? STEP_NOTHING : STEP_PLAIN);
    }
}

const Function *body_tail_callee(const Program *program, const Function *function, uint32_t address)
{
    PpcInstruction instruction = instruction_at(program, address);
    if (instruction.opcode != PPC_B || instruction.link) {
        return NULL;
    }
    uint32_t target = ppc_branch_target(instruction, address);
    return ARRAY_FIND(&function->blocks, target) ? NULL : program_function_at(program, target);
}

static void add_hooked_instruction(Draft *draft, const ConfigHook *hook, bool ends_block)
{
    if (!hook->after_instruction) {
        draft_add_hook(draft, hook);
    } else if (draft_add_hooked_tail_call(draft, hook)) {
        return;
    }
    if (draft->open) {
        add_instruction(draft, hook->address, ends_block);
    }
    if (draft->open && hook->after_instruction) {
        draft_add_hook(draft, hook);
    }
}

static void add_block(Draft *draft, Block block)
{
    const Config *config = draft->program->config;
    for (uint32_t address = block.start; address != block.end; address += 4) {
        if (address == block.start || map_get(&draft->hook_targets, address) != MAP_ABSENT) {
            draft_start_label(draft, address);
        }
        const ConfigHook *hook = config->hooks.count ? ARRAY_FIND(&config->hooks, address) : NULL;
        if (draft->open && hook) {
            add_hooked_instruction(draft, hook, address + 4 == block.end);
        } else if (draft->open) {
            add_instruction(draft, address, address + 4 == block.end);
        }
    }
    if (draft->open && block.is_dead_end) {
        draft_stop_at(draft, block.end - 4);
    } else if (draft->open) {
        draft_jump_to(draft, block.end);
    }
}

/* Makes every return go through one switch, and every tail call come back for it. */
static void add_fiber_switch(Draft *draft, uint32_t address)
{
    uint32_t target = draft->body.blocks.count;
    for (uint32_t index = 0; index < target; index++) {
        BasicBlock *block = &draft->body.blocks.items[index];
        if (block->exit == EXIT_RETURN && !block->hook_returns) {
            block->exit = EXIT_JUMP;
            block->is_tail = false;
            draft_lead(draft, index, target);
        }
    }
    draft_start_block(draft, 0);
    draft_set_site(draft, SITE_SWITCH_FIBER, address, 0);
    draft_close_block(draft, EXIT_RETURN);
}

static void add_function(Draft *draft, const Function *function)
{
    draft_jump_to(draft, function->address);
    draft_find_hook_targets(draft);
    draft->body.handler = function->handler;
    ARRAY_FOR_EACH(block, &function->blocks) {
        add_block(draft, *block);
    }
    if (draft->guards.count) {
        add_landing(draft, function);
    }
    draft_resolve_edges(draft);
    if (function->switches_fibers) {
        add_fiber_switch(draft, function->address);
    }
}

/* Few are ever entered, so a copy of the target would be wasted. */
static void add_stub(Draft *draft, const Function *stub)
{
    draft_start_successor(draft, draft_close_block(draft, EXIT_JUMP), true);
    const Function *callee = draft_splice_forwarder(draft, stub);
    draft->spliced = NULL;
    draft_leave_for(draft, stub->address, callee);
}

static void survey_steps(const Program *program, Body *body)
{
    ARRAY_FOR_EACH(step, &body->steps) {
        PpcInstruction instruction = body_instruction(program, *step);
        body->instruction_flags |=
            instruction.flags | (ppc_reads_float_status(instruction) ? PPC_READS_FPSCR : 0);
        if (!body->first_mode && instruction.flags & (PPC_SCALAR_MODE | PPC_VECTOR_MODE)) {
            body->first_mode =
                instruction.flags & PPC_VECTOR_MODE ? FLOAT_MODE_VECTOR : FLOAT_MODE_SCALAR;
        }
    }
}

Body body_build(Arena *arena, Arena *scratch, const Program *program, const Function *function,
                const bool *spliced)
{
    Draft draft = {.arena = scratch, .program = program, .function = function, .spliced = spliced};
    draft_start_block(&draft, 0);
    if (function->kind == FUNCTION_LONGJMP) {
        draft_set_site(&draft, SITE_LONGJMP, function->address, 0);
        draft_stop_at(&draft, function->address);
    } else if (function->blocks.count == 0) {
        draft_stop_at(&draft, function->address);
    } else if (function->is_stub) {
        add_stub(&draft, function);
    } else {
        add_function(&draft, function);
    }
    survey_steps(program, &draft.body);
    return draft_finish(&draft, arena);
}

Body body_of_call(Arena *arena, uint32_t index, uint32_t address)
{
    Draft draft = {.arena = arena};
    draft_start_block(&draft, 0);
    draft_set_site(&draft, SITE_DIRECT, address, index);
    draft_close_block(&draft, EXIT_RETURN);
    return draft_finish(&draft, arena);
}

PpcRegister block_target_register(const Program *program, const BasicBlock *block)
{
    if (block->exit == EXIT_SWITCH) {
        PpcInstruction branch = instruction_at(program, block->site_address);
        return branch.opcode == PPC_BCLR ? PPC_LR : PPC_CTR;
    }
    if (block->site == SITE_THROUGH_LR || block->site == SITE_COMPUTED_RETURN) {
        return PPC_LR;
    }
    return block->site == SITE_THROUGH_CTR ? PPC_CTR : PPC_NO_REGISTER;
}

bool body_may_resume_others(const Program *program, const Body *body)
{
    ARRAY_FOR_EACH(block, &body->blocks) {
        if (block_switches_context(block)) {
            return program->has_handlers;
        }
    }
    return false;
}
