"""A whole game on the runtime: its start-up, its shader compiler, and its `main`."""
import string

from support.harness import CORPUS, SHARED, TestCase, needs_corpus
from support.running import run_guest

HOST = string.Template(r"""
#include <stdio.h>
#include <string.h>

#include "ppc_recomp_shared.h"
#include "xenolith/runtime.h"

static uint32_t text(uint8_t *base, const char *string)
{
    uint32_t address = xenolith_allocate(strlen(string) + 1);
    strcpy((char *)base + address, string);
    return address;
}

static void compile(PPCContext *caller, uint8_t *base, const char *source)
{
    enum { GET_BUFFER_POINTER = 12, NINTH_ARGUMENT = 0x54, TENTH_ARGUMENT = 0x5C };
    uint32_t shader = xenolith_allocate(8), messages = shader + 4;
    PPCContext context = *caller;
    context.r1.u64 -= 256;
    context.r3.u64 = text(base, source);
    context.r4.u64 = strlen(source);
    context.r5.u64 = context.r6.u64 = context.r9.u64 = 0;
    context.r7.u64 = text(base, "main");
    context.r8.u64 = text(base, "ps_3_0");
    context.r10.u64 = shader;
    PPC_STORE_U32(context.r1.u32 + NINTH_ARGUMENT, messages);
    PPC_STORE_U32(context.r1.u32 + TENTH_ARGUMENT, 0);
    $compile(&context, base);
    if (context.r3.s32 >= 0) {
        printf("compiled: %d\n", PPC_LOAD_U32(shader) != 0);
        return;
    }
    uint32_t buffer = PPC_LOAD_U32(messages);
    uint32_t method = PPC_LOAD_U32(PPC_LOAD_U32(buffer) + GET_BUFFER_POINTER);
    printf("refused: %s\n", (char *)base + xenolith_call(caller, method, &buffer, 1));
}

PPC_FUNC_IMPL(__imp__$main);
PPC_FUNC($main)
{
    compile(ctx, base, "float4 main(float4 tint : COLOR) : COLOR { return tint * 2; }");
    compile(ctx, base, "float4 main() : COLOR { return missing; }");
    fflush(stdout);
    __imp__$main(ctx, base);
}
""")


@needs_corpus
class Game(TestCase):
    def test_compiles_shaders_and_stops_at_the_first_graphics_import(self) -> None:
        table = (SHARED / "corpus" / "expected" / "hillclimb-box2d.symbols.tsv").read_text()
        names = {row.split("\t")[1]: f"sub_{row[:8]}" for row in table.splitlines()}
        host = self.folder / "host.c"
        host.write_text(HOST.substitute(main=names["main"], compile=names["D3DXCompileShader"]))
        result = run_guest(CORPUS / "hillclimb-box2d.xex", "--with", host,
                           "--write-folder", self.folder, status=1, CFLAGS="-O0", CXXFLAGS="-O0")
        self.assertRegex(result.stdout, r"compiled: 1\n(?s:.*)refused: .*X3004.*missing")
        self.assertRegex(result.stderr, rf"XGetVideoMode(?s:.*)in {names['main']}")
