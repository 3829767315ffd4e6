/* The settings that load but that code generation does not act on. Ignoring one would give a
 * program that differs from what the user asked for, so each is an error. */
#include "config/config.h"

static void refuse(Diagnostics *diagnostics, Location location, const char *what, const char *hint)
{
    diagnose_error(diagnostics, location, "this version cannot generate code for %s", what);
    diagnose_hint(diagnostics, "%s", hint);
}

static void check_settings(const Config *config, Diagnostics *diagnostics)
{
    const struct {
        bool is_used;
        const char *what, *hint;
    } settings[] = {
        {config->runtime == RUNTIME_REXGLUE, "the ReXGlue runtime",
         "runtime = \"xenolith\" gives code with XenonRecomp's interface"},
        {config->generate_exception_handlers, "'generate_exception_handlers'", "remove the key"},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i].is_used) {
            refuse(diagnostics, in_file(config->path), settings[i].what, settings[i].hint);
        }
    }
}

bool config_check_supported(const Config *config, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    check_settings(config, diagnostics);
    if (config->shims.count && config->runtime == RUNTIME_REXGLUE) {
        refuse(diagnostics, config->shims.items[0].location, "[shim] and [rexcrt]",
               "name the routine in [functions] and override it");
    }
    return diagnostics_error_count(diagnostics) == earlier_errors;
}
