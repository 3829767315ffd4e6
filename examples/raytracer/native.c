#include <stdio.h>

#include "platform.h"

static FILE *file;

int platform_create(void)
{
    file = fopen(PICTURE_NAME, "wb");
    return file != NULL;
}

void platform_write(const void *data, unsigned size)
{
    fwrite(data, 1, size, file);
}

int platform_close(void)
{
    int failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

void platform_print(const char *format, int number)
{
    printf(format, number);
}
