#include "target/module_names.h"

#include <ctype.h>

#include "base/path.h"

static char *identifier_of(Arena *arena, const Config *config)
{
    bool needs_start = isdigit((unsigned char)config->target_name[0]);
    char *name = arena_format(arena, "%s%s", needs_start ? "module_" : "", config->target_name);
    for (char *letter = name; *letter; letter++) {
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    }
    return name;
}

const char *module_prefix(Arena *arena, const Title *title, const Binary *binary)
{
    if (binary == title->items) {
        return "";
    }
    const char *name = identifier_of(arena, binary->config);
    for (const Binary *other = title->items + 1; other < binary; other++) {
        if (strcmp(name, identifier_of(arena, other->config)) == 0) {
            return arena_format(arena, "%s_%d_", name, (int)(binary - title->items));
        }
    }
    return arena_format(arena, "%s_", name);
}

static bool overlaps_earlier_image(const Title *title, const Binary *binary)
{
    const Image *image = binary->image;
    for (const Binary *other = title->items; other < binary; other++) {
        if (image->base - other->image->base < other->image->size ||
            other->image->base - image->base < image->size) {
            return true;
        }
    }
    return false;
}

enum { NAMED_HERE, NAMED_EARLIER };

static void note_name(Arena *arena, Map *names, const char *name, uint32_t place)
{
    if (name) {
        map_put(arena, names, map_key_of_string(name), place);
    }
}

static void note_names(Arena *arena, Map *names, const Config *config, uint32_t place)
{
    ARRAY_FOR_EACH(function, &config->functions) {
        note_name(arena, names, function->name, place);
    }
    ARRAY_FOR_EACH(shim, &config->shims) {
        note_name(arena, names, shim->symbol, place);
    }
}

/* A plain sub_ name then means the earlier binary's function. */
static const Config *excuse_mentions(Arena *arena, const Config *original)
{
    Config *config = arena_copy(arena, original, sizeof *original);
    config->mentions.items = ARENA_NEW(arena, ConfigMention, config->mentions.count);
    for (uint32_t index = 0; index < config->mentions.count; index++) {
        config->mentions.items[index] = original->mentions.items[index];
        config->mentions.items[index].must_exist = false;
    }
    return config;
}

const Program *module_name_functions(Arena *arena, const Title *title, const Binary *binary)
{
    if (binary == title->items) {
        return binary->program;
    }
    Program *program = arena_copy(arena, binary->program, sizeof *program);
    program->functions.items =
        arena_copy(arena, program->functions.items, program->functions.count * sizeof(Function));
    bool overlaps = overlaps_earlier_image(title, binary);
    if (overlaps) {
        program->config = excuse_mentions(arena, program->config);
    }
    Map names = {0};
    note_names(arena, &names, program->config, NAMED_HERE);
    for (const Binary *other = title->items; other < binary; other++) {
        note_names(arena, &names, other->config, NAMED_EARLIER);
    }
    const char *prefix = module_prefix(arena, title, binary);
    ARRAY_FOR_EACH(function, &program->functions) {
        /* An import means the same in every binary, and its definitions are weak. */
        bool keeps_name = function->kind == FUNCTION_IMPORT ||
                          (!overlaps && string_starts_with(function->name, "sub_")) ||
                          map_get(&names, map_key_of_string(function->name)) == NAMED_HERE;
        if (!keeps_name) {
            function->name = arena_format(arena, "%s%s", prefix, function->name);
        }
    }
    return program;
}

const Binary *module_of_import(const Title *title, const ImageImport *import)
{
    const Binary *found = NULL;
    ARRAY_FOR_EACH(binary, title) {
        const char *path = binary == title->items ? "" : binary->config->plain_guest_path;
        if (string_equals_any_case(path, import->library)) {
            return binary;
        }
        if (!found &&
            (string_equals_any_case(path_name(binary->config->executable_path), import->library) ||
             string_equals_any_case(path_name(path), import->library))) {
            found = binary;
        }
    }
    return found;
}

bool module_imports_from(const Title *title, const Binary *binary, const Binary *library)
{
    ARRAY_FOR_EACH(import, &binary->image->imports) {
        if (module_of_import(title, import) == library) {
            return true;
        }
    }
    return false;
}

bool module_is_imported(const Title *title, const Binary *library)
{
    ARRAY_FOR_EACH(binary, title) {
        if (module_imports_from(title, binary, library)) {
            return true;
        }
    }
    return false;
}
