/* A saved register's slot becomes a variable. The caller's value then stays in the caller's own
 * variable, and neither the save nor the restore costs anything. */
#include "frame/frame.h"

void frame_promote_saves(IrFunction *function)
{
    const Frame *frame = frame_analyze(function);
    uint32_t variables[MOST_SLOTS] = {0};
    /* Later passes may use up all the variables that are left. */
    PPC_FOR_EACH_REGISTER(member, function->summary->borrowed) {
        ir_borrowing_variable(function, member);
    }
    ARRAY_FOR_EACH(slot, &frame->slots) {
        PpcRegister holder = slot_holder(slot);
        if (slot->is_save && holder != PPC_R(1) &&
            !registers_have(function->summary->stored_saves, holder)) {
            variables[slot - frame->slots.items] = ir_add_variable(
                function, arena_format(function->arena, "saved_%s", ppc_register_name(holder)));
        }
    }
    for (IrValue value = 1; value < function->operations.count; value++) {
        IrOperation *access = ir_operation(function, value);
        if (!frame->slot_numbers[value]) {
            continue;
        }
        uint32_t variable = variables[frame->slot_numbers[value] - 1];
        IrValue stored = access->operands[1];
        if (!variable) {
            access->is_optional = access->opcode == IR_LOAD;
            access->is_save = access->opcode == IR_STORE;
        } else if (access->opcode == IR_LOAD) {
            *access = (IrOperation){IR_GET, access->type, .variable = variable};
        } else {
            *access = (IrOperation){IR_SET, ir_operation(function, stored)->type, 1,
                                    .operands = {stored}, .variable = variable};
        }
    }
    function->liveness = NULL;
}
