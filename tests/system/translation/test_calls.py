"""Control flow and calls that leave the calling convention, in every kind of build.

The expected values follow from the architecture: each routine is short enough to work by hand.
"""
import struct

from support import batch
from support.batch import Build, Example, State
from support.harness import TestCase
from support.samples import double_bits
from support.snippets import FLAGS, PADDING, SEALED, address_of, framed, through_ctr, through_memory

DATA = 0x10001000


def gives(name: str, code: str, result: int, **start: int) -> Example:
    return Example(name, code, State(start), State({"r3": result}))


CONVENTIONS = [
    gives("a funclet gets its parent's frame in r12",
          framed("mr r31,r1; li r4,42; stw r4,80(r31); addi r12,r31,256; bl 1f; lwz r3,84(r31)",
                 (31,))
          + "; 1: addi r31,r12,-256; lwz r4,80(r31); addi r4,r4,1; stw r4,84(r31); blr", 43),
    gives("r12 reaches an indirect target",
          framed("li r12,6; " + through_ctr("1f")) + "; 1: addi r3,r12,1; blr", 7),
    gives("a saved register reaches an indirect target through another function",
          framed("li r30,8; bl 1f", (30,)) + "; 1: " + framed(through_ctr("2f"))
          + "; 2: addi r3,r30,1; blr", 9),
    *(gives("a piece shares a saved register and a condition",
            framed("bl 1f; cmpwi r4,0; bnel 2f", (30,))
            + "; 1: li r30,5; cmpwi cr6,r3,0; b 2f; nop; 2: beqlr cr6; mr r3,r30; blr",
            result, r3=argument) for argument, result in ((1, 5), (0, 0))),
    gives("a frame is popped through r11 after a callee has restored only the low word of r31",
          framed("bl 1f; addi r3,r3,1", (31,)) + "; 1: stwu r1,-32(r1); mflr r0; stw r0,36(r1); "
          "stw r31,28(r1); mr r31,r1; bl 2f; addi r11,r31,32; lwz r0,4(r11); mtlr r0; "
          "lwz r31,-4(r11); mr r1,r11; blr; 2: stw r31,-4(r1); li r31,0; li r3,4; "
          "lwz r31,-4(r1); blr", 5),
    gives("a leaf leaves r7 alone",
          framed("li r7,9; bl 1f; add r3,r3,r7") + f"; 1: {PADDING} li r3,1; blr", 10),
    *(gives("a conditional write keeps the earlier value",
            framed("li r7,9; bl 1f; mr r3,r7") + f"; 1: {PADDING} cmpwi r3,0; beqlr; li r7,4; blr",
            result, r3=argument) for argument, result in ((0, 9), (1, 4))),
    *(gives("a conditional write keeps the earlier result",
            framed("li r3,9; bl 1f") + f"; 1: {PADDING} cmpwi r4,0; beqlr; li r3,4; blr",
            result, r4=argument) for argument, result in ((0, 9), (1, 4))),
    gives("results in r5, r11, CTR, the carry and cr7 pass through a caller",
          framed("bl 1f; mfctr r3; add r3,r3,r5; adde r3,r3,r11; bgt cr7,3f; li r3,0; 3: nop")
          + "; 1: " + framed("bl 2f") + f"; 2: {PADDING} li r5,100; li r11,20; li r0,3; mtctr r0; "
          "li r0,-1; addic r0,r0,1; cmpwi cr7,r5,0; blr", 124),
    gives("a saved vector register is an argument",
          framed("vspltisw v20,7; bl 1f; lwz r3,0(r4)") + f"; 1: {PADDING} stvx v20,0,r4; blr",
          7, r4=DATA),
    gives("a callee's saves leave its caller's values",
          framed("li r31,1; li r30,2; bl 1f; add r3,r3,r31; add r3,r3,r30", (30, 31))
          + "; 1: " + framed("li r31,10; li r30,20; bl 2f; add r3,r3,r31", (30, 31))
          + f"; 2: {PADDING} mr r3,r30; blr", 33),
    gives("a restored register is read",
          framed("li r31,5; bl 1f", (31,))
          + "; 1: std r31,-16(r1); li r31,7; mr r3,r31; ld r31,-16(r1); add r3,r3,r31; blr", 12),
    gives("a save slot is read by its address",
          framed("li r31,5; bl 1f", (31,)) + "; 1: "
          + framed("std r31,80(r1); li r31,1; addi r3,r1,80; bl 2f; add r3,r3,r31; ld r31,80(r1)")
          + f"; 2: {PADDING} ld r3,0(r3); blr", 6),
    gives("a save slot is overwritten",
          framed("li r31,5; bl 1f; mr r3,r31", (31,))
          + "; 1: std r31,-16(r1); li r31,7; stw r31,-12(r1); ld r31,-16(r1); blr", 7),
    gives("a word-sized save loses the upper word",
          framed("li r31,-1; bl 1f; srdi r3,r31,32", (31,))
          + "; 1: stw r31,-16(r1); li r31,7; lwz r31,-16(r1); blr", 0),
    gives("a piece does its caller's epilogue",
          framed("li r31,3; bl 1f; add r3,r3,r31; cmpwi r4,0; bnel 2f", (31,))
          + "; 1: mflr r12; stw r12,-8(r1); std r31,-16(r1); stwu r1,-96(r1); li r31,4; b 2f; nop"
          "; 2: mr r3,r31; addi r1,r1,96; lwz r12,-8(r1); mtlr r12; ld r31,-16(r1); blr", 7),
    gives("a frame of run-time size",
          framed("li r31,3; bl 1f; add r3,r3,r31", (31,))
          + "; 1: std r31,-16(r1); stwu r1,-32(r1); lwz r0,0(r1); stwux r0,r1,r4; li r31,4; "
          "mr r3,r31; lwz r1,0(r1); ld r31,-16(r1); blr", 7, r4=2**64 - 4096),
    gives("one callee's result in r6 is the next, indirect one's argument",
          framed("bl 1f; " + through_ctr("2f"))
          + f"; 1: {PADDING} li r6,4; blr; 2: addi r3,r6,1; blr", 5),
    gives("an indirect target saves a register and also reads it",
          framed("li r30,8; " + through_ctr("1f"), (30,)) + "; 1: "
          + framed("cmpwi r3,0; beq 2f; li r30,1; 2: mr r3,r30", (30,)), 8),
    gives("a short function with a loop is copied into a loop",
          framed("li r31,3; 1: bl 2f; addic. r31,r31,-1; bne 1b", (31,))
          + "; 2: li r4,2; 3: addi r3,r3,5; addic. r4,r4,-1; beqlr; b 3b", 30),
    gives("what one call leaves in r6 outlives an indirect call in the next",
          framed("li r6,1; bl 1f; bl 1f") + "; 1: "
          + framed(through_ctr("2f") + "; mr r3,r6; li r6,7") + "; 2: blr", 7),
    gives("a saved register reaches an indirect target past functions that use it for themselves",
          framed("li r30,8; bl 1f", (30,)) + "; 1: " + framed("bl 3f; " + through_ctr("2f"))
          + "; 2: add r3,r3,r30; blr; 3: " + framed("li r30,1; " + through_ctr("2b"), (30,)), 9),
    gives("more arguments than travel by value",
          framed("; ".join(f"li r{n},{1 << n}" for n in range(3, 13)) + "; bl 1f")
          + f"; 1: {PADDING}" + "; ".join(f"add r3,r3,r{n}" for n in range(4, 13)) + "; blr", 8184),
]

LINK_REGISTER = [
    gives("bl to the next instruction gives its address",
          framed("bl 1f; 1: mflr r3; lis r4,1b@h; ori r4,r4,1b@l; subf r3,r4,r3; clrldi r3,r3,32"),
          0),
    gives("a callee identifies its caller",
          framed("bl 2f; 1: lis r4,1b@h; ori r4,r4,1b@l; subf r3,r4,r3; clrldi r3,r3,32")
          + "; 2: mflr r3; blr", 0),
    gives("a stack walk finds return addresses",
          framed("bl 2f; 1: lis r4,1b@h; ori r4,r4,1b@l; subf r3,r4,r3; clrldi r3,r3,32")
          + "; 2: " + framed("bl 3f") + "; 3: lwz r3,0(r1); lwz r3,-8(r3); blr", 0),
    *(gives("a callee reads its caller's saved return address",
            framed("bl 2f; 1: lis r4,1b@h; ori r4,r4,1b@l; subf r3,r4,r3; clrldi r3,r3,32")
            + "; 2: " + framed(f"{before}; bl 3f") + f"; 3: {PADDING} {load}; blr", 0)
      for before, load in (("addi r3,r1,248", "lwz r3,0(r3)"), ("nop", "lwz r3,248(r1)"),
                           ("addi r12,r1,256", "lwz r3,-8(r12)"),
                           ("nop", "lwzx r3,0,r1; lwz r3,-8(r3)"))),
    gives("blrl calls the old LR",
          framed("lis r3,1f@ha; addi r3,r3,1f@l; mtlr r3; blrl; addi r3,r3,1")
          + "; 1: li r3,4; blr", 5),
    *(gives("blrl to a piece that changes r30, or to a function that lends it to a callee",
            framed("li r30,7; lis r4,1f@ha; addi r4,r4,1f@l; cmpwi r3,0; beq 4f; lis r4,2f@ha; "
                   "addi r4,r4,2f@l; 4: mtlr r4; blrl; add r3,r3,r30", (30,))
            + "; 1: li r3,100; addi r30,r30,1; blr; 2: " + framed("li r30,20; bl 3f", (30,))
            + f"; 3: {PADDING} mr r3,r30; blr", result, r3=argument)
      for argument, result in ((0, 108), (1, 27))),
    gives("LR waits in r31 across a call",
          framed("bl 1f; addi r3,r3,1", (31,)) + "; 1: mflr r31; bl 2f; mtlr r31; blr"
          + f"; 2: {PADDING} li r3,4; blr", 5),
    gives("blr leads to another function",
          "mflr r6; lis r5,1f@ha; addi r5,r5,1f@l; mtlr r5; blr; 1: li r3,8; mtlr r6; blr", 8),
    gives("blr leads to an unknown label, which returns",
          framed("bl 2f; addi r3,r3,1") + f"; 2: mflr r6; {through_memory('1f')}; {PADDING} "
          "mtlr r5; blr; 1: li r3,8; mtlr r6; blr", 9),
    gives("blr leads to an unknown label with the frame open",
          framed(f"li r31,4; {through_memory('1f')}; mtlr r5; blr; li r31,9; 1: addi r3,r31,1",
                 (31,)), 5),
    *(gives("one blr is a return or a jump",
            f"mflr r6; cmpwi r3,0; beq 2f; {address_of('r5', '1f')}; mtlr r5; 2: blr; "
            "1: li r3,8; mtlr r6; blr", result, r3=argument)
      for argument, result in ((0, 0), (1, 8))),
    gives("a callee returns to a label of its caller",
          framed(f"{address_of('r5', '1f')}; bl 2f; li r3,1; b 3f; 1: addi r3,r3,2; 3: nop")
          + "; 2: mtlr r5; blr", 2),
    gives("a callee skips the instruction after each call",
          framed("bl 1f; li r3,9; bl 2f; addi r3,r3,1") + "; 2: "
          + framed("bl 1f; li r3,9; addi r3,r3,10") + "; 1: mflr r5; addi r5,r5,4; mtlr r5; blr",
          11),
    gives("a tail call is given a label to return to",
          f"mflr r6; {address_of('r5', '1f')}; mtlr r5; b 2f; 1: addi r3,r3,1; mtlr r6; blr; "
          + framed("bl 2f") + f"; 2: {PADDING} li r3,4; blr", 5),
    gives("a callee returns for its caller",
          "mflr r5; bl 1f; li r3,0; mtlr r5; blr; 1: li r3,1; mtlr r5; blr", 1),
    gives("bctr ignores the low bits of a label's address",
          "li r3,2; " + through_ctr("(1f+3)", "bctr") + "; li r3,0; 1: addi r3,r3,1; blr", 3),
    *(gives("a conditional call sets LR either way",
            framed("cmpwi r3,0; beql 2f; 1: mflr r5; lis r4,1b@h; ori r4,r4,1b@l; subf r4,r4,r5; "
                   "add r3,r3,r4; clrldi r3,r3,32") + "; 2: li r3,6; blr",
            result, r3=argument) for argument, result in ((0, 6), (1, 1))),
]

TAIL_CALLS = [
    gives("two functions hand over to each other twenty million times",
          framed("bl 1f; bl 2f") + "; 1: addi r3,r3,1; addic. r4,r4,-1; blelr; b 2f"
          "; 2: add r3,r3,r5; b 1b", 20_000_001, r4=20_000_000, r5=0),
    gives("so do two that go through CTR",
          "1: addi r3,r3,1; addic. r4,r4,-1; blelr; " + through_ctr("2f", "bctr")
          + "; 2: lwz r11,0(r5); add r11,r11,r6; stw r11,4(r5); lis r11,1b@ha; addi r11,r11,1b@l; "
          "stw r11,8(r5); lwz r11,8(r5); mtctr r11; bctr", 5_000_000, r4=5_000_000, r5=DATA),
]

# Half of the smallest normal single: a scalar operation keeps it, and a vector one flushes it.
DENORMAL = 0x00400000
MODES = [
    Example(
        "scalar and vector arithmetic alternate, across calls and in a loop",
        framed("li r5,3; mtctr r5; lfs f2,0(r4); lvx v2,0,r4; 3: fadds f3,f2,f2; bl 1f; "
               "fadds f4,f2,f3; vaddfp v4,v2,v2; bl 2f; bdnz 3b; "
               "stfs f4,32(r4); stfs f5,36(r4); li r5,16; vor v3,v3,v4; stvx v3,r4,r5")
        + f"; 1: {PADDING} vaddfp v3,v2,v2; blr; 2: {PADDING} fadds f5,f2,f2; blr",
        State({"r4": DATA}, {DATA: DENORMAL.to_bytes(4, "big") * 8}),
        State({}, {DATA + 16: bytes(16) + struct.pack(">II", 3 * DENORMAL, 2 * DENORMAL)})),
    Example(
        "a callee changes the rounding mode between two equal divisions",
        framed("fdiv f3,f1,f2; bl 1f; fdiv f4,f1,f2; mtfsfi 7,0; stfd f4,8(r4); stfd f3,0(r4)")
        + f"; 1: {PADDING} mtfsfi 7,2; blr",
        State({"r4": DATA, "f1": double_bits(1), "f2": double_bits(3)}),
        State({}, {DATA: struct.pack(">QQ", 0x3FD5555555555555, 0x3FD5555555555556)})),
    Example(
        "a caller reads the status that its callee's 0 / 0 leaves",
        framed("bl 1f; mffs f0; stfd f0,0(r4)") + f"; 1: {PADDING} fdiv f1,f1,f1; blr",
        State({"r4": DATA}), State({}, {DATA + 4: bytes.fromhex("A0211000")})),
    Example(
        "the bits that later processors use in mtfsfi, mffs and mtfsf are ignored",
        ".long 0xFF81110C, 0xFC171C8E, 0xFFFE2D8E; stfd f0,0(r4); mffs f0; stfd f0,8(r4); blr",
        State({"r4": DATA}), State({}, {DATA + 4: struct.pack(">I", 1), DATA + 12: bytes(4)})),
    Example(
        "a long double result is the next, indirect callee's argument",
        framed("bl 1f; " + through_ctr("2f")) + f"; 1: {PADDING} fneg f2,f1; blr"
        "; 2: stfd f2,0(r4); blr",
        State({"r4": DATA, "f1": double_bits(1)}), State({}, {DATA: struct.pack(">d", -1)})),
    Example(
        "a NaN made inside a chain is the console's",
        "lfs f1,0(r4); lfs f2,4(r4); fsubs f3,f1,f1; fmuls f3,f3,f2; fnmsubs f3,f2,f2,f3; "
        "stfs f3,8(r4); blr",
        State({"r4": DATA}, {DATA: struct.pack(">ff", float("inf"), 2)}),
        State({}, {DATA + 8: bytes.fromhex("7FC00000")})),
    Example(
        "a signalling NaN survives a trip through a call",
        framed("lfs f1,0(r4); bl 1f; stfs f1,4(r4)") + f"; 1: {PADDING} fmr f2,f1; fneg f1,f2; blr",
        State({"r4": DATA}, {DATA: bytes.fromhex("7F800001")}),
        State({}, {DATA + 4: bytes.fromhex("FF800001")})),
]

SLOTS = [
    gives("words are read back as a doubleword, a halfword and a byte",
          "li r5,0x102; stw r5,-16(r1); li r5,0x304; stw r5,-12(r1); cmpwi r3,1; beqlr; "
          "li r5,9; stb r5,-12(r1); ld r3,-16(r1); lhz r4,-14(r1); lbz r5,-9(r1); "
          "add r3,r3,r4; add r3,r3,r5; blr", 0x102_09000304 + 0x102 + 4),
    gives("a vector is built from words and taken apart again",
          "; ".join(f"li r5,{n + 1}; stw r5,{4 * n - 32}(r1)" for n in range(4))
          + "; addi r6,r1,-32; lvx v0,0,r6; vsldoi v0,v0,v0,4; stvx v0,0,r6; ld r3,-24(r1); blr",
          0x4_00000001),
    gives("a slot is written through an address that went through memory",
          "li r5,1; stw r5,-16(r1); addi r6,r1,-16; stw r6,-32(r1); cmpwi r3,1; beqlr; "
          "lwz r7,-32(r1); li r5,2; stw r5,0(r7); lwz r3,-16(r1); blr", 2),
    gives("a slot is written through an index",
          "li r5,1; stw r5,-12(r1); addi r6,r1,-16; li r5,2; stwx r5,r6,r4; lwz r3,-12(r1); blr",
          2, r4=4),
    gives("a slot is written through a pointer that steps",
          "li r5,1; stw r5,-8(r1); addi r6,r1,-20; li r5,3; mtctr r5; 1: stwu r5,4(r6); bdnz 1b; "
          "lwz r3,-8(r1); blr", 3),
    gives("a callee changes an argument on the stack",
          framed("li r5,1; stw r5,84(r1); bl 1f; lwz r3,84(r1)")
          + f"; 1: {PADDING} lwz r5,84(r1); addi r5,r5,1; stw r5,84(r1); blr", 2),
]

ROUNDING = [
    Example(f"{conversion} and back of {value}",
            f"mtfsfi 7,{mode}; {conversion} f1,f1; fcfid f1,f1; mtfsfi 7,0; blr",
            State({"f1": double_bits(value)}), State({"f1": double_bits(whole)}))
    for conversion, mode, value, whole in (
        ("fctid", 0, 2.5, 2), ("fctid", 0, -0.25, 0), ("fctid", 3, -0.25, -1), ("fctid", 3, 0.5, 0),
        ("fctidz", 0, -1.75, -1), ("fctidz", 0, -0.75, 0), ("fctid", 0, 1e30, 2.0**63),
        ("fctid", 0, -1e30, -2.0**63), ("fctidz", 0, float("nan"), -2.0**63),
    )
]

BYTES = bytes(range(1, 65))
UNALIGNED_LOADS = (
    "li r5,16; lvlx v1,0,r3; lvrx v2,r5,r3; vor v1,v2,v1",
    "li r5,16; lvx v1,0,r3; lvsl v3,0,r3; lvx v2,r3,r5; vperm v1,v1,v2,v3",
    "li r5,15; lvx v1,0,r3; lvsl v3,0,r3; lvx v2,r3,r5; vperm v1,v1,v2,v3",
)
WORD_STORES = "lvsr v3,0,r4; vperm v1,v1,v1,v3; " + "; ".join(
    f"li r5,{offset}; stvewx v1,r4,r5" for offset in (0, 4, 8, 12))


def copies(load: str, store: str, offset: int, expected: bytes, at: int) -> Example:
    return Example(f"unaligned by {offset}", f"{load}; {store}; blr",
                   State({"r3": DATA + offset, "r4": DATA + 256 + offset}, {DATA: BYTES}),
                   State({}, {DATA + 256: (bytes(at) + expected).ljust(48, b"\0")}))


UNALIGNED = [
    *(copies(load, "li r5,16; stvlx v1,0,r4; stvrx v1,r4,r5", n, BYTES[n:n + 16], n)
      for load in UNALIGNED_LOADS for n in range(16)),
    *(copies(UNALIGNED_LOADS[0], WORD_STORES, n, (BYTES[n:n + 16] * 2)[16 - n % 4:][:16], n & ~3)
      for n in range(16)),
    copies("li r5,16; lvlx v1,0,r3; lvrx v2,r5,r3; stw r5,0(r3); vor v1,v1,v2", "stvx v1,0,r4", 4,
           BYTES[4:20], 0),
]

EXAMPLES = CONVENTIONS + LINK_REGISTER + TAIL_CALLS + MODES + SLOTS + ROUNDING + UNALIGNED


class Calls(TestCase):
    def check(self, build: Build) -> None:
        batch.check(self.folder, EXAMPLES, build)

    def test_open(self) -> None:
        self.check(Build())

    def test_open_with_every_flag(self) -> None:
        self.check(Build(settings=FLAGS))

    def test_sealed(self) -> None:
        self.check(Build(settings=SEALED))

    def test_sealed_without_passes_or_host_optimisation(self) -> None:
        self.check(Build(settings=SEALED, options=["--passes=none"], flags=["-O0"]))

    def test_for_development(self) -> None:
        self.check(Build(options=["--development"], flags=["-O0"]))

    def test_sealed_as_c_with_gcc(self) -> None:
        self.check(Build(settings=SEALED, platform=batch.GCC, language="c"))

    def test_tail_calls_with_gcc_below_full_optimisation(self) -> None:
        for settings, level in (("", "-O0"), (SEALED, "-O0"), (SEALED, "-O1")):
            with self.subTest(settings=settings, level=level):
                batch.check(self.folder, TAIL_CALLS,
                            Build(settings=settings, platform=batch.GCC, flags=[level]))

    def test_return_past_the_caller_by_way_of_a_piece_stops(self) -> None:
        code = (framed(f"{address_of('r5', '1f')}; bl 2f; li r3,1")
                + "; 1: li r3,2; addi r1,r1,256; lwz r12,-8(r1); mtlr r12; blr"
                + f"; 2: {PADDING} mtlr r5; blr")
        with self.assertRaisesRegex(AssertionError, "in the end, and not back to the caller"):
            batch.check(self.folder, [gives("", code, 2)], Build(settings=SEALED))

    def test_return_past_the_caller_stops(self) -> None:
        code = f"mflr r5; bl 1f; li r3,0; mtlr r5; blr; 1: {PADDING} li r3,1; mtlr r5; blr"
        with self.assertRaisesRegex(AssertionError, "leads to 0xBCBCBCBC"):
            batch.check(self.folder, [gives("", code, 1)], Build(settings=SEALED))
