#include "report/search.h"

#include <ctype.h>
#include <math.h>

#include "report/json.h"

/* How far a pointer may lie from the start of its table, and how many pointers are followed. */
enum { LONGEST_TABLE = 0x4000, MOST_POINTERS = 3, WIDEST_ACCESS = 16 };

typedef struct {
    Arena *arena;
    const References *references;
    const char *query; /* In lower case */
    MatchArray matches;
    HitArray hits; /* Of the next match */
    Map followed;  /* Each table and stub, to the last match for which it was followed */
    Text text;
} Search;

static void add_hit(Search *search, uint32_t address, const char *how, const char *route)
{
    ARRAY_PUSH(search->arena, &search->hits,
               (Hit){address, references_function_around(search->references, address),
                     route ? arena_format(search->arena, "%s %s", how, route)
                           : arena_format(search->arena, "%s it", how)});
}

static bool follows_first_time(Search *search, uint32_t address)
{
    bool is_first = map_get(&search->followed, address) != search->matches.count;
    map_put(search->arena, &search->followed, address, search->matches.count);
    return is_first;
}

static void add_use(Search *search, const Use *use, const char *route, int depth);
static void add_callers(Search *search, const Function *function, int depth);

/* Code names only the start of a table, which is taken to be the nearest address that is used. */
static void follow_pointer(Search *search, uint32_t pointer, int depth)
{
    const References *references = search->references;
    const ImageSection *section = image_section_at(references->image, pointer);
    uint32_t reach = section ? MINIMUM(pointer - section->address, (uint32_t)LONGEST_TABLE) : 0;
    const User *stop, *user = references_users(references, pointer - reach, pointer + 1, &stop);
    uint32_t table = user < stop ? stop[-1].target : 0;
    if (table && depth < MOST_POINTERS && !references_string_around(references, table) &&
        !references_function_around(references, table) && follows_first_time(search, table)) {
        const char *route = arena_format(search->arena, "the %s at 0x%08X",
                                         table == pointer ? "pointer" : "table", table);
        for (user = references_users(references, table, table + 1, &stop); user < stop; user++) {
            /* A plain read or write is of a neighbouring variable. */
            if (table == pointer || user->use->is_indexed || !user->use->size) {
                add_use(search, user->use, route, depth + 1);
            }
        }
    }
}

static void add_use(Search *search, const Use *use, const char *route, int depth)
{
    const Function *function = references_function_around(search->references, use->source);
    if (function && function->is_stub) {
        add_callers(search, function, depth);
        return;
    }
    add_hit(search, use->source,
            use->is_indexed && use->kind == USE_READ ? "reads an element of"
            : use->is_indexed                        ? "writes an element of"
                                                     : use_kind_verb(use->kind),
            route);
    if (use->kind == USE_POINTER) {
        follow_pointer(search, use->source, depth);
    }
}

static void add_users(Search *search, uint32_t first, uint32_t end, int depth)
{
    const User *stop;
    for (const User *user = references_users(search->references, first, end, &stop); user < stop;
         user++) {
        add_use(search, user->use, NULL, depth);
    }
}

/* Calls through a jump stub count, and the stub does not. */
static void add_callers(Search *search, const Function *function, int depth)
{
    const Survey *survey = search->references->survey;
    if (!follows_first_time(search, function->address)) {
        return;
    }
    for (uint32_t i = ARRAY_LOWER_BOUND(&survey->references, function->address);
         i < survey->references.count && survey->references.items[i].target == function->address;
         i++) {
        const Reference *call = &survey->references.items[i];
        const Function *caller = references_function_around(search->references, call->source);
        if (call->kind != REFERENCE_CALL && call->kind != REFERENCE_TAIL_CALL) {
            continue;
        }
        if (!caller || !caller->is_stub) {
            add_hit(search, call->source, "calls", NULL);
        }
        if (caller && caller->forwards_to) {
            add_callers(search, caller, depth);
        }
    }
    add_users(search, function->address, function->address + 1, depth);
}

/* Takes the hits and the text so far. */
static void add_match(Search *search, uint32_t address, const char *kind)
{
    ARRAY_PUSH(search->arena, &search->matches,
               (Match){address, kind, arena_string(search->arena, text_string(&search->text)),
                       search->hits});
    search->hits = (HitArray){0};
    text_clear(&search->text);
}

static void add_described(Search *search, uint32_t address, const char *kind)
{
    describe_address(&search->text, search->references, address);
    add_match(search, address, kind);
}

/* How much of the text lies from the last occurrence of the query on; 0 if it has none. */
static size_t find_query(const Search *search, const char *text)
{
    size_t size = text ? strlen(text) : 0, length = strlen(search->query);
    for (size_t rest = length; rest <= size; rest++) {
        const char *at = text + size - rest;
        size_t same = 0;
        while (same < length && (char)tolower((unsigned char)at[same]) == search->query[same]) {
            same++;
        }
        if (same == length) {
            return rest;
        }
    }
    return 0;
}

/* A linker lets a string share the end of another, so a use of only that end does not count. */
static void search_strings(Search *search)
{
    const References *references = search->references;
    ARRAY_FOR_EACH(string, &references->strings) {
        string_append_text(&search->text, references->image, string, string->address, UINT32_MAX);
        size_t rest = find_query(search, text_string(&search->text));
        uint32_t offset = (uint32_t)(search->text.length - rest) * (string->is_wide ? 2 : 1);
        /* A class that is thrown has its name in a descriptor, even if no vtable has one. */
        uint32_t header = string_starts_with(text_string(&search->text), ".?A") ? 8 : 0;
        text_clear(&search->text);
        if (rest) {
            add_users(search, string->address - header,
                      string->address + MINIMUM(offset + 1, string->size), 0);
            add_described(search, string->address, "string");
        }
    }
}

static void add_virtual_functions(Search *search, const Vtable *table)
{
    const Program *program = search->references->program;
    for (uint32_t slot = 0; slot < table->size / 4; slot++) {
        const Function *function =
            program_function_at(program, image_word(program->image, table->address + 4 * slot));
        function = function->is_stub ? program_destination(program, function) : function;
        ARRAY_PUSH(search->arena, &search->hits,
                   (Hit){function->address, function,
                         arena_format(search->arena, "is virtual function %u", slot)});
    }
}

static void search_names(Search *search)
{
    const References *references = search->references;
    const Image *image = references->image;
    ARRAY_FOR_EACH(import, &image->imports) {
        const Function *thunk = program_function_at(references->program, import->thunk_address);
        if (find_query(search, thunk ? thunk->name : import->name)) {
            if (thunk) {
                add_callers(search, thunk, 0);
            }
            add_users(search, import->record_address, import->record_address + 4, 0);
            add_described(search, thunk ? thunk->address : import->record_address, "import");
        }
    }
    ARRAY_FOR_EACH(table, &references->vtables) {
        if (find_query(search, table->class_name)) {
            add_users(search, table->address, table->address + table->size, 0);
            add_virtual_functions(search, table);
            add_described(search, table->address, "class");
        }
    }
    ARRAY_FOR_EACH(function, &references->program->functions) {
        bool has_name = string_starts_with(function->name, "sub_")
                            ? string_equals_any_case(function->name, search->query)
                            : find_query(search, function->name) > 0;
        if (!function->import && (has_name || find_query(search, function_symbol(function)))) {
            add_callers(search, function, 0);
            add_described(search, function->address, "function");
        }
    }
    ARRAY_FOR_EACH(symbol, &image->symbols) {
        if (!survey_region_at(references->survey, symbol->address) &&
            find_query(search, symbol->name)) {
            add_users(search, symbol->address, symbol->address + MAXIMUM(symbol->size, 1), 0);
            text_append_printable(&search->text, symbol->name);
            add_match(search, symbol->address, "symbol");
        }
    }
}

static void add_users_around(Search *search, uint32_t address)
{
    const References *references = search->references;
    const Function *function = program_function_at(references->program, address);
    const GuestString *string = references_string_around(references, address);
    const Vtable *table = references_vtable_around(references, address);
    if (function) {
        add_callers(search, function, 0);
        return;
    }
    uint32_t start = table ? table->address : string ? string->address : address;
    const User *stop;
    for (const User *user = references_users(references, start - WIDEST_ACCESS, address + 1, &stop);
         user < stop; user++) {
        if (user->target >= start || address - user->target < user->use->size) {
            add_use(search, user->use, NULL, 0);
        }
    }
    if (table) {
        add_virtual_functions(search, table);
    }
}

HitArray search_users(Arena *arena, const References *references, uint32_t address)
{
    Search search = {.arena = arena, .references = references};
    add_users_around(&search, address);
    if (!search.hits.count) {
        follow_pointer(&search, address, 0);
    }
    return search.hits;
}

/* The number that an instruction computes with or compares with. An offset is none. */
static bool immediate_operand(PpcInstruction instruction, uint32_t *number)
{
    *number = (uint32_t)instruction.immediate;
    switch (instruction.opcode) {
    case PPC_ADDI:
        return instruction.a != 1;
    case PPC_ADDIS:
    case PPC_ORIS:
    case PPC_XORIS:
    case PPC_ANDIS:
        *number <<= 16;
        return true;
    case PPC_ADDIC:
    case PPC_ADDIC_RECORD:
    case PPC_SUBFIC:
    case PPC_MULLI:
    case PPC_CMPI:
    case PPC_CMPLI:
    case PPC_ORI:
    case PPC_XORI:
    case PPC_ANDI:
        return true;
    default:
        return false;
    }
}

static void add_instruction(Search *search, uint32_t address)
{
    Text text = {0};
    ppc_disassemble(&text, ppc_decode(image_word(search->references->image, address)), address);
    ARRAY_PUSH(search->arena, &search->hits,
               (Hit){address, references_function_around(search->references, address),
                     arena_string(search->arena, text_string(&text))});
    text_free(&text);
}

static void add_immediates(Search *search, uint32_t wanted)
{
    const References *references = search->references;
    ARRAY_FOR_EACH(region, &references->survey->regions) {
        for (uint32_t offset = 0; region->kind == REGION_CODE && offset < region->size;
             offset += 4) {
            uint32_t address = region->address + offset, number;
            if (immediate_operand(ppc_decode(image_word(references->image, address)), &number) &&
                number == wanted && !ARRAY_FIND(&references->uses, address)) {
                add_instruction(search, address);
            }
        }
    }
}

/* Whoever writes 3.14159 or 0.01666 means a number that goes on, but 2.5 is meant as it stands. The
 * page has this rule too. */
static double tolerance_of(const char *query)
{
    enum { FEWEST_DIGITS = 4 };
    const char *point = strchr(query, '.'), *first = query + strspn(query, "-0.");
    if (!point || strchr(query, 'e')) {
        return 0;
    }
    size_t decimals = strspn(point + 1, "0123456789");
    double unit = 1;
    for (size_t i = 0; i < decimals; i++) {
        unit /= 10;
    }
    return point + decimals - first + (first > point) >= FEWEST_DIGITS ? 0.99 * unit : 0;
}

static bool reads_float(const Image *image, const Use *use, double wanted, double tolerance)
{
    double value;
    for (uint32_t lane = 0; use_float_value(image, use, lane, &value); lane++) {
        if (value == wanted || value == (float)wanted || fabs(value - wanted) < tolerance) {
            return true;
        }
    }
    return false;
}

/* A hexadecimal number is a word, a decimal one also a float, and one with a point only that. */
static void search_number(Search *search)
{
    const References *references = search->references;
    const char *query = search->query, *digits = query + (*query == '-');
    char *end;
    double real = strtod(query, &end);
    if (!(isdigit((unsigned char)*digits) || *digits == '.') || (*end && strcmp(end, "f") != 0)) {
        return;
    }
    bool is_hexadecimal = string_starts_with(digits, "0x");
    bool is_word = (is_hexadecimal || string_matches(digits, "#")) && fabs(real) <= UINT32_MAX;
    uint32_t word = is_word ? (uint32_t)(int64_t)real : 0;
    double tolerance = tolerance_of(query);
    float single = (float)real;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    if (is_word) {
        add_immediates(search, word);
    } else if (!(bits & UINT16_MAX) && bits) {
        add_immediates(search, bits);
    }
    ARRAY_FOR_EACH(use, &references->uses) {
        bool reads_word = use->kind == USE_READ && use->size == 4 && !use->is_indexed;
        bool is_outside = !image_bytes(references->image, use->target, 1);
        if (is_outside && ((is_word && use->target == word) ||
                           (!is_hexadecimal && use->kind == USE_CONSTANT && use->target == bits))) {
            add_use(search, use, NULL, 0);
        } else if ((!is_hexadecimal && reads_float(references->image, use, real, tolerance)) ||
                   (word && reads_word && image_word(references->image, use->target) == word)) {
            add_hit(search, use->source, "reads",
                    arena_format(search->arena, "it from 0x%08X", use->target));
        }
    }
    if (search->hits.count) {
        ARRAY_SORT(&search->hits, array_compare_keys);
        text_format(&search->text, "the number %s", query);
        add_match(search, 0, "number");
    }
}

MatchArray search_program(Arena *arena, const References *references, const char *query)
{
    Search search = {.arena = arena,
                     .references = references,
                     .query = string_lower_case(arena_string(arena, query))};
    uint32_t address;
    if (string_to_address(query, &address) && image_bytes(references->image, address, 1)) {
        add_users_around(&search, address);
        add_described(&search, address, "address");
    }
    search_number(&search);
    search_names(&search);
    search_strings(&search);
    text_free(&search.text);
    return search.matches;
}

void report_hits(Text *text, HitArray hits)
{
    ARRAY_FOR_EACH(hit, &hits) {
        text_format(text, "  0x%08X  ", hit->address);
        if (hit->function) {
            describe_function(text, hit->function);
        } else {
            text_append(text, "data");
        }
        text_format(text, ": %s\n", hit->how);
    }
}

void report_matches(Text *text, MatchArray matches)
{
    ARRAY_FOR_EACH(match, &matches) {
        if (match->address) {
            text_format(text, "0x%08X%s", match->address, *match->text ? "  " : "");
        }
        text_format(text, "%s\n%s", match->text, match->hits.count ? "" : "  no use was found\n");
        report_hits(text, match->hits);
    }
}

void report_matches_json(Text *text, MatchArray matches)
{
    text_append(text, "{\"matches\": [");
    ARRAY_FOR_EACH(match, &matches) {
        json_t *hits = json_array();
        ARRAY_FOR_EACH(hit, &match->hits) {
            const Function *function = hit->function;
            json_array_append_new(
                hits,
                json_pack("{sI so so ss}", "address", (json_int_t)hit->address, "function",
                          report_json_address(function ? function->address : 0), "name",
                          report_json_text(function ? function->name : NULL), "how", hit->how));
        }
        text_append(text, match == matches.items ? "\n  " : ",\n  ");
        report_json_append(text,
                           json_pack("{so ss so so}", "address",
                                     report_json_address(match->address), "kind", match->kind,
                                     "text", report_json_text(match->text), "uses", hits),
                           0);
    }
    text_append(text, "\n]}\n");
}
