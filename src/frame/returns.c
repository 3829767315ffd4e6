/* Generated code returns to its host caller, which is right only if LR holds the address that the
 * function was called with. Where that is not proven, it is tested. */
#include "frame/frame.h"
#include "ir/builder.h"
#include "ppc/convention.h"

typedef struct {
    const Frame *frame;
    IrValue target; /* Of the call that the current block had */
} Lowering;

static bool is_return_address(Place link)
{
    return place_is_entry_of(link, PPC_LR);
}

/* It pops a frame that it did not make, so its own LR on entry means nothing. */
static bool pops_outer_frame(Place stack)
{
    return stack.kind == PLACE_STACK && stack.number > 0;
}

static void make_computed_return(BasicBlock *block, Place stack, const Frame *frame)
{
    if (stack.kind > PLACE_STACK || (!place_is_on_stack(stack) && frame->deepest < 0)) {
        block->site = SITE_CHECKED_RETURN;
        block->checks_return = true;
        return;
    }
    block->is_tail = true;
    if (!place_is_on_stack(stack)) {
        /* Both r1 and LR come from elsewhere: this resumes some other context. */
        block->site = SITE_THROUGH_LR;
        block->exit = EXIT_STOP;
        return;
    }
    block->site = SITE_COMPUTED_RETURN;
    block->checks_return = !pops_outer_frame(stack);
    block->leaves_frame_open = block->checks_return && !place_is(stack, PLACE_STACK, 0);
}

/* Returns whether a blr has to follow it, because the callee is told to return elsewhere. */
static bool lower_tail_call(const IrFunction *function, BasicBlock *block,
                            const BlockFrame *block_frame)
{
    const Summary *callee = site_callee(function->summaries, block);
    bool is_direct = block->site == SITE_DIRECT;
    bool has_own_frame =
        !place_is(block_frame->stack, PLACE_STACK, 0) && !pops_outer_frame(block_frame->stack);
    if (is_direct && !callee->overridable && !callee->body.blocks.items[0].reaches_return) {
        return false;
    }
    if (block_frame->link_after.kind == PLACE_UNKNOWN && is_direct &&
        registers_have(callee->effects.clobbered, PPC_LR)) {
        block->checks_return = has_own_frame && !pops_outer_frame(block_frame->stack_after);
        return false;
    }
    if (!is_direct && has_own_frame) {
        block->leaves_frame_open = block->checks_return = true;
        return false;
    }
    /* After a call of its own, a label's code can only be on its way to the epilogue. */
    return !is_return_address(block_frame->link) &&
           (is_direct || block_frame->link.kind != PLACE_RETURN_ADDRESS);
}

/* Whether the function most likely leaves r1 as it found it, even at a return that says otherwise.
 * It has reloaded r1, or a switch has been given cases that it never takes. Unless that is checked,
 * it counts as one that moves its caller's stack, which no indirect call allows for. */
static bool seems_balanced(const Body *body, const Frame *frame)
{
    bool has_excuse = frame->reloads_stack, may_balance = false;
    ARRAY_FOR_EACH(index, &body->postorder) {
        const BasicBlock *block = &body->blocks.items[*index];
        Place stack = frame->blocks[*index].stack;
        bool is_open = stack.kind == PLACE_STACK ? stack.number < 0 : place_is_on_stack(stack);
        has_excuse |= block->exit == EXIT_SWITCH && is_open;
        may_balance |= block->exit == EXIT_RETURN && !block->is_default &&
                       (stack.kind != PLACE_STACK || stack.number == 0);
    }
    return has_excuse && may_balance;
}

/* Returns whether the block has changed. */
static bool lower_exit(IrFunction *function, uint32_t index, const Frame *frame, bool checks_stack)
{
    const BlockFrame *block_frame = &frame->blocks[index];
    BasicBlock *block = &function->body->blocks.items[index];
    const BasicBlock old = *block;
    bool is_popped = place_is(block_frame->stack, PLACE_STACK, 0);
    if (block->exit != EXIT_RETURN || block->hook_returns) {
        return false;
    }
    if (block->is_default && !(is_popped && block_frame->has_restored)) {
        /* Every label that could finish this function is a case. */
        block->site = SITE_NONE;
        block->exit = EXIT_STOP;
    } else if (block->site == SITE_NONE && checks_stack && !is_popped &&
               place_is_on_stack(block_frame->stack)) {
        block->site = SITE_CHECKED_RETURN;
        block->checks_return = true;
        block->exit = block_frame->stack.kind == PLACE_STACK ? EXIT_STOP : EXIT_RETURN;
    } else if (block->site == SITE_NONE && !is_return_address(block_frame->link)) {
        make_computed_return(block, block_frame->stack, frame);
    } else if (block->is_tail && lower_tail_call(function, block, block_frame)) {
        block->is_tail = false;
        BasicBlock blr = {.site_address = block->site_address, .exit = EXIT_RETURN, .nested = true};
        make_computed_return(&blr, block_frame->stack_after, frame);
        ir_append_block(function, index, blr);
        return true;
    }
    return block->site != old.site || block->exit != old.exit || block->checks_return ||
           (block->is_tail && block_frame->link.kind == PLACE_RETURN_ADDRESS);
}

static IrValue get_word(IrBuilder *builder, uint32_t variable)
{
    return ir_convert(builder, IR_I32, ir_get_variable(builder, variable, IR_I64));
}

static void keep_entry_values(IrBuilder *builder)
{
    IrFunction *function = builder->function;
    function->entry_stack = ir_add_variable(function, "entry_r1");
    function->entry_link = ir_add_variable(function, "entry_lr");
    ir_set_variable(builder, function->entry_stack, ir_get(builder, PPC_R(1)));
    ir_set_variable(builder, function->entry_link, ir_get(builder, PPC_LR));
}

/* Calls are made anew, since their sites may have changed. */
static IrValue copy_with_checks(IrBuilder *builder, IrValue old_value, void *context)
{
    static const IrHelper check = {"xl_check_stack", IR_VOID, .flags = HELPER_WRITES_STATE};
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    Lowering *lowering = context;
    const StackCheck *guess =
        operation->opcode == IR_SET ? ARRAY_FIND(&lowering->frame->checks, old_value) : NULL;
    if (guess) {
        const IrFunction *function = builder->function;
        IrValue entry = ir_get_variable(builder, function->entry_stack, IR_I64);
        IrValue expected = ir_binary_constant(builder, IR_ADD, entry, (uint64_t)guess->offset);
        IrValue found = ir_convert(builder, IR_I32, builder->renamed[operation->operands[0]]);
        IrValue wanted = ir_convert(builder, IR_I32, expected);
        IR_HELP(builder, &check, found, wanted,
                ir_constant(builder, IR_I32, function->source->address));
        ir_set(builder, PPC_R(1), expected);
        return 0;
    }
    if (operation->opcode == IR_CALL) {
        lowering->target = builder->renamed[operation->operands[0]];
        return 0;
    }
    return ir_copy(builder, old_value, NULL);
}

static void rebuild(IrFunction *function, const Frame *frame)
{
    IrBuilder builder;
    ir_start(&builder, function);
    const Body *body = function->body;
    for (uint32_t position = body->postorder.count; position-- > 0;) {
        uint32_t index = body->postorder.items[position];
        const BasicBlock *block = &body->blocks.items[index];
        ir_begin_block(&builder);
        if (index == 0) {
            keep_entry_values(&builder);
        }
        Lowering lowering = {.frame = frame};
        IrValue exit_value = ir_rewrite_block(&builder, index, copy_with_checks, &lowering);
        /* An entry that checks its caller must not take an earlier call here for that. */
        if (block->is_tail && block->site == SITE_THROUGH_CTR &&
            frame->blocks[index].link.kind == PLACE_RETURN_ADDRESS) {
            ir_set(&builder, PPC_LR, ir_constant(&builder, IR_I64, 0));
        }
        if (block->site != SITE_NONE) {
            bool compares = block->checks_return || block->site == SITE_SWITCH_FIBER;
            IrValue stack = compares ? get_word(&builder, function->entry_stack) : 0;
            IrValue link = compares ? get_word(&builder, function->entry_link) : 0;
            IrValue target = lowering.target ? lowering.target : ir_branch_target(&builder, block);
            IrValue call = ir_call(&builder, index, target, stack, link);
            exit_value = block->exit == EXIT_BRANCH ? call : 0;
        }
        ir_end_block(&builder, index, exit_value);
    }
}

void frame_lower_returns(IrFunction *function)
{
    const Frame *frame = frame_analyze(function);
    Uint32Array reached = function->body->postorder;
    bool changes = frame->checks.count || function->source->switches_fibers;
    bool checks_stack = seems_balanced(function->body, frame);
    ARRAY_FOR_EACH(index, &reached) {
        changes |= lower_exit(function, *index, frame, checks_stack);
    }
    if (changes) {
        ir_update_flow(function);
        rebuild(function, frame);
    }
}
