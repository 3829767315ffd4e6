.include "xex.inc"

import KeDelayExecutionThread
import MmAllocatePhysicalMemoryEx
import MmGetPhysicalAddress
import VdEnableRingBufferRPtrWriteBack
import VdGetSystemCommandBuffer
import VdInitializeRingBuffer
import VdSwap
import XamInputGetState

/* GCC passes the ninth and tenth arguments from 8(r1), and the console at 0x54(r1) and 0x5C(r1). */
.text
function video_swap
    mflr r12
    stwu r1, -0x70(r1)
    stw r12, 0x68(r1)
    lwz r11, 0x78(r1)
    stw r11, 0x54(r1)
    lwz r11, 0x7C(r1)
    stw r11, 0x5C(r1)
    bl VdSwap
    lwz r12, 0x68(r1)
    addi r1, r1, 0x70
    mtlr r12
    blr
end_function video_swap, 3
