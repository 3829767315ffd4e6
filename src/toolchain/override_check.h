/* Finds the overrides that the linker would pass over, by runtime/standalone/override_rules.cmake.
 */
#pragma once
#include "toolchain/host_build.h"

/* `objects` are those of the build's host sources, in their order. */
bool override_check(const HostBuild *build, const char *const *objects, Diagnostics *diagnostics);
