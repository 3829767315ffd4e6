/* Writes the parts of a XEX2 file. Everything is as on the console but the RSA signature. */
#pragma once
#include "image/xex.h"
#include "xexpack/module.h"

/* A header in the making. Entries must be added in the order of their keys. */
typedef struct {
    Text entries, values;
    uint32_t module_flags;
} HeaderWriter;

void header_add_word(HeaderWriter *writer, XexEntry key, uint32_t value);
/* Takes over `value`, and fills in its first word where that is its size. */
void header_add(HeaderWriter *writer, XexEntry key, Text *value);
/* Takes over all three, and returns the file: the sealed header, then what is stored. */
Text header_finish(HeaderWriter *writer, Text *security, Text *stored);

/* The start of a XEX_ENTRY_FORMAT value. */
Text format_start(bool encrypted, XexStorage storage);
/* Joins the blocks with digests, and appends the window size and the first link to `format`. */
Text blocks_chain(const XexBlocks *blocks, uint32_t window_size, Text *format);
/* Encrypts with a new key, which it wraps and puts in the security block. */
void stored_encrypt(Text *stored, const uint8_t *wrapping_key, Text *security);

typedef struct {
    XexKey key;
    XexStorage storage;
    uint32_t window_size, title_id, version;
} ContainerOptions;

/* The whole file. */
Text container_write(Arena *arena, const Module *module, const ContainerOptions *options);
