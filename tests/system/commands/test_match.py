"""`match` on programs that are built twice with changes. The linker's symbols are the truth."""
import json
import os
import random
import tomllib

from support import guest, harness
from support.harness import CORPUS, needs_corpus, xenolith

SEED = int(os.environ.get("XENOLITH_SEED", "1"))
ROUNDS = int(os.environ.get("XENOLITH_ROUNDS", "1"))


def statement(chance: random.Random, callees: list[str]) -> str:
    number = chance.randrange(1, 200)
    return chance.choice([
        f"x = x * {number} + p->f{number % 24};",
        f"if (x > {number}) p->f{number % 24} = x;",
        f"g{number % 40} += x;",
        f"x += {chance.choice(callees)}(p, x);",
        f"if (x & {number}) x = {chance.choice(callees)}(p, {number});",
        f'x += show("text {chance.randrange(1000)}");',
        f"for (int i = 0; i < x; i++) p->f{number % 24} ^= g{number % 40} >> i;",
    ])


def two_versions(chance: random.Random, count: int) -> list[str]:
    """Functions are edited, added, removed and moved, a structure grows and the data shifts. A
    third are accessors and wrappers, which differ only in an offset or in what they name."""
    names = [f"function{i}" for i in range(count)]
    kept = [name for name in names if chance.random() > 0.03]

    def body() -> list[str]:
        if chance.random() < 0.33:
            return [chance.choice([f"x = p->f{chance.randrange(24)};",
                                   f"x = g{chance.randrange(40)};",
                                   f"x = {chance.choice(kept)}(p, 0) + 1;"])]
        return [statement(chance, kept) for _ in range(chance.randrange(2, 9))]

    old = [(name, body()) for name in names]
    new = [(name, list(lines)) for name, lines in old if name in kept]
    for _, lines in chance.sample(new, count // 10):
        lines.insert(chance.randrange(len(lines) + 1), statement(chance, kept))
    for i in range(count // 25):
        new.insert(chance.randrange(len(new)), (f"added{i}", body()))
    start = chance.randrange(count // 2)
    new = new[:start] + new[start + count // 8:] + new[start:start + count // 8]

    def source(functions: list[tuple[str, list[str]]], growth: str) -> str:
        return "\n".join([
            "struct S {", *(f"int f{i}; {growth * (i == 19)}" for i in range(24)), "};",
            *(f"int g{i} = 1; {growth * (i == 5)}" for i in range(40)),
            "int show(const char *text) { return *(volatile const char *)text; }",
            *(f"int {name}(struct S *p, int x);" for name, _ in functions),
            *(f"int {name}(struct S *p, int x) {{ {' '.join(lines)} return x; }}"
              for name, lines in functions),
        ])

    return [source(old, ""), source(new, "int grown;")]


PORTED = """
_start: mflr r12; stw r12, -8(r1); stwu r1, -96(r1)
        bl load; bl steer; bl draw; {call}
        addi r1, r1, 96; lwz r12, -8(r1); mtlr r12; blr
{added}
load:   lis r11, path@ha; addi r3, r11, path@l
        lis r11, score@ha
counts: lwz r4, score@l(r11)
        cmpwi r4, 0; beq done; addi r4, r4, 1
done:   blr
steer:  {inserted}
        mulli r3, r3, 3; xori r3, r3, 5; slwi r4, r3, 2; add r3, r3, r4
clamps: andi. r3, r3, 255; ori r3, r3, 9; mulli r5, r3, 7; subf r3, r5, r3
        xori r3, r3, 77; srwi r3, r3, 1; neg r3, r3; addi r3, r3, 100
edited: {edited}
        blr
draw:   lis r11, title@ha; addi r3, r11, title@l; blr
{removed}
.section .rodata
path:   .asciz "game:/level.bin"
title:  .asciz "title_screen"
.data
{data}
score:  .long 0
"""
OLD = dict(call="bl gone", added="", inserted="", edited="li r6, 1", data="",
           removed="gone: fadd f1, f1, f2; fmul f1, f1, f1; blr")
NEW = dict(call="bl fresh", added="fresh: li r3, 0; stw r3, 0(r4); stw r3, 4(r4); blr",
           inserted="addi r3, r3, 1", edited="li r7, 2", data=".long 1, 2", removed="")


class Pairs(harness.TestCase):
    def test_sure_pairs_have_the_same_symbol(self) -> None:
        for seed in range(SEED, SEED + ROUNDS):
            flags = ["-O1", "-fno-inline", "-fno-toplevel-reorder", "-fno-ipa-pure-const"]
            old, new = (
                guest.xex(self.folder, "_start: blr", c=source, c_flags=flags, name=f"version{i}")
                for i, source in enumerate(two_versions(random.Random(seed), 300)))
            truth = {old[name]: new[name] for name in old.symbols
                     if name.startswith("function") and name in new.symbols}
            names = {address for name, address in old.symbols.items() if "function" in name}
            pairs = json.loads(xenolith("match", old.path, new.path, "--json").stdout)["functions"]
            right = [pair for pair in pairs if truth.get(pair["old"]) == pair["new"]]
            sure = [pair for pair in pairs if pair["confidence"] == "sure" and pair["old"] in names]
            with self.subTest(seed=seed):
                self.assertEqual([pair for pair in sure if pair not in right], [])
                self.assertGreater(len(right), 0.93 * len(truth))
                self.assertGreater(len(sure), 0.75 * len(truth))

    @needs_corpus
    def test_two_builds_of_a_game_are_paired_one_to_one(self) -> None:
        result = json.loads(xenolith("match", CORPUS / "hillclimb-box2d-early.xex",
                                     CORPUS / "hillclimb-box2d.xex", "--json").stdout)
        pairs = result["functions"]
        self.assertGreater(len(pairs), 0.95 * (len(pairs) + len(result["only_old"])))
        self.assertEqual(len({pair["new"] for pair in pairs}), len(pairs))


class Configurations(harness.TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.old = guest.xex(self.folder, PORTED.format(**OLD), name="old")
        self.new = guest.xex(self.folder, PORTED.format(**NEW), name="new")

    def write(self, name: str, text: str) -> None:
        addresses = {symbol: f"{address:08X}" for symbol, address in self.old.symbols.items()}
        (self.folder / name).write_bytes((text % addresses).encode())

    def match(self, *options: str, status: int = 0) -> str:
        result = xenolith("match", "game.toml", "new.xex", *options, cwd=self.folder, status=status)
        return result.stdout + result.stderr

    def read(self, name: str) -> tuple[str, dict]:
        """Also checks that the tool takes it for the new executable."""
        xenolith("analyze", self.folder / name)
        text = (self.folder / name).read_bytes().decode("utf-8-sig")
        return text, tomllib.loads(text)

    def test_names_and_hooks_move_and_comments_stay(self) -> None:
        digest = xenolith("info", self.old.path).stdout.split("Image hash")[1].split()[0]
        self.write("game.toml", f"""\ufeff# Found at 0x%(load)s
file_path = 'old.xex'  # "retail"
image_hash = "{digest}"
hookable = ["sub_%(draw)s", 0x%(gone)s, 0x%(load)s]
[functions]
0x%(load)s = {{ name = "Load" }}  # slow
"%(steer)s" = {{ end = 0x%(draw)s, name = "Steer" }}
0x%(gone)s = {{ name = "Gone" }}
[[midasm_hook]]
name = "Count"
address = 0x%(counts)s
jump_address = 0x%(done)s
[[midasm_hook]]
name = "Edited"
address = 0x%(edited)s
[[midasm_hook]]
name = "Clamp"
address = 0x%(clamps)s
""".replace("\n", "\r\n"))
        report = self.match()
        text, moved = self.read("game.new.toml")
        new = self.new
        self.assertEqual(moved["file_path"], "new.xex")
        self.assertEqual(moved["hookable"], [f"sub_{new['draw']:08X}", new["load"]])
        self.assertEqual({int(key, 16): value for key, value in moved["functions"].items()}, {
            new["load"]: {"name": "Load"}, new["steer"]: {"name": "Steer", "end": new["draw"]}})
        self.assertEqual(moved["midasm_hook"], [
            {"name": "Count", "address": new["counts"], "jump_address": new["done"]},
            {"name": "Clamp", "address": new["clamps"]}])
        for comment in (f"# Found at 0x{self.old['load']:08X}", '# "retail"', "# slow", '"Gone"'):
            self.assertIn(comment, text)
        self.assertEqual(text.count("\n"), text.count("\r\n"))
        self.assertRegex(report, r"(?s)Not moved.*toml:4:.*toml:8:.*toml:15:.*but check.*toml:18:")

    def test_further_files_are_copied_and_paths_follow_the_output(self) -> None:
        self.write("game.toml", '[main]\nfile_path = "old.xex"\nincludes = ["names.toml"]\n')
        self.write("names.toml", 'functions = [{ address = 0x%(gone)s, size = 12 },\n'
                                 '  { address = 0x%(draw)s, size = 12 }]')
        self.match("-o", "port/europe.toml")
        _, moved = self.read("port/europe.toml")
        self.assertEqual(moved["main"]["file_path"], "../new.xex")
        names = tomllib.loads((self.folder / "port" / moved["main"]["includes"][0]).read_text())
        self.assertEqual(names["functions"], [{"address": self.new["draw"], "size": 12}])

    def test_every_use_in_the_hook_sources_is_listed(self) -> None:
        self.write("game.toml", '[main]\nfile_path = "old.xex"\nhook_sources = ["hooks.cpp"]\n')
        self.write("hooks.cpp", "PPC_FUNC(sub_%(draw)s) {  // not sub_%(load)s\n"
                                "  __imp__sub_%(draw)s(ctx, base);\n"
                                "  sub_%(gone)s(ctx, base); PPC_LOAD_U32(0x%(score)su); }\n")
        result = xenolith("match", "game.toml", "new.xex", "--json", cwd=self.folder)
        draw = f"sub_{self.new['draw']:08X}"
        self.assertEqual(
            [(use["line"], use["replacement"]) for use in json.loads(result.stdout)["sources"]],
            [(1, draw), (2, f"__imp__{draw}"), (3, None), (3, f"0x{self.new['score']:08X}u")])

    def test_a_string_moves_even_if_no_code_names_its_address(self) -> None:
        old, new = (guest.xex(self.folder, f'_start: blr; .section .rodata; {before}\n'
                              '.balign 4; text: .asciz "title_screen"', name=name)
                    for name, before in (("first", ""), ("second", '.asciz "a new level"')))
        self.write("game.toml", '[main]\nfile_path = "first.xex"\nhook_sources = ["hooks.cpp"]\n')
        self.write("hooks.cpp", f"int place = 0x{old['text'] + 6:X};\n")
        self.assertIn(f"is now 0x{new['text'] + 6:X}",
                      xenolith("match", "game.toml", new.path, cwd=self.folder).stdout)

    def test_the_names_of_a_map_move(self) -> None:
        self.write("game.toml", '[main]\nfile_path = "old.xex"\nmap_file_path = "names.map"\n')
        self.write("names.map", "0x%(draw)s DrawTitle\n0x%(gone)s Gone\n")
        self.assertRegex(self.match(), r"Not moved:\n.*names.map: Gone")
        place = xenolith("explain", self.folder / "game.new.toml", "DrawTitle").stdout
        self.assertIn(f"{self.new['draw']:08X}", place.splitlines()[0])

    def test_a_title_update_is_named_in_place_of_any_other(self) -> None:
        guest.pack(self.new.path, self.folder / "tu.xexp", "--update-from", self.old.path)
        guest.pack(self.old.path, self.folder / "same.xexp", "--update-from", self.old.path)
        for i, table in enumerate(('[main]\nfile_path = "old.xex"',
                                   'main = {file_path = "old.xex"}',
                                   '[main]\npatch_file_path = "same.xexp"\nfile_path = "old.xex"')):
            self.write("game.toml", f"hookable = [0x%(draw)s]\n{table}")
            xenolith("match", "game.toml", "tu.xexp", "-o", f"{i}.toml", cwd=self.folder)
            self.assertEqual(self.read(f"{i}.toml")[1], {
                "hookable": [self.new["draw"]],
                "main": {"file_path": "old.xex", "patch_file_path": "tu.xexp"}})

    def test_no_file_is_overwritten(self) -> None:
        self.write("game.toml", '[main]\nfile_path = "old.xex"\nincludes = ["names.toml"]\n')
        self.write("names.toml", "")
        self.write("next.names.toml", "# mine")
        for output in ("game.toml", "next.toml"):
            self.assertIn("this file exists", self.match("-o", output, status=1))
        self.assertEqual((self.folder / "next.names.toml").read_text(), "# mine")
        self.assertFalse((self.folder / "next.toml").exists())
