/* Places that generated code must not reach. */
#include "xenolith/program.h"

XL_C_FUNCTION XL_NORETURN void xl_dead_end(uint32_t address)
{
    xenolith_stop("control reached 0x%08X, where no code goes on: it is a call that was taken "
                  "never to return, or not an instruction",
                  address);
}

XL_C_FUNCTION XL_NORETURN void xl_stray_return(uint32_t address, uint32_t target)
{
    xenolith_stop("the branch at 0x%08X leads to 0x%08X in the end, and not back to the caller; "
                  "override its function with host code",
                  address, target);
}

XL_C_FUNCTION XL_NORETURN void xl_unknown_case(uint32_t address, uint32_t target)
{
    xenolith_stop(
        "the switch at 0x%08X leads to 0x%08X, which is none of its known cases\n"
        "  if code there finishes the function, add to `switch_tables` in the configuration: "
        "{ address = 0x%08X, labels = [0x%08X] },",
        address, target, address, target);
}

XL_C_FUNCTION XL_NORETURN void xl_lost_stack(uint32_t address, uint32_t stack)
{
    xenolith_stop("the code at 0x%08X leaves r1 at 0x%08X, which is not where its frame ends; "
                  "override its function with host code",
                  address, stack);
}

XL_C_FUNCTION XL_NORETURN void xl_unfit_caller(uint32_t address, uint32_t callee)
{
    if (address + 4 == callee) {
        xenolith_stop("the jump to 0x%08X does not provide the registers that the code there uses; "
                      "list that address in [functions]",
                      callee);
    }
    xenolith_stop("the indirect call at 0x%08X reached 0x%08X, which uses registers or stack that "
                  "the call does not provide; list that address in [functions], or generate with "
                  "--passes=none@ and the address of the caller",
                  address, callee);
}
