/* Stands for a compiler or nm on Windows. Wine cannot wait for a Linux program, so this leaves its
 * arguments in a file of the folder REQUESTS, and relays the status and output left beside it. */
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

int main(int count, char **arguments)
{
    char draft[1024], request[1024], reply[1024];
    snprintf(draft, sizeof draft, "%s/%lu", getenv("REQUESTS"), GetCurrentProcessId());
    snprintf(request, sizeof request, "%.1000s.request", draft);
    snprintf(reply, sizeof reply, "%.1000s.reply", draft);
    FILE *file = fopen(draft, "wb");
    if (!file) {
        return 1;
    }
    for (int index = 0; index < count; index++) {
        fprintf(file, "%s%c", arguments[index], 0);
    }
    fclose(file);
    rename(draft, request);
    while (!(file = fopen(reply, "rb"))) {
        Sleep(10);
    }
    int status = fgetc(file);
    for (int byte; status != EOF && (byte = fgetc(file)) != EOF;) {
        putchar(byte);
    }
    fclose(file);
    remove(reply);
    return status;
}
