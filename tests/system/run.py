"""usage: run.py SUBJECT.test_NAME[.CLASS[.TEST]]...

Runs modules or single tests. It exits with 77, which CTest shows as "Skipped", when every one of
them skipped.
"""
import sys
import unittest

outcome = unittest.main(module=None, exit=False, verbosity=2).result
if not outcome.wasSuccessful():
    sys.exit(1)
sys.exit(77 if len(outcome.skipped) >= outcome.testsRun else 0)
