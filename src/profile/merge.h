#pragma once
#include "base/diagnostics.h"

/* Appends the text of a profile with the counts of all these files. False after an error. */
bool profile_merge(Text *text, StringArray paths, Diagnostics *diagnostics);
