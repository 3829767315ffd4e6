/* An access at `pointer + constant` becomes one at the pointer and a displacement, which does not
 * wrap at 4 GiB and so is free on the host. The two differ only where the sum would wrap into the
 * null page. A negative constant may well wrap, so the lowest of a block is added first. */
#include "opt/opt.h"
#include "opt/queries.h"

/* Farther apart than this, two accesses are not taken to be of one object. */
enum { LARGEST_OFFSET = 0x8000 };
/* So many accesses of a block within so many bytes are worth a register for their address. */
enum { FEWEST_NEIGHBOURS = 3, NEIGHBOURHOOD = 0x400 };

typedef struct {
    IrValue base; /* 0 for an absolute address */
    int32_t offset;
    uint32_t mask; /* For the sum; the offset has no other bits */
} Address;

/* An access whose offset is no displacement: an absolute address, with or without an index. */
typedef struct {
    Address address;
    IrValue access;
} FarAccess;

typedef struct {
    int32_t *lowest;      /* For each base: of its displacements, or 0 */
    uint32_t *anchors;    /* For each far access: the offset that it shares with neighbours, or 0 */
    bool goes_by_pointer; /* On the SDK */
} Sharing;

static Address split_address(const IrFunction *function, const IrOperation *access)
{
    const IrOperation *whole = operand_of(function, access, 0);
    if (whole->opcode == IR_CONSTANT) {
        return (Address){0, (int32_t)whole->constant, UINT32_MAX};
    }
    const IrOperation *aligner = constant_operand(function, whole, IR_AND);
    bool aligns = aligner && aligner->constant == 0U - access->size;
    uint32_t mask = aligns ? 0U - access->size : UINT32_MAX;
    const IrOperation *sum = aligns ? operand_of(function, whole, 0) : whole;
    const IrOperation *addend = constant_operand(function, sum, IR_ADD);
    if (addend && !(addend->constant & ~mask)) {
        return (Address){sum->operands[0], (int32_t)addend->constant, mask};
    }
    return (Address){access->operands[0], 0, UINT32_MAX};
}

static bool is_far(Address address)
{
    return !address.base || address.offset < -LARGEST_OFFSET || address.offset >= LARGEST_OFFSET;
}

/* A stack lies well inside memory, so its pointer serves as the shared address as it is. */
static bool is_stack_pointer(const IrFunction *function, IrValue value)
{
    const IrOperation *operation = ir_operation(function, value);
    while (operation->opcode == IR_CONVERT || constant_operand(function, operation, IR_ADD)) {
        operation = operand_of(function, operation, 0);
    }
    return (operation->opcode == IR_GET || operation->opcode == IR_PARAMETER) &&
           operation->variable == PPC_R(1);
}

static IrValue pointer_of(IrBuilder *builder, Address address, uint32_t offset)
{
    static const IrHelper anchor = {.name = "xl_anchor", .result = IR_I32};
    if (!address.base) {
        return IR_HELP(builder, &anchor, ir_constant(builder, IR_I32, offset));
    }
    IrValue sum = ir_binary_constant(builder, IR_ADD, builder->renamed[address.base], offset);
    return address.mask == UINT32_MAX ? sum
                                      : ir_binary_constant(builder, IR_AND, sum, address.mask);
}

static IrValue share_address(IrBuilder *builder, IrValue old_value, void *context)
{
    const Sharing *sharing = context;
    const IrOperation *old = ir_operation(&builder->old, old_value);
    if (!ir_is_access(old)) {
        return ir_copy(builder, old_value, NULL);
    }
    IrOperation operation = ir_renamed(builder, old_value);
    Address address = split_address(&builder->old, old);
    bool is_stack = !is_far(address) && is_stack_pointer(&builder->old, address.base);
    uint32_t shared = is_far(address) || is_stack
                          ? sharing->anchors[old_value]
                          : (uint32_t)sharing->lowest[address.base] & address.mask;
    /* No page within a displacement of either end of the SDK's shifted view is ever allocated. So a
     * pointer tells the view of all that is reached through it, and is looked at only once. */
    if (sharing->goes_by_pointer && address.base) {
        operation.addressing = is_stack ? ADDRESSING_STACK : ADDRESSING_POINTER;
    }
    if (shared || !is_far(address)) {
        operation.operands[0] = pointer_of(builder, address, shared);
        operation.displacement = (int32_t)((uint32_t)address.offset - shared);
    }
    return ir_add(builder, operation);
}

static int compare_far_accesses(const void *left, const void *right)
{
    const Address *one = left, *other = right;
    int64_t difference = one->base != other->base   ? (int64_t)one->base - other->base
                         : one->mask != other->mask ? (int64_t)one->mask - other->mask
                                                    : (int64_t)one->offset - other->offset;
    return (difference > 0) - (difference < 0);
}

static bool is_neighbour(Address lowest, Address other)
{
    return other.base == lowest.base && other.mask == lowest.mask &&
           (uint32_t)other.offset - (uint32_t)lowest.offset < NEIGHBOURHOOD;
}

/* The host would build each far address anew: an instruction on x86-64, and two on ARM64. */
static void plan_sharing(const IrFunction *function, IrBlock block, Sharing *sharing)
{
    ARRAY(FarAccess) distant = {0};
    for (IrValue value = block.first; value < block.end; value++) {
        if (!ir_is_access(ir_operation(function, value))) {
            continue;
        }
        Address address = split_address(function, ir_operation(function, value));
        if (is_far(address)) {
            ARRAY_PUSH(function->arena, &distant, (FarAccess){address, value});
        } else {
            sharing->lowest[address.base] = MINIMUM(sharing->lowest[address.base], address.offset);
        }
    }
    ARRAY_SORT(&distant, compare_far_accesses);
    for (uint32_t first = 0, end = 0; first < distant.count; first = end) {
        Address lowest = distant.items[first].address;
        while (end < distant.count && is_neighbour(lowest, distant.items[end].address)) {
            end++;
        }
        for (uint32_t i = first; i < end && end - first >= FEWEST_NEIGHBOURS; i++) {
            sharing->anchors[distant.items[i].access] = (uint32_t)lowest.offset;
        }
    }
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
    /* The SDK leaves no choice: only this form can reach a device. */
    bool goes_by_pointer = config->runtime == RUNTIME_REXGLUE;
    /* An open build with no flags is the literal one, and makes no needless assumption. */
    bool is_wanted =
        (config->sealed || !registers_empty(config->local_registers)) &&
        pass_runs(function->summaries->passes, PASS_ADDRESSES, function->source->address);
    if (!goes_by_pointer && !is_wanted) {
        return;
    }
    Sharing sharing = {ARENA_NEW(function->arena, int32_t, function->operations.count),
                       ARENA_NEW(function->arena, uint32_t, function->operations.count),
                       goes_by_pointer};
    for (uint32_t index = 0; !goes_by_pointer && index < function->body->blocks.count; index++) {
        plan_sharing(function, function->blocks[index], &sharing);
    }
    ir_rewrite(function, share_address, &sharing);
}
