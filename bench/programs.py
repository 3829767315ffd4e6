"""Builds the workloads in programs/: as a XEX, natively, and through XenonRecomp."""
import dataclasses
import json
import pathlib
import re
import shutil

from build import DRIVERS
from settings import RIVAL_FLAGS
from toolchain import Failure, Toolchain, digest, run
from workloads import TRAINING_INPUTS, Workload

PROGRAMS = DRIVERS.parent / "programs"
LIBRARY = PROGRAMS / "library.c"
LINKER_SCRIPT = DRIVERS.parents[1] / "tools" / "xexpack" / "guest" / "guest.ld"
DUKTAPE = pathlib.Path("/usr/share/duktape")
C_OPTIONS = ["-std=gnu17", "-fno-math-errno"]
CASE_REGISTER = 12
RIVAL_SECONDS = 60  # It loops for ever on some inputs
# docs/internals/benchmark.md says how these bring GCC's code close to the console's convention.
GUEST_OPTIONS = [
    *C_OPTIONS, "-O2", "-DNDEBUG", "-mcpu=cell", "-mno-powerpc64", "-maltivec", "-mabi=altivec",
    "-mno-vrsave", "-msdata=none", "-mmultiple", f"-ffixed-r{CASE_REGISTER}", "-fno-ipa-ra",
    "-fno-shrink-wrap-separate", "-fno-tree-vectorize", "-fno-reorder-functions", "-fno-pie",
    "-ffixed-lr", "-fno-align-functions", "-fno-stack-protector", "-fno-asynchronous-unwind-tables",
]
FUNCTION_END = re.compile(r"\t\.size\t([\w.]+),\.-\1\n")
PDATA_RECORD = r"""\g<0>.Lend_\1:
    .pushsection .pdata, "a"
    .long \1, (1 << 30) + ((.Lend_\1 - \1) << 6)
    .popsection
"""
SAME_BLOCK = r"(?:\t(?!b).*\n)*?"
# The load of a jump table's entry, whose target is then the entry plus the table's address.
TABLE_LOAD = re.compile(
    rf"\tlwzx? (?P<entry>\d+),(\d+)[,(](?!1\))(\d+)\)?\n(?={SAME_BLOCK}"
    rf"\tadd (?P<target>\d+),(?:(?P=entry),(\d+)|(\d+),(?P=entry))\n{SAME_BLOCK}"
    rf"\tmtctr (?P=target)\n{SAME_BLOCK}\tbctr\n)"
)
SAVING_FUNCTION = re.compile(r"(?s)\tstmw (?P<first>\d+),(?P<offset>\d+)\(1\)\n.*?\t\.size\t")


def cross(tool: str, *arguments: object) -> str:
    return run(f"powerpc-linux-gnu-{tool}", *arguments)


def keep_case_number(load: "re.Match[str]") -> str:
    """XenonRecomp needs the number of the case in a register at the jump. GCC overwrites it."""
    table = load[5] or load[6]
    if "lwzx" in load[0]:
        offset = load[3] if load[2] == table else load[2]
        return f"\tsrwi {CASE_REGISTER},{offset},2\n{load[0]}"
    # The entry's address was worked out ahead of a loop.
    return (f"\tsubf {CASE_REGISTER},{table},{load[3]}\n"
            f"\tsrwi {CASE_REGISTER},{CASE_REGISTER},2\n{load[0]}")


def gather_restores(function: "re.Match[str]") -> str:
    """GCC saves with stmw but mostly restores word by word, which XenonRecomp could not drop."""
    first, offset = int(function["first"]), int(function["offset"])
    words = "|".join(f"{first + index},{offset + 4 * index}" for index in range(32 - first))
    restore = rf"\tlwz (?:{words})\(1\)\n"
    all_but_last = re.sub(rf"{restore}(?={SAME_BLOCK}{restore})", "", function[0])
    return re.sub(restore, f"\tlmw {first},{offset}(1)\n", all_but_last)


def compile_for_console(source: pathlib.Path, cache: pathlib.Path, *options: str) -> str:
    command = [*GUEST_OPTIONS, *options, f"-I{DUKTAPE}"]
    parts = [*command, cross("gcc", *command, "-E", "-P", source)]
    compiled = cache / f"{digest(part.encode() for part in parts)}.s"
    if not compiled.exists():
        cache.mkdir(parents=True, exist_ok=True)
        compiled.write_text(cross("gcc", *command, "-S", source, "-o", "-"))
    assembly = FUNCTION_END.sub(PDATA_RECORD, compiled.read_text())
    return SAVING_FUNCTION.sub(gather_restores, TABLE_LOAD.sub(keep_case_number, assembly))


def build_xex(
    workload: Workload, xex: pathlib.Path, packer: pathlib.Path, cache: pathlib.Path
) -> dict[str, int]:
    """Returns the address of each symbol."""
    xex.parent.mkdir(parents=True, exist_ok=True)
    code, elf = xex.with_suffix(".o"), xex.with_suffix(".elf")
    parts = {
        xex.with_suffix(".main.s"): compile_for_console(PROGRAMS / f"{workload.name}.c", cache),
        xex.with_suffix(".libc.s"): compile_for_console(LIBRARY, cache, "-ffreestanding"),
    }
    for path, assembly in parts.items():
        path.write_text(assembly)
    cross("gcc", "-r", "-Wa,-mcell,-maltivec", "-o", code, *parts, "-lgcc")
    lacking = cross("nm", "--undefined-only", "--format=just-symbols", code).split()
    cross("ld", "-n", "-T", LINKER_SCRIPT, "--entry=abort", "-o", elf, code,
          *(f"--defsym={name}=abort" for name in lacking if name != "_GLOBAL_OFFSET_TABLE_"))
    run(packer, elf, "-o", xex, "--key=none", "--storage=basic")
    rows = (line.split() for line in cross("nm", "--defined-only", elf).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def build_native(workload: Workload, folder: pathlib.Path, toolchain: Toolchain) -> pathlib.Path:
    folder.mkdir(parents=True, exist_ok=True)
    as_c = dataclasses.replace(toolchain, options=[*toolchain.options, "-xc", *C_OPTIONS])
    objects = as_c.compile([PROGRAMS / f"{workload.name}.c"], [PROGRAMS, DUKTAPE])
    objects += toolchain.compile([DRIVERS / "program_native.cpp"], [DRIVERS])
    # Duktape's table of built-in functions still names those that are left out.
    lacking = run("nm", "--undefined-only", "--format=just-symbols", objects[0]).split()
    run(*toolchain.link_command(objects, folder / workload.name),
        *(f"-Wl,--defsym={name}=bench_import_called" for name in lacking if "duk_" in name),
        *toolchain.compile([DRIVERS / "imports.cpp"], []))
    return folder / workload.name


def input_files(
    workload: Workload, folder: pathlib.Path, toolchain: Toolchain, is_training: bool = False
) -> list[pathlib.Path]:
    """None, or the one that the workload reads."""
    if not workload.input:
        return []
    if not workload.input.startswith("picture."):
        return [PROGRAMS / (TRAINING_INPUTS[workload.input] if is_training else workload.input)]
    painter = folder / f"paint-{workload.name}"
    run(*toolchain.link_command(toolchain.compile([DRIVERS / "picture.cpp"], []), painter))
    picture = folder / f"{'training-' * is_training}{workload.input}"
    run(painter, picture, *["other"] * is_training)
    return [picture]


def rival_config(xex: pathlib.Path, tool: pathlib.Path) -> tuple[str, str]:
    """The configuration and the switch tables, with all that our own analysis finds."""
    analysis = json.loads(run(tool, "analyze", xex, "--json"))
    functions = "".join(
        f"    {{ address = {function['address']:#x}, size = {function['size']:#x} }},\n"
        for function in analysis["functions"]
    )
    config = (
        f'[main]\nfile_path = "{xex.name}"\nout_directory_path = "."\n'
        'switch_table_file_path = "switch_tables.toml"\n'
        f"{RIVAL_FLAGS}functions = [\n{functions}]\n"
        "invalid_instructions = [{ data = 0, size = 4 }, { data = 0x60000000, size = 4 }]\n"
    )
    return config, "".join(
        f"[[switch]]\nbase = {table['address']:#x}\nr = {CASE_REGISTER}\n"
        f"labels = {table['targets']}\n"
        for table in analysis["jump_tables"]
    )


def run_rival(
    xex: pathlib.Path, folder: pathlib.Path, tool: pathlib.Path, rival: pathlib.Path,
    context_header: pathlib.Path,
) -> pathlib.Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    shutil.copy(xex, folder)
    config, switch_tables = rival_config(xex, tool)
    (folder / "config.toml").write_text(config)
    (folder / "switch_tables.toml").write_text(switch_tables)
    log = run("timeout", RIVAL_SECONDS, rival, folder / "config.toml", context_header)
    # It drops what it cannot translate, and still succeeds.
    lacking = sorted(set(re.findall(r"Unrecognized instruction at \w+: (\S+)", log)))
    if lacking:
        raise Failure(f"{xex.name}: add these instructions to {rival}: {' '.join(lacking)}")
    return folder
