/* Builds a title's functions twice into one program in the cache, and shows what that reports. */
#include "verify/verify.h"
#include "base/file.h"
#include "base/system.h"
#include "cli/cli.h"
#include "profile/profile.h"
#include "toolchain/host_build.h"

typedef struct {
    PassSelection passes;
    const char *target;
    uint32_t level, patience;
    int32_t state; /* -1 for all */
    bool is_verbose;
    Text command; /* What repeats this run, but for the state and the functions */
} Request;

static void append_word(Text *command, const char *prefix, const char *word)
{
    bool is_plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                       "0123456789_-+.,/@")];
    if (SYSTEM_IS_WINDOWS && !is_plain) { /* No file name there has a quotation mark. */
        text_format(command, " %s\"%s\"", prefix, word);
        return;
    }
    text_format(command, " %s%s", prefix, is_plain ? "" : "'");
    for (; *word; word++) {
        text_append_bytes(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    }
    text_append(command, is_plain ? "" : "'");
}

static void read_options(Invocation *invocation, Request *request)
{
    static const struct option known[] = {{"passes", required_argument, NULL, 'p'},
                                          {"states", required_argument, NULL, 'n'},
                                          {"state", required_argument, NULL, 's'},
                                          {"optimize", required_argument, NULL, 'O'},
                                          {"target", required_argument, NULL, 't'},
                                          {"profile", required_argument, NULL, OPTION_PROFILE},
                                          {"verbose", no_argument, NULL, 'v'},
                                          {0}};
    for (int option; (option = cli_next_option(invocation, "O:v", known)) != -1;) {
        if (option == 'n') {
            request->patience = cli_number(invocation, 1, 999999);
        } else if (option == 's') {
            request->state = (int32_t)cli_number(invocation, 0, 999999999);
        } else if (option == 'v') {
            request->is_verbose = true;
        } else if (option == 't') {
            request->target = optarg;
            append_word(&request->command, "--target=", optarg);
        } else if (cli_take_profile_option(invocation, option)) {
            append_word(&request->command, "--profile=", optarg);
        } else if (option == 'O') {
            request->level = cli_number(invocation, 0, 3);
            append_word(&request->command, "-O", optarg);
        } else if (passes_parse(&invocation->arena, &request->passes, optarg)) {
            append_word(&request->command, "--passes=", optarg);
        } else {
            cli_usage_error(invocation, "'%s' is no list of passes; --help shows the form", optarg);
        }
    }
}

static bool select_range(Invocation *invocation, const Program *program, const char *word,
                         bool *selected)
{
    char *rest = arena_string(&invocation->arena, word);
    uint32_t first = 0, last = UINT32_MAX;
    if (*word && !cli_find_place(invocation, program, string_split(&rest, "-"), &first)) {
        return false;
    }
    if (*word && !rest) {
        last = first;
    } else if (*word && !string_to_address(rest, &last)) {
        cli_usage_error(invocation, "'%s' is not a hexadecimal address", rest);
    }
    bool found = false;
    ARRAY_FOR_EACH(function, &program->functions) {
        if (function->address >= first && function->address <= last &&
            function->kind != FUNCTION_IMPORT) {
            found = selected[function - program->functions.items] = true;
        }
    }
    if (!found) {
        diagnose_error(&invocation->diagnostics, in_file(program->image->path),
                       "no function to verify starts %s%s", *word ? "at " : "anywhere", word);
    }
    return found;
}

/* Null after an error. */
static const bool *select_functions(Invocation *invocation, const Program *program, char **ranges)
{
    bool *selected = ARENA_NEW(&invocation->arena, bool, program->functions.count);
    bool found = *ranges || select_range(invocation, program, "", selected);
    for (; found && *ranges; ranges++) {
        found = select_range(invocation, program, *ranges, selected);
    }
    return found ? selected : NULL;
}

static void show_progress(uint32_t done, uint32_t count)
{
    cli_show_progress(done == count ? "comparing" : "compiling", done, done == count ? 0 : count);
}

static bool compare(Invocation *invocation, const Request *request, const HostBuild *build)
{
    Arena *arena = &invocation->arena;
    HostCompiler runner = {0};
    ARRAY_PUSH(arena, &runner.command, build->program);
    const char *const arguments[] = {path_join(arena, build->folder, VERIFY_IMAGE_NAME),
                                     arena_format(arena, "%u", request->patience),
                                     arena_format(arena, "%d", request->state),
                                     request->is_verbose ? "1" : "0",
                                     request->command.data,
                                     NULL};
    const char *log = path_join(arena, build->folder, "report.txt");
    bool agrees = host_compiler_run(&runner, arguments, log);
    Bytes report;
    if (!file_read(arena, log, &report, &invocation->diagnostics) || !cli_report(invocation)) {
        return false;
    }
    Text text = {0};
    text_append_bytes(&text, report.data, report.size);
    cli_print(&text);
    if (!agrees && !strstr((const char *)report.data, "to repeat:")) {
        diagnose_error(&invocation->diagnostics, (Location){0}, "the comparison did not finish");
    } else if (!agrees) {
        diagnose_error(&invocation->diagnostics, (Location){0},
                       "optimised code differs from unoptimised code");
        diagnose_hint(&invocation->diagnostics,
                      "repeat it with --passes=-NAME for each pass that --help lists, to find one "
                      "that cures it; then narrow --passes=-NAME@FIRST-LAST down to a function, "
                      "and give codegen the same option");
    }
    return agrees;
}

/* The sources stay behind if they do not compile, since the messages refer to them. */
static bool build_and_compare(Invocation *invocation, const Request *request,
                              const Program *program, const bool *selected)
{
    Arena *arena = &invocation->arena;
    Diagnostics *diagnostics = &invocation->diagnostics;
    Cache cache;
    if (!cache_find(arena, &cache, diagnostics)) {
        return false;
    }
    const char *folder = cache_create_folder(arena, &cache, diagnostics);
    if (!folder) {
        return false;
    }
    HostBuild build = {.folder = folder,
                       .cache = cache,
                       .program = path_join(arena, folder, "runner" SYSTEM_PROGRAM_SUFFIX),
                       .generated_option = arena_format(arena, "-O%u", request->level),
                       .omits_lines = true,
                       .report_progress = show_progress};
    bool written = verify_write(program, &request->passes, selected, folder, diagnostics);
    if (written && !host_build(&build, diagnostics)) {
        return false;
    }
    bool agrees = written && compare(invocation, request, &build);
    folder_remove(folder);
    return agrees;
}

static bool verify(Invocation *invocation, Request *request)
{
    text_append(&request->command, "xenolith verify");
    read_options(invocation, request);
    char **operands = cli_operands(invocation, 1, invocation->argument_count);
    append_word(&request->command, "", operands[0]);
    /* A site that analysis cannot explain is a dead end in both builds, as with --force. */
    Diagnostics problems = {0};
    const Program *program = cli_inspect(invocation, operands[0], request->target, &problems);
    cli_mention_problems(invocation, operands[0], &problems);
    program =
        program ? profile_attach(&invocation->arena, program, &invocation->diagnostics) : NULL;
    const bool *selected = program ? select_functions(invocation, program, operands + 1) : NULL;
    return selected && cli_report(invocation) &&
           build_and_compare(invocation, request, program, selected);
}

static int run(Invocation *invocation)
{
    Request request = {.patience = 40, .state = -1};
    bool agrees = verify(invocation, &request);
    text_free(&request.command);
    return agrees ? EXIT_OK : EXIT_FAILED;
}

#define PASS(id, name, description) "      " name ": " description "\n"
const Command verify_command = {
    .name = "verify",
    .synopsis = "FILE|CONFIG [FUNCTION|FIRST-LAST...] [OPTION...]",
    .summary = "Run functions optimised and unoptimised on the same states, and compare",
    .help = "Builds with CC and CFLAGS, and keeps the objects under XDG_CACHE_HOME. Exits with 1\n"
            "if there is a difference.\n\n"
            "  --states N         leave a function after N states that reach no new code (40)\n"
            "  --state N          run only the state of that number\n"
            "  -O, --optimize N   the host compiler's level, from 0 (the default) to 3\n"
            "  --target NAME      the module to verify\n"
            "  --profile FILE     optimise by this profile, in place of the configured one\n"
            "  -v, --verbose      list every difference, and the functions not compared\n"
            "  --passes LIST      switch optimisations off: 'none' or '-NAME', separated by\n"
            "                     commas, each with '@FIRST-LAST' for only those "
            "functions\n" FOR_EACH_PASS(
                PASS) "\nexample: xenolith verify default.xex 82100000-821FFFFF --passes=-slots\n",
    .run = run,
};
