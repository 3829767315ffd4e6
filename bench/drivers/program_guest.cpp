#include "../programs/program.h"
#include "guest.h"
#include "input.h"
#include "measure.h"

int main(int, char **arguments)
{
    Guest guest(arguments[1]);
    uint32_t input = Guest::allocate(LARGEST_INPUT);
    if (IS_TRAINING) {
        guest.store(GUEST_SEED, 2);
    }
    guest.call(GUEST_PREPARE, input, read_input(arguments[2], guest.bytes(input)));
    measure([&] { guest.call(GUEST_WORK); });
    uint32_t result = Guest::allocate(MOST_RESULTS * sizeof(double));
    for (uint32_t count = guest.call(GUEST_REPORT, result); count--; result += sizeof(double)) {
        uint64_t bits = (uint64_t)guest.load(result) << 32 | guest.load(result + 4);
        print_number(__builtin_bit_cast(double, bits));
    }
}
