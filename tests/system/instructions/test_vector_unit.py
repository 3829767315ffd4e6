"""AltiVec and VMX128 where no recording reaches: known pitfalls, VSCR, partial loads and stores,
the Direct3D formats, and the float operations against exact arithmetic."""
import functools
import itertools
import math
import random
import struct
from fractions import Fraction
from typing import Iterator, Sequence

from support import batch, harness
from support.batch import Build, Case, Example, State
from support.platforms import ARM64

SIGN, INFINITY, NAN, QUIET = 0x80000000, 0x7F800000, 0x7FC00000, 0x400000
ONE, THREE, SMALLEST, LARGEST = 0x3F800000, 0x40400000, 0x00800000, 0x7F7FFFFF
NJ, SAT = 0x10000, 1
EDGES = [
    magnitude | sign
    for magnitude in (0, 1, 0x7FFFFF, SMALLEST, 0x800001, 0x3F7FFFFE, ONE, LARGEST, INFINITY,
                      0x7F800001, 0x7FC00002)
    for sign in (0, SIGN)
]

# Primary and extended opcodes. Binutils has no VMX128.
VMX128 = {
    "vsldoi": (4, 16), "vperm": (5, 0), "vaddfp": (5, 16), "vsubfp": (5, 80), "vmulfp": (5, 144),
    "vmaddfp": (5, 208), "vmaddcfp": (5, 272), "vnmsubfp": (5, 336), "vmsum3fp": (5, 400),
    "vmsum4fp": (5, 464), "vpkshss": (5, 512), "vand": (5, 528), "vpkshus": (5, 576),
    "vandc": (5, 592), "vpkswss": (5, 640), "vnor": (5, 656), "vpkswus": (5, 704),
    "vor": (5, 720), "vpkuhum": (5, 768), "vxor": (5, 784), "vpkuhus": (5, 832), "vsel": (5, 848),
    "vpkuwum": (5, 896), "vslo": (5, 912), "vpkuwus": (5, 960), "vsro": (5, 976),
    "vcmpeqfp": (6, 0), "vcmpeqfp.": (6, 64), "vrlw": (6, 80), "vcmpgefp": (6, 128),
    "vcmpgefp.": (6, 192), "vslw": (6, 208), "vcmpgtfp": (6, 256), "vcmpgtfp.": (6, 320),
    "vsraw": (6, 336), "vcmpbfp": (6, 384), "vcmpbfp.": (6, 448), "vsrw": (6, 464),
    "vcmpequw": (6, 512), "vcmpequw.": (6, 576), "vmaxfp": (6, 640), "vminfp": (6, 704),
    "vmrghw": (6, 768), "vmrglw": (6, 832), "vupkhsb": (6, 896), "vupklsb": (6, 960),
    "vupkhsh": (6, 1952), "vupklsh": (6, 2016), "vctsxs": (6, 560), "vctuxs": (6, 624),
    "vcfsx": (6, 688), "vcfux": (6, 752), "vrfim": (6, 816), "vrfin": (6, 880), "vrfip": (6, 944),
    "vrfiz": (6, 1008), "vrefp": (6, 1584), "vrsqrtefp": (6, 1648), "vexptefp": (6, 1712),
    "vlogefp": (6, 1776), "vspltw": (6, 1840), "vspltisw": (6, 1904), "vpermwi": (6, 528),
    "vpkd3d": (6, 1552), "vrlimi": (6, 1808), "vupkd3d": (6, 2032),
    "lvsl": (4, 3), "lvsr": (4, 67), "lvewx": (4, 131), "lvx": (4, 195), "stvewx": (4, 387),
    "stvx": (4, 451), "lvxl": (4, 707), "stvxl": (4, 963), "lvlx": (4, 1027), "lvrx": (4, 1091),
    "stvlx": (4, 1283), "stvrx": (4, 1347), "lvlxl": (4, 1539), "lvrxl": (4, 1603),
    "stvlxl": (4, 1795), "stvrxl": (4, 1859),
}
WITHOUT_TWIN = {"vmulfp", "vmsum3fp", "vmsum4fp", "vpermwi", "vpkd3d", "vrlimi", "vupkd3d"}


def vmx128(name: str, d: int, a: int, b: int, extra: int = 0) -> str:
    """`a` may be an immediate. `extra` is the further field that ends at bit 25."""
    primary, extended = VMX128[name]
    low = primary << 26 | d % 32 << 21 | a % 32 << 16 | b % 32 << 11 | extra << 6 | extended
    return f".long {low | (a & 64) << 4 | a & 32 | d >> 5 << 2 | b >> 5:#x}"


def vector(*words: int) -> int:
    """Of four words, or of one in every lane."""
    return int.from_bytes(struct.pack(">4I", *words * (4 // len(words))), "big")


def lanes(value: int) -> tuple[int, ...]:
    return struct.unpack(">4I", value.to_bytes(16, "big"))


def bits(number: float) -> int:
    return struct.unpack(">I", struct.pack(">f", number))[0]


def number(word: int) -> float:
    return struct.unpack(">f", struct.pack(">I", word))[0]


def floats(*numbers: float) -> int:
    return vector(*map(bits, numbers))


def example(code: str, start: dict[str, int], **end: int) -> Example:
    return Example(code, code + "; blr", State(start), State(end))


def gives(code: str, operands: Sequence[int], result: int, **more: int) -> Example:
    """The operands are in v1, v2 and v3, and the result in v4."""
    return example(code, {f"v{n}": value for n, value in enumerate(operands, 1)}, v4=result, **more)


def pitfalls() -> Iterator[Example]:
    ones = vector(0xFFFFFFFF)
    yield example("vpkuwus 3,3,3", {"v3": vector(1, 0x10000, 2, 3)},
                  v3=vector(0x1FFFF, 0x20003, 0x1FFFF, 0x20003))
    yield gives("vpkuhus 4,1,1", [vector(0x80008000)], ones)
    yield gives("vaddsws 4,1,2", [vector(0x7FFFFFFF), vector(1)], vector(0x7FFFFFFF))
    yield gives("vadduws 4,1,2", [ones, vector(1)], ones)
    yield gives("vspltisw 4,-1", [], ones)
    yield gives("vrlw 4,1,2", [vector(0x12345678), vector(0, 32, 4, 31)],
                vector(0x12345678, 0x12345678, 0x23456781, 0x091A2B3C))
    unequal = [vector(0x81818181), vector(0x00010407)]
    yield gives("vsl 4,1,2", unequal, vector(0x810318C0, 0x810318C0, 0x810318C0, 0x81031880))
    yield gives("vsr 4,1,2", unequal, vector(0x81C01803))
    yield gives("vcmpgtuh. 4,1,2", [ones, 0], ones, cr=0x80)
    yield gives("vcmpgtuh. 4,1,2", [0, ones], 0, cr=0x20)
    yield gives("vcmpgtuh. 4,1,2", [1, 0], 0xFFFF, cr=0)
    yield gives("vcmpbfp. 4,1,2", [floats(0, 1, -1, -2), floats(1)], 0x40000000, cr=0)
    yield gives("vcmpbfp. 4,1,2", [floats(0, 1, -1, 0.5), floats(1)], 0, cr=0x20)
    yield gives("vcmpbfp 4,1,2", [vector(NAN), floats(1)], vector(0xC0000000))
    yield gives(vmx128("vmsum3fp", 4, 1, 2), [floats(1, 2, 3, math.nan), floats(4, 5, 6, 7)],
                floats(32))
    for name in "vmsum3fp", "vmsum4fp":
        yield gives(vmx128(name, 4, 1, 2), [vector(LARGEST)] * 2, vector(NAN))
        yield gives(vmx128(name, 4, 1, 2), [vector(SMALLEST), floats(0.375, 0, 0, 0)], 0)
    yield gives("vrefp 4,1", [floats(1, 1.5, 10, -0.0)],
                vector(0x3F7FF800, 0x3F2AA800, 0x3DCCC800, SIGN | INFINITY))
    yield gives("vrsqrtefp 4,1", [floats(1, 1.5, -1, -1e-40)],
                vector(0x3F7FF400, 0x3F510200, NAN, SIGN | INFINITY))
    yield gives("vexptefp 4,1", [floats(1, 1.5, -126, -126.00001)],
                vector(0x40000000, 0x40350000, SMALLEST, 0))
    yield gives("vlogefp 4,1", [floats(1, 1.5, 0, math.inf)],
                vector(0, 0x3F160000, SIGN | INFINITY, INFINITY))
    color = vector(0x40400011, 0x40400022, 0x40400033, 0x40400044)
    yield example(vmx128("vpkd3d", 1, 1, 1), {"v1": color}, v1=color >> 32 << 32 | 0x44112233)
    yield gives(vmx128("vupkd3d", 4, 0, 1), [0x44112233],
                vector(0x3F800011, 0x3F800022, 0x3F800033, 0x3F800044))
    yield gives("vctsxs 4,1,0", [floats(math.nan, 2**31, -math.inf, -1.5)],
                vector(0, 0x7FFFFFFF, SIGN, 0xFFFFFFFF))
    yield gives("vctuxs 4,1,1", [floats(math.nan, 2**31, -3, 2**30 + 128)],
                vector(0, 0xFFFFFFFF, 0, SIGN + 256))
    yield gives("vmaxfp 4,1,2", [vector(0xFF800001, ONE, SIGN, 0), vector(NAN, NAN + 2, 0, SIGN)],
                vector(0xFFC00001, NAN + 2, 0, 0))
    yield gives("vsubfp 4,1,1", [vector(INFINITY)], vector(NAN))
    square = [vector(0x3F800800), vector(0xBF801000)]
    yield gives("vmaddfp 4,1,1,2", square, vector(0x33800000))
    yield gives(vmx128("vmulfp", 4, 1, 1) + "; vaddfp 4,4,2", square, 0)
    # Just below the smallest normal number, alone and at the end of a chain.
    just_below = [vector(SMALLEST + 1), vector(ONE - 2)]
    yield gives(vmx128("vmulfp", 4, 1, 2), just_below, 0)
    yield gives("vaddfp 4,1,3; vmaddfp 4,4,2,3", just_below, 0)
    yield gives("vnmsubfp 4,1,1,1", [floats(1)], vector(SIGN))


def modes() -> Iterator[Example]:
    tiny = {"v1": vector(1, SIGN | 1, 0x400000, SMALLEST), "f1": 1}
    flushed, kept = vector(0, SIGN, 0, 2 * SMALLEST), vector(2, SIGN | 2, SMALLEST, 2 * SMALLEST)
    yield example("fadd 2,1,1; vaddfp 4,1,1; fadd 3,2,1", tiny, v4=flushed, f3=3)
    yield example("fadd 2,1,1; bdnz 1f; fadd 2,2,2; 1: vaddfp 4,1,1", tiny, v4=flushed, f2=2)
    yield example("mflr 0; fadd 2,1,1; bl 1f; fadd 3,2,1; mtlr 0; blr; 1: vaddfp 4,1,1", tiny,
                  v4=flushed, f3=3)
    yield example("vspltisw 1,1; vaddfp 4,1,1; vcmpeqfp 5,1,2", {}, v4=0, v5=vector(0xFFFFFFFF))
    yield example("vaddfp 3,1,1; mtvscr 0; vaddfp 4,1,1; mfvscr 5", tiny, v3=flushed, v4=kept, v5=0)
    yield example("vaddfp 3,1,1; mtvscr 0; vaddfp 4,1,1; mfvscr 5",
                  {**tiny, "vscr": 0, "v0": NJ | SAT}, v3=kept, v4=flushed, v5=NJ | SAT)
    for rounding in range(4):
        start = {"v1": floats(1, -1, 1, -1), "v2": floats(2**-30, -2**-30, -2**-30, 2**-30),
                 "v3": vector(0x1000001, 0x1000003, 0xFEFFFFFF, 0xFEFFFFFD), "fpscr": rounding}
        yield example("fadd 1,1,1; vaddfp 4,1,2; vcfsx 5,3,0", start, v4=start["v1"],
                      v5=floats(2**24, 2**24 + 4, -2**24, -2**24 - 4))


def saturation() -> Iterator[Example]:
    """Each row has operands that just fit, and a word that makes the first not fit in one lane."""
    for code, first, second, beyond in (
        ("vaddubs 4,1,2", 0xFE, 1, 0xFF), ("vaddsbs 4,1,2", 0x7E, 1, 0x7F),
        ("vadduhs 4,1,2", 0xFFFE, 1, 0xFFFF), ("vaddshs 4,1,2", 0x8001, 0xFFFF, 0x8000),
        ("vadduws 4,1,2", 0xFFFFFFFE, 1, 0xFFFFFFFF), ("vaddsws 4,1,2", SIGN - 2, 1, SIGN - 1),
        ("vsububs 4,1,2", 1, 1, 0), ("vsubsbs 4,1,2", 0x81, 1, 0x80), ("vsubuhs 4,1,2", 1, 1, 0),
        ("vsubshs 4,1,2", 0x7FFE, 0xFFFF, 0x7FFF), ("vsubuws 4,1,2", 1, 1, 0),
        ("vsubsws 4,1,2", SIGN + 1, 1, SIGN), ("vpkuhus 4,1,2", 0xFF, 0, 0x1FF),
        ("vpkuwus 4,2,1", 0xFFFF, 0, 0x1FFFF), ("vpkshus 4,1,2", 0xFF, 0, 0xFFFF),
        ("vpkswus 4,2,1", 0xFFFF, 0, 0x10000), ("vpkshss 4,1,2", 0xFF80, 0x7F, 0xFF7F),
        ("vpkswss 4,2,1", 0x7FFF, 0xFFFF8000, 0x8000), ("vsum4ubs 4,1,2", 1, 0xFFFFFFFE, 0x101),
        ("vsum4sbs 4,1,2", 0x1FF, SIGN, 0xFF), ("vsum4shs 4,1,2", 0x1FFFF, SIGN - 1, 1),
        ("vsum2sws 4,1,2", 1, SIGN - 3, 2), ("vsumsws 4,1,2", 0xFFFFFFFF, SIGN + 4, 0xFFFFFFFE),
        ("vmhaddshs 4,1,1,2", 0xB5, 0x7FFF, 0xB6), ("vmhraddshs 4,1,1,2", 0x7F, 0x7FFF, 0x80),
        ("vmsumuhs 4,1,1,2", 1, 0xFFFFFFFE, 0x10001), ("vmsumshs 4,1,1,2", 0, SIGN - 1, 0xFFFF),
        ("vctsxs 4,1,31", bits(-1), 0, ONE), ("vctuxs 4,1,0", bits(-0.99), 0, bits(-1)),
    ):
        code = f"mtvscr 9; {code}; mfvscr 9"
        fits = {"v1": vector(first), "v2": vector(second), "v9": NJ}
        yield example(code, fits, v9=NJ)
        yield example(code, {**fits, "v9": NJ | SAT}, v9=NJ | SAT)
        for lane in range(4):
            words = [beyond if index == lane else first for index in range(4)]
            yield example(code, {**fits, "v1": vector(*words)}, v9=NJ | SAT)


def partial_accesses() -> Iterator[Example]:
    """Between other data, at every offset."""
    start, memory, data = 0x2000, bytes(range(0x40, 0x70)), bytes(range(0xA0, 0xB0))
    for offset in range(16):
        here, left = 16 + offset, 16 - offset
        registers = {"r3": start, "r4": here, "v99": int.from_bytes(data, "big")}
        before = State(registers, {start: memory})
        for name, loaded in (
            ("lvx", memory[16:32]), ("lvlx", memory[here:32] + bytes(offset)),
            ("lvrx", bytes(left) + memory[16:here]), ("lvsl", bytes(range(offset, here))),
            ("lvsr", bytes(range(left, left + 16))),
        ):
            end = State({"v99": int.from_bytes(loaded, "big")})
            yield Example(name, vmx128(name, 99, 3, 4) + "; blr", before, end)
        stores = [(vmx128("stvlx", 99, 3, 4), here, data[:left]),
                  (vmx128("stvrx", 99, 3, 4), 16, data[left:])]
        for name, size in ("stvebx", 1), ("stvehx", 2), ("stvewx", 4), ("stvx", 16):
            code = f"{vmx128('vor', 1, 99, 99)}; {name} 1,3,4"
            stores.append((code, here & -size, data[offset & -size:][:size]))
        for code, at, stored in stores:
            end = State({}, {start: memory[:at] + stored + memory[at + len(stored):]})
            yield Example(code, code + "; blr", before, end)


def word_shuffles() -> Iterator[Example]:
    source, target = (1, 2, 3, 4), (5, 6, 7, 8)
    start = {"v70": vector(*source), "v40": vector(*target)}
    for control in range(0, 256, 23):
        picked = [source[control >> shift & 3] for shift in (6, 4, 2, 0)]
        yield example(vmx128("vpermwi", 40, control % 32, 70, control >> 5), start,
                      v40=vector(*picked))
    for mask, count in itertools.product((1, 6, 11, 15), range(4)):
        rotated = source[count:] + source[:count]
        merged = [(rotated if mask & 8 >> lane else target)[lane] for lane in range(4)]
        yield example(vmx128("vrlimi", 40, mask, 70, count), start, v40=vector(*merged))


# For each Direct3D format, the position, width and kind of the fields x, y, z and w.
FORMATS = [
    [(16, 8, "unsigned"), (8, 8, "unsigned"), (0, 8, "unsigned"), (24, 8, "unsigned")],
    [(16, 16, "signed"), (0, 16, "signed")],
    [(0, 10, "signed"), (10, 10, "signed"), (20, 10, "signed"), (30, 2, "unsigned")],
    [(16, 16, "half"), (0, 16, "half")],
    [(position, 16, "signed") for position in (48, 32, 16, 0)],
    [(position, 16, "half") for position in (48, 32, 16, 0)],
    [(0, 20, "signed"), (20, 20, "signed"), (40, 20, "signed"), (60, 4, "unsigned")],
]


def field_value(field: int, width: int, kind: str) -> int:
    top = 1 << width - 1
    if kind == "half":
        magnitude = (1 + field % 1024 / 1024) * 2**(field % top // 1024 - 15)
        return bits(-magnitude if field & top else magnitude)
    if kind == "signed":
        return NAN if field == top else THREE + (field ^ top) - top
    return ONE + field


def random_field(chance: random.Random, width: int, kind: str) -> tuple[int, int]:
    """A field, and a float that packs to it."""
    top = 1 << width - 1
    highest, lowest = {"half": (top - 1, 2 * top - 1), "signed": (top - 1, top + 1),
                       "unsigned": (2 * top - 1, 0)}[kind]
    field = chance.getrandbits(width) | (0x400 if kind == "half" else 0)
    word = THREE + field if kind == "unsigned" else field_value(field, width, kind)
    return chance.choice([(field, word)] * 3 + [(highest, bits(131008)), (lowest, bits(-1e9))])


def direct3d(chance: random.Random) -> Iterator[Example]:
    for (index, layout), mask, shift in itertools.product(enumerate(FORMATS), (1, 2, 3), range(4)):
        for _ in range(8):
            fields, words = zip(*(random_field(chance, width, kind) for _, width, kind in layout))
            packed = sum(field << position for field, (position, _, _) in zip(fields, layout))
            result = [0xA, 0xB, 0xC, 0xD]
            start = {"v1": vector(*(words * 2)[:4]), "v4": vector(*result)}
            if (mask, shift) != (3, 3):
                result[3 - shift] = packed % 2**32
            if mask > 1 and (mask, shift) != (2, 3):
                result[(2 - shift) % 4] = packed >> 32
            yield example(vmx128("vpkd3d", 4, 4 * index + mask, 1, shift), start,
                          v4=vector(*result))
            values = [field_value(field, *row[1:]) for field, row in zip(fields, layout)]
            size = 32 if index < 4 else 64
            yield gives(vmx128("vupkd3d", 4, 4 * index, 1),
                        [chance.getrandbits(128 - size) << size | packed],
                        vector(*(values + [0, ONE])[:4]))


def flush(word: int) -> int:
    return word if word & INFINITY else word & SIGN


def rounded(exact: Fraction, flushes: bool) -> int:
    """To nearest even; what is tiny is judged before rounding."""
    sign, exact = SIGN * (exact < 0), abs(exact)
    exponent = exact.numerator.bit_length() - exact.denominator.bit_length()
    if flushes and exponent < -126:
        return sign
    exponent = max(exponent, -126)
    significand = round(exact / Fraction(2)**(exponent - 23))
    return sign | min((exponent + 126 << 23) + significand, INFINITY)


@functools.lru_cache(maxsize=None)
def multiply_add(a: int, c: int, b: int, negation: int, flushes: bool) -> int:
    for word in a, b, c:
        if math.isnan(number(word)):
            return word | QUIET
    x, y, z = (number(flush(word) if flushes else word) for word in (a, c, b ^ negation))
    rough = x * y + z
    if math.isnan(rough):
        return NAN
    if rough == 0 or math.isinf(rough):
        return bits(rough) ^ negation
    return rounded(Fraction(x) * Fraction(y) + Fraction(z), flushes) ^ negation


def random_float(chance: random.Random, exponent: int, spread: int) -> int:
    """Short fractions make ties and exact cancellation likely."""
    fraction = chance.getrandbits(23) & chance.choice([0x7FFFFF, 0x7FF800, 0x600001])
    biased = min(max(127 + exponent + chance.randint(-spread, spread), 0), 254)
    return chance.getrandbits(1) << 31 | biased << 23 | fraction


def products(chance: random.Random) -> Iterator[Example]:
    triples = list(itertools.product(EDGES, repeat=3))
    for exponent in (0, -63, 63) * 400:
        triples.append((random_float(chance, exponent, 2), random_float(chance, exponent, 2),
                        random_float(chance, 2 * exponent, chance.choice([3, 60]))))
    for index, status in itertools.product(range(0, len(triples), 4), (NJ, 0)):
        group = triples[index:index + 4]
        start = {f"v{n}": vector(*words) for n, words in enumerate(zip(*group), 1)}
        flushes = status == NJ
        yield example(
            f"vmaddfp 4,1,2,3; vnmsubfp 5,1,2,3; {vmx128('vmulfp', 6, 1, 2)}",
            {**start, "vscr": status},
            v4=vector(*(multiply_add(a, c, b, 0, flushes) for a, c, b in group)),
            v5=vector(*(multiply_add(a, c, b, SIGN, flushes) for a, c, b in group)),
            v6=vector(*(multiply_add(a, c, SIGN, 0, flushes) for a, c, _ in group)),
        )


def dot_product(left: Sequence[int], right: Sequence[int], flushes: bool) -> int:
    """The adder that docs/reference/vector.md describes, step by step."""
    pairs = [[number(flush(word) if flushes else word) for word in pair]
             for pair in zip(left, right)]
    rough = sum((a * b for a, b in pairs), -0.0)
    if not math.isfinite(rough) or not any(a * b for a, b in pairs):
        return NAN if math.isnan(rough) else bits(rough)
    unit = 2.0**(max(math.frexp(a)[1] + math.frexp(b)[1] - 2 for a, b in pairs if a * b) - 28)
    signs = [(a ^ b) >> 31 for a, b in zip(left, right)]
    sign = int(2 * sum(signs) > len(signs))
    terms = [int(abs(a * b) / unit) for a, b in pairs]
    total = sum(term if own == sign else ~term for term, own in zip(terms, signs))
    if total < 0:
        total, sign = ~total, 1 - sign
    dropped = max(total.bit_length() - 24, 0)
    magnitude = (total >> dropped << dropped) * unit
    if magnitude >= 2.0**128:
        return sign << 31 | NAN
    field_and_fraction = bits(2 * magnitude) - SMALLEST if magnitude < 1 else bits(magnitude)
    return (sign << 31 if total else 0) | (field_and_fraction if magnitude >= 2.0**-127 else 0)


def dot_products(chance: random.Random) -> Iterator[Example]:
    code = f"{vmx128('vmsum3fp', 4, 1, 2)}; {vmx128('vmsum4fp', 5, 1, 2)}"
    for exponent, spread, edges in itertools.product((0, -47, -63, 62), (0, 2, 16), (0, 0.1, 0.9)):
        for _ in range(60):
            pool = chance.choice([EDGES, [0, SIGN], [0, SIGN, ONE, ONE | SIGN]])
            words = [chance.choice(pool) if chance.random() < edges
                     else random_float(chance, exponent, spread) for _ in range(8)]
            for status in NJ, 0:
                start = {"v1": vector(*words[:4]), "v2": vector(*words[4:]), "vscr": status}
                yield example(code, start,
                              v4=vector(dot_product(words[:3], words[4:7], status == NJ)),
                              v5=vector(dot_product(words[:4], words[4:], status == NJ)))


@functools.lru_cache(maxsize=None)
def examples() -> list[Example]:
    chance = random.Random(128)
    return [*pitfalls(), *modes(), *saturation(), *partial_accesses(), *word_shuffles(),
            *direct3d(chance), *products(chance), *dot_products(chance)]


HIGH = {1: 127, 2: 70, 3: 45}  # Where a VMX128 form has what its twin has in v1 to v3


def twins(name: str, d: int, a: int, b: int) -> tuple[str, str]:
    """A classic instruction, and the VMX128 one that should do the same."""
    if name[0] != "v":
        return f"{name} {d},{a},{b}", vmx128(name, HIGH[d], a, b)
    field, extra = HIGH[a], 0
    if name in ("vmaddfp", "vnmsubfp", "vsel"):
        classic = f"{name} {d},{a},{b},{d}"
    elif name == "vmaddcfp":
        classic = f"vmaddfp {d},{a},{d},{b}"
    elif name in ("vsldoi", "vperm"):
        extra = 11 if name == "vsldoi" else 5
        classic = f"{name} {d},{a},{b},{extra}"
    elif name == "vspltisw":
        classic, field = f"vspltisw {d},-7", 32 - 7
    elif name.startswith(("vct", "vcf", "vsplt")):
        field = a if name == "vspltw" else 10 * a
        classic = f"{name} {d},{b},{field}"
    elif name.startswith(("vupk", "vrf", "vre", "vrs", "vexp", "vlog")):
        classic, field = f"{name} {d},{b}", 0
    else:
        classic = f"{name} {d},{a},{b}"
    return classic, vmx128(name, HIGH[d], field, HIGH[b], extra)


def twin_cases(chance: random.Random, codes: Sequence[str]) -> Iterator[Case]:
    def word() -> int:
        kinds = [chance.choice(EDGES), random_float(chance, 0, 9), chance.getrandbits(7)]
        return chance.choice(kinds)

    values = [vector(word(), word(), word(), word()) for _ in HIGH]
    shared = {f"r{n}": 0x1000 + chance.randrange(16) for n in HIGH}
    shared.update(v5=chance.getrandbits(128), v9=NJ)
    memory = {0x2000: chance.randbytes(32)}
    for code, numbers in zip(codes, (HIGH.keys(), HIGH.values())):
        names = [f"v{n}" for n in numbers]
        start = State({**shared, **dict(zip(names, values))}, memory)
        yield Case(f"mtvscr 9; {code}; mfvscr 9; blr", start, [*names, "cr", "v9"], {0x2000: 32})


class VectorUnit(harness.TestCase):
    def test_by_default(self) -> None:
        batch.check(self.folder, examples())

    def test_with_gcc_at_baseline(self) -> None:
        batch.check(self.folder, examples(), Build(batch.GCC, ("-O1", *batch.BASELINE), "c"))

    @harness.extended
    def test_on_arm64(self) -> None:
        batch.check(self.folder, examples(), Build(ARM64, ("-O1",), "c"))

    def test_vmx128_forms_equal_their_classic_twins(self) -> None:
        chance = random.Random(1)
        cases = [
            case
            for name in sorted(VMX128.keys() - WITHOUT_TWIN)
            for registers in ((1, 2, 3), (2, 2, 3), (3, 1, 3), (1, 3, 3), (2, 2, 2))
            for _ in range(6)
            for case in twin_cases(chance, twins(name, *registers))
        ]
        results = batch.run_cases(self.folder, cases, Build(flags=("-O1", *batch.V3)))
        for case, classic, wide in zip(cases[::2], results[::2], results[1::2]):
            self.assertEqual([*classic.registers.values()], [*wide.registers.values()], case)
            self.assertEqual(classic.memory, wide.memory, case)

    def test_estimates_are_within_the_architectures_bounds(self) -> None:
        """In every segment, and with denormals kept."""
        chance = random.Random(2)
        words = [exponent << 23 | step << 16 | chance.getrandbits(16) | 1
                 for exponent in (0, 1, 120, 126, 127, 128, 133, 252, 253, 254)
                 for step in range(128)]
        words += [word | SIGN for word in words]
        code = "vrefp 2,1; vrsqrtefp 3,1; vexptefp 4,1; vlogefp 5,1; blr"
        read = ["v2", "v3", "v4", "v5"]
        cases = [Case(code, State({"v1": vector(*words[i:i + 4]), "vscr": 0}), read)
                 for i in range(0, len(words), 4)]
        results = batch.run_cases(self.folder, cases)
        rows = (row for state in results for row in zip(*map(lanes, state.registers.values())))
        for word, row in zip(words, rows):
            x, (reciprocal, root, power, logarithm) = number(word), map(number, row)
            where = f"{word:08x} gives {row}"
            if abs(x) > 2.0**-127.9:
                self.assertLessEqual(abs(reciprocal * x - 1), 2**-12, where)
            if -126 <= x < 128:
                self.assertLessEqual(abs(power / 2**x - 1), 2**-4, where)
            else:
                self.assertEqual(power, math.inf if x > 0 else 0, where)
            if x > 0:
                self.assertLessEqual(abs(root * math.sqrt(x) - 1), 2**-12, where)
                self.assertLessEqual(abs(logarithm - math.log2(x)), 2**-5, where)
            else:
                self.assertTrue(math.isnan(root) and math.isnan(logarithm), where)

    def test_fast_forms_are_chosen_one_by_one(self) -> None:
        names = "vmaddfp", "vnmsubfp", "vmsum3fp128", "vmsum4fp128", "vrefp", "fres", "frsqrte"
        names += "vaddfp", "vsubfp", "vmaxfp", "vminfp"
        settings = "[vector_math]\n" + "".join(f'{name} = "fast"\n' for name in names)
        left, right = floats(1, 2, 4, 8), floats(5, -1, 3, 2)
        batch.check(self.folder, [
            gives("vrefp 4,1", [left], floats(1, 0.5, 0.25, 0.125)),
            example("fres 2,1; frsqrte 3,1; frsp 4,1; fres 4,4", {"f1": 0x401 << 52},
                    f2=0x3FD << 52, f3=0x3FDF1 << 44, f4=0x3FD << 52),
            gives("vrsqrtefp 4,1", [floats(1)], vector(0x3F7FF400)),
            gives(vmx128("vmsum3fp", 4, 1, 2), [left, right], floats(15)),
            gives(vmx128("vmsum4fp", 4, 1, 2), [left, right], floats(31)),
            gives("vaddfp 4,1,2; vsubfp 4,4,1", [left, right], right),
            gives("vmaxfp 4,1,2; vminfp 5,1,2", [left, right], floats(5, 2, 4, 8),
                  v5=floats(1, -1, 3, 2)),
            gives("vmaddfp 4,1,2,1", [left, right], floats(6, 0, 16, 24)),
            gives("vnmsubfp 4,1,2,1", [left, right], floats(-4, 4, -8, -8)),
            gives(vmx128("vmulfp", 4, 1, 2), [left, right], floats(5, -2, 12, 16)),
        ], Build(settings=settings))
        self.assertIn("xl_vmulfp_unchecked(", "".join(
            path.read_text() for path in self.folder.glob("generated/ppc_recomp.*.cpp")))
