"""An indirect branch reaches whatever the program names, whatever analysis took it for, and a hint
takes nothing away. Each routine is called with 0 to 3 in r3, and qemu gives the results."""
from support import differential, guest, qemu, unwinding
from support.analysis import Analysis
from support.harness import TestCase, xenolith
from support.running import configure, run_guest
from support.snippets import EPILOGUE, FLAGS, PROLOGUE, SEALED, framed
from translation import test_exceptions as exceptions

MACROS = r"""
.macro address register, label
    lis \register,(\label)@ha; addi \register,\register,(\label)@l
.endm
.macro put section, label, rows:vararg
    .pushsection \section; .balign 4; .long 0; \label: \rows; .balign 4; .popsection
.endm
/* Entry r3 of the table whose address is in the variable */
.macro fetch variable
    lis r12,\variable@ha; lwz r12,\variable@l(r12); slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0
.endm
.macro jump_by table
    address r12,\table; slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0; bctr
.endm
.macro jump_by_byte table, base
    address r12,\table; lbzx r0,r12,r3; extsb r9,r0; address r12,\base; add r12,r12,r0
    mtctr r12; bctr
.endm
.macro steps name
\name\()_0: addi r3,r3,10
\name\()_1: mulli r3,r3,3
\name\()_2: addi r3,r3,200
\name\()_3: xori r3,r3,0x1000
.endm
"""


def words(name: str) -> str:
    return f".long {name}_0,{name}_1,{name}_2,{name}_3"


def offsets(name: str) -> str:
    return f".byte 0,{name}_1-{name}_0,{name}_2-{name}_0,{name}_3-{name}_0"


def calling(target: str) -> str:
    return f"{PROLOGUE}; {target}; bctrl; {EPILOGUE}"


ROUTINES = {
    "impossible_case_that_is_the_next_function": f"""
        {calling("bl unrecorded; address r12,next_door; mtctr r12")}
        unrecorded: {PROLOGUE}; andi. r3,r3,1; cmplwi r3,2; bgt 2f; jump_by impossible
        1: addi r3,r3,2
        2: {EPILOGUE}
        put .rodata, impossible, .long 1b,2b,next_door
        next_door: clrlwi r3,r3,30; jump_by neighbours; steps beside; blr
        put .rodata, neighbours, {words("beside")}""",
    "lone_pointer_into_a_leaf": f"""
        {calling("lis r12,lone@ha; lwz r12,lone@l(r12); mtctr r12")}
        function leaf; cmpwi r3,9; beq leaf_2; steps leaf; blr; end_function leaf
        put .data, lone, .long leaf_2,0""",
    "address_built_from_its_low_half": f"""
        {calling("li r5,low_2@l; addis r5,r5,low_2@ha; mtctr r5")}
        function low; steps low; blr; end_function low""",
    "table_inside_an_object": f"""
        {calling("fetch object_pointer")}
        function owner; cmplwi r3,3; bgtlr; jump_by member; steps owned; blr; end_function owner
        put .rodata, member, {words("owned")}
        put .data, object_pointer, .long member""",
    "table_among_the_code_that_another_uses": f"""
        {calling("fetch inline_pointer")}
        function holder; cmplwi r3,3; bgtlr; jump_by inline; inline: {words("held")}
            steps held; blr
        end_function holder
        put .data, inline_pointer, .long inline""",
    "records": f"""
        cmplwi r3,3; bgtlr; address r10,rows; slwi r11,r3,4; add r11,r11,r10; lwz r3,0(r11)
        lwz r11,12(r11); mtctr r11; bctr; steps row; blr
        put .rodata, rows, .long {",".join(f"{n},0,0,row_{n}" for n in range(4))}""",
    "call_into_unrolled_code": f"""
        {calling("clrlwi r4,r3,30; slwi r4,r4,2; address r5,rolled_0; add r5,r5,r4; mtctr r5")}
        steps rolled; blr""",
    "function_that_is_also_read": f"""
        {calling("address r5,watched; lwz r6,0(r5); add r3,r3,r6; stw r5,80(r1); mr r12,r5; "
                 "mtctr r12")}
        .long 0; watched: addi r3,r3,5; blr""",
    "negative_index": f"""
        {framed("addi r3,r3,-2; cmpwi r3,1; bgt signed_3; jump_by_byte middle, signed_0; "
                "steps signed")}
        put .rodata, negatives, {offsets("signed")}
        .set middle, negatives + 2""",
    "index_that_changes_after_its_guard": f"""
        {framed("mr r6,r3; li r3,0; stw r3,80(r1); lwz r3,80(r1); cmplwi r3,0; bgt stale_0; "
                "stb r6,83(r1); lwz r3,80(r1); jump_by_byte stale, stale_0; steps stale")}
        put .rodata, stale, {offsets("stale")}""",
    "hole_in_a_table_with_no_guard": f"""
        {framed("slwi r3,r3,1; jump_by holes; steps holed")}
        put .rodata, holes, .long holed_0,0,holed_1,0,holed_2,0,holed_3""",
    "table_that_runs_into_the_next": f"""
        {framed("address r5,neighbour; mtctr r5; mr r31,r3; bctrl; mr r4,r3; mr r3,r31; "
                "jump_by first_half; steps first; add r3,r3,r4", (31,))}
        neighbour: jump_by second_half; steps second; blr
        put .rodata, first_half, {words("first")}
        .pushsection .rodata; second_half: {words("second")}; .popsection""",
    "number_that_points_into_a_table": f"""
        {framed("slwi r3,r3,1; jump_by_byte cut, cut_0; steps cut")}
        put .rodata, cut, .byte 0,0,4,0,8,0,12,0
        put .data, number, .long cut + 4""",
    "offsets_that_change": f"""
        {framed("address r5,changing; li r6,8; stb r6,1(r5); cmplwi r3,3; bgt changed_0; "
                "jump_by_byte changing, changed_0; steps changed", (31,))}
        put .data, changing, .byte 0,0,0,12""",
    "table_that_is_exchanged": f"""
        {framed("address r5,later; lis r12,current@ha; stw r5,current@l(r12); bl spacer; "
                "cmplwi r3,3; bgt swapped_0; fetch current; bctr; steps swapped")}
        spacer: blr
        put .rodata, earlier, .long swapped_0,swapped_0,swapped_0,swapped_0
        put .rodata, later, {words("swapped")}
        put .data, current, .long earlier""",
    "address_worked_out_elsewhere": f"""
        {PROLOGUE}; address r5,far_0; slwi r4,r3,2; add r4,r4,r5; bl goes_far; {EPILOGUE}
        goes_far: mtctr r4; bctr; steps far; blr""",
    "threaded_code": f"""
        {framed("address r31,thread; lwz r9,0(r31); mtctr r9; bctr; "
                "thread_0: addi r3,r3,7; lwzu r9,4(r31); mtctr r9; bctr; "
                "thread_1: mulli r3,r3,5; lwzu r9,4(r31); mtctr r9; bctr; thread_2: nop", (31,))}
        put .data, thread, .long thread_1,thread_0,thread_1,thread_2""",
    "thunk_behind_threaded_code": f"""
        {PROLOGUE}; bl plain; address r4,slots; lwz r5,0(r4); mtctr r5; bctrl; {EPILOGUE}
        plain: {PROLOGUE}; address r5,script; lwz r9,0(r5); mtctr r9; bctr
        plain_0: addi r3,r3,7; lwzu r9,4(r5); mtctr r9; bctr
        plain_1: {EPILOGUE}
        thunk: lwz r11,4(r4); mtctr r11; bctr
        method: addi r3,r3,100; blr
        put .data, script, .long plain_0,plain_0,plain_1
        put .data, slots, .long thunk,method""",
    "label_of_another_function": f"""
        {PROLOGUE}; fetch foreign_pointer; bctr
        function finisher; {PROLOGUE}; steps foreign; {EPILOGUE}; end_function finisher
        put .rodata, foreigners, {words("foreign")}
        put .data, foreign_pointer, .long foreigners""",
    "return_that_is_not_proven": f"""
        {PROLOGUE}; addi r1,r1,-16; bl popper; after_call: addi r3,r3,1; bl report; li r3,8
        {EPILOGUE}
        popper: mflr r0; address r5,kept; stw r0,0(r5); addi r1,r1,16; lwz r0,0(r5); mtlr r0; blr
        put .data, kept, .long 0""",
    "piece_that_pops_the_frame": f"""
        {PROLOGUE}; bl pops; addi r3,r3,1; bl report; li r3,8; {EPILOGUE}
        pops: {PROLOGUE}; lis r12,piece_pointer@ha; lwz r12,piece_pointer@l(r12); mtctr r12; bctr
        function piece; addi r3,r3,40; {EPILOGUE}; end_function piece
        put .data, piece_pointer, .long piece""",
    "two_tables_for_one_branch": f"""
        {PROLOGUE}; address r12,even; andi. r0,r3,1; beq 1f; address r12,odd
        1: rlwinm r4,r3,1,29,29; lwzx r0,r12,r4; mtctr r0; bctr
        steps either; {EPILOGUE}
        put .rodata, even, .long either_0,either_2
        put .rodata, odd, .long either_1,either_3""",
    "table_copied_to_the_stack": f"""
        {PROLOGUE}; address r5,copied; addi r7,r1,64
        lwz r6,0(r5); stw r6,0(r7); lwz r6,4(r5); stw r6,4(r7); lwz r6,8(r5); stw r6,8(r7)
        cmpwi r3,3; beq copied_end; slwi r6,r3,2; lwzx r6,r7,r6; mtctr r6; bctr
        copied_0: addi r3,r3,7; lwz r6,4(r7); mtctr r6; bctr
        copied_1: mulli r3,r3,5; lwz r6,8(r7); mtctr r6; bctr
        copied_2: addi r3,r3,9; b copied_end
        copied_end: {EPILOGUE}
        put .data, copied, .long copied_0,copied_1,copied_2""",
    "table_that_runs_into_a_leaf": f"""
        {calling("lis r5,overrun_pointer@ha; lwz r5,overrun_pointer@l(r5); mtctr r5")}
        overrun: {PROLOGUE}; jump_by overrun_table; steps overrun; {EPILOGUE}
        overrun_leaf: addi r3,r3,1; blr
        put .rodata, overrun_table, {words("overrun")},overrun_leaf
        put .data, overrun_pointer, .long overrun""",
    "reads_its_own_address": """
        mflr r0; bl anchor; anchor: mflr r4; addi r3,r3,1; add r3,r3,r4; mtlr r0; blr""",
}
CALLS = "; ".join(f"li r3,{value}; bl {name}; bl report; mr r3,r31; bl report"
                  for name in ROUTINES for value in range(4))
SOURCE = "\n".join([MACROS, f"test: {framed(f'li r31,77; {CALLS}', (31,))}",
                    *(f"{name}: {code}" for name, code in ROUTINES.items())])


class NamedAddresses(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = differential.build(self.folder, SOURCE)

    def everywhere(self) -> str:
        """Lists every instruction of the routines as a function."""
        places = range(self.program[next(iter(ROUTINES))], self.program["DbgPrint"], 4)
        skipped = {self.program["watched"] - 4}
        rows = (f"{{ address = {address} }}" for address in places if address not in skipped)
        return f"functions = [{', '.join(rows)}]"

    def test_each_build_agrees_with_qemu(self) -> None:
        differential.compare(self.program, {**differential.BUILDS, "flags": FLAGS}, "-O0")

    def test_a_function_listed_at_every_instruction_changes_nothing(self) -> None:
        builds = {name: f"{settings}\n{self.everywhere()}"
                  for name, settings in differential.BUILDS.items()}
        differential.compare(self.program, builds, "-O0")

    def test_a_function_listed_at_every_instruction_leaves_exceptions_working(self) -> None:
        program = guest.xex(self.folder, unwinding.MACROS + exceptions.STRUCTURED + exceptions.CXX
                            + exceptions.JUMPS + "begin _start; bl structured; bl cxx; bl jumps; "
                            "li r3,0; finish _start; .balign 4; last:", name="throwing")
        code = qemu.machine_code(guest.Program(program.path.with_suffix(".elf"), {})).read_bytes()
        rows = (f"{{ address = {address} }}" for address in range(qemu.CODE, program["last"], 4)
                if code[address - qemu.CODE])
        config = configure(program.path,
                           f'language = "c"\n{SEALED}\nfunctions = [{", ".join(rows)}]')
        self.assertEqual(run_guest(config, CFLAGS="-O0").stdout, exceptions.STRUCTURED_OUTPUT
                         + exceptions.CXX_OUTPUT + exceptions.JUMPS_OUTPUT)

    def test_a_function_listed_in_a_table_is_left_out(self) -> None:
        config = configure(self.program.path,
                           f"functions = [{{ address = {self.program['inline'] + 4} }}]")
        analysis = Analysis(config)
        self.assertRegex(analysis.messages, r"guest.toml:4.* is data")
        self.assertEqual(analysis.tables, Analysis(self.program.path).tables)

    def test_a_callable_label_is_reported_as_a_label(self) -> None:
        self.assertNotIn(self.program["owned_1"], Analysis(self.program.path).functions)
        explanation = xenolith("explain", self.program.path, hex(self.program["owned_1"])).stdout
        self.assertRegex(explanation,
                         f"can also be called.*{self.program['member'] + 4:X}.*\n.*case label")


class Stops(TestCase):
    def test_the_line_that_a_stop_suggests_mends_it(self) -> None:
        """Both targets are worked out from a scrambled number, so nothing names them."""
        program = guest.xex(self.folder, f"""{MACROS}
            _start: {PROLOGUE}; li r3,1; li r11,20; lis r5,hidden@ha; lwz r5,hidden@l(r5); not r5,r5
                mtctr r5; bctrl; bl leaves; {EPILOGUE}
            function leaf; li r11,0; inner: add r3,r3,r11; blr; end_function leaf
            function leaves; {PROLOGUE}; lis r5,hidden@ha; lwz r5,hidden+4@l(r5); not r5,r5
                mtctr r5; bctr; {EPILOGUE}
            end_function leaves
            function other; {PROLOGUE}; li r3,0; finish: addi r3,r3,21; {EPILOGUE}
            end_function other
            put .data, hidden, .long {~qemu.CODE}-(inner-_start), {~qemu.CODE}-(finish-_start)""")
        settings = f'language = "c"\n{SEALED}\n'
        for key in ("functions", "switch_tables"):
            stop = run_guest(configure(program.path, settings), status=1, CFLAGS="-O0").stderr
            line = stop[stop.index(f"`{key}`"):].splitlines()[0]
            settings += f"{key} = [{line[line.index('{'):]}]\n"
        run_guest(configure(program.path, settings), status=42, CFLAGS="-O0")
