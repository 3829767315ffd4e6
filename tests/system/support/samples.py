"""Seeded operands for differential tests, most of them at the edges of some range."""
import os
import random
import struct

SEED = int(os.environ.get("XENOLITH_SEED", 1))
ROUNDS = int(os.environ.get("XENOLITH_ROUNDS", 1))

WORDS = (0, 1, 2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128, 0xFF, 0x100, 0x7FFF, 0x8000,
         0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, 0x80000001, 0xFFFF8000, 0xFFFFFFFE, 0xFFFFFFFF)
SINGLES = (0, 1, 0x007FFFFF, 0x00800000, 0x33800000, 0x3F000000, 0x3F7FFFFF, 0x3F800000, 0x3F800001,
           0x3FC00000, 0x40200000, 0x4B000000, 0x4EFFFFFF, 0x4F000000, 0x4F800000, 0x5F000000,
           0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FA12345, 0x7FC00000, 0x7FC54321)
DOUBLES = (1, 0x000FFFFFFFFFFFFF, 0x0010000000000000, 0x3690000000000000, 0x380FFFFFFFFFFFFF,
           0x3FEFFFFFFFFFFFFF, 0x3FF0000000000001, 0x3FF0000010000000, 0x3FF0000010000001,
           0x41DFFFFFFFE00000, 0x41E0000000100000, 0x4330000000000001, 0x43DFFFFFFFFFFFFF,
           0x47EFFFFFF0000000, 0x7FEFFFFFFFFFFFFF, 0x7FF0000000000001, 0x7FF8000000000001)


def double_bits(value: float) -> int:
    return int.from_bytes(struct.pack(">d", value), "big")


def double_value(bits: int) -> float:
    return float(struct.unpack(">d", bits.to_bytes(8, "big"))[0])


def single_value(bits: int) -> float:
    return float(struct.unpack(">f", bits.to_bytes(4, "big"))[0])


def widened(single: int) -> int:
    if single >> 23 & 0xFF == 0xFF:
        return single >> 31 << 63 | 0x7FF << 52 | (single & 0x7FFFFF) << 29
    return double_bits(single_value(single))


class Sampler(random.Random):
    def word(self) -> int:
        return self.choice(WORDS) if self.random() < 0.7 else self.getrandbits(32)

    def general(self) -> int:
        word = self.word()
        return self.choice([0, 0xFFFFFFFF * (word >> 31), self.word(), self.word()]) << 32 | word

    def ordinary_single(self) -> int:
        return self.getrandbits(1) << 31 | self.randrange(118, 138) << 23 | self.getrandbits(23)

    def single(self) -> int:
        edge = self.choice(SINGLES) | self.getrandbits(1) << 31
        return self.choice([edge, edge, self.ordinary_single(), self.ordinary_single(),
                            self.getrandbits(32)])

    def double(self) -> int:
        edge = self.choice(DOUBLES) | self.getrandbits(1) << 63
        ordinary = widened(self.ordinary_single()) | self.getrandbits(29)
        return self.choice([edge, ordinary, widened(self.single()), widened(self.single())])

    def float_vector(self) -> int:
        return sum(self.single() << shift for shift in range(0, 128, 32))

    def integer_vector(self) -> int:
        width = self.choice([8, 16, 32])
        top = 1 << width - 1
        lanes = [0, 1, top - 1, top, top + 1, 2 * top - 1, top >> width // 2, 2 * top >> width // 2]
        return sum(
            (self.choice(lanes) if self.random() < 0.6 else self.getrandbits(width)) << shift
            for shift in range(0, 128, width)
        )

    def xer(self) -> int:
        return self.getrandbits(3) << 29 | self.getrandbits(7)
