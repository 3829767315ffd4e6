"""An update applied to its base gives the version from which it was made; nothing else fits."""
import hashlib
import pathlib
import random

from support import guest
from support.harness import CORPUS, TestCase, needs_corpus, xenolith
from support.running import run_guest

NOISE = ", ".join(map(str, random.Random(2).choices(range(256), k=0x9000)))
OLD = f"_start: li r3, 1; blr; .data; .space 0x8000; .byte {NOISE}; .space 0x20000; .long 5"
NEW = {
    "edited": OLD.replace("li r3, 1", "li r3, 2; b DbgPrint"),
    "moved": OLD.replace(".space 0x8000", ".space 0x4000"),
    "grown": f"{OLD}; .space 0xB00000; .byte {NOISE}",  # Its page digests outgrow the header too.
    "shrunk": "_start: blr",
}


class Updates(TestCase):
    def make(self, source: str, key: str = "retail", storage: str = "basic") -> None:
        self.base, self.new = (
            guest.xex(self.folder, text, name=name, key=key, storage=storage,
                      options=[f"--title-version={number << 28}"]).path
            for name, text, number in (("base", OLD, 1), ("new", source, 2))
        )
        self.update = guest.pack(self.new, self.folder / "new.xexp", f"--update-from={self.base}")
        self.output = self.folder / "patched.xex"

    def image(self, path: pathlib.Path) -> str:
        self.assertEqual(xenolith("unpack", path, "-o", self.folder / "image").stderr, "")
        return hashlib.sha256((self.folder / "image").read_bytes()).hexdigest()

    def refused(self, base: pathlib.Path, update: pathlib.Path) -> str:
        message = xenolith("patch", base, update, "-o", self.output, status=1).stderr
        self.assertFalse(self.output.exists())
        return message

    def test_result_is_the_new_version(self) -> None:
        for change, key, storage in (("edited", "retail", "lzx"), ("moved", "none", "plain"),
                                     ("grown", "development", "basic"), ("shrunk", "none", "lzx")):
            with self.subTest(change):
                self.make(NEW[change], key, storage)
                xenolith("patch", self.base, self.update, "-o", self.output)
                self.assertEqual(self.image(self.output), self.image(self.new))
                expected, actual = (xenolith("info", path).stdout.splitlines()[2:]
                                    for path in (self.new, self.output))
                self.assertEqual(actual, expected)

    def test_another_base_is_refused(self) -> None:
        self.make(NEW["edited"])
        other = guest.xex(self.folder, NEW["moved"], options=["--title-version=0x30000000"]).path
        self.assertRegex(self.refused(other, self.update),
                         r"new.xexp: error: .* not made for .*guest.xex\n.*1\.0\.0\.0.*3\.0\.0\.0")

    def test_edited_base_is_refused(self) -> None:
        self.make(NEW["edited"], "none", "plain")
        self.base.write_bytes(self.base.read_bytes()[:-1] + b"\1")
        self.assertIn("do not match their digest", self.refused(self.base, self.update))

    def test_files_in_the_wrong_places_are_named(self) -> None:
        self.make(NEW["edited"])
        self.assertRegex(self.refused(self.update, self.base), "xexp: error: .* a title update")
        self.assertRegex(self.refused(self.base, self.new), "new.xex: error: .*not a title update")
        self.assertIn("xenolith patch", xenolith("info", self.update, status=1).stderr)
        before = self.base.read_bytes()
        xenolith("patch", self.base, self.update, "-o", self.base, status=1)
        self.assertEqual(self.base.read_bytes(), before)

    def test_configured_update_is_what_runs_and_only_codegen_writes_it(self) -> None:
        self.make(OLD.replace("li r3, 1", "li r3, 42"))
        config = self.folder / "game.toml"
        config.write_text('[main]\nfile_path = "base.xex"\npatch_file_path = "new.xexp"\n'
                          'patched_file_path = "patched.xex"\nout_directory_path = "code"\n')
        self.output.write_bytes(self.base.read_bytes())
        run_guest(config, status=42)
        self.assertEqual(self.image(self.output), self.image(self.base))
        xenolith("codegen", config)
        self.assertEqual(self.image(self.output), self.image(self.new))

    def test_update_beside_the_base_applies_only_in_rexglue_dialects(self) -> None:
        self.make(OLD.replace("li r3, 1", "li r3, 42"))
        self.update.rename(self.folder / "base.xexp")
        config = self.folder / "game.toml"
        for heading, value in (('project_name = "game"', 42), ("[main]", 1)):
            config.write_text(f'{heading}\nfile_path = "base.xex"\n')
            self.assertRegex(xenolith("disasm", config).stdout, rf"li +r3, ?{value}\b")

    @needs_corpus
    def test_real_update_refuses_a_later_link_of_its_base(self) -> None:
        self.output = self.folder / "patched.xex"
        self.assertIn("another title, region or build",
                      self.refused(CORPUS / "fakegame.xex", CORPUS / "fakegame-xexp.xexp"))
