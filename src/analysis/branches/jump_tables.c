#include "analysis/branches/jump_tables.h"

#include "analysis/branches/slice.h"
#include "analysis/patterns/shapes.h"
#include "analysis/tracker.h"
#include "analysis/trial.h"

/* XenonRecomp's `base` is where the sequence starts, at most this many bytes before the branch. */
enum { LONGEST_SEQUENCE = 256 };
enum { MOST_FURTHER_ENTRIES = 1024, LONGEST_WAY_TO_CALL = 64 };

uint32_t configured_table_branch(const Image *image, const ConfigSwitchTable *table)
{
    for (uint32_t offset = 0; offset <= LONGEST_SEQUENCE; offset += 4) {
        PpcInstruction instruction = ppc_decode(image_word(image, table->address + offset));
        if (instruction.opcode == PPC_BCCTR && !instruction.link) {
            return table->address + offset;
        }
    }
    return 0;
}

const ConfigSwitchTable *configured_table_for(const CodeGraph *graph, uint32_t address)
{
    uint32_t after = ARRAY_LOWER_BOUND(&graph->config->switch_tables, address + 1);
    const ConfigSwitchTable *table = after ? &graph->config->switch_tables.items[after - 1] : NULL;
    return table && configured_table_branch(graph->image, table) == address ? table : NULL;
}

static uint32_t entry_address(const Slice *slice, uint32_t index)
{
    return slice->entries_address + index * slice->stride;
}

/* False if the entry lies outside the image or in code. */
static bool read_target(const CodeGraph *graph, const Slice *slice, uint32_t index,
                        uint32_t *target)
{
    uint32_t entry = index, address = entry_address(slice, index);
    if (slice->entry_size) {
        const uint8_t *bytes = image_bytes(graph->image, address, slice->entry_size);
        if (!bytes || graph_has(graph, address & ~3U, MARK_CODE | MARK_ENTRY)) {
            return false;
        }
        entry = slice->entry_size == 1   ? *bytes
                : slice->entry_size == 2 ? load_big16(bytes)
                                         : load_big32(bytes + slice->entry_size - 4);
        if (slice->is_signed && slice->entry_size == 2) {
            entry = (uint32_t)(int16_t)entry;
        }
    }
    *target = slice->base + slice->scale * entry;
    return true;
}

/* The code that the cases of a branch can be expected in. */
typedef struct {
    Span span;
    bool is_stated; /* By an extent */
} CaseRegion;

/* The first of the instructions that run straight on to that address. */
static uint32_t start_of_run(const CodeGraph *graph, uint32_t address)
{
    while (graph_is_instruction(graph, address - 4) &&
           graph_decode(graph, address - 4).family != PPC_FAMILY_BRANCH) {
        address -= 4;
    }
    return address;
}

/* Where the next function seems to start, or else `limit`. */
static uint32_t find_next_function(CodeGraph *graph, const Slice *slice, bool is_framed,
                                   uint32_t address, uint32_t limit)
{
    for (address += 4; address < limit && graph_is_code(graph, address); address += 4) {
        /* A table of addresses names its cases, but one of offsets does not. */
        bool is_named = graph_has(graph, address, MARK_POINTED) &&
                        (slice->base || starts_with_prologue(graph, address)) &&
                        !graph_has(graph, address, MARK_FALLS_IN | MARK_LABEL) &&
                        address != slice->base && !runs_on(graph_decode(graph, address - 4));
        is_named = is_named && !(is_framed && try_code(graph, address, true).needs_frame);
        if (is_named || graph_has(graph, address, MARK_ENTRY)) {
            return address;
        }
        /* A function that has no frame yet may still open one in a case. */
        if (is_framed && opens_fixed_frame(image_word(graph->image, address))) {
            return start_of_run(graph, address);
        }
    }
    return limit;
}

static CaseRegion find_case_region(CodeGraph *graph, const Dispatch *dispatch, const Slice *slice)
{
    uint32_t address = dispatch->table.address;
    const Extent *extent = graph_extent_at(graph, address);
    if (extent) {
        return (CaseRegion){{extent->address, extent->end}, true};
    }
    uint32_t reach = graph->config->analysis.max_jump_extension;
    uint32_t next = ARRAY_LOWER_BOUND(&graph->extents, address + 1);
    Span span = {MINIMUM(dispatch->tracker->function, address),
                 address + MINIMUM(reach, UINT32_MAX - address)};
    if (next < graph->extents.count) {
        span.end = MINIMUM(span.end, graph->extents.items[next].address);
    }
    /* A table among the instructions ends at its first case. */
    bool may_overrun = slice->entries_address != address + 4;
    bool is_certain =
        slice->guard_address && (slice->base || graph_has(graph, address, MARK_FRAME));
    if (may_overrun && !is_certain) {
        /* The first offset of a table is a case for certain. */
        uint32_t first = 0;
        bool is_case = slice->kind == SLICE_TABLE && slice->base &&
                       read_target(graph, slice, 0, &first) && span_holds(span, first);
        span.end = find_next_function(graph, slice, graph_has(graph, address, MARK_FRAME),
                                      is_case ? MAXIMUM(address, first) : address, span.end);
    }
    return (CaseRegion){span, false};
}

/* Without a guard, the table ends where it stops making sense or where something else begins. */
static bool ends_unguarded(const CodeGraph *graph, const Slice *slice, uint32_t index,
                           uint32_t target)
{
    bool starts_other =
        index > 0 && slice->entry_size && graph_starts_object(graph, entry_address(slice, index));
    return starts_other || !graph_is_instruction(graph, target);
}

/* Entries that belong to the next table may lead into a function that is yet to be found. Exploring
 * it from there would give it the wrong frame. */
static bool is_astray(CodeGraph *graph, const Dispatch *dispatch, uint32_t target)
{
    if (graph_has(graph, target, MARK_CODE | MARK_ENTRY)) {
        return false;
    }
    if (is_image_address(graph, image_word(graph->image, target))) {
        return true;
    }
    return !trial_fits(try_code(graph, target, true), tracker_frame_is_open(dispatch->tracker));
}

/* The zeros that pad a table of offsets read as more entries for the first case. */
static void drop_padding(Uint32Array *targets, uint32_t base)
{
    uint32_t first = 0;
    while (first < targets->count && targets->items[first] != base) {
        first++;
    }
    while (targets->count > first + 1 && ARRAY_LAST(targets) == base) {
        targets->count--;
    }
}

static Uint32Array read_targets(CodeGraph *graph, Dispatch *dispatch, const Slice *slice,
                                CaseRegion region)
{
    Uint32Array targets = {0};
    uint32_t lowest_case = UINT32_MAX, target;
    bool is_guarded = slice->guard_address != 0;
    for (uint32_t i = 0; i < slice->count && read_target(graph, slice, i, &target); i++) {
        if ((slice->entry_size && entry_address(slice, i) >= lowest_case) ||
            (!is_guarded && ends_unguarded(graph, slice, i, target))) {
            break;
        }
        target &= ~3U;
        /* A case may be another function, but only where that can be tail called. */
        if (!is_guarded && !span_holds(region.span, target) &&
            (!graph_has(graph, target, MARK_ENTRY) || slice->entry_size < 4 ||
             (tracker_frame_is_open(dispatch->tracker) && starts_with_prologue(graph, target)))) {
            dispatch->is_too_far |= !region.is_stated && i > 0 && target >= region.span.end &&
                                    region.span.end - dispatch->table.address ==
                                        graph->config->analysis.max_jump_extension;
            break;
        }
        if (!is_guarded && !region.is_stated && is_astray(graph, dispatch, target)) {
            break;
        }
        if (i == graph->config->analysis.max_jump_table_entries) {
            dispatch->is_truncated = true;
            break;
        }
        if (target > entry_address(slice, i) &&
            graph_is_code(graph, slice->entries_address & ~3U)) {
            lowest_case = MINIMUM(lowest_case, target);
        }
        ARRAY_PUSH(&graph->reading, &targets, target);
    }
    if (!is_guarded) {
        drop_padding(&targets, slice->base);
    }
    return targets;
}

/* An array of function pointers is indexed just as a table of cases is. */
static bool holds_cases(const CodeGraph *graph, const Dispatch *dispatch, const Slice *slice,
                        CaseRegion region, Uint32Array targets)
{
    if (slice->base || tracker_frame_is_open(dispatch->tracker) ||
        slice->entries_address == dispatch->table.address + 4) {
        return targets.count > 0;
    }
    /* No compiler puts anything between the entries of a switch, so these are records. */
    if (slice->stride > 8 || (slice->stride > slice->entry_size && !region.is_stated)) {
        return false;
    }
    uint32_t cases = 0, functions = 0;
    ARRAY_FOR_EACH(target, &targets) {
        bool is_local = span_holds(region.span, *target) && !graph_has(graph, *target, MARK_ENTRY);
        if (is_local && (region.is_stated || !starts_with_prologue(graph, *target))) {
            cases++;
        } else {
            functions += graph_is_instruction(graph, *target);
        }
    }
    const ImageSection *section = image_section_at(graph->image, slice->entries_address);
    if (region.is_stated || (section && section->executable)) {
        return cases > 0;
    }
    return cases > functions && section && !section->writable;
}

static TableShape shape_of(const Slice *slice)
{
    switch (slice->entry_size) {
    case 0:
        return slice->kind == SLICE_CONSTANT ? TABLE_LABELS : TABLE_COMPUTED;
    case 1:
        return slice->scale == 1 ? TABLE_BYTE : TABLE_SHIFTED_BYTE;
    case 2:
        return TABLE_HALFWORD;
    default:
        return slice->base ? TABLE_RELATIVE : TABLE_ABSOLUTE;
    }
}

static bool reads_same_table(const Slice *left, const Slice *right)
{
    return left->kind == right->kind && left->base == right->base && left->scale == right->scale &&
           left->entries_address == right->entries_address;
}

static void describe_table(Dispatch *dispatch, const Slice *slice, uint32_t count)
{
    JumpTable *table = &dispatch->table;
    table->shape = shape_of(slice);
    table->entries_address = slice->entries_address;
    table->start_address = slice->start_address;
    table->guard_address = slice->guard_address;
    table->default_address = slice->default_address;
    table->index_register = slice->index_register;
    dispatch->entries_size =
        (int32_t)slice->stride > 0 ? (count - 1) * slice->stride + slice->entry_size : 0;
}

/* A table with no sure bound may go on past a hole, or past what only seemed to be another object.
 * Reads from `index` in steps of 1 or -1, at most `count` entries. */
static void read_further(CodeGraph *graph, Dispatch *dispatch, const Slice *slice, uint32_t index,
                         int step, uint32_t count)
{
    uint32_t target;
    for (count = MINIMUM(count, (uint32_t)MOST_FURTHER_ENTRIES);
         count-- > 0 && read_target(graph, slice, index, &target) &&
         map_get(&graph->use_counts, entry_address(slice, index)) == MAP_ABSENT;
         index += step) {
        if (graph_is_instruction(graph, target & ~3U)) {
            ARRAY_PUSH(&graph->reading, &dispatch->further_targets, target & ~3U);
        }
    }
}

static bool was_loaded(const CodeGraph *graph, uint32_t address)
{
    return map_get(&graph->loaded_addresses, address) != MAP_ABSENT;
}

/* Whether the table, or the choice of it, may change while the program runs. Position-independent
 * code loads the address of every table, and counts its offsets from there. */
static bool is_variable(const CodeGraph *graph, const Slice *slice)
{
    const ImageSection *section = image_section_at(graph->image, slice->entries_address);
    return (slice->entry_size && section && section->writable && !section->executable) ||
           (slice->base != slice->entries_address &&
            (was_loaded(graph, slice->base) || was_loaded(graph, slice->entries_address)));
}

/* Of a path that uses a table, of which `count` entries have been read. */
static TargetRange range_of_table(const CodeGraph *graph, const Slice *slice, uint32_t count)
{
    bool is_whole = slice->count <= count && (slice->is_bounded || !slice->guard_address);
    if (is_whole && !is_variable(graph, slice)) {
        return LEADS_TO_TARGETS;
    }
    /* Offsets name nothing by themselves. */
    bool is_unread =
        count < MAXIMUM(slice->fewest, 1) || !slice->entry_size || is_variable(graph, slice);
    return slice->base && is_unread ? LEADS_ANYWHERE : LEADS_TO_NAMED;
}

static void widen_range(Dispatch *dispatch, TargetRange range)
{
    dispatch->range = MAXIMUM(dispatch->range, range);
}

/* Reads the table of slices[first] by the longest of the paths that use it. */
static Uint32Array read_longest(CodeGraph *graph, Dispatch *dispatch, Slice *slices, uint32_t first,
                                uint32_t count)
{
    CaseRegion region = find_case_region(graph, dispatch, &slices[first]);
    Slice best = slices[first];
    Uint32Array longest = read_targets(graph, dispatch, &best, region);
    for (uint32_t i = first + 1; i < count; i++) {
        if (reads_same_table(&best, &slices[i]) && slices[i].count > longest.count &&
            (slices[i].count != best.count || slices[i].guard_address != best.guard_address)) {
            Uint32Array targets = read_targets(graph, dispatch, &slices[i],
                                               find_case_region(graph, dispatch, &slices[i]));
            if (targets.count > longest.count) {
                longest = targets;
                best = slices[i];
            }
        }
    }
    longest = holds_cases(graph, dispatch, &best, region, longest) ? longest : (Uint32Array){0};
    uint32_t limit = longest.count;
    bool may_be_negative = false;
    for (uint32_t i = first; i < count; i++) {
        if (reads_same_table(&best, &slices[i])) {
            widen_range(dispatch, range_of_table(graph, &slices[i], longest.count));
            bool is_loose =
                slices[i].guard_address && !slices[i].is_bounded && !slices[i].may_be_negative;
            limit = is_loose ? UINT32_MAX : MAXIMUM(limit, slices[i].count);
            may_be_negative |= slices[i].may_be_negative;
            slices[i].is_read = true;
        }
    }
    dispatch->has_pointer |= !best.base && (!longest.count || is_variable(graph, &best));
    if (best.base && best.entry_size && longest.count) {
        read_further(graph, dispatch, &best, longest.count, 1, limit - longest.count);
        read_further(graph, dispatch, &best, UINT32_MAX, -1, may_be_negative ? UINT32_MAX : 0);
    }
    slices[first] = best;
    return longest;
}

static void add_targets(CodeGraph *graph, Dispatch *dispatch, const Slice *slice,
                        Uint32Array targets)
{
    if (dispatch->table.targets.count == 0) {
        describe_table(dispatch, slice, targets.count);
    }
    if (slice->kind == SLICE_TABLE && graph_is_code(graph, slice->base)) {
        graph_mark(graph, slice->base, MARK_CASE_BASE);
    }
    ARRAY_FOR_EACH(target, &targets) {
        ARRAY_PUSH(&graph->reading, &dispatch->table.targets, *target);
    }
}

/* The instruction that a path without an index leads to, or 0. */
static uint32_t sole_target(CodeGraph *graph, const Dispatch *dispatch, const Slice *slice)
{
    uint32_t target = slice->base;
    bool is_known = slice->kind == SLICE_CONSTANT ||
                    (slice->kind == SLICE_ENTRY && !is_variable(graph, slice) &&
                     read_target(graph, slice, 0, &target) &&
                     span_holds(find_case_region(graph, dispatch, slice).span, target));
    return is_known && graph_is_instruction(graph, target & ~3U) ? target & ~3U : 0;
}

static void resolve_slices(CodeGraph *graph, Dispatch *dispatch, Slice *slices, uint32_t count)
{
    bool is_return = graph_decode(graph, dispatch->table.address).opcode == PPC_BCLR;
    bool is_framed = tracker_frame_is_open(dispatch->tracker), is_obscure = false;
    for (uint32_t i = 0; i < count; i++) {
        Slice *slice = &slices[i];
        if (slice->is_read) {
            continue;
        }
        /* A step of some size needs a bound to say how many there are. */
        bool is_endless = !slice->entry_size && slice->count > UINT16_MAX;
        uint32_t target = sole_target(graph, dispatch, slice);
        if (slice->kind == SLICE_TABLE && !is_endless) {
            Uint32Array targets = read_longest(graph, dispatch, slices, i, count);
            is_obscure |= targets.count == 0 && slice->base;
            if (targets.count) {
                add_targets(graph, dispatch, slice, targets);
            }
        } else if (target && (is_return || is_framed || slice->kind == SLICE_ENTRY)) {
            add_targets(graph, dispatch,
                        &(Slice){SLICE_CONSTANT, .index_register = NO_INDEX_REGISTER},
                        (Uint32Array){&target, 1, 1});
        } else {
            bool is_arithmetic = slice->kind != SLICE_POINTER && slice->kind != SLICE_CONSTANT;
            is_obscure |= is_arithmetic;
            dispatch->has_pointer |= slice->kind != SLICE_CONSTANT;
            widen_range(dispatch, is_arithmetic ? LEADS_ANYWHERE : LEADS_TO_NAMED);
            if (slice->kind == SLICE_CONSTANT && slice->base % 4) {
                /* The branch ignores the low bits. */
                graph_add_pointer(graph, slice->base & ~3U, EVIDENCE_CODE_POINTER,
                                  dispatch->table.address);
            }
        }
    }
    widen_range(dispatch, count == MOST_SLICES ? LEADS_TO_NAMED : LEADS_TO_TARGETS);
    /* A blr may also be the return that it looks like. */
    if (is_return && !is_framed && !dispatch->table.targets.count) {
        dispatch->range = MINIMUM(dispatch->range, LEADS_TO_NAMED);
    }
    dispatch->kind = dispatch->table.targets.count ? COMPUTED_SWITCH
                     : is_obscure || is_framed     ? COMPUTED_UNEXPLAINED
                                                   : COMPUTED_TAIL_CALL;
}

static Uint32Array kept_copy(CodeGraph *graph, Uint32Array list)
{
    return (Uint32Array){arena_copy(&graph->scratch, list.items, list.count * sizeof(uint32_t)),
                         list.count, list.count};
}

/* What has been explored stays. */
static void keep_if_longer(CodeGraph *graph, Dispatch *dispatch, Dispatch found)
{
    uint32_t known = dispatch->table.targets.count, count = found.table.targets.count;
    if ((count > known || known == 0) &&
        graph_claim_table_entries(graph, found.table.address, count - known)) {
        found.table.targets = kept_copy(graph, found.table.targets);
        *dispatch = found;
    } else if (known == 0) {
        dispatch->kind = COMPUTED_UNEXPLAINED;
    }
    dispatch->range = found.range;
    dispatch->has_pointer = found.has_pointer;
    dispatch->further_targets = kept_copy(graph, found.further_targets);
}

/* Whether no more is lost by taking the branch for a tail call than the reading of its table. */
static bool may_be_tail_call(const Dispatch *dispatch, const Slice *slices, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (slices[i].kind == SLICE_TABLE && slices[i].base) {
            return false;
        }
    }
    return !tracker_frame_is_open(dispatch->tracker);
}

static void note_unknown_labels(CodeGraph *graph, const Dispatch *dispatch)
{
    const Tracker *tracker = dispatch->tracker;
    if (tracker_frame_is_open(tracker) &&
        (dispatch->has_pointer || dispatch->range == LEADS_ANYWHERE)) {
        /* The tracker's function may be one that has come here by a tail call. */
        for (uint32_t address = dispatch->table.address;
             graph_is_code(graph, address) && !graph_has(graph, address, MARK_OPEN_GOTO);
             address -= 4) {
            graph_mark(graph, address, MARK_OPEN_GOTO);
            if (graph_has(graph, address, MARK_CODE) && !graph_has(graph, address, MARK_FRAME)) {
                break;
            }
        }
    } else if (!tracker_frame_is_open(tracker) && dispatch->kind != COMPUTED_TAIL_CALL &&
               dispatch->range != LEADS_TO_TARGETS) {
        graph_mark(graph, tracker->function, MARK_LEAF_GOTO);
    }
}

bool resolve_dispatch(CodeGraph *graph, Dispatch *dispatch, bool may_guess)
{
    uint32_t address = dispatch->table.address;
    if (graph_tables_are_full(graph)) {
        dispatch->kind = dispatch->table.targets.count ? COMPUTED_SWITCH : COMPUTED_UNEXPLAINED;
        return true;
    }
    Slice slices[MOST_SLICES];
    uint32_t count = slice_branch(graph, address, slices);
    bool is_listed = ARRAY_FIND(&graph->config->analysis.indirect_calls, address) &&
                     may_be_tail_call(dispatch, slices, count);
    for (uint32_t i = 0; i < count; i++) {
        if (slices[i].kind == SLICE_TABLE && is_listed) {
            slices[i].kind = SLICE_POINTER;
        } else if (slices[i].kind == SLICE_TABLE && !slices[i].guard_address && !may_guess) {
            return false;
        }
    }
    Dispatch found = {.table = {.address = address, .index_register = NO_INDEX_REGISTER},
                      .has_saves = dispatch->tracker->has_saves,
                      .tracker = dispatch->tracker};
    resolve_slices(graph, &found, slices, count);
    keep_if_longer(graph, dispatch, found);
    note_unknown_labels(graph, dispatch);
    arena_reset(&graph->reading);
    return true;
}

void show_as_configured(const CodeGraph *graph, Dispatch *dispatch)
{
    const ConfigSwitchTable *configured = configured_table_for(graph, dispatch->table.address);
    if (configured) {
        dispatch->kind = COMPUTED_SWITCH;
        dispatch->is_truncated = dispatch->is_too_far = false;
        dispatch->table.shape = TABLE_CONFIGURED;
        dispatch->table.targets = configured->targets;
    } else if (dispatch->kind == COMPUTED_UNEXPLAINED &&
               ARRAY_FIND(&graph->config->analysis.indirect_calls, dispatch->table.address)) {
        dispatch->kind = COMPUTED_TAIL_CALL;
    }
}

uint32_t find_computed_branch(const CodeGraph *graph, uint32_t address)
{
    for (int i = 0; i < LONGEST_WAY_TO_CALL && graph_has(graph, address, MARK_CODE);
         i++, address += 4) {
        PpcInstruction instruction = graph_decode(graph, address);
        if (instruction.family == PPC_FAMILY_BRANCH && !ppc_branch_is_conditional(instruction)) {
            return is_direct_branch(instruction) ? 0 : address;
        }
    }
    return 0;
}

void add_computed_callees(CodeGraph *graph)
{
    ARRAY_FOR_EACH(base, &graph->code_bases) {
        uint32_t call = find_computed_branch(graph, base->evidence.source), target;
        Slice slices[MOST_SLICES];
        base->is_case = call && graph_decode(graph, call).link;
        for (uint32_t i = base->is_case ? slice_branch(graph, call, slices) : 0; i-- > 0;) {
            const Slice *slice = &slices[i];
            bool is_bounded = slice->kind == SLICE_TABLE && slice->count <= MOST_FURTHER_ENTRIES;
            base->is_case &= is_bounded;
            if (!is_bounded || !graph_claim_table_entries(graph, call, slice->count)) {
                continue;
            }
            for (uint32_t k = 0; k < slice->count && read_target(graph, slice, k, &target); k++) {
                graph_add_pointer(graph, target & ~3U, EVIDENCE_CODE_POINTER,
                                  base->evidence.source);
            }
        }
    }
}
