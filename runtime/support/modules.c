/* Indirect calls from one binary of a title into another. */
#include "xenolith/program.h"

XL_C_FUNCTION PPCFunc *xenolith_find_function(uint32_t address)
{
    for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
        const XenolithProgram *program = xenolith_program.modules[index].program;
        uint8_t *base = xenolith_program.modules[index].base;
        uint32_t offset = address - program->code_base;
        /* The spare addresses past one binary's code may be the next one's. */
        if (base && address % 4 == 0 && offset < xl_table_span(program) &&
            ((PPCFunc **)(base + program->table_base))[offset / 4]) {
            return ((PPCFunc **)(base + program->table_base))[offset / 4];
        }
    }
    return 0;
}
