"""What is known to go wrong in loading, a class for each kind."""
import hashlib
import itertools
import pathlib
import random
import struct

from support import guest
from support.analysis import Analysis
from support.harness import TestCase, run, xenolith
from support.image_bytes import (HEADER_SIZE, SECURITY, flipped, with_bytes, with_import_records,
                                 word)
from support.running import configure, run_guest
from support.snippets import EPILOGUE, PROLOGUE, address_of

KEYS, STORAGES = ("none", "retail", "development"), ("plain", "basic", "lzx")
IN_C = 'language = "c"'


class Case(TestCase):
    def unpack(self, path: pathlib.Path) -> bytes:
        self.assertEqual(xenolith("unpack", path, "-o", self.folder / "image").stderr, "")
        return (self.folder / "image").read_bytes()


class CompressedImages(Case):
    def setUp(self) -> None:
        super().setUp()
        noise = ", ".join(map(str, random.Random(1).choices(range(16), k=40000)))
        self.program = guest.xex(self.folder, f"""
            _start: blr
            .section .rodata; .byte {noise}
            .data; .long 0x11223344; .space 0x20000; .long 0x55667788
            .bss; .space 0x20000; end:
        """, storage="plain")
        self.elf = self.program.path.with_suffix(".elf")

    def test_every_key_and_storage_gives_the_linked_image_with_its_zeros(self) -> None:
        run("powerpc-linux-gnu-objcopy", "-Obinary", self.elf, self.folder / "flat")
        plain = self.program.path.read_bytes()
        headers = plain[word(plain, HEADER_SIZE):][:0x10000]
        size = -(-(self.program["end"] - guest.BASE) // 0x10000) * 0x10000
        image = (headers + (self.folder / "flat").read_bytes()).ljust(size, b"\0")
        for key, storage in itertools.product(KEYS, STORAGES):
            with self.subTest(key=key, storage=storage):
                path = guest.pack(self.elf, self.folder / "again.xex", f"--key={key}",
                                  f"--storage={storage}")
                self.assertEqual(self.unpack(path), image)

    def test_sections_lie_at_their_virtual_addresses_which_are_little_endian(self) -> None:
        file = self.program.path.read_bytes()
        fields = file.index(b".data\0") + 8
        self.assertEqual(struct.unpack_from("<II", file, fields), (0x20008, 0x30000))
        # The offset in the file, which a XEX's image does not follow
        self.program.path.write_bytes(with_bytes(file, fields + 12, struct.pack("<I", 0x400)))
        self.assertRegex(xenolith("info", self.program.path).stdout,
                         "0x82030000 +0x00020008 +rw- +.data")


class WrongKey(Case):
    def test_each_key_is_tried(self) -> None:
        for key, storage in itertools.product(KEYS[1:], STORAGES):
            path = guest.xex(self.folder, "_start: blr", key=key, storage=storage).path
            self.assertRegex(xenolith("info", path).stdout, f"(?i)Storage +{storage}, {key} key")

    def test_no_key_fits(self) -> None:
        for storage in STORAGES:
            path = guest.xex(self.folder, "_start: blr", key="retail", storage=storage).path
            file = path.read_bytes()
            path.write_bytes(flipped(file, word(file, SECURITY) + 0x150))
            self.assertIn("neither the retail key nor the development key",
                          xenolith("codegen", path, "-o", self.folder / "out", status=1).stderr)
            self.assertFalse((self.folder / "out").exists())


class TitleUpdates(Case):
    """test_title_updates.py has more forms of update, and of wrong base."""

    def setUp(self) -> None:
        super().setUp()
        self.base, self.new = (
            guest.xex(self.folder, source, name=name, key="retail", storage="lzx")
            for name, source in (("base", "_start: blr"), ("new", "nop; _start: b DbgPrint")))
        guest.pack(self.new.path, self.folder / "new.xexp", f"--update-from={self.base.path}")
        self.update = 'patch_file_path = "new.xexp"\n'

    def test_header_and_image_are_updated_and_then_analysed(self) -> None:
        functions = Analysis(configure(self.base.path, self.update)).functions
        self.assertEqual(functions[self.new["_start"]]["name"], "_xstart")
        self.assertEqual(functions[self.new["DbgPrint"]]["name"], "__imp__DbgPrint")

    def test_base_that_was_unpacked_first_is_refused(self) -> None:
        original = self.base.path.read_bytes()
        guest.pack(self.base.path.with_suffix(".elf"), self.base.path, "--storage=plain")
        config, plain = configure(self.base.path, self.update), self.base.path.read_bytes()
        self.assertIn("not made for", xenolith("codegen", config, status=1).stderr)
        signature = original[word(original, SECURITY) + 8:][:256]  # Some tools keep it.
        self.base.path.write_bytes(with_bytes(plain, word(plain, SECURITY) + 8, signature))
        self.assertIn("decrypted, unpacked or edited", xenolith("codegen", config, status=1).stderr)

    def test_configured_addresses_are_tied_to_a_hash_of_the_image(self) -> None:
        old, new = (hashlib.sha1(self.unpack(version.path)).hexdigest()
                    for version in (self.base, self.new))
        self.assertRegex(xenolith("info", self.new.path).stdout, f"Image hash +{new}\n")
        xenolith("codegen", configure(self.base.path, f'{self.update}image_hash = "{new.upper()}"'))
        for settings, wanted, found in ((self.update, old, new), ("", new, old)):
            config = configure(self.base.path, f'image_hash = "{wanted}"\n{settings}')
            self.assertRegex(xenolith("codegen", config, "--force", status=1).stderr,
                             f"(?s)base.toml:4: error: .*another version.*{found}")


class ModulesAndCodeSections(Case):
    """test_modules.py has modules that import from each other or share an address."""

    def test_every_executable_section_is_translated(self) -> None:
        sections = "".join(
            f'.section .code{number}, "ax"; part{number}: addi r3,r3,{number}; '
            f'{address_of("r4", f"part{number + 1}")}; mtctr r4; bctr\n' for number in range(8))
        program = guest.xex(self.folder, f"_start: li r3,0; b part0; part8: blr\n{sections}")
        self.assertEqual(xenolith("info", program.path).stdout.count("r-x"), 9)
        run_guest(configure(program.path, IN_C), status=sum(range(8)))

    def test_each_module_has_its_own_names_and_dispatch_and_its_entry_point_runs(self) -> None:
        guest.xex(self.folder, c="""
            int XexLoadImage(const char *, int, int, void **), XexUnloadImage(void *);
            int _start(void) {
                void *first, *second;
                XexLoadImage("a.dll", 8, 0, &first), XexLoadImage("b.dll", 8, 0, &second);
                return XexUnloadImage(first) | XexUnloadImage(second);
            }""")
        manifest = (f'[project]\nname = "game"\nruntime = "xenolith"\n{IN_C}\n'
                    '[entrypoint]\nfile_path = "guest.xex"\n')
        for name, base in (("a", 0x88000000), ("b", 0x92000000)):
            guest.xex(self.folder, name=name, base=base, dll=True, c=f"""
                int DbgPrint(const char *, ...);
                static int letter(void) {{ return '{name}'; }}
                int (*volatile pointer)(void) = letter;
                int _start(void *module, int why) {{ DbgPrint("%c%d ", pointer(), why); return 1; }}
                """)
            manifest += f'[[modules]]\nfile_path = "{name}.xex"\nguest_path = "{name}.dll"\n'
        (self.folder / "game.toml").write_text(manifest)
        self.assertEqual(run_guest(self.folder / "game.toml").stdout.split(),
                         ["a1", "b1", "a0", "b0"])

    def test_xex1_is_refused_by_name(self) -> None:
        path = guest.xex(self.folder, "_start: blr").path
        path.write_bytes(with_bytes(path.read_bytes(), 0, b"XEX1"))
        self.assertRegex(xenolith("info", path, status=1).stderr, "(?s)a XEX1 file.*only XEX2")


class ImportRecords(Case):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, f"""
            _start: {PROLOGUE}
                lis r11,__imp_ExLoadedCommandLine@ha; lwz r3,__imp_ExLoadedCommandLine@l(r11)
                lis r11,__imp_DbgPrint@ha; lwz r11,__imp_DbgPrint@l(r11); mtctr r11; bctrl
            call: bl Stranger
                bl DbgPrint; bl XGetAVPack; {EPILOGUE}
        """, storage="plain", imports=["Stranger=xboxkrnl.exe:65000"])

    def test_imports_are_bound_by_library_and_ordinal(self) -> None:
        info = xenolith("info", self.program.path).stdout
        for symbol, rest in (("DbgPrint", "xboxkrnl.exe +3 +DbgPrint"),
                             ("XGetAVPack", "xam.xex +971 +XGetAVPack"),
                             ("Stranger", "xboxkrnl.exe +65000 +-")):
            slot, thunk = self.program[f"__imp_{symbol}"], self.program[symbol]
            self.assertRegex(info, f"0x{slot:08X} +0x{thunk:08X} +{rest}\n")
        self.assertRegex(info, "variable +xboxkrnl.exe +430 +ExLoadedCommandLine\n")

    def test_slots_are_filled_and_an_unimplemented_import_is_named_when_called(self) -> None:
        result = run_guest(configure(self.program.path, IN_C), "--command-line=hello", status=1)
        self.assertIn("hello", result.stdout)
        self.assertRegex(result.stderr, f"65000.*0x{self.program['call']:08X}.*not implemented")

    def test_a_thunk_is_neither_game_code_nor_a_switch(self) -> None:
        analysis = Analysis(self.program.path)
        self.assertEqual({address: row["authority"] for address, row in analysis.functions.items()},
                         {self.program["_start"]: "symbol"} | {
                             self.program[name]: "import"
                             for name in ("DbgPrint", "Stranger", "XGetAVPack")})
        self.assertEqual((analysis.tables, analysis.branches, analysis.messages), ({}, {}, ""))

    def test_records_may_be_in_no_section_apart_from_their_thunks_or_null(self) -> None:
        slot, file = guest.BASE + 0x800, self.program.path.read_bytes()
        file = with_bytes(file, word(file, HEADER_SIZE) + 0x800, b"\0\1\0\3")
        thunk, other = self.program["DbgPrint"], self.program["__imp_Stranger"]
        self.program.path.write_bytes(with_import_records(file, [slot, other, 0, thunk]))
        self.assertRegex(xenolith("info", self.program.path).stdout,
                         f"0x{slot:08X} +0x{thunk:08X} +xboxkrnl.exe +3 +DbgPrint")
        self.program.path.write_bytes(with_import_records(file, [other, thunk]))
        self.assertIn("has no slot", xenolith("info", self.program.path, status=1).stderr)
