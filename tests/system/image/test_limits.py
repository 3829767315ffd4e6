"""What is past a limit of docs/reference/formats.md is refused before it takes memory or time."""
import os
import pathlib
import struct

from support import guest
from support.harness import TestCase, xenolith_within
from support.image_bytes import (HEADER_SIZE, SECURITY, with_bytes, with_import_records, with_word,
                                 without_digests, word, words)

MEBIBYTE = 1 << 20


class Limits(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, "_start: b DbgPrint", storage="plain", dll=True,
                                 exports=["_start"])
        self.xex = without_digests(self.program.path.read_bytes())
        self.elf = self.program.path.with_suffix(".elf").read_bytes()

    def write(self, contents: bytes, size: int = 0) -> pathlib.Path:
        path = self.folder / "input"
        path.write_bytes(contents)
        os.truncate(path, size or len(contents))
        return path

    def messages(self, *arguments: object, status: int = 1, mebibytes: int = 48) -> str:
        return xenolith_within(mebibytes, *arguments, status=status).stderr

    def assert_refused(self, contents: bytes, message: str) -> None:
        self.assertIn(message, self.messages("info", self.write(contents)))

    def test_file(self) -> None:
        self.assertIn("too large", self.messages("info", self.write(self.xex, (1 << 30) + 1)))

    def test_disc_in_each_layout(self) -> None:
        partitions = (0, 0xFB20, 0x20600, 0x2080000, 0xFD90000)
        for offset, signature in [(0x8001, b"CD001"),
                                  *((at + 0x10000, b"MICROSOFT*XBOX*MEDIA") for at in partitions)]:
            with self.write(b"", 7 << 30).open("r+b") as disc:
                disc.seek(offset)
                disc.write(signature)
            self.assertRegex(self.messages("info", disc.name),
                             "(?s)disc image.*extract default.xex")

    def test_package(self) -> None:
        for signature in (b"CON ", b"LIVE", b"PIRS"):
            self.assertRegex(self.messages("info", self.write(signature, 2 << 30)),
                             "(?s)STFS package.*extract default.xex")

    def test_image(self) -> None:
        size = 512 * MEBIBYTE + 1
        self.assert_refused(with_word(self.xex, word(self.xex, SECURITY) + 4, size), "is 512 MiB")
        first_segment = with_bytes(self.elf, 44, b"\0\1")
        self.assert_refused(with_word(first_segment, word(self.elf, 28) + 20, size), "is 512 MiB")

    def test_header(self) -> None:
        self.assert_refused(with_word(self.xex, HEADER_SIZE, 16 * MEBIBYTE + 1), "is 16 MiB")

    def test_sections(self) -> None:
        def xex(count: int) -> bytes:
            table = b"".join(struct.pack("<8sIII16xI", b"code", 4, 0x10000 + 4 * index, 4, 0x20)
                             for index in range(count))
            file = with_bytes(self.xex, self.xex.index(b"PE\0\0") + 6, struct.pack("<H", count))
            return with_bytes(file, self.xex.index(b".text"), table)

        self.assertEqual(self.messages("info", self.write(xex(1024)), status=0), "")
        self.assert_refused(xex(1025), "1025 sections; the limit is 1024")
        elf = with_word(with_word(self.elf, 32, len(self.elf)), 48, 60000 << 16)
        self.assert_refused(elf + words(0, 1, 6, self.program["_start"], 0, 4, 0, 0, 0, 0) * 60000,
                            "60000 sections; the limit is 1024")

    def test_imports(self) -> None:
        half = [self.program["__imp_DbgPrint"]] * 0x8000
        self.messages("info", self.write(with_import_records(self.xex, half, half)), status=0)
        self.assert_refused(with_import_records(self.xex, half, half, half[:1]), "limit of 65536")

    def test_exports(self) -> None:
        table = word(self.xex, word(self.xex, SECURITY) + 0x160) - guest.BASE
        self.assert_refused(with_word(self.xex, word(self.xex, HEADER_SIZE) + table + 0x24, 65537),
                            "65537 exports; the limit is 65536")

    def test_name_of_a_library(self) -> None:
        for length, status in ((4096, 0), (4097, 1)):
            path = guest.xex(self.folder, "_start: b f", imports=[f"f={'x' * length}:1"]).path
            self.assertEqual("4096" in self.messages("info", path, status=status), bool(status))

    def test_entries_of_all_jump_tables(self) -> None:
        count = 4000
        for branch in (f"cmplwi r3,{count - 1}; bgtlr; lis r12,table@ha; addi r12,r12,table@l; "
                       "slwi r0,r3,2; lwzx r0,r12,r0", "beq .+16; lwz r0,0(r3)"):
            code = "".join(f"case{number}: {branch}; mtctr r0; bctr\n" for number in range(count))
            table = "".join(f".long case{number}\n" for number in range(count))
            path = guest.xex(self.folder, f"function _start; stwu r1,-16(r1)\n{code}blr\n"
                             f"end_function _start\n.section .rodata\ntable: {table}").path
            messages = self.messages("codegen", path, "-o", self.folder / "out", mebibytes=160)
            self.assertRegex(messages, r"^.*: error: .* limit of 2097152\n.*indirect_calls")

    def test_code_of_instruction_tests(self) -> None:
        (self.folder / "big.s").write_text("test_one:\n blr\n")
        (self.folder / "big.map").write_text("00000000 t test_one\n")
        self.write(b"", 64 * MEBIBYTE + 4).rename(self.folder / "big.bin")
        self.assertIn("more than 64 MiB", self.messages(
            "recompile-tests", "--bin-dir", self.folder, "--asm-dir", self.folder,
            "--output", self.folder / "out", mebibytes=112))
