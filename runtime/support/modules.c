/* Indirect calls from one binary of a title into another. */
#include "xenolith/program.h"

XL_C_FUNCTION PPCFunc *xenolith_find_function(uint32_t address)
{
    for (uint32_t index = 0; index < xenolith_program.module_count; index++) {
        const XenolithProgram *program = xenolith_program.modules[index].program;
        uint8_t *base = xenolith_program.modules[index].base;
        uint32_t offset = address - program->code_base;
        if (base && address % 4 == 0 && offset < xl_table_span(program)) {
            return ((PPCFunc **)(base + program->image_base + program->image_size))[offset / 4];
        }
    }
    return 0;
}
