/* What a profile suggests for the code that is generated. */
#pragma once
#include "profile/profile.h"

enum { MOST_GUESSES = 4 };

typedef struct {
    const Function *items[MOST_GUESSES];
    uint32_t count;
} Guesses;

/* The functions that an indirect call is to test for and call directly, in that order. */
Guesses advise_guesses(const Program *program, uint32_t site_address);

enum { UNKNOWN_CHANCE = 101 };

/* How likely the conditional branch at the address is taken, in percent. It is coarse, so that a
 * little more play changes few files. */
uint32_t advise_chance(const Program *program, uint32_t address);
/* The same for the test of a guess, once those before it have failed. */
uint32_t advise_guess_chance(const Program *program, uint32_t site_address, uint32_t target);

/* The functions that ran, as indices, in groups that call each other and have at most about
 * `largest_size` bytes of guest code. The busiest come first. */
typedef ARRAY(Uint32Array) FunctionGroups;
FunctionGroups advise_groups(Arena *arena, const Program *program, uint64_t largest_size);
