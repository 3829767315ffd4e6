/* Settings that follow from the hook sources: what must stay within the reach of host code. */
#pragma once
#include "config/reader.h"

/* Completes each binary's mentions and mentioned registers, and appends the hooks that the sources
 * declare to `shared`. */
void sources_scan(Reader *reader, ConfigProject *project, Config *shared);
