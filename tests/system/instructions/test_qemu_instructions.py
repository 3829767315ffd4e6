"""Every instruction that qemu knows, on the same states there and in generated code.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more cases.
"""
import struct

from instructions import test_integer_faults as integer_tests
from instructions import test_vector_unit as vector_tests
from support import batch, harness, qemu
from support.console_differences import reconcile
from support.instruction_cases import cases_for, words_for
from support.instruction_table import Family, Flag, Row, describe, rows
from support.samples import ROUNDS, SEED, Sampler

STATES_FOR_EACH_WORD = 10

UNKNOWN_TO_QEMU = {"LVLX", "LVLXL", "LVRX", "LVRXL", "STVLX", "STVLXL", "STVRX", "STVRXL", "DSTSTT"}
NOT_COMPARABLE = {"MFMSR", "MTMSR", "MTMSRD", "MFTB"}


def is_compared(row: Row) -> bool:
    return not (row.is_vmx128 or row.flags & Flag.CALLS_HOST
                or row.name in UNKNOWN_TO_QEMU | NOT_COMPARABLE)


class QemuInstructionsTest(harness.TestCase):
    def compare(self, *families: Family) -> None:
        sampler = Sampler(SEED)
        chosen = [row for row in rows().values() if row.family in families and is_compared(row)]
        words = words_for(chosen, sampler, ROUNDS)
        self.assertEqual({row.name for row, _ in words}, {row.name for row in chosen})
        origins, cases = zip(*(
            ((row, word), case) for row, word in words
            for case in cases_for(row, word, sampler, STATES_FOR_EACH_WORD)
        ))
        expected = qemu.Oracle(self.folder / "qemu", [case.code for case in cases]).run(cases)
        build = batch.Build(flags=("-O1", *batch.V3))
        found = batch.run_cases(self.folder / "ours", list(map(qemu.as_run, cases)), build)
        wrong = {}
        for (row, word), case, ours, theirs in zip(origins, cases, found, expected):
            if ours != theirs and ours != (right := reconcile(row, word, case.start, ours, theirs)):
                wrong[row.name] = (word, case.start, batch.differences(ours, right))
        texts = describe(word for word, _, _ in wrong.values())
        if wrong:
            self.fail("".join(
                f"\n{text}: {'; '.join(differences)}; from "
                + " ".join(f"{name}={value:x}" for name, value in start.registers.items())
                for (_, text), (_, start, differences) in zip(texts, wrong.values())
            ))

    def test_every_other_row_is_run_elsewhere(self) -> None:
        codes = [example.code for example in vector_tests.examples()]
        codes += [code for name in vector_tests.VMX128.keys() - vector_tests.WITHOUT_TWIN
                  for code in vector_tests.twins(name, 1, 2, 3)]
        codes += [integer_tests.NESTED_LOCK, integer_tests.READ_CLOCK, integer_tests.STREAM_HINT]
        image = qemu.machine_code(batch.assemble(self.folder, list(dict.fromkeys(codes))))
        run = describe(word for word, in struct.iter_unpack(">I", image.read_bytes()))
        others = {row.name for row in rows().values()
                  if not is_compared(row) and not row.flags & Flag.CALLS_HOST}
        self.assertEqual(others - {name for name, _ in run}, set())

    def test_integer(self) -> None:
        self.compare(Family.INTEGER, Family.CONDITION)

    def test_memory_and_system(self) -> None:
        self.compare(Family.MEMORY, Family.SYSTEM)

    def test_branches_and_traps(self) -> None:
        self.compare(Family.BRANCH, Family.TRAP)

    def test_float(self) -> None:
        self.compare(Family.FLOAT)

    def test_vector(self) -> None:
        self.compare(Family.VECTOR)
