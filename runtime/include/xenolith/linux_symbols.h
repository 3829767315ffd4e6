/* Defines the functions of host_symbols.h for Linux, in the one file that includes it. */
#pragma once
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host_symbols.h"

size_t xl_host_backtrace(void **places, size_t capacity)
{
    return (size_t)backtrace(places, (int)capacity);
}

/* `start` is the address to look for, until the binary is found. */
static int xl_find_binary(struct dl_phdr_info *loaded, size_t size, void *result)
{
    (void)size;
    XlHostBinary *binary = (XlHostBinary *)result;
    for (int index = 0; index < loaded->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[index];
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && binary->start - start < segment->p_memsz) {
            binary->path =
                realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", NULL);
            binary->start = start;
            binary->end = start + segment->p_memsz;
            binary->bias = loaded->dlpi_addr;
            return 1;
        }
    }
    return 0;
}

static void xl_read_symbols(XlHostBinary *binary)
{
    const char *file = (const char *)binary->file;
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)binary->file;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + header->e_shoff), *table = sections;
    while (table < sections + header->e_shnum && table->sh_type != SHT_SYMTAB) {
        table++;
    }
    if (table == sections + header->e_shnum) {
        return;
    }
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)(file + table->sh_offset);
    size_t count = table->sh_size / sizeof *symbols;
    binary->symbols = (XlSymbol *)calloc(count, sizeof(XlSymbol));
    for (const ElfW(Sym) *symbol = symbols; binary->symbols && symbol < symbols + count; symbol++) {
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF) {
            XlSymbol *function = &binary->symbols[binary->symbol_count++];
            function->name = file + sections[table->sh_link].sh_offset + symbol->st_name;
            function->start = binary->bias + symbol->st_value;
            function->end = function->start + symbol->st_size;
        }
    }
}

XlHostBinary xl_host_open_binary(uintptr_t address)
{
    XlHostBinary binary = {NULL, address, 0, 0, NULL, 0, NULL, 0};
    dl_iterate_phdr(xl_find_binary, &binary);
    int descriptor = binary.path ? open(binary.path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        size_t size = (size_t)lseek(descriptor, 0, SEEK_END);
        void *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        close(descriptor);
        if (file != MAP_FAILED) {
            binary.file = file;
            binary.file_size = size;
            xl_read_symbols(&binary);
        }
    }
    return binary;
}

void xl_host_close_binary(XlHostBinary *binary)
{
    free(binary->path);
    free(binary->symbols);
    if (binary->file) {
        munmap(binary->file, binary->file_size);
    }
}

/* LLVM's tool is the quicker. Neither is to wait for a server. */
char *xl_host_source_lines(const XlHostBinary *binary, const uintptr_t *addresses, size_t count)
{
    char *command = NULL, *lines = NULL;
    size_t size = 0;
    FILE *text = binary->symbol_count ? open_memstream(&command, &size) : NULL;
    if (!text) {
        return NULL;
    }
    fputs("DEBUGINFOD_URLS= \"$(command -v llvm-addr2line || echo addr2line)\" -afiCe '", text);
    for (const char *at = binary->path; *at; at++) {
        fprintf(text, *at == '\'' ? "'\\%c'" : "%c", *at);
    }
    fputs("' 2>/dev/null", text);
    for (size_t index = 0; index < count; index++) {
        fprintf(text, " 0x%zx", (size_t)(addresses[index] - binary->bias));
    }
    fclose(text);
    FILE *tool = popen(command, "r"); /* NOLINT(cert-env33-c): the one foreign word is quoted */
    if (tool) {
        if (getdelim(&lines, &size, '\0', tool) < 0) {
            free(lines);
            lines = NULL;
        }
        pclose(tool);
    }
    free(command);
    return lines;
}
