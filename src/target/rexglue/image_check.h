/* The SDK loads whichever executable and update the player's folder holds. Generated code tells
 * before it starts whether they are the ones that it was made from. */
#pragma once
#include "target/target.h"

/* Appends xl_check_image(base), which stops the program unless they are. If an update has moved the
 * entry point, `mappings` gets a function that checks at the former one. */
void rexglue_append_image_check(Text *text, Arena *arena, const Binary *binary, Program *mappings);
