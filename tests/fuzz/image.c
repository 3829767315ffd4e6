/* XEX, PE and ELF. */
#include "image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    const Image *image = image_parse(&arena, "input", (Bytes){data, size}, &diagnostics);
    if ((image == NULL) != (diagnostics_error_count(&diagnostics) > 0)) {
        abort();
    }
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return 0;
}
