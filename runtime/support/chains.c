/* Does the steps of a chain again, each with its exact helper. */
#include "xenolith/chains.h"
#include "xenolith/vector_float.h"

static double xl_real_operand(const XlScalarSlot *slots, uint8_t slot)
{
    return slot >= XL_HOLDS_SINGLE ? slots[slot - XL_HOLDS_SINGLE].single : slots[slot].real;
}

#define XL_OPERAND_real(index) xl_real_operand(slots, steps[index])
#define XL_OPERAND_single(index) slots[steps[index]].single
#define XL_OPERAND_lanes(index) slots[steps[index]].lanes
#define XL_OPERANDS_1(operand) operand(1)
#define XL_OPERANDS_2(operand) operand(1), operand(2)
#define XL_OPERANDS_3(operand) operand(1), operand(2), operand(3)
#define XL_REDO_STEP(name, count, operand, result)                      \
    case name##_step:                                                   \
        next->result = name(XL_OPERANDS_##count(XL_OPERAND_##operand)); \
        steps += 1 + (count);                                           \
        break;
#define XL_DEFINE_REDO(name, Slot, each_step)                  \
    XL_C_FUNCTION void name(const uint8_t *steps, Slot *slots) \
    {                                                          \
        for (Slot *next = slots + *steps++;; next++) {         \
            switch (*steps) {                                  \
                each_step(XL_REDO_STEP) default : return;      \
            }                                                  \
        }                                                      \
    }
XL_DEFINE_REDO(xl_redo_scalars, XlScalarSlot, XL_EACH_SCALAR_STEP)
XL_DEFINE_REDO(xl_redo_vectors, XlVectorSlot, XL_EACH_VECTOR_STEP)
