/* Virtual function tables, by Microsoft's run-time type information: the word before a table
 * points to a locator, and that to a descriptor with the class's decorated name. */
#include "analysis/records/rtti.h"

#include "analysis/phases.h"

enum { LOCATOR_SIZE = 20, LOCATOR_DESCRIPTOR = 12, DESCRIPTOR_NAME = 8, LONGEST_NAME = 4096 };

/* What follows ".?AV" or ".?AU", or null if no locator is there. */
static const char *decorated_name(const Image *image, uint32_t locator)
{
    if (locator % 4 || !image_bytes(image, locator, LOCATOR_SIZE) || image_word(image, locator)) {
        return NULL;
    }
    uint32_t address = image_word(image, locator + LOCATOR_DESCRIPTOR) + DESCRIPTOR_NAME;
    const char *name = (const char *)image_bytes(image, address, 5);
    if (!name || (memcmp(name, ".?AV", 4) != 0 && memcmp(name, ".?AU", 4) != 0)) {
        return NULL;
    }
    uint32_t room = image->size - (address - image->base);
    return memchr(name, '\0', MINIMUM(room, (uint32_t)LONGEST_NAME)) ? name + 4 : NULL;
}

/* "Inner@Outer@@" is Outer::Inner. Templates and other special names stay as they are. */
static void append_class_name(Text *text, const char *decorated)
{
    const char *end = strstr(decorated, "@@");
    if (!end || strchr(decorated, '?')) {
        text_append(text, decorated);
        return;
    }
    for (const char *at = end; at > decorated; at--) {
        if (at[-1] == '@') {
            text_append_bytes(text, at, (size_t)(end - at));
            text_append(text, "::");
            end = at - 1;
        }
    }
    text_append_bytes(text, decorated, (size_t)(end - decorated));
}

const char *rtti_class_name(Arena *arena, const Image *image, uint32_t table)
{
    const char *decorated = decorated_name(image, image_word(image, table - 4));
    if (!decorated) {
        return NULL;
    }
    Text text = {0};
    append_class_name(&text, decorated);
    const char *name = arena_string(arena, text_string(&text));
    text_free(&text);
    return name;
}

static void register_slots(CodeGraph *graph, uint32_t table, const char *name)
{
    for (uint32_t slot = table;; slot += 4) {
        uint32_t target = image_word(graph->image, slot);
        /* Nothing marks a table's end, so stop at what cannot be the start of a function. */
        const Extent *extent = graph_extent_at(graph, target);
        if (!graph_is_instruction(graph, target) || (extent && extent->address != target)) {
            break;
        }
        Function *function = &graph_add_entry(graph, target, EVIDENCE_VTABLE, slot)->function;
        function->address_taken = true;
        if (!function->description) {
            function->description =
                arena_format(graph->arena, "%s, virtual function %u", name, (slot - table) / 4);
        }
    }
}

void register_vtables(CodeGraph *graph)
{
    const Image *image = graph->image;
    ARRAY_FOR_EACH(section, &image->sections) {
        for (uint32_t offset = 0; !section->executable && offset + 8 <= section->size;
             offset += 4) {
            uint32_t address = section->address + offset;
            const char *name = rtti_class_name(&graph->scratch, image, address + 4);
            if (name) {
                register_slots(graph, address + 4, name);
            }
        }
    }
}
