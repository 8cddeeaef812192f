/* Declaring tests, and the context and queue that each one gets.
 *
 * Tests run on the GPU if there is one, else on the cpu back end; JITPRIM_BACKEND overrides that.
 * All of them share one kernel cache in the build folder. */
#ifndef TEST_FIXTURE_H
#define TEST_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <jitprim/jitprim.h>

#define LENGTH(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

enum {
    PLAIN = 0,
    SANITIZE = 1,      /* in the quick subset that runs under the sanitizers */
    SMALL_TILES = 2,   /* tiles of about 1 KiB, so that hundreds of them are cheap */
    SCHEDULES = 4,     /* runs several times, each with other data and another order of threads */
    NEEDS_GPU = 8,     /* skipped without one */
    PAST_32_BITS = 16, /* more than 2^32 items: needs a GPU, and runs only with --huge */
    NO_QUEUE = 32,     /* `q` is NULL, and no device is touched */
    LARGE_TILES = 64,  /* those of a long input, for a short one */
    ALONE = 128,   /* its stacks take gigabytes of a GPU's memory, so it runs only with --alone */
    COMPILES = 256 /* it builds kernels for GPUs and runs none; only with --compile */
};

typedef struct Test {
    const char *name;
    const char *file;
    void (*body)(jp_queue *q);
    unsigned tags;
    struct Test *next;
} Test;

/* Defines and registers a test, whose body sees the queue `q` of a fresh context. */
#define TEST(name, tags)                                                                           \
    static void name(jp_queue *q);                                                                 \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static Test test = {#name, __FILE__, name, tags, NULL};                                    \
        register_test(&test);                                                                      \
    }                                                                                              \
    static void name(jp_queue *q __attribute__((unused)))

/* The JITPRIM_TUNE of SMALL_TILES. */
extern const char small_tiles[];

bool on_gpu(void);
void skip_without_gpu(void);
bool has_small_tiles(void);

typedef struct Session {
    jp_context *context;
    jp_queue *queue;
} Session;

/* The running test's own. */
jp_context *test_context(void);
jp_queue *test_queue(void);

typedef struct Setup {
    const jp_context_options *options;
    const char *tune; /* JITPRIM_TUNE; by default the test's own */
    unsigned seed;    /* JITPRIM_SEED; by default the test's own */
} Setup;

/* A further context, with a queue on the test's stream, closed when the scope ends (buffers.h). It
 * can use the test's buffers: OPEN_SESSION(.options = JP_OPTIONS(.fast_math = 1)). */
#define OPEN_SESSION(...) open_session(&(Setup){__VA_ARGS__})
Session open_session(const Setup *setup);

/* A further queue of the test's context, on a stream of its own. */
jp_queue *open_queue(void);

jp_context_info info_of(jp_context *context);

/* Kernels that the context has had to compile or to read from disk. */
uint64_t kernels_fetched(jp_context *context);

/* For main(). */
void register_test(Test *test);
Test *registered_tests(void);
void run_test_body(void **test);
int end_test(void **test);

#endif
