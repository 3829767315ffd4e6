"""Projects that init makes: they build, run, and follow their inputs."""
import os
import pathlib
import subprocess

from output.test_codegen import snapshot
from output.test_modules import GUEST_PATHS, OUTPUT, Title
from support import guest
from support.harness import TestCase, run, xenolith
from support.snippets import framed

ENVIRONMENT = {**os.environ, "CC": "clang-19", "CXX": "clang++-19"}


def cmake(
    root: pathlib.Path, *arguments: str, status: int = 0
) -> "subprocess.CompletedProcess[str]":
    return run("cmake", *arguments, "--preset", "debug", cwd=root, env=ENVIRONMENT, status=status)


class NewProject(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.root = self.folder / "my port"
        self.assets = self.folder / "the game's files"
        self.assets.mkdir()
        self.program = guest.xex(
            self.assets, f"_start: {framed('bl answer')}; answer: li r3,7; blr", name="Default"
        )

    def init(self, *options: object, status: int = 0) -> str:
        return xenolith(
            "init",
            "--project-name",
            "racer",
            "--xex-path",
            self.program.path,
            "--project-root",
            self.root,
            *options,
            status=status,
        ).stderr

    def test_builds_runs_and_picks_up_a_new_hook(self) -> None:
        self.init()
        cmake(self.root)
        cmake(self.root, "--build")
        racer = self.root / "build/debug/racer"
        self.assertIn("example hook", run(racer, status=7).stderr)
        self.assertIn(str(self.assets), run(racer, "--help").stdout)
        self.assertNotRegex(cmake(self.root, "--build").stdout, "Building|Configuring")

        name = f"sub_{self.program['answer']:08X}"
        hook = self.root / "src/answer.cpp"
        hook.write_text(
            '#include "xenolith/hooks.h"\n'
            f'static u32 answer() {{ return 42; }}\nXL_HOOK({name}, answer)\n'
        )
        cmake(self.root, "--build")
        run(racer, status=42)

        # Each of these links, and would leave the guest's own function in place.
        hook.write_text(f'#include "xenolith/hooks.h"\nextern "C" PPC_FUNC({name}) {{}}\n')
        self.assertIn("linkage", cmake(self.root, "--build", status=1).stdout)
        hook.unlink()
        (self.root / "outside.cpp").write_text(
            f'#include "generated/default/ppc_context.h"\nPPC_FUNC({name}) {{}}\n'
        )
        lists = self.root / "CMakeLists.txt"
        lists.write_text(
            lists.read_text().replace(
                "# Keep this",
                "add_library(mods STATIC outside.cpp)\n"
                "target_link_libraries(program PRIVATE mods)\n#",
            )
        )
        self.assertRegex(
            cmake(self.root, "--build", status=1).stdout, rf"libmods.a\s+defines\s+{name}"
        )

    def test_replaces_nothing_unless_forced_and_never_the_hooks(self) -> None:
        self.init()
        (self.root / "src/racer_hooks.cpp").write_text("// Mine\n")
        (self.root / "CMakeLists.txt").write_text("# Mine\n")
        before = snapshot(self.root)
        self.assertIn("CMakeLists.txt: error", self.init(status=1))
        self.assertEqual(snapshot(self.root), before)
        self.init("--force")
        self.assertEqual(
            {name for name, _ in snapshot(self.root).items() - before.items()}, {"CMakeLists.txt"}
        )

    def test_git_ignores_the_game(self) -> None:
        game = self.root / "[my] game"
        game.mkdir(parents=True)
        (game / "level.dat").touch()
        self.init("--xex-path", self.program.path.rename(game / "default.xex"))
        run("git", "init", "--quiet", cwd=self.root)
        self.assertEqual(run("git", "ls-files", "--others", "--exclude-standard",
                             cwd=self.root).stdout.split(),
                         [".gitignore", "CMakeLists.txt", "CMakePresets.json",
                          "racer_manifest.toml", "src/racer_hooks.cpp"])

    def test_bad_requests_write_nothing(self) -> None:
        self.init("--project-name=1st", status=2)
        self.init("--language=rust", status=2)
        self.assertIn(
            "absent.xex: error", self.init("--xex-path", self.assets / "absent.xex", status=1)
        )
        self.assertIn(
            "outside the game root", self.init("--game-root", self.folder / "other", status=1)
        )
        self.assertFalse(self.root.exists())

    def test_templates_and_scanned_modules(self) -> None:
        (self.assets / "bin").mkdir()
        library = guest.xex(self.folder, "blr", base=0x88000000, dll=True).path
        library.rename(self.assets / 'bin/Say "hi".DLL')
        (self.assets / "windows.dll").write_bytes(b"MZ")
        (self.folder / "hooks").write_text("// Hooks of @project_name@\n")
        self.assertIn(
            "windows.dll: warning", self.init("--scan-dll", "--template-dir", self.folder)
        )
        self.assertEqual((self.root / "src/racer_hooks.cpp").read_text(), "// Hooks of racer\n")
        xenolith("codegen", cwd=self.root)
        self.assertTrue((self.root / "generated/say__hi_/ppc_recomp.0.cpp").exists())


class AddedModules(Title):
    def add(self, name: str, guest_path: str, status: int = 0) -> str:
        return xenolith(
            "init",
            "module",
            "--xex-path",
            f"{name}.xex",
            "--guest-path",
            guest_path,
            cwd=self.folder,
            status=status,
        ).stderr

    def test_c_project_with_modules_builds_and_runs(self) -> None:
        xenolith(
            "init", "--project-name=game", "--xex-path=guest.xex", "--language=c", cwd=self.folder
        )
        manifest = self.folder / "game_manifest.toml"
        own_text = manifest.read_bytes().replace(b"\n", b"\r\n") + b"# No line end"
        manifest.write_bytes(own_text)
        self.add("a", GUEST_PATHS["a"])
        before = manifest.read_bytes()
        self.assertTrue(before.startswith(own_text + b"\r\n"))
        self.assertIn("nothing changes", self.add("a", "other.dll"))
        self.assertIn("same 'guest_path'", self.add("b", "game:\\BIN\\a.dll", status=1))
        self.assertEqual(manifest.read_bytes(), before)
        cmake(self.folder)
        for name in ("b", "maths"):
            self.add(name, GUEST_PATHS[name])
        (self.folder / "src/triple.cpp").write_text(
            '#include "ppc_recomp_shared.h"\n'
            f'extern "C" PPC_FUNC(sub_{self.maths["triple"]:08X}) {{ ctx.r3.u64++; }}'
        )
        cmake(self.folder, "--build")
        self.assertEqual(run(self.folder / "build/debug/game").stdout, OUTPUT.replace("42", "15"))
