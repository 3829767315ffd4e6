/* Fills page/page.html with the program's data and with page/page.js, which draws it. */
#include <assert.h>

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
    [EVIDENCE_GAP] = "well-formed code that nothing names",
    [EVIDENCE_DATA_POINTER] = "the pointer at",
    [EVIDENCE_CODE_POINTER] = "its address is computed at",
    [EVIDENCE_TAIL_CALL] = "the tail call at",
    [EVIDENCE_CALL] = "the call at",
    [EVIDENCE_EXCEPTION_TABLE] = "the exception table entry at",
    [EVIDENCE_VTABLE] = "the vtable slot at",
    [EVIDENCE_SYMBOL] = "a symbol",
    [EVIDENCE_EXPORT] = "an export",
    [EVIDENCE_ENTRY_POINT] = "the entry point",
    [EVIDENCE_LADDER] = "the instructions of a save or restore ladder",
    [EVIDENCE_PDATA] = "a .pdata record",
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
        /* The page works out other callers from the callees, but no stub is among those. */
        if (function->is_stub) {
            json_array_append_new(row, report_json_numbers(&neighbours->callers));
        }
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

static void append_data(Text *text, const Survey *survey, const Diagnostics *problems)
{
    const Program *program = survey->program;
    json_t *data = json_pack(
        "{so sI sI so so so so}", "name", report_json_text(path_name(program->image->path)),
        "entry_point", (json_int_t)program->image->entry_point, "jump_tables",
        (json_int_t)program->jump_tables.count, "functions", functions_json(survey), "regions",
        regions_json(survey), "error", report_json_problems(problems, SEVERITY_ERROR), "warning",
        report_json_problems(problems, SEVERITY_WARNING));
    json_object_update_new(data, name_tables());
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

/* Appends the template up to a mark, and returns what follows the mark. */
static const char *append_until(Text *text, const char *template, const char *mark)
{
    const char *found = strstr(template, mark);
    assert(found);
    text_append_bytes(text, template, (size_t)(found - template));
    return found + strlen(mark);
}

void report_page(Text *text, const Survey *survey, const Diagnostics *problems)
{
    const char *rest = append_until(text, page_file("page.html"), "@DATA@");
    append_data(text, survey, problems);
    rest = append_until(text, rest, "@SCRIPT@");
    text_append(text, page_file("page.js"));
    text_append(text, rest);
}
