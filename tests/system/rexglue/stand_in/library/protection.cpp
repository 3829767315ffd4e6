/* The calls with which a guest may try to change its code. The SDK does not act on any of them for
 * an address in an image, but for reading a file. */
#include <fstream>

#include "stand_in.h"

namespace
{
constexpr uint32_t INVALID_PARAMETER = 0xC000000D;
std::ifstream only_file;
} // namespace

REX_EXTERN(__imp__MmSetAddressProtect)
{
}

REX_EXTERN(__imp__KeSweepIcacheRange)
{
}

REX_EXTERN(__imp__NtProtectVirtualMemory)
{
    ctx.r3.u64 = INVALID_PARAMETER;
}

REX_EXTERN(__imp__NtFreeVirtualMemory)
{
    ctx.r3.u64 = INVALID_PARAMETER;
}

REX_EXTERN(__imp__NtOpenFile)
{
    uint32_t name = stand_in::load_word(ctx.r5.u32 + 4);
    std::string path = reinterpret_cast<const char *>(base + stand_in::load_word(name + 4));
    only_file.open(stand_in::game_folder / path.substr(path.find('\\') + 1));
    ctx.r3.u64 = only_file ? 0 : INVALID_PARAMETER;
}

REX_EXTERN(__imp__NtReadFile)
{
    only_file.read(reinterpret_cast<char *>(base + ctx.r8.u32), ctx.r9.u32);
    ctx.r3.u64 = only_file ? 0 : INVALID_PARAMETER;
}
