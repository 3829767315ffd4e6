"""Compiling with a cache keyed by content, so that only what changed is compiled again."""
import concurrent.futures
import dataclasses
import hashlib
import os
import pathlib
import subprocess
from typing import Iterable, Sequence

HEADER_SUFFIXES = (".h", ".inc")


class Failure(Exception):
    """A step went wrong; the message says which, and how."""


def run(*command: object) -> str:
    words = [str(word) for word in command]
    try:
        result = subprocess.run(words, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failure(f"cannot run {words[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise Failure(
            f"{' '.join(words)} exited with {result.returncode}\n{result.stderr[-4000:]}"
        )
    return result.stdout


def digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:20]


@dataclasses.dataclass
class Toolchain:
    compiler: str
    options: list[str]
    cache: pathlib.Path
    libraries: Sequence[str] = ()  # Options of the linker

    def compile(
        self, sources: Sequence[pathlib.Path], includes: Sequence[pathlib.Path]
    ) -> list[pathlib.Path]:
        command = [self.compiler, *self.options, "-w", "-ffunction-sections", "-fdata-sections"]
        headers = [
            path
            for folder in includes
            for path in sorted(folder.rglob("*"))
            if path.suffix in HEADER_SUFFIXES
        ]
        setting = digest([repr(command).encode(), *(path.read_bytes() for path in headers)])
        command += [f"-I{folder}" for folder in includes]
        self.cache.mkdir(parents=True, exist_ok=True)

        def compile_one(source: pathlib.Path) -> pathlib.Path:
            target = self.cache / f"{digest([setting.encode(), source.read_bytes()])}.o"
            if not target.exists():
                partial = target.with_suffix(f".{source.stem}.{os.getpid()}")
                run(*command, "-c", source, "-o", partial)
                partial.rename(target)
            return target

        with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compile_one, sources))

    def link_command(self, objects: Sequence[pathlib.Path], program: pathlib.Path) -> list[str]:
        options = [*self.options, "-pthread", "-Wl,--gc-sections,--no-demangle"]
        return [self.compiler, *options, *map(str, objects), *self.libraries, "-o", str(program)]
