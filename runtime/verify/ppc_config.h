/* What both builds of `xenolith verify` are compiled with: every access and every search of the
 * function table is a call of the runner. */
#pragma once
#include "xenolith/compiler.h"

/* Calls compile much faster than copies. */
#ifndef __OPTIMIZE__
#undef XL_INLINE
#define XL_INLINE static inline __attribute__((unused))
#endif

/* Nothing is overridden, and not every linker resolves a weak name unaided. */
#define PPC_WEAK_FUNC(name) __attribute__((noinline)) PPC_FUNC(name)

/* The runner decides what is code. */
#define PPC_CODE_BASE 0ULL
#define PPC_CODE_SIZE 0xF0000000ULL
#define PPC_LOOKUP_FUNC(memory, address) verify_find_function(address)

#define PPC_LOAD_U8(address) ((uint8_t)verify_load(address, 1))
#define PPC_LOAD_U16(address) ((uint16_t)verify_load(address, 2))
#define PPC_LOAD_U32(address) ((uint32_t)verify_load(address, 4))
#define PPC_LOAD_U64(address) verify_load(address, 8)
#define PPC_STORE_U8(address, value) verify_store(address, 1, value)
#define PPC_STORE_U16(address, value) verify_store(address, 2, value)
#define PPC_STORE_U32(address, value) verify_store(address, 4, value)
#define PPC_STORE_U64(address, value) verify_store(address, 8, value)
/* `base` is a multiple of 4 GiB, but callers may have added a displacement to it. */
#define XL_HOST_ADDRESS(address) verify_view_vector((uintptr_t)base + (address))
#define XL_STORE_ADDRESS(address, size) verify_open_store((uintptr_t)base + (address), size)
#define XL_HAS_PLAIN_MEMORY 1
#define XL_MOVE_BYTES verify_move_bytes
#define XL_SET_BYTES verify_set_bytes
#define XL_FIND_BYTE verify_find_byte
#define XL_PEEK_64 PPC_LOAD_U64
#define xl_icbi(address) ((void)(address))

uint64_t verify_load(uint32_t address, uint32_t size);
void verify_store(uint32_t address, uint32_t size, uint64_t value);
/* Each gives a copy of the bytes, good until the next access; the second's is then written back. */
uint8_t *verify_view_vector(uint32_t address);
uint8_t *verify_open_store(uint32_t address, uint32_t size);
/* The subject keeps a local in a variable: the store is not made, and its bytes are not compared.
 */
void verify_hide_next_store(void);

/* What stands in for the host's library. */
XL_INLINE void verify_move_bytes(uint32_t to, uint32_t from, uint32_t size)
{
    for (uint32_t done = 0; done < size; done++) {
        uint32_t offset = to < from ? done : size - 1 - done;
        PPC_STORE_U8(to + offset, PPC_LOAD_U8(from + offset));
    }
}

XL_INLINE void verify_set_bytes(uint32_t to, uint8_t byte, uint32_t size)
{
    while (size--) {
        PPC_STORE_U8(to++, byte);
    }
}

XL_INLINE uint32_t verify_find_byte(uint32_t address, uint32_t byte, uint32_t limit)
{
    uint32_t count = 0;
    while (count < limit && PPC_LOAD_U8(address + count) != byte) {
        count++;
    }
    return count;
}

struct PPCContext;
void (*verify_find_function(uint32_t address))(struct PPCContext *, uint8_t *);

/* The rest is called by the reference alone, to say what the optimised build does not promise.
 * A mask has a bit for each of r0-r31 and f0-f31, or for each of v0-v63. */
void verify_visit(uint32_t block, uint32_t size, uint64_t set_scalars, uint64_t set_vectors);
void verify_give_up(void);
void verify_never_return(void); /* From the call that follows */
/* Each says what the accesses that follow are for. */
void verify_begin_plain(void);
void verify_begin_dropped_save(void);
void verify_begin_kept_save(void);
void verify_begin_restore(void);
void verify_begin_frame_access(void);
void verify_begin_private_access(void);
