#include "target/image_tables.h"

#include "image/xex.h"

typedef struct {
    uint32_t start, end;
} Range;

typedef ARRAY(Range) RangeArray;

static int compare_starts(const void *left, const void *right)
{
    uint32_t first = ((const Range *)left)->start, second = ((const Range *)right)->start;
    return (first > second) - (first < second);
}

static bool extend(Range *range, Range next)
{
    bool touches = range->start <= next.start && next.start <= range->end;
    range->end = touches ? MAXIMUM(range->end, next.end) : range->end;
    return touches;
}

static void add_range(Arena *arena, RangeArray *ranges, Range range)
{
    if (!ranges->count || !extend(&ARRAY_LAST(ranges), range)) {
        ARRAY_PUSH(arena, ranges, range);
    }
}

static RangeArray find_code_ranges(Arena *arena, const Program *program)
{
    RangeArray all = {0}, merged = {0};
    ARRAY_FOR_EACH(function, &program->functions) {
        ARRAY_FOR_EACH(block, &function->blocks) {
            add_range(arena, &all, (Range){block->start, block->end});
        }
        if (function->import) {
            add_range(arena, &all,
                      (Range){function->address, function->address + IMAGE_THUNK_SIZE});
        }
    }
    ARRAY_FOR_EACH(data, &program->data_ranges) {
        if (data->kind == DATA_JUMP_TABLE) {
            add_range(arena, &all, (Range){data->address, data->address + data->size});
        }
    }
    ARRAY_SORT(&all, compare_starts);
    ARRAY_FOR_EACH(range, &all) {
        add_range(arena, &merged, *range);
    }
    return merged;
}

void image_tables_append_code_ranges(Text *text, const Program *program)
{
    Arena arena = {0};
    RangeArray ranges = find_code_ranges(&arena, program);
    text_format(text, "\n#define XL_CODE_RANGE_COUNT %u\n", ranges.count);
    text_append(text, "static const XlCodeRange xl_code_ranges[] = {\n");
    ARRAY_FOR_EACH(range, &ranges) {
        text_format(text, "\t{ 0x%08X, 0x%08X },\n", range->start, range->end);
    }
    text_append(text, "\t{ 0, 0 }\n};\n");
    arena_free(&arena);
}

static void append_section(Text *text, const ImageSection *section)
{
    text_append(text, "\t{ ");
    text_append_c_string(text, section->name);
    text_format(text, ", 0x%08X, 0x%X, %d, %d },\n", section->address, section->size,
                section->executable, section->writable);
}

bool image_tables_opens_data(const Config *config)
{
    return config->has_host_code && !config->folds_constants;
}

void image_tables_append_sections(Text *text, const Program *program)
{
    text_append(text, "\nstatic const XenolithSection xl_sections[] = {\n");
    ARRAY_FOR_EACH(section, &program->image->sections) {
        append_section(text, section);
    }
    text_append(text, "\t{ 0, 0, 0, 0, 0 }\n};\n");
}

void image_tables_append_resources(Text *text, const Image *image)
{
    enum { NAME_SIZE = 8, ADDRESS = 8, SIZE = 12, ROW_SIZE = 16 };
    Bytes table = xex_find(image->xex_header, XEX_ENTRY_RESOURCES);
    text_append(text, "\nstatic const XenolithSection xl_resources[] = {\n");
    for (uint32_t offset = 4; bytes_contain(table, offset, ROW_SIZE); offset += ROW_SIZE) {
        const uint8_t *row = table.data + offset;
        char name[NAME_SIZE + 1] = "";
        memcpy(name, row, NAME_SIZE);
        append_section(
            text, &(ImageSection){load_big32(row + ADDRESS), load_big32(row + SIZE), .name = name});
    }
    text_append(text, "\t{ 0, 0, 0, 0, 0 }\n};\n");
}
