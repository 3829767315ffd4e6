"""What a program says when it stops, on our runtime and on the SDK."""
import os
import unittest.mock

from debugging import crashing
from debugging.crashing import guest_frames
from rexglue import sdk
from support import guest
from support.harness import TestCase, extended, xenolith
from support.running import configure, only_native, run_guest


@only_native
class OwnRuntime(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, crashing.PROGRAM, name="default")

    def build(self, settings: str = "sealed = true") -> None:
        (self.folder / "hooks.cpp").write_text(
            crashing.hooks(self.program, '"ppc_context.h"', "PPC_FUNC"))
        self.config = configure(self.program.path, settings)

    def report(self, fault: int, fails: bool = True) -> str:
        return run_guest(self.config, "--with", self.folder / "hooks.cpp", status=int(fails),
                         FAULT=str(fault)).stderr

    def assert_frames(self, report: str, *labels: tuple[str, str]) -> None:
        self.assertEqual(guest_frames(report)[:len(labels)],
                         [(self.program[function], self.program[place])
                          for function, place in labels], report)

    def test_a_sealed_build_names_the_instruction_and_who_is_at_fault(self) -> None:
        self.build()
        report = self.report(crashing.LOAD)
        self.assert_frames(report, ("inner", "tiny"), ("middle", "second_call"))
        self.assertIn(f"at 0x{self.program['first_call']:08X}", report)
        self.assertIn("lwz r5,8(r4), with r4=0x00000010", report)
        self.assertNotIn(" r3=", report)

        report = self.report(crashing.STORE)
        self.assert_frames(report, ("inner", "store"))
        self.assertIn("stw r5,4(r6), with r6=0x00000020", report)

        report = self.report(crashing.HOOK)
        self.assertIn("at host address 0x0, outside guest memory\n"
                      f"  in host code: sub_{self.program['hooked']:08X} at ", report)
        self.assert_frames(report, ("middle", "third_call"))
        self.assertIn("r3=0x00005678", report)

        # A hook may write to read-only data, and the guest still may not.
        self.report(crashing.PATCH, fails=False)
        self.assertIn(f"stw r5,4(r6), with r6=0x{self.program['constant']:08X}",
                      self.report(crashing.CONSTANT))

    def test_an_open_build_has_every_register(self) -> None:
        self.build("sealed = false")
        report = self.report(crashing.LOAD)
        self.assert_frames(report, ("tiny", "tiny"))
        self.assertRegex(report, r"(?s) r3=0x0+1234\b.* r31=0x0+1\b")

    def test_a_stop_names_its_place(self) -> None:
        self.build()
        self.assert_frames(self.report(crashing.TRAP), ("middle", "bad_call"))


@extended
class Sdk(OwnRuntime):
    def build(self, settings: str = "sealed = true") -> None:
        (self.folder / "hooks.cpp").write_text(
            crashing.hooks(self.program, "<rex/hook.h>", "REX_HOOK_RAW"))
        (self.folder / "game_manifest.toml").write_text(
            f'[project]\nname = "game"\nhook_sources = ["hooks.cpp"]\n{settings}\n'
            '[entrypoint]\nfile_path = "default.xex"\n')
        sdk.write_project(self.folder, "hooks.cpp")
        xenolith("codegen", self.folder / "game_manifest.toml")
        self.game = sdk.build(self.folder, self.folder / "build", "-DXENOLITH_LINE_TABLES=ON",
                              "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O1")

    def report(self, fault: int, fails: bool = True) -> str:
        with unittest.mock.patch.dict(os.environ, FAULT=str(fault)):
            return sdk.play(self.game, self.folder, sdk.FATAL if fails else 0).stderr

    # The SDK reports a call of what is not code by itself, and the rest is the same code.
    test_a_stop_names_its_place = test_an_open_build_has_every_register = None  # type: ignore
