"""Runs the targets in tests/fuzz under libFuzzer, ASan and UBSan. `make fuzz` builds and starts it.

What each has learnt stays in TARGET-inputs in the build folder. A finding is left beside that, and
`fuzz_TARGET FILE` repeats it.
"""
import argparse
import pathlib
import subprocess
import sys
import tempfile

from fuzzing import fuzz_seeds
from support.harness import BUILD


def survives(target: str, fixtures: pathlib.Path, options: list[str]) -> bool:
    inputs = BUILD.resolve() / f"{target}-inputs"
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
    arguments, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        fixtures = pathlib.Path(folder)
        fuzz_seeds.collect_fixtures(fixtures)
        targets = arguments.target or fuzz_seeds.TARGETS
        return 0 if all([survives(target, fixtures, options) for target in targets]) else 1


if __name__ == "__main__":
    sys.exit(main())
