"""Random assembly that ignores the calling convention.

A program works on a few registers picked from all that there are. They hold data from its first
instruction on, so any function may read, write, save or leave any of them. Stack addresses stay in
other registers and never become data, and only cells of live frames that have been written are
read. So the result is the same wherever the stack lies. A program's result is what it leaves in
the words at `log`.
"""
import dataclasses
import random
from typing import Callable, Optional

from support import guest, stubs
from support.snippets import address_of

# A batch uses only some of these. With all at once, little would be left to optimise.
FEATURES = (
    "wide", "floats", "vectors", "indirect", "hidden targets", "outer frames", "frame pointers",
    "disguises", "allocations", "odd alignment", "link as data", "odd links", "odd returns",
    "shared code", "recursion", "unwind records", "crossed restores", "parking", "early exits",
    "switches", "stubs", "jumps", "imports",
)
# These hold for all programs of a batch or for none. An indirect call allows for the targets in
# every program, and so would get all registers unless the programs agree on a few.
BATCH_FEATURES = ("same registers", "usual registers", "tidy")
LOG_WORDS = 64
DATA = f"""
.pushsection .data; .balign 16
scratch: .space 16
jump_buffer: .space 304
log:     .space {4 * LOG_WORDS}
numbers: .double 1.5, -3, 0.1, 1e10, 7, 0.3
zero:    .long 0
may_jump: .long 0
.popsection
"""
GENERAL = [f"r{number}" for number in (0, *range(3, 13), *range(14, 32))]
DEEPEST = 4
MOST_FUNCTIONS = 5


@dataclasses.dataclass(frozen=True)
class Cell:
    offset: int  # From r1 on entry
    size: int
    role: str  # "local", "save", "link", or "private" for what only its owner may use
    register: str = ""


@dataclasses.dataclass
class Frame:
    cells: list[Cell]
    size: int  # 0 if the cells lie below r1
    is_chained: bool
    allocates: bool
    # Code that puts an address in a register, with its offset and the cells that it may reach.
    handed_out: list[tuple[str, str, int, list[Cell]]] = dataclasses.field(default_factory=list)


def load_word(register: str, label: str) -> str:
    return f"lis {register},{label}@ha; lwz {register},{label}@l({register})"


def store_word(register: str, label: str, base: str) -> str:
    return f"lis {base},{label}@ha; stw {register},{label}@l({base})"


def is_preserved(register: str) -> bool:
    return int(register[1:]) >= 14


class Program:
    """`text` defines the function `name`."""

    def __init__(self, name: str, features: frozenset[str], batch_seed: int) -> None:
        self.chance = chance = random.Random(name)
        self.name, self.features = name, features
        self.choose_registers(random.Random(batch_seed) if self.has("same registers") else chance)
        self.labels = self.logged = self.function_count = 0
        self.code: list[str] = []
        self.data: list[str] = []
        self.anywhere: list[str] = []  # Functions that touch no frame of their callers
        self.unfinished: list[str] = []  # The same, while they are being made
        self.inner_entries: list[str] = []  # No unwind record starts at these
        self.fuel = self.variable("3")
        root = Function(self, [], 0).entries[0]
        start = [f"li {word},{chance.randrange(-999, 999)}" for word in self.words]
        start += [self.load_number(register) for register in self.floats]
        start += [f"vspltisw {vector},{chance.randrange(-16, 16)}" for vector in self.vectors]
        start += [f"li {self.second},0; mtxer {self.second}; mtctr {self.word()}",
                  f"mtcrf 255,{self.word()}"]
        everything = [*self.words, *self.floats, *self.vectors, "cr", "ctr", "ca"]
        end = [self.log(register) for register in everything if chance.random() < 0.5]
        self.text = "\n".join([
            f"{name}: mflr r12; stw r12,-8(r1); stwu r1,-96(r1)", *start, f"bl {root}", *end,
            "addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr", *self.code,
            ".pushsection .data", *self.data, ".popsection", ""])

    def choose_registers(self, chance: random.Random) -> None:
        if self.has("usual registers"):
            self.words = ["r3", "r31", "r4", f"r{chance.randint(5, 10)}", "r30"]
            floats, vectors = [1, chance.randint(2, 13), 31], [1, chance.choice((2, 13, 31))]
        else:
            self.words = chance.sample(GENERAL, 5)
            floats, vectors = chance.sample(range(32), 3), chance.sample(range(32), 2)
        self.floats = [f"f{number}" for number in floats if self.has("floats")]
        self.vectors = [f"v{number}" for number in vectors if self.has("vectors")]
        self.fields = chance.sample(range(8), 2)
        others = [register for register in chance.sample(GENERAL, len(GENERAL))
                  if register not in (*self.words, "r0", "r3", "r4", "r5")]
        self.temporary, self.second = others.pop(), others.pop()
        keeps_convention = self.has("jumps") or self.has("imports")
        self.free = [register for register in others
                     if is_preserved(register) or not keeps_convention]
        self.frame_pointer = self.free.pop()

    def refill(self) -> str:
        """Gives values to the registers that longjmp or an import leaves undefined."""
        lines = [f"li {word},{self.chance.randrange(999)}" for word in self.words
                 if not is_preserved(word)]
        lines += [self.load_number(register) for register in self.floats
                  if not is_preserved(register)]
        lines += [f"vspltish {vector},{self.chance.randrange(16)}" for vector in self.vectors]
        return "; ".join([*lines, f"li {self.second},0; mtxer {self.second}; mtctr {self.word()}",
                          f"mtcrf 0xC7,{self.word()}"])

    def has(self, feature: str) -> bool:
        return feature in self.features

    def label(self) -> str:
        self.labels += 1
        return f"{self.name}_{self.labels}"

    def variable(self, value: str = "0") -> str:
        label = self.label()
        self.data.append(f"{label}: .long {value}")
        return label

    def word(self) -> str:
        return self.chance.choice(self.words)

    def bit(self) -> int:
        return 4 * self.chance.choice(self.fields) + self.chance.randrange(3)

    def load_number(self, register: str) -> str:
        at = f"(numbers+{8 * self.chance.randrange(6)})"
        operation = self.chance.choice(("lfd", "lfs"))
        return f"lis {self.second},{at}@ha; {operation} {register},{at}@l({self.second})"

    def to_word(self, source: str, word: str) -> str:
        """Moves some of any register to a general one."""
        through = f"{address_of(self.second, 'scratch')}"
        if source == "cr":
            first = 4 * self.chance.choice(self.fields)
            return f"mfcr {word}; rlwinm {word},{word},0,{first},{first + 2}"
        if source == "ctr":
            return f"mfctr {word}"
        if source == "ca":
            return f"li {word},0; addze {word},{word}"
        if source[0] == "f":
            return (f"{through}; stfd {source},0({self.second}); "
                    f"lwz {word},{self.chance.choice((0, 0, 4))}({self.second})")
        if source[0] == "v":
            return (f"{through}; stvx {source},0,{self.second}; "
                    f"lwz {word},{4 * self.chance.randrange(4)}({self.second})")
        if self.has("wide") and self.chance.random() < 0.3:
            return f"rldicl {word},{source},32,0; xor {word},{word},{source}"
        return f"mr {word},{source}"

    def log(self, source: str) -> str:
        self.logged += 1
        at = f"(log+{4 * (self.logged % LOG_WORDS)})"
        return (f"{self.to_word(source, self.temporary)}; lis {self.second},{at}@ha; "
                f"stw {self.temporary},{at}@l({self.second})")

    def arithmetic(self) -> str:
        chance = self.chance
        a, b, c = self.word(), self.word(), self.word()
        number, field = chance.randrange(1, 999), chance.choice(self.fields)
        forms = [
            f"li {a},{number}", f"li {a},{-number}", f"add {a},{b},{c}", f"subf {a},{b},{c}",
            f"xori {a},{b},{number}", f"mr {a},{b}", f"mulli {a},{a},{number}",
            f"rlwimi {a},{b},7,4,20", f"addc {a},{b},{c}", f"adde {a},{b},{c}",
            f"srawi {a},{b},3", f"cmpw cr{field},{a},{b}", f"cmplwi cr{field},{a},{number}",
            f"crxor {self.bit()},{self.bit()},{self.bit()}", f"mtcrf {128 >> field},{a}",
            f"mcrf cr{field},cr{chance.choice(self.fields)}", f"mtctr {a}",
            self.to_word(chance.choice(("cr", "ctr", "ca", *self.floats, *self.vectors)), a),
        ]
        if self.has("wide"):
            forms += [f"rldimi {a},{b},32,0", f"rotldi {a},{b},29"]
        if self.has("link as data"):
            forms += [f"mflr {a}"] * 2
        if self.floats:
            f, g, h = chance.choices(self.floats, k=3)
            forms += [f"fmr {f},{g}", f"fneg {f},{g}", f"fadd {f},{g},{h}", f"frsp {f},{g}",
                      f"fcmpu cr{field},{f},{g}", self.load_number(f)]
        if self.vectors:
            u, v, w = chance.choices(self.vectors, k=3)
            forms += [f"vadduwm {u},{v},{w}", f"vsldoi {u},{v},{w},5",
                      f"vspltisb {u},{number % 16}", f"vmaxfp {u},{v},{v}"]
        return chance.choice(forms)

    def read_jump_buffer(self) -> str:
        offsets = [4] + [(16 if register[0] == "r" else 160) + 8 * (int(register[1:]) - 14)
                         + 4 * (register[0] == "r" and self.has("wide"))
                         for register in self.words + self.floats if is_preserved(register)] * 3
        at = f"(jump_buffer+{self.chance.choice(offsets)})"
        word = self.word()
        return f"{load_word(self.second, at)}; mr {word},{self.second}; {self.log(word)}"

    def long_jump(self) -> str:
        skip, second = self.label(), self.second
        return (f"{load_word(second, 'may_jump')}; cmpwi {second},0; beq {skip}; "
                f"{address_of('r3', 'jump_buffer')}; li r4,7; bl _longjmp; {skip}:")

    def through_stub(self, target: str) -> str:
        if not self.has("stubs") or self.chance.random() < 0.5:
            return target
        name = self.label()
        form = self.chance.choice([*stubs.FORMS])
        self.code.append(stubs.stub(name, target, form, self.second))
        return name


class Function:
    """`outer` are the frames that it may touch, the innermost last."""

    def __init__(self, program: Program, outer: list[Frame], depth: int) -> None:
        self.program, self.chance, self.outer, self.depth = program, program.chance, outer, depth
        chance, has = self.chance, program.has
        program.function_count += 1
        self.entries = [program.label()]
        self.is_leaf = depth > 0 and (depth >= DEEPEST or chance.random() < 0.35)
        self.callees: list[str] = []
        self.link = self.choose_link()
        self.frame = self.lay_out()
        self.base = program.frame_pointer if self.frame.allocates else "r1"
        self.is_looping = self.is_trying = False
        self.holder = chance.choice((program.word(), program.temporary))
        self.kept_link = (program.free.pop() if self.link == "register" else
                          program.variable() if self.link == "global" else "")
        if not outer:
            program.unfinished.append(self.entries[0])
        lines = self.define()
        if not outer:
            program.unfinished.pop()
            program.anywhere += self.entries
        name = self.entries[0]
        is_recorded = has("hidden targets") or has("unwind records")
        program.code += ([f"function {name}", *lines, f"end_function {name}"] if is_recorded
                         else [f"{name}:", *lines])

    def choose_link(self) -> str:
        """Where the return address is kept."""
        if self.is_leaf:
            return ""
        places = ["cell", "cell", "caller"]
        if self.program.has("odd links") and not self.program.has("recursion"):
            places += ["global"] + ["register"] * (len(self.program.free) > 0)
        return self.chance.choice(places)

    def lay_out(self) -> Frame:
        program, chance = self.program, self.chance
        has_frame = (self.link in ("cell", "caller") or chance.random() < 0.4
                     or program.has("tidy") and not self.is_leaf)
        allocates = has_frame and program.has("allocations") and chance.random() < 0.4
        if not has_frame and not self.is_leaf:
            return Frame([], 0, False, False)
        width = 8 if program.has("wide") else 4
        wanted = [(4, "link", "")] * (self.link == "cell")
        wanted += [(width, "private", program.frame_pointer)] * allocates
        saved = [(width, word) for word in program.words] + [(8, f) for f in program.floats]
        saved += [(16, v) for v in program.vectors if not program.has("odd alignment")]
        saved += [(4, "cr"), (4, program.word())]
        saved = ([pair for pair in saved[:-2] if is_preserved(pair[1])] if program.has("tidy") else
                 chance.sample(saved, chance.randrange(4)))
        wanted += [(size, "save", name) for size, name in saved]
        wanted += [(chance.choice((4, width)), "local", "") for _ in range(chance.randrange(3))]
        wanted += [(4, "private", "")]
        if chance.random() < 0.3:
            chance.shuffle(wanted)
        cells, offset = [], -4 * (self.link == "cell")
        for size, role, register in wanted:
            offset = (offset - size) // size * size
            cells.append(Cell(offset, size, role, register))
        size = (-offset + chance.choice((8, 8, 80)) + 15) // 16 * 16
        is_chained = has_frame and (allocates or chance.random() < 0.85)
        if has_frame and not is_chained and cells[0].size == 4:
            cells[0] = dataclasses.replace(cells[0], offset=-size)  # In place of the back chain
        elif program.has("odd alignment") and chance.random() < 0.3:
            size += 8
        return Frame(cells, size * has_frame, is_chained, allocates)

    def cells(self, *roles: str) -> list[Cell]:
        return [cell for cell in self.frame.cells if cell.role in roles]

    def own(self, cell: Cell) -> str:
        return f"{cell.offset + self.frame.size}({self.base})"

    def move(self, cell: Cell, register: str, stores: bool, offset: int, base: str = "r1") -> str:
        """Between a register and a whole cell."""
        second = self.program.second
        if register == "cr":
            mask = sum(128 >> field for field in self.program.fields) | 0x38
            return (f"mfcr {second}; stw {second},{offset}({base})" if stores else
                    f"lwz {second},{offset}({base}); mtcrf {mask},{second}")
        if register[0] == "v":
            return f"li {second},{offset}; {'stvx' if stores else 'lvx'} {register},{base},{second}"
        pair = ("lfd", "stfd") if register[0] == "f" else ("ld", "std") if cell.size == 8 else (
            "lwz", "stw")
        return f"{pair[stores]} {register},{offset}({base})"

    def prologue(self, saves_first: bool) -> list[str]:
        program, frame, holder = self.program, self.frame, self.holder
        shift = 0 if saves_first else frame.size
        saves = [self.move(cell, cell.register, True, cell.offset + shift)
                 for cell in frame.cells if cell.register]
        saves += [f"mflr {holder}; stw {holder},{cell.offset + shift}(r1)"
                  for cell in self.cells("link")]
        saves += {
            "caller": [f"mflr {holder}; stw {holder},{4 + shift}(r1)"],
            "register": [f"mflr {self.kept_link}"],
            "global": [f"mflr {holder}; lis {program.second},{self.kept_link}@ha; "
                       f"stw {holder},{self.kept_link}@l({program.second})"],
        }.get(self.link, [])
        opening = [f"stwu r1,-{frame.size}(r1)" if frame.is_chained else
                   f"addi r1,r1,-{frame.size}"] * (frame.size > 0)
        lines = saves + opening if saves_first else opening + saves
        lines += [f"mr {self.base},r1"] * frame.allocates
        return lines + [self.move(cell, program.word(), True, cell.offset + frame.size, self.base)
                        for cell in self.cells("local")]

    def epilogue(self) -> list[str]:
        program, frame, holder = self.program, self.frame, self.holder
        closing = [f"addi r1,{self.base},{frame.size}"] + ["lwz r1,0(r1)"] * frame.is_chained
        lines = [self.chance.choice(closing)] * (frame.size > 0)
        lines += [f"lwz {holder},{cell.offset}(r1); mtlr {holder}" for cell in self.cells("link")]
        lines += {
            "caller": [f"lwz {holder},4(r1); mtlr {holder}"],
            "register": [f"mtlr {self.kept_link}"],
            "global": [f"{load_word(program.second, self.kept_link)}; mtlr {program.second}"],
        }.get(self.link, [])
        for cell in frame.cells:
            if cell.role == "save" and program.has("crossed restores"):
                lines.append(self.restore_oddly(cell, cell.offset, "r1"))
            elif cell.register and (cell.role == "private" or program.has("tidy")
                                    or self.chance.random() < 0.9):
                lines.append(self.move(cell, cell.register, False, cell.offset))
        return lines

    def restore_oddly(self, cell: Cell, offset: int, base: str) -> str:
        """Loads any register that fits from a save, or only a part of its own."""
        program, chance, register = self.program, self.chance, cell.register
        fitting = {4: [*program.words, "cr"], 16: program.vectors,
                   8: program.floats + program.words * program.has("wide")}[cell.size]
        forms = [self.move(cell, register, False, offset, base)] * 3
        if register != "cr":
            forms += [self.move(cell, chance.choice(fitting), False, offset, base)] * 2
            forms += [f"{forms[-1]}; {forms[0]}"]
        if register[0] == "r":
            low = offset + cell.size - 4
            forms += [f"lwz {register},{low}({base})",
                      f"lwz {program.second},{low}({base}); mr {register},{program.second}"]
        return chance.choice(forms)

    def define(self) -> list[str]:
        program, chance = self.program, self.chance
        lines = []
        if program.has("shared code") and chance.random() < 0.4:
            self.entries.append(program.label())
            program.inner_entries.append(self.entries[-1])
            lines += [program.arithmetic(), f"{self.entries[-1]}:"]
        if chance.random() < 0.15:
            lines += [program.arithmetic(), f"bclr 12,{program.bit()}"]
        saves_first = chance.random() < 0.6
        lines += self.prologue(saves_first)
        handing = self.hand_out()
        lines += handing + self.block(0) + ([] if self.is_leaf else [self.call()])
        tail = program.label()
        lines += [f"{tail}:", *self.block(1), *self.epilogue(), self.leave()]
        if program.has("shared code") and chance.random() < 0.4:
            self.entries.append(program.label())
            twin = [f"{self.entries[-1]}:", *self.prologue(saves_first), *handing, *self.block(1),
                    f"b {tail}"]
            if program.has("hidden targets") or program.has("unwind records"):
                twin[0] = f"function {self.entries[-1]}"
                twin.append(f"end_function {self.entries[-1]}")
            program.code += twin
        # A long function is not copied into its callers.
        return ["nop; " * 50] * (self.is_leaf and chance.random() < 0.3) + lines

    def leave(self) -> str:
        program, chance, second = self.program, self.chance, self.program.second
        if self.depth < DEEPEST and chance.random() < 0.25:
            target = self.new_callee(self.outer)
            if target:
                forms = [f"b {program.through_stub(target)}",
                         f"bc 12,{program.bit()},{target}; blr"]
                if program.has("indirect"):
                    forms += [f"{self.pointer_to(target)}; mtctr {second}; bctr"] * 2
                return chance.choice(forms)
        if program.has("odd returns") and chance.random() < 0.03:
            return chance.choice((f"mflr {second}; mtctr {second}; bctr",
                                  f"mflr {second}; addi {second},{second},4; mtlr {second}; blr"
                                  if self.depth else "blr"))
        if program.has("odd links") and chance.random() < 0.2:
            return f"mflr {second}; {self.disguise(second)}; mtlr {second}; blr"
        return "blr"

    def new_callee(self, frames: list[Frame]) -> Optional[str]:
        program, chance = self.program, self.chance
        if program.function_count >= MOST_FUNCTIONS or chance.random() < 0.15:
            return chance.choice(program.anywhere) if program.anywhere else None
        sees = program.has("outer frames") or program.has("frame pointers")
        callee = Function(program, frames if sees and chance.random() < 0.8 else [], self.depth + 1)
        return chance.choice(callee.entries)

    def pointer_to(self, target: str) -> str:
        """Leaves it in the second temporary register."""
        program, second = self.program, self.program.second
        if (program.has("hidden targets") and target not in program.inner_entries
                and self.chance.random() < 0.2):
            return f"{load_word(second, program.variable(f'{target}+0x10000000'))}; " \
                   f"addis {second},{second},-0x1000"
        return (address_of(second, target) if self.chance.random() < 0.4 else
                load_word(second, program.variable(target)))

    def call(self) -> str:
        program, chance, second = self.program, self.chance, self.program.second
        if program.has("recursion") and program.unfinished and chance.random() < 0.3:
            skip, temporary = program.label(), program.temporary
            return (f"{address_of(second, program.fuel)}; lwz {temporary},0({second}); "
                    f"cmpwi {temporary},0; beq {skip}; addi {temporary},{temporary},-1; "
                    f"stw {temporary},0({second}); "
                    f"{self.call_of(chance.choice(program.unfinished))}; {skip}:")
        target = (chance.choice(self.callees) if self.callees and chance.random() < 0.3 else
                  self.new_callee([*self.outer, self.frame]))
        if not target:
            return program.arithmetic()
        self.callees.append(target)
        return self.call_of(target)

    def call_of(self, target: str) -> str:
        program, second = self.program, self.program.second
        forms = [f"bl {program.through_stub(target)}"] * 4 + [f"bcl 4,{program.bit()},{target}"]
        if program.has("indirect"):
            pointer = self.pointer_to(target)
            forms += [f"{pointer}; mtctr {second}; bctrl"] * 3 + [f"{pointer}; mtlr {second}; blrl"]
        if program.has("odd returns") and self.chance.random() < 0.3:
            back = program.label()
            forms += [f"{address_of(second, back)}; mtlr {second}; b {target}; {back}:"]
        # Some callees return to the instruction after the next.
        return f"{self.chance.choice(forms)}; xori {program.word()},{program.word()},0x55"

    def disguise(self, register: str) -> str:
        """Leaves the register as it is, by a way that is hard to follow."""
        program = self.program
        other = program.temporary if register == program.second else program.second
        kept = program.variable()
        return self.chance.choice((
            f"xori {register},{register},0x18; xori {register},{register},0x18",
            f"not {other},{register}; not {register},{other}",
            f"neg {other},{register}; neg {register},{other}",
            f"li {other},64" + f"; subf {register},{register},{other}" * 2,
            f"rotlwi {other},{register},8; rotlwi {register},{other},24",
            f"{load_word(other, 'zero')}; add {register},{register},{other}",
            f"{load_word(other, 'zero')}; or {register},{other},{register}",
            f"lis {other},{kept}@ha; stw {register},{kept}@l({other}); {load_word(register, kept)}",
            f"mtctr {register}; mfctr {register}; mtctr {program.word()}",
            f"clrlwi {other},{register},17; clrrwi {register},{register},15; "
            f"add {register},{register},{other}",
        ))

    def hand_out(self) -> list[str]:
        """Tells the callees where the frame or a cell is, in a register or a global."""
        program, chance, frame = self.program, self.chance, self.frame
        cells = self.cells("local", "save", "link")
        if (not program.has("frame pointers") or program.has("recursion") or self.is_leaf
                or not cells or chance.random() < 0.3):
            return []
        cell = chance.choice(cells)
        offset, reached = chance.choice((
            (-frame.size, cells), (0, cells),
            *[(cell.offset, self.cells("local") if cell.role == "local" else [cell])] * 2))
        if program.free and chance.random() < 0.7:
            register = program.free.pop()
            frame.handed_out.append(("", register, offset, reached))
            return [f"addi {register},{self.base},{offset + frame.size}"]
        kept, temporary = program.variable(), program.temporary
        frame.handed_out.append((load_word(temporary, kept), temporary, offset, reached))
        return [f"addi {temporary},{self.base},{offset + frame.size}; "
                f"lis {program.second},{kept}@ha; stw {temporary},{kept}@l({program.second})"]

    def climb(self, frames: list[Frame]) -> tuple[list[str], str, int]:
        """Code, and a register and offset that then give the top of the first of the frames."""
        program, chance, temporary = self.program, self.chance, self.program.temporary
        lines, base, offset = [], "r1", 0
        for frame in reversed(frames):
            if frame.allocates or (frame.is_chained and chance.random() < 0.5):
                lines.append(chance.choice((
                    f"lwz {temporary},{offset}({base})", f"lwz {temporary},{offset}({base})",
                    f"li {program.second},{offset}; lwzx {temporary},{base},{program.second}")))
                base, offset = temporary, 0
            else:
                offset += frame.size
            if program.has("disguises") and chance.random() < 0.25:
                lines += [f"addi {temporary},{base},{offset}", self.disguise(temporary)]
                base, offset = temporary, 0
        return lines, base, offset

    def access(self, cell: Cell, base: str, offset: int) -> str:
        """Reads or writes some of the cell."""
        program, chance = self.program, self.chance
        word, second = program.word(), program.second
        if cell.role == "link" and program.has("odd returns") and chance.random() < 0.1:
            return f"lwz {second},{offset}({base}); stw {second},{offset}({base})"
        stores = cell.role != "link" and chance.random() < 0.4
        if cell.register == "cr":  # Only some of its fields hold data
            mask = sum(0xE << 28 - 4 * field for field in program.fields)
            return (f"stw {word},{offset}({base})" if stores else
                    f"lwz {word},{offset}({base}); lis {second},{mask}@h; "
                    f"ori {second},{second},{mask}@l; and {word},{word},{second}")
        forms = [(4, "lwz", "stw"), (4, "lwz", "stw"), (1, "lbz", "stb"), (2, "lha", "sth"),
                 (4, "lwbr", "stwbr")] + [(8, "ld", "std")] * 3 * program.has("wide")
        size, *names = chance.choice([form for form in forms if form[0] <= cell.size])
        offset += size * chance.randrange(cell.size // size)
        after = "" if stores else f"; {program.log(word)}"
        if names[0] == "lwbr" or chance.random() < 0.15:
            return f"li {second},{offset}; {names[stores]}x {word},{base},{second}{after}"
        return f"{names[stores]} {word},{offset}({base}){after}"

    def touch_frame(self) -> str:
        program, chance = self.program, self.chance
        frames = [*self.outer, self.frame]
        pointers = [pointer for frame in frames for pointer in frame.handed_out]
        if pointers and chance.random() < 0.6:
            fetch, register, offset, cells = chance.choice(pointers)
            cell = chance.choice(cells)
            return f"{fetch}; {self.access(cell, register, cell.offset - offset)}"
        climbs = program.has("outer frames") and chance.random() < 0.8
        frames = frames[chance.randrange(len(frames)):] if climbs else [self.frame]
        cells = [cell for cell in frames[0].cells if cell.role != "private"]
        if not cells:
            return program.arithmetic()
        cell = chance.choice(cells)
        if not climbs:
            return self.access(cell, self.base, cell.offset + self.frame.size)
        lines, base, offset = self.climb(frames)
        if chance.random() < 0.2:
            lines.append(f"addi {program.temporary},{base},{offset + cell.offset}")
            lines += [self.disguise(program.temporary)] * program.has("disguises")
            base, offset = program.temporary, -cell.offset
        return "; ".join([*lines, self.access(cell, base, offset + cell.offset)])

    def allocate(self) -> str:
        program, temporary, second = self.program, self.program.temporary, self.program.second
        last_bit = 28 if program.has("odd alignment") else 27
        return (f"rlwinm {second},{program.word()},0,25,{last_bit}; addi {second},{second},32; "
                f"neg {second},{second}; lwz {temporary},0(r1); stwux {temporary},r1,{second}; "
                f"stw {program.word()},16(r1); {program.arithmetic()}; lwz {program.word()},16(r1)")

    def branch(self, nesting: int) -> str:
        otherwise, end = self.program.label(), self.program.label()
        second_side = self.block(nesting + 1) if self.chance.random() < 0.4 else []
        return "\n".join([f"bc 4,{self.program.bit()},{otherwise}", *self.block(nesting + 1),
                          *[f"b {end}"] * bool(second_side), f"{otherwise}:", *second_side,
                          f"{end}:"])

    def loop(self, nesting: int) -> str:
        temporary, top = self.program.temporary, self.program.label()
        counter = self.own(next(cell for cell in self.cells("private") if not cell.register))
        self.is_looping = True
        body = self.block(nesting + 1)
        self.is_looping = False
        return "\n".join([
            f"li {temporary},2; {top}: stw {temporary},{counter}", *body,
            f"lwz {temporary},{counter}; addic. {temporary},{temporary},-1; bne {top}"])

    def park(self, nesting: int) -> str:
        """Keeps a register in another over some code, and brings it back to that or a third."""
        program, chance = self.program, self.chance
        copy, registers = chance.choice(
            [("mr {0},{1}", program.words)] * 3 + [("fmr {0},{1}", program.floats)] * bool(
                program.floats) + [("vor {0},{1},{1}", program.vectors)] * bool(program.vectors))
        source, place = chance.sample(registers, 2)
        saved = [cell.register for cell in self.cells("save") if cell.register in registers]
        place = chance.choice(saved or [place])
        back = chance.choice((source, source, chance.choice(registers)))
        return "\n".join([copy.format(place, source), *self.block(nesting + 1),
                          *([] if self.is_leaf else [self.call()]), copy.format(back, place)])

    def reload(self) -> str:
        saves = self.cells("save")
        if not saves:
            return self.program.arithmetic()
        cell = self.chance.choice(saves)
        return self.restore_oddly(cell, cell.offset + self.frame.size, self.base)

    def exit_early(self) -> str:
        skip = self.program.label()
        return "\n".join([f"bc 4,{self.program.bit()},{skip}", *self.epilogue(), f"blr; {skip}:"])

    def switch(self, nesting: int) -> str:
        program, temporary, second = self.program, self.program.temporary, self.program.second
        cases, end = [program.label() for _ in range(2)], program.label()
        table = program.variable(", ".join(self.chance.choices([*cases, end], k=4)))
        program.data[-1] = f".pushsection .rodata; {program.data[-1]}; .popsection"
        return "\n".join([
            f"rlwinm {temporary},{program.word()},2,28,29; {address_of(second, table)}",
            f"lwzx {second},{second},{temporary}; mtctr {second}; bctr",
            *(f"{case}: {'; '.join(self.block(2))}; {f'b {end}' * self.chance.randrange(2)}"
              for case in cases), f"{end}:"])

    def try_block(self, nesting: int) -> str:
        """Between setjmp and its end, any function may call longjmp."""
        program, temporary = self.program, self.program.temporary
        caught, end = program.label(), program.label()
        allow = f"li {temporary},{{}}; {store_word(temporary, 'may_jump', program.second)}"
        self.is_trying = True
        body = [*self.block(nesting + 1), self.call()]
        self.is_trying = False
        return "\n".join([
            f"{address_of('r3', 'jump_buffer')}; bl {program.through_stub('_setjmp')}",
            f"li r5,0; cmpwi r3,0; bne {caught}", allow.format(1), program.read_jump_buffer(),
            *body, f"b {end}; {caught}: {program.refill()}", f"{end}:", allow.format(0)])

    def call_import(self) -> str:
        """It prints r4, which a callee may have left."""
        program = self.program
        value = "" if "r4" in program.words else f"mr r4,{program.word()}"
        return (f"{value}; {address_of('r3', 'report_format')}; "
                f"bl {program.through_stub('DbgPrint')}; {program.refill()}")

    def block(self, nesting: int) -> list[str]:
        program, chance = self.program, self.chance
        kinds: list[Callable[[], str]] = [program.arithmetic] * 7 + [self.touch_frame] * 3
        kinds.append(lambda: program.log(chance.choice(
            (*program.words, *program.floats, *program.vectors, "cr", "ctr", "ca"))))
        kinds += [self.allocate] * 2 * self.frame.allocates
        if not self.is_leaf:
            kinds += [self.call] * 3
            kinds += [lambda: f"mtlr {program.word()}"] * program.has("link as data")
            kinds += [self.call_import] * program.has("imports")
        kinds += [self.reload] * program.has("crossed restores")
        kinds += [self.exit_early] * (program.has("early exits") and not self.is_trying)
        kinds += [program.read_jump_buffer, program.long_jump] * program.has("jumps")
        if program.has("odd alignment"):
            kinds.append(lambda: f"clrlwi {program.word()},r1,28")
        if nesting < 2:
            kinds.append(lambda: self.branch(nesting))
            kinds += [lambda: self.park(nesting)] * 3 * program.has("parking")
            kinds += [lambda: self.switch(nesting)] * program.has("switches")
            if program.has("jumps") and not self.is_leaf and not self.is_trying:
                kinds += [lambda: self.try_block(nesting)] * 2
            if self.frame.cells and not self.is_looping:
                kinds.append(lambda: self.loop(nesting))
        return [chance.choice(kinds)() for _ in range(chance.randint(1, 2 if nesting else 4))]


# Reports a hash of the log, and clears that and the jump buffer.
DIGEST = f"""{DATA}
digest: {address_of("r4", "jump_buffer-4")}; li r6,0; li r5,76; mtctr r5
1:  stwu r6,4(r4); bdnz 1b
    li r3,0; li r5,{LOG_WORDS}; mtctr r5
1:  lwzu r5,4(r4); stw r6,0(r4); rotlwi r3,r3,5; mulli r3,r3,9; add r3,r3,r5; bdnz 1b
    b report
"""


@dataclasses.dataclass(frozen=True)
class Batch:
    programs: dict[str, str]  # The text of each, by its name
    common: str  # What they all need. It has `digest`, which is to be called after each.


def batch(seed: int, count: int) -> Batch:
    chance = random.Random(seed)
    share = chance.choice((0.2, 0.4, 0.7))
    # What only a few programs have is not hidden by the allowance made for the others.
    rates = {feature: chance.choice((0.04, 0.7, 0.7)) for feature in FEATURES
             if chance.random() < share}
    # Odd returns often end in a stop, which costs another run.
    rates |= {feature: rate for feature, rate in (("wide", 1), ("odd returns", 0.1))
              if feature in rates}
    rates |= {feature: 1 for feature in BATCH_FEATURES if chance.random() < 0.5}
    names = [f"program_{seed}_{number}" for number in range(count)]
    programs = {
        name: Program(name, frozenset(feature for feature, rate in rates.items()
                                      if chance.random() < rate), seed).text
        for name in names}
    jumps = guest.JUMPS
    if "wide" in rates:
        jumps = jumps.replace("stw, r,", "std, r,").replace("lwz, r,", "ld, r,")
    return Batch(programs, DIGEST + jumps * ("jumps" in rates))
