#include "cache/cache.h"

#include "cache/folder.h"
#include "cache/settings.h"
#include "cache/upkeep.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

struct jpi_cache {
    LIST_ENTRY(jpi_cache) link;
    char *dir;  /* NULL if none is wanted, "" if none can be named */
    char *home; /* holds `dir`, and is not ours to create; or NULL */
    uint64_t max_bytes;
    const jpi_logger *logger;
    jpi_new_keys stored; /* in `dir`; under the lock of the list */
    atomic_bool hit;
    atomic_bool warned;
    char failure[PATH_MAX + 256];
    size_t read_only_count;
    char *read_only_dirs[JPI_MAX_DIRS];
};

static void warn(jpi_cache *cache, const char *what, const char *dir, const char *why) {
    if (atomic_exchange(&cache->warned, true))
        return;
    snprintf(cache->failure, sizeof cache->failure, "cannot %s the kernel cache%s%s: %s", what,
             *dir ? " in " : "", dir, why);
    jpi_log(cache->logger, JP_LOG_WARNING,
            "%s. Results are the same, but kernels will be compiled again; JITPRIM_CACHE_DIR names "
            "another folder",
            cache->failure);
}

const char *jpi_cache_failure(const jpi_cache *cache) {
    return cache->warned ? cache->failure : NULL;
}

/* Brings the index up to date. It logs nothing, since at exit the callback may be gone. */
static void flush(jpi_cache *cache) {
    jpi_new_keys stored = cache->stored;
    cache->stored.count = 0;
    bool hit = atomic_exchange(&cache->hit, false);
    int folder;
    if (!(stored.count || hit) || jpi_folder_open(cache->dir, JPI_FOLDER_WRITE, &folder) != 0)
        return;
    if (stored.count)
        jpi_upkeep_merge(folder, cache->max_bytes, &stored);
    else
        jpi_upkeep_check(folder, cache->max_bytes);
    close(folder);
}

/* Open caches are listed so that a program that never destroys its context leaves a right index. */
static LIST_HEAD(, jpi_cache) open_caches;
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_list(void) {
    pthread_mutex_lock(&open_lock);
}

static void unlock_list(void) {
    pthread_mutex_unlock(&open_lock);
}

/* What the parent did is the parent's to merge. */
static void unlock_list_in_child(void) {
    for (jpi_cache *cache = LIST_FIRST(&open_caches); cache; cache = LIST_NEXT(cache, link)) {
        cache->stored.count = 0;
        cache->hit = false;
    }
    unlock_list();
}

__attribute__((constructor)) static void guard_forks(void) {
    pthread_atfork(lock_list, unlock_list, unlock_list_in_child);
}

__attribute__((destructor)) static void flush_at_exit(void) {
    lock_list();
    for (jpi_cache *cache = LIST_FIRST(&open_caches); cache; cache = LIST_NEXT(cache, link))
        flush(cache);
    unlock_list();
}

static void free_cache(jpi_cache *cache) {
    for (size_t k = 0; k < cache->read_only_count; k++)
        free(cache->read_only_dirs[k]);
    free(cache->dir);
    free(cache->home);
    free(cache);
}

static jp_status copy_options(jpi_cache *cache, const jpi_cache_options *options) {
    cache->logger = options->logger;
    JPI_TRY(jpi_settings_max_bytes(options->max_bytes, &cache->max_bytes));
    if (!options->no_dir && cache->max_bytes)
        JPI_TRY(jpi_settings_dir(options->dir, &cache->dir, &cache->home));
    if (!options->read_only_dir_count && !options->is_being_filled)
        return jpi_settings_dirs("JITPRIM_READ_ONLY_CACHE_DIRS", cache->read_only_dirs,
                                 &cache->read_only_count);
    for (size_t k = 0; k < options->read_only_dir_count; k++) {
        const char *dir = options->read_only_dirs[k];
        JPI_TRY(jpi_settings_path(dir, &cache->read_only_dirs[cache->read_only_count++]));
    }
    return JP_OK;
}

jp_status jpi_cache_open(const jpi_cache_options *options, jpi_cache **cache) {
    *cache = NULL;
    size_t count = options->read_only_dir_count;
    if (count > JPI_MAX_DIRS)
        return jpi_fail(JP_ERROR_LIMIT, "options.read_only_cache_dir_count is %zu; the limit is %d",
                        count, JPI_MAX_DIRS);
    jpi_cache *made = calloc(1, sizeof *made);
    if (!made)
        return jpi_no_memory();
    jp_status status = copy_options(made, options);
    if (status != JP_OK) {
        free_cache(made);
        return status;
    }
    lock_list();
    LIST_INSERT_HEAD(&open_caches, made, link);
    unlock_list();
    *cache = made;
    return JP_OK;
}

void jpi_cache_close(jpi_cache *cache) {
    if (!cache)
        return;
    lock_list();
    LIST_REMOVE(cache, link);
    unlock_list();
    flush(cache);
    free_cache(cache);
}

const char *jpi_cache_dir(const jpi_cache *cache) {
    return cache->dir ? cache->dir : "";
}

/* An entry is code that will run in this process, and anyone can compute a checksum, so who could
 * have written the file matters. A read-only folder is part of the application: it may belong to
 * whoever installed that, as long as it is not open to all. */
static bool is_safe(int folder, const struct stat *file, bool read_only) {
    if (file->st_mode & (read_only ? S_IWOTH : S_IWOTH | S_IWGRP))
        return false;
    if (file->st_uid == geteuid() || file->st_uid == 0)
        return true;
    struct stat status;
    return read_only && fstat(folder, &status) == 0 && !(status.st_mode & S_IWOTH);
}

static int load_from(int folder, bool read_only, jpi_key key, const char *compiler,
                     jpi_image *image) {
    jpi_entry entry;
    struct stat status;
    int error = jpi_folder_read_entry(folder, key, &entry, &status);
    if (error)
        return error;
    if (!is_safe(folder, &status, read_only))
        error = JPI_UNSAFE;
    else if (compiler && strcmp(compiler, entry.record.compiler) != 0)
        error = ENOENT;
    if (error) {
        free(entry.image.bytes);
        return error;
    }
    if (!read_only)
        utimensat(folder, jpi_key_name(key, JPI_ENTRY_SUFFIX).text, NULL, AT_SYMLINK_NOFOLLOW);
    *image = entry.image;
    return 0;
}

static bool search(jpi_cache *cache, const char *dir, bool read_only, jpi_key key,
                   const char *compiler, jpi_image *image) {
    int folder;
    int error = jpi_folder_open(dir, JPI_FOLDER_READ, &folder);
    if (!error) {
        error = load_from(folder, read_only, key, compiler, image);
        close(folder);
    }
    /* The store that follows a miss mends the writable folder, or warns. Nothing mends the rest. */
    if (error == JPI_UNSAFE || (read_only && error && error != ENOENT))
        warn(cache, "use an entry of", dir, jpi_folder_strerror(error));
    return !error;
}

bool jpi_cache_load_read_only(jpi_cache *cache, jpi_key key, const char *compiler,
                              jpi_image *image) {
    for (size_t k = 0; k < cache->read_only_count; k++)
        if (search(cache, cache->read_only_dirs[k], true, key, compiler, image))
            return true;
    return false;
}

/* The writable folder comes first: it holds the replacement of a shipped entry that was refused. */
bool jpi_cache_load(jpi_cache *cache, jpi_key key, const char *compiler, jpi_image *image) {
    if (*jpi_cache_dir(cache) && search(cache, cache->dir, false, key, compiler, image)) {
        cache->hit = true;
        return true;
    }
    return jpi_cache_load_read_only(cache, key, compiler, image);
}

static void note_stored(jpi_cache *cache, jpi_key key) {
    lock_list();
    size_t k = cache->stored.count++;
    if (k < JPI_LENGTH(cache->stored.keys))
        cache->stored.keys[k] = key;
    unlock_list();
}

static int write_entry(jpi_cache *cache, const jpi_entry *entry) {
    if (cache->home && access(cache->home, F_OK) != 0)
        return errno;
    int folder;
    int error = jpi_folder_open(cache->dir, JPI_FOLDER_CREATE, &folder);
    if (error)
        return error;
    error = jpi_upkeep_store(folder, entry, cache->max_bytes);
    note_stored(cache, entry->key);
    close(folder);
    return error;
}

void jpi_cache_store(jpi_cache *cache, jpi_key key, const jpi_record *record,
                     const jpi_image *image) {
    if (!cache->dir)
        return;
    const char *why = NULL;
    jpi_entry entry = {0};
    if (!*cache->dir) {
        why = "HOME is not set";
    } else if (!jpi_entry_encode(key, record, image, &entry)) {
        why = "out of host memory";
    } else {
        if (jpi_upkeep_fits(&entry, cache->max_bytes)) {
            int error = write_entry(cache, &entry);
            why = error ? jpi_folder_strerror(error) : NULL;
        } else {
            why = "a kernel is larger than the cap (JITPRIM_CACHE_MAX_BYTES) or than 256 MiB";
        }
        free(entry.image.bytes);
    }
    if (why)
        warn(cache, "write", cache->dir, why);
}
