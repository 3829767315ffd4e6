"""Installed copies of the tool, which must work without the folder that they were built from."""
import os
import pathlib
import re
import shutil
import unittest

from support import guest
from support.harness import BUILD, ROOT, TestCase, extended, run, xenolith

COMMANDS = re.findall(r"COMMAND\((\w+)\)", (ROOT / "src/cli/commands.def").read_text())

# The same lines serve a project however it gets the tool.
FINDING, FETCHING, BUILDING = re.findall(
    r"```cmake\n(.*?)```", (ROOT / "docs/guides/installing.md").read_text(), re.DOTALL)


class Installed(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.port = self.folder / "my port"
        self.port.mkdir()
        self.executable = guest.xex(self.port, "li r3, 42\nblr").path.rename(
            self.port / "default.xex")

    def build_port(self, getting_the_tool: str, *options: str) -> None:
        (self.port / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.20)\nproject(port LANGUAGES CXX)\n"
            + getting_the_tool + BUILDING)
        (self.port / "game.toml").write_text(
            '[main]\nfile_path = "default.xex"\nout_directory_path = "ppc"\nfile_count = 2\n')
        run("cmake", "-GNinja", "-S", self.port, "-B", self.port / "build", *options)
        run("cmake", "--build", self.port / "build")
        self.assertIn("_xstart", run("nm", self.port / "build/libgame.a").stdout)

    def assert_runs_and_creates_projects(self, prefix: pathlib.Path) -> None:
        tool, project = prefix / "bin/xenolith", self.folder / "project"
        variables = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache"), "CFLAGS": "-O0"}
        run(tool, "run", self.executable, env=variables, status=42)
        run(tool, "init", "--project-name=game", "--xex-path", self.executable,
            "--project-root", project)
        run("cmake", "--preset", "debug", cwd=project)
        run("cmake", "--build", "--preset", "debug", cwd=project)
        run(project / "build/debug/game", status=42)

    def package(self, generator: str, pattern: str) -> pathlib.Path:
        run("cpack", "-G", generator, "--config", BUILD / "CPackConfig.cmake", "-B", self.folder)
        [package] = self.folder.glob(pattern)
        return package

    def test_debian_package(self) -> None:
        package = self.package("DEB", "*.deb")
        needs = run("dpkg-deb", "--field", package, "Depends").stdout
        for library in ("libjansson", "libnettle", "libxxhash", "libtomlplusplus", "g++"):
            self.assertIn(library, needs)
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.assert_runs_and_creates_projects(self.folder / "root/usr")
        for name in ("xex.inc", "guest.ld"):
            self.assertEqual((self.folder / "root/usr/share/xenolith/guest" / name).read_text(),
                             (guest.SUPPORT / name).read_text())

    def test_tarball_has_a_cmake_package_and_a_man_page(self) -> None:
        run("tar", "-xf", self.package("TGZ", "*.tar.gz"), cwd=self.folder)
        [prefix] = [path.parent for path in self.folder.glob("*/bin")]
        self.build_port(FINDING, f"-DCMAKE_PREFIX_PATH={prefix}")
        page = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "share/man/man1/xenolith.1",
                   cwd=prefix)
        self.assertEqual(page.stderr, "")
        for command in COMMANDS:
            for line in xenolith(command.replace("_", "-"), "--help").stdout.splitlines():
                self.assertIn(line, page.stdout)

    @unittest.skipUnless((ROOT / ".git").exists(), "needs a git checkout")
    @extended
    def test_fetched_from_a_git_url_and_installed(self) -> None:
        commit = run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
        fetching = FETCHING.replace("URL_OF_THIS_REPOSITORY GIT_TAG main",
                                    f'"{ROOT.as_uri()}" GIT_TAG {commit}')
        self.build_port(fetching, "-DXENOLITH_INSTALL=ON", "-DCMAKE_BUILD_TYPE=Debug")
        run("cmake", "--install", self.port / "build", "--prefix", self.folder / "prefix")
        shutil.rmtree(self.port / "build")
        self.assert_runs_and_creates_projects(self.folder / "prefix")


class Help(unittest.TestCase):
    def test_every_command_has_an_example(self) -> None:
        self.assertGreater(len(COMMANDS), 10)
        for command in (name.replace("_", "-") for name in COMMANDS):
            self.assertRegex(xenolith(command, "--help").stdout,
                             rf"\nexamples?:\s+xenolith {command}\b")

    def test_version_is_the_project_s(self) -> None:
        [version] = re.findall(r"project\(xenolith VERSION (\S+)",
                               (ROOT / "CMakeLists.txt").read_text())
        self.assertEqual(xenolith("--version").stdout, f"xenolith {version}\n")
