/* Lays a program out for xexpack, with code, constants and variables on pages of their own.
 * The base address is the 64 KiB below .text; -Ttext moves both. Link with -n. */
PHDRS { code PT_LOAD; constants PT_LOAD; variables PT_LOAD; }
SECTIONS
{
  . = 0x82010000;
  .text : { *(.text .text.*) *(.thunks) } :code
  . = ALIGN(0x10000);
  .rdata : { *(.slots) *(.rdata .rodata .rodata.* .sdata2 .sdata2.*) } :constants
  .pdata : { *(.pdata) }
  . = ALIGN(0x10000);
  .data : { *(.data .data.* .sdata .sdata.* .got2) } :variables
  .tls : { *(.tls) }
  .bss : { *(.sbss .sbss.* .bss .bss.* COMMON) }
  /DISCARD/ : { *(.eh_frame .comment .note.* .gnu.attributes) }
}
