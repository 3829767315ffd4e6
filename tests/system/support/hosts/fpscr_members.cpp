/* Uses PPCFPSCRRegister as a port does, and prints what the host's arithmetic then gives. */
#include <cfenv>
#include <cstdio>
#include <cstring>

#include "xenolith/fpscr.h"

static void show(const char *step)
{
    volatile float denormal = 1e-40F, one = 1, small = 1e-20F;
    volatile float kept = denormal * one, sum = one + small;
    std::printf("%s: %s, %s\n", step, kept != 0 ? "keeps" : "flushes",
                sum > one ? "up" : "nearest");
}

int main()
{
    PPCFPSCRRegister fpscr;
    std::memset(static_cast<void *>(&fpscr), 0xA5, sizeof fpscr);
    std::fesetround(FE_UPWARD);
    uint32_t rounding = fpscr.loadFromHost();
    std::printf("rounding %u, NJ %d\n", rounding, xl_non_java(&fpscr));
    fpscr.enableFlushMode();
    show("vector");
    PPCFPSCRRegister copy = fpscr;
    copy.disableFlushMode();
    show("scalar");
    copy.storeFromGuest(PPC_ROUND_NEAREST);
    show("stored");
    copy.enableFlushModeUnconditional();
    show("forced");
    PPCFPSCRRegister zeroed{};
    zeroed.disableFlushMode();
    show("zeroed");
}
