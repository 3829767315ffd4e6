/* What the program needs from the system: console.c has it for the Xbox 360, native.c for a PC. */
#pragma once

#define PICTURE_NAME "picture.png"

/* These work on the picture's file. Closing returns 0 if any step failed. */
int platform_create(void);
void platform_write(const void *data, unsigned size);
int platform_close(void);

void platform_print(const char *format, int number);
