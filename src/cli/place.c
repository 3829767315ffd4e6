/* What the commands that look at part of a program share. */
#include "cli/cli.h"

bool cli_find_place(Invocation *invocation, const Program *program, const char *word,
                    uint32_t *address)
{
    ARRAY_FOR_EACH(function, &program->functions) {
        if (strcmp(function->name, word) == 0) {
            *address = function->address;
            return true;
        }
    }
    ARRAY_FOR_EACH(function, &program->functions) {
        const char *other = function->import ? function->import->name : function->description;
        if (other && strcmp(other, word) == 0) {
            *address = function->address;
            return true;
        }
    }
    const Image *image = program->image;
    bool is_label = string_starts_with(word, "sub_") || string_starts_with(word, "loc_");
    if (!string_to_address(word + (is_label ? 4 : 0), address)) {
        cli_usage_error(invocation, "'%s' is neither a hexadecimal address nor a function's name",
                        word);
    }
    if (!image_bytes(image, *address, 1)) {
        diagnose_error(&invocation->diagnostics, in_file(image->path),
                       "0x%08X lies outside the image, which spans 0x%08X to 0x%08X", *address,
                       image->base, image->base + image->size);
        return false;
    }
    return true;
}

void cli_mention_problems(Invocation *invocation, const char *path, Diagnostics *problems)
{
    uint32_t error_count = diagnostics_error_count(problems);
    diagnostics_free(problems);
    if (error_count) {
        diagnose_note(&invocation->diagnostics, in_file(path),
                      "analysis found %u error%s; 'xenolith analyze' has the details", error_count,
                      error_count == 1 ? "" : "s");
    }
}

const Survey *cli_survey_place(Invocation *invocation, bool needs_address, uint32_t *address)
{
    static const struct option options[] = {{"target", required_argument, NULL, 't'}, {0}};
    const char *target = NULL;
    while (cli_next_option(invocation, "", options) != -1) {
        target = optarg;
    }
    char **operands = cli_operands(invocation, 1 + needs_address, 2);
    /* These commands are how a user looks into a problem, so a problem must not fail them. */
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, operands[0], target, &problems);
    cli_mention_problems(invocation, operands[0], &problems);
    if (!program || (operands[1] && !cli_find_place(invocation, program, operands[1], address))) {
        return NULL;
    }
    return survey_program(&invocation->arena, program);
}
