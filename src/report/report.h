/* What analysis found, as text for people and for other programs. Each function appends to `text`.
 * `problems` are the diagnostics that analysis gave. */
#pragma once
#include "report/references.h"
#include "target/missing_imports.h"

/* summary.c */
void report_summary(Text *text, const Survey *survey, const Diagnostics *problems);
void report_redundancy(Text *text, const Config *config, Redundancy redundancy);
void report_explanation(Text *text, ReasonArray reasons);
/* What the data at an address is, and what uses it. Nothing for code. */
void report_users(Text *text, const References *references, uint32_t address);

void report_program_json(Text *text, const References *references, ImportArray missing,
                         const Diagnostics *problems);

/* One page that needs no other file. */
void report_page(Text *text, const References *references, const Diagnostics *problems);

/* In XenonAnalyse's format. Returns how many tables that format cannot express. */
uint32_t report_switch_tables(Text *text, const Program *program);

/* listing.c */
void report_region_listing(Text *text, const References *references, const Region *region);
/* The whole function that holds the address, or else a few words from it. */
void report_address_listing(Text *text, const References *references, uint32_t address);

/* common.c */
enum { REGION_KIND_COUNT = REGION_UNKNOWN + 1 };
const char *report_region_name(RegionKind kind);
uint32_t report_byte_count(const Survey *survey, RegionKind kind);
