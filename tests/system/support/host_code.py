"""Host code that could be misled, and what must become of it, for the tests of both runtimes."""
import re

from support import guest
from support.snippets import PADDING, framed


def numbered(stem: str, first: int, last: int) -> set[str]:
    return {f"{stem}{number}" for number in range(first, last + 1)}


MEMBERS = (numbered("r", 0, 31) | numbered("f", 0, 31) | numbered("v", 0, 127)
           | numbered("cr", 0, 7) | {"lr", "ctr", "xer", "reserved", "vscr_sat"})
KEPT_WHEN_SEALED = (numbered("r", 1, 10) | numbered("f", 1, 13) | numbered("v", 1, 13)
                    | {"r13", "lr"})
NON_VOLATILE = (numbered("r", 14, 31) | numbered("f", 14, 31) | numbered("v", 14, 31)
                | numbered("v", 64, 127))

# Settings, a hook source, and the members that host code may then name.
BUILDS = [
    ("sealed = true", "", KEPT_WHEN_SEALED),
    ('sealed = true\nhook_registers = ["r31", "f14-f16", "xer"]', "ctx.cr6.eq, x & ctx.r11.u32",
     KEPT_WHEN_SEALED | {"r31", "f14", "f15", "f16", "xer", "cr6", "r11"}),
    ("sealed = true", "(&ctx.r3)[n]; offsetof(PPCContext, cr0); &get()->f0.f64; &ctx.v1.u32[0];",
     KEPT_WHEN_SEALED | numbered("r", 0, 31) | numbered("cr", 0, 7) | numbered("f", 0, 31)),
    ('sealed = true\nhook_registers = ["all"]', "", MEMBERS),
    ("", "", MEMBERS - {"vscr_sat"}),
    ("non_volatile_as_local = true\nskip_lr = true", "ctx.r30",
     MEMBERS - NON_VOLATILE - {"lr", "vscr_sat"} | {"r30"}),
]

# No scan can see these names.
EVERY_MEMBER = ("#define TOUCH(first, rest) (void)sizeof(context->first##rest);\n"
                "void touch(PPCContext *context) {\n"
                + "".join(f"TOUCH({name[0]}, {name[1:]})\n" for name in sorted(MEMBERS)) + "}\n")

ORDINARY = """
struct Triangle { int v0, r11, ctr; };
int ordinary(PPCContext *context, struct Triangle *shape)
{
    PPCContext copy = *context;
    int v0 = shape->v0, r11 = shape->r11, f31 = shape->ctr;
    *context = copy;
#ifdef __cplusplus
    PPCContext blank{}, unset;
    unset = static_cast<PPCContext &&>(blank);
    copy.r3 = unset.r3;
#endif
    return v0 + r11 + f31 + copy.r3.s32;
}
"""


def refused_members(messages: str) -> set[str]:
    """Those for which the compiler has an error that says what to add."""
    return set(re.findall(r'error: .*Add \\?"(\w+)\\?" to hook_registers', messages))


# The status is 42 if `peek` hands over its caller's r31 and the table leads to `large`.
PROGRAM = f"""
_start: {framed("li r31,40; bl peek; mr r31,r3; lis r11,table@ha; lwz r11,table@l(r11); "
                "mtctr r11; bctrl; add r3,r3,r31", (31,))}
peek:  {PADDING}; li r3,0; blr
small: li r3,1; blr
large: li r3,2; blr
""" + "".join(f"spare{number}: li r3,{number}; blr\n" for number in range(12)) + """
.section .rodata
table: .long small, large, """ + ", ".join(f"spare{number}" for number in range(12))


def with_addresses(source: str, program: guest.Program) -> str:
    """@label is that label's address, in hexadecimal digits."""
    return re.sub(r"@(\w+)", lambda label: f"{program[label[1]]:08X}", source)


def refused_overrides(messages: str) -> dict[str, str]:
    """The start of the cause, by the function's name."""
    return dict(re.findall(r"defines (\w+), which will never run: ((?:\w+ ){2}[\w+]+(?: \w+)?)",
                           " ".join(messages.split())))
