"""Output that is tied to one compiler or processor.

These are samples. XENOLITH_PLATFORM moves the other tests of generated code to a platform whole.
"""
import random
import re
import struct
import unittest

from hooks.test_hooks import HookedProgram
from instructions import test_float
from instructions import test_vector_unit
from instructions import test_vectors
from support import batch, guest, harness, platforms
from support.batch import HOSTS, Build, Example, State
from support.harness import ROOT, run
from support.instruction_table import Row, describe, rows
from support.platforms import ARM64, ARM64_CLANG, CLANG_CL, NATIVE, WINDOWS, WINDOWS_CLANG
from support.samples import double_bits
from support.snippets import PADDING, SEALED, framed
from translation import test_calls
from translation.test_calls import DATA, DENORMAL

V3, BASELINE = "-march=x86-64-v3", "-march=x86-64"
needs_x86 = unittest.skipUnless(batch.ON_X86, "needs an x86-64 host")


def around_a_jump(before: str, between: str, after: str) -> str:
    return (framed(f"mr r31,r4; {before}; addi r3,r31,512; bl _setjmp; cmpwi r3,0; bne 1f; bl 2f; "
                   f"1: {after}", (31,))
            + f"; 2: {PADDING} {between}; addi r3,r31,512; li r4,1; b _longjmp")


# The longjmp of Windows would put back the float mode that setjmp saw.
JUMPS = [
    test_calls.gives("setjmp and longjmp themselves", f"blr\n{guest.JUMPS}", 0),
    Example("the rounding mode outlives longjmp",
            around_a_jump("fadd f0,f0,f0", "mtfsfi 7,2",
                          "lfd f1,0(r31); lfd f2,8(r31); fdiv f1,f1,f2; mtfsfi 7,0"),
            State({"r4": DATA}, {DATA: struct.pack(">dd", 1, 3)}),
            State({"f1": double_bits(1 / 3) + 1})),
    Example("vector mode outlives longjmp",
            around_a_jump("fadd f0,f0,f0", "vaddfp v1,v1,v1", "lvx v2,0,r31; vaddfp v1,v2,v2"),
            State({"r4": DATA}, {DATA: DENORMAL.to_bytes(4, "big") * 4}), State({"v1": 0})),
]
CALLS = [*test_calls.EXAMPLES, *JUMPS]


@needs_x86
@harness.extended
class Results(harness.TestCase):
    def test_calls_and_jumps_with_mingw_gcc(self) -> None:
        batch.check(self.folder, CALLS, Build(WINDOWS, ("-O2", V3), "c", SEALED))

    def test_calls_and_jumps_with_clang_cl(self) -> None:
        batch.check(self.folder, CALLS, Build(CLANG_CL, ("-O2", V3), "c++", SEALED))

    def test_calls_and_flushing_on_arm64(self) -> None:
        batch.check(self.folder, CALLS, Build(ARM64_CLANG, ("-O1",), "c++", SEALED))

    def test_floats_and_vectors_with_mingw_clang_at_baseline(self) -> None:
        examples = [*test_float.examples(), *test_vector_unit.examples(), *JUMPS]
        batch.check(self.folder, examples, Build(WINDOWS_CLANG, ("-O1", BASELINE), "c"))

    @harness.needs_shared
    def test_recorded_cases_with_mingw_gcc(self) -> None:
        batch.check(self.folder, test_vectors.sample(40), Build(WINDOWS, ("-O1", V3)),
                    test_vectors.UNTOUCHED)

    def test_machine_without_avx_and_base_aligned_to_eight(self) -> None:
        """Eight is what the atomic instructions need."""
        oldest = platforms.clang("x86-64-v1", "x86_64-linux-gnu",
                                 runner=lambda: ("qemu-x86_64", "-cpu", "qemu64,-sse3"))
        examples = [*test_float.examples(), *test_vector_unit.examples(), *test_calls.UNALIGNED]
        batch.check(self.folder, examples, Build(oldest, ("-O1", "-DBASE_OFFSET=8")))

    def test_a_fiber_leaves_its_frame_in_the_thread_that_it_has_moved_to(self) -> None:
        for platform in (NATIVE, WINDOWS, WINDOWS_CLANG, ARM64, ARM64_CLANG):
            program = Build(platform, ["-O2"], "c").link(self.folder, HOSTS / "moving_frame.c")
            self.assertEqual(run(*program).stdout.splitlines(),
                             ["the second thread has none", "the first thread has a frame"])


@needs_x86
@harness.extended
class Hooks(HookedProgram):
    def test_every_form_of_hook_on_windows(self) -> None:
        self.check_every_form(Build(WINDOWS, ["-O1"], settings=SEALED))
        self.check_every_form(Build(CLANG_CL, ["-O1"]))

    def test_every_form_of_hook_on_arm64(self) -> None:
        self.check_every_form(Build(ARM64, ["-O1"], settings=SEALED))


def draft(row: Row, choose: random.Random) -> int:
    """Perhaps an invalid form. A branch leads to itself."""
    word = row.random_word(choose)
    target = row.operands.get("LI", 0) | row.operands.get("BD", 0)
    return word & ~(target | 3) if target else word


@needs_x86
@harness.extended
class Compiling(harness.TestCase):
    def test_every_instruction_compiles(self) -> None:
        choose = random.Random(48)
        drafts = [draft(row, choose) for row in rows().values() for _ in range(40)]
        words = {name: word for word, (name, _) in zip(drafts, describe(drafts))}
        self.assertEqual(rows().keys() - words.keys(), set())
        codes = [(words[name], test_vectors.BLR) for name in rows()]
        batch.translate(self.folder, codes, Build(language="c"))
        generated = self.folder / "generated"
        for platform, flags in (
            (NATIVE, [BASELINE]), (platforms.NATIVE_GCC, [BASELINE]), (WINDOWS, [V3]),
            (CLANG_CL, ["-march=sandybridge"]), (ARM64, []), (platforms.MACOS_ARM64, []),
            (platforms.MACOS_X86, [V3]),
        ):
            with self.subTest(platform.name):
                run(*Build(platform, ["-O0", *flags], "c").command(), "-Wextra", "-c",
                    *generated.glob("ppc_*.c"), cwd=self.folder)

    def test_mingw_gcc_counts_on_no_stack_aligned_for_avx(self) -> None:
        """Windows aligns the stack to 16 bytes, and GCC does not align its temporaries further."""
        batch.translate(self.folder, ["vrefp v1,v1; vrsqrtefp v1,v1; blr"], Build(language="c"))
        for level in ("-O0", "-O3"):
            for march in ("-march=sandybridge", V3):
                assembly = run(*Build(WINDOWS, [level, march], "c").command(), "-S", "-o", "-",
                               "-include", "ppc_recomp.0.c", "ppc_func_mapping.c",
                               cwd=self.folder / "generated").stdout
                self.assertIn("xl_emulate_multiply_add", assembly)
                self.assertEqual(
                    re.findall(r"vmov(?:aps|apd|dqa)\s(?=.*%ymm).*\(%r[sb]p\).*", assembly), [])

    def test_microsofts_own_compiler_is_told_what_to_use(self) -> None:
        result = run(*NATIVE.c, "-U__clang__", "-U__GNUC__", "-fsyntax-only",
                     ROOT / "runtime" / "include" / "ppc_context.h", status=1)
        self.assertIn("choose clang-cl", result.stderr)

    def test_headers_go_with_windows_h_in_either_order(self) -> None:
        batch.translate(self.folder, ["blr"], Build(settings="standalone = true"))
        ours = ["ppc_recomp_shared.h", *(f"xenolith/{name}.h" for name in (
            "hooks", "runtime", "frames", "jump", "vector", "generated"))]
        for platform, names in ((WINDOWS, ["windows.h", *ours]), (CLANG_CL, [*ours, "windows.h"])):
            run(*Build(platform, ["-Wextra"]).command(), "-I", self.folder / "generated",
                "-fsyntax-only", "-", input="".join(f"#include <{name}>\n" for name in names))
