"""Branches through CTR that are no plain call or switch, against qemu. None may stop."""
from typing import Mapping

from support import guest, run_or_stop
from support.analysis import GPR_LADDERS, ladder
from support.harness import TestCase
from support.running import run_guest
from support.snippets import PADDING, address_of, framed
from translation.test_unconventional import REPORT, assert_right, data, load, named, reporting


def constants(text: str) -> str:
    return data(text).replace(".data", ".rodata")


# Each leaves the address {t} in CTR.
BUILDERS = {
    "addi": "lis r11,{t}@ha; addi r11,r11,{t}@l; mtctr r11",
    "addic": "lis r11,{t}@ha; addic r11,r11,{t}@l; mtctr r11",
    "moved": "lis r11,{t}@ha; addi r11,r11,{t}@l; mr r10,r11; mtctr r10",
    "added": "lis r11,{t}@ha; li r10,{t}@l; add r11,r11,r10; mtctr r11",
    "tagged": "lis r11,({t}+1)@ha; addi r11,r11,({t}+1)@l; mtctr r11",
    "busy": "lis r11,{t}@h; li r9,5; ori r11,r11,{t}@l; clrldi r11,r11,32; mtctr r11; li r11,0",
    "constant": f"{constants('7: .long {t}')}; {load('r11', '7b')}; mtctr r11",
    "variable": f"{data('7: .long {t}')}; {load('r11', '7b')}; mtctr r11",
    "descriptor": f"{data('7: .long {t}, 0')}; lis r11,7b@ha; lwzu r10,7b@l(r11); mtctr r10; "
                  "lwz r11,4(r11)",
    "relative": f"{data('7: .long {t}')}; mflr r10; bcl 20,31,8f; 8: mflr r11; mtlr r10; "
                "addis r11,r11,(7b-8b)@ha; lwz r11,(7b-8b)@l(r11); mtctr r11",
    "twice": "lis r11,9f@ha; addi r11,r11,9f@l; mtctr r11; .pushsection .text,1; 9: "
             f"{data('7: .long {t}')}; {load('r11', '7b')}; mtctr r11; bctr; .popsection",
}
# Reports what r29 and r31 are after a longjmp, and after the function that saved them.
SAVING = f"""
$: {framed(f"li r29,29; li r31,31; bl $saves; add r3,r29,r31; {REPORT}", (29, 31))}
$saves: mflr r12; {{save_29}}; stwu r1,-128(r1); li r29,1; li r31,2
    {address_of("r3", "$buffer")}; {{_setjmp}}; mr r30,r3; add r3,r3,r31; {REPORT}
    cmpwi r30,0; bne 1f; li r31,0; {address_of("r3", "$buffer")}; li r4,7; {{_longjmp}}
1:  bl $gcc; addi r1,r1,128; {{restore_29}}
$gcc: mflr r0; stwu r1,-32(r1); stw r0,36(r1); stw r30,24(r1); stw r31,28(r1); li r31,0
    li r3,3; {REPORT}; addi r12,r1,32; {{pop_30}}
{data("$buffer: .space 304")}
"""
CALLED, JUMPED_TO = ("save_29", "_setjmp", "_longjmp"), ("restore_29", "pop_30")
POPS = {
    "gcc": "lwz r0,4(r11); lwz r31,-4(r11); mtlr r0; mr r1,r11",
    "unknown": "lwz r31,-4(r11); lwz r0,4(r11); mr r1,r11; mtlr r0",
}


def reach(builder: str, target: str) -> str:
    """GCC's routine takes its frame in r11."""
    return builder.format(t=target) + "; mr r11,r12" * (target == "pop_30")


STUBS = {
    f"stubs_{name}": SAVING.format(
        **{t: f"bl $to_{t}" for t in CALLED}, **{t: f"b $to_{t}" for t in JUMPED_TO})
    + "".join(f"$to_{t}: {reach(builder, t)}; bctr\n" for t in CALLED + JUMPED_TO)
    for name, builder in BUILDERS.items() if name != "twice"
}
STUBS["stubs_twice"] = SAVING.format(
    **{t: f"bl $to_{t}" for t in CALLED}, restore_29="b $to_restore_29",
    pop_30="mr r11,r12; b pop_30") + "".join(
    f"$to_{t}: {reach(BUILDERS['twice'], t)}; bctr\n" for t in (*CALLED, "restore_29"))
STUBS["wrapper_of_setjmp"] = SAVING.format(
    save_29="bl save_29", _setjmp="bl $wrapper", _longjmp="bl _longjmp", restore_29="b restore_29",
    pop_30="mr r11,r12; b pop_30") + "$wrapper: li r4,0; b _setjmp"
LONG_CALLS = {
    f"long_calls_{name}": SAVING.format(
        **{t: f"{reach(BUILDERS[name], t)}; bctrl" for t in CALLED},
        **{t: f"{reach(BUILDERS[name], t)}; bctr" for t in JUMPED_TO})
    for name in ("addi", "moved", "variable")
}


def for_each(count: int, call: str = "bl $f") -> str:
    return "$: " + framed("; ".join(f"li r3,{n}; {call}; {REPORT}" for n in range(count)))


# The cases run into each other, so that nothing but the table shows where they start.
CASES = "$0: addi r3,r3,100; $1: addi r3,r3,20; $2: addi r3,r3,3; $3: mulli r3,r3,7"
INDEXED = f"{address_of('r12', '$table')}; slwi r0,r3,2; lwzx r0,r12,r0"
ADDED = f"{address_of('r12', '$0')}; add r0,r0,r12"
TABLES = {
    "absolute": (INDEXED, ".long $0+1, $1+2, $2+3, $3"),
    "aligned_first": (INDEXED, ".long $0, $3, $1+1, $2+1"),
    "relative": (f"{INDEXED}; {ADDED}", ".long 0, $1-$0+3, $3-$0+1, $2-$0+2"),
    "byte": (f"{address_of('r12', '$table')}; lbzx r0,r12,r3; {ADDED}",
             ".byte 1, $1-$0+2, $2-$0+1, $3-$0+3"),
    "odd_base": (f"{INDEXED}; {ADDED.replace('$0', '$0+2')}", ".long 0, 4, 8, 12"),
    "cleared": (f"{INDEXED}; clrrwi r0,r0,2", ".long $0+1, $1+2, $2+3, $3"),
}
BOUNDS = {"compared": "cmplwi r3,3; bgt $3", "masked": "clrlwi r3,r3,30", "unbounded": ""}
LOW_BITS = {
    f"{table}_{bound}_{shape}": "\n".join([
        for_each(4), "$f: " + wrap(f"{guard}; {fetch}; mtctr r0; bctr; {CASES}"),
        section(f"$table: {entries}; .long -1")])
    for table, (fetch, entries) in TABLES.items() for bound, guard in BOUNDS.items()
    for shape, wrap, section in (("leaf", "{}; blr".format, constants), ("framed", framed, data))
}
LOW_BITS |= {
    "called_through_a_table": "\n".join([
        for_each(4, f"{INDEXED}; mtctr r0; bctrl"), f"{CASES}; blr",
        data("$table: .long $0+1, $1+2, $2+3, $3+1")]),
    "called_through_a_variable": "\n".join([
        for_each(1, f"{load('r11', '$p')}; mtctr r11; bctrl"), f"{CASES}; blr",
        data("$p: .long $2+1")]),
    "label_in_a_variable": "\n".join([
        for_each(1), "$f: " + framed(f"{load('r11', '$p')}; mtctr r11; bctr; {CASES}"),
        data("$p: .long $2+1")]),
}

OPEN_FRAME = f"mflr r12; stw r12,-8(r1); stwu r1,-96(r1); {REPORT}; li r3,9; addi r1,r1,96"
RETURNS = {name: f"{for_each(2)}\n$f: {code}" for name, code in {
    "leaf": "addi r3,r3,1; mflr r0; mtctr r0; bctr",
    "far_apart": f"mflr r11; {PADDING * 2} mtctr r11; addi r3,r3,1; bctr",
    "conditional": "mflr r0; mtctr r0; cmpwi r3,0; beqctr; li r3,5; blr",
    "restored": f"{OPEN_FRAME}; lwz r12,-8(r1); mtlr r12; mtctr r12; bctr",
    "read_back": f"{OPEN_FRAME}; lwz r12,-8(r1); mtlr r12; mflr r5; mtctr r5; bctr",
    "not_restored": f"{OPEN_FRAME}; lwz r12,-8(r1); mtctr r12; bctr",
    "kept_in_a_register": "mflr r9; bl $g; mtctr r9; bctr\n"
                          f"$g: {PADDING} addi r3,r3,4; blr",
    "kept_in_a_global": f"mflr r9; lis r10,$p@ha; stw r9,$p@l(r10); bl $g; {load('r9', '$p')}; "
                        f"mtctr r9; bctr\n$g: {PADDING} addi r3,r3,4; blr; {data('$p: .long 0')}",
    "kept_in_ctr": f"mflr r9; mtctr r9; bl $g; bctr\n$g: {PADDING} addi r3,r3,4; blr",
    "spilled": "mflr r9; stw r9,-8(r1); li r9,0; addi r3,r3,1; lwz r9,-8(r1); mtctr r9; bctr",
    "spilled_to_a_global": "mflr r9; lis r10,$p@ha; stw r9,$p@l(r10); addi r3,r3,1; "
                           f"{load('r9', '$p')}; mtctr r9; bctr; {data('$p: .long 0')}",
    "or_a_tail_call": f"mflr r11; cmpwi r3,0; beq 1f; {address_of('r11', '$g')}; "
                      "1: mtctr r11; bctr\n$g: mflr r3; blr",
    "or_else_a_tail_call": f"{address_of('r11', '$g')}; cmpwi r3,0; beq 1f; mflr r11; "
                           "1: mtctr r11; bctr\n$g: mflr r3; blr",
    "after_a_tail_call": "addi r3,r3,2; b $g\n"
                         "function $g; mflr r0; mtctr r0; bctr; end_function $g",
}.items()}
RETURNS |= {
    "called_through_a_pointer": "\n".join([
        for_each(2, f"{load('r11', '$p')}; mtctr r11; bctrl"), data("$p: .long $f"),
        f"$f: {OPEN_FRAME}; lwz r12,-8(r1); mtctr r12; bctr"]),
    "past_the_next_instruction": reporting(
        "li r3,1; bl $f; li r3,2", "$f: mflr r5; addi r5,r5,4; mtctr r5; bctr"),
}

OFFSETS = {
    f"{name}_{how}": "\n".join([
        for_each(4, "bl $f" if how == "tail_call" else f"{target}; {call}"),
        f"$f: {target}; mtctr r11; bctr" * (how == "tail_call"),
        f"$calls: {framed('mtctr r11; bctrl')}" * (how == "passed_on"),
        f"function $0; {CASES[3:]}; blr; end_function $0" if name == "scaled" else f"{CASES}; blr",
        data("$offsets: .long 12, 0, 8, 4; $base: .long $0")])
    for name, target in {
        "scaled": f"slwi r4,r3,2; {address_of('r11', '$0')}; add r11,r11,r4",
        "backwards": f"slwi r4,r3,2; {address_of('r11', '$3')}; subf r11,r4,r11",
        "from_a_table": f"slwi r4,r3,2; addis r4,r4,$offsets@ha; lwz r4,$offsets@l(r4); "
                        f"{address_of('r11', '$0')}; add r11,r4,r11",
        "loaded_base": f"slwi r4,r3,2; {load('r11', '$base')}; add r11,r11,r4",
        "immediate": f"{load('r11', '$base')}; addi r11,r11,8",
        "folded_base": "slwi r11,r3,2; addis r11,r11,$0@ha; addi r11,r11,$0@l",
    }.items()
    for how, call in (("call", "mtctr r11; bctrl"), ("link", "mtlr r11; blrl"),
                      ("tail_call", ""), ("passed_on", "bl $calls"))
}


class ComputedBranches(TestCase):
    def check(self, cases: Mapping[str, str], common: str = "") -> None:
        """The ballast leaves the optimiser only what it has for a large program."""
        assert_right(run_or_stop.compare(self.folder, named(cases), run_or_stop.BALLAST + common))

    def test_stubs_and_long_calls_lead_to_setjmp_and_to_save_routines(self) -> None:
        for name, cases in ("gcc", STUBS | LONG_CALLS), ("unknown", LONG_CALLS):
            pop = ladder("pop_", "lwz r{n},-4*(32-{n})(r11)", POPS[name], range(14, 31))
            self.check(cases, f"{guest.JUMPS}{GPR_LADDERS}\n{pop}")

    def test_the_low_bits_of_a_target_are_ignored(self) -> None:
        self.check(LOW_BITS)

    def test_returns(self) -> None:
        self.check(RETURNS)

    def test_calls_of_a_base_plus_an_offset(self) -> None:
        self.check(OFFSETS)

    def test_a_stub_of_setjmp_that_is_led_elsewhere_stops(self) -> None:
        divert = f"{address_of('r4', 'other')}; lis r5,slot@ha; stw r4,slot@l(r5)"
        program = guest.xex(self.folder, f"""
            _start: {framed(f"{divert}; bl stub")}
            stub:   {load("r11", "slot")}; mtctr r11
            branch: bctr
            other:  blr
            {data("slot: .long _setjmp, _longjmp")}; {guest.JUMPS}""")
        self.assertIn(f"0x{program['branch']:08X} leads to 0x{program['other']:08X}",
                      run_guest(program.path, status=1, CFLAGS="-O0").stderr)

    def test_a_caller_that_reads_the_link_which_a_return_has_left_is_not_misled(self) -> None:
        cases = {"reads": reporting("bl $f; mflr r3",
                                    f"$f: {OPEN_FRAME}; lwz r12,-8(r1); mtctr r12; bctr")}
        assert_right(run_or_stop.compare(self.folder, named(cases)), may_stop=cases)
