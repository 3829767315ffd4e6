#include "toolchain/host_build.h"

#include <errno.h>
#include <stdatomic.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/parallel.h"
#include "toolchain/override_check.h"

enum { LONGEST_LOG = 4000 };

typedef struct {
    uint32_t rank; /* Large files go first, so that no worker is left with one at the end */
    Language language;
    const char *source, *includes[2], *option;
    const char *fresh, *object; /* Where the compiler writes, and where the result is kept */
    const char *log;
    bool failed;
} Job;

typedef struct {
    const HostBuild *build;
    Arena arena;
    Diagnostics *diagnostics;
    HostCompiler compilers[2]; /* By language; empty until one is needed */
    StringArray objects;
    ARRAY(Job) jobs;
    atomic_uint done;
    atomic_bool failed;
} Builder;

/* Sources that see the same headers. */
typedef struct {
    const char *includes[2];
    uint64_t headers; /* A digest of them all */
    bool is_cached;
    const char *option; /* May be null */
} Group;

Language host_source_language(const char *path)
{
    return string_matches(path, "*.c") ? LANGUAGE_C : LANGUAGE_CPP;
}

/* Of those below `root`, but not below `skipped`, whose names match the pattern. */
static bool digest_files(Builder *builder, const char *root, const char *skipped,
                         const char *pattern, uint64_t *digest)
{
    Arena arena = {0};
    StringArray pending = {0};
    ARRAY_PUSH(&arena, &pending, root);
    bool read = true;
    while (read && pending.count) {
        const char *path = ARRAY_POP(&pending);
        StringArray names = {0};
        if (path_is_folder(path) && strcmp(path, skipped) != 0) {
            read = folder_list(&arena, path, &names, builder->diagnostics);
        } else if (string_matches(path, pattern)) {
            read = file_digest(path, digest, builder->diagnostics);
        }
        ARRAY_FOR_EACH(name, &names) {
            ARRAY_PUSH(&arena, &pending, path_join(&arena, path, *name));
        }
    }
    arena_free(&arena);
    return read;
}

static bool add_source(Builder *builder, const Group *group, const char *source)
{
    Arena *arena = &builder->arena, scratch = {0};
    Job job = {.language = host_source_language(source),
               .source = source,
               .includes = {group->includes[0], group->includes[1]},
               .option = group->option};
    HostCompiler *compiler = &builder->compilers[job.language];
    Bytes contents;
    if ((!compiler->command.count &&
         !host_compiler_find(arena, job.language, compiler, builder->diagnostics)) ||
        !file_read(&scratch, source, &contents, builder->diagnostics)) {
        arena_free(&scratch);
        return false;
    }
    if (builder->build->omits_lines && strcmp(ARRAY_LAST(&compiler->command), "-g0") != 0) {
        ARRAY_PUSH(arena, &compiler->command, "-g0");
    }
    uint64_t seed = group->headers ^ compiler->identity ^ builder->build->omits_lines ^
                    (job.option ? XXH3_64bits(job.option, strlen(job.option)) : 0);
    XXH128_hash_t key = XXH3_128bits_withSeed(contents.data, contents.size, seed);
    arena_free(&scratch);

    job.rank = ~(uint32_t)contents.size;
    /* The compilers of a killed run may still be writing to this folder. */
    job.fresh = arena_format(arena, "%s/%u.%u.o", builder->build->folder, system_process_number(),
                             builder->objects.count);
    job.log = arena_format(arena, "%s.log", job.fresh);
    job.object = group->is_cached
                     ? arena_format(arena, "%s/%016llx%016llx.o", builder->build->cache.objects,
                                    (unsigned long long)key.high64, (unsigned long long)key.low64)
                     : job.fresh;
    ARRAY_PUSH(arena, &builder->objects, job.object);
    if (!group->is_cached || !cache_holds(job.object)) {
        ARRAY_PUSH(arena, &builder->jobs, job);
    }
    return true;
}

static bool add_folder(Builder *builder, const Group *group, const char *folder)
{
    StringArray names = {0};
    bool added = folder_list(&builder->arena, folder, &names, builder->diagnostics);
    ARRAY_FOR_EACH(name, &names) {
        if (added && string_matches(*name, "*.c|*.cpp")) {
            added = add_source(builder, group, path_join(&builder->arena, folder, *name));
        }
    }
    return added;
}

/* The library has a folder for each subject. Those of host/ are compiled as part of host.c. */
static bool add_library(Builder *builder, const Group *group, const char *folder)
{
    StringArray names = {0};
    bool added = add_folder(builder, group, folder) &&
                 folder_list(&builder->arena, folder, &names, builder->diagnostics);
    ARRAY_FOR_EACH(name, &names) {
        const char *path = path_join(&builder->arena, folder, *name);
        if (added && path_is_folder(path) && strcmp(*name, "host") != 0) {
            added = add_folder(builder, group, path);
        }
    }
    return added;
}

static bool plan(Builder *builder)
{
    Arena *arena = &builder->arena;
    const char *folder = builder->build->folder, *runtime = path_join(arena, folder, "runtime");
    const char *standalone = path_join(arena, runtime, "standalone");
    Group generated = {
        {folder, folder}, .is_cached = true, .option = builder->build->generated_option};
    Group library = {{path_join(arena, runtime, "include"), standalone}, .is_cached = true};
    Group host = {{folder, library.includes[0]}, .is_cached = false};
    bool planned = digest_files(builder, folder, runtime, "*.h", &generated.headers) &&
                   digest_files(builder, runtime, "", "*.h", &library.headers) &&
                   digest_files(builder, path_join(arena, runtime, "library/host"), "", "*.c",
                                &library.headers) &&
                   add_folder(builder, &generated, folder) &&
                   add_library(builder, &library, path_join(arena, runtime, "library")) &&
                   add_folder(builder, &library, standalone);
    ARRAY_FOR_EACH(module, &builder->build->module_folders) {
        /* Two modules may have the same file with other headers beside it. */
        Group group = {{*module, path_join(arena, *module, "runtime/standalone")},
                       .is_cached = true};
        planned = planned && digest_files(builder, *module, "", "*.h", &group.headers) &&
                  add_folder(builder, &group, *module) &&
                  add_folder(builder, &group, group.includes[1]);
    }
    ARRAY_FOR_EACH(source, &builder->build->host_sources) {
        bool is_cpp = host_source_language(*source) == LANGUAGE_CPP;
        host.option = is_cpp ? builder->build->host_cpp_option : NULL;
        planned = planned && add_source(builder, &host, *source);
    }
    ARRAY_SORT(&builder->jobs, array_compare_keys);
    return planned;
}

static void compile(void *context, uint32_t index, uint32_t worker)
{
    (void)worker;
    Builder *builder = context;
    Job *job = &builder->jobs.items[index];
    if (builder->failed) {
        return;
    }
    const char *const arguments[] = {
        "-I",       job->includes[0], "-I", job->includes[1], "-c", job->source, "-o",
        job->fresh, job->option,      NULL};
    /* Windows will not replace an object that another run has made and is reading. */
    job->failed = !host_compiler_run(&builder->compilers[job->language], arguments, job->log) ||
                  !(system_rename(job->fresh, job->object) || path_exists(job->object));
    if (job->failed) {
        builder->failed = true;
    } else if (builder->build->report_progress) {
        builder->build->report_progress(++builder->done, builder->jobs.count);
    }
}

static void report_failure(Builder *builder, const char *file, const HostCompiler *compiler,
                           const char *log)
{
    Bytes messages = {(const uint8_t *)"", 0};
    file_read(&builder->arena, log, &messages, builder->diagnostics);
    diagnose_error(builder->diagnostics, in_file(file), "%s failed\n%.*s",
                   compiler->command.items[0], (int)MINIMUM(messages.size, LONGEST_LOG),
                   (const char *)messages.data);
}

static bool compile_all(Builder *builder)
{
    parallel_for(builder->jobs.count, compile, builder);
    ARRAY_FOR_EACH(job, &builder->jobs) {
        if (job->failed) {
            report_failure(builder, job->source, &builder->compilers[job->language], job->log);
            break;
        }
    }
    return !builder->failed;
}

/* The objects of host code are the last. */
static bool check_overrides(const Builder *builder)
{
    uint32_t first = builder->objects.count - builder->build->host_sources.count;
    return override_check(builder->build, builder->objects.items + first, builder->diagnostics);
}

/* A title has more objects than a Windows command line holds. */
static bool write_object_list(Builder *builder, const char *path)
{
    Text text = {0};
    ARRAY_FOR_EACH(object, &builder->objects) {
        text_append(&text, "\"");
        for (const char *at = *object; *at; at++) {
            text_append(&text, *at == '"' || *at == '\\' ? "\\" : "");
            text_append_char(&text, *at);
        }
        text_append(&text, "\"\n");
    }
    bool written = file_write(path, text.data, text.length, builder->diagnostics);
    text_free(&text);
    return written;
}

/* The program appears whole or not at all, and one that is running is not disturbed. */
static bool link_program(Builder *builder)
{
    const HostBuild *build = builder->build;
    const char *fresh = path_join(&builder->arena, build->folder, "program" SYSTEM_PROGRAM_SUFFIX);
    const char *log = path_join(&builder->arena, build->folder, "link.log");
    const char *list = path_join(&builder->arena, build->folder, "objects.txt");
    if (!write_object_list(builder, list)) {
        return false;
    }
    const char *const options[] = {arena_format(&builder->arena, "@%s", list), "-o", fresh,
                                   SYSTEM_IS_WINDOWS ? "-static" : "-lm", NULL};
    bool has_cpp = builder->compilers[LANGUAGE_CPP].command.count;
    const HostCompiler *linker = &builder->compilers[has_cpp ? LANGUAGE_CPP : LANGUAGE_C];
    if (!host_compiler_run(linker, options, log)) {
        report_failure(builder, fresh, linker, log);
        return false;
    }
    if (!system_replace_program(fresh, build->program)) {
        diagnose_error(builder->diagnostics, in_file(build->program), "cannot write: %s",
                       strerror(errno));
        return false;
    }
    return true;
}

bool host_build(const HostBuild *build, Diagnostics *diagnostics)
{
    Builder builder = {.build = build, .diagnostics = diagnostics};
    bool built = folder_create(build->cache.objects, diagnostics) &&
                 folder_create(path_folder(&builder.arena, build->program), diagnostics) &&
                 plan(&builder) && compile_all(&builder) && check_overrides(&builder) &&
                 link_program(&builder);
    arena_free(&builder.arena);
    cache_prune(&build->cache);
    return built;
}
