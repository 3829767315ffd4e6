#include "ir/function.h"

IrType ir_register_type(PpcRegister member)
{
    if (member >= PPC_V0) {
        return IR_VECTOR;
    }
    if (member < PPC_CR0) {
        return member < PPC_F0 ? IR_I64 : IR_F64;
    }
    if (member == PPC_LR || member == PPC_CTR || member >= PPC_RESERVED_ADDRESS) {
        return IR_I64;
    }
    return member == PPC_BYTE_COUNT ? IR_I32 : IR_BOOL;
}

IrType ir_result_type(const Convention *convention)
{
    return convention->result == PPC_NO_REGISTER ? IR_VOID : ir_register_type(convention->result);
}

bool ir_has_effect(const IrOperation *operation)
{
    switch ((IrOpcode)operation->opcode) {
    case IR_HELPER:
        return operation->helper->flags & HELPER_WRITES_STATE;
    case IR_LOAD:
        return !operation->is_optional;
    case IR_STORE:
    case IR_MARK:
    case IR_WRITE_CONTEXT:
    case IR_CALL:
    case IR_ARGUMENT:
    case IR_SET_MODE:
    case IR_KEEP:
        return true;
    default:
        return false;
    }
}

bool ir_is_ordered(const IrOperation *operation)
{
    switch ((IrOpcode)operation->opcode) {
    case IR_HELPER:
        return operation->helper->flags & (HELPER_READS_STATE | HELPER_WRITES_STATE);
    case IR_LOAD:
    case IR_READ_CONTEXT:
    case IR_PIN:
        return true;
    case IR_MARK:
    case IR_ARGUMENT:
        return false;
    default:
        return ir_has_effect(operation);
    }
}

uint32_t ir_add_variable(IrFunction *function, const char *name)
{
    uint32_t variable = IR_FIRST_EXTRA_VARIABLE + function->extra_names.count;
    if (variable < IR_VARIABLE_LIMIT) {
        ARRAY_PUSH(function->arena, &function->extra_names, name);
    }
    return variable;
}

const char *ir_variable_name(const IrFunction *function, uint32_t variable)
{
    return variable < IR_FIRST_EXTRA_VARIABLE
               ? ppc_register_name(variable)
               : function->extra_names.items[variable - IR_FIRST_EXTRA_VARIABLE];
}
