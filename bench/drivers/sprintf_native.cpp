#include "sprintf.h"

int main()
{
    uint8_t line[LINE_SIZE];
    run_lines(line, [&](uint32_t decimal, uint32_t hexadecimal, double number) {
        return snprintf((char *)line, LINE_SIZE, FORMAT, (int)decimal, hexadecimal, WORD, number);
    });
}
