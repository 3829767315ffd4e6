#pragma once
#include "kernel.h"

/* From the live function table. `site` is the guest address to blame if there is none. */
PPCFunc *xl_function_at(Address address, Address site);
/* The imported variable that the kernel lacks and whose stand-in holds the address, or null. */
const XenolithImport *xl_missing_variable_at(Address address);
