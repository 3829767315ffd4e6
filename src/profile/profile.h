/* How often each part of a program ran, by guest address. Any of it may be wrong or missing, so it
 * may decide speed but never results. Every query takes a null profile, which has seen nothing. */
#pragma once
#include "analysis/program.h"

typedef struct Profile Profile;

typedef struct {
    uint64_t taken, not_taken;
} BranchCounts;

typedef struct {
    uint32_t address;
    uint64_t count;
} ProfileTarget;

typedef ARRAY(ProfileTarget) ProfileTargetArray;

/* The program with the profile that its configuration names, if any. After an error, as it was. */
const Program *profile_attach(Arena *arena, const Program *program, Diagnostics *diagnostics);
/* A note on how much of the program its profile covers, or on where it records one. */
void profile_report(const Program *program, Diagnostics *diagnostics);

uint64_t profile_entries(const Profile *profile, uint32_t function_address);
BranchCounts profile_branch(const Profile *profile, uint32_t address);
/* Of a direct or indirect call or tail call. */
uint64_t profile_calls(const Profile *profile, uint32_t site_address);
/* The same, but of an indirect one only those that led to the target. */
uint64_t profile_calls_to(const Profile *profile, uint32_t site_address, uint32_t target);
/* Where an indirect branch or a switch led, most often first. */
ProfileTargetArray profile_targets(const Profile *profile, uint32_t site_address);

/* Whether counts this large or larger make up nearly all that was counted. */
bool profile_is_hot(const Profile *profile, uint64_t count);

static inline bool profile_site_is_hot(const Profile *profile, uint32_t site, uint32_t target)
{
    return profile_is_hot(profile, profile_calls_to(profile, site, target));
}

/* What a profile knows an image by. */
uint64_t profile_executable(const Image *image);
