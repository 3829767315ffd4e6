#include "codegen/device_report.h"

json_t *device_report_rows(const DeviceAccessArray *accesses)
{
    static const char *const reasons[] = {[DEVICE_PROVEN] = "proven",
                                          [DEVICE_DECLARED] = "declared",
                                          [DEVICE_DERIVED] = "derived",
                                          [DEVICE_FENCED] = "eieio"};
    json_t *rows = json_array();
    ARRAY_FOR_EACH(access, accesses) {
        json_t *target = access->target ? json_sprintf("0x%08X", access->target) : NULL;
        json_t *row =
            json_pack("{so ss ss si ss ss* so*}", "address",
                      json_sprintf("0x%08X", access->address), "function", access->function->name,
                      "access", access->is_write ? "write" : "read", "size", (int)access->size,
                      "reason", reasons[access->reason], "block", access->block, "target", target);
        json_array_append_new(rows, row);
    }
    return rows;
}

void device_report_write(Output *output, json_t *const *rows, uint32_t count)
{
    json_t *accesses = json_array();
    for (uint32_t file = 0; file < count; file++) {
        json_array_extend(accesses, rows[file]);
        json_decref(rows[file]);
    }
    json_t *report =
        json_pack("{ss si so}", "format", "xenolith-mmio", "version", 1, "accesses", accesses);
    char *dumped = json_dumps(report, JSON_INDENT(2));
    Text text = {0};
    text_format(&text, "%s\n", dumped);
    output_add_bytes(output, "codegen.mmio.json", text_bytes(&text));
    text_free(&text);
    free(dumped);
    json_decref(report);
}
