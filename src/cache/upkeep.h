/* Keeping a writable folder in order: merging its entries into the index, and holding it under its
 * cap. A merge reads the folder itself, so it also heals whatever dead writers and damage left.
 * Functions that return int give 0 or an errno value. */
#ifndef JPI_UPKEEP_H
#define JPI_UPKEEP_H

#include "cache/entry.h"

/* Writes an entry, and merges when a batch is full or the cap is passed. Batches grow with the
 * folder, which keeps the mean cost of a store flat. */
int jpi_upkeep_store(int folder, const jpi_entry *entry, uint64_t max_bytes);

/* Merges if that is needed and no one else is at it. A current index costs a few system calls. */
int jpi_upkeep_check(int folder, uint64_t max_bytes);

/* What one writer has stored. */
typedef struct jpi_new_keys {
    size_t count; /* may pass the number that are kept */
    jpi_key keys[64];
} jpi_new_keys;

/* Merges now, after a short wait for the lock. If `keys` are all that is new, it looks at no other
 * entry; with NULL, it checks every one. */
int jpi_upkeep_merge(int folder, uint64_t max_bytes, const jpi_new_keys *keys);

/* Whether the entry, with its share of the index, could stay under the cap. */
bool jpi_upkeep_fits(const jpi_entry *entry, uint64_t max_bytes);

#endif
