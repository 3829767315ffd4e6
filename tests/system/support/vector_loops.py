"""A guest loop around each vector and estimate instruction of the table, for looking at its cost.

A loop reads its operands from the arrays at r3, r4 and r5, CTR vectors long, and combines the
results in v5; scalar ones go to the array at r6. Loads and stores use the address r8 + r7.
"""
import re

from support.harness import ROOT

ROW = re.compile(r'"(\w+)",\s*(V?X)\((\d+), (\d+)\),\s*VECTOR,\s*\((.*?)\)')
# The bits of each kind of operand: v4 from v1, v2 and v3, with immediates that change something.
FIELDS = {
    "T": 4 << 21, "S": 4 << 21, "T_INOUT": 4 << 21, "A": 1 << 16, "B": 2 << 11, "C": 3 << 6,
    "RA0": 8 << 16, "RB": 7 << 11, "UIMM": 1 << 16, "SIMM": 1 << 16, "SHB": 3 << 6,
    "PERM": 6 << 16, "PACK": 2 << 16, "LANES": 1 << 6, "ANY_A": 0, "ANY_XB": 0,
}
FORMATS = ("color", "short2", "packed32", "half2", "short4", "half4", "packed64")


def _loop(body: str) -> str:
    return f"li r7,0; 1: {body}; addi r7,r7,16; bdnz 1b; blr"


def _vector_loop(word: int) -> str:
    loads = "lvx v1,r3,r7; lvx v2,r4,r7; lvx v3,r5,r7; vmr v4,v3"
    return _loop(f"{loads}; .long {word:#x}; vxor v5,v5,v4")


def loops() -> dict[str, str]:
    """Assembly by instruction name. Of two that differ only in their encoding, the classic one."""
    rows = ROW.findall((ROOT / "src" / "ppc" / "instructions.def").read_text())
    names = {row[0] for row in rows}
    result = {}
    for name, form, primary, extended, operands in rows:
        if name.endswith("128") and name[:-3] in names:
            continue
        word = int(primary) << 26 | int(extended) << (form == "X")
        for operand in operands.split(", "):
            word |= FIELDS[operand.lstrip("VX")]
        if "d3d" in name:
            for index, format_name in enumerate(FORMATS):
                result[f"{name} {format_name}"] = _vector_loop(word | index << 18)
        else:
            result[name] = _vector_loop(word)
    for name in "fres", "frsqrte":
        result[name] = _loop(f"lfsx f2,r4,r7; {name} f4,f2; stfsx f4,r6,r7")
    return result
