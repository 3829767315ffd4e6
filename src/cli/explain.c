#include "cli/cli.h"
#include "report/report.h"

static int run(Invocation *invocation)
{
    uint32_t address = 0;
    const Survey *survey = cli_survey_place(invocation, true, &address);
    if (!survey) {
        return EXIT_FAILED;
    }
    Text text = {0};
    report_explanation(&text, survey_explain(&invocation->arena, survey, address));
    report_users(&text, references_find(&invocation->arena, survey), address);
    cli_print(&text);
    return EXIT_OK;
}

const Command explain_command = {
    .name = "explain",
    .synopsis = "FILE|CONFIG ADDRESS [--target NAME]",
    .summary = "Show why an address is a function, a label or data, and what uses it",
    .help = "ADDRESS is hexadecimal or a function's name.\n\n"
            "  --target NAME  look at this module of a manifest\n\n"
            "example: xenolith explain default.xex 0x82001000\n",
    .run = run,
};
