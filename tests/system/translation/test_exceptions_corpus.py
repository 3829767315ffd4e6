"""C++ exceptions through a real title's own library and frames.

The title catches nothing by type, so a module supplies such frames, with the tables that its
compiler would write and the title's __CxxFrameHandler as their handler.
"""
import shutil

from support import guest
from support.harness import CORPUS, TestCase, needs_corpus
from support.running import run_guest
from support.unwinding import MACROS

MODULE = r"""
.set frame_handler, 0x8232EA98
.set throw, 0x8232F9B8
.set throw_length_error, 0x8232DBA0
.set reserve, 0x820BBA60 /* Of a std::vector: on any exception it frees its block and rethrows */

.macro call function
    address r11,\function; mtctr r11; bctrl
.endm
.macro throw_integer value
    li r0,\value; stw r0,200(r31); addi r3,r31,200; address r4,integer_thrown; call throw
.endm
.macro rethrow
    li r3,0; li r4,0; call throw
.endm
.macro resume_at label, funclet
    address r3,\label; finish_funclet \funclet
.endm
.macro type name, text
    .pushsection .rodata; .balign 4; \name: .long 0,0; .asciz "\text"; .popsection
.endm
type integer, ".H"
type exception, ".?AVexception@std@@"
table integer_catchable, 1, integer, 0,-1,0, 4, 0
table integer_catchables, 1, integer_catchable
table integer_thrown, 0,0,0, integer_catchables
.set CAUGHT, 80 - 256 /* Where the caught object goes: 80(r31) */

/* try { owner(action); } catch (int) {} catch (std::exception &) {} catch (...) {} */
begin catcher, frame_handler, catcher_info
    li r30,0x30
try_start: bl owner
try_end: say "nothing thrown"
caught: say "resumed %X", r30
    finish catcher
funclet catch_integer, frame_handler, catcher_info
    lwz r6,80(r31); say "integer %d", r6; resume_at caught, catch_integer
funclet catch_exception, frame_handler, catcher_info
    lwz r3,80(r31); lwz r11,0(r3); lwz r11,4(r11); mtctr r11; bctrl
    say "exception: %s", r3; resume_at caught, catch_exception
funclet catch_all, frame_handler, catcher_info
    say "something else"; resume_at caught, catch_all
table catcher_unwind, -1,0, -1,0
table catcher_catches, 0,integer,CAUGHT,catch_integer
table second_catch, 8,exception,CAUGHT,catch_exception
table third_catch, 0,0,0,catch_all
table catcher_tries, 0,0,1, 3,catcher_catches
table catcher_states, try_start,0, try_end,-1, catch_integer,1
table catcher_info, 0x19930522, 2,catcher_unwind, 1,catcher_tries, 3,catcher_states, 0, 1

/* Has two objects while it calls the action. */
begin owner, frame_handler, owner_info
    mtctr r3; li r30,-1; li r0,1; stw r0,80(r31)
1:  bctrl
2:  finish owner
funclet destroy_first; lwz r6,80(r31); say "destroyed %d", r6; finish_funclet destroy_first
funclet destroy_second; say "destroyed 2"; finish_funclet destroy_second
table owner_unwind, -1,destroy_first, 0,destroy_second
table owner_states, 1b,1, 2b,-1
table owner_info, 0x19930522, 2,owner_unwind, 0,0, 2,owner_states, 0, 1

begin throws_integer; throw_integer 7; finish throws_integer

.macro reserving name, elements, count
    begin \name
    li r0,\elements; stw r0,80(r31); li r0,\elements+16; stw r0,84(r31); stw r0,88(r31)
    addi r3,r31,80; li r4,\count; call reserve
    finish \name
.endm
reserving reserves_too_many, 0, -1
reserving fails_to_move, 0, 2
reserving moves_from_nowhere, 64, 2

/* try { try { throw 1; } catch (int) { catcher(throws_integer); throw; } }
 * catch (int) { throw 9; } */
begin nested, frame_handler, nested_info
1:  throw_integer 1
2:  finish nested
funclet nested_inner, frame_handler, nested_info
    address r3,throws_integer; bl catcher; rethrow; finish_funclet nested_inner
funclet nested_outer, frame_handler, nested_info
    lwz r6,80(r31); say "rethrown %d", r6; throw_integer 9; finish_funclet nested_outer
table nested_unwind, -1,0, 0,0, 0,0, -1,0
table inner_catches, 0,integer,0,nested_inner
table outer_catches, 0,integer,CAUGHT,nested_outer
table nested_tries, 1,1,2, 1,inner_catches, 0,2,3, 1,outer_catches
table nested_states, 1b,1, 2b,-1, nested_inner,2, nested_outer,3
table nested_info, 0x19930522, 4,nested_unwind, 2,nested_tries, 4,nested_states, 0, 1

begin _start
    .irp action, throws_integer, reserves_too_many, fails_to_move, moves_from_nowhere, nested
        address r3,\action; bl catcher
    .endr
    li r3,1
finish _start
"""

HOST = r"""
#include <stdlib.h>
#include <string.h>
#include "xenolith/runtime.h"

PPC_FUNC(__imp__XexLoadImage);
PPC_FUNC(__imp__sub_820BBA08);

static uint32_t text(uint8_t *base, const char *string)
{
    uint32_t address = xenolith_allocate(64);
    strcpy((char *)base + address, string);
    return address;
}

/* How the vector moves its elements. */
PPC_FUNC(sub_820BBA08)
{
    if (!ctx->r3.u32) {
        xenolith_call(ctx, 0x8232DBA0, (uint32_t[]){text(base, "cannot move")}, 1);
    }
    __imp__sub_820BBA08(ctx, base);
}

/* main */
PPC_FUNC(sub_82096730)
{
    ctx->r3.u64 = text(base, "game:\\throws.dll");
    ctx->r4.u64 = 8;
    ctx->r5.u64 = 0;
    ctx->r6.u64 = xenolith_allocate(4);
    __imp__XexLoadImage(ctx, base);
    exit(ctx->r3.u32 != 0);
}
"""


def catching(message: str) -> str:
    return f"destroyed 2\ndestroyed 1\n{message}\nresumed 30\n"


OUTPUT = "".join([
    catching("integer 7"), catching("exception: vector<T> too long"),
    catching("exception: cannot move"), catching("something else"),
    catching("integer 7"), "rethrown 1\n", catching("integer 9"),
])


@needs_corpus
class RealLibrary(TestCase):
    def test_throwing_catching_and_rethrowing(self) -> None:
        guest.xex(self.folder, MACROS + MODULE, name="throws", base=0x88000000, dll=True)
        shutil.copy(CORPUS / "hillclimb-box2d.xex", self.folder / "game.xex")
        (self.folder / "host.c").write_text(HOST)
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text("""
            [project]
            name = "game"
            runtime = "xenolith"
            sealed = true
            language = "c"
            disassembly_comments = false
            [entrypoint]
            file_path = "game.xex"
            hookable = ["sub_82096730", "sub_820BBA08"]
            [[modules]]
            file_path = "throws.xex"
            guest_path = "throws.dll"
        """)
        self.maxDiff = None
        result = run_guest(manifest, "--with", self.folder / "host.c", CFLAGS="-O0")
        self.assertEqual(result.stdout, OUTPUT)
