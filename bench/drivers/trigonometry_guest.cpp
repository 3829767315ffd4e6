#include "guest.h"
#include "trigonometry.h"

int main(int, char **arguments)
{
    Guest guest(arguments[1]);
    auto function_at = [&guest](uint32_t address) {
        return [&guest, address](double angle) {
            guest.call(address, angle);
            return guest.float_result();
        };
    };
    run_trigonometry(function_at(GUEST_SIN), function_at(GUEST_COS));
}
