/* Prints in the syntax of the GNU assembler. */
#include "ppc/table.h"

/* A mnemonic and five operands come to less than half of this. */
enum { LONGEST_LINE = 160 };

/* Every instruction of a program is printed twice, so a line is put together in a plain buffer. */
typedef struct {
    char *end;
    PpcInstruction instruction;
    uint32_t address;
    char separator; /* What comes before the next operand */
} Printer;

/* A simplified mnemonic that stands for the words with `match` in the bits of `mask`. */
typedef struct {
    const char *mnemonic;
    uint32_t mask, match;
    uint8_t operands[PPC_MAX_OPERANDS];
    bool same_sources; /* The operands after the first must name one register */
} Alias;

#define O(name) PPC_OPERAND_##name
#define ALIASES(...)         \
    {                        \
        (const Alias[])      \
        {                    \
            __VA_ARGS__, {0} \
        }                    \
    }
#define WORD(name, word) {name, UINT32_MAX, word, {0}, false}
#define WHEN(name, mask, match, ...) {name, mask, match, {__VA_ARGS__}, false}
#define TWICE(name, ...) {name, 0, 0, {__VA_ARGS__}, true}
#define SPR(name, number, operand) \
    WHEN(name, 0x1FF800, (number) % 32 << 16 | (number) / 32 << 11, operand)
#define COMPARE(word, doubleword, right)                                                          \
    ALIASES(WHEN(word, 0x3A00000, 0, O(RA), right), WHEN(word, 0x200000, 0, O(BF), O(RA), right), \
            WHEN(doubleword, 0x3800000, 0, O(RA), right),                                         \
            WHEN(doubleword, 0, 0, O(BF), O(RA), right))

static const struct {
    const Alias *list;
} aliases[PPC_OPCODE_COUNT] = {
    [PPC_ADDI] = ALIASES(WHEN("li", 0x1F0000, 0, O(RT), O(SI))),
    [PPC_ADDIS] = ALIASES(WHEN("lis", 0x1F0000, 0, O(RT), O(SI))),
    [PPC_ORI] = ALIASES(WORD("nop", 0x60000000)),
    [PPC_OR] = ALIASES(WORD("cctpl", 0x7C210B78), WORD("cctpm", 0x7C421378),
                       WORD("cctph", 0x7C631B78), WORD("db8cyc", 0x7F9CE378),
                       WORD("db10cyc", 0x7FBDEB78), WORD("db12cyc", 0x7FDEF378),
                       WORD("db16cyc", 0x7FFFFB78), TWICE("mr", O(RA_OUT), O(RS))),
    [PPC_NOR] = ALIASES(TWICE("not", O(RA_OUT), O(RS))),
    [PPC_RLWNM] = ALIASES(WHEN("rotlw", 0x7FE, 0x3E, O(RA_OUT), O(RS), O(RB))),
    [PPC_RLDCL] = ALIASES(WHEN("rotld", 0x7E0, 0, O(RA_OUT), O(RS), O(RB))),
    [PPC_CMP] = COMPARE("cmpw", "cmpd", O(RB)),
    [PPC_CMPL] = COMPARE("cmplw", "cmpld", O(RB)),
    [PPC_CMPI] = COMPARE("cmpwi", "cmpdi", O(SI)),
    [PPC_CMPLI] = COMPARE("cmplwi", "cmpldi", O(UI)),
    [PPC_CROR] = ALIASES(TWICE("crmove", O(BT), O(BA))),
    [PPC_CRNOR] = ALIASES(TWICE("crnot", O(BT), O(BA))),
    [PPC_MTCRF] = ALIASES(WHEN("mtcr", 0xFF000, 0xFF000, O(RS))),
    [PPC_TW] = ALIASES(WORD("trap", 0x7FE00008)),
    [PPC_MFSPR] = ALIASES(SPR("mfxer", PPC_SPR_XER, O(RT)), SPR("mflr", PPC_SPR_LR, O(RT)),
                          SPR("mfctr", PPC_SPR_CTR, O(RT)), SPR("mfvrsave", PPC_SPR_VRSAVE, O(RT))),
    [PPC_MTSPR] = ALIASES(SPR("mtxer", PPC_SPR_XER, O(RS)), SPR("mtlr", PPC_SPR_LR, O(RS)),
                          SPR("mtctr", PPC_SPR_CTR, O(RS)), SPR("mtvrsave", PPC_SPR_VRSAVE, O(RS))),
    [PPC_MFTB] = ALIASES(SPR("mftb", PPC_SPR_TIME_BASE, O(RT)),
                         SPR("mftbu", PPC_SPR_TIME_BASE_UPPER, O(RT))),
    [PPC_SYNC] = ALIASES(WORD("lwsync", 0x7C2004AC), WORD("ptesync", 0x7C4004AC)),
    [PPC_VOR] = ALIASES(TWICE("vmr", O(VT), O(VA))),
    [PPC_VNOR] = ALIASES(TWICE("vnot", O(VT), O(VA))),
};

static void print_text(Printer *printer, const char *text)
{
    char *end = printer->end;
    while (*text) {
        *end++ = *text++;
    }
    printer->end = end;
}

static void print_if(Printer *printer, char character, bool condition)
{
    *printer->end = character;
    printer->end += condition;
}

static void start_operand(Printer *printer, const char *prefix)
{
    *printer->end++ = printer->separator;
    printer->separator = ',';
    print_text(printer, prefix);
}

static inline void print_number(Printer *printer, const char *prefix, int32_t value)
{
    start_operand(printer, prefix);
    print_if(printer, '-', value < 0);
    uint32_t rest = value < 0 ? -(uint32_t)value : (uint32_t)value;
    if (rest < 100) {
        print_if(printer, (char)('0' + rest / 10), rest >= 10);
        *printer->end++ = (char)('0' + rest % 10);
        return;
    }
    for (uint32_t digits = rest; digits; digits /= 10) {
        printer->end++;
    }
    for (char *digit = printer->end; rest; rest /= 10) {
        *--digit = (char)('0' + rest % 10);
    }
}

static void print_word(Printer *printer, uint32_t word)
{
    start_operand(printer, "0x");
    for (int shift = 28; shift >= 0; shift -= 4) {
        *printer->end++ = "0123456789ABCDEF"[word >> shift & 15];
    }
}

static void print_condition_bit(Printer *printer, int32_t bit)
{
    static const char *const names[] = {"lt", "gt", "eq", "so"};
    if (bit >= 4) {
        print_number(printer, "4*cr", bit / 4);
        printer->separator = '+';
    }
    start_operand(printer, names[bit % 4]);
}

static void print_operand(Printer *printer, PpcOperandId operand)
{
    int32_t value = ppc_operand_value(printer->instruction, operand);
    bool in_brackets = printer->separator == '(';
    switch (ppc_operands[operand].syntax) {
    case PPC_SYNTAX_GENERAL:
        print_number(printer, "r", value);
        break;
    case PPC_SYNTAX_BASE:
        print_number(printer, value ? "r" : "", value);
        break;
    case PPC_SYNTAX_FLOAT:
        print_number(printer, "f", value);
        break;
    case PPC_SYNTAX_VECTOR:
        print_number(printer, "v", value);
        break;
    case PPC_SYNTAX_CR_FIELD:
        print_number(printer, "cr", value);
        break;
    case PPC_SYNTAX_CR_BIT:
        print_condition_bit(printer, value);
        break;
    case PPC_SYNTAX_DECIMAL:
        print_number(printer, "", value);
        break;
    case PPC_SYNTAX_OPTIONAL:
        if (value) {
            print_number(printer, "", value);
        }
        break;
    case PPC_SYNTAX_OFFSET:
        print_number(printer, "", value);
        printer->separator = '(';
        break;
    case PPC_SYNTAX_TARGET:
        print_word(printer, ppc_branch_target(printer->instruction, printer->address));
        break;
    case PPC_SYNTAX_PACK:
        print_number(printer, "", value >> 2);
        print_number(printer, "", value & 3);
        break;
    default:
        break;
    }
    print_if(printer, ')', in_brackets);
}

static void print_form(Printer *printer, const char *mnemonic, const uint8_t *operands)
{
    PpcInstruction instruction = printer->instruction;
    bool dot = instruction.record && !(ppc_rows[instruction.opcode].traits & PPC_ALWAYS_RECORDS);
    print_text(printer, mnemonic);
    print_if(printer, 'o', instruction.overflow);
    print_if(printer, 'l', instruction.link);
    print_if(printer, 'a', instruction.absolute);
    print_if(printer, '.', dot);
    for (; *operands; operands++) {
        print_operand(printer, *operands);
    }
}

static bool print_alias(Printer *printer)
{
    PpcInstruction instruction = printer->instruction;
    for (const Alias *alias = aliases[instruction.opcode].list; alias && alias->mnemonic; alias++) {
        if ((instruction.word & alias->mask) == alias->match &&
            (!alias->same_sources ||
             ppc_operand_value(instruction, alias->operands[1]) == instruction.b)) {
            print_form(printer, alias->mnemonic, alias->operands);
            return true;
        }
    }
    return false;
}

static bool print_shift(Printer *printer, const char *mnemonic, unsigned count)
{
    print_form(printer, mnemonic, (const uint8_t[]){O(RA_OUT), O(RS), 0});
    print_number(printer, "", count);
    return true;
}

/* A rotate by `shift` of a value with `width` bits that keeps bits `first` to `last`. */
static bool print_rotate(Printer *printer, unsigned width, unsigned shift, unsigned first,
                         unsigned last)
{
    bool word = width == 32;
    if (last == width - 1 && printer->instruction.opcode != PPC_RLDICR) {
        if (first == 0) {
            return print_shift(printer, word ? "rotlwi" : "rotldi", shift);
        }
        if (shift == 0) {
            return print_shift(printer, word ? "clrlwi" : "clrldi", first);
        }
        return shift + first == width && print_shift(printer, word ? "srwi" : "srdi", first);
    }
    if (first == 0 && shift == 0) {
        return print_shift(printer, word ? "clrrwi" : "clrrdi", width - 1 - last);
    }
    return first == 0 && shift + last == width - 1 &&
           print_shift(printer, word ? "slwi" : "sldi", shift);
}

static bool print_trap(Printer *printer)
{
    static const char *const conditions[32] = {
        [1] = "lgt", [2] = "llt", [4] = "eq",  [5] = "lge", [6] = "lle",
        [8] = "gt",  [12] = "ge", [16] = "lt", [20] = "le", [24] = "ne"};
    const PpcRow *row = &ppc_rows[printer->instruction.opcode];
    if (!conditions[printer->instruction.d]) {
        return false;
    }
    print_text(printer, row->mnemonic[1] == 'w' ? "tw" : "td");
    print_text(printer, conditions[printer->instruction.d]);
    print_form(printer, row->mnemonic + 2, row->operands + 1);
    return true;
}

/* The "at" bits of BO: 2 is unlikely, 3 is likely. */
static unsigned branch_hint(unsigned options)
{
    return options & PPC_BO_KEEP_CTR           ? options & 3
           : options & PPC_BO_IGNORE_CONDITION ? (options >> 2 & 2) | (options & 1)
                                               : options & 1;
}

static bool print_branch(Printer *printer)
{
    static const char *const conditions[2][4] = {{"ge", "le", "ne", "ns"},
                                                 {"lt", "gt", "eq", "so"}};
    PpcInstruction instruction = printer->instruction;
    bool counts = !(instruction.d & PPC_BO_KEEP_CTR);
    bool tests = !(instruction.d & PPC_BO_IGNORE_CONDITION);
    bool if_true = instruction.d & PPC_BO_IF_TRUE;
    unsigned hint = branch_hint(instruction.d);
    bool has_name =
        counts || tests ? hint != 1 : instruction.d == 20 && instruction.opcode != PPC_BC;
    if (!has_name || (!tests && instruction.a) || (instruction.opcode != PPC_BC && instruction.b)) {
        return false;
    }
    print_text(printer, !counts ? "b" : instruction.d & PPC_BO_IF_ZERO ? "bdz" : "bdnz");
    if (tests) {
        print_text(printer,
                   counts ? (if_true ? "t" : "f") : conditions[if_true][instruction.a % 4]);
    }
    print_form(printer, ppc_rows[instruction.opcode].mnemonic + 2, (const uint8_t[]){0});
    print_if(printer, hint == 2 ? '-' : '+', hint != 0);
    if (tests && counts) {
        print_operand(printer, O(BI));
    } else if (tests && instruction.a >= 4) {
        print_number(printer, "cr", instruction.a / 4);
    }
    if (instruction.opcode == PPC_BC) {
        print_operand(printer, O(BD));
    }
    return true;
}

static bool print_simplified(Printer *printer)
{
    PpcInstruction instruction = printer->instruction;
    unsigned shift = ppc_doubleword_shift(instruction);
    unsigned edge = ppc_doubleword_mask_edge(instruction);
    switch (instruction.opcode) {
    case PPC_RLWINM:
        return print_rotate(printer, 32, instruction.b, instruction.c,
                            ppc_bits(instruction, 26, 30));
    case PPC_RLDICL:
        return print_rotate(printer, 64, shift, edge, 63);
    case PPC_RLDICR:
        return print_rotate(printer, 64, shift, 0, edge);
    case PPC_BC:
    case PPC_BCLR:
    case PPC_BCCTR:
        return print_branch(printer);
    case PPC_CRXOR:
    case PPC_CREQV:
        if (instruction.d != instruction.a || instruction.a != instruction.b) {
            return false;
        }
        print_form(printer, instruction.opcode == PPC_CRXOR ? "crclr" : "crset",
                   (const uint8_t[]){O(BT), 0});
        return true;
    default:
        return print_alias(printer) ||
               (instruction.family == PPC_FAMILY_TRAP && print_trap(printer));
    }
}

void ppc_disassemble(Text *text, PpcInstruction instruction, uint32_t address)
{
    const PpcRow *row = &ppc_rows[instruction.opcode];
    char line[LONGEST_LINE];
    Printer printer = {line, instruction, address, ' '};
    if (!print_simplified(&printer)) {
        print_form(&printer, row->mnemonic, row->operands);
    }
    if (instruction.opcode == PPC_INVALID) {
        print_word(&printer, instruction.word);
    }
    text_append_bytes(text, line, (size_t)(printer.end - line));
}
