"""An installed ReXGlue SDK for the tests, and building and running a port with it.

    sdk.write_project(port, "hooks.cpp")   # Beside game_manifest.toml, whose project is "game"
    xenolith("codegen", port / "game_manifest.toml")
    program = sdk.build(port, self.folder / "build")
    sdk.play(program, port).stdout

The SDK is the stand-in, unless REXGLUE_SDK holds the prefix of an installed real one. That may be a
CMake list, with the prefixes of what the SDK needs; CXX and CXXFLAGS then say how to compile.
"""
import fcntl
import functools
import hashlib
import os
import pathlib
import shlex
import shutil
import signal
import subprocess
import unittest

from support.harness import BUILD, CACHE, LAUNCHER, cached_script, run

HERE = pathlib.Path(__file__).resolve().parent
STAND_IN = HERE / "stand_in"
REAL = os.environ.get("REXGLUE_SDK", "")
COMPILER = os.environ.get("CXX", "clang++-19") if REAL else "clang++-19"
# The exit status after REX_FATAL
FATAL = -signal.SIGABRT
UNPACKER = '#!/bin/sh\nexec "$XENOLITH_BUILD/xenolith" "$@"\n'

# Nearly all the time that a small port takes to compile goes to these headers, which the stand-in's
# include. So they are precompiled, once for each set of the options that must agree. The guest's
# functions and the check of the processor include none of them.
STANDARD_HEADERS = "atomic", "filesystem", "mutex", "stdexcept", "string", "unordered_map"
PRECOMPILING_LAUNCHER = """#!/bin/sh -e
# For the compiler of {date}
options=
for word; do
    case $word in
    -[Ogm]*|-fPI?|-fvisibility*|-std=*|-pthread) options="$options $word";;
    *_recomp.[0-9]*.cpp|*_processor.cpp|*/cmTC_*) exec {launcher} "$@";;
    esac
done
result=${{0%/*}}/$(echo $options | tr -d ' ').pch
[ -e "$result" ] ||
    flock "$0" sh -c '[ -e "$0" ] || {{ "$@" -o "$0.new" && mv "$0.new" "$0"; }}' "$result" \\
        "$1" $options -fpch-instantiate-templates -Xclang -fno-pch-timestamp -xc++-header {header}
exec {launcher} "$@" -Xclang -include-pch -Xclang "$result"
"""

needs_stand_in = unittest.skipIf(REAL, "needs the stand-in, not REXGLUE_SDK")
needs_real = unittest.skipUnless(REAL, "needs REXGLUE_SDK")


@functools.cache
def stand_in(version: str) -> pathlib.Path:
    """The prefix of the stand-in as that version. Its library is built once for all tests.

    The sanitized tool's tests get the same prefix, so that they find their ports in the cache.
    """
    files = sorted(path for path in STAND_IN.rglob("*") if path.is_file())
    digest = hashlib.sha1(b"".join(bytes(path) + path.read_bytes() for path in files)).hexdigest()
    home = CACHE / "stand-in" / digest
    home.mkdir(parents=True, exist_ok=True)
    installed = home / version
    stamp = installed / "complete"
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            run("cmake", "-G", "Ninja", "-S", STAND_IN, "-B", home / "build",
                "-DCMAKE_CXX_COMPILER=clang++-19", f"-DSTAND_IN_VERSION={version}",
                f"-DSTAND_IN_UNPACKER={cached_script('unpacker', UNPACKER)}")
            run("cmake", "--build", home / "build", "--parallel", 2)
            run("cmake", "--install", home / "build", "--prefix", installed)
            stamp.touch()
    return installed


def prefix(version: str = "0.9.0") -> str:
    """For CMAKE_PREFIX_PATH. A real SDK has the version that it has."""
    return REAL or str(stand_in(version))


@functools.cache
def launcher() -> dict[str, str]:
    header = cached_script("all.h", "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS))
    script = PRECOMPILING_LAUNCHER.format(launcher=shlex.join(LAUNCHER), header=shlex.quote(header),
                                          date=os.stat(shutil.which(COMPILER) or "").st_mtime)
    return {"CMAKE_CXX_COMPILER_LAUNCHER": cached_script("launcher", script)}


def environment(version: str = "0.9.0") -> dict[str, str]:
    """In which CMake finds the SDK and xenolith, and a port needs no display or sound card."""
    libraries = [f"{folder}/lib" for folder in REAL.split(";") if folder]
    return {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy",
            "LD_LIBRARY_PATH": os.pathsep.join(libraries), **os.environ, "CXX": COMPILER,
            "XENOLITH_BUILD": str(BUILD),
            "CMAKE_PREFIX_PATH": prefix(version).replace(";", os.pathsep),
            "PATH": f"{BUILD.resolve()}{os.pathsep}{os.environ['PATH']}",
            **({} if REAL else launcher())}


def write_project(port: pathlib.Path, *sources: str) -> None:
    """The CMakeLists.txt and main.cpp of a project named "game", which has these sources too."""
    shutil.copy(HERE / "main.cpp", port)
    (port / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.25)\nproject(game LANGUAGES CXX)\n"
        "set(CMAKE_CXX_STANDARD 23)\ninclude(generated/rexglue.cmake)\n"
        f"add_executable(game main.cpp {' '.join(sources)})\nrexglue_setup_target(game)\n")


def configure(port: pathlib.Path, folder: pathlib.Path, *options: str, flags: str = "",
              version: str = "0.9.0", status: int = 0) -> "subprocess.CompletedProcess[str]":
    """`options` are CMake's and `flags` the compiler's."""
    flags = f"{os.environ.get('CXXFLAGS', '') if REAL else '-Wall -Werror'} {flags}"
    return run("cmake", "-S", port, "-B", folder, f"-DCMAKE_CXX_FLAGS={flags}", *options,
               env={"CMAKE_GENERATOR": "Ninja", **environment(version)}, status=status)


def rebuild(folder: pathlib.Path, *options: str,
            status: int = 0) -> "subprocess.CompletedProcess[str]":
    return run("cmake", "--build", folder, "--parallel", 2, *options, env=environment(),
               status=status)


def build(port: pathlib.Path, folder: pathlib.Path, *options: str, flags: str = "",
          version: str = "0.9.0") -> pathlib.Path:
    """Returns the program of a project named "game"."""
    configure(port, folder, *options, flags=flags, version=version)
    rebuild(folder)
    return folder / "game"


def play(program: pathlib.Path, game_folder: pathlib.Path,
         status: int = 0) -> "subprocess.CompletedProcess[str]":
    """Runs default.xex of the game folder. The SDK's log is added to `stderr`."""
    log = program.with_suffix(".log")
    log.write_text("")
    try:
        result = run(program, f"--game_data_root={game_folder}", f"--log_file={log}",
                     f"--user_data_root={program.parent / 'user'}", status=status, timeout=120,
                     env=environment())
    except AssertionError as error:
        error.add_note(log.read_text(errors="replace")[-4000:])
        raise
    result.stderr += log.read_text(errors="replace")
    return result
