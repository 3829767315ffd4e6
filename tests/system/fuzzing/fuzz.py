"""Runs the targets in tests/fuzz under libFuzzer, ASan and UBSan. `make fuzz` builds and starts it.

What each has learnt stays in TARGET-inputs in the build folder. A finding is left beside that, and
`fuzz_TARGET FILE` repeats it.
"""
import argparse
import pathlib
import shutil
import subprocess
import sys
import tempfile

from fuzzing import fuzz_seeds
from support.harness import BUILD


def survives(target: str, fixtures: pathlib.Path, options: list[str], afresh: bool) -> bool:
    inputs = BUILD.resolve() / f"{target}-inputs"
    if afresh:
        inputs = inputs.with_name(f"{target}-fresh-inputs")
        shutil.rmtree(inputs, ignore_errors=True)
    inputs.mkdir(exist_ok=True)
    fuzz_seeds.write(target, fixtures, inputs)
    command = [f"{inputs.parent}/fuzz_{target}", str(inputs), "-timeout=20", "-malloc_limit_mb=600",
               "-entropic_scale_per_exec_time=1",
               f"-max_len={fuzz_seeds.LARGEST_SEED}", f"-artifact_prefix={inputs.parent}/{target}-"]
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run([*command, *options], cwd=folder).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to libFuzzer.")
    parser.add_argument("--target", action="append", choices=fuzz_seeds.TARGETS)
    parser.add_argument("--afresh", action="store_true", help="start from the seeds alone")
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        fixtures = pathlib.Path(folder)
        fuzz_seeds.collect_fixtures(fixtures)
        targets = arguments.target or fuzz_seeds.TARGETS
        results = [survives(target, fixtures, options, arguments.afresh) for target in targets]
        return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
