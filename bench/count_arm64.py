"""Counts the instructions that each workload executes on ARM64, beside XenonRecomp's output."""
import dataclasses
import pathlib
import statistics
import sys

from run import Bench, parse_arguments
from settings import note
from timing import check_results
from toolchain import Failure, run
from workloads import WORKLOADS, Workload

SOURCES = pathlib.Path(__file__).resolve().parent / "arm64"
OPTIONS = ["-std=c++17", "-DNDEBUG", "-fno-strict-aliasing", "-O2", "--target=aarch64-linux-gnu",
           f"-I{SOURCES}"]
COLUMNS = ("exact", "rival")


def count(bench: Bench, workload: Workload, plugin: pathlib.Path) -> dict[str, int]:
    toolchain = dataclasses.replace(bench.toolchain, options=OPTIONS, libraries=["-static"])
    counts, results = {}, {}
    for column in COLUMNS:
        note(f"{workload.name}, {column}: building for ARM64")
        symbols = bench.symbols(workload)
        generated = bench.sources(workload, column, symbols)
        program = bench.link(workload, f"{column}-arm64", symbols, generated, toolchain)
        executed, _, *numbers = run("qemu-aarch64", "-cpu", "cortex-a57", "-plugin", plugin,
                                    *bench.with_input(workload, program, False)).split()
        counts[column], results[column] = int(executed), list(map(float, numbers))
    command = bench.with_input(workload, bench.build(workload, "rival"), False)
    host = {"host": list(map(float, run(*command).split()[1:]))}
    check_results(workload, host | {"exact": results["exact"]}, "host")
    try:
        check_results(workload, host | {"rival": results["rival"]}, "host")
    except Failure as error:
        note(f"{error}, so the workload is left out")
        return {}
    return counts


def main() -> int:
    arguments = parse_arguments(__doc__)
    bench = Bench(arguments)
    plugin = bench.output / "counter.so"
    shares = []
    print("| On ARM64 | XenonRecomp, millions | Ours exact | Share |\n|---|--:|--:|--:|")
    try:
        run("cc", "-O2", "-shared", "-fPIC", SOURCES / "counter.c", "-o", plugin)
        for workload in WORKLOADS:
            if arguments.workloads and workload.name not in arguments.workloads:
                continue
            missing = bench.missing_input(workload, "rival")
            if missing:
                note(f"{workload.name}, ARM64: skipped; set {missing}")
                continue
            counts = count(bench, workload, plugin)
            if not counts:
                continue
            shares.append(counts["exact"] / counts["rival"])
            print(f"| `{workload.name}` | {counts['rival'] / 1e6:.0f} | "
                  f"{counts['exact'] / 1e6:.0f} | {shares[-1]:.2f} |", flush=True)
    except (Failure, OSError) as error:
        note(f"bench: {error}")
        return 1
    if shares:
        print(f"| **Geometric mean** | | | **{statistics.geometric_mean(shares):.2f}** |")
        print(f"| **Median** | | | **{statistics.median(shares):.2f}** |")
    return 0


if __name__ == "__main__":
    sys.exit(main())
