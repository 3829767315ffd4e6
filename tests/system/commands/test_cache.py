"""What `run` keeps, and for how long."""
import os
import time

from support import guest
from support.harness import TestCase, xenolith

DAY = 24 * 60 * 60


class Cache(TestCase):
    def run_returning(self, status: int) -> None:
        executable = guest.xex(self.folder, f"li r3, {status}\nblr").path
        variables = {**os.environ, "XDG_CACHE_HOME": str(self.folder), "CFLAGS": "-O0"}
        xenolith("run", executable, status=status, env=variables)

    def kept(self, kind: str) -> set[str]:
        return set(os.listdir(self.folder / "xenolith" / kind))

    def age(self, days: int) -> None:
        for path in self.folder.glob("xenolith/*/*"):
            os.utime(path, (time.time(), path.stat().st_mtime - days * DAY))

    def test_a_build_removes_only_what_a_month_has_not_used(self) -> None:
        self.run_returning(1)
        used, first_objects = self.kept("programs"), self.kept("objects")
        self.run_returning(2)
        unused = self.kept("programs") - used
        self.age(29)
        self.run_returning(1)
        self.age(2)
        self.run_returning(3)
        self.assertEqual((len(used), len(unused), len(self.kept("programs"))), (1, 1, 2))
        self.assertEqual(self.kept("programs") & (used | unused), used)
        # The runtime's objects were used again, and the first guest's were not.
        self.assertGreater(len(self.kept("objects") & first_objects), 10)
        self.assertEqual(len(self.kept("objects")), len(first_objects))
        self.assertEqual(len(self.kept("sources")), 1)
