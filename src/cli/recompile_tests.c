#include "cli/cli.h"
#include "instruction_tests/test_program.h"

static const char *parse_options(Invocation *invocation, TestSources *sources)
{
    static const struct option known[] = {
        {"asm-dir", required_argument, NULL, 'a'},    {"bin-dir", required_argument, NULL, 'b'},
        {"object-dir", required_argument, NULL, 'j'}, {"output", required_argument, NULL, 'o'},
        {"base", required_argument, NULL, 's'},       {0}};
    const char *output = NULL;
    for (int option; (option = cli_next_option(invocation, "o:", known)) != -1;) {
        if (option == 'a') {
            sources->source_folder = optarg;
        } else if (option == 'b' || option == 'j') {
            sources->has_objects = option == 'j';
            sources->binary_folder = optarg;
        } else if (option == 'o') {
            output = optarg;
        } else {
            char *end;
            unsigned long long base = strtoull(optarg, &end, 16);
            if (*end || base == 0 || base > UINT32_MAX || base % 16) {
                cli_usage_error(invocation, "--base needs a 32-bit address, aligned to 16 bytes");
            }
            sources->base = (uint32_t)base;
        }
    }
    cli_operands(invocation, 0, 0);
    if (!sources->source_folder || !sources->binary_folder || !output) {
        cli_usage_error(invocation,
                        "--asm-dir, --output and one of --bin-dir and --object-dir are needed");
    }
    return output;
}

static bool generate(Invocation *invocation, const TestProgram *tests, const char *folder,
                     uint32_t further_count)
{
    Diagnostics *diagnostics = &invocation->diagnostics;
    Config config = config_for_executable(tests->image.path);
    config.sealed = false; /* Tests set and read every register */
    config.standalone = false;
    config.output_folder = folder;
    const Program *program = analyze(&invocation->arena, &tests->image, &config, diagnostics);
    test_program_locate(tests, diagnostics);
    return cli_report(invocation) && test_program_write(tests, program, further_count, diagnostics);
}

static int run(Invocation *invocation)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    TestSources sources = {.base = 0x82010000};
    const char *output = parse_options(invocation, &sources);
    TestFileArray files = {0};
    TestProgramArray programs = {0};
    if (!test_files_load(arena, &sources, &files, diagnostics) ||
        !test_programs_arrange(arena, &sources, &files, &programs, diagnostics) ||
        !generate(invocation, programs.items, output, programs.count - 1)) {
        return EXIT_FAILED;
    }
    for (uint32_t number = 1; number < programs.count; number++) {
        const TestProgram *program = &programs.items[number];
        const char *folder = test_program_folder(arena, output, number);
        diagnose_note(diagnostics, in_file(program->files.items[0].path),
                      "this code holds its own address, so it is a separate program, in %s",
                      folder);
        if (!generate(invocation, program, folder, 0)) {
            return EXIT_FAILED;
        }
    }
    test_programs_remove_surplus(output, programs.count, diagnostics);
    return EXIT_OK;
}

const Command recompile_tests_command = {
    .name = "recompile-tests",
    .synopsis = "--asm-dir DIR --bin-dir DIR --output DIR",
    .summary = "Turn instruction tests in Xenia's format into a test program",
    .help = "  --asm-dir DIR     holds each NAME.s, with its #_ directives\n"
            "  --bin-dir DIR     holds NAME.bin, the linked code, and NAME.map, from nm\n"
            "  --object-dir DIR  instead: holds NAME.o, from the assembler\n"
            "  -o, --output DIR  where the sources and a CMakeLists.txt go\n"
            "  --base ADDRESS    where the code was linked (default 0x82010000)\n\n"
            "example: xenolith recompile-tests --asm-dir asm --bin-dir bin -o out &&\n"
            "         c++ -O2 -I out out/*.cpp -o ppc_tests && ./ppc_tests\n",
    .run = run,
};
