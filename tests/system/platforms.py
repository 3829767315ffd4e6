"""The platforms that programs are built for, and how to run such a program here.

    run(*WINDOWS.c, "main.c", *WINDOWS.link_flags, "-o", WINDOWS.program(folder / "main"))
    run(*WINDOWS.runner(), WINDOWS.program(folder / "main"))
"""
import atexit
import dataclasses
import fcntl
import functools
import pathlib
import subprocess
from typing import Callable, Optional

from harness import BUILD, ROOT

TOOLCHAINS = ROOT / "cmake" / "toolchains"
WINE_PREFIX = BUILD.resolve() / "wine"


@functools.cache
def wine() -> tuple[str, ...]:
    """The command that runs a Windows program.

    The first program in a prefix starts Wine's services, which inherit its output and keep it
    open. So the first is a shell that writes nowhere and lasts as long as this process.
    """
    command = ("env", f"WINEPREFIX={WINE_PREFIX}", "WINEDEBUG=-all",
               "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=", "wine")
    with open(WINE_PREFIX.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shell = subprocess.Popen([*command, "cmd"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.DEVNULL, cwd=BUILD)
        assert shell.stdin and shell.stdout
        if not shell.stdout.read(1):
            raise RuntimeError(f"Wine does not start in {WINE_PREFIX}")
    atexit.register(shell.stdin.close)
    return command


@dataclasses.dataclass(frozen=True)
class Platform:
    name: str
    c: tuple[str, ...]  # The command that compiles C.
    cxx: tuple[str, ...]
    link_flags: tuple[str, ...] = ("-pthread",)
    runner: Callable[[], tuple[str, ...]] = tuple  # Gives the words that go before a program.
    suffix: str = ""
    toolchain: Optional[pathlib.Path] = None

    def program(self, stem: pathlib.Path) -> pathlib.Path:
        return stem.with_name(stem.name + self.suffix)

    def cmake_options(self) -> list[str]:
        if self.toolchain:
            return [f"-DCMAKE_TOOLCHAIN_FILE={self.toolchain}"]
        return [f"-DCMAKE_C_COMPILER={';'.join(self.c)}",
                f"-DCMAKE_CXX_COMPILER={';'.join(self.cxx)}",
                f"-DCMAKE_EXE_LINKER_FLAGS={' '.join(self.link_flags)}",
                *["-DCMAKE_SYSTEM_NAME=Windows"] * (self.suffix == ".exe")]


def windows_clang(linker: str) -> Platform:
    target = "--target=x86_64-w64-mingw32"
    return Platform(f"windows-clang-{linker}", ("clang-19", target), ("clang++-19", target),
                    ("-static", "-pthread", f"-fuse-ld={linker}"), wine, ".exe")


NATIVE = Platform("native", ("clang-19",), ("clang++-19",))
NATIVE_GCC = Platform("native-gcc", ("gcc",), ("g++",))
WINDOWS = Platform(
    "windows", ("x86_64-w64-mingw32-gcc-posix",), ("x86_64-w64-mingw32-g++-posix",),
    ("-static",), wine, ".exe", TOOLCHAINS / "windows.cmake")
WINDOWS_CLANG = windows_clang("lld")
WINDOWS_CLANG_GNU_LD = windows_clang("bfd")
ARM64 = Platform(
    "arm64", ("aarch64-linux-gnu-gcc",), ("aarch64-linux-gnu-g++",), ("-pthread",),
    lambda: ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"), "", TOOLCHAINS / "arm64.cmake")
