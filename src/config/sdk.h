/* The versions of the ReXGlue SDK, by the number after "0.". Generated code is the same for all of
 * them: runtime/rexglue/include/xenolith/rexglue_version.h has what differs. */
#pragma once
#include "config/config.h"

enum { SDK_OLDEST = 8, SDK_NEWEST = 11 };
#define SDK_VERSIONS "0.8 to 0.11"

/* As in ReXGlue, 'sdk_version' is the oldest that a port takes. 0 if it is none of these. */
uint32_t sdk_oldest_version(const Config *config);

/* What a port is to give the SDK: the executable, or the updated copy that codegen writes if the
 * SDK would not apply the update. */
const char *sdk_executable_path(Arena *arena, const Config *config);

/* Refuses another version, and a title update that is not the one that the SDK will apply. */
void sdk_check_settings(const Config *config, Diagnostics *diagnostics);
