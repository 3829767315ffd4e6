"""A port's build keeps its generated code up to date, and the program knows what it was built for.

The tests share one port, since compiling it is what takes the time.
"""
import os
import pathlib
import platform
import shutil
import tempfile
import unittest

from rexglue import sdk
from support import guest
from support.harness import BUILD, TestCase, run, xenolith
from support.snippets import framed

GAME = f"""
_start:   {framed("lis r3,number@ha; lwz r3,number@l(r3); li r25,25; bl show; li r25,0")}
show:     blr
.data
number:   .long 1
"""
HOOK = """#include "game_init.h"
#include <cstdio>
REX_EXTERN(show) { std::printf("%u %u\\n", ctx.r3.u32, 0U); }
"""


def write_port(port: pathlib.Path, settings: str = "") -> pathlib.Path:
    """Returns the manifest."""
    for folder in ("src", "game"):
        (port / folder).mkdir(parents=True)
    # The SDK applies no update to an executable without a key.
    program = guest.xex(port / "game", GAME, name="default", key="retail")
    (port / "src" / "hook.cpp").write_text(HOOK)
    (port / "names.toml").write_text(f'functions.{program["show"]:#x}.name = "show"\n')
    manifest = port / "game_manifest.toml"
    manifest.write_text(
        f'[project]\nname = "game"\nsealed = true\nhook_sources = ["src"]\n{settings}\n'
        '[entrypoint]\nfile_path = "game/default.xex"\nout_directory_path = "generated/default"\n'
        'includes = ["names.toml"]\n')
    sdk.write_project(port, "src/hook.cpp")
    return manifest


def edit(path: pathlib.Path, old: str, new: str) -> None:
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def make_update(base: pathlib.Path, source: str, update: pathlib.Path) -> None:
    new = guest.xex(update.parent, source, name="new", key="retail",
                    options=["--title-version=2"]).path
    guest.pack(new, update, f"--update-from={base}")


class BuiltPort(unittest.TestCase):
    port: pathlib.Path
    build: pathlib.Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.port, cls.build = folder / "a [port]", folder / "build"
        xenolith("codegen", write_port(cls.port))
        sdk.build(cls.port, cls.build)

    def setUp(self) -> None:
        sdk.rebuild(self.build)

    def play(self, game_folder: pathlib.Path) -> str:
        return sdk.play(self.build / "game", game_folder).stdout

    def refusal(self, game_folder: pathlib.Path) -> str:
        result = sdk.play(self.build / "game", game_folder, status=sdk.FATAL)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_a_hook_that_starts_to_read_a_register_gets_it_in_the_same_build(self) -> None:
        edit(self.port / "src" / "hook.cpp", "0U", "ctx.r25.u32")
        sdk.rebuild(self.build)
        self.assertRegex(self.play(self.port / "game"), r"^\d+ 25\n")

    def test_updated_code_runs_only_on_updated_data(self) -> None:
        game, other = self.port / "game", self.port / "other"
        shutil.copytree(game, other)
        updated = GAME.replace(".long 1", ".long 2")
        # In the second, the entry point moves and `show` does not.
        for source in (updated, "blr\n" + updated.replace("li r25,0", "")):
            make_update(other / "default.xex", source, other / "default.xexp")
            (other / "default.xexp").replace(game / "default.xexp")
            sdk.rebuild(self.build)
            self.assertRegex(self.play(game), "^2 ")
            self.assertIn("default.xex with the update default.xexp", self.refusal(other))

    def test_an_executable_of_another_build_is_refused(self) -> None:
        other = self.port / "another build"
        other.mkdir()
        guest.xex(other, GAME.replace("show: ", f"{'nop;' * 200} show: "), name="default")
        self.assertIn("generated from default.xex", self.refusal(other))

    @unittest.skipUnless(platform.machine() == "x86_64", "needs an x86-64 host")
    def test_an_older_processor_gets_a_message(self) -> None:
        for processor, feature in (("core2duo", "SSE4.2"), ("Nehalem", "AVX"),
                                   ("SandyBridge", "AVX2"), ("Haswell,-fma", "FMA"),
                                   ("Haswell,-movbe", "MOVBE")):
            with self.subTest(processor):
                result = run("qemu-x86_64", "-cpu", processor, self.build / "game", status=1,
                             env=sdk.environment())
                self.assertRegex(result.stderr, f"processor with {feature},.*_ARCHITECTURE=")


class Regenerating(TestCase):
    """These build only the build files, which is the first step of any build."""

    def setUp(self) -> None:
        super().setUp()
        self.port, self.build = self.folder / "a [port]", self.folder / "build"
        self.manifest = write_port(self.port)
        self.generated = self.port / "generated"
        xenolith("codegen", self.manifest)

    def runs_codegen(self, target: str = "build.ninja") -> bool:
        result = sdk.rebuild(self.build, "--target", target)
        return "Configuring done" in result.stdout

    def test_codegen_runs_when_an_input_changes_and_not_otherwise(self) -> None:
        for generator, target in (("Ninja", "build.ninja"),
                                  ("Unix Makefiles", "cmake_check_build_system")):
            self.setUp()
            sdk.configure(self.port, self.build, "-G", generator)
            stamp, source = self.generated / "default" / "codegen.stamp", self.port / "src"
            (source / "more").mkdir()
            for name in ("main.cpp", "src/notes.txt", "src/.hook.cpp.swp", "game/level.dat"):
                (self.port / name).touch()
            self.assertFalse(self.runs_codegen(target))
            changes = {
                "manifest": lambda: edit(self.manifest, "sealed = true", "sealed = false"),
                "include": lambda: edit(self.port / "names.toml", "show", "shown"),
                "executable": lambda: guest.xex(self.port / "game", f"{GAME}.long 2",
                                                name="default"),
                "new source": lambda: (source / "more" / "NEW.HPP").write_text("int r20;"),
                "edited source": lambda: edit(source / "more" / "NEW.HPP", "r20", "r21"),
                "removed source": (source / "more" / "NEW.HPP").unlink,
            }
            for name, change in changes.items():
                with self.subTest(name, generator=generator):
                    before = stamp.read_text()
                    change()
                    self.assertTrue(self.runs_codegen(target))
                    self.assertNotEqual(stamp.read_text(), before)
                    self.assertFalse(self.runs_codegen(target))

    def test_the_build_follows_the_sources_to_another_folder(self) -> None:
        sdk.configure(self.port, self.build)
        edit(self.manifest, "generated/default", "elsewhere")
        self.runs_codegen()
        rules = (self.build / "build.ninja").read_text()
        self.assertIn("elsewhere/game_recomp.0.cpp", rules)
        self.assertNotIn("default/game_recomp.0.cpp", rules)

    def test_the_build_fails_for_as_long_as_codegen_does(self) -> None:
        sdk.configure(self.port, self.build)
        edit(self.manifest, "true", "maybe")
        for _ in range(2):
            result = sdk.rebuild(self.build, status=1)
            self.assertIn("game_manifest.toml:3", result.stdout + result.stderr)
        edit(self.manifest, "maybe", "true")
        self.assertTrue(self.runs_codegen())

    def test_without_the_tool_the_code_is_built_only_on_request(self) -> None:
        result = sdk.configure(self.port, self.build, "-DXENOLITH_PROGRAM=absent", status=1)
        self.assertIn("XENOLITH_REGENERATE", result.stderr)
        shutil.rmtree(self.port / "game")
        sdk.configure(self.port, self.build, "-DXENOLITH_REGENERATE=OFF")

    def test_a_later_build_needs_no_path_to_the_tool(self) -> None:
        sdk.configure(self.port, self.build)
        edit(self.manifest, "sealed = true", "sealed = false")
        run("cmake", "--build", self.build, "--target", "build.ninja",
            env={**os.environ, "PATH": os.environ["PATH"].replace(str(BUILD), "")})
        self.assertNotIn("SEALED", (self.generated / "default" / "ppc_config.h").read_text())

    def return_to_rexglue(self) -> None:
        """As the manual says. Before 0.10, ReXGlue leaves rexglue.cmake alone."""
        shutil.rmtree(self.generated / "default")
        (self.generated / "default").mkdir()
        (self.generated / "default" / "sources.cmake").write_text(
            "# Auto-generated by rexglue codegen - DO NOT EDIT\n")

    def test_going_back_to_rexglue_restores_its_script(self) -> None:
        theirs = ("# Auto-generated by rexglue - DO NOT EDIT\n"
                  "macro(rexglue_setup_target)\n  message(STATUS theirs)\nendmacro()\n")
        (self.generated / "rexglue.cmake").write_text(theirs)
        xenolith("codegen", self.manifest, "--ignore-stamp")
        sdk.configure(self.port, self.build)
        edit(self.manifest, "sealed = true", "sealed = false")
        self.runs_codegen()
        self.return_to_rexglue()
        self.assertIn("-- theirs", sdk.rebuild(self.build, "--target", "build.ninja").stdout)
        self.assertEqual((self.generated / "rexglue.cmake").read_text(), theirs)
        self.assertEqual({path.name for path in self.generated.rglob("*")},
                         {"rexglue.cmake", "default", "sources.cmake"})

    def test_rexglues_output_is_never_replaced_by_a_build(self) -> None:
        self.return_to_rexglue()
        self.assertIn("holds ReXGlue's output", " ".join(
            sdk.configure(self.port, self.build, status=1).stderr.split()))
        self.assertEqual(len(list((self.generated / "default").iterdir())), 1)


class Updates(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.manifest = write_port(self.folder)
        self.beside = self.folder / "game" / "default.xexp"
        self.base = self.beside.with_suffix(".xex")
        make_update(self.base, GAME.replace(".long 1", ".long 2"), self.folder / "tu.xexp")
        edit(self.manifest, "includes", 'patch_file_path = "tu.xexp"\nincludes')

    def test_an_update_that_the_sdk_will_not_apply_is_refused(self) -> None:
        for _ in range(2):
            self.assertRegex(xenolith("codegen", self.manifest, status=1).stderr,
                             r"toml:\d+: error: .* not apply .*tu.xexp.*\n.*game/default.xexp")
            make_update(self.base, GAME.replace(".long 1", ".long 3"), self.beside)
        self.assertFalse((self.folder / "generated").exists())

    def test_a_copy_beside_the_executable_will_do(self) -> None:
        shutil.copy(self.folder / "tu.xexp", self.beside)
        xenolith("codegen", self.manifest)

    def test_a_patched_executable_will_do(self) -> None:
        edit(self.manifest, "includes", 'patched_file_path = "game/patched.xex"\nincludes')
        xenolith("codegen", self.manifest)

    def test_an_update_that_only_the_sdk_would_apply_is_refused(self) -> None:
        shutil.copy(self.folder / "tu.xexp", self.beside)
        self.manifest.write_text('[main]\nfile_path = "game/default.xex"\nruntime = "rexglue"\n'
                                 'project_name = "game"\nout_directory_path = "generated"\n')
        self.assertIn("default.xexp: error: the ReXGlue SDK will apply",
                      xenolith("codegen", self.manifest, status=1).stderr)
