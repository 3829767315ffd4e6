/* Notices a guest that has changed its code. */
#include <stdlib.h>
#include <string.h>

#include "xenolith/integer.h"
#include "xenolith/program.h"

enum { XL_CODE_PAGE = 0x1000 };
/* In pages: what a poll may compare on average, and how far ahead of that the polls may get. */
enum { XL_POLL_ALLOWANCE = 8, XL_MOST_DEBT = 1 << 17 };

typedef struct XlWatchedPage {
    uint32_t address;
    const uint8_t *memory;
    const XlCodeRange *ranges, *ranges_end; /* From the first that reaches into it */
    uint8_t original[XL_CODE_PAGE];
} XlWatchedPage;

static XlCodeWatch xl_own_code_watch;
XlCodeWatch *xl_code_watch = &xl_own_code_watch;

/* The index of the first page that starts at or above the address. */
static uint32_t xl_first_watched(uint64_t address)
{
    uint32_t low = 0, high = xl_code_watch->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (xl_code_watch->pages[middle]->address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

XL_C_FUNCTION bool xl_is_watched(uint32_t address)
{
    return xl_first_watched(address) != xl_first_watched(address + 1ULL);
}

static const XlCodeRange *xl_first_range_above(const XlCodeRange *low, const XlCodeRange *high,
                                               uint32_t address)
{
    while (low < high) {
        const XlCodeRange *middle = low + (high - low) / 2;
        if (middle->end <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void *xl_resize_for_watch(void *memory, size_t size)
{
    void *resized = realloc(memory, size);
    if (!resized) {
        xenolith_stop("the host is out of memory");
    }
    return resized;
}

static XlWatchedPage *xl_insert_watched(uint32_t index)
{
    XlCodeWatch *watch = xl_code_watch;
    if (watch->count == watch->capacity) {
        watch->capacity = 2 * watch->capacity + 16;
        watch->pages = (XlWatchedPage **)xl_resize_for_watch(
            watch->pages, watch->capacity * sizeof(XlWatchedPage *));
    }
    XlWatchedPage **place = watch->pages + index;
    memmove(place + 1, place, (watch->count - index) * sizeof(XlWatchedPage *));
    __atomic_store_n(&watch->count, watch->count + 1, __ATOMIC_RELAXED);
    return *place = (XlWatchedPage *)xl_resize_for_watch(NULL, sizeof **place);
}

XL_C_FUNCTION void xl_watch_code(uint8_t *base, const XlCodeRange *ranges, uint32_t range_count,
                                 uint32_t start, uint32_t size)
{
    const XlCodeRange *end = ranges + range_count;
    xenolith_enter_global_lock();
    for (uint64_t address = start & -(uint32_t)XL_CODE_PAGE; address < (uint64_t)start + size;
         address += XL_CODE_PAGE) {
        ranges = xl_first_range_above(ranges, end, (uint32_t)address);
        if (ranges < end && ranges->start < address + XL_CODE_PAGE &&
            !xl_is_watched((uint32_t)address)) {
            XlWatchedPage *page = xl_insert_watched(xl_first_watched(address));
            page->address = (uint32_t)address;
            page->memory = base + address;
            page->ranges = ranges;
            page->ranges_end = end;
            memcpy(page->original, page->memory, XL_CODE_PAGE);
        }
    }
    xenolith_leave_global_lock();
}

/* Another thread may have put the word back by now. */
static void xl_report_change(const XlWatchedPage *page, uint32_t first, uint32_t end)
{
    for (uint32_t offset = first & ~3U; offset < end; offset += 4) {
        uint32_t old_word = __builtin_bswap32(*(const XlGuest32 *)(page->original + offset));
        uint32_t new_word = __builtin_bswap32(*(const XlGuest32 *)(page->memory + offset));
        if (new_word != old_word) {
            xenolith_stop("the guest changed its code at 0x%08X from 0x%08X to 0x%08X, which "
                          "recompiled code cannot follow\n  make the change in the executable "
                          "before recompiling, or replace the function that makes it with a hook",
                          page->address + offset, old_word, new_word);
        }
    }
}

static void xl_compare_page(const XlWatchedPage *page)
{
    uint32_t page_end = page->address + XL_CODE_PAGE;
    for (const XlCodeRange *range = page->ranges;
         range < page->ranges_end && range->start < page_end; range++) {
        uint32_t first = range->start > page->address ? range->start - page->address : 0;
        uint32_t end = (range->end < page_end ? range->end : page_end) - page->address;
        if (memcmp(page->original + first, page->memory + first, end - first) != 0) {
            xl_report_change(page, first, end);
        }
    }
}

XL_C_FUNCTION void xl_compare_code(uint32_t start, uint32_t size)
{
    xenolith_enter_global_lock();
    for (uint32_t index = xl_first_watched(start & -(uint32_t)XL_CODE_PAGE),
                  end = xl_first_watched((uint64_t)start + size);
         index < end; index++) {
        xl_compare_page(xl_code_watch->pages[index]);
    }
    xenolith_leave_global_lock();
}

XL_C_FUNCTION void xl_compare_code_if_due(void)
{
    XlCodeWatch *watch = xl_code_watch;
    xenolith_enter_global_lock();
    watch->debt = watch->debt > XL_POLL_ALLOWANCE ? watch->debt - XL_POLL_ALLOWANCE : 0;
    if (watch->debt < XL_MOST_DEBT) {
        watch->debt += watch->count;
        xl_compare_code(0, UINT32_MAX);
    }
    xenolith_leave_global_lock();
}

XL_C_FUNCTION void xl_unwatch_code(uint32_t start, uint32_t size)
{
    if (!xl_is_watching_code()) {
        return;
    }
    XlCodeWatch *watch = xl_code_watch;
    xenolith_enter_global_lock();
    uint32_t first = xl_first_watched(start & -(uint32_t)XL_CODE_PAGE);
    uint32_t end = xl_first_watched((uint64_t)start + size);
    for (uint32_t index = first; index < end; index++) {
        free(watch->pages[index]);
    }
    memmove(watch->pages + first, watch->pages + end,
            (watch->count - end) * sizeof(XlWatchedPage *));
    __atomic_store_n(&watch->count, watch->count - (end - first), __ATOMIC_RELAXED);
    xenolith_leave_global_lock();
}
