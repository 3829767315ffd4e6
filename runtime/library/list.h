/* A doubly linked list whose links lie in its items. A zeroed one is empty. */
#pragma once
#include <stddef.h>

typedef struct ListLink {
    struct ListLink *previous, *next;
} ListLink;

typedef struct {
    ListLink *first, *last;
} List;

static inline void *list_item_at(void *link, size_t offset)
{
    return (char *)link - offset;
}

/* The item that has `link` as its `member`. */
#define LIST_ITEM(link, Type, member) ((Type *)list_item_at(link, offsetof(Type, member)))

static inline void list_append(List *list, ListLink *link)
{
    *link = (ListLink){list->last, NULL};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
}

static inline void list_remove(List *list, const ListLink *link)
{
    *(link->previous ? &link->previous->next : &list->first) = link->next;
    *(link->next ? &link->next->previous : &list->last) = link->previous;
}
