#include "summary/body.h"

#include "base/map.h"
#include "summary/convention.h"
#include "summary/inlining.h"

/* An edge to a guest address, which may not have its node yet. */
typedef struct {
    uint32_t edge, address;
    uint32_t copy;
} PendingEdge;

typedef struct {
    Arena *arena;
    const Program *program;
    const Function *function;
    Body body;
    EdgeArray edges;
    ARRAY(PendingEdge) pending;
    Map labels, hook_targets;
    const Function *resumable; /* The function, if it has resume points */
    Uint32Array guards;        /* The edges to its landing */
    const uint32_t *inlined_lengths;
    bool in_loop;
    /* While a callee is being copied in, its number; addresses count only within one copy. */
    uint32_t copy, copy_count;
    bool open; /* The newest node has no exit yet */
} Builder;

/* In a copy, the address of what follows the call. No instruction can have it. */
enum { AFTER_COPY = 1 };

static uint64_t label_key(uint32_t copy, uint32_t address)
{
    return (uint64_t)copy << 32 | address;
}

static Node *current(Builder *builder)
{
    return &ARRAY_LAST(&builder->body.nodes);
}

static uint32_t current_index(const Builder *builder)
{
    return builder->body.nodes.count - 1;
}

static void start_node(Builder *builder, uint32_t label)
{
    ARRAY_PUSH(builder->arena, &builder->body.nodes,
               (Node){.label = label, .first_step = builder->body.steps.count});
    builder->open = true;
}

/* Starts a node that `from` leads to. */
static void start_successor(Builder *builder, uint32_t from, bool nested)
{
    start_node(builder, 0);
    current(builder)->nested = nested;
    ARRAY_PUSH(builder->arena, &builder->edges, (Edge){from, current_index(builder)});
}

static uint32_t close_node(Builder *builder, ExitKind exit)
{
    current(builder)->exit = exit;
    builder->open = false;
    return current_index(builder);
}

static void stop_at(Builder *builder, uint32_t address)
{
    if (current(builder)->site == SITE_NONE) {
        current(builder)->site_address = address;
    }
    close_node(builder, EXIT_STOP);
}

static void lead_to_address(Builder *builder, uint32_t from, uint32_t address)
{
    ARRAY_PUSH(builder->arena, &builder->pending,
               (PendingEdge){builder->edges.count, address, builder->copy});
    ARRAY_PUSH(builder->arena, &builder->edges, (Edge){from, 0});
}

static void add_step(Builder *builder, uint32_t address, StepRole role, bool from_ladder)
{
    ARRAY_PUSH(builder->arena, &builder->body.steps, (Step){address, role, from_ladder});
    current(builder)->step_count++;
}

static void set_site(Builder *builder, SiteKind site, uint32_t address, uint32_t target)
{
    Node *node = current(builder);
    node->site = site;
    node->site_address = address;
    node->target = target;
}

static void splice_ladder(Builder *builder, const Function *ladder)
{
    Block block = ladder->blocks.items[0];
    for (uint32_t address = block.start; address < block.end - 4; address += 4) {
        add_step(builder, address, STEP_PLAIN, true);
    }
}

static uint32_t index_of(const Builder *builder, const Function *function)
{
    return (uint32_t)(function - builder->program->functions.items);
}

static void add_block(Builder *builder, Block block);
static void start_label(Builder *builder, uint32_t address);

/* Returns false, having done nothing, if the callee is to be called. */
static bool try_inlining(Builder *builder, const Function *callee, uint32_t link_address)
{
    uint32_t limit = builder->in_loop ? LONGEST_INLINED_IN_LOOP : LONGEST_INLINED;
    if (!builder->inlined_lengths || builder->inlined_lengths[index_of(builder, callee)] > limit) {
        return false;
    }
    Block first = callee->blocks.items[0];
    bool is_straight =
        callee->blocks.count == 1 &&
        ppc_decode(image_word(builder->program->image, first.end - 4)).opcode == PPC_BCLR;
    if (!is_straight && current(builder)->nested) {
        return false;
    }
    if (link_address) {
        add_step(builder, link_address, STEP_LINK, false);
    }
    if (is_straight) {
        for (uint32_t address = first.start; address != first.end; address += 4) {
            add_step(builder, address, address + 4 == first.end ? STEP_NOTHING : STEP_PLAIN, false);
        }
        return true;
    }
    builder->copy = ++builder->copy_count;
    lead_to_address(builder, close_node(builder, EXIT_JUMP), callee->address);
    ARRAY_FOR_EACH(block, &callee->blocks) {
        add_block(builder, *block);
    }
    start_label(builder, AFTER_COPY);
    builder->copy = 0;
    return true;
}

static void add_tail_call(Builder *builder, uint32_t address, uint32_t target)
{
    const Function *callee = program_function_at(builder->program, target);
    if (!callee) {
        stop_at(builder, target);
    } else if (callee->kind == FUNCTION_LADDER) {
        splice_ladder(builder, callee);
        current(builder)->site_address = callee->blocks.items[0].end - 4;
        close_node(builder, EXIT_RETURN);
    } else if (try_inlining(builder, callee, 0)) {
        current(builder)->site_address = address;
        close_node(builder, EXIT_RETURN);
    } else {
        set_site(builder, SITE_DIRECT, address, index_of(builder, callee));
        current(builder)->is_tail = true;
        close_node(builder, EXIT_RETURN);
    }
}

static void add_direct_call(Builder *builder, uint32_t address, uint32_t target, bool ends_block)
{
    const Function *callee = program_function_at(builder->program, target);
    if (!callee && target != address + 4) {
        stop_at(builder, target);
    } else if (!callee || callee->kind == FUNCTION_LADDER) {
        add_step(builder, address, STEP_LINK, false);
        if (callee) {
            splice_ladder(builder, callee);
        }
    } else if (!try_inlining(builder, callee, address)) {
        set_site(builder, callee->kind == FUNCTION_SETJMP ? SITE_SETJMP : SITE_DIRECT, address,
                 index_of(builder, callee));
        current(builder)->links = true;
        if (callee->never_returns && ends_block) {
            stop_at(builder, address);
        }
    }
}

/* Whether a blr is a return is for the analysis of the frame to say. */
static void add_computed_exit(Builder *builder, PpcInstruction instruction, uint32_t address)
{
    bool is_tail = instruction.opcode == PPC_BCCTR;
    set_site(builder, is_tail ? SITE_THROUGH_CTR : SITE_NONE, address, 0);
    current(builder)->is_tail = is_tail;
    close_node(builder, EXIT_RETURN);
}

static void add_switch(Builder *builder, PpcInstruction instruction, const JumpTable *table)
{
    current(builder)->site_address = table->address;
    uint32_t from = close_node(builder, EXIT_SWITCH);
    Uint32Array targets = table->targets;
    targets.items = arena_copy(builder->arena, targets.items, targets.count * sizeof(uint32_t));
    array_sort_unique(&targets);
    ARRAY_FOR_EACH(target, &targets) {
        /* A null entry needs no case, and a label of 0 means none. */
        if (*target) {
            lead_to_address(builder, from, *target);
        }
    }
    start_successor(builder, from, true);
    current(builder)->is_default = true;
    add_computed_exit(builder, instruction, table->address);
}

/* What a branch does when it is taken. Leaves the node open if control comes back. */
static void add_taken_branch(Builder *builder, PpcInstruction instruction, uint32_t address,
                             bool ends_block)
{
    const JumpTable *table = program_jump_table_at(builder->program, address);
    if (instruction.opcode == PPC_B || instruction.opcode == PPC_BC) {
        uint32_t target = ppc_branch_target(instruction, address);
        if (call_is_jump(builder->program->image, instruction, address)) {
            add_step(builder, address, STEP_LINK, false);
            lead_to_address(builder, close_node(builder, EXIT_JUMP), target);
        } else if (instruction.link) {
            add_direct_call(builder, address, target, ends_block);
        } else {
            lead_to_address(builder, close_node(builder, EXIT_JUMP), target);
        }
    } else if (instruction.link) {
        set_site(builder, instruction.opcode == PPC_BCLR ? SITE_THROUGH_LR : SITE_THROUGH_CTR,
                 address, 0);
        current(builder)->links = true;
    } else if (builder->copy) {
        lead_to_address(builder, close_node(builder, EXIT_JUMP), AFTER_COPY);
    } else if (table) {
        add_switch(builder, instruction, table);
    } else {
        add_computed_exit(builder, instruction, address);
    }
}

/* After the taken side of the condition that ends `test`: goes on where both sides meet. */
static void join_sides(Builder *builder, uint32_t test, uint32_t link_address)
{
    bool comes_back = builder->open;
    uint32_t taken = comes_back ? close_node(builder, EXIT_JUMP) : 0;
    start_successor(builder, test, false);
    if (link_address) {
        add_step(builder, link_address, STEP_LINK, false);
        start_successor(builder, close_node(builder, EXIT_JUMP), false);
    }
    if (comes_back) {
        ARRAY_PUSH(builder->arena, &builder->edges, (Edge){taken, current_index(builder)});
    }
}

static void add_branch(Builder *builder, PpcInstruction instruction, uint32_t address,
                       bool ends_block)
{
    if (!ppc_branch_is_conditional(instruction)) {
        add_step(builder, address, STEP_NOTHING, false);
        add_taken_branch(builder, instruction, address, ends_block);
        return;
    }
    add_step(builder, address, STEP_TEST, false);
    current(builder)->site_address = address;
    uint32_t test = close_node(builder, EXIT_BRANCH);
    if (instruction.opcode == PPC_BC && !instruction.link) {
        lead_to_address(builder, test, ppc_branch_target(instruction, address));
    } else {
        start_successor(builder, test, true);
        add_taken_branch(builder, instruction, address, ends_block);
    }
    join_sides(builder, test, instruction.link ? address : 0);
}

static void add_trap(Builder *builder, PpcInstruction instruction, uint32_t address)
{
    enum { ALWAYS = 31 };
    if (instruction.d == ALWAYS) {
        add_step(builder, address, STEP_NOTHING, false);
        set_site(builder, SITE_TRAP, address, 0);
        return;
    }
    add_step(builder, address, STEP_TEST, false);
    uint32_t test = close_node(builder, EXIT_BRANCH);
    start_successor(builder, test, true);
    set_site(builder, SITE_RARE_TRAP, address, 0);
    join_sides(builder, test, 0);
}

/* A site ends its node, so whatever follows needs a new one. */
static void make_room(Builder *builder)
{
    if (current(builder)->site != SITE_NONE) {
        start_successor(builder, close_node(builder, EXIT_JUMP), false);
    }
}

/* Shows data flow that an exception may lead from here to the resume points. One edge before each
 * call and at each end of a __try is enough, since registers are captured as they are written. */
static void add_guard(Builder *builder, PpcInstruction instruction, uint32_t address)
{
    const ImageUnwindRecord *record = builder->resumable->handler;
    uint32_t offset = address - record->address;
    if (!builder->copy && offset >= MAXIMUM(record->prologue_size, 4) && offset < record->size &&
        ((instruction.family == PPC_FAMILY_BRANCH && instruction.link) ||
         offset == record->prologue_size ||
         ARRAY_FIND(&builder->program->handler_boundaries, address))) {
        uint32_t from = close_node(builder, EXIT_JUMP);
        ARRAY_PUSH(builder->arena, &builder->guards, builder->edges.count);
        ARRAY_PUSH(builder->arena, &builder->edges, (Edge){from, 0});
        start_successor(builder, from, false);
    }
}

static void add_landing(Builder *builder, const Function *function)
{
    start_node(builder, 0);
    builder->body.landing = current_index(builder);
    ARRAY_FOR_EACH(guard, &builder->guards) {
        builder->edges.items[*guard].to = builder->body.landing;
    }
    set_site(builder, SITE_RESUME, function->address, 0);
    start_successor(builder, close_node(builder, EXIT_JUMP), false);
    current(builder)->site_address = function->address; /* No blr, so the switch is on CTR */
    uint32_t from = close_node(builder, EXIT_SWITCH);
    ARRAY_FOR_EACH(point, &function->resume_points) {
        lead_to_address(builder, from, *point);
    }
    start_successor(builder, from, true);
    set_site(builder, SITE_RESUME, function->address, 0);
    close_node(builder, EXIT_STOP);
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

static void add_instruction(Builder *builder, uint32_t address, bool ends_block)
{
    make_room(builder);
    PpcInstruction instruction = ppc_decode(image_word(builder->program->image, address));
    if (builder->resumable) {
        add_guard(builder, instruction, address);
    }
    if (instruction.opcode == PPC_INVALID) {
        stop_at(builder, address);
    } else if (instruction.family == PPC_FAMILY_BRANCH) {
        add_branch(builder, instruction, address, ends_block);
    } else if (instruction.flags & PPC_CALLS_HOST) {
        add_step(builder, address, STEP_NOTHING, false);
        set_site(builder, SITE_SYSTEM, address, 0);
    } else if (instruction.family == PPC_FAMILY_TRAP) {
        add_trap(builder, instruction, address);
    } else {
        add_step(builder, address, is_padding(instruction) ? STEP_NOTHING : STEP_PLAIN, false);
    }
}

static void add_hook_outcome(Builder *builder, HookOutcome outcome)
{
    if (outcome.action == HOOK_RETURN) {
        current(builder)->hook_returns = true;
        close_node(builder, EXIT_RETURN);
    } else if (outcome.action == HOOK_JUMP) {
        lead_to_address(builder, close_node(builder, EXIT_JUMP), outcome.jump_address);
    }
}

static void add_hook(Builder *builder, uint32_t index)
{
    const ConfigHook *hook = &builder->program->config->hooks.items[index];
    make_room(builder);
    set_site(builder, SITE_HOOK, hook->address, index);
    if (!hook->returns_bool) {
        add_hook_outcome(builder, hook->on_true);
        return;
    }
    uint32_t test = close_node(builder, EXIT_BRANCH);
    start_successor(builder, test, true);
    add_hook_outcome(builder, hook->on_true);
    if (hook->on_true.action == HOOK_CONTINUE) {
        uint32_t taken = close_node(builder, EXIT_JUMP);
        start_successor(builder, test, false);
        add_hook_outcome(builder, hook->on_false);
        if (!builder->open) {
            start_node(builder, 0);
        }
        ARRAY_PUSH(builder->arena, &builder->edges, (Edge){taken, current_index(builder)});
    } else {
        start_successor(builder, test, false);
        add_hook_outcome(builder, hook->on_false);
    }
}

static void add_hooks(Builder *builder, uint32_t address, bool after_instruction)
{
    const Config *config = builder->program->config;
    for (uint32_t index = ARRAY_LOWER_BOUND(&config->hooks, address);
         index < config->hooks.count && config->hooks.items[index].address == address; index++) {
        if (builder->open && config->hooks.items[index].after_instruction == after_instruction) {
            add_hook(builder, index);
        }
    }
}

static void start_label(Builder *builder, uint32_t address)
{
    if (builder->open) {
        lead_to_address(builder, close_node(builder, EXIT_JUMP), address);
    }
    start_node(builder, builder->copy ? 0 : address);
    map_put(builder->arena, &builder->labels, label_key(builder->copy, address),
            current_index(builder));
}

const Function *body_tail_callee(const Program *program, const Function *function, uint32_t address)
{
    PpcInstruction instruction = ppc_decode(image_word(program->image, address));
    if (instruction.opcode != PPC_B || instruction.link) {
        return NULL;
    }
    uint32_t target = ppc_branch_target(instruction, address);
    return ARRAY_FIND(&function->blocks, target) ? NULL : program_function_at(program, target);
}

/* With a hook after it, a branch to another function is a call, the hook, and a return. */
static bool add_hooked_tail_call(Builder *builder, uint32_t address)
{
    const Program *program = builder->program;
    const ConfigHook *hook = ARRAY_FIND(&program->config->hooks, address);
    const Function *callee = hook && hook->after_instruction
                                 ? body_tail_callee(program, builder->function, address)
                                 : NULL;
    if (!callee) {
        return false;
    }
    make_room(builder);
    add_step(builder, address, STEP_NOTHING, false);
    if (callee->kind == FUNCTION_LADDER) {
        splice_ladder(builder, callee);
    } else {
        set_site(builder, SITE_DIRECT, address, index_of(builder, callee));
    }
    add_hooks(builder, address, true);
    if (builder->open) {
        make_room(builder);
        current(builder)->site_address = address;
        close_node(builder, EXIT_RETURN);
    }
    return true;
}

static void add_block(Builder *builder, Block block)
{
    bool has_hooks = builder->program->config->hooks.count > 0;
    for (uint32_t address = block.start; address != block.end; address += 4) {
        if (address == block.start || map_get(&builder->hook_targets, address) != MAP_ABSENT) {
            start_label(builder, address);
        }
        if (has_hooks) {
            add_hooks(builder, address, false);
        }
        if (builder->open && !(has_hooks && add_hooked_tail_call(builder, address))) {
            add_instruction(builder, address, address + 4 == block.end);
        }
        if (has_hooks) {
            add_hooks(builder, address, true);
        }
    }
    if (builder->open && block.is_dead_end) {
        stop_at(builder, block.end - 4);
    } else if (builder->open) {
        lead_to_address(builder, close_node(builder, EXIT_JUMP), block.end);
    }
}

static void find_hook_targets(Builder *builder, const Function *function)
{
    const Config *config = builder->program->config;
    uint32_t end = ARRAY_LAST(&function->blocks).end;
    for (uint32_t index = ARRAY_LOWER_BOUND(&config->hooks, function->blocks.items[0].start);
         index < config->hooks.count && config->hooks.items[index].address < end; index++) {
        const ConfigHook *hook = &config->hooks.items[index];
        map_put(builder->arena, &builder->hook_targets, hook->on_true.jump_address, 0);
        map_put(builder->arena, &builder->hook_targets, hook->on_false.jump_address, 0);
    }
}

static void resolve_edges(Builder *builder)
{
    ARRAY_FOR_EACH(pending, &builder->pending) {
        Edge *edge = &builder->edges.items[pending->edge];
        edge->to = map_get(&builder->labels, label_key(pending->copy, pending->address));
        if (edge->to == MAP_ABSENT) {
            start_node(builder, pending->address);
            current(builder)->nested = true;
            edge->to = current_index(builder);
            add_tail_call(builder, pending->address, pending->address);
        }
    }
}

/* Makes every return go through one switch, and every tail call come back for it. */
static void add_fiber_switch(Builder *builder, uint32_t address)
{
    uint32_t target = builder->body.nodes.count;
    for (uint32_t index = 0; index < target; index++) {
        Node *node = &builder->body.nodes.items[index];
        if (node->exit == EXIT_RETURN && !node->hook_returns) {
            node->exit = EXIT_JUMP;
            node->is_tail = false;
            ARRAY_PUSH(builder->arena, &builder->edges, (Edge){index, target});
        }
    }
    start_node(builder, 0);
    set_site(builder, SITE_SWITCH_FIBER, address, 0);
    close_node(builder, EXIT_RETURN);
}

static Body finish(Arena *arena, Builder *builder)
{
    Body body = builder->body;
    body.steps.items = arena_copy(arena, body.steps.items, body.steps.count * sizeof(Step));
    body.nodes.items = arena_copy(arena, body.nodes.items, body.nodes.count * sizeof(Node));
    body.flow = graph_from_edges(arena, body.nodes.count, &builder->edges);
    body.postorder = graph_postorder(builder->arena, &body.flow, 1);
    body.postorder.items =
        arena_copy(arena, body.postorder.items, body.postorder.count * sizeof(uint32_t));
    bool *finished = ARENA_NEW(builder->arena, bool, body.nodes.count);
    ARRAY_FOR_EACH(index, &body.postorder) {
        GRAPH_FOR_EACH(successor, &body.flow, *index) {
            body.has_loop |= !finished[*successor];
        }
        finished[*index] = true;
    }
    body.landing = finished[body.landing] ? body.landing : 0;
    body_find_returns(&body);
    return body;
}

Body body_build(Arena *arena, Arena *scratch, const Program *program, const Function *function,
                const uint32_t *inlined_lengths)
{
    Builder builder = {.arena = scratch,
                       .program = program,
                       .function = function,
                       .inlined_lengths = inlined_lengths};
    start_node(&builder, 0);
    if (function->kind == FUNCTION_LONGJMP) {
        set_site(&builder, SITE_LONGJMP, function->address, 0);
        stop_at(&builder, function->address);
    } else if (function->blocks.count == 0) {
        stop_at(&builder, function->address);
    } else {
        lead_to_address(&builder, close_node(&builder, EXIT_JUMP), function->address);
        find_hook_targets(&builder, function);
        builder.body.handler = function->handler;
        builder.resumable = function->handler && function->resume_points.count ? function : NULL;
        const bool *looping = find_looping_blocks(scratch, program, function);
        ARRAY_FOR_EACH(block, &function->blocks) {
            builder.in_loop = looping[block - function->blocks.items];
            add_block(&builder, *block);
        }
        builder.in_loop = false;
        if (builder.guards.count) {
            add_landing(&builder, function);
        }
        resolve_edges(&builder);
        if (function->switches_fibers) {
            add_fiber_switch(&builder, function->address);
        }
    }
    return finish(arena, &builder);
}

Body body_of_call(Arena *arena, uint32_t index, uint32_t address)
{
    Builder builder = {.arena = arena};
    start_node(&builder, 0);
    set_site(&builder, SITE_DIRECT, address, index);
    close_node(&builder, EXIT_RETURN);
    return finish(arena, &builder);
}

void body_find_returns(Body *body)
{
    ARRAY_FOR_EACH(node, &body->nodes) {
        node->reaches_return = node->exit == EXIT_RETURN;
    }
    for (bool changed = true; changed;) {
        changed = false;
        ARRAY_FOR_EACH(index, &body->postorder) {
            Node *node = &body->nodes.items[*index];
            GRAPH_FOR_EACH(successor, &body->flow, *index) {
                if (!node->reaches_return && body->nodes.items[*successor].reaches_return) {
                    node->reaches_return = changed = true;
                }
            }
        }
    }
}

PpcRegister node_target_register(const Program *program, const Node *node)
{
    if (node->exit == EXIT_SWITCH) {
        PpcInstruction branch = ppc_decode(image_word(program->image, node->site_address));
        return branch.opcode == PPC_BCLR ? PPC_LR : PPC_CTR;
    }
    if (node->site == SITE_THROUGH_LR || node->site == SITE_COMPUTED_RETURN) {
        return PPC_LR;
    }
    return node->site == SITE_THROUGH_CTR ? PPC_CTR : PPC_SPECIAL_END;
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
