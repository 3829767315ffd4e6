#include "xenolith/callers.h"

static XL_THREAD_LOCAL uint64_t xl_excused_site;
static XL_THREAD_LOCAL bool xl_is_direct_call;

XL_C_FUNCTION void xl_announce_direct_call(void)
{
    xl_is_direct_call = true;
}

XL_C_FUNCTION uint64_t xl_excuse_caller(uint64_t site)
{
    uint64_t previous = xl_excused_site;
    xl_excused_site = site;
    return previous;
}

XL_C_FUNCTION void xl_check_caller(const XlIndirectCallers *callers, uint64_t site, uint32_t area,
                                   uint32_t callee)
{
    if (xl_is_direct_call) {
        xl_is_direct_call = false;
        return;
    }
    uint32_t link = (uint32_t)site;
    const XlIndirectCaller *caller = callers->items;
    for (uint32_t count = callers->count; count > 1; count -= count / 2) {
        caller += caller[count / 2 - 1].return_address < link ? count / 2 : 0;
    }
    if (caller->return_address == link && caller->argument_area < area && site != xl_excused_site) {
        xl_unfit_caller(link - 4, callee);
    }
}
