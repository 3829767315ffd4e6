/* What `match` shows, as text and as JSON. */
#include "match/port.h"
#include "report/json.h"

static const char *const reason_names[] = {"name", "code", "calls", "order", "similarity"};
static const char *const move_names[] = {"sure", "check", "likely", "none"};

static const char *confidence_name(Pairing pairing)
{
    return pairing.is_sure ? "sure" : "likely";
}

static uint32_t append_pairs(Text *text, const Match *match, bool lists_all)
{
    uint32_t paired = 0, sure = 0, changed = 0;
    for (uint32_t i = 0; i < match->old.count; i++) {
        Pairing pairing = match->old.pairings[i];
        const Function *function = &match->old.functions[i];
        bool has_partner = pairing.partner != NO_FUNCTION;
        paired += has_partner;
        sure += pairing.is_sure;
        changed += has_partner && pairing.similarity < 100;
        if (lists_all && has_partner) {
            text_format(text, "0x%08X  0x%08X  %-6s  %3u%%  %-10s  %s\n", function->address,
                        match->new.functions[pairing.partner].address, confidence_name(pairing),
                        pairing.similarity, reason_names[pairing.reason], function->name);
        } else if (lists_all) {
            text_format(text, "0x%08X  %-36s  %s\n", function->address, "none", function->name);
        }
    }
    for (uint32_t i = 0; lists_all && i < match->new.count; i++) {
        const Function *function = &match->new.functions[i];
        if (match->new.pairings[i].partner == NO_FUNCTION) {
            text_format(text, "none        0x%08X  %-24s  %s\n", function->address, "",
                        function->name);
        }
    }
    text_format(text,
                "%sPaired %u of %u functions (%.1f%%): %u sure, %u likely. %u have changed.\n",
                lists_all ? "\n" : "", paired, match->old.count,
                100.0 * paired / MAXIMUM(match->old.count, 1), sure, paired - sure, changed);
    return paired;
}

static void append_findings(Text *text, const char *heading, const FindingArray *findings,
                            MoveKind first, MoveKind last)
{
    ARRAY_FOR_EACH(finding, findings) {
        Move move = finding->move;
        if (move.kind < first || move.kind > last) {
            continue;
        }
        text_format(text, "%s  ", heading);
        heading = "";
        text_append_printable(text, finding->location.file);
        if (finding->location.line) {
            text_format(text, ":%u", finding->location.line);
        }
        text_append(text, ": ");
        text_append_printable(text, finding->text);
        if (finding->replacement) {
            text_format(text, " is %s %s", move.kind == MOVE_LIKELY ? "probably" : "now",
                        finding->replacement);
        }
        if (move.remark) {
            text_format(text, "%s %s", finding->replacement ? ", but" : ":", move.remark);
        }
        text_append_char(text, '\n');
    }
}

void match_append_text(Text *text, const Match *match, const Port *port, bool lists_all)
{
    uint32_t paired = append_pairs(text, match, lists_all);
    text_format(text, "Without a partner: %u in the old version, %u in the new one.\n",
                match->old.count - paired, match->new.count - paired);
    if (port->files.count) {
        text_format(text, "Addresses of the configuration that were moved: %u.\n",
                    port->moved_count);
    }
    append_findings(text, "\nNot moved:\n", &port->settings, MOVE_LIKELY, MOVE_FAILED);
    append_findings(text, "\nMoved, but check that the registers still hold the same:\n",
                    &port->settings, MOVE_CHANGED, MOVE_CHANGED);
    append_findings(text, "\nTo change in the hook sources:\n", &port->sources, MOVE_SURE,
                    MOVE_FAILED);
}

static json_t *unpaired_json(const Version *version)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < version->count; i++) {
        if (version->pairings[i].partner == NO_FUNCTION) {
            json_array_append_new(array, json_integer(version->functions[i].address));
        }
    }
    return array;
}

static json_t *findings_json(const FindingArray *findings)
{
    json_t *array = json_array();
    ARRAY_FOR_EACH(finding, findings) {
        json_array_append_new(array, json_pack("{so sI so so ss so}", "file",
                                               report_json_text(finding->location.file), "line",
                                               (json_int_t)finding->location.line, "text",
                                               report_json_text(finding->text), "replacement",
                                               report_json_text(finding->replacement), "confidence",
                                               move_names[finding->move.kind], "remark",
                                               report_json_text(finding->move.remark)));
    }
    return array;
}

void match_append_json(Text *text, const Match *match, const Port *port)
{
    json_t *functions = json_array();
    for (uint32_t i = 0; i < match->old.count; i++) {
        Pairing pairing = match->old.pairings[i];
        if (pairing.partner != NO_FUNCTION) {
            const Function *function = &match->old.functions[i];
            json_array_append_new(
                functions,
                json_pack("{sI sI ss ss si ss}", "old", (json_int_t)function->address, "new",
                          (json_int_t)match->new.functions[pairing.partner].address, "name",
                          function->name, "confidence", confidence_name(pairing), "similarity",
                          (int)pairing.similarity, "reason", reason_names[pairing.reason]));
        }
    }
    report_json_append(text,
                       json_pack("{so so so so so}", "functions", functions, "only_old",
                                 unpaired_json(&match->old), "only_new", unpaired_json(&match->new),
                                 "settings", findings_json(&port->settings), "sources",
                                 findings_json(&port->sources)),
                       JSON_INDENT(1));
    text_append_char(text, '\n');
}
