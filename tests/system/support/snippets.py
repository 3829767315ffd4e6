"""Pieces of guest assembly and of configurations that many tests use."""
FLAGS = "\n".join(f"{flag} = true" for flag in (
    "skip_lr", "skip_msr", "ctr_as_local", "xer_as_local", "reserved_as_local", "cr_as_local",
    "non_argument_as_local", "non_volatile_as_local",
))
SEALED = "sealed = true"

# Long enough that a function with it is not copied into its callers.
PADDING = "nop; " * 80
PROLOGUE = "mflr r12; stw r12,-8(r1); stwu r1,-96(r1)"
EPILOGUE = "addi r1,r1,96; lwz r12,-8(r1); mtlr r12; blr"


def address_of(register: str, label: str) -> str:
    return f"lis {register},({label})@ha; addi {register},{register},({label})@l"


def framed(body: str, saved: tuple[int, ...] = ()) -> str:
    """Wraps the body in the prologue and epilogue that the console's compiler writes."""
    slots = [(number, -8 * (33 - number)) for number in saved]
    return "; ".join([
        "mflr r12; stw r12,-8(r1)", *(f"std r{number},{slot}(r1)" for number, slot in slots),
        "stwu r1,-256(r1)", body, "addi r1,r1,256; lwz r12,-8(r1); mtlr r12",
        *(f"ld r{number},{slot}(r1)" for number, slot in slots), "blr",
    ])


def through_ctr(label: str, branch: str = "bctrl") -> str:
    return f"{address_of('r11', label)}; mtctr r11; {branch}"


def through_memory(label: str) -> str:
    """Leaves the label's address in r5, where no analysis can follow it."""
    return f"{address_of('r5', label)}; stw r5,0(r13); li r5,0; lwzx r5,r13,r5"
