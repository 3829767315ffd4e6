/* The keys of a layer that list addresses. */
#include "base/string.h"
#include "config/hooks.h"
#include "config/layer.h"
#include "config/paths.h"

static void read_function_size(Table *table, ConfigFunction *function)
{
    Diagnostics *diagnostics = table->reader->diagnostics;
    uint32_t end = 0;
    table_word(table, "size", &function->size);
    table_address(table, "end", &end);
    if (end && function->size) {
        diagnose_error(diagnostics, function->location, "'size' and 'end' exclude each other");
    } else if (end && end <= function->address) {
        diagnose_error(diagnostics, function->location, "'end' must lie after 0x%08X",
                       function->address);
    } else if (end) {
        function->size = end - function->address;
    } else if (function->size > UINT32_MAX - function->address) {
        diagnose_error(diagnostics, function->location, "'size' reaches past the address space");
        diagnose_hint(diagnostics, "it counts bytes; an address belongs in 'end'");
    } else if (function->size % 4) {
        diagnose_warning(diagnostics, function->location,
                         "a size of %u bytes ends inside an instruction", function->size);
        diagnose_hint(diagnostics, "it is a multiple of 4, and hexadecimal only after 0x");
    }
}

/* `address` is 0 where the entry itself gives it. */
static void read_function(Reader *reader, const TomlValue *entry, uint32_t address, Config *config)
{
    Table table = table_open(reader, entry);
    ConfigFunction function = {.address = address, .location = entry->location};
    if (!address && table_require(&table, "address")) {
        value_as_address(reader, table_find(&table, "address"), &function.address);
    }
    read_function_size(&table, &function);
    table_address(&table, "parent", &function.parent);
    table_identifier(&table, "name", &function.name);
    if (function.name) {
        value_is_function_name(table.reader, table_find(&table, "name"));
    }
    table_boolean(&table, "share_registers", &function.shares_registers);
    table_close(&table);
    if (function.address) {
        ARRAY_PUSH(reader->arena, &config->functions, function);
    }
}

static bool key_as_address(Reader *reader, const TomlValue *member, uint32_t *address)
{
    uint32_t number;
    if (!string_to_address(member->key, &number)) {
        diagnose_error(reader->diagnostics, member->location,
                       "'%s' in 'functions' is not a hexadecimal address", member->key);
        diagnose_hint(reader->diagnostics, "write an entry as 0x82001000 = { name = \"Name\" }, "
                                           "and other keys above the heading");
        return false;
    }
    TomlValue value = {TOML_INTEGER, "functions", member->location, .integer = number};
    return value_as_address(reader, &value, address);
}

/* XenonRecomp has an array of entries, ReXGlue a table keyed by address. */
static void read_functions(Table *layer, Config *config)
{
    const TomlValue *functions = table_find(layer, "functions");
    if (!functions ||
        (functions->type != TOML_ARRAY && !value_expect(layer->reader, functions, TOML_TABLE))) {
        return;
    }
    ARRAY_FOR_EACH(entry, functions) {
        uint32_t address = 0;
        if (functions->type == TOML_ARRAY || key_as_address(layer->reader, entry, &address)) {
            read_function(layer->reader, entry, address, config);
        }
    }
}

/* XenonRecomp's `data` is a word to look for, ReXGlue's an address. */
static void read_data_range(Reader *reader, const TomlValue *entry, Config *config)
{
    Table table = table_open(reader, entry);
    ConfigDataRange range = {.location = entry->location};
    bool is_valid = table_require(&table, "data") && table_require(&table, "size");
    if (is_valid) {
        const TomlValue *data = table_find(&table, "data");
        is_valid = reader->dialect == DIALECT_XENONRECOMP
                       ? value_as_word(reader, data, &range.word)
                       : value_as_address(reader, data, &range.address);
    }
    table_word(&table, "size", &range.size);
    table_close(&table);
    if (is_valid && range.size) {
        ARRAY_PUSH(reader->arena, &config->data_ranges, range);
    }
}

/* The index register and the default are checked but not kept: the generated switch is on the
 * address that the guest computed. */
static void read_switch_table(Reader *reader, const TomlValue *entry, const char *address_key,
                              const char *register_key, Config *config)
{
    Table table = table_open(reader, entry);
    ConfigSwitchTable result = {.location = entry->location};
    uint32_t unused;
    if (table_require(&table, address_key)) {
        value_as_address(reader, table_find(&table, address_key), &result.address);
    }
    table_bounded(&table, register_key, 0, 31, &unused);
    table_word(&table, "default", &unused);
    const TomlValue *labels = table_array(&table, "labels");
    ARRAY_FOR_EACH(label, labels) {
        uint32_t target;
        if (value_as_address(reader, label, &target)) {
            ARRAY_PUSH(reader->arena, &result.targets, target);
        }
    }
    if (table_require(&table, "labels") && labels == table_find(&table, "labels") &&
        labels->count == 0) {
        diagnose_error(reader->diagnostics, labels->location, "'labels' is empty");
        diagnose_hint(reader->diagnostics, "list the address of each case");
    }
    table_close(&table);
    if (result.address) {
        ARRAY_PUSH(reader->arena, &config->switch_tables, result);
    }
}

/* XenonAnalyse's form. */
static void read_switches(Table *table, Config *config)
{
    const TomlValue *switches = table_array(table, "switch");
    ARRAY_FOR_EACH(entry, switches) {
        read_switch_table(table->reader, entry, "base", "r", config);
    }
}

static void read_switch_tables(Table *layer, Config *config)
{
    Reader *reader = layer->reader;
    const TomlValue *mention = table_text(layer, "switch_table_file_path");
    const char *path = mention ? value_as_existing_path(reader, reader->folder, mention) : NULL;
    if (path) {
        Table file = table_open(reader, reader_parse_file(reader, path, mention->location));
        read_switches(&file, config);
        table_close(&file);
    }
    read_switches(layer, config);
    const TomlValue *tables = table_array(layer, "switch_tables");
    ARRAY_FOR_EACH(entry, tables) {
        read_switch_table(reader, entry, "address", "register", config);
    }
}

static void read_shims(Table *layer, const char *key, const char *prefix, Config *config)
{
    Reader *reader = layer->reader;
    const TomlValue *shims = table_get(layer, key, TOML_TABLE);
    if (!shims) {
        return;
    }
    ARRAY_FOR_EACH(entry, shims) {
        ConfigShim shim = {.name = entry->key, .location = entry->location};
        TomlValue name = {TOML_STRING, key, entry->location, .string = entry->key};
        if (value_is_identifier(reader, &name) && value_as_address(reader, entry, &shim.address)) {
            shim.symbol = arena_format(reader->arena, "%s%s", prefix, shim.name);
            ARRAY_PUSH(reader->arena, &config->shims, shim);
        }
    }
}

static void read_device(Table *mmio, const char *device, Config *config)
{
    Table table = table_open(mmio->reader, table_find(mmio, device));
    for (int is_write = 0; is_write <= 1; is_write++) {
        const TomlValue *addresses = table_array(&table, is_write ? "write" : "read");
        ARRAY_FOR_EACH(entry, addresses) {
            ConfigDeviceAccess access = {0, device, is_write, entry->location};
            if (value_as_address(table.reader, entry, &access.address)) {
                ARRAY_PUSH(table.reader->arena, &config->device_accesses, access);
            }
        }
    }
    table_close(&table);
}

static void read_ladders(Table *layer, Config *config)
{
    static const ConfigLadder ladders[] = {
        {.key = "savegprlr_14_address", .first_words = {0xF9C1FF68}},
        {.key = "restgprlr_14_address", .first_words = {0xE9C1FF68}},
        {.key = "savefpr_14_address", .first_words = {0xD9CCFF70}},
        {.key = "restfpr_14_address", .first_words = {0xC9CCFF70}},
        {.key = "savevmx_14_address", .first_words = {0x3960FEE0, 0x7DCB61CE}},
        {.key = "restvmx_14_address", .first_words = {0x3960FEE0, 0x7DCB60CE}},
        {.key = "savevmx_64_address", .first_words = {0x3960FC00, 0x100B61CB}},
        {.key = "restvmx_64_address", .first_words = {0x3960FC00, 0x100B60CB}},
    };
    for (size_t i = 0; i < COUNT_OF(ladders); i++) {
        ConfigLadder ladder = ladders[i];
        table_address(layer, ladder.key, &ladder.address);
        if (ladder.address) {
            ladder.location = table_find(layer, ladder.key)->location;
            ARRAY_PUSH(layer->reader->arena, &config->ladders, ladder);
        }
    }
}

void layer_read_entries(Table *table, Config *config)
{
    Reader *reader = table->reader;
    table_located_address(table, "function_table_base", &config->function_table_base);
    table_located_address(table, "setjmp_address", &config->setjmp_address);
    table_located_address(table, "longjmp_address", &config->longjmp_address);
    read_ladders(table, config);
    read_functions(table, config);
    read_switch_tables(table, config);
    const TomlValue *ranges = table_array(table, "invalid_instructions");
    ARRAY_FOR_EACH(entry, ranges) {
        read_data_range(reader, entry, config);
    }
    const TomlValue *hooks = table_array(table, "midasm_hook");
    ARRAY_FOR_EACH(entry, hooks) {
        hook_read_entry(reader, entry, config);
    }
    read_shims(table, "rexcrt", "rexcrt_", config);
    read_shims(table, "shim", "rexshim_", config);
    Table mmio = table_open(reader, table_find(table, "mmio"));
    read_device(&mmio, "gpu", config);
    read_device(&mmio, "apu", config);
    table_close(&mmio);
}
