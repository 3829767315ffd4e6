#pragma once
#include <rex/logging.h>
#include <rex/ppc/context.h>

#define REX_HOOK_RAW(name) REX_EXTERN(name)
