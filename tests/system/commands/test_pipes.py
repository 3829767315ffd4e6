"""An executable that comes through a pipe gives what the same file gives."""
import os
import subprocess
import threading

from support import guest
from support.harness import TestCase, xenolith
from support.running import guest_environment

PIPE = "/dev/stdin"


class Pipes(TestCase):
    def build(self, status: int) -> None:
        """It is larger than a pipe's buffer, and named as the pipe is."""
        program = guest.xex(self.folder, f"_start: li r3,{status}; blr; .data; .fill 200000,1,7")
        self.file = program.path.rename(self.folder / "stdin")

    def piped(self, *arguments: object, status: int = 0) -> "subprocess.CompletedProcess[str]":
        with subprocess.Popen(["cat", self.file], stdout=subprocess.PIPE) as writer:
            return xenolith(*arguments, stdin=writer.stdout, status=status, cwd=self.folder,
                            env=guest_environment(), timeout=600)

    def test_reports_are_those_of_the_file(self) -> None:
        self.build(0)
        for command, *rest in (["info"], ["analyze"], ["disasm"], ["explain", "0x82010000"]):
            with self.subTest(command):
                expected = xenolith(command, self.file, *rest).stdout.replace(str(self.file), PIPE)
                self.assertEqual(self.piped(command, PIPE, *rest).stdout, expected)

    def test_other_contents_are_recompiled_and_run(self) -> None:
        for status in (41, 42):
            self.build(status)
            self.piped("codegen", PIPE, "-o", "out")
            self.assertIn(f"li r3,{status}", (self.folder / "out/ppc_recomp.0.cpp").read_text())
            self.piped("run", PIPE, status=status)

    def test_a_configuration_may_name_a_pipe(self) -> None:
        self.build(0)
        os.mkfifo(self.folder / "fifo.xex")
        (self.folder / "game.toml").write_text(
            '[main]\nfile_path = "fifo.xex"\nout_directory_path = "out"\n')
        threading.Thread(target=(self.folder / "fifo.xex").write_bytes,
                         args=[self.file.read_bytes()], daemon=True).start()
        xenolith("codegen", self.folder / "game.toml", timeout=60)
        self.assertIn("li r3,0", (self.folder / "out/ppc_recomp.0.cpp").read_text())

    def test_a_project_cannot_be_made_from_a_pipe(self) -> None:
        self.build(0)
        result = self.piped("init", "--project-name=racer", "--project-root=port", "--xex-path",
                            PIPE, status=1)
        self.assertIn(f"{PIPE}: error: this is a pipe", result.stderr)
        self.assertFalse((self.folder / "port").exists())

    def test_an_empty_pipe_is_blamed(self) -> None:
        self.assertIn("nothing came through this pipe",
                      xenolith("info", PIPE, input="", status=1).stderr)
