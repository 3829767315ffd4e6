#include "report/report.h"
#include "report/search.h"

/* Longer lists belong in the JSON and the page. */
static void add_row(Text *text, const char *name, uint32_t count)
{
    if (count) {
        text_format(text, "  %-18s %10u\n", name, count);
    }
}

static void add_heading(Text *text, const char *name, uint32_t count)
{
    text_format(text, "%-20s %10u\n", name, count);
}

static void summarize_bytes(Text *text, const Survey *survey)
{
    uint32_t counts[REGION_KIND_COUNT], total = 0;
    for (int kind = 0; kind < REGION_KIND_COUNT; kind++) {
        counts[kind] = report_byte_count(survey, kind);
        total += counts[kind];
    }
    add_heading(text, "Executable bytes", total);
    for (int kind = 0; kind < REGION_KIND_COUNT; kind++) {
        text_format(text, "  %-18s %10u %6.1f%%\n", report_region_name(kind), counts[kind],
                    100.0 * counts[kind] / MAXIMUM(total, 1));
    }
}

static void summarize_functions(Text *text, const Program *program)
{
    uint32_t counts[AUTHORITY_COUNT] = {0}, stub_count = 0, label_count = 0;
    ARRAY_FOR_EACH(function, &program->functions) {
        stub_count += function->is_stub;
        label_count += function->is_label;
        counts[function->authority] += !function->is_label;
    }
    add_heading(text, "Functions", program->functions.count - label_count);
    for (int authority = AUTHORITY_COUNT - 1; authority >= 0; authority--) {
        add_row(text, authority_name(authority), counts[authority]);
    }
    if (stub_count) {
        add_heading(text, "Jump stubs", stub_count);
    }
    if (label_count) {
        add_heading(text, "Callable labels", label_count);
    }
}

static void summarize_branches(Text *text, const Program *program)
{
    uint32_t shapes[TABLE_CONFIGURED + 1] = {0}, kinds[COMPUTED_UNEXPLAINED + 1] = {0};
    ARRAY_FOR_EACH(table, &program->jump_tables) {
        shapes[table->shape]++;
    }
    add_heading(text, "Jump tables", program->jump_tables.count);
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        add_row(text, table_shape_name(shape), shapes[shape]);
    }
    ARRAY_FOR_EACH(branch, &program->computed_branches) {
        kinds[branch->kind]++;
    }
    add_heading(text, "Computed branches", program->computed_branches.count);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        add_row(text, computed_branch_name(kind), kinds[kind]);
    }
}

void report_summary(Text *text, const Survey *survey, const Diagnostics *problems)
{
    const Image *image = survey->program->image;
    text_append_printable(text, image->path);
    text_format(text, ": 0x%08X to 0x%08X\n\n", image->base, image->base + image->size);
    summarize_bytes(text, survey);
    summarize_functions(text, survey->program);
    summarize_branches(text, survey->program);
    uint32_t counts[SEVERITY_ERROR + 1] = {0};
    ARRAY_FOR_EACH(problem, &problems->list) {
        counts[problem->severity]++;
    }
    add_heading(text, "Problems", counts[SEVERITY_ERROR] + counts[SEVERITY_WARNING]);
    add_row(text, "errors", counts[SEVERITY_ERROR]);
    add_row(text, "warnings", counts[SEVERITY_WARNING]);
}

static void add_redundant(Text *text, uint32_t *count, Location location, const char *what,
                          uint32_t address)
{
    if ((*count)++ == 0) {
        text_append(text, "\nEntries that analysis finds without being told:\n");
    }
    text_append(text, "  ");
    text_append_printable(text, location.file);
    if (location.line) {
        text_format(text, ":%u", location.line);
    }
    text_format(text, ": %s 0x%08X\n", what, address);
}

void report_redundancy(Text *text, const Config *config, Redundancy redundancy)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < config->functions.count; i++) {
        const ConfigFunction *function = &config->functions.items[i];
        if (redundancy.functions[i]) {
            add_redundant(text, &count, function->location,
                          function->name ? "function (but for its name)" : "function",
                          function->address);
        }
    }
    for (uint32_t i = 0; i < config->switch_tables.count; i++) {
        const ConfigSwitchTable *table = &config->switch_tables.items[i];
        if (redundancy.switch_tables[i]) {
            add_redundant(text, &count, table->location, "switch table", table->address);
        }
    }
    for (uint32_t i = 0; i < config->data_ranges.count; i++) {
        const ConfigDataRange *range = &config->data_ranges.items[i];
        if (redundancy.data_ranges[i]) {
            add_redundant(text, &count, range->location, "data", range->address | range->word);
        }
    }
    ARRAY_FOR_EACH(ladder, &config->ladders) {
        add_redundant(text, &count, ladder->location, ladder->key, ladder->address);
    }
    if (config->setjmp_address && redundancy.setjmp_address) {
        add_redundant(text, &count, config_locate_address(config, config->setjmp_address),
                      "setjmp_address", config->setjmp_address);
    }
    if (config->longjmp_address && redundancy.longjmp_address) {
        add_redundant(text, &count, config_locate_address(config, config->longjmp_address),
                      "longjmp_address", config->longjmp_address);
    }
}

void report_explanation(Text *text, ReasonArray reasons)
{
    ARRAY_FOR_EACH(reason, &reasons) {
        text_format(text, "%s0x%08X  ", reason == reasons.items ? "" : "  ", reason->address);
        text_append_printable(text, reason->text);
        text_append_char(text, '\n');
    }
}

void report_users(Text *text, const References *references, uint32_t address)
{
    if (references_function_around(references, address)) {
        return;
    }
    Text content = {0};
    const GuestString *string = references_string_around(references, address);
    const User *stop;
    for (const User *user = references_users(references, address, address + 1, &stop);
         !string && user < stop && !content.length; user++) {
        describe_use(&content, references, user->use);
    }
    uint32_t start = string ? string->address : address;
    if (!content.length) {
        describe_address(&content, references, start);
    }
    if (content.length) {
        text_format(text, "  0x%08X  here is %s\n", start, text_string(&content));
    }
    text_free(&content);
    Arena arena = {0};
    report_hits(text, search_users(&arena, references, address));
    arena_free(&arena);
}
