/* Configurations, hook sources, linker maps and instruction tests. The first part's first byte says
 * which, and each further part is a file. */
#include <assert.h>

#include "analysis/program.h"
#include "base/file.h"
#include "config/toml.h"
#include "fuzz/support.h"
#include "instruction_tests/test_program.h"
#include "report/settings.h"

enum { CODE_ADDRESS = 0x82010000, CODE_SIZE = 0x100 };

/* A few short functions, where the tests' settings and maps expect code. */
static const Image *small_image(Arena *arena)
{
    /* lwz r3,0(r3); stw r3,0(r4); beq +8; bl +12; blr; bctr; li r3,1; blr */
    static const uint32_t words[] = {0x80630000, 0x90640000, 0x41820008, 0x4800000D,
                                     0x4E800020, 0x4E800420, 0x38600001, 0x4E800020};
    uint8_t *memory = ARENA_NEW(arena, uint8_t, CODE_SIZE);
    for (size_t i = 0; i < CODE_SIZE / 4; i++) {
        store_big32(memory + 4 * i, words[i % COUNT_OF(words)]);
    }
    Image *image = ARENA_NEW(arena, Image, 1);
    *image = (Image){.path = "game.xex",
                     .base = CODE_ADDRESS,
                     .size = CODE_SIZE,
                     .entry_point = CODE_ADDRESS,
                     .memory = memory};
    ARRAY_PUSH(arena, &image->sections,
               (ImageSection){CODE_ADDRESS, CODE_SIZE, ".text", true, false});
    return image;
}

/* Whether some string, as a path, would send the reader through files that are not the input. */
static bool leaves_folder(Arena *arena, const char *path)
{
    Diagnostics ignored = {0};
    Bytes text;
    const TomlValue *root =
        file_read_text(arena, path, &text, &ignored)
            ? toml_parse(arena, path, (const char *)text.data, text.size, &ignored)
            : NULL;
    diagnostics_free(&ignored);
    ARRAY(const TomlValue *) waiting = {0};
    for (const TomlValue *value = root; value; value = waiting.count ? ARRAY_POP(&waiting) : NULL) {
        if (value->type == TOML_STRING &&
            (strspn(value->string, "/\\") || strstr(value->string, ".."))) {
            return true;
        }
        ARRAY_FOR_EACH(item, value) {
            ARRAY_PUSH(arena, &waiting, item);
        }
    }
    return false;
}

static bool read_project(Arena *arena, Bytes input, Diagnostics *diagnostics)
{
    write_input_file("game.toml", take_part(&input));
    write_input_file("hooks.cpp", take_part(&input));
    write_input_file("other.toml", input);
    if (leaves_folder(arena, "game.toml") || leaves_folder(arena, "other.toml") ||
        leaves_folder(arena, "hooks.cpp")) {
        return true;
    }
    ConfigProject project;
    if (!config_load_project(arena, "game.toml", &project, diagnostics)) {
        return false;
    }
    Text text = {0};
    report_settings(&text, &project);
    report_settings_json(&text, &project);
    text_free(&text);
    translate_image(arena, small_image(arena), &ARRAY_LAST(&project.binaries), (Translation){0});
    return true;
}

static bool read_map(Arena *arena, Bytes input, Diagnostics *diagnostics)
{
    write_input_file("game.map", input);
    Config config = config_for_executable("game.xex");
    config.map_path = "game.map";
    check_program(analyze(arena, small_image(arena), &config, diagnostics));
    return diagnostics_error_count(diagnostics) == 0;
}

static bool read_instruction_tests(Arena *arena, Bytes input, Diagnostics *diagnostics)
{
    write_input_file("tests.s", take_part(&input));
    write_input_file("tests.map", take_part(&input));
    write_input_file("tests.bin", input);
    TestSources sources = {.source_folder = ".", .binary_folder = ".", .base = CODE_ADDRESS};
    TestFileArray files = {0};
    TestProgramArray programs = {0};
    return test_files_load(arena, &sources, &files, diagnostics) &&
           test_programs_arrange(arena, &sources, &files, &programs, diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool (*const readers[])(Arena *, Bytes, Diagnostics *) = {read_project, read_map,
                                                                     read_instruction_tests};
    Bytes input = {data, size}, kind = take_part(&input);
    if (kind.size != 1 || kind.data[0] >= COUNT_OF(readers)) {
        return INPUT_REJECTED;
    }
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    bool succeeded = readers[kind.data[0]](&arena, input, &diagnostics);
    assert(succeeded == (diagnostics_error_count(&diagnostics) == 0));
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return 0;
}
