"""Code that no compiler writes, but that the optimiser must not get wrong in silence."""
import struct

from support import batch, qemu
from support.batch import Build, Case, Example, State
from support.harness import TestCase
from support.snippets import PADDING, address_of, framed, through_memory
from translation.test_calls import DATA, gives

BUILDS = (Build(flags=["-O1"], language="c"),
          Build(flags=["-O1"], language="c", settings="sealed = true"))


def around_save(body: str, offset: int = -16) -> str:
    """Gives what r31, which was 5, is after a callee has run the body between save and restore."""
    return (framed("li r31,5; bl 1f; mr r3,r31", (31,))
            + f"; 1: std r31,{offset}(r1); li r31,7; {body}; ld r31,{offset}(r1); blr")


# f20 ends up in two chains. The second is too long and ends one there, so the first gains a leaf.
SHARED_CHAIN = "; ".join(f"lfs f{n},{4 * n}(r4)" for n in range(1, 17)) + """
    fmuls f20,f1,f2; fmuls f20,f20,f1; fmuls f20,f20,f2; fmuls f20,f20,f1
    fmadds f21,f20,f1,f2; fmadds f21,f3,f4,f21; fmadds f21,f5,f6,f21; fmadds f21,f7,f8,f21
    fmadds f22,f9,f10,f11; fmadds f22,f12,f13,f22; fmadds f22,f14,f15,f22; fmadds f22,f22,f16,f20
    stfs f21,0(r4); stfs f22,4(r4); lfs f20,8(r4); blr"""

ON_QEMU = {
    "chains of float operations share a part": SHARED_CHAIN,
    "lvx rounds down onto a save": around_save(
        "std r31,-8(r1); addi r11,r1,-4; lvx v0,0,r11; stvx v0,0,r4"),
    "stvx rounds down onto a save": around_save("addi r11,r1,-4; vspltisw v0,3; stvx v0,0,r11"),
    "stswi runs into a save": around_save(
        "addi r11,r1,-20; li r5,1; li r6,2; li r7,3; stswi r5,r11,12"),
    "a save is skipped but not its restore":
        framed("li r31,5; li r5,77; std r5,-16(r1); cmpwi r5,77; bl 1f; mr r3,r31", (31,))
        + "; 1: beq 2f; std r31,-16(r1); 2: li r31,7; ld r31,-16(r1); blr",
    "a loop starts as a variadic function does":
        framed("li r31,2; li r10,1; bl 1f", (31,))
        + "; 1: std r10,72(r1); addic. r31,r31,-1; beq 3f; mflr r6; bl 2f; mtlr r6; b 1b"
        + f"; 3: ld r3,72(r1); blr; 2: {PADDING} li r10,9; blr",
    "the stack is aligned to eight bytes only":
        "mflr r6; addi r1,r1,-8; bl 1f; addi r1,r1,8; mtlr r6; blr; 1: li r5,1; std r5,-40(r1); "
        f"li r5,2; std r5,-32(r1); li r5,3; std r5,-24(r1); {PADDING} addi r7,r1,-32; "
        "lvx v0,0,r7; lvsl v1,0,r7; stvx v0,0,r4; li r5,16; stvx v1,r4,r5; blr",
    "a routine saves below the stack pointer for its caller":
        "mflr r6; li r7,5; bl 1f; li r7,0; bl 2f; mtlr r6; blr"
        f"; 1: std r7,-24(r1); {PADDING} blr; 2: ld r3,-24(r1); {PADDING} blr",
}
FLOATS = [1.5 + index for index in range(32)]
INPUTS = (FLOATS, [*FLOATS[:2], float("inf"), 0, float("inf"), *FLOATS[5:]])

# qemu lacks lvlx, and has no block of 128 bytes to clear.
BY_THE_MANUAL = [
    gives("dcbz clears a save", around_save("addi r11,r1,-392; dcbzl 0,r11", -400), 0),
    Example("lvlx of a rounded address is no half of an unaligned load",
            "li r5,16; addi r6,r4,4; clrrwi r7,r6,4; lvlx v1,0,r7; lvrx v2,r5,r6; vor v1,v1,v2; "
            "stvx v1,0,r4; blr",
            State({"r4": DATA}, {DATA: bytes(range(16)) + b"\x80" * 16}),
            State({}, {DATA: bytes(range(12)) + bytes(range(0x8C, 0x90))})),
]

CALLEE = framed("bl 2f") + f"; 2: {PADDING} li r3,4; blr"
BY_THE_MANUAL += [
    gives("a tail call is told to return elsewhere",
          f"mflr r6; {before}; 1: addi r3,r3,1; mtlr r6; blr; {CALLEE}", 5)
    for before in (
        f"{through_memory('1f')}; mtlr r5; b 2f",
        f"{address_of('r5', '1f')}; mtlr r5; {through_memory('2f')}; mtctr r5; bctr",
    )
]


class HandWritten(TestCase):
    def test_results(self) -> None:
        cases = {
            f"{name} {number}": Case(
                code, State({"r4": qemu.WINDOW}, {qemu.WINDOW: struct.pack(">32f", *floats)}),
                ["r3"], {qemu.WINDOW: 32})
            for name, code in ON_QEMU.items() for number, floats in enumerate(INPUTS)
        }
        ends = qemu.Oracle(self.folder / "qemu", list(ON_QEMU.values())).run(list(cases.values()))
        examples = [Example(name, case.code, case.start, end)
                    for (name, case), end in zip(cases.items(), ends)]
        for number, build in enumerate(BUILDS):
            with self.subTest(settings=build.settings):
                batch.check(self.folder / str(number), examples + BY_THE_MANUAL, build)
