/* A profile's file, as a list of what it counts in all the binaries of a title. */
#pragma once
#include <xenolith/profile_records.h>

#include "base/diagnostics.h"
#include "base/text.h"

typedef ARRAY(XlRecord) RecordArray;

/* Sorted, with each place once. `comments`, which may be null, gets a line for each. False after an
 * error. */
bool records_read(Arena *arena, const char *path, RecordArray *records, Text *comments,
                  Diagnostics *diagnostics);

/* Those of one executable. */
RecordArray records_of(RecordArray records, uint64_t executable);
