"""The tool itself on Windows and on ARM64, against the native one."""
import concurrent.futures
import contextlib
import os
import pathlib
import subprocess
import threading
from typing import Any, Iterator

from support import guest
from support.harness import BUILD, CORPUS, ROOT, TestCase, extended, needs_corpus, run, xenolith
from support.platforms import ARM64, WINDOWS, Platform

# These builds are not optimised, so they are kept apart from those that one would ship.
CROSS = BUILD / "cross"
UNICODE = {**os.environ, "LC_ALL": "C.UTF-8"}  # Wine takes file names in the locale's encoding
RETURNS_42 = "li r3, 42\nblr"

# Holds a file open, as a virus scanner might, until a moment after its successor has appeared.
READER = """
    #include <stdio.h>
    #include <windows.h>
    int main(void)
    {
        puts(fopen("image", "rb") ? "open" : "absent");
        fflush(stdout);
        while (GetFileAttributesA("image.xenolith-new") == INVALID_FILE_ATTRIBUTES) Sleep(1);
        Sleep(100);
    }"""


def setUpModule() -> None:
    CROSS.mkdir(exist_ok=True)
    for name in ("xenolith", "xexpack", "wine"):  # What scripts/demo-everywhere looks for
        (CROSS / name).unlink(missing_ok=True)
        (CROSS / name).symlink_to(f"../{name}")
    for platform in (WINDOWS, ARM64):
        run(ROOT / "scripts/cross-build", platform.name, CROSS / platform.name,
            "-DXENOLITH_WERROR=ON", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O0",
            "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
            env={**os.environ, "LIBRARY_CFLAGS": "-O0", "CMAKE_C_COMPILER_LAUNCHER": ""})


def tool(platform: Platform, *arguments: object, **options: Any) -> str:
    program = platform.program(CROSS / platform.name / "xenolith")
    options.setdefault("env", UNICODE)
    result = run(*platform.runner(), program, *arguments, stdin=subprocess.DEVNULL, **options)
    return result.stdout + result.stderr


@contextlib.contextmanager
def in_background(*command: object, **options: Any) -> Iterator[str]:
    """Gives the first line that a Windows program prints, and closes its input afterwards."""
    with subprocess.Popen([*WINDOWS.runner(), *map(str, command)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, **options) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().rstrip()
        except AssertionError:
            process.kill()
            raise


def contents(folder: pathlib.Path) -> dict[pathlib.Path, bytes]:
    """Without the stamp, which has a digest of the tool."""
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and path.name != "codegen.stamp"}


@extended
class SameResults(TestCase):
    def assert_same_sources(self, folder: pathlib.Path, expected: pathlib.Path) -> None:
        ours, theirs = contents(folder), contents(expected)
        self.assertGreater(len(theirs), 10)
        self.assertEqual([name for name in ours | theirs if ours.get(name) != theirs.get(name)], [])

    def test_the_demo_has_the_same_sources_and_draws_the_native_picture(self) -> None:
        WINDOWS.runner()
        defines = "-DWIDTH=96 -DSAMPLES=2"
        run(ROOT / "scripts/demo-everywhere", CROSS, env={**os.environ, "DEFINES": defines})
        run("make", "-C", ROOT / "examples/raytracer", "native", f"OUTPUT={self.folder}",
            f"DEFINES={defines}")
        run(self.folder / "raytracer", cwd=self.folder)
        demo = CROSS / "everywhere"
        for name in ("windows", "arm64"):
            self.assert_same_sources(demo / name / "sources", demo / "linux/sources")
            self.assertEqual((demo / name / "picture.png").read_bytes(),
                             (self.folder / "picture.png").read_bytes())

    @needs_corpus
    def test_a_game_has_the_same_sources(self) -> None:
        game = CORPUS / "hillclimb-box2d.xex"
        xenolith("codegen", game, "-o", self.folder / "native")
        for platform in (WINDOWS, ARM64):
            tool(platform, "codegen", game, "-o", self.folder / platform.name)
            self.assert_same_sources(self.folder / platform.name, self.folder / "native")


@contextlib.contextmanager
def serving_compilers(folder: pathlib.Path) -> Iterator[None]:
    """Answers hosts/compiler_proxy.c with MinGW, from where Z:/ leads to the root."""
    (folder / "Z:").symlink_to("/")
    is_over = threading.Event()

    def serve() -> None:
        while not is_over.wait(0.01):
            for request in folder.glob("*.request"):
                name, *words = os.fsdecode(request.read_bytes()).split("\0")[:-1]
                is_lister = name.removesuffix(".exe").endswith("nm")
                program = ["x86_64-w64-mingw32-nm"] if is_lister else WINDOWS.c
                result = subprocess.run([*program, *words], cwd=folder, stdout=subprocess.PIPE)
                request.write_bytes(bytes([result.returncode]) + result.stdout)
                request.rename(request.with_suffix(".reply"))

    server = threading.Thread(target=serve)
    server.start()
    try:
        yield
    finally:
        is_over.set()
        server.join()


@extended
class OnWindows(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.game = self.folder / "Jeu à 日本"
        self.game.mkdir()
        self.executable = guest.xex(self.game, RETURNS_42).path

    def test_drives_backslashes_and_letter_case(self) -> None:
        drive_path = "Z:" + str(self.game).replace("/", "\\")
        (self.folder / "game.toml").write_text(
            f"[main]\nfile_path = '{drive_path}\\GUEST.XEX'\nout_directory_path = 'out\\ppc'\n")
        tool(WINDOWS, "codegen", ".\\GAME.toml", cwd=self.folder)
        listed = (self.folder / "out/ppc/sources.cmake").read_text()
        self.assertIn(f'"${{CMAKE_CURRENT_LIST_DIR}}/../../{self.game.name}/GUEST.XEX"', listed)
        self.assertNotIn("\\", listed)
        self.assertIn("up to date", tool(WINDOWS, "codegen", ".\\GAME.toml", cwd=self.folder))

    def test_an_input_is_known_by_another_name(self) -> None:
        message = tool(WINDOWS, "unpack", "guest.xex", "-o", ".\\Guest.xex", cwd=self.game,
                       status=1)
        self.assertIn("this is also an input", message)

    def test_a_file_that_is_being_read_is_replaced_afterwards(self) -> None:
        (self.folder / "image").write_text("An earlier result")
        run(*WINDOWS.c, "-xc", "-", "-o", "reader.exe", input=READER, cwd=self.folder)
        with in_background("reader.exe", cwd=self.folder) as line:
            self.assertEqual(line, "open")
            tool(WINDOWS, "unpack", self.executable, "-o", "image", cwd=self.folder)
        self.assertEqual((self.folder / "image").read_bytes()[:2], b"MZ")

    def test_runs_on_one_folder_take_turns(self) -> None:
        def generate(language: str) -> str:
            return tool(WINDOWS, "codegen", self.executable, "-o", "out", "--language", language,
                        cwd=self.folder)

        WINDOWS.runner()
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(generate, ["c", "c++"] * 4))
        language = "c" if (self.folder / "out/ppc_recomp.0.c").exists() else "c++"
        xenolith("codegen", self.executable, "-o", self.folder / "alone", "--language", language)
        self.assertEqual(contents(self.folder / "out"), contents(self.folder / "alone"))

    def test_run_compiles_links_and_passes_on_arguments_and_status(self) -> None:
        """The second run replaces the program while the first is running it."""
        hosts, requests = ROOT / "tests/system/support/hosts", self.folder / "requests"
        requests.mkdir()
        run("x86_64-w64-mingw32-windres", ROOT / "cmake/windows/program.rc", requests / "utf8.o")
        run(*WINDOWS.c, hosts / "compiler_proxy.c", requests / "utf8.o",
            "-o", self.game / "gcc.exe")
        (self.game / "nm.exe").write_bytes((self.game / "gcc.exe").read_bytes())
        (self.game / "hook.c").write_text("""
            #include <stdio.h>
            __attribute__((constructor)) static void show(void)
            { puts(QUOTED); fflush(stdout); getchar(); }""")
        variables = {**UNICODE, "WINEPATH": f"Z:{self.game}", "REQUESTS": str(requests),
                     "XDG_CACHE_HOME": str(self.game / "cache"),
                     "CFLAGS": '-O0 -DQUOTED="a\\\\\\"b\\\\"'}
        words = "run", self.executable, "--with", self.game / "hook.c", "--command-line", '"b" c\\'
        with serving_compilers(requests), in_background(
            CROSS / "windows/xenolith.exe", *words, env=variables
        ) as line:
            output = tool(WINDOWS, *words, env=variables, status=42, timeout=300)
        self.assertEqual([line, *output.splitlines()], ['a\\"b\\'] * 2)
