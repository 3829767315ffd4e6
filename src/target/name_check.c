#include "target/name_check.h"

#include "config/names.h"

typedef struct {
    const Program *program;
    Map functions; /* By name */
    Diagnostics *diagnostics;
} Checker;

static bool functions_have_c_linkage(const Config *config)
{
    return config->language == LANGUAGE_C || config->runtime == RUNTIME_REXGLUE;
}

static const Function *find(const Checker *checker, const char *prefix, const char *name)
{
    uint32_t index = string_starts_with(name, prefix)
                         ? map_get(&checker->functions, map_key_of_string(name + strlen(prefix)))
                         : MAP_ABSENT;
    return index == MAP_ABSENT ? NULL : &checker->program->functions.items[index];
}

/* The function whose body or by-value form has this name. */
static const Function *find_owner(const Checker *checker, const char *name)
{
    const Function *owner = find(checker, "__imp__", name);
    return owner ? owner : find(checker, "direct_", name);
}

static void report(const Checker *checker, const char *name, const Function *other,
                   Location location)
{
    diagnose_error(checker->diagnostics, location, "the name %s clashes with %s, the %s at 0x%08X",
                   name, other->name, other->kind == FUNCTION_IMPORT ? "import" : "function",
                   other->address);
    diagnose_hint(checker->diagnostics, "choose another");
}

static void check_function(const Checker *checker, const Function *function)
{
    const Config *config = checker->program->config;
    const Function *owner = find_owner(checker, function->name);
    const Function *namesake = find(checker, "", function->name);
    owner = namesake != function ? namesake : owner;
    if (function->kind == FUNCTION_IMPORT) {
        const ConfigMention *mention = owner ? config_find_mention(config, owner->name) : NULL;
        if (mention && owner->kind != FUNCTION_IMPORT) {
            report(checker, owner->name, function, mention->location);
        }
        return;
    }
    const ConfigMention *mention = config_find_mention(config, function->name);
    if (mention && !string_starts_with(function->name, "sub_") &&
        config_check_name(function->name, functions_have_c_linkage(config), mention->location,
                          checker->diagnostics) &&
        owner) {
        report(checker, function->name, owner, mention->location);
    }
}

/* C++ tells a hook from a function by its parameters. */
static void check_hook(const Checker *checker, const ConfigHook *hook)
{
    const Config *config = checker->program->config;
    bool has_c_linkage = hook->has_c_linkage || config->language == LANGUAGE_C;
    const Function *other = find(checker, "", hook->name);
    if (config_check_name(hook->name, has_c_linkage, hook->location, checker->diagnostics) &&
        other && has_c_linkage && functions_have_c_linkage(config)) {
        report(checker, hook->name, other, hook->location);
    }
}

void check_names(const Program *program, Diagnostics *diagnostics)
{
    Arena arena = {0};
    Checker checker = {.program = program, .diagnostics = diagnostics};
    for (uint32_t index = 0; index < program->functions.count; index++) {
        map_put(&arena, &checker.functions, map_key_of_string(program->functions.items[index].name),
                index);
    }
    ARRAY_FOR_EACH(function, &program->functions) {
        check_function(&checker, function);
    }
    ARRAY_FOR_EACH(hook, &program->config->hooks) {
        check_hook(&checker, hook);
    }
    arena_free(&arena);
}

static Location place_of_name(const Config *config, const char *name, Location otherwise)
{
    const ConfigMention *mention = config_find_mention(config, name);
    return mention ? mention->location : otherwise;
}

/* Imports aside, which are the same function in every binary. */
static void claim_names(Arena *arena, Map *owners, const Title *title, const Binary *binary,
                        Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(function, &binary->program->functions) {
        const char *name = function->name;
        if (function->kind == FUNCTION_IMPORT) {
            continue;
        }
        uint64_t key = map_key_of_string(name);
        uint32_t owner = map_get(owners, key);
        if (owner != MAP_ABSENT) {
            const Config *first = title->items[owner].program->config,
                         *second = binary->program->config;
            diagnose_error(
                diagnostics,
                place_of_name(first, name, place_of_name(second, name, in_file(first->path))),
                "both %s and %s have a function named %s", first->executable_path,
                second->executable_path, name);
            diagnose_hint(diagnostics, "choose another name; a module's own begin with its file's");
        }
        map_put(arena, owners, key, (uint32_t)(binary - title->items));
    }
}

void check_names_of_modules(const Title *title, Diagnostics *diagnostics)
{
    Arena arena = {0};
    Map owners = {0};
    ARRAY_FOR_EACH(binary, title) {
        /* ReXGlue links each module on its own. */
        if (title->count > 1 && binary->program && binary->config->runtime == RUNTIME_XENOLITH) {
            claim_names(&arena, &owners, title, binary, diagnostics);
        }
    }
    arena_free(&arena);
}
