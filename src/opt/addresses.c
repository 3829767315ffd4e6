/* An access at `base + constant` becomes one at the lowest such sum of its block, which wraps at
 * 4 GiB, and a displacement from there, which does not and so is free on the host. */
#include "opt/opt.h"

/* Farther apart than this, two accesses are not taken to be of one object. */
enum { LARGEST_OFFSET = 0x8000 };

typedef struct {
    int32_t lowest;
    uint32_t count;
} Group;

typedef struct {
    IrValue base; /* 0 if the access stays as it is */
    int32_t offset;
} Address;

static Address split_address(const IrFunction *function, const IrOperation *access)
{
    if (!ir_is_access(access)) {
        return (Address){0};
    }
    const IrOperation *sum = ir_operation(function, access->operands[0]);
    const IrOperation *addend = ir_operation(function, sum->operands[1]);
    int32_t offset = (int32_t)addend->constant;
    if (sum->opcode == IR_ADD && addend->opcode == IR_CONSTANT && offset >= -LARGEST_OFFSET &&
        offset < LARGEST_OFFSET) {
        return (Address){sum->operands[0], offset};
    }
    return (Address){sum->opcode == IR_CONSTANT ? 0 : access->operands[0], 0};
}

/* A stack lies well inside memory, so its pointer serves as the shared address as it is. */
static bool is_stack_pointer(const IrFunction *function, IrValue value)
{
    const IrOperation *operation = ir_operation(function, value);
    while (operation->opcode == IR_CONVERT ||
           (operation->opcode == IR_ADD &&
            ir_operation(function, operation->operands[1])->opcode == IR_CONSTANT)) {
        operation = ir_operation(function, operation->operands[0]);
    }
    return (operation->opcode == IR_GET || operation->opcode == IR_PARAMETER) &&
           operation->variable == PPC_R(1);
}

static IrValue share_address(IrBuilder *builder, IrValue old_value, void *context)
{
    const Group *groups = context;
    IrOperation operation = ir_renamed(builder, old_value);
    Address address = split_address(&builder->old, ir_operation(&builder->old, old_value));
    if (address.base) {
        int32_t shared =
            is_stack_pointer(&builder->old, address.base) ? 0 : groups[address.base].lowest;
        operation.operands[0] =
            ir_binary_constant(builder, IR_ADD, builder->renamed[address.base], (uint32_t)shared);
        operation.displacement = address.offset - shared;
    }
    return ir_add(builder, operation);
}

/* No page within a displacement of either end of the SDK's shifted view is ever allocated. So a
 * pointer tells the view of all that is reached through it, and each is looked at only once. */
static IrValue address_by_pointer(IrBuilder *builder, IrValue old_value, void *context)
{
    (void)context;
    IrOperation operation = ir_renamed(builder, old_value);
    Address address = split_address(&builder->old, ir_operation(&builder->old, old_value));
    if (address.base) {
        operation.operands[0] = builder->renamed[address.base];
        operation.displacement = address.offset;
        operation.addressing =
            is_stack_pointer(&builder->old, address.base) ? ADDRESSING_STACK : ADDRESSING_POINTER;
    }
    return ir_add(builder, operation);
}

static bool switches_stack(const IrFunction *function, const IrOperation *operation)
{
    return operation->opcode == IR_SET && operation->variable == PPC_R(1) &&
           !is_stack_pointer(function, operation->operands[0]);
}

static IrValue check_new_stack(IrBuilder *builder, IrValue old_value, void *context)
{
    static const IrHelper check = {"XL_CHECK_STACK", IR_VOID, .flags = HELPER_WRITES_STATE};
    const IrOperation *operation = ir_operation(&builder->old, old_value);
    if (switches_stack(&builder->old, operation)) {
        IR_HELP(builder, &check,
                ir_convert(builder, IR_I32, builder->renamed[operation->operands[0]]));
    }
    return ir_copy(builder, old_value, context);
}

void opt_check_new_stacks(IrFunction *function)
{
    if (function->summaries->program->config->runtime != RUNTIME_REXGLUE) {
        return;
    }
    ARRAY_FOR_EACH(operation, &function->operations) {
        if (switches_stack(function, operation)) {
            ir_rewrite(function, check_new_stack, NULL);
            return;
        }
    }
}

void opt_share_addresses(IrFunction *function)
{
    const Config *config = function->summaries->program->config;
    if (config->runtime == RUNTIME_REXGLUE) { /* No choice: only this form can reach a device */
        ir_rewrite(function, address_by_pointer, NULL);
        return;
    }
    /* An open build with no flags is the literal one, and makes no needless assumption. */
    if ((!config->sealed && registers_empty(config->local_registers)) ||
        !pass_runs(function->summaries->passes, PASS_ADDRESSES, function->source->address)) {
        return;
    }
    Group *groups = ARENA_NEW(function->arena, Group, function->operations.count);
    ARRAY_FOR_EACH(operation, &function->operations) {
        Address address = split_address(function, operation);
        Group *group = &groups[address.base];
        group->lowest = group->count++ ? MINIMUM(group->lowest, address.offset) : address.offset;
    }
    ir_rewrite(function, share_address, groups);
}
