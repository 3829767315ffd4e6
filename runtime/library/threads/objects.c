#include "objects.h"

#include "guest_threads.h"

enum { OBJECT_LIMIT = 0x10000, BODY_SIZE = 0x200, HANDLE_LIMIT = 0x10000 };
#define FIRST_HANDLE 0xF8000004U
#define CURRENT_THREAD_HANDLE 0xFFFFFFFEU

static HostLock lock = HOST_LOCK_INITIALIZER;

static struct {
    Object all[OBJECT_LIMIT];
    uint32_t count;
    List live[OBJECT_KIND_COUNT], free;
    NameTable named;
    Address bodies;
} objects;

static struct {
    Object *all[HANDLE_LIMIT];
    uint32_t count;
    uint32_t free[HANDLE_LIMIT], free_count;
} handles;

void xl_lock_objects(void)
{
    xl_lock(&lock);
}

void xl_unlock_objects(void)
{
    xl_unlock(&lock);
}

void xl_sleep_unlocked(HostAlarm *alarm, uint64_t deadline)
{
    xl_sleep(alarm, &lock, deadline);
}

void xl_initialize_header(Address header, DispatcherType type, uint32_t signal)
{
    store32(header + HEADER_TYPE, (uint32_t)type << 24);
    store32(header + HEADER_SIGNAL, signal);
    store32(header + HEADER_WAIT_LIST, header + HEADER_WAIT_LIST);
    store32(header + HEADER_WAIT_LIST + 4, header + HEADER_WAIT_LIST);
}

Object *xl_create_object(ObjectKind kind)
{
    xl_lock_objects();
    if (!objects.bodies) {
        objects.bodies = xenolith_allocate(OBJECT_LIMIT * BODY_SIZE);
    }
    Object *object;
    if (objects.free.last) {
        object = LIST_ITEM(objects.free.last, Object, link);
        list_remove(&objects.free, &object->link);
    } else if (objects.count < OBJECT_LIMIT) {
        object = &objects.all[objects.count++];
    } else {
        xl_refuse("the guest has %d kernel objects, which is the limit", OBJECT_LIMIT);
    }
    Address body = objects.bodies + (uint32_t)(object - objects.all) * BODY_SIZE;
    *object = (Object){.kind = kind, .body = body, .references = 1};
    list_append(&objects.live[kind], &object->link);
    memset(host_pointer(body), 0, BODY_SIZE);
    xl_unlock_objects();
    return object;
}

static void destroy(Object *object)
{
    if (object->name.text) {
        xl_remove_name(&objects.named, &object->name);
        free(object->name.text);
    }
    list_remove(&objects.live[object->kind], &object->link);
    if (object->destroy) {
        object->destroy(object->host);
    }
    list_append(&objects.free, &object->link);
}

void xl_dereference(Object *object)
{
    xl_lock_objects();
    if (--object->references == 0) {
        destroy(object);
    }
    xl_unlock_objects();
}

Object *xl_next_object(const Object *previous, ObjectKind kind)
{
    ListLink *link = previous ? previous->link.next : objects.live[kind].first;
    return link ? LIST_ITEM(link, Object, link) : NULL;
}

Object *xl_object_at(Address body)
{
    xl_lock_objects();
    uint32_t index = (body - objects.bodies) / BODY_SIZE;
    Object *object = index < objects.count ? &objects.all[index] : NULL;
    bool alive = object && object->references && object->body == body;
    xl_unlock_objects();
    return alive ? object : NULL;
}

Handle xl_create_handle(Object *object)
{
    xl_lock_objects();
    if (!handles.free_count && handles.count == HANDLE_LIMIT) {
        xl_refuse("the guest has %d open handles, which is the limit", HANDLE_LIMIT);
    }
    uint32_t index = handles.free_count ? handles.free[--handles.free_count] : handles.count++;
    handles.all[index] = object;
    object->references++;
    xl_unlock_objects();
    return FIRST_HANDLE + 4 * index;
}

/* Null unless the handle is open. Needs the lock. */
static Object **handle_slot(Handle handle)
{
    uint32_t index = (handle - FIRST_HANDLE) / 4;
    return index < handles.count && handles.all[index] ? &handles.all[index] : NULL;
}

Status xl_reference(Handle handle, ObjectKind kind, Object **object)
{
    Status status = STATUS_SUCCESS;
    xl_lock_objects();
    Object **slot =
        handle == CURRENT_THREAD_HANDLE ? &xl_current_thread()->object : handle_slot(handle);
    if (!slot) {
        status = STATUS_INVALID_HANDLE;
    } else if (kind != OBJECT_ANY && (*slot)->kind != kind) {
        status = STATUS_OBJECT_TYPE_MISMATCH;
    } else {
        *object = *slot;
        (*slot)->references++;
    }
    xl_unlock_objects();
    return status;
}

Status xl_apply_to_handle(Handle handle, ObjectKind kind, uint32_t (*operation)(Address body),
                          Address result)
{
    Object *object;
    Status status = xl_reference(handle, kind, &object);
    if (status >= 0) {
        store_optional(result, operation(object->body));
        xl_dereference(object);
    }
    return status;
}

/* The object that has the name: `object`, unless another had it already. Takes over `name`. */
static Object *claim_name(Object *object, char *name)
{
    Name *other = xl_next_name(&objects.named, name, NULL);
    if (other) {
        free(name);
        return LIST_ITEM(other, Object, name);
    }
    object->name.text = name;
    xl_add_name(&objects.named, &object->name);
    return object;
}

Status xl_publish(Object *object, Address attributes, Address handle_pointer)
{
    Address name = attributes ? load32(attributes + ATTRIBUTES_NAME) : 0;
    xl_lock_objects();
    Object *holder =
        name && load16(name + STRING_LENGTH) ? claim_name(object, xl_copy_string(name)) : object;
    Status status = STATUS_OBJECT_TYPE_MISMATCH;
    if (holder->kind == object->kind) {
        store32(handle_pointer, xl_create_handle(holder));
        status = holder == object ? STATUS_SUCCESS : STATUS_OBJECT_NAME_EXISTS;
    }
    xl_dereference(object);
    xl_unlock_objects();
    return status;
}

static Status close_handle(Handle handle)
{
    xl_lock_objects();
    Object **slot = handle_slot(handle);
    if (slot) {
        xl_dereference(*slot);
        *slot = NULL;
        handles.free[handles.free_count++] = (uint32_t)(slot - handles.all);
    }
    xl_unlock_objects();
    return slot ? STATUS_SUCCESS : STATUS_INVALID_HANDLE;
}

static Status duplicate_handle(Handle handle, Address copy, uint32_t options)
{
    enum { DUPLICATE_CLOSE_SOURCE = 1 };
    Object *object;
    Status status = xl_reference(handle, OBJECT_ANY, &object);
    if (status < 0) {
        return status;
    }
    if (copy) {
        store32(copy, xl_create_handle(object));
    }
    if (options & DUPLICATE_CLOSE_SOURCE) {
        close_handle(handle);
    }
    xl_dereference(object);
    return STATUS_SUCCESS;
}

/* Guests only pass an object type back to the kernel, so it holds just the kind. */
static Address create_type(ObjectKind kind)
{
    Address type = xenolith_allocate(4);
    store32(type, kind);
    return type;
}

#define DEFINE_TYPE(function, kind) \
    static Address function(void)   \
    {                               \
        return create_type(kind);   \
    }
DEFINE_TYPE(event_type, OBJECT_EVENT)
DEFINE_TYPE(semaphore_type, OBJECT_SEMAPHORE)
DEFINE_TYPE(mutant_type, OBJECT_MUTANT)
DEFINE_TYPE(timer_type, OBJECT_TIMER)
DEFINE_TYPE(thread_type, OBJECT_THREAD)
DEFINE_TYPE(file_type, OBJECT_FILE)

static Status reference_by_handle(Handle handle, Address type, Address body_pointer)
{
    Object *object;
    Status status = xl_reference(handle, type ? (ObjectKind)load32(type) : OBJECT_ANY, &object);
    store32(body_pointer, status < 0 ? 0 : object->body);
    return status;
}

static Object *required_object(Address body)
{
    Object *object = xl_object_at(body);
    if (!object) {
        xl_refuse("0x%08X is not a kernel object", body);
    }
    return object;
}

static void reference_body(Address body)
{
    xl_lock_objects();
    required_object(body)->references++;
    xl_unlock_objects();
}

static void dereference_body(Address body)
{
    xl_dereference(required_object(body));
}

static Status open_by_pointer(Address body, Address handle_pointer)
{
    store32(handle_pointer, xl_create_handle(required_object(body)));
    return STATUS_SUCCESS;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)                  \
    FUNCTION(NtClose, close_handle, 1)                          \
    FUNCTION(NtDuplicateObject, duplicate_handle, 3)            \
    FUNCTION(ObReferenceObjectByHandle, reference_by_handle, 3) \
    PROCEDURE(ObReferenceObject, reference_body, 1)             \
    PROCEDURE(ObDereferenceObject, dereference_body, 1)         \
    FUNCTION(ObOpenObjectByPointer, open_by_pointer, 2)         \
    VARIABLE(ExEventObjectType, event_type)                     \
    VARIABLE(ExSemaphoreObjectType, semaphore_type)             \
    VARIABLE(ExMutantObjectType, mutant_type)                   \
    VARIABLE(ExTimerObjectType, timer_type)                     \
    VARIABLE(ExThreadObjectType, thread_type)                   \
    VARIABLE(IoFileObjectType, file_type)
KERNEL_FAMILY(object, EXPORTS);
