"""Programs that binutils linked and xexpack packed load as they were linked."""
import pathlib

from support import guest
from support.harness import TestCase, run, xenolith

PROGRAM = """
    function _start
        bl DbgPrint
        blr
    end_function _start, 2
    function guarded, _start, 0x1234
        blr
    end_function guarded
    .section .extra, "ax"
    extra: blr
    .section .tls, "aw"
    thread_data: .long 1, 2
    .data
    variable: .long 0x11223344
    .space 0x20000
    last: .long 0x55667788
    .bss
    .space 0x20000
"""


class Formats(TestCase):
    def build(self, *options: str) -> guest.Program:
        return guest.xex(self.folder, PROGRAM, options=options)

    def unpack(self, path: pathlib.Path) -> bytes:
        self.assertEqual(xenolith("unpack", path, "-o", self.folder / "image").stderr, "")
        return (self.folder / "image").read_bytes()

    def flatten(self, elf: pathlib.Path) -> bytes:
        run("powerpc-linux-gnu-objcopy", "-Obinary", elf, self.folder / "flat")
        return (self.folder / "flat").read_bytes()

    def test_settings_and_sections_are_read(self) -> None:
        program = self.build("--stack-size=0x8000", "--tls-size=32", "--title-id=0xABCD0001",
                             "--title-version=0x12000304")
        info = xenolith("info", program.path).stdout
        for line in (f"Entry point +0x{program['_start']:08X}", "Stack size +0x00008000",
                     f"64 slots; 32 bytes, of which 8 from 0x{program['thread_data']:08X}",
                     r"ABCD0001, version 1\.2\.3\.4", "pdata +2 records",
                     f"0x{program['extra']:08X} +0x00000004 +r-x +.extra",
                     f"0x{program['variable']:08X} +0x00020008 +rw- +.data"):
            self.assertRegex(info, line)

    def test_library_exports_by_ordinal_and_by_name(self) -> None:
        for options, names in (([], ("-", "-")), (["--export-names"], ("one", "two"))):
            program = guest.xex(self.folder, "one: blr; two: blr", base=0x92000000, dll=True,
                                entry="0", exports=["one", "two=5"], options=options)
            info = xenolith("info", program.path).stdout
            self.assertIn("XEX2 library", info)
            self.assertNotIn("Entry point", info)
            self.assertRegex(info, f"Name\n  0x92010000 +1  {names[0]}\n"
                                   f"  0x92010004 +5  {names[1]}\n$")

    def test_elf_loads_with_or_without_symbols_and_sections(self) -> None:
        source = "int total = 5; long long _start(long long x) { return x / total; }"
        program = guest.elf(self.folder, c=source)
        linked = self.flatten(program.path)
        self.assertEqual(self.unpack(program.path), linked)
        self.assertRegex(xenolith("info", program.path).stdout, "Symbols +[1-9]")
        path = guest.elf(self.folder, c=source, strip=True).path
        self.assertRegex(xenolith("info", path).stdout, "Symbols +0\n")
        bare = bytearray(path.read_bytes())
        bare[32:36], bare[48:52] = bytes(4), bytes(4)  # The section table's offset and count
        path.write_bytes(bare)
        self.assertEqual(self.unpack(path), linked)
        self.assertRegex(xenolith("info", path).stdout, "0x82010000 +0x\\w+ +r.x")
