"""Shapes in which one fact crosses a whole program a step at a time.

Each takes a second or two. Data flow that went over everything for each step would take minutes.
"""
from support import guest
from support.harness import TestCase, at_scale, xenolith
from support.snippets import EPILOGUE, PROLOGUE

SIZE = at_scale(50_000)


def function(name: str, body: str) -> str:
    return f"{name}: {PROLOGUE}; {body}; {EPILOGUE}\n"


CHAIN = "".join(function(f"link_{n}", f"bl link_{n + 1}") for n in range(SIZE))


class Growth(TestCase):
    def translate(self, source: str) -> str:
        program = guest.elf(self.folder, f"_start:\n{source}", strip=True)
        xenolith("codegen", program.path, "-o", self.folder / "out", timeout=100)
        return (self.folder / "out" / "ppc_recomp.0.cpp").read_text()

    def test_blocks_that_each_lead_back_to_the_one_before(self) -> None:
        steps = "".join(f"at_{n + 1}: addi r3,r3,1; beq at_{n}\n" for n in range(SIZE))
        text = self.translate(f"fadds f1,f1,f2; at_0: stw r4,0(r5); beqlr cr1\n{steps}"
                              f"lis r5,0x7FC8; ld r4,0(r4); vaddfp v1,v1,v2; b at_{SIZE}")
        self.assertIn("xl_device_store_32", text)

    def test_calls_that_end_in_a_function_that_moves_the_stack_pointer(self) -> None:
        text = self.translate(f"{CHAIN}link_{SIZE}: addi r1,r1,16; blr")
        self.assertIn("XL_COMPUTED_RETURN", text)

    def test_a_function_that_calls_every_link_of_a_cycle(self) -> None:
        calls = "".join(f"bl link_{n}\n" for n in range(SIZE))
        text = self.translate(function("hub", f"{calls}addi r29,r30,1; stw r29,0(r3)") + CHAIN
                              + function(f"link_{SIZE}", "beq 1f; bl hub; 1: nop"))
        self.assertIn("CTX.r30", text)
