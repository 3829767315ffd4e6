"""On the SDK too, host code gets the guest's values and is called, or else the build fails."""
import shutil

from rexglue import sdk
from support import guest, host_code
from support.harness import TestCase, run, xenolith
from support.host_code import MEMBERS, with_addresses
from support.snippets import framed

MISSES = """
#include <rex/hook.h>
#define HOOK(digits) REX_HOOK_RAW(sub_##digits)
REX_FUNC(sub_@spare0) {}
extern "C" __attribute__((weak)) REX_FUNC(sub_@spare1) {}
HOOK(@spare2) {}
HOOK(80000000) {}
"""
MORE_MISSES = """
#include "game_init.h"
namespace game { REX_FUNC(sub_@spare3) {} }
namespace { REX_FUNC(xstart) {} }
"""
CAUSES = {"sub_@spare0": "it has C++ linkage", "sub_@spare1": "it is weak or",
          "sub_@spare2": "the build is sealed", "sub_80000000": "no function has that",
          "sub_@spare3": "it is in a", "xstart": "it is in a"}

# In a library of the port that has nothing of ours on its include path.
LIBRARY = """
#include <rex/hook.h>
#define GPR(number) ctx.r##number.u64
namespace game {
REX_HOOK_RAW(sub_@peek)
{
    GPR(3) = GPR(31);
    *(volatile uint32_t *)(base + 0x@table) = __builtin_bswap32(0x@large);
}
}
"""


class Guards(TestCase):
    def setUp(self) -> None:
        super().setUp()
        main = framed('bl test; mr r4,r3; lis r3,text@ha; addi r3,r3,text@l; bl DbgPrint')
        self.program = guest.xex(
            self.folder, f"_start: {main}\n" + host_code.PROGRAM.replace("_start", "test")
            + '\ntext: .asciz "%d"', name="default")

    def write(self, name: str, source: str) -> None:
        (self.folder / name).write_text(with_addresses(source, self.program))

    def generate(self, settings: str, hooks: str = "") -> None:
        self.write("hooks.cpp", hooks)
        self.write("game_manifest.toml", '[project]\nname = "game"\nhook_sources = ["hooks.cpp"]\n'
                   f'[entrypoint]\nfile_path = "default.xex"\n{settings}\n')
        xenolith("codegen", self.folder / "game_manifest.toml")

    def compile(self, source: str, status: int = 0) -> str:
        self.write("outside.cpp", source)
        return run(sdk.COMPILER, "-std=c++23", "-fsyntax-only", "-ferror-limit=0", "-Wall",
                   "-Werror", f"-I{self.folder}/generated/default", "-isystem",
                   f"{sdk.prefix()}/include", self.folder / "outside.cpp", status=status).stderr

    @sdk.needs_stand_in
    def test_exactly_the_registers_that_are_not_kept_are_refused(self) -> None:
        for settings, hooks, kept in host_code.BUILDS:
            self.generate(settings, hooks)
            with self.subTest(settings=settings, hooks=hooks):
                messages = self.compile("#include <rex/ppc/context.h>\n" + host_code.EVERY_MEMBER,
                                        status=int(kept != MEMBERS))
                self.assertEqual(host_code.refused_members(messages), MEMBERS - kept)
        self.compile('#include "game_init.h"\n' + host_code.ORDINARY)

    def test_a_port_is_refused_until_its_hooks_would_work(self) -> None:
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp", "hooks.cpp", "more.cpp")
        with open(self.folder / "CMakeLists.txt", "a") as lists:
            lists.write("add_library(mods OBJECT library.cpp)\n"
                        "target_link_libraries(mods PRIVATE rex::runtime)\n"
                        "target_link_libraries(game PRIVATE mods)\n")
        self.write("library.cpp", LIBRARY)
        self.write("more.cpp", MORE_MISSES)
        settings = "sealed = true\nhookable = [0x@peek]"
        self.generate(settings)
        build = self.folder / "build"
        sdk.configure(self.folder, build, flags="-Wno-unused-parameter")
        self.assertEqual(host_code.refused_members(
            sdk.rebuild(build, "--target", "mods", status=1).stdout), {"r31"})

        self.generate(settings + '\nhook_registers = ["r31"]', MISSES)
        self.assertEqual(
            host_code.refused_overrides(sdk.rebuild(build, status=1).stdout),
            {with_addresses(name, self.program): cause for name, cause in CAUSES.items()})

        self.write("hooks.cpp", "")
        self.write("more.cpp", "")
        sdk.rebuild(build)
        self.assertEqual(sdk.play(build / "game", self.folder).stdout, "42")
