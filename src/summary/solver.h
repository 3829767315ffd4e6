/* What the steps of summarize() share. */
#pragma once
#include "summary/frame.h"

/* A node's steps and what its site reads, boiled down for data flow. */
typedef struct {
    RegisterSet reads;    /* Before writing them */
    RegisterSet writes;   /* Restores included */
    RegisterSet restores; /* And does not write again */
} NodeFlow;

/* What one function does by itself, callees aside. */
typedef struct {
    NodeFlow *nodes;
    RegisterSet writes;         /* On the way to a return */
    RegisterSet reads_restored; /* Read after a restore in the same node */
    RegisterSet spills;
    Frame frame;
} LocalFacts;

typedef struct {
    Summaries *summaries;
    uint32_t count; /* Of functions; the two indirect summaries follow them */
    LocalFacts *facts;
    Graph calls, callers;
    Uint32Array postorder; /* Callees first */
    Arena arena;           /* Dropped when the summaries are done */
} Solver;

/* Fills `facts`, but for the frame, and the summary's own reach and float use. */
void facts_gather(Arena *arena, StepDecoder *decoder, const Program *program, Summary *summary,
                  LocalFacts *facts);

/* From callees to callers: `uses`, `offered` and `passes`. Needs `changes`. */
void solve_inputs(Solver *solver);
/* From callers to callees: `demanded`. Needs the inputs. */
void solve_demands(Solver *solver);

/* Needs all the rest. */
void choose_conventions(Arena *arena, Solver *solver);

/* A worklist that holds every summary. */
Worklist solver_worklist(Solver *solver, bool callees_first);
