"""Random switches, on qemu and in each kind of build.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more programs. A round has 100 functions.
"""
import random

from support import differential, random_switches
from support.analysis import Analysis
from support.harness import TestCase
from support.samples import ROUNDS, SEED
from support.snippets import FLAGS, SEALED

ROUNDS_IN_ONE_PROGRAM = 5


class Switches(TestCase):
    def compare(self, sample: random_switches.Sample, builds: dict[str, str]) -> None:
        expected = differential.on_qemu(sample.program)
        self.assertEqual(len(expected), len(sample.sources))
        for name, settings in builds.items():
            found, stop = differential.on_xenolith(sample.program, settings, "-O0")
            for index, source in enumerate(sample.sources):
                self.assertEqual(found[index:index + 1], [expected[index]],
                                 f"{name}: {stop}\n{source}")
            self.assertEqual(stop, "")

    def test_results_agree_with_qemu(self) -> None:
        for done in range(0, ROUNDS, ROUNDS_IN_ONE_PROGRAM):
            rounds = min(ROUNDS - done, ROUNDS_IN_ONE_PROGRAM)
            sample = random_switches.build(
                self.folder, random.Random(f"{SEED} {done}"), 58 * rounds, 3 * rounds)
            self.compare(sample, differential.BUILDS)

    def test_wrong_hints_change_no_result(self) -> None:
        for done in range(ROUNDS):
            sampler = random.Random(f"{SEED} hints {done}")
            sample = random_switches.build(self.folder, sampler, 16, 1)
            build = sampler.choice([SEALED, "", FLAGS]) if done else SEALED
            self.compare(sample, {build: f"{build}\n{random_switches.hints(sampler, sample)}"})

    def test_the_forms_of_compilers_are_all_read(self) -> None:
        forms = [form for form in random_switches.READABLE_FORMS if form != "records"]
        sample = random_switches.build(self.folder, random.Random(SEED), 300 * ROUNDS, 0, forms)
        analysis = Analysis(sample.program.path)
        unread = [hex(address) for address, kind in analysis.branches.items() if kind != "switch"]
        self.assertEqual(unread, [])
        self.assertGreaterEqual(len(analysis.tables), 300 * ROUNDS)
