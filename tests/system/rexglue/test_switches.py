"""The guest of our runtime's tests of indirect branches, on ReXGlue's SDK."""
import shutil

from analysis.test_named_addresses import SOURCE
from rexglue import sdk
from support import differential
from support.harness import TestCase, xenolith


class Switches(TestCase):
    def check(self, settings: str) -> None:
        program = differential.build(self.folder, SOURCE)
        shutil.copy(program.path, self.folder / "default.xex")
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(
            f'[project]\nname = "game"\n[entrypoint]\nfile_path = "default.xex"\n{settings}\n'
            f'functions.{program["after_call"]:X} = {{}}\n')
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp")
        xenolith("codegen", manifest)
        printed = sdk.play(sdk.build(self.folder, self.folder / "build"), self.folder).stdout
        self.assertEqual([int(word, 16) for word in printed.split()], differential.on_qemu(program))

    def test_sealed(self) -> None:
        self.check("sealed = true")

    def test_open(self) -> None:
        self.check("")
