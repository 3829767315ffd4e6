"""usage: tidy.py [FILE...]

Runs clang-tidy on the C and C++ files given, or on all of the project's, after `make test`.
Files that CMake does not build are checked against the output for a tiny program.
"""
import concurrent.futures
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests" / "system"))

from support import guest  # noqa: E402
from support.harness import BUILD, run, xenolith  # noqa: E402

# The analyser's default depth would take longer than all the tests together.
TIDY = [
    "clang-tidy-19",
    "--quiet",
    *(f"--extra-arg={word}" for word in "-Xclang -analyzer-config -Xclang max-nodes=4000".split()),
]
# These include headers that are not ours to install, or that only the benchmark installs.
NEEDS_OUTSIDE_SOURCES = re.compile(
    r'(?m)^#include [<"](Box2D/|rex/|stand_in|stb/|cglm/|duktape|decoding)'
)
# These have code only when compiled for Windows.
IS_FOR_WINDOWS = re.compile(r'(?m)^#include [<"].*windows(_api)?\.h')
# The libraries' headers are the same on every system.
FOR_WINDOWS = ["--target=x86_64-w64-mingw32", "-idirafter/usr/include"]


def make_sample(folder: pathlib.Path, language: str) -> pathlib.Path:
    program = guest.xex(folder, "_start: blr")
    generated = folder / language
    xenolith("codegen", program.path, "-o", generated, "--language", language)
    drivers = "".join(
        path.read_text()
        for path in (ROOT / "bench").rglob("*.[ch]*")
        if path.is_file() and path.suffix != ".pyc"
    )
    names = sorted(set(re.findall(r"\b(?:GUEST|HOST)_([A-Z0-9_]+)", drivers)))
    (generated / "symbols.h").write_text(
        "".join(
            f"#define GUEST_{name} 0U\n#define HOST_{name} host_{name}\nPPC_FUNC(host_{name});\n"
            for name in names
        )
    )
    return generated


def command_for(path: pathlib.Path, built: set[str], generated: pathlib.Path) -> list[str]:
    is_for_windows = IS_FOR_WINDOWS.search(path.read_text())
    if str(path) in built and not is_for_windows:
        return [*TIDY, "-p", str(BUILD), str(path)]
    folders = [ROOT / "src", ROOT / "tools", ROOT / "runtime" / "testing", generated]
    standard = "-std=gnu17" if path.suffix == ".c" else "-std=c++17"
    return [
        *TIDY,
        str(path),
        "--",
        standard,
        "-Wall",
        "-Wextra",
        '-DXL_PROFILE_PATH=""',  # codegen puts this in front of the profile's recorder
        *(FOR_WINDOWS if is_for_windows else ["-D_GNU_SOURCE"]),
        *(f"-I{folder}" for folder in folders),
        f"-iquote{generated}/xenolith",  # Where runtime/testing finds ../ppc_recomp_shared.h
    ]


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    names = sys.argv[1:] or run("git", "ls-files", "*.c", "*.cpp", cwd=ROOT).stdout.splitlines()
    paths = [ROOT / name for name in names]
    skipped = [path for path in paths if NEEDS_OUTSIDE_SOURCES.search(path.read_text())]
    for path in skipped:
        print(f"skipped {path.relative_to(ROOT)}: it needs outside sources")
    built = {entry["file"] for entry in json.loads((BUILD / "compile_commands.json").read_text())}
    with tempfile.TemporaryDirectory() as folder:
        samples = {
            suffix: make_sample(pathlib.Path(folder), language)
            for suffix, language in ((".c", "c"), (".cpp", "c++"))
        }
        commands = [
            command_for(path, built, samples[path.suffix]) for path in paths if path not in skipped
        ]
        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            return 0 if all(list(pool.map(passes, commands))) else 1


if __name__ == "__main__":
    sys.exit(main())
