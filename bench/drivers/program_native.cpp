#include "../programs/program.h"
#include "input.h"
#include "measure.h"

int main(int, char **arguments)
{
    static uint8_t input[LARGEST_INPUT];
    static double results[MOST_RESULTS];
    bench_prepare(input, read_input(arguments[1], input));
    measure(bench_work);
    uint32_t count = bench_report(results);
    for (uint32_t index = 0; index < count; index++) {
        print_number(results[index]);
    }
}
