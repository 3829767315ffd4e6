"""Random C programs of calls and frames, and random frames in the style of Microsoft's compiler.

A program is a few functions that mix all that they are given into a hash. None reads what it has
not written or depends on where its stack lies, so the result is the same wherever it runs.
"""
import dataclasses
import pathlib
import random

from support import differential, guest
from support.analysis import GPR_LADDERS, ladder
from support.harness import run
from support.stubs import FORMS, stub

PRELUDE = """
#include <stdarg.h>
typedef unsigned Word;
typedef Word Vector __attribute__((vector_size(16)));
typedef struct { unsigned char a; short b; } Small;
typedef struct { Word a[7]; double b; } Large;
#define MIX(value) (h = (h << 5 | h >> 27) * 9 + (Word)(value))
void fill(Word *words, Word count, Word h);
Word sum(const Word *words, Word count);
"""
LIBRARY = PRELUDE + """
void fill(Word *words, Word count, Word h) { while (count--) *words++ = MIX(count); }
Word sum(const Word *words, Word count) { Word h = 0; while (count--) MIX(*words++); return h; }
void *memcpy(char *to, const char *from, Word size)
{
    while (size--) ((volatile char *)to)[size] = from[size];
    return to;
}
void *memset(char *to, int byte, Word size)
{
    while (size--) ((volatile char *)to)[size] = byte;
    return to;
}
"""
# For each type, a value made from the word {0}, and a word made from the value {0}.
TYPES = {
    "Word": ("{0}", "{0}"),
    "short": ("(short){0}", "{0}"),
    "long long": ("(long long)({0} * 0x100000003ULL)", "({0} >> 32 ^ {0})"),
    "float": ("(float)(int)({0} & 255)", "(int){0}"),
    "double": ("(int){0} * 0.5", "(int){0}"),
    "Vector": ("(Vector){{{0}, 1, ~{0}, 2}}", "({0}[0] + 3 * {0}[2] + {0}[3])"),
    "Small": ("(Small){{{0}, {0} >> 8}}", "({0}.a + {0}.b)"),
    "Large": ("(Large){{{{{0}, 1, 2, 3, 4, 5, ~{0}}}, 2.0}}", "({0}.a[0] * {0}.a[6] + (int){0}.b)"),
}
# Clang's own va_arg goes wrong after a structure on the stack.
VARIADIC_TYPES = {"gcc": ("Word", "long long", "double", "Small", "Large"),
                  "clang": ("Word", "long long", "double")}
REGISTER_CLASSES = {"Word": "r", "double": "f", "Vector": "v"}
BIG_SIZES = (300, 1100, 4500, 8180, 8200, 17000, 25000)
OPTIONS = {
    "gcc": ("-fstack-clash-protection", "-fstack-check", "-fno-omit-frame-pointer", "-mmultiple",
            "-fno-shrink-wrap", "-fPIE", "-mno-update", "-fno-inline", "-mvrsave"),
    "clang": ("-fno-omit-frame-pointer", "-mstackrealign", "-fPIE", "-fno-inline", "-mlongcall"),
}


@dataclasses.dataclass(frozen=True)
class Signature:
    name: str
    result: str
    parameters: list[str]
    variadic: list[str]

    def declare(self) -> str:
        listed = [f"{kind} p{index}" for index, kind in enumerate(self.parameters)]
        listed += ["Word h", "..."] if self.variadic else ["Word h"]
        return f"{self.result} {self.name}({', '.join(listed)})"


class Function:
    """`outsiders` take and return a word, and are built by other means."""

    def __init__(self, chance: random.Random, callees: list[Signature], outsiders: list[str],
                 compiler: str) -> None:
        self.chance, self.callees, self.outsiders = chance, callees, outsiders
        self.compiler = compiler
        self.names = 0
        self.calls_left = 3
        self.has_goto = False

    def name(self) -> str:
        self.names += 1
        return f"x{self.names}"

    def mix(self, kind: str, value: str) -> str:
        name = self.name()
        return f"{{ {kind} {name} = {value}; MIX({TYPES[kind][1].format(name)}); }}"

    def call(self, callee: Signature) -> str:
        made = [TYPES[kind][0].format(f"(h + {index})")
                for index, kind in enumerate(callee.parameters + callee.variadic)]
        made.insert(len(callee.parameters), "h")
        form = self.chance.choice(("{}", "{}", "to_{}", "to_{}", "pointer_{}"))
        return f"{form.format(callee.name)}({', '.join(made)})"

    def any_call(self, depth: int) -> str:
        self.calls_left -= 1
        if self.calls_left < 0:
            return "MIX(7);"
        if self.callees and self.chance.random() < 0.8:
            callee = self.chance.choice(self.callees)
            return self.mix(callee.result, self.call(callee))
        return f"MIX({self.chance.choice(self.outsiders)}(h));"

    def use(self, words: str, count: str, depth: int) -> str:
        """Writes the words, does something else, and reads them."""
        if self.chance.random() < 0.4:
            return (f"for (Word i = 0; i < {count}; i++) {words}[i] = h + i; {self.block(depth)}"
                    f"MIX({words}[h % ({count})]);")
        return f"fill({words}, {count}, h); {self.block(depth)} MIX(sum({words}, {count}));"

    def array(self, depth: int) -> str:
        # Clang may keep the place of a structure argument past the end of an array's scope.
        if self.compiler == "clang" and any(
                {"Small", "Large"} & {*callee.parameters} for callee in self.callees):
            return self.alloca(depth)
        name, count = self.name(), self.name()
        return f"{{ Word {count} = h % 23 + 1, {name}[{count}]; {self.use(name, count, depth)} }}"

    def alloca(self, depth: int) -> str:
        name, count = self.name(), self.name()
        made = self.chance.choice(("alloca(4 * {})", "alloca(4 * {} + 5000)", "alloca(96)",
                                   "alloca_with_align(4 * {}, 512)")).format(count)
        return (f"{{ Word {count} = h % 23 + 1, *{name} = __builtin_{made};"
                f"{self.use(name, count, depth)} }}")

    def aligned(self, depth: int) -> str:
        name, alignment = self.name(), self.chance.choice((32, 64, 128, 4096))
        return (f"{{ Word {name}[5] __attribute__((aligned({alignment}))), *volatile at = {name};"
                f"MIX((Word)at % {alignment}); {self.use(name, '5', depth)} }}")

    def big(self, depth: int) -> str:
        name, size = self.name(), self.chance.choice(BIG_SIZES)
        return (f"{{ Word {name}[{size}]; fill({name}, 2, h);"
                f"{self.use(f'({name} + {size} - 6)', '6', depth)} MIX({name}[1]); }}")

    def loop(self, depth: int) -> str:
        name = self.name()
        body = self.chance.choice((self.array, self.alloca, self.block))(depth)
        way_out = self.chance.choice(("", "if (h % 5 == 0) break;", "if (h & 1) continue;"))
        return (f"for (Word {name} = h % 3 + 1; {name}; {name}--) "
                f"{{ {body[:-1]} {way_out} MIX({name}); }} }}")

    def choice(self, depth: int) -> str:
        return f"if (h & {1 << self.chance.randrange(8)}) {self.block(depth)} else MIX(3);"

    def switch(self, depth: int) -> str:
        cases = "".join(f"case {i}: MIX(h >> {i}); {'break;' * (i % 3 > 0)}" for i in range(7))
        return f"switch (h % 9) {{ {cases} default: {self.block(depth)} }}"

    def goto(self, depth: int) -> str:
        if self.has_goto:  # Clang refuses to jump between the scopes of two
            return self.block(depth)
        self.has_goto = True
        table, jump = self.chance.choice((
            ("static void *const labels[] = {&&a, &&b, &&c}", "labels[{}]"),
            ("void *volatile labels[] = {&&a, &&b, &&c}", "labels[{}]"),
            ("static const int labels[] = {0, &&b - &&a, &&c - &&a}", "(&&a + labels[{}])")))
        onward = f"goto *{jump.format('left-- ? h >> 3 & 1 : 2')};"
        return (f"{{ {table}; Word left = 3; {onward} a: {self.block(depth)} {onward}"
                f"b: MIX(left); {onward} c:; }}")

    def oddity(self, depth: int) -> str:
        if self.compiler == "gcc" and self.chance.random() < 0.5:
            name = self.name()
            return (f"{{ __attribute__((noinline)) void {name}(Word n) {{ MIX(n); }} "
                    f"{name}(1); {name}(h); }}")
        return self.chance.choice((
            "MIX(__builtin_return_address(0));", "MIX((Word)__builtin_frame_address(0) % 16);",
            '__asm__ volatile("crnot 8,2; crnot 17,2" ::: "cr2", "cr4");'))

    def block(self, depth: int) -> str:
        kinds = [self.any_call] * 4 + [self.oddity]
        if depth < 2:
            kinds += [self.array, self.alloca, self.aligned, self.big, self.loop, self.loop,
                      self.choice, self.switch, self.goto]
        count = self.chance.randint(0 if depth else 1, 2)
        return "{" + " ".join(self.chance.choice(kinds)(depth + 1) for _ in range(count)) + "}"

    def define(self, own: Signature) -> str:
        chance = self.chance
        make = TYPES[own.result][0]
        lines = [f"if (h % 4 == 0) return {make.format('~h')};"] * (chance.random() < 0.3)
        if own.variadic:
            lines += ["va_list rest; va_start(rest, h);",
                      *(self.mix(kind, f"va_arg(rest, {kind})") for kind in own.variadic),
                      "va_end(rest);"]
        # What lives across the calls needs the preserved registers.
        kinds = [*REGISTER_CLASSES][:chance.randint(1, 3)]
        kept = {f"p{index}": kind for index, kind in enumerate(own.parameters)}
        for _ in range(chance.choice((0, 0, 2, 5, 14))):
            name, kind = self.name(), chance.choice(kinds)
            kept[name] = kind
            lines += [f"MIX(1); {kind} {name} = {TYPES[kind][0].format('h')};",
                      f'__asm__ volatile("" : "+{REGISTER_CLASSES[kind]}"({name}));']
        lines += [self.block(0), *(self.mix(kind, name) for name, kind in kept.items())]
        tails = [callee for callee in self.callees if callee.result == own.result]
        result = self.call(chance.choice(tails)) if tails else make.format("h")
        return "\n".join([own.declare(), "{", *lines, f"return {result};", "}"])


def program(
    chance: random.Random, name: str, outsiders: list[str], compiler: str
) -> tuple[str, str]:
    """The C that defines `Word name(Word)`, and the assembly of its stubs."""
    source, stubs = "", ""
    callees: list[Signature] = []
    for index in range(chance.randint(1, 3), -1, -1):
        own = Signature(name, "Word", [], []) if index == 0 else Signature(
            f"{name}_{index}", chance.choice([*TYPES, "Word", "Word"]),
            chance.choices([*TYPES], k=chance.choice((0, 1, 3, 11))),
            chance.choices(VARIADIC_TYPES[compiler], k=chance.choice((0, 0, 0, 2, 10))))
        source += f"""{Function(chance, callees, outsiders, compiler).define(own)}
            __typeof__({own.name}) to_{own.name},
                *volatile pointer_{own.name} = {chance.choice(("", "to_"))}{own.name};\n"""
        stubs += stub(f"to_{own.name}", own.name, chance.choice([*FORMS]),
                      chance.choice(("r11", "r12")))
        callees = [*callees, own]
    return source, stubs


MICROSOFT_HELPERS = "\n".join([
    GPR_LADDERS,
    ladder("save_float_", "stfd f{n},-8*(32-{n})(r12)", ""),
    ladder("restore_float_", "lfd f{n},-8*(32-{n})(r12)", ""),
    # Touches each page down to r1 + r12, and keeps r12.
    "probe: neg r11,r12; addi r0,r11,4095; srawi. r0,r0,12; blelr; mr r11,r1; mtctr r0",
    "1: lwzu r0,-4096(r11); bdnz 1b; blr",
    stub("to_probe", "probe"),
    *(stub(f"to_{kind}_{n}", f"{kind}_{n}") for kind in ("save", "restore") for n in range(14, 32)),
])


def microsoft_frame(chance: random.Random, name: str, callee: str) -> str:
    """A function from a word to a word, which calls another."""
    def constant(register: str, value: int) -> str:
        return f"lis {register},{value}@h; ori {register},{register},{value}@l"

    first, via = chance.randint(14, 29), chance.choice(("", "to_"))
    size = chance.choice((320, 4416, 20704, 37104, 70000))
    floats, allocates = chance.choice((0, 0, 28)), chance.random() < 0.5
    has_pointer = allocates or chance.random() < 0.5
    below = f"addi r12,r1,{-8 * (33 - first)}"
    lines = [f"function {name}"] + ["andi. r0,r3,3; beqlr"] * (chance.random() < 0.2)
    lines += [f"mflr r12; bl {via}save_{first}"] + [f"{below}; bl save_float_28"] * (floats > 0)
    if has_pointer:
        lines += [f"addi r31,r1,-{size}" if size < 0x8000
                  else f"{constant('r12', size)}; subf r31,r12,r1"]
    lines += [f"stwu r1,-{size}(r1)" if size < 0x1000
              else f"{constant('r12', -size)}; bl {via}probe; stwux r1,r1,r12"]
    lines += [f"addi r{n},r3,{n}" for n in range(first, 31)]
    frame = "r31" if has_pointer else "r1"
    lines += [f"stw r3,80({frame}); stw r3,84({frame}); lfd f31,80({frame})"] * (floats > 0)
    if allocates:
        lines += ["li r30,2; 2: rlwinm r12,r3,8,19,27; addi r12,r12,16; neg r12,r12",
                  f"bl {via}probe; lwz r11,0(r1); stwux r11,r1,r12; stw r3,80(r1); bl {callee}",
                  "lwz r4,80(r1); add r3,r3,r4; addic. r30,r30,-1; bne 2b"]
    else:
        lines += [f"bl {callee}"]
    lines += [f"add r3,r3,r{n}" for n in range(first, 31)]
    lines += [f"stfd f31,88({frame}); lwz r4,92({frame}); xor r3,r3,r4"] * (floats > 0)
    fits = size < 0x8000 and chance.random() < 0.7
    lines += [f"addi r1,{frame},{size}" if fits else "lwz r1,0(r1)"]
    lines += [f"{below}; bl restore_float_28"] * (floats > 0)
    return "\n".join([*lines, f"b {via}restore_{first}", f"end_function {name}", ""])


def _through_stubs(unit: pathlib.Path) -> str:
    """Sends an object's branches to GCC's epilogues through stubs, which it returns."""
    undefined = run("powerpc-linux-gnu-nm", "-u", "--format=just-symbols", unit).stdout.split()
    stubs = {f"{unit.stem}{name}": name for name in undefined if name.endswith("_x")}
    run("powerpc-linux-gnu-objcopy", *(f"--redefine-sym={b}={a}" for a, b in stubs.items()), unit)
    return "".join(stub(name, target, register="r12") for name, target in stubs.items())


def batch(
    folder: pathlib.Path, chance: random.Random, units: list[tuple[str, str]], size: int,
    with_microsoft: bool,
) -> guest.Program:
    """`size` programs for each pair of a compiler and a level. Each reports its number and hash.

    Microsoft's frames bring 64-bit instructions, and with those a saved word is no saved register.
    """
    assembly, objects = MICROSOFT_HELPERS * with_microsoft + "\n", []
    outsiders = ["plain"]
    for number, (compiler, level) in enumerate(units):
        source = PRELUDE + f"Word {', '.join(f'{name}(Word)' for name in outsiders)};\n"
        for index in range(number * size, (number + 1) * size):
            c, stubs = program(chance, f"program_{index}", outsiders, compiler)
            source, assembly = source + c, assembly + stubs
        # The next units call this one, whichever compiler they have.
        last = Function(chance, [], ["plain"], compiler)
        source += last.define(Signature(f"outsider_{number}", "Word", [], []))
        outsiders = ["plain", *outsiders[1:][-3:], f"outsider_{number}"]
        if with_microsoft:
            assembly += microsoft_frame(chance, f"microsoft_{number}", chance.choice(outsiders))
            outsiders.append(f"microsoft_{number}")
        options = [option for option in OPTIONS[compiler] if chance.random() < 0.2]
        if "-fstack-clash-protection" in options and "-fstack-check" in options:
            options.remove("-fstack-check")
        unit = folder / f"unit_{number}.o"
        unit.with_suffix(".c").write_text(f"// {compiler} {level} {' '.join(options)}\n{source}")
        objects.append(differential.compile_c(unit, source, compiler, level, *options))
        assembly += _through_stubs(unit) if chance.random() < 0.5 else ""
    names = [*(f"program_{number}" for number in range(len(units) * size)), *outsiders]
    calls = "".join(
        f"Word {name}(Word); report({number}); report({name}({chance.getrandbits(32)}U));"
        for number, name in enumerate(names))
    return differential.build(
        folder, assembly, objects=objects, options=["--stack-size=0x400000"],
        c=f"{LIBRARY} Word plain(Word h) {{ return MIX(5); }} void test(void) {{ {calls} }}")
