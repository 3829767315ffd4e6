"""What the authors of ExposureMG/cpu-test-suite confirmed on a console: section 1 of its
docs/FINDINGS.md, in that order. Values are theirs where they give any, and otherwise follow from
the rule that they state."""
import functools
import struct
from typing import Iterator

from instructions.test_float import (
    CLASS, DATA, DOWN, EQUAL, FEX, FI, FR, FX, GREATER, INFINITY, LESS, MFFS, NAN, NEAREST, OE, OX,
    SIGN, SIGNALLING, TO_ZERO, UE, UNORDERED, UP, UX, VX, VXCVI, VXIMZ, VXSNAN, VXSQRT, VXVC, XX,
    bits, example, on_singles,
)
from instructions.test_vector_unit import (
    FORMATS, NJ, ONE, SAT, SMALLEST, THREE, floats, gives, vector, vmx128,
)
from support import batch, guest, harness
from support.batch import Build, Example, State
from support.instruction_table import describe
from support.platforms import ARM64
from support.running import configure, run_guest
from support.snippets import address_of, framed

ONES = 2**64 - 1
LARGEST_DOUBLE, LARGEST_SINGLE = 0x7FEFFFFFFFFFFFFF, 0x47EFFFFFE0000000
VECTOR_NAN, VECTOR_INFINITY, MINUS = 0x7FC00000, 0x7F800000, 0x80000000
FUSED = ("fmadds", "fmsubs", "fnmadds", "fnmsubs")
SUMS_AND_PRODUCTS = (*(f"{name} f0,f1,f2" for name in ("fadds", "fsubs", "fmuls")),
                     *(f"{name} f0,f1,f2,f3" for name in FUSED))
COUNTING = bytes((13 * index + 7) % 256 for index in range(384))


def with_status(code: str, start: dict[str, float], result: float, status: int) -> Example:
    return example(f"{code}; mffs f9", start, f0=result, f9=MFFS | status)


def both_ways(code: str, start: dict[str, float], result: float, status: int) -> list[Example]:
    """On the host's unit, and on the model that code which reads FPSCR gets."""
    return [example(code, start, f0=result), with_status(code, start, result, status)]


def accessing(code: str, start: dict[str, int], changes: dict[int, bytes], **end: int) -> Example:
    """On memory that counts. r3 is 128 bytes into it, and `changes` are relative to r3."""
    after = bytearray(COUNTING)
    for offset, data in changes.items():
        after[128 + offset:128 + offset + len(data)] = data
    return Example(code, f"{code}; blr", State({"r3": DATA + 128, **start}, {DATA: COUNTING}),
                   State(end, {DATA: bytes(after)}))


def counted(offset: int, size: int) -> int:
    return int.from_bytes(COUNTING[128 + offset:128 + offset + size], "big")


def status_registers() -> Iterator[Example]:
    yield example("mffs f0", {"fpscr": 0x804}, f0=MFFS)
    yield example("mtfsb1 29; mtfsb1 20; mtfsfi 7,4; mffs f0", {}, f0=MFFS)
    yield example("mtfsf 0x05,f1; mffs f0", {"f1": ONES}, f0=MFFS | VX | 0x70B)
    yield example("mtfsf 0xFF,f1", {"f1": FEX | VX}, fpscr=0)
    yield example("mtvscr 1; mfvscr 2", {"v1": 2**128 - 1}, v2=NJ | SAT)
    for cause in OX, UX, XX, VXSNAN, VXIMZ, VXVC, VXSQRT, VXCVI:
        raised = cause | (0 if cause in (OX, UX, XX) else VX)
        code = f"mtfsb1 {32 - cause.bit_length()}"
        yield example(code, {}, fpscr=FX | raised)
        yield example(code, {"fpscr": cause}, fpscr=raised)
    yield example("mtfsb1 15; mtfsb1 24", {}, fpscr=CLASS | 0x80)
    yield example("mtfsfi 1,2", {}, fpscr=XX)


def single_precision_range() -> Iterator[Example]:
    # Denormal as singles, and with bits that no single holds.
    for rounding, units in (NEAREST, 2), (TO_ZERO, 1), (UP, 2), (DOWN, 1):
        start = {"f1": 1.75 * 2.0**-149, "f2": 1.0, "fpscr": rounding}
        status = FX | UX | XX | FI | FR * (units - 1) | CLASS | GREATER | rounding
        for code in "fmuls f0,f1,f2", "fdivs f0,f1,f2", "fmadds f0,f1,f2,f3":
            yield from both_ways(code, start, units * 2.0**-149, status)
    for power in -149, -137, -127:
        start = {"f1": (1 + 2.0**-23) * 2.0**power, "f2": 2.0**100}
        yield from both_ways("fmuls f0,f1,f2", start, start["f1"] * start["f2"], GREATER)
    yield from both_ways("fmuls f0,f1,f2", {"f1": 2.0**128 - 2.0**80, "f2": 0.25}, 2.0**126,
                         FX | XX | FR | FI | GREATER)
    yield from both_ways("fsqrts f0,f1", {"f1": 2.0**-149}, 0x3B46A09E60000000,
                         FX | XX | FI | GREATER)
    ordinary = {"f1": 1.0, "f2": 0.0, "f3": 1.0}
    for code in SUMS_AND_PRODUCTS:
        for name in code.split(",")[1:]:
            for far in 2.0**-1022, -2.0**-997, 2.0**-150, 2.0**128, -2.0**995, LARGEST_DOUBLE:
                yield from both_ways(code, {**ordinary, name: far}, NAN, CLASS | UNORDERED)
    start = {"f1": INFINITY, "f2": 2.0**-997, "f3": 2.0**995}
    yield from both_ways("fmadds f0,f1,f2,f3", start, INFINITY, GREATER | UNORDERED)
    yield from both_ways("fdivs f0,f1,f2", {"f1": 0.1, "f2": LARGEST_DOUBLE}, 0x0000666666666666,
                         FX | UX | XX | FI | CLASS | GREATER)
    yield example("fdivs f0,f1,f2", {"f1": 2.0**-997, "f2": 3.0}, f0=2.0**-997 / 3)
    yield example("fsqrts f0,f1", {"f1": 2.0**995}, f0=2**0.5 * 2.0**497)


def overflow_and_underflow() -> Iterator[Example]:
    trapped = FX | FEX | UX | UE
    for code, start, result, status in (
        ("frsp f0,f1", {"f1": 2.0**-140}, 2.0**52, GREATER),
        ("frsp f0,f1", {"f1": -2.0**-1022}, -2.0**-830, LESS),
        ("frsp f0,f1", {"f1": (2 - 2.0**-30) * 2.0**-140}, 2.0**53, XX | FR | FI | GREATER),
        ("fadds f0,f1,f1", {"f1": 2.0**-140}, 2.0**53, GREATER),
        ("fmuls f0,f1,f1", {"f1": 2.0**-100}, 2.0**-8, GREATER),
        ("fnmadds f0,f1,f1,f2", {"f1": 2.0**-100}, -2.0**-8, LESS),
        ("fmul f0,f1,f1", {"f1": 2.0**-600}, 2.0**336, GREATER),
    ):
        yield with_status(code, {**start, "fpscr": UE}, result, trapped | status)
    for enabling in "mtfsb1 26", "mtfsfi 6,2", "mtfsf 0xFF,f2":
        yield example(f"{enabling}; frsp f0,f1", {"f1": 2.0**-140, "f2": UE}, f0=2.0**52)
    overflowed = FX | OX | XX | FR | FI | GREATER
    for code in "frsp f0,f3", "fdivs f0,f1,f2":
        start = {"f1": 2.0**100, "f2": 2.0**-100, "f3": 2.0**200}
        yield from both_ways(code, start, INFINITY, overflowed | UNORDERED)
        yield from both_ways(code, {**start, "fpscr": TO_ZERO}, LARGEST_SINGLE,
                             overflowed | TO_ZERO)
        yield with_status(code, {**start, "fpscr": OE}, 2.0**8, FX | FEX | OX | OE | GREATER)


def nans() -> Iterator[Example]:
    invalid = FX | VX | VXSNAN | CLASS | UNORDERED
    yield with_status("fmadd f0,f1,f2,f3", {"f1": INFINITY, "f3": SIGNALLING}, SIGNALLING | NAN,
                      invalid | VXIMZ)
    long_nan, kept = INFINITY | 1, NAN | 1
    for code in *SUMS_AND_PRODUCTS, "fdivs f0,f1,f2", "fsqrts f0,f1", "fres f0,f1":
        for name in code.split(",")[1:]:
            for other in 0.1, 1.0:
                start = {"f1": other, "f2": other, "f3": other, name: long_nan}
                yield from both_ways(code, start, kept, invalid)
    # Through chains, loops and calls, and past NaNs that come first.
    start = {"f1": long_nan, "f2": 2.0, "f3": INFINITY, "ctr": 3}
    for code, result in (
        ("frsp f2,f2; fmuls f0,f1,f2; fadds f0,f2,f0; fneg f0,f0; fnmsubs f0,f2,f2,f0",
         SIGN | kept),
        ("fmuls f0,f1,f2; 1: fadds f0,f0,f2; bdnz 1b; fdivs f0,f2,f0", kept),
        ("fadds f0,f1,f2; fsel f0,f2,f0,f2; fadd f0,f2,f0; stfd f0,-8(r1); lfd f0,-8(r1)", kept),
        ("mflr r12; fadds f4,f1,f2; bl 1f; mtlr r12; blr; 1: fmuls f0,f4,f2", kept),
        ("frsp f3,f3; fsubs f4,f3,f3; fmuls f0,f1,f2; fadds f0,f4,f0", NAN),
        ("frsp f3,f3; fsubs f4,f3,f3; fmuls f0,f1,f2; fadds f0,f0,f4", kept),
        ("fadds f0,f1,f2; stfs f0,-8(r1); lfs f0,-8(r1)", NAN),
        ("fadds f0,f1,f2; frsp f0,f0", NAN),
    ):
        yield example(code, start, f0=result)
    for code in "fctiw f0,f1", "fctiwz f0,f1":
        yield example(code, {"f1": NAN}, f0=0xFFFFFFFF80000000)
        yield example(code, {"f1": -2.0}, f0=ONES - 1)


def estimates() -> Iterator[Example]:
    for rounding in NEAREST, TO_ZERO, UP, DOWN:
        for code, operand, result, kind in (
            ("fres f0,f1", 1.0, 255 / 256, GREATER), ("fres f0,f1", 2.5, 102 / 256, GREATER),
            ("frsqrte f0,f1", 1.0, 497 / 512, GREATER), ("fres f0,f1", 2.0**128, 0.0, EQUAL),
            ("fres f0,f1", -2.0**995, -0.0, CLASS | EQUAL),
        ):
            yield from both_ways(code, {"f1": operand, "fpscr": rounding}, result, kind | rounding)
    yield from both_ways("fres f0,f1", {"f1": 2.0**-1022}, INFINITY, FX | OX | GREATER | UNORDERED)
    yield from both_ways("fres f0,f1", {"f1": 2.0**-997, "fpscr": TO_ZERO}, LARGEST_SINGLE,
                         FX | OX | GREATER | TO_ZERO)
    for operand, result in (2.0**-1074, 2.0**882), (-2.0**-238, -2.0**46):
        yield example("mtfsb1 25; fres f0,f1", {"f1": operand}, f0=result * 255 / 256)
    for code in "vexptefp 4,1", vmx128("vexptefp", 4, 0, 1):
        yield example(code, {"v1": floats(-127, -140, -126, -125), "vscr": 0},
                      v4=floats(0, 0, 2**-126, 2**-125))


def shifts_and_shuffles() -> Iterator[Example]:
    data, counts = bytes(range(0x81, 0x91)), bytes(range(0x18, 0x28))
    whole = int.from_bytes(data, "big")
    operands = [whole, int.from_bytes(counts, "big")]
    left = [(a << 8 | b) << n % 8 >> 8 & 255 for a, b, n in zip(data, data[1:] + b"\0", counts)]
    right = [(a << 8 | b) >> n % 8 & 255 for a, b, n in zip(b"\0" + data, data, counts)]
    yield gives("vsl 4,1,2", operands, int.from_bytes(bytes(left), "big"))
    yield gives("vsr 4,1,2", operands, int.from_bytes(bytes(right), "big"))
    for name, result in ("vslo", whole % 2**96 << 32), ("vsro", whole >> 32):
        yield gives(f"{name} 4,1,2", operands, result)
        yield gives(vmx128(name, 4, 1, 2), operands, result)
    for extended, word in (524, 0x8E8E8E8E), (588, 0x8B8C8B8C), (652, 0x85868788):
        yield gives(f".long {0x109D0800 | extended:#x}", operands, vector(word))  # Element 29
    yield gives(vmx128("vspltw", 4, 29, 1), operands, vector(0x85868788))
    yield gives(vmx128("vspltisw", 4, 5, 99), [], vector(5))
    yield example(vmx128("vsel", 4, 1, 2), {"v1": 0x0F0F, "v2": 0x3333, "v4": 0xFF}, v4=0x0F33)
    start = {"v1": vector(1, 2, 3, 4), "v4": vector(5, 6, 7, 8)}
    yield example(vmx128("vpermwi", 4, 0xD2 % 32, 1, 0xD2 >> 5), start, v4=vector(4, 2, 1, 3))
    yield example(vmx128("vrlimi", 4, 9, 1, 1), start, v4=vector(2, 6, 7, 1))
    for status in 0, NJ:
        for addend, saturated in (1, 0), (2, SAT):
            yield example("vaddubs 4,1,2; mfvscr 5", {"v1": 254, "v2": addend, "vscr": status},
                          v5=status | saturated)


def vector_arithmetic() -> Iterator[Example]:
    first, addend, second = 0xFF800001, 0x7FC00002, 0x7F800003
    factors = vector(0x3F800800, first, ONE, VECTOR_INFINITY), vector(0x3F800800, second, second, 0)
    sums = vector(0xBF801000, addend, addend, ONE)
    fused = vector(0x33800000, 0xFFC00001, addend, VECTOR_NAN)
    for code, v2, v4 in (vmx128("vmaddfp", 4, 1, 2), factors[1], sums), (
            vmx128("vmaddcfp", 4, 1, 2), sums, factors[1]), ("vmaddfp 4,1,2,4", factors[1], sums):
        yield example(code, {"v1": factors[0], "v2": v2, "v4": v4, "fpscr": UP}, v4=fused, fpscr=UP)
    start = {"v1": vector(THREE, ONE, 1, SMALLEST), "v2": floats(2, 1, 2**100, 0.5),
             "v4": vector(0x40C00000, addend, 0, 0)}
    for code in vmx128("vnmsubfp", 4, 1, 2), "vnmsubfp 4,1,2,4":
        yield example(code, start, v4=vector(MINUS, addend, MINUS, MINUS))
    yield gives(vmx128("vmulfp", 4, 1, 1), [vector(0x3F800801)], vector(0x3F801003))
    for name in "vctsxs", "vctuxs":
        yield gives(f"{name} 4,1,0; mfvscr 5", [vector(VECTOR_NAN)], 0, v5=NJ)
    yield gives("vcmpbfp 4,1,2", [floats(1), vector(VECTOR_NAN)], vector(0xC0000000))


def dot_products() -> Iterator[Example]:
    recorded = {"v1": vector(0xAF3D0257, 0x96C316AE, 0x37EFC7C9, 0xC5106AAB),
                "v2": vector(0x80000001, 0x007FFFFF, 0xBF000000, 0x4F000000), "vscr": 0}
    yield example(vmx128("vmsum4fp", 4, 1, 2), recorded, v4=vector(0xD4906AAA))
    yield gives(vmx128("vmsum3fp", 4, 1, 2), [floats(-1.5, -0.75, 0, float("nan")), floats(1)],
                vector(0xC00FFFFF))
    yield gives(vmx128("vmsum4fp", 4, 1, 2), [floats(4, 4, -1, -1), floats(1)], vector(0x40BFFFFF))
    infinity = float("inf")
    # Two operands for lane x, and the results with NJ set and clear. Other products are -0.
    for left, right, flushed, kept in (
        (2**127, 2, VECTOR_NAN, VECTOR_NAN), (-2**127, 2, 0xFFC00000, 0xFFC00000),
        (-2**127, 2**127, 0xFFC00000, 0xFFC00000), (-2**-126, 0.75, 0x80400000, 0x80400000),
        (-2**-63, 1.25 * 2**-64, 0x80200000, 0x80200000), (-2**-126, 0.375, MINUS, MINUS),
        (-0.0, 1, MINUS, MINUS), (0, 1, 0, 0), (infinity, 0, VECTOR_NAN, VECTOR_NAN),
        (-float("nan"), 1, VECTOR_NAN, VECTOR_NAN),
        (infinity, 2**-149, VECTOR_NAN, VECTOR_INFINITY),
        (-3 * 2**-149, 2**127, MINUS, 0xB5400000),
    ):
        for name in "vmsum3fp", "vmsum4fp":
            for status, result in (NJ, flushed), (0, kept):
                start = {"v1": floats(left, -0.0, -0.0, -0.0), "v2": floats(right, 1, 1, 1),
                         "vscr": status}
                yield example(f"{vmx128(name, 4, 1, 2)}; mfvscr 5", start, v4=vector(result),
                              v5=status)
    start = {"v1": floats(1, 2**-127, 0, 0), "v2": floats(1, 2**127, 0, 0)}
    code = f"{vmx128('vmsum4fp', 4, 1, 2)}; mtvscr 0; {vmx128('vmsum4fp', 5, 1, 2)}"
    yield example(code, start, v4=floats(1), v5=floats(2))
    yield gives(vmx128("vmsum3fp", 4, 1, 2), [floats(infinity, -infinity, 0, 0), floats(1)],
                vector(VECTOR_NAN))


def direct3d() -> Iterator[Example]:
    for index, layout in enumerate(FORMATS):
        code = f"{vmx128('vpkd3d', 4, 4 * index + 2, 1)}; mfvscr 5"
        yield example(code, {"v1": vector(THREE), "vscr": SAT}, v5=SAT)
        for lane, (_, width, kind) in enumerate(layout):
            highest = 2**width - 1 if kind == "unsigned" else 2**(width - 1) - 1
            lowest = 0 if kind == "unsigned" else -highest
            for word, clamps in ((THREE + highest, 0), (THREE + highest + 1, 1),
                                 (THREE + lowest, 0), (THREE + lowest - 1, 1),
                                 (MINUS | THREE, 1), (VECTOR_INFINITY, 1)):
                words = [word if other == lane else THREE for other in range(4)]
                yield example(code, {"v1": vector(*words)}, v5=NJ | clamps * (kind != "half"))
    nans = [vector(VECTOR_NAN, THREE, THREE, THREE)]
    for index, packed in (1, 0x80000000), (2, 0x200):
        yield gives(vmx128("vpkd3d", 4, 4 * index + 1, 1), nans, packed)
        yield gives(f"{vmx128('vupkd3d', 4, 4 * index, 1)}; vspltw 4,4,0", [packed],
                    vector(VECTOR_NAN))
    halves = [vector(0x3F801FFF, 0xBF803000, VECTOR_INFINITY, 0xFFC00000)]
    yield gives(vmx128("vpkd3d", 4, 4 * 5 + 2, 1), halves, 0x3C00BC017FFFFFFF)
    yield gives(vmx128("vpkd3d", 4, 4 * 3 + 1, 1), halves, 0x3C00BC01)


def integers() -> Iterator[Example]:
    yield accessing("lswx r5,r3,r4", {"r4": 5, "r5": ONES, "r6": 7}, {}, r5=0xC8000000, r6=7)
    yield accessing("stswx r5,r3,r4", {"r5": ONES}, {})
    start = {"cr": 0x12345678, "r3": 0xFFFFFFFF9ABCDEF0}
    for fields, written in ((0x81, 0x92345678), (0x06, 0x12345E78), (0xFF, 0x92345678),
                            (0, 0x12345678)):
        yield example(f".long {0x7C700026 | fields << 12:#x}", start, r3=0x12345678)
        yield example(f".long {0x7C700120 | fields << 12:#x}", start, cr=written)
    start = {"r4": ONES - 1, "r5": 0x7FFFFFFF}
    yield example("mulhw r3,r4,r5; mulhwu r6,r4,r4", start, r3=ONES, r6=0xFFFFFFFC)
    yield example("divwo r3,r4,r5", {"r4": 0x580000011, "r5": 0x100000007, "xer": 1 << 30},
                  r3=0xEDB6DB71, xer=0)


def memory() -> Iterator[Example]:
    data = bytes(range(0xA0, 0xB0))
    start = {"r4": 5, "v1": int.from_bytes(data, "big")}
    for code in *(f"{name} 1,r3,r4" for name in ("lvebx", "lvehx", "lvewx", "lvx")), vmx128(
            "lvewx", 1, 3, 4):
        yield accessing(code, start, {}, v1=counted(0, 16))
    for name, first, size in ("stvebx", 5, 1), ("stvehx", 4, 2), ("stvewx", 4, 4), ("stvx", 0, 16):
        yield accessing(f"{name} 1,r3,r4", start, {first: data[first:first + size]})
    for suffix in "", "l":
        yield accessing(f"lvlx{suffix} 1,r3,r4", start, {}, v1=counted(5, 11) << 40)
        yield accessing(f"lvrx{suffix} 1,r3,r4", start, {}, v1=counted(0, 5))
        yield accessing(f"stvlx{suffix} 1,r3,r4", start, {5: data[:11]})
        yield accessing(f"stvrx{suffix} 1,r3,r4", start, {0: data[11:]})
    yield on_singles("fmr f0,f1", (0x7F800001,), 0x7F800001)
    yield example("stw r4,-8(r1); lfs f0,-8(r1)", {"r4": 1}, f0=2.0**-149, fpscr=0)
    for value, word in ((bits(2.0**128), 0x7F800000), (bits(2 - 2.0**-40), 0x3FFFFFFF),
                        (SIGNALLING, 0x7FA00000), (bits(1.99 * 2.0**-148), 3), (SIGN | 5, MINUS),
                        (bits(-2.0**-150), MINUS)):
        yield accessing("stfs f1,0(r3)", {"f1": value}, {0: struct.pack(">I", word)}, fpscr=0)
    yield accessing("stfiwx f1,0,r3", {"f1": 0x1122334455667788}, {0: b"\x55\x66\x77\x88"})
    yield accessing("lwz r5,1(r3); ldx r6,r3,r4; lfd f0,4(r3); sth r4,31(r3)", start,
                    {31: b"\0\5"}, r5=counted(1, 4), r6=counted(5, 8), f0=counted(4, 8))
    for name in "dcbz", "dcbzl":
        yield accessing(f"{name} r3,r4", {"r4": 0x47}, {0: bytes(128)})


@functools.lru_cache(maxsize=None)
def examples() -> list[Example]:
    return [
        *status_registers(), *single_precision_range(), *overflow_and_underflow(), *nans(),
        *estimates(), *shifts_and_shuffles(), *vector_arithmetic(), *dot_products(), *direct3d(),
        *integers(), *memory(),
    ]


class ConsoleFindings(harness.TestCase):
    def test_by_default(self) -> None:
        batch.check(self.folder, examples())

    def test_unoptimised_with_gcc_at_baseline(self) -> None:
        build = Build(batch.GCC, ("-O0", *batch.BASELINE), "c", options=["--passes=none"])
        batch.check(self.folder, examples(), build)

    @harness.extended
    def test_on_arm64(self) -> None:
        batch.check(self.folder, examples(), Build(ARM64, ("-O1",), "c"))

    def test_enabled_overflow_far_from_what_enables_it(self) -> None:
        """2^200 becomes 2^8 in single precision."""
        slot, constant = "lfd f0,80(r1); mtfsf 255,f0", address_of("r4", "enables")
        obscure = f"li r4,0x20; add r4,r4,r4; std r4,80(r1); {slot}"
        for enable, settings, is_exact in (
                ("mtfsb1 25", "", True), (f"{constant}; lfd f0,0(r4); mtfsf 255,f0", "", True),
                (f"mffs f0; stfd f0,80(r1); lwz r4,84(r1); ori r4,r4,64; stw r4,84(r1); {slot}",
                 "", True), (obscure, "exact_float_status = true", True), (obscure, "", False)):
            with self.subTest(enable):
                program = guest.xex(self.folder, f"""
                    _start: {framed("bl enable; bl far")}
                    enable: {framed(enable)}
                    far: .rept 31000; nop; .endr; {constant}; lfd f0,8(r4); frsp f0,f0
                         fctiwz f0,f0; stfd f0,-8(r1); lwz r3,-4(r1); srwi r3,r3,2; blr
                    .section .rodata; enables: .long 0, 64; .double {2.0**200}""")
                config = configure(program.path, f'language = "c"\n{settings}')
                stop = run_guest(config, status=64 if is_exact else 1, CFLAGS="-O0").stderr
                self.assertEqual("exact_float_status" in stop, not is_exact)

    def test_illegal_forms_are_not_instructions(self) -> None:
        words = {
            "mulhwo.": 0x7C642C97, "mulhwuo.": 0x7C642C17, "mulhdo.": 0x7C642C93,
            "mulhduo.": 0x7C642C13, "stwcx": 0x7C64292C, "stdcx": 0x7C6429AC,
            "lwzux r3,0,r5": 0x7C60286E, "stwux r3,0,r5": 0x7C60296E, "lfsux f3,0,r5": 0x7C602C6E,
            "lwzux r3,r3,r5": 0x7C63286E, "lswx r3,r3,r5": 0x7C632C2A, "lswx r3,r4,r3": 0x7C641C2A,
        }
        self.assertEqual({row for row, _ in describe(words.values())}, {"INVALID"})
