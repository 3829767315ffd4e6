"""Random switches, on qemu and in each kind of build.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more programs. A round has 100 functions.
"""
import random

from support import differential, guest, random_switches
from support.analysis import Analysis
from support.harness import TestCase
from support.running import configure
from support.samples import ROUNDS, SEED
from support.snippets import FLAGS, SEALED, address_of
from translation.test_stubs import generated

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

    def test_a_switch_in_a_loop_keeps_to_its_table(self) -> None:
        """However many cases lead back to it, and whatever part of it is done before the loop."""
        cases = range(64)
        forms = {
            "masked": "next: lbzu r4,1(r3); rlwinm r4,r4,2,24,29; lwzx r4,r9,r4",
            "hoisted": "cmplwi cr7,r3,63; slwi r8,r3,2; add r8,r8,r9; "
                       "next: bgt cr7,done; lwz r4,0(r8)",
        }
        for name, form in forms.items():
            program = guest.xex(self.folder, f"""
                _start: stwu r1,-96(r1); {address_of("r9", "table")}
                {form}; add r4,r4,r9; mtctr r4; bctr
                {"".join(f"case_{n}: cmpwi r5,{n}; bne next; bgt next; b done; " for n in cases)}
                addi r5,r5,1
                done: addi r1,r1,96; blr
                .section .rodata; table: {"; ".join(f".long case_{n} - table" for n in cases)}""")
            source = generated(configure(program.path, SEALED))
            self.assertEqual(source.count("\tcase "), len(cases), name)
