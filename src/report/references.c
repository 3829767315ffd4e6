#include "report/references.h"

#include "analysis/records/rtti.h"

const char *use_kind_name(UseKind kind)
{
    static const char *const names[USE_KIND_COUNT] = {"read", "write", "address", "pointer",
                                                      "constant"};
    return names[kind];
}

const char *use_kind_verb(UseKind kind)
{
    static const char *const verbs[USE_KIND_COUNT] = {"reads", "writes", "takes", "points to",
                                                      "builds"};
    return verbs[kind];
}

typedef struct {
    uint32_t start, end;
} Stretch;
typedef ARRAY(Stretch) StretchArray;

/* All that is not code, but for the tables that list every function. */
static StretchArray find_data(Arena *arena, const Survey *survey)
{
    StretchArray stretches = {0};
    ARRAY_FOR_EACH(section, &survey->program->image->sections) {
        if (!section->executable && !string_matches(section->name, ".pdata|.eh_frame*|.reloc")) {
            ARRAY_PUSH(arena, &stretches,
                       (Stretch){section->address, section->address + section->size});
        }
    }
    ARRAY_FOR_EACH(region, &survey->regions) {
        if (region->kind == REGION_CODE) {
            continue;
        }
        if (stretches.count && ARRAY_LAST(&stretches).end == region->address) {
            ARRAY_LAST(&stretches).end += region->size;
        } else {
            ARRAY_PUSH(arena, &stretches,
                       (Stretch){region->address, region->address + region->size});
        }
    }
    ARRAY_SORT(&stretches, array_compare_keys);
    return stretches;
}

static void find_pointers(Arena *arena, References *references, Stretch data)
{
    for (uint64_t at = (data.start + UINT64_C(3)) & ~UINT64_C(3); at + 4 <= data.end; at += 4) {
        uint32_t word = image_word(references->image, (uint32_t)at);
        if (image_bytes(references->image, word, 1) && image_section_at(references->image, word)) {
            ARRAY_PUSH(arena, &references->uses,
                       (Use){.source = (uint32_t)at, .target = word, .kind = USE_POINTER});
        }
    }
}

static int compare_uses(const void *left, const void *right)
{
    int order = array_compare_keys(left, right);
    return order ? order
                 : array_compare_keys(&((const Use *)left)->target, &((const Use *)right)->target);
}

static int compare_users(const void *left, const void *right)
{
    int order = array_compare_keys(left, right);
    return order ? order
                 : array_compare_keys(((const User *)left)->use, ((const User *)right)->use);
}

/* Code that functions share was seen once for each. */
static void index_uses(Arena *arena, References *references)
{
    UseArray *uses = &references->uses;
    ARRAY_SORT(uses, compare_uses);
    uint32_t kept = 0;
    ARRAY_FOR_EACH(use, uses) {
        if (!kept || uses->items[kept - 1].source != use->source) {
            uses->items[kept++] = *use;
        }
    }
    uses->count = kept;
    references->users.items = ARENA_NEW(arena, User, kept + 1);
    ARRAY_FOR_EACH(use, uses) {
        references->users.items[references->users.count++] = (User){use->target, use};
    }
    ARRAY_SORT(&references->users, compare_users);
}

static bool is_taken(const References *references, uint32_t address)
{
    const User *stop;
    for (const User *user = references_users(references, address, address + 1, &stop); user < stop;
         user++) {
        if (user->use->kind == USE_ADDRESS || user->use->kind == USE_POINTER) {
            return true;
        }
    }
    return false;
}

/* A table goes on until a word is no function, or is itself the start of something. */
static void find_vtables(Arena *arena, References *references)
{
    Vtable *table = NULL;
    ARRAY_FOR_EACH(use, &references->uses) {
        const Function *function =
            use->kind == USE_POINTER ? program_function_at(references->program, use->target) : NULL;
        if (!function || function->is_label || survey_region_at(references->survey, use->source)) {
            continue;
        }
        bool is_start = is_taken(references, use->source);
        if (table && table->address + table->size == use->source && !is_start) {
            table->size += 4;
            continue;
        }
        const char *name = rtti_class_name(arena, references->image, use->source);
        uint32_t next = image_word(references->image, use->source + 4);
        if (name || (is_start && program_function_at(references->program, next) &&
                     !is_taken(references, use->source + 4))) {
            ARRAY_PUSH(arena, &references->vtables, (Vtable){use->source, 4, name});
            table = &ARRAY_LAST(&references->vtables);
        }
    }
}

const References *references_find(Arena *arena, const Survey *survey)
{
    const Program *program = survey->program;
    References *references = ARENA_NEW(arena, References, 1);
    *references = (References){.survey = survey, .program = program, .image = program->image};
    Arena scratch = {0};
    ARRAY_FOR_EACH(function, &program->functions) {
        if (!function->is_label) {
            uses_find(arena, &scratch, program, function, &references->uses);
            arena_reset(&scratch);
        }
    }
    StretchArray data = find_data(&scratch, survey);
    ARRAY_FOR_EACH(stretch, &data) {
        find_pointers(arena, references, *stretch);
    }
    index_uses(arena, references);
    ARRAY_FOR_EACH(stretch, &data) {
        strings_find(arena, references, stretch->start, stretch->end);
    }
    ARRAY_SORT(&references->strings, array_compare_keys);
    find_vtables(arena, references);
    arena_free(&scratch);
    return references;
}

const User *references_users(const References *references, uint32_t first, uint32_t end,
                             const User **stop)
{
    *stop = references->users.items + ARRAY_LOWER_BOUND(&references->users, end);
    return references->users.items + ARRAY_LOWER_BOUND(&references->users, first);
}

const Function *references_function_around(const References *references, uint32_t address)
{
    const Region *region = survey_region_at(references->survey, address);
    return region && region->kind == REGION_CODE
               ? &references->program->functions.items[region->function]
               : NULL;
}

const GuestString *references_string_around(const References *references, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&references->strings, address + 1);
    const GuestString *string = after ? &references->strings.items[after - 1] : NULL;
    return string && address - string->address < string->size ? string : NULL;
}

const Vtable *references_vtable_around(const References *references, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&references->vtables, address + 1);
    const Vtable *table = after ? &references->vtables.items[after - 1] : NULL;
    return table && address - table->address < table->size ? table : NULL;
}
