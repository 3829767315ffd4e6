"""Host code gets the guest's values and its overrides are called, or else the build fails."""
import pathlib

from support import guest, host_code, platforms
from support.harness import TestCase, extended, run, xenolith
from support.host_code import MEMBERS, with_addresses
from support.running import configure, only_native, run_guest
from support.snippets import PADDING, framed

CLANG_CPP = (*platforms.NATIVE.cxx, "-xc++", "-std=c++17", "-ferror-limit=0")
CLANG_C = (*platforms.NATIVE.c, "-xc", "-std=c17", "-ferror-limit=0")
GCC_CPP = (*platforms.NATIVE_GCC.cxx, "-xc++", "-std=c++17")
GCC_C = (*platforms.NATIVE_GCC.c, "-xc", "-std=c17")

# Each source, and the start of the cause for which it is refused.
MISSES = {
    "sub_@spare0": ("namespace game { PPC_FUNC(%s) {} }", "it is in a"),
    "sub_@spare1": ("namespace { PPC_FUNC(%s) {} }", "it is in a"),
    "sub_@spare2": ('extern "C" PPC_FUNC(%s) {}', "it has C linkage"),
    "sub_@spare3": ("__attribute__((weak)) PPC_FUNC(%s) {}", "it is weak or"),
    "sub_@spare4": ("inline PPC_FUNC(%s) {}", "it is weak or"),
    "sub_@spare5": ("static PPC_FUNC(%s) {}", "it is static"),
    "sub_@spare6": ("void %s(PPCContext &) {}", "it has other parameters"),
    "sub_@spare7": ("HOOK(@spare7) {} // %s", "the build is sealed"),
    "sub_80000000": ("HOOK(80000000) {} // %s", "no function has that"),
    "_xstart": ("namespace game { PPC_FUNC(%s) {} }", "it is in a"),
    "Update": ("struct Hooks { static PPC_FUNC(%s) {} };", "it is in a"),
}
# These are sound: a helper with its override's name, and functions that only share a name.
SOUND = """
namespace helpers { PPC_FUNC(sub_@spare9) {} }
PPC_FUNC(sub_@spare9) { helpers::sub_@spare9(ctx, base); }
namespace game { void Draw(int) {} }
"""


class Guarded(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, host_code.PROGRAM)

    def write(self, name: str, source: str) -> pathlib.Path:
        (self.folder / name).write_text(with_addresses(source, self.program))
        return self.folder / name


class Registers(Guarded):
    def generate(self, settings: str, hooks: str = "", status: int = 0) -> str:
        self.write("hooks.cpp", hooks)
        config = configure(self.program.path, f'hook_sources = ["hooks.cpp"]\n{settings}')
        return xenolith("codegen", config, status=status).stderr

    def compile(self, compiler: tuple[str, ...], source: str, status: int = 0) -> str:
        return run(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Werror",
                   f"-I{self.folder}/generated", self.write("outside", source),
                   status=status).stderr

    def test_exactly_the_registers_that_are_not_kept_are_refused(self) -> None:
        for settings, hooks, kept in host_code.BUILDS:
            self.generate(settings, hooks)
            for compiler in (CLANG_CPP, CLANG_C, GCC_CPP, GCC_C)[:1 if hooks else 4]:
                with self.subTest(settings=settings, hooks=hooks, compiler=compiler):
                    messages = self.compile(
                        compiler, '#include "ppc_context.h"\n' + host_code.EVERY_MEMBER,
                        status=int(kept != MEMBERS))
                    self.assertEqual(host_code.refused_members(messages), MEMBERS - kept)

    def test_ordinary_code_and_copies_of_the_context_compile(self) -> None:
        self.generate('sealed = true\nlanguage = "c"')
        for compiler in (CLANG_CPP, CLANG_C, GCC_CPP, GCC_C):
            self.compile(compiler, '#include "xenolith/hooks.h"\n#include "xenolith/runtime.h"\n'
                         + host_code.ORDINARY)

    def test_a_listed_register_must_exist(self) -> None:
        for entry in ("r32", "r31-r14", "r3-f4", "r3-", "-", "", "R31"):
            self.assertRegex(self.generate(f'hook_registers = ["{entry}"]', status=1),
                             r"toml:5: error: .* names no registers")


@only_native
class Running(Guarded):
    def test_a_hook_reads_a_listed_register_and_patches_a_table(self) -> None:
        hook = self.write("hook.c", """
            #include "ppc_recomp_shared.h"
            #define GPR(number) ctx->r##number.u64
            PPC_FUNC(sub_@peek) { GPR(3) = GPR(31); PPC_STORE_U32(0x@table, 0x@large); }""")
        config = configure(self.program.path, "sealed = true")
        self.assertIn('Add "r31" to hook_registers',
                      run_guest(config, "--with", hook, status=1).stderr)
        config = configure(self.program.path, 'sealed = true\nhook_registers = ["r31"]')
        run_guest(config, "--with", hook, status=42)

    def test_a_bare_executable_with_host_code_folds_nothing_unless_asked(self) -> None:
        hook = self.write("hook.c", """
            #include "ppc_recomp_shared.h"
            PPC_FUNC(sub_@peek) { ctx->r3 = (&ctx->r0)[31]; PPC_STORE_U32(0x@table, 0x@large); }""")
        run_guest(self.program.path, "--with", hook, status=42)
        config = configure(self.program.path, "sealed = true\nfold_constants = true")
        self.assertRegex(run_guest(config, "--with", hook, status=1).stderr,
                         r"(?s)write to a read-only section.*fold_constants")

    def test_a_hook_may_patch_a_jump_table_among_data_but_no_code(self) -> None:
        self.program = guest.xex(self.folder, f"""
            _start: {framed("bl patch; li r3,0; bl choose")}
            patch: blr
            choose: cmplwi r3,1; bgtlr; lis r12,cases@ha; addi r12,r12,cases@l; slwi r0,r3,2
                lwzx r0,r12,r0; mtctr r0; bctr
            1: li r3,5; blr
            2: li r3,6; blr
            .section .rodata
            cases: .long 1b, 2b""")
        hook = self.write("hook.c", """
            #include "ppc_recomp_shared.h"
            PPC_FUNC(sub_@patch) { PPC_STORE_U32(0x@cases, PPC_LOAD_U32(0x@cases + 4)); }""")
        run_guest(self.program.path, "--with", hook, status=6)
        self.write("hook.c", """
            #include "ppc_recomp_shared.h"
            PPC_FUNC(sub_@patch) { PPC_STORE_U32(0x@choose, 0); }""")
        self.assertIn(f"0x{self.program['choose']:08X}: a write to a read-only section",
                      run_guest(self.program.path, "--with", hook, status=1).stderr)

    def test_an_override_reaches_the_locals_of_distant_callers(self) -> None:
        outer = "li r5,11; stw r5,80(r1); addi r31,r1,80; bl middle; lwz r3,80(r1)"
        self.program = guest.xex(self.folder, f"""
            _start: {framed(outer, (31,))}
            middle: {framed(f"{PADDING * 4} bl leaf")}
            leaf: blr""")
        for address in ("ctx->r31.u32", "PPC_LOAD_U32(ctx->r1.u32) + 80"):
            hook = self.write("hook.c", f"""
                #include "ppc_recomp_shared.h"
                PPC_FUNC(sub_@leaf) {{ PPC_STORE_U32({address}, 2 * PPC_LOAD_U32({address})); }}""")
            run_guest(self.program.path, "--with", hook, status=22)

    def test_a_hook_that_takes_the_context_has_every_argument(self) -> None:
        self.program = guest.xex(self.folder, f"""
            _start: {framed("li r4,4; li r5,5; bl target; mr r3,r5")}
            target: {PADDING * 4} li r4,0; blr""")
        hook = self.write("hook.c", """
            #include "ppc_recomp_shared.h"
            void Watch(PPCContext *ctx) { ctx->r5.u64 = 10 * ctx->r4.u32 + ctx->r5.u32; }""")
        config = configure(self.program.path, f"""sealed = true
            language = "c"
            [[midasm_hook]]
            name = "Watch"
            address = {self.program["target"]}
            registers = ["ctx"]""")
        run_guest(config, "--with", hook, status=45)

    def test_a_new_project_folds_nothing(self) -> None:
        xenolith("init", "--project-name=racer", "--project-root", self.folder / "port",
                 "--xex-path", self.program.path)
        settings = xenolith("config", self.folder / "port/racer_manifest.toml", "--json").stdout
        self.assertRegex(settings, r'"fold_constants": ?false')


@only_native
class Overrides(Guarded):
    def setUp(self) -> None:
        super().setUp()
        self.hooks = self.write(
            "hooks.cpp", '#include "ppc_context.h"\n#define HOOK(digits) PPC_FUNC(sub_##digits)\n'
            + "".join(f"{source % name}\n" for name, (source, _) in MISSES.items()) + SOUND)
        self.settings = with_addresses("""sealed = true
            functions = [{ address = 0x@spare10, name = "Update" },
                         { address = 0x@spare11, name = "Draw" }]""", self.program)

    def check(self, messages: str) -> None:
        self.assertEqual(host_code.refused_overrides(messages),
                         {with_addresses(name, self.program): cause
                          for name, (_, cause) in MISSES.items()})

    def test_run_refuses_every_override_that_would_not_be_called(self) -> None:
        config = configure(self.program.path, self.settings)
        self.check(run_guest(config, "--with", self.hooks, status=1).stderr)

    @extended
    def test_cmake_refuses_the_same_before_it_links(self) -> None:
        xenolith("codegen", configure(
            self.program.path, f'standalone = true\nhook_sources = ["hooks.cpp"]\n{self.settings}'))
        self.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(port C CXX)\n"
                   "add_subdirectory(generated)\ntarget_sources(program PRIVATE hooks.cpp)\n")
        run("cmake", "-GNinja", "-S", self.folder, "-B", self.folder / "build",
            "-DCMAKE_BUILD_TYPE=Debug", *platforms.NATIVE_GCC.cmake_options())
        self.check(run("ninja", "-j2", "-C", self.folder / "build", status=1).stdout)
