/* Makes title updates. */
#pragma once
#include "base/text.h"
#include "image/loader.h"

/* The XEXP file that turns the XEX at `base_path` into the one that the loader names. */
bool difference_write(const Loader *loader, const char *base_path, uint32_t window_size,
                      Text *file);
