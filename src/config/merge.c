#include "config/merge.h"

#include "config/hooks.h"

/* Any of the lists in Config whose items start with an address and have a location. */
typedef ARRAY(char) EntryList;

typedef struct {
    const char *what;
    size_t list_offset, item_size, location_offset;
    uint64_t (*key)(const void *item); /* Entries with equal keys replace each other */
} EntryKind;

static uint32_t entry_address(const void *item)
{
    return *(const uint32_t *)item;
}

static uint64_t address_key(const void *item)
{
    return entry_address(item);
}

static uint64_t data_range_key(const void *item)
{
    const ConfigDataRange *range = item;
    return (uint64_t)range->word << 32 | range->address;
}

static uint64_t shim_key(const void *item)
{
    return map_key_of_string(((const ConfigShim *)item)->name);
}

static uint64_t ladder_key(const void *item)
{
    const ConfigLadder *ladder = item;
    return (uint64_t)ladder->first_words[0] << 32 | ladder->first_words[1];
}

#define ENTRY_KIND(what, list, Type, key) \
    {what, offsetof(Config, list), sizeof(Type), offsetof(Type, location), key}

static const EntryKind kinds[] = {
    ENTRY_KIND("function", functions, ConfigFunction, address_key),
    ENTRY_KIND("switch table", switch_tables, ConfigSwitchTable, address_key),
    ENTRY_KIND("data range", data_ranges, ConfigDataRange, data_range_key),
    ENTRY_KIND("hook", hooks, ConfigHook, address_key),
    ENTRY_KIND("shim", shims, ConfigShim, shim_key),
    ENTRY_KIND("MMIO access", device_accesses, ConfigDeviceAccess, address_key),
    ENTRY_KIND("address of a save or restore routine", ladders, ConfigLadder, ladder_key),
};

#define FOR_EACH_KIND(kind) \
    for (const EntryKind *kind = kinds; kind != kinds + COUNT_OF(kinds); kind++)

static EntryList get_list(const Config *config, const EntryKind *kind)
{
    EntryList list;
    memcpy(&list, (const char *)config + kind->list_offset, sizeof list);
    return list;
}

static void set_list(Config *config, const EntryKind *kind, EntryList list)
{
    memcpy((char *)config + kind->list_offset, &list, sizeof list);
}

static char *entry_at(EntryList list, const EntryKind *kind, uint32_t index)
{
    return list.items + index * kind->item_size;
}

static Location entry_location(const char *item, const EntryKind *kind)
{
    return *(const Location *)(item + kind->location_offset);
}

static bool is_source_hook(const char *item, const EntryKind *kind)
{
    return kind->list_offset == offsetof(Config, hooks) &&
           ((const ConfigHook *)item)->has_c_linkage;
}

/* Replacing an entry of another file is what layers are for; within a file it is a slip. */
static void report_replaced(const EntryKind *kind, const char *loser, const char *winner,
                            bool is_shared, Diagnostics *diagnostics)
{
    Location lost = entry_location(loser, kind), kept = entry_location(winner, kind);
    bool is_device_access = kind->list_offset == offsetof(Config, device_accesses);
    if (is_source_hook(loser, kind) || is_source_hook(winner, kind) ||
        (is_device_access && !is_shared)) {
        diagnose_error(diagnostics, lost, "another %s at %s:%u has the address 0x%08X too",
                       kind->what, kept.file, kept.line, entry_address(loser));
    } else if (!is_shared && lost.file == kept.file) {
        diagnose_warning(diagnostics, lost, "this %s has no effect: the one on line %u replaces it",
                         kind->what, kept.line);
    }
}

/* Copies entries into a fresh list, which has room for all. */
typedef struct {
    Arena *arena;
    const EntryKind *kind;
    EntryList list;
    Map places;
} Merger;

static Merger merger_start(Arena *arena, const EntryKind *kind, uint32_t capacity)
{
    EntryList list = {arena_allocate(arena, capacity, kind->item_size), 0, capacity};
    return (Merger){.arena = arena, .kind = kind, .list = list};
}

/* Returns the entry that already has the key, and null if the item was added. */
static char *merger_add(Merger *merger, const char *item)
{
    uint64_t key = merger->kind->key(item);
    uint32_t place = map_get(&merger->places, key);
    if (place != MAP_ABSENT) {
        return entry_at(merger->list, merger->kind, place);
    }
    map_put(merger->arena, &merger->places, key, merger->list.count);
    memcpy(entry_at(merger->list, merger->kind, merger->list.count++), item,
           merger->kind->item_size);
    return NULL;
}

static void merger_finish(Merger *merger, Config *config)
{
    qsort(merger->list.items, merger->list.count, merger->kind->item_size, array_compare_keys);
    set_list(config, merger->kind, merger->list);
}

void merge_settle(Arena *arena, Config *config, Diagnostics *diagnostics)
{
    FOR_EACH_KIND(kind)
    {
        EntryList list = get_list(config, kind);
        Merger merger = merger_start(arena, kind, list.count);
        for (uint32_t i = 0; i < list.count; i++) {
            const char *item = entry_at(list, kind, i);
            char *earlier = merger_add(&merger, item);
            if (earlier && config->dialect == DIALECT_XENONRECOMP) {
                report_replaced(kind, item, earlier, false, diagnostics);
            } else if (earlier) {
                report_replaced(kind, earlier, item, false, diagnostics);
                memcpy(earlier, item, kind->item_size);
            }
        }
        merger_finish(&merger, config);
    }
    array_sort_unique(&config->analysis.exception_handlers);
    array_sort_unique(&config->analysis.indirect_calls);
}

static bool holds(const Image *image, uint32_t address)
{
    return !image || image_bytes(image, address, 1);
}

static void check_function_names(Arena *arena, const Config *config, Diagnostics *diagnostics)
{
    Map users = {0};
    for (uint32_t i = 0; i < config->functions.count; i++) {
        const ConfigFunction *function = &config->functions.items[i];
        if (!function->name) {
            continue;
        }
        uint64_t key = map_key_of_string(function->name);
        uint32_t user = map_get(&users, key);
        if (user != MAP_ABSENT) {
            Location other = config->functions.items[user].location;
            diagnose_error(diagnostics, function->location,
                           "another function at %s:%u is named %s too", other.file, other.line,
                           function->name);
        }
        map_put(arena, &users, key, i);
    }
}

void merge_shared(Arena *arena, Config *config, const Image *image, Diagnostics *diagnostics)
{
    const Config *shared = config->shared;
    FOR_EACH_KIND(kind)
    {
        EntryList own = get_list(config, kind), offered = get_list(shared, kind);
        Merger merger = merger_start(arena, kind, own.count + offered.count);
        for (uint32_t i = 0; i < own.count; i++) {
            merger_add(&merger, entry_at(own, kind, i));
        }
        for (uint32_t i = 0; i < offered.count; i++) {
            const char *item = entry_at(offered, kind, i);
            const char *winner =
                holds(image, entry_address(item)) ? merger_add(&merger, item) : NULL;
            if (winner) {
                report_replaced(kind, item, winner, true, diagnostics);
            }
        }
        merger_finish(&merger, config);
    }
    if (!config->setjmp_address && holds(image, shared->setjmp_address)) {
        config->setjmp_address = shared->setjmp_address;
    }
    if (!config->longjmp_address && holds(image, shared->longjmp_address)) {
        config->longjmp_address = shared->longjmp_address;
    }
    config->shared = NULL;
    check_function_names(arena, config, diagnostics);
    hook_check_signatures(arena, config, diagnostics);
}

Config merge_inherit(const Config *shared)
{
    Config config = *shared;
    config.shared = shared;
    FOR_EACH_KIND(kind)
    {
        set_list(&config, kind, (EntryList){0});
    }
    config.setjmp_address = config.longjmp_address = 0;
    /* A full array moves when it is next pushed to. */
    config.mentions.capacity = config.mentions.count;
    config.analysis.exception_handlers.capacity = config.analysis.exception_handlers.count;
    config.analysis.indirect_calls.capacity = config.analysis.indirect_calls.count;
    return config;
}

static void check_placed(const ConfigProject *project, const Image *const *images, const char *what,
                         uint32_t address, Location location, Diagnostics *diagnostics)
{
    for (uint32_t i = 0; i < project->binaries.count; i++) {
        if (holds(images[i], address)) {
            return;
        }
    }
    diagnose_error(diagnostics, location, "the %s at 0x%08X lies in none of the binaries", what,
                   address);
}

void config_check_shared(const ConfigProject *project, const Image *const *images,
                         Diagnostics *diagnostics)
{
    const Config *shared = project->binaries.items[0].shared;
    if (!shared) {
        return;
    }
    FOR_EACH_KIND(kind)
    {
        EntryList list = get_list(shared, kind);
        for (uint32_t i = 0; i < list.count; i++) {
            const char *item = entry_at(list, kind, i);
            check_placed(project, images, kind->what, entry_address(item),
                         entry_location(item, kind), diagnostics);
        }
    }
    const uint32_t routines[] = {shared->setjmp_address, shared->longjmp_address};
    for (size_t i = 0; i < COUNT_OF(routines); i++) {
        if (routines[i]) {
            check_placed(project, images, i ? "longjmp" : "setjmp", routines[i],
                         config_locate_address(shared, routines[i]), diagnostics);
        }
    }
}
