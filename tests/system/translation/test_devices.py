"""Which loads and stores reach a device, and the handlers that host code gives them."""
import json

from support import guest
from support.harness import TestCase, run, xenolith
from support.running import configure, run_guest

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

DRIVER = """
_start:  mflr r12; stw r12,-8(r1); stwu r1,-96(r1)
         lis r9,0x7FC8; li r3,5
proven:  stw r3,0x714(r9)
         lis r9,0x7FEA
         addi r5,r1,80; vaddfp v1,v1,v1; stvx v1,0,r5
narrow:  lhz r4,2(r9)
wide:    std r4,8(r9)
         mr r3,r9; bl poke
         lis r3,cell@ha; addi r3,r3,cell@l; bl poke
         lis r3,0x7FC8
         bl peek
         lis r9,cell@ha; lwz r4,cell@l(r9); add r3,r3,r4
         stw r3,80(r1); eieio
         addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr
poke:    li r4,30
fenced:  stw r4,0(r3); eieio
         blr
peek:
read:    lwz r3,4(r3)
         blr
service: stwu r1,-96(r1); addi r3,r3,2; addi r1,r1,96; blr
.data
cell:    .long 0, service
"""

HANDLERS = r"""
#include <stdio.h>
#include "xenolith/runtime.h"
static uint64_t load(void *name, uint32_t address, unsigned size)
{
    volatile float tiny = 1e-40f;
    uint32_t argument = tiny * 2 > tiny ? size : 0; /* Though the guest is flushing denormals */
    printf("%s read %X %u\n", (char *)name, address, size);
    return 0x10000 * (size == 2) + xenolith_interrupt(SERVICE, &argument, 1);
}
static void store(void *name, uint32_t address, unsigned size, uint64_t value)
{
    printf("%s write %X %u %u\n", (char *)name, address, size, (unsigned)value);
}
__attribute__((constructor)) static void attach(void)
{
    static const XenolithDevice gpu = {load, store, "gpu"}, apu = {load, store, "apu"};
    xenolith_attach_device(XENOLITH_GPU, &gpu);
    xenolith_attach_device(XENOLITH_APU, &apu);
}
"""


class Handlers(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, DRIVER)
        self.declared = f"mmio.gpu.read = [{self.program['read']}]"
        self.host = self.folder / "host.c"
        self.host.write_text(HANDLERS.replace("SERVICE", str(self.program["service"])))

    def test_each_block_gets_its_accesses(self) -> None:
        for settings in ("", 'sealed = true\nlanguage = "c"'):
            config = configure(self.program.path, f"{settings}\n{self.declared}")
            output = run_guest(config, "--with", self.host, status=36).stdout
            self.assertEqual(output.splitlines(), [
                "gpu write 7FC80714 4 5", "apu read 7FEA0002 2", "apu write 7FEA0008 8 4",
                "apu write 7FEA0000 4 30", "gpu read 7FC80004 4"])

    def test_a_missed_or_unhandled_access_is_reported(self) -> None:
        config = configure(self.program.path, 'language = "c"')
        self.assertRegex(
            run_guest(config, "--with", self.host, status=1).stderr,
            rf"0x7FC80004: a device .*\n.*\[mmio.gpu\].*\n.*0x{self.program['peek']:08X}")
        self.assertIn("0x7FC80714: a device register, which nothing handles",
                      run_guest(config, status=1).stderr)

    def test_the_report_gives_each_reason(self) -> None:
        xenolith("codegen", configure(self.program.path, self.declared))
        report = json.loads((self.folder / "generated/codegen.mmio.json").read_text())
        keys = ("access", "size", "reason", "block", "target")
        self.assertEqual(
            {int(row["address"], 16): tuple(map(row.get, keys)) for row in report["accesses"]}, {
                self.program["proven"]: ("write", 4, "proven", "gpu", "0x7FC80714"),
                self.program["narrow"]: ("read", 2, "proven", "apu", "0x7FEA0002"),
                self.program["wide"]: ("write", 8, "proven", "apu", "0x7FEA0008"),
                self.program["fenced"]: ("write", 4, "eieio", None, None),
                self.program["read"]: ("read", 4, "declared", "gpu", None),
            })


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
