/* Gives each statement the line of its guest instruction in the listing, so that the host
 * compiler's line tables lead from machine code to guest addresses. */
#include "emit/emitter.h"

void emit_listing_name(Text *text, uint32_t address)
{
    text_append(text, "listing/");
    text_append_hex(text, address - address % LISTING_SPAN, 8);
    text_append(text, ".lst");
}

void emit_line_directive(Text *text, uint32_t address, int lines_before, bool names_file)
{
    text_append(text, "#line ");
    text_append_decimal(text,
                        LISTING_FIRST_LINE + (int)(address % LISTING_SPAN / 4) - lines_before);
    if (names_file) {
        text_append(text, " \"");
        emit_listing_name(text, address);
        text_append(text, "\"");
    }
    text_append(text, "\n");
}

void emit_indentation(Emitter *emitter)
{
    for (int i = 0; i < emitter->indent; i++) {
        text_append_char(emitter->text, '\t');
    }
}

/* The statements of one instruction share a line, while they fit. */
void emit_start_line(Emitter *emitter)
{
    enum { FULL_LINE = 64 };
    Text *text = emitter->text;
    if (text->length && text->length == emitter->open_end &&
        emitter->address == emitter->listed_address &&
        text->length - emitter->line_start < FULL_LINE) {
        text->data[text->length - 1] = ' ';
        return;
    }
    if (!emitter->function->is_shared) {
        emit_line_directive(text, emitter->address, 0,
                            (emitter->address ^ emitter->listed_address) >= LISTING_SPAN);
        emitter->listed_address = emitter->address;
    }
    emitter->line_start = text->length;
    emit_indentation(emitter);
}
