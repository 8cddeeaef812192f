#include "base/list.h"

#include <stdlib.h>
#include <string.h>

jp_status jpi_append(jpi_list *list, const void *item, size_t size) {
    if (!(list->count & (list->count - 1))) { /* full at each power of two */
        void *grown = realloc(list->items, (list->count ? 2 * list->count : 1) * size);
        if (!grown)
            return jpi_no_memory();
        list->items = grown;
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
    return JP_OK;
}

jp_status jpi_own(jpi_list *owned, void *memory) {
    jp_status status = memory ? jpi_append(owned, &memory, sizeof memory) : jpi_no_memory();
    if (status)
        free(memory);
    return status;
}

void jpi_free_owned(jpi_list *owned) {
    for (size_t k = 0; k < owned->count; k++)
        free(((void **)owned->items)[k]);
    free(owned->items);
    *owned = (jpi_list){NULL};
}
