"""The programs and CMake targets that take the place of XenonRecomp's."""
import json
import tomllib

from support import guest
from support.harness import BUILD, ROOT, TestCase, run

SWITCH = """
_start: cmplwi cr6,r3,1
        bgt cr6,other
        lis r12,table@ha
        addi r12,r12,table@l
        slwi r0,r3,2
        lwzx r0,r12,r0
        mtctr r0
        bctr
table:  .long first, second
first:  li r3,10; blr
second: li r3,20; blr
other:  blr
"""


class DropIn(TestCase):
    def setUp(self) -> None:
        super().setUp()
        self.program = guest.xex(self.folder, SWITCH)
        self.config = self.folder / "port.toml"
        self.config.write_text(
            '[main]\nfile_path = "guest.xex"\nout_directory_path = "ppc"\nfile_count = 3\n'
        )

    def assert_generated(self) -> None:
        expected = {
            "ppc_config.h",
            "ppc_context.h",
            "ppc_recomp_shared.h",
            "ppc_func_defaults.cpp",
            "ppc_func_mapping.cpp",
            *(f"ppc_recomp.{number}.cpp" for number in range(3)),
        }
        self.assertEqual({path.name for path in self.folder.glob("ppc/ppc_*")}, expected)

    def test_the_two_programs_work_together(self) -> None:
        tables = self.folder / "tables.toml"
        run(BUILD / "XenonAnalyse", self.program.path, tables)
        self.assertEqual(
            [table["labels"] for table in tomllib.loads(tables.read_text())["switch"]],
            [[self.program["first"], self.program["second"]]],
        )
        self.config.write_text(self.config.read_text() + 'switch_table_file_path = "tables.toml"\n')
        run(BUILD / "XenonRecomp", self.config, "XenonUtils/ppc_context.h")
        self.assert_generated()

    def test_failures_have_a_status(self) -> None:
        for program in ("XenonRecomp", "XenonAnalyse"):
            self.assertIn("usage", run(BUILD / program, status=2).stderr)
            self.assertIn(
                "absent.toml: error",
                run(BUILD / program, "absent.toml", "out", status=1, cwd=self.folder).stderr,
            )

    def test_a_port_can_add_the_folder_and_compile_its_paths_in(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(
            f"""
            cmake_minimum_required(VERSION 3.20)
            project(port LANGUAGES CXX)
            set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
            add_subdirectory("{ROOT}" tool)
            target_compile_definitions(XenonRecomp PRIVATE
                XENON_RECOMP_CONFIG_FILE_PATH=\\"{self.config}\\"
                                       XENON_RECOMP_HEADER_FILE_PATH=\\"XenonUtils/ppc_context.h\\")
            get_target_property(type XenonAnalyse TYPE)
            if(CMAKE_BUILD_TYPE)
              message(FATAL_ERROR "the build type was changed")
            endif()"""
        )
        build = self.folder / "build"
        run("cmake", "-G", "Ninja", "-S", self.folder, "-B", build)
        # Only the main file depends on the definitions, so the libraries need no second build.
        [main] = [
            entry
            for entry in json.loads((build / "compile_commands.json").read_text())
            if entry["file"].endswith("xenon_recomp.c")
        ]
        run("sh", "-c", main["command"], cwd=main["directory"])
        link = (
            run("ninja", "-C", BUILD, "-t", "commands", "-s", "XenonRecomp")
            .stdout.split("&&")[1]
            .split()
        )
        link[link.index("-o") + 1] = str(self.folder / "XenonRecomp")
        run(
            *(
                next(build.rglob("xenon_recomp.c.o")) if word.endswith(".c.o") else word
                for word in link
                if "--dependency-file" not in word
            ),
            cwd=BUILD,
        )
        run(self.folder / "XenonRecomp")
        self.assert_generated()
