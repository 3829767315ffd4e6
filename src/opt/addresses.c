/* An access at `pointer + constant` becomes one at the pointer and a displacement, which does not
 * wrap at 4 GiB and so is free on the host. The two differ only where the sum would wrap into the
 * null page. A negative constant may well wrap, so the lowest of a block is added first. */
#include "opt/opt.h"

/* Farther apart than this, two accesses are not taken to be of one object. */
enum { LARGEST_OFFSET = 0x8000 };
/* So many accesses of a block within so many bytes are worth a register for their address. */
enum { FEWEST_ABSOLUTE = 3, ABSOLUTE_REACH = 0x400 };

typedef struct {
    IrValue base; /* 0 if the access stays as it is */
    int32_t offset;
    uint32_t mask; /* For the base; the offset has no other bits */
} Address;

typedef struct {
    int32_t *lowest;   /* For each base: of its offsets, or 0 */
    uint32_t *anchors; /* For each access at a constant: the address that it shares, or 0 */
} Sharing;

static const IrOperation *constant_operand(const IrFunction *function, const IrOperation *operation,
                                           IrOpcode opcode)
{
    const IrOperation *operand = ir_operation(function, operation->operands[1]);
    return operation->opcode == opcode && operand->opcode == IR_CONSTANT ? operand : NULL;
}

static Address split_address(const IrFunction *function, const IrOperation *access)
{
    if (!ir_is_access(access)) {
        return (Address){0};
    }
    const IrOperation *whole = ir_operation(function, access->operands[0]);
    const IrOperation *aligner = constant_operand(function, whole, IR_AND);
    bool aligns = aligner && aligner->constant == 0U - access->size;
    uint32_t mask = aligns ? 0U - access->size : UINT32_MAX;
    const IrOperation *sum = aligns ? ir_operation(function, whole->operands[0]) : whole;
    const IrOperation *addend = constant_operand(function, sum, IR_ADD);
    int32_t offset = addend ? (int32_t)addend->constant : 0;
    if (addend && offset >= -LARGEST_OFFSET && offset < LARGEST_OFFSET &&
        !((uint32_t)offset & ~mask)) {
        return (Address){sum->operands[0], offset, mask};
    }
    return (Address){whole->opcode == IR_CONSTANT ? 0 : access->operands[0], 0, UINT32_MAX};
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

static IrValue pointer_of(IrBuilder *builder, Address address, int32_t offset)
{
    IrValue sum =
        ir_binary_constant(builder, IR_ADD, builder->renamed[address.base], (uint32_t)offset);
    return address.mask == UINT32_MAX ? sum
                                      : ir_binary_constant(builder, IR_AND, sum, address.mask);
}

static IrValue share_address(IrBuilder *builder, IrValue old_value, void *context)
{
    static const IrHelper anchor = {.name = "xl_anchor", .result = IR_I32};
    const Sharing *sharing = context;
    IrOperation operation = ir_renamed(builder, old_value);
    Address address = split_address(&builder->old, ir_operation(&builder->old, old_value));
    if (address.base) {
        int32_t shared = is_stack_pointer(&builder->old, address.base)
                             ? 0
                             : (int32_t)((uint32_t)sharing->lowest[address.base] & address.mask);
        operation.operands[0] = pointer_of(builder, address, shared);
        operation.displacement = address.offset - shared;
    } else if (sharing->anchors[old_value]) {
        uint32_t shared = sharing->anchors[old_value];
        uint64_t whole = ir_operation(builder->function, operation.operands[0])->constant;
        operation.operands[0] = IR_HELP(builder, &anchor, ir_constant(builder, IR_I32, shared));
        operation.displacement = (int32_t)(whole - shared);
    }
    return ir_add(builder, operation);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left, other = *(const uint64_t *)right;
    return (one > other) - (one < other);
}

/* The host would build each address anew: an instruction on x86-64, and two on ARM64. */
static void choose_anchors(const IrFunction *function, IrBlock block, uint32_t *anchors)
{
    ARRAY(uint64_t) keys = {0}; /* The address, and below it the access */
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *access = ir_operation(function, value);
        const IrOperation *address = ir_operation(function, access->operands[0]);
        if (ir_is_access(access) && address->opcode == IR_CONSTANT) {
            ARRAY_PUSH(function->arena, &keys, address->constant << 32 | value);
        }
    }
    if (keys.count < FEWEST_ABSOLUTE) {
        return;
    }
    qsort(keys.items, keys.count, sizeof *keys.items, compare_keys);
    for (uint32_t first = 0, end = 0; first < keys.count; first = end) {
        uint32_t lowest = (uint32_t)(keys.items[first] >> 32);
        while (end < keys.count && (keys.items[end] >> 32) - lowest < ABSOLUTE_REACH) {
            end++;
        }
        for (uint32_t i = first; i < end && end - first >= FEWEST_ABSOLUTE; i++) {
            anchors[(uint32_t)keys.items[i]] = lowest;
        }
    }
}

/* No page within a displacement of either end of the SDK's shifted view is ever allocated. So a
 * pointer tells the view of all that is reached through it, and each is looked at only once. */
static IrValue address_by_pointer(IrBuilder *builder, IrValue old_value, void *context)
{
    (void)context;
    IrOperation operation = ir_renamed(builder, old_value);
    Address address = split_address(&builder->old, ir_operation(&builder->old, old_value));
    if (address.base) {
        operation.operands[0] = pointer_of(builder, address, 0);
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
    Sharing sharing = {ARENA_NEW(function->arena, int32_t, function->operations.count),
                       ARENA_NEW(function->arena, uint32_t, function->operations.count)};
    ARRAY_FOR_EACH(operation, &function->operations) {
        Address address = split_address(function, operation);
        sharing.lowest[address.base] = MINIMUM(sharing.lowest[address.base], address.offset);
    }
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        choose_anchors(function, function->blocks[*index], sharing.anchors);
    }
    ir_rewrite(function, share_address, &sharing);
}
