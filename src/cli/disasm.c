#include "cli/cli.h"
#include "report/report.h"

static int run(Invocation *invocation)
{
    uint32_t address = UINT32_MAX;
    const Survey *survey = cli_survey_place(invocation, false, &address);
    if (!survey) {
        return EXIT_FAILED;
    }
    const References *references = references_find(&invocation->arena, survey);
    Text text = {0};
    if (address != UINT32_MAX) {
        report_address_listing(&text, references, address);
        cli_print(&text);
        return EXIT_OK;
    }
    ARRAY_FOR_EACH(region, &survey->regions) {
        report_region_listing(&text, references, region);
        cli_print(&text);
    }
    return EXIT_OK;
}

const Command disasm_command = {
    .name = "disasm",
    .synopsis = "FILE|CONFIG [ADDRESS] [--target NAME]",
    .summary = "List the code, with labels, callees and the data that it uses",
    .help =
        "With ADDRESS, which is hexadecimal or a function's name, only its function is listed.\n\n"
        "  --target NAME  look at this module of a manifest\n\n"
        "example: xenolith disasm default.xex 0x82001000\n",
    .run = run,
};
