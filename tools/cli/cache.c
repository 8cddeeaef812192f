/* jitprim cache: it reads the entries themselves, so it is right even when the index is not. */
#include "cli.h"

#include "cache/folder.h"
#include "cache/index.h"
#include "cache/tally.h"
#include "cache/upkeep.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A cache that does not exist yet has no folder and no files. */
typedef struct Cache {
    int folder;
    jpi_listing listing;
} Cache;

static int open_cache(const char *dir, jpi_folder_use use, Cache *cache) {
    *cache = (Cache){.folder = -1};
    int folder;
    int error = jpi_folder_open(dir, use, &folder);
    if (error)
        return error == ENOENT ? 0 : error;
    cache->folder = folder;
    return jpi_folder_list(folder, JPI_ENTRY_SUFFIX, &cache->listing);
}

static void close_cache(Cache *cache) {
    if (cache->folder >= 0)
        close(cache->folder);
    free(cache->listing.files);
}

static int with_cache(const Request *request, jpi_folder_use use,
                      int (*action)(const Request *request, const Cache *cache)) {
    Cache cache;
    int error = open_cache(request->dir, use, &cache);
    if (!error && request->dir_is_given && access(request->dir, F_OK) != 0)
        error = errno;
    int status = error ? complain("cannot %s %s: %s", use == JPI_FOLDER_READ ? "read" : "change",
                                  request->dir, jpi_folder_strerror(error))
                       : action(request, &cache);
    close_cache(&cache);
    return status;
}

static Usage usage_of(const Cache *cache) {
    Usage usage = {.entries = cache->listing.count};
    for (size_t k = 0; k < cache->listing.count; k++)
        usage.bytes += cache->listing.files[k].size;
    return usage;
}

int measure_cache(const char *dir, Usage *usage) {
    Cache cache;
    int error = open_cache(dir, JPI_FOLDER_READ, &cache);
    *usage = usage_of(&cache);
    close_cache(&cache);
    return error;
}

SizeText size_text(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024; unit++)
        value /= 1024;
    SizeText size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, value, units[unit]);
    return size;
}

/* A record holds users' text, which must not steer the terminal. */
static void print_text(const char *text, bool one_line, size_t most) {
    size_t k = 0;
    for (; text[k] && (k < most || (text[k] & 0xC0) == 0x80); k++) {
        bool layout = !one_line && (text[k] == '\n' || text[k] == '\t');
        putchar(iscntrl((unsigned char)text[k]) && !layout ? ' ' : text[k]);
    }
    if (text[k])
        fputs("...", stdout);
}

/* Says why a file is no entry, unless it has just been evicted. */
static int read_entry(const Cache *cache, const jpi_file *file, jpi_entry *entry) {
    struct stat status;
    int error = jpi_folder_read_entry(cache->folder, file->key, entry, &status);
    if (error && error != ENOENT)
        complain("%s: %s", jpi_key_name(file->key, JPI_ENTRY_SUFFIX).text,
                 jpi_folder_strerror(error));
    return error;
}

static void print_line(const jpi_entry *entry) {
    enum { SHOWN_BYTES = 48 };
    const jpi_record *record = &entry->record;
    const char *columns[] = {record->target, record->algorithm, record->types, record->op};
    static const int widths[] = {7, 18, 24, 0};
    printf("%.12s %10s", jpi_key_name(entry->key, "").text, size_text(entry->file_size).text);
    for (size_t k = 0; k < JPI_LENGTH(columns); k++) {
        fputs("  ", stdout);
        print_text(columns[k], true, SHOWN_BYTES);
        int padding = widths[k] - (int)strnlen(columns[k], SHOWN_BYTES);
        printf("%*s", padding > 0 ? padding : 0, "");
    }
    putchar('\n');
}

static bool print_row(const jpi_entry *entry, bool first) {
    jpi_row row = jpi_index_row(entry);
    if (!row.json)
        return false;
    printf("%s\n%s", first ? "" : ",", row.json);
    jpi_index_free_row(&row);
    return true;
}

static int list(const Request *request, const Cache *cache) {
    if (request->json)
        putchar('[');
    else if (cache->listing.count)
        printf("%-12s %10s  %-7s  %-18s  %-24s  OPERATOR\n", "KEY", "SIZE", "TARGET", "ALGORITHM",
               "TYPES");
    size_t listed = 0;
    for (size_t k = 0; k < cache->listing.count; k++) {
        jpi_entry entry;
        if (read_entry(cache, &cache->listing.files[k], &entry) != 0)
            continue;
        if (!request->json)
            print_line(&entry);
        bool printed = !request->json || print_row(&entry, listed++ == 0);
        free(entry.image.bytes);
        if (!printed)
            return complain("out of memory");
    }
    if (request->json)
        puts(listed ? "\n]" : "]");
    return EXIT_SUCCESS;
}

static void print_field(const char *name, const char *text) {
    printf("%-10s ", name);
    print_text(text, true, SIZE_MAX);
    putchar('\n');
}

static void print_entry(const char *dir, const jpi_entry *entry) {
    static const char *const formats[] = {
        [JPI_IMAGE_CUBIN] = "cubin", [JPI_IMAGE_PTX] = "PTX", [JPI_IMAGE_HOST] = "shared object"};
    const jpi_record *record = &entry->record;
    print_field("key", jpi_key_name(entry->key, "").text);
    printf("file       %s/" JPI_VERSION_FOLDER "/%s\n", dir,
           jpi_key_name(entry->key, JPI_ENTRY_SUFFIX).text);
    print_field("algorithm", record->algorithm);
    print_field("types", record->types);
    print_field("operator", record->op);
    print_field("target", record->target);
    print_field("compiler", record->compiler);
    printf("compiled   in %.3f s\n", record->compile_seconds);
    printf("image      %s of %zu bytes\n", formats[entry->image.format], entry->image.size);
    printf("checksum   %016" PRIx64 "\n", entry->checksum);
    Resources resources;
    if (read_resources(&entry->image, &resources))
        printf("registers  %u\nstack      %u bytes\n", resources.registers, resources.stack_bytes);
    else
        print_field("registers", "none stated: only a cubin has them");
    putchar('\n');
    print_text(record->source, false, SIZE_MAX);
    putchar('\n');
}

static int show(const Request *request, const Cache *cache) {
    const char *slash = strrchr(request->operand, '/'); /* a path to the file names it too */
    const char *start = slash ? slash + 1 : request->operand;
    const jpi_file *match = NULL;
    for (size_t k = 0; k < cache->listing.count; k++) {
        const jpi_file *file = &cache->listing.files[k];
        if (strncasecmp(jpi_key_name(file->key, JPI_ENTRY_SUFFIX).text, start, strlen(start)) != 0)
            continue;
        if (match)
            return complain("several keys start with '%s'; give more digits", start);
        match = file;
    }
    if (!match)
        return complain("no key in %s starts with '%s'", request->dir, start);
    jpi_entry entry;
    if (read_entry(cache, match, &entry) != 0)
        return EXIT_FAILURE;
    print_entry(request->dir, &entry);
    free(entry.image.bytes);
    return EXIT_SUCCESS;
}

static bool is_indexed(const jpi_index *index, const jpi_entry *entry) {
    const jpi_row *listed = jpi_index_find(index, entry->key);
    jpi_row row = jpi_index_row(entry);
    bool same = listed && row.json && strcmp(listed->json, row.json) == 0;
    jpi_index_free_row(&row);
    return same;
}

/* An index that lags is no damage: a running writer merges only from time to time. */
static int verify(const Request *request, const Cache *cache) {
    if (request->dir_is_given && cache->folder < 0)
        return complain("%s holds no cache", request->dir);
    jpi_index index = jpi_index_read(cache->folder);
    bool index_damaged =
        !index.rows && cache->folder >= 0 && faccessat(cache->folder, JPI_INDEX_NAME, F_OK, 0) == 0;
    size_t sound = 0, damaged = 0, indexed = 0;
    for (size_t k = 0; k < cache->listing.count; k++) {
        jpi_entry entry;
        int error = read_entry(cache, &cache->listing.files[k], &entry);
        if (error) {
            damaged += error != ENOENT;
            continue;
        }
        sound++;
        indexed += is_indexed(&index, &entry);
        free(entry.image.bytes);
    }
    bool current = indexed == sound && indexed == index.count;
    jpi_index_free(&index);
    printf("%s: %zu sound, %zu damaged; the index is %s\n", request->dir, sound, damaged,
           index_damaged ? "damaged"
           : current     ? "current"
                         : "out of date");
    if (damaged || index_damaged || !current)
        puts("'jitprim cache prune' mends it.");
    return damaged || index_damaged ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A mistyped --dir may hold some other program's v1/index.json. */
static bool is_ours(const Cache *cache) {
    return cache->folder >= 0 &&
           (cache->listing.count || faccessat(cache->folder, JPI_TALLY_NAME, F_OK, 0) == 0);
}

static int report_removal(const Request *request, const Cache *before, int error) {
    Usage now;
    if (!error)
        error = measure_cache(request->dir, &now);
    if (error)
        return complain("cannot change %s: %s", request->dir, jpi_folder_strerror(error));
    size_t count = before->listing.count;
    printf("%s: removed %zu, kept %zu (%s)\n", request->dir,
           count > now.entries ? count - now.entries : 0, now.entries, size_text(now.bytes).text);
    return EXIT_SUCCESS;
}

static int prune(const Request *request, const Cache *cache) {
    int error = is_ours(cache) ? jpi_upkeep_merge(cache->folder, request->max_bytes, NULL) : 0;
    return report_removal(request, cache, error);
}

static int remove_files(int folder, const char *suffix) {
    jpi_listing listing;
    int error = jpi_folder_list(folder, suffix, &listing);
    for (size_t k = 0; !error && k < listing.count; k++)
        error = jpi_folder_remove(folder, listing.files[k].key, suffix);
    free(listing.files);
    return error;
}

static int remove_ours(int folder) {
    static const char *const suffixes[] = {JPI_ENTRY_SUFFIX, JPI_TEMPORARY_SUFFIX};
    static const char *const names[] = {JPI_INDEX_NAME, JPI_TALLY_NAME};
    int error = 0;
    for (size_t k = 0; !error && k < JPI_LENGTH(suffixes); k++)
        error = remove_files(folder, suffixes[k]);
    for (size_t k = 0; !error && k < JPI_LENGTH(names); k++)
        error = unlinkat(folder, names[k], 0) == 0 || errno == ENOENT ? 0 : errno;
    return error;
}

static int clear(const Request *request, const Cache *cache) {
    return report_removal(request, cache, is_ours(cache) ? remove_ours(cache->folder) : 0);
}

int cache_path(const Request *request) {
    puts(request->dir);
    return EXIT_SUCCESS;
}

int cache_list(const Request *request) {
    return with_cache(request, JPI_FOLDER_READ, list);
}

int cache_show(const Request *request) {
    return with_cache(request, JPI_FOLDER_READ, show);
}

int cache_verify(const Request *request) {
    return with_cache(request, JPI_FOLDER_READ, verify);
}

int cache_prune(const Request *request) {
    return with_cache(request, JPI_FOLDER_WRITE, prune);
}

int cache_clear(const Request *request) {
    return with_cache(request, JPI_FOLDER_WRITE, clear);
}
