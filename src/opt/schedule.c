/* The console's compiler interleaves independent work, for a processor that runs in order and has
 * 32 float and 128 vector registers. Hosts reorder by themselves and have 16 or 32 in all, so here
 * operations wait until their values are needed, which finishes one result before the next is
 * begun. A load may fall behind other loads, as on the console, but behind nothing else that
 * touches memory. */
#include "opt/opt.h"
#include "opt/queries.h"

enum { MOST_WAITING = 512 };

typedef struct {
    IrBuilder builder;
    uint16_t *heights; /* The longest chain of waiting operations that ends at each; 0 once done */
    IrValue waiting[MOST_WAITING];
    int waiting_count;
    FloatMode mode; /* Of those that wait */
} Schedule;

static IrValue highest_operand(const Schedule *schedule, IrValue value)
{
    IrValue highest = 0;
    IR_FOR_EACH_OPERAND(operand, ir_operation(&schedule->builder.old, value)) {
        highest = schedule->heights[*operand] > schedule->heights[highest] ? *operand : highest;
    }
    return highest;
}

static void copy(Schedule *schedule, IrValue value);

/* The longest chain first, since the others would hold a register all through it. */
static void copy_operands(Schedule *schedule, IrValue value)
{
    for (IrValue operand; (operand = highest_operand(schedule, value));) {
        copy(schedule, operand);
    }
}

static void copy(Schedule *schedule, IrValue value)
{
    copy_operands(schedule, value);
    schedule->heights[value] = 0;
    schedule->builder.renamed[value] = ir_copy(&schedule->builder, value, NULL);
}

static void copy_waiting(Schedule *schedule, bool only_loads)
{
    int kept = 0;
    for (int i = 0; i < schedule->waiting_count; i++) {
        IrValue value = schedule->waiting[i];
        if (schedule->heights[value] &&
            (!only_loads || ir_operation(&schedule->builder.old, value)->opcode == IR_LOAD)) {
            copy(schedule, value);
        }
        schedule->waiting[kept] = value;
        kept += schedule->heights[value] != 0;
    }
    schedule->waiting_count = kept;
}

static bool can_wait(const IrOperation *operation)
{
    return operation->type >= IR_F32 &&
           (operation->opcode == IR_LOAD || operation->opcode == IR_WIDEN ||
            (operation->opcode == IR_HELPER && !ir_is_ordered(operation)));
}

/* Whether it may need or leave another float mode, or may touch any memory. */
static bool ends_waiting(Schedule *schedule, const IrOperation *operation)
{
    if (operation->opcode != IR_HELPER) {
        return operation->opcode == IR_ARGUMENT || operation->opcode == IR_CALL;
    }
    FloatMode before = schedule->mode;
    schedule->mode = operation->helper->mode ? operation->helper->mode : before;
    return ir_is_ordered(operation) || (before && before != schedule->mode);
}

static void schedule_block(Schedule *schedule, uint32_t index)
{
    IrBuilder *builder = &schedule->builder;
    IrBlock block = builder->old.blocks[index];
    ir_begin_block(builder);
    schedule->mode = FLOAT_MODE_ANY;
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(&builder->old, value);
        if (ends_waiting(schedule, operation) || schedule->waiting_count == MOST_WAITING) {
            copy_waiting(schedule, false);
        }
        if (can_wait(operation)) {
            schedule->heights[value] = schedule->heights[highest_operand(schedule, value)] + 1;
            schedule->waiting[schedule->waiting_count++] = value;
        } else if (operation->opcode != IR_NOP) {
            copy_operands(schedule, value);
            if (operation->opcode == IR_STORE) {
                copy_waiting(schedule, true);
            }
            copy(schedule, value);
        }
    }
    copy_waiting(schedule, false);
    ir_end_block(builder, index, builder->renamed[block.exit_value]);
}

void opt_note_origins(IrFunction *function)
{
    uint32_t address = 0;
    ARRAY_FOR_EACH(operation, &function->operations) {
        if (operation->opcode == IR_MARK) {
            address = ir_marked_step(function, operation).address;
        } else if (ir_is_access(operation) && !operation->origin) {
            operation->origin = address;
        }
    }
}

static bool is_float_work(const IrOperation *operation)
{
    return operation->opcode == IR_HELPER && can_wait(operation);
}

void opt_schedule_floats(IrFunction *function)
{
    if (!any_operation(function, is_float_work)) {
        return;
    }
    opt_note_origins(function);
    Schedule schedule = {.heights =
                             ARENA_NEW(function->arena, uint16_t, function->operations.count)};
    ir_start(&schedule.builder, function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        schedule_block(&schedule, *index);
    }
}
