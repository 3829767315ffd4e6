"""Programs from Csmith, the generator of random C, as guests for differential.py."""
import pathlib
import random
import shutil
import unittest

from support import differential, guest
from support.harness import run
from support.random_frames import LIBRARY

HEADERS = pathlib.Path("/usr/include/csmith")
needs_csmith = unittest.skipUnless(shutil.which("csmith") and HEADERS.is_dir(), "needs csmith")

# In place of csmith.h. Some programs never end, so each loop spends from a budget.
PRELUDE = """
#include <float.h>
#include <stdint.h>
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define STATIC static
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define UNSAFE_FLOAT
#include "safe_math.h"
extern unsigned budget, hash;
void give_up(void) __attribute__((noreturn)), mix(uint64_t value);
#define for(...) for (__VA_ARGS__) if (!budget--) give_up(); else
#define goto if (!budget--) give_up(); else goto
#define transparent_crc(value, name, verbose) mix(value)
#define platform_main_begin()
#define platform_main_end(checksum, verbose)
#define crc32_gentab()
#define printf(...)
"""
DRIVER = """
int _setjmp(void *) __attribute__((returns_twice));
void _longjmp(void *, int);
unsigned budget, hash;
static double buffer[38];
void give_up(void) { _longjmp(buffer, 1); }
void mix(unsigned long long value) { Word h = hash; MIX(value); hash = MIX(value >> 32); }
static void try(int number, int (*program)(void))
{
    budget = 200000, hash = 0;
    report(number);
    if (!_setjmp(buffer)) program();
    report(hash);
}
"""


def batch(
    folder: pathlib.Path, chance: random.Random, units: list[tuple[str, str]], functions: int = 6
) -> guest.Program:
    """A program for each pair of a compiler and a level. Each reports its number and its hash,
    which is 0 if it ran too long."""
    objects, calls = [], ""
    for number, (compiler, level) in enumerate(units):
        source = run("csmith", "--seed", chance.getrandbits(31), "--no-argc", "--concise",
                     "--max-funcs", functions, cwd=folder).stdout
        objects.append(differential.compile_c(
            folder / f"csmith_{number}.o", source.replace('#include "csmith.h"', PRELUDE), compiler,
            level, f"-I{HEADERS}", f"-Dmain=csmith_{number}"))
        calls += f"int csmith_{number}(void); try({number}, csmith_{number});"
    return differential.build(
        folder, guest.JUMPS, objects=objects, options=["--stack-size=0x400000"],
        c=f"{LIBRARY}{DRIVER} void test(void) {{ {calls} }}")
