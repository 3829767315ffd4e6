/* The program that `xenolith recompile-tests` writes, less its tables. */
#pragma once
#include <inttypes.h>
#include <stdio.h>

#include "machine.h"

typedef struct {
    uint32_t line;
    bool is_output, by_value;
    const char *register_name; /* Null for memory */
    XlValue value;             /* For memory: the size, and the address */
    const char *bytes;
} XlDirective;

typedef struct {
    const char *file, *name;
    uint32_t address;
    uint32_t first_directive, directive_count;
} XlTest;

typedef struct {
    const XlTest *tests;
    size_t test_count;
    const XlDirective *directives;
    const uint32_t *code; /* The words from PPC_IMAGE_BASE on */
    size_t word_count;
} XlSuite;

static inline void xl_print_value(const char *name, XlValue value)
{
    if (*name == 'v' && name[1] != 's') {
        printf("%016" PRIX64, value.upper);
    }
    printf("%016" PRIX64, value.lower);
}

static inline bool xl_check_register(PPCContext *context, const XlTest *test,
                                     const XlDirective *wanted)
{
    XlValue found = xl_machine_get(context, wanted->register_name);
    double left = xl_double_from_bits(found.lower),
           right = xl_double_from_bits(wanted->value.lower);
    if (wanted->by_value
            ? left == right || (left != left && right != right)
            : found.upper == wanted->value.upper && found.lower == wanted->value.lower) {
        return true;
    }
    printf("%s:%u: %s: %s is ", test->file, wanted->line, test->name, wanted->register_name);
    xl_print_value(wanted->register_name, found);
    printf(", expected ");
    xl_print_value(wanted->register_name, wanted->value);
    putchar('\n');
    return false;
}

static inline bool xl_check_memory(const uint8_t *base, const XlTest *test,
                                   const XlDirective *wanted)
{
    for (uint64_t i = 0; i < wanted->value.upper; i++) {
        uint64_t address = wanted->value.lower + i;
        if (base[address] != (uint8_t)wanted->bytes[i]) {
            printf("%s:%u: %s: the byte at %08" PRIX64 " is %02X, expected %02X\n", test->file,
                   wanted->line, test->name, address, base[address], (uint8_t)wanted->bytes[i]);
            return false;
        }
    }
    return true;
}

typedef struct {
    const XlSuite *suite;
    uint8_t *base;
} XlLoadedSuite;

static inline bool xl_run_test(const void *loaded, size_t number)
{
    const XlSuite *suite = ((const XlLoadedSuite *)loaded)->suite;
    uint8_t *base = ((const XlLoadedSuite *)loaded)->base;
    const XlTest *test = &suite->tests[number];
    const XlDirective *first = suite->directives + test->first_directive,
                      *end = first + test->directive_count;
    PPCContext context;
    xl_machine_reset(&context);
    for (const XlDirective *input = first; input < end; input++) {
        if (!input->is_output && input->register_name) {
            xl_machine_set(&context, input->register_name, input->value);
        } else if (!input->is_output) {
            memcpy(base + input->value.lower, input->bytes, input->value.upper);
        }
    }
    PPC_LOOKUP_FUNC(base, test->address)(XL_PASS(context), base);
    xl_enter_scalar_mode(&context.fpscr);
    bool passed = true;
    for (const XlDirective *output = first; output < end; output++) {
        if (output->is_output) {
            passed &= output->register_name ? xl_check_register(&context, test, output)
                                            : xl_check_memory(base, test, output);
        }
    }
    return passed;
}

static inline bool xl_run_test_apart(const XlLoadedSuite *loaded, const XlTest *test)
{
    fflush(stdout);
    const char *cause = xl_run_apart(xl_run_test, loaded, (size_t)(test - loaded->suite->tests));
    if (cause && *cause) {
        printf("%s: %s: %s\n", test->file, test->name, cause);
    }
    return !cause;
}

/* Runs the tests whose name or file contains one of `words`, which ends at a null; or all. */
static inline int xl_run_suite(const XlSuite *suite, char **words)
{
    uint8_t *base = xl_machine_memory();
    if (!base) {
        perror("cannot reserve guest memory");
        return 1;
    }
    for (size_t i = 0; i < suite->word_count; i++) {
        PPC_STORE_U32(PPC_IMAGE_BASE + 4 * i, suite->code[i]);
    }
    const XlLoadedSuite loaded = {suite, base};
    xl_serve_parent(xl_run_test, &loaded);
    unsigned passed = 0, failed = 0;
    for (const XlTest *test = suite->tests; test < suite->tests + suite->test_count; test++) {
        bool chosen = !*words;
        for (char **word = words; *word; word++) {
            chosen |= strstr(test->name, *word) || strstr(test->file, *word);
        }
        if (chosen && xl_run_test_apart(&loaded, test)) {
            passed++;
        } else if (chosen) {
            printf("FAILED %s\n", test->name);
            failed++;
        }
    }
    printf("%u passed, %u failed\n", passed, failed);
    return failed || !passed;
}
