/* The console's kernel, called as any title calls it. A negative status is a failure. */
#include "platform.h"

typedef struct {
    unsigned short length, capacity;
    const char *text;
} AnsiString;

typedef struct {
    unsigned root_folder;
    const AnsiString *name;
    unsigned flags;
} ObjectAttributes;

typedef struct {
    int status;
    unsigned information;
} IoStatus;

enum {
    GENERIC_WRITE = 0x40000000,
    SYNCHRONIZE = 0x00100000,
    OBJECT_CASE_INSENSITIVE = 0x40,
    FILE_ATTRIBUTE_NORMAL = 0x80,
    FILE_OVERWRITE_IF = 5,
    FILE_SYNCHRONOUS_IO = 0x20,
    FILE_NOT_A_FOLDER = 0x40,
};

void DbgPrint(const char *format, ...);
int NtClose(unsigned handle);
int NtWriteFile(unsigned handle, unsigned event, void *callback, void *context, IoStatus *result,
                const void *data, unsigned size, const long long *offset);
/* NtCreateFile, by way of imports.s. */
int create_file(unsigned *handle, unsigned access, const ObjectAttributes *object, IoStatus *result,
                const long long *size, unsigned attributes, unsigned sharing, unsigned disposition,
                unsigned options);

static unsigned file;
static int failed;

int platform_create(void)
{
    static const char path[] = "game:\\" PICTURE_NAME;
    const AnsiString name = {sizeof path - 1, sizeof path, path};
    const ObjectAttributes object = {0, &name, OBJECT_CASE_INSENSITIVE};
    IoStatus result;
    return create_file(&file, GENERIC_WRITE | SYNCHRONIZE, &object, &result, 0,
                       FILE_ATTRIBUTE_NORMAL, 0, FILE_OVERWRITE_IF,
                       FILE_SYNCHRONOUS_IO | FILE_NOT_A_FOLDER) >= 0;
}

void platform_write(const void *data, unsigned size)
{
    IoStatus result;
    failed |= NtWriteFile(file, 0, 0, 0, &result, data, size, 0) < 0 || result.information != size;
}

int platform_close(void)
{
    return NtClose(file) >= 0 && !failed;
}

void platform_print(const char *format, int number)
{
    DbgPrint(format, number);
}
