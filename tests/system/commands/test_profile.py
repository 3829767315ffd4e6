"""Recording, merging and using a profile. The expected counts follow from the guest's text."""
import os
import pathlib
import re
import subprocess
import time

from rexglue import sdk
from support import guest
from support.harness import BUILD, TestCase, extended, run, xenolith
from support.running import configure, guest_environment, only_native, run_guest

# Of 1000 calls, 750 go to add_one and 250 through a tail call to add_two, so the status is 226.
COUNTED = """
function _start
        mflr r12; stw r12,-8(r1); stwu r1,-96(r1)
        li r3,0; li r31,0
again:  rlwinm r4,r31,2,28,29; lis r5,methods@ha; addi r5,r5,methods@l; lwzx r4,r5,r4; mtctr r4
call:   bctrl
        cmpwi r3,0
rare:   bge goes_on
        bl unseen
goes_on: addi r31,r31,1; cmpwi r31,1000
repeat: blt again
        clrlwi r3,r3,24
        {ending}
        addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr
end_function _start
function add_one; addi r3,r3,1; blr; end_function add_one
function forward; lis r4,other@ha; lwz r4,other@l(r4); mtctr r4
tail:   bctr
end_function forward
function add_two; addi r3,r3,2; blr; end_function add_two
function unseen; .rept 100; neg r3,r3; .endr; blr; end_function unseen
.data
methods: .long add_one, add_one, add_one, forward
other:  .long add_two
"""
STATUS = 1250 % 256


def expected_lines(program: guest.Program, sessions: int = 1) -> set[str]:
    rows = [("function", "_start", 1), ("function", "add_one", 750), ("function", "forward", 250),
            ("function", "add_two", 250), ("call", "call", 1000), ("call", "tail", 250),
            ("target", "call", "add_one", 750), ("target", "call", "forward", 250),
            ("target", "tail", "add_two", 250), ("branch", "rare", 1000, 0),
            ("branch", "repeat", 999, 1)]
    return {" ".join([kind, *(f"{program[cell]:08X}" if isinstance(cell, str)
                              else str(cell * sessions) for cell in cells)])
            for kind, *cells in rows}


def heading(program: guest.Program) -> str:
    found = re.search(r"Image hash +(\w{16})", xenolith("info", program.path).stdout)
    return f"xenolith-profile 1\nexecutable {found[1]}\n"


def counted_lines(profile: pathlib.Path) -> set[str]:
    return set(profile.read_text().splitlines()[2:]) if profile.exists() else set()


def function_text(source: str, name: str) -> str:
    return re.search(rf"\b{name}\b[^;]*\n{{\n(?s:.*?)\n}}", source)[0]


class WithProgram(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, COUNTED.format(ending=""))
        self.profile = self.folder / "guest.profile"
        self.text = heading(self.program) + "\n".join(sorted(expected_lines(self.program))) + "\n"

    def name(self, symbol: str) -> str:
        return f"sub_{self.program[symbol]:08X}"


class Recording(WithProgram):
    def test_sessions_add_up(self) -> None:
        config = configure(self.program.path, 'sealed = true\nprofile = "guest.profile"')
        for sessions in (1, 2):
            run_guest(config, "--record-profile", status=STATUS)
            self.assertEqual(counted_lines(self.profile), expected_lines(self.program, sessions))
        self.assertTrue(self.profile.read_text().startswith(heading(self.program)))
        run_guest(config, status=STATUS)

        self.profile.write_text(f"{self.text}# The first level\r\n")
        run_guest(config, "--record-profile", status=STATUS)
        self.assertEqual(self.profile.read_text().splitlines()[1], "# The first level")

        other = self.folder / "other.txt"
        other.write_text("notes\n")
        result = run_guest(config, "--record-profile", status=STATUS, XENOLITH_PROFILE=str(other))
        self.assertIn("other.txt: this is no profile", result.stderr)
        self.assertEqual(other.read_text(), "notes\n")

    @only_native
    def test_a_program_that_is_killed_leaves_one(self) -> None:
        program = guest.xex(self.folder, COUNTED.format(ending="b ."))
        command = [BUILD / "xenolith", "run", f"--record-profile={self.profile}", program.path]
        deadline = time.monotonic() + 300
        with subprocess.Popen(command, env=guest_environment()) as process:
            while (counted_lines(self.profile) != expected_lines(program)
                   and process.poll() is None and time.monotonic() < deadline):
                time.sleep(0.05)
            process.kill()
        self.assertEqual(counted_lines(self.profile), expected_lines(program))

    def test_a_program_that_is_stopped_leaves_one(self) -> None:
        program = guest.xex(self.folder, COUNTED.format(ending="bl XamInputGetState"))
        profile = self.folder / 'new "földer"' / "guest.profile"
        if os.environ.get("XENOLITH_PLATFORM"):
            profile = self.folder / "földer" / "guest.profile"
        run_guest(program.path, f"--record-profile={profile}", status=1)
        self.assertLess(expected_lines(program), counted_lines(profile))

    def test_another_thread_may_end_the_program(self) -> None:
        program = guest.xex(self.folder, COUNTED.format(ending="""
            addi r3,r1,80; li r4,0; li r5,0; li r6,0; lis r7,ends@ha; addi r7,r7,ends@l; li r8,0
            li r9,0; bl ExCreateThread; b .
            ends: bl XamLoaderTerminateTitle"""))
        run_guest(program.path, f"--record-profile={self.profile}")
        self.assertLess(expected_lines(program) | {f"call {program['ends']:08X} 1"},
                        counted_lines(self.profile))

    def test_no_other_file_is_recorded_into(self) -> None:
        self.profile.write_text("notes\n")
        self.assertIn("this is no profile", run_guest(
            self.program.path, f"--record-profile={self.profile}", status=1).stderr)


class Using(WithProgram):
    def generate(self, text: str | bytes, settings: str = "", status: int = 0) -> str:
        self.profile.write_bytes(text.encode() if isinstance(text, str) else text)
        config = configure(self.program.path,
                           f'sealed = true\nprofile = "guest.profile"\n{settings}')
        return xenolith("codegen", config, status=status).stderr

    def sources(self) -> dict[str, str]:
        return {path.name: path.read_text()
                for path in (self.folder / "generated").glob("ppc_recomp.*")}

    def test_what_ran_is_put_together_with_weights_and_guesses(self) -> None:
        self.generate(self.text)
        cold, hot = self.sources()["ppc_recomp.0.cpp"], self.sources()["ppc_recomp.1.cpp"]
        self.assertEqual(set(re.findall(r"sub_\w+", cold)), {self.name("unseen")})
        self.assertRegex((self.folder / "generated/sources.cmake").read_text(),
                         r"set\(GENERATED_HOT_SOURCES\s+\S+ppc_recomp.1.cpp\S*\)")
        self.assertEqual(set(re.findall(r"XL_GUESS\(\w+, (\w+)", hot)),
                         set(map(self.name, ["add_one", "forward", "add_two"])))
        self.assertRegex(hot, r"XL_CHANCE\(.*, 100U\)")

    def test_only_a_hot_call_of_a_large_function_is_inlined(self) -> None:
        ran = (f"function {self.program['unseen']:08X} {{0}}\n"
               f"call {self.program['rare'] + 4:08X} {{0}}\n")
        for count, is_called in (1, True), (1000, False):
            self.generate(self.text + ran.format(count))
            caller = function_text("".join(self.sources().values()), "_xstart")
            self.assertEqual(f"{self.name('unseen')}(" in caller, is_called)

    def test_what_never_ran_is_translated_as_without_it(self) -> None:
        name = f"direct_{self.name('unseen')}"
        xenolith("codegen", configure(self.program.path, "sealed = true"))
        expected = function_text(self.sources()["ppc_recomp.0.cpp"], name)
        self.assertIn("4 of the 5 functions of guest.xex ran", self.generate(self.text))
        self.assertEqual(function_text(self.sources()["ppc_recomp.0.cpp"], name), expected)

    def test_it_survives_a_new_hook(self) -> None:
        self.generate(self.text, f"""hookable = ["{self.name('add_one')}"]
            midasm_hook = [{{ name = "Watch", address = {self.program["again"]} }}]""")
        hot = self.sources()["ppc_recomp.1.cpp"]
        self.assertIn("Watch(", hot)
        self.assertEqual(set(re.findall(r"XL_GUESS\(\w+, (\w+)", hot)),
                         set(map(self.name, ["add_one", "forward", "add_two"])))

    def test_a_fixed_number_of_files_stays(self) -> None:
        for count in (1, 2, 5):
            self.generate(self.text, f"file_count = {count}")
            self.assertEqual(len(self.sources()), count)

    def test_only_a_change_of_it_makes_the_output_stale(self) -> None:
        self.generate(self.text)
        before = self.sources()
        self.assertIn("up to date", self.generate(self.text))
        self.assertIn("guest.profile", (self.folder / "generated/codegen.d").read_text())
        self.generate(self.text.replace(" 999 1", " 500 500"))
        self.assertEqual([name for name, text in self.sources().items() if text != before[name]],
                         ["ppc_recomp.1.cpp"])

    def test_it_may_be_saved_by_an_editor(self) -> None:
        self.generate(self.text)
        expected = self.sources()
        self.generate("\ufeff# Level 1\r\n" + self.text.lower().replace("\n", " \r\n\r\n").strip())
        self.assertEqual(self.sources(), expected)
        self.assertIn("UTF-16", self.generate(self.text.encode("utf-16"), status=1))

    def test_mistakes_are_located(self) -> None:
        start = heading(self.program)
        for text, message in [
            ("function 82010000 1\n", ":1: error: this is no profile"),
            ("xenolith-profile 2\n", ":1: error: a newer xenolith"),
            ("xenolith-profile 1\ncall 82010000 1\n", ":2: error: no line before this one says"),
            (start + "branch 82010000 1\n", ":3: error: a count is missing"),
            (start + "call 82010000 -1\n", ":3: error: a count is missing"),
            (start + "call 8201 1\n", ":3: error: an address has eight"),
            (start + "call 82010000 1 2\n", ":3: error: the line goes on"),
            (start + "<<<<<<< HEAD\n", "keep both sides of the conflict"),
        ]:
            self.assertIn(message, self.generate(text, status=1))
        self.profile.unlink()
        self.assertRegex(xenolith("codegen", self.folder / "guest.toml", status=1).stderr,
                         r"guest.toml:5: error: the profile \S+ does not exist")

    def test_it_is_refused_for_another_executable(self) -> None:
        self.program = guest.xex(self.folder, COUNTED.format(ending="nop"))
        self.assertIn("recorded with another executable", self.generate(self.text, status=1))

    def test_a_guess_gives_way_to_the_table(self) -> None:
        self.profile.write_text(self.text)
        source = self.folder / "hook.c"
        source.write_text(f"""#include "ppc_recomp_shared.h"
            static PPC_FUNC(add_five) {{ ctx->r3.u64 += 5; }}
            PPC_FUNC_IMPL(__imp___xstart);
            PPC_FUNC(_xstart) {{
                PPC_LOOKUP_FUNC(base, {self.program["add_one"]}U) = add_five;
                PPC_LOOKUP_FUNC(base, {self.program["add_two"]}U) = add_five;
                __imp___xstart(ctx, base);
            }}""")
        run_guest(self.program.path, "--profile", self.profile, "--with", source, status=5000 % 256)

    def test_false_counts_change_no_result(self) -> None:
        places = range(self.program["_start"], self.program["unseen"] + 8, 4)
        targets = [self.program[name] for name in ("add_two", "_start", "again", "methods")]
        self.profile.write_text(heading(self.program) + "".join(
            f"function {place:08X} {10 ** 30}\nbranch {place:08X} 0 {place}\n"
            f"call {place:08X} {place}\n"
            + "".join(f"target {place:08X} {target:08X} {place >> rank}\n"
                      for rank, target in enumerate(targets))
            for place in places))
        run_guest(self.program.path, "--profile", self.profile, status=STATUS)

    @only_native
    def test_verify_takes_it(self) -> None:
        self.profile.write_text(self.text)
        xenolith("verify", self.program.path, "--profile", self.profile, self.name("_start"),
                 "--states=4", env=guest_environment())


@extended
class OnTheSdk(WithProgram):
    """The guide's test does the same on our own runtime."""

    def play(self, preset: str) -> None:
        for arguments in [f"--preset={preset}"], ["--build", f"--preset={preset}", "--parallel=2"]:
            run("cmake", *arguments, cwd=self.folder, env=sdk.environment())
        run(self.folder / f"build/{preset}/game", status=STATUS, env=sdk.environment())

    def test_a_new_project_records_one_and_uses_it(self) -> None:
        xenolith("init", "--project-name=game", "--xex-path=guest.xex", "--runtime=rexglue",
                 cwd=self.folder, env=sdk.environment())
        self.play("profile")
        self.assertEqual(expected_lines(self.program), counted_lines(self.folder / "game.profile"))
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text(manifest.read_text().replace("# profile", "profile"))
        self.play("release")
        hot = self.folder / "generated/guest/game_recomp.1.cpp"
        self.assertIn("XL_LEADS_TO", hot.read_text())


class Merging(WithProgram):
    def test_counts_add_up(self) -> None:
        second = self.folder / "second.profile"
        self.profile.write_text(self.text)
        second.write_text(self.text * 2)
        xenolith("merge-profiles", self.profile, second, "-o", self.profile)
        self.assertEqual(counted_lines(self.profile), expected_lines(self.program, 3))

    def test_comments_are_kept(self) -> None:
        self.profile.write_text(f"# Menus\n{self.text.rstrip()} # and a race")
        xenolith("merge-profiles", self.profile, "-o", self.profile)
        self.assertEqual(self.profile.read_text().splitlines()[1:3], ["# Menus", "# and a race"])

    def test_nothing_is_lost_or_mixed(self) -> None:
        other = self.folder / "other.profile"
        self.profile.write_text(self.text)
        other.write_text("xenolith-profile 1\nexecutable 0123456789abcdef\ncall 82010000 1\n")
        for arguments, message in [([self.profile, other], "another executable"),
                                   ([other], "none of the profiles")]:
            result = xenolith("merge-profiles", *arguments, "-o", self.profile, status=1)
            self.assertIn(message, result.stderr)
            self.assertEqual(self.profile.read_text(), self.text)
