/* ReXGlue's declarations of mid-function hooks, which codegen finds in the hook sources. */
#pragma once
#include "compiler.h"

#define REX_MIDASM_HOOK(name, parameters) XL_C_FUNCTION void name parameters
#define REX_MIDASM_BRANCH(name, parameters) XL_C_FUNCTION bool name parameters
#define REX_MIDASM_RETURN_IF(name, parameters) XL_C_FUNCTION bool name parameters
/* Only codegen reads it. */
#define REX_MIDASM_AT(name, ...) struct XlPlacementOf##name
