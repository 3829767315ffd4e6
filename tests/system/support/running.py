"""`xenolith run` with a cache in the build folder, which the tests share.

With XENOLITH_PLATFORM set, guests are built for that platform and run under its
emulator. The tool itself stays native.
"""
import functools
import os
import pathlib
import shlex
import subprocess
import unittest

from support import platforms
from support.harness import CACHE, xenolith

PLATFORM = platforms.CHOSEN
IS_WINDOWS = PLATFORM.suffix == ".exe"
only_native = unittest.skipIf(PLATFORM is not platforms.NATIVE, "needs the native compiler")

# In place of a program it leaves a script, which starts the real one in the emulator.
CROSS_COMPILER = """#!/bin/sh -e
for word; do
    shift
    case $previous in -o) output=$word;; esac
    case $word in -c) compiles=yes;; esac
    case $word in {dropped}) ;; *) set -- "$@" "$word";; esac
    previous=$word
done
[ -z "$compiles" ] || exec {compiler} "$@"
{compiler} "$@" {link_flags} -o "$output.built"
program={folder}/$(md5sum < "$output.built" | cut -c-32){suffix}
mv "$output.built" "$program"
cat > "$output" << END
#!/bin/sh
exec {runner} "$program" "\\$@"
END
chmod +x "$output"
"""


@functools.cache
def cross_compilers() -> dict[str, str]:
    """The values of CC and CXX."""
    folder = CACHE / PLATFORM.name
    folder.mkdir(parents=True, exist_ok=True)
    for variable, compiler in (("CC", PLATFORM.c), ("CXX", PLATFORM.cxx)):
        text = CROSS_COMPILER.format(
            dropped="-pthread|-lm" if IS_WINDOWS else "-march=*", compiler=shlex.join(compiler),
            link_flags=shlex.join(PLATFORM.link_flags), folder=shlex.quote(str(folder)),
            suffix=PLATFORM.suffix, runner=shlex.join(PLATFORM.runner()))
        script, fresh = folder / variable, folder / f"{variable}.{os.getpid()}"
        if not script.exists() or script.read_text() != text:  # A new date empties the cache
            fresh.write_text(text)
            fresh.chmod(0o755)
            fresh.replace(script)
    return {"CC": str(folder / "CC"), "CXX": str(folder / "CXX"), "LC_ALL": "C.UTF-8"}


def guest_environment() -> dict[str, str]:
    compilers = {} if PLATFORM is platforms.NATIVE else cross_compilers()
    return {**os.environ, "XDG_CACHE_HOME": str(CACHE), **compilers}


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
