#include "toolchain/host_compiler.h"

#include <xxhash.h>

#include "base/path.h"
#include "base/string.h"
#include "base/system.h"

/* By which a crash report names the guest's instructions. */
#define LINE_TABLES "-g1 -gno-column-info"

static void append_pieces(Arena *arena, StringArray *pieces, const char *text,
                          const char *separators)
{
    char *rest = text ? arena_string(arena, text) : NULL;
    for (const char *piece; (piece = string_next_word(&rest, separators));) {
        ARRAY_PUSH(arena, pieces, piece);
    }
}

/* Null if it is none. Windows users leave the suffix out. */
static const char *as_program(Arena *arena, const char *path)
{
    if (!system_status(path).is_program) {
        path = arena_format(arena, "%s" SYSTEM_PROGRAM_SUFFIX, path);
    }
    return system_status(path).is_program ? path : NULL;
}

const char *host_find_program(Arena *arena, const char *name)
{
    if (path_name(name) != name) {
        return as_program(arena, name);
    }
    StringArray folders = {0};
    const char *search_path = getenv("PATH"), *program = NULL;
    append_pieces(arena, &folders, search_path ? search_path : "/usr/bin:/bin",
                  SYSTEM_PATH_LIST_SEPARATOR);
    ARRAY_FOR_EACH(folder, &folders) {
        program = program ? program : as_program(arena, path_join(arena, *folder, name));
    }
    return program;
}

/* Not -march=native, which would tie a cached program to one machine without changing its key. */
const char *host_processor_option(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        return "-march=x86-64-v3";
    }
    if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt")) {
        return "-march=x86-64-v2";
    }
#endif
    return "";
}

static uint64_t identify(const StringArray *command)
{
    FileStatus status = system_status(command->items[0]);
    const uint64_t version[] = {status.size, status.time_written};
    uint64_t identity = XXH3_64bits(version, sizeof version);
    ARRAY_FOR_EACH(word, command) {
        identity = XXH3_64bits_withSeed(*word, strlen(*word), identity);
    }
    return identity;
}

bool host_compiler_find(Arena *arena, Language language, HostCompiler *compiler,
                        Diagnostics *diagnostics)
{
    static const struct {
        const char *variable, *options_variable, *usual, *standard;
    } languages[] = {
        [LANGUAGE_C] = {"CC", "CFLAGS", "clang-19 clang cc gcc", "-std=gnu17"},
        [LANGUAGE_CPP] = {"CXX", "CXXFLAGS", "clang++-19 clang++ c++ g++", "-std=gnu++17"},
    };
    const char *variable = languages[language].variable, *chosen = getenv(variable);
    StringArray command = {0}, candidates = {0};
    append_pieces(arena, &command, chosen, chosen && as_program(arena, chosen) ? "" : " \t");
    append_pieces(arena, &candidates, command.count ? command.items[0] : languages[language].usual,
                  command.count ? "" : " ");
    const char *program = NULL;
    ARRAY_FOR_EACH(candidate, &candidates) {
        program = program ? program : host_find_program(arena, *candidate);
    }
    if (!program) {
        diagnose_error(diagnostics, (Location){0}, "cannot find a compiler; looked for %s",
                       command.count ? command.items[0] : languages[language].usual);
        diagnose_hint(diagnostics, "install Clang or GCC, or set %s to one", variable);
        return false;
    }
    *compiler = (HostCompiler){0};
    ARRAY_PUSH(arena, &compiler->command, program);
    for (uint32_t index = 1; index < command.count; index++) {
        ARRAY_PUSH(arena, &compiler->command, command.items[index]);
    }
    const char *const options[] = {
        languages[language].standard, SYSTEM_IS_WINDOWS ? "-O2" : "-O2 -pthread " LINE_TABLES,
        host_processor_option(), getenv(languages[language].options_variable)};
    for (size_t index = 0; index < COUNT_OF(options); index++) {
        append_pieces(arena, &compiler->command, options[index], " \t");
    }
    compiler->identity = identify(&compiler->command);
    return true;
}

bool host_compiler_run(const HostCompiler *compiler, const char *const *arguments, const char *log)
{
    Arena arena = {0};
    StringArray words = {0};
    ARRAY_FOR_EACH(word, &compiler->command) {
        ARRAY_PUSH(&arena, &words, *word);
    }
    do {
        ARRAY_PUSH(&arena, &words, *arguments);
    } while (*arguments++);
    bool succeeded = system_run(words.items, log);
    arena_free(&arena);
    return succeeded;
}
