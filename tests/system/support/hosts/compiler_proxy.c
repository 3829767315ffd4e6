/* Stands for a compiler on Windows. Wine cannot wait for a Linux program, so this leaves its
 * arguments in a file of the folder REQUESTS, and ends with the status that appears beside it. */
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
    for (int index = 1; index < count; index++) {
        fprintf(file, "%s%c", arguments[index], 0);
    }
    fclose(file);
    rename(draft, request);
    while (!(file = fopen(reply, "rb"))) {
        Sleep(10);
    }
    int status = fgetc(file);
    fclose(file);
    remove(reply);
    return status;
}
