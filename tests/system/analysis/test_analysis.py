"""Each mechanism of analysis, its settings and its messages, on small programs."""
import pathlib

from support import guest
from support.analysis import GPR_LADDERS, Analysis, ladder
from support.harness import TestCase, at_scale, run, xenolith
from support.snippets import EPILOGUE, PROLOGUE, address_of

SWITCH = f"""
_start: {{guard}}
    {address_of("r12", "table")}; slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0
branch: bctr
table: .long first, second, third
first: li r3,1; blr
second: li r3,2; blr
third: li r3,3; blr
"""
GUARDED_SWITCH = SWITCH.format(guard="cmplwi r3,2; bgtlr")


class Case(TestCase):
    program: guest.Program

    def configure(self, settings: str) -> pathlib.Path:
        """In the settings, <label> stands for its address."""
        for label, address in self.program.symbols.items():
            settings = settings.replace(f"<{label}>", f"{address:#x}")
        path = self.folder / "game.toml"
        path.write_text(f'[main]\nfile_path = "{self.program.path.name}"\n'
                        f'out_directory_path = "generated"\n{settings}\n')
        return path

    def analyze(self, source: str, settings: str = "", status: int = 0) -> Analysis:
        self.program = guest.xex(self.folder, source)
        return Analysis(self.configure(settings), status=status)

    def by_label(self, analysis: Analysis, key: str = "authority") -> dict[str, object]:
        labels = {address: label for label, address in self.program.symbols.items()}
        return {labels.get(address, hex(address)): function[key]
                for address, function in analysis.functions.items()}

    def addresses(self, *labels: str) -> list[int]:
        return [self.program[label] for label in labels]

    def assert_reported(self, analysis: Analysis, label: str, text: str) -> None:
        self.assertRegex(analysis.messages, f"{self.program[label]:08X}.*{text}")


class Functions(Case):
    def test_authorities_and_whose_address_is_taken(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; bl called; bl DbgBreakPoint; {address_of("r3", "built")}; {EPILOGUE}
            called: blr
            built: blr
            stored: blr
            forgotten: li r3,0; blr
            function listed; blr; end_function listed
            virtual: blr
            .data
            .long stored
            descriptor: .long 0, 0; .asciz ".?AVInner@Outer@@"
            .section .rodata
            locator: .long 0, 0, 0, descriptor, 0
            .long locator, listed, virtual, 0
        """)
        self.assertEqual(self.by_label(analysis), {
            "_start": "symbol", "called": "discovered", "built": "pointer", "stored": "pointer",
            "forgotten": "gap_fill", "listed": "pdata", "virtual": "vtable",
            "DbgBreakPoint": "import"})
        taken = self.by_label(analysis, "address_taken")
        self.assertEqual({label for label in taken if taken[label]},
                         {"built", "stored", "listed", "virtual"})
        self.assertEqual(self.by_label(analysis, "description")["virtual"],
                         "Outer::Inner, virtual function 1")

    def test_exception_tables(self) -> None:
        analysis = self.analyze(f"""
            _start: blr
            handler: blr
            function guarded, handler, scopes
                {PROLOGUE}
            try: bl _start
            done: {EPILOGUE}
            except: bl called_on_exception; b done
            end_function guarded
            function catching, handler, info
                {PROLOGUE}
            call: bl throw
            resume: {EPILOGUE}
            end_function catching
            throw: b throw
            filter: li r3,1; blr
            finally: addi r31,r12,-96; blr
            cleanup: addi r31,r12,-96; blr
            catch: {address_of("r3", "resume")}; blr
            called_on_exception: blr
            .section .rodata
            scopes: .long 2, try, done, filter, except, try, done, finally, 0
            info: .long 0x19930522, 1, actions, 1, blocks, 1, states
            actions: .long -1, cleanup
            blocks: .long 0, 0, 1, 1, catches
            catches: .long 0, 0, 0, catch
            states: .long call, 0
        """)
        funclets = self.by_label(analysis, "funclet")
        self.assertEqual({label for label in funclets if funclets[label]},
                         {"filter", "finally", "cleanup", "catch"})
        self.assertEqual({label for label in funclets if not funclets[label]},
                         {"_start", "handler", "guarded", "catching", "throw",
                          "called_on_exception"})
        self.assertFalse(any(self.by_label(analysis, "address_taken").values()))
        self.assertFalse(self.by_label(analysis, "never_returns")["catching"])

    def test_data_among_the_code(self) -> None:
        analysis = self.analyze(f"""
            _start: lis r4,number@ha; lfs f1,number@l(r4); {address_of("r3", "text")}; blr
            number: .float 1.0
            .float 2.5
            hidden: li r3,1; blr
            text: .asciz "Hello, analysis"
            .balign 4
            .long pointed
            pointed: li r3,2; blr
        """)
        self.assertEqual(self.by_label(analysis),
                         {"_start": "symbol", "hidden": "gap_fill", "pointed": "pointer"})

    def test_a_tail_call_is_a_function_but_a_label_is_not(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; bl thunk; bl looping; bl framed; {EPILOGUE}
            thunk: addi r3,r3,-4; b target
            target: li r3,7; blr
            looping: b test
            body: addi r3,r3,-1
            test: cmpwi r3,0; bne body; b out
            out: blr
            framed: {PROLOGUE}; b piece
            .long 0
            piece: {EPILOGUE}
        """)
        self.assertEqual(set(self.by_label(analysis)),
                         {"_start", "thunk", "target", "looping", "framed"})

    def test_what_follows_a_call_that_was_not_expected_back(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; bl leaf; bl first; {EPILOGUE}
            first: {PROLOGUE}; bctrl
            leaf: li r3,1; blr
            second: {PROLOGUE}; bctrl
            framed: {PROLOGUE}; {EPILOGUE}
        """)
        self.assertEqual(self.by_label(analysis, "size"),
                         {"_start": 36, "first": 16, "leaf": 8, "second": 16, "framed": 28})

    def test_a_loop_that_waits_for_work_and_runs_it_on_another_stack(self) -> None:
        analysis = self.analyze(f"""
            _start: {address_of("r3", "waiting")}; blr
            waiting: mr r1,r1; lwz r4,0(r3); cmpwi r4,0; beq waiting
                lwz r1,4(r3); mtctr r4; bctrl; b waiting
        """)
        self.assertEqual(self.by_label(analysis), {"_start": "symbol", "waiting": "pointer"})

    def test_exports_and_a_second_code_section(self) -> None:
        self.program = guest.xex(self.folder, """
            .globl exported
            exported: b far
            .section .more, "ax"
            far: blr
            unnamed: li r3,1; blr
        """, dll=True, entry="0", exports=["exported=1"])
        self.assertEqual(self.by_label(Analysis(self.program.path)),
                         {"exported": "symbol", "far": "discovered", "unnamed": "gap_fill"})

    def test_vector_ladders_are_told_apart_by_their_registers(self) -> None:
        stvx128 = ".long 0x100B61C3 | ({n} % 32) << 21 | ({n} / 32) << 2"
        analysis = self.analyze("\n".join([
            "_start: blr",
            ladder("high_", f"li r11,-16*(128-{{n}}); {stvx128}", "", range(64, 128)),
            ladder("low_", "li r11,-16*(32-{n}); stvx v{n},r11,r12", "")]))
        names = self.by_label(analysis, "name")
        self.assertEqual([names["high_64"], names["high_110"], names["low_14"], len(names)],
                         ["__savevmx_64", "__savevmx_110", "__savevmx_14", 1 + 64 + 18])

    def test_a_function_that_ends_like_a_ladder_is_ordinary(self) -> None:
        analysis = self.analyze("_start: li r3,1\n" + ladder(
            "end_", "ld r{n},-8*(33-{n})(r1)", "lwz r12,-8(r1); mtlr r12", range(28, 32)))
        self.assertEqual(self.by_label(analysis, "kind"), {"_start": "ordinary"})

    def test_setjmp_and_longjmp_but_not_a_context_switch(self) -> None:
        def each(instruction: str, base: str) -> str:
            return "; ".join(f"{instruction} r{n},{8 * n}({base})" for n in (1, *range(13, 32)))
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; bl save; bl switch; bl jump; {EPILOGUE}
            save: mflr r0; stw r0,0(r3); {each("std", "r3")}; li r3,0; blr
            jump: lwz r0,0(r3); mtlr r0; {each("ld", "r3")}; mr r3,r4; blr
            switch: mflr r0; stw r0,0(r3); {each("std", "r3")}; lwz r0,0(r4); mtlr r0
                {each("ld", "r4")}; li r3,0; blr
        """)
        self.assertEqual(self.by_label(analysis, "kind"), {
            "_start": "ordinary", "save": "setjmp", "jump": "longjmp", "switch": "ordinary"})

    def test_recursion_returns_only_if_some_path_does(self) -> None:
        analysis = self.analyze(f"""
            _start: cmpwi r3,0; beqlr; {PROLOGUE}; bl even; bl endless
            even: {PROLOGUE}; bl odd; {EPILOGUE}
            odd: cmpwi r3,0; beqlr; b even
            endless: {PROLOGUE}; bl endless; {EPILOGUE}
        """)
        self.assertEqual(self.by_label(analysis, "never_returns"),
                         {"_start": False, "even": False, "odd": False, "endless": True})


class ComputedBranches(Case):
    def test_tail_calls_are_not_switches(self) -> None:
        analysis = self.analyze(f"""
            _start: lwz r11,0(r3); lwz r11,8(r11); mtctr r11
            virtual: bctr
            by_index: cmplwi r3,1; bgtlr; {address_of("r11", "handlers")}; slwi r3,r3,2
                lwzx r11,r11,r3; mtctr r11
            indexed: bctr
            one: li r3,1; blr
            two: li r3,2; blr
            .data
            handlers: .long one, two
        """)
        self.assertEqual(analysis.branches, dict.fromkeys(self.addresses("virtual", "indexed"),
                                                          "tail_call"))
        self.assertLessEqual({"one", "two"}, set(self.by_label(analysis)))

    def test_a_table_that_is_also_called_through_holds_functions(self) -> None:
        fetch = f'{address_of("r11", "handlers")}; slwi r3,r3,2; lwzx r11,r11,r3; mtctr r11'
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; bl jumping; {fetch}; bctrl; {EPILOGUE}
            jumping: {fetch}; bctr
            one: li r3,1; blr
            two: li r3,2; blr
            .section .rodata
            handlers: .long one, two
        """)
        self.assertEqual(self.by_label(analysis, "address_taken"),
                         {"_start": False, "jumping": False, "one": True, "two": True})

    def test_the_index_may_be_a_constant_on_the_first_round(self) -> None:
        analysis = self.analyze(SWITCH.format(guard="li r3,0; again: cmplwi r3,2; bgtlr")
                                .replace("blr\n", "b again\n"))
        self.assertEqual(analysis.targets(self.program["branch"]),
                         self.addresses("first", "second", "third"))

    def test_the_widest_of_two_guards_counts(self) -> None:
        analysis = self.analyze(SWITCH.format(
            guard="cmpwi r4,0; beq 1f; cmplwi r3,0; ble 2f; blr; 1: cmplwi r3,2; bgtlr; 2:"))
        self.assertEqual(len(analysis.targets(self.program["branch"])), 3)

    def test_a_path_around_the_guard_does_not_lead_into_the_next_function(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; beq 1f; cmplwi r3,1; bgt second
            1: {address_of("r12", "table")}; slwi r0,r3,2; lwzx r0,r12,r0; mtctr r0
            branch: bctr
            first: li r3,1
            second: {EPILOGUE}
            next: {PROLOGUE}; foreign: {EPILOGUE}
            .section .rodata
            table: .long first, second, foreign
        """)
        self.assertEqual(analysis.targets(self.program["branch"]),
                         self.addresses("first", "second"))

    def test_a_base_that_was_built_long_before_and_spilled(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}; {address_of("r9", "table")}; stw r9,80(r1); li r9,0
            .rept 300; cmpwi r4,0; beq 1f; addi r4,r4,1; 1:; .endr
                cmplwi r3,1; bgt out; lwz r9,80(r1); slwi r3,r3,2; lwzx r3,r9,r3; add r3,r3,r9
                mtctr r3
            branch: bctr
            first: li r3,1
            out: {EPILOGUE}
            .section .rodata
            table: .long out - table, first - table
        """)
        self.assertEqual(analysis.targets(self.program["branch"]), self.addresses("out", "first"))

    def test_a_jump_into_unrolled_code_and_a_switch_through_the_link_register(self) -> None:
        analysis = self.analyze(f"""
            _start: clrlwi r4,r4,31; slwi r4,r4,3; {address_of("r5", "first")}; add r5,r5,r4
                mtctr r5
            branch: bctr
            first: addi r3,r3,1; nop
            second: addi r3,r3,1; blr
            linked: mflr r6; cmplwi r3,0; bgtlr; {address_of("r5", "table")}; slwi r3,r3,2
                lwzx r5,r5,r3; mtlr r5
            jump: blr
            table: .long only
            only: mtlr r6; blr
        """)
        self.assertEqual(analysis.targets(self.program["branch"]),
                         self.addresses("first", "second"))
        self.assertEqual(analysis.targets(self.program["jump"]), self.addresses("only"))

    def test_threaded_code_goes_to_the_labels_whose_address_is_taken(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}
            next: lwzu r9,4(r3); mtctr r9
            branch: bctr
            step: addi r4,r4,1; b next
            stop: {EPILOGUE}
            .data
            .long step, step, stop
        """)
        self.assertEqual(analysis.targets(self.program["branch"]), self.addresses("step", "stop"))
        self.assertEqual(set(self.by_label(analysis)), {"_start"})

    def test_an_unexplained_branch_is_mended_by_the_suggested_line(self) -> None:
        source = "_start: xor r3,r3,r4; mtctr r3\nbranch: bctr\nhidden: li r3,1; blr"
        analysis = self.analyze(source)
        self.assertEqual(analysis.branches, {self.program["branch"]: "unexplained"})
        line = analysis.messages[analysis.messages.index("switch_tables"):].splitlines()[0]
        analysis = self.analyze(source, line.replace("[]", "[<hidden>]"))
        self.assertEqual((analysis.messages, analysis.branches),
                         ("", {self.program["branch"]: "switch"}))
        self.assertEqual(set(self.by_label(analysis)), {"_start"})


class Settings(Case):
    def test_manual_entries_win(self) -> None:
        analysis = self.analyze(GUARDED_SWITCH + "\nblob: li r3,0; blr", """
            functions = [{ address = <third>, size = 8, name = "Third" }]
            switch = [{ base = <_start>, r = 3, labels = [<second>, <first>] }]
            invalid_instructions = [{ data = 0x38600000, size = 8 }]""")
        self.assertEqual(analysis.targets(self.program["branch"]),
                         self.addresses("second", "first"))
        self.assertEqual(self.by_label(analysis, "name"), {"_start": "_xstart", "third": "Third"})

    def test_a_chunk_is_part_of_its_parent(self) -> None:
        self.analyze("_start: li r3,1; b chunk\nother: blr\nchunk: li r3,2; blr",
                     "functions = [{ address = <chunk>, size = 8, parent = <_start> }]")
        listing = xenolith("disasm", self.folder / "game.toml", hex(self.program["_start"])).stdout
        self.assertRegex(listing, r"li +r3, ?2")

    def test_a_table_that_no_branch_uses_is_an_error_at_its_line(self) -> None:
        analysis = self.analyze(
            "_start: blr", "switch = [{ base = <_start>, labels = [<_start>] }]", status=1)
        self.assertRegex(analysis.messages, r"game.toml:4.*no function has a bctr")

    def test_each_limit_is_reported_with_a_setting_that_lifts_it(self) -> None:
        far = SWITCH.format(guard=PROLOGUE).replace("third:", ".space 64; third: addi r1,r1,96;")
        for source, key, value, status in (
            (GUARDED_SWITCH, "max_jump_table_entries", 2, 1),
            (GUARDED_SWITCH, "max_blocks_per_function", 2, 1),
            (GUARDED_SWITCH, "large_function_threshold", 16, 0),
            (far, "max_jump_extension", 64, 0),
        ):
            with self.subTest(key):
                messages = self.analyze(source, f"analysis.{key} = {value}", status).messages
                line = messages[messages.index(f"analysis.{key}"):].splitlines()[0]
                self.assertEqual(self.analyze(source, line).messages, "")


class Problems(Case):
    def test_what_cannot_run_is_an_error_at_its_address(self) -> None:
        analysis = self.analyze(f"""
            _start: beq invalid
            outside: bl 0x100000+.
            millicode: blt restore_31+4
            thunk: b DbgBreakPoint+8
            invalid: .long 0x04000000
            {GPR_LADDERS}
        """, status=1)
        self.assert_reported(analysis, "invalid", "0x04000000 is not a Xenon instruction")
        self.assert_reported(analysis, "outside", "not in an executable section")
        self.assert_reported(analysis, "millicode", "between its entries")
        self.assert_reported(analysis, "thunk", "middle of an import thunk")

    def test_a_guess_that_runs_into_an_invalid_word_is_no_function(self) -> None:
        analysis = self.analyze(f"""
            _start: blr
            li r3,1; .long 0x04000000
            {PROLOGUE}; .long 0x04000000
            number: li r3,1; .long 0x04000000
            .data; .long number
        """)
        self.assertEqual((set(self.by_label(analysis)), analysis.messages), ({"_start"}, ""))

    def test_a_pointer_to_a_prologue_is_more_than_a_guess(self) -> None:
        analysis = self.analyze(f"""
            _start: blr
            callback: {PROLOGUE}
            invalid: .long 0x04000000
            .data; .long callback
        """, status=1)
        self.assert_reported(analysis, "invalid", "not a Xenon instruction")


class Names(Case):
    SOURCE = f"""
        _start: {PROLOGUE}; bl memcpy; {EPILOGUE}
        function memcpy; li r3,1; blr; end_function memcpy
        function update; li r3,2; blr; end_function update
    """

    def test_a_symbol_is_the_name_only_on_request(self) -> None:
        self.program = guest.elf(self.folder, self.SOURCE)
        analysis = Analysis(self.configure('hookable = ["update"]'))
        self.assertEqual(self.by_label(analysis, "name"), {
            "_start": "_xstart", "memcpy": f"sub_{self.program['memcpy']:08X}", "update": "update"})
        self.assertEqual(self.by_label(analysis, "description")["memcpy"], "memcpy")

    def test_a_gnu_map(self) -> None:
        self.program = guest.xex(self.folder, self.SOURCE)
        run("powerpc-linux-gnu-ld", "-n", "-T", guest.SUPPORT / "guest.ld", "-o",
            self.folder / "out", f"-Map={self.folder}/game.map", self.folder / "guest.s.o")
        analysis = Analysis(self.configure('map_file_path = "game.map"'))
        self.assertEqual(self.by_label(analysis, "description"),
                         {"_start": "_start", "memcpy": "memcpy", "update": "update"})

    def test_a_microsoft_map_and_one_of_another_build(self) -> None:
        self.program = guest.xex(self.folder, self.SOURCE)
        for shift, description in ((0, "?Update@Game@@QAAXXZ"), (4, None)):
            (self.folder / "game.map").write_bytes(
                b"\xef\xbb\xbf game\r\n\r\n  Address  Publics by Value  Rva+Base  Lib:Object\r\n"
                b" 0003:00000028  ?Update@Game@@QAAXXZ  %08x f i game.obj\r\n"
                % (self.program["update"] + shift))
            analysis = Analysis(self.configure('map_file_path = "game.map"'))
            self.assertEqual(self.by_label(analysis, "description")["update"], description)
            self.assertEqual("names no function" in analysis.messages, description is None)

    def test_imports_have_names_of_their_own(self) -> None:
        self.program = guest.xex(
            self.folder, f"_start: {PROLOGUE}; bl one; bl two; bl odd; {EPILOGUE}",
            imports=["one=xboxkrnl.exe:3", "two=xboxkrnl.exe:3", "odd=my-game.xex:7"])
        names = self.by_label(Analysis(self.program.path), "name")
        self.assertEqual(len(set(names.values())), 4)
        self.assertIn("__imp__DbgPrint", (names["one"], names["two"]))
        self.assertEqual(names["odd"], "__imp__my_game_7")


class Scale(Case):
    """Anything quadratic or recursive would not get through these."""

    def test_a_deep_chain_of_calls(self) -> None:
        depth = at_scale(100000)
        analysis = self.analyze(
            f"_start: .rept {depth}; {PROLOGUE}; bl 1f; {EPILOGUE}; 1:; .endr; blr")
        self.assertEqual(len(analysis.functions), depth + 1)
        self.assertFalse(analysis.functions[self.program["_start"]]["never_returns"])

    def test_one_function_with_many_switches(self) -> None:
        analysis = self.analyze(f"""
            _start: .rept {at_scale(20000)}
                cmplwi r3,1; bgt 3f; {address_of("r12", "1f")}; slwi r0,r3,2; lwzx r0,r12,r0
                mtctr r0; bctr; 1: .long 2f, 3f; 2: addi r4,r4,1; 3:
            .endr; blr""")
        self.assertEqual((len(analysis.functions), len(analysis.tables)), (1, at_scale(20000)))

    def test_one_function_with_many_branches_that_may_lead_anywhere(self) -> None:
        analysis = self.analyze(f"""
            _start: {PROLOGUE}
            .rept {at_scale(20000)}; beq 1f; xor r3,r3,r4; mtctr r3; bctr; 1:; .endr
            {EPILOGUE}""")
        self.assertEqual((len(analysis.functions), len(analysis.branches)), (1, at_scale(20000)))

    def test_many_functions_that_share_one_long_body(self) -> None:
        analysis = self.analyze("""
            _start: nop; body: .rept 30000; addi r3,r3,1; .endr; blr
            .set offset, 0
            .rept 30000; li r3,0; b body + offset; .set offset, offset + 4; .endr""")
        self.assertGreater(len(analysis.functions), 30000)
