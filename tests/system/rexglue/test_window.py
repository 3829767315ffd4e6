"""`run` and `init` for a game with graphics. On a real SDK, those that play need a display."""
import os
import pathlib
import re
import signal
import string
import subprocess

from rexglue import sdk
from rexglue.test_rebuilding import make_update
from support import guest
from support.harness import BUILD, ROOT, TestCase, run, xenolith
from support.running import configure, guest_environment
from support.snippets import framed

# Holds the D-pad left, reports the paddle in each picture, and presses Start after the second.
PLAYER = string.Template(r"""
#include "game_init.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <rex/hook.h>

#include "button.h"

static int pictures;

REX_HOOK_RAW(__imp__XamInputGetState)
{
    if (const char *number = std::getenv("RAISE")) {
        std::raise(std::atoi(number));
    }
    for (uint32_t offset = 0; offset < 16; offset += 4) {
        REX_STORE_U32(ctx.r5.u32 + offset, 0);
    }
    REX_STORE_U16(ctx.r5.u32 + 4, pictures++ < 2 ? BUTTON : 0x10);
    ctx.r3.u64 = 0;
}

REX_HOOK_RAW($swap)
{
    uint32_t row = REX_LOAD_U32(ctx.r8.u32) + 4 * 640 * 335, left = 0;
    while (REX_LOAD_U32(row + 4 * left) != 0x80D0FF) {
        left++;
    }
    std::printf("paddle at %u\n", left);
    __imp__$swap(ctx, base);
}
""")
LEFT, RIGHT = 4, 8
# Imports graphics, but returns 7 without calling them.
IDLE = f"_start: li r3,7; blr; unused: {framed('bl VdSwap')}"
AWKWARD = "the game's \u00e9 $HOME @x@ #1"


def times(folder: pathlib.Path) -> dict[pathlib.Path, int]:
    """Of all that was generated, compiled or linked."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")
            if path.suffix in (".cpp", ".h", ".o") or path.name == "game"}


def paddles(result: "subprocess.CompletedProcess[str]") -> list[int]:
    return [int(left) for left in re.findall(r"paddle at (\d+)", result.stdout)]


class WithSdk(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.cache = self.folder / "cache"
        self.environment = sdk.environment() | {
            "XDG_CACHE_HOME": str(self.cache), "XDG_DATA_HOME": str(self.folder / "data"),
            "CXXFLAGS": f"{os.environ.get('CXXFLAGS', '') if sdk.REAL else '-Wall -Werror'} -O0"}
        self.environment.pop("SDL_VIDEODRIVER")

    def tool(self, *arguments: object, status: int = 0) -> "subprocess.CompletedProcess[str]":
        return xenolith(*arguments, status=status, env=self.environment, cwd=self.folder,
                        timeout=600)

    def test_run_plays_with_hooks_and_rebuilds_only_what_changed(self) -> None:
        built, game = self.folder / "built", self.folder / AWKWARD / "Bricks 2.xex"
        run("make", "-C", ROOT / "examples/bricks", f"OUTPUT={built}",
            f"XEXPACK={BUILD.resolve() / 'xexpack'}")
        game.parent.mkdir()
        game.symlink_to(built / "bricks.xex")
        symbols = run("powerpc-linux-gnu-nm", built / "bricks.elf").stdout
        swap = re.findall(r"(\w+) T video_swap", symbols)[0].upper()
        player, button = self.folder / "my player.cpp", self.folder / "button.h"
        player.write_text(PLAYER.substitute(swap=f"sub_{swap}"))
        button.write_text(f"#define BUTTON {LEFT}\n")

        # The paddle is 80 wide, starts in the middle of 640 and moves by 8.
        self.assertEqual(paddles(self.tool("run", game, "--with", player)), [272, 264])
        before = times(self.cache)
        self.assertEqual(paddles(self.tool("run", game, "--with", player)), [272, 264])
        self.assertEqual(times(self.cache), before)
        program, = self.cache.glob("**/build/game")
        memory = pathlib.Path("/dev/shm", self.folder.name)
        self.addCleanup(memory.unlink, missing_ok=True)
        if not sdk.REAL:
            memory.touch()
            self.environment["STAND_IN_MEMORY"] = memory.name
        for number in signal.SIGINT, signal.SIGTERM:
            run(program, env=self.environment | {"RAISE": str(int(number))}, status=-number)
        self.assertFalse(memory.exists())

        button.write_text("#error not yet\n")
        self.assertIn("not yet", self.tool("run", game, "--with", player, status=1).stderr)
        button.write_text(f"#define BUTTON {RIGHT}\n")
        self.assertEqual(paddles(self.tool("run", game, "--with", player)), [288, 296])
        self.assertEqual({path.name for path, _ in times(self.cache).items() - before.items()},
                         {"my_player.cpp.o", "game"})

    def test_run_follows_the_update_that_the_sdk_applies(self) -> None:
        program = guest.xex(self.folder, IDLE, key="retail").path
        make_update(program, IDLE.replace("r3,7", "r3,8"), program.with_suffix(".xexp"))
        self.tool("run", program, status=8)

    def test_a_new_project_builds_and_plays_after_it_has_moved(self) -> None:
        first, root = self.folder / "first", self.folder / "moved port"
        (first / AWKWARD / "bin").mkdir(parents=True)
        program = guest.xex(first / AWKWARD / "bin", IDLE, name="Racer")
        made = self.tool("init", "--project-name=racer", "--runtime=rexglue", "--project-root",
                         first, "--xex-path", program.path, "--game-root", first / AWKWARD)
        self.assertNotIn("warning", made.stderr)
        for path in [*first.glob("*.*"), *first.glob("src/*")]:
            self.assertNotRegex(path.read_text(), rf'{self.folder}|{BUILD.resolve()}|"/\w')
        first.rename(root)
        for step in ((), ("--build",)):
            run("cmake", *step, "--preset", "release" if sdk.REAL else "debug", cwd=root,
                env=self.environment)
        racer, = root.glob("build/*/racer")
        self.assertIn("example hook", run(racer, status=7, env=self.environment).stderr)

        # The SDK would not apply this update, so the program loads the updated executable.
        executable = root / AWKWARD / "bin/Racer.xex"
        make_update(executable, IDLE.replace("r3,7", "r3,8"), root / "tu.xexp")
        with open(root / "racer_manifest.toml", "a", encoding="utf-8") as manifest:
            manifest.write('patch_file_path = "tu.xexp"\n'
                           f'patched_file_path = "{AWKWARD}/Updated.xex"\n')
        run("cmake", "--build", racer.parent, env=self.environment)
        run(racer, status=8, env=self.environment)
        self.assertRegex(self.tool("run", root / "racer_manifest.toml", status=1).stderr,
                         r"will not apply .*\n.*copy it to .*Racer.xexp\n")

        # The SDK's own errors reach the terminal.
        (root / AWKWARD / "Updated.xex").write_text("damaged")
        failed = run(racer, f"--log_file={self.folder / 'log'}", status=1, env=self.environment,
                     timeout=120)
        self.assertRegex(failed.stderr, r"XEX.*Updated\.xex")

    def test_what_the_sdk_cannot_load_is_refused(self) -> None:
        program = guest.xex(self.folder, IDLE).path
        elf = guest.elf(self.folder, "_start: blr", name="plain").path
        (self.folder / "other").mkdir()
        self.assertIn("lies outside",
                      self.tool("run", program, "--game-folder", "other", status=1).stderr)
        self.assertIn("only XEX", self.tool("run", elf, "--runtime=rexglue", status=1).stderr)
        init = ("init", "--project-name=racer", "--runtime=rexglue", "--xex-path")
        self.assertIn("only XEX", self.tool(*init, elf, status=1).stderr)
        self.assertIn("use for the name",
                      self.tool(*init, program, "--project-name=install", status=1).stderr)
        self.assertIn("needs C++", self.tool(*init, program, "--language=c", status=2).stderr)
        self.assertIn("'xenolith' or", self.tool("run", program, "--runtime=rex", status=2).stderr)

    def test_a_program_stays_headless_unless_it_wants_and_may_have_a_window(self) -> None:
        self.environment = guest_environment() | {"CMAKE_PREFIX_PATH": sdk.prefix()}
        program = guest.xex(self.folder, IDLE).path
        hook = self.folder / "hook.c"
        hook.write_text('#include "ppc_recomp_shared.h"\nPPC_FUNC(_xstart) { ctx->r3.u64 = 9; }\n')
        self.assertIn("no window", self.tool("run", program, "--with", hook, status=9).stderr)
        plain = guest.xex(self.folder, "_start: li r3,7; blr", name="plain").path
        for arguments in ((program, "--runtime=xenolith"), (configure(program, 'language = "c"'),),
                          (plain,)):
            self.assertEqual(self.tool("run", *arguments, status=7).stderr, "")


class WithoutSdk(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, IDLE).path
        # Hides any SDK that this machine has.
        toolchain = self.folder / "toolchain.cmake"
        toolchain.write_text(f'set(CMAKE_FIND_ROOT_PATH "{self.folder / "package"}")\n'
                             "set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)\n"
                             "set(CMAKE_FIND_USE_PACKAGE_REGISTRY OFF)\n"
                             "set(CMAKE_CXX_COMPILER_FORCED ON)\n")
        self.environment = os.environ | {"CMAKE_TOOLCHAIN_FILE": str(toolchain),
                                         "XDG_CACHE_HOME": str(self.folder / "cache")}

    def messages(self, *arguments: object, status: int = 1, **variables: str) -> str:
        return xenolith(*arguments, status=status, env=self.environment | variables,
                        cwd=self.folder).stderr

    def test_run_says_what_to_install_before_it_compiles_headless(self) -> None:
        self.assertRegex(self.messages("run", self.program, CC="false"),
                         r"(?s)warning: running headless.*install the SDK.*false failed")

    def test_asking_for_the_sdk_fails_and_names_what_is_missing(self) -> None:
        command = ("run", self.program, "--runtime=rexglue")
        self.assertRegex(self.messages(*command), r"(?s)error: .*finds none.*CMAKE_PREFIX_PATH")
        self.assertIn("no cmake", self.messages(*command, PATH=str(self.folder)))
        package = self.folder / "package/usr/lib/cmake/rexglue"
        package.mkdir(parents=True)
        (package / "rexglueConfig.cmake").write_text(
            "include(CMakeFindDependencyMacro)\nfind_dependency(absent_library CONFIG)\n")
        for version, is_compatible, cause in (("0.9.0", "ON", "absent_library"),
                                              ("0.7.0", "OFF", "version: 0.7.0")):
            (package / "rexglueConfigVersion.cmake").write_text(
                f"set(PACKAGE_VERSION {version})\n"
                f"set(PACKAGE_VERSION_COMPATIBLE {is_compatible})\n")
            self.assertIn(cause, self.messages(*command))

    def test_init_warns_and_still_writes_the_project(self) -> None:
        self.assertIn("install the SDK", self.messages(
            "init", "--project-name=racer", "--runtime=rexglue", "--xex-path", self.program,
            status=0))
        self.assertTrue((self.folder / "src/main.cpp").exists())
