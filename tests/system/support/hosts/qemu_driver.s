# Runs guest routines under qemu-ppc64 for qemu.py: reads a record, loads the registers from it,
# calls the routine it names, and writes the record back. The record lies in the last 32 KiB,
# where 32-bit mode reaches it with no base register.
        .abiversion 2
        .set GENERAL, RECORD - (1 << 32)
        .set FLOAT, GENERAL + 256
        .set VECTOR, FLOAT + 256
        .set SAVED_VSCR, VECTOR + 512
        .set CONDITION, SAVED_VSCR + 16
        .set SAVED_XER, CONDITION + 8
        .set COUNT, SAVED_XER + 8
        .set SAVED_FPSCR, COUNT + 8
        .set TRAPS, SAVED_FPSCR + 8
        .set ENTRY, TRAPS + 8

        .macro each_register instruction, start
        .set number, 0
        .rept 32
        \instruction number, \start + 8 * number(0)
        .set number, number + 1
        .endr
        .endm

        .macro each_vector instruction
        .set number, 0
        .rept 32
        li r3, VECTOR + 16 * number
        \instruction number, 0, r3
        .set number, number + 1
        .endr
        .endm

        .macro transfer call, file
        li r0, \call
        li r3, \file
        li r4, GENERAL
        clrldi r4, r4, 32
        li r5, RECORD_SIZE
        sc
        .endm

# Each routine is entered through one of these, since the jump here needs CTR.
        .macro entry address
        mtctr r31
        ld r31, GENERAL + 8 * 31(0)
        b code + \address - CODE
        .endm

        .text
        .globl _start
_start: transfer 3, 0
        cmpwi r3, RECORD_SIZE
        bne exit
        li r3, SAVED_VSCR
        lvx v0, 0, r3
        mtvscr v0
        each_vector lvx
        lfd f0, SAVED_FPSCR(0)
        mtfsf 255, f0
        each_register lfd, FLOAT
        ld r3, CONDITION(0)
        mtcr r3
        ld r3, SAVED_XER(0)
        mtxer r3
        ld r3, ENTRY(0)
        mtctr r3
        each_register ld, GENERAL
        ld r31, COUNT(0)
        b call
        .org RETURN_OFFSET - 4
call:   bctrl
        each_register std, GENERAL
        each_register stfd, FLOAT
        each_vector stvx
        mfvscr v0
        li r3, SAVED_VSCR
        stvx v0, 0, r3
        mffs f0
        stfd f0, SAVED_FPSCR(0)
        mfcr r3
        std r3, CONDITION(0)
        mfxer r3
        std r3, SAVED_XER(0)
        mfctr r3
        std r3, COUNT(0)
answer: transfer 4, 1
        b _start

# The debugger continues here after a trap, which changes no register.
trapped:
        li r3, 1
        std r3, TRAPS(0)
        b answer

exit:   li r0, 1
        li r3, 0
        sc

        .section .code, "ax"
code:   .incbin "code.bin"
        .section .stack, "aw", @nobits
        .skip 0x20000
        .section .record, "aw", @nobits
        .skip 0x8000
        .text
entries:
