/* What the fuzz targets share. */
#pragma once
#include "analysis/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What libFuzzer takes to mean that an input is not worth keeping. */
enum { INPUT_REJECTED = -1 };

/* An input holds several things, with this between them. */
#define PART_SEPARATOR "\n@@\n"
enum { PART_SEPARATOR_SIZE = 4 };

/* Cuts the next part off `input`. Empty once there are no more. */
Bytes take_part(Bytes *input);

/* Writes a file in the working folder, for readers that take only a path. */
void write_input_file(const char *path, Bytes contents);

/* Each asserts what its header promises. */
void check_image(const Image *image);
void check_program(const Program *program);

/* Analyses and translates as `codegen --force` does, and drops the text. */
typedef struct {
    unsigned disabled_passes; /* A bit for each Pass */
    bool dumps;               /* The IR, which also verifies it after every pass */
    bool reports;             /* Also makes all that `analyze`, `disasm` and `explain` show */
} Translation;
void translate_image(Arena *arena, const Image *image, const Config *config, Translation how);
