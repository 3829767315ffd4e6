"""Loops and library routines that the host does, with every register and byte that they leave.

XENOLITH_SEED and XENOLITH_ROUNDS choose other and more loops.
"""
import pathlib
import random
import re

from support import differential, guest
from support.harness import CORPUS, TestCase, needs_corpus, xenolith
from support.running import configure, run_guest
from support.samples import ROUNDS, SEED
from support.snippets import SEALED

# observe(target, source, count, routine) leaves the registers in `seen`.
OBSERVER = """
function observe
    mflr r0; stw r0,4(r1); stwu r1,-128(r1); mtctr r6
    .irp number,6,7,8,9,10; li r\\number,-\\number; .endr
    {before}
    bctrl
    {after}
    lis r11,seen@ha; addi r11,r11,seen@l
    .irp number,3,4,5,6,7,8,9,10; std r\\number,8*\\number-24(r11); .endr
    addi r1,r1,128; lwz r0,4(r1); mtlr r0; blr
end_function observe
"""
DRIVER = """
enum { SIZE = 0x3000 };
unsigned seen[104] __attribute__((aligned(16)));
unsigned memory[SIZE / 4] __attribute__((aligned(4096)));
void observe(char *target, char *source, unsigned count, void *routine);
static unsigned state;
static unsigned next(unsigned limit) {
    return ((state = state * 1664525 + 1013904223) >> 8) % limit;
}
static unsigned digest(const unsigned *words, unsigned count) {
    unsigned sum = 0;
    while (count--) sum = (sum << 5 | sum >> 27) + *words++;
    return sum;
}
/* It repeats every 1024 bytes, but for a few. */
static void scramble(void) {
    for (int i = 0; i < SIZE / 4; i++)
        memory[i] = i < 256 ? next(~0) * 257 | 0x10101 : memory[i - 256];
    for (int i = 0; i < 104; i++) seen[i] = i;
    for (int i = 0; i < 40; i++) ((char *)memory)[next(SIZE)] = next(2) * 7;
}
static unsigned run(void *routine, int target, int source, unsigned count, int is_byte) {
    char *start = (char *)memory;
    observe(start + target, is_byte ? (char *)source : start + source, count, routine);
    return digest(seen, 104) + digest(memory, SIZE / 4);
}
"""
LOOP_TEST = DRIVER + """
extern void *loops[];
void test(void) {
    for (void **loop = loops; *loop; loop++) {
        unsigned sum = 0;
        for (int round = 0; round < 24; round++) {
            scramble();
            int target = 0x1000 + next(0x1000), way = next(3);
            int source = way == 0 ? target ^ 0x400 : way == 1 ? target + next(41) - 20
                : 0x1000 + next(0x1000);
            sum = sum * 31 + run(*loop, target, source, 1 + next(next(4) ? 100 : 14), 0);
        }
        report(sum);
    }
}
"""
LOADS = {1: "lbz", 2: "lhz", 4: "lwz", 8: "ld"}
STORES = {1: "stb", 2: "sth", 4: "stw", 8: "std"}


def counter(chance: random.Random, stride: int) -> tuple[str, str]:
    """What comes before a loop of r5 iterations that moves r3, and its last instructions."""
    end = f"mulli r6,r5,{stride}; add r6,r6,r3"
    before, after = ("blt", "ble") if stride > 0 else ("bgt", "bge")
    return chance.choice([
        ("mtctr r5", "bdnz 1b"), ("", "addic. r5,r5,-1; bne 1b"), ("", "addic. r5,r5,-3; bgt 1b"),
        ("li r6,0", "addi r6,r6,1; cmpw r6,r5; blt 1b"), (end, "cmplw r3,r6; bne 1b"),
        (end, f"cmplw cr6,r3,r6; {before} cr6,1b"), (end, f"cmpw r3,r6; {after} 1b"),
        ("", "addic. r5,r5,-1; beqlr; li r0,7; b 1b"),
    ])


def moving_loop(chance: random.Random, is_sound: bool) -> str:
    size, count = chance.choice([*LOADS]), chance.randint(1, 4)
    stride = size * count * chance.choice([1, -1])
    order = chance.sample(range(count), count)
    loads = [f"{LOADS[size]} r{7 + i},{size * i}(r4)" for i in order]
    stores = [f"{STORES[size]} r{7 + i},{size * i}(r3)" for i in order]
    body = chance.choice([loads + stores, [step for pair in zip(loads, stores) for step in pair],
                          [f"{STORES[size]} r10,{size * i}(r3)" for i in order]])
    if not is_sound:
        body[chance.randrange(len(body))] += "; " + chance.choice([
            "add r10,r10,r7", "stb r5,0(r3)", "addi r4,r4,4", "addi r7,r7,1", "mr r7,r8",
            "rlwinm r7,r7,8,0,31", "andi. r7,r7,0xFE", "stb r7,40(r3)", "lbz r7,1(r4)"])
    start, end = counter(chance, stride)
    filler = chance.choice(["li r10,0", "mr r10,r4", "li r10,-1"])
    return (f"{filler}; {start}; 1: {'; '.join(body)}\n"
            f"addi r3,r3,{stride}; addi r4,r4,{stride}; {end}")


SEARCHES = [
    "1: lbz r7,0(r3); addi r3,r3,1; cmplwi cr6,r7,0; bne cr6,1b",
    "1: lbzu r7,1(r3); extsb. r8,r7; bne 1b",
    "li r6,7; mtctr r5; 1: lbzu r7,1(r3); cmpw r7,r6; beqlr; mr r8,r7; bdnz 1b",
    "subf r4,r3,r4; mtctr r5; 1: lbzx r7,r4,r3; cmpwi r7,0; stb r7,0(r3); addi r3,r3,1\n"
    "   bdnzf eq,1b",
    "1: lbz r7,0(r3); lbz r8,0(r4); cmpwi r7,0; subf r9,r8,r7; beqlr; addi r3,r3,1; addi r4,r4,1\n"
    "   cmpwi cr6,r9,0; beq cr6,1b",
    "mtctr r5; 1: lbzu r7,1(r3); lbzu r8,1(r4); subf. r9,r8,r7; bnelr; bdnz 1b",
    "mtctr r5; 1: lbz r7,3(r4); lbz r8,2(r4); rlwimi r7,r8,8,16,23; lbz r8,1(r4)\n"
    "   rlwimi r7,r8,16,8,15; lbz r8,0(r4); rlwimi r7,r8,24,0,7; addi r4,r4,4\n"
    "   stwu r7,4(r3); bdnz 1b",
]
NEAR_MISSES = [
    "mtctr r5; 1: lbzu r7,2(r3); cmpwi r7,0; bdnzf eq,1b",
    "mtctr r5; 1: lhzu r7,1(r3); cmpwi r7,0; bdnzf eq,1b",
    "mtctr r5; 1: lbzu r7,1(r3); extsb r7,r7; lbzu r8,1(r4); cmpw r7,r8; bdnzt eq,1b",
    "mtctr r5; 1: lbzu r7,1(r3); extsb r7,r7; cmpwi r7,-127; bdnzf eq,1b",
    "mtctr r5; 1: lbzu r7,1(r3); stbu r9,1(r4); cmpwi r7,0; bdnzf eq,1b",
    "mtctr r5; 1: stbu r7,1(r3); lbzu r7,1(r4); bdnz 1b",
    "mtctr r5; 1: lwbrx r7,0,r4; addi r4,r4,4; stwu r7,4(r3); bdnz 1b",
    "mtctr r5; 1: stbu r5,1(r3); addi r5,r5,1; bdnz 1b",
]


def generated(executable: pathlib.Path, settings: str) -> str:
    xenolith("codegen", configure(executable, settings))
    return "".join(path.read_text() for path in executable.parent.glob("generated/ppc_recomp.*"))


def function_text(text: str, address: int) -> str:
    return re.search(rf"sub_{address:08X}\b[^;]*\n{{\n(?s:.*?)\n}}", text)[0]


class Loops(TestCase):
    def build(self, loops: list[str]) -> guest.Program:
        more = "mfctr r0; mfcr r12; lis r11,seen@ha; std r0,seen+80@l(r11); stw r12,seen+88@l(r11)"
        # qemu clears the upper word of an address that an access updates.
        clear = "li r0,0; mtcr r0; mtctr r0; clrldi r3,r3,32; clrldi r4,r4,32"
        return differential.build(
            self.folder, OBSERVER.format(before="", after=more) + "".join(
                f"function loop{number}; {clear}; {loop}; blr; end_function loop{number}\n"
                f".pushsection .data; {'.globl loops; loops:' * (number == 0)} .long loop{number}\n"
                ".popsection\n" for number, loop in enumerate(loops)) + ".data; .long 0; .text\n",
            c=LOOP_TEST)

    def test_they_leave_what_qemu_does(self) -> None:
        chance = random.Random(SEED)
        sound = SEARCHES + [moving_loop(chance, True) for _ in range(24 * ROUNDS)]
        others = NEAR_MISSES + [moving_loop(chance, False) for _ in range(12 * ROUNDS)]
        program = self.build(sound + others)
        text = generated(program.path, SEALED)
        self.assertEqual([loop for number, loop in enumerate(sound)
                          if "xl_skip_" not in function_text(text, program[f"loop{number}"])], [])
        differential.compare(program, {"sealed": SEALED}, "-O0")

    def test_a_comparison_that_ends_at_once_leaves_the_other_string_alone(self) -> None:
        for operands in ("r7,r8", "r8,r7"):
            program = guest.xex(self.folder, f"""
                _start: lis r3,empty@ha; addi r3,r3,empty@l; li r4,0
                1:  lbz r7,0(r3); cmpwi r7,0; beq 2f; lbz r8,0(r4); addi r3,r3,1; addi r4,r4,1
                    cmpw {operands}; beq 1b; li r3,0; blr
                2:  li r3,7; blr
                .data; empty: .space 16""")
            self.assertIn("xl_skip_comparing", generated(program.path, SEALED))
            run_guest(program.path, status=7, CFLAGS="-O0")

    def test_hooks_and_devices_see_every_iteration(self) -> None:
        program = guest.xex(self.folder, """
            _start: mtctr r5; store: stwu r4,4(r3); bdnz store; blr""")
        self.assertIn("xl_skip_filling", generated(program.path, ""))
        for entry in (f'[[midasm_hook]]\nname = "Watch"\naddress = {program["store"]}',
                      f'[mmio.gpu]\nwrite = [{program["store"]}]'):
            self.assertNotIn("xl_skip_", generated(program.path, entry))


KNOWN = {"memcpy": ("hillclimb-box2d", 0x8232DE10),
         "early_memcpy": ("xdk3529-dll-debug", 0x8801DD60),
         "xmemcpy": ("hillclimb-box2d", 0x82341880), "xmemset": ("hillclimb-box2d", 0x82342658)}
LADDERS = "".join(
    "".join(f"__{name}gprlr_{number}: {access} r{number},{8 * number - 264}(r1)\n"
            for number in range(14, 32)) + f"{end}; blr\n"
    for name, access, end in [("save", "std", "stw r12,-8(r1)"),
                              ("rest", "ld", "lwz r12,-8(r1); mtlr r12")])
# lvx128 and stvx128 at r11, which the assembler lacks, for each register that the routines change.
VECTORS = {
    place: "lis r11,seen+64@ha; addi r11,r11,seen+64@l\n" + "".join(
        f".long {opcode | 11 << 11 | number % 32 << 21 | number // 32 << 2}; addi r11,r11,16\n"
        for number in [*range(1, 10), 12, 13, *range(54, 64)])
    for place, opcode in [("before", 0x100000C3), ("after", 0x100001C3)]}
# The arguments get upper words, which the routines ignore but may hand back.
VECTORS["before"] += "rldimi r3,r6,32,0; rldimi r4,r7,32,0; rldimi r5,r8,32,0"
# The bits of cr1, cr6 and cr7 are read one by one, since a wanted cr0 would rule the host out.
VECTORS["before"] += "; slwi r0,r5,29; mtxer r0; cmpwi cr1,r5,99; cmpwi cr6,r5,9; cmpwi cr7,r5,999"
VECTORS["after"] += """li r0,0
.irp bit,4,5,6,7,24,25,26,27,28,29,30,31; add r0,r0,r0; bf \\bit,1f; ori r0,r0,1; 1:; .endr
stw r0,0(r11)"""
# The twin has one more instruction, and so runs as guest code.
KNOWN_TEST = DRIVER + """
extern void *pairs[][2];
int main(void) {
    for (int index = 0; index < 4; index++) {
        for (int round = 0; round < ROUNDS; round++) {
            int target = 0x800 + next(0x1000), size = next(4 << next(10));
            int source = index == 3 ? next(2) * next(1 << 20) << next(2) * 8
                : next(8) ? (target + 0x1000 + (next(64) << next(5))) % 0x2000 + 0x100
                : target + next(300) - 150;
            size += next(4) ? 0 : -(target + size) & 127;
            unsigned start = state, sums[2];
            for (int twin = 0; twin < 2; twin++) {
                state = start;
                scramble();
                sums[twin] = run(pairs[index][twin], target, source, size, index == 3);
            }
            if (sums[0] != sums[1]) return 1 + index;
        }
    }
    return 0;
}
"""


def transplant(executable: str, address: int, copies: dict[str, str], suffix: str = "") -> str:
    """Adds a function of the corpus and its callees to `copies` as assembly. Returns its name."""
    name = f"copy_{address:08X}{suffix}"
    listing = xenolith("disasm", CORPUS / f"{executable}.xex", f"{address:08X}").stdout
    rows = re.findall(r"(?m)^ +([0-9A-F]{8}) +([0-9A-F]{8}) +(\S+) *(\S*)(.*)", listing)
    lines = ["nop"] if suffix else []
    for _, word, mnemonic, operands, comment in rows:
        register = operands.partition(",")[0]
        if ladder := re.search(r"(__\w+gprlr_\d+)", comment):
            lines.append(f"{mnemonic} {ladder[1]}")
        elif mnemonic == "bl":
            lines.append(f"bl {transplant(executable, int(operands, 16), copies)}")
        elif mnemonic == "lis":
            lines.append(f"lis {register},variables@ha")
        elif mnemonic == "lwz" and (variable := re.search(r"0x\w{7}(\w)", comment)):
            lines.append(f"lwz {register},variables+{variable[1]}@l({operands.partition('(')[2]}")
        else:
            lines.append(f".long 0x{word}")
    copies[name] = f"function {name}\n" + "\n".join(lines) + f"\nend_function {name}\n"
    return name


@needs_corpus
class KnownRoutines(TestCase):
    def test_they_leave_what_their_own_code_does(self) -> None:
        copies: dict[str, str] = {}
        pairs = [transplant(*place, copies, suffix) for place in KNOWN.values()
                 for suffix in ("", "_twin")]
        program = guest.xex(
            self.folder, OBSERVER.format(**VECTORS) + "".join(copies.values()) + LADDERS
            + f".data; .globl pairs; pairs: .long {', '.join(pairs)}\n"
              ".balign 16; variables: .long 0, 1, 16; .text\n",
            c=KNOWN_TEST, c_flags=[f"-DROUNDS={2000 * ROUNDS}"], entry="main")
        text = generated(program.path, SEALED)
        for name in KNOWN:
            self.assertTrue(f"xl_after_{name}(" in text, name)
        run_guest(configure(program.path, SEALED), CFLAGS="-O1")

        hook = f'[[midasm_hook]]\nname = "Watch"\naddress = {program[pairs[0]] + 8}'
        self.assertFalse("xl_after_memcpy(" in generated(program.path, f"{SEALED}\n{hook}"))
