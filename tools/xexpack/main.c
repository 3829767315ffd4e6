/* Makes XEX files for the examples and the tests. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "base/file.h"
#include "image/lzx.h"
#include "xexpack/container.h"
#include "xexpack/difference.h"

static const char usage[] =
    "usage: xexpack PROGRAM.elf -o OUT.xex [OPTIONS]\n"
    "       xexpack NEW.xex --update-from BASE.xex -o OUT.xexp [--window BYTES]\n\n"
    "  --key none|retail|development    default none\n"
    "  --storage plain|basic|lzx        default basic\n"
    "  --window BYTES                   of LZX: a power of two from 0x8000 to 0x200000\n"
    "  --dll                            make a library\n"
    "  --import SYMBOL=LIBRARY:ORDINAL  bind __imp_SYMBOL; system names need no option\n"
    "  --export SYMBOL[=ORDINAL]        ordinals count from 1\n"
    "  --export-names                   export by name too\n"
    "  --stack-size BYTES               default 0x40000\n"
    "  --tls-slots COUNT                default 64\n"
    "  --tls-size BYTES                 if more than the .tls section holds\n"
    "  --title-id NUMBER\n"
    "  --title-version NUMBER           0x12000304 is 1.2.3.4\n";

typedef struct {
    const char *input, *output, *base;
    ModuleOptions module;
    ContainerOptions container;
} Request;

static _Noreturn void refuse(const char *problem, const char *text)
{
    fprintf(stderr, "xexpack: %s%s\n%s", problem, text, usage);
    exit(2);
}

static uint32_t parse_number(const char *text, uint32_t least, uint32_t most)
{
    char *end;
    errno = 0;
    unsigned long long number = strtoull(text, &end, 0);
    if (errno || end == text || *end || number < least || number > most) {
        refuse("not a number in range: ", text);
    }
    return (uint32_t)number;
}

/* The choices are in the order of their enumeration. */
static uint32_t parse_choice(const char *text, const char *const choices[3])
{
    for (uint32_t i = 0; i < 3; i++) {
        if (strcmp(text, choices[i]) == 0) {
            return i;
        }
    }
    refuse("not one of the choices: ", text);
}

static Binding parse_import(Arena *arena, const char *text)
{
    const char *equals = strchr(text, '='), *colon = strrchr(text, ':');
    if (!equals || !colon || colon < equals) {
        refuse("not SYMBOL=LIBRARY:ORDINAL: ", text);
    }
    return (Binding){parse_number(colon + 1, 0, 0xFFFF),
                     arena_substring(arena, text, equals - text),
                     arena_substring(arena, equals + 1, colon - equals - 1)};
}

static void add_export(Arena *arena, ModuleOptions *module, const char *text)
{
    size_t length = strcspn(text, "=");
    uint32_t last = module->exports.count ? ARRAY_LAST(&module->exports).ordinal : 0;
    const char *ordinal = text[length] ? text + length + 1 : arena_format(arena, "%u", last + 1);
    ARRAY_PUSH(
        arena, &module->exports,
        (Binding){parse_number(ordinal, 1, 0xFFFF), arena_substring(arena, text, length), NULL});
}

static void apply_option(Arena *arena, Request *request, int option)
{
    ModuleOptions *module = &request->module;
    ContainerOptions *container = &request->container;
    switch (option) {
    case 'o':
        request->output = optarg;
        break;
    case 'u':
        request->base = optarg;
        break;
    case 'k':
        container->key = parse_choice(optarg, (const char *[]){"none", "retail", "development"});
        break;
    case 's':
        container->storage = parse_choice(optarg, (const char *[]){"plain", "basic", "lzx"});
        break;
    case 'w':
        container->window_size = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 't':
        container->title_id = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 'v':
        container->version = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 'd':
        module->is_library = true;
        break;
    case 'i':
        ARRAY_PUSH(arena, &module->imports, parse_import(arena, optarg));
        break;
    case 'e':
        add_export(arena, module, optarg);
        break;
    case 'n':
        module->export_names = true;
        break;
    case 'S':
        module->stack_size = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 'L':
        module->tls_slots = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 'T':
        module->tls_size = parse_number(optarg, 0, UINT32_MAX);
        break;
    case 'h':
        fputs(usage, stdout);
        exit(0);
    default:
        refuse("bad option", "");
    }
}

static Request parse_request(Arena *arena, int count, char **arguments)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"key", required_argument, NULL, 'k'},
        {"storage", required_argument, NULL, 's'},
        {"window", required_argument, NULL, 'w'},
        {"title-id", required_argument, NULL, 't'},
        {"title-version", required_argument, NULL, 'v'},
        {"dll", no_argument, NULL, 'd'},
        {"import", required_argument, NULL, 'i'},
        {"export", required_argument, NULL, 'e'},
        {"export-names", no_argument, NULL, 'n'},
        {"stack-size", required_argument, NULL, 'S'},
        {"tls-slots", required_argument, NULL, 'L'},
        {"tls-size", required_argument, NULL, 'T'},
        {"update-from", required_argument, NULL, 'u'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Request request = {.module = {.stack_size = 0x40000, .tls_slots = 64},
                       .container = {.storage = XEX_BASIC, .window_size = LZX_SMALLEST_WINDOW}};
    for (int option; (option = getopt_long(count, arguments, "o:h", options, NULL)) != -1;) {
        apply_option(arena, &request, option);
    }
    if (optind != count - 1 || !request.output) {
        refuse("give one input, and an output with -o", "");
    }
    if (!lzx_is_window_size(request.container.window_size)) {
        refuse("LZX has no window of that size", "");
    }
    request.input = arguments[optind];
    return request;
}

static bool pack(const Loader *loader, const Request *request, Text *file)
{
    if (path_is_same(request->output, request->input) ||
        (request->base && path_is_same(request->output, request->base))) {
        return loader_fail(loader,
                           "the output is also an input, and writing it would destroy that");
    }
    if (request->base) {
        return difference_write(loader, request->base, request->container.window_size, file);
    }
    const Image *elf = image_load(loader->arena, loader->path, loader->diagnostics);
    if (!elf || elf->format != IMAGE_ELF) {
        return elf && loader_fail(loader, "this is a XEX file already");
    }
    Module module = {0};
    bool built = module_build(loader, elf, &request->module, &module);
    if (built) {
        *file = container_write(loader->arena, &module, &request->container);
    }
    text_free(&module.memory);
    return built;
}

int main(int count, char **arguments)
{
    Arena arena = {0};
    Diagnostics diagnostics = {0};
    Request request = parse_request(&arena, count, arguments);
    Text file = {0};
    bool done = pack(&(Loader){&arena, request.input, &diagnostics}, &request, &file) &&
                file_write(request.output, file.data, file.length, &diagnostics);
    Text messages = {0};
    ARRAY_FOR_EACH(diagnostic, &diagnostics.list) {
        diagnostic_format(&messages, diagnostic);
    }
    fputs(text_string(&messages), stderr);
    text_free(&messages);
    text_free(&file);
    diagnostics_free(&diagnostics);
    arena_free(&arena);
    return !done;
}
