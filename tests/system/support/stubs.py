"""The jump stubs that linkers put between a branch and its target."""
# {r} is the register that a stub sets, and {t} its target.
FORMS = {
    "addi": "lis {r},{t}@ha; addi {r},{r},{t}@l; mtctr {r}; bctr",
    "ori": "lis {r},{t}@h; ori {r},{r},{t}@l; mtctr {r}; bctr",
    "addic": "lis {r},{t}@ha; addic {r},{r},{t}@l; mtctr {r}; bctr",
    "moved": "lis {r},{t}@ha; addi {r},{r},{t}@l; mr r0,{r}; mtctr r0; bctr",
    "padded": "lis {r},{t}@ha; nop; addi {r},{r},{t}@l; clrldi {r},{r},32; mtctr {r}; nop; bctr",
    "relative": "mflr r0; bcl 20,31,77f; 77: mflr {r}; addis {r},{r},({t}-77b)@ha; "
                "addi {r},{r},({t}-77b)@l; mtlr r0; mtctr {r}; bctr",
    "branch": "b {t}",
    "chain": "lis {r},78f@ha; addi {r},{r},78f@l; mtctr {r}; bctr; 78: b 79f; "
             "79: lis {r},{t}@ha; addi {r},{r},{t}@l; mtctr {r}; bctr",
}


def stub(name: str, target: str, form: str = "addi", register: str = "r11") -> str:
    return f".globl {name}\n{name}: {FORMS[form].format(r=register, t=target)}\n"


# After this, every `bl` goes through a stub of its own. `via` makes one for a table to name.
EVERY_CALL = r"""
.macro via name, target
    .pushsection .text, 1
\name: lis r11,\target@ha; addi r11,r11,\target@l; mtctr r11; bctr
    .popsection
.endm
.macro bl target
    via .Lstub\@, \target
    .long 0x48000001 + .Lstub\@ - .
.endm
"""
