"""Times each vector and estimate instruction, exact and fast, in a loop of its own."""
import pathlib
import shlex
import shutil
import sys

from settings import FAST_INSTRUCTIONS, FAST_MATH, make_parser, note
from toolchain import Failure, Toolchain, run

ROOT = pathlib.Path(__file__).resolve().parents[1]
DRIVERS = ROOT / "bench" / "drivers"
# The tests know how to make guest programs.
sys.path.append(str(ROOT / "tests" / "system"))

from support import batch  # noqa: E402
from support import vector_loops  # noqa: E402


def measure(
    loops: dict[str, str], settings: str, folder: pathlib.Path, toolchain: Toolchain
) -> dict[str, float]:
    """Nanoseconds for one turn of each loop."""
    folder.mkdir(parents=True, exist_ok=True)
    program = batch.translate(folder, list(loops.values()), batch.Build(settings=settings))
    generated = folder / "generated"
    testing = generated / "testing"  # Its headers look for the generated ones a folder up
    shutil.copytree(ROOT / "runtime" / "testing", testing, dirs_exist_ok=True)
    objects = toolchain.compile(
        [*generated.glob("*.cpp"), DRIVERS / "instructions.cpp"],
        [generated, DRIVERS, testing],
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
    arguments = make_parser(__doc__, compares=False).parse_args()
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
                    measure(choices, FAST_MATH, output / "fast", toolchain))
    except (AssertionError, Failure, OSError) as error:
        note(f"bench: {error}")
        return 1
    print("\nNanoseconds of CPU time, with the loop and the loads around the instruction; vand "
          f"shows what those cost. {arguments.compiler} {arguments.options}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
