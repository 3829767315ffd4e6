# A fiber's structure: r1, LR, CR, the stack's top and limit, then r14-r31 and f14-f31.
.macro trade_registers
    mflr r7; mfcr r6
    stw r1,0(r5); stw r7,4(r5); stw r6,8(r5)
    each_preserved std, r, 24, r5
    each_preserved stfd, f, 168, r5
    lwz r7,4(r3); lwz r6,8(r3)
    each_preserved ld, r, 24, r3
    each_preserved lfd, f, 168, r3
    mtlr r7; mtcr r6
.endm

.globl switch_by_kernel, switch_by_hand, start_fiber, count_reserved, count_locked, publish, consume
.globl store_after_message, rewrite

# As the console's SwitchToFiber. The running fiber is in the KTHREAD.
switch_by_kernel:
    lwz r4,0x100(r13); lwz r5,0x164(r4); stw r3,0x164(r4)
    trade_registers
    lwz r5,12(r3); mr r6,r5; lwz r7,16(r3); lwz r3,0(r3)
    b KeSetCurrentStackPointers

switch_by_hand:
    lwz r4,0x100(r13); lwz r5,0x164(r4); stw r3,0x164(r4)
    trade_registers
    lwz r1,0(r3)
    blr

start_fiber:
    mr r3,r30; mtctr r31; bctrl
    trap

# Each adds 1 to the word at r3, r4 times.
count_reserved:
    mtctr r4
1:  lwarx r5,0,r3; addi r5,r5,1; stwcx. r5,0,r3
    bne 1b
    bdnz 1b
    blr

count_locked:
    mtctr r4
1:  mfmsr r9; mtmsrd r13,1; lwarx r5,0,r3; addi r5,r5,1; stwcx. r5,0,r3; mtmsrd r9,1
    bne 1b
    bdnz 1b
    blr

# Reserves the word at r3, posts r5 at r4, waits for r5 + 1, and returns whether it could store.
store_after_message:
    lwarx r6,0,r3; stw r5,4(r4); addi r5,r5,1
1:  lwz r7,4(r4); cmpw r7,r5
    bne 1b
    stwcx. r6,0,r3; li r3,1
    beqlr
    li r3,0
    blr

rewrite:
    lwarx r4,0,r3; stwcx. r4,0,r3
    bne rewrite
    blr

publish:
    stw r4,0(r3); lwsync; stw r5,4(r3)
    blr

# Polls the second word until it is r4, and returns the first.
consume:
1:  or r31,r31,r31 # db16cyc
    lwz r5,4(r3); cmpw r5,r4
    bne 1b
    lwsync; lwz r3,0(r3)
    blr
