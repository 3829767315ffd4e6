"""GDB on a sealed build."""
import os
import re

from debugging import crashing
from support import guest
from support.harness import TestCase, extended, run, xenolith
from support.running import configure


def gdb(program: object, *commands: str, fault: int = 0) -> str:
    return run("gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), program,
               env={**os.environ, "FAULT": str(fault), "DEBUGINFOD_URLS": ""}).stdout


class Sealed(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, crashing.PROGRAM)
        self.names = {label: f"sub_{self.program[label]:08X}" for label in ("inner", "tiny")}

    def test_breakpoints_source_lines_and_stops(self) -> None:
        (self.folder / "src").mkdir()
        (self.folder / "src/game_hooks.cpp").write_text(
            crashing.hooks(self.program, '"ppc_context.h"', "PPC_FUNC"))
        xenolith("init", "--project-name=game", "--xex-path=guest.xex", cwd=self.folder)
        # A cached object would lead to the listing of an earlier run.
        run("cmake", "--preset=relwithdebinfo", "-DCMAKE_CXX_COMPILER_LAUNCHER=",
            "-DCMAKE_C_FLAGS_RELWITHDEBINFO=", cwd=self.folder)
        run("cmake", "--build", "--preset=relwithdebinfo", "--parallel=2", cwd=self.folder)
        game = self.folder / "build/relwithdebinfo/game"

        session = gdb(game, *(f"break {name}" for name in self.names.values()), "run", "continue",
                      "continue", "continue", "frame 2", "info source", fault=crashing.TRAP)
        self.assertEqual(re.findall(r"Breakpoint \d[.\d]*, .*?(sub_\w+)", session),
                         [self.names["inner"], self.names["tiny"], self.names["tiny"]])
        self.assertIn(f"{self.program['tiny']:08X}  lwz r5,8(r4)", session)
        self.assertIn("received signal SIGTRAP", session)

        session = gdb(game, "run", "up", fault=crashing.STORE)
        self.assertRegex(session, rf"(?s)SIGSEGV.*\t{self.program['store']:08X}  stw r5,4\(r6\)"
                                  rf".*\t{self.program['second_call']:08X}  bl ")

    @extended
    def test_each_compiler_and_language_has_a_place_for_each_copy(self) -> None:
        config = configure(self.program.path, "sealed = true")
        for language, compilers in ("c", ("gcc", "clang-19")), ("c++", ("g++", "clang++-19")):
            xenolith("codegen", config, "--language", language)
            source, = self.folder.glob("generated/ppc_recomp.0.*")
            for compiler in compilers:
                with self.subTest(compiler):
                    library = self.folder / "code.so"
                    run(compiler, "-g", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", source,
                        "-o", library)
                    places = gdb(library, f"break {self.names['tiny']}")
                    self.assertIn("(3 locations)", places)  # The function, and two copies
