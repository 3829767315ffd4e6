#include "xenolith/callers.h"

XL_C_FUNCTION void xl_check_caller(const XlIndirectCallers *callers, uint32_t link, uint32_t area,
                                   uint32_t callee)
{
    const XlIndirectCaller *caller = callers->items;
    for (uint32_t count = callers->count; count > 1; count -= count / 2) {
        caller += caller[count / 2 - 1].return_address < link ? count / 2 : 0;
    }
    if (caller->return_address == link && caller->argument_area < area) {
        xl_unfit_caller(link - 4, callee);
    }
}
