/* Linked big-endian 32-bit PowerPC ELF files, as GCC and libxenon make them. */
#pragma once
#include "image/loader.h"

bool elf_has_signature(Bytes file);
bool elf_load(const Loader *loader, Bytes file, Image *image);
