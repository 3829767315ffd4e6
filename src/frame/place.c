#include "frame/place.h"

/* No frame is as large. Bounding offsets keeps sums of them from overflowing. */
enum { LARGEST_OFFSET = 1 << 27 };

static uint8_t residue_if(bool is_known, uint32_t bits)
{
    return is_known ? RESIDUE_KNOWN | (bits & 15) : 0;
}

static Place with_unknown_index(Place place)
{
    place.kind = place.kind < PLACE_INDEXED  ? PLACE_INDEXED
                 : place.kind == PLACE_CHAIN ? PLACE_ANYWHERE
                                             : place.kind;
    return place;
}

Place place_plus(Place place, Place addend)
{
    if (place_is_on_stack(addend) && !place_is_on_stack(place)) {
        return place_plus(addend, place);
    }
    Place sum = {0};
    if (addend.kind == PLACE_NUMBER && (place.kind == PLACE_NUMBER || place_is_on_stack(place))) {
        sum = place;
        sum.number = (int32_t)((uint32_t)place.number + (uint32_t)addend.number);
        if (place_is_on_stack(sum) && llabs(sum.number) > LARGEST_OFFSET) {
            sum = with_unknown_index(place);
        }
    } else if (place_is_on_stack(place)) {
        sum = with_unknown_index(place);
    }
    sum.residue = residue_if(place.residue && addend.residue, place.residue + addend.residue);
    return sum;
}

static Place negated(Place place)
{
    return place.kind == PLACE_NUMBER
               ? place_of_number((int32_t)-(uint32_t)place.number)
               : (Place){.residue = residue_if(place.residue, -(uint32_t)place.residue)};
}

static Place masked(Place place, int32_t mask)
{
    if (place.kind == PLACE_NUMBER) {
        return place_of_number(place.number & mask);
    }
    /* A mask that keeps the upper bits rounds an address down. */
    bool rounds = place_is_on_stack(place) && mask < 0;
    if (rounds && mask >= -16 && place.residue) {
        return place_plus(place, place_of_number(-(place.residue & 15 & ~mask)));
    }
    Place result = rounds ? with_unknown_index(place) : (Place){0};
    result.residue = residue_if(place.residue || !(mask & 15), place.residue & mask);
    return result;
}

static Place converted(const IrFunction *function, IrType type, Place place)
{
    if (type == IR_BOOL ||
        (place.kind == PLACE_ENTRY && place.number >= PPC_F0 && place.number != PPC_LR)) {
        return (Place){0};
    }
    bool loses_bits = type == IR_I32 && place.kind == PLACE_ENTRY && place.number != PPC_LR &&
                      !function->summaries->is_32_bit;
    place.kind = loses_bits ? PLACE_ENTRY_WORD : place.kind;
    return place;
}

Place place_of_result(const IrFunction *function, const IrOperation *operation, Place left,
                      Place right)
{
    bool is_constant = right.kind == PLACE_NUMBER;
    switch ((IrOpcode)operation->opcode) {
    case IR_CONSTANT:
        return operation->type == IR_I32 || operation->type == IR_I64
                   ? place_of_number((int32_t)operation->constant)
                   : (Place){0};
    case IR_CONVERT:
        return converted(function, operation->type, left);
    case IR_EXTEND_WORD:
        return left.kind == PLACE_NUMBER || place_is_on_stack(left)
                   ? left
                   : (Place){.residue = left.residue};
    case IR_BITCAST:
        return left.kind == PLACE_ENTRY ? left : (Place){0};
    case IR_ADD:
        return place_plus(left, right);
    case IR_SUBTRACT:
        return place_is_on_stack(right) ? (Place){0} : place_plus(left, negated(right));
    case IR_AND:
        return is_constant ? masked(left, right.number) : (Place){0};
    case IR_OR:
        if (is_constant && left.kind == PLACE_NUMBER) {
            return place_of_number(left.number | right.number);
        }
        /* Clang adds to an aligned address this way. */
        return is_constant && left.residue && (uint32_t)right.number < 16
                   ? place_plus(left, place_of_number(right.number & ~left.residue & 15))
                   : (Place){0};
    case IR_SHIFT_LEFT:
        return (Place){.residue = residue_if(is_constant && right.number >= 4, 0)};
    case IR_MULTIPLY:
        return (Place){.residue = residue_if(right.residue == RESIDUE_KNOWN, 0)};
    default:
        return (Place){0};
    }
}

static Place merge_off_stack(Place lower, Place higher)
{
    if (lower.kind == PLACE_RETURN_ADDRESS && place_is_entry_of(higher, PPC_LR)) {
        return lower;
    }
    bool is_word = lower.kind == PLACE_ENTRY && place_is(higher, PLACE_ENTRY_WORD, lower.number);
    return is_word ? higher : (Place){0};
}

Place place_merge(Place known, Place other, bool is_loop)
{
    Place lower = known.kind <= other.kind ? known : other;
    Place merged = known.kind <= other.kind ? other : known;
    if (place_is(known, other.kind, other.number)) {
        merged = known;
    } else if (!place_is_on_stack(merged)) {
        merged = merge_off_stack(lower, merged);
    } else if (!place_is_on_stack(lower)) {
        merged.kind = MAXIMUM(merged.kind, PLACE_GUESSED);
        /* Or a loop that steps the pointer would never settle. */
        merged.number = place_is_on_stack(known) ? known.number : merged.number;
    } else if (lower.number != merged.number && merged.kind <= PLACE_INDEXED) {
        merged.kind = PLACE_INDEXED;
        merged.number = is_loop ? known.number : MINIMUM(known.number, other.number);
    } else if (lower.kind == merged.kind) {
        merged = with_unknown_index(known);
    }
    merged.residue = known.residue == other.residue ? known.residue : 0;
    return merged;
}
