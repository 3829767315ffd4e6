/* The program that `xenolith verify` builds. Takes IMAGE PATIENCE STATE VERBOSE COMMAND, where
 * STATE is -1 for all, and prints the report. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "run.h"

enum {
    USUAL_BUDGET = 8000,
    LARGE_BUDGET = 200000, /* For every 17th state, which takes each blend of values in turn */
    MOST_FINDINGS = 5,
    PERSISTENCE = 8, /* Times the patience, for a function that has not been compared at all */
};

typedef struct {
    const VerifyFunction *function;
    uint32_t state;
    Outcome outcome;
} Finding;

typedef struct {
    const uint8_t *image;
    uint32_t patience;
    long only_state;
    bool is_verbose;
    const char *command;
    uint32_t *block_sizes;
    Finding findings[MOST_FINDINGS]; /* The shortest runs, which are the easiest to follow */
    uint32_t functions, returned, compared, differing, states, set_aside;
} Session;

static void keep_finding(Session *session, const Finding *finding)
{
    uint32_t place = session->differing < MOST_FINDINGS ? session->differing : MOST_FINDINGS;
    session->differing++;
    for (; place && session->findings[place - 1].outcome.steps > finding->outcome.steps; place--) {
        if (place < MOST_FINDINGS) {
            session->findings[place] = session->findings[place - 1];
        }
    }
    if (place < MOST_FINDINGS) {
        session->findings[place] = *finding;
    }
}

static const Outcome *try_state(Session *session, const VerifyFunction *function, uint32_t number)
{
    State state = state_create(session->image, function, number);
    const Outcome *outcome =
        run_compare(function, &state, number % 17 == 16 ? LARGE_BUDGET : USUAL_BUDGET);
    session->states++;
    session->set_aside += outcome->doubt != NULL;
    if (*outcome->difference && !outcome->doubt) {
        keep_finding(session, &(Finding){function, number, *outcome});
    }
    if (*outcome->difference && session->is_verbose) {
        printf("%s, state %u: %s%s%s\n", function->name, number, outcome->difference,
               outcome->doubt ? "; set aside, because it " : "",
               outcome->doubt ? outcome->doubt : "");
    }
    return outcome;
}

/* Goes on for as long as states keep reaching new code. */
static void verify_function(Session *session, const VerifyFunction *function)
{
    bool is_single = session->only_state >= 0, returned = false, compared = false;
    uint32_t earlier_differing = session->differing, idle = 0;
    uint32_t number = is_single ? (uint32_t)session->only_state : 0;
    do {
        const Outcome *outcome = try_state(session, function, number++);
        returned |= outcome->returned;
        compared |=
            outcome->returned || outcome->called_out || session->differing != earlier_differing;
        idle = outcome->new_blocks ? 0 : idle + 1;
    } while (!is_single && session->differing == earlier_differing &&
             idle / (compared ? 1 : PERSISTENCE) < session->patience);
    session->functions++;
    session->returned += returned;
    session->compared += compared;
    if (!compared && session->is_verbose) {
        printf("%s: not compared\n", function->name);
    }
}

static void verify_selected(void *session)
{
    for (uint32_t index = 0; index < verify_plan.function_count; index++) {
        if (verify_plan.functions[index].flags & VERIFY_SELECTED) {
            verify_function(session, &verify_plan.functions[index]);
        }
    }
}

static void print_finding(const Session *session, const Finding *finding)
{
    const Outcome *outcome = &finding->outcome;
    printf("%s (0x%08X) differs on state %u, within %u instructions:\n  %s\n  functions that ran:",
           finding->function->name, finding->function->address, finding->state, outcome->steps,
           outcome->difference);
    for (uint32_t index = 0; index < outcome->entered_count; index++) {
        printf(" %08X", outcome->entered[index].function->address);
    }
    printf("\n  to repeat: %s --state %u", session->command, finding->state);
    for (uint32_t index = 0; index < outcome->entered_count; index++) {
        if (index == 0 || outcome->entered[index].is_indirect) {
            printf(" %08X", outcome->entered[index].function->address);
        }
    }
    printf("\n\n");
}

static void print_share(const char *label, uint32_t part, uint32_t whole)
{
    /* Rounded down, so that 100% means all. */
    unsigned thousandths = whole ? (unsigned)(UINT64_C(1000) * part / whole) : 0;
    printf("%-46s %8u of %u (%u.%u%%)\n", label, part, whole, thousandths / 10, thousandths % 10);
}

static void print_report(const Session *session)
{
    for (uint32_t index = 0; index < session->differing && index < MOST_FINDINGS; index++) {
        print_finding(session, &session->findings[index]);
    }
    uint32_t instructions = 0, executed = 0;
    for (uint32_t index = 0; index < verify_plan.function_count; index++) {
        const VerifyFunction *function = &verify_plan.functions[index];
        if (function->flags & VERIFY_SELECTED) {
            instructions += function->instruction_count;
            for (uint32_t block = 0; block < function->block_count; block++) {
                executed += session->block_sizes[function->first_block + block];
            }
        }
    }
    print_share("functions compared to a return or a call out", session->compared,
                session->functions);
    print_share("functions compared to a return", session->returned, session->functions);
    print_share("instructions executed and compared", executed, instructions);
    print_share("states set aside as outside the contract", session->set_aside, session->states);
    print_share("functions that differ", session->differing, session->functions);
}

static uint8_t *read_image(FILE *file)
{
    uint8_t *image = calloc(verify_plan.image_size, 1);
    if (!image || !file || !fread(image, 1, verify_plan.image_size, file)) {
        perror("cannot read the image");
        exit(EXIT_FAILURE);
    }
    fclose(file);
    return image;
}

int main(int count, char **arguments)
{
    static Session session;
    session.block_sizes = calloc(verify_plan.block_count, sizeof *session.block_sizes);
    if (count != 6 || !session.block_sizes) {
        return EXIT_FAILURE;
    }
    session.image = read_image(host_open_argument(arguments, 1));
    session.patience = (uint32_t)strtoul(arguments[2], NULL, 10);
    session.only_state = strtol(arguments[3], NULL, 10);
    session.is_verbose = strcmp(arguments[4], "1") == 0;
    session.command = host_argument_text(arguments, 5);
    run_prepare(session.block_sizes);
    host_supervise(verify_selected, &session);
    print_report(&session);
    return session.differing ? EXIT_FAILURE : EXIT_SUCCESS;
}
