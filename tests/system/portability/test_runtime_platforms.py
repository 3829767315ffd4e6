"""A part of the runtime's other tests, again under Wine and under qemu.

Any test that uses running.py runs there in full with XENOLITH_PLATFORM set.
"""
import os
import pathlib
import sys

from support.harness import TestCase, extended, run

EVERYWHERE = (
    "runtime.test_runtime_kernel.Families",
    "runtime.test_runtime_kernel.Stops.test_each_names_its_cause",
    "runtime.test_runtime_host",
    "runtime.test_concurrency.Concurrency.test_fibers_resume_in_the_middle_of_functions",
    "translation.test_exceptions.Unwinding.test_sealed",
)


def run_tests(platform: str, *names: str, **environment: str) -> None:
    run(sys.executable, "run.py", *names, cwd=pathlib.Path(__file__).parents[1],
        env={**os.environ, "XENOLITH_PLATFORM": platform, **environment})


@extended
class Platforms(TestCase):
    def test_windows(self) -> None:
        run_tests("windows", *EVERYWHERE,
                  "runtime.test_changed_code.ChangedCode.test_sealed_with_constants_folded",
                  "output.test_modules.Modules.test_a_module_takes_what_it_imports_with_it",
                  "translation.test_devices.Handlers.test_each_block_gets_its_accesses",
                  "commands.test_verify.Verify.test_finds_each_effect_of_a_planted_fault")

    def test_arm64(self) -> None:
        run_tests("arm64", *EVERYWHERE)
        run_tests("arm64", "runtime.test_runtime_kernel.Families.test_memory",
                  QEMU_PAGESIZE="16384")
