/* Short forms for the functions of a development build that keep their registers in the context. */
#pragma once

typedef char XlRegistersAreInOrder[offsetof(PPCContext, cr7) - offsetof(PPCContext, cr0) ==
                                               7 * sizeof(PPCCRRegister) &&
                                           offsetof(PPCContext, r31) - offsetof(PPCContext, r14) ==
                                               17 * sizeof(PPCRegister)
                                       ? 1
                                       : -1];
#define XL_MEMBER_AFTER(Type, context, first, count) \
    ((Type *)((char *)(context) + offsetof(PPCContext, first)) + (count))

#define XL_DEFINE_COMPARISON(name, Value)                                                    \
    XL_INLINE void name(PPCContext *context, uint32_t number, uint32_t left, uint32_t right) \
    {                                                                                        \
        PPCCRRegister *field = XL_MEMBER_AFTER(PPCCRRegister, context, cr0, number);         \
        field->lt = (Value)left < (Value)right;                                              \
        field->gt = (Value)left > (Value)right;                                              \
        field->eq = left == right;                                                           \
        field->so = context->xer.so != 0;                                                    \
    }
XL_DEFINE_COMPARISON(xl_compare_words, uint32_t)
XL_DEFINE_COMPARISON(xl_compare_signed_words, int32_t)

/* From that general register up to r31. */
XL_INLINE void xl_save_registers(PPCContext *context, uint8_t *base, uint32_t first,
                                 uint32_t pointer, uint32_t offset)
{
    uint32_t address = pointer + offset;
    for (uint32_t number = first; number < 32; number++, address += 8) {
        PPC_STORE_U64(address, XL_MEMBER_AFTER(PPCRegister, context, r14, number - 14)->u64);
    }
}

XL_INLINE void xl_restore_registers(PPCContext *context, uint8_t *base, uint32_t first,
                                    uint32_t pointer, uint32_t offset)
{
    uint32_t address = pointer + offset;
    for (uint32_t number = first; number < 32; number++, address += 8) {
        XL_MEMBER_AFTER(PPCRegister, context, r14, number - 14)->u64 = PPC_LOAD_U64(address);
    }
}
