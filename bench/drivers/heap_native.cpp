#include "heap.h"

int main()
{
    run_heap([](uint32_t size) { return (uint8_t *)malloc(size); }, free);
}
