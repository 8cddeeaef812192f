/* Folders, files and child processes for the cache's tests. All are released when the scope ends.
 */
#ifndef CACHE_HARNESS_H
#define CACHE_HARNESS_H

#include "support/test.h"

#include <cJSON.h>
#include <glob.h>
#include <sys/types.h>

#define EXPECT_TEXT(text, part) expect_text(HERE, text, part)
void expect_text(Place place, const char *text, const char *part);

double seconds_now(void);
void sleep_milliseconds(int milliseconds);

/* Sets a variable, or with NULL unsets it, for this process and its children. */
void set_variable(const char *name, const char *value);

char *new_folder(void);
bool exists(const char *path);

typedef struct Bytes {
    char *data; /* followed by a NUL */
    size_t size;
} Bytes;

Bytes read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);
void write_text(const char *path, const char *text);

/* The files in the version subfolder of `cache` that match a pattern. */
const glob_t *files_in(const char *cache, const char *pattern);
const glob_t *entries_in(const char *cache);
char *index_path(const char *cache);

/* Of all its files. */
uint64_t bytes_in(const char *cache);

/* Fails unless the text is strict UTF-8 and one JSON value. */
const cJSON *parse_json(Bytes text);
const char *text_of(const cJSON *object, const char *name);

/* The array of entries of an index that must be well formed. */
const cJSON *index_rows(const char *cache);

/* The index lists exactly the entries in the folder, and there are `count`. */
void expect_indexed(const char *cache, size_t count);

typedef struct Process {
    pid_t id;   /* also its process group; 0 once it has ended */
    int status; /* its exit status, or minus the signal that ended it */
    char *folder;
    char *out, *err;
} Process;

#define START(...) start_process((const char *const[]){__VA_ARGS__, NULL})
Process *start_process(const char *const *arguments);

/* Waits until the process ends, and gives true, or stops. */
bool await_process(Process *process);
void kill_process(Process *process);

/* Waits for the end, and fails on any other status. */
#define FINISH(process, status) finish_process(HERE, process, status)
#define RUN(status, ...) FINISH(START(__VA_ARGS__), status)
Process *finish_process(Place place, Process *process, int status);

/* Runs the jitprim command. */
#define COMMAND(status, ...) RUN(status, COMMAND_PATH, __VA_ARGS__)

/* Runs client.c, which must succeed, and report this. */
#define CLIENT(compiles, disk_hits, warnings, ...)                                                 \
    expect_report(HERE, RUN(0, CLIENT_PATH, __VA_ARGS__), compiles, disk_hits, warnings)
void expect_report(Place place, const Process *client, int compiles, int disk_hits, int warnings);

/* Points this process and its children to an empty cache and the cpu back end. */
char *use_new_cache(void);

/* The same, with mock_cxx.sh as the compiler. */
char *use_new_cache_and_mock(void);

/* From now on the mock waits for open_gate. */
char *close_gate(void);
void await_compilers(const char *gate, size_t count);
void open_gate(const char *gate);

void skip_without_nvrtc(void);

#endif
