"""`xenolith run` with a cache in the build folder, which the tests share.

With XENOLITH_PLATFORM set, guests are built for that platform and run under its
emulator. The tool itself stays native.
"""
import functools
import os
import pathlib
import shlex
import subprocess
import sys
import unittest

from support import platforms
from support.harness import CACHE, ROOT, cached_script, xenolith

PLATFORM = platforms.CHOSEN
IS_WINDOWS = PLATFORM.suffix == ".exe"
only_native = unittest.skipIf(PLATFORM is not platforms.NATIVE, "needs the native compiler")

# Of an entry point's mapping file, most is the same for every guest: see shared_support.py.
# Clang takes longer to start than gold to link, so only a sanitizer's library is left to it.
NATIVE_COMPILER = """#!/bin/sh
case "$*" in *-fsanitize=*|*" -c "*) ;; *" @"*) exec {linker} -fuse-ld=gold "$@";; esac
for word; do
    case $word in */ppc_func_mapping.c*)
        ! grep -q 'void xl_check_caller' "$word" ||
            PYTHONPATH=$TEST_MODULES exec {python} -Sm support.shared_support {compiler} "$@";;
    esac
done
exec {compiler} "$@"
"""
# In place of a program it leaves a script, which starts the real one in the emulator. The runtime's
# library is slow to optimise, and scripts/demo-everywhere does that.
CROSS_COMPILER = """#!/bin/sh -e
for word; do
    shift
    case $previous in -o) output=$word;; esac
    case $word in -c) compiles=yes;; */runtime/library/*.c) level=-O0;; esac
    case $word in {dropped}) ;; *) set -- "$@" "$word";; esac
    previous=$word
done
[ -z "$compiles" ] || exec {compiler} "$@" $level
{compiler} "$@" {link_flags} -o "$output.built"
program={folder}/$(md5sum < "$output.built" | cut -c-32){suffix}
mv "$output.built" "$program"
cat > "$output" << END
#!/bin/sh
exec {runner} "$program" "\\$@"
END
chmod +x "$output"
"""


def compiler_script(compiler: tuple[str, ...], linker: str) -> str:
    if PLATFORM is platforms.NATIVE:
        return NATIVE_COMPILER.format(compiler=shlex.join(compiler), linker=linker,
                                      python=shlex.quote(sys.executable))
    folder = CACHE / PLATFORM.name
    folder.mkdir(parents=True, exist_ok=True)
    return CROSS_COMPILER.format(
        dropped="-pthread|-lm" if IS_WINDOWS else "-march=*", compiler=shlex.join(compiler),
        link_flags=shlex.join(PLATFORM.link_flags), folder=shlex.quote(str(folder)),
        suffix=PLATFORM.suffix, runner=shlex.join(PLATFORM.runner()))


@functools.cache
def compilers() -> dict[str, str]:
    return {"CC": cached_script("cc", compiler_script(PLATFORM.c, "gcc")),
            "CXX": cached_script("c++", compiler_script(PLATFORM.cxx, "g++"))}


def guest_environment() -> dict[str, str]:
    locale = {} if PLATFORM is platforms.NATIVE else {"LC_ALL": "C.UTF-8"}
    return {**os.environ, "XDG_CACHE_HOME": str(CACHE), **compilers(), **locale,
            "TEST_MODULES": str(ROOT / "tests/system")}


def run_guest(
    *arguments: object, status: int = 0, **environment: str
) -> "subprocess.CompletedProcess[str]":
    return xenolith("run", "--runtime=xenolith", *arguments, status=status,
                    env=guest_environment() | environment, timeout=600)


def configure(executable: pathlib.Path, settings: str) -> pathlib.Path:
    """Writes a configuration beside the executable. It is open unless `settings` seals it."""
    config = executable.with_suffix(".toml")
    config.write_text(
        f'[main]\nfile_path = "{executable.name}"\nout_directory_path = "generated"\n{settings}\n')
    return config
