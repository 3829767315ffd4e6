"""The development preset of a new project, on our runtime and on the SDK."""
import os
import pathlib
import re

from commands.test_profile import heading
from rexglue import sdk
from support import guest
from support.harness import TestCase, extended, run, xenolith
from support.snippets import framed

PROGRAM = f"""
_start: {framed("li r31,40; lis r4,words@ha; reads: lwz r3,words@l(r4); bl answer", (31,))}
answer: addi r3,r3,4; blr
unused: li r3,0; blr
.data
words: .long 3, unused
"""


class OwnRuntime(TestCase):
    runtime, header, macro = "xenolith", '"ppc_recomp_shared.h"', "PPC_FUNC"

    def environment(self) -> dict[str, str]:
        return {**os.environ, "CC": "clang-19", "CXX": "clang++-19"}

    def cmake(self, *arguments: str) -> str:
        return run("cmake", *arguments, cwd=self.folder, env=self.environment()).stdout

    def build(self) -> set[str]:
        """Returns the sources that were compiled."""
        log = self.cmake("--build", "--preset=development", "--parallel=2")
        return set(re.findall(r"(?m)Building \w+ object .*/(\S+)\.o$", log))

    def play(self, status: int) -> None:
        run(self.folder / "build/development/game", status=status, env=self.environment())

    def optimisation_levels(self) -> dict[str, str]:
        """By the name of each function."""
        commands = run("ninja", "-t", "commands", cwd=self.folder / "build/development").stdout
        return {name: level for level, path
                in re.findall(r"(?m).* (-O\d) .* -c (\S+_recomp\.\d+\.cpp)$", commands)
                for name in re.findall(r"OVERRIDABLE\((\w+)", pathlib.Path(path).read_text())}

    def test_hooks_compile_alone_and_only_what_ran_is_optimised(self) -> None:
        program = guest.xex(self.folder, PROGRAM)
        answer, unused = (f"sub_{program[label]:08X}" for label in ("answer", "unused"))
        xenolith("init", "--project-name=game", "--xex-path=guest.xex", "--runtime", self.runtime,
                 cwd=self.folder, env=self.environment())
        (self.folder / "game.profile").write_text(
            f"{heading(program)}function {program['answer']:08X} 1\n")
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(manifest.read_text().replace("[entrypoint]",
                                                         'profile = "game.profile"\n[entrypoint]'))
        self.cmake("--preset=development")
        self.build()
        self.play(7)
        levels = self.optimisation_levels()
        self.assertEqual((levels[answer], levels[unused]), ("-O2", "-O0"))
        self.assertTrue(any(self.folder.glob("build/development/**/cmake_pch.h*.?ch")))

        commands = self.folder / "build/development/sources/generated/guest/xenolith/commands.gdb"
        session = run("gdb", "-nx", "-batch", f"-x={commands}",
                      f"-ex=guest-break {program['reads']:#x}", "-ex=run", "-ex=print ctx.r31.u32",
                      f"-ex=guest-words {program['words']:#x} 2", "build/development/game",
                      cwd=self.folder, env=self.environment() | {"DEBUGINFOD_URLS": ""}).stdout
        self.assertIn(f"$1 = 40\n{program['words']:08X}: 00000003\n"
                      f"{program['words'] + 4:08X}: {program['unused']:08X}\n", session)

        # The release build has code of its own.
        self.assertFalse((self.folder / "generated").exists())
        self.cmake("--preset=release")
        self.assertIn("SEALED", (self.folder / "generated/guest/ppc_config.h").read_text())

        for result, status in ("9", 9), ("ctx.r31.u64 + 2", 42):
            (self.folder / "src/answer.cpp").write_text(
                f"#include {self.header}\n{self.macro}({answer}) {{ ctx.r3.u64 = {result}; }}\n")
            self.assertEqual(self.build(), {"answer.cpp"})
            self.play(status)


class Choice(TestCase):
    def test_what_hardly_ran_is_not_optimised(self) -> None:
        counts = {f"busy{number}": 100_000 for number in range(20)} | {"wait": 10**12, "idle": 500}
        program = guest.xex(self.folder, "_start: " + framed("; ".join(
            f"bl {name}" for name in counts)) + "".join(f"\n{name}: blr" for name in counts))
        (self.folder / "profile").write_text(heading(program) + "".join(
            f"function {program[name]:08X} {count}\n" for name, count in counts.items()))
        xenolith("codegen", program.path, "-o", "out", "--development", "--profile=profile",
                 cwd=self.folder)
        listed = (self.folder / "out/sources.cmake").read_text().split("GENERATED_HOT_SOURCES")[1]
        hot = "".join((self.folder / "out" / name).read_text()
                      for name in re.findall(r"ppc_recomp\.\d+\.cpp", listed.split(")")[0]))
        self.assertEqual([name for name in counts if f"sub_{program[name]:08X}" not in hot],
                         ["idle"])


@extended
class Sdk(OwnRuntime):
    runtime, header, macro = "rexglue", '"generated/guest/game_init.h"', "REX_EXTERN"

    def environment(self) -> dict[str, str]:
        return sdk.environment()

    def test_hooks_compile_alone_and_only_what_ran_is_optimised(self) -> None:
        super().test_hooks_compile_alone_and_only_what_ran_is_optimised()
        self.cmake("--install", "build/development", "--component=port", "--prefix=dist")
        libraries = run("ldd", self.folder / "dist/game").stdout
        self.assertRegex(libraries, rf"librexruntime\S* => {self.folder}/dist/")
