/* The Direct3D vertex formats of vpkd3d128 and vupkd3d128. Packed data is in guest lane w, or for
 * the formats of 64 bits in z and w; packing a format of 32 bits leaves zero in z.
 *
 * An integer field is the low bits of a float near 3.0, so no float arithmetic is needed. */
#pragma once
#include "vector_permute.h"

#define XL_ONE 0x3F800000U
#define XL_THREE 0x40400000U

XL_INLINE XlVector xl_nan_words(XlVector b)
{
    return xl_vcmpgtsw(b & XL_MAGNITUDE, xl_splat(XL_INFINITY));
}

/* The distance from 3.0, within limits. A NaN gives `of_nan`. */
XL_INLINE XlVector xl_clamp_fields(XlVector b, XlVector lowest, XlVector highest, XlVector of_nan)
{
    XlVector fields = xl_vminsw(xl_vmaxsw(b, lowest + XL_THREE), highest + XL_THREE) - XL_THREE;
    return xl_choose(xl_nan_words(b), of_nan, fields);
}

/* Signed fields of `bits` bits, whose most negative value stands for NaN. With `w_bits` other than
 * 0, lane w is an unsigned field of that many. */
XL_INLINE XlVector xl_signed_fields(XlVector b, int bits, int w_bits)
{
    const uint32_t nan = 1U << (bits - 1);
    const XlVector is_signed =
        xl_words(UINT32_MAX, UINT32_MAX, UINT32_MAX, w_bits ? 0 : UINT32_MAX);
    XlVector highest = xl_choose(is_signed, xl_splat(nan - 1), xl_splat((1U << w_bits) - 1));
    return xl_clamp_fields(b, -highest & is_signed, highest, is_signed & nan) & (2 * nan - 1);
}

/* Half floats have no infinity, NaN or denormal, and are cut, not rounded. */
XL_INLINE XlVector xl_half_float_fields(XlVector b)
{
    XlVector magnitude = xl_vminsw(b & XL_MAGNITUDE, xl_splat(0x47FFE000));
    XlVector is_normal = xl_vcmpgtsw(magnitude, xl_splat(XL_POWER_OF_TWO(-14) - 1));
    return (b >> 16 & 0x8000) | ((magnitude - XL_POWER_OF_TWO(-15)) >> 13 & is_normal);
}

/* Gathers fields that are each in their place within a word. */
XL_INLINE XlVector xl_join_fields(XlVector fields)
{
    const XlVector zero = xl_splat(0);
    fields |= XL_PICK_WORDS(fields, zero, 4, 4, 0, 1);
    return XL_PICK_WORDS(fields | (XlVector)((XlDoublewords)fields >> 32), zero, 4, 4, 4, 3);
}

XL_INLINE XlVector xl_join_two_halves(XlVector fields)
{
    return xl_vpkswus(xl_splat(0), XL_PICK_WORDS(fields, xl_splat(0), 4, 4, 0, 1));
}

XL_VECTOR_UNARY(xl_color_fields, xl_clamp_fields(b, xl_splat(0), xl_splat(255), xl_splat(0)))

XL_INLINE XlVector xl_pack_color(XlVector b)
{
    const XlVector zero = xl_splat(0);
    XlVector fields = xl_color_fields(b);
    return xl_vpkshus(zero, xl_vpkswss(zero, XL_PICK_WORDS(fields, fields, 3, 0, 1, 2)));
}

XL_VECTOR_UNARY(xl_pack_short2, xl_join_two_halves(xl_signed_fields(b, 16, 0)))
XL_VECTOR_UNARY(xl_pack_short4, xl_vpkswus(xl_splat(0), xl_signed_fields(b, 16, 0)))
XL_VECTOR_UNARY(xl_pack_half2, xl_join_two_halves(xl_half_float_fields(b)))
XL_VECTOR_UNARY(xl_pack_half4, xl_vpkswus(xl_splat(0), xl_half_float_fields(b)))
XL_VECTOR_UNARY(xl_pack_packed32,
                xl_join_fields(xl_signed_fields(b, 10, 2) << xl_words(0, 10, 20, 30)))

XL_INLINE XlVector xl_pack_packed64(XlVector b)
{
    XlVector fields = xl_signed_fields(b, 20, 4);
    /* Field y lies across both words. */
    XlVector placed = fields << xl_words(0, 20, 8, 28);
    return XL_PICK_WORDS(placed, placed, 0, 0, 2, 0) | XL_PICK_WORDS(placed, placed, 0, 0, 3, 1) |
           XL_PICK_WORDS(fields >> 12, xl_splat(0), 4, 4, 1, 4);
}

/* Whether one of the first `count` lanes is a number that its field, of `bits` bits, does not hold.
 */
XL_INLINE bool xl_fields_saturate(XlVector b, XlVector fields, int bits, int count)
{
    XlVector values = (XlVector)((XlSignedWords)(fields << (32 - bits)) >> (32 - bits));
    XlVector exact = (XlVector)(values + XL_THREE == b) | xl_nan_words(b);
    const uint32_t last_two = count == 4 ? UINT32_MAX : 0;
    return xl_any_true(~exact & xl_words(UINT32_MAX, UINT32_MAX, last_two, last_two));
}

#define XL_DEFINE_SATURATION(name, condition)             \
    XL_INLINE bool xl_pack_##name##_saturates(XlVector b) \
    {                                                     \
        (void)b;                                          \
        return condition;                                 \
    }
XL_DEFINE_SATURATION(color, xl_fields_saturate(b, xl_color_fields(b), 32, 4))
XL_DEFINE_SATURATION(short2, xl_fields_saturate(b, xl_signed_fields(b, 16, 0), 16, 2))
XL_DEFINE_SATURATION(short4, xl_fields_saturate(b, xl_signed_fields(b, 16, 0), 16, 4))
XL_DEFINE_SATURATION(packed32, xl_fields_saturate(b, xl_signed_fields(b, 10, 2), 10, 4))
XL_DEFINE_SATURATION(packed64, xl_fields_saturate(b, xl_signed_fields(b, 20, 4), 20, 4))
XL_DEFINE_SATURATION(half2, false)
XL_DEFINE_SATURATION(half4, false)

/* From signed fields of `bits` bits, each at the top of its lane. */
XL_INLINE XlVector xl_from_signed_fields(XlVector fields, int bits)
{
    XlSignedWords values = (XlSignedWords)fields >> (32 - bits);
    return xl_choose((XlVector)(values == -(1 << (bits - 1))), xl_splat(XL_DEFAULT_NAN),
                     (XlVector)values + XL_THREE);
}

/* From half floats, each at the top of its lane with zeros below. */
XL_INLINE XlVector xl_from_half_floats(XlVector fields)
{
    XlVector magnitude = ((fields & XL_MAGNITUDE) >> 3) + XL_POWER_OF_TWO(-15);
    return (fields & XL_SIGN) | (magnitude & (XlVector)((fields & 0x7C000000) != 0));
}

/* Makes (x, y, 0, 1) of what the four-field format finds in z and w. */
XL_INLINE XlVector xl_last_two_fields(XlVector four)
{
    return XL_PICK_WORDS(four, xl_words(0, 0, 0, XL_ONE), 2, 3, 6, 7);
}

/* `tops` has each field at the top of its lane; w is unsigned and takes the bits that are left. */
XL_INLINE XlVector xl_from_packed_fields(XlVector tops, int bits, int w_bits)
{
    return XL_PICK_WORDS(xl_from_signed_fields(tops, bits), tops >> (32 - w_bits) | XL_ONE, 0, 1, 2,
                         7);
}

XL_INLINE XlVector xl_unpack_color(XlVector b)
{
    const XlVector zero = xl_splat(0);
    XlVector fields = xl_vmrglh(zero, xl_vmrglb(zero, b));
    return XL_PICK_WORDS(fields, fields, 1, 2, 3, 0) | XL_ONE;
}

XL_VECTOR_UNARY(xl_unpack_short4, xl_from_signed_fields(xl_vmrglh(b, xl_splat(0)), 16))
XL_VECTOR_UNARY(xl_unpack_short2, xl_last_two_fields(xl_unpack_short4(b)))
XL_VECTOR_UNARY(xl_unpack_half4, xl_from_half_floats(xl_vmrglh(b, xl_splat(0))))
XL_VECTOR_UNARY(xl_unpack_half2, xl_last_two_fields(xl_unpack_half4(b)))
XL_VECTOR_UNARY(xl_unpack_packed32,
                xl_from_packed_fields(XL_PICK_WORDS(b, b, 3, 3, 3, 3) << xl_words(22, 12, 2, 0), 10,
                                      2))

XL_INLINE XlVector xl_unpack_packed64(XlVector b)
{
    XlVector across = (XlVector)((XlDoublewords)b >> 8);
    return xl_from_packed_fields(XL_PICK_WORDS(b, across, 3, 7, 2, 2) << xl_words(12, 0, 4, 0), 20,
                                 4);
}
