/* The guest's 4 GiB: which ranges are reserved, and what each page allows. Touching a page that is
 * not committed faults. Any thread may call these. */
#pragma once
#include "../kernel.h"

enum { SMALL_PAGE = 0x1000, LARGE_PAGE = 0x10000, HUGE_PAGE = 0x1000000 };
enum { PAGE_NOACCESS = 1, PAGE_READONLY = 2, PAGE_READWRITE = 4 };
/* The PAGE_* values that allow each kind of access, with and without execution. */
enum { READABLE = 0xEE, WRITABLE = 0xCC };

/* Where each kind of memory lies, as on the console. */
#define SMALL_PAGES_START 0x00010000U
#define LARGE_PAGES_START 0x40000000U
#define STACKS_START 0x70000000U
#define DEVICES_START 0x7F000000U
/* Physical memory appears three times. The last view leaves out its first page. */
#define PHYSICAL_LARGE_VIEW 0xA0000000U
#define PHYSICAL_HUGE_VIEW 0xC0000000U
#define PHYSICAL_SMALL_VIEW 0xE0000000U
#define PHYSICAL_SIZE 0x20000000U

typedef struct {
    Address start;
    uint32_t size;
    uint32_t protection; /* As first requested */
} Reservation;

typedef struct {
    uint64_t lowest, end;     /* The range to look in; `lowest` is not 0 */
    uint32_t size, alignment; /* Whole pages */
    uint32_t protection;
    bool top_down;
} ReservationRequest;

uint8_t *xl_map_address_space(void);
/* Whether the host could map PHYSICAL_SMALL_VIEW. */
bool xl_has_small_view(void);

/* 0 if there is no room. */
Address xl_reserve(ReservationRequest request);
/* Reserves those pages of the range that are not yet. */
void xl_reserve_gaps(Address start, uint32_t size, uint32_t protection);
/* The reservation that holds the address. If there is none, false, and the gap up to the next. */
bool xl_find_reservation(Address address, Reservation *found);
/* Frees the reservation that starts there, if any. */
bool xl_release(Address start);
/* Frees whole pages of one reservation. What lies on either side stays reserved. */
void xl_release_part(Address start, uint32_t size);
/* The reserved bytes from `start` up to `end`. */
uint32_t xl_reserved_size(Address start, uint64_t end);

/* Commits the pages that the range touches. Protection 0 decommits them, and they lose their data.
 */
void xl_protect(Address start, uint32_t size, uint32_t protection);
/* After the host has refused an access: opens pages that were evicted, and returns whether to try
 * again. */
bool xl_restore_access(Address start, uint32_t size, bool is_write);
uint32_t xl_protection(Address address);
/* The bytes from the page of `start` on, up to `limit` of them, that share its protection. */
uint32_t xl_protection_extent(Address start, uint32_t limit);
uint32_t xl_committed_pages(void);
