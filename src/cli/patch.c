#include "base/file.h"
#include "cli/cli.h"
#include "image/update.h"

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    const char *output = cli_output_option(invocation);
    char **inputs = cli_operands(invocation, 2, 2);
    Bytes updated;
    bool done = cli_spares_input(invocation, output, inputs[0]) &&
                cli_spares_input(invocation, output, inputs[1]) &&
                update_apply(arena, inputs[0], inputs[1], &updated, diagnostics) &&
                image_parse(arena, inputs[1], updated, diagnostics) &&
                file_write(output, updated.data, updated.size, diagnostics);
    return done ? EXIT_OK : EXIT_FAILED;
}

const Command patch_command = {
    .name = "patch",
    .synopsis = "BASE UPDATE -o OUT",
    .summary = "Apply a title update",
    .help = "BASE is the executable as it was released. OUT is a plain, unencrypted XEX.\n\n"
            "  -o, --output OUT  the file to write\n\n"
            "example: xenolith patch default.xex default.xexp -o default_patched.xex\n",
    .run = run,
};
