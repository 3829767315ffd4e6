/* The SDK has this header only in its newest versions. */
#pragma once
#if __has_include(<rex/ppc/hook.h>)
#include_next <rex/ppc/midasm.h>
#else
#include <rex/ppc/context.h>
#include <rex/types.h>

#include "../../xenolith/midasm.h"

using rex::MappedPtr;
#endif
