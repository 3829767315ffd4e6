"""Switches, pointers and frames that no generator makes, against qemu. None may stop."""
from typing import Callable

from analysis.test_computed_branches import constants, for_each
from support import run_or_stop
from support.harness import TestCase
from support.snippets import address_of, framed
from translation.test_unconventional import assert_right, data, load, named, reporting


def hidden(register: str, label: str) -> str:
    """Gets an address from a table, at an index that analysis cannot know."""
    return (f"{data(f'7: .long 0, {label}')}; {address_of(register, '7b')}; srwi r9,r3,20; "
            f"xori r9,r9,4; lwzx {register},{register},r9")


def far_away(code: str) -> str:
    return f".pushsection .text,1; {code}; .popsection"


CASES = "$0: addi r3,r3,100; $1: addi r3,r3,20; b $end; $2: mulli r3,r3,3; $3: addi r3,r3,7; $end:"
OFFSETS = ".byte 0, $1-$0, $2-$0, $3-$0"
WORDS, BYTES = constants("$table: .long $0, $1, $2, $3"), constants(f"$table: {OFFSETS}")
BY_WORD = "slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0; bctr"
BY_BYTE = f"lbzx r0,r12,r3; {address_of('r12', '$0')}; add r12,r12,r0; mtctr r12; bctr"
KNOWN, HIDDEN = address_of("r12", "$table"), hidden("r12", "$table")
COLD_CASES = far_away(f"{CASES} b $back") + "; $back:"
SWITCHES = {
    "records_behind_a_biased_table": f"""
        addi r3,r3,64; cmplwi r3,67; bgt $end; {address_of("r12", "$table-64")}; {BY_BYTE}
        {CASES} {address_of("r12", "$records-8")}; li r5,1
    1:  lwzu r11,8(r12); cmpw r11,r5; bne 1b; lwz r0,4(r12); mtctr r0; bctr
    2:  addi r3,r3,1; 3: addi r3,r3,2; {constants("$records: .long 0, 2b, 1, 3b")}; {BYTES}""",
    "packed_records": f"""
        {hidden("r12", "$table+1")}; mulli r0,r3,5; lwzx r0,r12,r0; mtctr r0; bctr; {CASES}
        {constants("$table: " + "; ".join(f".byte 1; .4byte ${n}" for n in range(4)))}""",
    "table_filled_from_offsets": f"""
        {address_of("r10", "$filled-4")}; {address_of("r12", "$table-1")}; {address_of("r8", "$0")}
        li r0,4; mtctr r0; 1: lbzu r0,1(r12); add r0,r0,r8; stwu r0,4(r10); bdnz 1b
        {address_of("r12", "$filled")}; {BY_WORD}; {CASES} {data("$filled: .space 16")}; {BYTES}""",
    "table_behind_a_call": f"""
        mflr r8; bl 1f; {OFFSETS}; 1: mflr r12; mtlr r8; {BY_BYTE}; {CASES}""",
    "cold_cases_without_a_guard": f"{KNOWN}; {BY_WORD}; {COLD_CASES} {WORDS}",
    "cold_cases_at_hidden_offsets": f"cmplwi r3,3; bgt $back; {HIDDEN}; {BY_BYTE}; {COLD_CASES} "
                                    f"{BYTES}",
    "cold_branch_by_words": f"b $cold; {CASES} {far_away(f'$cold: {HIDDEN}; {BY_WORD}')}; {WORDS}",
    "cold_branch_by_bytes": f"b $cold; {CASES} {far_away(f'$cold: {HIDDEN}; {BY_BYTE}')}; {BYTES}",
}
FUNCTIONS: dict[str, Callable[[str], str]] = {
    "leaf": "{}; blr".format, "framed": lambda body: framed(f"{body}; bl increment")}
SHAPES = {
    f"{name}_{kind}_{has_record}": "\n".join([
        for_each(4), "function $f", wrap(body), "end_function $f" * has_record])
    for name, body in SWITCHES.items() for kind, wrap in FUNCTIONS.items()
    for has_record in (False, True)
}

# How each opens and closes its frame.
FRAMES = {
    "addic": ("addic r1,r1,-96", "addic. r1,r1,96"),
    "subtracted": ("li r5,96; subf r1,r5,r1", "li r5,96; add r1,r1,r5"),
    "carrying": ("li r5,96; subfc r1,r5,r1", "li r5,96; addc r1,r1,r5"),
}
SHAPES |= {
    f"frame_{name}": "\n".join([
        for_each(4, f"{hidden('r11', '$f')}; mtctr r11; bctrl"),
        f"$f: mflr r0; stw r0,4(r1); {opening}; {HIDDEN}; {BY_WORD}; {CASES} bl increment",
        f"{closing}; lwz r0,4(r1); mtlr r0; blr; {WORDS}"])
    for name, (opening, closing) in FRAMES.items()
}

LEAF = "function $f; li r3,5; $label: addi r3,r3,2; blr; end_function $f"
CALL = "mtctr r11; li r3,1; bctrl"
SHAPES |= {
    "pointer_at_an_odd_place": reporting(
        f"{load('r11', '$slot')}; {CALL}", LEAF, data(".byte 1; $slot: .4byte $label")),
    "pointer_among_the_code": reporting(
        f"{hidden('r11', '$slot')}; lwz r11,0(r11); {CALL}", "$slot: .long $label", LEAF),
    "address_of_64_bits": reporting(
        f"lis r11,0; sldi r11,r11,32; oris r11,r11,$label@h; ori r11,r11,$label@l; {CALL}", LEAF),
    "number_that_points_where_code_reads_its_address": reporting(
        "li r3,1; bl $f", f"$f: {framed('bl $label; $label: mflr r3')}", data(".long $label, $f")),
    "trampoline": reporting(
        "li r3,1; bl $hook", f"$hook: mflr r12; {load('r11', '$slot')}; mtctr r11; bctr",
        f"function $f; {framed('bl increment')}; end_function $f", data("$slot: .long $f+4")),
    "impossible_case_in_a_function_that_a_pointer_names": reporting(
        f"{hidden('r11', '$f')}; {CALL}",
        f"function $f; stwu r1,-16(r1); cmplwi r3,2; bgt 2f; {KNOWN}; {BY_WORD}",
        "1: addi r3,r3,4; 2: addi r1,r1,16; blr; end_function $f",
        f"function $next; {framed('bl report')}; end_function $next",
        constants("$table: .long 2b, 1b, $next")),
    "tail_call_of_the_next_function_which_starts_with_a_nop": reporting(
        "li r3,1; bl $f", "function $f; addi r3,r3,2; b $next; end_function $f",
        "function $next; nop; addi r3,r3,4; blr; end_function $next"),
    "text_behind_a_call": reporting(
        'bl 1f; .asciz "Hello"; .balign 4; 1: mflr r3; bl $first', "$first: lbz r3,0(r3); blr"),
    "numbers_behind_a_call": reporting("bcl 20,31,1f; .long 17, 34; 1: mflr r5; lwz r3,4(r5)"),
}


class UnusualShapes(TestCase):
    def test_each_agrees_with_qemu(self) -> None:
        common = "increment: addi r3,r3,1; blr"
        assert_right(run_or_stop.compare(self.folder, named(SHAPES), common))
