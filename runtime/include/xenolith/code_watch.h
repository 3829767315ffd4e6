/* Generated code does what the instructions said when they were recompiled, so a guest that changes
 * them must stop. While a page of code is writable, the runtime keeps a copy and compares the two
 * before anything that the guest has computed can show. No store pays for this. */
#pragma once
#include "compiler.h"

/* Instructions, import thunks and jump tables. Data between them may change. */
typedef struct {
    uint32_t start, end;
} XlCodeRange;

/* Needs the global lock, but `count` may be read without. */
typedef struct {
    struct XlWatchedPage **pages; /* Sorted */
    uint32_t count, capacity;
    uint32_t debt; /* Pages compared, less an allowance for each poll */
} XlCodeWatch;

/* All binaries of a title share one. */
XL_EXTERN_C XL_HIDDEN XlCodeWatch *xl_code_watch;

/* Each of these is for the pages that the `size` bytes from `start` touch. */

/* Call it before they become writable, while they can be read. `ranges` are sorted, and stay. */
XL_EXTERN_C void xl_watch_code(uint8_t *base, const XlCodeRange *ranges, uint32_t range_count,
                               uint32_t start, uint32_t size);
/* Stops the program if their code has changed. */
XL_EXTERN_C void xl_compare_code(uint32_t start, uint32_t size);
XL_EXTERN_C void xl_unwatch_code(uint32_t start, uint32_t size);

/* Whether the page that starts there is watched. Needs the global lock. */
XL_EXTERN_C bool xl_is_watched(uint32_t address);

/* Compares all pages. If there are many and it is called often, it skips calls. */
XL_EXTERN_C void xl_compare_code_if_due(void);

XL_INLINE bool xl_is_watching_code(void)
{
    return XL_UNLIKELY(__atomic_load_n(&xl_code_watch->count, __ATOMIC_RELAXED));
}

XL_INLINE void xl_check_code(uint32_t start, uint32_t size)
{
    if (xl_is_watching_code()) {
        xl_compare_code(start, size);
    }
}

XL_INLINE void xl_poll_code(void)
{
    if (xl_is_watching_code()) {
        xl_compare_code_if_due();
    }
}

#ifndef xl_icbi
#define xl_icbi(address) xl_check_code(address, 1)
#endif
