"""`xenolith run` with a cache in the build folder, which the tests share."""
import os
import subprocess

from harness import BUILD, xenolith


def run_guest(
    *arguments: object, status: int = 0, **environment: str
) -> "subprocess.CompletedProcess[str]":
    variables = {**os.environ, "XDG_CACHE_HOME": str(BUILD / "test-cache"), **environment}
    return xenolith("run", *arguments, status=status, env=variables, timeout=600)
