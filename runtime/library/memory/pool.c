/* Memory that the kernel hands out by size alone: whole pages, and small blocks that share one. */
#include "../host/host.h"
#include "../list.h"
#include "address_space.h"

/* Blocks come in powers of two, from the smallest up to half a page. */
enum { SMALLEST_BLOCK = 16, SIZE_CLASSES = 8 };

/* A page of equal blocks. */
typedef struct {
    ListLink link; /* Among those of its class that have room */
    Address start;
    uint32_t size_class, used_count;
    bool is_used[SMALL_PAGE / SMALLEST_BLOCK];
} Slab;

static HostLock lock = HOST_LOCK_INITIALIZER;
static List slabs_with_room[SIZE_CLASSES];
static Slab *slab_of_page[LARGE_PAGES_START / SMALL_PAGE];

static uint32_t block_size(uint32_t size_class)
{
    return (uint32_t)SMALLEST_BLOCK << size_class;
}

static bool is_full(const Slab *slab)
{
    return slab->used_count == SMALL_PAGE / block_size(slab->size_class);
}

static Address allocate_pages(uint32_t size)
{
    size = (uint32_t)round_up(MAXIMUM(size, 1), SMALL_PAGE);
    Address start = xl_reserve((ReservationRequest){SMALL_PAGES_START, LARGE_PAGES_START, size,
                                                    SMALL_PAGE, PAGE_READWRITE, true});
    if (start) {
        xl_protect(start, size, PAGE_READWRITE);
    }
    return start;
}

static Slab *slab_with_room(uint32_t size_class)
{
    List *slabs = &slabs_with_room[size_class];
    if (slabs->first) {
        return LIST_ITEM(slabs->first, Slab, link);
    }
    Address start = allocate_pages(SMALL_PAGE);
    if (!start) {
        return NULL;
    }
    Slab *slab = xl_allocated(malloc(sizeof *slab));
    *slab = (Slab){.start = start, .size_class = size_class};
    list_append(slabs, &slab->link);
    return slab_of_page[start / SMALL_PAGE] = slab;
}

static Address take_block(Slab *slab)
{
    bool *unused = memchr(slab->is_used, false, sizeof slab->is_used);
    *unused = true;
    slab->used_count++;
    if (is_full(slab)) {
        list_remove(&slabs_with_room[slab->size_class], &slab->link);
    }
    uint32_t size = block_size(slab->size_class);
    Address block = slab->start + (uint32_t)(unused - slab->is_used) * size;
    memset(host_pointer(block), 0, size);
    return block;
}

static bool return_block(Slab *slab, Address block)
{
    uint32_t size = block_size(slab->size_class);
    bool *is_used = &slab->is_used[(block - slab->start) / size];
    if (block % size || !*is_used) {
        return false;
    }
    List *slabs = &slabs_with_room[slab->size_class];
    if (is_full(slab)) {
        list_append(slabs, &slab->link);
    }
    *is_used = false;
    /* The last one stays, so that taking and returning one block needs nothing from the host. */
    if (--slab->used_count == 0 && slabs->first != slabs->last) {
        list_remove(slabs, &slab->link);
        slab_of_page[slab->start / SMALL_PAGE] = NULL;
        xl_release(slab->start);
        free(slab);
    }
    return true;
}

static Address allocate_pool(uint32_t size)
{
    if (size > block_size(SIZE_CLASSES - 1)) {
        return allocate_pages(size);
    }
    uint32_t size_class = 0;
    while (block_size(size_class) < size) {
        size_class++;
    }
    xl_lock(&lock);
    Slab *slab = slab_with_room(size_class);
    Address block = slab ? take_block(slab) : 0;
    xl_unlock(&lock);
    return block;
}

uint32_t xenolith_allocate(uint32_t size)
{
    Address start = allocate_pages(size);
    if (!start) {
        xenolith_stop("guest memory has no room for %u more bytes", size);
    }
    return start;
}

void xenolith_free(uint32_t address)
{
    xl_lock(&lock);
    Slab *slab = address < LARGE_PAGES_START ? slab_of_page[address / SMALL_PAGE] : NULL;
    if (address && !(slab ? return_block(slab, address) : xl_release(address))) {
        xenolith_stop("0x%08X was freed, but no allocation starts there", address);
    }
    xl_unlock(&lock);
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)            \
    FUNCTION(ExAllocatePool, allocate_pool, 1)            \
    FUNCTION(ExAllocatePoolWithTag, allocate_pool, 1)     \
    FUNCTION(ExAllocatePoolTypeWithTag, allocate_pool, 1) \
    PROCEDURE(ExFreePool, xenolith_free, 1)
KERNEL_FAMILY(pool, EXPORTS);
