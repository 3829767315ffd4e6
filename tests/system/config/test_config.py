"""The three configuration dialects, seen through `config --json`."""
import csv
import json
import textwrap
from typing import Any

from support import harness
from support.harness import xenolith

MAIN = '[main]\nfile_path = "game.xex"\n'
FLAT = 'file_path = "game.xex"\n'
MANIFEST = '[project]\nname = "demo"\n[entrypoint]\nfile_path = "game/default.xex"\n'
HOOK = '[[midasm_hook]]\nname = "Hook"\naddress = 0x82000100\n'


class ConfigCase(harness.TestCase):
    def write(self, name: str, text: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(textwrap.dedent(text).encode())

    def project(self, text: str) -> Any:
        """The settings of a configuration that loads without a word."""
        self.write("game.toml", text)
        result = xenolith("config", "game.toml", "--json", cwd=self.folder)
        self.assertEqual(result.stderr, "")
        return json.loads(result.stdout)

    def binary(self, text: str) -> Any:
        return self.project(text)["binaries"][0]

    def messages(self, text: str, status: int = 1) -> str:
        self.write("game.toml", text)
        result = xenolith("config", "game.toml", "--json", cwd=self.folder, status=status)
        self.assertEqual(bool(result.stdout), status == 0)
        return result.stderr

    def assert_has(self, found: dict[str, Any], **expected: Any) -> None:
        self.assertEqual({key: found.get(key) for key in expected}, expected)


class RealPorts(harness.TestCase):
    @harness.needs_shared
    def test_each_loads_with_the_listed_counts_and_no_unknown_key(self) -> None:
        configs = harness.SHARED / "configs"
        lines = (configs / "index.tsv").read_text().splitlines()
        rows = list(csv.DictReader(lines, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["folder"]):
                result = xenolith("config", configs / row["folder"] / row["main_file"], "--json")
                self.assertNotIn("unknown key", result.stderr)
                project = json.loads(result.stdout)
                self.assertEqual(project["dialect"], row["dialect"])
                for key in ("functions", "switch_tables", "midasm_hooks"):
                    count = sum(len(binary[key]) for binary in project["binaries"])
                    self.assertEqual(count, int(row[key]), key)


class XenonRecompDialect(ConfigCase):
    def test_defaults_are_open_and_exact(self) -> None:
        binary = self.binary(MAIN)
        self.assert_has(binary, sealed=False, language="c++", runtime="xenolith", skip_lr=False)
        self.assertEqual(set(binary["vector_math"].values()), {"exact"})

    def test_entries_are_sorted_and_data_is_a_word(self) -> None:
        self.write("tables/switch.toml", """
            [[switch]]
            base = 0x82000200
            r = 0
            default = 0x82000300
            labels = [0x82000310, 0x82000300, 0x82000310]
        """)
        binary = self.binary(MAIN + textwrap.dedent("""
            switch_table_file_path = "tables/switch.toml"
            setjmp_address = 0x82000400
            longjmp_address = 0
            functions = [{ address = 0x82000020, size = 8 }, { address = 0x82000010, size = 4 }]
            invalid_instructions = [{ data = 0, size = 4 }, { data = 0x00485645, size = 44 }]
        """))
        self.assertEqual([(entry["address"], entry["size"]) for entry in binary["functions"]],
                         [(0x82000010, 4), (0x82000020, 8)])
        ranges = {(entry["word"], entry["size"]) for entry in binary["invalid_instructions"]}
        self.assertEqual(ranges, {(0, 4), (0x00485645, 44)})
        self.assert_has(binary["switch_tables"][0], address=0x82000200, file="tables/switch.toml",
                        labels=[0x82000310, 0x82000300, 0x82000310])
        self.assert_has(binary, setjmp_address=0x82000400, longjmp_address=None,
                        input_files=["game.toml", "tables/switch.toml", "game.xex"])

    def test_own_keys_work_in_main_and_at_the_top_level(self) -> None:
        binary = self.binary('language = "c"\n' + MAIN + textwrap.dedent("""
            sealed = true
            dcbz_size = 32
            disassembly_comments = false
            hookable = ["Update", 0x82000010]
            [vector_math]
            vmaddfp = "fast"
            [analysis]
            max_jump_table_entries = 9
        """))
        self.assert_has(binary, language="c", sealed=True, dcbz_size=32, disassembly_comments=False,
                        hookable=["Update", "sub_82000010"])
        self.assert_has(binary["vector_math"], vmaddfp="fast", vnmsubfp="exact")
        self.assert_has(binary["analysis"], max_jump_table_entries=9)

    def test_a_file_saved_on_windows_loads_from_another_folder(self) -> None:
        self.write("port/Game.TOML", "\ufeff[main]\r\nfile_path = '..\\private\\default.xex'\r\n")
        project = json.loads(xenolith("config", "port/Game.TOML", "--json", cwd=self.folder).stdout)
        self.assertEqual(project["binaries"][0]["file_path"], "port/../private/default.xex")

    def test_hook_forms(self) -> None:
        registers = ["r1", "f31", "v127", "cr7", "ctr", "xer", "fpscr", "reserved", "ctx", "base"]
        forms: list[dict[str, Any]] = [
            {"registers": registers, "after_instruction": True},
            {"return": True},
            {"jump_address": 0x82000200},
            {"return_on_true": True, "jump_address_on_false": 0x82000200},
            {"return_on_false": True, "jump_address_on_true": 0x82000200},
        ]
        for form in forms:
            keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in form.items())
            self.assert_has(self.binary(MAIN + HOOK + keys)["midasm_hooks"][0], **form)

    def test_of_two_hooks_at_an_address_each_dialect_keeps_its_own_choice(self) -> None:
        hooks = HOOK + HOOK.replace('"Hook"', '"Other"')
        self.assertIn("game.toml:6: warning: this hook has no", self.messages(MAIN + hooks, 0))
        self.assertIn("game.toml:2: warning: this hook has no", self.messages(FLAT + hooks, 0))


class Mistakes(ConfigCase):
    def test_an_unknown_key_is_a_warning_with_the_nearest_key(self) -> None:
        self.assertRegex(self.messages(MAIN + "skip_rl = true\n", 0),
                         r"game.toml:3: warning: unknown key 'skip_rl'.*'skip_lr'")
        self.assertRegex(self.messages(MAIN + HOOK + "Register = []\n", 0),
                         r"game.toml:6: warning: unknown key 'Register'.*'registers'")

    def test_errors_name_the_line_and_the_cause(self) -> None:
        module = '[[modules]]\nfile_path = "game/{}"\nguest_path = "{}"\n'.format
        for text, message in [
            ("", "'file_path' is missing"),
            ("a." * 100000 + "a = 1", ":1: error: .*dots"),
            ("[main\n", ":1: error: not valid TOML"),
            ('[main]\nfile_path = "..\\private"\n', "single quotes"),
            (MAIN + 'skip_lr = "true"\n', ":3: error: 'skip_lr' needs true or false"),
            (MAIN + "setjmp_address = 0x82000002\n", ":3: error: 0x82000002 in 'setjmp_address'"),
            (MAIN + "setjmp_address = 0x182000000\n", ":3: error: 0x182000000"),
            (MAIN + "functions = [{ size = 4 }]\n", ":3: error: 'functions' lacks 'address'"),
            (MAIN + "functions = [4]\n", ":3: error: 'functions' needs a table"),
            (MAIN + "dcbz_size = 64\n", ":3: error: 'dcbz_size' must be 32 or 128"),
            (MAIN + 'language = "go"\n', ":3: error: 'language' must be"),
            (MAIN + 'switch_table_file_path = "no.toml"\n', ":3: error: .*no.toml"),
            (MAIN + 'hook_sources = ["absent"]\n', ":3: error: .*absent"),
            (MAIN + HOOK + 'registers = ["r32"]\n', ':6: error: a hook cannot take "r32"'),
            (MAIN + HOOK + "return = true\njump_address = 4\n", ":3: error: .*exclude"),
            (MAIN + HOOK + "return = true\nreturn_on_true = true\n", ":3: error: .*exclude"),
            (MAIN + HOOK.replace('"Hook"', '"a();"'), ":4: error: .*not an identifier"),
            (MAIN + HOOK + HOOK.replace("100", "104") + "return_on_true = true\n",
             ":6: error: hook Hook has another result"),
            (FLAT + "[functions]\nmain = {}\n", ":3: error: 'main' .*not a hexadecimal"),
            (FLAT + "[functions]\n10 = { size = 4, end = 0x20 }\n", ":3: error: .*exclude"),
            (FLAT + "[functions]\n10 = { end = 0x10 }\n", ":3: error: 'end' must lie after"),
            (FLAT + '[functions]\n10.name = "a"\n20.name = "a"\n', ":4: error: .*named a"),
            (FLAT + "[[switch_tables]]\naddress = 4\nlabels = []\n", ":4: error: .*empty"),
            (FLAT + "[mmio.gpu]\nread = [4]\nwrite = [4]\n", ":3: error: another MMIO access"),
            (FLAT + 'includes = ["game.toml"]\n', ":2: error: circular include"),
            ('[project]\nname = "demo"\n', r"needs \[entrypoint\]"),
            (MANIFEST.replace("demo", "1st"), ":2: error: .*not an identifier"),
            (MANIFEST + module("a.dll", ""), ":5: error: 'guest_path' is missing"),
            (MANIFEST + module("a.dll", "game:/A.dll") + module("b.dll", "demo/assets/a.dll"),
             "same 'guest_path'"),
            (MANIFEST + module("a.dll", "a") + 'out_directory_path = "generated/default"\n',
             "same 'out_directory_path'"),
            (MANIFEST.replace("[entry", 'game_root = "gam"\n[entry'), "outside the game root"),
        ]:
            with self.subTest(message):
                self.assertRegex(self.messages(text), message)


class ReXGlueDialects(ConfigCase):
    def test_flat_entries(self) -> None:
        binary = self.binary(FLAT + textwrap.dedent("""
            cr_registers_as_local_variables = true
            ctr_as_local = true
            [functions]
            82000010 = { end = 0x82000030, name = "Load", share_registers = true }
            0x82000040 = { size = 8, parent = 0x82000010 }
            [[invalid_instructions]]
            data = 0x82000050
            size = 8
            [rexcrt]
            memcpy = 0x82000060
            [shim]
            memset = 0x82000070
            [mmio.apu]
            write = [0x82000080]
        """))
        self.assert_has(binary, runtime="rexglue", cr_as_local=True, ctr_as_local=True,
                        xer_as_local=False)
        self.assert_has(binary["functions"][0], address=0x82000010, size=0x20, name="Load",
                        share_registers=True)
        self.assert_has(binary["functions"][1], parent=0x82000010, name=None)
        self.assert_has(binary["invalid_instructions"][0], address=0x82000050, word=None)
        self.assertEqual([shim["symbol"] for shim in binary["shims"]],
                         ["rexcrt_memcpy", "rexshim_memset"])
        self.assert_has(binary["mmio"][0], address=0x82000080, device="apu", access="write")

    def test_merge_order_is_shared_then_includes_then_the_table(self) -> None:
        self.write("parts/first.toml", """
            includes = ["inner.toml"]
            skip_lr = false
            setjmp_address = 0x10
            functions = { 20 = { size = 8 }, 30 = { size = 8 }, 40 = { size = 8 } }
        """)
        self.write("parts/inner.toml", 'out_directory_path = "out"\nskip_lr = true\n')
        self.write("second.toml", "setjmp_address = 0\nfunctions.30.size = 12\n")
        binary = self.binary("""
            skip_lr = true
            skip_msr = true
            functions = { 10 = { size = 4 }, 20 = { size = 4 } }
            [project]
            name = "demo"
            [entrypoint]
            file_path = "default.xex"
            out_directory_path = ""
            includes = ["parts/first.toml", "second.toml"]
            functions.40.size = 16
        """)
        self.assert_has(binary, skip_lr=False, skip_msr=True, setjmp_address=0x10,
                        out_directory_path="out", project_name="demo")
        self.assertEqual([entry["size"] for entry in binary["functions"]], [4, 8, 12, 16])

    def test_modules_inherit_settings_but_not_each_others(self) -> None:
        project = self.project("""
            sealed = true
            analysis.exception_handler_funcs = [4]
            functions.0x88000000 = {}
            [project]
            name = "demo"
            [entrypoint]
            file_path = "game/default.xex"
            analysis.exception_handler_funcs = [8, 4]
            [[modules]]
            file_path = "game/bin/Level One.v2.dll"
            guest_path = "bin/level.dll"
            analysis.exception_handler_funcs = [12]
        """)
        first, second = project["binaries"]
        self.assert_has(first, name="default", is_dll=False, sealed=True, functions=[])
        self.assert_has(second, name="Level_One_v2", is_dll=True, sealed=True, functions=[])
        self.assertEqual(first["analysis"]["exception_handler_funcs"], [4, 8])
        self.assertEqual(second["analysis"]["exception_handler_funcs"], [4, 12])
        self.assertEqual(project["shared"]["functions"][0]["address"], 0x88000000)

    def test_the_manifest_is_found_in_the_current_folder(self) -> None:
        self.assertIn("no .toml file", xenolith("config", cwd=self.folder, status=1).stderr)
        self.write("one.toml", FLAT)
        self.assertIn("game.xex", xenolith("config", cwd=self.folder).stdout)
        self.write("two.toml", FLAT)
        self.assertIn("two.toml", xenolith("config", cwd=self.folder, status=1).stderr)
        self.write("demo_manifest.toml", MANIFEST)
        self.assertIn("game/default.xex", xenolith("config", cwd=self.folder).stdout)


class HookSources(ConfigCase):
    SCANNING = MAIN + 'hook_sources = ["src"]\nout_directory_path = "src/out"\n'

    def test_only_code_counts(self) -> None:
        self.write("src/hooks.cpp", r'''
            PPC_FUNC(sub_82000010) { ctx.r31.u32 = 1'000; __imp__sub_82000020(ctx, base); }
            // sub_83000000 ctx.r20 \
               sub_83000004
            /* sub_83000008
               ctx.r21 */ char quote = '"'; auto call = sub_82000030;
            const char *text = "\" sub_8300000C \\"; auto next = sub_82000040;
            auto raw = R"x(")" sub_83000010
            )x"; int r22 = context->cr6.eq + offsetof(PPCContext, f14) + ctx.r32;
            #if 0
            #ifdef X
            #else
            #endif
            sub_83000014 isn't compiled
            #else
            #define CALL sub_82000050
            #endif
            #if 0 || OTHER
            my_sub_83000018 sub_82000060
            #endif
        ''')
        binary = self.binary(self.SCANNING)
        self.assertEqual(binary["hookable"], [f"sub_820000{i}0" for i in range(1, 7)])
        self.assertEqual(binary["mentioned_registers"],
                         ["r31", *(f"f{number}" for number in range(32)),
                          "cr6_lt", "cr6_gt", "cr6_eq", "cr6_so"])

    def test_generated_and_foreign_files_are_passed_over(self) -> None:
        for name in ["out/a.h", "old/ppc_recomp.0.cpp", "notes.txt", ".git/a.c", "build/a.c"]:
            self.write(f"src/{name}", "sub_83000000")
        self.write("src/build/CMakeCache.txt", "")
        self.write("src/deep/er/Hooks.INL", "sub_82000010")
        (self.folder / "src/deep/loop").symlink_to("..")
        self.assert_has(self.binary(self.SCANNING), hookable=["sub_82000010"],
                        input_files=["game.toml", "src/deep/er/Hooks.INL", "game.xex"])

    def test_hooks_are_declared_across_files(self) -> None:
        self.write("src/bodies.h", """
            #define REX_MIDASM_AT(...)
            REX_MIDASM_HOOK(Count, (const rex::u32 n, MappedPtr<a::B<1, 2>> p, PPCRegister& r)) {}
            REX_MIDASM_BRANCH(Skip, (Thing *thing, double speed)) { return true; }
            REX_MIDASM_RETURN_IF(Stop, ()) { return true; }
        """)
        self.write("src/a.cpp", """
            REX_MIDASM_AT(Count, 0x8200'0100u, before, r3, r4, ctr);
            REX_MIDASM_AT(Skip, 0x82000104,
                          after, 0b10000, r3, f1);
            REX_MIDASM_AT(Stop, 2181038344, before);
        """)
        count, skip, stop = self.binary(self.SCANNING)["midasm_hooks"]
        self.assert_has(count, address=0x82000100, registers=["r3", "r4", "ctr"], file="src/a.cpp",
                        line=2, after_instruction=False)
        self.assert_has(skip, name="Skip", jump_address_on_true=16, after_instruction=True)
        self.assert_has(stop, address=0x82000108, return_on_true=True, registers=[])

    def test_bad_declarations_name_their_line(self) -> None:
        for line, message in [
            ("REX_MIDASM_AT(Other, 4, before, r3)", "no body for Other"),
            ("REX_MIDASM_AT(Body, ADDRESS, before, r3)", "must be a number"),
            ("REX_MIDASM_AT(Body, 6, before, r3)", "not the address of an instruction"),
            ("REX_MIDASM_AT(Body, 4, during, r3)", "before or after"),
            ("REX_MIDASM_AT(Body, 4, before)", "given 0 registers"),
            ("REX_MIDASM_AT(Body, 4, before, f1)", "f1 does not fit"),
            ("REX_MIDASM_AT(Body, 0x82000100, after, r3)", "another hook at game.toml:5"),
            ("REX_MIDASM_AT(Body, 4", "needs arguments"),
            ("REX_MIDASM_HOOK(Body, ()) {}", "another body"),
        ]:
            with self.subTest(line):
                self.write("src/a.cpp", "REX_MIDASM_HOOK(Body, (u32 value)) {}\n" + line)
                self.assertRegex(self.messages(self.SCANNING + HOOK),
                                 f"src/a.cpp:2: error: .*{message}")
