/* An ELF's .eh_frame, which survives stripping and gives starts and lengths as .pdata does. Only
 * the four-byte pointer encodings that PowerPC compilers write are read; other records are passed
 * over, and their functions are found like any that have none. */
#include "analysis/phases.h"

enum {
    ENCODING_ABSOLUTE = 0x00,
    ENCODING_UNSIGNED_WORD = 0x03,
    ENCODING_SIGNED_WORD = 0x0B,
    ENCODING_FORMAT = 0x0F,
    ENCODING_RELATIVE = 0x10,
    LONGEST_AUGMENTATION = 8,
};

/* What the records that refer to one common entry have in common. */
typedef struct {
    bool is_understood, is_relative, has_landing_pads;
} Common;

static uint8_t take_byte(const Image *image, uint32_t *cursor)
{
    const uint8_t *byte = image_bytes(image, (*cursor)++, 1);
    return byte ? *byte : 0;
}

static void skip_number(const Image *image, uint32_t *cursor)
{
    for (int i = 0; i < 10 && take_byte(image, cursor) & 0x80; i++) {
    }
}

static bool is_word_encoding(uint8_t encoding)
{
    uint8_t format = encoding & ENCODING_FORMAT;
    return format == ENCODING_ABSOLUTE || format == ENCODING_UNSIGNED_WORD ||
           format == ENCODING_SIGNED_WORD;
}

static Common read_common(const Image *image, uint32_t address)
{
    uint32_t cursor = address + 9; /* Past the length, the identifier and the version */
    char augmentation[LONGEST_AUGMENTATION + 1] = {0};
    for (int i = 0; i < LONGEST_AUGMENTATION; i++) {
        augmentation[i] = (char)take_byte(image, &cursor);
        if (!augmentation[i]) {
            break;
        }
    }
    /* The two alignments, the return column and the length of what follows */
    for (int i = 0; i < 4; i++) {
        skip_number(image, &cursor);
    }
    Common common = {.is_understood = !augmentation[0] || augmentation[0] == 'z'};
    for (const char *letter = augmentation + 1; *letter; letter++) {
        /* A signal frame starts a word before its code. */
        uint8_t encoding = take_byte(image, &cursor);
        common.is_understood &= strchr("PLR", *letter) && is_word_encoding(encoding);
        if (*letter == 'P') {
            cursor += 4;
        } else if (*letter == 'L') {
            common.has_landing_pads = true;
        } else if (*letter == 'R') {
            common.is_relative = (encoding & ~ENCODING_FORMAT) == ENCODING_RELATIVE;
        }
    }
    return common;
}

static void read_record(CodeGraph *graph, uint32_t record)
{
    const Image *image = graph->image;
    uint32_t distance = image_word(image, record + 4);
    if (distance == 0) {
        return; /* A common entry */
    }
    Common common = read_common(image, record + 4 - distance);
    uint32_t start = image_word(image, record + 8) + (common.is_relative ? record + 8 : 0);
    Extent extent = {start, start + image_word(image, record + 12),
                     .has_handler = common.has_landing_pads};
    if (common.is_understood && extent.end > start && graph_is_instruction(graph, start) &&
        graph_is_code(graph, extent.end - 4)) {
        graph_add_entry(graph, start, EVIDENCE_PDATA, 0);
        ARRAY_PUSH(&graph->scratch, &graph->extents, extent);
    }
}

void register_eh_frame(CodeGraph *graph)
{
    ARRAY_FOR_EACH(section, &graph->image->sections) {
        if (strcmp(section->name, ".eh_frame") != 0) {
            continue;
        }
        for (uint64_t offset = 0; offset + 16 <= section->size;) {
            uint32_t record = section->address + (uint32_t)offset;
            uint32_t length = image_word(graph->image, record);
            if (length >= 12) {
                read_record(graph, record);
            }
            offset += 4 + (uint64_t)length;
        }
    }
}
