"""What every system test needs: where things are, and running the tool."""
import os
import pathlib
import resource
import subprocess
import tempfile
import unittest
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[3]
BUILD = pathlib.Path(os.environ.get("XENOLITH_BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"
CORPUS = pathlib.Path(os.environ.get("XENOLITH_CORPUS", ROOT / "no-corpus"))

needs_shared = unittest.skipUnless(SHARED.is_dir(), "needs ../shared")
needs_corpus = unittest.skipUnless(
    SHARED.is_dir() and CORPUS.is_dir(), "needs ../shared and XENOLITH_CORPUS"
)


def run(*command: object, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program and fails the test, showing its output, on any other exit status."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    if result.returncode != status:
        raise AssertionError(
            f"{' '.join(words)} exited with {result.returncode}, not {status}\n"
            f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
        )
    return result


def xenolith(*arguments: object, **options: Any) -> "subprocess.CompletedProcess[str]":
    return run(BUILD / "xenolith", *arguments, **options)


def xenolith_within(
    mebibytes: int, *arguments: object, **options: Any
) -> "subprocess.CompletedProcess[str]":
    """Under a cap on its memory, unless it has AddressSanitizer, which reserves terabytes."""
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))

    is_plain = b"__asan_init" not in (BUILD / "xenolith").read_bytes()
    return xenolith(*arguments, timeout=120, preexec_fn=cap if is_plain else None, **options)


class TestCase(unittest.TestCase):
    """Gives each test an empty `self.folder`."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="xenolith-")
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
