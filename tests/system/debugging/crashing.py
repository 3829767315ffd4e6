"""A guest that goes wrong in the way that the variable FAULT names, for both runtimes."""
import re

from support import guest
from support.host_code import with_addresses
from support.snippets import PADDING, address_of, framed

LOAD, STORE, HOOK, TRAP, CONSTANT, PATCH = range(1, 7)

PROGRAM = f"""
_start: {framed("bl choose; first_call: bl middle; li r3,0")}
choose: {PADDING}; blr
middle: {framed(f'''mr r31,r3; {address_of("r4", "word")}; mr r6,r4; li r3,0x1234
    cmpwi r31,{LOAD}; bne 1f; li r4,0x10
1:  cmpwi r31,{STORE}; bne 1f; li r6,0x20
1:  cmpwi r31,{CONSTANT}; bne 1f; {address_of("r6", "constant")}
1:  second_call: bl inner
    li r3,0x5678; third_call: bl hooked
    cmpwi r31,{TRAP}; bne 1f; li r3,0; mtctr r3; bad_call: bctrl
1:''', (31,))}
inner: {framed(f"{PADDING}; bl tiny; bl tiny")}
tiny: lwz r5,8(r4); store: stw r5,4(r6); blr
hooked: {PADDING}; blr
.data; word: .long 0, 0, 0
.section .rodata; constant: .long 0, 0
"""

# After the macros of either runtime.
HOOKS = f"""
#include <cstdlib>
static int fault() {{ return std::atoi(std::getenv("FAULT")); }}
OVERRIDE(sub_@choose) {{ ctx.r3.u64 = fault(); }}
static int *volatile nowhere;
OVERRIDE(sub_@hooked)
{{
    if (fault() == {HOOK}) *nowhere = 1;
    if (fault() == {PATCH}) *(volatile uint32_t *)(base + 0x@constant) = 1;
}}
""".replace("OVERRIDE(", "{macro}(")


def hooks(program: guest.Program, header: str, macro: str) -> str:
    return f"#include {header}" + with_addresses(HOOKS.replace("{macro}", macro), program)


def guest_frames(report: str) -> list[tuple[int, int]]:
    """Each function's address, and that of its instruction."""
    return [(int(function, 16), int(instruction, 16)) for function, instruction
            in re.findall(r"(?m)^  in \w+ \(0x(\w+)\) at 0x(\w+)$", report)]
