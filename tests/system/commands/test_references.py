"""Cross-references in disasm, explain, search and the JSON, and names for Ghidra and IDA.
The assembler's symbols say where things really are."""
import json
import pathlib
import re
import tempfile

from support import guest, harness
from support.analysis import Analysis
from support.harness import CORPUS, needs_corpus, xenolith
from support.running import run_guest

PROGRAM = r"""
_start: mflr r12; stw r12, -8(r1); stwu r1, -96(r1)
        lis r31, counter@ha
        lis r11, wide@ha; stw r11, 80(r1)
        bl title; bl physics; bl construct; bl walk; bl either; bl pick
calls:  bl XamInputGetState
reads:  lwz r3, counter@l(r31)
writes: stw r3, counter@l(r31)
        lwz r9, 80(r1)
spilt:  addi r3, r9, wide@l
        lis r9, __imp_XboxKrnlVersion@ha
variable: lwz r9, __imp_XboxKrnlVersion@l(r9)
        addi r1, r1, 96; lwz r12, -8(r1); mtlr r12; blr
title:  lis r11, path@ha
        cmpwi r3, 1280
        beq 1f
takes:  addi r3, r11, path@l
1:      blr
physics: lis r11, gravity@ha
float:  lfs f1, gravity@l(r11)
        lis r11, ten@ha; addi r11, r11, ten@l
short:  lfs f2, 0(r11)
double: lfd f3, half-ten(r11)
        lfs f4, frame-ten(r11)
        li r10, lanes-ten
vector: lvx v1, r11, r10
        lis r3, 0xDEAD
magic:  ori r3, r3, 0xBEEF
        li r4, (path+12)@l
tail:   addis r4, r4, (path+12)@ha
        blr
construct: lis r11, vtable@ha
installs: addi r11, r11, vtable@l
        stw r11, 0(r3); blr
walk:   lis r11, counter@ha; addi r11, r11, counter@l
looped: lwz r3, 0(r11); addi r11, r11, 4; bdnz looped
        blr
either: lis r11, counter@ha; beq merged; mr r11, r3
merged: lwz r3, counter@l(r11); blr
pick:   lis r11, levels@ha; addi r11, r11, levels@l
indexes: lwzx r3, r11, r3; blr
draw:   li r3, 1; blr
update: li r3, 2; blr
.section .rodata
.balign 16
gravity: .float -9.81
ten:    .float 10
half:   .double 0.5
lanes:  .float 1, 2, 3, 0.25
frame:  .float 0.016666668
path:   .asciz "game:\\media\\Title_Screen.png"
forest: .asciz "forêt </script>\033[2J\n"
desert: .asciz "desert"
.balign 4
wide:   .short 'S', 'a', 'v', 'e', 'd', 0
levels: .long forest, desert
locator: .long 0, 0, 0, descriptor, 0
        .long locator
vtable: .long draw, update, 0
.data
counter: .long 0
descriptor: .long 0, 0
        .asciz ".?AVPlayer@Game@@"
"""
GAME = r"""
void DbgPrint(const char *, ...);
__attribute__((noipa)) int show(const char *name) { DbgPrint("%s\n", name); return 1; }
__attribute__((noipa)) int menu(void) { return show("media/menu.png") + 1; }
__attribute__((noipa)) int title(void) { return show("media/title_screen.png") + 2; }
int _start(void) { return menu() + title(); }
"""


class Fixture(harness.TestCase):
    program: guest.Program

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="xenolith-")
        cls.addClassCleanup(folder.cleanup)
        cls.program = guest.xex(pathlib.Path(folder.name), PROGRAM)

    def name(self, symbol: str) -> str:
        return "_xstart" if symbol == "_start" else f"sub_{self.program[symbol]:08X}"


class References(Fixture):
    def test_the_listing_shows_what_an_instruction_uses(self) -> None:
        listing = xenolith("disasm", self.program.path).stdout
        comments = {int(address, 16): comment for address, comment
                    in re.findall(r"(?m)^  (\w{8})  \w{8}  .*?; (.*)", listing)}
        for source, target, text in (
            ("takes", "path", r' "game:\media\Title_Screen.png"'), ("spilt", "wide", ' L"Saved"'),
            ("reads", "counter", ""), ("float", "gravity", " float -9.81"),
            ("short", "ten", " float 10"), ("double", "half", " double 0.5"),
            ("vector", "lanes", " vector 1, 2, 3, 0.25"),
            ("installs", "vtable", " vtable of Game::Player"),
            ("variable", "__imp_XboxKrnlVersion", " import XboxKrnlVersion"),
            ("indexes", "levels", r' + index pointer to "forêt </script>?[2J\n"'),
        ):
            self.assertEqual(comments[self.program[source]], f"0x{self.program[target]:X}{text}")
        self.assertEqual(comments[self.program["magic"]], "0xDEADBEEF")
        self.assertIn('"Title_Screen.png"', comments[self.program["tail"]])
        for source in ("looped", "merged"):
            self.assertNotIn(self.program[source], comments)

    def test_data_is_explained_by_its_users(self) -> None:
        program = self.program
        text = xenolith("explain", program.path, hex(program["counter"] + 2)).stdout
        self.assertIn(f"0x{program['reads']:X}  _xstart: reads it", text)
        self.assertIn(f"0x{program['writes']:X}  _xstart: writes it", text)
        text = xenolith("explain", program.path, hex(program["path"])).stdout
        self.assertRegex(text, f"Title_Screen.png\"\n  0x{program['takes']:X}  "
                               f"{self.name('title')}: takes it\n$")

    def test_a_search_gives_the_functions(self) -> None:
        for query, functions in {
            "title_screen": "title physics", "MEDIA\\title": "title", "saved": "_start",
            "desert": "pick", "forêt": "pick", "1280": "title", "0x500": "title",
            "0xdeadbeef": "physics", "-9.81": "physics", "10.0f": "physics", "0.25": "physics",
            "0.01666": "physics", "0.0166667": "physics",
            "InputGetState": "_start", "XboxKrnlVersion": "_start",
            "game::player": "construct draw update", hex(self.program["gravity"]): "physics",
            self.name("pick"): "_start",
        }.items():
            with self.subTest(query):
                found = json.loads(
                    xenolith("search", self.program.path, "--json", query).stdout)
                self.assertEqual(
                    {use["name"] for match in found["matches"] for use in match["uses"]} - {None},
                    set(map(self.name, functions.split())))

    def test_a_search_without_a_match_fails(self) -> None:
        self.assertIn("no string", xenolith("search", self.program.path, "absent", status=1).stderr)
        xenolith("search", self.program.path, "", status=2)

    def test_the_json_has_it_all(self) -> None:
        program, report = self.program, Analysis(self.program.path).report
        self.assertIn(dict(address=program["float"], function=program["physics"], kind="read",
                           target=program["gravity"], description="float -9.81"),
                      report["references"])
        strings = {row["address"]: row["text"] for row in report["strings"]}
        self.assertEqual(strings[program["forest"]], "forêt </script>\033[2J\n")
        self.assertNotIn(program["ten"], strings)
        self.assertIn({"address": program["vtable"], "class": "Game::Player",
                       "functions": [program["draw"], program["update"]]}, report["vtables"])
        self.assertCountEqual([row["name"] for row in report["imports"]],
                              ["XamInputGetState", "XboxKrnlVersion"])

    def test_from_a_text_to_a_working_override(self) -> None:
        game = guest.xex(self.folder, c=GAME)
        name, = re.findall(r"sub_\w+", xenolith("search", game.path, "title_screen").stdout)
        hook = self.folder / "hook.cpp"
        hook.write_text('#include "ppc_recomp_shared.h"\n'
                        f'PPC_FUNC({name}) {{ ctx.r3.u64 = 40; }}\n')
        self.assertEqual(run_guest(game.path, "--with", hook, status=42).stdout, "media/menu.png\n")

    @needs_corpus
    def test_a_texture_of_a_real_game(self) -> None:
        self.assertRegex(xenolith("explain", CORPUS / "hillclimb-box2d.xex", "0x82001200").stdout,
                         r'here is "game:.*\n  0x82092B94  sub_\w+: takes it')


class Names(Fixture):
    def configure(self, text: str = "") -> pathlib.Path:
        path = self.folder / "game.toml"
        path.write_text(f"[main]\nfile_path = '{self.program.path}'\n{text}")
        return path

    def test_names_go_out_and_only_new_ones_come_back(self) -> None:
        program = self.program
        config = self.configure(f'functions = [{{address = {program["title"]}, name = "Title"}}]')
        for option, line in (("--ghidra", "{name} 0x{address:X} f"),
                             ("--ida", 'set_name(0x{address:X}, "{name}"')):
            xenolith("names", config, option, self.folder / "list")
            text = (self.folder / "list").read_text()
            for symbol, name in (("title", "Title"), ("update", "Game::Player::virtual_1"),
                                 ("XamInputGetState", "XamInputGetState")):
                self.assertIn(line.format(name=name, address=program[symbol]), text)
            self.assertNotIn("sub_", text)
            result = xenolith("names", config, "--from", "list", "-o", "names.map", cwd=self.folder)
            self.assertIn("new names: 0;", result.stderr)

    def test_each_kind_of_list_adds_to_the_map(self) -> None:
        config, expected = self.configure(), {}
        for symbol, name, text in (
            ("title", "Menu::show<a,b>", '\ufeff"Name","Location","Function Size"\r\n'
             '"{name}","{address:08x}","20"\r\n"FUN_{walk:08x}","{walk:08x}","8"\r\n'),
            ("physics", "?Step@World@@QAAXM@Z", '\tadd_func    (0X{walk:X},0X{walk:X});\n'
             '\tset_name\t(0X{address:X},\t"{name}");\n\tset_cmt\t(0X{walk:X},\t"no",\t0);\n'),
            ("pick", "pick(int, char *)", "{name}\t.text\t{address:016X}\t00000010\n"),
        ):
            (self.folder / "list").write_text(
                text.format(name=name, address=self.program[symbol], walk=self.program["walk"]))
            xenolith("names", config, "--from", "list", "-o", "names.map", cwd=self.folder)
            self.configure('map_file_path = "names.map"')
            expected[self.program[symbol]] = name
        self.assertEqual({address: row["description"]
                          for address, row in Analysis(config).functions.items()
                          if row["authority"] == "symbol" and row["description"]}, expected)
        self.assertIn(f"; {self.name('title')} (Menu::show<a,b>)",
                      xenolith("disasm", config).stdout)
        self.assertIn("1280", xenolith("disasm", config, "Menu::show<a,b>").stdout)

    def test_a_wrong_list_or_a_linkers_map_is_refused(self) -> None:
        linked = f"0x{self.program['title']:X} title\n"
        (self.folder / "game.map").write_text(linked)
        config = self.configure('map_file_path = "game.map"')
        for text, message in (("main 0x1000", "no line here"), (linked, "also an input")):
            (self.folder / "list").write_text(text)
            self.assertIn(message, xenolith("names", config, "--from", "list", "-o", "game.map",
                                            cwd=self.folder, status=1).stderr)
        self.assertEqual((self.folder / "game.map").read_text(), linked)
