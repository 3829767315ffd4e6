/* The settings that ReXGlue's runtime cannot honour. Ignoring one would give a program that differs
 * from what the user asked for, so each is an error. */
#include "config/sdk.h"

static void check_rexglue(const Config *config, Diagnostics *diagnostics)
{
    sdk_check_settings(config, diagnostics);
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
