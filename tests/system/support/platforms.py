"""The platforms that programs are built for, and how to run such a program here.

    run(*WINDOWS.c, "main.c", *WINDOWS.link_flags, "-o", WINDOWS.program(folder / "main"))
    run(*WINDOWS.runner(), WINDOWS.program(folder / "main"))

XENOLITH_PLATFORM, set to a name in RUNNABLE, moves the tests that build guest code to that one.
"""
import atexit
import dataclasses
import fcntl
import functools
import glob
import os
import pathlib
import subprocess
from typing import Any, Callable, Optional

from support.harness import BUILD, ROOT, reach_another_system

TOOLCHAINS = ROOT / "cmake" / "toolchains"
WINE_PREFIX = BUILD.resolve() / "wine"


@functools.cache
def wine() -> tuple[str, ...]:
    """The command that runs a Windows program.

    The first program in a prefix starts Wine's services, which inherit its output and keep it
    open. So the first is a shell that writes nowhere and lasts as long as this process.
    """
    reach_another_system()
    command = ("env", f"WINEPREFIX={WINE_PREFIX}", "WINEDEBUG=-all",
               "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe,winedbg.exe=", "wine")
    with open(WINE_PREFIX.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shell = subprocess.Popen([*command, "cmd"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                 stderr=subprocess.DEVNULL, cwd=BUILD)
        assert shell.stdin and shell.stdout
        if not shell.stdout.read(1):
            raise RuntimeError(f"Wine does not start in {WINE_PREFIX}")
    atexit.register(shell.wait)
    atexit.register(shell.stdin.close)
    atexit.register(shell.stdout.close)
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
    cmake_settings: tuple[str, ...] = ()  # For one without a toolchain file

    @property
    def is_elf(self) -> bool:
        return not self.suffix and not self.name.startswith("macos")

    def program(self, stem: pathlib.Path) -> pathlib.Path:
        return stem.with_name(stem.name + self.suffix)

    def cmake_options(self) -> list[str]:
        if self.toolchain:
            return [f"-DCMAKE_TOOLCHAIN_FILE={self.toolchain}"]
        return [f"-DCMAKE_C_COMPILER={';'.join(self.c)}",
                f"-DCMAKE_CXX_COMPILER={';'.join(self.cxx)}",
                f"-DCMAKE_EXE_LINKER_FLAGS={' '.join(self.link_flags)}",
                *(f"-DCMAKE_{setting}" for setting in self.cmake_settings)]


def clang(name: str, target: str, *flags: str, **others: Any) -> Platform:
    flags = (f"--target={target}", *flags)
    return Platform(name, ("clang-19", *flags), ("clang++-19", *flags), **others)


def mingw_clang(name: str, linker: str) -> Platform:
    return clang(name, "x86_64-w64-mingw32", runner=wine, suffix=".exe",
                 link_flags=("-static", "-pthread", f"-fuse-ld={linker}"),
                 cmake_settings=("SYSTEM_NAME=Windows",))


def borrowed_headers(*patterns: str) -> list[str]:
    """In a form that clang-cl takes too."""
    folders = [folder for pattern in patterns for folder in glob.glob(pattern)]
    return [word for folder in folders for word in ("-Xclang", f"-idirafter{folder}")]


def microsoft() -> Platform:
    """Microsoft's ABI, names and linking rules. The C and C++ libraries are MinGW's."""
    cxx = "/usr/lib/gcc/x86_64-w64-mingw32/*-posix/include/c++"
    flags = ("-Xclang", "-fgnuc-version=12", "-U_MSC_VER", "-Wno-#warnings",
             "-Wno-unused-command-line-argument",
             *borrowed_headers(cxx, f"{cxx}/x86_64-w64-mingw32", "/usr/x86_64-w64-mingw32/include"))
    driver = ";".join(("clang-cl-19", *(flag for flag in flags if "#" not in flag)))
    return clang(
        "clang-cl", "x86_64-pc-windows-msvc", "-fms-volatile", *flags, runner=wine, suffix=".exe",
        link_flags=("--target=x86_64-w64-mingw32", *WINDOWS_CLANG.link_flags, "-lntdll",
                    "-Wl,--Xlink=-lld-allow-duplicate-weak:no",
                    "-Wl,--Xlink=-alternatename:__chkstk=___chkstk_ms",
                    "-Wl,--Xlink=-alternatename:_fltused=mainCRTStartup"),
        cmake_settings=("SYSTEM_NAME=Windows", f"C_COMPILER={driver}", f"CXX_COMPILER={driver}",
                        "EXE_LINKER_FLAGS="))


def macos(processor: str, *headers: str) -> Platform:
    """Links with the C library left undefined, and cannot run. The headers are those of Linux."""
    return clang(
        f"macos-{processor}", f"{processor}-apple-macos11", "-D_GNU_SOURCE", "-U__nonnull",
        "-nostdlibinc", *borrowed_headers(*headers),
        link_flags=("-fuse-ld=lld", "-nostdlib", "-Wl,-undefined,dynamic_lookup"),
        cmake_settings=("SYSTEM_NAME=Darwin",))


NATIVE = Platform("native", ("clang-19",), ("clang++-19",))
NATIVE_GCC = Platform("native-gcc", ("gcc",), ("g++",))
WINDOWS = Platform(
    "windows", ("x86_64-w64-mingw32-gcc-posix",), ("x86_64-w64-mingw32-g++-posix",),
    ("-static",), wine, ".exe", TOOLCHAINS / "windows.cmake")
WINDOWS_CLANG = mingw_clang("windows-clang-lld", "lld")
WINDOWS_CLANG_GNU_LD = mingw_clang("windows-clang-bfd", "bfd")
CLANG_CL = microsoft()
ARM64 = Platform(
    "arm64", ("aarch64-linux-gnu-gcc",), ("aarch64-linux-gnu-g++",), ("-pthread",),
    lambda: ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"), "", TOOLCHAINS / "arm64.cmake")
ARM64_CLANG = clang("arm64-clang", "aarch64-linux-gnu", runner=ARM64.runner,
                    cmake_settings=("SYSTEM_NAME=Linux",))
MACOS_ARM64 = macos("arm64", "/usr/aarch64-linux-gnu/include/c++/*",
                    "/usr/aarch64-linux-gnu/include/c++/*/aarch64-linux-gnu",
                    "/usr/aarch64-linux-gnu/include")
MACOS_X86 = macos("x86_64", "/usr/include/x86_64-linux-gnu", "/usr/include")  # Only C

RUNNABLE = {platform.name: platform for platform in (
    NATIVE, WINDOWS, WINDOWS_CLANG, WINDOWS_CLANG_GNU_LD, CLANG_CL, ARM64, ARM64_CLANG)}
CHOSEN = RUNNABLE[os.environ.get("XENOLITH_PLATFORM") or NATIVE.name]
