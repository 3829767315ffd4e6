"""The inputs that fuzzing starts from: the files of the system tests, in each target's form."""
import hashlib
import pathlib
import re
import struct
import unittest
import unittest.mock
from typing import Iterator

from support import guest, random_programs
from support.harness import ROOT, run
from support.image_bytes import without_digests, word, words
from support.samples import Sampler

SEPARATOR = b"\n@@\n"
LARGEST_SEED = 0x4000
MODULES = ["analysis.test_analysis", "analysis.test_discovery_faults", "commands.test_inspecting",
           "commands.test_recompile_tests", "config.test_config", "hooks.test_hooks",
           "instructions.test_vector_code", "rexglue.test_rexglue", "translation.test_calls",
           "translation.test_devices", "translation.test_exceptions"]
# As in tests/fuzz/translation/input.h: sealed and folding; open; open with every register flag.
OPTIONS = [0x24, 0x2000, 0x7F0100]
LIBRARY = """
    function _start
        b DbgPrint
    end_function _start
    .section .tls, "aw"
    .long 1
"""


def parts(*pieces: bytes) -> bytes:
    return SEPARATOR.join(pieces)


def collect_fixtures(folder: pathlib.Path) -> None:
    """Runs each test up to where it starts the tool, and copies the files that it has made."""
    def copy_files(_: object, *arguments: object, **options: object) -> None:
        for place in {path.parent for path in arguments if isinstance(path, pathlib.Path)}:
            for path in place.rglob("*") if "/xenolith-" in str(place) else []:
                if path.is_file() and path.stat().st_size < 1 << 20:
                    name = hashlib.sha1(bytes(path.with_suffix(""))).hexdigest() + path.suffix
                    (folder / name).write_bytes(path.read_bytes())
        raise unittest.SkipTest("its files are all that is wanted")

    loader = unittest.TestLoader()
    with unittest.mock.patch("support.harness.run", copy_files):
        loader.loadTestsFromNames(MODULES).run(unittest.TestResult())
    assert not loader.errors, loader.errors
    for suffix in ("elf", "toml", "cpp", "s"):
        assert any(folder.glob(f"*.{suffix}")), f"the tests no longer give any .{suffix} file"


def sections(elf: bytes) -> Iterator[tuple[bytes, int, bytes]]:
    """The name, address and contents of each that is loaded from the file."""
    count, names_index = struct.unpack_from(">HH", elf, 48)
    rows = [struct.unpack_from(">6I", elf, word(elf, 32) + 40 * index) for index in range(count)]
    for name, kind, flags, address, offset, size in rows:
        if kind == 1 and flags & 2:
            start = rows[names_index][4] + name
            yield elf[start:elf.index(0, start)], address, elf[offset:offset + size]


def program_parts(path: pathlib.Path, ordinals: dict[str, int]) -> bytes:
    found = list(sections(path.read_bytes()))
    by_address = {address: contents for _, address, contents in found}
    by_name = {name: contents for name, _, contents in found}
    symbols = guest.symbols(path)
    imports = [words(symbols[f"__imp_{name}"], symbols.get(name, 0), ordinal)
               for name, ordinal in ordinals.items() if f"__imp_{name}" in symbols]
    return parts(*(by_address.get(guest.BASE + 0x10000 * page, b"") for page in (1, 2, 3)),
                 by_name.get(b".pdata", b""), by_name.get(b".eh_frame", b""), b"",
                 b"".join(imports))


def with_eh_frame(folder: pathlib.Path) -> bytes:
    """The linker script drops this section, so it comes from the object file."""
    guest.elf(folder, "_start: .cfi_startproc; .cfi_personality 0, _start; .cfi_lsda 0, _start\n"
              "nop; blr; .cfi_endproc", name="frames")
    frames = bytearray(next(contents for name, _, contents
                            in sections((folder / "frames.s.o").read_bytes()) if b"eh_" in name))
    start = word(frames, 0) + 12
    frames[start:start + 4] = words(2**32 - 0x20000 - start)
    return parts(words(0x60000000, 0x4E800020), b"", b"", b"", bytes(frames))


def translation(folder: pathlib.Path) -> Iterator[bytes]:
    for number in range(12):
        code = random_programs.program(Sampler(number), number)
        guest.elf(folder, f"_start: {code}\n{random_programs.LADDERS}", name=f"random{number}")
    exports = (ROOT / "src/image/ordinals/xboxkrnl.def").read_text()
    ordinals = {name: int(number) for number, name in re.findall(r"\((\d+), (\w+)\)", exports)}
    programs = [program_parts(path, ordinals) for path in folder.glob("*.elf")]
    for program in (*programs, with_eh_frame(folder)):
        yield from (parts(words(options, 0), program) for options in OPTIONS)


def text(folder: pathlib.Path) -> Iterator[bytes]:
    main = b'[main]\nfile_path = "game.xex"\nsealed = true\nhook_sources = ["hooks.cpp"]\n'
    pages = "".join(path.read_text() for path in sorted(ROOT.glob("docs/**/*.md")))
    settings = [block.encode() for block in re.findall(r"(?s)```toml\n(.*?)```", pages)]
    for contents in (*settings, *(path.read_bytes() for path in folder.glob("*.toml"))):
        yield parts(b"\0", contents)
        yield parts(b"\0", main + b'includes = ["other.toml"]', b"", contents)
    hooks = [block.encode() for block in re.findall(r"(?s)```c(?:pp)?\n(.*?)```", pages)]
    for contents in (*hooks, *(path.read_bytes() for path in folder.glob("*.[ch]*"))):
        yield parts(b"\0", main, contents)
    yield parts(b"\1", b" 0001:00000018  ?f@@YAXXZ  82010018 f  a.obj\r\n  0x0082010020  g(int)\n")
    yield from (parts(b"\1", path.read_bytes()) for path in folder.glob("*.map"))
    for path in folder.glob("*.s"):
        files = [path.with_suffix(suffix) for suffix in (".s", ".map", ".bin")]
        yield parts(b"\2", *(file.read_bytes() for file in files if file.exists()))


def shortened(path: pathlib.Path) -> bytes:
    """Without digests, and without the zeros that end the header."""
    file = without_digests(path.read_bytes())
    size = len(file[:word(file, 8)].rstrip(b"\0")) + 32
    return file[:8] + words(size) + file[12:size] + file[word(file, 8):]


def executable(folder: pathlib.Path) -> Iterator[bytes]:
    # The code follows the PE header at once, and all fits a few small pages.
    script = folder / "small.ld"
    script.write_text("SECTIONS { .text 0x92000400 : { *(.text .thunks) } }")

    def build(source: str, key: str, storage: str) -> pathlib.Path:
        name = f"{key}-{storage}-{len(source)}"
        linked = guest.xex(folder, source, name=name).path.with_suffix(".elf")
        run("powerpc-linux-gnu-ld", "-n", "-T", script, "-e_start", "-o", linked,
            folder / f"{name}.s.o", folder / f"{name}.imports.o")
        return guest.pack(linked, linked.with_suffix(".xex"), f"--key={key}",
                          f"--storage={storage}", "--export=_start", "--export-names")

    files = {(key, storage): build(LIBRARY, key, storage)
             for key in ("none", "retail") for storage in ("plain", "basic", "lzx")}
    yield from (parts(b"\0", shortened(path)) for path in files.values())
    plain = files["none", "plain"].read_bytes()
    elf = files["none", "plain"].with_suffix(".elf").read_bytes()
    yield parts(b"\0", elf)
    yield parts(b"\0", elf[:32] + bytes(4) + elf[36:])
    yield parts(b"\1", words(0x1030), plain[0x1000:0x2100])
    for key in ("none", "retail"):
        base, new = files[key, "lzx"], build(LIBRARY + ".long 2", key, "lzx")
        update = guest.pack(new, folder / "new.xexp", f"--update-from={base}")
        yield parts(b"\2", base.read_bytes(), shortened(update))
    packed = files["none", "lzx"].read_bytes()
    yield parts(b"\3", b"\0\x10\0" + packed[0x101A:].rstrip(b"\0") + bytes(2))
    yield parts(b"\3", bytes(3) + elf)


TARGETS = {"executable": executable, "text": text, "translation": translation}


def write(target: str, fixtures: pathlib.Path, inputs: pathlib.Path) -> None:
    for seed in TARGETS[target](fixtures):
        if len(seed) <= LARGEST_SEED:
            (inputs / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
