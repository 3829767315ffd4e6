/* The main function of a recompiled program that runs on the headless runtime. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "xenolith/runtime.h"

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

int main(int argument_count, char **arguments)
{
    static const struct option known[] = {
        {"game-folder", required_argument, NULL, 'g'},
        {"write-folder", required_argument, NULL, 'w'},
        {"command-line", required_argument, NULL, 'c'},
        {"trace-imports", no_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    XenolithOptions options = {
        .image = xenolith_image,
        .image_size = (uintptr_t)xenolith_image_end - (uintptr_t)xenolith_image,
        .xex_header = xenolith_xex_header,
        .xex_header_size = (uintptr_t)xenolith_xex_header_end - (uintptr_t)xenolith_xex_header,
        .game_folder = XENOLITH_GAME_FOLDER,
        .write_folder = "xenolith-output",
        .module_images = xenolith_module_images,
    };
    for (int option; (option = getopt_long(argument_count, arguments, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'g':
            options.game_folder = optarg;
            break;
        case 'w':
            options.write_folder = optarg;
            break;
        case 'c':
            options.command_line = optarg;
            break;
        case 't':
            options.trace_imports = true;
            break;
        case 'h':
            return print_usage(stdout, arguments[0], 0);
        default:
            return print_usage(stderr, arguments[0], 2);
        }
    }
    if (optind < argument_count) {
        return print_usage(stderr, arguments[0], 2);
    }
    xenolith_start(&options);
    xenolith_run();
}
