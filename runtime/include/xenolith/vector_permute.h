/* Operations that move data between lanes: merges, splats, whole-vector shifts, packs and unpacks.
 * The macros need constant controls, and become single shuffles. */
#pragma once
#include "vector_integer.h"

/* Each of x, y, z and w picks a guest lane: 0 to 3 of `a`, or 4 to 7 of `b`. */
#define XL_PICK_WORDS(a, b, x, y, z, w) \
    __builtin_shufflevector(b, a, 7 - (w), 7 - (z), 7 - (y), 7 - (x))

#define XL_EIGHT_FROM(first, step)                                                               \
    (first), (first) + (step), (first) + 2 * (step), (first) + 3 * (step), (first) + 4 * (step), \
        (first) + 5 * (step), (first) + 6 * (step), (first) + 7 * (step)
#define XL_SIXTEEN_FROM(first, step) \
    XL_EIGHT_FROM(first, step), XL_EIGHT_FROM((first) + 8 * (step), step)

#define XL_SHIFT_PAIR(a, b, count)                                 \
    ((XlVector)__builtin_shufflevector((XlBytes)(b), (XlBytes)(a), \
                                       XL_SIXTEEN_FROM(16 - (count), 1)))
#ifdef XL_SHUFFLES_BYTES
#define XL_VSLDOI XL_SHIFT_PAIR
#else
/* GCC would take the bytes one by one. */
#define XL_VSLDOI(a, b, count) \
    (XL_SHIFT_PAIR(a, xl_splat(0), count) | XL_SHIFT_PAIR(xl_splat(0), b, count))
#endif
#define XL_VSPLTB(b, lane)                                                 \
    ((XlVector)__builtin_shufflevector((XlBytes)(b), (XlBytes)xl_splat(0), \
                                       XL_SIXTEEN_FROM(15 - (lane), 0)))
#define XL_VSPLTH(b, lane)                                                   \
    ((XlVector)__builtin_shufflevector((XlHalves)(b), (XlHalves)xl_splat(0), \
                                       XL_EIGHT_FROM(7 - (lane), 0)))

/* Alternates the lanes of two vectors of `count` lanes, from host lane `first`. */
#define XL_ZIP2(first, count) (first), (first) + (count), (first) + 1, (first) + (count) + 1
#define XL_ZIP4(first, count) XL_ZIP2(first, count), XL_ZIP2((first) + 2, count)
#define XL_ZIP8(first, count) XL_ZIP4(first, count), XL_ZIP4((first) + 4, count)
XL_VECTOR_BINARY(xl_vmrghb, XlBytes, __builtin_shufflevector(b, a, XL_ZIP8(8, 16)))
XL_VECTOR_BINARY(xl_vmrglb, XlBytes, __builtin_shufflevector(b, a, XL_ZIP8(0, 16)))
XL_VECTOR_BINARY(xl_vmrghh, XlHalves, __builtin_shufflevector(b, a, XL_ZIP4(4, 8)))
XL_VECTOR_BINARY(xl_vmrglh, XlHalves, __builtin_shufflevector(b, a, XL_ZIP4(0, 8)))
XL_VECTOR_BINARY(xl_vmrghw, XlVector, __builtin_shufflevector(b, a, XL_ZIP2(2, 4)))
XL_VECTOR_BINARY(xl_vmrglw, XlVector, __builtin_shufflevector(b, a, XL_ZIP2(0, 4)))

XL_INLINE XlBytes xl_byte_numbers(void)
{
    XlBytes numbers = {XL_SIXTEEN_FROM(0, 1)};
    return numbers;
}

#ifdef XL_SHUFFLES_BYTES
/* An index from 16 up gives zero. */
XL_INLINE XlVector xl_pick_low_bytes(XlVector value, XlBytes indices)
{
#ifdef __x86_64__
    /* pshufb looks at the top bit and the low four alone. */
    indices += 0x70;
#endif
    return xl_pick_bytes(value, indices);
}

XL_INLINE XlVector xl_vperm(XlVector a, XlVector b, XlVector c)
{
    XlBytes indices = ~(XlBytes)c & 31;
    return xl_pick_low_bytes(b, indices) | xl_pick_bytes(a, indices - 16);
}

/* With the same vector as `a` and `b`. */
XL_VECTOR_BINARY(xl_vperm_of_one, XlVector, xl_pick_bytes(a, ~(XlBytes)b & 15))

/* Towards guest byte 0, by fewer than 16 bytes. */
XL_INLINE XlVector xl_shift_bytes_left(XlVector value, uint32_t count)
{
    return xl_pick_bytes(value, xl_byte_numbers() - (uint8_t)count);
}

XL_INLINE XlVector xl_shift_bytes_right(XlVector value, uint32_t count)
{
    return xl_pick_low_bytes(value, xl_byte_numbers() + (uint8_t)count);
}
#else
XL_EXTERN_C XL_PURE XlVector xl_permute_singly(XlVector a, XlVector b, XlVector c);
#define xl_vperm xl_permute_singly
XL_VECTOR_BINARY(xl_vperm_of_one, XlVector, xl_vperm(a, a, b))

#define XL_DEFINE_BYTE_SHIFT(name, shift)                                               \
    XL_INLINE XlVector name(XlVector value, uint32_t count)                             \
    {                                                                                   \
        XlDoublewords halves = (XlDoublewords)value;                                    \
        __uint128_t whole = ((__uint128_t)halves[1] << 64 | halves[0]) shift 8 * count; \
        XlDoublewords result = {(uint64_t)whole, (uint64_t)(whole >> 64)};              \
        return (XlVector)result;                                                        \
    }
XL_DEFINE_BYTE_SHIFT(xl_shift_bytes_left, <<)
XL_DEFINE_BYTE_SHIFT(xl_shift_bytes_right, >>)
#endif

XL_VECTOR_BINARY(xl_vslo, XlVector, xl_shift_bytes_left(a, b[0] >> 3 & 15))
XL_VECTOR_BINARY(xl_vsro, XlVector, xl_shift_bytes_right(a, b[0] >> 3 & 15))

/* The architecture wants the same count in every byte. The console gives each byte its own. */
XL_VECTOR_BINARY(xl_vsl, XlVector,
                 xl_vslb(a, b) | xl_vsrb(XL_VSLDOI(a, xl_splat(0), 1) >> 1 & 0x7F7F7F7F, ~b))
XL_VECTOR_BINARY(xl_vsr, XlVector,
                 xl_vsrb(a, b) | xl_vslb(XL_VSLDOI(xl_splat(0), a, 15) << 1 & 0xFEFEFEFE, ~b))

XL_VECTOR_BINARY(xl_vpkuhum, XlBytes, __builtin_shufflevector(b, a, XL_SIXTEEN_FROM(0, 2)))
XL_VECTOR_BINARY(xl_vpkuwum, XlHalves, __builtin_shufflevector(b, a, XL_EIGHT_FROM(0, 2)))

#ifdef __aarch64__
#define XL_DEFINE_PACK(name, x86, arm, wide, half, whole)                          \
    XL_INLINE XlVector name(XlVector a, XlVector b)                                \
    {                                                                              \
        XlVector result;                                                           \
        __asm__(arm " %0." half ", %2." wide "\n\t" arm "2 %0." whole ", %1." wide \
                : "=&w"(result)                                                    \
                : "w"(a), "w"(b));                                                 \
        return result;                                                             \
    }
#else
#define XL_DEFINE_PACK(name, x86, arm, wide, half, whole) \
    XL_DEFINE_NATIVE(name##_reversed, x86, "", "")        \
    XL_VECTOR_BINARY(name, XlVector, name##_reversed(b, a))
#endif
XL_DEFINE_PACK(xl_vpkshss, "packsswb", "sqxtn", "8h", "8b", "16b")
XL_DEFINE_PACK(xl_vpkshus, "packuswb", "sqxtun", "8h", "8b", "16b")
XL_DEFINE_PACK(xl_vpkswss, "packssdw", "sqxtn", "4s", "4h", "8h")
#ifdef XL_HOST_BEYOND_BASELINE
XL_DEFINE_PACK(xl_vpkswus, "packusdw", "sqxtun", "4s", "4h", "8h")
#else
XL_VECTOR_BINARY(xl_vpkswus, XlVector,
                 xl_vpkswss((a & ~xl_negative_words(a)) - 0x8000,
                            (b & ~xl_negative_words(b)) - 0x8000) ^
                     0x80008000)
#endif
XL_VECTOR_BINARY(xl_vpkuhus, XlVector,
                 xl_vpkshus(xl_vminuh(a, xl_splat(0x00FF00FF)), xl_vminuh(b, xl_splat(0x00FF00FF))))
XL_VECTOR_BINARY(xl_vpkuwus, XlVector,
                 xl_vpkswus(xl_vminuw(a, xl_splat(0xFFFF)), xl_vminuw(b, xl_splat(0xFFFF))))

/* `bias` moves the range that fits to where the upper half of a lane is zero. */
#define XL_DEFINE_PACK_SATURATES(name, Lanes, bits, bias)                                     \
    XL_INLINE bool name##_saturates(XlVector a, XlVector b)                                   \
    {                                                                                         \
        return xl_any_set((XlVector)((((Lanes)a + (bias)) | ((Lanes)b + (bias))) >> (bits))); \
    }
XL_DEFINE_PACK_SATURATES(xl_vpkshss, XlHalves, 8, 0x80)
XL_DEFINE_PACK_SATURATES(xl_vpkshus, XlHalves, 8, 0)
XL_DEFINE_PACK_SATURATES(xl_vpkuhus, XlHalves, 8, 0)
XL_DEFINE_PACK_SATURATES(xl_vpkswss, XlVector, 16, 0x8000)
XL_DEFINE_PACK_SATURATES(xl_vpkswus, XlVector, 16, 0)
XL_DEFINE_PACK_SATURATES(xl_vpkuwus, XlVector, 16, 0)

/* From 8:8:8:8 to 1:5:5:5, and back. */
XL_INLINE XlVector xl_narrow_pixels(XlVector pixels)
{
    return (pixels >> 9 & 0xFC00) | (pixels >> 6 & 0x3E0) | (pixels >> 3 & 0x1F);
}

XL_INLINE XlVector xl_widen_pixels(XlVector pixels)
{
    return (pixels & 0xFF000000) | (pixels << 6 & 0x1F0000) | (pixels << 3 & 0x1F00) |
           (pixels & 0x1F);
}

XL_VECTOR_BINARY(xl_vpkpx, XlVector, xl_vpkuwum(xl_narrow_pixels(a), xl_narrow_pixels(b)))

#define XL_VECTOR_UNARY(name, expression) \
    XL_INLINE XlVector name(XlVector b)   \
    {                                     \
        return (XlVector)(expression);    \
    }
XL_VECTOR_UNARY(xl_vupkhsb, (XlSignedHalves)xl_vmrghb(b, b) >> 8)
XL_VECTOR_UNARY(xl_vupklsb, (XlSignedHalves)xl_vmrglb(b, b) >> 8)
XL_VECTOR_UNARY(xl_vupkhsh, (XlSignedWords)xl_vmrghh(b, b) >> 16)
XL_VECTOR_UNARY(xl_vupklsh, (XlSignedWords)xl_vmrglh(b, b) >> 16)
XL_VECTOR_UNARY(xl_vupkhpx, xl_widen_pixels(xl_vupkhsh(b)))
XL_VECTOR_UNARY(xl_vupklpx, xl_widen_pixels(xl_vupklsh(b)))
