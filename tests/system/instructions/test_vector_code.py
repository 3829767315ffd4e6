"""Vector instructions compile to the host's vector instructions, not lane by lane."""
import re
import unittest

from support import batch, harness, vector_loops
from support.batch import Build
from support.platforms import ARM64, ARM64_CLANG

# Instructions that take one lane out of a vector, put one in, or compute on one alone.
X86_LANE = r"v?(pextr|pinsr|insertps|extractps|(?!v?broadcast)\w+s[sd]\s|punpckldq|mov[zs][bw])"
# fmaxv and fcmp test a whole vector for NaN.
ARM64_LANE = (r"(?!fmaxv|fcmp)(umov|smov|ins|ldrs?[bh]|\w+\s+[bhs]\d+,"
              r"|(mov|ld1|st1)\s.*\.[bhs] ?}?\[)")
# Lane by lane, a vector of four words needs at least so many of them.
LIMIT = 4
# These work on single lanes by nature.
ALLOWED = {
    "vsumsws": 8, "fres": None, "frsqrte": None, "stvlx": None,
    "stvlxl": None, "stvrx": None, "stvrxl": None,
}
# Only rare operands may leave the function.
CALL = r"(callq?|bl)\s+(?!\s|xl_repair_|xl_\w+_special)"


class VectorCode(harness.TestCase):
    def lane_by_lane(self, build: Build, pattern: str) -> dict[str, list[str]]:
        loops = vector_loops.loops()
        # The first routine is the entry point, and has another name.
        program = batch.translate(self.folder, ["blr", *loops.values()], build)
        generated = self.folder / "generated"
        assembly = "".join(
            harness.compile_cached(*build.command(), "-fno-unroll-loops", "-S", "-I", generated,
                                   source, output=self.folder / "code.s").read_text()
            for source in generated.glob("ppc_recomp.*.c*")
        )
        bodies = dict(re.findall(r"^__imp__(\w+):(.*?)\.cfi_endproc", assembly, re.S | re.M))
        found = {}
        for index, name in enumerate(loops):
            body = bodies[f"sub_{program[f'code_{index + 1}']:08X}"]
            lines = [line.strip() for line in body.splitlines()]
            moves = [line for line in lines if re.match(pattern, line)]
            calls = [line for line in lines if re.match(CALL, line)]
            allowed = ALLOWED.get(name, LIMIT - 1)
            if allowed is not None and (calls or len(moves) > allowed):
                found[name] = calls + moves
        return found

    @unittest.skipUnless(batch.ON_X86, "needs an x86-64 host")
    def test_with_clang_for_x86_64_v3(self) -> None:
        self.assertEqual(self.lane_by_lane(Build(), X86_LANE), {})

    @unittest.skipUnless(batch.ON_X86, "needs an x86-64 host")
    def test_with_gcc_for_x86_64_v3(self) -> None:
        self.assertEqual(self.lane_by_lane(Build(batch.GCC), X86_LANE), {})

    @harness.extended
    def test_with_clang_for_arm64(self) -> None:
        self.assertEqual(self.lane_by_lane(Build(ARM64_CLANG, ("-O2",)), ARM64_LANE), {})

    @harness.extended
    def test_with_gcc_for_arm64(self) -> None:
        self.assertEqual(self.lane_by_lane(Build(ARM64, ("-O2",)), ARM64_LANE), {})

    @unittest.skipUnless(batch.ON_X86, "needs an x86-64 host")
    def test_the_fallbacks_of_older_hosts_are_noticed(self) -> None:
        found = self.lane_by_lane(Build(batch.GCC, ("-O2", *batch.V2)), X86_LANE)
        self.assertLessEqual({"vslw", "vrefp", "vmaddfp"}, found.keys())
