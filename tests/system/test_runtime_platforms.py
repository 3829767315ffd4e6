"""A part of the runtime's other tests, again under Wine and under qemu.

Any test that uses running.py runs there in full with XENOLITH_PLATFORM set.
"""
import os
import pathlib
import sys

from harness import TestCase, run

EVERYWHERE = (
    "test_runtime_kernel.Families",
    "test_runtime_kernel.Stops.test_each_names_its_cause",
    "test_runtime_host",
    "test_concurrency.Concurrency.test_fibers_resume_in_the_middle_of_functions",
    "test_exceptions.Unwinding.test_sealed",
)


def run_tests(platform: str, *names: str, **environment: str) -> None:
    run(sys.executable, "harness.py", *names, cwd=pathlib.Path(__file__).parent,
        env={**os.environ, "XENOLITH_PLATFORM": platform, **environment})


class Platforms(TestCase):
    def test_windows(self) -> None:
        run_tests("windows", *EVERYWHERE,
                  "test_modules.Modules.test_a_module_takes_what_it_imports_with_it",
                  "test_devices.Handlers.test_each_block_gets_its_accesses",
                  "test_verify.Verify.test_finds_each_effect_of_a_planted_fault")

    def test_arm64(self) -> None:
        run_tests("arm64", *EVERYWHERE)
        run_tests("arm64", "test_runtime_kernel.Families.test_memory", QEMU_PAGESIZE="16384")
