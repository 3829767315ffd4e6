"""Leaves out the functions of a large program that a workload never runs, which saves most of the
compiling. Every column loses the same ones, and the others stay as they were generated."""
import bisect
import pathlib
import re
import shutil

MAPPING_ROW = re.compile(r"^\s*\{\s*0x([0-9A-F]{8})\w*,\s*(\w+)\s*\},\n", re.MULTILINE)
COUNTED_PLACE = re.compile(r"^(?:function|branch|call|target) (\w+)", re.MULTILINE)
# The rival puts an alias before a definition. One that host code can override stays whole.
FUNCTION = re.compile(
    r"^(?:__attribute__\(\(alias.*\n)?"
    r"(?P<head>(?:PPC_FUNC|XL_DIRECT).*?(?P<name>sub_[0-9A-F]{8}).*\))\s\{\n(?:[^}].*\n|\n)*?\}\n",
    re.MULTILINE,
)


def mapping_of(generated: pathlib.Path) -> pathlib.Path:
    return next(iter([*generated.glob("ppc_func_mapping.cpp"), *generated.glob("*_init.cpp")]))


def unused_functions(generated: pathlib.Path, profile: pathlib.Path) -> set[str]:
    """The tools may disagree on where a function starts, so any count inside one keeps it."""
    rows = sorted((int(address, 16), name)
                  for address, name in MAPPING_ROW.findall(mapping_of(generated).read_text()))
    starts = [address for address, _ in rows]
    used = {rows[bisect.bisect_right(starts, int(place, 16)) - 1][1]
            for place in COUNTED_PLACE.findall(profile.read_text())}
    return {name for _, name in rows if name.startswith("sub_")} - used


def trim(generated: pathlib.Path, profile: pathlib.Path, folder: pathlib.Path) -> pathlib.Path:
    """Copies the generated folder, with only a declaration of what the profile has not seen."""
    unused = unused_functions(generated, profile)
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(generated, folder)
    for path in folder.glob("*_recomp.*.cpp"):
        path.write_text(FUNCTION.sub(
            lambda found: f"{found['head']};\n" if found["name"] in unused else found[0],
            path.read_text()))
    mapping = mapping_of(folder)
    mapping.write_text(
        MAPPING_ROW.sub(lambda row: "" if row[2] in unused else row[0], mapping.read_text()))
    return folder
