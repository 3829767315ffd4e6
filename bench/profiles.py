"""Records the profiles of the columns that are built with one."""
import dataclasses
import os
import pathlib
import shutil
from typing import Iterable

from timing import Command
from toolchain import Toolchain, digest, run
from workloads import WORKLOADS, Workload


def trained_together(workload: Workload) -> list[Workload]:
    """Scenes of a row share a profile. So do rows that start the game, as a port's parts do."""
    return [row for row in WORKLOADS if row.program == workload.program
            and (row.whole_program if workload.whole_program else row.driver == workload.driver)]


def with_options(toolchain: Toolchain, *options: str) -> Toolchain:
    return dataclasses.replace(toolchain, options=[*toolchain.options, *options])


def for_recording(toolchain: Toolchain) -> Toolchain:
    """Our counts are the guest's, whatever the compiler does, so it may as well be quick."""
    return with_options(toolchain, "-O0")


def record_ours(commands: Iterable[Command], profile: pathlib.Path) -> None:
    partial = profile.with_suffix(f".{os.getpid()}")
    partial.parent.mkdir(parents=True, exist_ok=True)
    for command in commands:
        run("env", f"XENOLITH_PROFILE={partial}", *command)
    partial.replace(profile)


def for_compilers_recording(toolchain: Toolchain) -> Toolchain:
    return with_options(toolchain, "-fprofile-generate")


def record_compilers(
    commands: Iterable[Command], toolchain: Toolchain, folder: pathlib.Path
) -> Toolchain:
    """Clang's own profile. Returns the toolchain that uses it."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number, command in enumerate(commands):
        run("env", f"LLVM_PROFILE_FILE={folder}/{number}.profraw", *command)
    merger = run(toolchain.compiler, "-print-prog-name=llvm-profdata").strip()
    merged = folder / "merged.profdata"
    run(merger, "merge", *sorted(folder.glob("*.profraw")), "-o", merged)
    # Objects are kept by their command, which must therefore name the contents.
    kept = toolchain.cache.resolve() / f"{digest([merged.read_bytes()])}.profdata"
    shutil.copy(merged, kept)
    return with_options(toolchain, f"-fprofile-use={kept}")
