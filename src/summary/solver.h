/* What the steps of summarize() share. */
#pragma once
#include "base/parallel.h"
#include "summary/frame.h"

/* A node's steps and what its site reads, boiled down for data flow. */
typedef struct {
    RegisterSet reads;    /* Before writing them */
    RegisterSet writes;   /* Restores included */
    RegisterSet restores; /* And does not write again */
} NodeEffects;

/* What one function does by itself, callees aside. */
typedef struct {
    NodeEffects *nodes;
    RegisterSet writes;         /* On the way to a return */
    RegisterSet reads_restored; /* Read after a restore in the same node */
    RegisterSet spills;
    Frame frame;
} LocalFacts;

typedef struct {
    Arena lasting;   /* Goes with the summaries */
    Arena temporary; /* Dropped when they are done */
    Arena scratch;   /* Dropped after each function */
    StepDecoder *decoder;
} Worker;

typedef struct {
    Summaries *summaries;
    uint32_t count; /* Of functions; the indirect summaries follow them */
    LocalFacts *facts;
    uint32_t *inlined_lengths;
    Graph calls, callers;  /* An indirect summary calls each of its targets */
    Uint32Array postorder; /* Callees first */
    Arena arena;           /* Dropped when the summaries are done */
    Worker workers[PARALLEL_MAX_WORKERS];
} Solver;

/* Fills the function's facts, but for the frame, and its summary's own reach and float use. */
void facts_gather(Solver *solver, Worker *worker, uint32_t index);

bool is_indirect_target(const Solver *solver, uint32_t index, IndirectKind kind);
void build_call_graph(Solver *solver);

/* The summaries that are still to be looked at. */
typedef struct {
    const Solver *solver;
    Worklist queue;
    Worklist costly; /* These wait for the others, or a hub would be redone for each callee */
} Agenda;

typedef enum { CALLEES_FIRST, CALLERS_FIRST } AgendaOrder;

Agenda agenda_of_all(Solver *solver, AgendaOrder order);
void agenda_add(Agenda *agenda, uint32_t index);
/* False when it is empty. */
bool agenda_take(Agenda *agenda, uint32_t *index);

/* From callees to callers: `changes`. Analyses the frames, and leaves the call graph built. */
void solve_changes(Solver *solver);
/* From callees to callers: `uses`, `offered` and `passes`. Needs `changes`. */
void solve_inputs(Solver *solver);
/* From callers to callees: `demanded`. Needs the inputs. */
void solve_demands(Solver *solver);

/* Needs all the rest. */
void choose_conventions(Arena *arena, Solver *solver);
