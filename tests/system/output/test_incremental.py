"""What codegen rewrites, keeps, removes and refuses to touch."""
import json
import os
import pathlib
import pty
import random
import shutil
import statistics
import subprocess

from output.test_codegen import snapshot
from support import guest
from support.harness import BUILD, TestCase, at_scale, run, xenolith
from support.snippets import framed

COUNT = 400
SMALL_FILES = "max_file_size_bytes = 65536"
STAMPS = {"codegen.stamp", "xenolith/code.stamp"}


def long_program(count: int = COUNT) -> str:
    """Each function calls a leaf and one that all share. Another could start mid-leaf."""
    return "shared: blr\n_start:\n" + "\n".join(
        f"fn{index}: {framed(f'addi r3,r3,{index}; bl leaf{index}; bl shared')}\n"
        f"leaf{index}: xori r3,r3,{index}; inner{index}: addi r3,r3,1; blr"
        for index in range(count)
    )


class Folder(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, long_program())
        self.generated = self.folder / "generated"
        self.config = self.folder / "game.toml"
        self.partition = self.generated / "codegen.partition.json"
        self.configure()

    def configure(self, settings: str = SMALL_FILES, host: str = "") -> None:
        (self.folder / "host.cpp").write_text(host)
        self.config.write_text(
            '[main]\nfile_path = "guest.xex"\nout_directory_path = "generated"\n'
            f'hook_sources = ["host.cpp"]\n{settings}\n'
        )

    def identities(self) -> dict[str, tuple[int, int]]:
        return {
            str(path.relative_to(self.generated)): (path.stat().st_ino, path.stat().st_mtime_ns)
            for path in self.generated.rglob("*")
            if path.is_file()
        }

    def generate(self, *options: str, status: int = 0) -> set[str]:
        """Returns the files that were written or removed."""
        before = self.identities()
        self.messages = xenolith("codegen", self.config, *options, status=status).stderr
        return {name for name, _ in before.items() ^ self.identities().items()}

    def function_files(self) -> list[str]:
        return sorted(path.name for path in self.generated.glob("ppc_recomp.*"))


class Stamps(Folder):
    def test_only_a_change_of_contents_or_options_runs_analysis_again(self) -> None:
        self.generate()
        os.utime(self.program.path)
        self.assertEqual(self.generate(), set())
        self.assertIn("up to date", self.messages)
        self.assertEqual(self.generate("--ignore-stamp"), set())
        self.assertIn("0 written", self.messages)
        for option in ("--no-comments", "--passes=none", "--max_jump_table_entries=9", "--force"):
            self.assertIn("codegen.stamp", self.generate(option))
            self.assertIn("codegen.stamp", self.generate())
        guest.xex(self.folder, long_program().replace("addi r3,r3,7;", "addi r3,r3,8;"))
        self.assertEqual(self.generate(),
                         {*STAMPS, "ppc_recomp.0.cpp", "listing/82010000.lst"})

    def test_an_edit_of_a_hook_translates_again_only_if_the_code_depends_on_it(self) -> None:
        program = guest.xex(self.folder, f"""
            _start: {framed("bl leaf; bl fatal; li r3,1")}
            leaf: li r3,2; inner: addi r3,r3,1; blr
            fatal: b fatal""")
        names = {label: f"sub_{program[label]:08X}" for label in ("leaf", "fatal")}
        hook = "REX_MIDASM_HOOK(Look, (u32 x)) {}\nREX_MIDASM_AT(Look, 0x%X, before, r%d);"
        # Whether each changes the code of a sealed build, and that of one for development.
        edits = [("int helper;", False, False), (f"PPC_FUNC({names['leaf']}) {{}}", True, False),
                 ("int f() { return ctx.r31.u32 + ctx.vscr_sat; }", True, False),
                 (f"PPC_FUNC({names['fatal']}) {{}}", True, True),
                 (hook % (program["inner"], 3), True, True)]
        for column, options in enumerate([(), ("--development",)], 1):
            for edit in edits:
                with self.subTest(edit[0], options=options):
                    self.configure("sealed = true")
                    self.generate(*options)
                    self.configure("sealed = true", edit[0])
                    self.generate(*options)
                    self.assertEqual("is as it was" not in self.messages, edit[column])
                    self.assertEqual(self.generate(*options, "--ignore-stamp"), set())
        self.generate("--development")
        self.configure("sealed = true", hook % (program["inner"], 4))
        self.assertIn("ppc_recomp.0.cpp", self.generate("--development"))
        self.configure("sealed = true", f"PPC_FUNC(sub_{program['inner']:08X}) {{}}")
        self.generate("--development", status=1)

    def test_lost_and_damaged_files_are_restored(self) -> None:
        self.generate()
        whole = snapshot(self.generated)
        (self.generated / "xenolith/float.h").unlink()
        (self.generated / "ppc_recomp.1.cpp").write_bytes(whole["ppc_recomp.1.cpp"][:99] + b"edit")
        (self.generated / "ppc_config.h").write_bytes(whole["ppc_config.h"][:9])
        self.assertEqual(self.generate(), {"xenolith/float.h", "ppc_recomp.1.cpp", "ppc_config.h"})
        (self.generated / "codegen.stamp").write_bytes(whole["codegen.stamp"][:200])
        (self.generated / "ppc_recomp.2.cpp").unlink()
        self.generate()
        self.assertEqual(snapshot(self.generated), whole)

    def test_forced_output_does_not_excuse_the_next_run(self) -> None:
        guest.xex(self.folder, "_start: li r3,0; .long 0x04000000; blr")
        self.generate("--force")
        self.assertEqual(self.generate(status=1), set())

    def test_output_does_not_depend_on_where_the_project_lies(self) -> None:
        self.configure("standalone = true")
        self.generate()
        copy = self.folder / "else where"
        copy.mkdir()
        for name in ("guest.xex", "game.toml", "host.cpp"):
            shutil.copy(self.folder / name, copy)
        xenolith("codegen", cwd=copy)
        self.assertEqual(snapshot(copy / "generated"), snapshot(self.generated))

    def test_build_files_list_sources_and_inputs(self) -> None:
        odd = "odd $name #1.cpp"
        (self.folder / odd).write_text("")
        self.config.write_text(self.config.read_text().replace("host.cpp", odd))
        self.generate()
        script = self.folder / "list.cmake"
        script.write_text(
            "include(generated/sources.cmake)\n"
            'foreach(path IN LISTS GENERATED_SOURCES GENERATED_INPUTS)\n'
            'message("${path}")\nendforeach()'
        )
        listed = run("cmake", "-P", script, cwd=self.folder).stderr.splitlines()
        self.assertCountEqual(
            [pathlib.Path(path).resolve() for path in listed],
            [*self.generated.glob("*.cpp"), self.config, self.folder / odd, self.program.path],
        )
        (self.folder / "build.ninja").write_text(
            "rule codegen\n command = true\n depfile = generated/codegen.d\n"
            "build generated/codegen.stamp: codegen\n generator = 1\n"
        )
        self.assertIn("no work", run("ninja", "-n", cwd=self.folder).stdout)
        os.utime(self.folder / odd, (2**32, 2**32))
        self.assertNotIn("no work", run("ninja", "-n", cwd=self.folder).stdout)

    def test_an_entry_that_matches_nothing_or_has_a_reserved_name_writes_nothing(self) -> None:
        leaf = self.program["leaf0"]
        for settings, message in (
            ("functions = [{ address = 0x10000 }]", ":5: error: the function at 0x00010000"),
            (f"functions = [{{ address = {leaf}, size = 4, parent = 0x10000 }}]", "the parent at"),
            ("shim.memcpy = 0x10000", ":5: error: the routine at"),
            ("setjmp_address = 0x10000", "the setjmp at"),
            ("longjmp_address = 0x10000", "the longjmp at"),
            ("analysis.exception_handler_funcs = [0x10000]", "the exception handler at"),
            (f"indirect_calls = [{leaf}]", "where there is no bctr"),
            (f'functions = [{{ address = {leaf}, name = "main" }}]', '"main" is reserved'),
            (f'[[midasm_hook]]\nname = "new"\naddress = {leaf}', '"new" is reserved'),
        ):
            with self.subTest(settings):
                self.configure(settings)
                self.assertEqual(self.generate(status=1), set())
                self.assertIn(message, self.messages)

    def test_limits_outside_their_range_are_usage_errors(self) -> None:
        self.generate(
            "--max_eh_states=100", "--backward_scan_limit=64", "--max_discovery_iterations=500"
        )
        for option in (
            "--max_file_size_bytes=65535",
            "--max_eh_states=0",
            "--max_jump_table_entries=x",
        ):
            self.assertEqual(self.generate(option, status=2), set())


class Ownership(Folder):
    def test_only_stale_generated_files_are_removed(self) -> None:
        self.configure(f"{SMALL_FILES}\nstandalone = true")
        self.generate()
        shutil.copy(self.generated / "ppc_recomp.1.cpp", self.generated / "my_copy.cpp")
        (self.generated / "ppc_recomp.99.cpp").write_text("// Mine\n")
        self.configure('language = "c"')
        self.generate()
        self.assertEqual(
            sorted(path.name for path in self.generated.glob("*.c*")),
            [
                "my_copy.cpp",
                "ppc_func_defaults.c",
                "ppc_func_mapping.c",
                "ppc_recomp.0.c",
                "ppc_recomp.99.cpp",
                "sources.cmake",
            ],
        )
        self.assertFalse((self.generated / "runtime").exists())

    def test_a_file_of_the_user_is_never_overwritten(self) -> None:
        self.generated.mkdir()
        (self.generated / "ppc_recomp.2.cpp").write_text("// Mine\n")
        self.assertEqual(self.generate("--force", status=1), set())
        self.assertIn("ppc_recomp.2.cpp: error", self.messages)
        self.assertEqual(os.listdir(self.generated), ["ppc_recomp.2.cpp"])

    def test_what_xenonrecomp_left_is_replaced(self) -> None:
        self.generated.mkdir()
        for number in (0, 50):
            (self.generated / f"ppc_recomp.{number}.cpp").write_text(
                '#include "ppc_recomp_shared.h"\n\n'
                'PPC_FUNC_IMPL(__imp__f) {\n\tPPC_FUNC_PROLOGUE();\n}\n'
            )
        self.generate()
        self.assertNotIn("ppc_recomp.50.cpp", self.function_files())
        self.assertIn("xenolith", (self.generated / "ppc_recomp.0.cpp").read_text())

    def test_a_stamp_cannot_name_a_file_outside_its_folder(self) -> None:
        self.generate()
        outside = pathlib.Path(shutil.copy(self.generated / "ppc_config.h", self.folder))
        (self.generated / "codegen.stamp").write_text(
            f"{0:016x} ../ppc_config.h\n{0:016x} {outside}\nend\n"
        )
        self.generate()
        self.assertTrue(outside.exists())


class Placement(Folder):
    def test_one_change_rewrites_few_files(self) -> None:
        choices = random.Random(6)
        for mode in ("", "sealed = true"):
            settings = f"{SMALL_FILES}\n{mode}\n"
            self.configure(settings)
            self.generate()
            self.assertGreater(len(self.function_files()), 6)
            for kind in ("function", "hook", "override"):
                counts = []
                for index in choices.sample(range(COUNT), max(1, at_scale(5))):
                    inner = self.program[f"inner{index}"]
                    self.configure(
                        settings
                        + {
                            "function": f"functions = [{{ address = {inner} }}]",
                            "override": "",
                            "hook": f'[[midasm_hook]]\nname = "Hook"\naddress = {inner}',
                        }[kind],
                        f"PPC_FUNC(sub_{inner - 4:08X}) {{}}" * (kind == "override"),
                    )
                    counts.append(len(self.generate() - STAMPS))
                    self.configure(settings)
                    self.generate()
                with self.subTest(mode=mode, kind=kind):
                    self.assertLessEqual(statistics.median(counts), 4)

    def test_a_full_file_is_split_and_the_others_stay(self) -> None:
        self.generate()
        before = json.loads(self.partition.read_text())["ranges"]
        guest.xex(self.folder, long_program(COUNT + 100))
        self.assertNotIn("ppc_recomp.1.cpp", self.generate())
        after = json.loads(self.partition.read_text())["ranges"]
        self.assertGreater(len(after), len(before))
        self.assertEqual(after[: len(before)], before)
        self.assertEqual(len(after), len(self.function_files()))

    def test_a_second_run_splits_nothing_more(self) -> None:
        sizes = random.Random(1).choices((10, 100, 600), k=60)
        guest.xex(
            self.folder, "".join(f".rept {size}; addi r3,r3,1; .endr; blr;" for size in sizes)
        )
        self.generate()
        self.assertGreater(len(self.function_files()), 6)
        self.assertEqual(self.generate("--ignore-stamp"), set())

    def test_stored_ranges_are_followed_unless_damaged_or_newer(self) -> None:
        self.generate()
        first = (self.generated / "ppc_recomp.0.cpp").read_text()
        stored = json.loads(self.partition.read_text())
        stored["ranges"][0]["file"], stored["ranges"][1]["file"] = 1, 0
        self.partition.write_text(json.dumps({**stored, "unknown": 1}))
        self.generate()
        self.assertEqual((self.generated / "ppc_recomp.1.cpp").read_text(), first)
        self.partition.write_text(json.dumps({**stored, "version": 2}))
        self.assertEqual(self.generate(status=1), set())
        self.assertIn("newer", self.messages)
        for damaged in ("<<<<<<< HEAD", json.dumps({**stored, "ranges": stored["ranges"][:1] * 2})):
            self.partition.write_text(damaged)
            self.generate()
            self.assertIn("codegen.partition.json: warning", self.messages)
            self.assertEqual((self.generated / "ppc_recomp.0.cpp").read_text(), first)

    def test_file_count_is_met_exactly(self) -> None:
        for count in (3, 1, 1000):
            self.configure(f"{SMALL_FILES}\nfile_count = {count}")
            self.generate()
            self.assertCountEqual(
                self.function_files(), [f"ppc_recomp.{number}.cpp" for number in range(count)]
            )
            text = "".join((self.generated / name).read_text() for name in self.function_files())
            self.assertEqual(text.count("XL_OVERRIDABLE("), 2 * COUNT + 1)


class Templates(Folder):
    def test_templates_replace_or_wrap_generated_files(self) -> None:
        templates = self.folder / "templates"
        templates.mkdir()
        (templates / "ppc_recomp.cpp").write_text("// @file_name@ of @target_name@\n@default@")
        (templates / "other.inja").write_text("")
        self.configure(f'{SMALL_FILES}\ntemplate_dir = "templates"')
        self.generate()
        self.assertRegex(self.messages, r"^\S*other.inja: warning[^\n]*\n[^\n]*note")
        self.assertIn(
            "\n// ppc_recomp.2.cpp of guest\n#include",
            (self.generated / "ppc_recomp.2.cpp").read_text(),
        )
        (templates / "ppc_config.h").write_text("@default@#define MINE\n")
        self.assertIn("ppc_config.h", self.generate())
        (templates / "ppc_config.h").write_text("\n@defualt@\n")
        self.assertEqual(self.generate(status=1), set())
        self.assertIn("ppc_config.h:2: error", self.messages)


class Terminal(Folder):
    def on_terminal(self, **variables: str) -> bytes:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        subprocess.run(
            [BUILD / "xenolith", "codegen", self.config, "--ignore-stamp"],
            stderr=theirs,
            check=True,
            env={"TERM": "xterm", **variables},
        )
        text = b""
        while b"removed" not in text:
            text += os.read(ours, 4096)
        return text

    def test_progress_and_colour_are_only_for_terminals(self) -> None:
        self.generate()
        self.assertNotIn("\033", self.messages)
        self.assertRegex(self.on_terminal(), rb"(?s)translating, 1 of.*\033\[1;36mnote")
        self.assertNotIn(b"\033[1;", self.on_terminal(NO_COLOR="1"))
