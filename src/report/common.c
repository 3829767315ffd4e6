#include "report/report.h"

const char *report_region_name(RegionKind kind)
{
    static const char *const names[REGION_KIND_COUNT] = {
        [REGION_CODE] = "code",
        [REGION_DATA] = "data",
        [REGION_PADDING] = "padding",
        [REGION_UNKNOWN] = "unknown",
    };
    return names[kind];
}

uint32_t report_byte_count(const Survey *survey, RegionKind kind)
{
    uint32_t count = 0;
    ARRAY_FOR_EACH(region, &survey->regions) {
        count += region->kind == kind ? region->size : 0;
    }
    return count;
}
