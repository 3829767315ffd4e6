/* Completion ports: queues of packets, from finished transfers or from other threads. */
#include "../threads/waits.h"
#include "files.h"

/* A port keeps a List of these on the host. Its signal counts those that no wait has claimed. */
typedef struct {
    ListLink link;
    Packet packet;
} Entry;

static Packet take_packet(List *queue)
{
    Entry *entry = LIST_ITEM(queue->first, Entry, link);
    Packet packet = entry->packet;
    list_remove(queue, &entry->link);
    free(entry);
    return packet;
}

static void destroy_port(void *host)
{
    for (ListLink *link = ((List *)host)->first, *next; link; link = next) {
        next = link->next;
        free(LIST_ITEM(link, Entry, link));
    }
    free(host);
}

static Status create_port(Address handle_pointer, uint32_t access, Address attributes)
{
    (void)access;
    Object *port = xl_create_object(OBJECT_PORT);
    port->host = xl_allocated(calloc(1, sizeof(List)));
    port->destroy = destroy_port;
    xl_initialize_header(port->body, TYPE_QUEUE, 0);
    return xl_publish(port, attributes, handle_pointer);
}

void xl_post_packet(Object *port, Packet packet)
{
    Entry *entry = xl_allocated(malloc(sizeof *entry));
    entry->packet = packet;
    xl_lock_objects();
    list_append(port->host, &entry->link);
    xl_set_signal(port->body, load32(port->body + HEADER_SIGNAL) + 1);
    xl_unlock_objects();
}

static Status post(Handle handle, uint32_t key, uint32_t context, uint32_t result,
                   uint32_t information)
{
    Object *port;
    Status status = xl_reference(handle, OBJECT_PORT, &port);
    if (status >= 0) {
        xl_post_packet(port, (Packet){key, context, (Status)result, information});
        xl_dereference(port);
    }
    return status;
}

static Status receive(Handle handle, Address key, Address context, Address status_block,
                      Address timeout)
{
    Object *port;
    Status status = xl_reference(handle, OBJECT_PORT, &port);
    if (status < 0) {
        return status;
    }
    status = xl_wait_for(port->body, timeout);
    if (status == STATUS_SUCCESS) {
        xl_lock_objects();
        Packet packet = take_packet(port->host);
        xl_unlock_objects();
        store_optional(key, packet.key);
        store_optional(context, packet.context);
        xl_report(status_block, packet.status, packet.information);
    }
    xl_dereference(port);
    return status;
}

#define EXPORTS(FUNCTION, PROCEDURE, VARIABLE)     \
    FUNCTION(NtCreateIoCompletion, create_port, 3) \
    FUNCTION(NtSetIoCompletion, post, 5)           \
    FUNCTION(NtRemoveIoCompletion, receive, 5)
KERNEL_FAMILY(port, EXPORTS);
