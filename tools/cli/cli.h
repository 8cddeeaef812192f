/* The jitprim command. Each action prints its result and returns the exit status. */
#ifndef CLI_H
#define CLI_H

#include "base/error.h"
#include "base/image.h"

#include <jitprim/context.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2 };

typedef struct Request {
    const char *dir; /* the cache, without its version subfolder; "" if none can be named */
    uint64_t max_bytes;
    const char *operand; /* the key to show, or the record to build from */
    const char *targets;
    int64_t max_items;
    bool dir_is_given; /* with --dir */
    bool json;
} Request;

/* All of it, as main(). */
int run_jitprim(int argc, char **argv);

int report_info(const Request *request);
int cache_path(const Request *request);
int cache_list(const Request *request);
int cache_show(const Request *request);
int cache_verify(const Request *request);
int cache_prune(const Request *request);
int cache_clear(const Request *request);
int cache_build(const Request *request);

/* Prints the message on stderr and returns EXIT_FAILURE. */
JPI_PRINTF(1) int complain(const char *format, ...);

typedef struct Usage {
    size_t entries;
    uint64_t bytes;
} Usage;

/* What the entries of a cache take. Gives 0 or an errno value; a missing folder is empty. */
int measure_cache(const char *dir, Usage *usage);

typedef struct SizeText {
    char text[32];
} SizeText;

/* "812 B", "3.4 MiB" */
SizeText size_text(uint64_t bytes);

typedef struct Resources {
    uint32_t registers, stack_bytes; /* of a thread */
} Resources;

/* False unless the image is a cubin that states them. */
bool read_resources(const jpi_image *image, Resources *resources);

typedef struct Progress {
    jp_context *context;
    char task[128];
    uint64_t compiled_before;
    /* The rest is for these two functions. */
    bool is_shown;
    pthread_t thread;
    sem_t done;
} Progress;

/* Between the two, a terminal on stderr shows the task and the count of compiles. */
void start_progress(Progress *progress);
void stop_progress(Progress *progress);

#endif
