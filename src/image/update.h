/* Title updates: XEXP files, which hold the differences between two versions of a XEX. */
#pragma once
#include "image/xex.h"

/* Offsets in the XEX_ENTRY_DELTA value, and in a change. */
enum {
    DELTA_TARGET_VERSION = 0x04,
    DELTA_SOURCE_VERSION = 0x08,
    DELTA_SOURCE_DIGEST = 0x0C, /* Of the base's signature */
    DELTA_SOURCE_KEY = 0x20,    /* The base's image key, wrapped with the new one */
    DELTA_HEADER_SIZE = 0x30,
    DELTA_HEADER_MOVE = 0x34, /* What is kept: its old offset, its size and its new offset */
    DELTA_IMAGE_MOVE = 0x40,
    DELTA_HEADER_CHANGES = 0x4C,

    CHANGE_SOURCE = 0,
    CHANGE_TARGET = 4,
    CHANGE_SIZE = 8,
    CHANGE_METHOD = 10, /* One of those below, or the size of LZX data with the source as preset */
    CHANGE_DATA = 12,
};

enum { CHANGE_ZERO, CHANGE_COPY };

/* Gives the updated executable as a plain, unencrypted XEX file, which image_parse can load. */
bool update_apply(Arena *arena, const char *base_path, const char *update_path, Bytes *updated,
                  Diagnostics *diagnostics);

/* The same for a base that is already unpacked. The loader names the update. */
bool update_apply_to_image(const Loader *loader, Bytes file, const char *base_path,
                           const XexHeader *base, const uint8_t *base_memory, Bytes *updated);
