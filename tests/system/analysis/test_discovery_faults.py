"""The ways in which finding functions and jump tables is known to go wrong, each run natively.

One program holds them all, with no symbols and, unless a case is about it, no .pdata. Expected
results follow from the architecture. A label ending in `_case` must not become a function.
"""
import pathlib
import tempfile
import unittest

from support import guest
from support.analysis import GPR_LADDERS, Analysis, ladder
from support.running import run_guest
from support.snippets import EPILOGUE, PROLOGUE, address_of


def cases(name: str, count: int) -> str:
    """Case i gives 100 + i, and the default 99."""
    bodies = (f"{name}_{index}_case: li r3,{100 + index}; blr" for index in range(count))
    return "\n".join([*bodies, f"{name}_default: li r3,99; blr"])


def entries(name: str, count: int, form: str = ".long {}") -> str:
    rows = (form.format(f"{name}_{index}_case") for index in range(count))
    return "\n".join([f"{name}_table:", *rows])


def in_section(section: str, text: str) -> str:
    return f".pushsection {section}\n.balign 4\n{text}\n.popsection"


def absolute(name: str, count: int, guard: str, index: str = "r3", extra: str = "") -> str:
    return f"""
{name}: {guard}
    {address_of("r12", name + "_table")}; slwi r0,{index},2; lwzx r0,r12,r0; mtctr r0
{name}_branch: bctr
{entries(name, count)}
{extra}
{cases(name, count)}"""


def offsets(name: str, sequence: str, form: str, guard: str = "cmplwi cr6,r3,2; bgt cr6,{}") -> str:
    """In the sequence, T is the table and B the first case."""
    sequence = sequence.replace("T@", f"{name}_table@").replace("B@", f"{name}_0_case@")
    return f"""
{name}: {guard.format(name + "_default")}
    {sequence}
{name}_branch: bctr
{cases(name, 3)}
{in_section(".rodata", entries(name, 3, form.replace("B", f"{name}_0_case")))}"""


def through(register: str) -> str:
    return f"{PROLOGUE}; mtctr {register}; bctrl; {EPILOGUE}"


BASE = "lis r12,B@ha; addi r12,r12,B@l"
HALFWORDS = (
    f"lis r12,T@ha; slwi r0,r3,1; addi r12,r12,T@l; lhzx r0,r12,r0; {BASE}; nop; add r12,r12,r0; "
    "mtctr r12"
)
SHAPES = {
    "bytes": offsets(
        "bytes", "lis r12,T@ha; addi r12,r12,T@l; lbzx r0,r12,r3; lis r12,B@ha; nop; "
        "addi r12,r12,B@l; nop; add r12,r12,r0; mtctr r12", ".byte {}-B"),
    "shifted": offsets(
        "shifted", f"lis r12,T@ha; addi r12,r12,T@l; lbzx r0,r12,r3; slwi r0,r0,2; {BASE}; "
        "add r12,r12,r0; mtctr r12; nop", ".byte ({}-B)/4"),
    "halfwords": offsets("halfwords", HALFWORDS, ".short {}-B"),
    "reordered": offsets(
        "reordered", "lis r12,T@ha; slwi r0,r3,2; li r5,1; addi r12,r12,T@l; lwzx r0,r12,r0; "
        "mtctr r0", ".long {}"),
    "relative": offsets(
        "relative", "lis r10,T@ha; slwi r3,r3,2; addi r10,r10,T@l; lwzx r9,r10,r3; "
        "add r9,r9,r10; mtctr r9", ".long {}-relative_table"),
    "inverted": offsets(
        "inverted", HALFWORDS, ".short {}-B", "cmplwi cr6,r3,2; ble cr6,1f; b {}; 1:"),
}
GUARDS = {
    "unrelated": "cmplwi cr6,r3,5; bgt cr6,unrelated_default; "
                 "cmplwi cr6,r4,1; bgt cr6,unrelated_default",
    "returning": "cmplwi cr6,r3,5; bgtlr cr6",
    "copied": "mr r11,r3; cmplwi cr6,r11,5; bgt cr6,copied_default",
    "reloaded": "stw r3,-16(r1); lwz r11,-16(r1); cmplwi cr6,r11,5; "
                "bgt cr6,reloaded_default; lwz r3,-16(r1)",
}
# A word that would make a good seventh entry, for a reader that ignores the guard.
GUARDED = "\n".join(
    absolute(name, 6, guard, extra=f".long {name}_default") for name, guard in GUARDS.items())

ROUTINES = f"""
    .long 0
handler: li r3,1; blr
    .long 0, 0
function with_handler, handler, handler_data
    li r3,6; blr
end_function with_handler
{in_section(".rodata", "handler_data: .long 0")}

tail_caller: addi r3,r3,-4; b tail_called
tail_called: li r3,7; blr

from_table: {address_of("r11", "callbacks")}; slwi r3,r3,2; lwzx r11,r11,r3; {through("r11")}
after_return: li r3,81; b tail_called
after_jump: lwz r11,0(r4); mtctr r11; bctr
after_computed_jump: li r3,83; blr
from_pair: lis r10,by_pair@ha; li r3,0; cmpwi r3,1; beq 1f; li r5,2; 1: addi r10,r10,by_pair@l
    {through("r10")}
by_pair: li r3,84; blr
into_body: {address_of("r10", "second_half")}; li r3,10; {through("r10")}
first_half: li r3,1
second_half: addi r3,r3,1; blr
to_nowhere: {address_of("r10", "by_pair")}; not r9,r10; subfic r10,r9,3; {through("r10")}
{in_section(".data", "callbacks: .long after_return, after_computed_jump, after_jump")}

fill: {address_of("r6", "buffer")}; li r0,0; stw r0,0(r6); li r4,1; mtctr r3
    stb r4,3(r6); bdzlr; stb r4,2(r6); bdzlr; stb r4,1(r6); blr
{in_section(".data", "buffer: .long 0")}
count_filled: {PROLOGUE}; bl fill; lwz r3,0(r6); {EPILOGUE}
maybe_jump: {address_of("r11", "tail_called")}; mtctr r11; cmpwi r3,0; bnectr; li r3,9; blr

shared_f: li r3,1
shared_case: addi r3,r3,1; blr
shared_h: li r3,10; b shared_case
branch_out: li r5,5; cmpwi r3,0; li r3,20; beq shared_case; mtctr r5; bdz shared_case; blr
head_case: addi r4,r4,2; addi r3,r3,-1
loop_below: cmpwi r3,0; bne head_case; mr r3,r4; blr
ping: cmpwi r3,0; beq 1f; addi r3,r3,-1; b pong; 1: mr r3,r4; blr
pong: addi r4,r4,1; b ping

laddered: mflr r12; bl save_29; stwu r1,-112(r1); li r29,1; li r30,2; li r31,3
    add r3,r29,r30; add r3,r3,r31; addi r1,r1,112; b restore_29
keeps_saved: mflr r12; bl save_14; addi r12,r1,-152; bl save_float_31; stwu r1,-256(r1)
    li r14,10; li r29,20; li r31,30; bl laddered; add r3,r3,r14; add r3,r3,r29; add r3,r3,r31
    addi r1,r1,256; addi r12,r1,-152; bl restore_float_31; b restore_14
{GPR_LADDERS}
{ladder("save_float_", "stfd f{n},-8*(32-{n})(r12)", "")}
{ladder("restore_float_", "lfd f{n},-8*(32-{n})(r12)", "")}

fatal: {PROLOGUE}; bl KeBugCheck
    .long 0
before_zero: cmpwi r3,0; li r3,121; beqlr; {PROLOGUE}; bl fatal
    .long 0
before_record: cmpwi r3,0; li r3,122; beqlr; {PROLOGUE}; bl DbgBreakPoint
function after_record, handler, handler_data
    blr
end_function after_record
before_function: cmpwi r3,0; li r3,123; beqlr; {PROLOGUE}; bl fatal
after_fatal: li r3,124; blr
wrongly_fatal: {PROLOGUE}; bl tail_called
    .long 0

{"".join(SHAPES.values())}
{GUARDED}
{absolute("biased", 3, "addi r11,r3,-10; cmplwi cr6,r11,2; bgt cr6,biased_default", "r11")}
nested: cmplwi cr6,r4,1; bgtlr cr6
    {address_of("r12", "nested_table")}; slwi r0,r4,2; lwzx r0,r12,r0; mtctr r0; bctr
nested_table: .long outer_case, inner_case
outer_case: li r3,50; blr
{absolute("inner_case", 2, "cmplwi cr6,r3,1; bgt cr6,inner_case_default")}
{absolute("unguarded", 4, "")}
{offsets("trusting", HALFWORDS, ".short {}-B", "")}
{offsets("neighbour", HALFWORDS, ".short {}-B", "")}
{absolute("wide", 2, "clrldi r3,r3,32; addi r11,r3,1; cmplwi cr6,r11,1; bgtlr cr6", "r11")}
{absolute("long", 643, "cmplwi cr6,r3,642; bgt cr6,long_default")}
odd: cmplwi cr6,r3,4; bgtlr cr6
    {address_of("r12", "odd_table")}; slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0
odd_branch: bctr
odd_table: .long odd_0_case, padding, tail_called, past_odd, odd_1_case
{cases("odd", 2)}
past_odd: .long 0
padding: .long 0
beyond: cmplwi cr6,r4,1; bgtlr cr6; stw r4,-16(r1); stb r3,-13(r1); lwz r4,-16(r1)
    {address_of("r12", "beyond_table")}; slwi r0,r4,2; lwzx r0,r12,r0; mtctr r0
beyond_branch: bctr
{cases("beyond", 2)}
{in_section(".rodata", entries("beyond", 2) + "; .long shared_f")}
"""

# Routine, r3, r4 and the result, by kind of fault.
CALLS: dict[str, list[tuple[str, int, int, int]]] = {
    "data": [("with_handler", 0, 0, 6)],
    "tail": [("tail_caller", 0, 0, 7)],
    "pointer": [("from_table", 0, 0, 7), ("from_table", 1, 0, 83), ("from_pair", 0, 0, 84),
                ("first_half", 0, 0, 2), ("into_body", 0, 0, 11)],
    "exit": [("count_filled", 1, 0, 1), ("count_filled", 3, 0, 0x10101), ("maybe_jump", 0, 0, 9),
             ("maybe_jump", 1, 0, 7)],
    "shared": [("shared_f", 0, 0, 2), ("shared_h", 0, 0, 11), ("branch_out", 0, 0, 21),
               ("branch_out", 1, 0, 20), ("loop_below", 4, 1, 9), ("pong", 0, 0, 1),
               ("ping", 50_000_000, 0, 50_000_000)],
    "ladder": [("keeps_saved", 0, 0, 66)],
    "fatal": [("before_zero", 0, 0, 121), ("before_record", 0, 0, 122),
              ("before_function", 0, 0, 123), ("after_fatal", 0, 0, 124)],
    "shape": [(name, index, 0, result) for name in SHAPES
              for index, result in ((0, 100), (2, 102), (3, 99))],
    "leaf": [("nested", 0, 0, 50), ("nested", 1, 1, 101), ("nested", 2, 1, 99)],
    "count": [*((name, 5, 0, 105) for name in GUARDS), ("returning", 6, 0, 6),
              ("biased", 10, 0, 100), ("biased", 12, 0, 102), ("biased", 9, 0, 99)],
    "unguarded": [("unguarded", 3, 0, 103), ("trusting", 2, 0, 102), ("neighbour", 1, 0, 101)],
    "value": [("wide", -1, 0, 100), ("wide", 0, 0, 101), ("relative", 1, 0, 101)],
    "odd": [("odd", 4, 0, 101), ("odd", 2, 0, 7), ("long", 642, 0, 742), ("long", 643, 0, 99),
            ("beyond", 1, 0, 101), ("beyond", 2, 0, 2)],
}
# The first letter of the command line picks one of these in place of the calls above.
STOPS = {"a": "bl to_nowhere", "b": "bl wrongly_fatal", "c": "li r3,1; bl odd"}


def source() -> str:
    calls = "\n".join(
        f"{address_of('r3', str(first))}; {address_of('r4', str(second))}; bl {routine}; bl print"
        for rows in CALLS.values() for routine, first, second, _ in rows)
    stops = "\n".join(
        f"cmpwi r5,{ord(letter)}; bne 1f; {code}; 1:" for letter, code in STOPS.items())
    return f"""
_start: {PROLOGUE}
    lis r5,__imp_ExLoadedCommandLine@ha; lwz r5,__imp_ExLoadedCommandLine@l(r5); lbz r5,0(r5)
    {stops}
    {calls}
    li r3,0; {EPILOGUE}
print: mr r4,r3; {address_of("r3", "format")}; b DbgPrint
{in_section(".rodata", 'format: .asciz "%u "')}
{ROUTINES}"""


class Faults(unittest.TestCase):
    program: guest.Program
    analysis: Analysis
    results: dict[str, list[int]]

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="xenolith-")
        cls.addClassCleanup(folder.cleanup)
        cls.program = guest.xex(pathlib.Path(folder.name), source())
        cls.analysis = Analysis(cls.program.path)
        printed = iter(run_guest(cls.program.path, "--command-line=-").stdout.split())
        cls.results = {kind: [int(next(printed)) for _ in rows] for kind, rows in CALLS.items()}

    def check(self, kind: str) -> None:
        pairs = zip(CALLS[kind], self.results[kind])
        self.assertEqual([(*row[:3], result) for row, result in pairs], CALLS[kind])

    def assert_functions(self, *labels: str, expected: bool = True) -> None:
        wrong = [label for label in labels
                 if (self.program[label] in self.analysis.functions) != expected]
        self.assertEqual(wrong, [])

    def assert_cases(self, name: str, count: int) -> None:
        self.assertEqual(self.analysis.targets(self.program[f"{name}_branch"]),
                         [self.program[f"{name}_{index}_case"] for index in range(count)], name)

    def assert_stops_at(self, letter: str, *addresses: int) -> None:
        message = run_guest(self.program.path, f"--command-line={letter}", status=1).stderr
        for address in addresses:
            self.assertIn(f"{address:08X}", message)

    def test_data_between_functions(self) -> None:
        self.check("data")
        start = self.program["with_handler"]
        self.assertEqual([address for address in self.analysis.functions
                          if start - 16 <= address < start], [])
        self.assert_functions("handler", "with_handler")

    def test_function_reached_only_by_a_tail_branch(self) -> None:
        self.check("tail")
        self.assert_functions("tail_called")

    def test_function_reached_only_through_a_pointer(self) -> None:
        self.check("pointer")
        self.assert_functions("after_return", "after_jump", "after_computed_jump", "by_pair")
        self.assertEqual(self.analysis.functions[self.program["first_half"]]["size"], 12)
        self.assert_stops_at("a", self.program["by_pair"] + 4, self.program["to_nowhere"])

    def test_conditional_exit(self) -> None:
        self.check("exit")

    def test_shared_tails_and_second_entries(self) -> None:
        self.check("shared")

    def test_ladders(self) -> None:
        self.check("ladder")
        names = [self.analysis.functions[self.program[label]]["name"]
                 for label in ("save_14", "restore_29", "save_float_31", "restore_float_20")]
        self.assertEqual(names,
                         ["__savegprlr_14", "__restgprlr_29", "__savefpr_31", "__restfpr_20"])

    def test_calls_that_never_return(self) -> None:
        self.check("fatal")
        functions = self.analysis.functions
        self.assertTrue(functions[self.program["fatal"]]["never_returns"])
        self.assertFalse(functions[self.program["before_function"]]["never_returns"])
        self.assertEqual(functions[self.program["before_function"]]["size"], 28)
        self.assert_stops_at("b", self.program["wrongly_fatal"] + 12)

    def test_dispatch_shapes(self) -> None:
        self.check("shape")
        for name in SHAPES:
            self.assert_cases(name, 3)
        self.assertEqual(
            [self.analysis.tables[self.program[f"{name}_branch"]]["shape"] for name in SHAPES],
            ["byte", "shifted_byte", "halfword", "absolute", "relative", "halfword"])
        self.assertNotIn("unexplained", self.analysis.branches.values())

    def test_leaf_function_with_a_switch(self) -> None:
        self.check("leaf")
        self.assert_functions(
            *(label for label in self.program.symbols if label.endswith("_case")), expected=False)

    def test_number_of_cases(self) -> None:
        self.check("count")
        for name in GUARDS:
            self.assert_cases(name, 6)
        self.assert_cases("biased", 3)

    def test_no_guard(self) -> None:
        self.check("unguarded")
        self.assert_cases("unguarded", 4)
        self.assert_cases("trusting", 3)

    def test_switching_on_the_low_word(self) -> None:
        self.check("value")

    def test_odd_targets(self) -> None:
        self.check("odd")
        self.assertEqual(len(self.analysis.targets(self.program["odd_branch"])), 5)
        self.assert_cases("long", 643)
        self.assert_stops_at("c", self.program["padding"])
