/* The names of the SDK 0.11 that generated code uses. main.cpp defines the functions. */
#pragma once
#include <cstdint>

#define RoundMaskVal kRoundMaskVal
#define FlushMask kFlushMask
#define guest address
#define ResolveIndirectFunction Dropped
#define PPCFuncMappings dropped_mappings
#include <older_context.h>
#undef RoundMaskVal
#undef FlushMask
#undef guest
#undef ResolveIndirectFunction
#undef PPCFuncMappings

extern const PPCFuncMapping kPPCFuncMappings[];

#pragma GCC visibility push(default)
namespace rex::kernel
{
class IFunctionRegistrar
{
  public:
    void SetFunction(uint32_t address, PPCFunc *function);
};

class IModuleRegistry
{
  public:
    void RegisterRecompiledModule(const char *name, const char *path, const char *library);
};
} // namespace rex::kernel

namespace rex::ppc
{
struct PPCImage {
    uint32_t code_base, code_size, image_base, image_size;
    const PPCFuncMapping *func_mappings;
    bool shim_heap = false;
    void (*register_modules)(kernel::IModuleRegistry &) = nullptr;
    struct {
        bool skip_lr, ctr_as_local, xer_as_local, reserved_as_local, skip_msr, cr_as_local,
            non_argument_as_local, non_volatile_as_local;
    } codegen_flags = {};
};

PPCFunc *ResolveFunction(uint32_t address);
bool IsMMIOBlockAddress(uint32_t address);
uint32_t MMIOLoad32(uint32_t address);
void MMIOStore32(uint32_t address, uint32_t value);
} // namespace rex::ppc

namespace rex
{
struct Clock {
    static uint64_t QueryGuestTickCount();
};
} // namespace rex
#pragma GCC visibility pop
