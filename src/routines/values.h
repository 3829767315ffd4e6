/* What the values of a loop's iteration are made of. */
#pragma once
#include "routines/loops.h"

typedef enum { BYTE_UNKNOWN, BYTE_ZERO, BYTE_LOADED } ByteKind;

typedef struct {
    uint8_t kind;   /* ByteKind */
    uint8_t offset; /* From the load's address */
    IrValue load;
} ByteOrigin;

typedef struct {
    bool is_linear;
    Linear low_word;
    /* The whole value is the linear's one variable, or nothing, plus `whole_constant`. */
    bool is_whole;
    uint64_t whole_constant;
    ByteOrigin bytes[8]; /* The lowest first */
    bool is_signed_byte; /* The first byte, sign-extended */
    /* A difference that is 0 just if these two are equal. */
    IrValue minuend, subtrahend;
    IrValue
        same; /* The value itself or, if it only reads a variable, what the loop has put there */
} Shape;

/* `shapes` has those of the operands. Not for IR_SET, nor IR_GET of what the loop has set. */
Shape shape_of(const IrFunction *function, const Shape *shapes, IrValue value);

/* `left` plus `factor` times `right`. False if that has too many terms. */
bool linear_add(Linear *left, Linear right, uint32_t factor);
/* Whether the two differ only in their constants. */
bool linear_is_parallel(Linear left, Linear right);
/* What an iteration adds to it. */
int32_t linear_stride(const Loop *loop, Linear linear);
