"""Integer, memory and system behaviour that recompilers get wrong or that qemu cannot show.

Expected values are from the architecture manual, except where docs/reference/instructions.md says
otherwise.
"""
from support import batch, guest, harness
from support.batch import Example, State
from support.harness import run, xenolith
from support.instruction_table import Flag, describe, rows

ONES = 2**64 - 1
CARRY, OVERFLOWED = 0x20000000, 0xC0000000
DATA = 0x10000
FILLED = {DATA: b"\xff" * 0x100}
NESTED_LOCK = ("mfmsr r3\nmtmsrd r13,1\nmfmsr r4\nmtmsr r13\nmtmsr r4\nmfmsr r5\nmtmsrd r3,1\n"
               "mtmsrd r3,1\nmfmsr r6")
READ_CLOCK = "mfspr r3,269\nmfspr r4,268\n.long 0x7CAC42E6\nblr"  # The third is mftb r5
STREAM_HINT = "dststt r3,r4,1"


def example(code: str, start: dict[str, int], **end: int) -> Example:
    return Example(code, f"{code}\nblr", State(start), State(end))


def cleared(code: str, first: int, size: int) -> Example:
    after = (b"\xff" * first + bytes(size)).ljust(0x100, b"\xff")
    start = State({"r3": DATA + 0x47}, FILLED)
    return Example(code, f"{code}\nblr", start, State({}, {DATA: after}))


def accessing(code: str, start: State, end: State) -> Example:
    return Example(code, f"{code}\nblr", start, end)


class IntegerFaultsTest(harness.TestCase):
    def check(self, *examples: Example, settings: str = "") -> None:
        batch.check(self.folder, examples, batch.Build(settings=settings))

    def test_an_undecodable_word_fails_the_translation(self) -> None:
        program = guest.elf(self.folder, "_start: li r3,1\nbad: .long 0x7C0007FE\nblr")
        result = xenolith("codegen", program.path, "-o", self.folder / "out", status=1)
        self.assertIn(f"{program['bad']:08X}", result.stderr)

    def test_vmx128_wins_over_other_dialects(self) -> None:
        # Other processors give primary opcode 4 to paired singles or to signal processing.
        self.assertEqual(describe([0x106020C3, 0x10642810]),
                         [("LVX128", "lvx128 v3,0,r4"), ("VSLDOI128", "vsldoi128 v3,v4,v5,0")])

    def test_record_forms_and_condition_logic(self) -> None:
        ones, halves = 0x3F800000 * sum(1 << i for i in range(0, 128, 32)), 2**128 // 0xFFFF
        self.check(
            example("clrldi. r3,r4,32", {"r4": 0, "xer": 1 << 31}, cr=0x30000000),
            example("creqv 2,2,2", {}, cr=0x20000000),
            example("vcmpgtuh. v1,v2,v3", {"v2": halves}, cr=0x80),
            example("vcmpgtuh. v1,v2,v3", {"v3": halves}, cr=0x20),
            example("vcmpgtuh. v1,v2,v3", {"v2": 1, "cr": 0xF0}, cr=0),
            example("vcmpbfp. v1,v2,v3", {"v2": 0xC0000000, "v3": ones}, cr=0, v1=0x40000000),
            example("vcmpbfp. v1,v2,v3", {"v3": ones}, cr=0x20),
        )

    def test_results_are_wide_and_flags_are_narrow(self) -> None:
        self.check(
            example("addic. r3,r4,1", {"r4": 0xFFFFFFFF}, r3=1 << 32, xer=CARRY, cr=0x20000000),
            example("mullw r3,r4,r4", {"r4": 0x10000}, r3=1 << 32),
            example("bdnz 1f\nli r3,7\n1:", {"ctr": 0x100000001}, r3=7, ctr=1 << 32),
            example("mulhw r3,r4,r5", {"r4": ONES, "r5": 1}, r3=ONES),
        )

    def test_rotates_and_shifts(self) -> None:
        self.check(
            example("rlwinm r3,r4,0,31,29", {"r4": 7}, r3=0x700000005),
            example("rlwimi r3,r4,0,31,0", {"r4": 0x80000001}, r3=0x8000000180000001),
            example("sraw r3,r4,r5", {"r4": 0x80000000, "r5": 32}, r3=ONES, xer=CARRY),
            *(example("slw r3,r4,r5", {"r4": 5, "r5": count}, r3=result)
              for count, result in [(32, 0), (63, 0), (64, 5)]),
            example("rotlw r3,r4,r5", {"r4": 0x80000001}, r3=0x80000001),
            example("rotld r3,r4,r5", {"r4": ONES - 2}, r3=ONES - 2),
        )

    def test_division_never_faults(self) -> None:
        undefined = [(name, 5, 0) for name in ("divw", "divwu", "divd", "divdu")]
        undefined += [("divw", 1 << 31, ONES), ("divd", 1 << 63, ONES)]
        self.check(
            *(example(f"{name}{form} r3,r4,r5", {"r3": 9, "r4": left, "r5": right}, r3=0, xer=xer)
              for name, left, right in undefined for form, xer in [("", 0), ("o", OVERFLOWED)]),
            example("divw r3,r4,r5", {"r4": 6, "r5": ONES - 1}, r3=0xFFFFFFFD),
        )

    def test_addresses_wrap_at_32_bits(self) -> None:
        word = bytes.fromhex("12345678")
        self.check(
            accessing("lwz r3,-4(0)", State({"r0": 8}, {0xFFFFFFFC: word}),
                      State({"r3": 0x12345678})),
            accessing("lwarx r3,r4,r5", State({"r4": 0xFFFFFFF0, "r5": 0x10010}, {DATA: word}),
                      State({"r3": 0x12345678})),
            accessing("stwu r1,-96(r1)\nlwz r3,0(r1)\naddi r1,r1,96", State({"r1": DATA + 96}),
                      State({"r3": DATA + 96})),
            accessing("lwzu r3,8(r4)", State({"r4": 0xFFFFFFFC}, {4: word}),
                      State({"r3": 0x12345678, "r4": 0x100000004})),
        )

    def test_less_common_branches(self) -> None:
        skipping = "bdnzf 4*cr6+lt,1f\nli r3,7\n1:"
        self.check(
            example("mflr r5\nlis r3,1f@ha\naddi r3,r3,1f@l\nmtlr r3\nblrl\naddi r4,r4,1\n"
                    "mtlr r5\nblr\n1: li r4,10", {}, r4=11),
            example("lis r3,1f@ha\naddi r3,r3,1f@l\nori r3,r3,3\nmtctr r3\nbctr\n1: li r4,10", {},
                    r4=10),
            example(skipping, {"ctr": 2, "cr": 0x20}, r3=0),
            example(skipping, {"ctr": 2, "cr": 0x80}, r3=7),
        )

    def test_dcbz_clears_what_the_setting_says(self) -> None:
        for size, first in [(128, 0), (32, 0x40)]:
            with self.subTest(size):
                self.check(cleared("dcbzl 0,r3", 0, 128), cleared("dcbz 0,r3", first, size),
                           settings=f"dcbz_size = {size}")

    def test_stream_hints_do_nothing(self) -> None:
        self.check(example(STREAM_HINT, {"r3": 5, "r4": 6}, r3=5, r4=6, traps=0))

    def test_a_trap_is_conditional_and_resumes(self) -> None:
        self.check(
            example("twllei r5,0\nli r3,7", {"r5": 1 << 32}, traps=1, r3=7),
            example("twllei r5,0\nli r3,7", {"r5": 1}, traps=0, r3=7),
            example("twlgei r6,-1", {"r6": 0xFFFFFFFF}, traps=1),
            example("twlgei r6,-1", {"r6": 0xFFFFFFFE}, traps=0),
            example("twi 31,r0,20\ntwi 31,r0,22\nli r3,7", {}, traps=2, r3=7),
        )

    def test_a_store_needs_its_reservation(self) -> None:
        start = {"r4": DATA, "r5": DATA + 128, "r6": DATA + 64, "r7": DATA + 12}
        self.check(
            example("stwcx. r4,0,r4", start, cr=0),
            example("lwarx r3,0,r4\nstwcx. r3,0,r5", start, cr=0),
            example("lwarx r3,0,r4\nstwcx. r3,0,r4", start, cr=0x20000000),
            # As in the console findings: anywhere in the line, and at either size.
            accessing("ldarx r3,0,r6\nstwcx. r7,0,r7", State(start, FILLED),
                      State({"cr": 0x20000000}, {DATA + 8: bytes.fromhex("ffffffff0001000cff")})),
            example("ldarx r3,0,r4\nstdcx. r3,0,r4\nstdcx. r3,0,r4", start, cr=0),
        )

    def test_the_msr_tells_whether_the_lock_is_held(self) -> None:
        self.check(example(NESTED_LOCK, {}, r3=0x8000, r4=0, r5=0, r6=0x8000))
        self.check(example(NESTED_LOCK, {}, r3=0x8000, r4=0x8000, r5=0x8000),
                   settings="skip_msr = true")

    def test_threads_the_clock_and_privileged_instructions(self) -> None:
        repeat = "mtctr r4\n1: {}\nbdnz 1b\nblr".format
        privileged = [row.match for row in rows().values() if row.flags & Flag.CALLS_HOST]
        batch.translate(self.folder, [
            repeat("lwarx r5,0,r3\naddi r5,r5,1\nstwcx. r5,0,r3\nbne 1b"),
            repeat("mfmsr r9\nmtmsrd r13,1\nlwz r5,0(r3)\naddi r5,r5,1\nstw r5,0(r3)\nmtmsrd r9,1"),
            READ_CLOCK,
            *((word, 0x4E800020) for word in privileged),
            "mfspr r3,287\naddi r3,r3,1\nblr",
        ], batch.Build())
        host = batch.Build().link(self.folder, batch.HOSTS / "system_instructions.cpp")
        self.assertEqual(run(*host).stdout.splitlines(), [
            "counted 400000", "counted 400000", "the time base is between the two readings",
            *(f"handled {word:08x}" for word in [*privileged, 0x7C7F42A6]), "r3 is 42",
        ])
