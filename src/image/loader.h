/* What the readers of each format share. A function that returns false has added an error. */
#pragma once
#include "image/image.h"

/* Each is far above what a real title needs. */
enum {
    IMAGE_LARGEST_SIZE = 512 << 20, /* All of the console's memory */
    IMAGE_MOST_SECTIONS = 1024,
    IMAGE_MOST_IMPORTS = 0x10000,
    IMAGE_MOST_EXPORTS = 0x10000,
    IMAGE_LONGEST_NAME = 4096,
};

typedef struct {
    Arena *arena;
    const char *path;
    Diagnostics *diagnostics;
} Loader;

/* Adds an error about the file. Always false. */
#define loader_fail(loader, ...) \
    (diagnose_error((loader)->diagnostics, in_file((loader)->path), __VA_ARGS__), false)
/* The same for a file that contradicts itself; the text says how. */
#define loader_damaged(loader, ...)                                  \
    ((void)loader_fail(loader, "the file is damaged: " __VA_ARGS__), \
     diagnose_hint((loader)->diagnostics, "copy or extract it again from its source"), false)

/* Whether `file` reaches as far as `what`, a part of it, says. */
bool loader_require(const Loader *loader, Bytes file, uint64_t offset, uint64_t size,
                    const char *what);
/* Whether an image of that extent is within the limits. */
bool loader_check_extent(const Loader *loader, uint32_t base, uint64_t size);
/* The terminated string at an offset; null if it does not end in time. */
const char *loader_string(Bytes bytes, uint64_t offset);

/* Adds the part of a section that lies inside the image, if any. */
void loader_add_section(const Loader *loader, Image *image, ImageSection section);
/* Reads the .pdata records in a range of the image. */
bool loader_read_unwind_records(const Loader *loader, Image *image, uint32_t address,
                                uint32_t size);
/* Puts the lists in order and checks them against each other. */
bool loader_finish(const Loader *loader, Image *image);

/* foreign.c */

/* Says what a file is that was expected to be `wanted`, and what to do with it. Always false. */
bool loader_refuse_foreign(const Loader *loader, Bytes file, const char *wanted);
/* Reads a XEX or ELF file. Any other is refused unread, since it may be a whole disc. */
bool loader_read_file(const Loader *loader, const char *wanted, Bytes *file);
