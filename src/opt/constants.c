/* Float literals and permute controls are loaded from read-only data. Known, they cost no load or
 * byte swap, and the host compiler can choose a better shuffle. */
#include "frame/frame.h"
#include "opt/opt.h"

enum { PROTECTED_UNIT = 0x1000 }; /* A page */

/* Protection goes by pages, so data that shares one with a writable section could be changed. So
 * could data beside code, which a guest may unprotect. */
static bool is_constant(const Image *image, uint32_t address, uint32_t size)
{
    const ImageSection *section = image_section_at(image, address);
    if (!section || size > section->size - (address - section->address)) {
        return false;
    }
    uint64_t first = address & -PROTECTED_UNIT,
             end = ((uint64_t)address + size + PROTECTED_UNIT - 1) & -PROTECTED_UNIT;
    ARRAY_FOR_EACH(other, &image->sections) {
        if ((other->writable || other->executable) && other->address < end &&
            first < (uint64_t)other->address + other->size) {
            return false;
        }
    }
    /* The loader fills import slots. */
    uint32_t next = ARRAY_LOWER_BOUND(&image->imports, address - 3);
    return next == image->imports.count ||
           image->imports.items[next].record_address >= address + size;
}

void opt_fold_read_only_data(IrFunction *function)
{
    const Program *program = function->summaries->program;
    if (!program->config->folds_constants) {
        return;
    }
    const Place *places = frame_analyze(function)->places;
    ARRAY_FOR_EACH(load, &function->operations) {
        Place place = places[load->operands[0]];
        uint32_t address = (uint32_t)place.number;
        if (load->opcode != IR_LOAD || place.kind != PLACE_NUMBER ||
            !is_constant(program->image, address, load->size)) {
            continue;
        }
        const uint8_t *bytes = image_bytes(program->image, address, load->size);
        uint64_t bits = 0;
        for (int i = 0; i < load->size; i++) {
            bits = bits << 8 | bytes[i];
        }
        function->liveness = NULL;
        *load = (IrOperation){IR_CONSTANT, load->type,
                              .constant = load->type == IR_VECTOR ? address : bits};
    }
}
