"""Times each vector and estimate instruction, exact and fast, in a loop of its own."""
import argparse
import pathlib
import shlex
import sys

from run import FAST_INSTRUCTIONS
from toolchain import Failure, Toolchain, run

ROOT = pathlib.Path(__file__).resolve().parents[1]
DRIVERS = ROOT / "bench" / "drivers"
# The tests know how to make guest programs.
sys.path.append(str(ROOT / "tests" / "system"))

import batch  # noqa: E402
import vector_loops  # noqa: E402

FAST = "".join(f'vector_math.{name} = "fast"\n' for name in FAST_INSTRUCTIONS)


def measure(
    loops: dict[str, str], settings: str, folder: pathlib.Path, toolchain: Toolchain
) -> dict[str, float]:
    """Nanoseconds for one turn of each loop."""
    folder.mkdir(parents=True, exist_ok=True)
    program = batch.translate(folder, list(loops.values()), batch.Build(settings=settings))
    generated = folder / "generated"
    objects = toolchain.compile(
        [*generated.glob("*.cpp"), DRIVERS / "instructions.cpp"],
        [generated, DRIVERS, ROOT / "runtime" / "testing"],
    )
    run(*toolchain.link_command(objects, folder / "driver"))
    addresses = [program[f"code_{index}"] for index in range(len(loops))]
    seconds = run(folder / "driver", *addresses).split()
    return {name: float(text) * 1e9 for name, text in zip(loops, seconds)}


def print_table(exact: dict[str, float], fast: dict[str, float]) -> None:
    print(f"| {'Instruction':<20} | Exact |  Fast |\n| {'-' * 20} | ----: | ----: |")
    for name, time in exact.items():
        other = f"{fast[name]:.2f}" if name in fast else "same"
        print(f"| {name:<20} | {time:5.2f} | {other:>5} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=pathlib.Path, default="build/bench", help="where to build")
    parser.add_argument("--compiler", default="clang++-19")
    parser.add_argument("--options", default="-O2 -march=x86-64-v3", help="for the compiler")
    arguments = parser.parse_args()
    output = arguments.output.resolve() / "instructions"
    options = ["-std=c++17", *shlex.split(arguments.options)]
    toolchain = Toolchain(arguments.compiler, options, output / "objects")
    loops = vector_loops.loops()
    choices = {
        name: loop for name, loop in loops.items()
        if name.replace("vmaddcfp128", "vmaddfp") in FAST_INSTRUCTIONS
    }
    try:
        print_table(measure(loops, "", output / "exact", toolchain),
                    measure(choices, FAST, output / "fast", toolchain))
    except (AssertionError, Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    print("\nNanoseconds of CPU time, with the loop and the loads around the instruction; vand "
          f"shows what those cost. {arguments.compiler} {arguments.options}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
