/* Shows the instruction table to the system tests. Prints a line for each row and an empty one,
 * and then, for each hexadecimal word on standard input, its row and its text at address 0. */
#include <stdio.h>
#include <stdlib.h>

#include "ppc/table.h"

static const char *const row_names[] = {
    "INVALID",
#define INSTRUCTION(id, ...) #id,
#include "ppc/instructions.def"
};

#undef INSTRUCTION

static const char *const family_names[] = {
    "",
#define INSTRUCTION(id, text, match, family, ...) #family,
#include "ppc/instructions.def"
};

#define FLAG(name) {PPC_##name, #name}
static const struct {
    PpcFlag bit;
    const char *name;
} flags[] = {FLAG(LOADS),   FLAG(STORES),      FLAG(INDEXED),
             FLAG(UPDATES), FLAG(VECTOR_MODE), FLAG(CALLS_HOST)};

static const char *const operand_names[] = {
#define OPERAND(name, ...) #name,
#include "ppc/operands.def"
};

int main(void)
{
    for (int opcode = PPC_INVALID + 1; opcode < PPC_OPCODE_COUNT; opcode++) {
        const PpcRow *row = &ppc_rows[opcode];
        printf("%s %u %u %s", row_names[opcode], row->match, ppc_row_mask(row),
               family_names[opcode]);
        for (size_t i = 0; i < COUNT_OF(flags); i++) {
            if (row->flags & flags[i].bit) {
                printf(" %s", flags[i].name);
            }
        }
        for (const uint8_t *operand = row->operands; *operand; operand++) {
            printf(" %s:%u", operand_names[*operand], ppc_operands[*operand].bits);
        }
        putchar('\n');
    }
    putchar('\n');
    Text text = {0};
    for (char word[16]; scanf("%15s", word) == 1; text_clear(&text)) {
        PpcInstruction instruction = ppc_decode(strtoul(word, NULL, 16));
        ppc_disassemble(&text, instruction, 0);
        printf("%s %s\n", row_names[instruction.opcode], text_string(&text));
    }
    text_free(&text);
    return 0;
}
