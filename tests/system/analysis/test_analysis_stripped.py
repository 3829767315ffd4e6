"""Analysis of stripped programs that were not written for it, scored against their symbols."""
import bisect
import pathlib
import re
import unittest

from support.analysis import Analysis
from support.harness import TestCase, compile_cached, extended, run

DUKTAPE = pathlib.Path("/usr/share/duktape")
GCC = "powerpc-linux-gnu-gcc"
LIBRARY_USER = """
#include <glob.h>
#include <locale.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <wchar.h>
void *used[] = {regcomp, regexec, strtod, setlocale, strftime, localtime, sscanf, wprintf, glob,
                printf, qsort, sin, pow, powl, lgamma, j0, erf, tan, atan2, tgammaf};
int main(int count, char **arguments) { return used[count] == arguments; }
"""


def tool(name: str, *arguments: object) -> str:
    return run(f"powerpc-linux-gnu-{name}", *arguments).stdout


def functions_of(path: pathlib.Path) -> dict[int, str]:
    rows = (line.split() for line in tool("readelf", "-sW", path).splitlines())
    return {int(row[1], 16): row[7] for row in rows
            if len(row) > 7 and row[3] == "FUNC" and row[6] != "UND"}


def referenced(path: pathlib.Path, functions: dict[int, str]) -> set[int]:
    """Those that a branch or an address refers to, by the relocations that the linker kept."""
    targets = set()
    for listing in tool("readelf", "-rW", path).split("Relocation section")[1:]:
        if not re.match(r" '\.rela\.(eh_frame|debug|gcc_except)", listing):
            rows = re.findall(r"R_PPC_(\w+) +(\w{8}) +\S+ \+ (\w+)", listing)
            targets |= {int(value, 16) + (0 if kind == "PLTREL24" else int(addend, 16))
                        for kind, value, addend in rows}
    # The assembler resolves calls within a file by itself.
    calls = re.findall(r"\tbl +(\w{8}) ", tool("objdump", "-d", "--no-show-raw-insn", path))
    return (targets | {int(text, 16) for text in calls}) & set(functions)


class Stripped(TestCase):
    def score(self, *inputs: object, source: str) -> None:
        linked = self.folder / "linked"
        run(GCC, "-static", "-Wl,--emit-relocs", *inputs, "-xc", "-", "-lm", "-o", linked,
            input=source)
        functions = functions_of(linked)
        wanted, starts = referenced(linked, functions), sorted(functions)
        self.assertGreater(len(wanted), 900)
        for options in ((), ("-R", ".eh_frame", "-R", ".eh_frame_hdr")):
            with self.subTest(options=options):
                tool("strip", *options, linked, "-o", self.folder / "stripped")
                analysis = Analysis(self.folder / "stripped")
                found = set(analysis.functions)
                self.assertEqual([functions[address] for address in wanted - found], [])
                self.assertGreaterEqual(len(found & set(functions)) / len(found), 0.99)
                strays = [hex(branch) for branch in analysis.tables for target in
                          analysis.targets(branch)
                          if bisect.bisect(starts, target) != bisect.bisect(starts, branch)]
                self.assertEqual(strays, [])

    def score_duktape(self, *compiler: str) -> None:
        if not DUKTAPE.is_dir():
            raise unittest.SkipTest("needs duktape-dev")
        code = compile_cached(*compiler, "-c", DUKTAPE / "duktape.c",
                              output=self.folder / "duktape.o")
        self.score(code, source="int main(void) { return 0; }")

    def test_c_library(self) -> None:
        self.score(source=LIBRARY_USER)

    @extended
    def test_duktape_unoptimised(self) -> None:
        self.score_duktape(GCC, "-O0", "-fno-pie")

    @extended
    def test_duktape_for_speed(self) -> None:
        self.score_duktape(GCC, "-O2")

    @extended
    def test_duktape_for_size(self) -> None:
        self.score_duktape(GCC, "-Os", "-fno-pie")

    @extended
    def test_duktape_by_clang(self) -> None:
        self.score_duktape("clang-19", "--target=powerpc-linux-gnu", "-O1", "-fPIC", "-mllvm",
                           "-ppc-min-jump-table-entries=4")
