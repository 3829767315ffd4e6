"""analyze, explain and disasm. The assembler's symbols say where things really are."""
import json
import re
from typing import Any

from support import guest, harness
from support.harness import xenolith

PROGRAM = """
_start: mflr r12
call:   bl choose
        bl DbgBreakPoint
        mtlr r12
        blr
choose: cmplwi cr6, r3, 2
        bgt cr6, other
base:   lis r12, table@ha
        addi r12, r12, table@l
        slwi r0, r3, 2
        lwzx r0, r12, r0
        mtctr r0
branch: bctr
table:  .long zero, one, zero
zero:   li r3, 10
        blr
one:    li r3, 11
        blr
other:  li r3, 12
        blr
"""
BROKEN = "_start: li r3, 0\nbad: .long 0x04000001\nblr"
HOSTILE_NAME = "</script><b>&\x1b[2J@SCRIPT@"


class Inspecting(harness.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, PROGRAM)

    def analyze(self, *arguments: object, **options: Any) -> Any:
        return json.loads(xenolith("analyze", *arguments, "--json", **options).stdout)

    def configure(self, text: str) -> object:
        path = self.folder / "game.toml"
        path.write_text(text.format_map(self.program.symbols))
        return path

    def test_json_has_the_functions_and_the_table(self) -> None:
        program, found = self.program, self.analyze(self.program.path)
        functions = {function["address"]: function for function in found["functions"]}
        self.assertEqual(sorted(functions),
                         [program[name] for name in ("_start", "choose", "DbgBreakPoint")])
        choose = functions[program["choose"]]
        self.assertEqual((choose["name"], choose["authority"], choose["size"]),
                         (f"sub_{program['choose']:X}", "discovered",
                          program["other"] + 8 - program["choose"]))
        table, = found["jump_tables"]
        self.assertEqual(table["address"], program["branch"])
        self.assertEqual(table["targets"], [program[name] for name in ("zero", "one", "zero")])
        self.assertEqual(found["errors"], [])

    def test_summary_counts(self) -> None:
        summary = xenolith("analyze", self.program.path).stdout
        for row in ("data +12 ", "Functions +3", "import +1", "Jump tables +1", "Problems +0"):
            self.assertRegex(summary, row)

    def test_errors_fail_analyze_but_not_the_commands_that_look_into_them(self) -> None:
        broken = guest.xex(self.folder, BROKEN, name="broken")
        self.assertEqual(self.analyze(broken.path, status=1)["errors"][0]["address"], broken["bad"])
        result = xenolith("analyze", broken.path, "--force")
        self.assertIn(f"{broken['bad']:X}: warning", result.stderr)
        self.assertEqual((result.stdout + result.stderr).count("not a Xenon instruction"), 1)
        self.assertIn("04000001", xenolith("disasm", broken.path).stdout)

    def test_switch_tables_are_xenonanalyses_and_load_again(self) -> None:
        program, tables = self.program, self.folder / "tables.toml"
        found = self.analyze(program.path, "--switch-tables", tables)
        self.assertIn(f"[[switch]]\nbase = 0x{program['base']:X}\nr = 3\n"
                      f"default = 0x{program['other']:X}\nlabels = [\n", tables.read_text())
        config = self.configure(
            '[main]\nfile_path = "guest.xex"\nswitch_table_file_path = "tables.toml"\n')
        again, = self.analyze(config)["jump_tables"]
        self.assertEqual((again["shape"], again["targets"]),
                         ("configured", found["jump_tables"][0]["targets"]))
        self.assertRegex(xenolith("analyze", config).stdout,
                         r"without being told:\n.*tables.toml:\d+: switch table")

    def test_an_input_is_never_overwritten(self) -> None:
        before = self.program.path.read_bytes()
        xenolith("analyze", self.program.path, "--html", self.program.path, status=1)
        self.assertEqual(self.program.path.read_bytes(), before)

    def test_names_stay_text(self) -> None:
        elf = guest.elf(self.folder, "_start: bl odd; blr\n.type odd, @function\nodd: blr")
        harness.run("powerpc-linux-gnu-objcopy", f"--redefine-sym=odd={HOSTILE_NAME}", elf.path)
        xenolith("analyze", elf.path, "--html", self.folder / "page.html")
        page = (self.folder / "page.html").read_text()
        self.assertEqual(page.count("</script>"), 4)
        self.assertNotRegex(page, r"\bsrc=|<link|https?:")
        data = json.loads(re.findall(r'type="application/json">(.*?)</script>', page)[0])
        self.assertIn(HOSTILE_NAME, data["functions"][1])
        for command in ("disasm", "explain"):
            self.assertNotIn("\x1b", xenolith(command, elf.path, hex(elf["odd"])).stdout)

    def test_listing_shows_each_word_once_with_labels_callees_and_cases(self) -> None:
        program = self.program
        listing = xenolith("disasm", program.path).stdout
        addresses = [int(word, 16) for word in re.findall(r"(?m)^  (\w{8})  \w{8}  ", listing)]
        self.assertEqual(addresses, list(range(program["_start"], program["other"] + 8, 4)))
        self.assertRegex(listing, "; __imp__DbgBreakPoint")
        self.assertRegex(listing, f"case 1: loc_{program['one']:X}")
        self.assertRegex(listing, f"loc_{program['one']:X}:\n.* li r3,11")
        self.assertRegex(listing, f"{program['table']:X}  {program['zero']:X}  .long")

    def test_a_place_is_an_address_or_a_name(self) -> None:
        path, inside = self.program.path, self.program["one"]
        listing = xenolith("disasm", path, f"sub_{self.program['choose']:X}").stdout
        self.assertIn("li r3,12", listing)
        self.assertNotIn("mflr", listing)
        for place in (hex(inside), f"{inside:X}", f"loc_{inside:X}"):
            self.assertEqual(xenolith("disasm", path, place).stdout, listing)
        self.assertIn("outside the image", xenolith("disasm", path, "0x10", status=1).stderr)
        self.assertIn("neither", xenolith("explain", path, "nowhere", status=2).stderr)

    def test_explanation_leads_back_to_the_entry_point(self) -> None:
        chain = xenolith("explain", self.program.path, hex(self.program["choose"])).stdout
        self.assertRegex(chain, f"(?s)^0x{self.program['choose']:X}.*{self.program['call']:X}"
                                ".*entry point")

    def test_shared_entries_go_to_the_target_that_holds_them(self) -> None:
        module = guest.xex(self.folder, "_start: blr", name="level.one", base=0x88000000, dll=True)
        config = self.configure(f"""
            functions.{module["_start"]:X}.name = "InModule"
            functions.{self.program["choose"]:X}.name = "InGame"
            project.name = "demo"
            entrypoint.file_path = "guest.xex"
            [[modules]]
            file_path = "level.one.xex"
            guest_path = "level.dll"
        """)
        for target, name in (("guest", "InGame"), ("level_one", "InModule")):
            functions = self.analyze(config, "--target", target)["functions"]
            self.assertEqual([f["name"] for f in functions if f["authority"] == "config"], [name])
        self.assertIn("guest, level_one",
                      xenolith("analyze", config, "--target", "other", status=1).stderr)

    def test_a_wrong_ladder_address_is_an_error(self) -> None:
        config = self.configure('[main]\nfile_path = "guest.xex"\nsavefpr_14_address = {one}\n')
        self.assertIn("game.toml:3: error", xenolith("analyze", config, status=1).stderr)

    def test_a_title_update_is_applied_and_a_stale_result_is_not_read(self) -> None:
        new = guest.xex(self.folder, PROGRAM.replace("r3, 11", "r3, 99"), name="new")
        guest.pack(new.path, self.folder / "new.xexp", f"--update-from={self.program.path}")
        guest.xex(self.folder, BROKEN, name="stale")
        config = self.configure('[main]\nfile_path = "guest.xex"\npatch_file_path = "new.xexp"\n'
                                'patched_file_path = "stale.xex"\n')
        self.assertIn("li r3,99", xenolith("disasm", config).stdout)
        xenolith("codegen", config)
        self.assertIn("li r3,99", xenolith("disasm", self.folder / "stale.xex").stdout)
