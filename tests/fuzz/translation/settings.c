/* The settings go through a configuration file, so that they are only such as a user can make. */
#include "fuzz/translation/input.h"

typedef struct {
    uint32_t number, bits, address, second, third;
} Entry;

static void write_hook(Text *text, Entry entry)
{
    static const char *const arguments[] = {"r3",  "r1",  "r31", "f1",    "v2",       "cr6",
                                            "ctr", "xer", "ctx", "fpscr", "reserved", "base"};
    static const char *const conditions[] = {"", "_on_true", "_on_false"};
    const char *condition = conditions[(entry.bits >> 3) % COUNT_OF(conditions)];
    text_format(text, "[[midasm_hook]]\naddress = %u\nname = \"hook%u\"\nafter_instruction = %s\n",
                entry.address, entry.number, entry.bits & 1 ? "true" : "false");
    if (entry.bits & 2) {
        text_format(text, "return%s = true\n", condition);
    } else if (entry.bits & 4) {
        text_format(text, "jump_address%s = %u\n", condition, entry.second);
    }
    text_append(text, "registers = [");
    for (size_t i = 0; i < COUNT_OF(arguments); i++) {
        if (entry.bits >> (8 + i) & 1) {
            text_format(text, "\"%s\",", arguments[i]);
        }
    }
    text_append(text, "]\n");
}

static void write_function(Text *text, Entry entry)
{
    text_format(text, "[[functions]]\naddress = %u\n", entry.address);
    if (entry.bits & 1) {
        text_format(text, "size = %u\n", entry.bits >> 8 & 0xFF);
    }
    if (entry.bits & 2) {
        text_format(text, "parent = %u\n", entry.second);
    }
    if (entry.bits & 4) {
        text_format(text, "name = \"named%u\"\n", entry.number);
    }
    if (entry.bits & 8) {
        text_append(text, "share_registers = true\n");
    }
}

/* Those that are keys go to `keys`, since in TOML no key of the top level can follow a table. */
static void write_entry(Text *keys, Text *tables, Entry entry)
{
    static const char *const single[] = {
        "setjmp_address = %u\n",  "longjmp_address = %u\n",
        "hookable = [%u]\n",      "indirect_calls = [%u]\n",
        "shim.memcpy = %u\n",     "mmio.gpu.write = [%u]\n",
        "mmio.apu.read = [%u]\n", "analysis.exception_handler_funcs = [%u]\n"};
    uint32_t form = entry.bits % 8;
    entry.bits /= 8;
    if (form < 2) {
        write_hook(tables, entry);
    } else if (form < 4) {
        write_function(tables, entry);
    } else if (form == 4) {
        text_format(tables, "[[switch]]\nbase = %u\nr = 3\nlabels = [%u, %u]\n", entry.address,
                    entry.second, entry.third);
    } else if (form == 5) {
        text_format(tables, "[[invalid_instructions]]\ndata = %u\nsize = %u\n", entry.address,
                    entry.bits & 0x100 ? entry.second : entry.bits & 0x3F);
    } else {
        text_format(keys, single[entry.bits % COUNT_OF(single)], entry.address);
    }
}

static void write_options(Text *text, uint32_t options)
{
    static const struct {
        Option option;
        const char *line;
    } lines[] = {
        {OPTION_SEALED, "sealed = true\n"},
        {OPTION_C, "language = \"c\"\n"},
        {OPTION_FOLDS, "fold_constants = true\ndcbz_size = 32\n"},
        {OPTION_SKIP_MSR, "skip_msr = true\n"},
        {OPTION_HANDLERS, "generate_exception_handlers = true\n"},
        {OPTION_TIGHT_LIMITS, "analysis.max_jump_extension = 16\n"
                              "analysis.data_region_threshold = 1\n"
                              "analysis.max_jump_table_entries = 2\n"
                              "analysis.max_discovery_iterations = 1\n"
                              "analysis.max_blocks_per_function = 3\n"},
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        text_append(text, options & lines[i].option ? lines[i].line : "");
    }
    text_format(text, "runtime = \"%s\"\n", options & OPTION_REXGLUE ? "rexglue" : "xenolith");
    for (int i = 0; options & OPTION_FAST_MATH && i < FAST_INSTRUCTION_COUNT; i++) {
        text_format(text, "vector_math.%s = \"fast\"\n", config_fast_instruction_name(i));
    }
    for (int i = 0; i < REGISTER_FLAG_COUNT; i++) {
        if (options & OPTION_FIRST_FLAG << i) {
            text_format(text, "%s = true\n", config_register_flags[i].key);
        }
    }
}

void input_settings(Text *text, const Input *input)
{
    /* The dialects differ in what marks data: a word in XenonRecomp's, an address in ReXGlue's. */
    text_append(text, input->options & OPTION_ELF ? "" : "main.");
    text_append(text, "file_path = \"game.xex\"\n");
    write_options(text, input->options);
    Text tables = {0};
    Bytes part = input->parts[PART_ENTRIES];
    for (uint32_t i = 0; i + 4 <= part.size / 4; i += 4) {
        write_entry(text, &tables,
                    (Entry){i, part_word(part, i), part_word(part, i + 1), part_word(part, i + 2),
                            part_word(part, i + 3)});
    }
    text_append(text, text_string(&tables));
    text_free(&tables);
}
