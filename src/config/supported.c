/* The settings that ReXGlue's runtime cannot honour. Ignoring one would give a program that differs
 * from what the user asked for, so each is an error. */
#include <string.h>

#include "config/config.h"

ConfigSdk config_sdk(const Config *config)
{
    const char *version = config->sdk_version ? config->sdk_version : "0.9";
    version += *version == 'v';
    if (!string_matches(version, "0.8*|0.9*") || !strchr(".+-", version[3])) {
        return SDK_UNKNOWN;
    }
    return version[2] == '8' ? SDK_0_8 : SDK_0_9;
}

static void check_rexglue(const Config *config, Diagnostics *diagnostics)
{
    if (config_sdk(config) == SDK_UNKNOWN) {
        diagnose_error(
            diagnostics, config->sdk_version_location,
            "cannot generate code for version '%s' of the ReXGlue SDK, only for 0.8 and 0.9",
            config->sdk_version);
        diagnose_hint(
            diagnostics,
            "build with one of those and set 'sdk_version' to it, or set runtime = \"xenolith\"");
    }
    if (config->language == LANGUAGE_C) {
        diagnose_error(diagnostics, in_file(config->path), "the ReXGlue SDK needs C++, not C");
        diagnose_hint(diagnostics, "set language = \"c++\" or runtime = \"xenolith\"");
    }
}

bool config_check_supported(const Config *config, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    if (config->runtime == RUNTIME_REXGLUE) {
        check_rexglue(config, diagnostics);
    }
    return diagnostics_error_count(diagnostics) == earlier_errors;
}
