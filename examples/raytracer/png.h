/* Writes an uncompressed PNG file, a row at a time. */
#pragma once

void png_start(unsigned width, unsigned height);
/* Red, green and blue for each pixel; at most 65,534 bytes. */
void png_add_row(const unsigned char *pixels, unsigned size);
void png_finish(void);
