/* Generated code runs a chain of float operations unchecked. If one of its ends is a NaN, it puts
 * the chain's leaves in slots and has the steps done again, to find which NaN the console gives.
 *
 * A list of steps holds the number of leaves, then for each step its name and the slots of its
 * operands, and then 0. Each step's result goes into the next free slot. */
#pragma once
#include "float.h"
#include "vector_type.h"

/* A helper, how many operands it has, and the members of a slot that hold those and its result. */
#define XL_STEP_FORMS(STEP, name, count, of_doubles) \
    STEP(name, count, real, real)                    \
    STEP(name##s, count, real, of_doubles)           \
    STEP(name##s_singles, count, single, single)
#define XL_EACH_SCALAR_STEP(STEP)             \
    XL_STEP_FORMS(STEP, xl_fadd, 2, single)   \
    XL_STEP_FORMS(STEP, xl_fsub, 2, single)   \
    XL_STEP_FORMS(STEP, xl_fmul, 2, single)   \
    XL_STEP_FORMS(STEP, xl_fdiv, 2, real)     \
    XL_STEP_FORMS(STEP, xl_fsqrt, 1, real)    \
    XL_STEP_FORMS(STEP, xl_fmadd, 3, single)  \
    XL_STEP_FORMS(STEP, xl_fmsub, 3, single)  \
    XL_STEP_FORMS(STEP, xl_fnmadd, 3, single) \
    XL_STEP_FORMS(STEP, xl_fnmsub, 3, single) \
    STEP(xl_frsp_singles, 1, single, single)  \
    STEP(xl_fneg, 1, real, real)              \
    STEP(xl_fneg_singles, 1, single, single)  \
    STEP(xl_fabs, 1, real, real)              \
    STEP(xl_fabs_singles, 1, single, single)
#define XL_EACH_VECTOR_STEP(STEP)     \
    STEP(xl_vaddfp, 2, lanes, lanes)  \
    STEP(xl_vsubfp, 2, lanes, lanes)  \
    STEP(xl_vmaxfp, 2, lanes, lanes)  \
    STEP(xl_vminfp, 2, lanes, lanes)  \
    STEP(xl_vmulfp, 2, lanes, lanes)  \
    STEP(xl_vmaddfp, 3, lanes, lanes) \
    STEP(xl_vnmsubfp, 3, lanes, lanes)

#define XL_NAME_STEP(name, count, operand, result) name##_step,
enum { XL_NO_STEP, XL_EACH_SCALAR_STEP(XL_NAME_STEP) XL_EACH_VECTOR_STEP(XL_NAME_STEP) };
/* Added to the slot of a float that a step takes as a double. */
enum { XL_HOLDS_SINGLE = 128 };

typedef union {
    float single;
    double real;
} XlScalarSlot;

typedef struct {
    XlVector lanes;
} XlVectorSlot;

XL_EXTERN_C XL_COLD XL_SPARING_CALL void xl_redo_scalars(const uint8_t *steps, XlScalarSlot *slots);
XL_EXTERN_C XL_COLD XL_SPARING_CALL void xl_redo_vectors(const uint8_t *steps, XlVectorSlot *slots);

#define XL_IS_NAN(value) XL_UNLIKELY(value != value)
#define XL_EITHER_NAN(one, other) XL_UNLIKELY(__builtin_isunordered(one, other))
#define XL_ANY_NAN(value) XL_UNLIKELY(xl_any_nan(value))
#define XL_IN_DOUBT(value, doubts) XL_UNLIKELY(xl_any_unordered(value, doubts))
