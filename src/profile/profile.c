#include "profile/profile.h"

#include <inttypes.h>

#include "base/path.h"
#include "profile/records.h"

/* So that no sum or product of counts overflows. Years of play stay below it. */
#define LARGEST_COUNT (UINT64_C(1) << 52)

typedef struct {
    uint32_t address;
    uint64_t entries, calls;
    BranchCounts branch;
    ProfileTargetArray targets;
} Place;

struct Profile {
    ARRAY(Place) places; /* Sorted */
    uint64_t least_hot_count;
    double work; /* All counts but the outliers */
};

static uint64_t count_of(const Place *place)
{
    return place->entries + place->calls + place->branch.taken + place->branch.not_taken;
}

uint64_t profile_executable(const Image *image)
{
    Arena arena = {0};
    uint64_t executable =
        strtoull(arena_substring(&arena, image_hash(&arena, image), 16), NULL, 16);
    arena_free(&arena);
    return executable;
}

static int compare_descending(const void *left_item, const void *right_item)
{
    uint64_t left = *(const uint64_t *)left_item, right = *(const uint64_t *)right_item;
    return (left < right) - (left > right);
}

static int compare_targets(const void *left_item, const void *right_item)
{
    const ProfileTarget *left = left_item, *right = right_item;
    int order = compare_descending(&left->count, &right->count);
    return order ? order : array_compare_keys(left, right);
}

/* A loop that waits can outnumber all real work, so the largest few counts are left out. Where few
 * places make up the whole, a part of one of them is hot as well. */
static void weigh_counts(Profile *profile)
{
    enum { FEWEST_IF_HOT = 100, OUTLIERS = 8, SMALLEST_PART = 4000 };
    const double hot_share = 0.995;
    Arena arena = {0};
    uint32_t count = profile->places.count;
    uint64_t *counts = ARENA_NEW(&arena, uint64_t, count + OUTLIERS + 1);
    for (uint32_t index = 0; index < count; index++) {
        counts[index] = count_of(&profile->places.items[index]);
    }
    qsort(counts, count, sizeof *counts, compare_descending);
    double total = 0, sum = 0;
    for (uint32_t index = OUTLIERS; index < count; index++) {
        total += (double)counts[index];
    }
    uint32_t last = OUTLIERS;
    while ((sum += (double)counts[last]) < hot_share * total) {
        last++;
    }
    profile->work = total;
    profile->least_hot_count =
        MAXIMUM(MINIMUM(counts[last], (uint64_t)(total / SMALLEST_PART)), FEWEST_IF_HOT);
    arena_free(&arena);
}

typedef struct {
    Place *entry;
    double work, density;
} Effort;

static int compare_efforts(const void *left_item, const void *right_item)
{
    const Effort *left = left_item, *right = right_item;
    int order = (left->density > right->density) - (left->density < right->density);
    return order ? order : array_compare_keys(left->entry, right->entry);
}

/* A development build optimises only the functions that ran. Most of their code did next to no
 * work, so it is taken not to have run. */
static void forget_idle_functions(Profile *profile, const Program *program)
{
    const double idle_share = 0.02;
    Arena arena = {0};
    ARRAY(Effort) efforts = {0};
    ARRAY_FOR_EACH(function, &program->functions) {
        Effort effort = {.entry = ARRAY_FIND(&profile->places, function->address)};
        if (!effort.entry || !effort.entry->entries) {
            continue;
        }
        double size = 1;
        ARRAY_FOR_EACH(block, &function->blocks) {
            for (uint32_t address = block->start; address != block->end; address += 4, size++) {
                const Place *place = ARRAY_FIND(&profile->places, address);
                effort.work += place ? (double)count_of(place) : 0;
            }
        }
        effort.density = effort.work / size;
        ARRAY_PUSH(&arena, &efforts, effort);
    }
    ARRAY_SORT(&efforts, compare_efforts);
    double forgotten = 0;
    ARRAY_FOR_EACH(effort, &efforts) {
        forgotten += effort->work;
        if (forgotten < idle_share * profile->work) {
            effort->entry->entries = 0;
        }
    }
    arena_free(&arena);
}

static const Profile *index_records(Arena *arena, const Program *program, RecordArray records)
{
    Profile *profile = ARENA_NEW(arena, Profile, 1);
    ARRAY_FOR_EACH(record, &records) {
        if (!profile->places.count || ARRAY_LAST(&profile->places).address != record->address) {
            ARRAY_PUSH(arena, &profile->places, (Place){.address = record->address});
        }
        Place *place = &ARRAY_LAST(&profile->places);
        uint64_t count = MINIMUM(record->counts[0], LARGEST_COUNT);
        if (record->kind == XL_RECORD_TARGET) {
            ARRAY_PUSH(arena, &place->targets, (ProfileTarget){record->target, count});
        } else if (record->kind == XL_RECORD_BRANCH) {
            place->branch = (BranchCounts){count, MINIMUM(record->counts[1], LARGEST_COUNT)};
        } else {
            *(record->kind == XL_RECORD_CALL ? &place->calls : &place->entries) = count;
        }
    }
    ARRAY_FOR_EACH(place, &profile->places) {
        ARRAY_SORT(&place->targets, compare_targets);
    }
    weigh_counts(profile);
    if (program->config->is_for_development) {
        forget_idle_functions(profile, program);
    }
    return profile;
}

static void report_absence(const Program *program, RecordArray all, uint64_t executable,
                           Diagnostics *diagnostics)
{
    const Config *config = program->config;
    Location location = in_file(config->profile_path);
    if (all.count && !config->plain_guest_path) {
        diagnose_error(diagnostics, location,
                       "this was recorded with another executable: %016" PRIx64
                       ", where %s is %016" PRIx64,
                       all.items->executable, program->image->path, executable);
        diagnose_hint(diagnostics, "a profile fits one version of a game; move this one away, and "
                                   "record another with --record-profile");
    } else if (!config->records_profile) {
        diagnose_warning(diagnostics, location, "this has no counts for %s", program->image->path);
        diagnose_hint(diagnostics, "record a session in which that runs");
    }
}

const Program *profile_attach(Arena *arena, const Program *program, Diagnostics *diagnostics)
{
    const Config *config = program->config;
    const char *path = config->profile_path;
    if (!path || (config->records_profile && !path_exists(path))) {
        return program;
    }
    if (!path_exists(path)) {
        diagnose_error(diagnostics, config_locate_path(config, path),
                       "the profile %s does not exist", path);
        diagnose_hint(diagnostics, "record it with the 'profile' preset or --record-profile");
        return program;
    }
    Arena scratch = {0};
    Program *result = arena_copy(arena, program, sizeof *program);
    RecordArray all;
    if (records_read(&scratch, path, &all, NULL, diagnostics)) {
        uint64_t executable = profile_executable(program->image);
        RecordArray own = records_of(all, executable);
        if (!own.count) {
            report_absence(program, all, executable, diagnostics);
        } else if (!config->records_profile) {
            result->profile = index_records(arena, program, own);
        }
    }
    arena_free(&scratch);
    return result;
}

void profile_report(const Program *program, Diagnostics *diagnostics)
{
    const Config *config = program->config;
    if (config->records_profile && !config->plain_guest_path) {
        diagnose_note(diagnostics, in_file(config->profile_path),
                      "the program will add to this while it runs; builds use it once the key "
                      "'profile' names it");
    } else if (program->profile) {
        uint32_t seen = 0, all = 0;
        ARRAY_FOR_EACH(function, &program->functions) {
            if (function->kind != FUNCTION_IMPORT) {
                seen += profile_entries(program->profile, function->address) > 0;
                all++;
            }
        }
        diagnose_note(diagnostics, in_file(config->profile_path),
                      "%u of the %u functions of %s ran%s", seen, all,
                      path_name(program->image->path),
                      config->is_for_development ? " enough to be optimised" : "");
    }
}

static const Place *place_at(const Profile *profile, uint32_t address)
{
    static const Place unseen;
    const Place *place = profile ? ARRAY_FIND(&profile->places, address) : NULL;
    return place ? place : &unseen;
}

uint64_t profile_entries(const Profile *profile, uint32_t function_address)
{
    return place_at(profile, function_address)->entries;
}

BranchCounts profile_branch(const Profile *profile, uint32_t address)
{
    return place_at(profile, address)->branch;
}

uint64_t profile_calls(const Profile *profile, uint32_t site_address)
{
    return place_at(profile, site_address)->calls;
}

uint64_t profile_calls_to(const Profile *profile, uint32_t site_address, uint32_t target)
{
    const Place *place = place_at(profile, site_address);
    ARRAY_FOR_EACH(seen, &place->targets) {
        if (seen->address == target) {
            return seen->count;
        }
    }
    return place->targets.count ? 0 : place->calls;
}

ProfileTargetArray profile_targets(const Profile *profile, uint32_t site_address)
{
    return place_at(profile, site_address)->targets;
}

bool profile_is_hot(const Profile *profile, uint64_t count)
{
    return profile && count >= profile->least_hot_count;
}
