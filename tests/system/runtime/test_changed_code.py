"""A guest that changes its code stops before a result of the old code shows."""
from runtime import changing_guest
from support import guest
from support.harness import TestCase, run
from support.running import run_guest


class ChangedCode(TestCase):
    def check_build(self, settings: str, scenarios: str) -> None:
        manifest, addresses = changing_guest.build(
            self.folder, f'runtime = "xenolith"\nlanguage = "c"\n{settings}')
        for scenario in scenarios + changing_guest.UNDONE:
            with self.subTest(scenario):
                result = run_guest(manifest, "--command-line", scenario, status=1)
                self.assertEqual(result.stdout, "1\n")
                self.assertIn(f"its code at 0x{addresses[scenario]:08X}", result.stderr)
                self.assertIn("with a hook", result.stderr)
        self.assertEqual(run_guest(manifest, "--command-line", "z").stdout,
                         changing_guest.UNCHANGED)

    def test_sealed_with_constants_folded(self) -> None:
        self.check_build("sealed = true\nfold_constants = true", "abcdefghijkln")

    def test_open(self) -> None:
        self.check_build("", "abg")

    def test_code_that_is_writable_from_the_start_is_checked_at_the_end(self) -> None:
        program = guest.elf(self.folder, """
            _start: lis r4,next@ha; lis r0,0x3860; stw r0,next@l(r4)
            next: li r3,7; blr""")
        run("powerpc-linux-gnu-objcopy", "--set-section-flags=.text=alloc,load,code", program.path)
        self.assertIn(f"0x{program['next']:08X} from 0x38600007 to 0x38600000",
                      run_guest(program.path, status=1).stderr)
