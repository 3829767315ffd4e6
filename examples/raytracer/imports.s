.include "xex.inc"

import DbgPrint
import NtClose
import NtCreateFile
import NtWriteFile

/* GCC passes a ninth argument at 8(r1), and the console expects it at 0x54(r1). */
.text
function create_file
    mflr r12
    stwu r1, -0x60(r1)
    stw r12, 0x58(r1)
    lwz r11, 0x68(r1)
    stw r11, 0x54(r1)
    bl NtCreateFile
    lwz r12, 0x58(r1)
    addi r1, r1, 0x60
    mtlr r12
    blr
end_function create_file, 3
