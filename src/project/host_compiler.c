#include "project/host_compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"

static void append_pieces(Arena *arena, StringArray *pieces, const char *text,
                          const char *separators)
{
    while (text && *(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        ARRAY_PUSH(arena, pieces, arena_substring(arena, text, length));
        text += length;
    }
}

static bool is_program(const char *path)
{
    return access(path, X_OK) == 0 && !path_is_folder(path);
}

/* Null if there is none. */
static const char *find_program(Arena *arena, const char *name)
{
    if (strchr(name, '/')) {
        return is_program(name) ? name : NULL;
    }
    StringArray folders = {0};
    const char *search_path = getenv("PATH");
    append_pieces(arena, &folders, search_path ? search_path : "/usr/bin:/bin", ":");
    ARRAY_FOR_EACH(folder, &folders) {
        const char *path = path_join(arena, *folder, name);
        if (is_program(path)) {
            return path;
        }
    }
    return NULL;
}

/* Not -march=native, which would tie a cached program to one machine without changing its key. */
static const char *processor_option(void)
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
    struct stat status = {0};
    stat(command->items[0], &status);
    const int64_t version[] = {status.st_size, status.st_mtime};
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
        [LANGUAGE_C] = {"CC", "CFLAGS", "clang-19 clang cc", "-std=gnu17"},
        [LANGUAGE_CPP] = {"CXX", "CXXFLAGS", "clang++-19 clang++ c++", "-std=gnu++17"},
    };
    const char *variable = languages[language].variable, *chosen = getenv(variable);
    StringArray command = {0}, candidates = {0};
    append_pieces(arena, &command, chosen, chosen && is_program(chosen) ? "" : " \t");
    append_pieces(arena, &candidates, command.count ? command.items[0] : languages[language].usual,
                  command.count ? "" : " ");
    const char *program = NULL;
    ARRAY_FOR_EACH(candidate, &candidates) {
        program = program ? program : find_program(arena, *candidate);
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
    const char *const options[] = {languages[language].standard, "-O2 -pthread", processor_option(),
                                   getenv(languages[language].options_variable)};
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

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, words.items[0], &actions, NULL, (char **)words.items, environ) == 0) {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    }
    posix_spawn_file_actions_destroy(&actions);
    arena_free(&arena);
    return status == 0;
}
