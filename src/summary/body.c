/* Walks a function's blocks in address order, and adds what each instruction needs to the draft. */
#include "summary/draft.h"
#include "summary/flow.h"
#include "summary/inlining.h"

/* Shows data flow that an exception may lead from here to the resume points. One edge before each
 * call and at each end of a __try is enough, since registers are captured as they are written. */
static void add_guard(Draft *draft, PpcInstruction instruction, uint32_t address)
{
    const ImageUnwindRecord *record = draft->body.handler;
    uint32_t offset = address - record->address;
    if (!draft->copy && offset >= MAXIMUM(record->prologue_size, 4) && offset < record->size &&
        ((instruction.family == PPC_FAMILY_BRANCH && instruction.link) ||
         offset == record->prologue_size ||
         ARRAY_FIND(&draft->program->handler_boundaries, address))) {
        uint32_t from = draft_close_node(draft, EXIT_JUMP);
        ARRAY_PUSH(draft->arena, &draft->guards, draft->edges.count);
        ARRAY_PUSH(draft->arena, &draft->edges, (Edge){from, 0});
        draft_start_successor(draft, from, false);
    }
}

static void add_landing(Draft *draft, const Function *function)
{
    draft_start_node(draft, 0);
    draft->body.landing = draft_node_index(draft);
    ARRAY_FOR_EACH(guard, &draft->guards) {
        draft->edges.items[*guard].to = draft->body.landing;
    }
    draft_set_site(draft, SITE_RESUME, function->address, 0);
    draft_start_successor(draft, draft_close_node(draft, EXIT_JUMP), false);
    draft_node(draft)->site_address = function->address; /* No blr, so the switch is on CTR */
    uint32_t from = draft_close_node(draft, EXIT_SWITCH);
    ARRAY_FOR_EACH(point, &function->resume_points) {
        draft_lead_to_address(draft, from, *point);
    }
    draft_start_successor(draft, from, true);
    draft_set_site(draft, SITE_RESUME, function->address, 0);
    draft_close_node(draft, EXIT_STOP);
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

void draft_add_block(Draft *draft, Block block)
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
    uint32_t target = draft->body.nodes.count;
    for (uint32_t index = 0; index < target; index++) {
        Node *node = &draft->body.nodes.items[index];
        if (node->exit == EXIT_RETURN && !node->hook_returns) {
            node->exit = EXIT_JUMP;
            node->is_tail = false;
            ARRAY_PUSH(draft->arena, &draft->edges, (Edge){index, target});
        }
    }
    draft_start_node(draft, 0);
    draft_set_site(draft, SITE_SWITCH_FIBER, address, 0);
    draft_close_node(draft, EXIT_RETURN);
}

static void add_function(Draft *draft, const Function *function)
{
    draft_jump_to(draft, function->address);
    draft_find_hook_targets(draft);
    draft->body.handler = function->handler;
    const bool *looping = find_looping_blocks(draft->arena, draft->program, function);
    ARRAY_FOR_EACH(block, &function->blocks) {
        draft->in_loop = looping[block - function->blocks.items];
        draft_add_block(draft, *block);
    }
    draft->in_loop = false;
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
    draft_start_successor(draft, draft_close_node(draft, EXIT_JUMP), true);
    const Function *callee = draft_splice_forwarder(draft, stub);
    draft->inlined_lengths = NULL;
    draft_leave_for(draft, stub->address, callee);
}

Body body_build(Arena *arena, Arena *scratch, const Program *program, const Function *function,
                const uint32_t *inlined_lengths)
{
    Draft draft = {.arena = scratch,
                   .program = program,
                   .function = function,
                   .inlined_lengths = inlined_lengths};
    draft_start_node(&draft, 0);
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
    return draft_finish(&draft, arena);
}

Body body_of_call(Arena *arena, uint32_t index, uint32_t address)
{
    Draft draft = {.arena = arena};
    draft_start_node(&draft, 0);
    draft_set_site(&draft, SITE_DIRECT, address, index);
    draft_close_node(&draft, EXIT_RETURN);
    return draft_finish(&draft, arena);
}

void body_find_returns(Body *body, Arena *scratch)
{
    ARRAY_FOR_EACH(node, &body->nodes) {
        node->reaches_return = node->exit == EXIT_RETURN;
    }
    Flow flow = flow_start(scratch, body, FLOW_BACKWARD);
    for (uint32_t index; flow_next(&flow, &index);) {
        Node *node = &body->nodes.items[index];
        bool reaches = false;
        GRAPH_FOR_EACH(successor, &body->flow, index) {
            reaches |= body->nodes.items[*successor].reaches_return;
        }
        if (reaches && !node->reaches_return) {
            node->reaches_return = true;
            flow_revisit_predecessors(&flow, index);
        }
    }
}

PpcRegister node_target_register(const Program *program, const Node *node)
{
    if (node->exit == EXIT_SWITCH) {
        PpcInstruction branch = instruction_at(program, node->site_address);
        return branch.opcode == PPC_BCLR ? PPC_LR : PPC_CTR;
    }
    if (node->site == SITE_THROUGH_LR || node->site == SITE_COMPUTED_RETURN) {
        return PPC_LR;
    }
    return node->site == SITE_THROUGH_CTR ? PPC_CTR : PPC_NO_REGISTER;
}

bool body_may_resume_others(const Program *program, const Body *body)
{
    ARRAY_FOR_EACH(node, &body->nodes) {
        if (node_switches_context(node)) {
            return program->has_handlers;
        }
    }
    return false;
}
