#include "codegen/device_report.h"

void device_report_append(Text *rows, const DeviceAccessArray *accesses)
{
    static const char *const reasons[] = {[DEVICE_PROVEN] = "proven",
                                          [DEVICE_DECLARED] = "declared",
                                          [DEVICE_DERIVED] = "derived",
                                          [DEVICE_FENCED] = "eieio"};
    ARRAY_FOR_EACH(access, accesses) {
        text_format(rows,
                    ",\n    {\"address\": \"0x%08X\", \"function\": \"%s\", \"access\": \"%s\", "
                    "\"size\": %u, \"reason\": \"%s\"",
                    access->address, access->function->name, access->is_write ? "write" : "read",
                    access->size, reasons[access->reason]);
        if (access->block) {
            text_format(rows, ", \"block\": \"%s\"", access->block);
        }
        if (access->target) {
            text_format(rows, ", \"target\": \"0x%08X\"", access->target);
        }
        text_append(rows, "}");
    }
}

void device_report_write(Output *output, Text *rows, uint32_t count)
{
    Text text = {0};
    text_append(&text, "{\n  \"format\": \"xenolith-mmio\",\n  \"version\": 1,\n  \"accesses\": [");
    bool is_first = true;
    for (Text *file = rows; file < rows + count; file++) {
        if (file->length) {
            text_append(&text, file->data + is_first); /* Each row starts with a comma. */
            is_first = false;
        }
        text_free(file);
    }
    text_append(&text, "\n  ]\n}\n");
    output_add_bytes(output, "codegen.mmio.json", text_bytes(&text));
    text_free(&text);
}
