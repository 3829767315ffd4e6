"""A first day's mistakes: each message has the place, the cause and what to do."""
import json
import os

from config.test_config import FLAT, MANIFEST, ConfigCase
from output.test_drop_in import SWITCH
from support import guest
from support.harness import TestCase, xenolith, xenolith_within

MAIN = '[main]\nfile_path = "guest.xex"\nout_directory_path = "out"\n'
HOOK = '[[midasm_hook]]\nname = "Hook"\naddress = 0x82010004\n'


class FirstDay(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, SWITCH)

    def test_an_override_by_the_address_of_a_function_that_has_a_name(self) -> None:
        address = self.program["_start"]
        (self.folder / "hooks.cpp").write_text(f"PPC_FUNC(sub_{address:08X}) {{}}")
        for entries, name in (("", "_xstart"), (f"{address:#x}.name = 'Begin'", "Begin")):
            (self.folder / "game.toml").write_text(
                f"{MAIN}hook_sources = ['hooks.cpp']\n[functions]\n{entries}")
            self.assertRegex(xenolith("codegen", "game.toml", cwd=self.folder, status=1).stderr,
                             f"hooks.cpp:1: error: .*\n.*at that address is named '{name}'")

    def test_in_a_configuration(self) -> None:
        executable = "[main]\nfile_path = {}\n".format
        function = (MAIN + "functions = [{{ address = {} }}]\n").format
        for text, line, cause, remedy in (
            (executable('"game/guest.xex"'), 2, "does not exist", f"{self.folder}/game/guest.xex"),
            (executable(r'"C:\Games\guest.xex"'), 2, "escape", "single quotes"),
            (executable(r'"C:\Users\me\guest.xex"'), 2, "unicode", "single quotes"),
            (executable(r'"..\new\test.xex"'), 2, "control character", "single quotes"),
            (executable(r"'C:\Games\guest.xex'"), 2, "does not exist", "only Windows"),
            (executable('"~/guest.xex"'), 2, "does not exist", "not expanded"),
            (executable('"."'), 2, "a folder", "name of the file"),
            (executable("guest.xex"), 2, "not valid TOML", '"quotes"'),
            (executable("\u201cguest.xex\u201d"), 2, "not ASCII", "straight"),
            (executable('"guest.xex'), 2, "not valid TOML", "close the quotes"),
            (MAIN.replace("main", "Main"), 1, "'file_path' is missing", "name the executable"),
            (MAIN.replace('"out"', "'D:\\out'"), 3, "on a drive", "only Windows"),
            (function("82010004"), 4, "outside the code", "write 0x82010004"),
            (function("8201000C"), 4, "not valid TOML", "as 0x82001000"),
            (function("0X82010004"), 4, "saw 'X'", "as 0x82001000"),
            (function('"0x82010004"'), 4, "needs an integer", "without quotes"),
            (function("0x10004"), 4, "outside the code", "code at 0x82010000-"),
            (function("0x82010000, size = 0x82010040"), 4, "'size' reaches", "'end'"),
            (function("0x82010000 }\n{ address = 4"), 5, "expected comma", "put a comma"),
            (function("0x82010000,\nsize = 4"), 4, "inline table", "on one line"),
            (MAIN + "sealed = True\n", 4, "not valid TOML", "lower case"),
            (MAIN + "sealed = true\nsealed = true\n", 5, "redefine", "each key once"),
            (MAIN + "// A comment\n", 4, "not valid TOML", "starts with #"),
            (MAIN + 'hook_sources = "src"\n', 4, "needs an array", "hook_sources = [...]"),
            (MAIN + 'hook_sources = ["src/*.cpp"]\n', 4, "does not exist", "wildcards"),
            (MAIN + 'patch_file_path = "guest.xexp"\n', 4, "does not exist", "starts from"),
            (MAIN + 'map_file_path = "guest.map"\n', 4, "does not exist", "starts from"),
            (MAIN + "setjmp_address = 0x83000000\n", 4, "outside the code", "this version"),
            (MAIN + "indirect_calls = [\n0x82010000]\n", 5, "no bctr", "of the branch"),
            (MAIN + HOOK.replace("[[", "[").replace("]]", "]"), 4, "an array", "[[midasm_hook]]"),
            (MAIN + HOOK.replace("8201", "8301"), 4, "no function has", "xenolith explain"),
            (MAIN + HOOK.replace("Hook", "Game::Hook"), 5, "not an identifier", "use letters"),
            (MAIN + HOOK.replace('name = "Hook"', ""), 4, "lacks 'name'", "add 'name"),
            (MAIN + HOOK + 'registers = ["R3"]\n', 7, 'take "R3"', "r0 to r31"),
        ):
            with self.subTest(text):
                (self.folder / "game.toml").write_text(text)
                *_, error, hint = xenolith("codegen", cwd=self.folder, status=1).stderr.splitlines()
                self.assertTrue(error.startswith(f"game.toml:{line}: error: "), error)
                self.assertIn(cause, error)
                self.assertIn(remedy, hint)
                self.assertFalse((self.folder / "out").exists())

    def test_a_size_that_cannot_be_right_draws_a_warning(self) -> None:
        for size, cause in (("58", "inside an instruction"), ("0x100000", "outside the code")):
            (self.folder / "game.toml").write_text(
                MAIN + f"functions = [{{ address = 0x82010000, size = {size} }}]")
            self.assertRegex(xenolith("codegen", "--force", cwd=self.folder).stderr,
                             f"game.toml:4: warning: .*{cause}\n  hint")

    def test_on_the_command_line(self) -> None:
        (self.folder / "game.toml.txt").write_text(MAIN)
        before = os.listdir(self.folder)
        for words, status, message in (
            ("codgen guest.xex", 2, "unknown command 'codgen'.*'codegen'"),
            ("guest.xex", 2, "'run' comes before the file"),
            ("codegen", 1, "no .toml file.*\n.*name the configuration"),
            ("codegen guest.xex", 2, "with -o FOLDER"),
            ("codegen guest.xex out", 2, "unexpected argument 'out'\nusage: .*-o FOLDER"),
            ("codegen guest.xex --ouput out", 2, "'--ouput'.*--output"),
            ("codegen guest.xex -o guest.elf", 1, "guest.elf: error: .*folder.*\n.*choose another"),
            ("codegen guest.xex -o out --language cpp", 2, r"'c' or 'c\+\+', not 'cpp'"),
            ("codegen guest.xex -o out --target dll", 1, "no target 'dll'\n.*are guest"),
            ("codegen game.toml", 1, "game.toml: error: there is no such file\n.*whole path"),
            ("codegen game.toml.txt", 1, "game.toml.txt: error: .*\n.*remove the .txt"),
            ("run .", 1, "this is a folder\n.*name the executable"),
            ("run Guest.XEX", 1, "Guest.XEX: error: .*\n.*letter case.*/guest.xex"),
            ("analyze guest.xex --html --json", 2, "'--html' needs a value"),
            ("disasm guest.xex 0x1000", 1, "outside the image, which spans 0x82000000"),
            ("unpack guest.xex -o .", 1, "Is a directory"),
            ("init racer", 2, "unexpected argument 'racer'\nusage: .*--project-name NAME"),
            ("init --project-name my-game --xex-path guest.xex", 2, "letters, digits and '_'"),
            ("init --project-name all --xex-path guest.xex", 1, "name 'all'\n.*choose another"),
        ):
            with self.subTest(words):
                result = xenolith(*words.split(), cwd=self.folder, status=status)
                self.assertRegex(result.stderr, message)
                self.assertCountEqual(os.listdir(self.folder), before)


class AsUsersSaveThem(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, SWITCH)
        (self.folder / "game").mkdir()
        self.program.path.rename(self.folder / "game/default.xex")
        self.files = {
            "game.toml": "file_path = 'GAME\\Default.XEX'\nincludes = ['Game\\Names.toml']\n"
                         "map_file_path = '.\\game\\..\\GAME.MAP'\nhook_sources = ['GAME\\']\n"
                         "switch_table_file_path = 'Tables.TOML'\nsealed = true\n",
            "game/names.toml": f'[functions]\n0X{self.program["second"]:x} = {{ name = "Two" }}\n',
            "game/hooks.cpp": f"// A \\\n comment\nPPC_FUNC(sub_{self.program['other']:08X});\n",
            "game.map": f"0x{self.program['_start']:016x} Begin \n",
            "tables.toml": f"[[switch]]\nbase = {self.program['_start']}\n"
                           f"labels = [{self.program['other']}]\n",
        }
        for name, text in self.files.items():
            (self.folder / name).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))

    def test_byte_order_marks_line_ends_backslashes_and_letter_case(self) -> None:
        result = xenolith("analyze", "game.toml", "--json", cwd=self.folder)
        found = json.loads(result.stdout)
        functions = {function["address"]: function for function in found["functions"]}
        self.assertEqual(result.stderr, "")
        self.assertEqual(functions[self.program["second"]]["name"], "Two")
        self.assertEqual(functions[self.program["_start"]]["description"], "Begin")
        self.assertEqual(found["jump_tables"][0]["targets"], [self.program["other"]])
        settings = json.loads(xenolith("config", "game.toml", "--json", cwd=self.folder).stdout)
        self.assertEqual(settings["binaries"][0]["hookable"], [f"sub_{self.program['other']:08X}"])

    def test_a_lone_carriage_return_ends_a_comment_in_a_hook_source(self) -> None:
        (self.folder / "game/hooks.cpp").write_bytes(b"// A comment\rPPC_FUNC(sub_00000004);")
        self.assertIn("hooks.cpp:2: error: no function",
                      xenolith("codegen", "game.toml", cwd=self.folder, status=1).stderr)

    def test_utf_16_is_named(self) -> None:
        for name, text in self.files.items():
            path = self.folder / name
            for encoding in ("utf-16", "utf-16-le", "utf-16-be"):
                with self.subTest(name=name, encoding=encoding):
                    path.write_text(text, encoding)
                    result = xenolith("analyze", "game.toml", cwd=self.folder,
                                      status=name != "game/hooks.cpp")
                    self.assertRegex(result.stderr, f"{name}: .*UTF-16.*\n.*as UTF-8")
            path.write_text(text)

    def test_of_two_names_that_differ_only_in_case_none_is_guessed(self) -> None:
        (self.folder / "game/DEFAULT.xex").write_bytes(b"")
        result = xenolith("analyze", "game.toml", cwd=self.folder, status=1)
        self.assertIn("game.toml:1: error: 'file_path' names GAME/Default.XEX", result.stderr)


class Limits(ConfigCase):
    def capped(self, text: str, status: int = 1) -> str:
        self.write("game.toml", text)
        result = xenolith_within(256, "config", "game.toml", cwd=self.folder, status=status)
        return result.stderr + result.stdout

    def test_twice_the_functions_of_a_large_game_load(self) -> None:
        entries = "".join(f'{4 * n:X} = {{ name = "n{n}" }}\n' for n in range(1, 120001))
        self.assertIn("functions: 120000,", self.capped(f"{FLAT}[functions]\n{entries}", 0))

    def test_includes_are_bounded_in_depth_and_number(self) -> None:
        for depth, copies, status, message in ((31, 1, 0, "game"), (32, 1, 1, "deeper than 32"),
                                               (30, 2, 1, "more than 4096")):
            for i in range(depth):
                self.write(f"{i}.toml", f"includes = {[f'{i + 1}.toml'] * copies}\n")
            self.write(f"{depth}.toml", "")
            self.assertIn(message, self.capped(FLAT + 'includes = ["0.toml"]\n', status))

    def test_the_size_of_all_files_is_bounded(self) -> None:
        self.write("part.toml", "#" * (1 << 20))
        self.assertRegex(self.capped(FLAT + f"includes = {['part.toml'] * 33}"),
                         "game.toml:2: error: .*more than 32 MiB")
        os.truncate(self.folder / "part.toml", 1 << 29)
        self.assertIn("more than 32 MiB", self.capped(FLAT + "includes = ['part.toml']"))

    def test_modules_are_bounded(self) -> None:
        modules = [f"[[modules]]\nfile_path = 'game/{n}'\nguest_path = '{n}'\n" for n in range(513)]
        self.assertIn("511: game/511", self.capped(MANIFEST + "".join(modules[:512]), 0))
        self.assertIn("more than 512 modules", self.capped(MANIFEST + "".join(modules)))

    def test_nothing_nests_deeply_enough_to_exhaust_the_parser(self) -> None:
        for text, message in (
            ('",".' * 200000 + "a = 1", "more than 16 parts"),
            ('a = """\\""""" # "\n' + "'#'." * 200000 + "a = 1", "game.toml:2: error"),
            ("a = " + ("[\n{" + "a." * 900 + "a =") * 120 + "1" + "}]" * 120, "more than 16 parts"),
            ("a = " + ("{" + "a." * 15 + "a =") * 250 + "1" + "}" * 250, "'file_path' is missing"),
            ("a = " + "[" * 100000, "nested value depth"),
            ("[[[a]]]", "not valid TOML"),
            ("a = [}", "not valid TOML"),
        ):
            self.assertIn(message, self.capped(text))
        dots = "." * 2000
        self.assertIn("game.xex", self.capped(f"{FLAT}# {dots}\nguest_path = '{dots}'", 0))
