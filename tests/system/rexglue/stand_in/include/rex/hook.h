#pragma once
#include <rex/logging.h>
#include <rex/ppc/context.h>
#include <rex/types.h>

#define REX_HOOK_RAW(name) REX_EXTERN(name)
