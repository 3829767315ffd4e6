"""Where the console, or our choice for what the architecture leaves open, is not what qemu does.

The console's recordings and findings show estimates where qemu computes exactly, and differ in:
doubles out of range and NaNs given to single-precision instructions, FPSCR[NI], lswx of no bytes,
the upper words of mulhw, mffs and of fctiw of a NaN, vsl and vsr with unequal counts, and the other
lanes of lvebx and its kin.

The architecture leaves open: quotients that overflow, the upper word of rA after an update, FPRF
after a conversion to integer, and reserved bits, which we read as 0.

qemu 7.2 departs from the architecture in FPSCR[FR], in FPSCR[C] for a denormal single and after
fcmpo, and in FPSCR[FX] after mtfsb1. It also negates before it rounds in fnmadd and fnmsub, so
those are not compared when rounding up or down.

The values excused here are checked by test_console_findings, test_integer_faults, test_float,
test_vector_unit and test_vectors.
"""
import dataclasses
from typing import Iterator

from support.batch import State
from support.instruction_table import Flag, Row

ALL, UPPER_WORD = -1, 0xFFFFFFFF << 32
INFINITY = 0x7FF << 52
CR0_ORDER, CR1, CR1_FX = 0xE0000000, 0x0F000000, 0x08000000
FPSCR_FX, FPSCR_FR, FPSCR_FPRF, FPSCR_CLASS = 0x80000000, 0x40000, 0x1F000, 0x10000
FPSCR_NI = 4
XER_RESERVED, VSCR_RESERVED = 0x1FFFFF80, ~0x10001
VECTOR_ESTIMATES = {"VREFP", "VRSQRTEFP", "VEXPTEFP", "VLOGEFP"}

Excuses = Iterator[tuple[str, int]]  # A register, and the bits of it that may differ


@dataclasses.dataclass
class Execution:
    row: Row
    word: int
    start: State

    def name(self, operand: str) -> str:
        return f"{operand[0].lower()}{self.row.get(self.word, operand)}"

    def value(self, operand: str) -> int:
        return self.start.registers[self.name(operand)]


def _integer(run: Execution) -> Excuses:
    name = run.row.name
    if run.row.flags & Flag.UPDATES:
        yield run.name("RA_INOUT"), UPPER_WORD
    if name == "MULHW":
        yield run.name("RT"), UPPER_WORD
    if name == "LSWX" and run.start.registers["xer"] % 128 == 0:
        yield run.name("RT"), ALL
    if name.startswith("DIV"):
        size = 2**32 if name.startswith("DIVW") else 2**64
        left, right = run.value("RA") % size, run.value("RB") % size
        if right == 0 or (name[-1] != "U" and (left, right) == (size // 2, size - 1)):
            yield from [(run.name("RT"), ALL), ("cr", CR0_ORDER)]
    if "SPR" in run.row.operands:
        # VRSAVE and XER, with the halves of their numbers swapped as in the instruction.
        number = run.row.get(run.word, "SPR")
        reserved = {8: UPPER_WORD, 32: UPPER_WORD | XER_RESERVED}.get(number, 0)
        yield from ((register, reserved) for register in run.start.registers if register[0] in "rx")


def _is_beyond_singles(double: int) -> bool:
    """Out of their range, or a NaN with more bits than they hold."""
    magnitude = double % 2**63
    if magnitude >= INFINITY:
        return magnitude % 2**29 != 0
    return magnitude != 0 and not 874 <= magnitude >> 52 <= 1150


def _float(run: Execution) -> Excuses:
    row = run.row
    sources = [run.value(operand) for operand in ("FRA", "FRB", "FRC") if operand in row.operands]
    yield "fpscr", FPSCR_FR | FPSCR_NI
    if row.name == "MFFS":
        yield run.name("FRT"), UPPER_WORD
    if row.name.startswith("FCTI"):
        yield "fpscr", FPSCR_FPRF
    if row.name.startswith("FCTIW") and sources[0] % 2**63 > INFINITY:
        yield run.name("FRT"), UPPER_WORD
    if row.name == "FCMPO" or row.name == "FRSP" or row.is_single_precision:
        yield "fpscr", FPSCR_CLASS
    if row.name == "MTFSB1":
        yield from [("fpscr", FPSCR_FX), ("cr", CR1_FX)]
    if row.name in ("FRES", "FRSQRTE") or (
        row.is_single_precision and any(map(_is_beyond_singles, sources))
    ):
        yield from [(run.name("FRT"), ALL), ("fpscr", ALL), ("cr", CR1)]


def _vector(run: Execution) -> Excuses:
    name = run.row.name
    if name in VECTOR_ESTIMATES:
        yield run.name("VT"), ALL
    if name in ("VSL", "VSR"):
        counts = {byte & 7 for byte in run.value("VB").to_bytes(16, "big")}
        yield run.name("VT"), ALL * (len(counts) > 1)
    if name == "MTVSCR":
        yield "v1", VSCR_RESERVED
    if name in ("LVEBX", "LVEHX", "LVEWX"):
        size = {"B": 1, "H": 2, "W": 4}[name[3]]
        address = run.value("RB") + (run.value("RA0") if run.name("RA0") != "r0" else 0)
        yield run.name("VT"), ~(256**size - 1 << 8 * (16 - size - (address & 16 - size)))


def reconcile(row: Row, word: int, start: State, ours: State, theirs: State) -> State:
    """qemu's result, with ours in the bits where qemu is no guide."""
    run = Execution(row, word, start)
    registers = dict(theirs.registers)
    for name, bits in (*_integer(run), *_float(run), *_vector(run)):
        if name in registers:
            registers[name] = registers[name] & ~bits | ours.registers[name] & bits
    return State(registers, theirs.memory)
