/* Linked big-endian 32-bit PowerPC ELF files, as GCC and libxenon make them. */
#pragma once
#include "image/loader.h"

bool elf_has_signature(Bytes file);
bool elf_load(const Loader *loader, Bytes file, Image *image);
/* Links one object file on its own at `base`. The image gets its memory, sections and symbols. */
bool elf_link_object(const Loader *loader, Bytes file, uint32_t base, Image *image);
