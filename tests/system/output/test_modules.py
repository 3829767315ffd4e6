"""Titles with [[modules]]: separate folders, one program."""
from support import guest
from support.harness import TestCase, xenolith
from support.running import run_guest

KERNEL = """
int DbgPrint(const char *, ...);
int XexLoadImage(const char *, int, int, void **), XexUnloadImage(void *);
int XexGetModuleHandle(const char *, void **), XexGetProcedureAddress(void *, int, void *);
"""
MAIN = (
    KERNEL
    + r"""
int triple(int);
static int negate(int value) { return -value; }
static void use(const char *path) {
    void *module, *found;
    int (*apply)(int (*)(int), int);
    XexLoadImage(path, 8, 0, &module);
    XexGetProcedureAddress(module, 1, &apply);
    XexGetModuleHandle(path, &found);
    DbgPrint("%d %d %X\n", apply(negate, 5), found == module,
        XexGetProcedureAddress(module, 9, &apply));
    XexUnloadImage(module);
}
int _start(void) {
    void *module;
    DbgPrint("%d %X\n", triple(14), XexGetModuleHandle("a.dll", &module));
    use("game:\\Bin\\A.dll");
    use("d:\\b.dll");
    use("a.dll");
    return XexLoadImage("game:\\absent.dll", 8, 0, &module) >= 0;
}
"""
)
MATHS = (
    KERNEL
    + r"""
int triple(int value) { return 3 * value; }
int _start(void *module, int reason) { DbgPrint("maths %d\n", reason); return 1; }
"""
)
PLUGIN = (
    KERNEL
    + r"""
int total = AMOUNT;
int apply(int (*function)(int), int value) { return total += function(value); }
int _start(void *module, int reason) { DbgPrint("plugin %d %d\n", total, reason); return 1; }
"""
)
OUTPUT = """maths 1
42 C0000225
plugin 100 1
95 1 C0000263
plugin 95 0
plugin 200 1
195 1 C0000263
plugin 195 0
plugin 100 1
95 1 C0000263
plugin 95 0
"""
CHAIN_MAIN = KERNEL + r"""
extern void *__imp_ExLoadedCommandLine;
void _start(void) {
    void *module, (*run)(void *, void *);
    XexLoadImage("a.dll", 8, 0, &module);
    XexGetProcedureAddress(module, 1, &run);
    run(module, __imp_ExLoadedCommandLine);
}
"""
CHAIN_PLUGIN = KERNEL + r"""
extern void *__imp_ExLoadedCommandLine;
int triple(int), XexUnloadImageAndExitThread(void *, int);
void run(void *module, void *variable) {
    DbgPrint("%d %d\n", triple(14), variable == __imp_ExLoadedCommandLine);
    XexUnloadImageAndExitThread(module, 7);
}
int _start(void *module, int reason) { DbgPrint("plugin %d\n", reason); return 1; }
"""
GUEST_PATHS = {"maths": "maths.dll", "a": "bin/a.dll", "b": "b.dll"}


class Title(TestCase):
    """An executable that imports from one module, and loads two others that share an address."""

    def setUp(self) -> None:
        super().setUp()
        self.main = guest.xex(self.folder, c=MAIN, imports=["triple=maths.dll:1"])
        self.maths = guest.xex(
            self.folder, c=MATHS, name="maths", base=0x88000000, dll=True, exports=["triple=1"]
        )
        for name, amount in (("a", 100), ("b", 200)):
            self.plugin(name, amount)

    def plugin(self, name: str, amount: int) -> None:
        guest.xex(
            self.folder,
            c=PLUGIN,
            c_flags=[f"-DAMOUNT={amount}"],
            name=name,
            base=0x88080000,
            dll=True,
            exports=["apply=1"],
        )


class Modules(Title):
    def configure(self, settings: str = "", sealed: bool = True) -> None:
        self.manifest = self.folder / "game_manifest.toml"
        self.manifest.write_text(
            f'[project]\nname = "game"\nruntime = "xenolith"\nsealed = {str(sealed).lower()}\n'
            f'language = "c"\n{settings}\n'
            '[entrypoint]\nfile_path = "guest.xex"\n'
            + "".join(
                f'[[modules]]\nfile_path = "{name}.xex"\nguest_path = "{path}"\n'
                for name, path in GUEST_PATHS.items()
            )
        )

    def folders(self) -> list[str]:
        return sorted(path.parent.name for path in self.folder.glob("generated/*/codegen.stamp"))

    def test_modules_load_call_each_other_and_unload(self) -> None:
        for sealed in (True, False):
            self.configure(sealed=sealed)
            self.assertEqual(run_guest(self.manifest).stdout, OUTPUT)

    def test_a_module_takes_what_it_imports_with_it(self) -> None:
        guest.xex(self.folder, c=CHAIN_MAIN)
        guest.xex(self.folder, c=CHAIN_PLUGIN, name="a", base=0x88080000, dll=True,
                  imports=["triple=maths.dll:1"], exports=["run=1"])
        for sealed in (True, False):
            self.configure(sealed=sealed)
            self.assertEqual(run_guest(self.manifest, status=7).stdout.splitlines(),
                             ["maths 1", "plugin 1", "42 1", "plugin 0", "maths 0"])

    def test_only_targeted_and_changed_binaries_are_generated(self) -> None:
        self.configure()
        xenolith("codegen", self.manifest, "--target", "b")
        self.assertEqual(self.folders(), ["b", "guest"])
        xenolith("codegen", self.manifest)
        self.assertEqual(self.folders(), ["a", "b", "guest", "maths"])
        self.plugin("a", 101)
        count = len([path for path in (self.folder / "generated/a").rglob("*") if path.is_file()])
        self.assertIn(
            f"3 written, {count - 3} unchanged", xenolith("codegen", self.manifest).stderr
        )
        self.assertIn(
            "no target 'c'", xenolith("codegen", self.manifest, "--target=c", status=1).stderr
        )

    def test_an_error_in_any_binary_writes_nothing(self) -> None:
        self.configure()
        guest.xex(
            self.folder,
            "_start: li r3,0; .long 0x04000000; blr",
            name="b",
            base=0x89000000,
            dll=True,
        )
        self.assertIn(
            "b.xex: 0x89010004: error", xenolith("codegen", self.manifest, status=1).stderr
        )
        self.assertFalse((self.folder / "generated").exists())

    def test_a_name_that_a_module_has_through_its_prefix_is_refused(self) -> None:
        self.configure(f'[functions]\n{self.main["_start"]:X}.name = "b__xstart"')
        self.assertRegex(xenolith("codegen", self.manifest, "--force", status=1).stderr,
                         r"toml:7: error: both .*guest.xex and .*b.xex .* b__xstart")

    def test_what_lies_in_no_binary_is_an_error(self) -> None:
        for settings in (
            '[[midasm_hook]]\nname = "Lost"\naddress = 0x90000000',
            'hookable = ["sub_90000000"]',
        ):
            self.configure(settings)
            self.assertRegex(
                xenolith("codegen", self.manifest, status=1).stderr, r"toml:\d+: error: .*90000000"
            )
