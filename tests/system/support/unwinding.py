"""Assembler macros for guests with exception tables, in the shapes of the console's compiler."""
MACROS = r"""
.macro address register, label
    lis \register,\label@ha; addi \register,\register,\label@l
.endm

/* Prints the text, with the registers as its %X arguments. */
.macro say text, first=r0, second=r0
    mr r0,\second; mr r4,\first; mr r5,r0
    address r3,.Ltext\@
    bl DbgPrint
    .pushsection .rodata; .Ltext\@: .asciz "\text\n"; .popsection
.endm

/* r31 is the frame pointer. A frame has 256 bytes; locals are from 80(r31) to 208(r31). */
.macro begin name, handler, data=0
    function \name, \handler, \data
    mflr r12; stw r12,-8(r1); std r29,-32(r1); std r30,-24(r1); std r31,-16(r1)
    li r0,0; stw r0,4(r1); addi r31,r1,-256; stwu r1,-256(r1)
.endm
.macro leave
    addi r1,r31,256; lwz r12,-8(r1); mtlr r12; ld r29,-32(r1); ld r30,-24(r1); ld r31,-16(r1); blr
.endm
.macro end name
    end_function \name, 9
.endm
.macro finish name
    leave; end \name
.endm

/* A funclet finds its parent's frame through r12, and does not save r31. */
.macro funclet name, handler, data=0
    function \name, \handler, \data
    addi r31,r12,-256; mflr r12; stw r12,-8(r1); stwu r1,-96(r1)
.endm
.macro finish_funclet name
    lwz r1,0(r1); lwz r12,-8(r1); mtlr r12; blr
    end_function \name, 4
.endm

.macro table name, words:vararg
    .pushsection .rodata; .balign 4; \name: .long \words; .popsection
.endm

/* Raises an exception with the code in r3 and the flags in r4, with saved registers changed. */
.macro define_raise
    begin raise
    stw r3,80(r31); stw r4,84(r31); li r29,-1; li r30,-1
    addi r3,r31,80; bl RtlRaiseException
    finish raise
.endm
.macro raise_code code, flags=0
    lis r3,\code@h; ori r3,r3,\code@l; li r4,\flags; bl raise
.endm

/* The console's pair, less most of the float and vector registers. */
.macro define_jumps
    function setjmp
    lis r4,jump_hook@ha; lwz r0,jump_hook@l(r4); cmpwi r0,0; mflr r0; mfcr r4; stfd f31,0(r3)
    .irp n,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        std r\n,48+8*\n(r3)
    .endr
    stw r0,308(r3); stw r4,304(r3); std r1,144(r3); li r3,0; blr
    end_function setjmp
    function longjmp
    mr r7,r3; mr. r3,r4; bne 1f; li r3,1
1:  lfd f31,0(r7)
    .irp n,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
        ld r\n,48+8*\n(r7)
    .endr
    lwz r5,308(r7); lwz r4,304(r7); mtlr r5; ld r1,144(r7); mtcr r4; blr
    end_function longjmp
    .pushsection .data; .balign 4; jump_hook: .long 0; .popsection
.endm
"""
