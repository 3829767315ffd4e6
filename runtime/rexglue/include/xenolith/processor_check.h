/* Stops the program with a message if the processor lacks what this file is compiled for. One
 * source file of the executable includes it. */
#pragma once
#if defined(__x86_64__) && (defined(__SSE4_2__) || defined(__AVX__))
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* These run on any x86-64 processor, and so must call no inline function of another header. */
#define XL_BASELINE                                                                   \
    __attribute__((target("arch=x86-64,no-sse3,no-popcnt,no-bmi,no-bmi2,no-lzcnt,no-" \
                          "movbe"))) static

#ifdef _WIN32
extern "C" __declspec(dllimport) void *__stdcall GetStdHandle(unsigned long);
extern "C" __declspec(dllimport) int __stdcall MessageBoxA(struct HWND__ *, const char *,
                                                           const char *, unsigned);
#endif

struct XlProcessorAnswer {
    uint32_t a, b, c, d;
};

XL_BASELINE XlProcessorAnswer xl_ask_processor(uint32_t leaf)
{
    XlProcessorAnswer answer;
    __asm__("cpuid"
            : "=a"(answer.a), "=b"(answer.b), "=c"(answer.c), "=d"(answer.d)
            : "a"(leaf), "c"(0));
    return answer;
}

XL_BASELINE void xl_require_bit(uint32_t word, int bit, const char *message)
{
    if (word >> bit & 1) {
        return;
    }
    fputs(message, stderr);
    fflush(stderr);
#ifdef _WIN32
    const unsigned long standard_error = (unsigned long)-12, error_icon = 0x10;
    if (!GetStdHandle(standard_error)) {
        MessageBoxA(nullptr, message, "Unsupported processor", error_icon);
    }
#endif
    _Exit(EXIT_FAILURE);
}

/* The message is one literal because snprintf is an inline function on Windows. */
#define XL_REQUIRE_FEATURE(name, word, bit)                    \
    xl_require_bit(word, bit,                                  \
                   "This program needs a processor with " name \
                   ", which this one lacks. To build it "      \
                   "for this one, give CMake -DXENOLITH_ARCHITECTURE=x86-64.\n")

XL_BASELINE void xl_check_processor()
{
    const uint32_t first = xl_ask_processor(1).c;
    [[maybe_unused]] const uint32_t extended = xl_ask_processor(0x80000001).c;
    [[maybe_unused]] const uint32_t seventh = xl_ask_processor(0).a < 7 ? 0 : xl_ask_processor(7).b;
    XL_REQUIRE_FEATURE("SSE4.2", first, 20);
#ifdef __POPCNT__
    XL_REQUIRE_FEATURE("POPCNT", first, 23);
#endif
#ifdef __AVX__
    /* The system must save the wider registers, too. */
    uint32_t saved, saved_high;
    XL_REQUIRE_FEATURE("AVX", first, 28);
    XL_REQUIRE_FEATURE("AVX turned on", first, 27);
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(saved_high) : "c"(0));
    XL_REQUIRE_FEATURE("AVX turned on", saved, 2);
#endif
#ifdef __AVX2__
    XL_REQUIRE_FEATURE("AVX2", seventh, 5);
#endif
#ifdef __FMA__
    XL_REQUIRE_FEATURE("FMA", first, 12);
#endif
#ifdef __F16C__
    XL_REQUIRE_FEATURE("F16C", first, 29);
#endif
#ifdef __MOVBE__
    XL_REQUIRE_FEATURE("MOVBE", first, 22);
#endif
#ifdef __BMI__
    XL_REQUIRE_FEATURE("BMI1", seventh, 3);
#endif
#ifdef __BMI2__
    XL_REQUIRE_FEATURE("BMI2", seventh, 8);
#endif
#ifdef __LZCNT__
    XL_REQUIRE_FEATURE("LZCNT", extended, 5);
#endif
#ifdef __AVX512F__
    XL_REQUIRE_FEATURE("AVX-512", seventh, 16);
#endif
}

__attribute__((constructor(101))) XL_BASELINE void xl_check_before_constructors()
{
    xl_check_processor();
}

/* Sooner still: the constructors of a shared library may call the executable's copy of an inline
 * function. Only an executable can have this section. */
#if defined(__ELF__) && (defined(__PIE__) || !defined(__PIC__))
__attribute__((used, section(".preinit_array"))) static void (*xl_check_before_libraries)() =
    xl_check_processor;
#endif
#endif
