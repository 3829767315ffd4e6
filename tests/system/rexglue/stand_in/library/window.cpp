/* The screen and the pad. Each picture is appended to the file STAND_IN_SCREEN as rows of 0xRRGGBB,
 * big-endian. The player steers right for two pictures, and then presses Start. */
#include <cstdio>
#include <cstring>

#include <rex/cvar.h>

#include "stand_in.h"

using namespace stand_in;

REXCVAR_DECLARE(bool, fullscreen)
{
    static bool value = true;
    return value;
}

REXCVAR_DECLARE(bool, mnk_mode)
{
    static bool value = false;
    return value;
}

namespace
{
constexpr uint32_t PHYSICAL_VIEW = 0xA0000000, GPU = 0x7FC80000, WRITE_POINTER = GPU + 0x714;
uint32_t read_pointer_address, picture_count;

/* Runs all commands at once. */
void write_register(void *, void *, uint32_t address, uint32_t value)
{
    if (address == WRITE_POINTER) {
        store_word(read_pointer_address, value);
    }
}
} // namespace

REX_EXTERN(__imp__MmAllocatePhysicalMemoryEx)
{
    static uint32_t next = PHYSICAL_VIEW;
    ctx.r3.u64 = next;
    next += (ctx.r4.u32 + 0xFFFF) & ~0xFFFFU;
}

REX_EXTERN(__imp__MmGetPhysicalAddress)
{
    ctx.r3.u64 = ctx.r3.u32 - PHYSICAL_VIEW;
}

REX_EXTERN(__imp__KeDelayExecutionThread)
{
    ctx.r3.u64 = 0;
}

REX_EXTERN(__imp__VdInitializeRingBuffer)
{
    if (options["gpu_plugin"] != "xenos" || REXCVAR_GET(fullscreen)) {
        REX_FATAL("no window with graphics was asked for");
    }
    rex::Runtime::instance()->memory()->AddVirtualMappedRange(
        GPU, 0xFFFF0000, 0x10000, nullptr, [](void *, void *, uint32_t) { return 0U; },
        write_register);
}

REX_EXTERN(__imp__VdEnableRingBufferRPtrWriteBack)
{
    read_pointer_address = PHYSICAL_VIEW + ctx.r3.u32;
}

REX_EXTERN(__imp__VdGetSystemCommandBuffer)
{
    std::memset(base + ctx.r3.u32, 0, 0x94);
    store_word(ctx.r4.u32, 0);
}

REX_EXTERN(__imp__VdSwap)
{
    uint32_t pixels = load_word(ctx.r4.u32 + 4) & ~0xFFFU;
    uint32_t width = load_word(load_word(ctx.r1.u32 + 0x54));
    uint32_t height = load_word(load_word(ctx.r1.u32 + 0x5C));
    if (const char *path = std::getenv("STAND_IN_SCREEN")) {
        FILE *screen = std::fopen(path, "ab");
        std::fwrite(base + pixels, 4 * width, height, screen);
        std::fclose(screen);
    }
    picture_count++;
}

REX_EXTERN(__imp__XamInputGetState)
{
    constexpr uint32_t RIGHT = 0x08, START = 0x10;
    if (!REXCVAR_GET(mnk_mode)) {
        REX_FATAL("there is no pad, and the keyboard is switched off");
    }
    std::memset(base + ctx.r5.u32, 0, 16);
    store_word(ctx.r5.u32 + 4, (picture_count < 2 ? RIGHT : START) << 16);
    ctx.r3.u64 = 0;
}
