/* The screen and the first pad. */
#pragma once

enum { SCREEN_WIDTH = 640, SCREEN_HEIGHT = 360 };

enum { PAD_LEFT = 0x04, PAD_RIGHT = 0x08, PAD_START = 0x10 };

typedef struct {
    unsigned short buttons;
    unsigned char left_trigger, right_trigger;
    short left_x, left_y, right_x, right_y;
} Pad;

/* Returns 0 on failure. */
int console_open(void);
/* The picture that is not on the screen: rows of 0xRRGGBB, from the top. */
unsigned *console_back_buffer(void);
/* Shows that picture, and waits until it is time for the next. */
void console_swap(void);
/* At rest if there is none. */
Pad console_read_pad(void);
