/* The kernel cache on disk. It is never needed for a right answer: whatever goes wrong with it is a
 * miss, and at most one warning. Any number of threads and processes may share a folder. */
#ifndef JPI_CACHE_H
#define JPI_CACHE_H

#include "base/image.h"
#include "base/log.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct jpi_cache jpi_cache;

/* A hash of all the text that was compiled, the options and the target. */
typedef struct jpi_key {
    uint64_t high, low;
} jpi_key;

/* What is kept about an entry. Types, operator and source hold users' text: any bytes but NUL. */
typedef struct jpi_record {
    const char *algorithm; /* "reduce" */
    const char *types;     /* "in: f32, out: f64" */
    const char *op;        /* the text of the call's operator, or "" */
    const char *target;    /* "sm_90", "cpu" */
    const char *compiler;  /* "nvrtc 13.0" */
    const char *source;    /* the generated source, without the files that it includes */
    double compile_seconds;
} jpi_record;

typedef struct jpi_cache_options {
    const char *dir; /* NULL: from the environment */
    bool no_dir;     /* use the read-only folders alone */
    const char *const *read_only_dirs;
    size_t read_only_dir_count; /* 0: from the environment */
    /* `dir` is to be shipped, so a hit in a folder of the environment must not leave a gap in it. */
    bool is_being_filled;
    uint64_t max_bytes;       /* 0: from the environment */
    const jpi_logger *logger; /* outlives the cache */
} jpi_cache_options;

/* Copies the options and touches no file. Fails on a malformed setting, not on a bad folder. */
jp_status jpi_cache_open(const jpi_cache_options *options, jpi_cache **cache);

/* Brings the index up to date and frees the cache. NULL is ignored. */
void jpi_cache_close(jpi_cache *cache);

/* The writable folder, without its version subfolder, or "" when there is none. */
const char *jpi_cache_dir(const jpi_cache *cache);

/* What the one warning was about, or NULL. No other thread may be using the cache. */
const char *jpi_cache_failure(const jpi_cache *cache);

/* Finds an entry whose key, length and checksum hold. Any `compiler` must match too. */
bool jpi_cache_load(jpi_cache *cache, jpi_key key, const char *compiler, jpi_image *image);

/* The same, but only in the read-only folders. */
bool jpi_cache_load_read_only(jpi_cache *cache, jpi_key key, const char *compiler,
                              jpi_image *image);

/* Adds or replaces an entry. */
void jpi_cache_store(jpi_cache *cache, jpi_key key, const jpi_record *record,
                     const jpi_image *image);

#endif
