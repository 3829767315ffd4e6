/* The merged settings of a configuration. */
#pragma once
#include "base/text.h"
#include "config/config.h"

/* A few lines for each binary. */
void report_settings(Text *text, const ConfigProject *project);
void report_settings_json(Text *text, const ConfigProject *project);
