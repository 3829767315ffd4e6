#include "address_space.h"

#include "../host/host.h"

enum { PAGE_COUNT = PPC_MEMORY_SIZE / SMALL_PAGE };

static struct {
    HostLock lock;
    Reservation *reservations; /* Sorted */
    size_t count, capacity;
    uint32_t committed_pages;
    HostSpace host;
} space = {.lock = HOST_LOCK_INITIALIZER};

static uint16_t page_protections[PAGE_COUNT];

static void require(bool succeeded)
{
    if (!succeeded) {
        xenolith_stop("cannot map the guest's address space: %s", xl_host_error_text());
    }
}

bool xl_has_small_view(void)
{
    return space.host.has_small_view;
}

uint8_t *xl_map_address_space(void)
{
    space.host = xl_host_map_space();
    require(space.host.base);
    return space.host.base;
}

static uint64_t end_of(const Reservation *reservation)
{
    return (uint64_t)reservation->start + reservation->size;
}

/* The index of the first reservation that ends above the address. */
static size_t first_above(uint64_t address)
{
    size_t low = 0, high = space.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(&space.reservations[middle]) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* A place in the gap before the reservation at `index`, or 0. */
static Address place_before(size_t index, const ReservationRequest *request)
{
    uint64_t low = index > 0 ? end_of(&space.reservations[index - 1]) : 0;
    uint64_t high = index < space.count ? space.reservations[index].start : PPC_MEMORY_SIZE;
    low = round_up(MAXIMUM(low, request->lowest), request->alignment);
    high = MINIMUM(high, request->end);
    if (low + request->size > high) {
        return 0;
    }
    return (Address)(request->top_down ? (high - request->size) & -(uint64_t)request->alignment
                                       : low);
}

static void insert(size_t index, Reservation reservation)
{
    if (space.count == space.capacity) {
        space.capacity = 2 * space.capacity + 16;
        space.reservations =
            xl_allocated(realloc(space.reservations, space.capacity * sizeof reservation));
    }
    Reservation *place = space.reservations + index;
    memmove(place + 1, place, (space.count++ - index) * sizeof reservation);
    *place = reservation;
}

Address xl_reserve(ReservationRequest request)
{
    Address start = 0;
    xl_lock(&space.lock);
    size_t first = first_above(request.lowest), last = first_above(request.end);
    for (size_t step = 0; !start && request.size && first + step <= last; step++) {
        size_t index = request.top_down ? last - step : first + step;
        start = place_before(index, &request);
        if (start) {
            insert(index, (Reservation){start, request.size, request.protection});
        }
    }
    xl_unlock(&space.lock);
    return start;
}

bool xl_find_reservation(Address address, Reservation *found)
{
    xl_lock(&space.lock);
    size_t index = first_above(address);
    *found = index < space.count ? space.reservations[index] : (Reservation){0};
    xl_unlock(&space.lock);
    if (found->size && found->start <= address) {
        return true;
    }
    *found = (Reservation){address, found->start - address, 0};
    return false;
}

/* One host page may hold several of the guest's, and allows what any of them does. */
static HostAccess host_access(uint64_t address)
{
    uint32_t allowed = 0;
    for (uint32_t offset = 0; offset < space.host.page_size; offset += SMALL_PAGE) {
        allowed |= page_protections[(address + offset) / SMALL_PAGE];
    }
    if (allowed & READABLE) {
        return allowed & WRITABLE ? HOST_READ_WRITE : HOST_READ_ONLY;
    }
    return allowed ? HOST_NO_ACCESS : HOST_UNCOMMITTED;
}

static void update_host_pages(uint64_t start, uint64_t end)
{
    for (start &= -(uint64_t)space.host.page_size; start < end;) {
        HostAccess access = host_access(start);
        uint64_t next = start + space.host.page_size;
        while (next < end && host_access(next) == access) {
            next += space.host.page_size;
        }
        require(xl_host_protect(xl_base + start, next - start, access));
        start = next;
    }
}

/* For a range within one host page, whose other parts may keep it committed. */
static void clear_part(uint64_t start, uint64_t end)
{
    if (start < end) {
        uint8_t *page = xl_base + (start & -(uint64_t)space.host.page_size);
        require(xl_host_protect(page, space.host.page_size, HOST_READ_WRITE));
        memset(xl_base + start, 0, end - start);
    }
}

/* Whole host pages of virtual memory lose their data when they are decommitted. */
static void discard(uint64_t start, uint64_t end)
{
    if (start >= PHYSICAL_LARGE_VIEW) {
        xl_host_clear_physical((uint32_t)(start - PHYSICAL_LARGE_VIEW), (uint32_t)(end - start));
        return;
    }
    uint64_t first_whole = MINIMUM(round_up(start, space.host.page_size), end);
    clear_part(start, first_whole);
    clear_part(MAXIMUM(end & -(uint64_t)space.host.page_size, first_whole), end);
}

static void protect_locked(uint64_t start, uint64_t size, uint32_t protection)
{
    uint64_t end = MINIMUM(round_up(start + size, SMALL_PAGE), PPC_MEMORY_SIZE);
    start &= -(uint64_t)SMALL_PAGE;
    if (!protection) {
        discard(start, end);
    }
    for (uint64_t page = start / SMALL_PAGE; page < end / SMALL_PAGE; page++) {
        space.committed_pages += (protection != 0) - (page_protections[page] != 0);
        page_protections[page] = (uint16_t)protection;
    }
    /* Any view may be used for any physical page, so they all stay open. */
    if (start < PHYSICAL_LARGE_VIEW) {
        update_host_pages(start, end);
    }
}

void xl_protect(Address start, uint32_t size, uint32_t protection)
{
    xl_lock(&space.lock);
    protect_locked(start, size, protection);
    xl_unlock(&space.lock);
}

/* Makes a reservation start at the address, if one holds it. */
static void split_at(uint64_t address)
{
    size_t index = first_above(address);
    if (index < space.count && space.reservations[index].start < address) {
        Reservation *lower = space.reservations + index;
        Reservation upper = {(Address)address, (uint32_t)(end_of(lower) - address),
                             lower->protection};
        lower->size -= upper.size;
        insert(index + 1, upper);
    }
}

void xl_release_part(Address start, uint32_t size)
{
    xl_lock(&space.lock);
    split_at(start);
    split_at((uint64_t)start + size);
    xl_unlock(&space.lock);
    xl_release(start);
}

bool xl_release(Address start)
{
    xl_lock(&space.lock);
    size_t index = first_above(start);
    bool found = index < space.count && space.reservations[index].start == start;
    if (found) {
        Reservation *place = space.reservations + index;
        protect_locked(start, place->size, 0);
        memmove(place, place + 1, (--space.count - index) * sizeof *place);
    }
    xl_unlock(&space.lock);
    return found;
}

uint32_t xl_reserved_size(Address start, uint64_t end)
{
    uint32_t size = 0;
    xl_lock(&space.lock);
    for (size_t index = first_above(start), last = first_above(end); index < last; index++) {
        size += space.reservations[index].size;
    }
    xl_unlock(&space.lock);
    return size;
}

uint32_t xl_protection(Address address)
{
    xl_lock(&space.lock);
    uint32_t protection = page_protections[address / SMALL_PAGE];
    xl_unlock(&space.lock);
    return protection;
}

uint32_t xl_protection_extent(Address start, uint32_t limit)
{
    const uint16_t *pages = page_protections + start / SMALL_PAGE;
    uint32_t count = 0;
    xl_lock(&space.lock);
    while (count < limit / SMALL_PAGE && pages[count] == pages[0]) {
        count++;
    }
    xl_unlock(&space.lock);
    return count * SMALL_PAGE;
}

uint32_t xl_committed_pages(void)
{
    xl_lock(&space.lock);
    uint32_t count = space.committed_pages;
    xl_unlock(&space.lock);
    return count;
}
