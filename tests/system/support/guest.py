"""Builds guest programs for tests, from assembly or C text.

    program = guest.xex(self.folder, '''
        _start: bl DbgBreakPoint
                blr
    ''')
    xenolith("analyze", program.path)
    program["_start"]  # 0x82010000

Code starts 64 KiB above the base, in the order given: assembly, then C. The entry point is
`_start`, or else the first instruction. Assembly may use register names, the 64-bit, AltiVec and
Cell instructions, and the macros of tools/xexpack/guest/xex.inc, which make .pdata records.
A section named .tls is the thread-local data.

C is compiled by GCC for the 32-bit System V convention. That agrees with the console's on the
first eight integer arguments and on results, but not on stack arguments or variadic floats.

In a XEX, what the source leaves undefined is imported: NAME is a function's thunk, and
`__imp_NAME` is the slot that holds the address of a function or a variable.
"""
import dataclasses
import functools
import pathlib
from typing import Mapping, Sequence

from support.harness import BUILD, ROOT, run

BASE = 0x82000000
SUPPORT = ROOT / "tools" / "xexpack" / "guest"
C_FLAGS = (
    "-O2", "-mcpu=cell", "-mno-powerpc64", "-maltivec", "-mabi=altivec", "-msdata=none",
    "-ffreestanding", "-fno-pie", "-fno-stack-protector", "-fno-asynchronous-unwind-tables",
    "-fno-math-errno",
)
# _setjmp and _longjmp, for a buffer of 304 bytes.
JUMPS = r"""
.macro each_preserved operation, prefix, offset, buffer
.irp number,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \operation \prefix\number,\offset+8*(\number-14)(\buffer)
.endr
.endm
.globl _setjmp, _longjmp
_setjmp:
    mflr r0; mfcr r5; stw r1,0(r3); stw r0,4(r3); stw r5,8(r3)
    each_preserved stw, r, 16, r3
    each_preserved stfd, f, 160, r3
    li r3,0; blr
_longjmp:
    lwz r1,0(r3); lwz r0,4(r3); lwz r5,8(r3); mtlr r0; mtcr r5
    each_preserved lwz, r, 16, r3
    each_preserved lfd, f, 160, r3
    mr r3,r4; blr
"""


@dataclasses.dataclass(frozen=True)
class Program:
    path: pathlib.Path
    symbols: Mapping[str, int]  # Local labels too. A XEX does not contain them.

    def __getitem__(self, symbol: str) -> int:
        return self.symbols[symbol]


def _tool(name: str, *arguments: object, source: str = "") -> str:
    return run(f"powerpc-linux-gnu-{name}", *arguments, input=source).stdout


@functools.lru_cache(maxsize=None)
def _libgcc() -> str:
    return _tool("gcc", "-print-libgcc-file-name").strip()


def _assemble(source: str, output: pathlib.Path) -> pathlib.Path:
    _tool("as", "-a32", "-mcell", "-maltivec", "-mregnames", "-o", output, SUPPORT / "xex.inc",
          "-", source=f".text\n{source}\n")
    return output


def _compile(
    stem: pathlib.Path, assembly: str, c: str, c_flags: Sequence[str],
    objects: Sequence[pathlib.Path] = (),
) -> pathlib.Path:
    """Returns one object file with all of the program."""
    assembled = _assemble(assembly, pathlib.Path(f"{stem}.s.o"))
    if c:
        objects = [pathlib.Path(f"{stem}.c.o"), *objects]
        _tool("gcc", *C_FLAGS, *c_flags, "-Wa,-mregnames", "-xc", "-c", "-", "-o", objects[0],
              source=c)
    if not objects:
        return assembled
    _tool("ld", "-r", "-o", f"{stem}.o", assembled, *objects, _libgcc())
    return pathlib.Path(f"{stem}.o")


def _nm(path: pathlib.Path, *options: str) -> str:
    """Unless it is told the format, nm loads every linker plugin, which takes ten times as long."""
    bits = 32 * path.read_bytes()[4]
    return _tool("nm", f"--target=elf{bits}-powerpc", *options, path)


def symbols(path: pathlib.Path) -> dict[str, int]:
    rows = (line.split(maxsplit=2) for line in _nm(path, "--defined-only").splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def _link(path: pathlib.Path, objects: Sequence[pathlib.Path], base: int, *options: str) -> Program:
    _tool("ld", "-n", "-T", SUPPORT / "guest.ld", f"-Ttext={base + 0x10000:#x}", *options,
          "-o", path, *objects)
    return Program(path, symbols(path))


def _import_stubs(code: pathlib.Path, output: pathlib.Path) -> pathlib.Path:
    undefined = _nm(code, "--undefined-only", "--format=just-symbols").split()
    functions = {name for name in undefined if not name.startswith("__imp_")}
    variables = {name.removeprefix("__imp_") for name in undefined} - functions
    lines = [f"import {name}" for name in sorted(functions)]
    lines += [f"import_variable {name}" for name in sorted(variables)]
    return _assemble("\n".join(lines), output)


def _with_entry(assembly: str, entry: str) -> str:
    """The linker finds only a global entry point."""
    return assembly if entry == "0" else f"{assembly}\n.ifdef {entry}\n.globl {entry}\n.endif"


def elf(
    folder: pathlib.Path, assembly: str = "", *, c: str = "", c_flags: Sequence[str] = (),
    name: str = "guest", base: int = BASE, entry: str = "_start", strip: bool = False,
) -> Program:
    """Builds NAME.elf in the folder. With `strip` the file has no symbols, but the result does."""
    code = _compile(folder / name, _with_entry(assembly, entry), c, c_flags)
    program = _link(folder / f"{name}.elf", [code], base, f"--entry={entry}")
    if strip:
        _tool("strip", program.path)
    return program


def xex(
    folder: pathlib.Path, assembly: str = "", *, c: str = "", c_flags: Sequence[str] = (),
    name: str = "guest", base: int = BASE, entry: str = "_start", key: str = "none",
    storage: str = "basic", dll: bool = False, imports: Sequence[str] = (),
    exports: Sequence[str] = (), options: Sequence[str] = (), objects: Sequence[pathlib.Path] = (),
) -> Program:
    """Builds NAME.xex in the folder, and leaves NAME.elf beside it.

    `imports` are "SYMBOL=LIBRARY:ORDINAL", for what no system library exports by that name.
    `exports` are "SYMBOL" or "SYMBOL=ORDINAL". `options` are any others of `xexpack --help`.
    `entry="0"` leaves the entry point out. `objects` are linked in after the sources.
    """
    code = _compile(folder / name, _with_entry(assembly, entry), c, c_flags, objects)
    stubs = _import_stubs(code, folder / f"{name}.imports.o")
    linked = _link(folder / f"{name}.elf", [code, stubs], base, f"--entry={entry}")
    path = pack(
        linked.path, folder / f"{name}.xex", f"--key={key}", f"--storage={storage}", *options,
        *["--dll"] * dll, *(f"--import={binding}" for binding in imports),
        *(f"--export={binding}" for binding in exports),
    )
    return Program(path, linked.symbols)


def pack(source: pathlib.Path, output: pathlib.Path, *options: object) -> pathlib.Path:
    run(BUILD / "xexpack", source, "-o", output, *options)
    return output
