#include "kernel.h"

Word NtAllocateVirtualMemory(), NtFreeVirtualMemory(), NtQueryVirtualMemory(),
    NtProtectVirtualMemory();
Word MmAllocatePhysicalMemoryEx(), MmFreePhysicalMemory(), MmGetPhysicalAddress(),
    MmQueryAllocationSize();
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
    CHECK(NtAllocateVirtualMemory(&part, &part_size, COMMIT, READ_WRITE, 0), CONFLICT);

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
    start = 0, size = 0xFFFFFFFF;
    CHECK(NtAllocateVirtualMemory(&start, &size, COMMIT, READ_WRITE, 0), 0xC0000017);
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
