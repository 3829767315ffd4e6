/* Assembler macros for programs that xexpack packs.
 *
 * Write `import DbgPrint` and then `bl DbgPrint`. An import from a module of your own also needs
 * xexpack's --import. Thread-local data goes in a section named .tls. Link a library at another
 * address, as with -Ttext=0x88010000. */

/* The slot __imp_NAME, which the loader fills with the address of the import. */
.macro import_variable name
    .pushsection .slots, "a"
    .balign 4
    .globl __imp_\name
__imp_\name: .long 0
    .popsection
.endm

/* The slot, and the thunk NAME to call. */
.macro import name
    import_variable \name
    .pushsection .thunks, "ax"
    .balign 4
    .globl \name
\name: .space 16
    .popsection
.endm

/* Starts a function. A handler and its data go in the two words before it. */
.macro function name, handler, data=0
    .balign 4
    .set .Lhas_handler_\name, 0
    .ifnb \handler
        .long \handler, \data
        .set .Lhas_handler_\name, 1
    .endif
    .globl \name
    .type \name, @function
\name:
.endm

/* Ends a function, and gives it a .pdata record. The prologue is counted in instructions. */
.macro end_function name, prologue=0
.Lend_\name:
    .size \name, .Lend_\name - \name
    .pushsection .pdata, "a"
    .balign 4
    .long \name
    .long (.Lhas_handler_\name << 31) + (1 << 30) + ((.Lend_\name - \name) << 6) + \prologue
    .popsection
.endm
