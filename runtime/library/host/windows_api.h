/* What windows_*.c share. They need Windows 10, version 1803, or Wine. */
#pragma once
#include "../memory/address_space.h" /* First, since windows.h has macros with the same names */
#include "host.h"

#define WIN32_LEAN_AND_MEAN
#define WIN32_NO_STATUS /* status.h has the same names */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds" /* GCC 12 misreads MinGW's NtCurrentTeb */
#include <windows.h>
#pragma GCC diagnostic pop
