"""Runs the cases of batch.py on qemu-user: a 64-bit processor in 32-bit mode, as on the console.

No program can leave 64-bit mode by itself, so MSR[SF] is cleared through qemu's debugger
interface, on a socket in the test's folder. The only memory is the stack and the window.
"""
import dataclasses
import pathlib
import socket
import struct
import subprocess
import time
from typing import Sequence

from support import batch, guest
from support.harness import run

CODE = guest.BASE + 0x10000
DRIVER = 0x83000000
RETURN_ADDRESS = DRIVER + 0x400
STACK = 0x7FFF0000
RECORD = 0xFFFF8000
WINDOW, WINDOW_SIZE = RECORD + 0x480, 0x200
RECORD_SIZE = WINDOW + WINDOW_SIZE - RECORD
ENTRY_SIZE = 12

# The offset and size of each register in a record.
LAYOUT = {
    **{f"r{number}": (8 * number, 8) for number in range(32)},
    **{f"f{number}": (256 + 8 * number, 8) for number in range(32)},
    **{f"v{number}": (512 + 16 * number, 16) for number in range(32)},
    "vscr": (1036, 4), "cr": (1044, 4), "xer": (1052, 4), "ctr": (1056, 8), "fpscr": (1068, 4),
    "traps": (1072, 8), "entry": (1080, 8),
}
DEFAULTS = {"r1": STACK, "r13": 0x7FFEF000, "vscr": 0x10000}
MSR_REGISTER = 0x41
MSR_WIDE_AND_FLOAT_TRAPS = 1 << 63 | 0x900


def as_run(case: batch.Case) -> batch.Case:
    """The case with the link register that it has under qemu."""
    start = batch.State({**case.start.registers, "lr": RETURN_ADDRESS}, case.start.memory)
    return dataclasses.replace(case, start=start)


def machine_code(program: guest.Program) -> pathlib.Path:
    """Writes the program's instructions to code.bin beside it."""
    path = program.path.with_name("code.bin")
    run("powerpc-linux-gnu-objcopy", "-Obinary", "-j.text", program.path, path)
    return path


class _Debugger:
    def __init__(self, path: pathlib.Path, process: "subprocess.Popen[bytes]") -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(str(path)) != 0:
            assert process.poll() is None, "qemu-ppc64 did not start"
            time.sleep(0.01)
        self.socket.settimeout(120)

    def ask(self, command: str) -> str:
        self.socket.sendall(f"${command}#{sum(command.encode()) % 256:02x}".encode())
        answer = b""
        while answer[-3:-2] != b"#":
            more = self.socket.recv(65536)
            assert more, f"qemu-ppc64 did not answer {command}"
            answer += more
        if not answer.lstrip(b"+").startswith(b"$W"):
            self.socket.sendall(b"+")
        return answer[answer.index(b"$") + 1:-3].decode()

    def run_in_32_bit_mode(self, after_trap: int) -> str:
        self.ask("qXfer:features:read:target.xml:0,100")  # Makes single registers accessible
        msr = int(self.ask(f"p{MSR_REGISTER:x}"), 16) & ~MSR_WIDE_AND_FLOAT_TRAPS
        self.ask(f"P{MSR_REGISTER:x}={msr:016x}")
        stop = self.ask("c")
        while stop.startswith("T05") and after_trap:
            stop = self.ask(f"c{after_trap:x}")
        return stop


def run_in_32_bit_mode(
    program: pathlib.Path, data: bytes, after_trap: int = 0
) -> tuple[str, bytes]:
    """Gives the program that input. Returns the debugger's word on how it ended, and its output."""
    questions, answers, path = (program.with_name(name) for name in ("in", "out", "debugger"))
    questions.write_bytes(data)
    path.unlink(missing_ok=True)
    command = ["qemu-ppc64", "-cpu", "power7", "-g", str(path), str(program)]
    with questions.open("rb") as source, answers.open("wb") as sink:
        with subprocess.Popen(command, stdin=source, stdout=sink) as process:
            try:
                debugger = _Debugger(path, process)
                with debugger.socket:
                    stop = debugger.run_in_32_bit_mode(after_trap)
            finally:
                process.kill()
    return stop, answers.read_bytes()


class Oracle:
    """The given routines, at the addresses that they have in a batch."""

    def __init__(self, folder: pathlib.Path, codes: Sequence[batch.Code]) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._indices = {code: index for index, code in enumerate(dict.fromkeys(codes))}
        program = batch.assemble(folder, list(self._indices))
        machine_code(program)
        entries = "".join(f"entry {program[f'code_{i}']}\n" for i in self._indices.values())
        run("powerpc-linux-gnu-as", "-a64", "-mcell", "-mregnames", f"--defsym=CODE={CODE}",
            f"--defsym=RETURN_OFFSET={RETURN_ADDRESS - DRIVER}",
            f"--defsym=RECORD={RECORD}", f"--defsym=RECORD_SIZE={RECORD_SIZE}", "-o", "driver.o",
            batch.HOSTS / "qemu_driver.s", "-", input=entries, cwd=folder)
        (folder / "driver.ld").write_text(f"""SECTIONS {{
            .stack {STACK - 0x10000} : {{ *(.stack) }} .code {CODE} : {{ *(.code) }}
            .text {DRIVER} : {{ *(.text) }} .record {RECORD} : {{ *(.record) }} }}""")
        run("powerpc-linux-gnu-ld", "-melf64ppc", "-Tdriver.ld", "-o", "driver", "driver.o",
            cwd=folder)
        self._symbols = guest.symbols(folder / "driver")

    def _record(self, case: batch.Case) -> bytearray:
        record = bytearray(RECORD_SIZE)
        entry = self._symbols["entries"] + ENTRY_SIZE * self._indices[case.code]
        for name, value in {**DEFAULTS, **case.start.registers, "entry": entry}.items():
            offset, size = LAYOUT[name]
            record[offset:offset + size] = value.to_bytes(size, "big")
        for start, data in case.start.memory.items():
            struct.pack_into(f"{len(data)}s", record, start - RECORD, data)
        return record

    @staticmethod
    def _state(case: batch.Case, record: bytes) -> batch.State:
        def register(offset: int, size: int) -> int:
            return int.from_bytes(record[offset:offset + size], "big")

        return batch.State(
            {name: register(*LAYOUT[name]) for name in case.read},
            {start: record[start - RECORD:][:size] for start, size in case.read_memory.items()},
        )

    def run(self, cases: Sequence[batch.Case]) -> list[batch.State]:
        stop, data = run_in_32_bit_mode(self._folder / "driver", b"".join(map(self._record, cases)),
                                        self._symbols["trapped"])
        done = len(data) // RECORD_SIZE
        assert done == len(cases), f"qemu stopped with {stop} in {cases[done]}"
        return [self._state(case, data[index * RECORD_SIZE:(index + 1) * RECORD_SIZE])
                for index, case in enumerate(cases)]
