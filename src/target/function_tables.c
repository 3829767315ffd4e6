#include "target/function_tables.h"

#include "target/common_files.h"
#include "target/module_names.h"

/* The ReXGlue SDK takes tables from this range, in pages of this size. Its first pages are in use,
 * and the range of the same size above it is another view of the same memory. */
#define TABLES_START 0x80040000U
#define TABLES_END 0x90000000U
#define SECOND_VIEW_DISTANCE 0x10000000U
enum { TABLE_PAGE = 0x10000 };

/* The addresses past the code that a table covers too: see xenolith/program.h. */
enum { SPARE_CODE = 0x10000, SPARE_CODE_OF_LONE_BINARY = 0x100000 };

typedef struct {
    uint64_t start, end;
} Range;

static bool overlap(Range left, Range right)
{
    return left.start < right.end && right.start < left.end;
}

static uint64_t round_to_page(uint64_t address)
{
    return (address + TABLE_PAGE - 1) / TABLE_PAGE * TABLE_PAGE;
}

static bool is_for_sdk(const Binary *binary)
{
    return binary->config->runtime == RUNTIME_REXGLUE;
}

static Range image_range(const Binary *binary)
{
    return (Range){binary->image->base, (uint64_t)binary->image->base + binary->image->size};
}

/* The memory that the image takes from tables. */
static Range occupied_range(const Binary *binary)
{
    Range range = image_range(binary);
    bool is_second_view = is_for_sdk(binary) && range.start - TABLES_END < SECOND_VIEW_DISTANCE;
    uint64_t shift = is_second_view ? SECOND_VIEW_DISTANCE : 0;
    return (Range){range.start - shift, range.end - shift};
}

static Range table_at(const Title *title, const Binary *binary, uint64_t start)
{
    uint64_t spare =
        title->count > 1 || is_for_sdk(binary) ? SPARE_CODE : SPARE_CODE_OF_LONE_BINARY;
    return (Range){start,
                   round_to_page(start + 2 * (common_table_layout(binary).code_size + spare))};
}

static Range table_range(const Title *title, const Binary *binary)
{
    return table_at(title, binary, common_table_layout(binary).table_base);
}

static bool is_in_sdk_range(Range table)
{
    return table.start >= TABLES_START && table.end <= TABLES_END;
}

static bool exclude_each_other(const Binary *left, const Binary *right)
{
    return left != right && overlap(image_range(left), image_range(right));
}

bool shares_addresses(const Title *title, const Binary *binary)
{
    ARRAY_FOR_EACH(other, title) {
        if (exclude_each_other(binary, other)) {
            return true;
        }
    }
    return false;
}

/* A binary that can be loaded along with this one and is in the way of its table, or null. A table
 * in its usual place gives way to any other. */
static const Binary *find_obstacle(const Title *title, const Binary *binary)
{
    Range table = table_range(title, binary);
    ARRAY_FOR_EACH(other, title) {
        bool meets_table =
            other != binary && other->moved_table && overlap(table, table_range(title, other));
        /* The SDK keeps a moved table for good, so there no image may ever lie on it. */
        if ((binary->moved_table || !exclude_each_other(binary, other)) &&
            (meets_table || overlap(table, occupied_range(other)))) {
            return other;
        }
    }
    return NULL;
}

/* The first free place from `start` on, or 0. */
static uint32_t find_room_from(const Title *title, const Binary *binary, uint64_t start)
{
    for (uint64_t tried = 0; start != tried;) {
        tried = start;
        ARRAY_FOR_EACH(other, title) {
            const Range taken[] = {occupied_range(other), table_range(title, other)};
            for (size_t i = 0; i < (other == binary ? 1 : COUNT_OF(taken)); i++) {
                if (overlap(table_at(title, binary, start), taken[i])) {
                    start = round_to_page(taken[i].end);
                }
            }
        }
    }
    return is_in_sdk_range(table_at(title, binary, start)) ? (uint32_t)start : 0;
}

static uint32_t find_room(const Title *title, const Binary *binary)
{
    uint32_t above = find_room_from(title, binary, round_to_page(occupied_range(binary).end));
    return above ? above : find_room_from(title, binary, TABLES_START);
}

static void suggest_place(const Title *title, const Binary *binary, const char *condition,
                          Diagnostics *diagnostics)
{
    uint32_t room = find_room(title, binary);
    if (room) {
        diagnose_hint(diagnostics, "set function_table_base = 0x%08X for it%s", room, condition);
    }
}

static void check_chosen_place(const Title *title, const Binary *binary, Diagnostics *diagnostics)
{
    Range table = table_range(title, binary);
    Location location = config_locate_address(binary->config, binary->moved_table);
    const Binary *obstacle = find_obstacle(title, binary);
    if (table.start % TABLE_PAGE || !is_in_sdk_range(table)) {
        diagnose_error(diagnostics, location,
                       "the function table of %s must start at a multiple of 0x%X, and lie between "
                       "0x%08X and 0x%08X",
                       binary->image->path, TABLE_PAGE, TABLES_START, TABLES_END);
    } else if (obstacle) {
        diagnose_error(
            diagnostics, location,
            "the function table of %s, from 0x%08X to 0x%08X, collides with the image or "
            "the table of %s",
            binary->image->path, (uint32_t)table.start, (uint32_t)table.end, obstacle->image->path);
    } else {
        return;
    }
    suggest_place(title, binary, ", or remove the key", diagnostics);
}

/* The SDK lets us move a module's table only by making it at the start and keeping it. */
static void report_immovable(const Title *title, const Binary *binary, const Binary *obstacle,
                             Diagnostics *diagnostics)
{
    const char *path = binary->image->path;
    if (!obstacle) {
        diagnose_error(diagnostics, in_file(path),
                       "the ReXGlue SDK has no memory for a function table after this image");
    } else if (obstacle == title->items || module_imports_from(title, binary, obstacle) ||
               module_imports_from(title, obstacle, binary)) {
        diagnose_error(diagnostics, in_file(path), "its function table collides with %s",
                       obstacle->image->path);
    } else {
        diagnose_warning(diagnostics, in_file(path),
                         "its function table collides with %s, so the ReXGlue SDK will not load "
                         "the two together",
                         obstacle->image->path);
    }
    suggest_place(title, binary,
                  "; as another module has the same addresses, that needs a fork of the SDK with "
                  "this key",
                  diagnostics);
}

static void move_if_needed(const Title *title, Binary *binary, Diagnostics *diagnostics)
{
    const Binary *obstacle = find_obstacle(title, binary);
    if (!obstacle && (!is_for_sdk(binary) || is_in_sdk_range(table_range(title, binary)))) {
        return;
    }
    if (is_for_sdk(binary) && binary != title->items && shares_addresses(title, binary)) {
        report_immovable(title, binary, obstacle, diagnostics);
        return;
    }
    binary->moved_table = find_room(title, binary);
    if (!binary->moved_table) {
        diagnose_error(diagnostics, in_file(binary->image->path),
                       "there is no room for its function table, which is twice the size of its "
                       "code, after the image or between 0x%08X and 0x%08X",
                       TABLES_START, TABLES_END);
    }
}

void place_function_tables(Title *title, Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(binary, title) {
        binary->moved_table = binary->config->function_table_base;
    }
    ARRAY_FOR_EACH(binary, title) {
        if (binary->moved_table) {
            check_chosen_place(title, binary, diagnostics);
        }
    }
    ARRAY_FOR_EACH(binary, title) {
        if (!binary->moved_table) {
            move_if_needed(title, binary, diagnostics);
        }
    }
}
