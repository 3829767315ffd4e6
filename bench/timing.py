"""Times the builds of one workload side by side, and compares their results."""
import math
import mmap
import pathlib
import shutil
import tempfile
from typing import Mapping, Sequence

from settings import note
from toolchain import Failure, run
from workloads import Workload

Command = Sequence[object]


def scattered_copy(program: object, folder: str) -> pathlib.Path:
    """Where a program's pages lie in physical memory can halve its speed, in every run of that
    file. A copy that is written page by page lies elsewhere, as long as the earlier ones exist."""
    copy = pathlib.Path(tempfile.mkdtemp(dir=folder), "program")
    with open(str(program), "rb") as source, open(copy, "wb", buffering=0) as target:
        shutil.copyfileobj(source, target, mmap.PAGESIZE)
    copy.chmod(0o700)
    return copy


def time_in_turns(
    workload: Workload, commands: Mapping[str, Command], runs: int, rival: str = "rival"
) -> dict[str, float]:
    """Taking turns spreads whatever else the machine is doing over all columns."""
    times = dict.fromkeys(commands, math.inf)
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(runs):
            for column, (program, *arguments) in commands.items():
                copy = scattered_copy(program, folder)
                seconds, *results[column] = map(float, run(copy, *arguments).split())
                times[column] = min(times[column], seconds)
    check_results(workload, results, "native" if "native" in results else rival)
    return times


def check_results(workload: Workload, results: dict[str, list[float]], reference: str) -> None:
    expected = results.pop(reference, None)
    for column, actual in results.items():
        where = f"{workload.name}, {column}"
        if expected is None:
            note(f"{where}: results not checked, for lack of a native build or the rival")
            continue
        errors = [abs(left - right) for left, right in zip(actual, expected)]
        worst = max(errors, key=lambda error: math.inf if math.isnan(error) else error, default=0)
        if len(actual) != len(expected) or not worst <= workload.tolerance:
            raise Failure(f"{where}: {len(actual)} results differ from the {len(expected)} "
                          f"{reference} ones by up to {worst:g}; {workload.tolerance:g} is allowed")
        note(f"{where}: {len(actual)} results within {worst:.2g} of {reference}")
