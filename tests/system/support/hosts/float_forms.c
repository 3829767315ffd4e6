/* Checks that every inline form in xenolith/float.h, which the host's unit computes, agrees with
 * the integer model on seeded operands in every rounding mode. Prints the first few differences. */
/* NOLINTBEGIN(bugprone-suspicious-include): as generated code does */
#include "../../../../runtime/support/float.c"
#include "../../../../runtime/support/float_model.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint64_t random;
    uint32_t rounding;
    unsigned long checks, failures;
} Run;

static uint64_t next(Run *run)
{
    run->random = run->random * 6364136223846793005U + 1442695040888963407U;
    return (run->random ^ run->random >> 29) * 0xBF58476D1CE4E5B9U ^ run->random >> 32;
}

/* Favours the ends of the range, the integers' limits, and fractions that make ties. */
static uint64_t draw(Run *run, int fraction_bits, int bias)
{
    const int near[] = {0,         0,         bias / 2,  bias,       bias,       bias,
                        bias - 24, bias + 31, bias + 63, bias - 126, bias + 127, 2 * bias + 1};
    int exponent = near[next(run) % (sizeof near / sizeof *near)];
    exponent = (exponent + (next(run) % 2 ? (int)(next(run) % 7) - 3 : 0)) & (2 * bias + 1);
    uint64_t all = (UINT64_C(1) << fraction_bits) - 1;
    uint64_t one = UINT64_C(1) << next(run) % (unsigned)fraction_bits;
    const uint64_t fractions[] = {0, all, one, all - one, next(run), next(run) & ~(one - 1)};
    uint64_t upper = next(run) % 2 * (2 * (unsigned)bias + 2) + (unsigned)exponent;
    return upper << fraction_bits | (fractions[next(run) % 6] & all);
}

static void check(Run *run, const char *name, uint32_t operation, uint64_t actual, double x,
                  double y, double z)
{
    uint64_t expected = xl_model(operation, run->rounding, x, y, z).bits;
    run->checks++;
    if (actual != expected && run->failures++ < 20) {
        printf("%s(%a, %a, %a), rounding %u: %016llx, but the model gives %016llx\n", name, x, y, z,
               run->rounding, (unsigned long long)actual, (unsigned long long)expected);
    }
}

#define AS_DOUBLE(value) xl_double_bits(value)
#define AS_SINGLE(value) xl_double_bits(xl_widen(value))
#define AS_RESULT_1(value) xl_double_bits(xl_widen_result(value, x, 0, 0))
#define AS_RESULT_2(value) xl_double_bits(xl_widen_result(value, x, y, 0))
#define AS_RESULT_3(value) xl_double_bits(xl_widen_result(value, x, y, z))
#define AS_WORD(value) (uint64_t)(int32_t)(value)
#define AS_BITS(value) (value)
#define NARROWED_1 xl_narrow(x)
#define NARROWED_2 NARROWED_1, xl_narrow(y)
#define NARROWED_3 NARROWED_2, xl_narrow(z)

#define CHECK(name, operation, count, on_doubles, on_singles)                                 \
    check(run, #name, operation, on_doubles(name(XL_EACH_##count())), XL_PADDED_##count);     \
    if (singles) {                                                                            \
        check(run, #name "_singles", operation, on_singles(name##_singles(NARROWED_##count)), \
              XL_PADDED_##count);                                                             \
    }
#define CHECK_BOTH(name, operation, count, on_doubles)                                   \
    check(run, #name, operation, AS_DOUBLE(name(XL_EACH_##count())), XL_PADDED_##count); \
    CHECK(name##s, operation + XL_TO_SINGLE, count, on_doubles, AS_SINGLE)

static void check_all(Run *run, bool singles, double x, double y, double z)
{
    CHECK_BOTH(xl_fadd, XL_FADD, 2, AS_RESULT_2)
    CHECK_BOTH(xl_fsub, XL_FSUB, 2, AS_RESULT_2)
    CHECK_BOTH(xl_fmul, XL_FMUL, 2, AS_RESULT_2)
    CHECK_BOTH(xl_fdiv, XL_FDIV, 2, AS_DOUBLE)
    CHECK_BOTH(xl_fsqrt, XL_FSQRT, 1, AS_DOUBLE)
    CHECK_BOTH(xl_fmadd, XL_FMADD, 3, AS_RESULT_3)
    CHECK_BOTH(xl_fmsub, XL_FMSUB, 3, AS_RESULT_3)
    CHECK_BOTH(xl_fnmadd, XL_FNMADD, 3, AS_RESULT_3)
    CHECK_BOTH(xl_fnmsub, XL_FNMSUB, 3, AS_RESULT_3)
    CHECK(xl_frsp, XL_FRSP, 1, AS_SINGLE, AS_SINGLE)
    CHECK(xl_fres, XL_FRES + XL_TO_SINGLE, 1, AS_RESULT_1, AS_SINGLE)
    CHECK(xl_frsqrte, XL_FRSQRTE, 1, AS_DOUBLE, AS_SINGLE)
    CHECK(xl_fctiw, XL_FCTIW, 1, AS_WORD, AS_WORD)
    CHECK(xl_fctiwz, XL_FCTIWZ, 1, AS_WORD, AS_WORD)
    CHECK(xl_fctid, XL_FCTID, 1, AS_BITS, AS_BITS)
    CHECK(xl_fctidz, XL_FCTIDZ, 1, AS_BITS, AS_BITS)
    check(run, "xl_fcfid", XL_FCFID, AS_DOUBLE(xl_fcfid(xl_double_bits(x))), x, 0, 0);
}

int main(int argument_count, char **arguments)
{
    Run run = {1, 0, 0, 0};
    PPCFPSCRRegister fpscr;
    xl_load_fpscr_from_host(&fpscr);
    xl_enter_scalar_mode(&fpscr);
    for (long i = argument_count > 1 ? strtol(arguments[1], NULL, 10) : 0; i > 0; i--) {
        run.rounding = (uint32_t)(next(&run) % 4);
        xl_set_rounding(&fpscr, run.rounding);
        bool singles = i % 2;
        volatile double operands[3]; /* Keeps the arithmetic behind the change of mode */
        for (int j = 0; j < 3; j++) {
            operands[j] = singles ? xl_widen(xl_float_from_bits((uint32_t)draw(&run, 23, 127)))
                                  : xl_double_from_bits(draw(&run, 52, 1023));
        }
        check_all(&run, singles, operands[0], operands[1], operands[2]);
    }
    printf("%lu checks, %lu failures\n", run.checks, run.failures);
    return run.failures != 0;
}
