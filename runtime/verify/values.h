/* The contents of registers and memory, as functions of a seed. */
#pragma once
#include "plan.h"

enum {
    STACK_BOTTOM = 0x70000000,
    STACK_POINTER = 0x70100000, /* On entry */
    MOST_CONSTANTS = 64,
};

typedef struct {
    uint64_t seed;
    /* Of 256 words, how many are of this kind or an earlier one. The rest are pointers. */
    uint32_t zeros, counts, constants, oddities;
    uint32_t largest_count;
    bool fills_variables; /* Words of the image that are 0 and writable get values too */
    const uint8_t *image;
    uint32_t compared[MOST_CONSTANTS], compared_count; /* What the function's code tests for */
} State;

uint64_t mix(uint64_t seed, uint64_t number);

State state_create(const uint8_t *image, const VerifyFunction *function, uint32_t number);
void state_fill_memory(const State *state, uint32_t address, uint8_t *bytes, uint32_t size);
/* Another `occasion` gives other values. Also picks the float mode, and puts the host in it. */
void state_fill_registers(const State *state, uint32_t occasion, const VerifySet *set,
                          PPCContext *context);
void state_fill_context(const State *state, PPCContext *context);

bool is_read_only(uint32_t address);
