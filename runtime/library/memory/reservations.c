/* Which ranges of the address space are reserved. The reservations and the gaps between them are
 * the nodes of one treap, sorted by address, so that every operation takes logarithmic time. */
#include "../host/host.h"
#include "address_space.h"

/* An alignment of order N is 2^N pages. */
enum { ALIGNMENT_ORDERS = 20 };

typedef struct Region {
    uint64_t start, end;
    bool is_reserved;
    uint32_t protection, priority;
    struct Region *children[2]; /* Below and above */
    /* These are for the whole subtree. */
    uint32_t reserved_size;
    uint32_t room[ALIGNMENT_ORDERS]; /* The most pages that fit into a gap, at each alignment */
} Region;

static HostLock lock = HOST_LOCK_INITIALIZER;
static Region *root;

static uint32_t reserved_below(const Region *region, uint64_t end)
{
    return region->is_reserved && region->end <= end ? (uint32_t)(region->end - region->start) : 0;
}

static Region *summarise(Region *region)
{
    region->reserved_size = reserved_below(region, PPC_MEMORY_SIZE);
    memset(region->room, 0, sizeof region->room);
    for (int order = 0; !region->is_reserved && order < ALIGNMENT_ORDERS; order++) {
        uint64_t start = round_up(region->start, (uint64_t)SMALL_PAGE << order);
        region->room[order] = (uint32_t)((MAXIMUM(region->end, start) - start) / SMALL_PAGE);
    }
    for (int side = 0; side < 2; side++) {
        const Region *child = region->children[side];
        if (child) {
            region->reserved_size += child->reserved_size;
            for (int order = 0; order < ALIGNMENT_ORDERS; order++) {
                region->room[order] = MAXIMUM(region->room[order], child->room[order]);
            }
        }
    }
    return region;
}

static Region *join(Region *low, Region *high)
{
    if (!low || !high) {
        return low ? low : high;
    }
    if (low->priority > high->priority) {
        low->children[1] = join(low->children[1], high);
        return summarise(low);
    }
    high->children[0] = join(low, high->children[0]);
    return summarise(high);
}

/* Those that start below the address go to `low`. */
static void split(Region *tree, uint64_t address, Region **low, Region **high)
{
    if (!tree) {
        *low = *high = NULL;
    } else if (tree->start < address) {
        split(tree->children[1], address, &tree->children[1], high);
        *low = summarise(tree);
    } else {
        split(tree->children[0], address, low, &tree->children[0]);
        *high = summarise(tree);
    }
}

static void destroy(Region *tree)
{
    if (tree) {
        destroy(tree->children[0]);
        destroy(tree->children[1]);
        free(tree);
    }
}

/* Null if it would be empty. */
static Region *create(uint64_t start, uint64_t end, bool is_reserved, uint32_t protection)
{
    static uint64_t random;
    if (start == end) {
        return NULL;
    }
    random = random * 6364136223846793005U + 1442695040888963407U;
    Region *region = xl_allocated(malloc(sizeof *region));
    *region = (Region){start, end, is_reserved, protection, .priority = (uint32_t)(random >> 32)};
    return summarise(region);
}

static void lock_regions(void)
{
    xl_lock(&lock);
    root = root ? root : create(0, PPC_MEMORY_SIZE, false, 0);
}

static const Region *region_at(uint64_t address)
{
    const Region *region = root;
    while (address < region->start || address >= region->end) {
        region = region->children[address >= region->end];
    }
    return region;
}

/* Makes the range one region. Those at its ends keep what lies outside it. */
static void assign(uint64_t start, uint64_t end, bool is_reserved, uint32_t protection)
{
    const Region *first = region_at(start), *last = region_at(end - 1);
    Region *low, *old, *high;
    split(root, first->start, &low, &old);
    split(old, last->end, &old, &high);
    Region *fresh = join(create(first->start, start, first->is_reserved, first->protection),
                         join(create(start, end, is_reserved, protection),
                              create(end, last->end, last->is_reserved, last->protection)));
    root = join(join(low, fresh), high);
    destroy(old);
}

static Address place_in(const Region *region, const ReservationRequest *request)
{
    uint64_t low = round_up(MAXIMUM(region->start, request->lowest), request->alignment);
    uint64_t high = MINIMUM(region->end, request->end);
    if (region->is_reserved || low + request->size > high) {
        return 0;
    }
    return (Address)(request->top_down ? (high - request->size) & -(uint64_t)request->alignment
                                       : low);
}

static Address find_place(const Region *tree, const ReservationRequest *request)
{
    int order = __builtin_ctz(request->alignment / SMALL_PAGE);
    if (!tree || tree->room[order] < request->size / SMALL_PAGE) {
        return 0;
    }
    const Region *sides[] = {request->lowest < tree->start ? tree->children[0] : NULL,
                             request->end > tree->end ? tree->children[1] : NULL};
    Address place = find_place(sides[request->top_down], request);
    place = place ? place : place_in(tree, request);
    return place ? place : find_place(sides[!request->top_down], request);
}

Address xl_reserve(ReservationRequest request)
{
    lock_regions();
    Address start = request.size ? find_place(root, &request) : 0;
    if (start) {
        assign(start, (uint64_t)start + request.size, true, request.protection);
    }
    xl_unlock(&lock);
    return start;
}

void xl_reserve_gaps(Address start, uint32_t size, uint32_t protection)
{
    lock_regions();
    for (uint64_t end = (uint64_t)start + size, next = start; next < end;) {
        const Region *region = region_at(next);
        uint64_t first = next;
        next = MINIMUM(region->end, end);
        if (!region->is_reserved) {
            assign(first, next, true, protection);
        }
    }
    xl_unlock(&lock);
}

bool xl_find_reservation(Address address, Reservation *found)
{
    lock_regions();
    const Region *region = region_at(address);
    bool is_reserved = region->is_reserved;
    Address start = is_reserved ? (Address)region->start : address;
    *found = (Reservation){start, (uint32_t)(region->end - start), region->protection};
    xl_unlock(&lock);
    return is_reserved;
}

void xl_release_part(Address start, uint32_t size)
{
    uint64_t end = (uint64_t)start + size;
    lock_regions();
    xl_protect(start, size, 0);
    const Region *below = region_at(start - 1), *above = region_at((Address)end);
    assign(below->is_reserved ? start : below->start,
           above->is_reserved ? end : MAXIMUM(above->end, end), false, 0);
    xl_unlock(&lock);
}

bool xl_release(Address start)
{
    Reservation reservation;
    lock_regions();
    bool found = xl_find_reservation(start, &reservation) && reservation.start == start;
    if (found) {
        xl_release_part(start, reservation.size);
    }
    xl_unlock(&lock);
    return found;
}

/* Of the reservations that end at or below the address. */
static uint32_t total_below(uint64_t end)
{
    uint32_t size = 0;
    for (const Region *region = root; region; region = region->children[region->end <= end]) {
        const Region *lower = region->end <= end ? region->children[0] : NULL;
        size += reserved_below(region, end) + (lower ? lower->reserved_size : 0);
    }
    return size;
}

uint32_t xl_reserved_size(Address start, uint64_t end)
{
    lock_regions();
    uint32_t size = total_below(end) - total_below(start);
    xl_unlock(&lock);
    return size;
}
