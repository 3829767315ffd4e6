/* Unoptimised, a variable is memory too. So where the context has every register at every call,
 * copies between the two only lengthen the code, and the host compiler's time. */
#include "lower/context.h"

#include "opt/queries.h"
#include "ppc/convention.h"
#include "profile/profile.h"

bool lower_suits_work_in_place(const IrFunction *function)
{
    const Program *program = function->summaries->program;
    return program->config->is_for_development && !function->body->handler &&
           !function->body->landing &&
           !profile_entries(program->profile, function->source->address) &&
           registers_include(function->summaries->in_context, ALL_REGISTERS);
}

static void erase(IrFunction *function, IrValue value)
{
    *ir_operation(function, value) = (IrOperation){IR_NOP};
}

/* The call takes the place of one operation, and its constant that of an earlier one. */
static void put_call(IrFunction *function, IrValue constant, uint32_t number, IrValue call,
                     IrOperation operation)
{
    *ir_operation(function, constant) = (IrOperation){IR_CONSTANT, IR_I32, .constant = number};
    operation.opcode = IR_HELPER;
    operation.operands[0] = constant;
    *ir_operation(function, call) = operation;
}

enum { HELPER_FLAGS = HELPER_WRITES_STATE | HELPER_TAKES_CONTEXT };

static bool compares(const IrOperation *operation, IrOpcode opcode, IrValue left, IrValue right)
{
    return operation->opcode == opcode && operation->operands[0] == left &&
           operation->operands[1] == right;
}

/* `sets` are of a field's four bits, in their order. */
static void shorten_comparison(IrFunction *function, const IrValue sets[4], uint32_t field)
{
    static const IrHelper helpers[] = {{"xl_compare_words", IR_VOID, .flags = HELPER_FLAGS},
                                       {"xl_compare_signed_words", IR_VOID, .flags = HELPER_FLAGS}};
    const IrOperation *bits[4];
    for (int bit = 0; bit < 4; bit++) {
        if (!sets[bit] || (bit && sets[bit] < sets[bit - 1])) {
            return;
        }
        bits[bit] = operand_of(function, ir_operation(function, sets[bit]), 0);
    }
    IrOpcode less = bits[0]->opcode;
    IrValue left = bits[0]->operands[0], right = bits[0]->operands[1];
    if ((less != IR_LESS && less != IR_LESS_SIGNED) ||
        ir_operation(function, left)->type != IR_I32 || !compares(bits[1], less, right, left) ||
        !(compares(bits[2], IR_EQUAL, left, right) || compares(bits[2], IR_EQUAL, right, left)) ||
        bits[3]->opcode != IR_GET || bits[3]->variable != PPC_SO) {
        return;
    }
    erase(function, sets[1]);
    erase(function, sets[2]);
    put_call(function, sets[0], field, sets[3],
             (IrOperation){.operand_count = 3,
                           .operands = {0, left, right},
                           .helper = &helpers[less == IR_LESS_SIGNED]});
}

/* Unless the block reads the field's old bits, or changes the one that is copied into it. */
static void shorten_comparisons(IrFunction *function, IrBlock block)
{
    enum { FIELD_COUNT = 8 };
    IrValue sets[FIELD_COUNT][4] = {0};
    uint32_t barred = 0;
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        uint32_t bit = operation->variable - PPC_CR0;
        if (operation->opcode == IR_SET && bit < 4 * FIELD_COUNT) {
            sets[bit / 4][bit % 4] = value;
        } else if (operation->opcode == IR_GET && bit < 4 * FIELD_COUNT) {
            barred |= 1U << bit / 4;
        } else if (operation->opcode == IR_SET && operation->variable == PPC_SO) {
            return;
        }
    }
    for (uint32_t field = 0; field < FIELD_COUNT; field++) {
        if (!(barred >> field & 1)) {
            shorten_comparison(function, sets[field], field);
        }
    }
}

/* An instruction of a save or restore routine that only moves a general register. */
typedef struct {
    IrValue access, set; /* The second is 0 for a store */
    uint32_t number, step;
    IrValue base;
    uint32_t offset;
} Rung;

static bool find_rung(const IrFunction *function, const uint32_t *uses, IrValue value, Rung *rung)
{
    const IrOperation *access = ir_operation(function, value);
    if (!ir_is_access(access) || access->size != 8) {
        return false;
    }
    bool is_load = access->opcode == IR_LOAD;
    if (is_load && uses[value] != 1) {
        return false;
    }
    const IrOperation *move = is_load ? access + 1 : operand_of(function, access, 1);
    if (move->opcode != (is_load ? IR_SET : IR_GET) || (is_load && move->operands[0] != value) ||
        move->variable - PPC_R(14) > 31 - 14) {
        return false;
    }
    *rung = (Rung){value,      is_load ? value + 1 : 0, move->variable - PPC_R0,
                   rung->step, access->operands[0],     (uint32_t)access->displacement};
    const IrOperation *address = operand_of(function, access, 0);
    const IrOperation *addend = constant_operand(function, address, IR_ADD);
    if (addend) {
        rung->base = address->operands[0];
        rung->offset += (uint32_t)addend->constant;
    }
    return true;
}

static bool follows(Rung next, Rung last)
{
    return next.step == last.step + 1 && next.number == last.number + 1 && next.base == last.base &&
           next.offset == last.offset + 8 && !next.set == !last.set;
}

static void join_rungs(IrFunction *function, const Rung *rungs, uint32_t count)
{
    static const IrHelper helpers[] = {
        {"xl_save_registers", IR_VOID, .flags = HELPER_FLAGS | HELPER_TAKES_BASE},
        {"xl_restore_registers", IR_VOID,
         .flags = HELPER_FLAGS | HELPER_TAKES_BASE | HELPER_RESTORES_REGISTERS}};
    for (const Rung *rung = rungs; rung < rungs + count; rung++) {
        erase(function, rung->access);
        erase(function, rung->set);
    }
    *ir_operation(function, rungs[1].access) =
        (IrOperation){IR_CONSTANT, IR_I32, .constant = rungs->offset};
    put_call(function, rungs[0].access, rungs->number, rungs[2].access,
             (IrOperation){.operand_count = 3,
                           .operands = {0, rungs->base, rungs[1].access},
                           .helper = &helpers[rungs->set != 0]});
}

static void shorten_routines(IrFunction *function, const uint32_t *uses, IrBlock block)
{
    Rung rungs[32], next = {0};
    uint32_t count = 0;
    bool is_in_routine = false;
    for (IrValue value = block.first; value < block.end; value++) {
        const IrOperation *operation = ir_operation(function, value);
        if (operation->opcode == IR_MARK) {
            is_in_routine = ir_marked_step(function, operation).from_ladder;
            next.step++;
        } else if (is_in_routine && find_rung(function, uses, value, &next)) {
            count = count && follows(next, rungs[count - 1]) ? count : 0;
            rungs[count++] = next;
            if (next.number == 31 && count > 2) {
                join_rungs(function, rungs, count);
            }
        }
    }
}

void lower_shorten_work_in_place(IrFunction *function)
{
    if (!function->works_in_place) {
        return;
    }
    const uint32_t *uses = opt_count_uses(function);
    ARRAY_FOR_EACH(index, &function->body->postorder) {
        shorten_comparisons(function, function->blocks[*index]);
        shorten_routines(function, uses, function->blocks[*index]);
    }
}
