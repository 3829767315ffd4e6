#include <cmath>

#include "trigonometry.h"

int main()
{
    run_trigonometry([](double angle) { return sin(angle); },
                     [](double angle) { return cos(angle); });
}
