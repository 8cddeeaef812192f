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

static jpi_index read_index(int folder) {
    char *text;
    struct stat status;
    if (jpi_folder_read(folder, JPI_INDEX_NAME, JPI_MAX_INDEX_BYTES, &text, &status) != 0)
        return (jpi_index){0};
    jpi_index index = jpi_index_parse(text, (size_t)status.st_size);
    free(text);
    return index;
}

static int write_index(int folder, const jpi_index *index) {
    size_t size;
    char *text = jpi_index_print(index, &size);
    int error = text ? jpi_folder_write(folder, JPI_INDEX_NAME, text, size) : ENOMEM;
    free(text);
    return error;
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

    jpi_index old = reuse_rows ? read_index(folder) : (jpi_index){0};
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
        error = write_index(folder, &index);
    jpi_index_free(&index);
    free(listing.files);
    return error;
}

/* The lock only saves work, and a stopped process may hold it for ever, so merges can overlap. One
 * that finds that another has finished meanwhile may have replaced a newer index, and goes again.
 */
static int merge(int folder, int tally_file, uint64_t max_bytes, bool rebuild) {
    for (int tries = 3; tries > 0; tries--) {
        jpi_tally before = jpi_tally_read(tally_file), merged;
        bool untouched = before.stamp == stamp_index(folder);
        int error = index_folder(folder, untouched && !rebuild, max_bytes, &merged);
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

int jpi_upkeep_stored(int folder, const jpi_entry *entry, uint64_t max_bytes) {
    int file;
    int error = jpi_tally_open(folder, &file);
    if (error)
        return error;
    jpi_tally_add(file, entry_cost(entry));
    jpi_tally tally = jpi_tally_read(file);
    bool urgent = tally.bytes > max_bytes || tally.unmerged >= JPI_MAX_UNMERGED;
    bool due = !tally.stamp || tally.unmerged >= MIN_BATCH + tally.merged / 4;
    if ((urgent || due) && (jpi_tally_lock(file, 0) || urgent))
        error = merge(folder, file, max_bytes, false);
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
        error = merge(folder, file, max_bytes, false);
    jpi_tally_close(file);
    return error;
}

int jpi_upkeep_merge(int folder, uint64_t max_bytes, bool rebuild) {
    int file;
    int error = jpi_tally_open(folder, &file);
    if (error)
        return error;
    jpi_tally_lock(file, LOCK_MILLISECONDS);
    error = merge(folder, file, max_bytes, rebuild);
    jpi_tally_close(file);
    return error;
}
