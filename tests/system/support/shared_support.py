"""Lets the tests compile the support code once for each set of flags, and not once for each guest.

ppc_func_mapping is the same support code in every program, and then that program's tables. It
takes several times as long to compile as a small guest does. Run as a program, with a compiler's
command for that file, this makes the same object from the two parts.
"""
import hashlib
import pathlib
import re
import shutil
import sys
import tempfile

from support.harness import CACHE, ROOT, compile_cached, run

TABLES_START = '#include "ppc_recomp_shared.h"\n'
HOST_HEADER = '#include "xenolith/host.h"\n'
UNKEPT = "xenolith/unkept_registers.h"
# These differ between programs, so the common part reads them from variables.
LAYOUT = re.compile(r"(?m)^#define (PPC_(?:IMAGE|CODE|FUNCTION_TABLE)_(?:BASE|SIZE)) .*")
# These differ too, but only host code and Windows read them.
SETTINGS = re.compile(r"(?m)^#define (PPC_CONFIG_(?!H_INCLUDED)|__imp__).*\n")
VARIABLE = "extern const unsigned long long xl_"


def stored(files: dict[str, str]) -> pathlib.Path:
    """A folder in the cache with these files, named for its contents."""
    folder = CACHE / "support" / hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        fresh = pathlib.Path(tempfile.mkdtemp(dir=folder.parent))
        for name, text in files.items():
            (fresh / name).parent.mkdir(parents=True, exist_ok=True)
            (fresh / name).write_text(text)
        try:
            fresh.rename(folder)
        except OSError:  # Another test was first
            shutil.rmtree(fresh)
    return folder


def split(mapping: pathlib.Path, folder: pathlib.Path) -> tuple[pathlib.Path, pathlib.Path]:
    """Returns the support code, beside headers that fit any program, and the tables in `folder`."""
    generated = mapping.parent
    support, tables = mapping.read_text().split(TABLES_START)
    config = SETTINGS.sub("", (generated / "ppc_config.h").read_text())
    headers = [generated / "ppc_context.h", *generated.glob("xenolith/*.h")]
    common = stored({
        **{str(path.relative_to(generated)): path.read_text() for path in headers},
        "ppc_config.h": LAYOUT.sub(rf"{VARIABLE}\1;\n#define \1 xl_\1", config),
        UNKEPT: (ROOT / "runtime" / "include" / UNKEPT).read_text(),
        "ppc_recomp_shared.h": HOST_HEADER,
        f"support{mapping.suffix}": support,
    })
    layout = "".join(f"{VARIABLE}{name};\nconst unsigned long long xl_{name} = {name};\n"
                     for name in LAYOUT.findall(config))
    # Without the C++ library's headers, which only host code needs.
    declarations = (generated / "ppc_recomp_shared.h").read_text().partition(HOST_HEADER)[2]
    own = folder / f"tables{mapping.suffix}"
    own.write_text(f'#include "xenolith/generated.h"\n{declarations}{tables}{layout}')
    return common / f"support{mapping.suffix}", own


def compile_in_parts(command: list[str]) -> None:
    """`command` is as `xenolith run` gives it: options, then -c SOURCE -o OBJECT, then options."""
    at = command.index("-c")
    _, source, _, output = command[at:at + 4]
    compiler = command[:at] + command[at + 4:]
    # The folder of each run has a name of its own, which must not reach the cache's key.
    general = [word for word, last in zip(compiler, ["", *compiler]) if "-I" not in (word, last)]
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        support, tables = split(pathlib.Path(source), folder)
        compile_cached(*general, f"-I{support.parent}", "-c", support, output=folder / "support.o")
        run(*compiler, "-O0", "-c", tables, "-o", folder / "tables.o")
        run("ld", "-r", folder / "support.o", folder / "tables.o", "-o", output)


if __name__ == "__main__":
    compile_in_parts(sys.argv[1:])
