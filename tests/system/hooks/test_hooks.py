"""Every form of hook, in open and sealed builds. Each routine is short enough to work by hand."""
import dataclasses
import re

from support import guest
from support.batch import CLANG, GCC, Build
from support.harness import TestCase, run, xenolith
from support.snippets import FLAGS, SEALED, framed


@dataclasses.dataclass
class Case:
    """In the texts, $label is a label of this case: an address in `keys` and `host`."""

    code: str
    result: int
    host: str
    keys: str = ""  # Of a [[midasm_hook]] named Hook$, at $at


AFTER = "after_instruction = true\n"
R3 = 'registers = ["r3"]\n'
STEPS = "li r3,%d; $at: addi r3,r3,10; addi r3,r3,100; $near: addi r3,r3,1000; $far: blr"
IS_ODD = "bool Hook$(PPCRegister &r3) { return r3.u32 & 1; }"
DOUBLE = "void Hook$(PPCRegister &r3) { r3.u64 *= 2; }"
FLOAT_TO_R3 = "fctiwz f1,f%d; stfd f1,-8(r1); lwz r3,-4(r1); blr"
VECTOR_TO_R3 = "li r4,-16; stvx v%d,r1,r4; lwz r3,-16(r1); blr"


def taking(register: str) -> str:
    return f'registers = ["{register}"]'


REGISTERS = {
    "volatile": Case("li r11,4; $at: mr r3,r11; blr", 8, DOUBLE, taking("r11")),
    "saved": Case(framed("li r31,4; $at: mr r3,r31", (31,)), 8, DOUBLE, taking("r31")),
    "counter": Case(
        "li r3,4; mtctr r3; $at: addi r3,r3,1; bdnz $on; blr; $on: mfctr r3; blr",
        7,
        DOUBLE,
        taking("ctr"),
    ),
    "float": Case(
        "$at: " + FLOAT_TO_R3 % 13,
        42,
        "void Hook$(PPCRegister &f) { f.f64 = 42.5; }",
        taking("f13"),
    ),
    "vector": Case(
        "vspltisw v9,3; $at: " + VECTOR_TO_R3 % 9,
        6,
        "void Hook$(PPCVRegister &v) { v.u32[3] += v.u32[0]; }",
        taking("v9"),
    ),
    "condition": Case(
        "li r3,1; cmpwi cr6,r3,2; $at: beqlr cr6; li r3,0; blr",
        1,
        "void Hook$(PPCCRRegister &cr) { cr.eq = cr.lt; }",
        taking("cr6"),
    ),
    "compared": Case(
        "li r3,1; cmpwi cr6,r3,2; $at: bgtlr cr6; li r3,0; blr",
        1,
        "void Hook$(PPCCRRegister &cr, PPCXERRegister &xer) { cr.compare<i32>(1, -1, xer); }",
        'registers = ["cr6", "xer"]',
    ),
    "carry": Case(
        "li r3,5; addic r3,r3,0; $at: addze r3,r3; blr",
        6,
        "void Hook$(PPCXERRegister &xer) { xer.ca = !xer.ca; }",
        taking("xer"),
    ),
    "rounding": Case(
        "$at: mffs f1; stfd f1,-8(r1); lwz r3,-4(r1); clrlwi r3,r3,30; mtfsfi 7,0; blr",
        2,
        "void Hook$(PPCFPSCRRegister &fpscr) { fpscr.storeFromGuest(PPC_ROUND_UP); }",
        taking("fpscr"),
    ),
    "reservation": Case(
        "li r3,-1; addi r4,r1,-8; stw r3,0(r4); lwarx r5,0,r4; li r3,0; $at: blr",
        1,
        "void Hook$(PPCRegister &r3, PPCRegister &held) { r3.u64 = held.s32 == -1; }",
        'registers = ["r3", "reserved"]',
    ),
    "context": Case(
        "li r12,20; li r3,1; $at: add r3,r3,r12; blr",
        41,
        "void Hook$(PPCContext &ctx) { ((PPCRegister *)&ctx)[12].u64 *= 2; }",
        taking("ctx"),
    ),
    "memory": Case(
        "li r3,7; stw r3,-8(r1); $at: lwz r3,-8(r1); blr",
        8,
        "void Hook$(PPCRegister &r1, uint8_t *base) { base[r1.u32 - 5]++; }",
        'registers = ["r1", "base"]',
    ),
}

CONTROL = {
    "before": Case(STEPS % 1, 1112, DOUBLE, R3),
    "after": Case(STEPS % 1, 1122, DOUBLE, R3 + AFTER),
    "after_call": Case(framed("$at: bl $leaf") + "; $leaf: li r3,4; blr", 8, DOUBLE, R3 + AFTER),
    "after_tail_call": Case(
        framed("bl $leaf; bl $at; addi r3,r3,1") + "; $leaf: li r3,4; blr; $at: b $leaf",
        9,
        DOUBLE,
        R3 + AFTER,
    ),
    "after_taken_branch": Case(
        "li r3,1; cmpwi r3,1; $at: beq $far; addi r3,r3,1; $far: blr", 1, DOUBLE, R3 + AFTER
    ),
    "after_untaken_branch": Case(
        "li r3,1; cmpwi r3,1; $at: bne $far; addi r3,r3,1; $far: blr", 3, DOUBLE, R3 + AFTER
    ),
}
for place, keys, added in (("before", "", 0), ("after", AFTER, 10)):
    CONTROL[f"return_{place}"] = Case(
        STEPS % 1, 2 * (1 + added), DOUBLE, R3 + keys + "return = true"
    )
    CONTROL[f"jump_{place}"] = Case(
        STEPS % 1, 2 * (1 + added) + 1000, DOUBLE, R3 + keys + "jump_address = $near"
    )
    for odd in (0, 1):
        for form, outcomes, on_false, on_true in (
            ("return_true", "return_on_true = true", 1110, added),
            ("return_false", "return_on_false = true", added, 1110),
            ("jump_true", "jump_address_on_true = $near", 1110, added + 1000),
            ("jump_false", "jump_address_on_false = $near", added + 1000, 1110),
            (
                "jump_both",
                "jump_address_on_true = $near\njump_address_on_false = $far",
                added,
                added + 1000,
            ),
            ("mixed", "return_on_true = true\njump_address_on_false = $near", added + 1000, added),
        ):
            CONTROL[f"{form}_{place}_{odd}"] = Case(
                STEPS % odd, odd + (on_true if odd else on_false), IS_ODD, R3 + keys + outcomes
            )

DECLARED = {
    "values": Case(
        "li r3,2; li r4,-1; vspltisw v2,5; fsub f2,f2,f2; $at: blr",
        2 + 15 + 5,
        """
        REX_MIDASM_HOOK(Hook$, (u32 low, u64 wide, f64 zero, PPCVRegister five, PPCRegister &out)) {
            out.u64 = low + (wide >> 60) + five.u32[0] + u32(zero);
        }
        REX_MIDASM_AT(Hook$, $at, before, r3, r4, f2, v2, r3);""",
    ),
    "pointers": Case(
        "addi r4,r1,-8; li r5,0; li r3,6; stw r3,0(r4); $at: lwz r3,0(r4); blr",
        6 + 1 + 0xF8,
        """
        REX_MIDASM_HOOK(Hook$, (Word *word, const char *none, MappedPtr<Word> both)) {
            *word = *both.host_address() + !none + u8(both.guest_address());
        }
        REX_MIDASM_AT(Hook$, $at, before, r4, r5, r4);""",
    ),
    "branch": Case(
        STEPS % 1,
        1011,
        """
        REX_MIDASM_BRANCH(Hook$, (u32 value)) { return value == 11; }
        REX_MIDASM_AT(Hook$, $at, after, $near, r3);""",
    ),
    "return_if": Case(
        STEPS % 1,
        1,
        """
        REX_MIDASM_RETURN_IF(Hook$, ()) { return true; }
        REX_MIDASM_AT(Hook$, $at, before);""",
    ),
}

TYPED = {
    # The float takes the slot of r4, so the ninth slot is the first on the stack.
    "served": Case(
        framed(
            "li r3,-1; vspltisw v1,2; fsub f1,f1,f1; li r5,3; li r6,0; li r7,0x100; "
            "li r10,4; li r11,5;"
            "stw r11,0x54(r1); addi r11,r1,0x80; stw r11,0x5C(r1); bl $callee; "
            "lwz r4,0x80(r1); add r3,r3,r4"
        )
        + "; $callee: li r3,0; blr",
        5432 - 1 + 70000,
        """
        static i32 serve$(i32 a, f32 b, PPCVRegister c, u32 d, void *none, bool low, u32, u32,
            u8 e, u32 f, Word *out) {
            *out = 70000;
            return a + i32(b) + c.u32[0] + 10 * d + 100 * e + 1000 * f + (none || low);
        }
        XL_HOOK(sub_#callee, serve$)""",
    ),
    "float_result": Case(
        framed("bl $callee").removesuffix("blr") + FLOAT_TO_R3 % 1 + "; $callee: blr",
        7,
        """
        static f32 serve$() { return 7.5f; }
        XL_HOOK(sub_#callee, serve$)""",
    ),
    "called": Case(
        framed("bl $target; li r3,2; bl $callee") + "; $callee: blr;"
        "$target: lwz r4,0x54(r1); add r11,r3,r4; add r11,r11,r10;"
        "fctiwz f1,f1; stfd f1,-8(r1); lwz r3,-4(r1); add r3,r3,r11; blr",
        2 + 30 + 400 + 5000,
        """
        static u32 serve$(PPCContext &ctx, u32 value) {
            return xenolith::call<u32>(sub_#target, ctx, memory,
                value, 30.0f, 0, 0, 0, 0, nullptr, 400, 5000);
        }
        XL_HOOK(sub_#callee, serve$)""",
    ),
}

HOST = r"""
#include "machine.h"
#include "xenolith/hooks.h"
static uint8_t *memory;
%s
int main(int count, char **arguments)
{
    uint8_t *base = memory = xl_machine_memory();
    for (int index = 1; index < count; index++) {
        PPCContext context;
        __builtin_memset(&context, 0, sizeof context);
        uint32_t address = (uint32_t)strtoul(arguments[index], NULL, 16);
        context.r1.u64 = 0x70000000;
        PPC_LOOKUP_FUNC(base, address)(XL_PASS(context), base);
        printf("%%d\n", context.r1.u32 == 0x70000000 ? context.r3.s32 : -1);
    }
}
"""


class HookedProgram(TestCase):
    def generate(
        self, cases: dict[str, Case], settings: str, prelude: str = "", status: int = 0
    ) -> str:
        calls = framed("; ".join(f"bl {name}" for name in cases))
        self.program = guest.xex(
            self.folder,
            f"_start: {calls}\n"
            + "\n".join(
                f"{name}: {case.code.replace('$', name + '_')}" for name, case in cases.items()
            ),
        )

        def resolved(name: str, text: str) -> str:
            text = re.sub(r"\$(\w+)", lambda label: hex(self.program[f"{name}_{label[1]}"]), text)
            return re.sub(
                r"#(\w+)", lambda label: f"{self.program[f'{name}_{label[1]}']:X}", text
            ).replace("$", name)

        (self.folder / "host.cpp").write_text(
            HOST
            % "\n".join([prelude, *(resolved(name, case.host) for name, case in cases.items())])
        )
        (self.folder / "game.toml").write_text(
            '[main]\nfile_path = "guest.xex"\nout_directory_path = "generated"\n'
            'hook_sources = ["host.cpp"]\n'
            + f"{resolved(next(iter(cases)), settings)}\n"
            + "".join(
                resolved(name, f'[[midasm_hook]]\nname = "Hook$"\naddress = $at\n{case.keys}\n')
                for name, case in cases.items()
                if case.keys
            )
        )
        return xenolith("codegen", self.folder / "game.toml", status=status).stderr

    def check(self, cases: dict[str, Case], build: Build) -> None:
        self.maxDiff = None
        program = build.link(self.folder, self.folder / "host.cpp")
        results = run(*program, *(f"{self.program[name]:x}" for name in cases)).stdout.split()
        self.assertEqual(
            dict(zip(cases, map(int, results))), {name: case.result for name, case in cases.items()}
        )

    def check_every_form(self, build: Build) -> None:
        cases = REGISTERS | CONTROL | DECLARED | TYPED
        self.generate(cases, build.settings, "using Word = xenolith::BigEndian<u32>;")
        self.check(cases, build)


class Hooks(HookedProgram):
    def test_every_form_in_every_kind_of_build(self) -> None:
        for settings, platform in (("", CLANG), (FLAGS, GCC), (SEALED, CLANG)):
            with self.subTest(settings=settings):
                self.check_every_form(Build(platform, ["-O1"], settings=settings))

    def test_declared_hook_and_shim_in_c(self) -> None:
        cases = {
            "first": Case(
                framed("li r3,3; bl $length; $at: addi r3,r3,1") + "; $length: addi r3,r3,1; blr",
                81,
                """
            REX_MIDASM_HOOK(Scale, (u32 value, PPCRegister *out)) { out->u64 = 10 * value; }
            REX_MIDASM_AT(Scale, $at, before, r3, r3);
            PPC_FUNC_IMPL(__imp__rexcrt_strlen);
            PPC_FUNC(rexcrt_strlen) { __imp__rexcrt_strlen(ctx, base); ctx->r3.u64 *= 2; }""",
            )
        }
        messages = self.generate(cases, f'{SEALED}\nlanguage = "c"\nrexcrt.strlen = $length')
        self.assertNotIn("warning", messages)
        self.check(cases, Build(GCC, ["-O1", "-std=c17", "-D_GNU_SOURCE"], "c"))

    def test_shim_that_host_code_lacks_is_reported(self) -> None:
        messages = self.generate({"first": Case("$at: blr", 0, "")}, "shim.strlen = $at")
        self.assertRegex(messages, r"game.toml:\d+: warning: .*rexshim_strlen")

    def test_hook_after_a_branch_that_never_comes_back_is_an_error(self) -> None:
        for code in ("$at: blr", "$at: b $on; $on: blr", "mtctr r3; $at: bctr"):
            messages = self.generate({"first": Case(code, 0, "", AFTER)}, "", status=1)
            self.assertRegex(messages, r"game.toml:\d+: error: .*never run")

    def test_misspelt_override_is_reported_and_a_helper_is_not(self) -> None:
        host = """PPC_FUNC(LoadLevle) {}
                  PPC_FUNC(Helper) {} PPCFunc *used = Helper; PPC_FUNC(__imp__Absent) {}"""
        messages = self.generate(
            {"first": Case("$at: blr", 0, host)},
            'functions = [{ address = $at, name = "LoadLevel" }]',
        )
        self.assertRegex(messages, r"host.cpp:\d+: warning: .*'LoadLevle'.*\n.*'LoadLevel'")
        self.assertEqual(messages.count("warning"), 1)
