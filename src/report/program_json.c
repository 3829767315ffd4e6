/* Each element of an array gets a line of its own, so that grep and diff work on the result. */
#include "report/json.h"
#include "report/report.h"

typedef struct {
    Text *text;
    bool is_empty;
} Rows;

static Rows start_rows(Text *text, const char *key)
{
    text_format(text, ",\n\"%s\": [", key);
    return (Rows){text, true};
}

static void add_row(Rows *rows, json_t *row)
{
    text_append(rows->text, rows->is_empty ? "\n  " : ",\n  ");
    rows->is_empty = false;
    report_json_append(rows->text, row, 0);
}

static void end_rows(Rows *rows)
{
    text_append(rows->text, rows->is_empty ? "]" : "\n]");
}

static json_t *addresses_json(const Program *program, const Uint32Array *indices)
{
    json_t *addresses = json_array();
    ARRAY_FOR_EACH(index, indices) {
        json_array_append_new(addresses, json_integer(program->functions.items[*index].address));
    }
    return addresses;
}

static json_t *function_json(const Survey *survey, const Function *function)
{
    const Program *program = survey->program;
    const Neighbours *neighbours = &survey->neighbours[function - program->functions.items];
    static const char *const kinds[] = {
        [FUNCTION_ORDINARY] = "ordinary", [FUNCTION_IMPORT] = "import",
        [FUNCTION_LADDER] = "ladder",     [FUNCTION_SETJMP] = "setjmp",
        [FUNCTION_LONGJMP] = "longjmp",
    };
    return json_pack("{sI sI ss ss ss so sb sb sb so so so}", "address",
                     (json_int_t)function->address, "size", (json_int_t)function->size, "name",
                     function->name, "authority", authority_name(function->authority), "kind",
                     kinds[function->kind], "description", report_json_text(function->description),
                     "address_taken", function->address_taken, "funclet", function->is_funclet,
                     "never_returns", function->never_returns, "stub_target",
                     report_json_address(function->is_stub ? function->forwards_to : 0), "callers",
                     addresses_json(program, &neighbours->callers), "callees",
                     addresses_json(program, &neighbours->callees));
}

static json_t *table_json(const JumpTable *table)
{
    return json_pack("{sI ss so so so}", "address", (json_int_t)table->address, "shape",
                     table_shape_name(table->shape), "entries",
                     report_json_address(table->entries_address), "default",
                     report_json_address(table->default_address), "targets",
                     report_json_numbers(&table->targets));
}

static void add_problems(Text *text, const char *key, const Diagnostics *problems,
                         Severity severity)
{
    Rows rows = start_rows(text, key);
    json_t *array = report_json_problems(problems, severity);
    for (size_t i = 0; i < json_array_size(array); i++) {
        add_row(&rows, json_incref(json_array_get(array, i)));
    }
    json_decref(array);
    end_rows(&rows);
}

static void add_graph(Text *text, const Survey *survey)
{
    const Program *program = survey->program;
    Rows rows = start_rows(text, "functions");
    ARRAY_FOR_EACH(function, &program->functions) {
        if (!function->is_label) {
            add_row(&rows, function_json(survey, function));
        }
    }
    end_rows(&rows);
    rows = start_rows(text, "jump_tables");
    ARRAY_FOR_EACH(table, &program->jump_tables) {
        add_row(&rows, table_json(table));
    }
    end_rows(&rows);
    rows = start_rows(text, "computed_branches");
    ARRAY_FOR_EACH(branch, &program->computed_branches) {
        add_row(&rows, json_pack("{sI ss}", "address", (json_int_t)branch->address, "kind",
                                 computed_branch_name(branch->kind)));
    }
    end_rows(&rows);
}

static json_t *use_json(const References *references, const Use *use, Text *scratch)
{
    const Function *function = references_function_around(references, use->source);
    text_clear(scratch);
    describe_use(scratch, references, use);
    return json_pack("{sI so ss sI so}", "address", (json_int_t)use->source, "function",
                     report_json_address(function ? function->address : 0), "kind",
                     use_kind_name(use->kind), "target", (json_int_t)use->target, "description",
                     report_json_text(scratch->length ? scratch->data : NULL));
}

static json_t *vtable_json(const Image *image, const Vtable *table)
{
    json_t *functions = json_array();
    for (uint32_t offset = 0; offset < table->size; offset += 4) {
        json_array_append_new(functions, json_integer(image_word(image, table->address + offset)));
    }
    return json_pack("{sI so so}", "address", (json_int_t)table->address, "class",
                     report_json_text(table->class_name), "functions", functions);
}

static void add_references(Text *text, const References *references)
{
    Text scratch = {0};
    Rows rows = start_rows(text, "references");
    ARRAY_FOR_EACH(use, &references->uses) {
        add_row(&rows, use_json(references, use, &scratch));
    }
    end_rows(&rows);
    rows = start_rows(text, "strings");
    ARRAY_FOR_EACH(string, &references->strings) {
        text_clear(&scratch);
        string_append_text(&scratch, references->image, string, string->address, UINT32_MAX);
        add_row(&rows, json_pack("{sI sI sb so}", "address", (json_int_t)string->address, "size",
                                 (json_int_t)string->size, "wide", string->is_wide, "text",
                                 report_json_text(text_string(&scratch))));
    }
    end_rows(&rows);
    text_free(&scratch);
    rows = start_rows(text, "vtables");
    ARRAY_FOR_EACH(table, &references->vtables) {
        add_row(&rows, vtable_json(references->image, table));
    }
    end_rows(&rows);
}

static void add_imports(Text *text, const Image *image, ImportArray missing)
{
    Rows rows = start_rows(text, "imports");
    uint32_t next = 0;
    ARRAY_FOR_EACH(import, &image->imports) {
        bool is_missing = next < missing.count && missing.items[next] == import;
        next += is_missing;
        add_row(&rows,
                json_pack("{sI so so sI so sb}", "address", (json_int_t)import->record_address,
                          "thunk", report_json_address(import->thunk_address), "library",
                          report_json_text(import->library), "ordinal", (json_int_t)import->ordinal,
                          "name", report_json_text(import->name), "missing", is_missing));
    }
    end_rows(&rows);
}

void report_program_json(Text *text, const References *references, ImportArray missing,
                         const Diagnostics *problems)
{
    const Survey *survey = references->survey;
    json_t *bytes = json_object();
    for (int kind = 0; kind < REGION_KIND_COUNT; kind++) {
        json_object_set_new(bytes, report_region_name(kind),
                            json_integer(report_byte_count(survey, kind)));
    }
    text_append(text, "{\n\"bytes\": ");
    report_json_append(text, bytes, 0);
    add_graph(text, survey);
    add_references(text, references);
    add_imports(text, references->image, missing);
    Rows rows = start_rows(text, "unknown");
    ARRAY_FOR_EACH(region, &survey->regions) {
        if (region->kind == REGION_UNKNOWN) {
            add_row(&rows, json_pack("{sI sI}", "address", (json_int_t)region->address, "size",
                                     (json_int_t)region->size));
        }
    }
    end_rows(&rows);
    add_problems(text, "errors", problems, SEVERITY_ERROR);
    add_problems(text, "warnings", problems, SEVERITY_WARNING);
    text_append(text, "\n}\n");
}
