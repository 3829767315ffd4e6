/* For workloads that need the guest's C runtime: runs the program up to main, and the workload in
 * its place. The imports here are the least that start-up needs from a kernel on one thread; our
 * own kernel would not fit XenonRecomp's context. Imported variables all read as zero. */
#pragma once
#include "guest.h"

static void run_workload(Guest &guest);

static Guest *started_guest;
static char **started_arguments;
static uint32_t local_slots[64], local_slot_count;

constexpr uint32_t LOW_BITS = 0xFFFF; /* Of an address in a page */

static uint32_t allocate_pages(uint32_t size)
{
    return (Guest::allocate(size + LOW_BITS) + LOW_BITS) & ~LOW_BITS;
}

#define OVERRIDE(name, ...)         \
    PPC_FUNC(name)                  \
    {                               \
        (void)base;                 \
        ctx.r3.u64 = (__VA_ARGS__); \
    }
#define IMPORT(name, ...) OVERRIDE(__imp__##name, __VA_ARGS__)

IMPORT(KeGetCurrentProcessType, 1)
IMPORT(XexCheckExecutablePrivilege, 0)
IMPORT(RtlInitializeCriticalSection, 0)
IMPORT(RtlInitializeCriticalSectionAndSpinCount, 0)
IMPORT(RtlEnterCriticalSection, 0)
IMPORT(RtlLeaveCriticalSection, 0)
IMPORT(KeTlsAlloc, local_slot_count++)
IMPORT(KeTlsGetValue, local_slots[ctx.r3.u32])
IMPORT(KeTlsSetValue, local_slots[ctx.r3.u32] = ctx.r4.u32, 1)
IMPORT(MmAllocatePhysicalMemoryEx, allocate_pages(ctx.r4.u32))
IMPORT(MmFreePhysicalMemory, 0)
IMPORT(KeTlsFree, --local_slot_count, 1)
IMPORT(NtFreeVirtualMemory, 0)
IMPORT(KeEnableFpuExceptions, 0)
/* No file exists, so no name is looked at. */
IMPORT(RtlInitAnsiString, 0)
IMPORT(NtQueryFullAttributesFile, 0xC0000034)
IMPORT(RtlNtStatusToDosError, 2)

PPC_FUNC(__imp__NtAllocateVirtualMemory)
{
    uint32_t wanted = PPC_LOAD_U32(ctx.r3.u32), start = wanted & ~LOW_BITS;
    uint32_t size = ((wanted + PPC_LOAD_U32(ctx.r4.u32) + LOW_BITS) & ~LOW_BITS) - start;
    PPC_STORE_U32(ctx.r3.u32, start ? start : allocate_pages(size));
    PPC_STORE_U32(ctx.r4.u32, size);
    ctx.r3.u64 = 0;
}

PPC_FUNC(HOST_MAIN)
{
    (void)ctx;
    (void)base;
    run_workload(*started_guest);
    exit(0);
}

int main(int, char **arguments)
{
    Guest guest(arguments[1]);
    started_guest = &guest;
    started_arguments = arguments;
    guest.call(guest.entry_point());
    return 1;
}
