"""Hooks that miss or see stale state: on each system, with each compiler and linker."""
import pathlib
import re

from support import guest, platforms
from support.batch import Build
from support.harness import TestCase, extended, run, xenolith
from support.platforms import Platform
from support.snippets import FLAGS, PADDING, SEALED, framed, through_ctr


def calls(target: str) -> str:
    """A direct call, an indirect one, and a tail call of each kind."""
    return (framed(f"bl {target}; {through_ctr(target)}; bl 1f; bl 2f")
            + f"; 1: nop; b {target}; 2: {through_ctr(target, 'bctr')}")


# With two files, `far` is in one and everything else in the other.
PROGRAM = f"""
_start:  bl near; bl far; bl peeking; bl importing; bl unimplemented; bl trapping; bl padding
         bl shadowing; blr
plain:   addi r3,r3,1; blr
hooked:  addi r3,r3,10; blr
near:    {calls("hooked")}
peeking: {framed("li r31,77; bl peek", (31,))}
peek:    blr
importing: {calls("KeGetCurrentProcessType")}
unimplemented: {framed("bl DbgBreakPoint")}
trapping: trap; blr
named:   li r3,21; cmpwi r3,0; bnelr; mtctr r4; bctr
shadowed: addi r3,r3,3; blr
shadowing: {calls("shadowed")}
small:   addi r3,r3,2; blr
padding: {framed("bl plain; bl small; " + PADDING * 6)}
far:     {calls("hooked")}
"""

# The C library of Windows has an __imp__lock of its own.
OVERRIDES = r"""
#include "ppc_recomp_shared.h"
#include "xenolith/program.h"
#define R3 XL_OBJECT(ctx).r3.u64
PPC_FUNC_IMPL(__imp__sub_#hooked);
PPC_FUNC(sub_#hooked) { __imp__sub_#hooked(ctx, base); R3 += 1000; }
PPC_FUNC(sub_#peek) { R3 = XL_OBJECT(ctx).r31.u64; (void)base; }
PPC_FUNC_IMPL(__imp__lock);
PPC_FUNC(lock) { __imp__lock(ctx, base); R3 *= 2; }
PPC_FUNC(__imp__KeGetCurrentProcessType) { R3 += 5; (void)base; }
XL_C_FUNCTION void xenolith_trap(PPCContext *context, uint8_t *base, uint32_t at, uint32_t word)
{
    context->r3.u64 = 3, (void)base, (void)at, (void)word;
}
"""

# It calls by name a function that is overridden and one that is not, then each address given.
MAIN = r"""
#include "machine.h"
#include "xenolith/program.h"
int main(int count, char **arguments)
{
    static PPCContext context;
    uint8_t *base = xl_machine_memory();
    for (int index = 0; index < count; index++) {
        xl_machine_reset(&context);
        if (index == 0) {
            sub_#hooked(XL_PASS(context), base);
            sub_#plain(XL_PASS(context), base);
        } else {
            PPC_LOOKUP_FUNC(base, strtoul(arguments[index], 0, 16))(XL_PASS(context), base);
        }
        printf("%u\n", context.r3.u32);
    }
    return 0;
}
"""
RESULTS = {"plain": 1, "near": 4040, "far": 4040, "peeking": 77, "importing": 20, "trapping": 3,
           "named": 42, "shadowing": 12}


class Overriding(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, PROGRAM)
        self.generated = self.folder / "generated"

    def write(self, name: str, source: str) -> pathlib.Path:
        """#label is the address of that label."""
        (self.folder / name).write_text(
            re.sub(r"_#(\w+)", lambda label: f"_{self.program[label[1]]:08X}", source))
        return self.folder / name

    def generate(self, build: Build) -> list[pathlib.Path]:
        """Returns the sources of the host."""
        hosts = [self.write("overrides.cpp", OVERRIDES), self.write("main.cpp", MAIN)]
        config = self.write("game.toml", f"""[main]
            file_path = "guest.xex"\nout_directory_path = "generated"\nfile_count = 2
            hook_sources = ["overrides.cpp", "main.cpp"]
            functions = [{{ address = {self.program["named"]}, name = "lock" }},
                         {{ address = {self.program["shadowed"]}, name = "r3" }}]
            {build.settings}""")
        xenolith("codegen", config, "--language", build.language)
        return hosts

    def file_with(self, label: str) -> str:
        name = f"sub_{self.program[label]:08X}"
        [text] = [text for path in self.generated.glob("ppc_recomp.*")
                  if re.search(rf"^\w+\({name}\)$", text := path.read_text(), re.M)]
        return text


class Running(Overriding):
    def check(self, platform: Platform, settings: str, language: str, level: str = "-O2") -> None:
        build = Build(platform, [level, "-Wextra"], language, settings)
        game = build.link(self.folder, *self.generate(build))
        self.assertEqual(self.file_with("near"), self.file_with("hooked"))
        self.assertNotEqual(self.file_with("far"), self.file_with("hooked"))
        addresses = [f"{self.program[label]:X}" for label in (*RESULTS, "unimplemented")]
        result = run(*game, *addresses, status=1)
        self.assertEqual([*map(int, result.stdout.split())], [1011, *RESULTS.values()])
        self.assertIn("the import DbgBreakPoint", result.stderr)

    def test_entry_hook_reads_its_callers_r31_while_that_is_a_local(self) -> None:
        self.check(platforms.NATIVE, FLAGS, "c")
        self.check(platforms.NATIVE, SEALED, "c++")

    def test_overrides_catch_every_call_on_linux(self) -> None:
        self.check(platforms.NATIVE_GCC, "", "c++", "-O1")

    @extended
    def test_overrides_catch_every_call_on_arm64(self) -> None:
        self.check(platforms.ARM64, "", "c")

    @extended
    def test_overrides_catch_every_call_with_mingw_gcc(self) -> None:
        self.check(platforms.WINDOWS, "", "c++", "-O0")
        self.check(platforms.WINDOWS, SEALED, "c")

    @extended
    def test_overrides_catch_every_call_with_mingw_clang(self) -> None:
        self.check(platforms.WINDOWS_CLANG, SEALED, "c++", "-O1")
        self.check(platforms.WINDOWS_CLANG_GNU_LD, "", "c", "-O0")

    @extended
    def test_overrides_catch_every_call_with_clang_cl(self) -> None:
        self.check(platforms.CLANG_CL, "", "c++", "-O1")
        self.check(platforms.CLANG_CL, SEALED, "c", "-O0")

    def test_only_hooked_functions_lose_inlining(self) -> None:
        self.generate(Build(settings=SEALED))
        text = "".join(path.read_text() for path in self.generated.glob("ppc_recomp.*"))
        for label, is_called in (("hooked", True), ("plain", True), ("small", False)):
            call = rf"(\t|; )(\w+ = )?(PPC_CALL_FUNC\(|direct_)sub_{self.program[label]:08X}"
            self.assertEqual(bool(re.search(call, text)), is_called, label)

    def test_sealed_override_that_the_scan_missed_does_not_link(self) -> None:
        self.check_missed_override(platforms.NATIVE)

    @extended
    def test_sealed_override_that_the_scan_missed_does_not_link_on_windows(self) -> None:
        self.check_missed_override(platforms.WINDOWS_CLANG_GNU_LD, platforms.CLANG_CL)

    def check_missed_override(self, *chosen: Platform) -> None:
        missed = self.write("missed.cpp", '#include "ppc_recomp_shared.h"\nPPC_FUNC(sub_#small) {}')
        for platform in chosen:
            build = Build(platform, ["-O0"], "c", SEALED)
            with self.subTest(platform.name), self.assertRaisesRegex(
                    AssertionError, f"(multiple definition|duplicate).*{self.program['small']:X}"):
                build.link(self.folder, *self.generate(build), missed)

    @extended
    def test_two_binaries_with_one_import_link_on_windows(self) -> None:
        guest.xex(self.folder, "_start: b DbgBreakPoint", name="mod", base=0x88000000, dll=True)
        manifest = self.write("game.toml", """
            project = { name = "game", language = "c", runtime = "xenolith" }
            entrypoint = { file_path = "guest.xex", out_directory_path = "generated" }
            modules = [{ file_path = "mod.xex", out_directory_path = "mod", guest_path = "mod" }]
        """)
        xenolith("codegen", manifest)
        module = [path.rename(path.with_name(f"module_{path.name}"))
                  for path in self.folder.glob("mod/ppc_*.c")]
        main = self.write("main.c", MAIN)
        for platform in (platforms.WINDOWS, platforms.CLANG_CL):
            game = Build(platform, ["-O0"], "c").link(self.folder, main, *module)
            self.assertIn("the import DbgBreakPoint",
                          run(*game, f"{self.program['unimplemented']:X}", status=1).stderr)


class Inspecting(Overriding):
    """What cannot be run here."""

    @extended
    def test_macos_needs_no_weak_aliases(self) -> None:
        for platform, language in ((platforms.MACOS_ARM64, "c++"), (platforms.MACOS_X86, "c")):
            build = Build(platform, ["-O1", "-Wextra"], language, "standalone = true")
            hosts = self.generate(build)
            data = self.generated / "runtime" / "standalone"
            run(*platform.c, f"-I{data}", f"-I{self.generated}", "-c", data / "image.c", "-o",
                self.folder / "image.o")
            build.link(self.folder, *hosts)
            program = self.folder / "program"
            rows = run("llvm-nm-19", "-m", "--defined-only", program,
                       self.folder / "image.o").stdout
            code = run("llvm-objdump-19", "-d", "--demangle", "--no-show-raw-insn", program).stdout
            bodies = dict(re.findall(r"^\w+ <_?(\w+).*>:\n((?:.+\n)+)", code, re.M))
            hooked, plain, near, far = (
                f"sub_{self.program[label]:08X}" for label in ("hooked", "plain", "near", "far"))
            self.assertRegex(rows, rf"\) external \w*{hooked}")
            self.assertRegex(rows, rf"\) weak external \w*{plain}")
            self.assertRegex(rows, r"__TEXT,__const\) external _xenolith_image\n")
            self.assertRegex(bodies[plain], rf"\t(b|jmp)\t.*<___imp__{plain}>")
            self.assertIn(f"<___imp__{hooked}>", bodies[hooked])
            for caller in (near, far):
                self.assertRegex(bodies[f"__imp__{caller}"], rf"\t(bl|callq)\t.*<_?{hooked}")
                self.assertNotIn(f"<___imp__{hooked}>", bodies[f"__imp__{caller}"])


PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(port C CXX)
add_subdirectory(generated EXCLUDE_FROM_ALL)
include_directories(generated)
foreach(name right linkage namespace archive unrestricted)
  add_library(${name} OBJECT ${name}.cpp)
endforeach()
add_library(mods STATIC right.cpp)
target_link_libraries(archive mods)
foreach(name right linkage namespace archive unrestricted)
  xenolith_check_overrides(${name})
endforeach()
"""
ATTEMPTS = {
    "right": "PPC_FUNC(sub_#plain) {}",
    "linkage": "PPC_FUNC_IMPL(sub_#hooked) {}",
    "namespace": "namespace mine { PPC_FUNC(sub_#near) {} }",
    "archive": "",
    "unrestricted": "void sub_#far(PPCContext &, uint8_t *) {}",
}


class BuildCheck(Overriding):
    def check(self, platform: Platform, *targets: str, **more_causes: str) -> None:
        self.generate(Build(settings="standalone = true"))
        self.write("CMakeLists.txt", PROJECT)
        for name, source in ATTEMPTS.items():
            self.write(f"{name}.cpp", f'#include "ppc_context.h"\n{source}\n')
        build = self.folder / "build"
        run("cmake", "-GNinja", "-S", self.folder, "-B", build, *platform.cmake_options(),
            "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY")
        run("ninja", "-C", build, "right_overrides", *targets)
        output = run("ninja", "-C", build, "-k0", status=1).stdout
        found = re.findall(r"defines sub_(\w+), which will never run: (.{12})",
                           " ".join(output.split()))
        causes = {"hooked": "it has C lin", "near": "it is in a n", "plain": "an override ",
                  **more_causes}
        self.assertCountEqual(found, [(f"{self.program[label]:X}", cause)
                                      for label, cause in causes.items()])

    def test_static_library_and_other_linkage_on_linux(self) -> None:
        self.check(platforms.NATIVE_GCC)

    @extended
    def test_static_library_and_other_linkage_with_mingw(self) -> None:
        self.check(platforms.WINDOWS)

    @extended
    def test_static_library_and_other_linkage_with_clang_cl(self) -> None:
        self.check(platforms.CLANG_CL, "recompiled", "xenolith_images", far="it lacks __r")

    @extended
    def test_static_library_and_other_linkage_on_macos(self) -> None:
        self.check(platforms.MACOS_ARM64)
