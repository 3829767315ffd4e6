/* Mid-function hooks as ReXGlue's manual declares them. The test appends where each goes. */
#include <rex/ppc/midasm.h>

REX_MIDASM_HOOK(AddBoth, (u32 first, u64 second, PPCRegister &sum))
{
    sum.u64 = first + second;
}

REX_MIDASM_HOOK(ReadByte, (rex::MappedPtr<uint8_t> mapped, uint8_t *plain, PPCRegister &result))
{
    result.u64 = *mapped.host_address() + *plain + (mapped.guest_address() == result.u32);
}

REX_MIDASM_BRANCH(IsZero, (f64 value))
{
    return value == 0;
}

REX_MIDASM_RETURN_IF(IsLarge, (u32 value))
{
    return value > 100;
}
