"""Builds a workload's driver, natively or against a folder of recompiled sources."""
import pathlib
import re
import shutil
import subprocess

from toolchain import Failure, Toolchain, run
from trimming import MAPPING_ROW, mapping_of
from workloads import WORKLOADS, Workload

DRIVERS = pathlib.Path(__file__).resolve().parent / "drivers"
DEFINITION = re.compile(r"^(?!static|XL_INLINE)[A-Za-z_].*[^;:\n]$|^const .* =", re.MULTILINE)
UNDEFINED = re.compile(r"undefined (?:reference to|(?:hidden )?symbol:?) [`']?(?:direct::)?(\w+)")
ABSENT = re.compile(r"__imp__|^(?:_Z(?:N6direct)?\d+)?sub_")
INCLUDE = re.compile(r'#include\s*[<"]([^>"]+)')


def read_symbols(path: pathlib.Path) -> dict[str, int]:
    """Each line is a hexadecimal address, a tab and a name."""
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {name: int(address, 16) for address, name in rows}


def function_name(address: int) -> str:
    return f"sub_{address:08X}"


def overridden_functions(program: str, symbols: dict[str, int]) -> list[str]:
    """By any workload of the program."""
    return sorted({
        function_name(symbols[row.symbols[name]])
        for row in WORKLOADS if row.program == program
        for name in row.overrides
    })


def plain_name(symbol: str) -> str:
    """Without C++ mangling, and the same for a function and its body."""
    mangled = re.match(r"_Z(?:N6direct)?(\d+)(.*)", symbol)
    name = mangled[2][: int(mangled[1])] if mangled else symbol
    return name.removeprefix("__imp__").removeprefix("direct_")


def write_driver_inputs(
    workload: Workload, symbols: dict[str, int], generated: pathlib.Path, folder: pathlib.Path
) -> pathlib.Path:
    """Writes symbols.h, and returns a function mapping cut down to what the workload calls."""
    addresses = {name: symbols[symbol] for name, symbol in workload.symbols.items()}
    (folder / "symbols.h").write_text("".join(
        f"#define GUEST_{name} {address:#x}U\n#define HOST_{name} {function_name(address)}\n"
        for name, address in addresses.items()
    ))
    targets = [symbols[name] for name in workload.indirect_targets or ()]
    span = range(min(targets), max(targets) + 1) if targets else range(0)

    def keep_if_called(row: "re.Match[str]") -> str:
        address = int(row[1], 16)
        anywhere = workload.whole_program or workload.from_source
        called = anywhere or address in span or address in addresses.values()
        return row[0] if called else ""

    whole = mapping_of(generated)
    mapping = folder / whole.name
    mapping.write_text(MAPPING_ROW.sub(keep_if_called, whole.read_text()))
    return mapping


def index_definitions(generated: pathlib.Path) -> dict[str, list[pathlib.Path]]:
    """The files that may define each name."""
    files: dict[str, list[pathlib.Path]] = {}
    for path in sorted(generated.glob("*_recomp.*.cpp")):
        for name in set(re.findall(r"\w+", " ".join(DEFINITION.findall(path.read_text())))):
            files.setdefault(plain_name(name), []).append(path)
    return files


def build_recompiled(
    workload: Workload, symbols: dict[str, int], generated: pathlib.Path, folder: pathlib.Path,
    toolchain: Toolchain,
) -> pathlib.Path:
    """Compiles only the files that the linker turns out to need."""
    folder.mkdir(parents=True, exist_ok=True)
    mapping = write_driver_inputs(workload, symbols, generated, folder)
    driver = DRIVERS / f"{workload.driver}_guest.cpp"
    objects = toolchain.compile([driver], [generated, folder, DRIVERS])
    support = [*generated.glob("*_support.cpp"), *generated.glob("profile_recorder.cpp")]
    objects += toolchain.compile([mapping, *support], [generated])
    definitions = index_definitions(generated)
    compiled: set[pathlib.Path] = set()
    program = folder / workload.name
    while True:
        command = toolchain.link_command(objects, program)
        errors = subprocess.run(command, capture_output=True, text=True).stderr
        missing = sorted(set(UNDEFINED.findall(errors)))
        needed = {path for name in missing for path in definitions.get(plain_name(name), [])}
        if needed <= compiled:
            break
        objects += toolchain.compile(sorted(needed - compiled), [generated])
        compiled |= needed
    # XenonRecomp leaves imports to the host. No workload may call one, or what was trimmed.
    absent = [name for name in missing if ABSENT.search(name)]
    run(*command, *(f"-Wl,--defsym={name}=bench_import_called" for name in absent),
        *toolchain.compile([DRIVERS / "imports.cpp"], []))
    return program


def link_headers(library: pathlib.Path, folder: pathlib.Path) -> None:
    """Sources written on Windows spell their includes in any case, and expect the console's."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name in ("stdafx.h", "xtl.h"):
        (folder / name).symlink_to(DRIVERS / "console_prelude.h")
    files = {
        f"{library.name}/{path.relative_to(library)}".lower(): path
        for path in library.rglob("*") if path.is_file()
    }
    for path in files.values():
        for name in INCLUDE.findall(path.read_text(errors="replace")):
            link = folder / name
            if name.lower() in files and not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(files[name.lower()])


def native_driver(workload: Workload) -> pathlib.Path:
    return DRIVERS / f"{workload.driver}_native.cpp"


def build_native(
    workload: Workload, libraries: dict[str, pathlib.Path], folder: pathlib.Path,
    toolchain: Toolchain,
) -> pathlib.Path:
    folder.mkdir(parents=True, exist_ok=True)
    includes, objects = [], []
    if workload.library:
        library = libraries[workload.library]
        sources = sorted(
            path for path in library.rglob("*.cpp") if path.name not in workload.replaced_sources
        )
        if not sources:
            raise Failure(f"{library} holds no sources of {workload.library}")
        includes = [folder / "include"]
        link_headers(library, includes[0])
        objects = toolchain.compile(sources, includes)
    objects += toolchain.compile([native_driver(workload)], [*includes, DRIVERS])
    run(*toolchain.link_command(objects, folder / workload.name))
    return folder / workload.name
