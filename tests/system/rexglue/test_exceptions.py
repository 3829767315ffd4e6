"""The guests of our runtime's tests of exceptions, and what only ReXGlue's SDK makes hard."""
import os
import shutil
from unittest import mock

from rexglue import sdk
from support import guest
from support.harness import TestCase, needs_corpus, xenolith
from support.unwinding import MACROS
from translation import test_exceptions as ours, test_exceptions_corpus as corpus

# The first fiber's stack lies above the thread's, and each sets a buffer and enters a __try.
FIBERS = """
.irp name, ConvertThreadToFiber, CreateFiber, DeleteFiber, SwitchToFiber
    function \\name; blr; end_function \\name
.endr
.macro switch_to fiber
    address r3,\\fiber; lwz r3,0(r3); bl SwitchToFiber
.endm

begin fibers, __C_specific_handler, fibers_scopes
    bl ConvertThreadToFiber; address r4,first; stw r3,0(r4)
    li r3,0; address r4,other_fiber; li r5,0x22; bl CreateFiber; address r4,second; stw r3,0(r4)
    li r30,0x11
1:  address r3,buffer; bl setjmp; cmpwi r3,0; bne 2f
    cmpwi cr2,r30,0x11; switch_to second; bne cr2,4f
    address r3,buffer; li r4,1; bl longjmp
2:  say "first jumped %X", r30; raise_code 0xE0000011
3:  say "first caught %X", r3; switch_to second
    address r3,second; lwz r3,0(r3); bl DeleteFiber
4:  finish fibers
table fibers_scopes, 1, 1b,3b,1,3b

begin other_fiber, __C_specific_handler, other_scopes
    mr r30,r3
1:  address r3,buffer+400; bl setjmp; cmpwi r3,0; bne 2f
    cmpwi cr2,r30,0x11; switch_to first
    address r3,buffer+400; li r4,1; bl longjmp
2:  say "second jumped %X", r30; lwz r3,16(0)
3:  say "second caught %X", r3; switch_to first
    finish other_fiber
table other_scopes, 1, 1b,3b,1,3b
.pushsection .data; first: .long 0; second: .long 0; .popsection
"""
FIBERS_OUTPUT = "first jumped 11\nfirst caught E0000011\nsecond jumped 22\nsecond caught C0000005\n"

# The module has a __finally block around a call of r3, and a __try around one of r4.
MODULE = MACROS + """
define_raise
begin _start; li r3,0; stw r3,80(r31); li r3,1; finish _start
begin cleans_up, __C_specific_handler, cleaning_scopes
    mtctr r3
1:  bctrl
2:  finish cleans_up
table cleaning_scopes, 1, 1b,2b,module_finally,0
funclet module_finally; say "module finally"; finish_funclet module_finally
begin catches, __C_specific_handler, catching_scopes
    mtctr r3
1:  bctrl
2:  say "module caught %X", r3
    finish catches
table catching_scopes, 1, 1b,2b,1,2b
begin throws; raise_code 0xE0000021; finish throws
function reads_vrsave; mfvrsave r3; blr; end_function reads_vrsave
"""
CROSSING = """
begin crossing, __C_specific_handler, crossing_scopes
1:  address r3,throws; bl cleans_up
2:  say "caught from the module %X", r3
    address r3,raises; bl catches
    address r3,reads_null; bl catches
    address r3,buffer; bl setjmp; cmpwi r3,0; bne 3f
    address r3,jumps_back; bl cleans_up
3:  li r3,0x55; mtvrsave r3; bl reads_vrsave; say "vrsave %X", r3
    finish crossing
table crossing_scopes, 1, 1b,2b,1,2b
begin raises; raise_code 0xE0000022; finish raises
function reads_null; lwz r3,16(0); blr; end_function reads_null
begin jumps_back; address r3,buffer; li r4,1; bl longjmp; finish jumps_back

/* The SDK runs the module's entry point below the r1 of the thread's own context. */
begin loading, __C_specific_handler, loading_scopes
1:  raise_code 0xE0000023
2:  say "caught after loading %X", r3
    finish loading
table loading_scopes, 1, 1b,2b,loads,2b
funclet loads
    address r3,late_path; li r4,8; li r5,0; addi r6,r31,80; bl XexLoadImage; li r3,1
finish_funclet loads

begin naming
    lis r3,0x406D; ori r3,r3,0x1388; stw r3,80(r31); li r0,0; stw r0,84(r31); li r0,4
    stw r0,96(r31); li r0,0x1000; stw r0,100(r31); address r3,thread_name; stw r3,104(r31)
    li r0,-1; stw r0,108(r31); addi r3,r31,80; bl RtlRaiseException; bl show_thread_name
finish naming
.pushsection .rodata
late_path: .asciz "game:\\\\late.xex"
thread_name: .asciz "Loader"
.popsection
"""
CROSSING_OUTPUT = """\
module finally
caught from the module E0000021
module caught E0000022
module caught C0000005
module finally
vrsave 55
caught after loading E0000023
Loader
"""
# Its frames are large enough to cover those of the kernel's routines.
LATE_MODULE = MACROS + """
begin _start
    li r0,512; mtctr r0; mr r3,r1
1:  stdu r0,-8(r3); bdnz 1b
    li r3,1
finish _start
"""
EXPORTS = ("cleans_up", "catches", "throws", "reads_vrsave")


def guest_source() -> str:
    stops = "".join(ours.stopping_function(f"stop_{number}", body, action)
                    for number, (body, action, _) in enumerate(ours.STOPS.values(), 1))
    choices = "".join(f"cmpwi r30,{number}; bne 1f; bl stop_{number}; 1:\n"
                      for number in range(1, len(ours.STOPS) + 1))
    return MACROS + ours.STRUCTURED + ours.FAULTS + ours.CXX + ours.JUMPS + FIBERS + CROSSING + f"""
        {stops}
        function scenario; blr; end_function scenario
        function show_thread_name; blr; end_function show_thread_name
        begin _start
            bl scenario; mr r30,r3; {choices}
            bl structured; bl faults; bl cxx; bl jumps
            bl crossing; bl loading; bl naming; bl fibers
        finish _start
    """


class Exceptions(TestCase):
    maxDiff = None

    def check(self, settings: str, flags: str) -> None:
        program = guest.xex(self.folder, guest_source(), name="default", imports=[
            f"{name}=part.xex:{ordinal}" for ordinal, name in enumerate(EXPORTS, 1)])
        guest.xex(self.folder, MODULE, name="part", base=0x88000000, dll=True, exports=EXPORTS)
        guest.xex(self.folder, LATE_MODULE, name="late", base=0x89000000, dll=True)
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(
            f'[project]\nname = "game"\n[entrypoint]\nfile_path = "default.xex"\n{settings}\n'
            + "".join(f"rexcrt.{name} = {program[name]}\n" for name in
                      ("ConvertThreadToFiber", "CreateFiber", "DeleteFiber", "SwitchToFiber"))
            + "".join(f'functions.{program[name]:X}.name = "{name}"\n'
                      for name in ("scenario", "show_thread_name"))
            + "".join(f'[[modules]]\nfile_path = "{name}.xex"\nguest_path = "{name}.xex"\n'
                      f"{settings}\n" for name in ("part", "late")))
        for name in ("print.cpp", "scenarios.cpp"):
            shutil.copy(sdk.HERE / name, self.folder)
        sdk.write_project(self.folder, "print.cpp", "scenarios.cpp")
        xenolith("codegen", manifest)
        built = sdk.build(self.folder, self.folder / "build", flags=flags)
        self.assertEqual(sdk.play(built, self.folder).stdout,
                         ours.STRUCTURED_OUTPUT + ours.FAULTS_OUTPUT + ours.CXX_OUTPUT
                         + ours.JUMPS_OUTPUT + CROSSING_OUTPUT + FIBERS_OUTPUT)
        for number, (name, (_, _, message)) in enumerate(ours.STOPS.items(), 1):
            with self.subTest(name), mock.patch.dict(os.environ, SCENARIO=str(number)):
                self.assertIn(message, sdk.play(built, self.folder, status=sdk.FATAL).stderr)

    def test_sealed(self) -> None:
        self.check("sealed = true", "-O1")

    def test_open(self) -> None:
        self.check("generate_exception_handlers = true", "")


CORPUS_HOST = r"""
#include "game_init.h"

#include <cstring>

REX_EXTERN(__imp__XexLoadImage);

static uint32_t text(PPCContext &ctx, uint8_t *base, const char *string)
{
    std::strcpy((char *)base + (ctx.r1.u32 -= 256) + 128, string);
    return ctx.r1.u32 + 128;
}

/* How the vector moves its elements. */
REX_EXTERN(sub_820BBA08)
{
    if (!ctx.r3.u32) {
        ctx.r3.u64 = text(ctx, base, "cannot move");
        REX_CALL_INDIRECT_FUNC(0x8232DBA0);
    }
    __imp__sub_820BBA08(ctx, base);
}

/* main */
REX_EXTERN(sub_82096730)
{
    ctx.r3.u64 = text(ctx, base, "game:\\throws.xex");
    ctx.r4.u64 = 8;
    ctx.r5.u64 = 0;
    ctx.r6.u64 = ctx.r1.u32 + 120;
    __imp__XexLoadImage(ctx, base);
    std::_Exit(ctx.r3.u32 != 0);
}
"""


@needs_corpus
@sdk.needs_real
class RealLibrary(TestCase):
    """The title needs a whole kernel to reach its main function."""

    def test_throwing_catching_and_rethrowing(self) -> None:
        guest.xex(self.folder, MACROS + corpus.MODULE, name="throws", base=0x88000000, dll=True)
        shutil.copy(corpus.CORPUS / "hillclimb-box2d.xex", self.folder / "default.xex")
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        (self.folder / "host.cpp").write_text(CORPUS_HOST)
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text("""
            [project]
            name = "game"
            sealed = true
            hook_sources = ["host.cpp"]
            disassembly_comments = false
            [entrypoint]
            file_path = "default.xex"
            [[modules]]
            file_path = "throws.xex"
            guest_path = "throws.xex"
        """)
        sdk.write_project(self.folder, "print.cpp", "host.cpp")
        xenolith("codegen", manifest)
        self.maxDiff = None
        built = sdk.build(self.folder, self.folder / "build")
        self.assertEqual(sdk.play(built, self.folder).stdout, corpus.OUTPUT)
