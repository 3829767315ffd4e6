"""The guest of our runtime's test of fibers, which switches them with its own code."""
import shutil

from rexglue import sdk
from runtime.test_concurrency import FIBERS, SOURCES
from support import guest
from support.harness import TestCase, xenolith

# The SDK has no command line to choose with, and gives a thread's routine no frame to write to.
START = r"""
static int unused_start(void) __attribute__((unused));
#define _start unused_start
#define __imp_ExLoadedCommandLine unused_command_line
#define ExCreateThread create_thread
#include "main.c"
#undef _start
#undef ExCreateThread
const char *unused_command_line;
Word ExCreateThread();
void enter_thread(void);

Word create_thread(Word *thread, Word size, Word number, Word startup, void (*routine)(void))
{
    return ExCreateThread(thread, size, number, startup, enter_thread, routine, 0);
}

int _start(void)
{
    switch_fibers();
    return 0;
}
"""
ENTER_THREAD = """
.globl enter_thread
enter_thread: stwu r1,-96(r1); mtctr r3; bctrl; trap
"""


class OwnFibers(TestCase):
    def test_they_resume_jump_and_move_between_threads(self) -> None:
        guest.xex(self.folder, guest.JUMPS + (SOURCES / "routines.s").read_text() + ENTER_THREAD,
                  c=START, c_flags=[f"-I{SOURCES}"], name="default")
        manifest = self.folder / "game_manifest.toml"
        manifest.write_text('[project]\nname = "game"\nsealed = true\n'
                            '[entrypoint]\nfile_path = "default.xex"\n')
        shutil.copy(sdk.HERE / "print.cpp", self.folder)
        sdk.write_project(self.folder, "print.cpp")
        xenolith("codegen", manifest)
        program = sdk.build(self.folder, self.folder / "build")
        self.assertEqual(sdk.play(program, self.folder).stdout, FIBERS)
