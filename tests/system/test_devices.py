"""Which loads and stores go through the PPC_MM_* macros."""
import guest
from harness import TestCase, run, xenolith

PROGRAM = """
_start:  lis r9,0x7FC8
         li r3,2
         mtctr r3
loop:    stw r3,0x10(r9)       # through a register that was set in another block
         addi r9,r9,4
         bdnz loop
         lwzx r5,r4,r9         # the constant is the index
         lis r9,0x4000
         stw r5,0(r9)          # the register has another life now
         stw r5,0(r6)
         eieio
read:    lwz r3,4(r6)
         lwz r7,8(r6)
write:   stw r3,12(r6)
         blr
"""

DETAIL = """
#include <stdio.h>
#define PPC_MM_LOAD_U32(address) (printf("load %X\\n", address), (address) & 0xFF)
#define PPC_MM_STORE_U32(address, value) printf("store %X %X\\n", address, value)
"""

HOST = """
#include "ppc_recomp_shared.h"
#include <sys/mman.h>
int main()
{
    static PPCContext context;
    context.r4.u64 = 0x100;
    context.r6.u64 = 0x50000000;
    _xstart(context, (uint8_t *)mmap(0, PPC_MEMORY_SIZE, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}
"""


class Devices(TestCase):
    def generate(self, read: str, write: str, status: int = 0) -> str:
        program = guest.xex(self.folder, PROGRAM)
        config = self.folder / "game.toml"
        config.write_text('[main]\nfile_path = "guest.xex"\nout_directory_path = "generated"\n'
                          f"mmio.gpu.read = [{program[read]}]\n"
                          f"mmio.apu.write = [{program[write]}]\n")
        return xenolith("codegen", config, status=status).stderr

    def test_constants_barriers_and_settings_mark_an_access(self) -> None:
        self.generate("read", "write")
        (self.folder / "ppc_detail.h").write_text(DETAIL)
        (self.folder / "host.cpp").write_text(HOST)
        generated = self.folder / "generated"
        run("clang++-19", "-Wall", "-Werror", "-DPPC_INCLUDE_DETAIL", "-I", self.folder, "-I",
            generated, *generated.glob("*.cpp"), self.folder / "host.cpp", "-o",
            self.folder / "game")
        self.assertEqual(run(self.folder / "game").stdout.splitlines(), [
            "store 7FC80010 2", "store 7FC80014 2", "load 7FC80108", "store 50000000 8",
            "load 50000004", "store 5000000C 4"])

    def test_an_entry_that_names_no_such_access_is_an_error(self) -> None:
        messages = self.generate("write", "_start", status=1)
        self.assertIn("game.toml:4: error: there is no scalar load", messages)
        self.assertIn("game.toml:5: error: there is no scalar store", messages)
