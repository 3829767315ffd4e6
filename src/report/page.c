/* Fills page/page.html with the program's data and with the scripts that draw it. */
#include <assert.h>
#include <nettle/base64.h>

#include "analysis/patterns/shapes.h"
#include "base/embedded.h"
#include "base/file.h"
#include "report/json.h"
#include "report/report.h"

static const char *page_file(const char *name)
{
    return embedded_find(embedded_page_files, name)->contents;
}

/* The page writes the source's address, if there is one, after these words. */
static const char *const evidence_phrases[EVIDENCE_COUNT] = {
    [EVIDENCE_GAP] = "being well-formed code, though nothing names it",
    [EVIDENCE_DATA_POINTER] = "the pointer at",
    [EVIDENCE_CODE_POINTER] = "its address being built at",
    [EVIDENCE_TAIL_CALL] = "the tail call at",
    [EVIDENCE_CALL] = "the call at",
    [EVIDENCE_EXCEPTION_TABLE] = "the exception table entry at",
    [EVIDENCE_VTABLE] = "the vtable slot at",
    [EVIDENCE_SYMBOL] = "a symbol",
    [EVIDENCE_EXPORT] = "an export",
    [EVIDENCE_ENTRY_POINT] = "the entry point",
    [EVIDENCE_LADDER] = "its instructions, which save or restore registers",
    [EVIDENCE_PDATA] = "the unwind table",
    [EVIDENCE_CONFIG] = "the configuration",
    [EVIDENCE_IMPORT] = "an import record",
};

static json_t *name_tables(void)
{
    json_t *authorities = json_array(), *evidence = json_array(), *region_kinds = json_array();
    for (int authority = 0; authority < AUTHORITY_COUNT; authority++) {
        json_array_append_new(authorities, json_string(authority_name(authority)));
    }
    for (int kind = 0; kind < EVIDENCE_COUNT; kind++) {
        json_array_append_new(evidence, report_json_text(evidence_phrases[kind]));
    }
    for (int kind = 0; kind < REGION_KIND_COUNT; kind++) {
        json_array_append_new(region_kinds, json_string(report_region_name(kind)));
    }
    return json_pack("{so so so}", "authorities", authorities, "evidence", evidence, "region_kinds",
                     region_kinds);
}

static json_t *rare_facts_json(const Function *function, const Neighbours *neighbours)
{
    json_t *facts = json_object();
    /* The page works out other callers from the callees, but no stub is among those. */
    if (function->is_stub) {
        json_object_set_new(facts, "stub_callers", report_json_numbers(&neighbours->callers));
    }
    if (function->is_label) {
        json_object_set_new(facts, "is_label", json_true());
    }
    Arena arena = {0};
    Uint32Array edges = {0};
    ARRAY_FOR_EACH(block, &function->blocks) {
        if (edges.count && ARRAY_LAST(&edges) == block->start) {
            edges.count--;
        } else {
            ARRAY_PUSH(&arena, &edges, block->start);
        }
        ARRAY_PUSH(&arena, &edges, block->end);
    }
    if (edges.count && (edges.items[0] != function->address ||
                        edges.items[1] != function->address + function->size || edges.count > 2)) {
        json_object_set_new(facts, "ranges", report_json_numbers(&edges));
    }
    arena_free(&arena);
    return facts;
}

/* Arrays rather than objects, which keeps the page of a large game to a third of the size. */
static json_t *functions_json(const Survey *survey)
{
    json_t *rows = json_array();
    for (uint32_t i = 0; i < survey->program->functions.count; i++) {
        const Function *function = &survey->program->functions.items[i];
        const Neighbours *neighbours = &survey->neighbours[i];
        json_t *row = json_pack(
            "[IIsoiiIo]", (json_int_t)function->address, (json_int_t)function->size, function->name,
            report_json_text(function->description), function->authority, function->evidence.kind,
            (json_int_t)function->evidence.source, report_json_numbers(&neighbours->callees));
        json_t *rare = rare_facts_json(function, neighbours);
        if (json_object_size(rare)) {
            json_array_append(row, rare);
        }
        json_decref(rare);
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *regions_json(const Survey *survey)
{
    json_t *rows = json_array();
    ARRAY_FOR_EACH(region, &survey->regions) {
        json_array_append_new(
            rows,
            json_pack("[IIii]", (json_int_t)region->address, (json_int_t)region->size, region->kind,
                      region->function == NO_FUNCTION ? -1 : (int)region->function));
    }
    return rows;
}

static void add_row(json_t *rows, uint32_t address, uint32_t size, const char *text,
                    uint32_t source)
{
    json_array_append_new(rows,
                          json_pack("[IIoo*]", (json_int_t)address, (json_int_t)size,
                                    report_json_text(text), source ? json_integer(source) : NULL));
}

/* Data that belongs to a function. */
static json_t *tables_json(const Program *program)
{
    static const char *const phrases[] = {
        [DATA_JUMP_TABLE] = "the jump table of the branch at",
        [DATA_HANDLER_RECORD] = "the exception handler record of",
        [DATA_CONFIGURED] = "the configuration says so",
        [DATA_READ] = "it is read at",
    };
    static const uint8_t entry_sizes[TABLE_CONFIGURED + 1] = {
        [TABLE_ABSOLUTE] = 4,     [TABLE_RELATIVE] = 4, [TABLE_BYTE] = 1,
        [TABLE_SHIFTED_BYTE] = 1, [TABLE_HALFWORD] = 2,
    };
    json_t *rows = json_array();
    ARRAY_FOR_EACH(range, &program->data_ranges) {
        add_row(rows, range->address, range->size, phrases[range->kind], range->source);
    }
    ARRAY_FOR_EACH(table, &program->jump_tables) {
        if (table->entries_address &&
            !image_is_code(program->image, table->entries_address & ~3U)) {
            add_row(rows, table->entries_address, table->targets.count * entry_sizes[table->shape],
                    phrases[DATA_JUMP_TABLE], table->address);
        }
    }
    return rows;
}

static json_t *places_json(const References *references)
{
    const Image *image = references->image;
    json_t *sections = json_array(), *strings = json_array(), *cases = json_array();
    ARRAY_FOR_EACH(section, &image->sections) {
        add_row(sections, section->address, section->size, section->name, 0);
    }
    Text text = {0};
    ARRAY_FOR_EACH(string, &references->strings) {
        text_clear(&text);
        string_append_text(&text, image, string, string->address, UINT32_MAX);
        add_row(strings, string->address, string->size, text_string(&text), 0);
    }
    text_free(&text);
    ARRAY_FOR_EACH(table, &references->program->jump_tables) {
        json_array_append_new(cases, json_pack("[Io]", (json_int_t)table->address,
                                               report_json_numbers(&table->targets)));
    }
    return json_pack("{sI sI so so so so}", "base", (json_int_t)image->base, "size",
                     (json_int_t)image->size, "sections", sections, "strings", strings, "cases",
                     cases, "tables", tables_json(references->program));
}

/* Each use is the distance from the last one, and the index of a note that many may share. */
static json_t *uses_json(const References *references)
{
    json_t *notes = json_array(), *verbs = json_array();
    for (int kind = 0; kind < USE_KIND_COUNT; kind++) {
        json_array_append_new(verbs, json_sprintf("%s it", use_kind_verb(kind)));
    }
    Arena arena = {0};
    Map known = {0};
    Uint32Array steps = {0}, indices = {0};
    Text text = {0};
    ARRAY_FOR_EACH(use, &references->uses) {
        uint32_t form =
            (uint32_t)(use->kind << 24 | use->size << 16 | use->family << 8 | use->is_indexed);
        uint64_t key = (uint64_t)form << 32 | use->target;
        if (map_get(&known, key) == MAP_ABSENT) {
            map_put(&arena, &known, key, (uint32_t)json_array_size(notes));
            text_clear(&text);
            describe_use(&text, references, use);
            add_row(notes, use->target, use->kind, text_string(&text), 0);
        }
        ARRAY_PUSH(&arena, &steps, use->source - (steps.count ? use[-1].source : 0));
        ARRAY_PUSH(&arena, &indices, map_get(&known, key));
    }
    json_t *uses =
        json_pack("{so so so so}", "verbs", verbs, "notes", notes, "use_steps",
                  report_json_numbers(&steps), "use_notes", report_json_numbers(&indices));
    text_free(&text);
    arena_free(&arena);
    return uses;
}

static void append_data(Text *text, const References *references, const Diagnostics *problems)
{
    const Survey *survey = references->survey;
    const Program *program = survey->program;
    json_t *data = json_pack(
        "{so sI so so so so}", "name", report_json_text(path_name(program->image->path)),
        "entry_point", (json_int_t)program->image->entry_point, "functions", functions_json(survey),
        "regions", regions_json(survey), "error", report_json_problems(problems, SEVERITY_ERROR),
        "warning", report_json_problems(problems, SEVERITY_WARNING));
    json_object_update_new(data, name_tables());
    json_object_update_new(data, places_json(references));
    json_object_update_new(data, uses_json(references));
    Text json = {0};
    report_json_append(&json, data, JSON_COMPACT);
    /* Without "<", no name can end the element that holds the data. */
    for (const char *at = text_string(&json); *at;) {
        size_t length = strcspn(at, "<");
        text_append_bytes(text, at, length);
        text_append(text, at[length] ? "\\u003c" : "");
        at += length + (at[length] != '\0');
    }
    text_free(&json);
}

/* The bytes of all regions, in base64. */
static void append_code(Text *text, const Survey *survey)
{
    Text bytes = {0};
    ARRAY_FOR_EACH(region, &survey->regions) {
        for (uint32_t offset = 0; offset < region->size; offset++) {
            const uint8_t *byte = image_bytes(survey->program->image, region->address + offset, 1);
            text_append_char(&bytes, (char)(byte ? *byte : 0));
        }
    }
    size_t length = BASE64_ENCODE_RAW_LENGTH(bytes.length);
    char *encoded = memory_resize(NULL, length + 1);
    base64_encode_raw(encoded, bytes.length, text_bytes(&bytes).data);
    text_append_bytes(text, encoded, length);
    free(encoded);
    text_free(&bytes);
}

/* The page has no disassembler, but a sorted line for each distinct instruction. It works out a
 * branch's target itself, so that all calls share one line. */
static void append_dictionary(Text *text, const Survey *survey)
{
    enum { OPCODE_BC = 16, OPCODE_B = 18 };
    Arena arena = {0};
    Map known = {0};
    Uint32Array words = {0};
    ARRAY_FOR_EACH(region, &survey->regions) {
        for (uint32_t offset = 0; region->kind != REGION_DATA && offset < region->size;
             offset += 4) {
            uint32_t word = image_word(survey->program->image, region->address + offset);
            word &= word >> 26 == OPCODE_B ? ~0x3FFFFFCU : word >> 26 == OPCODE_BC ? ~0xFFFCU : ~0U;
            if (map_get(&known, word) == MAP_ABSENT) {
                map_put(&arena, &known, word, 0);
                ARRAY_PUSH(&arena, &words, word);
            }
        }
    }
    ARRAY_SORT(&words, array_compare_keys);
    ARRAY_FOR_EACH(word, &words) {
        PpcInstruction instruction = ppc_decode(*word);
        if (instruction.opcode != PPC_INVALID) {
            text_append_hex(text, *word, 8);
            ppc_disassemble(text, instruction, 0x10000000);
            if (is_direct_branch(instruction)) {
                text->length =
                    (size_t)(strrchr(text->data + text->length - 10, 'x') - 1 - text->data);
            }
            text_append_char(text, '\n');
        }
    }
    arena_free(&arena);
}

/* Appends the template up to a mark, and returns what follows the mark. */
static const char *append_until(Text *text, const char *template, const char *mark)
{
    const char *found = strstr(template, mark);
    assert(found);
    text_append_bytes(text, template, (size_t)(found - template));
    return found + strlen(mark);
}

void report_page(Text *text, const References *references, const Diagnostics *problems)
{
    static const char *const scripts[] = {"program.js", "elements.js", "map.js", "details.js",
                                          "page.js"};
    const char *rest = append_until(text, page_file("page.html"), "@DATA@");
    append_data(text, references, problems);
    rest = append_until(text, rest, "@CODE@");
    append_code(text, references->survey);
    rest = append_until(text, rest, "@DICTIONARY@");
    append_dictionary(text, references->survey);
    rest = append_until(text, rest, "@SCRIPT@");
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        text_append(text, page_file(scripts[i]));
    }
    text_append(text, rest);
}
