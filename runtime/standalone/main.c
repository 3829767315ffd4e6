/* The main function of a recompiled program that runs on the headless runtime. */
#include "../library/host/host.h"

#include <stdio.h>

#ifndef XENOLITH_GAME_FOLDER
#define XENOLITH_GAME_FOLDER "."
#endif

/* Defined by image.c, which is generated. */
extern const uint8_t xenolith_image[], xenolith_image_end[];
extern const uint8_t xenolith_xex_header[], xenolith_xex_header_end[];
extern const XenolithModuleImage xenolith_module_images[];

static const char options_help[] =
    "  --game-folder DIR    what the guest reads as game:\\ (default: " XENOLITH_GAME_FOLDER ")\n"
    "  --write-folder DIR   where the files it writes go (default: xenolith-output)\n"
    "  --command-line TEXT  the guest's command line\n"
    "  --trace-imports      list kernel calls on standard error\n";

static int print_usage(FILE *stream, const char *program, int status)
{
    fprintf(stream, "usage: %s [OPTION...]\n%s", program, options_help);
    return status;
}

/* Takes `NAME VALUE` or `NAME=VALUE`, and leaves `*cursor` at the last word of it. */
static bool read_value(char ***cursor, const char *name, const char **value)
{
    const char *word = **cursor;
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0 || (word[length] ? word[length] != '=' : !(*cursor)[1])) {
        return false;
    }
    *value = word[length] ? word + length + 1 : *++*cursor;
    return true;
}

int main(int argument_count, char **arguments)
{
    arguments = xl_host_arguments(&argument_count, arguments);
    XenolithOptions options = {
        .image = xenolith_image,
        .image_size = (uintptr_t)xenolith_image_end - (uintptr_t)xenolith_image,
        .xex_header = xenolith_xex_header,
        .xex_header_size = (uintptr_t)xenolith_xex_header_end - (uintptr_t)xenolith_xex_header,
        .game_folder = XENOLITH_GAME_FOLDER,
        .write_folder = "xenolith-output",
        .module_images = xenolith_module_images,
    };
    for (char **word = arguments + 1; word < arguments + argument_count; word++) {
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            return print_usage(stdout, arguments[0], 0);
        }
        if (strcmp(*word, "--trace-imports") == 0) {
            options.trace_imports = true;
        } else if (!read_value(&word, "--game-folder", &options.game_folder) &&
                   !read_value(&word, "--write-folder", &options.write_folder) &&
                   !read_value(&word, "--command-line", &options.command_line)) {
            fprintf(stderr, "%s: '%s' is no option, or lacks its value\n", arguments[0], *word);
            return print_usage(stderr, arguments[0], 2);
        }
    }
    xenolith_start(&options);
    xenolith_run();
}
