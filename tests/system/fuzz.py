"""usage: python3 tests/system/fuzz.py SECONDS [TARGET...]

Builds the targets in tests/fuzz with libFuzzer, ASan and UBSan, and runs each for that long on
seeds that the tests' own tools make. Needs `make` first. Findings are left in build/fuzz.
"""
import pathlib
import struct
import subprocess
import sys

import guest
from harness import BUILD, ROOT, run

FOLDER = BUILD / "fuzz"
FLAGS = ("-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all "
         "-DXENOLITH_SEPARATE_ALLOCATIONS")
PROGRAM = """
    function _start
        b DbgPrint
    end_function _start
    .section .tls, "aw"
    .long 1
"""


def without_digests(path: pathlib.Path) -> bytes:
    """Blank digests are not checked, which lets changed bytes reach the code behind them."""
    data = bytearray(path.read_bytes())
    security = struct.unpack_from(">I", data, 16)[0]
    for field in (security + 0x114, security + 0x164):
        data[field:field + 20] = bytes(20)
    return bytes(data)


def seeds() -> dict[str, list[bytes]]:
    def build(name: str, source: str, key: str, storage: str) -> pathlib.Path:
        # The code follows the PE header at once, on small pages.
        return guest.xex(FOLDER, source, name=name, key=key, storage=storage, base=0x91FF0400,
                         exports=["_start"], options=["--export-names"]).path

    files = [build(storage, PROGRAM, key, storage)
             for key, storage in (("none", "plain"), ("none", "basic"), ("retail", "lzx"))]
    new = build("new", PROGRAM + ".long 2", "none", "lzx")
    update = guest.pack(new, FOLDER / "new.xexp", f"--update-from={files[2]}")
    base, elf = files[2].read_bytes(), files[0].with_suffix(".elf").read_bytes()
    return {
        "image": [elf, *map(without_digests, files)],
        "lzx": [elf[:3000], elf[-3000:], bytes(range(256)) * 140],
        "update": [struct.pack(">I", len(base)) + base + without_digests(update)],
    }


def main(seconds: str, *targets: str) -> int:
    run("cmake", "-S", ROOT, "-B", FOLDER, "-GNinja", "-DXENOLITH_BUILD_TESTS=ON",
        "-DXENOLITH_BUILD_FUZZERS=ON", "-DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_C_FLAGS={FLAGS}",
        f"-DCMAKE_CXX_FLAGS={FLAGS}", "-DCMAKE_C_COMPILER=clang-19",
        "-DCMAKE_CXX_COMPILER=clang++-19")
    all_seeds, status = seeds(), 0
    for target in targets or all_seeds:
        run("cmake", "--build", FOLDER, "--target", f"fuzz_{target}")
        inputs = FOLDER / f"{target}-inputs"
        inputs.mkdir(exist_ok=True)
        for number, seed in enumerate(all_seeds[target]):
            (inputs / f"seed-{number}").write_bytes(seed)
        command = [f"./fuzz_{target}", inputs.name, f"-max_total_time={seconds}", "-timeout=20"]
        status |= subprocess.run(command, cwd=FOLDER).returncode != 0
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
