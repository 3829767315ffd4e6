#include "kernel.h"

Word NtAllocateVirtualMemory(), NtFreeVirtualMemory(), NtQueryVirtualMemory(),
    NtProtectVirtualMemory();
Word MmAllocatePhysicalMemoryEx(), MmFreePhysicalMemory(), MmGetPhysicalAddress(),
    MmQueryAllocationSize();
Word ExAllocatePool(), ExFreePool(), NtOpenFile(), NtReadFile();
Word RtlFillMemoryUlong(), RtlCompareMemoryUlong();

enum { COMMIT = 0x1000, RESERVE = 0x2000, DECOMMIT = 0x4000, RELEASE = 0x8000, FREE = 0x10000 };
enum { LARGE_PAGES = 0x20000000, READ_ONLY = 2, READ_WRITE = 4, CONFLICT = 0xC0000018 };

static void check_region(Word address, Word state, Word size)
{
    Word region[7];
    CHECK(NtQueryVirtualMemory(address, region, 0), SUCCESS);
    CHECK(region[4], state);
    CHECK(size ? region[3] : 0, size);
}

void virtual_memory(void)
{
    Word start = 0, size = 0x4001, previous;
    CHECK(NtAllocateVirtualMemory(&start, &size, RESERVE, READ_WRITE, 0), SUCCESS);
    CHECK(start % 0x10000, 0);
    CHECK(size, 0x5000);
    check_region(start, RESERVE, 0x5000);
    CHECK(NtAllocateVirtualMemory(&start, &size, RESERVE, READ_WRITE, 0), CONFLICT);

    Word part = start + 0x1FFF, part_size = 2;
    CHECK(NtAllocateVirtualMemory(&part, &part_size, COMMIT, READ_WRITE, 0), SUCCESS);
    CHECK(part, start + 0x1000);
    check_region(part, COMMIT, 0x2000);
    RtlFillMemoryUlong(part, 16, 0x11223344);
    CHECK(*(volatile Byte *)part, 0x11);
    CHECK(RtlCompareMemoryUlong(part, 64, 0x11223344), 16);
    CHECK(NtProtectVirtualMemory(&part, &part_size, READ_ONLY, &previous, 0), SUCCESS);
    CHECK(previous, READ_WRITE);

    CHECK(NtFreeVirtualMemory(&part, &part_size, DECOMMIT, 0), SUCCESS);
    CHECK(NtAllocateVirtualMemory(&part, &part_size, COMMIT, READ_WRITE, 0), SUCCESS);
    CHECK(*(volatile Word *)part, 0);

    size = 0;
    CHECK(NtFreeVirtualMemory(&part, &size, RELEASE, 0), 0xC000009F);
    CHECK(NtFreeVirtualMemory(&start, &size, RELEASE, 0), SUCCESS);
    check_region(start, FREE, 0);

    start = 0, size = 0x3000;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
    part = start + 0x1000, part_size = 0x1000;
    CHECK(NtFreeVirtualMemory(&part, &part_size, RELEASE, 0), SUCCESS);
    check_region(part, FREE, 0x1000);
    part += 0x1000, part_size = 0;
    CHECK(NtFreeVirtualMemory(&part, &part_size, RELEASE, 0), SUCCESS);
    check_region(start, COMMIT, 0x1000);

    start = 0, size = 1;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT | LARGE_PAGES, READ_WRITE, 0), SUCCESS);
    CHECK(size, 0x10000);
    start = 0, size = 0x7FFFFFFF;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), 0xC0000017);
}

void unusual_allocations(void)
{
    Word start = 0, size = -0x20000;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT | RESERVE, READ_WRITE, 0), SUCCESS);
    CHECK(size, 0x20000);
    check_region(start, COMMIT, 0x20000);
    start = 0, size = 0x80000000;
    CHECK(NtAllocateVirtualMemory(&start, &size, RESERVE, READ_WRITE, 0), 0xC0000017);

    start = 0x20003010, size = 0x1000;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
    CHECK(start, 0x20003000);
    check_region(start, COMMIT, 0x2000);
    *(volatile Word *)0x20003000 = 5;
    start = 0x20002000, size = 0x4000; /* Around it */
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
    CHECK(*(volatile Word *)0x20002000 + *(volatile Word *)0x20003000 +
              *(volatile Word *)0x20005FFC,
          5);
    start = 0x50001000, size = 1;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
    check_region(0x50000000, COMMIT, 0x10000);
    size = 0;
    CHECK(NtFreeVirtualMemory(&start, &size, RELEASE, 0), SUCCESS);
    start = 0xA0100000, size = 1;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), CONFLICT);
}

static Word next_random(void)
{
    static Word state;
    state = state * 1664525 + 1013904223;
    return state >> 12;
}

/* Physical memory comes from the highest place that fits, which a search of all pages finds. */
void random_reservations(void)
{
    enum { PAGES = 512, FIRST = 0x1000000, SLOTS = 96 };
    static Byte owners[PAGES];
    static Word held[SLOTS + 1];
    for (int round = 0; round < 20000; round++) {
        Word slot = 1 + next_random() % SLOTS;
        MmFreePhysicalMemory(0, held[slot]);
        for (int page = 0; page < PAGES; page++) {
            owners[page] = owners[page] == slot ? 0 : owners[page];
        }
        int count = 1 + next_random() % 12, alignment = 1 << next_random() % 5, place = -1;
        for (int page = PAGES - 1, run = 0; page >= 0 && place < 0; page--) {
            run = owners[page] ? 0 : run + 1;
            place = run >= count && page % alignment == 0 ? page : -1;
        }
        held[slot] = MmAllocatePhysicalMemoryEx(0, count << 12, READ_WRITE, FIRST,
                                                FIRST + (PAGES << 12) - 1, alignment << 12);
        CHECK(held[slot] ? (int)(MmGetPhysicalAddress(held[slot]) - FIRST) >> 12 : -1, place);
        while (place >= 0 && count--) {
            owners[place + count] = slot;
        }
    }
}

/* Each block is filled with its own address, so one that overlaps another shows. */
void pool(void)
{
    enum { SLOTS = 2000 };
    static Word blocks[SLOTS], sizes[SLOTS];
    for (int round = 0; round < 50000; round++) {
        Word slot = next_random() % SLOTS;
        CHECK(RtlCompareMemoryUlong(blocks[slot], sizes[slot], blocks[slot]), sizes[slot]);
        ExFreePool(blocks[slot]);
        sizes[slot] = 4 * (next_random() % (2 << next_random() % 11));
        blocks[slot] = ExAllocatePool(sizes[slot]);
        CHECK(blocks[slot] && blocks[slot] % 16 == 0, 1);
        RtlFillMemoryUlong(blocks[slot], sizes[slot], blocks[slot]);
    }
}

/* More blocks than there are pages, and allocations that each leave a gap too small for the next.
 */
void many_allocations(void)
{
    for (int count = 0; count < 400000; count++) {
        CHECK(!ExAllocatePool(32), 0);
    }
    for (int count = 0; count < 60000; count++) {
        CHECK(!MmAllocatePhysicalMemoryEx(0, 1, READ_WRITE, 0, -1, 0x2000), 0);
    }
    for (int count = 0; count < 60000; count++) {
        Word start = 0, size = 1;
        CHECK(NtAllocateVirtualMemory(&start, &size, RESERVE, READ_WRITE, 0), SUCCESS);
    }
}

/* More runs of pages than Linux has mappings for. It ends with an access between two of them. */
void scattered_pages(void)
{
    enum { COUNT = 60000, FIRST = 0x10000000, STEP = 0x2000 };
    Word start = FIRST, size = COUNT * STEP, file, result[2];
    CHECK(NtAllocateVirtualMemory(&start, &size, RESERVE, READ_WRITE, 0), SUCCESS);
    for (Word index = 0; index < COUNT; index++) {
        start = FIRST + index * STEP, size = 1;
        CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
        *(volatile Word *)start = index;
    }
    CHECK(NtOpenFile(&file, 0x80000000, named("game:\\Media\\Level.TXT"), result, 1, 0x20),
          SUCCESS);
    for (Word index = 0; index < COUNT; index++) {
        volatile Word *page = (Word *)(FIRST + index * STEP);
        if (index % 100 == 0) {
            CHECK(NtReadFile(file, 0, 0, 0, result, page + 1, 4, &(Time){0}), SUCCESS);
            CHECK(page[1], 0x30313233);
        }
        CHECK(page[0], index);
    }
    CHECK(*(volatile Word *)(FIRST + 0x1000), 0);
}

void physical_memory(void)
{
    Word memory = MmAllocatePhysicalMemoryEx(0, 5000, READ_WRITE, 0x100000, 0x1FFFFF, 0x8000);
    Word physical = MmGetPhysicalAddress(memory);
    CHECK(physical >> 20, 1);
    CHECK(physical % 0x8000, 0);
    CHECK(MmQueryAllocationSize(memory), 0x2000);
    *(volatile Word *)memory = 1234;
    CHECK(*(volatile Word *)(0xA0000000 + physical), 1234);
    CHECK(*(volatile Word *)(0xC0000000 + physical), 1234);

    MmFreePhysicalMemory(0, memory);
    CHECK(MmAllocatePhysicalMemoryEx(0, 5000, READ_WRITE, 0x100000, 0x1FFFFF, 0x8000), memory);
    CHECK(*(volatile Word *)memory, 0);
    CHECK(MmAllocatePhysicalMemoryEx(0, 0x200000, READ_WRITE, 0, 0xFFFFF, 0), 0);
}

/* A host that cannot map this view stops the program. */
void small_view(void)
{
    Word physical = MmGetPhysicalAddress(MmAllocatePhysicalMemoryEx(0, 4, READ_WRITE, 0, -1, 0));
    *(volatile Word *)(0xA0000000 + physical) = 77;
    CHECK(*(volatile Word *)(0xE0000000 + physical - 0x1000), 77);
}

/* The host's pages may be larger than the guest's. */
void shared_host_page(void)
{
    Word start = 0, size = 0x30000;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), SUCCESS);
    RtlFillMemoryUlong(start, size, 7);
    Word part = start + 0xF000, part_size = 0x12000;
    CHECK(NtFreeVirtualMemory(&part, &part_size, DECOMMIT, 0), SUCCESS);
    CHECK(NtAllocateVirtualMemory(&part, &part_size, COMMIT, READ_WRITE, 0), SUCCESS);
    CHECK(RtlCompareMemoryUlong(start, size, 7), 0xF000);
    CHECK(RtlCompareMemoryUlong(part, size, 0), 0x12000);
    CHECK(RtlCompareMemoryUlong(part + part_size, 0xF000, 7), 0xF000);
}
