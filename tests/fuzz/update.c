/* XEXP. The input is the size of a base, the base, and an update. */
#include "image/update.h"

/* Larger images are as valid, but only slow the search down. */
enum { LARGEST_BASE = 1 << 20 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 4 || load_big32(data) > size - 4) {
        return -1;
    }
    Bytes base = {data + 4, load_big32(data)}, updated;
    Bytes update = {base.data + base.size, size - 4 - base.size};
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    Loader loader = {&arena, "input", &diagnostics};
    XexHeader header;
    XexContents contents;
    if (xex_read_header(&loader, base, &header) && header.image_size <= LARGEST_BASE &&
        xex_unpack(&loader, &header, base, &contents) &&
        update_apply_to_image(&loader, update, "base", &header, contents.memory, &updated)) {
        image_parse(&arena, "updated", updated, &diagnostics);
    }
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return 0;
}
