/* The imports that nothing supplies: not the runtime, the hook sources or another binary. */
#pragma once
#include "analysis/program.h"
#include "base/text.h"

typedef ARRAY(const ImageImport *) ImportArray;

/* With ReXGlue's runtime, only functions are judged. */
ImportArray imports_find_missing(Arena *arena, const ConfigProject *project, const Program *program,
                                 ConfigRuntime runtime);
/* "xenolith's runtime lacks 2 of the 9 imports: XamInputGetState, VdSwap". */
const char *imports_describe_missing(Arena *arena, const Program *program, ConfigRuntime runtime,
                                     ImportArray missing);
/* Says that, and what to do about it, unless none is missing. */
void imports_report_missing(const Program *program, ConfigRuntime runtime, ImportArray missing,
                            Severity severity, Diagnostics *diagnostics);

/* Host code that defines each function among them to stop with its name. Returns their number. */
uint32_t imports_write_stubs(Text *text, const Program *program, ConfigRuntime runtime,
                             ImportArray missing);
