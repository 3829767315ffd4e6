/* Jump stubs, which a linker puts between a branch and its target: lis, addi, mtctr and bctr, or
 * any other few instructions that only build an address and go there. Each is a function, and so
 * is its target, but a branch to it counts as a branch to the target. Private to analysis. */
#pragma once
#include "analysis/graph.h"

/* If the bctr that has just been explored ends a stub, makes both that and its target functions,
 * and returns the target. Otherwise returns 0. */
uint32_t register_stub(CodeGraph *graph, uint32_t address);

/* Where any stubs from that address on lead, judged by their instructions alone. */
uint32_t stub_destination(const Image *image, uint32_t address);

/* Where the functions that forward from that address on lead. Needs link_forwarders. */
uint32_t graph_destination(const CodeGraph *graph, uint32_t address);

/* Whether a hook at `address` may change where the stub at `start` leads. Any may, unless it runs
 * first and only watches. */
bool is_diverted(const CodeGraph *graph, uint32_t start, uint32_t address);
