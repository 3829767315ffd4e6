"""What the benchmark's programs share: their common options, and lines of configuration."""
import argparse
import pathlib
import sys
from typing import Optional

RIVAL_FLAGS = "".join(f"{flag} = true\n" for flag in (
    "skip_lr", "skip_msr", "ctr_as_local", "xer_as_local", "reserved_as_local", "cr_as_local",
    "non_argument_as_local", "non_volatile_as_local",
))
FAST_INSTRUCTIONS = (
    "vmaddfp", "vnmsubfp", "vmsum3fp128", "vmsum4fp128", "vrefp", "vrsqrtefp", "vexptefp", "fres",
    "frsqrte", "vaddfp", "vsubfp", "vmaxfp", "vminfp",
)
FAST_MATH = "".join(f'vector_math.{name} = "fast"\n' for name in FAST_INSTRUCTIONS)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def optional_path(text: str) -> Optional[pathlib.Path]:
    if text and not pathlib.Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return pathlib.Path(text).resolve() if text else None


def make_parser(description: Optional[str], compares: bool) -> argparse.ArgumentParser:
    """With `compares`, it also has the options that say where both tools and the game are."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--output", type=pathlib.Path, default="build/bench", help="where to build")
    add("--compiler", default="clang++-19")
    add("--options", default="-O2 -march=x86-64-v3", help="for the compiler, in every build")
    if compares:
        add("--tool", type=optional_path, default="build/xenolith")
        add("--corpus", type=optional_path, help="the folder with PROGRAM.xex")
        add("--rival", type=optional_path, help="XenonRecomp's output, in a folder per PROGRAM")
        add("--rival-tool", type=optional_path, help="XenonRecomp")
        add("--rival-header", type=optional_path, help="its ppc_context.h")
    return parser
