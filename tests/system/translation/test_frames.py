"""The frames that compilers make, against qemu.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more random programs.
"""
import random

from support import csmith, differential, guest, random_frames
from support.analysis import ladder
from support.harness import TestCase, xenolith
from support.running import configure, run_guest
from support.samples import ROUNDS, SEED
from support.snippets import FLAGS, PADDING, SEALED, address_of, framed
from support.stubs import stub

OPEN_FRAME = "mflr r0; stwu r1,-96(r1); stw r0,100(r1); stw r31,92(r1); mr r31,r1"
POP_R11 = "lwz r0,4(r11); lwz r31,-4(r11); mtlr r0; mr r1,r11; blr"
ALLOCATE = "rlwinm r9,r3,4,20,27; addi r9,r9,16; neg r9,r9; lwz r10,0(r1); stwux r10,r1,r9"
# Frames that can be followed from entry to return.
FOLLOWED = {
    "addic": f"{OPEN_FRAME}; bl leaf; lwz r11,0(r1); addi r0,r11,-112; addic r11,r0,112; {POP_R11}",
    "subtracted": """
        mflr r12; stw r12,-8(r1); std r31,-16(r1); lis r12,0; ori r12,r12,37104; subf r31,r12,r1
        lis r12,-1; ori r12,r12,28432; stwux r1,r1,r12; bl leaf
        addis r1,r31,1; addi r1,r1,-28432; lwz r12,-8(r1); mtlr r12; ld r31,-16(r1); blr""",
}
# Frames whose r1 is lost on the way, so that the return is checked as the program runs.
CHECKED = {
    "array_chained_after": f"""
        {OPEN_FRAME}; 1: stw r1,80(r31); {ALLOCATE}; bl leaf
        lwz r4,80(r31); lwz r5,0(r1); mr r1,r4; stw r5,0(r1); andi. r0,r3,3; bne 1b
        lwz r11,0(r1); {POP_R11}""",
    "array_chained_before": f"""
        {OPEN_FRAME}; 1: stw r1,80(r31); {ALLOCATE}; bl leaf
        lwz r4,80(r31); lwz r5,0(r1); stw r5,0(r4); mr r1,r4; andi. r0,r3,3; bne 1b
        lwz r11,0(r1); {POP_R11}""",
    "reloaded": f"""
        {OPEN_FRAME}; stw r1,80(r31); {ALLOCATE}; bl leaf
        lwz r1,80(r31); lwz r11,0(r1); {POP_R11}""",
    "array_below_allocations_in_a_loop": f"""
        {OPEN_FRAME}; 2: cmpwi r3,7; beq 1f; addi r10,r31,96; li r9,-96; stwux r10,r1,r9; bl leaf
        b 2b; 1: stw r1,80(r31); {ALLOCATE}; bl leaf
        lwz r5,80(r31); lwz r4,0(r1); mr r1,r5; stw r4,0(r1); lwz r11,0(r1); {POP_R11}""",
    "probed": """
        mflr r0; stw r0,4(r1); mr r12,r1; addi r0,r1,-20480
        1: stwu r12,-4096(r1); cmpw r1,r0; bne 1b
        bl leaf; addi r1,r1,20480; lwz r0,4(r1); mtlr r0; blr""",
    "obscure": f"{OPEN_FRAME}; bl leaf; xori r11,r1,8; xori r11,r11,8; addi r11,r11,96; {POP_R11}",
    "kept_in_a_global": f"""
        {OPEN_FRAME}; lis r9,kept@ha; stw r1,kept@l(r9); bl leaf
        lis r9,kept@ha; lwz r1,kept@l(r9); lwz r11,0(r1); {POP_R11}
        .pushsection .data; kept: .long 0; .popsection""",
    "pointer_saved_by_callee": f"""
        {OPEN_FRAME}; {ALLOCATE}; bl addic; addi r11,r31,96; b 1f; 1: {POP_R11}""",
}
LEAF = f"leaf: {PADDING} addi r3,r3,1; blr\n"


def calling(frames: dict[str, str]) -> str:
    calls = "; ".join(f"li r3,5; bl {name}; add r3,r3,r30; bl report" for name in frames)
    functions = "\n".join(f"{name}: {code}" for name, code in frames.items())
    return f"{LEAF}{functions}\ntest: {framed(f'li r30,0x100; {calls}', (30,))}"


class Frames(TestCase):
    def test_each_shape_returns_to_its_caller(self) -> None:
        program = differential.build(self.folder, calling(FOLLOWED | CHECKED))
        differential.compare(program, {**differential.BUILDS, "flags": FLAGS}, "-O0")

    def test_labels_and_functions_that_shrink_wrapping_disguises(self) -> None:
        differential.compare(differential.build(self.folder, f"""
            test: {framed("bl wrapper; bl report; lis r3,next@ha; lwz r3,next@l(r3); bl caller")}
            wrapper: li r3,5; b threaded
            caller: {framed("mtctr r3; bctrl; bl report; li r3,0; bl threaded; bl fatal")}
            {LEAF}
            fatal: {OPEN_FRAME}; cmpwi r3,0; beq 1f; lwz r11,0(r1); {POP_R11}
            1: bl leaf
            late: stwu r1,-32(r1); li r3,3; addi r1,r1,32; blr
            threaded:
                stwu r1,-32(r1); stw r30,24(r1); stw r1,16(r1); {ALLOCATE}; lwz r11,0(r1)
                lwz r1,-16(r11); lis r30,labels@ha; addi r30,r30,labels@l
                lwz r4,0(r30); mtctr r4; bctr
            2:  lwz r30,24(r1); addi r1,r1,32; blr
            3:  mflr r0; stw r0,36(r1); bl leaf; lwz r0,36(r1); mtlr r0
                lwzu r4,4(r30); mtctr r4; bctr
            .pushsection .data; labels: .long 3b, 3b, 2b; next: .long late; .popsection
        """), level="-O0")

    def test_what_lies_around_a_computed_goto(self) -> None:
        """A label that only leaves through GCC's ladder, a stub behind a thunk of the function, and
        a word after its table that seems to lead to the next function."""
        calls = "; ".join(f"lis r3,{name}@ha; lwz r3,{name}@l(r3); mtctr r3; bctrl; bl report"
                          for name in ("first", "second"))
        differential.compare(differential.build(self.folder, f"""
            {ladder("pop_", "lwz r{n},-4*(32-{n})(r11)", POP_R11[:-5], range(14, 31))}
            test: {framed(f"{calls}; li r3,4; bl offsets; bl neighbour; bl report")}
            thunk: b threaded
            {stub("to_neighbour", "neighbour")}
            threaded: {OPEN_FRAME}; stw r30,88(r1); lis r4,label@ha; lwz r4,label@l(r4)
                      mtctr r4; bctr
            1:  addi r11,r31,96; li r3,1; b to_pop
            offsets: {OPEN_FRAME}; {address_of("r4", "table")}; lwzx r4,r4,r3
                     {address_of("r5", "2f")}; add r4,r4,r5; mtctr r4; bctr
            2:  nop
            3:  addi r11,r31,96; {POP_R11}
            neighbour: {OPEN_FRAME}; bl leaf; li r3,2; addi r11,r1,96; {POP_R11}
            {LEAF}{stub("to_pop", "pop_30", register="r12")}
            .pushsection .data; first: .long thunk; second: .long to_neighbour; label: .long 1b
            .section .rodata; .balign 4; table: .long 0, 3b-2b, neighbour-2b; .popsection
        """), level="-O0")

    def test_a_function_that_only_a_pointer_names_may_probe_its_frame(self) -> None:
        differential.compare(differential.build(self.folder, f"""
            test: {framed("lis r3,pointer@ha; lwz r3,pointer@l(r3); mtctr r3; bctrl; bl report")}
            probing: mr r12,r1; stwu r12,-4096(r1); stwu r12,-96(r1); li r3,7; lwz r1,0(r1); blr
            .pushsection .data; pointer: .long probing; .popsection
        """), {"sealed": SEALED}, "-O0")

    def test_a_leaf_that_loses_track_of_r1_may_be_called_through_a_pointer(self) -> None:
        """The first is Clang's, which works out the back chain of an array from its own frame."""
        leaves = {
            "realigned": """
                clrlwi r0,r1,29; subfic r0,r0,-176; stwux r1,r1,r0; addi r5,r1,176
                rlwinm r9,r3,4,20,27; neg r9,r9; stwux r5,r1,r9; lwz r5,0(r1); mr r1,r5""",
            "reloaded": f"stwu r1,-96(r1); mr r5,r1; addi r6,r1,96; xori r6,r6,1; stw r6,80(r1); "
                        f"{ALLOCATE}; lwz r6,80(r5); xori r1,r6,1",
        }
        calls = "; ".join(f"lis r4,at_{name}@ha; lwz r4,at_{name}@l(r4); mtctr r4; li r3,5; bctrl; "
                          "bl report" for name in leaves)
        differential.compare(differential.build(self.folder, f"test: {framed(calls)}\n" + "".join(
            f"{name}: {code}; addi r3,r3,1; blr\n"
            f".pushsection .data; at_{name}: .long {name}; .popsection\n"
            for name, code in leaves.items())), level="-O0")

    def test_a_frame_that_can_be_followed_needs_no_check(self) -> None:
        program = differential.build(self.folder, calling(FOLLOWED))
        xenolith("codegen", configure(program.path, SEALED))
        for path in self.folder.glob("generated/ppc_recomp.*"):
            self.assertNotRegex(path.read_text(), "CHECK_RETURN|RETURN_OR_JUMP|INDIRECT")

    def test_a_return_for_a_caller_stops(self) -> None:
        program = guest.xex(self.folder, f"""
            _start: {framed("bl outer; li r3,0")}
            outer:  {OPEN_FRAME}; mr r3,r1; bl inner; lwz r11,0(r1); {POP_R11}
            inner:  {OPEN_FRAME}; lwz r11,0(r3); {POP_R11}
            after:
        """)
        self.assertIn(f"the branch at 0x{program['after'] - 4:08X} leads to",
                      run_guest(program.path, status=1).stderr)


class RandomPrograms(TestCase):
    def rounds(self) -> list[tuple[int, random.Random, list[tuple[str, str]]]]:
        """Rounds take turns at both compilers, GCC alone and Clang alone."""
        rounds = []
        for number in range(SEED, SEED + ROUNDS):
            chance = random.Random(number)
            compilers = (["clang"], ["gcc", "clang"], ["gcc"])[number % 3]
            units = [(compiler, level) for compiler in compilers for level in differential.LEVELS]
            rounds.append((number, chance, chance.sample(units, len(units))))
        return rounds

    def test_calls_and_frames(self) -> None:
        for seed, chance, units in self.rounds():
            with self.subTest(seed=seed):
                size = 1 if ROUNDS == 1 else 56 // len(units)
                program = random_frames.batch(self.folder, chance, units, size, seed % 2 == 1)
                differential.compare(program, level="-O0")

    @csmith.needs_csmith
    def test_csmith(self) -> None:
        for seed, chance, units in self.rounds():
            with self.subTest(seed=seed):
                program = csmith.batch(self.folder, chance, units[:3] if ROUNDS == 1 else units)
                self.assertTrue(any(differential.compare(program, level="-O0")[1::2]))
