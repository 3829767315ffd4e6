"""Assembly that ignores the calling convention, against qemu.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more random programs.
"""
import re
from typing import Container, Mapping

from support import guest, random_assembly, run_or_stop
from support.harness import TestCase, xenolith
from support.running import configure
from support.samples import ROUNDS, SEED
from support.snippets import FLAGS, PADDING, SEALED, address_of, framed

# In each case, $ starts a label of its own, and $ alone is the case. Frames made by `framed` are
# 256 bytes long, with LR at 248, r31 at 240 and r30 at 232.
REPORT = "bl report"


def data(text: str) -> str:
    return f".pushsection .data; .balign 16; {text}; .popsection"


def load(register: str, label: str) -> str:
    return f"lis {register},{label}@ha; lwz {register},{label}@l({register})"


def store(register: str, label: str) -> str:
    return f"lis r10,{label}@ha; stw {register},{label}@l(r10)"


def through_pointer(label: str, branch: str = "bctrl") -> str:
    return f"{data(f'7: .long {label}')}; {load('r11', '7b')}; mtctr r11; {branch}"


def around_saves(middle: str, inner: str = "blr") -> str:
    """Reports r3, r30 and r31 after `middle`, which runs in a frame with the last two saved."""
    return "\n".join([
        "$: " + framed(f"li r30,30; li r31,31; li r3,3; bl $middle; {REPORT}; mr r3,r30; {REPORT}; "
                       f"mr r3,r31; {REPORT}", (30, 31)),
        "$middle: " + framed(f"li r30,1; li r31,2; {middle}; add r3,r3,r30; add r3,r3,r31",
                             (30, 31)),
        f"$inner: {PADDING} {inner}"])


def reporting(body: str, *others: str) -> str:
    return "\n".join([f"$: {framed(f'{body}; {REPORT}', (30, 31))}", *others])


SWAP = "ld r3,{0}; li r4,77; std r4,{0}; blr"
LOCAL = "li r5,5; stw r5,80(r1); addi r5,r1,80"
HIDDEN = "xori r6,r6,24; xori r6,r6,24"
# Counts the words from r4 up to $top that hold the address of $object.
SCAN = f"""
$scan: {load("r5", "$top")}; {address_of("r7", "$object")}; li r3,0
1:  lwz r6,0(r4); cmpw r6,r7; bne 2f; li r3,1
2:  addi r4,r4,4; cmplw r4,r5; blt 1b; blr
{data("$top: .long 0; $object: .long 0")}"""
CLEAR = "li r0,0; li r5,54; mtctr r5; addi r5,r1,4; 1: stwu r0,4(r5); bdnz 1b"

REGISTERS = {
    "field_restored_before_all_are_read": reporting(
        "li r3,0; cmpwi cr6,r3,0; bl $a; rlwinm r3,r3,0,24,26",
        f"$a: {PADDING} mcrf cr0,cr6; cmpwi cr6,r3,9; mcrf cr6,cr0; cmpwi r3,5; beq 1f; nop; "
        "1: mfcr r3; blr"),
    "private_tail_call_of_an_indirect_target": reporting(
        through_pointer("$thunk"), "function $thunk; li r12,42; b $a; end_function $thunk",
        f"function $a; {PADDING} mr r3,r12; {through_pointer('$b', 'bctr')}; end_function $a",
        "$b: blr"),
    "result_of_a_function_that_nothing_names": reporting(
        f"{load('r3', '$hidden')}; addis r3,r3,-0x5555; bl $caller",
        f"$caller: {PADDING} " + framed("mtctr r3; bctrl; mr r3,r7"),
        f"$target: {PADDING} li r7,7; blr", f"$other: {framed('bl $target')}",
        data("$hidden: .long $target + 0x55550000")),
    **{f"argument_returned_after_a_call_{name}": reporting(
        f"li r3,41; {call}; mr r30,r3; li r3,42; bl $returns; mr r3,r30; {call}",
        "$constructor: " + framed("mr r31,r3; li r3,7; bl report; mr r3,r31", (31,)),
        f"$returns: {PADDING} blr")
       for name, call in (("direct", "bl $constructor"),
                          ("virtual", through_pointer("$constructor")))},
    "link_left_in_r12": reporting(
        "bl $a", f"$a: {framed('bl $b')}", f"$b: {PADDING} mr r3,r12; blr"),
    "link_left_in_r0_for_a_pointer": reporting(
        "bl $a", f"$a: mflr r0; stw r0,4(r1); stwu r1,-32(r1); {through_pointer('$b')}",
        "addi r1,r1,32; lwz r0,4(r1); mtlr r0; blr", "$b: mr r3,r0; blr"),
    "link_left_by_an_epilogue": reporting("bl $a; mr r3,r12", f"$a: {framed('bl $b')}",
                                          f"$b: {PADDING} li r12,0; blr"),
    "conditions_left_by_a_save": reporting(
        "li r4,0x1234; slwi r4,r4,12; mtcr r4; bl $a",
        "$a: mfcr r11; stw r11,-16(r1); " + framed("cmpwi cr2,r4,0; bl $b; lwz r11,240(r1); "
                                                   "mtcrf 0x38,r11"),
        f"$b: {PADDING} mr r3,r11; blr"),
    **{f"{name}_left_for_{how}": reporting(
        f"bl $a; {call}", f"$a: {PADDING} {address_of('r5', '$k')}; {setting}; blr",
        f"$b: {PADDING} {using}; blr", f"$tail: {through_pointer('$b', 'bctr')}",
        data("$k: .double 2.5, 7"))
       for name, setting, using in (
           ("f2", "lfd f2,0(r5)", "stfd f2,-8(r1); lwz r3,-8(r1)"),
           ("f20", "lfd f20,8(r5)", "stfd f20,-8(r1); lwz r3,-8(r1)"),
           ("v5", "lvx v5,0,r5", "li r5,-16; stvx v5,r1,r5; lwz r3,-8(r1)"),
           ("r0", "li r0,9", "mr r3,r0"),
           ("cr6", "cmpw cr6,r5,r5", "mfcr r3; rlwinm r3,r3,0,24,26"),
           ("carry", "subfc r5,r5,r5", "li r3,8; addze r3,r3"))
       for how, call in (("a_pointer", through_pointer("$b")), ("a_tail_call", "bl $tail"))},
    "left_for_a_variadic_function": reporting(
        "bl $a; li r3,5; bl $b", f"$a: {PADDING} li r9,42; blr",
        "$b: " + "; ".join(f"std r{n},{8 * n - 8}(r1)" for n in range(4, 11)),
        "slwi r3,r3,3; addi r4,r1,24; ldx r3,r4,r3; blr"),
    "upper_word_of_the_link": reporting(
        "bl $a", "$a: mflr r6; li r5,42; rldimi r6,r5,32,0; mtlr r6; b $b",
        f"$b: {PADDING} mflr r3; srdi r3,r3,32; blr", data(".long $b")),
}

FRAMES = {
    "frame_pointer_that_outlasts_a_recursion": around_saves(
        "mr r9,r1; li r3,2; bl $inner; lbz r3,247(r9)",
        framed("cmpwi r3,0; beq 1f; addi r3,r3,-1; bl $inner; 1:")),
    "register_left_by_setjmp": reporting(
        f"li r0,1; {address_of('r3', '$buffer')}; bl _setjmp; mr r3,r0",
        data("$buffer: .space 304")),
    "save_through_a_funclet": around_saves(
        "addi r12,r1,256; bl $funclet; li r31,2; b 1f; "
        f"$funclet: addi r31,r12,-256; {PADDING} {SWAP.format('232(r31)')}; 1:"),
    "save_at_an_offset": around_saves("bl $inner", SWAP.format("240(r1)")),
    "save_after_a_tail_call": around_saves("bl $inner", f"b $b; $b: {SWAP.format('232(r1)')}; "
                                           + data(".long $b")),
    "save_through_the_chain": around_saves("bl $inner", "lwz r6,0(r1); " + SWAP.format("-16(r6)")),
    "save_through_an_indexed_chain": around_saves(
        "bl $inner", "li r5,0; lwzx r6,r1,r5; ld r3,-24(r6); blr"),
    "save_past_the_end_of_a_chained_frame": around_saves(
        "bl $a; b 1f; $a: " + framed("bl $b") + "; $b: " + framed("bl $inner") + "; 1:",
        "lwz r6,0(r1); ld r3,256+240(r6); blr"),
    "save_at_the_bottom_of_a_frame": reporting(
        "li r31,42; bl $a",
        "$a: mflr r6; addi r1,r1,-16; stw r31,0(r1); li r31,1; bl $b; lwz r31,0(r1)",
        "addi r1,r1,16; mtlr r6; blr", f"$b: {PADDING} lwz r3,0(r1); blr"),
    "pointer_to_a_save": around_saves("addi r6,r1,240; bl $inner", SWAP.format("0(r6)")),
    "pointer_to_a_save_above_a_local": around_saves(
        f"{LOCAL}; addi r6,r1,240; bl $inner", "lwz r7,0(r5); " + SWAP.format("0(r6)")),
    "pointer_to_the_lowest_save_above_a_local": around_saves(
        f"{LOCAL}; addi r6,r1,232; bl $inner", "lwz r7,0(r5); " + SWAP.format("0(r6)")),
    "pointer_to_a_save_in_a_global": around_saves(
        f"addi r6,r1,240; {store('r6', '$p')}; li r6,0; bl $inner",
        f"{load('r6', '$p')}; {SWAP.format('0(r6)')}; {data('$p: .long 0')}"),
    "pointer_to_a_frame_that_grows": around_saves(
        f"mr r6,r1; {load('r5', '$n')}; lwz r0,0(r1); stwux r0,r1,r5; bl $inner; mr r1,r6",
        f"{SWAP.format('240(r6)')}; {data('$n: .long -64')}"),
    "pointer_made_by_a_callee": around_saves(
        "bl $inner; ld r3,240(r6)", "mr r6,r1; blr"),
    "pointer_into_a_small_frame": reporting(
        "li r31,42; bl $a",
        "$a: mflr r7; stwu r1,-32(r1); std r31,16(r1); li r31,1; bl $b; ld r31,16(r1)",
        "addi r1,r1,32; mtlr r7; blr", f"$b: {PADDING} addi r6,r1,16; {HIDDEN}; ld r3,0(r6); blr"),
    "pointer_to_the_top_of_the_callers_frame": around_saves(
        "bl $inner", f"addi r6,r1,256; {HIDDEN}; {SWAP.format('-16(r6)')}"),
    "pointer_negated_twice": around_saves(
        "neg r6,r1; bl $inner", f"neg r6,r6; {SWAP.format('240(r6)')}"),
    "pointer_plus_an_unknown_zero": around_saves(
        f"{load('r6', '$zero')}; add r6,r6,r1; bl $inner",
        f"{SWAP.format('240(r6)')}; {data('$zero: .long 0')}"),
    "pointer_read_by_a_scan_and_written_through": around_saves(
        "bl $inner", f"{load('r6', '$zero')}; lwzx r6,r1,r6; {SWAP.format('-16(r6)')}; "
        + data("$zero: .long 0")),
    "return_addresses_along_the_chain": reporting(
        "bl $a", f"$a: {framed('bl $b')}", f"$b: {framed('bl $c')}",
        "$c: li r3,0; li r5,2; mtctr r5; mr r6,r1; 1: lwz r6,0(r6); lwz r5,-8(r6)",
        "add r3,r3,r5; bdnz 1b; blr"),
    "allocation_of_odd_size": reporting(
        f"mr r31,r1; {load('r5', '$n')}; lwz r0,0(r1); stwux r0,r1,r5; bl $a; mr r1,r31",
        "$a: li r5,1; std r5,-40(r1); li r5,2; std r5,-32(r1); li r5,3; std r5,-24(r1)",
        f"{PADDING} addi r7,r1,-32; lvx v0,0,r7; {address_of('r4', '$n+16')}; stvx v0,0,r4",
        "lwz r3,4(r4); blr", data("$n: .long -40; .space 28")),
    "frames_copied_out_and_back": reporting(
        "li r3,0; li r31,42; bl $a; li r3,1; li r31,5; bl $a; mr r3,r31",
        f"$a: {framed('li r31,1; bl $copy', (31,))}",
        f"$copy: {address_of('r7', '$heap-4')}; addi r4,r1,236; li r5,2; mtctr r5; cmpwi r3,0",
        "1: lwzu r5,4(r4); lwzu r6,4(r7); bne 2f; stw r5,0(r7); b 3f; 2: stw r6,0(r4)",
        "3: bdnz 1b; blr", data("$heap: .space 8")),
}

COLLECTORS_FROM_R1 = {
    "scan_from_the_stack_pointer": reporting(
        f"xori r5,r1,0x10; xori r5,r5,0x10; {store('r5', '$top')}; "
        f"{address_of('r31', '$object')}; bl $a",
        "$a: " + framed(f"{CLEAR}; li r31,0; mr r4,r1; bl $scan", (30, 31)), SCAN),
}
COLLECTORS_FROM_A_LOCAL = {
    "scan_from_a_local": reporting(
        f"addi r5,r1,80; stw r5,0(r5); {store('r5', '$top')}; "
        f"{address_of('r30', '$object')}; bl $a",
        "$a: " + framed(f"{CLEAR}; li r30,0; addi r4,r1,80; bl $scan", (30, 31)), SCAN),
    "registers_in_a_jump_buffer": reporting(
        f"{store('r1', '$top')}; {address_of('r29', '$object')}; bl $a; "
        "cmpwi r3,9; bne 1f; bl _longjmp; 1:",
        "$a: mflr r12; stw r12,-8(r1); stwu r1,-512(r1); addi r3,r1,96; bl _setjmp",
        "addi r4,r1,96; bl $scan; addi r1,r1,512; lwz r12,-8(r1); mtlr r12; blr", SCAN),
}
COROUTINES = {
    "two_stacks": reporting(
        f"{address_of('r5', '$stack')}; {store('r5', '$other')}; {address_of('r6', '$count')}; "
        "stw r6,8(r5); li r31,100; " + "bl $switch; add r31,r31,r3; " * 3 + "mr r3,r31", f"""
$count: li r31,3
1:  mr r3,r31; bl $switch; mulli r31,r31,3; b 1b
$switch: {framed("bl $swap")}
$swap: mflr r0; addi r1,r1,-176; stw r0,8(r1); each_preserved std, r, 16, r1
    {load("r6", "$other")}; {store("r1", "$other")}; mr r1,r6
    lwz r0,8(r1); each_preserved ld, r, 16, r1; addi r1,r1,176; mtlr r0; blr
{data("$other: .space 4096; $stack: .space 512")}"""),
}

# Tricks for which a stop will do.
RARE = {
    "save_through_a_pointer_call": around_saves(through_pointer("$inner"), "ld r3,232(r1); blr"),
    "return_slot_patched": reporting(
        "bl $a; li r3,1; b 1f; $other: li r3,42; 1:", f"$a: {framed('bl $b')}",
        f"$b: {PADDING} {address_of('r4', '$other')}; stw r4,248(r1); blr"),
    "return_slot_patched_through_the_chain": reporting(
        "li r3,1; bl $a; addi r3,r3,10; addi r3,r3,100", f"$a: {framed('bl $b')}",
        f"$b: {PADDING} lwz r6,0(r1); lwz r4,-8(r6); addi r4,r4,4; stw r4,-8(r6); blr"),
    "tail_call_that_returns_further_on": reporting(
        "bl $a; addi r3,r3,100; addi r3,r3,1", "$a: mflr r5; addi r5,r5,4; mtlr r5; b $b",
        f"$b: {framed('bl $c')}", f"$c: {PADDING} li r3,41; blr", data(".long $b")),
    "hidden_target_that_takes_r12": reporting(
        f"{load('r9', '$p')}; addis r9,r9,-0x1000; mtctr r9; li r12,42; bctrl",
        "function $a; mr r3,r12; blr; end_function $a", data("$p: .long $a+0x10000000")),
    "hidden_target_that_changes_r27": reporting(
        f"li r27,1; {load('r9', '$p')}; addis r9,r9,-0x1000; mtctr r9; bctrl; mr r3,r27",
        "function $a; li r27,42; blr; end_function $a", data("$p: .long $a+0x10000000")),
    "hidden_target_that_gives_r8": reporting(
        f"li r8,1; {load('r9', '$p')}; addis r9,r9,-0x1000; mtctr r9; bctrl; mr r3,r8",
        "function $a; li r8,42; blr; end_function $a", data("$p: .long $a+0x10000000")),
    "hidden_target_that_is_called_too": reporting(
        f"bl $a; li r8,1; {load('r9', '$p')}; addis r9,r9,-0x1000; mtctr r9; bctrl; mr r3,r8",
        f"function $a; {PADDING} li r8,42; blr; end_function $a", data("$p: .long $a+0x10000000")),
    "hidden_target_in_a_cycle_of_tail_calls": reporting(
        f"li r12,1; bl $a; {REPORT}; {load('r9', '$p')}; addis r9,r9,-0x1000; mtctr r9; li r12,42; "
        "bctrl", f"function $a; {PADDING} mr r3,r12; {through_pointer('$b', 'bctr')}; "
        "end_function $a; $b: blr", data("$p: .long $a+0x10000000")),
}
FLOAT_STATUS = {
    "float_status_from_far_away": reporting(
        "mtfsfi 0,0; mtfsfi 1,0; mtfsfi 2,0; bl $a; bl $status", f"$a: {framed('bl $b')}",
        f"$b: {PADDING} {address_of('r3', '$k')}; lfd f1,0(r3); fdiv f1,f1,f1; stfd f1,8(r3); blr",
        f"$status: {PADDING} mffs f0; stfd f0,-8(r1); lwz r3,-4(r1); rlwinm r3,r3,3,31,31; blr",
        data("$k: .double 0, 0")),
}
# A function with words at 80, 112 and 144 hands on the address of the second in r5, then runs some
# code, and sums what it finds. It calls nothing else, so the words may be variables.
LOCALS = {
    f"local_{name}": reporting(
        "bl $owner", f"$owner: {PADDING * 2}" + framed(
            "li r4,1; stw r4,80(r1); li r4,2; stw r4,112(r1); li r4,3; stw r4,144(r1); li r6,32; "
            f"addi r5,r1,112; li r3,0; bl $callee; {after}"
            + "".join(f"; lwz r4,{at}(r1); mulli r3,r3,41; add r3,r3,r4" for at in (80, 112, 144))),
        f"$callee: {PADDING * 2} {callee}", data("$kept: .long 0"),
        f"$deep: {PADDING * 2} lwz r3,32(r5); stw r6,-32(r5); blr")
    for name, callee, after in (
        ("untouched", "blr", "nop"),
        ("changed", "lwz r3,0(r5); stw r6,0(r5); blr", "nop"),
        ("neighbour", "lwz r3,-32(r5); stw r6,32(r5); blr", "nop"),
        ("indexed", "lwzx r3,r5,r6; stwx r6,r5,r6; blr", "nop"),
        ("handed_on", framed("bl $deep"), "nop"),
        ("jumped_on", "b $deep", "nop"),
        ("through_a_pointer", through_pointer("$deep", "bctr"), "nop"),
        ("returned", "addi r7,r5,32; blr", "stw r6,0(r7)"),
        ("left", "cmpwi r6,32; beqlr; li r5,0; blr", "stw r6,32(r5)"),
        ("kept", f"{store('r5', '$kept')}; blr", f"{load('r7', '$kept')}; stw r6,32(r7)"),
        ("as_an_argument", "lwz r3,144(r1); stw r6,80(r1); blr", "nop"),
        ("as_a_list", "addi r7,r1,80; lwzx r3,r7,r6; blr", "nop"),
    )
}
# Each saves the conditions as a prologue does, and wants cr7 back as well.
RELOAD = "cmpwi cr7,r3,0; lwz r12,80(r1); mtcr r12; mfcr r3; rlwinm r3,r3,0,28,30"
CONDITIONS = {
    name: reporting("li r5,9; li r6,1; li r3,0; cmpw cr7,r6,r5; bl $inner",
                    "$inner: " + framed(f"{PADDING} {before}; mfcr r12; stw r12,80(r1); {RELOAD}"),
                    f"$compares: {PADDING} cmpw cr7,r5,r6; blr")
    for name, before in {"conditions_of_the_caller": "nop", "own_conditions": "cmpw cr7,r5,r6",
                         "conditions_of_a_callee": "bl $compares"}.items()}
# Its second return leaves in r30 another address than the one that the first call was made with.
RECURSIVE = {"recursion_changes_a_saved_register": reporting(
    "li r3,1; bl $down",
    f"""$down: mflr r30; stw r30,-8(r1); stwu r1,-96(r1); addic. r3,r3,-1; bgel $down
        mr r4,r30; bl $takes; addi r1,r1,96; lwz r30,-8(r1); mtlr r30; blr
        $takes: {PADDING} mr r3,r4; blr""")}
LEAVES = {
    "stack_pointer_put_aside": reporting(
        "li r11,7; cmpwi cr1,r11,7; bl $aside",
        f"""$aside: mflr r0; {store('r1', '$place')}; stwu r1,-64(r1); li r3,0; bne cr1,1f
            mr r3,r11; 1: {load('r10', '$place')}; mr r1,r10; mtlr r0; blr""",
        data("$place: .long 0")),
    "case_that_looks_like_a_function": reporting(
        "li r30,30; li r3,0; bl $leaf; mr r3,r30",
        f"""$leaf: {PADDING} stw r30,-8(r1); rlwinm r4,r3,2,28,29; {address_of('r5', '$table')}
            lwzx r5,r5,r4; mtctr r5; bctr
            li r3,0; b $end
            $case: li r5,-8; lwbrx r30,r1,r5; b $end
            $end: lwz r30,-8(r1); blr
            .pushsection .rodata; $table: .long $case, $case, $case, $end; .popsection"""),
    "pointer_from_two_subtractions": around_saves(
        "bl $inner", "li r5,64; subf r6,r1,r5; subf r6,r6,r5; lwz r3,244(r6); blr"),
}
# An interpreter in assembly: two entries open the same frame, and handlers lie on both sides.
NEXT = "lbz r4,0(r30); addi r30,r30,1; slwi r4,r4,2; lwzx r0,r31,r4; mtctr r0; bctr"
ENTER = ("mflr r0; stw r0,4(r1); stwu r1,-96(r1); stw r30,88(r1); stw r31,92(r1); mr r30,r4; "
         "mr r31,r5")
INTERPRETER = f"""
$add: addi r3,r3,3; {NEXT}
$double: add r3,r3,r3; {NEXT}
$call: {ENTER}; {NEXT}
$helper: addi r3,r3,100; blr
$protected_call: {ENTER}; neg r3,r3; {NEXT}
$help: bl $helper; {NEXT}
$skip: cmpwi r3,0; blt 1f; addi r30,r30,1; 1: {NEXT}
$end: lwz r30,88(r1); lwz r31,92(r1); addi r1,r1,96; lwz r0,4(r1); mtlr r0; blr
""" + data("$script: .byte 0,1,3,0,2,1,3,0,4; .balign 4")
HANDLERS = ["$add", "$double", "$help", "$skip", "$end"]
INTERPRETS = "; ".join(f"{address_of('r4', '$script')}; {address_of('r5', '$table')}; bl {entry}"
                       for entry in ("$call", "$protected_call"))
INTERPRETERS = {
    "table_of_handlers": reporting(
        f"li r3,1; {INTERPRETS}", INTERPRETER, data(f"$table: .long {','.join(HANDLERS)}")),
    "entered_through_pointers": reporting(
        "li r3,1; " + re.sub(r"bl (\S+call)", lambda call: address_of("r11", call[1])
                             + "; stw r11,80(r1); lwz r11,80(r1); mtctr r11; bctrl", INTERPRETS),
        INTERPRETER, data(f"$table: .long {','.join(HANDLERS)}")),
    "table_made_from_offsets": reporting(
        f"""{address_of('r4', '$offsets-2')}; {address_of('r5', '$table-4')}
            {address_of('r6', '$add')}; li r7,5; mtctr r7
            1: lhzu r7,2(r4); add r7,r7,r6; stwu r7,4(r5); bdnz 1b; li r3,1; {INTERPRETS}""",
        INTERPRETER, data(f"$table: .space 20; $offsets: .short "
                          f"{','.join(name + '-$add' for name in HANDLERS)},0")),
}
# Each reads r20 out of a buffer of setjmp, far from where it was set.
# Nothing about the call of setjmp shows that the buffer is read: its address comes from memory.
FILLER = "\n".join([
    "$fill: " + framed(f"{load('r3', '$pointer')}; bl _setjmp; cmpwi r3,0; beq 1f; li r3,0; 1:"),
    data("$pointer: .long $buffer; .balign 16; $buffer: .space 304")])
FILL = through_pointer("$fill")
R20_IN_BUFFER = load("r3", "($buffer+64)")


def with_own_r20(body: str) -> str:
    """Reports the buffer's r20 after `body` has run with r3 from 0 to 3, and then its caller's."""
    return reporting(
        f"li r20,77; li r30,0; 1: mr r3,r30; bl $middle; {R20_IN_BUFFER}; {REPORT}; "
        f"{FILL}; {R20_IN_BUFFER}; {REPORT}; addi r30,r30,1; cmpwi r30,4; blt 1b; mr r3,r20",
        "$middle: " + framed(f"std r20,96(r1); addi r20,r3,10; {body}; ld r20,96(r1)"), FILLER)


BUFFER_READERS = {
    "set_by_a_distant_caller": reporting(f"li r20,77; {FILL}; {R20_IN_BUFFER}", FILLER),
    "float_and_condition_of_a_distant_caller": reporting(
        f"lis r3,0x4045; stw r3,80(r1); lfd f14,80(r1); cmpwi cr3,r3,0; cmpwi cr7,r3,0; {FILL}; "
        f"{load('r3', '($buffer+160)')}; {REPORT}; {load('r3', '($buffer+8)')}; "
        "lis r4,14; ori r4,r4,14; and r3,r3,r4", FILLER),
    "left_by_an_indirect_callee": reporting(
        f"{through_pointer('$sets')}; {FILL}; {R20_IN_BUFFER}; {REPORT}; "
        f"{load('r3', '($buffer+8)')}; rlwinm r3,r3,0,28,30",
        "$sets: li r20,78; cmpwi cr7,r20,78; blr", FILLER),
    "on_one_path": with_own_r20(f"cmpwi r3,1; bne 1f; {FILL}; 1:"),
    "in_a_loop": with_own_r20(
        f"1: andi. r0,r20,1; beq 2f; {FILL}; 2: addi r20,r20,1; cmpwi r20,13; blt 1b"),
    "on_paths_that_meet": with_own_r20(
        f"cmpwi r3,3; beq 3f; cmpwi r3,1; bne 1f; {FILL}; 1: cmpwi r20,12; beq 3f; {FILL}; 3:"),
    "before_a_switch": with_own_r20(
        f"cmpwi r3,0; beq 2f; {FILL}; clrlwi r3,r20,31; cmplwi r3,1; bgt 2f; slwi r3,r3,2; "
        f"{address_of('r4', '$cases')}; lwzx r0,r4,r3; mtctr r0; bctr; 1: li r20,5; {FILL}; "
        "2: nop; .pushsection .rodata; .balign 4; $cases: .long 1b,2b; .popsection"),
}
BUFFER_WALKERS = {
    "save_through_the_stack_pointer_in_a_jump_buffer": around_saves(
        "bl $inner", framed(f"{address_of('r3', '$buffer')}; bl _setjmp; cmpwi r3,0; bne 1f; "
                            f"{load('r4', '$buffer')}; lwz r4,0(r4); ld r3,240(r4); 1:")
        + "\n" + data("$buffer: .space 304")),
    "save_through_an_index_into_a_jump_buffer": around_saves(
        "bl $inner", framed("stwu r1,-320(r1); addi r3,r1,16; bl _setjmp; cmpwi r3,0; bne 1f; "
                            f"{load('r5', '$zero')}; addi r4,r1,16; lwzx r4,r4,r5; ld r3,816(r4); "
                            "1: addi r1,r1,320") + "\n" + data("$zero: .long 0")),
}
JUMP_BUFFERS = {
    "jump_buffer_patched": reporting(
        f"{address_of('r3', '$buffer')}; bl _setjmp; cmpwi r3,0; bne 1f; "
        f"{address_of('r3', '$buffer')}; {address_of('r4', '$other')}; stw r4,4(r3); li r4,1; "
        "bl _longjmp; $other: li r3,42; 1:", data("$buffer: .space 304")),
    "register_in_a_jump_buffer_patched": reporting(
        f"li r31,1; {address_of('r3', '$buffer')}; bl _setjmp; cmpwi r3,0; bne 1f; "
        f"{address_of('r3', '$buffer')}; li r4,42; stw r4,16+8*17(r3); bl _longjmp; 1: mr r3,r31",
        data("$buffer: .space 304")),
}


def named(cases: Mapping[str, str]) -> dict[str, str]:
    return {name: text.replace("$", name) for name, text in cases.items()}


def assert_right(outcomes: list[run_or_stop.Outcome], may_stop: Container[str] = ()) -> None:
    wrong = [str(outcome) for outcome in outcomes
             if not outcome.is_right and not (outcome.name in may_stop and outcome.is_stopped)]
    assert not wrong, "\n".join(["", *wrong])


class Cases(TestCase):
    def check(
        self, cases: Mapping[str, str], common: str = "", small: Mapping[str, str] = {}
    ) -> None:
        """In a small executable, which gets the cases of `small` too, and in a large one."""
        for size, chosen, ballast in (("small", {**cases, **small}, ""),
                                      ("large", cases, run_or_stop.BALLAST)):
            with self.subTest(size):
                outcomes = run_or_stop.compare(self.folder / size, named(chosen), ballast + common)
                assert_right(outcomes, may_stop=RARE | JUMP_BUFFERS)

    def test_registers_carry_anything(self) -> None:
        self.check(REGISTERS | CONDITIONS | RECURSIVE, small=FLOAT_STATUS)

    def test_callees_reach_into_frames(self) -> None:
        self.check(FRAMES | LEAVES | LOCALS | COLLECTORS_FROM_R1 | COROUTINES
                   | BUFFER_WALKERS, guest.JUMPS)

    def test_collectors_that_start_from_a_local_find_their_roots(self) -> None:
        """Either makes its whole executable literal, and so would hide the other."""
        for name, text in named(COLLECTORS_FROM_A_LOCAL).items():
            assert_right(run_or_stop.compare(
                self.folder, {name: text}, run_or_stop.BALLAST + guest.JUMPS,
                builds={"sealed": SEALED}))

    def test_a_buffer_of_setjmp_holds_the_registers_of_distant_callers(self) -> None:
        assert_right(run_or_stop.compare(
            self.folder, named(BUFFER_READERS), run_or_stop.BALLAST + guest.JUMPS,
            builds={"sealed": SEALED, "flags": FLAGS}))

    def test_handlers_of_an_interpreter_may_lie_in_no_one_function(self) -> None:
        self.check(INTERPRETERS)

    def test_rare_tricks_run_or_stop(self) -> None:
        self.check(RARE | JUMP_BUFFERS, guest.JUMPS)


class RandomPrograms(TestCase):
    def test_no_silent_difference(self) -> None:
        """Each round has a small executable and a large one."""
        for seed in range(2 * SEED, 2 * (SEED + ROUNDS)):
            with self.subTest(seed=seed):
                batch = random_assembly.batch(seed, 12 if ROUNDS == 1 else 50)
                common = batch.common + run_or_stop.BALLAST * (seed % 2)
                outcomes = run_or_stop.compare(self.folder, batch.programs, common, "bl digest")
                assert_right(outcomes, may_stop=batch.programs)
                self.assertGreater(sum(outcome.is_right for outcome in outcomes), len(outcomes) / 2)


class SavedConditions(TestCase):
    def test_a_prologue_that_saves_them_asks_nothing_of_its_callers(self) -> None:
        inner = framed("mfcr r12; stw r12,80(r1); cmpwi cr4,r3,0; bl DbgPrint; beq cr4,1f; "
                       "bl DbgPrint; 1: lwz r12,80(r1); mtcrf 8,r12")
        program = guest.xex(self.folder, f"_start: {framed('cmpwi r3,0; bl inner')}; "
                                         f"inner: {inner}")
        xenolith("codegen", program.path, "-o", self.folder / "out")
        self.assertNotIn("CTX.cr", (self.folder / "out/ppc_recomp.0.cpp").read_text())


class CostOfSetjmp(TestCase):
    def generate(self, settings: str) -> tuple[str, str]:
        """The list of literal functions, and the code. r31 is a frame pointer."""
        program = guest.xex(self.folder, "\n".join([
            f"_start: {framed(f'mr r31,r1; li r20,77; {FILL}', (31,))}", FILLER, guest.JUMPS,
            run_or_stop.BALLAST]).replace("$", ""))
        listed = xenolith("codegen", configure(program.path, settings), "--list-literal").stdout
        return listed, "".join(
            path.read_text() for path in self.folder.glob("generated/ppc_recomp.*"))

    def test_a_frame_pointer_that_only_goes_into_a_buffer_makes_nothing_literal(self) -> None:
        self.assertRegex(self.generate(SEALED)[0], r"^0 of ")

    def test_the_user_may_give_up_the_registers_of_distant_callers(self) -> None:
        self.assertIn("CTX.r20.u64 = 77", self.generate(SEALED)[1])
        self.assertNotIn("CTX.r20.u64 = 77", self.generate(f"{SEALED}\nfast_setjmp = true")[1])


class LiteralFunctions(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, f"""
            _start:   {framed("bl ordinary; bl watched; li r3,0")}
            ordinary: {framed("li r31,1; bl leaf; add r3,r3,r31", (31,))}
            watched:  {framed("li r31,2; call: bl peek; add r3,r3,r31", (31,))}
            leaf:     {PADDING} li r3,1; blr
            peek:     {PADDING} ld r3,240(r1); blr
        """)

    def generate(self, *options: str) -> dict[int, str]:
        """The reason for each literal function."""
        listed = xenolith("codegen", self.program.path, "-o", self.folder / "out", "--no-comments",
                          "--list-literal", *options).stdout
        rows = re.findall(r"^0x(\w+) \w+: (.*)", listed, re.MULTILINE)
        self.assertIn(f"{len(rows)} of 5 functions are literal", listed)
        return {int(address, 16): reason for address, reason in rows}

    def stores_of_doublewords(self) -> int:
        return sum(len(re.findall("STORE_?U?64", path.read_text(), re.IGNORECASE))
                   for path in self.folder.glob("out/**/ppc_recomp.*.c*"))

    def test_the_list_names_the_function_and_the_call_that_sees_its_frame(self) -> None:
        self.assertEqual(self.generate(), {
            self.program["watched"]:
            f"the code that it calls can reach into its frame, at 0x{self.program['call']:08X}"})

    def test_a_range_without_passes_keeps_its_saves_and_no_other_function_does(self) -> None:
        self.generate()
        self.assertEqual(self.stores_of_doublewords(), 1)
        address = self.program["ordinary"]
        reasons = self.generate(f"--passes=none@{address:X}-{address + 4:X}")
        self.assertEqual(set(reasons), {address, self.program["watched"]})
        self.assertIn("--passes", reasons[address])
        self.assertEqual(self.stores_of_doublewords(), 2)
