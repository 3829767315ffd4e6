"""Structured and C++ exceptions, setjmp and longjmp.

The expected output follows from the languages' rules: each guest is short enough to work by hand.
"""
from support import guest
from support.harness import TestCase, xenolith
from support.run_or_stop import BALLAST
from support.running import configure, only_native, run_guest
from support.snippets import FLAGS
from support.unwinding import MACROS

STRUCTURED = """
define_raise

/* Filters run first, then __finally blocks from the inside out, then __except. */
begin ordering, __C_specific_handler, ordering_scopes
    li r30,0x30; li r0,0x80; stw r0,80(r31)
1:  bl cleaner; li r30,0x31; raise_code 0xE0000002
2:  say "not caught"; b 4f
3:  say "except %X %X", r3, r30
    lwz r4,84(r31); say "the filter left %X", r4
4:  finish ordering
table ordering_scopes, 2, 1b,2b,declines,4b, 1b,2b,accepts,3b
funclet declines; say "declines"; li r3,0; finish_funclet declines
funclet accepts
    lwz r3,0(r3); lwz r3,0(r3); lwz r5,80(r31); stw r5,84(r31); say "accepts %X", r3; li r3,1
finish_funclet accepts

begin cleaner, __C_specific_handler, cleaner_scopes
    li r0,7; stw r0,80(r31); li r30,9
1:  raise_code 0xE0000001
2:  nop
3:  finish cleaner
table cleaner_scopes, 2, 1b,2b,inner_finally,0, 1b,3b,outer_finally,0
funclet inner_finally
    lwz r6,80(r31); say "inner finally %X %X", r3, r6
finish_funclet inner_finally
funclet outer_finally; say "outer finally"; finish_funclet outer_finally

/* Its only way out is through the handler, and it saves none of its caller's other registers. */
begin only_catches, __C_specific_handler, only_scopes
1:  bl spoiler; .long 0
2:  li r3,0x55
    finish only_catches
table only_scopes, 1, 1b,2b,1,2b
begin spoiler
    std r14,-48+256(r1); stfd f31,-40+256(r1); addi r11,r1,96; stvx v31,0,r11
    mfcr r12; stw r12,88(r1)
    li r14,0; fsub f31,f31,f31; vspltisw v31,0; cmpwi cr2,r14,1
    raise_code 0xE0000003
    ld r14,-48+256(r1); lfd f31,-40+256(r1); addi r11,r1,96; lvx v31,0,r11
    lwz r12,88(r1); mtcrf 0x20,r12
    finish spoiler
begin preserving
    li r14,0x14; lis r0,0x4045; stw r0,80(r31); li r0,0; stw r0,84(r31); lfd f31,80(r31)
    vspltisw v31,5; cmpwi cr2,r14,0x14
    bl only_catches
    say "returned %X with %X", r3, r14
    stfd f31,80(r31); addi r11,r31,96; stvx v31,0,r11; lwz r6,80(r31); lwz r7,96(r31)
    bne cr2,1f; say "kept %X %X", r6, r7
1:  finish preserving

/* A loop that is resumed on every round. */
begin counting, __C_specific_handler, counting_scopes
    li r30,0; li r29,0
1:  addi r30,r30,1; raise_code 0xE0000004
2:  b 4f
3:  add r29,r29,r30
4:  cmpwi r30,1000; blt 1b
    say "sum %d", r29
    finish counting
table counting_scopes, 1, 1b,2b,1,3b

begin continuing, __C_specific_handler, continuing_scopes
1:  raise_code 0xE0000005; say "continued"
2:  b 4f
3:  say "wrongly caught"
4:  raise_code 0x406D1388; say "named"
    finish continuing
table continuing_scopes, 1, 1b,2b,continues,3b
function continues; li r3,-1; blr; end_function continues

/* An exception out of a __finally block replaces the first, and each block runs once. */
begin colliding, __C_specific_handler, colliding_scopes
1:  bl collider
2:  b 4f
3:  say "collided %X", r3
4:  finish colliding
table colliding_scopes, 1, 1b,2b,1,3b
begin collider, __C_specific_handler, collider_scopes
1:  raise_code 0xE0000006
2:  finish collider
table collider_scopes, 2, 1b,2b,raising_finally,0, 1b,2b,outer_finally,0
funclet raising_finally
    say "raising finally"; raise_code 0xE0000007
finish_funclet raising_finally

/* A goto out of a __try. */
begin leaving, __C_specific_handler, leaving_scopes
1:  addi r3,r31,256; address r4,3f; li r5,0; li r6,6; bl RtlUnwind
2:  say "stayed"; b 4f
3:  say "left %X", r3
4:  finish leaving
table leaving_scopes, 1, 1b,2b,outer_finally,0

begin structured
    bl ordering; bl preserving; bl counting; bl continuing; bl colliding; bl leaving
finish structured
"""
STRUCTURED_OUTPUT = """\
declines
accepts E0000001
inner finally 1 7
outer finally
except E0000001 30
the filter left 80
returned 55 with 14
kept 40450000 5
sum 500500
continued
named
raising finally
outer finally
collided E0000007
outer finally
left 6
"""

FAULTS = """
/* r30 changes between two accesses of one block, and the second is outside the first __try. */
begin faulting, __C_specific_handler, faulting_scopes
    li r29,0x10
1:  li r30,1; lwz r0,80(r31); li r30,2; stw r0,4(r29); li r30,3
2:  b 4f
3:  say "fault %X with %X", r3, r30
4:  lwz r0,8(r29)
5:  b 7f
6:  say "second scope"
7:  finish faulting
table faulting_scopes, 2, 1b,2b,describes,3b, 4b,5b,describes,6b
funclet describes
    lwz r3,0(r3); lwz r6,20(r3); lwz r7,24(r3); say "access %d %X", r6, r7; li r3,1
finish_funclet describes

/* A leaf with no frame, whose caller keeps values in registers that it leaves alone. */
function probe, __C_specific_handler, probe_scopes
    nop
1:  lwz r3,0(r3)
2:  blr
3:  li r3,-1; blr
end_function probe
table probe_scopes, 1, 1b,2b,1,3b
begin probing
    li r30,0x77; li r3,0; bl probe; mr r29,r3; address r3,probe_scopes; bl probe
    add r3,r3,r30; say "probed %X %X", r29, r3
finish probing

/* The fault is two calls down, under a __finally block. */
begin deep_fault, __C_specific_handler, deep_scopes
1:  bl faulty_cleaner
2:  b 4f
3:  say "deep %X", r3
4:  finish deep_fault
table deep_scopes, 1, 1b,2b,probing_filter,3b
funclet probing_filter
    li r3,0; bl probe; say "nested %X", r3; li r3,1
finish_funclet probing_filter
begin faulty_cleaner, __C_specific_handler, faulty_scopes
    li r0,8; stw r0,80(r31)
1:  li r3,0; bl reader
2:  finish faulty_cleaner
table faulty_scopes, 1, 1b,2b,inner_finally,0
function reader; lwz r3,0(r3); blr; end_function reader

/* The filter commits the page, and the store is tried again. */
.macro allocate type
    addi r3,r31,80; addi r4,r31,84; li r5,\\type; li r6,4; li r7,0; bl NtAllocateVirtualMemory
.endm
begin retrying, __C_specific_handler, retrying_scopes
    li r0,0; stw r0,80(r31); li r0,4096; stw r0,84(r31); allocate 0x2000
    lwz r30,80(r31); li r29,0x99
1:  stw r29,0(r30); lwz r6,0(r30); say "retried %X", r6
2:  finish retrying
table retrying_scopes, 1, 1b,2b,commits,2b
funclet commits; allocate 0x1000; li r3,-1; finish_funclet commits

begin overflowing, __C_specific_handler, overflowing_scopes
1:  bl endless
2:  say "overflow %X", r3
    finish overflowing
table overflowing_scopes, 1, 1b,2b,1,2b
begin endless; lwz r0,80(r31); cmpwi r0,0x7777; bnel endless; finish endless

/* Its caller leaves r30 in the context for both calls, so a resumed function must put it back. */
begin tells; .rept 400; nop; .endr; say "r30 %X", r30; finish tells

begin faults; li r30,0x77; bl tells; bl faulting; bl tells
    bl probing; bl deep_fault; bl retrying; bl overflowing; bl interrupts; finish faults
"""
# What the console interrupts, the filter, and r3 afterwards. r29 is 2 more than a multiple of 8.
INTERRUPTS = {
    "multiply": ("vmuloub v0,v1,v2", "1", 0xC000001D),
    "multiply_in_a_callee": ("bl multiplies", "1", 0xC000001D),
    "declined": ("vspltish v0,3; vmladduhm v0,v0,v0,v0; stvx v0,0,r29; lhz r3,0(r29)",
                 "lets_it_run", 12),
    "float_store": ("stfd f0,0(r29)", "1", 0x80000002),
    "float_load_in_a_leaf": ("bl loads_float", "1", 0x80000002),
    "double_at_a_word": ("lfdu f0,2(r29)", "1", 0),
    "integer": ("lwz r0,0(r29); lvx v0,0,r29", "1", 0),
    "reservation": ("lwarx r0,0,r29", "1", 0x80000002),
    "doubleword_reservation": ("li r4,2; stdcx. r0,r4,r29", "1", 0x80000002),
}
FAULTS += f"""
multiplies: vmsumubm v0,v0,v0,v0; blr
loads_float: lfs f0,0(r29); blr
lets_it_run: li r3,0; blr
begin interrupts; {"; ".join(f"bl {name}" for name in INTERRUPTS)}; finish interrupts
""" + "".join(f"""
begin {name}, __C_specific_handler, {name}_scopes
    addi r29,r31,82; li r3,0
1:  {code}
2:  say "{name} %X", r3
finish {name}
table {name}_scopes, 1, 1b,2b,{action},2b
""" for name, (code, action, _) in INTERRUPTS.items())

FAULTS_OUTPUT = """\
r30 77
access 1 14
fault C0000005 with 2
access 0 18
second scope
r30 77
probed FFFFFFFF 78
nested FFFFFFFF
inner finally 1 8
deep C0000005
retried 99
overflow C00000FD
""" + "".join(f"{name} {result:X}\n" for name, (_, _, result) in INTERRUPTS.items())

# The least of a C++ library that deals with the kernel as the console's does. A function has one
# state: an object to destroy, or a try block with one catch, whose type is an exception code.
CXX = """
begin frame_handler
    mr r29,r4; lwz r11,4(r6); lwz r11,0(r11); lwz r30,-4(r11); stw r3,80(r31)
    lwz r0,0(r6); lwz r11,24(r30); lwz r7,0(r11); lwz r8,8(r11)
    cmplw r0,r7; blt 9f; cmplw r0,r8; bge 9f
    lwz r0,4(r3); andi. r11,r0,0x66; beq 2f
    andi. r11,r0,0x20; beq 1f
    address r11,stacks; lwz r0,36(r5); stw r0,4(r11); lwz r0,0(r11); stw r0,36(r5); b 9f
1:  lwz r11,8(r30); lwz r3,4(r11); cmpwi r3,0; beq 9f; bl call_funclet; b 9f
2:  lwz r11,16(r30); cmpwi r11,0; beq 9f
    lwz r30,16(r11); lwz r0,4(r30); lwz r11,0(r3); cmpw r0,r11; bne 9f
    address r11,stacks; stw r1,0(r11)
    mr r5,r3; mr r3,r29; address r4,3f; bl RtlUnwind
3:  address r11,stacks; lwz r0,4(r11); stw r0,84(r31)
    lwz r3,12(r30); mr r4,r29; bl call_funclet
    addi r4,r31,84; bl jump_to_continuation
9:  li r3,1
    finish frame_handler
begin call_funclet; mr r12,r4; mtlr r3; blrl; mr r31,r1; finish call_funclet
function jump_to_continuation; mtlr r3; lwz r1,0(r4); blr; end_function jump_to_continuation
.pushsection .data; stacks: .long 0,0; .popsection

.macro destroying name, start, stop, destructor
    table \\name\\()_unwind, -1, \\destructor
    table \\name\\()_states, \\start,0, \\stop,-1
    table \\name, 0x19930522, 1,\\name\\()_unwind, 0,0, 2,\\name\\()_states, 0, 1
.endm
.macro catching name, start, stop, type, block
    table \\name\\()_unwind, -1, 0
    table \\name\\()_states, \\start,0, \\stop,-1
    table \\name\\()_catches, 0, \\type, 0, \\block
    table \\name\\()_tries, 0,0,1, 1,\\name\\()_catches
    table \\name, 0x19930522, 1,\\name\\()_unwind, 1,\\name\\()_tries, 2,\\name\\()_states, 0, 1
.endm

begin cxx, frame_handler, cxx_info
    li r30,0x42
1:  bl rethrower
2:  say "not thrown"; leave
resumed: lwz r6,80(r31); say "resumed %X %X", r30, r6
    finish cxx
catching cxx_info, 1b, 2b, 0xE0000009, outer_catch
funclet outer_catch
    li r0,5; stw r0,80(r31); say "outer catch"; address r3,resumed
finish_funclet outer_catch

begin rethrower, frame_handler, rethrower_info
1:  bl mismatched
2:  finish rethrower
catching rethrower_info, 1b, 2b, 0xE0000008, inner_catch
funclet inner_catch; say "inner catch"; raise_code 0xE0000009; finish_funclet inner_catch

/* It is finished with by the time that the exception of its type is thrown. */
begin mismatched, frame_handler, mismatched_info
1:  bl owner
2:  finish mismatched
catching mismatched_info, 1b, 2b, 0xE0000009, wrong_catch
funclet wrong_catch; say "wrong catch"; finish_funclet wrong_catch

begin owner, frame_handler, owner_info
    li r0,0xD; stw r0,80(r31)
1:  raise_code 0xE0000008, 1
2:  finish owner
destroying owner_info, 1b, 2b, destructor
funclet destructor; lwz r6,80(r31); say "destroyed %X", r6; finish_funclet destructor
"""
CXX_OUTPUT = "destroyed D\ninner catch\nouter catch\nresumed 42 5\n"

JUMPS = """
define_jumps
begin jumper, __C_specific_handler, jumper_scopes
    li r30,-1
1:  bl longjmp
2:  finish jumper
table jumper_scopes, 1, 1b,2b,outer_finally,0

begin jumping
    std r14,88(r31); stfd f31,96(r31); address r29,buffer
    li r30,1; li r14,0x14; lis r0,0x4045; stw r0,80(r31); lfd f31,80(r31); cmpwi cr3,r30,1
    mr r3,r29; bl setjmp; cmpwi r3,0; bne 1f
    li r30,2; li r14,0; fsub f31,f31,f31; cmpwi cr3,r30,1
    mr r3,r29; li r4,0; bl jumper; say "came back"
1:  say "jumped %X %X", r3, r30
    stfd f31,80(r31); lwz r6,80(r31); bne cr3,2f; say "restored %X %X", r14, r6
2:  ld r14,88(r31); lfd f31,96(r31)
    finish jumping

/* The outer of two buffers, from a __try whose handler must still work afterwards. */
begin two_buffers, __C_specific_handler, two_scopes
    li r30,3
1:  address r3,buffer; bl setjmp; cmpwi r3,0; beq 2f
    say "outer buffer %X", r3; raise_code 0xE000000A
2:  li r30,4; address r3,buffer+400; bl setjmp; cmpwi r3,0; bne 4f
    address r3,buffer; li r4,9; bl jumper; b 4f
3:  say "caught after the jump %X", r30
4:  finish two_buffers
table two_scopes, 1, 1b,2b,1,3b

/* Each thread jumps and raises many times, and returns what it counted. */
function worker
    mflr r12; stw r12,-8(r1); std r30,-24(r1); std r31,-16(r1); stwu r1,-512(r1)
    mr r30,r3; li r31,0; stw r31,80(r1)
1:  addi r3,r1,96; bl setjmp; cmpwi r3,0; bne 2f
    bl only_catches; lwz r4,0(r30); addi r3,r1,96; li r31,-1; bl longjmp
2:  lwz r0,80(r1); add r0,r0,r3; stw r0,80(r1); addi r31,r31,1; cmpwi r31,2000; blt 1b
    stw r0,0(r30)
    addi r1,r1,512; lwz r12,-8(r1); mtlr r12; ld r30,-24(r1); ld r31,-16(r1); blr
end_function worker, 5
begin threads
    li r0,3; stw r0,80(r31); li r0,5; stw r0,84(r31)
    addi r3,r31,88; li r4,0; li r5,0; li r6,0; address r7,worker; addi r8,r31,80; li r9,0
    bl ExCreateThread
    addi r3,r31,84; bl worker
    lwz r3,88(r31); li r4,0; li r5,0; li r6,0; bl NtWaitForSingleObjectEx
    lwz r6,80(r31); lwz r7,84(r31); say "threads %d %d", r6, r7
finish threads

begin jumps
    bl jumping; bl two_buffers; bl threads
    lis r3,jump_hook@ha; stw r3,jump_hook@l(r3); bl jumping
finish jumps
.pushsection .data; .balign 16; buffer: .space 800; .popsection
"""
JUMPS_OUTPUT = """\
jumped 1 1
restored 14 40450000
outer buffer 9
caught after the jump 3
threads 6000 10000
outer finally
jumped 1 1
restored 14 40450000
"""

START = "begin _start; bl structured; bl faults; bl cxx; bl jumps; li r3,0; finish _start"


class Unwinding(TestCase):
    def check(self, settings: str, **environment: str) -> None:
        program = guest.xex(self.folder, MACROS + STRUCTURED + FAULTS + CXX + JUMPS + START)
        self.maxDiff = None
        self.assertEqual(run_guest(configure(program.path, settings), **environment).stdout,
                         STRUCTURED_OUTPUT + FAULTS_OUTPUT + CXX_OUTPUT + JUMPS_OUTPUT)

    def test_sealed(self) -> None:
        self.check('sealed = true\nlanguage = "c"')

    def test_sealed_with_fast_setjmp(self) -> None:
        self.check('sealed = true\nlanguage = "c"\nfast_setjmp = true')

    def test_open(self) -> None:
        self.check("generate_exception_handlers = true")

    def test_open_with_registers_in_variables(self) -> None:
        self.check(f'language = "c"\n{FLAGS}')

    def test_a_funclet_is_not_taken_for_the_target_of_an_earlier_call(self) -> None:
        """LR is left by a call through a pointer, and by one that the filter follows."""
        program = guest.xex(self.folder, MACROS + BALLAST + """
            begin _start, __C_specific_handler, scopes
                b 1f
            3:  say "caught"; li r3,0; leave
            1:  li r0,5; stw r0,80(r31); li r0,1; stw r0,84(r31); addi r3,r31,80
                bl RtlRaiseException
            2:  end _start
            funclet filter; lwz r3,84(r31); finish_funclet filter
            table scopes, 3, 1b,2b,first,0, 1b,2b,second,0, 1b,2b,filter,3b
            funclet first
                lwz r6,80(r31); say "first %X", r6
                address r11,methods; lwz r11,0(r11); mtctr r11; bctrl
            finish_funclet first
            funclet second; lwz r6,80(r31); say "second %X", r6; finish_funclet second
            function method; blr; end_function method
            .data; methods: .long method
        """)
        self.assertEqual(run_guest(program.path).stdout, "first 5\nsecond 5\ncaught\n")

    def test_an_override_may_call_a_function_that_no_indirect_call_provides_for(self) -> None:
        program = guest.xex(self.folder, MACROS + BALLAST + """
            define_jumps
            begin _start
                address r11,methods; lwz r11,0(r11); mtctr r11; bctrl; li r3,0
            finish _start
            function method; blr; end_function method
            begin uncalled
                address r3,buffer; bl setjmp; cmpwi r3,0; bne 1f
                address r3,buffer; li r4,42; bl longjmp
            1:  say "jumped with %d", r3
            finish uncalled
            .data; methods: .long method; .balign 16; buffer: .space 2048
        """)
        method, uncalled = (f"sub_{program[name]:08X}" for name in ("method", "uncalled"))
        hook = self.folder / "hook.c"
        hook.write_text(f'#include "ppc_recomp_shared.h"\nPPC_EXTERN_FUNC({uncalled});\n'
                        f"PPC_FUNC({method}) {{ {uncalled}(ctx, base); }}\n")
        self.assertEqual(run_guest(program.path, "--with", hook).stdout, "jumped with 42\n")

    def test_a_function_without_a_handler_keeps_no_record(self) -> None:
        program = guest.xex(self.folder, MACROS + "_start: b raise; define_raise")
        xenolith("codegen", configure(program.path, ""))
        source = "".join(path.read_text() for path in self.folder.glob("generated/ppc_recomp.*"))
        self.assertIn("RtlRaiseException", source)
        self.assertNotIn("frames.h", source)

    @only_native
    def test_sealed_with_gcc(self) -> None:
        self.check('sealed = true\nlanguage = "c"', CC="gcc")


# What is in a __try, what its filter does, and the message with which the program stops.
STOPS = {
    "an exception that nothing handles": (
        "raise_code 0xE06D7363", "li r3,0",
        "nothing handles the exception 0xE06D7363 (a C++ throw)"),
    "a fault that nothing handles": (
        "lwz r3,16(0)", "li r3,0", "crashed on an access to 0x00000010"),
    "a filter that keeps faulting": (
        "lwz r3,16(0)", "lwz r3,32(0)", "crashed on an access to 0x00000020"),
    "continuing what cannot be": ("raise_code 0xE0000001, 1", "li r3,-1", "not continuable"),
    "continuing with changed registers": (
        "lwz r3,16(0)", "lwz r3,4(r3); stw r3,8(r3); li r3,-1", "with changed registers"),
    "unwinding to an unknown frame": (
        "li r3,64; li r5,0; bl RtlUnwind", "li r3,0", "has the frame 0x00000040"),
    "unwinding to an unknown address": (
        "addi r3,r31,256; li r4,64; li r5,0; bl RtlUnwind", "li r3,0",
        "0x00000040, which is not a known resume point"),
    "a jump to an unset buffer": (
        "addi r3,r31,-512; bl setjmp; addi r3,r31,80; bl longjmp", "li r3,0",
        "which no running function of this thread has passed to setjmp"),
}


def stopping_function(name: str, body: str, action: str) -> str:
    return f"""
        begin {name}, __C_specific_handler, {name}_scopes
        1:  {body}
        2:  finish {name}
        table {name}_scopes, 1, 1b,2b,{name}_filter,2b
        function {name}_filter; {action}; blr; end_function {name}_filter
    """


class Stopping(TestCase):
    """What nothing handles, or we cannot do, ends the program with its cause."""

    def test_each_cause_is_named(self) -> None:
        for name, (body, action, message) in STOPS.items():
            with self.subTest(name):
                program = guest.xex(self.folder, MACROS + "define_raise; define_jumps"
                                    + stopping_function("_start", body, action))
                self.assertIn(message, run_guest(program.path, status=1).stderr)

    def test_a_context_switch_to_a_funclet_of_a_large_program(self) -> None:
        """It would need the r12 that an earlier callee has left."""
        program = guest.xex(self.folder, MACROS + BALLAST + """
            begin _start, __C_specific_handler, scopes
            1:  address r4,words; stw r1,4(r4); lwz r3,0(r4); addis r3,r3,-0x1000; bl switches
            2:  finish _start
            table scopes, 1, 1b,2b,cleanup,0
            funclet cleanup; lwz r6,80(r31); say "cleanup %X", r6; finish_funclet cleanup
            switches: mtlr r3; lwz r1,4(r4); blr
            .data; words: .long cleanup+0x10000000, 0
        """)
        self.assertIn(f"the jump to 0x{program['cleanup']:08X} does not provide",
                      run_guest(program.path, status=1).stderr)

    def test_a_stub_in_place_of_unwinding(self) -> None:
        program = guest.xex(self.folder, MACROS + "define_raise" + CXX.replace("cxx", "_start"))
        stub = self.folder / "stub.cpp"
        stub.write_text('#include "ppc_recomp_shared.h"\nPPC_FUNC(__imp__RtlUnwind) {}\n')
        self.assertNotIn("resumed", run_guest(program.path, "--with", stub, status=1).stdout)
