#include "toolchain/override_check.h"

#include <ctype.h>

#include "base/file.h"
#include "target/host_guards.h"

/* A function that host code defines. */
typedef struct {
    const char *source, *name;
    const char *parameters; /* Empty for C linkage */
    char kind;              /* As nm has it: T, t for static, W for weak */
    bool has_scope;
} Definition;

typedef struct {
    Arena arena;
    Diagnostics *diagnostics;
    Map functions; /* By name, to the flags below */
    ARRAY(Definition) definitions;
} Checker;

enum { IS_CPP = 1, IS_SEALED = 2, IS_COPIED = 4 };

static bool read_functions(Checker *checker, const char *folder)
{
    Arena *arena = &checker->arena;
    Bytes text;
    if (!file_read(arena, path_join(arena, folder, FUNCTION_LIST_FILE), &text,
                   checker->diagnostics)) {
        return false;
    }
    char *rest = (char *)text.data;
    for (char *line; (line = string_next_word(&rest, "\n"));) {
        map_put(arena, &checker->functions, map_key_of_text(line, strcspn(line, " ")),
                (strstr(line, " C++") ? IS_CPP : 0) | (strstr(line, " sealed") ? IS_SEALED : 0) |
                    (strstr(line, " copied") ? IS_COPIED : 0));
    }
    return true;
}

/* From a line such as "00000010 T game::sub_82000000(PPCContext&, unsigned char*)". */
static bool parse_symbol(Arena *arena, const char *line, Definition *definition)
{
    const char *kind = strchr(line, ' ');
    if (!kind || !string_matches(kind, " T *| t *| W *")) {
        return false;
    }
    const char *text = kind + 3, *end = text + strlen(text), *opening = strrchr(text, '(');
    end = opening && end[-1] == ')' ? opening : end;
    const char *name = end;
    while (name > text && (isalnum((unsigned char)name[-1]) || name[-1] == '_')) {
        name--;
    }
    if (name > text && !(*end && name[-1] == ':')) {
        return false;
    }
    definition->has_scope = name > text;
#ifdef __APPLE__
    name += !*end && *name == '_';
#endif
    definition->name = arena_substring(arena, name, (size_t)(end - name));
    definition->parameters = end;
    definition->kind = kind[1];
    return true;
}

static uint32_t flags_of(const Checker *checker, const Definition *definition)
{
    return map_get(&checker->functions, map_key_of_string(definition->name));
}

/* A name that the user chose, such as Update, may well be that of an ordinary function too. */
static bool is_meant_to_override(const Checker *checker, const Definition *definition)
{
    const char *name = definition->name;
    uint32_t address;
    if (string_names_address(name, &address) && strlen(name) == strlen("sub_82000000")) {
        return true;
    }
    return flags_of(checker, definition) != MAP_ABSENT &&
           (string_matches(name, "__imp__*|_xstart") ||
            (*definition->parameters ? string_matches(definition->parameters, "(PPCContext*")
                                     : definition->kind != 't'));
}

static bool read_object(Checker *checker, const char *lister, const char *source,
                        const char *object)
{
    Arena *arena = &checker->arena;
    const char *listing = arena_format(arena, "%s.symbols", object);
    const char *const words[] = {lister, "--demangle", "--defined-only", object, NULL};
    bool is_listed = system_run(words, listing);
    Bytes text;
    if (!file_read(arena, listing, &text, checker->diagnostics)) {
        return false;
    }
    char *rest = (char *)text.data;
    if (!is_listed) {
        diagnose_error(checker->diagnostics, in_file(source), "%s failed\n%s", lister, rest);
        return false;
    }
    for (char *line; (line = string_next_word(&rest, "\r\n"));) {
        Definition definition = {.source = source};
        if (parse_symbol(arena, line, &definition) && is_meant_to_override(checker, &definition)) {
            ARRAY_PUSH(arena, &checker->definitions, definition);
        }
    }
    return true;
}

/* Null if it has the symbol of the guest's function. */
static const char *find_mismatch(const Definition *definition, uint32_t flags)
{
    if (flags == MAP_ABSENT) {
        return "no function has that name; 'xenolith explain' tells what lies at an address";
    }
    if (definition->has_scope) {
        return "it is in a namespace or a class; move it out";
    }
    if (definition->kind != 'T') {
        return definition->kind == 't' ? "it is static; remove that word"
                                       : "it is weak or inline; make it an ordinary function";
    }
    if (!(flags & IS_CPP)) {
        return *definition->parameters ? "it has C++ linkage; add extern \"C\"" : NULL;
    }
    if (!*definition->parameters) {
        return "it has C linkage, and the generated code is C++; remove extern \"C\"";
    }
    return strcmp(definition->parameters, "(PPCContext&, unsigned char*)") != 0
               ? "it has other parameters; use PPC_FUNC"
               : NULL;
}

/* A namesake of a true override is taken for its helper. */
static bool report_mismatches(Checker *checker)
{
    Map overridden = {0};
    ARRAY_FOR_EACH(definition, &checker->definitions) {
        if (!find_mismatch(definition, flags_of(checker, definition))) {
            map_put(&checker->arena, &overridden, map_key_of_string(definition->name), 0);
        }
    }
    bool is_sound = true;
    ARRAY_FOR_EACH(definition, &checker->definitions) {
        uint32_t flags = flags_of(checker, definition);
        const char *cause = find_mismatch(definition, flags);
        if (cause && map_get(&overridden, map_key_of_string(definition->name)) != MAP_ABSENT) {
            continue;
        }
        if (!cause && flags & IS_SEALED) {
            cause = "the build is sealed; add the name to hookable in the configuration, or write "
                    "it out in a hook source";
        }
        if (!cause && flags & IS_COPIED) {
            cause =
                "it saves or restores registers, or leads straight to code that does, and so is "
                "copied into its callers; use a [[midasm_hook]] at its address";
        }
        if (cause) {
            diagnose_error(checker->diagnostics, in_file(definition->source),
                           "this defines %s, which will never run: %s", definition->name, cause);
            is_sound = false;
        }
    }
    return is_sound;
}

/* LLVM's reads the objects of every system, and those for link-time optimisation. */
static const char *find_lister(Checker *checker)
{
    static const char *const names[] = {"llvm-nm-19", "llvm-nm", "nm"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *program = host_find_program(&checker->arena, names[i]);
        if (program) {
            return program;
        }
    }
    diagnose_error(checker->diagnostics, (Location){0}, "overrides cannot be checked without nm");
    diagnose_hint(checker->diagnostics, "install binutils or LLVM, and put it on the PATH");
    return NULL;
}

bool override_check(const HostBuild *build, const char *const *objects, Diagnostics *diagnostics)
{
    if (!build->host_sources.count) {
        return true;
    }
    Checker checker = {.diagnostics = diagnostics};
    const char *lister = find_lister(&checker);
    bool is_sound = lister && read_functions(&checker, build->folder);
    ARRAY_FOR_EACH(module, &build->module_folders) {
        is_sound = is_sound && read_functions(&checker, *module);
    }
    ARRAY_FOR_EACH(source, &build->host_sources) {
        is_sound = is_sound && read_object(&checker, lister, *source, *objects++);
    }
    is_sound = is_sound && report_mismatches(&checker);
    arena_free(&checker.arena);
    return is_sound;
}
