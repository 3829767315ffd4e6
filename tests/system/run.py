"""Runs modules or single tests: run.py SUBJECT.test_NAME[.CLASS[.TEST]]...

It exits with 77, which CTest shows as "Skipped", when every one of them skipped.
"""
import argparse
import os
import sys
import unittest
from typing import Iterator, Union

from support import harness


def cases(suite: Union[unittest.TestSuite, unittest.TestCase]) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    else:
        for member in suite:
            yield from cases(member)


class Program(unittest.TestProgram):
    def runTests(self) -> None:
        if harness.part in ("quick", "extended"):
            self.test = unittest.TestSuite(
                case for case in cases(self.test)
                if harness.is_extended(case) == (harness.part == "extended"))
        super().runTests()


parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to unittest.")
parser.add_argument("--part", choices=("quick", "extended", "sanitized"),
                    help="only what `make test`, `make test-extended` or `make sanitize` runs")
arguments, others = parser.parse_known_args()
harness.part = arguments.part
os.environ.update(harness.CACHE_VARIABLES, XENOLITH_BUILD=str(harness.BUILD))
outcome = Program(module=None, argv=[sys.argv[0], *others], exit=False, verbosity=2).result
if not outcome.wasSuccessful():
    sys.exit(1)
sys.exit(77 if len(outcome.skipped) >= outcome.testsRun else 0)
