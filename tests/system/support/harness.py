"""What every system test needs: where things are, and running the tool."""
import hashlib
import os
import pathlib
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
from typing import Any, Optional, TypeVar

ROOT = pathlib.Path(__file__).resolve().parents[3]
BUILD = pathlib.Path(os.environ.get("XENOLITH_BUILD", ROOT / "build")).resolve()
SHARED = ROOT.parent / "shared"
CORPUS = pathlib.Path(os.environ.get("XENOLITH_CORPUS", ROOT / "no-corpus"))
# What has been compiled, by content. The plain and the sanitized tool's tests share it.
CACHE = pathlib.Path(os.environ.get("XENOLITH_TEST_CACHE", BUILD / "test-cache")).resolve()
LAUNCHER = [*filter(None, [shutil.which("ccache")])]

# run.py sets these. The benchmarks, which import this module too, must not find a cache.
CACHE_VARIABLES = dict(
    XDG_CACHE_HOME=str(CACHE),
    CCACHE_DIR=str(CACHE / "ccache"),
    # Each test has a folder of its own, whose files are brand new.
    CCACHE_BASEDIR=tempfile.gettempdir(),
    CCACHE_NOHASHDIR="1",
    CCACHE_SLOPPINESS="include_file_ctime,include_file_mtime,pch_defines,time_macros",
    CCACHE_DEPEND="1",  # A miss then costs no run of the preprocessor
    CMAKE_C_COMPILER_LAUNCHER="".join(LAUNCHER),
    CMAKE_CXX_COMPILER_LAUNCHER="".join(LAUNCHER),
)

needs_shared = unittest.skipUnless(SHARED.is_dir(), "needs ../shared")
needs_corpus = unittest.skipUnless(
    SHARED.is_dir() and CORPUS.is_dir(), "needs ../shared and XENOLITH_CORPUS"
)

# The value of run.py's --part.
part: Optional[str] = None
# A word that starts or selects a compiler or an emulator for another system.
FOR_ANOTHER_SYSTEM = re.compile(
    r"wine$|qemu-aarch64$|(--target=)?(x86_64-(w64|pc-windows|apple)|aarch64|arm64)-[\w+-]+$"
    r"|-DCMAKE_(TOOLCHAIN_FILE|SYSTEM_NAME)=")
Test = TypeVar("Test")


def extended(test: Test) -> Test:
    """Moves a test or a class from `make test` to `make test-extended`.

    It is for those that need Wine, a compiler for another system, or another project's sources.
    """
    setattr(test, "is_extended", True)
    return test


def is_extended(case: unittest.TestCase) -> bool:
    method = getattr(case, case.id().rpartition(".")[2], None)
    return hasattr(case, "is_extended") or hasattr(method, "is_extended")


def at_scale(size: int) -> int:
    """For an input that is large to show a cost. A tenth of it shows the sanitizers as much."""
    return size // 10 if part == "sanitized" else size


def reach_another_system() -> None:
    if part == "quick" and not os.environ.get("XENOLITH_PLATFORM"):
        raise AssertionError("this test builds for another system: mark it @harness.extended")
    if part == "sanitized":
        raise unittest.SkipTest("no sanitizer sees what is built for another system")


def run(*command: object, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a program and fails the test, showing its output, on any other exit status."""
    words = [str(word) for word in command]
    if any(map(FOR_ANOTHER_SYSTEM.match, words)):
        reach_another_system()
    result = subprocess.run(words, capture_output=True, text=True, errors="replace", **options)
    if result.returncode != status:
        raise AssertionError(
            f"{' '.join(words)} exited with {result.returncode}, not {status}\n"
            f"{result.stdout[-4000:]}{result.stderr[-4000:]}"
        )
    return result


def compile_cached(*command: object, output: pathlib.Path) -> pathlib.Path:
    """Runs a compiler, with -c or -S and one source file, unless the cache has the result."""
    dependencies = output.with_name(f"{output.name}.d")
    run(*LAUNCHER, *command, "-MD", "-MF", dependencies.name, "-o", output.name, cwd=output.parent)
    dependencies.unlink()
    return output


def cached_script(name: str, text: str) -> str:
    """Returns its path. It keeps its date, since that of a compiler is part of the caches' keys."""
    path = CACHE / "scripts" / hashlib.sha1(text.encode()).hexdigest() / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        fresh = path.with_name(str(os.getpid()))
        fresh.write_text(text)
        fresh.chmod(0o755)
        os.utime(fresh, (0, 0))
        fresh.replace(path)
    return str(path)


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
