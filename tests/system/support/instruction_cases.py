"""Cases for one row of the instruction table: every aliasing of its registers, and edge values."""
from typing import Iterator

from support import qemu
from support.batch import Case, Code, State
from support.instruction_table import Family, Flag, Row, describe
from support.samples import Sampler, widened

RETURN = 0x4E800020
READ_FPSCR, READ_VSCR = 0xFC20048E, 0x10200604  # mffs f1 and mfvscr v1
FLOAT_TRAPS = 0xF8  # The bits of FPSCR that enable them
REGISTER_FILES = {
    **dict.fromkeys("RT RS RA RA0 RA_OUT RA_INOUT RB".split(), "r"),
    **dict.fromkeys("RA_HINT RA0_HINT RB_HINT".split(), "r"),
    **dict.fromkeys("FRT FRS FRA FRB FRC".split(), "f"),
    **dict.fromkeys("VT VS VA VB VC".split(), "v"),
    **dict.fromkeys("BT BA BB".split(), "bit"),
    **dict.fromkeys("BF BFA".split(), "field"),
}
RUNS = {"LMW", "STMW", "LSWI", "STSWI", "LSWX", "STSWX"}
RESERVING = {"STWCX": 0x7C000028, "STDCX": 0x7C0000A8}  # The lwarx or ldarx to pair with
EACH_BYTE = 2**128 // 0xFF
GENERAL = [f"r{number}" for number in range(32)]


def partitions(count: int) -> list[list[int]]:
    """Every way for `count` operands to be the same or different registers."""
    ways: list[list[int]] = [[]]
    for _ in range(count):
        ways = [[*way, group] for way in ways for group in range(max(way, default=-1) + 2)]
    return ways


def _aliasings(row: Row) -> list[dict[str, tuple[str, int]]]:
    names = [name for name in row.operands if name in REGISTER_FILES]
    distinct = {
        tuple((REGISTER_FILES[name], way[i]) for i, name in enumerate(names))
        for way in partitions(len(names))
        if len(set(zip(map(REGISTER_FILES.get, names), way))) == len(set(way))
    }
    return [dict(zip(names, groups)) for groups in sorted(distinct)]


def _variants(row: Row) -> int:
    """The record, overflow, link and absolute bits."""
    return ~row.mask & ~sum(row.operands.values()) & 0xFFFFFFFF


def _word(row: Row, aliasing: dict[str, tuple[str, int]], sampler: Sampler) -> int:
    word = row.random_word(sampler)
    numbers = sampler.sample([0, *range(2, 32)], 4)
    if row.name in RUNS or "BF" in aliasing:
        numbers = sampler.sample(range(2, 32 if row.name in RUNS else 8), 4)
    for name, (_, group) in aliasing.items():
        word = row.put(word, name, numbers[group])
    if "RA0" in aliasing and (sampler.random() < 0.2 or row.get(word, "RA0") == 0):
        word = row.put(word, "RA0", 0)
        for name, scale in (("D", 1), ("DS", 4)):
            if name in row.operands:
                word = row.put(word, name, (qemu.WINDOW + sampler.randrange(0x100)) // scale)
    if row.name.startswith("VSPLT") and "UIMM" in row.operands:
        word = row.put(word, "UIMM", sampler.randrange({"B": 16, "H": 8, "W": 4}[row.name[-1]]))
    return word


def _is_usable(row: Row, word: int) -> bool:
    """Addresses must be in the window, r1 must stay, and qemu must not raise a signal."""
    if row.name == "DCBF":
        return row.get(word, "LEVEL") <= 1
    if "RA_HINT" in row.operands:
        return row.get(word, "RA_HINT") != 0
    if row.name == "MTFSB1":
        return not FLOAT_TRAPS & 1 << 31 - row.get(word, "FPSCR_BT")
    if row.name == "MTFSFI":
        return not FLOAT_TRAPS & row.get(word, "U") << 28 - 4 * row.get(word, "FPSCR_BF")
    if row.name in ("LSWI", "STSWI") and row.get(word, "RA0") == 0:
        return False
    if row.name == "LSWI":
        return row.get(word, "RT") + ((row.get(word, "NB") or 32) + 3) // 4 <= 33
    if row.name == "LSWX":
        return row.get(word, "RT") < max(row.get(word, "RA0"), row.get(word, "RB"))
    return True


def words_for(rows: list[Row], sampler: Sampler, rounds: int) -> list[tuple[Row, int]]:
    """One valid word for each aliasing, with and without its variant bits, in each round."""
    attempts = 6
    drafts = []
    for row in rows:
        has_fields = any(name not in REGISTER_FILES for name in row.operands)
        is_rich = {"MB", "MB6", "TO", "BO"} & set(row.operands)
        for _ in range(rounds * (8 if is_rich else 2 if has_fields else 1)):
            for index, aliasing in enumerate(_aliasings(row) * (2 if _variants(row) else 1)):
                variants = _variants(row) * (index < len(_aliasings(row)))
                drafts += [(row, _word(row, aliasing, sampler) & ~_variants(row) | variants)
                           for _ in range(attempts)]
    names = describe(word for _, word in drafts)
    chosen = {
        index // attempts: (row, word) for index, (row, word) in enumerate(drafts)
        if names[index][0] == row.name and _is_usable(row, word)
    }
    return list(chosen.values())


def _code(row: Row, word: int, sampler: Sampler) -> Code:
    if row.name in RESERVING:
        # r13 takes the loaded value. The second store finds the reservation gone.
        load = RESERVING[row.name] | 13 << 21 | word & 0x1FF800
        stores = [word] * sampler.choice([1, 1, 2])
        return (load, *stores, RETURN) if 13 not in (word >> 16 & 31, word >> 11 & 31) else (
            word, RETURN)
    if row.name in ("MFSPR", "MTSPR"):
        # Moves a value in and out again, and puts LR back.
        number = row.get(word, "SPR")
        other = (word ^ 128 << 1) & ~(31 << 21) | 3 << 21
        pair = (other, word) if row.name == "MFSPR" else (word, other)
        keeper = 5 if word >> 21 & 31 == 4 else 4
        return (0x7C0802A6 | keeper << 21, *pair, 0x7C0803A6 | keeper << 21, RETURN) if (
            number == 8 << 5) else (*pair, RETURN)
    if row.family == Family.BRANCH:
        # r3 tells whether it was taken, and r4 is the link.
        if row.name == "BCLR" and not word & 1:
            return f"mflr r5\nli r3,1\nbl 1f\nmtlr r5\nblr\n1: .long {word}\nli r3,0\nblr"
        if row.name in ("B", "BC"):
            word = row.put(word & ~2, "LI" if row.name == "B" else "BD", 5)
        target = "lis r6,1f@ha\naddi r6,r6,1f@l\nclrldi r6,r6,32\n"
        aim = {"BCLR": target + "mtlr r6", "BCCTR": target + "mtctr r6"}.get(row.name, "")
        leave = "blr" if word & 1 else "mtlr r5\nblr"
        return (f"mflr r5\n{aim}\nli r3,0\n.long {word}\nmflr r4\nmtlr r5\nblr\nnop\n"
                f"1: li r3,1\n{leave}")
    # Status is kept only for guest code that reads it, so some routines end by doing that.
    if row.family == Family.FLOAT and sampler.random() < 0.5:
        return (word, READ_FPSCR, RETURN)
    if row.family == Family.VECTOR:
        return (word, READ_VSCR, RETURN)
    return (word, RETURN)


def _aim_at_window(row: Row, word: int, registers: dict[str, int], sampler: Sampler) -> None:
    """The sum may wrap, and upper words are arbitrary."""
    address = qemu.WINDOW + sampler.randrange(0x100)
    if row.name in ("LWARX", "LDARX", *RESERVING):
        address &= ~7
    base, index = word >> 16 & 31, word >> 11 & 31
    if not row.flags & Flag.INDEXED:
        offset = word & row.operands.get("D", row.operands.get("DS", 0))
        name, value = f"r{base}", address - (offset ^ 0x8000) + 0x8000
    elif base == index != 0:
        name, value = f"r{base}", address // 2 + (sampler.getrandbits(1) << 31)
    else:
        name, value = f"r{index}", address - (registers[f"r{base}"] if base else 0)
    registers[name] = sampler.word() << 32 | value % 2**32


def _value(row: Row, name: str, sampler: Sampler) -> int:
    if row.name in ("VSL", "VSR") and sampler.random() < 0.6:  # One count in every byte
        return sampler.integer_vector() & 0xF8 * EACH_BYTE | sampler.randrange(8) * EACH_BYTE
    if name[0] == "v":
        is_float = row.flags & Flag.VECTOR_MODE and row.name not in ("VCFUX", "VCFSX")
        return sampler.float_vector() if is_float else sampler.integer_vector()
    if row.name == "MTFSF":
        return sampler.general() & ~FLOAT_TRAPS
    if name[0] == "r" or row.name == "FCFID":
        return sampler.general()
    if row.is_single_precision and sampler.random() < 0.8:
        return widened(sampler.single())
    return sampler.double()


def cases_for(row: Row, word: int, sampler: Sampler, count: int) -> Iterator[Case]:
    names = {f"{file}{row.get(word, operand)}" for operand in row.operands
             if (file := REGISTER_FILES.get(operand, "")) in ("r", "f", "v")}
    if row.name in RUNS or row.name in RESERVING:
        names |= set(GENERAL) - {"r1"}
    elif row.family == Family.BRANCH or "SPR" in row.operands:
        names |= {"r3", "r4"}
    code = _code(row, word, sampler)
    for _ in range(count):
        registers = {name: _value(row, name, sampler) for name in sorted(names)}
        if sampler.random() < 0.15 and names:
            twin = sampler.choice(sorted(names))
            registers.update({name: registers[twin] for name in names if name[0] == twin[0]})
        registers.update(cr=sampler.getrandbits(32), xer=sampler.xer())
        if row.family == Family.BRANCH or "SPR" in row.operands:
            registers["ctr"] = sampler.word() << 32 | sampler.choice([0, 1, 1, 2])
        if row.family in (Family.FLOAT, Family.VECTOR):
            # qemu 7 negates before it rounds, which shows when it rounds up or down.
            registers["fpscr"] = sampler.choice([0, 0, 0, 1] + [2, 3] * (row.name[:3] != "FNM"))
            registers["vscr"] = sampler.choice([0x10000, 0x10000, 0x10001, 0])
        if row.name == "LSWX":
            room = min((row.get(word, name) - row.get(word, "RT")) % 32 for name in ("RA0", "RB"))
            registers["xer"] = registers["xer"] & ~127 | sampler.randrange(4 * room + 1)
        memory = {}
        if row.flags & (Flag.LOADS | Flag.STORES) or "RA0_HINT" in row.operands \
                or row.name == "ICBI":
            _aim_at_window(row, word, registers, sampler)
            memory[qemu.WINDOW] = sampler.randbytes(0x180)
        written = {qemu.WINDOW: 0x180} if row.flags & Flag.STORES else {}
        read = [name for name in registers if name not in ("fpscr", "vscr")] + ["traps"]
        read += ["fpscr"] * (READ_FPSCR == code[1]) + ["v1"] * (READ_VSCR == code[1])
        yield Case(code, State(registers, memory), read, written)
