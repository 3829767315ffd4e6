"""Three ways in which recompilers fail a port after the translation: a configuration that does
nothing, output that is too costly to rebuild, and output that nothing can run."""
import json
import os
import re

from output.test_codegen import snapshot
from output.test_drop_in import SWITCH
from output.test_incremental import Folder
from support import guest
from support.harness import ROOT, TestCase, at_scale, run, xenolith
from support.running import configure, run_guest
from support.snippets import framed


class ConfigurationThatFailsSilently(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, SWITCH.replace("_start:", "_start: li r3,1\n"))

    def messages(self, settings: str, status: int = 1) -> str:
        config = configure(self.program.path, settings)
        messages = xenolith("codegen", config.name, cwd=self.folder, status=status).stderr
        self.assertEqual((self.folder / "generated").exists(), status == 0)
        return messages

    def test_one_command_works_from_the_executable_alone(self) -> None:
        run_guest(self.program.path, status=20)

    def test_a_missing_output_folder_is_created(self) -> None:
        config = configure(self.program.path, "")
        config.write_text(config.read_text().replace("generated", "not/there/yet"))
        xenolith("codegen", config)
        self.assertTrue((self.folder / "not/there/yet/ppc_recomp.0.cpp").exists())

    def test_a_wrong_relative_path_is_an_error_by_line(self) -> None:
        (self.folder / "config").mkdir()
        configure(self.program.path, "").rename(self.folder / "config/game.toml")
        result = xenolith("codegen", "config/game.toml", cwd=self.folder, status=1)
        self.assertIn("game.toml:2: error: 'file_path' names config/guest.xex", result.stderr)

    def test_the_jump_table_file_as_the_main_file_is_recognised(self) -> None:
        xenolith("analyze", "guest.xex", "--switch-tables=tables.toml", cwd=self.folder)
        result = xenolith("codegen", "tables.toml", cwd=self.folder, status=1)
        self.assertRegex(result.stderr, "tables.toml:1: error: .*\n.*a file of jump tables")

    def test_a_function_list_under_the_wrong_heading_is_named_by_line(self) -> None:
        for heading in ("[optimizations]", "[analysis]"):
            self.assertRegex(self.messages(f"{heading}\nfunctions = []", 0),
                             r"guest.toml:5: warning: .*'functions'.*\n.*below \[main\]")

    def test_an_unknown_key_is_named_by_line(self) -> None:
        self.assertIn("guest.toml:4: warning: unknown key 'seeled'", self.messages("seeled = 1", 0))

    def test_a_manual_table_wins_over_discovery(self) -> None:
        labels = [self.program[name] for name in ("first", "second", "other")]
        config = configure(self.program.path,
                           f"[[switch]]\nbase = {self.program['_start']}\nlabels = {labels}")
        found = json.loads(xenolith("analyze", config, "--json").stdout)
        self.assertEqual([table["targets"] for table in found["jump_tables"]], [labels])
        run_guest(config, status=20)

    def test_unused_and_unaligned_addresses_are_errors_by_line(self) -> None:
        first = self.program["first"]
        for entry, unused in (
            ("switch = [{{ base = {0}, labels = [{0}] }}]", self.program["other"]),
            ("switch_tables = [{{ address = {0}, labels = [{0}] }}]", self.program["other"]),
            ("functions = [{{ address = {0} }}]", guest.BASE),
            ("midasm_hook = [{{ name = 'Hook', address = {0} }}]", self.program["table"]),
            ("hookable = [{0}]", first + 4),
            ("setjmp_address = {0}", guest.BASE),
            ("longjmp_address = {0}", guest.BASE),
            ("savegprlr_14_address = {0}", first),
            ("indirect_calls = [{0}]", first),
            ("analysis.exception_handler_funcs = [{0}]", guest.BASE),
            ("mmio.gpu.read = [{0}]", first),
            ("shim.memcpy = {0}", guest.BASE),
        ):
            for address in (unused, first + 2):
                with self.subTest(entry.format(hex(address))):
                    self.assertIn("guest.toml:4: error", self.messages(entry.format(address)))

    def test_output_that_is_known_to_be_wrong_has_a_status(self) -> None:
        guest.xex(self.folder, "_start: li r3,0; .long 0x04000000; blr")
        self.assertIn("guest.xex: 0x82010004: error", self.messages(""))


class BulkAndRebuilds(Folder):
    COUNT = at_scale(60000)
    FILE_SIZE = f"max_file_size_bytes = {at_scale(1 << 20)}"

    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, f"""
            _start: blr
            .macro leaf
            function leaf\\@
                xori r3,r3,1; addi r3,r3,1; blr
            end_function leaf\\@
            .endm
            .rept {self.COUNT}; leaf; .endr""")
        self.configure(self.FILE_SIZE)
        self.generate()

    def test_one_more_function_among_60000_changes_one_file_of_code(self) -> None:
        before = self.function_files()
        self.assertGreater(len(before), 10)
        self.configure(f"{self.FILE_SIZE}\n"
                       f"functions = [{{ address = {self.program['_start'] + 8} }}]")
        self.assertEqual(self.generate(), {"codegen.stamp", "ppc_recomp.0.cpp",
                                           "ppc_func_mapping.cpp", "ppc_recomp_shared.h",
                                           "ppc_func_defaults.cpp", "xenolith/code.stamp"})
        self.assertEqual(self.function_files(), before)
        headers = run("c++", "-MM", self.generated / "ppc_recomp.1.cpp").stdout
        self.assertIn("ppc_config.h", headers)
        self.assertNotIn("ppc_recomp_shared.h", headers, "all files would be compiled again")

    def test_old_files_go_when_the_count_shrinks(self) -> None:
        guest.xex(self.folder, "blr")
        self.generate()
        self.assertEqual(self.function_files(), ["ppc_recomp.0.cpp"])
        self.assertNotIn("recomp.1.", (self.generated / "sources.cmake").read_text())

    def test_identical_input_gives_identical_output(self) -> None:
        self.assertEqual(self.generate("--ignore-stamp"), set())
        xenolith("codegen", self.config, "-o", self.folder / "again",
                 env={**os.environ, "XENOLITH_THREADS": "3"})
        first, again = snapshot(self.generated), snapshot(self.folder / "again")
        self.assertEqual({name for name, _ in first.items() ^ again.items()},
                         {"codegen.d", "codegen.stamp"})  # These name the folder.


class OutputWithNothingToRunIt(TestCase):
    def test_the_runtime_has_memory_a_loader_threads_and_dispatch(self) -> None:
        program = guest.xex(self.folder, c="""
            int ExCreateThread(), NtWaitForSingleObjectEx(), NtAllocateVirtualMemory();
            int loaded = 40, *memory;
            static int add(int value) { return value + 2; }
            int (*volatile pointer)(int) = add;
            static int worker(void) { return *memory = pointer(loaded); }
            int _start(void)
            {
                int size = 4, thread;
                NtAllocateVirtualMemory(&memory, &size, 0x3000, 4, 0);
                ExCreateThread(&thread, 0, 0, 0, worker, 0, 0);
                NtWaitForSingleObjectEx(thread, 1, 0, 0);
                return *memory;
            }""")
        run_guest(program.path, status=42)

    def test_200_imports_link_and_one_that_is_missing_stops_with_its_name(self) -> None:
        table = next((ROOT / "src/image/ordinals").glob("xam*")).read_text()
        names = re.findall(r"\b(Xam[A-Z]\w+)", table)[:200]
        self.assertEqual(len(set(names)), 200)
        calls = "; ".join(f"bl {name}" for name in names)
        program = guest.xex(self.folder, f"_start: {framed('bl VdSwap; ' + calls)}")
        self.assertIn("VdSwap", run_guest(program.path, status=1).stderr)

    def test_a_worked_example_and_the_interfaces_of_existing_runtimes_are_there(self) -> None:
        # test_demo, test_init and test_rexglue build and run these.
        guest.xex(self.folder, "blr")
        xenolith("init", "--project-name=game", "--xex-path=guest.xex", cwd=self.folder)
        self.assertIn("PPC_FUNC(_xstart)", (self.folder / "src/game_hooks.cpp").read_text())
        for text, name, symbol in (("[main]", "ppc_func_mapping.cpp", "PPCFuncMappings"),
                                   ("", "rex_init.cpp", "PPCImageConfig")):
            (self.folder / "port.toml").write_text(f"{text}\nfile_path = 'guest.xex'")
            xenolith("codegen", "port.toml", "-o", symbol, cwd=self.folder)
            self.assertIn(symbol, (self.folder / symbol / name).read_text())
