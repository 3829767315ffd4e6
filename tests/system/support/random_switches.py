"""Seeded functions of two arguments that are made of switches, and a guest that calls many of them.

Some are assembly in the forms of the console's compiler, and in forms that no analysis could read.
The others are C, for GCC and Clang.
"""
import dataclasses
import pathlib
import random
from typing import Sequence

from support import differential, guest, qemu
from support.analysis import GPR_LADDERS
from support.harness import run

BCTR = 0x4E800420
READABLE_FORMS = ("inline", "absolute", "byte", "shifted_byte", "halfword", "relative", "records")
UNREADABLE_FORMS = ("hidden_table", "hidden_offsets", "hidden_base", "scrambled", "filled_in")
MOST_WORDS = {"byte": 63, "hidden_base": 63, "hidden_offsets": 255, "shifted_byte": 255}
# Each has a prologue, and an epilogue that a `blr` follows unless it ends in a branch.
FRAMES = {
    "leaf": ([], []),
    "saving_leaf": (["std r29,-24(r1)", "std r30,-16(r1)", "std r31,-8(r1)"],
                    ["ld r29,-24(r1)", "ld r30,-16(r1)", "ld r31,-8(r1)"]),
    "laddered_leaf": (["mflr r12", "bl save_29"], ["b restore_29"]),
    "framed": (["mflr r12", "stw r12,-8(r1)", "std r29,-32(r1)", "std r30,-24(r1)",
                "std r31,-16(r1)", "stwu r1,-128(r1)"],
               ["addi r1,r1,128", "lwz r12,-8(r1)", "mtlr r12", "ld r29,-32(r1)",
                "ld r30,-24(r1)", "ld r31,-16(r1)"]),
    "laddered": (["mflr r12", "bl save_29", "stwu r1,-128(r1)"],
                 ["addi r1,r1,128", "b restore_29"]),
}
# From r11 and another register to r11, with r10 to spare.
OPERATIONS = (
    "add r11,r11,{x}", "subf r11,{x},r11", "subf r11,r11,{x}", "xor r11,r11,{x}", "and r11,r11,{x}",
    "or r11,r11,{x}", "andc r11,r11,{x}", "mullw r11,r11,{x}", "neg r11,r11", "not r11,r11",
    "addi r11,r11,-{n}", "addi r11,r11,{n}", "subfic r11,r11,{n}", "mulli r11,r11,{n}",
    "xori r11,r11,{n}", "ori r11,r11,1", "slwi r11,r11,1", "srwi r11,r11,1", "srawi r11,r11,1",
    "extsb r11,r11", "extsh r11,r11", "clrlwi r11,r11,24", "rlwinm r11,r11,31,28,31",
    "cntlzw r11,r11; addi r11,r11,-27", "slwi r10,{x},1; add r11,r11,r10",
    "rlwimi r11,{x},1,30,30", "li r10,{n}; divw r11,r11,r10", "srawi r11,r11,1; addze r11,r11",
    "li r10,{n}; divwu r10,r11,r10; mulli r10,r10,{n}; subf r11,r10,r11",
    "clrlwi r11,r11,28; lis r10,digits@ha; addi r10,r10,digits@l; lbzx r11,r10,r11",
    "addis r11,r11,-0x7DFF; addis r11,r11,0x7DFF", "clrldi r11,r11,32; addi r11,r11,1",
)
SUPPORT = f"""
{GPR_LADDERS}
.globl mix
mix: mulli r3,r3,33; xori r3,r3,0x55; blr
.pushsection .rodata; digits: .byte 3,1,4,1,5,9,2,6,5,3,5,8,9,7,0,2; .popsection
"""


def address_in(register: str, label: str) -> list[str]:
    return [f"lis {register},{label}@ha", f"addi {register},{register},{label}@l"]


def words_in(lines: Sequence[str]) -> int:
    return sum(not line.endswith(":") for line in lines)


class AssemblyWriter:
    """Lines hold a label or one word."""

    def __init__(self, sampler: random.Random, name: str, forms: Sequence[str]) -> None:
        self.sampler, self.name, self.forms = sampler, name, forms
        self.frame = sampler.choice([*FRAMES, "leaf"])
        self.has_frame = self.frame in ("framed", "laddered")
        self.first, self.second, self.sum = (
            ("r5", "r6", "r7") if self.frame == "leaf" else ("r31", "r30", "r29"))
        self.index_slot, self.count_slot = (80, 84) if self.has_frame else (-64, -60)
        self.data: list[str] = []
        self.label_count = 0

    def label(self) -> str:
        self.label_count += 1
        return f"{self.name}_{self.label_count}"

    def index(self) -> list[str]:
        sampler = self.sampler
        start, other = sampler.sample([self.first, self.second], 2)
        lines = [f"mr r11,{start}"]
        for _ in range(sampler.randrange(4)):
            lines += sampler.choice(OPERATIONS).format(
                x=other, n=sampler.randrange(2, 8)).split("; ")
        return lines

    def guard(self, count: int, default: str) -> list[str]:
        index = self.index()
        compare, leave = f"cmplwi cr6,r11,{count - 1}", f"bgt cr6,{default}"
        passed = self.label()
        slot = f"r11,{self.index_slot}(r1)"
        choices = [
            [compare, leave], [compare, leave],
            [compare, f"ble cr6,{passed}", f"b {default}", f"{passed}:"],
            [f"cmplwi r11,{count}", f"bge {default}"],
            [f"li r10,{count - 1}", "cmplw cr6,r10,r11", f"blt cr6,{default}"],
            ["cmpwi r11,0", f"blt {default}", f"cmpwi cr6,r11,{count - 1}", leave],
            [f"stw {slot}", f"lwz {slot}", compare, leave, f"lwz {slot}"],
            [compare, leave, *index],
            [f"li r10,{count}", "divwu r10,r11,r10", f"mulli r10,r10,{count}", "subf r11,r10,r11"],
        ]
        if count & count - 1 == 0:
            choices += [[f"andi. r11,r11,{count - 1}"]] * 2
        if self.frame == "leaf":
            choices.append([f"mr r3,{self.sum}", compare, "bgtlr cr6"])
        if self.sampler.random() < 0.1:
            choices = [[compare, leave, *["nop"] * 100]]
        return index + self.sampler.choice(choices)

    def place(self, section: str, label: str, rows: Sequence[str]) -> None:
        self.data += [f".section {section}", ".balign 4", f"{label}:", *rows]

    def hidden(self, register: str, label: str) -> list[str]:
        """Gets an address from a variable, at an index that analysis cannot know."""
        holder = self.label()
        self.place(".data", holder, [f".long {label}"])
        return [*address_in(register, holder), "subf r9,r11,r11", "and r9,r9,r11",
                f"lwzx {register},{register},r9"]

    def dispatch(self, form: str, base: str, targets: Sequence[str]) -> list[str]:
        table = self.label()
        high, low = address_in("r12", table)
        scale = f"slwi r0,r11,{1 if form == 'halfword' else 2}"
        scaled = self.sampler.choice([[high, low, scale], [high, scale, low]])
        word, byte = [*scaled, "lwzx r0,r12,r0"], [high, low, "lbzx r0,r12,r11"]
        add = ["add r12,r12,r0", "mtctr r12"]
        from_base = [*address_in("r12", base), *["nop"] * self.sampler.randrange(3), *add]
        code, entry = {
            "inline": ([*word, "mtctr r0"], ".long {}"),
            "absolute": ([*word, "mtctr r0"], ".long {}"),
            "byte": (byte + from_base, f".byte {{}}-{base}"),
            "shifted_byte": ([*byte, "slwi r0,r0,2", *from_base], f".byte ({{}}-{base})/4"),
            "halfword": ([*scaled, "lhzx r0,r12,r0", *from_base], f".short {{}}-{base}"),
            "relative": (word + add, f".long {{}}-{table}"),
            "records": ([high, low, "mulli r0,r11,12", "add r12,r12,r0", "lwz r0,8(r12)",
                         "mtctr r0"], ".long 7,0,{}"),
            "hidden_table": ([scale, "lwzx r0,r12,r0", "mtctr r0"], ".long {}"),
            "hidden_offsets": (["lbzx r0,r12,r11", "slwi r0,r0,2", *from_base],
                               f".byte ({{}}-{base})/4"),
            "hidden_base": (byte, f".byte {{}}-{base}"),
            "scrambled": ([*word, "not r0,r0", *from_base],
                          f".long {base}-{{}}-1"),
            "filled_in": ([*word, "mtctr r0"], ".long {}"),
        }[form]
        rows = [entry.format(target) for target in targets]
        if form == "inline":
            return [*code, "bctr", f"{table}:", *rows]
        if form in ("hidden_table", "hidden_offsets"):
            code = self.hidden("r12", table) + code
        elif form == "hidden_base":
            code = [*code, *self.hidden("r12", base), *add]
        elif form == "filled_in":
            code = [*address_in("r9", targets[-1]), f"lis r12,{table}+{4 * len(rows) - 4}@ha",
                    f"stw r9,{table}+{4 * len(rows) - 4}@l(r12)", *code]
            rows[-1] = f".long {targets[0]}"
        self.place(".data" if form == "filled_in" else ".rodata", table, rows)
        return [*code, "bctr"]

    def work(self, has_index: bool) -> list[str]:
        sampler, total = self.sampler, self.sum
        choices = [[f"addi {total},{total},{sampler.randrange(1, 999)}"],
                   [f"mulli {total},{total},{sampler.randrange(3, 99, 2)}"],
                   [f"xor {total},{total},{self.second}", f"addi {total},{total},1"], ["nop"]]
        if has_index:
            choices += [[f"add {total},{total},r11", f"rotlwi {total},{total},3"]] * 2
        if self.has_frame and not has_index:
            choices += [[f"mr r3,{total}", "bl mix", f"mr {total},r3"]] * 2
        return sampler.choice(choices)

    def leave(self, may_call: bool) -> list[str]:
        lines = [f"mr r3,{self.sum}", *FRAMES[self.frame][1]]
        if lines[-1].startswith("b "):
            return lines
        return [*lines, "b mix" if may_call and self.sampler.random() < 0.3 else "blr"]

    def ending(self, end: str) -> list[str]:
        slot = f"r10,{self.count_slot}(r1)"
        repeat = [f"lwz {slot}", "addic. r10,r10,-1", f"stw {slot}",
                  f"addi {self.first},{self.first},1", f"bgt {self.name}_top", f"b {end}"]
        return self.sampler.choice([[f"b {end}"], [f"b {end}"], self.leave(True), repeat])

    def switch(self, depth: int) -> list[str]:
        sampler = self.sampler
        count = sampler.choice([2, 3, 4, 5, 6, 8, 20 if depth == 0 else 4])
        default, end = self.label(), self.label()
        labels = [self.label() for _ in range(sampler.randint(2, min(count, 7)))]
        cases = []
        for label in labels:
            cases += [f"{label}:", *self.work(True)]
            if sampler.random() < 0.65:  # Otherwise it falls into the next
                nests = depth < 2 and sampler.random() < 0.12
                cases += (self.switch(depth + 1) if nests else self.work(False)) + self.ending(end)
        targets = labels + sampler.choices([*labels, default, end], k=count - len(labels))
        sampler.shuffle(targets)
        cases += [f"{default}:", *self.work(False), f"{end}:"]
        forms = [form for form in self.forms if words_in(cases) <= MOST_WORDS.get(form, 9999)]
        return (self.guard(count, default)
                + self.dispatch(sampler.choice(forms), labels[0], targets) + cases)

    def function(self) -> str:
        lines = [*FRAMES[self.frame][0], f"mr {self.first},r3", f"mr {self.second},r4",
                 f"li {self.sum},1", "li r10,3", f"stw r10,{self.count_slot}(r1)",
                 f"{self.name}_top:", *self.switch(0), *self.leave(False)]
        has_record = self.sampler.random() < 0.5
        return "\n".join([".text", f"function {self.name}", *lines,
                          *[f"end_function {self.name}"] * has_record, *self.data, ".text", ""])


C_OPERATIONS = (
    "{x} - {y}", "{x} + {y}", "{x} % {n}", "(int){x} % {n}", "{x} / {n}", "{x} ^ {y}", "{x} & {y}",
    "{x} * {y}", "{x} * {n}", "{n} - {x}", "-{x}", "~{x}", "{x} >> 1", "(int){x} >> 1", "{x} & 7",
    "{x} << 1 | {y} & 1", "(signed char){x}", "(unsigned char){x}", "(short){x}", "{x} - {n}",
    "{x} > {y} ? {x} : {y}", "({x} < {y}) + 2 * ({y} & 3)", "digits[{x} & 15]", "{x} * 3 + {y}",
    "__builtin_clz({x} | 1) - 26", "{x} % (({y} & 7) + 1)",
)
# Left to itself, Clang makes a table only of 64 cases or more.
SMALL_TABLES = "-mllvm -ppc-min-jump-table-entries=4"
TABLE_FLAGS = {
    "gcc": ("-fno-pic", "-fPIE", "-fno-pic -mno-relative-jumptables"),
    "clang": (f"-fno-pic {SMALL_TABLES}", f"-fPIE {SMALL_TABLES}",
              f"-fno-pic {SMALL_TABLES} -mllvm -ppc-use-absolute-jumptables"),
}
C_DECLARATIONS = """
#pragma GCC visibility push(hidden)
unsigned mix(unsigned);
static volatile unsigned seen;
static const unsigned char digits[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 0, 2};
"""


class CWriter:
    def __init__(self, sampler: random.Random, name: str) -> None:
        self.sampler, self.name = sampler, name
        self.calls = sampler.random() < 0.5

    def index(self, depth: int) -> str:
        sampler = self.sampler
        if depth == 0:
            return sampler.choice("ab")
        text = sampler.choice(C_OPERATIONS).format(
            x=self.index(depth - 1), y=sampler.choice("ab"), n=sampler.randrange(2, 10))
        return f"(unsigned)({text})"

    def work(self) -> str:
        number = self.sampler.randrange(3, 999, 2)
        choices = [f"sum += {number} ^ a;", f"sum *= {number};", f"seen = sum ^= b + {number};",
                   f"sum = sum >> 3 | sum << 29; seen = {number};"]
        if self.calls:
            choices += [f"sum = mix(sum + {number});", f"sum += mix({number}) * b;"] * 2
        return self.sampler.choice(choices)

    def ending(self, leave: str) -> str:
        return self.sampler.choice([
            "", "", leave, leave, leave, "return sum;", "return mix(sum);",
            f"a++; if (--rounds > 0) goto top; {leave}"])

    def switch(self, depth: int) -> str:
        sampler = self.sampler
        index, count = self.index(sampler.randrange(3)), sampler.randrange(5, 12)
        first, default = sampler.choice([0, 0, 0, 1, 3, -2, -4]), f"default: {self.work()}"
        kind = sampler.choice(["int", "int", "unsigned", "short", "unsigned char", "long long"])
        is_complete = sampler.random() < 0.25
        if is_complete:
            index, first = f"({index} % {count})", 0
            default = sampler.choice(["", "default: __builtin_unreachable();"])
        values = [value for value in range(first, first + count)
                  if is_complete or sampler.random() < 0.85]
        if sampler.random() < 0.3:
            sampler.shuffle(values)
        cases = [f"case {value}: {self.work()} "
                 f"{self.switch(depth + 1) if depth < 2 and sampler.random() < 0.05 else ''} "
                 f"{self.ending('break;')}\n" for value in values]
        return f"switch (({kind}){index}) {{\n{''.join(cases)} break; {default} }}"

    def computed_goto(self) -> str:
        sampler = self.sampler
        labels = [f"label_{number}" for number in range(sampler.randrange(3, 8))]
        index = f"{self.index(sampler.randrange(2))} % {len(labels)}"
        kind, entry, target = sampler.choice([
            ("void *const", "&&{}", f"table[{index}]"), ("void *", "&&{}", f"table[{index}]"),
            ("void *const", "&&{}", f"hidden[{index}]"),
            ("const int", "&&{} - &&label_0", f"(&&label_0 + table[{index}])"),
            ("const int", "&&{} - &&label_0", f"(&&label_0 + hidden[{index}])")])
        threaded = f"a++; if (--rounds <= 0) goto out; goto *{target};"
        cases = [f"{label}: {self.work()} {sampler.choice([threaded, self.ending('goto out;')])}\n"
                 for label in labels]
        return (f"static {kind} table[] = {{{', '.join(map(entry.format, labels))}}};\n"
                f"static {kind} *volatile hidden = table; goto *{target};\n{''.join(cases)}out:;")

    def function(self) -> str:
        body = self.computed_goto() if self.sampler.random() < 0.12 else self.switch(0)
        return (f"unsigned {self.name}(unsigned a, unsigned b) {{\n"
                f"unsigned sum = 1; int rounds = 3; top:; {body}\nreturn sum + seen * 0; }}\n")


@dataclasses.dataclass
class Sample:
    """Function number i reports word number i."""

    program: guest.Program
    sources: list[str]


_DRIVER = """
typedef unsigned Function(unsigned, unsigned);
static const int values[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 19, 255, 258, -1, -2, -3, 1u << 31};
enum { COUNT = sizeof values / sizeof *values };
#define EACH(call) for (int i = 0; i < COUNT * COUNT; i++) { \\
        unsigned a = values[i % COUNT], b = values[i / COUNT]; hash = hash * 31 + call(a, b); }
__attribute__((noipa)) static void through_pointer(Function *function)
{ unsigned hash = 0; EACH(function) report(hash); }
#define DIRECTLY(name) __attribute__((noinline)) static void call_##name(void) \\
    { unsigned hash = 0; EACH(name) report(hash); }
"""


def _unwind_records(path: pathlib.Path) -> str:
    rows = (line.split() for line in run(
        "powerpc-linux-gnu-nm", "--target=elf32-powerpc", "-S", path).stdout.splitlines())
    records = [f".long {row[3]}, {(1 << 30) + (int(row[1], 16) << 6)}"
               for row in rows if len(row) == 4 and row[2] == "T"]
    return "\n".join(['.section .pdata,"a"', *records, ".text", ""])


def build(
    folder: pathlib.Path, sampler: random.Random, in_assembly: int, for_each_compiler_level: int,
    forms: Sequence[str] = READABLE_FORMS * 2 + UNREADABLE_FORMS,
) -> Sample:
    sources = [AssemblyWriter(sampler, f"switch_{number}", forms).function()
               for number in range(in_assembly)]
    assembly, objects = SUPPORT + "".join(sources), []
    for compiler in differential.COMPILERS if for_each_compiler_level else ():
        for level in differential.LEVELS:
            flags = [level, *sampler.choice(TABLE_FLAGS[compiler]).split(),
                     *["-fno-omit-frame-pointer"] * (sampler.random() < 0.2)]
            functions = [CWriter(sampler, f"switch_{len(sources) + number}").function()
                         for number in range(for_each_compiler_level)]
            source = C_DECLARATIONS + "".join(functions)
            objects.append(
                differential.compile_c(folder / f"{compiler}{level}.o", source, compiler, *flags))
            sources += [f"/* {compiler} {' '.join(flags)} */ {text}" for text in functions]
            assembly += _unwind_records(objects[-1]) if sampler.random() < 0.4 else ""
    names = [f"switch_{number}" for number in range(len(sources))]
    direct = {name for name in names if sampler.random() < 0.3}
    driver = "".join([
        _DRIVER, *(f"Function {name};\n" for name in names),
        *(f"DIRECTLY({name})\n" for name in names if name in direct),
        "void test(void) {",
        *(f"call_{name}();" if name in direct else f"through_pointer({name});" for name in names),
        "}"])
    objects.append(differential.compile_c(folder / "driver.o", driver, "gcc", "-Os"))
    return Sample(differential.build(folder, assembly, objects=objects), sources)


def hints(sampler: random.Random, sample: Sample) -> str:
    """Settings that are mostly wrong: functions, sizes and chunks at any instruction, and switch
    tables that are too short or lead anywhere."""
    program = sample.program
    starts = sorted(program[f"switch_{number}"] for number in range(len(sample.sources)))
    code = qemu.machine_code(guest.Program(program.path.with_suffix(".elf"), {})).read_bytes()
    words = {address: int.from_bytes(code[address - qemu.CODE:][:4], "big")
             for address in range(starts[0], starts[-1], 4)}
    places = [address for address, word in words.items() if word >> 26 and word >> 24 != 0x82]
    functions = []
    for address in sorted(sampler.sample(places, len(places) // 25)):
        parent = max(start for start in starts if start <= address)
        keys = sampler.choice(["", "", ", size = 4", f", name = 'named_{address:X}'",
                               f", size = 4, parent = {parent}" * (parent != address)])
        functions.append(f"{{ address = {address:#x}{keys} }}")
    listed = {int(text.split()[3].rstrip(","), 16) for text in functions}
    for start, end in zip(starts, starts[1:]):
        size = sampler.randrange(4, 2 * (end - start), 4)
        if start not in listed and sampler.random() < 0.2 and start + size < starts[-1]:
            functions.append(f"{{ address = {start:#x}, size = {size} }}")
    branches = [address for address, word in words.items() if word == BCTR]
    tables = []
    for branch in sampler.sample(branches, len(branches) // 3):
        labels = [branch + 4 * sampler.randrange(-20, 150) for _ in range(sampler.randint(1, 6))]
        tables.append(f"{{ address = {branch:#x}, labels = {labels} }}")
    calls = [branch for branch in branches if sampler.random() < 0.15]
    return (f"functions = [{', '.join(functions)}]\nswitch_tables = [{', '.join(tables)}]\n"
            f"indirect_calls = {calls}\n")
