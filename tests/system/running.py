"""`xenolith run` with a cache in the build folder, which the tests share."""
import os
import pathlib
import subprocess

from harness import BUILD, xenolith


def run_guest(
    *arguments: object, status: int = 0, **environment: str
) -> "subprocess.CompletedProcess[str]":
    variables = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "test-cache"), **environment}
    return xenolith("run", *arguments, status=status, env=variables, timeout=600)


def configure(executable: pathlib.Path, settings: str) -> pathlib.Path:
    """Writes a configuration beside the executable. It is open unless `settings` seals it."""
    config = executable.with_suffix(".toml")
    config.write_text(
        f'[main]\nfile_path = "{executable.name}"\nout_directory_path = "generated"\n{settings}\n')
    return config
