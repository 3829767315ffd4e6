/* The kernel counts time in ticks of 100 ns. */
#pragma once
#include "../host/host.h"

/* When, in xl_now's terms, a guest's time comes: a negative one is an interval from now. */
uint64_t xl_deadline(int64_t time);
