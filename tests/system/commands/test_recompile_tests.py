"""`xenolith recompile-tests`, from assembly sources to the verdicts of the program."""
import pathlib

from support import harness, platforms
from support.harness import run, xenolith

ARITHMETIC = """\
test_add:
  #_ REGISTER_IN r4 -1
  #_ REGISTER_IN r5 0x100000000ull
  add. r3, r4, r5
  blr
  #_ REGISTER_OUT r3 4294967295
  #_ REGISTER_OUT cr 0x80000000
  # #_ REGISTER_OUT r3 0

/* test_disabled:
  #_ REGISTER_OUT r3 1 */

double_it:
  fadd f1, f1, f1
  blr

named_freely:
  #_ REGISTER_IN f1 1.25
  mflr r12
  bl double_it
  fneg f2, f2
  b inner_label
inner_label:
  mtlr r12
  blr
  #_ REGISTER_OUT f1 0x4004000000000000
  #_ REGISTER_OUT f2 0.0

test_memory:
  #_ MEMORY_IN 10001000 00 01 02 03 04050607 08090a0b 0C0D0E0F
  #_ REGISTER_IN r4 0x10001000
  #_ REGISTER_IN v2 [01000000, 0, 0, 10]
  lvx v1, 0, r4
  vadduwm v1, v1, v2
  stvx v1, 0, r4
  blr
  #_ REGISTER_OUT v1 [01010203, 04050607, 08090A0B, 0C0D0E1F]
  #_ MEMORY_OUT 1000100E 0E 1F
"""

FAILING = """\
test_wrong_register:
  li r3, 2
  blr
  #_ REGISTER_OUT r3 3
test_trap:
  trap
  blr
test_wrong_memory:
  blr
  #_ MEMORY_OUT 1000100F 1F
"""

OWN_ADDRESS = """\
test_table_{0}:
  lis r4, .table@ha
  lwz r3, .table@l(r4)
  blr
  #_ REGISTER_OUT r3 {0}
.table: .long {0}
"""

NEEDS_LINKING = """\
.globl fetch, done
test_linked:
  mflr r12
  bl fetch
  mtlr r12
  cmpwi r3, 7
  beq done
  li r3, 0
done: blr
  #_ REGISTER_OUT r3 7
.section .text.more,"ax"
fetch:
  lis r4, .pointer@ha
  lwz r4, .pointer@l(r4)
  lwz r3, 0(r4)
  blr
.data
.space 0x8000
.pointer: .long .seven
.seven: .long 7
"""


def add_source(folder: pathlib.Path, name: str, source: str) -> pathlib.Path:
    path = folder / f"{name}.s"
    path.write_text(f"{source}\n")
    compiled = path.with_suffix(".o")
    run("powerpc-linux-gnu-as", "-a32", "-mcell", "-mregnames", "-o", compiled, path)
    run("powerpc-linux-gnu-ld", "--oformat=binary", "-Ttext=0x82010000", "-e", "0x82010000",
        "-o", path.with_suffix(".bin"), compiled)
    path.with_suffix(".map").write_text(run("powerpc-linux-gnu-nm", compiled).stdout)
    return path


class RecompileTests(harness.TestCase):
    def add(self, name: str, source: str) -> pathlib.Path:
        return add_source(self.folder, name, source)

    def recompile(self, *options: str, status: int = 0) -> str:
        return xenolith(
            "recompile-tests", f"--asm-dir={self.folder}", f"--bin-dir={self.folder}",
            f"--output={self.folder / 'out'}", *options, status=status,
        ).stderr

    def test_the_program_tells_right_from_wrong(self) -> None:
        self.check_verdicts(platforms.NATIVE_GCC)

    @harness.extended
    def test_the_program_tells_right_from_wrong_on_windows(self) -> None:
        self.check_verdicts(platforms.WINDOWS)

    def check_verdicts(self, platform: platforms.Platform) -> None:
        source = self.add("arithmetic", ARITHMETIC)
        source.write_bytes(b"\xef\xbb\xbf" + source.read_bytes().replace(b"\n", b"\r\n"))
        self.add('fail"ing', FAILING)
        self.recompile()
        out = self.folder / "out"
        program = [*platform.runner(), platform.program(self.folder / "program")]
        run(*platform.cxx, "-Wall", "-Werror", "-I", out, *out.glob("*.cpp"), *platform.link_flags,
            "-o", program[-1])

        self.assertEqual(run(*program, "arithmetic").stdout, "3 passed, 0 failed\n")
        self.assertEqual(run(*program, "nothing", status=1).stdout, "0 passed, 0 failed\n")
        self.assertEqual(run(*program, status=1).stdout.splitlines(), [
            'fail"ing.s:4: test_wrong_register: r3 is 0000000000000002, expected 0000000000000003',
            "FAILED test_wrong_register",
            "FAILED test_trap",
            'fail"ing.s:10: test_wrong_memory: the byte at 1000100F is 00, expected 1F',
            "FAILED test_wrong_memory",
            "3 passed, 3 failed",
        ])

    def test_files_that_hold_their_own_address_stay_there(self) -> None:
        self.add("arithmetic", ARITHMETIC)
        self.add("first", OWN_ADDRESS.format(1))
        self.add("second", OWN_ADDRESS.format(2))
        self.assertIn("more.1", self.recompile())
        build = self.folder / "build"
        run("cmake", "-G", "Ninja", "-S", self.folder / "out", "-B", build)
        run("cmake", "--build", build)
        output = run("ctest", "--test-dir", build, "--verbose").stdout
        self.assertIn("4 passed, 0 failed", output)
        self.assertIn("1 passed, 0 failed", output)

    def test_a_bad_directive_is_reported_with_its_line(self) -> None:
        for directive, cause in (
            ("REGISTER_IN r32 1", 'no register "r32"'),
            ("REGISTER_IN r3 1); exit(0", "one number"),
            ("REGISTER_IN r3 0x10000000000000000", "at most 64 bits"),
            ("REGISTER_OUT v1 [1, 2, 3]", "four hexadecimal words"),
            ("MEMORY_IN 1000 123", "whole bytes"),
            ("MEMORY_OUT FFFFFFFF 0102", "32-bit address"),
            ("REGISTR_OUT r3 1", "unknown directive"),
        ):
            with self.subTest(directive):
                self.add("bad", f"test_bad:\n  #_ {directive}\n  blr\n")
                self.assertRegex(self.recompile(status=1), f"bad.s:2: .*{cause}")

    def test_missing_or_stale_inputs_are_errors(self) -> None:
        self.assertIn("no .s file", self.recompile(status=1))
        source = self.add("stale", "test_old: blr\n")
        source.write_text("test_new: blr\n")
        self.assertIn("does not place test_new", self.recompile(status=1))
        source.with_suffix(".bin").unlink()
        self.assertIn("stale.bin", self.recompile(status=1))
        self.assertIn("--base", self.recompile("--base=3", status=2))

    def test_a_word_that_is_no_instruction_is_an_error(self) -> None:
        self.add("invalid", "test_invalid: .long 0x04000000\n  blr\n")
        self.assertIn("82010000", self.recompile(status=1))


class UnderXenonRecompsName(harness.TestCase):
    """The folders are as Xenia's build and XenonRecomp's repository have them."""

    BUILD_FILE = ("cmake_minimum_required(VERSION 3.20)\nproject(XenonTests CXX)\n"
                  "file(GLOB sources *.cpp)\nadd_executable(XenonTests ${sources})\n")

    def setUp(self) -> None:
        super().setUp()
        self.objects, self.out = self.folder / "testing" / "bin", self.folder / "XenonTests"
        self.objects.mkdir(parents=True)
        self.out.mkdir()

    def add(self, name: str, source: str) -> pathlib.Path:
        path = self.objects.parent / f"{name}.s"
        path.write_text(f"{source}\n")
        run("powerpc-linux-gnu-as", "-a32", "-mcell", "-mregnames", "-o",
            self.objects / f"{name}.o", path)
        return self.objects / f"{name}.o"

    def recompile(self, status: int = 0) -> str:
        return run(harness.BUILD / "XenonRecomp", self.objects, "ppc_context.h", self.out,
                   status=status).stderr

    def test_the_tests_build_with_the_folders_own_build_file(self) -> None:
        self.add("instr_arithmetic", ARITHMETIC)
        self.add("seq_linked", NEEDS_LINKING)
        self.add("unbuilt", FAILING).unlink()
        (self.out / "CMakeLists.txt").write_text(self.BUILD_FILE)
        self.assertRegex(self.recompile(), "unbuilt.s: warning: .*left out")
        run(harness.BUILD / "XenonRecomp", self.objects, self.out)
        self.assertEqual((self.out / "CMakeLists.txt").read_text(), self.BUILD_FILE)
        build = self.folder / "build"
        run("cmake", "-G", "Ninja", "-S", self.out, "-B", build)
        run("cmake", "--build", build)
        self.assertEqual(run(build / "XenonTests").stdout, "4 passed, 0 failed\n")

    def test_an_object_that_cannot_be_used_is_an_error(self) -> None:
        self.add("bad", "test_bad: b elsewhere")
        self.assertRegex(self.recompile(status=1), "bad.o: error: .*does not define")
        compiled = self.add("bad", "test_old: blr")
        (self.objects.parent / "bad.s").write_text("test_new: blr\n")
        self.assertIn("bad.o has no code for test_new", self.recompile(status=1))
        compiled.write_bytes(compiled.read_bytes()[:-8])
        self.assertIn("bad.o: error", self.recompile(status=1))
