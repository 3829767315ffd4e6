"""Real executables against what another loader made of them."""
import hashlib
import json

from support.harness import CORPUS, SHARED, TestCase, needs_corpus, xenolith


@needs_corpus
class CorpusImages(TestCase):
    def test_images_match_the_recorded_ones(self) -> None:
        records = sorted((SHARED / "corpus" / "expected").glob("*.json"))
        self.assertTrue(records)
        for record in records:
            with self.subTest(record.stem):
                expected = json.loads(record.read_text())
                path = CORPUS / f"{record.stem}.xex"
                xenolith("unpack", path, "-o", self.folder / "image")
                image = (self.folder / "image").read_bytes()
                base, code = int(expected["base"], 16), expected["code"]
                text = image[int(code["start"], 16) - base:int(code["end"], 16) - base]
                self.assertEqual(len(image), int(expected["image_size"], 16))
                self.assertEqual(hashlib.sha256(text).hexdigest(), code["sha256"])
                info = xenolith("info", path).stdout
                self.assertRegex(info, f"Base +0x{base:08X}")
                self.assertRegex(info, f"Entry point +0x{expected['entry'].upper()}")
                self.assertRegex(info, f"pdata +{expected['pdata_records']} records")

    def test_every_executable_passes_its_own_digests(self) -> None:
        paths = sorted(CORPUS.glob("*.xex"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.assertEqual(xenolith("info", path).stderr, "")
