/* Runs generated functions on the states that batch.py sends. Each command is a letter, a word and
 * two hexadecimal numbers; those that ask for something print one line. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "machine.h"
#include "xenolith/program.h"

static unsigned trap_count;

XL_C_FUNCTION void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t address,
                                 uint32_t word)
{
    (void)context, (void)base, (void)address, (void)word;
    trap_count++;
}

/* The answers so far tell which case it was. */
static void stop_on_fault(int number)
{
    xenolith_stop("signal %d", number); /* NOLINT(bugprone-signal-handler): the fault is ours */
}

static void print_register(PPCContext *context, const char *name)
{
    XlValue value = {0, trap_count};
    if (strcmp(name, "traps") != 0) {
        value = xl_machine_get(context, name);
    }
    printf("%" PRIx64 "%016" PRIx64 "\n", value.upper, value.lower);
}

static void obey(PPCContext *context, uint8_t *base, char command, const char *word, XlValue value)
{
    switch (command) {
    case 'n':
        xl_machine_reset(context);
        trap_count = 0;
        break;
    case 's':
        xl_machine_set(context, word, value);
        break;
    case 'g':
        print_register(context, word);
        break;
    case 'c':
        PPC_LOOKUP_FUNC(base, value.upper)(XL_PASS(*context), base);
        puts("0");
        break;
    case 'w':
        for (size_t i = 0; word[2 * i]; i++) {
            const char digits[] = {word[2 * i], word[2 * i + 1], 0};
            base[value.upper + i] = (uint8_t)strtoul(digits, NULL, 16);
        }
        break;
    case 'r':
        for (uint64_t i = 0; i < value.lower; i++) {
            printf("%02x", base[value.upper + i]);
        }
        putchar('\n');
        break;
    case 'z':
        memset(base + value.upper, 0, value.lower);
        break;
    default:
        xl_forbid_memory(base + value.upper, value.lower);
    }
}

int main(void)
{
    static PPCContext context;
    uint8_t *base = xl_machine_memory();
    if (!base) {
        xenolith_stop("no room for guest memory");
    }
#ifdef BASE_OFFSET
    base += BASE_OFFSET;
    xl_machine_fill_table(base);
#endif
    signal(SIGSEGV, stop_on_fault);
    signal(SIGILL, stop_on_fault);
    signal(SIGFPE, stop_on_fault);
    char command, word[1025];
    XlValue value;
    while (scanf(" %c %1024s %" SCNx64 " %" SCNx64, &command, word, &value.upper, &value.lower) ==
           4) {
        obey(&context, base, command, word, value);
    }
    return 0;
}
