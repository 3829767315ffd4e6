/* codegen.mmio.json, which lists the accesses that may reach a device. */
#pragma once
#include "ir/function.h"
#include "output/output.h"

/* Adds a row for each access. */
void device_report_append(Text *rows, const DeviceAccessArray *accesses);
/* Takes the rows of each of `count` files, and releases them. */
void device_report_write(Output *output, Text *rows, uint32_t count);
