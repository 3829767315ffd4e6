#include "profile/advice.h"

/* Others depend on how they are reached: by the return address, the frame or the runtime. */
static bool can_be_guessed(const Program *program, const Function *function)
{
    const Function *destination = program_destination(program, function);
    return function && function->address_taken && !function->is_funclet && !function->is_label &&
           !function->is_return_address && destination->kind == FUNCTION_ORDINARY &&
           !destination->switches_fibers && !destination->never_returns;
}

Guesses advise_guesses(const Program *program, uint32_t site_address)
{
    /* A test pays if it catches this part of the calls that get as far as it. */
    enum { LEAST_SHARE = 4 };
    Guesses guesses = {0};
    uint64_t left = profile_calls(program->profile, site_address);
    ProfileTargetArray targets = profile_targets(program->profile, site_address);
    ARRAY_FOR_EACH(target, &targets) {
        const Function *function = program_function_at(program, target->address);
        if (guesses.count == MOST_GUESSES || !profile_is_hot(program->profile, target->count) ||
            target->count < left / LEAST_SHARE || !can_be_guessed(program, function)) {
            break;
        }
        guesses.items[guesses.count++] = function;
        left -= MINIMUM(left, target->count);
    }
    return guesses;
}

/* One more of each outcome keeps a few samples from passing for certainty. */
static uint32_t chance_of(BranchCounts counts)
{
    enum { FEWEST_SAMPLES = 8 };
    static const struct {
        double least_odds;
        uint32_t of_rare;
    } steps[] = {{300, 0}, {50, 1}, {16, 3}, {6, 10}, {3, 20}, {1.4, 35}, {0, 50}};
    if (counts.taken + counts.not_taken < FEWEST_SAMPLES) {
        return UNKNOWN_CHANCE;
    }
    double odds = (double)(MAXIMUM(counts.taken, counts.not_taken) + 1) /
                  (double)(MINIMUM(counts.taken, counts.not_taken) + 1);
    size_t step = 0;
    while (odds < steps[step].least_odds) {
        step++;
    }
    return counts.taken > counts.not_taken ? 100 - steps[step].of_rare : steps[step].of_rare;
}

uint32_t advise_chance(const Program *program, uint32_t address)
{
    return chance_of(profile_branch(program->profile, address));
}

uint32_t advise_guess_chance(const Program *program, uint32_t site_address, uint32_t target)
{
    BranchCounts counts = {0, profile_calls(program->profile, site_address)};
    ProfileTargetArray targets = profile_targets(program->profile, site_address);
    ARRAY_FOR_EACH(seen, &targets) {
        counts.taken = seen->count;
        counts.not_taken -= MINIMUM(counts.not_taken, seen->count);
        if (seen->address == target) {
            break;
        }
    }
    return chance_of(counts);
}
