.include "xex.inc"

/* GCC's functions write to their caller's frame, and on the ReXGlue SDK the entry point has none. */
.text
function _start
    mflr r12
    stwu r1, -0x60(r1)
    stw r12, 0x58(r1)
    bl main
    lwz r12, 0x58(r1)
    addi r1, r1, 0x60
    mtlr r12
    blr
end_function _start, 3
