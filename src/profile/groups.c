/* Joins the functions that ran along their most frequent calls. Sizes are those of the guest's own
 * code, so a new hook moves nothing. */
#include "profile/advice.h"

typedef struct {
    uint64_t count;
    uint32_t caller, callee;
} Call;

typedef struct {
    uint32_t leader;
    uint32_t next, last; /* In the group's order. The last one is its own next. */
    uint64_t size, work; /* Of the whole group, in its leader */
} Member;

typedef struct {
    Arena *arena;
    const Program *program;
    Member *members;
    ARRAY(Call) calls;
} Grouping;

static void add_call(Grouping *grouping, uint32_t caller, uint32_t target, uint64_t count)
{
    const Program *program = grouping->program;
    const Function *callee = program_destination(program, program_function_at(program, target));
    if (count && callee && profile_entries(program->profile, callee->address)) {
        ARRAY_PUSH(grouping->arena, &grouping->calls,
                   (Call){count, caller, (uint32_t)(callee - program->functions.items)});
    }
}

static void survey_branch(Grouping *grouping, uint32_t index, uint32_t address)
{
    const Profile *profile = grouping->program->profile;
    PpcInstruction instruction = ppc_decode(image_word(grouping->program->image, address));
    if (instruction.family != PPC_FAMILY_BRANCH) {
        return;
    }
    BranchCounts counts = profile_branch(profile, address);
    grouping->members[index].work += counts.taken + counts.not_taken;
    if (instruction.opcode == PPC_B || instruction.opcode == PPC_BC) {
        add_call(grouping, index, ppc_branch_target(instruction, address),
                 profile_calls(profile, address));
    }
    ProfileTargetArray targets = profile_targets(profile, address);
    ARRAY_FOR_EACH(target, &targets) {
        add_call(grouping, index, target->address, target->count);
    }
}

static void survey_function(Grouping *grouping, uint32_t index)
{
    /* In bytes of guest code: what its head and its entry weigh. */
    enum { OVERHEAD = 28 };
    const Function *function = &grouping->program->functions.items[index];
    Member *member = &grouping->members[index];
    *member = (Member){index, index, index, OVERHEAD,
                       profile_entries(grouping->program->profile, function->address)};
    if (!member->work) {
        return;
    }
    ARRAY_FOR_EACH(block, &function->blocks) {
        member->size += block->end - block->start;
        for (uint32_t address = block->start; address != block->end; address += 4) {
            survey_branch(grouping, index, address);
        }
    }
}

static int compare_calls(const void *left_item, const void *right_item)
{
    const Call *left = left_item, *right = right_item;
    if (left->count != right->count) {
        return left->count > right->count ? -1 : 1;
    }
    int order = array_compare_keys(&left->caller, &right->caller);
    return order ? order : array_compare_keys(&left->callee, &right->callee);
}

static Member *leader_of(Member *members, uint32_t index)
{
    while (members[index].leader != index) {
        index = members[index].leader = members[members[index].leader].leader;
    }
    return &members[index];
}

static double density(const Member *leader)
{
    return (double)leader->work / (double)leader->size;
}

static void join(Member *members, const Call *call, uint64_t largest_size)
{
    Member *first = leader_of(members, call->caller), *second = leader_of(members, call->callee);
    if (first != second && first->size + second->size <= largest_size) {
        members[first->last].next = second->leader;
        first->last = second->last;
        first->size += second->size;
        first->work += second->work;
        second->leader = first->leader;
    }
}

static int compare_leaders(const void *left_item, const void *right_item)
{
    const Member *left = left_item, *right = right_item;
    int order = (density(left) < density(right)) - (density(left) > density(right));
    return order ? order : array_compare_keys(left, right);
}

FunctionGroups advise_groups(Arena *arena, const Program *program, uint64_t largest_size)
{
    uint32_t count = program->profile ? program->functions.count : 0;
    Grouping grouping = {arena, program, .members = ARENA_NEW(arena, Member, count)};
    for (uint32_t index = 0; index < count; index++) {
        survey_function(&grouping, index);
    }
    ARRAY_SORT(&grouping.calls, compare_calls);
    ARRAY_FOR_EACH(call, &grouping.calls) {
        join(grouping.members, call, largest_size);
    }
    ARRAY(Member) leaders = {0};
    for (uint32_t index = 0; index < count; index++) {
        if (grouping.members[index].leader == index && grouping.members[index].work) {
            ARRAY_PUSH(arena, &leaders, grouping.members[index]);
        }
    }
    ARRAY_SORT(&leaders, compare_leaders);
    FunctionGroups groups = {0};
    uint64_t size = 0;
    ARRAY_FOR_EACH(leader, &leaders) {
        if (!groups.count || size + leader->size > largest_size) {
            ARRAY_PUSH(arena, &groups, (Uint32Array){0});
            size = 0;
        }
        size += leader->size;
        for (uint32_t index = leader->leader, before = UINT32_MAX; index != before;
             before = index, index = grouping.members[index].next) {
            ARRAY_PUSH(arena, &ARRAY_LAST(&groups), index);
        }
    }
    return groups;
}
