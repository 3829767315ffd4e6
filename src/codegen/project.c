#include "codegen/project.h"

#include "codegen/fingerprint.h"
#include "codegen/functions.h"
#include "codegen/recording.h"
#include "profile/profile.h"
#include "target/build_files.h"
#include "target/common_files.h"
#include "target/function_tables.h"
#include "target/host_guards.h"
#include "target/host_points.h"
#include "target/listing_files.h"
#include "target/name_check.h"

static const Target *target_of(const Config *config)
{
    return config->runtime == RUNTIME_REXGLUE ? &rexglue_target : &xenolith_target;
}

static void report_activity(const GenerateOptions *options, const char *activity)
{
    if (options->report_progress) {
        options->report_progress(activity, 0, 0);
    }
}

static bool load_images(Arena *arena, const ConfigProject *project, Title *title,
                        Diagnostics *diagnostics)
{
    const Image **images = ARENA_NEW(arena, const Image *, title->count);
    bool loaded = true;
    ARRAY_FOR_EACH(binary, title) {
        binary->image = config_load_image(arena, binary->config, &binary->patched, diagnostics);
        images[binary - title->items] = binary->image;
        loaded &= binary->image != NULL;
    }
    if (loaded) {
        config_check_shared(project, images, diagnostics);
        place_function_tables(title, diagnostics);
    }
    return loaded;
}

/* The entry point is always wanted. */
static bool *find_wanted(Arena *arena, const ConfigProject *project, const GenerateOptions *options,
                         Diagnostics *diagnostics)
{
    bool *wanted = ARENA_NEW(arena, bool, project->binaries.count);
    for (uint32_t index = 0; index < project->binaries.count; index++) {
        wanted[index] = index == 0 || options->targets.count == 0;
    }
    ARRAY_FOR_EACH(name, &options->targets) {
        const Config *config = config_find_target(project, *name, diagnostics);
        if (config) {
            wanted[config - project->binaries.items] = true;
        }
    }
    return wanted;
}

static bool is_up_to_date(const Binary *binary, const GenerateOptions *options)
{
    return !options->ignore_stamp && !options->force && !options->dump &&
           stamp_is_current(binary->config->output_folder, binary->fingerprint);
}

static void check_table_fits(const Binary *binary, Diagnostics *diagnostics)
{
    const Image *image = binary->image;
    TableLayout layout = common_table_layout(binary);
    if (!binary->moved_table &&
        (uint64_t)image->base + layout.image_size + 2ULL * layout.code_size > 1ULL << 32) {
        diagnose_error(diagnostics, in_file(image->path),
                       "the image at 0x%08X leaves no room below 4 GiB for its function table, "
                       "which follows it and is twice the size of its code",
                       image->base);
    }
}

static void analyze_binary(Arena *arena, const Title *title, Binary *binary,
                           const GenerateOptions *options, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    const Config *config = config_for_image(arena, binary->config, binary->image, diagnostics);
    check_table_fits(binary, diagnostics);
    if (diagnostics_error_count(diagnostics) != earlier_errors) {
        return;
    }
    report_activity(options, "analysing");
    Diagnostics problems = {0};
    binary->program = analyze(arena, binary->image, config, &problems);
    binary->program = target_of(config)->name_functions(arena, title, binary);
    binary->program = profile_attach(arena, binary->program, diagnostics);
    check_host_points(binary->program, &problems);
    if (options->force) {
        diagnostics_forgive(&problems);
    }
    diagnostics_move(diagnostics, &problems);
    check_names(binary->program, diagnostics);
}

bool project_analyze(Arena *arena, const ConfigProject *project, const GenerateOptions *options,
                     Title *title, Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    *title = (Title){0};
    ARRAY_FOR_EACH(config, &project->binaries) {
        ARRAY_PUSH(arena, title, (Binary){.config = config});
        config_check_supported(config, diagnostics);
    }
    const bool *wanted = find_wanted(arena, project, options, diagnostics);
    fingerprint_title(title, options);
    /* One binary on its own need not even be unpacked to be found up to date. */
    bool loads_first = title->count > 1 || project->binaries.items->patched_path;
    if (diagnostics_error_count(diagnostics) != earlier_errors ||
        (loads_first && !load_images(arena, project, title, diagnostics))) {
        return false;
    }
    if (title->count > 1) {
        fingerprint_layout(title);
    }
    ARRAY_FOR_EACH(binary, title) {
        if (wanted[binary - title->items] && !is_up_to_date(binary, options) &&
            (loads_first || load_images(arena, project, title, diagnostics))) {
            analyze_binary(arena, title, binary, options, diagnostics);
        }
    }
    if (diagnostics_error_count(diagnostics) == earlier_errors) {
        check_names_of_modules(title, diagnostics);
    }
    /* A forced run has already warned of a missing name, and goes on whatever this finds. */
    if (diagnostics_error_count(diagnostics) == earlier_errors && !options->force) {
        check_title_names(title, diagnostics);
    }
    return diagnostics_error_count(diagnostics) == earlier_errors;
}

/* Most edits of host code leave the guest's as it is, and translating is the long step. */
static void write_code(Output *output, const Binary *binary, const GenerateOptions *options)
{
    uint64_t fingerprint = binary->code_fingerprint ? fingerprint_code(binary) : 0;
    uint32_t first_file = output->files.count;
    if (fingerprint && !options->ignore_stamp && !options->dump &&
        output_keep_code(output, fingerprint)) {
        diagnose_note(&output->diagnostics, in_file(output->folder),
                      "the guest's code is as it was");
    } else {
        report_activity(options, "summarising");
        functions_write(output, binary->program, target_of(binary->config), options);
        listing_files_write(output, binary->program);
    }
    if (fingerprint) {
        output_stamp_code(output, first_file, fingerprint);
    }
}

void project_write_binary(Output *output, const Title *title, const Binary *binary,
                          const GenerateOptions *options)
{
    target_of(binary->config)->write_interface(output, title, binary);
    host_guards_write(output, title, binary);
    write_code(output, binary, options);
    recording_write_recorder(output, title, binary);
    build_files_write(output, title, binary);
    output_seal(output);
}

typedef struct {
    FileStatus status;
    const Binary *binary;
} Folder;

typedef ARRAY(Folder) FolderArray;

static int compare_folders(const void *left, const void *right)
{
    const FileStatus *first = &((const Folder *)left)->status;
    return memcmp(first->identity, ((const Folder *)right)->status.identity,
                  sizeof first->identity);
}

/* Every run locks folders in one order, so no two wait for each other. Only once they exist does it
 * show whether a link or the letter case makes two of them one. */
static bool order_folders(Arena *arena, const Title *title, FolderArray *folders,
                          Diagnostics *diagnostics)
{
    ARRAY_FOR_EACH(binary, title) {
        if (binary->program && !output_create_folder(binary->config->output_folder, diagnostics)) {
            return false;
        }
    }
    ARRAY_FOR_EACH(binary, title) {
        Folder folder = {system_status(binary->config->output_folder), binary};
        if (folder.status.kind == FILE_KIND_FOLDER) {
            ARRAY_PUSH(arena, folders, folder);
        }
    }
    ARRAY_SORT(folders, compare_folders);
    ARRAY_FOR_EACH(folder, folders) {
        if (folder != folders->items && compare_folders(folder - 1, folder) == 0) {
            const Config *config = folder->binary->config;
            diagnose_error(diagnostics, config_locate_path(config, config->output_folder),
                           "%s and %s are one folder", folder[-1].binary->config->output_folder,
                           config->output_folder);
            diagnose_hint(diagnostics, "each binary needs its own 'out_directory_path'");
            return false;
        }
    }
    return true;
}

bool project_write(const Title *title, const GenerateOptions *options, OutputCounts *counts,
                   Diagnostics *diagnostics)
{
    uint32_t earlier_errors = diagnostics_error_count(diagnostics);
    Arena arena = {0};
    FolderArray folders = {0};
    if (!order_folders(&arena, title, &folders, diagnostics)) {
        arena_free(&arena);
        return false;
    }
    Output *outputs = ARENA_NEW(&arena, Output, title->count);
    bool is_sound = true;
    ARRAY_FOR_EACH(folder, &folders) {
        const Binary *binary = folder->binary;
        Output *output = &outputs[binary - title->items];
        if (binary->program) {
            output_open(output, binary->program->config, binary->fingerprint);
            is_sound &= output_is_sound(output);
        }
    }
    for (uint32_t index = 0; is_sound && index < title->count; index++) {
        if (outputs[index].config) {
            project_write_binary(&outputs[index], title, &title->items[index], options);
            is_sound = output_is_sound(&outputs[index]);
        }
    }
    for (uint32_t index = 0; index < title->count; index++) {
        if (outputs[index].config) {
            output_close(&outputs[index], is_sound, counts, diagnostics);
        }
    }
    arena_free(&arena);
    return diagnostics_error_count(diagnostics) == earlier_errors;
}
