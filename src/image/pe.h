/* The Windows-style headers at the start of a XEX's image. Unlike all else they are little-endian.
 * The constants are offsets of fields unless they say otherwise. */
#pragma once
#include "image/loader.h"

enum {
    PE_HEADER_POINTER = 0x3C,
    /* From where that points. */
    PE_MACHINE = 4,
    PE_SECTION_COUNT = 6,
    PE_OPTIONAL_HEADER_SIZE = 20,
    PE_OPTIONAL_HEADER = 24,
    PE_DIRECTORY_COUNT = PE_OPTIONAL_HEADER + 92,
    PE_EXCEPTION_DIRECTORY = PE_OPTIONAL_HEADER + 120,
    /* In a section header, which starts with the name. */
    PE_SECTION_SIZE = 8,
    PE_SECTION_ADDRESS = 12,
    PE_SECTION_STORED_SIZE = 16,
    PE_SECTION_FLAGS = 36,
    PE_SECTION_HEADER_SIZE = 40,
    /* In the export directory. */
    PE_EXPORT_FIRST_ORDINAL = 16,
    PE_EXPORT_COUNT = 20,
    PE_EXPORT_NAME_COUNT = 24,
    PE_EXPORT_ADDRESSES = 28,
    PE_EXPORT_NAMES = 32,
    PE_EXPORT_NAME_INDICES = 36,
    PE_EXPORT_DIRECTORY_SIZE = 40,
};

enum { PE_BIG_ENDIAN_POWERPC = 0x1F2 };

#define PE_SECTION_CODE 0x00000020u
#define PE_SECTION_EXECUTABLE 0x20000000u
#define PE_SECTION_WRITABLE 0x80000000u

bool pe_has_signature(Bytes memory);
/* Reads the sections and .pdata. Sets `initialised` to the end of the last section with contents,
 * as an offset in the image. */
bool pe_read(const Loader *loader, Image *image, uint32_t *initialised);
/* Adds the exports of the directory at an offset in the image, naming those already known. */
bool pe_read_exports(const Loader *loader, Image *image, uint32_t offset);
