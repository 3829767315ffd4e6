"""Random guest programs that always end: loops, calls, frames, tail calls, floats and vectors.

Functions keep to no calling convention. Any of them may pass values in any working register, in
the condition register or in its caller's frame, and may or may not save what it changes. r27 points
at the window, r26 at 32 bytes of the window or of a live frame, and r12 is for addresses.
Like compiled code, though, a function writes the registers that it has saved.
"""
from typing import Callable

from support import qemu
from support.batch import State
from support.instruction_cases import REGISTER_FILES
from support.instruction_table import Family, Row, rows
from support.samples import Sampler, widened

WORKING = {
    "r": [0, 3, 4, 5, 6, 10, 11, 29, 30, 31], "f": [0, 1, 2, 13, 31], "v": [0, 1, 2, 31],
    "field": [0, 2, 6], "bit": [0, 1, 2, 3, 10, 24, 25, 26],
}
# Offsets in the window. The first inputs are integers, and the rest of it is scratch.
LIMITS, FLOAT_INPUTS, VECTOR_INPUTS, SCRATCH, OUTPUTS = 0x58, 0x60, 0x90, 0xD0, 0x110
FRAME_SIZE, FRAME_LOCALS, LEAF_LOCALS = 192, 80, -112
COMMON = "ADD ADDI ADDI ADDIS SUBF OR OR RLWINM RLWINM EXTSW EXTSH CMP CMPI CMPLI MULLW".split()
FLOATS = ("FADD FADDS FADDS FSUBS FMUL FMULS FMULS FMADD FMADDS FMADDS FMSUBS FNMSUBS FDIVS FSQRTS "
          "FRSP FMR FMR FNEG FABS FSEL FCMPU").split()
VECTORS = ("VADDFP VSUBFP VMADDFP VMADDFP VNMSUBFP VMAXFP VCMPGTFP VCFSX VCTSXS VRFIZ VPERM VSEL "
           "VSLDOI VOR VXOR VADDUWM VADDSHS VMRGHW VSPLTISW").split()
ACCESSES = {"lbz": 1, "lha": 2, "lhz": 2, "lwz": 4, "lwa": 4, "ld": 8, "lfs": 4,
            "stb": 1, "sth": 2, "stw": 4, "std": 8, "stfs": 4, "stfd": 8}


def _ladder(name: str, instruction: str, end: str) -> str:
    rungs = (f".L{name}_{n}: {instruction} r{n},{-8 * (33 - n)}(r1)\n" for n in range(14, 32))
    return "".join(rungs) + end + "\nblr\n"


# The compiler's save and restore routines. This must be in the same batch as the programs.
LADDERS = "blr\n" + _ladder("save", "std", "stw r12,-8(r1)") + _ladder(
    "restore", "ld", "lwz r12,-8(r1)\nmtlr r12")


class _Function:
    def __init__(self, sampler: Sampler, name: str, callees: list[str], is_leaf: bool) -> None:
        self.sampler, self.name, self.callees, self.is_leaf = sampler, name, callees, is_leaf
        self.locals = LEAF_LOCALS if is_leaf else FRAME_LOCALS
        self.lines: list[str] = []
        self.label_count = 0
        self.calls_left = 3
        self.ctr_is_busy = self.counter_is_busy = False
        self.kinds = [self.integer] * 4 + [self.access] * 2 + sampler.choice(
            [[], [self.scalar] * 6, [self.vector] * 4, [self.scalar, self.vector] * 2])

    def emit(self, *lines: str) -> None:
        self.lines += lines

    def pick(self, file: str) -> int:
        return self.sampler.choice(WORKING[file])

    def label(self) -> str:
        self.label_count += 1
        return f"{self.name}_{self.label_count}"

    def word(self, row: Row) -> int:
        word = row.random_word(self.sampler)
        for operand in row.operands:
            if operand in REGISTER_FILES:
                word = row.put(word, operand, self.pick(REGISTER_FILES[operand]))
        return word

    def integer(self) -> None:
        table = [row for row in rows().values()
                 if row.family in (Family.INTEGER, Family.CONDITION)]
        row = self.sampler.choice([self.sampler.choice(table), rows()[self.sampler.choice(COMMON)]])
        word = self.word(row)
        if row.name.startswith("DIV"):
            divisor = row.get(word, "RB")
            self.emit(f"ori {divisor},{divisor},1", f"clrlwi {divisor},{divisor},1")
        self.emit(f".long {word:#x}")
        if row.name.startswith(("DIVW", "MULHW")):  # The upper word is undefined
            self.emit("extsw {0},{0}".format(row.get(word, "RT")))

    def place(self, size: int) -> str:
        offset = self.sampler.randrange(0, 32, size)
        above = FRAME_LOCALS + (0 if self.is_leaf else FRAME_SIZE)
        own = f"{self.locals + offset}(r1)"
        return self.sampler.choice([own, own, own, f"{offset}(r26)", f"{SCRATCH + offset}(r27)"]
                                   + [f"{above + offset}(r1)"] * (self.name[-2:] != "_0"))

    def access(self) -> None:
        mnemonic, size = self.sampler.choice(list(ACCESSES.items()))
        self.emit(f"{mnemonic} {self.pick('f' if 'f' in mnemonic else 'r')},{self.place(size)}")

    def scalar(self) -> None:
        first, second, place = self.pick("f"), self.pick("f"), self.place(8)
        choice = self.sampler.randrange(16)
        if choice == 0:
            self.emit(f"fctiwz {first},{second}", f"stfd {first},{place}", f"la r12,{place}",
                      "stw r27,0(r12)", f"lwz {self.pick('r')},4(r12)", f"lfs {first},4(r12)")
        elif choice == 1:
            self.emit(f"std {self.pick('r')},{place}", f"lfd {first},{place}",
                      f"fcfid {second},{first}", f"frsp {first},{second}")
        elif choice == 2:
            self.emit(f"lfd {first},{FLOAT_INPUTS + 8 * self.sampler.randrange(5)}(r27)")
        elif choice == 3 and self.sampler.random() < 0.3:
            self.emit(f"mtfsfi 7,{self.sampler.randrange(2)}")
        else:
            row = rows()[self.sampler.choice(FLOATS)]
            word = self.word(row) & ~1
            self.emit(f".long {word:#x}")
            if row.name in ("FADD", "FMUL", "FMADD"):
                self.keep_in_range(row.get(word, "FRT"))

    def keep_in_range(self, target: int) -> None:
        """Rounds a double that is beyond the singles, where qemu is no guide to the console."""
        self.emit(f"fabs 8,{target}", f"frsp 9,{target}")
        for offset, excess in (LIMITS, "fsub 10,10,8"), (LIMITS + 4, "fsub 10,8,10"):
            self.emit(f"lfs 10,{offset}(r27)", excess, f"fsel {target},10,9,{target}")

    def vector(self) -> None:
        if self.sampler.random() < 0.25:
            self.emit(f"la r12,{self.place(16)}",
                      f"{self.sampler.choice(['lvx', 'stvx'])} {self.pick('v')},0,r12")
        else:
            self.emit(f".long {self.word(rows()[self.sampler.choice(VECTORS)]):#x}")

    def condition(self) -> str:
        return f"{self.sampler.choice([4, 12])},{self.pick('bit')}"

    def choice(self, depth: int) -> None:
        otherwise, end = self.label(), self.label()
        self.emit(f"bc {self.condition()},{otherwise}")
        self.block(depth + 1)
        self.emit(f"b {end}", f"{otherwise}:")
        if self.sampler.random() < 0.5:
            self.block(depth + 1)
        self.emit(f"{end}:")

    def loop(self, depth: int) -> None:
        top, end = self.label(), self.label()
        counter = f"{self.locals + 32}(r1)"
        self.emit(f"li r12,{self.sampler.randrange(1, 4)}")
        if not self.ctr_is_busy and (self.is_leaf or self.sampler.random() < 0.4):
            self.ctr_is_busy = True
            self.emit("mtctr r12", f"{top}:")
            self.block(depth + 1)
            self.emit(self.sampler.choice([f"bdnz {top}", f"bdnzf {self.pick('bit')},{top}"]))
            self.ctr_is_busy = False
        elif not self.counter_is_busy:
            self.counter_is_busy = True
            self.emit(f"stw r12,{counter}", f"{top}:")
            self.block(depth + 1)
            self.emit(f"bc {self.condition()},{end}", f"lwz r12,{counter}", "addi r12,r12,-1",
                      f"stw r12,{counter}", "cmpwi cr7,r12,0", f"bne cr7,{top}", f"{end}:")
            self.counter_is_busy = False

    def load_inputs(self) -> None:
        self.emit(*(f"ld {number},{8 * i}(r27)" for i, number in enumerate(WORKING["r"])),
                  *(f"lfd {n},{FLOAT_INPUTS + 8 * i}(r27)" for i, n in enumerate(WORKING["f"])),
                  *(f"li r12,{VECTOR_INPUTS + 16 * i}\nlvx {number},r27,r12"
                    for i, number in enumerate(WORKING["v"])),
                  "lwz r12,80(r27)", "mtcr r12", "lwz r12,84(r27)", "mtxer r12")

    def transfer(self, link: str) -> None:
        callee = self.sampler.choice(self.callees)
        if self.sampler.random() < 0.2:
            self.emit(f"lis r12,{callee}@ha", f"addi r12,r12,{callee}@l", "mtctr r12")
            self.emit(f"bctr{link}")
        else:
            self.emit(f"b{link} {callee}")

    def call(self) -> None:
        if self.is_leaf:
            exits = [f"bclr {self.condition()}"]
            self.emit(self.sampler.choice(
                exits + [f"bc {self.condition()},{callee}" for callee in self.callees[:1]]))
        elif self.callees and self.calls_left and not self.ctr_is_busy:
            self.calls_left -= 1
            if self.sampler.random() < 0.2:
                saved = f"{self.locals + 40}(r1)"
                self.emit(f"std r26,{saved}", f"addi r26,r1,{self.locals}")
                self.transfer("l")
                self.emit(f"ld r26,{saved}")
            else:
                self.transfer("l")

    def block(self, depth: int) -> None:
        nested: list[Callable[[], None]] = [lambda: self.choice(depth), lambda: self.loop(depth)]
        calls = [self.call] * (1 if self.is_leaf else 3)
        for _ in range(self.sampler.randrange(2, 5 if depth else 14)):
            self.sampler.choice(self.kinds + calls + nested * (depth < 2))()

    def clear_locals(self) -> None:
        self.emit(*(f"std {self.pick('r')},{self.locals + i}(r1)" for i in range(0, 32, 8)))

    def whole(self) -> None:
        style = "leaf" if self.is_leaf else self.sampler.choice(["ladder", "inline", "inline"])
        first = self.sampler.randrange(28, 32)
        saved = self.sampler.sample(["d r29,-32", "d r30,-24", "d r31,-16", "fd f31,-40"],
                                    self.sampler.randrange(5)) * (style != "ladder")
        self.emit(f"{self.name}:")
        if self.is_leaf:  # Its early exits would skip the restores
            saved = []
        else:
            self.emit("mflr r12", f"bl .Lsave_{first}" if style == "ladder" else "stw r12,-8(r1)",
                      *(f"st{slot}(r1)" for slot in saved), f"stwu r1,-{FRAME_SIZE}(r1)")
        self.clear_locals()
        if not self.is_leaf:
            taken = [f"r{n}" for n in range(max(first, 29), 32)] if style == "ladder" else [
                slot.split()[1].split(",")[0] for slot in saved]
            self.emit(*(f"{'fmr' if name[0] == 'f' else 'mr'} {name},{self.pick(name[0])}"
                        for name in taken))
        self.block(0)
        if not self.is_leaf:
            self.emit(self.sampler.choice([f"addi r1,r1,{FRAME_SIZE}", "lwz r1,0(r1)"]))
        if style == "ladder":
            self.emit(f"b .Lrestore_{first}")
            return
        if not self.is_leaf:
            self.emit("lwz r12,-8(r1)", "mtlr r12", *(f"l{slot}(r1)" for slot in saved))
        if self.callees and self.sampler.random() < 0.3:
            self.transfer("")
        else:
            self.emit("blr")

    def root(self) -> None:
        """Takes the window in r3, loads every working register from it, and stores some there."""
        self.emit("mflr r12", "bl .Lsave_26", "stfd f31,-64(r1)", f"stwu r1,-{FRAME_SIZE}(r1)",
                  "mr r27,r3", f"addi r26,r27,{SCRATCH + 32}")
        self.load_inputs()
        self.clear_locals()
        self.block(0)
        self.emit(f"bl {self.callees[0]}")
        stores = [f"stw {number},0(r12)" for number in WORKING["r"]]
        stores += [f"{mnemonic} {self.pick(file)},0(r12)"
                   for mnemonic, file in [("std", "r"), ("stfd", "f"), ("stfs", "f")] * 3]
        stores += [f"stvx {number},0,r12" for number in WORKING["v"]]
        for index, store in enumerate(self.sampler.sample(stores, 14)):
            self.emit(f"addi r12,r27,{OUTPUTS + 16 * index}", store)
        self.emit(f"addi r1,r1,{FRAME_SIZE}", "lfd f31,-64(r1)", "b .Lrestore_26")


def program(sampler: Sampler, number: int) -> str:
    names = [f".Lprogram{number}_{index}" for index in range(sampler.randrange(3, 7))]
    lines = []
    for index, name in enumerate(names):
        is_leaf = index == len(names) - 1 or (index > 1 and sampler.random() < 0.4)
        function = _Function(sampler, name, names[index + 1:], is_leaf)
        (function.whole if index else function.root)()
        lines += function.lines
    return "\n".join(lines)


def start(sampler: Sampler) -> State:
    def single() -> int:
        return sampler.single() if sampler.random() < 0.15 else sampler.ordinary_single()

    inputs = [(sampler.general(), 8) for _ in range(10)]
    inputs += [(sampler.getrandbits(32), 4), (sampler.xer(), 4), (0x00800000, 4), (0x7F000000, 4)]
    inputs += [(widened(single()), 8) for _ in range(6)]
    inputs += [(single(), 4) for _ in range(VECTOR_INPUTS, qemu.WINDOW_SIZE, 4)]
    window = b"".join(value.to_bytes(size, "big") for value, size in inputs)
    return State({"r3": qemu.WINDOW}, {qemu.WINDOW: window})
