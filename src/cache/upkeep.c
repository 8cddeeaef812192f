#include "cache/upkeep.h"

#include "cache/folder.h"
#include "cache/index.h"
#include "cache/tally.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    LOCK_MILLISECONDS = 250,
    MIN_BATCH = 16,
    FEW_ENTRIES = 64,        /* to look at this many costs no more than a few stores */
    ABANDONED_SECONDS = 600, /* a temporary file this old has lost its writer */
    FIXED_BYTES = 128        /* the index's brackets and the tally's first line */
};

/* What an entry adds to the folder: its file, its row and its line in the tally. */
static uint64_t cost_of(const jpi_row *row) {
    return row->json ? row->file_size + strlen(row->json) + 2 + JPI_TALLY_LINE_BYTES : 0;
}

/* Changes whenever anything writes to the index. Never 0. */
static uint64_t stamp_index(int folder) {
    struct stat status = {0};
    fstatat(folder, JPI_INDEX_NAME, &status, 0);
    uint64_t marks[] = {status.st_ino, (uint64_t)status.st_size, (uint64_t)status.st_ctim.tv_sec,
                        (uint64_t)status.st_ctim.tv_nsec};
    return XXH3_64bits(marks, sizeof marks) | 1;
}

/* Takes the row from `old` if the file has not changed since, and otherwise reads the file. One
 * that is damaged or gone gets no row. */
static int make_row(int folder, const jpi_file *file, jpi_index *old, jpi_row *row) {
    jpi_row *known = jpi_index_find(old, file->key);
    if (known && known->file_size == file->size && file->changed < old->updated - 1) {
        *row = *known;
        known->json = NULL;
        return 0;
    }
    jpi_entry entry;
    struct stat status;
    int error = jpi_folder_read_entry(folder, file->key, &entry, &status);
    if (error == JPI_DAMAGED || error == EACCES)
        return jpi_folder_remove(folder, file->key, JPI_ENTRY_SUFFIX);
    if (error) /* on a network file system, ESTALE is a file that another machine removed */
        return error == ENOENT || error == ESTALE ? 0 : error;
    *row = jpi_index_row(&entry);
    free(entry.image.bytes);
    return row->json ? 0 : ENOMEM;
}

static int by_use(const void *left, const void *right, void *files) {
    struct timespec a = ((const jpi_file *)files)[*(const size_t *)left].used;
    struct timespec b = ((const jpi_file *)files)[*(const size_t *)right].used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? -1 : 1;
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

/* Goes a tenth below the cap, so that a full cache does not merge on every store. The newest entry
 * stays if it fits at all. The rows of `index` match the files of `listing` one to one. */
static int evict(int folder, const jpi_listing *listing, jpi_index *index, uint64_t max_bytes,
                 jpi_tally *tally) {
    size_t *order = calloc(index->count + 1, sizeof *order);
    if (!order)
        return ENOMEM;
    for (size_t k = 0; k < index->count; k++)
        order[k] = k;
    qsort_r(order, index->count, sizeof *order, by_use, listing->files);
    for (size_t k = 0; k < index->count; k++) {
        if (tally->bytes <= (tally->merged > 1 ? max_bytes - max_bytes / 10 : max_bytes))
            break;
        jpi_row *row = &index->rows[order[k]];
        if (row->json && jpi_folder_remove(folder, row->key, JPI_ENTRY_SUFFIX) == 0) {
            tally->bytes -= cost_of(row);
            tally->merged--;
            jpi_index_free_row(row);
        }
    }
    free(order);
    return 0;
}

static void remove_abandoned(int folder, time_t now) {
    jpi_listing listing;
    jpi_folder_list(folder, JPI_TEMPORARY_SUFFIX, &listing);
    for (size_t k = 0; k < listing.count; k++)
        if (listing.files[k].used.tv_sec < now - ABANDONED_SECONDS)
            jpi_folder_remove(folder, listing.files[k].key, JPI_TEMPORARY_SUFFIX);
    free(listing.files);
}

/* Writes the index of what the folder holds once it is under the cap, and sums that in `tally`. */
static int index_folder(int folder, bool reuse_rows, uint64_t max_bytes, jpi_tally *tally) {
    jpi_index index = {.updated = time(NULL)};
    remove_abandoned(folder, index.updated);
    jpi_listing listing;
    int error = jpi_folder_list(folder, JPI_ENTRY_SUFFIX, &listing);
    if (error)
        return error;
    index.rows = calloc(listing.count + 1, sizeof *index.rows);
    error = index.rows ? 0 : ENOMEM;

    jpi_index old = reuse_rows ? jpi_index_read(folder) : (jpi_index){0};
    *tally = (jpi_tally){.bytes = FIXED_BYTES};
    while (!error && index.count < listing.count) {
        jpi_row *row = &index.rows[index.count];
        error = make_row(folder, &listing.files[index.count++], &old, row);
        tally->bytes += cost_of(row);
        tally->merged += row->json != NULL;
    }
    jpi_index_free(&old);

    if (!error && tally->bytes > max_bytes)
        error = evict(folder, &listing, &index, max_bytes, tally);
    if (!error)
        error = jpi_index_write(folder, &index);
    jpi_index_free(&index);
    free(listing.files);
    return error;
}

static int by_key(const void *a, const void *b) {
    return jpi_key_compare(*(const jpi_key *)a, *(const jpi_key *)b);
}

/* `keys` may repeat. */
static int read_rows(int folder, jpi_new_keys keys, jpi_index *index) {
    qsort(keys.keys, keys.count, sizeof *keys.keys, by_key);
    for (size_t k = 0; k < keys.count; k++) {
        if (k > 0 && by_key(&keys.keys[k - 1], &keys.keys[k]) == 0)
            continue;
        jpi_row *row = &index->rows[index->count];
        int error = make_row(folder, &(jpi_file){keys.keys[k]}, &(jpi_index){0}, row);
        if (error)
            return error;
        index->count += row->json != NULL;
    }
    return 0;
}

/* Adds rows to the index as it is, without a look at the other entries. */
static int extend_index(int folder, const jpi_new_keys *keys) {
    jpi_index added = {.rows = calloc(keys->count, sizeof *added.rows)};
    char *text = NULL;
    struct stat status;
    int error = added.rows ? read_rows(folder, *keys, &added) : ENOMEM;
    if (!error)
        error = jpi_folder_read(folder, JPI_INDEX_NAME, JPI_MAX_INDEX_BYTES, &text, &status);
    if (!error) {
        size_t size = (size_t)status.st_size;
        char *longer = jpi_index_insert(text, &size, &added);
        error = longer ? jpi_folder_write(folder, JPI_INDEX_NAME, longer, size) : ENOMEM;
        free(longer);
    }
    free(text);
    jpi_index_free(&added);
    return error;
}

/* Whether these keys are all that a large index lacks, with no need to evict. */
static bool lacks_only(const jpi_new_keys *keys, jpi_tally tally, uint64_t max_bytes) {
    return keys && keys->count == tally.unmerged && keys->count <= JPI_LENGTH(keys->keys) &&
           tally.merged > FEW_ENTRIES && tally.bytes <= max_bytes;
}

/* The lock only saves work, and a stopped process may hold it for ever, so merges can overlap. One
 * that finds that another has finished meanwhile may have replaced a newer index, and goes again.
 */
static int merge(int folder, int tally_file, uint64_t max_bytes, bool rebuild,
                 const jpi_new_keys *keys) {
    for (int tries = 3; tries > 0; tries--, keys = NULL) {
        jpi_tally before = jpi_tally_read(tally_file);
        jpi_tally merged = {.bytes = before.bytes, .merged = before.merged + before.unmerged};
        bool trusted = !rebuild && before.stamp == stamp_index(folder);
        int error = trusted && lacks_only(keys, before, max_bytes)
                        ? extend_index(folder, keys)
                        : index_folder(folder, trusted, max_bytes, &merged);
        if (error)
            return error;
        merged.stamp = stamp_index(folder);

        jpi_tally after = jpi_tally_read(tally_file);
        bool alone = after.stamp == before.stamp;
        if (alone && after.unmerged > before.unmerged) {
            merged.unmerged = after.unmerged - before.unmerged;
            merged.bytes += after.bytes - before.bytes;
        }
        jpi_tally_reset(tally_file, merged);
        if (alone)
            break;
    }
    return 0;
}

static uint64_t entry_cost(const jpi_entry *entry) {
    jpi_row row = jpi_index_row(entry);
    uint64_t cost = row.json ? cost_of(&row) : entry->file_size;
    jpi_index_free_row(&row);
    return cost;
}

bool jpi_upkeep_fits(const jpi_entry *entry, uint64_t max_bytes) {
    return entry->file_size <= JPI_MAX_ENTRY_BYTES && entry_cost(entry) + FIXED_BYTES <= max_bytes;
}

static int merge_if_due(int folder, int tally_file, uint64_t max_bytes) {
    jpi_tally tally = jpi_tally_read(tally_file);
    bool urgent = tally.bytes > max_bytes || tally.unmerged >= JPI_MAX_UNMERGED;
    bool due = !tally.stamp || tally.unmerged >= MIN_BATCH + tally.merged / 4;
    if ((urgent || due) && (jpi_tally_lock(tally_file, 0) || urgent))
        return merge(folder, tally_file, max_bytes, false, NULL);
    return 0;
}

/* The entry is counted before it appears, in case its writer dies in between. */
int jpi_upkeep_store(int folder, const jpi_entry *entry, uint64_t max_bytes) {
    int file;
    int tally_error = jpi_tally_open(folder, &file);
    if (!tally_error)
        jpi_tally_add(file, entry_cost(entry));
    int error = jpi_folder_write(folder, jpi_key_name(entry->key, JPI_ENTRY_SUFFIX).text,
                                 entry->image.bytes, entry->file_size);
    if (tally_error)
        return error ? error : tally_error;
    if (!error)
        error = merge_if_due(folder, file, max_bytes);
    jpi_tally_close(file);
    return error;
}

int jpi_upkeep_check(int folder, uint64_t max_bytes) {
    int file;
    int error = jpi_tally_open(folder, &file);
    if (error)
        return error;
    jpi_tally tally = jpi_tally_read(file);
    bool current = !tally.unmerged && tally.stamp == stamp_index(folder);
    if ((!current || tally.bytes > max_bytes) && jpi_tally_lock(file, 0))
        error = merge(folder, file, max_bytes, false, NULL);
    jpi_tally_close(file);
    return error;
}

int jpi_upkeep_merge(int folder, uint64_t max_bytes, const jpi_new_keys *keys) {
    int file;
    int error = jpi_tally_open(folder, &file);
    if (error)
        return error;
    jpi_tally_lock(file, LOCK_MILLISECONDS);
    error = merge(folder, file, max_bytes, !keys, keys);
    jpi_tally_close(file);
    return error;
}
