/* What a binary's pages may be used for, given what its generated code has built in. */
#pragma once
#include "../kernel.h"

/* As xl_protect, at the guest's request: code that becomes writable is watched from then on, and
 * constants must stay as they are. */
void xl_change_protection(Address start, uint32_t size, uint32_t protection);
/* For a binary that has just been put into memory. */
void xl_watch_writable_code(const XenolithProgram *program);
/* Before it is taken out again. */
void xl_unwatch_program(const XenolithProgram *program);
/* Before the host's system is to write there for the guest. */
void xl_prepare_buffer(Address start, uint32_t size);
