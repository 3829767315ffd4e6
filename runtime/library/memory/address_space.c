/* What each page allows. Linux gives a process only so many runs of pages with the same access. A
 * guest that needs more has some of its pages evicted: they keep their data, but are closed on the
 * host until the next access faults. */
#include "address_space.h"

#include "../host/host.h"

enum { PAGE_COUNT = PPC_MEMORY_SIZE / SMALL_PAGE };
/* Pages are evicted a chunk at a time, and never from a chunk with few edges. */
enum { CHUNK_SIZE = 4 << 20, CHUNK_COUNT = PHYSICAL_LARGE_VIEW / CHUNK_SIZE, FEW_EDGES = 8 };

static struct {
    HostLock lock;
    uint32_t committed_pages;
    HostSpace host;
    /* An edge is a page whose access on the host differs from that of the page below. */
    uint32_t edge_count, chunk_edge_counts[CHUNK_COUNT + 1];
    uint32_t next_victim;
    _Atomic bool has_evicted;
} space = {.lock = HOST_LOCK_INITIALIZER};

static uint16_t page_protections[PAGE_COUNT];
/* The HostAccess in force. Closed pages count as uncommitted, which is the same run to the host. */
static uint8_t page_accesses[PAGE_COUNT];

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

static void count_edges(uint64_t first_page, uint64_t last_page, int sign)
{
    for (uint64_t page = MAXIMUM(first_page, 1); page <= last_page; page++) {
        int change = page_accesses[page] != page_accesses[page - 1] ? sign : 0;
        space.edge_count += (uint32_t)change;
        space.chunk_edge_counts[page / (CHUNK_SIZE / SMALL_PAGE)] += (uint32_t)change;
    }
}

static void set_host_access(uint64_t start, uint64_t end, HostAccess access)
{
    uint64_t first_page = start / SMALL_PAGE, end_page = end / SMALL_PAGE;
    require(xl_host_protect(xl_base + start, end - start, access));
    count_edges(first_page, end_page, -1);
    memset(page_accesses + first_page, (int)(access == HOST_NO_ACCESS ? HOST_UNCOMMITTED : access),
           end_page - first_page);
    count_edges(first_page, end_page, 1);
}

static void evict_if_needed(void)
{
    while (space.edge_count > space.host.run_limit) {
        uint64_t chunk = space.next_victim++ % CHUNK_COUNT;
        if (space.chunk_edge_counts[chunk] > FEW_EDGES) {
            space.has_evicted = true;
            set_host_access(chunk * CHUNK_SIZE, (chunk + 1) * CHUNK_SIZE, HOST_NO_ACCESS);
        }
    }
}

static void update_host_pages(uint64_t start, uint64_t end)
{
    for (start &= -(uint64_t)space.host.page_size; start < end;) {
        HostAccess access = host_access(start);
        uint64_t next = start + space.host.page_size;
        while (next < end && host_access(next) == access) {
            next += space.host.page_size;
        }
        evict_if_needed();
        set_host_access(start, next, access);
        start = next;
    }
}

bool xl_restore_access(Address start, uint32_t size, bool is_write)
{
    uint64_t end = (uint64_t)start + size;
    if (!space.has_evicted || end > PHYSICAL_LARGE_VIEW) {
        return false;
    }
    bool was_in_kernel = xl_set_in_kernel(true), is_allowed = true;
    xl_lock(&space.lock);
    for (uint64_t page = start / SMALL_PAGE; page * SMALL_PAGE < end; page++) {
        is_allowed = is_allowed && page_protections[page] & (is_write ? WRITABLE : READABLE);
    }
    if (is_allowed) {
        update_host_pages(start, end);
    }
    xl_unlock(&space.lock);
    xl_set_in_kernel(was_in_kernel);
    return is_allowed;
}

/* For a range within one host page, whose other parts may keep it committed. */
static void clear_part(uint64_t start, uint64_t end)
{
    if (start < end) {
        uint64_t page = start & -(uint64_t)space.host.page_size;
        set_host_access(page, page + space.host.page_size, HOST_READ_WRITE);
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
    enum { STRIDE = 1024 };
    uint32_t count = 0;
    xl_lock(&space.lock);
    /* Pages are all alike if each is like the next. */
    while (count + STRIDE < limit / SMALL_PAGE &&
           memcmp(pages + count, pages + count + 1, STRIDE * sizeof *pages) == 0) {
        count += STRIDE;
    }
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
