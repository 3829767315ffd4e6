#include "output/partition.h"

#include <jansson.h>

#include "base/file.h"
#include "profile/advice.h"

#define PARTITION_NAME "codegen.partition.json"
#define FORMAT_NAME "xenolith-partition"

/* Raise it only for a change that an older reader would misread; readers ignore unknown keys. */
enum { FORMAT_VERSION = 1 };
/* Measured on real programs, with disassembly comments. */
enum { BYTES_PER_STEP = 60, BYTES_PER_FUNCTION = 400 };

/* Function indices. */
typedef struct {
    uint32_t first, end;
} FunctionRange;

/* From `start` up to the next one's. */
typedef struct {
    uint32_t start, file;
} Range;

typedef ARRAY(Range) RangeArray;

typedef struct {
    Arena *arena;
    const Program *program;
    uint64_t *offsets; /* The estimated size of all functions before each, and then of all */
    RangeArray ranges; /* Sorted, from address 0, with each file number once */
} Placement;

static FunctionRange functions_in(const Placement *placement, uint32_t index)
{
    const Program *program = placement->program;
    const Range *range = &placement->ranges.items[index];
    return (FunctionRange){ARRAY_LOWER_BOUND(&program->functions, range->start),
                           index + 1 < placement->ranges.count
                               ? ARRAY_LOWER_BOUND(&program->functions, range[1].start)
                               : program->functions.count};
}

static uint64_t size_of(const Placement *placement, FunctionRange functions)
{
    return placement->offsets[functions.end] - placement->offsets[functions.first];
}

/* Cuts the functions into at most `parts` of about one size. The first keeps its file. */
static void cut(Placement *placement, FunctionRange functions, uint64_t parts)
{
    uint64_t share = size_of(placement, functions) / parts + 1, made = 1;
    for (uint32_t index = functions.first + 1; index < functions.end; index++) {
        uint64_t part = size_of(placement, (FunctionRange){functions.first, index}) / share;
        if (part >= made) {
            made = part + 1;
            Range range = {placement->program->functions.items[index].address,
                           placement->ranges.count};
            ARRAY_PUSH(placement->arena, &placement->ranges, range);
        }
    }
}

/* New files are left room to grow, so that few changes split one. */
static void split_full_files(Placement *placement)
{
    uint64_t limit = placement->program->config->max_file_size, aim = limit - limit / 8;
    Placement before = *placement;
    for (uint32_t index = 0; index < before.ranges.count; index++) {
        FunctionRange functions = functions_in(&before, index);
        uint64_t size = size_of(placement, functions);
        if (size > limit && functions.end - functions.first > 1) {
            cut(placement, functions, (size + aim - 1) / aim);
        }
    }
    ARRAY_SORT(&placement->ranges, array_compare_keys);
}

static bool read_ranges(Arena *arena, const json_t *list, RangeArray *ranges)
{
    size_t count = json_array_size(list);
    bool *is_taken = ARENA_NEW(arena, bool, count);
    for (size_t index = 0; index < count; index++) {
        const char *start;
        json_int_t file;
        Range range;
        if (json_unpack(json_array_get(list, index), "{ss sI}", "start", &start, "file", &file) ||
            !string_to_address(start, &range.start) || (uint64_t)file >= count || is_taken[file] ||
            (index ? range.start <= ARRAY_LAST(ranges).start : range.start != 0)) {
            return false;
        }
        range.file = (uint32_t)file;
        is_taken[file] = true;
        ARRAY_PUSH(arena, ranges, range);
    }
    return count > 0;
}

static bool has_setting(const json_t *root, const char *key, uint32_t value)
{
    return json_integer_value(json_object_get(root, key)) == value;
}

/* Null if it is not JSON, which each of Jansson's readers takes for a value of another type. */
static json_t *parse_file(Arena *arena, const char *path)
{
    Diagnostics ignored = {0};
    Bytes text;
    bool is_text = file_read_text(arena, path, &text, &ignored);
    diagnostics_free(&ignored);
    return is_text ? json_loadb((const char *)text.data, text.size, 0, NULL) : NULL;
}

/* Empty if there are none, or they were made for other settings. */
static RangeArray load_ranges(Arena *arena, const Config *config, Diagnostics *diagnostics)
{
    const char *path = path_join(arena, config->output_folder, PARTITION_NAME);
    RangeArray ranges = {0};
    if (!path_exists(path)) {
        return ranges;
    }
    json_t *root = parse_file(arena, path);
    const char *format = json_string_value(json_object_get(root, "format"));
    bool is_ours = format && strcmp(format, FORMAT_NAME) == 0;
    if (is_ours && json_integer_value(json_object_get(root, "version")) > FORMAT_VERSION) {
        diagnose_error(diagnostics, in_file(path), "a newer xenolith wrote this file");
        diagnose_hint(diagnostics, "use that version, or remove the file to place all functions "
                                   "again");
    } else if (!is_ours || !read_ranges(arena, json_object_get(root, "ranges"), &ranges)) {
        diagnose_warning(diagnostics, in_file(path),
                         "this is damaged or another tool's, so all functions are placed again");
        ranges.count = 0;
    } else if (!has_setting(root, "file_count", config->file_count) ||
               (config->file_count
                    ? ranges.count > config->file_count
                    : !has_setting(root, "max_file_size_bytes", config->max_file_size))) {
        ranges.count = 0;
    }
    json_decref(root);
    return ranges;
}

/* Otherwise the ranges were made for another executable. */
static bool most_files_are_used(const Placement *placement)
{
    uint32_t used = 0;
    for (uint32_t index = 0; index < placement->ranges.count; index++) {
        used += size_of(placement, functions_in(placement, index)) > 0;
    }
    return used * 2 > placement->ranges.count;
}

/* One range a line, for version control. */
static void store_ranges(Output *output, const RangeArray *ranges)
{
    Text text = {0};
    text_format(&text,
                "{\n  \"format\": \"" FORMAT_NAME "\",\n  \"version\": %d,\n"
                "  \"max_file_size_bytes\": %u,\n  \"file_count\": %u,\n  \"ranges\": [\n",
                FORMAT_VERSION, output->config->max_file_size, output->config->file_count);
    ARRAY_FOR_EACH(range, ranges) {
        text_format(&text, "    {\"start\": \"0x%08X\", \"file\": %u}%s\n", range->start,
                    range->file, range == &ARRAY_LAST(ranges) ? "" : ",");
    }
    text_append(&text, "  ]\n}\n");
    output_add_bytes(output, PARTITION_NAME, text_bytes(&text));
    text_free(&text);
}

/* With a fixed number of files, a quarter of them. Inlining makes hot code grow. */
static FunctionGroups group_hot_functions(Arena *arena, const Program *program)
{
    const Config *config = program->config;
    FunctionGroups groups =
        advise_groups(arena, program, (uint64_t)config->max_file_size / 2 / BYTES_PER_STEP * 4);
    uint32_t most = config->file_count ? (config->file_count + 2) / 4 : groups.count;
    if (groups.count <= most) {
        return groups;
    }
    FunctionGroups joined = {ARENA_NEW(arena, Uint32Array, most), most, most};
    for (uint64_t group = 0; most && group < groups.count; group++) {
        ARRAY_FOR_EACH(index, &groups.items[group]) {
            ARRAY_PUSH(arena, &joined.items[group * most / groups.count], *index);
        }
    }
    return joined;
}

static Partition fill_files(const Placement *placement, FunctionGroups groups)
{
    Arena *arena = placement->arena;
    uint32_t count =
        MAXIMUM(placement->program->config->file_count, placement->ranges.count + groups.count);
    Partition partition = {ARENA_NEW(arena, PartitionFile, count), count, count};
    bool *has_left = ARENA_NEW(arena, bool, placement->program->functions.count);
    for (uint32_t group = 0; group < groups.count; group++) {
        partition.items[count - groups.count + group] = (PartitionFile){groups.items[group], true};
        ARRAY_FOR_EACH(index, &groups.items[group]) {
            has_left[*index] = true;
        }
    }
    for (uint32_t range = 0; range < placement->ranges.count; range++) {
        PartitionFile *file = &partition.items[placement->ranges.items[range].file];
        FunctionRange functions = functions_in(placement, range);
        for (uint32_t index = functions.first; index < functions.end; index++) {
            if (!has_left[index]) {
                ARRAY_PUSH(arena, &file->functions, index);
            }
        }
    }
    return partition;
}

Partition partition_functions(Arena *arena, Output *output, const Summaries *summaries)
{
    const Program *program = summaries->program;
    const Config *config = program->config;
    uint32_t count = program->functions.count;
    Placement placement = {arena, program, ARENA_NEW(arena, uint64_t, count + 1),
                           load_ranges(arena, config, &output->diagnostics)};
    for (uint32_t index = 0; index < count; index++) {
        placement.offsets[index + 1] = placement.offsets[index] + BYTES_PER_FUNCTION;
        ARRAY_FOR_EACH(step, &summaries->items[index].body.steps) {
            placement.offsets[index + 1] += step->from_stub ? 0 : BYTES_PER_STEP;
        }
    }
    FunctionGroups groups = group_hot_functions(arena, program);
    uint32_t most_ranges = config->file_count ? config->file_count - groups.count : UINT32_MAX;
    if (!most_files_are_used(&placement) || placement.ranges.count > most_ranges) {
        placement.ranges.count = 0;
        ARRAY_PUSH(arena, &placement.ranges, (Range){0, 0});
        if (config->file_count) {
            cut(&placement, (FunctionRange){0, count}, most_ranges);
        }
    }
    /* A large function can make a new part too full, and the next run must find nothing to do. */
    for (uint32_t before = 0; !config->file_count && before != placement.ranges.count;) {
        before = placement.ranges.count;
        split_full_files(&placement);
    }
    store_ranges(output, &placement.ranges);
    return fill_files(&placement, groups);
}
