/* A growing array of items that the holder knows the type of. Free `items` when done. */
#ifndef JPI_LIST_H
#define JPI_LIST_H

#include "base/error.h"

typedef struct jpi_list {
    void *items;
    size_t count;
} jpi_list;

/* Copies the item to the end, which may move all the others. */
jp_status jpi_append(jpi_list *list, const void *item, size_t size);

/* Hands `memory`, from malloc, to a list of pointers. It fails on NULL, and frees what it cannot keep. */
jp_status jpi_own(jpi_list *owned, void *memory);

/* Frees such a list, with all that it was handed. */
void jpi_free_owned(jpi_list *owned);

#endif
