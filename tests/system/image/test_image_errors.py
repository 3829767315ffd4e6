"""A file that cannot be loaded gives its name and the cause, status 1, and no output."""
import pathlib
import random
import subprocess
from typing import Iterator

from support import guest
from support.harness import BUILD, TestCase, xenolith
from support.image_bytes import flipped, with_bytes

PROGRAM = "_start: li r3, 1; blr; .data; .long 7"


class BadFiles(TestCase):
    def build(self, key: str = "none", storage: str = "plain") -> bytes:
        return guest.xex(self.folder, PROGRAM, key=key, storage=storage).path.read_bytes()

    def write(self, contents: bytes) -> pathlib.Path:
        (self.folder / "bad ü.xex").write_bytes(contents)
        return self.folder / "bad ü.xex"

    def assert_refused(self, path: pathlib.Path, cause: str) -> None:
        result = xenolith("unpack", path, "-o", self.folder / "out", status=1)
        self.assertRegex(result.stderr, f"(?s)^{path}: error: .*{cause}")
        self.assertFalse((self.folder / "out").exists())

    def test_missing_file_and_folder(self) -> None:
        self.assert_refused(self.folder / "absent.xex", "No such file")
        self.assert_refused(self.folder, "Is a directory")

    def test_foreign_files_are_named(self) -> None:
        for contents, cause in (
            (b"", "empty"),
            (b"hello", "not an Xbox 360 executable"),
            (b"PK\3\4", "ZIP archive.*extract"),
            (b"MZ" + bytes(100), "Windows program"),
            (b"\x7fELF\2\1" + bytes(100), "not for big-endian PowerPC"),
            (b"\x7fELF\2\2" + bytes(13) + b"\x15" + bytes(100), "64-bit ELF"),
        ):
            with self.subTest(cause):
                self.assert_refused(self.write(contents), cause)

    def test_object_file_is_not_a_program(self) -> None:
        guest.elf(self.folder, PROGRAM)
        self.assert_refused(self.folder / "guest.s.o", "not a program linked")

    def test_image_for_another_processor(self) -> None:
        whole = self.build()
        path = self.write(with_bytes(whole, whole.index(b"PE\0\0") + 4, b"\x4C\1"))
        self.assertIn("machine 0x14C", xenolith("info", path, status=1).stderr)

    def test_cut_files(self) -> None:
        for storage in ("plain", "basic", "lzx"):
            whole = self.build("retail", storage)
            for size in (10, 0x800, 0x1000, (0x1000 + len(whole)) // 2):
                with self.subTest(storage=storage, size=size):
                    self.assert_refused(self.write(whole[:size]), f"cut short: it has {size} bytes")

    def test_damage_under_encryption_is_an_error(self) -> None:
        for storage, cause in (("basic", "pages at 0x82020000"), ("lzx", "block at offset")):
            whole = self.build("development", storage)
            self.assert_refused(self.write(flipped(whole, len(whole) - 1)), f"{cause}.* digest")

    def test_edited_file_loads_with_a_warning(self) -> None:
        result = xenolith("info", self.write(flipped(self.build(), 0x11003)))
        self.assertRegex(result.stderr, "warning: the pages at 0x82010000 .* edited")

    def test_output_may_not_replace_the_input(self) -> None:
        path = self.write(self.build())
        xenolith("unpack", path, "-o", f"{self.folder}/./{path.name}", status=1)
        xenolith("unpack", path, status=2)
        self.assertEqual(path.read_bytes()[:4], b"XEX2")

    def spoiled(self, whole: bytes, offsets: list[int]) -> Iterator[pathlib.Path]:
        generator = random.Random(4)
        for offset in generator.sample(offsets, 150):
            yield self.write(flipped(whole, offset, generator.randrange(1, 256)))
            yield self.write(whole[:offset])

    def succeeds(self, *arguments: object) -> bool:
        result = subprocess.run([BUILD / "xenolith", *map(str, arguments)], capture_output=True)
        self.assertEqual((result.returncode, b": error: " in result.stderr),
                         (1, True) if result.returncode else (0, False))
        return result.returncode == 0

    def test_spoiled_elf_loads_or_gives_a_message(self) -> None:
        whole = guest.elf(self.folder, PROGRAM).path.read_bytes()
        offsets = [offset for offset in range(len(whole)) if any(whole[offset:offset + 4])]
        outcomes = {self.succeeds("info", path) for path in self.spoiled(whole, offsets)}
        self.assertEqual(outcomes, {True, False})

    def test_spoiled_update_gives_a_message_or_the_right_result(self) -> None:
        base, new = (guest.xex(self.folder, PROGRAM + more, name=name, key="retail").path
                     for name, more in (("base", ""), ("new", ", 8")))
        update = guest.pack(new, self.folder / "new.xexp", f"--update-from={base}")
        output = self.folder / "out"
        xenolith("patch", base, update, "-o", output)
        right, whole = output.read_bytes(), update.read_bytes()
        for path in self.spoiled(whole, [*range(0x400), *range(0x1000, 0x1100)]):
            if self.succeeds("patch", base, path, "-o", output):
                self.assertEqual(output.read_bytes(), right)
