/* Makes code_watch.h work on the ReXGlue SDK. Guest code calls the SDK's kernel through the
 * functions below. The SDK keeps a binary's code read-only whatever the guest asks, so they also
 * change its protection on the host. xl_code_ranges and xl_sections come first. */
#pragma once
#include <algorithm>
#include <atomic>
#include <bitset>
#include <thread>
#include <vector>

#include "code_traps.h"
#include "rexglue_pages.h"

struct XlBinaryCode {
    const XlCodeRange *ranges;
    uint32_t range_count;
    const XenolithSection *sections; /* Ends at a null name */
};

/* For a guest that calls the kernel no more, as in a loop that its change was to end. The SDK ends
 * the guest's threads before it unmaps their memory, so this rests once those that made code
 * writable are gone. */
[[maybe_unused]] static void xl_patrol_code()
{
    static std::atomic<uint32_t> thread_count;
    static std::atomic_flag is_started;
    static thread_local struct Presence {
        Presence()
        {
            thread_count++;
        }
        ~Presence()
        {
            thread_count--;
        }
    } presence;
    if (!is_started.test_and_set()) {
        std::thread([] {
            for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
                xl_check_code(0, thread_count ? UINT32_MAX : 0);
            }
        }).detach();
    }
}

static inline void xl_guard_code(uint8_t *base, uint32_t start, uint32_t size)
{
    xl_trap_stores(base, start, size);
#ifndef _WIN32 /* There the SDK ends a thread without running its destructors. */
    xl_patrol_code();
#endif
}

/* The executable shares it with its modules. Needs the global lock. */
struct XlTitleCode {
    XlCodeWatch *watch = xl_code_watch;
    std::vector<const XlBinaryCode *> binaries; /* Those that are loaded */
    std::bitset<(1ULL << 32) / XL_CODE_PAGE> writable_pages;
    decltype(&xl_guard_code) guard = xl_guard_code;
    decltype(&xl_untrap_stores) untrap = xl_untrap_stores, lift_traps = xl_lift_traps;
};

static const XlBinaryCode xl_own_code = {xl_code_ranges, XL_CODE_RANGE_COUNT, xl_sections};
static XlTitleCode *xl_title_code;
static XlTitleCode *xl_share_code();

/* Returns whether the range has any of the binary's code. */
static bool xl_protect_binary(uint8_t *base, const XlBinaryCode *code, uint32_t start,
                              uint32_t size, xl_pages::PageAccess access)
{
    bool has_code = false, is_writable = access == xl_pages::PageAccess::kReadWrite;
    for (const XenolithSection *section = code->sections; section->name; section++) {
        uint32_t first = std::max(start, section->address) & -(uint32_t)XL_CODE_PAGE;
        uint64_t end = std::min<uint64_t>((uint64_t)start + size, section->address + section->size);
        if (!section->executable || first >= end) {
            continue;
        }
        has_code = true;
        uint32_t length = (uint32_t)(end - first);
        if (is_writable) {
            xl_watch_code(base, code->ranges, code->range_count, first, length);
        } else {
            xl_check_code(first, length);
            xl_unwatch_code(first, length);
            xl_title_code->untrap(first, length);
        }
        for (uint64_t page = first; page < end; page += XL_CODE_PAGE) {
            xl_title_code->writable_pages[page / XL_CODE_PAGE] = is_writable;
        }
        /* A larger page of the host may hold others that are still to be writable. */
        size_t host_page = xl_pages::page_size(), skew = first % host_page;
        if ((is_writable || host_page == XL_CODE_PAGE) &&
            !xl_pages::Protect(base + first - skew, length + skew, access, nullptr)) {
            xenolith_stop("the host cannot change the protection of the code at 0x%08X", first);
        }
        if (is_writable) {
            xl_title_code->guard(base, first, length);
        }
    }
    return has_code;
}

/* Returns the old protection of the first page, or 0 if the range has no code. Code stays readable.
 */
static uint32_t xl_protect_code(uint8_t *base, uint32_t start, uint32_t size, uint32_t protection)
{
    enum { READ_ONLY = 2, READ_WRITE = 4, WRITABLE = 0xCC };
    using xl_pages::PageAccess;
    PageAccess access = protection & WRITABLE ? PageAccess::kReadWrite : PageAccess::kReadOnly;
    bool has_code = false;
    xenolith_enter_global_lock();
    uint32_t previous =
        xl_share_code()->writable_pages[start / XL_CODE_PAGE] ? READ_WRITE : READ_ONLY;
    for (const XlBinaryCode *code : xl_title_code->binaries) {
        has_code |= size && xl_protect_binary(base, code, start, size, access);
    }
    xenolith_leave_global_lock();
    return has_code ? previous : 0;
}

static void xl_withdraw_code()
{
    xenolith_enter_global_lock();
    std::erase(xl_title_code->binaries, &xl_own_code);
    for (const XenolithSection *section = xl_sections; section->name; section++) {
        xl_unwatch_code(section->address, section->size);
        xl_title_code->untrap(section->address, section->size);
        for (uint32_t offset = 0; offset < section->size; offset += XL_CODE_PAGE) {
            xl_title_code->writable_pages[(section->address + offset) / XL_CODE_PAGE] = false;
        }
    }
    xenolith_leave_global_lock();
}

/* The binary has just been loaded, perhaps where another was. */
static void xl_enlist_code(XlTitleCode *title)
{
    xl_title_code = title;
    xl_code_watch = title->watch;
    xenolith_enter_global_lock();
    xl_withdraw_code();
    title->binaries.push_back(&xl_own_code);
    xenolith_leave_global_lock();
}

#ifdef XL_IS_SEPARATE_MODULE
/* A module without an entry point is not told when it is unloaded. */
__attribute__((destructor)) static void xl_close_module()
{
    if (xl_title_code) {
        xl_withdraw_code();
    }
}
#else
/* It outlives the modules. */
static XlTitleCode *xl_share_code()
{
    if (!xl_title_code) {
        xl_enlist_code(new XlTitleCode);
    }
    return xl_title_code;
}
#endif

/* The SDK has protected the data that the binary calls read-only, even where hooks may patch it. */
static void xl_open_data(uint8_t *base, uint32_t address, uint32_t size)
{
    uint32_t page = (uint32_t)xl_pages::page_size(), first = address & -page;
    uint32_t length = (address + size - first + page - 1) & -page;
    xl_watch_code(base, xl_code_ranges, XL_CODE_RANGE_COUNT, first,
                  length); /* It may share a page */
    if (!xl_pages::Protect(base + first, length, xl_pages::PageAccess::kReadWrite, nullptr)) {
        xenolith_stop("the host cannot change the protection of the data at 0x%08X", first);
    }
}

/* Where a fault can be traced to its code, a page stays read-only until host code writes to it. */
#if XL_HAS_CRASH_REPORT && XL_SDK_KERNEL_IS_KNOWN && !defined(XL_IS_SEPARATE_MODULE)
#define XL_OPENS_DATA_AT_START 0
#else
#define XL_OPENS_DATA_AT_START XL_OPENS_DATA
#endif

[[maybe_unused]] static bool xl_open_for_host(uint8_t *base, uint32_t address,
                                              uintptr_t instruction)
{
    for (const XenolithSection *section = xl_sections; XL_OPENS_DATA && section->name; section++) {
        if (!section->executable && !section->writable &&
            address - section->address < section->size && !xl_is_fault_of_guest(instruction)) {
            xl_open_data(base, address, 1);
            return true;
        }
    }
    return false;
}

/* Before a binary's entry point first runs. */
[[maybe_unused]] static void xl_open_code(uint8_t *base)
{
    enum { READ_WRITE = 4 };
    xl_enlist_code(xl_share_code());
    for (const XenolithSection *section = xl_sections; section->name; section++) {
        if (section->executable && section->writable) {
            xl_protect_code(base, section->address, section->size, READ_WRITE);
        } else if (!section->executable && section->size &&
                   (section->writable || XL_OPENS_DATA_AT_START)) {
            xl_open_data(base, section->address, section->size);
        }
    }
}

[[maybe_unused]] static void xl_call_kernel(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    xl_poll_code();
    routine(ctx, base);
}

[[maybe_unused]] static void xl_call_ending(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    xl_check_code(0, UINT32_MAX);
    routine(ctx, base);
}

[[maybe_unused]] static void xl_call_flush(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    xl_check_code(ctx.r3.u32, ctx.r4.u32);
    routine(ctx, base);
}

/* NtReadFile. The host's system writes the buffer. */
[[maybe_unused]] static void xl_call_read(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    uint32_t start = ctx.r8.u32, size = ctx.r9.u32;
    if (xl_is_watching_code()) {
        xl_title_code->lift_traps(start, size);
    }
    xl_call_kernel(routine, ctx, base);
    xl_check_code(start, size);
}

/* MmSetAddressProtect */
[[maybe_unused]] static void xl_call_set_protection(PPCFunc *routine, PPCContext &ctx,
                                                    uint8_t *base)
{
    uint32_t start = ctx.r3.u32, size = ctx.r4.u32, protection = ctx.r5.u32;
    xl_call_kernel(routine, ctx, base);
    xl_protect_code(base, start, size, protection);
}

/* NtProtectVirtualMemory */
[[maybe_unused]] static void xl_call_protect(PPCFunc *routine, PPCContext &ctx, uint8_t *base)
{
    uint32_t start = ctx.r3.u32 ? PPC_LOAD_U32(ctx.r3.u32) : 0;
    uint32_t size = ctx.r4.u32 ? PPC_LOAD_U32(ctx.r4.u32) : 0;
    uint32_t previous = xl_protect_code(base, start, size, ctx.r5.u32);
    if (!previous) {
        xl_call_kernel(routine, ctx, base);
        return;
    }
    uint32_t page_mask = -(uint32_t)XL_CODE_PAGE, first = start & page_mask;
    PPC_STORE_U32(ctx.r3.u32, first);
    PPC_STORE_U32(ctx.r4.u32, (start + size - first + XL_CODE_PAGE - 1) & page_mask);
    if (ctx.r6.u32) {
        PPC_STORE_U32(ctx.r6.u32, previous);
    }
    ctx.r3.u64 = 0;
}

#define XL_WATCHED_IMPORT(name, call) \
    PPC_FUNC(name);                   \
    PPC_FUNC(xl_watched##name)        \
    {                                 \
        call(name, ctx, base);        \
    }
