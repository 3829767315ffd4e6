"""Random programs of many blocks and functions, on qemu and in each kind of build.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more programs.
"""
from support import batch, harness, qemu, random_programs
from support.samples import ROUNDS, SEED, Sampler
from support.snippets import FLAGS, SEALED

PROGRAMS = 20 * ROUNDS
STATES_FOR_EACH_PROGRAM = 12
RESULTS = ["r1", "r3", "f1"]
EVERYTHING = ["r1", "r12", "r26", "r27", "cr", "xer", "ctr"] + [
    f"{file}{number}" for file in "rfv" for number in random_programs.WORKING[file]
]


class QemuProgramsTest(harness.TestCase):
    def compare(self, build: batch.Build, registers: list[str]) -> None:
        sampler = Sampler(f"{SEED} {self.id()}")
        programs = [random_programs.program(sampler, number) for number in range(PROGRAMS)]
        cases = [
            batch.Case(code, random_programs.start(sampler), registers,
                       {qemu.WINDOW: qemu.WINDOW_SIZE})
            for code in programs for _ in range(STATES_FOR_EACH_PROGRAM)
        ]
        codes = [random_programs.LADDERS, *programs]
        expected = qemu.Oracle(self.folder / "qemu", codes).run(cases)
        found = batch.Batch(self.folder / "ours", codes, build).run(list(map(qemu.as_run, cases)))
        wrong = {
            programs.index(str(case.code)): "; ".join(batch.differences(ours, theirs))
            for case, ours, theirs in zip(cases, found, expected) if ours != theirs
        }
        if wrong:
            first = min(wrong, key=lambda index: len(programs[index]))
            self.fail(f"programs {[*wrong]} differ; {wrong[first]}, after\n{programs[first]}")

    def test_open(self) -> None:
        self.compare(batch.Build(), EVERYTHING)

    def test_open_with_all_flags(self) -> None:
        self.compare(batch.Build(settings=FLAGS), RESULTS)

    def test_sealed(self) -> None:
        self.compare(batch.Build(settings=SEALED), RESULTS)

    def test_sealed_as_c_with_gcc(self) -> None:
        self.compare(batch.Build(batch.GCC, language="c", settings=SEALED), RESULTS)

    def test_for_development(self) -> None:
        self.compare(batch.Build(batch.GCC, ["-O0"], "c", options=["--development"]), EVERYTHING)

    def test_without_passes(self) -> None:
        self.compare(batch.Build(flags=("-O1",), options=["--passes=none"]), EVERYTHING)
