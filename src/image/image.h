/* An executable as the console's loader would lay it out in memory. Immutable once loaded. */
#pragma once
#include "base/bytes.h"
#include "base/diagnostics.h"

typedef enum { IMAGE_XEX, IMAGE_ELF } ImageFormat;

typedef struct {
    uint32_t address, size;
    const char *name;
    bool executable, writable;
} ImageSection;

enum { IMAGE_THUNK_SIZE = 16 };

typedef struct {
    uint32_t record_address; /* The word that the loader fills with the import's address */
    uint32_t thunk_address;  /* The stub of a function; 0 for a variable */
    uint32_t ordinal;
    const char *library; /* As the file spells it: "xboxkrnl.exe" */
    const char *name;    /* Null where the ordinal has no known name */
} ImageImport;

typedef struct {
    uint32_t address;
    uint32_t ordinal;
    const char *name; /* May be null */
} ImageExport;

typedef struct {
    uint32_t address, size;
    const char *name; /* Any text: not always an identifier, nor unique */
    bool is_function;
} ImageSymbol;

/* One .pdata record. */
typedef struct {
    uint32_t address;
    uint32_t size, prologue_size; /* In bytes */
    uint32_t entry_address;       /* Of the record itself */
    bool has_handler;             /* The handler and its data are the two words before `address` */
} ImageUnwindRecord;

typedef struct {
    uint32_t slot_count, data_address, data_size, raw_data_size;
} ImageTls;

typedef struct {
    const char *path;
    ImageFormat format;
    const char *storage; /* How a XEX was packed, in words; null for ELF */
    bool is_library;
    uint32_t base, size;
    uint32_t entry_point; /* In the code; 0 if there is none */
    uint32_t stack_size;  /* 0 if the file does not say */
    ImageTls tls;
    const uint8_t *memory; /* `size` bytes from `base`, imports not yet bound */
    Bytes xex_header;      /* Everything before the stored image; empty for ELF */
    /* Each is sorted by its first member. Sections lie inside the image and do not overlap. */
    ARRAY(ImageSection) sections;
    ARRAY(ImageImport) imports;
    ARRAY(ImageExport) exports;
    ARRAY(ImageSymbol) symbols;
    ARRAY(ImageUnwindRecord) unwind_records;
} Image;

/* Null, with an error, if the file is missing, damaged or of another kind. */
const Image *image_load(Arena *arena, const char *path, Diagnostics *diagnostics);
/* The same for contents already in memory, which must last as long as the image. */
const Image *image_parse(Arena *arena, const char *path, Bytes file, Diagnostics *diagnostics);

/* The SHA-1 digest of `memory` in hexadecimal, by which a configuration names its version. */
const char *image_hash(Arena *arena, const Image *image);

/* Null unless all `size` bytes lie inside the image. */
static inline const uint8_t *image_bytes(const Image *image, uint32_t address, uint32_t size)
{
    uint32_t offset = address - image->base;
    return bytes_contain((Bytes){image->memory, image->size}, offset, size) ? image->memory + offset
                                                                            : NULL;
}

/* 0 outside the image. */
static inline uint32_t image_word(const Image *image, uint32_t address)
{
    const uint8_t *bytes = image_bytes(image, address, 4);
    return bytes ? load_big32(bytes) : 0;
}

/* Null between sections. */
const ImageSection *image_section_at(const Image *image, uint32_t address);
/* Whether an aligned word of an executable section lies at the address. */
bool image_is_code(const Image *image, uint32_t address);
