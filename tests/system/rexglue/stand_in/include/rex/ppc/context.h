#pragma once
#include <bit>
#include <cstddef>
#include <cstdint>

namespace rex::ppc
{
union Register {
    uint8_t u8;
    uint16_t u16;
    int32_t s32;
    uint32_t u32;
    int64_t s64;
    uint64_t u64;
    float f32;
    double f64;
};
union alignas(16) VRegister {
    uint32_t u32[4];
    float f32[4];
};
struct XERRegister {
    uint8_t so, ov, ca;
};
struct CRRegister {
    uint8_t lt, gt, eq, so;
};
struct FPSCRRegister {
    uint32_t csr;
#ifdef __x86_64__
    static constexpr size_t RoundMaskVal = 0x6000, FlushMask = 0x8040;
#else
    static constexpr size_t RoundMaskVal = 0xC00000, FlushMask = 0x1080000;
#endif
};
} // namespace rex::ppc

using PPCRegister = rex::ppc::Register;
using PPCVRegister = rex::ppc::VRegister;
using PPCXERRegister = rex::ppc::XERRegister;
using PPCCRRegister = rex::ppc::CRRegister;
using PPCFPSCRRegister = rex::ppc::FPSCRRegister;

#define EIGHT(stem) stem##0, stem##1, stem##2, stem##3, stem##4, stem##5, stem##6, stem##7
#define TEN(stem) EIGHT(stem), stem##8, stem##9
#define THIRTY(stem) TEN(stem), TEN(stem##1), TEN(stem##2)

struct alignas(64) PPCContext {
    PPCRegister THIRTY(r), r30, r31, THIRTY(f), f30, f31, ctr, reserved;
    uint64_t lr;
    PPCXERRegister xer;
    uint32_t msr, last_indirect_target;
    PPCCRRegister EIGHT(cr);
    PPCFPSCRRegister fpscr;
    uint8_t vscr_sat;
    PPCVRegister THIRTY(v), TEN(v3), TEN(v4), TEN(v5), TEN(v6), TEN(v7), TEN(v8), TEN(v9), TEN(v10),
        TEN(v11), EIGHT(v12);
};
#undef EIGHT
#undef TEN
#undef THIRTY

using PPCFunc = void(PPCContext &, uint8_t *);
struct PPCFuncMapping {
    size_t guest;
    PPCFunc *host;
};
extern PPCFuncMapping PPCFuncMappings[];

#define REX_FUNC(name) void name(PPCContext &__restrict ctx, [[maybe_unused]] uint8_t *base)
#define REX_EXTERN(name) extern "C" REX_FUNC(name)

namespace rex::runtime
{
PPCFunc *ResolveIndirectFunction(uint32_t address);
}
