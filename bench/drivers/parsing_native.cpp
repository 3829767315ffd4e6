#include "parsing.h"

struct Library {
    char *rest;

    const char *next_line(const char *text)
    {
        return strtok_r(const_cast<char *>(text), "\n", &rest);
    }

    int compare(const char *left, const char *right, uint32_t length)
    {
        return strncmp(left, right, length);
    }

    const char *find(const char *text, char character)
    {
        return strchr(text, character);
    }

    double to_number(const char *text)
    {
        return atof(text);
    }
};

int main()
{
    static uint8_t text[TEXT_SIZE];
    Library library{};
    run_parsing(library, text, (const char *)text, KEYS);
}
