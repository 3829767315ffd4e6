#include "base/file.h"
#include "cli/cli.h"

static int run(Invocation *invocation)
{
    const char *output = cli_output_option(invocation);
    const char *path = cli_operands(invocation, 1, 1)[0];
    const Image *image = image_load(&invocation->arena, path, &invocation->diagnostics);
    return image && cli_spares_input(invocation, output, path) &&
                   file_write(output, image->memory, image->size, &invocation->diagnostics)
               ? EXIT_OK
               : EXIT_FAILED;
}

const Command unpack_command = {
    .name = "unpack",
    .synopsis = "FILE -o OUT",
    .summary = "Write the image that an executable loads",
    .help = "The first byte is the one at the base address. Imports are not yet bound.\n\n"
            "  -o, --output OUT  the file to write\n\n"
            "example: xenolith unpack default.xex -o default.bin\n",
    .run = run,
};
