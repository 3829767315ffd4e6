/* Rasterises the printable ASCII characters at many sizes with stb_truetype. */
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_STATIC
#include <stb/stb_truetype.h>

#include "program.h"

enum { FIRST = '!', GLYPHS = '~' + 1 - FIRST, SMALLEST = 8, LARGEST = 72, CELL = 96 };

static stbtt_fontinfo font;
static uint8_t cells[GLYPHS][CELL][CELL];

void bench_prepare(const uint8_t *input, uint32_t size)
{
    (void)size;
    if (!stbtt_InitFont(&font, input, 0)) {
        abort();
    }
}

void bench_work(void)
{
    for (int height = SMALLEST; height <= LARGEST; height++) {
        float scale = stbtt_ScaleForPixelHeight(&font, (float)height);
        for (int glyph = 0; glyph < GLYPHS; glyph++) {
            int left, top, right, bottom;
            stbtt_GetCodepointBitmapBox(&font, FIRST + glyph, scale, scale, &left, &top, &right,
                                        &bottom);
            stbtt_MakeCodepointBitmap(&font, cells[glyph][0], right - left, bottom - top, CELL,
                                      scale, scale, FIRST + glyph);
        }
    }
}

/* The ink in each band of each glyph, in whole pixels. */
uint32_t bench_report(double *results)
{
    enum { BAND = 4 };
    uint32_t count = 0;
    for (int glyph = 0; glyph < GLYPHS; glyph++) {
        for (int top = 0; top < CELL; top += BAND) {
            int ink = 0;
            for (int pixel = 0; pixel < BAND * CELL; pixel++) {
                ink += cells[glyph][top + pixel / CELL][pixel % CELL];
            }
            results[count++] = ink / 255.0;
        }
    }
    return count;
}
