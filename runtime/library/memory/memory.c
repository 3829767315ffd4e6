/* Virtual and physical memory. */
#include "address_space.h"
#include "protection.h"

enum {
    MEM_COMMIT = 0x1000,
    MEM_RESERVE = 0x2000,
    MEM_DECOMMIT = 0x4000,
    MEM_RELEASE = 0x8000,
    MEM_FREE = 0x10000,
    MEM_PRIVATE = 0x20000,
    MEM_RESET = 0x80000,
    MEM_TOP_DOWN = 0x100000,
    MEM_LARGE_PAGES = 0x20000000,
};
#define MEM_16MB_PAGES 0x80000000U
/* Physical allocations pass their page size in the same word. */
enum { PROTECTION_MASK = 0x7FF };

static bool is_protection(uint32_t protection)
{
    return __builtin_popcount(protection & 0xFF) == 1;
}

typedef struct {
    Address start;
    uint64_t size;
} Range;

static Range whole_pages(Address start, uint32_t size)
{
    uint32_t page = start >= LARGE_PAGES_START && start < STACKS_START ? LARGE_PAGE : SMALL_PAGE;
    return (Range){start & -page, round_up((uint64_t)start + size, page) - (start & -page)};
}

static bool is_reserved(Range range, Reservation *reservation)
{
    return xl_find_reservation(range.start, reservation) &&
           range.start - reservation->start + range.size <= reservation->size;
}

static Status reserve_virtual(Range *range, uint32_t type, uint32_t protection)
{
    ReservationRequest request = {.alignment = LARGE_PAGE, .protection = protection};
    bool anywhere = !range->start;
    if (anywhere) {
        bool large = type & (MEM_LARGE_PAGES | MEM_16MB_PAGES);
        range->size = round_up(range->size, large ? LARGE_PAGE : SMALL_PAGE);
        request.lowest = large ? LARGE_PAGES_START : SMALL_PAGES_START;
        request.end = large ? STACKS_START : LARGE_PAGES_START;
        request.top_down = type & MEM_TOP_DOWN;
    } else {
        range->size += range->start % LARGE_PAGE;
        range->start -= range->start % LARGE_PAGE;
        request.lowest = MAXIMUM(range->start, SMALL_PAGES_START);
        request.end = MINIMUM(range->start + range->size, DEVICES_START);
    }
    request.size = (uint32_t)MINIMUM(range->size, DEVICES_START);
    range->start = xl_reserve(request);
    if (!range->start && anywhere && request.end == LARGE_PAGES_START) {
        request.alignment = SMALL_PAGE; /* Else there would be room for only 16,000 */
        range->start = xl_reserve(request);
    }
    if (range->start) {
        return STATUS_SUCCESS;
    }
    return anywhere ? STATUS_NO_MEMORY : STATUS_CONFLICTING_ADDRESSES;
}

static Status report_range(Range range, Address start_pointer, Address size_pointer)
{
    store32(start_pointer, range.start);
    store32(size_pointer, (uint32_t)range.size);
    return STATUS_SUCCESS;
}

static Status allocate_virtual(Address start_pointer, Address size_pointer, uint32_t type,
                               uint32_t protection)
{
    Address wanted = load32(start_pointer);
    uint32_t size = load32(size_pointer);
    /* Some games pass the size with a minus sign. */
    Range range = whole_pages(wanted, (int32_t)size < 0 ? -size : size);
    if (!size || !(type & (MEM_COMMIT | MEM_RESERVE | MEM_RESET)) || !is_protection(protection) ||
        (wanted && wanted < SMALL_PAGES_START)) {
        return STATUS_INVALID_PARAMETER;
    }
    Reservation reservation;
    if (type & MEM_RESERVE || !wanted) {
        Status status = reserve_virtual(&range, type, protection);
        if (status < 0) {
            return status;
        }
    } else if (!is_reserved(range, &reservation)) {
        /* Unlike programs for Windows, some games commit what they never reserved. */
        if (!(type & MEM_COMMIT) || range.start + range.size > STACKS_START) {
            return STATUS_CONFLICTING_ADDRESSES;
        }
        xl_reserve_gaps(range.start, (uint32_t)range.size, protection);
    }
    if (type & MEM_COMMIT) {
        xl_change_protection(range.start, (uint32_t)range.size, protection);
    }
    return report_range(range, start_pointer, size_pointer);
}

static Status free_virtual(Address start_pointer, Address size_pointer, uint32_t type)
{
    Range range = whole_pages(load32(start_pointer), load32(size_pointer));
    Reservation reservation;
    if (!(type & MEM_DECOMMIT) == !(type & MEM_RELEASE)) {
        return STATUS_INVALID_PARAMETER;
    }
    if (!is_reserved(range, &reservation)) {
        return STATUS_MEMORY_NOT_ALLOCATED;
    }
    if (!load32(size_pointer)) {
        if (range.start != reservation.start) {
            return STATUS_FREE_VM_NOT_AT_BASE;
        }
        range.size = reservation.size;
    }
    xl_change_protection(range.start, (uint32_t)range.size, 0);
    if (type & MEM_RELEASE) {
        xl_release_part(range.start, (uint32_t)range.size);
    }
    return report_range(range, start_pointer, size_pointer);
}

static Status protect_virtual(Address start_pointer, Address size_pointer, uint32_t protection,
                              Address previous)
{
    Range range = whole_pages(load32(start_pointer), load32(size_pointer));
    Reservation reservation;
    if (!is_protection(protection) || !is_reserved(range, &reservation)) {
        return STATUS_INVALID_PARAMETER;
    }
    for (uint32_t offset = 0; offset < range.size; offset += SMALL_PAGE) {
        if (!xl_protection(range.start + offset)) {
            return STATUS_NOT_COMMITTED;
        }
    }
    store_optional(previous, xl_protection(range.start));
    xl_change_protection(range.start, (uint32_t)range.size, protection);
    return report_range(range, start_pointer, size_pointer);
}

static void store_words(Address address, const uint32_t *words, size_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        store32(address + 4 * index, words[index]);
    }
}

static Status query_virtual(Address address, Address information)
{
    Address page = address & -(uint32_t)SMALL_PAGE;
    Reservation found;
    bool reserved = xl_find_reservation(page, &found);
    uint32_t protection = xl_protection(page);
    uint32_t state = protection ? MEM_COMMIT : MEM_RESERVE;
    const uint32_t basic_information[] = {
        page,
        reserved ? found.start : 0,
        found.protection,
        reserved ? xl_protection_extent(page, found.start + found.size - page) : found.size,
        reserved ? state : MEM_FREE,
        reserved ? protection : PAGE_NOACCESS,
        reserved ? MEM_PRIVATE : 0,
    };
    store_words(information, basic_information, COUNT_OF(basic_information));
    return STATUS_SUCCESS;
}

/* Physical memory is accounted for under its addresses in the first view. */
static Address canonical(Address address)
{
    if (address < PHYSICAL_LARGE_VIEW) {
        return address;
    }
    uint32_t skipped = address >= PHYSICAL_SMALL_VIEW ? SMALL_PAGE : 0;
    return PHYSICAL_LARGE_VIEW + (address + skipped) % PHYSICAL_SIZE;
}

static Address allocate_physical_within(uint32_t flags, uint32_t size, uint32_t protection,
                                        uint32_t lowest, uint32_t highest, uint32_t alignment)
{
    (void)flags;
    uint32_t page = SMALL_PAGE;
    Address view = xl_has_small_view() ? PHYSICAL_SMALL_VIEW - SMALL_PAGE : PHYSICAL_LARGE_VIEW;
    if (protection & MEM_16MB_PAGES) {
        page = HUGE_PAGE;
        view = PHYSICAL_HUGE_VIEW;
    } else if (protection & MEM_LARGE_PAGES) {
        page = LARGE_PAGE;
        view = PHYSICAL_LARGE_VIEW;
    }
    if (!is_protection(protection) || alignment & (alignment - 1)) {
        return 0;
    }
    ReservationRequest request = {
        .lowest = (uint64_t)PHYSICAL_LARGE_VIEW + MAXIMUM(lowest, LARGE_PAGE),
        .end = PHYSICAL_LARGE_VIEW + MINIMUM((uint64_t)highest + 1, PHYSICAL_SIZE),
        .size = (uint32_t)round_up(size, page),
        .alignment = MAXIMUM(alignment, page),
        .protection = protection & PROTECTION_MASK,
        .top_down = true,
    };
    Address start = xl_reserve(request);
    if (!start) {
        return 0;
    }
    xl_protect(start, request.size, request.protection);
    return start - PHYSICAL_LARGE_VIEW + view;
}

static Address allocate_physical(uint32_t flags, uint32_t size, uint32_t protection)
{
    return allocate_physical_within(flags, size, protection, 0, UINT32_MAX, 0);
}

static void free_physical(uint32_t flags, Address address)
{
    (void)flags;
    xenolith_free(canonical(address));
}

static uint32_t physical_address(Address address)
{
    if (address < PHYSICAL_LARGE_VIEW) {
        xl_refuse("0x%08X is not in physical memory", address);
    }
    return canonical(address) - PHYSICAL_LARGE_VIEW;
}

static uint32_t query_protection(Address address)
{
    return xl_protection(canonical(address));
}

static void set_protection(Address address, uint32_t size, uint32_t protection)
{
    if (!is_protection(protection) || !query_protection(address)) {
        xl_refuse("0x%08X is not committed, or 0x%X is not a protection", address, protection);
    }
    xl_change_protection(canonical(address), size, protection & PROTECTION_MASK);
}

static uint32_t allocation_size(Address address)
{
    Reservation found;
    return xl_find_reservation(canonical(address), &found) ? found.size : 0;
}

static Status query_statistics(Address statistics)
{
    enum { SIZE = 104, TOTAL_PAGES = PHYSICAL_SIZE / SMALL_PAGE };
    if (load32(statistics) != SIZE) {
        return STATUS_BUFFER_TOO_SMALL;
    }
    uint32_t used_pages = xl_committed_pages();
    const uint32_t title_statistics[] = {
        SIZE,
        TOTAL_PAGES,
        0, /* The kernel's pages */
        used_pages < TOTAL_PAGES ? TOTAL_PAGES - used_pages : 0,
        DEVICES_START - SMALL_PAGES_START,
        xl_reserved_size(SMALL_PAGES_START, DEVICES_START),
        xl_reserved_size(PHYSICAL_LARGE_VIEW, PHYSICAL_HUGE_VIEW) / SMALL_PAGE,
    };
    memset(host_pointer(statistics), 0, SIZE);
    store_words(statistics, title_statistics, COUNT_OF(title_statistics));
    store32(statistics + SIZE - 4, TOTAL_PAGES - 1); /* The highest physical page */
    return STATUS_SUCCESS;
}

static void fill_words(Address start, uint32_t size, uint32_t pattern)
{
    for (uint32_t index = 0; index < size / 4; index++) {
        store32(start + 4 * index, pattern);
    }
}

static uint32_t match_words(Address start, uint32_t size, uint32_t pattern)
{
    uint32_t matched = 0;
    while (size - matched >= 4 && load32(start + matched) == pattern) {
        matched += 4;
    }
    return matched;
}

static uint32_t match_bytes(Address left, Address right, uint32_t size)
{
    uint32_t matched = 0;
    while (matched < size && load8(left + matched) == load8(right + matched)) {
        matched++;
    }
    return matched;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                        \
    FUNCTION(NtAllocateVirtualMemory, allocate_virtual, 4)            \
    FUNCTION(NtFreeVirtualMemory, free_virtual, 3)                    \
    FUNCTION(NtProtectVirtualMemory, protect_virtual, 4)              \
    FUNCTION(NtQueryVirtualMemory, query_virtual, 2)                  \
    FUNCTION(MmAllocatePhysicalMemory, allocate_physical, 3)          \
    FUNCTION(MmAllocatePhysicalMemoryEx, allocate_physical_within, 6) \
    PROCEDURE(MmFreePhysicalMemory, free_physical, 2)                 \
    FUNCTION(MmGetPhysicalAddress, physical_address, 1)               \
    FUNCTION(MmQueryAddressProtect, query_protection, 1)              \
    PROCEDURE(MmSetAddressProtect, set_protection, 3)                 \
    FUNCTION(MmQueryAllocationSize, allocation_size, 1)               \
    FUNCTION(MmQueryStatistics, query_statistics, 1)                  \
    PROCEDURE(KeSweepIcacheRange, xl_check_code, 2)                   \
    PROCEDURE(KeSweepDcacheRange, ignore_hint, 0)                     \
    PROCEDURE(KeFlushCacheRange, xl_check_code, 2)                    \
    PROCEDURE(RtlFillMemoryUlong, fill_words, 3)                      \
    FUNCTION(RtlCompareMemoryUlong, match_words, 3)                   \
    FUNCTION(RtlCompareMemory, match_bytes, 3)
KERNEL_FAMILY(memory, EXPORTS);
