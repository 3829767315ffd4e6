"""The instruction table against GNU binutils, and VMX128, which they lack, against Xenia's."""
import collections
import itertools
import json
import random
import re
import struct

from support import harness
from support.harness import run
from support.instruction_table import describe, rows

# What binutils accepts for the Cell, and the Xenon does not execute.
ABSENT = {
    "attn", "rfi", "eciwx", "ecowx", "mfsr", "mfsrin", "mtsr", "mtsrin", "mtsrd", "mtsrdin", "dcba",
    "tlbld", "tlbli", "fre", "frsqrtes", "lq", "stq",
}
# Rows in which we refuse reserved bits or invalid forms that binutils lets pass.
STRICT = {"bcctr", "bcctrl", "cmpi", "cmpli", "dss", "dssall", "dst", "dstst", "lswi"}
# Rows in which we accept bits that the processor ignores, and binutils does not.
LENIENT = {"BC", "BCLR", "BCCTR", "DCBF", "VSPLTB", "VSPLTH", "VSPLTW"}


def tidy(text: str) -> str:
    """Writes every number and register as a plain 32-bit number."""
    text = re.sub(r"\b(?:r|f|v|cr)(\d)", r"\1", " ".join(text.split()))
    return re.sub(r"-?\b(0x\w+|\d+)", lambda number: str(int(number[0], 0) % 2**32), text)


class InstructionTableTest(harness.TestCase):
    maxDiff = None

    def samples(self) -> list[tuple[int, str, str]]:
        """The word, row and text of valid instructions, some from each row that binutils has."""
        generator = random.Random(1)
        known = [row for row in rows().values() if not row.is_vmx128]
        words = sorted({
            row.random_word(generator) for row in known
            for _ in range(600 if {"BO", "TO", "MB", "MB6"} & set(row.operands) else 60)
        })
        found = [(word, *pair) for word, pair in zip(words, describe(words))]
        valid = [sample for sample in found if sample[1] != "INVALID"]
        self.assertEqual({name for _, name, _ in valid}, {row.name for row in known})
        return valid

    def objdump(self, words: list[int], dialect: str) -> list[str]:
        """Relative branch targets are given as if each word were at address 0."""
        path = self.folder / "words.bin"
        path.write_bytes(struct.pack(f">{len(words)}I", *words))
        listing = run("powerpc-linux-gnu-objdump", "-Dz", "-bbinary", "-mpowerpc:common64", "-EB",
                      f"-M{dialect}", "--no-show-raw-insn", path).stdout
        texts = re.findall(r"^ *\w+:\t(.*)$", listing, re.MULTILINE)
        for index, word in enumerate(words):
            if word >> 26 in (16, 18) and not word & 2 and texts[index].startswith("b"):
                head, target = texts[index].split("0x")
                texts[index] = f"{head}{int(target, 16) - 4 * index}"
        return [tidy(text) for text in texts]

    def test_no_two_rows_match_one_word(self) -> None:
        for first, second in itertools.combinations(rows().values(), 2):
            self.assertTrue((first.match ^ second.match) & first.mask & second.mask,
                            f"{first.name} and {second.name}")

    def test_text_is_that_of_objdump(self) -> None:
        samples = self.samples()
        words = [word for word, _, _ in samples]
        listings = [self.objdump(words, dialect) for dialect in ("cell", "cell,raw", "ppc64")]
        wrong = {}
        for (word, name, text), *theirs in zip(samples, *listings):
            ours = tidy(text.replace("dcbz128", "dcbzl"))
            theirs.append(theirs[1].removesuffix(",0").removesuffix(" 0"))
            if ours not in theirs and not (name in LENIENT and theirs[1].startswith(".long")):
                wrong[name] = f"{word:08x}: {text} | {' | '.join(theirs)}"
        self.assertEqual([*wrong.values()], [])

    def test_words_that_objdump_knows_are_known(self) -> None:
        generator = random.Random(2)
        words = [
            primary << 26 | fields | low
            for primary in (4, 19, 30, 31, 59, 63) for low in range(2048)
            for fields in (0, 3 << 21, 3 << 21 | 4 << 16, 3 << 21 | 5 << 11, 0x642800)
        ] + [generator.getrandbits(32) for _ in range(20000)]
        unknown = collections.defaultdict(list)
        for word, (name, _), text in zip(words, describe(words), self.objdump(words, "cell,raw")):
            mnemonic = text.split()[0]
            if name == "INVALID" and mnemonic != ".long":
                unknown[mnemonic.rstrip(".")].append(f"{word:08x} {text}")
        self.assertEqual([unknown[name][0] for name in set(unknown) - ABSENT - STRICT], [])

    @harness.needs_shared
    def test_vmx128_text_is_that_of_the_recorded_cases(self) -> None:
        texts = {}
        for path in (harness.SHARED / "vectors").glob("*.jsonl"):
            for case in map(json.loads, path.read_text().splitlines()):
                texts.update({int(word, 16): text for word, text in zip(case["words"], case["asm"])
                              if re.match(r"\w+128\b", text)})
        self.assertGreater(len(texts), 50)
        self.assertEqual([tidy(text) for _, text in describe(texts)], [*map(tidy, texts.values())])
