#include "toolchain/override_check.h"

#include <ctype.h>

#include "base/embedded.h"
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
    const char *opening; /* The verdict, and "if" or "unless" */
    const char *pattern, *cause;
} Rule;

typedef struct {
    const char *source, *name;
    const Rule *rule;
} Finding;

typedef struct {
    Arena arena;
    Diagnostics *diagnostics;
    Map functions; /* By name, to an index of `entries` */
    StringArray entries;
    ARRAY(Rule) rules;
    ARRAY(Finding) findings;
} Checker;

static const char *take_bracketed(Arena *arena, const char **rest)
{
    const char *start = strstr(*rest, "[[") + 2;
    *rest = strstr(start, "]]");
    return arena_substring(arena, start, (size_t)(*rest - start));
}

static void read_rules(Checker *checker)
{
    Arena *arena = &checker->arena;
    const char *rest = embedded_find(embedded_files, "standalone/override_rules.cmake")->contents;
    while ((rest = strstr(rest, "\nrule("))) {
        rest += strlen("\nrule(");
        Rule rule = {.opening = arena_substring(arena, rest, strcspn(rest, "["))};
        rule.pattern = take_bracketed(arena, &rest);
        rule.cause = take_bracketed(arena, &rest);
        ARRAY_PUSH(arena, &checker->rules, rule);
    }
}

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
        size_t length = strcspn(line, " ");
        map_put(arena, &checker->functions, map_key_of_text(line, length), checker->entries.count);
        ARRAY_PUSH(arena, &checker->entries, line + length + (line[length] != '\0'));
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

static void judge(Checker *checker, const Definition *definition)
{
    Arena *arena = &checker->arena;
    const char *name = definition->name;
    uint32_t address, entry = map_get(&checker->functions, map_key_of_string(name));
    bool is_address =
        string_names_address(name, &address) && strlen(name) == strlen("sub_82000000");
    if (!is_address && entry == MAP_ABSENT) {
        return;
    }
    char *description =
        arena_format(arena, "%s object %s %s %s %s",
                     entry == MAP_ABSENT ? "none" : checker->entries.items[entry],
                     definition->kind == 'T'   ? "extern"
                     : definition->kind == 't' ? "static"
                                               : "inline",
                     definition->has_scope ? "namespace" : "::", is_address ? "sub_ADDRESS" : name,
                     *definition->parameters ? definition->parameters : "-");
    string_replace(description, '*', '^');
    const Rule *rule = checker->rules.items;
    while (string_matches(description, rule->pattern) ==
           (strstr(rule->opening, "unless") != NULL)) {
        rule++;
    }
    ARRAY_PUSH(arena, &checker->findings, (Finding){definition->source, name, rule});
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
        if (parse_symbol(arena, line, &definition)) {
            judge(checker, &definition);
        }
    }
    return true;
}

static bool has_verdict(const Finding *finding, const char *verdict)
{
    return string_starts_with(finding->rule->opening, verdict);
}

static bool report_findings(Checker *checker)
{
    Map overridden = {0};
    ARRAY_FOR_EACH(finding, &checker->findings) {
        if (has_verdict(finding, "sound")) {
            map_put(&checker->arena, &overridden, map_key_of_string(finding->name), 0);
        }
    }
    bool is_sound = true;
    ARRAY_FOR_EACH(finding, &checker->findings) {
        bool is_helper = map_get(&overridden, map_key_of_string(finding->name)) != MAP_ABSENT;
        if (has_verdict(finding, "refused") || (has_verdict(finding, "missed") && !is_helper)) {
            diagnose_error(checker->diagnostics, in_file(finding->source),
                           "this defines %s, which will never run: %s", finding->name,
                           finding->rule->cause);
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
    read_rules(&checker);
    const char *lister = find_lister(&checker);
    bool is_sound = lister && read_functions(&checker, build->folder);
    ARRAY_FOR_EACH(module, &build->module_folders) {
        is_sound = is_sound && read_functions(&checker, *module);
    }
    ARRAY_FOR_EACH(source, &build->host_sources) {
        is_sound = is_sound && read_object(&checker, lister, *source, *objects++);
    }
    is_sound = is_sound && report_findings(&checker);
    arena_free(&checker.arena);
    return is_sound;
}
