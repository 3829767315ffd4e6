"""A linker's jump stubs are plain branches: to the guest, to host code and in reports."""
import json
import pathlib
import re

from runtime import test_concurrency as concurrency
from support import differential, guest
from support.analysis import GPR_LADDERS, Analysis
from support.harness import CORPUS, TestCase, needs_corpus, xenolith
from support.running import configure, run_guest
from support.snippets import EPILOGUE, FLAGS, PADDING, PROLOGUE, SEALED, address_of, framed
from support.stubs import EVERY_CALL, FORMS, stub
from support.unwinding import MACROS
from translation import test_exceptions as exceptions

C = 'language = "c"\n'
TARGETS = f"""
{GPR_LADDERS}
define_jumps
short:   addi r3,r3,1; blr
long:    {PADDING} addi r3,r3,2; blr
reads:   {PADDING} mfctr r3; add r3,r3,r11; blr
detour:  mflr r4; addi r4,r4,4; mtlr r4; blr
.pushsection .data; .balign 16; buffer: .space 400; .popsection
"""
NAMES = "short long reads save_29 restore_29 setjmp longjmp detour far_@ recursive_@".split()
# Each "@" becomes the name of a form.
USES = f"""
calls_@:
    mflr r12; bl to_save_29_@; stwu r1,-128(r1)
    li r3,0; bl to_short_@; bl to_long_@; bl report
    li r11,1; mtctr r11; bl to_reads_@; bl report
    li r11,2; mtctr r11; bl to_long_@; mfctr r3; add r3,r3,r11; bl report
    li r11,3; mtctr r11; bl to_short_@; mfctr r3; add r3,r3,r11; bl report
    li r3,4; cmpwi r3,4; beql to_long_@; bnel to_short_@; bl report
    li r3,5; bl tail_@; bl report
    {address_of("r5", "to_reads_@")}; stw r5,80(r1); li r11,0; lwz r5,80(r1); mtctr r5; bctrl
    bl report
    li r3,0; li r4,1000; bl to_recursive_@_@; bl report
    li r29,6; cmpwi r29,6; beq to_far_@_@; li r29,0
back_@:
    li r31,42; {address_of("r3", "buffer")}; bl to_setjmp_@; mr r30,r3; add r3,r3,r31; bl report
    cmpwi r30,0; bne 1f; li r31,0; {address_of("r3", "buffer")}; li r4,7; bl to_longjmp_@
1:  mr r3,r29; bl report
    addi r1,r1,128; b to_restore_29_@
tail_@: cmpwi r3,0; beq to_short_@; b to_long_@
recursive_@: add r3,r3,r4; addic. r4,r4,-1; beqlr; b to_recursive_@_@
far_@: addi r29,r29,1; b back_@
"""


def every_form() -> str:
    text = MACROS + TARGETS
    for form in FORMS:
        text += USES.replace("_@", f"_{form}")
        for name in (name.replace("_@", f"_{form}") for name in NAMES):
            text += stub(f"to_{name}_{form}", name, form)
    calls = "; ".join(f"bl calls_{form}; mr r3,r29; bl report" for form in FORMS)
    detour = "li r3,8; bl to_detour_addi; li r3,9; bl report"
    return text + f"test: {framed(f'li r29,29; {calls}; {detour}', (29,))}"


def generated(config: pathlib.Path) -> str:
    xenolith("codegen", config)
    folder = config.parent / "generated"
    return "".join(path.read_text() for path in folder.glob("ppc_recomp.*.c*"))


class Branching(TestCase):
    def test_every_form_to_every_kind_of_target(self) -> None:
        program = differential.build(self.folder, every_form())
        differential.compare(program, {**differential.BUILDS, "flags": FLAGS}, "-O0")

    def test_code_that_enters_a_stub_in_the_middle(self) -> None:
        differential.compare(differential.build(self.folder, f"""
            test: {framed("bl to_one; bl report; bl sharer; bl report")}
            to_one: {address_of("r11", "one")}
            middle: mtctr r11; bctr
            sharer: {address_of("r11", "two")}; b middle
            one: li r3,1; blr
            two: li r3,2; blr
        """), level="-O0")

    def test_stubs_behind_a_last_call_or_under_one_unwind_record(self) -> None:
        saving = "mflr r12; bl to_save; stwu r1,-96(r1); li r31,7; {}; addi r1,r1,96; b to_restore"
        jumping = (f'{address_of("r3", "buffer")}; bl to_setjmp; cmpwi r3,0; beql fail; '
                   "add r3,r3,r31; bl report")
        stubs = stub("to_setjmp", "setjmp") + stub("to_restore", "restore_31")
        for before, after in ("", ""), ("function table", "end_function table"):
            with self.subTest(before):
                differential.compare(differential.build(self.folder, MACROS + TARGETS + f"""
                    fail: {PROLOGUE}; {address_of("r3", "buffer")}; li r4,2; bl longjmp
                    {before}; {stubs} {after}
                    {stub("to_save", "save_31")}
                    jumper: {saving.format(jumping)}
                    test: {saving.format("cmpwi r1,0; beql fail; bl jumper; mr r3,r31; bl report")}
                """), {"sealed": SEALED}, "-O0")

    def test_a_sealed_build_calls_by_value_and_copies_leaves(self) -> None:
        program = guest.xex(self.folder, f"""
            _start: {framed("bl to_short; bl to_long; bl to_import")}
            short: addi r3,r3,1; blr
            long: {PADDING} addi r3,r3,2; blr
        """ + stub("to_short", "short", "chain") + stub("to_long", "long", "ori", "r12")
            + stub("to_import", "DbgPrint"))
        source = generated(configure(program.path, SEALED))
        self.assertNotIn("INDIRECT", source)
        start = re.search(r"PPC_FUNC\(_xstart\)\n\{.*?\n\}", source, re.S)[0]
        self.assertEqual(re.findall(r"\w*sub_\w+|__imp__\w+", start),
                         [f"sub_{program['short']:08X}",  # Where a debugger stops in the copy
                          f"direct_sub_{program['long']:08X}", "__imp__DbgPrint"])

    def test_long_chains_and_circles(self) -> None:
        links = "".join(stub(f"link_{i}", f"link_{i + 1}") for i in range(150))
        differential.compare(differential.build(self.folder, f"""
            test: {framed("bl link_0; bl report; cmpwi r1,0; beql round")}
            {links} link_150: mr r3,r11; blr
        """ + stub("round", "about") + stub("about", "round")), {"sealed": SEALED}, "-O0")

    def test_exceptions_with_every_call_and_table_entry_through_a_stub(self) -> None:
        text = exceptions.STRUCTURED + exceptions.CXX + exceptions.JUMPS
        names = set(re.findall(r"funclet (\w+)", text)) | {"__C_specific_handler", "frame_handler"}
        text = re.sub(r"(?m)^(?:begin|table|destroying|catching) .*", lambda line: re.sub(
            rf"(, ?)({'|'.join(names)})\b", r"\1to_\2", line[0]), text)
        text += "".join(f"via to_{name}, {name}\n" for name in sorted(names))
        start = exceptions.START.replace("bl faults;", "")
        program = guest.xex(self.folder, EVERY_CALL + MACROS + text + start)
        for settings in (SEALED, "", FLAGS):
            with self.subTest(settings):
                self.assertEqual(
                    run_guest(configure(program.path, C + settings), CFLAGS="-O0").stdout,
                    exceptions.STRUCTURED_OUTPUT + exceptions.CXX_OUTPUT + exceptions.JUMPS_OUTPUT)

    def test_fibers(self) -> None:
        routines = (concurrency.SOURCES / "routines.s").read_text()
        main = (concurrency.SOURCES / "main.c").read_text()
        for name in ("switch_by_kernel", "switch_by_hand"):
            main = main.replace(name, f"to_{name}")
            routines += stub(f"to_{name}", name)
        routines = routines.replace("b KeSetCurrentStackPointers", "b to_setter")
        routines += stub("to_setter", "KeSetCurrentStackPointers")
        program = guest.xex(self.folder, guest.JUMPS + routines, c=main)
        for settings in (SEALED, "", FLAGS):
            with self.subTest(settings):
                config = configure(program.path, C + settings)
                self.assertEqual(run_guest(config, "--command-line", "fibers", CFLAGS="-O0").stdout,
                                 concurrency.FIBERS)


HOOKED = "overridden", "target", "watched", "diverted", "hooked_target"
HOST = r"""
#include <stdio.h>
#include "ppc_recomp_shared.h"
PPC_FUNC_IMPL(__imp__sub_#to_overridden);
PPC_FUNC(sub_#to_overridden) { ctx->r3.u64 += 100; __imp__sub_#to_overridden(ctx, base); }
PPC_FUNC(sub_#target) { ctx->r3.u64 += 200; }
void watch(PPCRegister *r3) { r3->u64 += 300; }
void divert(PPCRegister *r11) { r11->u64 = 0x#other; }
void announce(void) { printf("! "); fflush(stdout); }
"""


class HostCode(TestCase):
    def test_overrides_and_hooks_of_a_stub_or_of_its_target(self) -> None:
        calls = "; ".join(f'li r3,0; bl to_{name}; say "%d", r3' for name in HOOKED)
        program = guest.xex(self.folder, MACROS + f"""
            _start: {PROLOGUE}; {calls}; li r3,0; bl overridden; say "%d", r3
                    bl saving; li r3,0; {EPILOGUE}
            saving: mflr r12; bl to_save; stwu r1,-96(r1); addi r1,r1,96; b to_restore
            other:  li r3,9; blr
            .pushsection .rodata; .balign 4; .long other; .popsection
            {GPR_LADDERS}
        """ + "".join(f"{name}: addi r3,r3,1; blr\n" + stub(f"to_{name}", name) for name in HOOKED)
            + stub("to_save", "save_31") + stub("to_restore", "restore_31"))
        host = self.folder / "host.c"
        host.write_text(re.sub(r"#(?!include)(\w+)", lambda name: f"{program[name[1]]:08X}", HOST))
        hooks = "".join(
            f'[[midasm_hook]]\nname = "{name}"\naddress = {address}\nregisters = {registers}\n'
            for name, address, registers in (
                ("watch", program["to_watched"], ["r3"]),
                ("watch", program["hooked_target"], ["r3"]),
                ("divert", program["to_diverted"] + 8, ["r11"]),
                ("announce", program["to_save"], []), ("announce", program["to_restore"], [])))
        for settings in (SEALED, ""):
            with self.subTest(settings):
                config = configure(program.path,
                                   f'{C}{settings}\nhook_sources = ["host.c"]\n{hooks}')
                self.assertEqual(run_guest(config, "--with", host, CFLAGS="-O0").stdout.split(),
                                 ["101", "200", "301", "9", "301", "1", "!", "!"])

    def jumping(self) -> guest.Program:
        """Returns 7 by way of longjmp, and calls setjmp and the ladders through stubs."""
        return guest.xex(self.folder, MACROS + TARGETS + f"""
            _start: mflr r12; bl to_save; stwu r1,-96(r1); li r31,3
                    {address_of("r3", "buffer")}; bl to_setjmp; cmpwi r3,0; bne 1f
                    li r31,0; {address_of("r3", "buffer")}; li r4,4; bl longjmp
            1:      add r3,r3,r31; addi r1,r1,96; b to_restore
        """ + stub("to_save", "save_31") + stub("to_restore", "restore_31", "branch")
            + stub("to_setjmp", "setjmp"))

    def test_an_override_of_what_is_copied_into_its_callers_is_refused(self) -> None:
        program = self.jumping()
        names = [f"sub_{program[name]:08X}" for name in ("to_setjmp", "to_save", "to_restore")]
        names.append("__savegprlr_31")
        host = self.folder / "host.c"
        for settings in (SEALED, ""):
            config = configure(program.path, f'{C}{settings}\nhook_sources = ["host.c"]\n'
                                             f"hookable = {names}")
            host.write_text("".join(f"PPC_FUNC_IMPL(__imp__{name});\nPPC_FUNC({name}) {{}}\n"
                                    for name in names))
            messages = xenolith("codegen", config, status=1).stderr
            for index, name in enumerate(names):
                self.assertRegex(messages, f"host.c:{2 * index + 2}: error: .*never run: {name} ")
            self.assertIn("leads straight to setjmp", messages)

        host.write_text('#include "ppc_recomp_shared.h"\n#define HOOK(name) PPC_FUNC(name)\n'
                        + "".join(f"HOOK({name}) {{}}\n" for name in names))
        messages = run_guest(config, "--with", host, status=1, CFLAGS="-O0").stderr
        for name in names:
            self.assertRegex(messages, f"{name}, which will never run: .*copied into its callers")

    def test_a_stub_of_setjmp_cannot_be_diverted(self) -> None:
        program = self.jumping()
        start = program["to_setjmp"]
        for settings in (f"indirect_calls = [{start + 12}]",
                         f'[[midasm_hook]]\nname = "watch"\naddress = {start + 4}'):
            self.assertIn("could divert a jump stub of setjmp",
                          xenolith("codegen", configure(program.path, settings), status=1).stderr)

    def test_hooks_of_what_is_copied_into_its_callers_run(self) -> None:
        program = self.jumping()
        host = self.folder / "host.c"
        host.write_text('#include <stdio.h>\nvoid announce(void) { puts("!"); }\n')
        hooks = "".join(f'[[midasm_hook]]\nname = "announce"\naddress = {program[name]}\n'
                        for name in ("to_setjmp", "to_restore", "save_31"))
        for settings in (SEALED, ""):
            with self.subTest(settings):
                config = configure(program.path, f"{C}{settings}\n{hooks}")
                result = run_guest(config, "--with", host, status=7, CFLAGS="-O0")
                self.assertEqual(result.stdout.split(), ["!"] * 3)

    def test_a_listed_bctr_reads_the_function_table(self) -> None:
        program = guest.xex(self.folder, "_start: bl to_leaf; blr; leaf: blr\n"
                            + stub("to_leaf", "leaf"))
        listed = f"indirect_calls = [{program['to_leaf'] + 12}]"
        self.assertIn("INDIRECT", generated(configure(program.path, listed)))


class Reports(TestCase):
    def test_callers_and_callees_are_seen_through_stubs(self) -> None:
        program = guest.xex(self.folder, f"""
            _start: {framed("bl first; bl to_fatal")}
            leaf:   li r3,1; blr
            fatal:  b fatal
        """ + stub("first", "second") + stub("second", "leaf", "ori") + stub("to_fatal", "fatal"))
        start, first, second, leaf = map(program.symbols.get, ("_start", "first", "second", "leaf"))
        functions = Analysis(program.path).functions
        self.assertEqual(functions[start]["callees"], [leaf, program["fatal"]])
        self.assertEqual(functions[leaf]["callers"], [start, first, second])
        self.assertEqual([functions[first][key] for key in ("stub_target", "callers", "callees")],
                         [second, [start], [leaf]])
        self.assertIsNone(functions[leaf]["stub_target"])
        self.assertFalse(functions[leaf]["address_taken"])
        self.assertTrue(functions[program["to_fatal"]]["never_returns"])

        self.assertIn(f"jump stub, which leads to sub_{leaf:08X}",
                      xenolith("explain", program.path, hex(first)).stdout)
        self.assertRegex(xenolith("explain", program.path, hex(leaf)).stdout,
                         f"(?s)the jump stub at 0x{second:08X} leads to it.*part of _xstart")
        self.assertIn(f"; sub_{leaf:08X}, through sub_{first:08X}",
                      xenolith("disasm", program.path, "_xstart").stdout)

        page = self.folder / "page.html"
        xenolith("analyze", program.path, "--html", page)
        rows = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page.read_text(), re.S)[1])
        callees = {row[0]: [rows["functions"][i][0] for i in row[7]] for row in rows["functions"]}
        self.assertEqual(callees, {address: row["callees"] for address, row in functions.items()})

    @needs_corpus
    def test_a_library_that_was_linked_incrementally(self) -> None:
        functions = Analysis(CORPUS / "sr1-plugin-debug.xex").functions
        stubs = [row for row in functions.values() if row["stub_target"]]
        self.assertEqual(len(stubs), 2171 - 3)  # Nothing uses those, and they lead to no code
        for row in stubs:
            self.assertLessEqual(set(row["callers"]), set(functions[row["stub_target"]]["callers"]))
