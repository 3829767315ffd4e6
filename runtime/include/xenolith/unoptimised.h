/* For the files of a development build that are not optimised. Their cost is the compiler's time to
 * read them, which is less for a call than for what a macro would put in its place. */
#pragma once

#ifndef PPC_INCLUDE_DETAIL
#define XL_DEFINE_ACCESS(bits, Value)                                           \
    XL_INLINE Value xl_load_##bits(uint8_t *base, int64_t address)              \
    {                                                                           \
        return PPC_LOAD_U##bits(address);                                       \
    }                                                                           \
    XL_INLINE void xl_store_##bits(uint8_t *base, int64_t address, Value value) \
    {                                                                           \
        PPC_STORE_U##bits(address, value);                                      \
    }
XL_DEFINE_ACCESS(32, uint32_t)
XL_DEFINE_ACCESS(64, uint64_t)
XL_INLINE float xl_load_float(uint8_t *base, int64_t address)
{
    return XL_LOAD_F32(address);
}
#undef PPC_LOAD_U32
#undef PPC_LOAD_U64
#undef PPC_STORE_U32
#undef PPC_STORE_U64
#undef XL_LOAD_F32
#define PPC_LOAD_U32(address) xl_load_32(base, address)
#define PPC_LOAD_U64(address) xl_load_64(base, address)
#define PPC_STORE_U32(address, value) xl_store_32(base, address, value)
#define PPC_STORE_U64(address, value) xl_store_64(base, address, value)
#define XL_LOAD_F32(address) xl_load_float(base, address)
#endif

/* On the ReXGlue SDK, where each displacement would make a template anew. */
#if defined(XL_POINTER_LOAD) && !defined(PPC_INCLUDE_DETAIL)
#define XL_DEFINE_NEAR_ACCESS(bits)                                                       \
    XL_INLINE uint##bits##_t xl_fetch_##bits(uint8_t *base, uint32_t pointer, int offset) \
    {                                                                                     \
        return xl_fetch<uint##bits##_t, 0>(base + offset, pointer);                       \
    }                                                                                     \
    XL_INLINE void xl_put_##bits(uint8_t *base, uint32_t pointer, int offset,             \
                                 uint##bits##_t value)                                    \
    {                                                                                     \
        xl_put<uint##bits##_t, 0>(base + offset, pointer, value);                         \
    }
XL_DEFINE_NEAR_ACCESS(32)
XL_DEFINE_NEAR_ACCESS(64)
#undef XL_FETCH_U32
#undef XL_FETCH_U64
#undef XL_PUT_U32
#undef XL_PUT_U64
#undef XL_READ_U32
#undef XL_READ_U64
#undef XL_WRITE_U32
#undef XL_WRITE_U64
#define XL_FETCH_U32(pointer, offset) xl_fetch_32(base, pointer, offset)
#define XL_FETCH_U64(pointer, offset) xl_fetch_64(base, pointer, offset)
#define XL_PUT_U32(pointer, offset, value) xl_put_32(base, pointer, offset, value)
#define XL_PUT_U64(pointer, offset, value) xl_put_64(base, pointer, offset, value)
#define XL_READ_U32(host) xl_load_32(host, 0)
#define XL_READ_U64(host) xl_load_64(host, 0)
#define XL_WRITE_U32(host, value) xl_store_32(host, 0, value)
#define XL_WRITE_U64(host, value) xl_store_64(host, 0, value)
#endif

/* Nothing is moved, so nothing needs holding in place. GCC does optimise some: see calls.h. */
#ifdef __clang__
#undef XL_PIN_IN
#undef XL_KEEP
#undef XL_KEEP_INTEGER
#define XL_PIN_IN(place, value) (value)
#define XL_KEEP(value) (void)(value)
#define XL_KEEP_INTEGER(value) (void)(value)
#endif

#ifdef __cplusplus
#undef CTX
#define CTX ctx
#endif
