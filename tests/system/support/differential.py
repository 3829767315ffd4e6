"""Runs one guest program on qemu and through xenolith, and compares the words that it reports.

    program = differential.build(self.folder, c="void test(void) { report(6 * 7); }")
    differential.compare(program)  # Sealed and open; returns [42]

The guest defines `test`, in C or assembly, and calls `report` with a word in r3. It has no imports.
Both sides run the same bytes at the same addresses, but their stacks lie apart.
"""
import pathlib
import struct
import subprocess
from typing import Sequence

from support import guest, qemu, running
from support.harness import BUILD, run
from support.snippets import EPILOGUE, PROLOGUE, SEALED, address_of

BUILDS = {"sealed": SEALED, "open": ""}
COMPILERS = {
    "gcc": ("powerpc-linux-gnu-gcc", *guest.C_FLAGS),
    "clang": ("clang-19", "--target=powerpc-linux-gnu", "-mcpu=7450", "-maltivec", "-ffreestanding",
              "-fno-pie", "-fno-stack-protector", "-fno-asynchronous-unwind-tables"),
}
LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Og", "-Oz")
DECLARATIONS = "void report(unsigned word);\n"

_SUPPORT = f"""
.globl report
_start: {PROLOGUE}; bl test; li r3,0; {EPILOGUE}
report: {PROLOGUE}; mr r4,r3; {address_of("r3", "report_format")}; bl DbgPrint; {EPILOGUE}
.pushsection .rodata; report_format: .asciz "%X\\n"; .balign 4; .popsection
"""
# DbgPrint's thunk becomes a jump to `write`.
_DRIVER = """
.abiversion 2
.section .image,"awx"
image:  .incbin "image.bin", 0, THUNK
        b write
        .incbin "image.bin", THUNK + 4
        .space 0x400000
stack:  .space 0x1000
.text
.globl _start
_start: lis r1,stack@high; ori r1,r1,stack@l; clrldi r1,r1,32; rlwinm r1,r1,0,0,27
        bl image + ENTRY
        li r0,1; sc
write:  stw r4,-8(r1); li r0,4; li r3,1; addi r4,r1,-8; clrldi r4,r4,32; li r5,4; sc; blr
"""


def compile_c(output: pathlib.Path, source: str, compiler: str, *flags: str) -> pathlib.Path:
    """Makes an object file for `build`, with one of COMPILERS."""
    run(*COMPILERS[compiler], *flags, "-w", "-xc", "-c", "-", "-o", output,
        input=DECLARATIONS + source)
    return output


def build(
    folder: pathlib.Path, assembly: str = "", *, c: str = "", objects: Sequence[pathlib.Path] = (),
    options: Sequence[str] = (),
) -> guest.Program:
    return guest.xex(folder, _SUPPORT + assembly, c=c and DECLARATIONS + c, objects=objects,
                     options=options)


def on_qemu(program: guest.Program) -> list[int]:
    folder = program.path.parent
    run("powerpc-linux-gnu-objcopy", "-Obinary", "--set-section-flags=.bss=alloc,load,contents",
        program.path.with_suffix(".elf"), folder / "image.bin")
    run("powerpc-linux-gnu-as", "-a64", "-mcell", "-mregnames", "-odriver.o",
        f"--defsym=THUNK={program['DbgPrint'] - qemu.CODE}",
        f"--defsym=ENTRY={program['_start'] - qemu.CODE}", input=_DRIVER, cwd=folder)
    (folder / "driver.ld").write_text(
        f"SECTIONS {{ .text {guest.BASE} : {{ *(.text) }} .image {qemu.CODE} : {{ *(.image) }} }}")
    run("powerpc-linux-gnu-ld", "-melf64ppc", "-Tdriver.ld", "-odriver", "driver.o", cwd=folder)
    stop, data = qemu.run_in_32_bit_mode(folder / "driver", b"")
    words = [word for word, in struct.iter_unpack(">I", data)]
    assert stop.startswith("W00"), f"qemu stopped with {stop} after {len(words)} words"
    return words


def on_xenolith(program: guest.Program, settings: str, level: str = "-O1") -> tuple[list[int], str]:
    """The words, and what went wrong if the program did not end well. `level` is the host's."""
    config = running.configure(program.path, f'language = "c"\n{settings}')
    result = subprocess.run(
        [BUILD / "xenolith", "run", config], capture_output=True, text=True, timeout=3000,
        env=running.guest_environment() | {"CFLAGS": level})
    stop = f"status {result.returncode}: {result.stderr[-2000:]}" if result.returncode else ""
    return [int(line, 16) for line in result.stdout.split()], stop


def compare(
    program: guest.Program, builds: dict[str, str] = BUILDS, level: str = "-O1"
) -> list[int]:
    """Fails the test unless each build reports what qemu does, and returns that."""
    expected = on_qemu(program)
    assert expected, "the program reports nothing"
    for name, settings in builds.items():
        found, stop = on_xenolith(program, settings, level)
        if found != expected or stop:
            index = next((i for i, pair in enumerate(zip(found, expected)) if pair[0] != pair[1]),
                         min(len(found), len(expected)))
            ours, theirs = (" ".join(f"{word:X}" for word in words[max(index - 2, 0):index + 2])
                            for words in (found, expected))
            raise AssertionError(f"{name}: around word {index}, [{ours}], not [{theirs}]; {stop}")
    return expected
