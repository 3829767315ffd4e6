"""A real interpreter, whose errors are longjmps, gives what its native build gives."""
import json
import pathlib
import unittest

from support import guest
from support.harness import TestCase, compile_cached, extended, run
from support.running import configure, run_guest

DUKTAPE = pathlib.Path("/usr/share/duktape")
SOURCES = pathlib.Path(__file__).parent / "duktape"
# The dates and the mathematics that the script does not use.
UNUSED = """acos asin atan atan2 cbrt cos difftime exp gmtime_r localtime_r log log10 log2 mktime
pow sin sqrt strftime strptime tan __isoc99_sscanf""".split()
TRAPS = "".join(f".globl {name}; {name}:\n" for name in UNUSED) + "trap"


@unittest.skipUnless(DUKTAPE.is_dir(), "needs duktape-dev")
@extended
class Duktape(TestCase):
    def test_scripts_that_throw(self) -> None:
        options = [f"-I{DUKTAPE}", f"-DSCRIPT={json.dumps((SOURCES / 'throws.js').read_text())}"]
        native = compile_cached("clang-19", *options, "-c", SOURCES / "main.c",
                                output=self.folder / "native.o")
        run("clang-19", native, "-o", self.folder / "native", "-lm")
        expected = run(self.folder / "native").stdout
        self.assertEqual(expected.count("caught "), 11)

        library = run("powerpc-linux-gnu-gcc", *guest.C_FLAGS, "-S", SOURCES / "console.c",
                      "-o", "-").stdout
        code = compile_cached("powerpc-linux-gnu-gcc", *guest.C_FLAGS, *options, "-O1",
                              "-Dlongjmp=_longjmp", "-c", SOURCES / "main.c",
                              output=self.folder / "main.o")
        program = guest.xex(self.folder, f"{guest.JUMPS}\n{TRAPS}\n{library}", objects=[code])
        for settings in ("sealed = true", ""):
            with self.subTest(settings):
                config = configure(program.path, f'language = "c"\n{settings}')
                self.assertEqual(run_guest(config, CFLAGS="-O0").stdout, expected)
