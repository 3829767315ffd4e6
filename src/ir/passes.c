#include "ir/passes.h"

#include <string.h>

static unsigned passes_named(const char *name)
{
    static const char *const names[] = {
#define PASS(id, text, description) "-" text,
        FOR_EACH_PASS(PASS)
#undef PASS
    };
    for (unsigned pass = 0; pass < PASS_COUNT; pass++) {
        if (strcmp(name, names[pass]) == 0) {
            return 1U << pass;
        }
    }
    return strcmp(name, "none") == 0 ? ~0U : 0;
}

static bool parse_range(const char *text, PassRule *rule)
{
    char *end;
    unsigned long long first = strtoull(text, &end, 16), last = first;
    if (end != text && *end == '-') {
        last = strtoull(end + 1, &end, 16);
    }
    rule->first = (uint32_t)first;
    rule->last = (uint32_t)last;
    return end != text && !*end && first <= last && last <= UINT32_MAX;
}

bool passes_parse(Arena *arena, PassSelection *selection, const char *list)
{
    char *rest = arena_string(arena, list);
    while (rest) {
        char *range = string_split(&rest, ",");
        PassRule rule = {passes_named(string_split(&range, "@")), 0, UINT32_MAX};
        if (!rule.disabled || (range && !parse_range(range, &rule))) {
            return false;
        }
        ARRAY_PUSH(arena, selection, rule);
    }
    return true;
}

bool pass_runs(const PassSelection *selection, Pass pass, uint32_t function_address)
{
    ARRAY_FOR_EACH(rule, selection) {
        if (rule->disabled >> pass & 1 && function_address >= rule->first &&
            function_address <= rule->last) {
            return false;
        }
    }
    return true;
}
