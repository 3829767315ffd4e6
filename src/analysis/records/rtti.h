/* Microsoft's run-time type information. */
#pragma once
#include "image/image.h"

/* The class whose virtual function table starts at the address, or null if none does. */
const char *rtti_class_name(Arena *arena, const Image *image, uint32_t table);
