"""The generated project, built through ccache and through distcc."""
import os
import pathlib
import re
import shutil
import socket
import subprocess
import time
import unittest

from support import guest
from support.harness import TestCase, run, xenolith

STATUS = 42


class Launchers(TestCase):
    def build_and_run(self, name: str, launcher: str, **variables: str) -> int:
        """Returns the number of files that should have gone through the launcher."""
        checkout = self.folder / name
        checkout.mkdir()
        program = guest.xex(checkout, f"_start: li r3,{STATUS}; blr")
        generated, build = checkout / "generated", checkout / "build"
        xenolith("codegen", program.path, "-o", generated)
        environment = {name: value for name, value in os.environ.items()
                       if not name.startswith(("CCACHE_", "CMAKE_"))} | variables
        run("cmake", "-S", generated, "-B", build, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Debug",
            "-DXENOLITH_NATIVE=OFF", "-DCMAKE_C_COMPILER=gcc", "-DCMAKE_CXX_COMPILER=g++",
            *(f"-DCMAKE_{language}_COMPILER_LAUNCHER={launcher}" for language in ("C", "CXX")),
            env=environment)
        run("cmake", "--build", build, env=environment)
        run(build / "program", status=STATUS, cwd=checkout)
        return sum(path.name != "image.c.o" for path in build.rglob("*.o"))

    @unittest.skipUnless(shutil.which("ccache"), "needs ccache")
    def test_a_second_checkout_finds_every_file_in_ccache(self) -> None:
        settings = {"CCACHE_DIR": str(self.folder / "cache"), "CCACHE_BASEDIR": str(self.folder),
                    "CCACHE_NOHASHDIR": "1"}
        self.build_and_run("first", "ccache", **settings)
        log = self.folder / "results"
        count = self.build_and_run("second", "ccache", CCACHE_STATSLOG=str(log), **settings)
        results = log.read_text()
        self.assertEqual(results.count("# "), count)
        self.assertEqual(len(re.findall("(direct|preprocessed)_cache_hit", results)), count)

    def start_distccd(self, log: pathlib.Path) -> int:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        # Started by root, it becomes a user who could not open the log.
        with log.open("w") as output:
            server = subprocess.Popen(
                ["distccd", "--daemon", "--no-detach", "--listen=127.0.0.1", f"--port={port}",
                 "--allow=127.0.0.1", "--jobs=2", "--log-stderr", "--log-level=info"],
                stderr=output)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        while "listening on" not in log.read_text():
            self.assertIsNone(server.poll(), log.read_text())
            time.sleep(0.05)
        return int(port)

    @unittest.skipUnless(shutil.which("distccd"), "needs distcc")
    def test_distcc_compiles_every_file_on_the_server(self) -> None:
        log = self.folder / "distccd.log"
        port = self.start_distccd(log)
        count = self.build_and_run("checkout", "distcc", DISTCC_HOSTS=f"127.0.0.1:{port}/2",
                                   DISTCC_FALLBACK="0", DISTCC_DIR=str(self.folder))
        self.assertEqual(log.read_text().count("COMPILE_OK"), count)
