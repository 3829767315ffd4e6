/* codegen.mmio.json, which lists the accesses that may reach a device. */
#pragma once
#include <jansson.h>

#include "ir/function.h"
#include "output/output.h"

/* An array with an object for each access. */
json_t *device_report_rows(const DeviceAccessArray *accesses);
/* Takes the rows of each of `count` files, and releases them. */
void device_report_write(Output *output, json_t *const *rows, uint32_t count);
