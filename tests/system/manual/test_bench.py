"""The benchmark's own kernels, which need no outside sources."""
import sys

from support.harness import BUILD, ROOT, TestCase, run


class Kernels(TestCase):
    def test_they_agree_with_a_native_build(self) -> None:
        result = run(
            sys.executable, ROOT / "bench" / "run.py", "--tool", BUILD / "xenolith",
            "--output", self.folder, "--workloads", "skinning", "virtual", "--options=-O1",
            "--columns", "exact", "profile", "native", "--runs", 1,
        )
        self.assertRegex(result.stderr, "skinning, exact: 2048 results within .* of native")
        self.assertIn("virtual, exact: 768 results within 0 of native", result.stderr)
        self.assertIn("virtual, profile: 768 results within 0 of native", result.stderr)
