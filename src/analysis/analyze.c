#include "analysis/phases.h"

const Program *analyze(Arena *arena, const Image *image, const Config *config,
                       Diagnostics *diagnostics)
{
    Program *program = ARENA_NEW(arena, Program, 1);
    *program = (Program){.image = image, .config = config};
    CodeGraph graph = {.arena = arena,
                       .image = image,
                       .config = config,
                       .diagnostics = diagnostics,
                       .program = program};
    graph_initialize(&graph);

    register_entries(&graph);
    scan_for_pointers(&graph);
    discover_registered(&graph);
    fill_gaps(&graph);
    merge_entries(&graph);
    link_forwarders(&graph);
    merge_bodies(&graph);
    find_setjmp(&graph);
    settle_guesses(&graph);
    find_fiber_switches(&graph);
    seal_program(&graph);
    attach_handlers(&graph);
    validate_program(&graph);

    arena_free(&graph.reading);
    arena_free(&graph.scratch);
    return program;
}
