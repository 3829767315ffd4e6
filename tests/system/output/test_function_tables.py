"""Binaries that lie so close together that a function table cannot follow its image."""
import pathlib
import re

from support import guest
from support.harness import TestCase, xenolith
from support.running import run_guest

KERNEL = """
int DbgPrint(const char *, ...);
int XexLoadImage(const char *, int, int, void **), XexUnloadImage(void *);
int XexGetProcedureAddress(void *, int, void *);
int triple(int), negate(int), halve(int);
"""
MAIN = KERNEL + r"""
extern int *__imp_calls, (*__imp_triple)(int);
int negate(int value) { return -value; }
static int increment(int value) { return value + 1; }
int _start(void) {
    DbgPrint("%d\n", triple(14));
    DbgPrint("%d\n", __imp_triple(2));
    for (int round = 0; round < 2; round++) {
        void *module;
        int (*apply)(int (*)(int), int);
        XexLoadImage("game:\\bin\\plugin.dll", 8, 0, &module);
        XexGetProcedureAddress(module, 1, &apply);
        DbgPrint("%d\n", apply(increment, 4 * round + 3));
        XexUnloadImage(module);
    }
    DbgPrint("calls %d\n", *__imp_calls);
    return 0;
}
"""
ENTRY = r"""
int _start(void *module, int reason) { DbgPrint(NAME " %d\n", reason); return 1; }
"""
MODULES = {
    "maths": "int calls = 100; int triple(int value) { calls++; return 3 * value; }",
    "plugin": "int apply(int (*step)(int), int value) "
              "{ return negate(triple(halve(step(value)))); }",
    "helper": "int halve(int value) { return value / 2; }",
}
LOADING = "helper 1\nplugin 1\n{}\nplugin 0\nhelper 0\n"
OUTPUT = f"maths 1\n42\n6\n{LOADING.format(-6)}{LOADING.format(-12)}calls 104\n"

# Each image is at most this large, and its table takes 0x30000 bytes.
STEP = 0x50000


def write_title(folder: pathlib.Path, project: str, **keys: str) -> pathlib.Path:
    """An executable with three modules right above it, which import from it and from each other.

    `keys` are further lines for each binary, by its name. Returns the manifest.
    """
    guest.xex(folder, c=MAIN, name="default", exports=["negate=5"],
              imports=["triple=maths.dll:1", "calls=maths.dll:2"])
    (folder / "bin").mkdir(exist_ok=True)
    text = (f'[project]\nname = "game"\n{project}\n[entrypoint]\nfile_path = "default.xex"\n'
            f'{keys.get("default", "")}\n')
    for number, (name, exports, imports) in enumerate((
        ("maths", ["triple=1", "calls=2"], []),
        ("plugin", ["apply=1"],
         ["triple=MATHS.DLL:1", "negate=default.xex:5", "halve=helper.dll:1"]),
        ("helper", ["halve=1"], []),
    ), 1):
        guest.xex(folder, c=KERNEL + MODULES[name] + ENTRY, c_flags=[f'-DNAME="{name}"'], name=name,
                  base=0x82000000 + number * STEP, dll=True, exports=exports, imports=imports
                  ).path.replace(folder / "bin" / f"{name}.dll")
        text += (f'[[modules]]\nfile_path = "bin/{name}.dll"\nguest_path = "bin/{name}.dll"\n'
                 f'{keys.get(name, "")}\n')
    manifest = folder / "game_manifest.toml"
    manifest.write_text(text)
    return manifest


class FunctionTables(TestCase):
    def table_of(self, name: str) -> int:
        settings = (self.folder / "generated" / name / "ppc_config.h").read_text()
        return int(re.findall(r"PPC_FUNCTION_TABLE_BASE (0x[0-9A-F]+)", settings)[0], 16)

    def test_adjacent_binaries_run_on_our_runtime(self) -> None:
        manifest = write_title(self.folder, 'runtime = "xenolith"\nsealed = true\nlanguage = "c"',
                               plugin="function_table_base = 0x8C000000")
        self.assertEqual(run_guest(manifest, CFLAGS="-O0").stdout, OUTPUT)

    def test_a_table_goes_where_the_key_says_and_the_others_give_way(self) -> None:
        xenolith("codegen", write_title(self.folder, ""))
        after_image = self.table_of("helper")
        self.assertIn(after_image - 0x82000000 - 3 * STEP, range(STEP + 1))
        xenolith("codegen", write_title(self.folder, "",
                                        default=f"function_table_base = {after_image}"))
        self.assertEqual(self.table_of("default"), after_image)
        self.assertGreaterEqual(self.table_of("helper"), after_image + 0x30000)

    def test_a_place_that_cannot_be_had_is_an_error_with_one_that_can(self) -> None:
        for place, cause in ((0x8C001000, "multiple of 0x10000"), (0x70000000, "between"),
                             (0x8FFF0000, "between"), (0x82010000, "collides .*default.xex"),
                             (0x820A0000, "collides .*plugin.dll")):
            with self.subTest(hex(place)):
                manifest = write_title(self.folder, "", default=f"function_table_base = {place}")
                messages = xenolith("codegen", manifest, status=1).stderr
                self.assertRegex(messages, f"toml:6: error: .*{cause}")
                advice = re.findall(r"set (function_table_base = 0x\w+)", messages)[0]
        xenolith("codegen", write_title(self.folder, "", default=advice))

    def add_twin_of_plugin(self, manifest: pathlib.Path) -> None:
        guest.xex(self.folder, "_start: li r3,1; blr", name="twin", base=0x82000000 + 2 * STEP,
                  dll=True)
        manifest.write_text(
            manifest.read_text() + '[[modules]]\nfile_path = "twin.xex"\nguest_path = "twin.dll"\n')

    def test_the_sdk_cannot_move_the_table_of_a_module_that_shares_its_addresses(self) -> None:
        manifest = write_title(self.folder, "")
        self.add_twin_of_plugin(manifest)
        messages = xenolith("codegen", manifest, status=1).stderr
        self.assertRegex(messages, r"plugin.dll: error: its function table collides with "
                                   r".*helper.dll\n.*set function_table_base = 0x.*fork")

    def test_our_runtime_can(self) -> None:
        manifest = write_title(self.folder, 'runtime = "xenolith"')
        self.add_twin_of_plugin(manifest)
        self.assertNotIn("collides", xenolith("codegen", manifest).stderr)
        self.assertGreaterEqual(self.table_of("plugin"), 0x82000000 + 4 * STEP)
