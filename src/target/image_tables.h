/* Tables that tell a runtime about the image. Each ends in a row of zeros. */
#pragma once
#include "analysis/program.h"
#include "base/text.h"

/* xl_code_ranges, as xenolith/code_watch.h has them, and their number as XL_CODE_RANGE_COUNT. */
void image_tables_append_code_ranges(Text *text, const Program *program);
/* xl_sections */
void image_tables_append_sections(Text *text, const Program *program);
/* Whether read-only data counts as writable there, so that host code can patch it. */
bool image_tables_opens_data(const Config *config);
/* xl_resources, in the form of sections. */
void image_tables_append_resources(Text *text, const Image *image);
