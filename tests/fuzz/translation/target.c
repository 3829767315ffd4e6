/* Any code, data, exception tables and settings, from analysis to emission. */
#include "fuzz/translation/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Input input = input_split((Bytes){data, size});
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    Text settings = {0};
    input_settings(&settings, &input);
    write_input_file("game.toml", (Bytes){(const uint8_t *)settings.data, settings.length});
    ConfigProject project;
    const Image *image = input_image(&arena, &input, &diagnostics);
    bool is_valid = image && config_load_project(&arena, "game.toml", &project, &diagnostics);
    if (is_valid) {
        translate_image(&arena, image, project.binaries.items,
                        (Translation){part_word(input.parts[PART_OPTIONS], 1),
                                      input.options & OPTION_DUMPS,
                                      input.options & OPTION_REPORTS});
    }
    text_free(&settings);
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return is_valid ? 0 : INPUT_REJECTED;
}
