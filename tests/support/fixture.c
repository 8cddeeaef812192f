#include "test.h"

enum { SCHEDULE_COUNT = 3 };

/* Each family of primitives with tuning knobs lists here the values that make its tiles small. */
const char small_tiles[] =
    "columns.threads=64,columns.bytes=16,"
    "compact.threads=64,compact.bytes=1,compact.fewest_rounds=8,"
    "copy.threads=64,copy.blocks=1,copy.weigh_threads=32,copy.longest=4096,copy.piece=1024,"
    "decode.threads=64,decode.blocks=1,"
    "find.threads=64,find.bytes=1,find.single_block=6,"
    "histogram.threads=64,histogram.small_threads=64,histogram.small=8,histogram.single_block=6,"
    "bins.warps=2,bins.blocks=2,bins.bytes=24,bins.window_bits=7,bins.wider_bits=1,rows.threads=64,"
    "hashing.small=9,hashing.part_bits=3,hashing.threads=64,hashing.rows=2,"
    "join.threads=64,join.blocks=2,"
    "merge.threads=64,merge.items=3,merge.small_bits=11,"
    "merge_sort.run_threads=64,merge_sort.run_items=5,merge_sort.threads=64,merge_sort.items=3,"
    "merge_sort.small_bits=11,"
    "whole_sort.small=64,sample_sort.threads=256,sample_sort.items=3,sample_sort.leaf_items=3,"
    "radix.items=3,radix.count_threads=64,"
    "reduce.threads=64,reduce.single_block=6,"
    "scan.threads=64,scan.vectors=1,"
    "search.few=6,search.sample_bytes=512,search.threads=64,search.sorted_threads=32,"
    "segmented_sort.short_items=3,segmented_sort.threads=128,segmented_sort.items=3,"
    "segmented_sort.short_threads=64,segmented_sort.radix_from=1,segmented_sort.merge_passes=2,"
    "segmented_sort.radix_threads=256,segmented_sort.radix_items=3,segmented_sort.few=3,"
    "segmented_sort.few_threads=64,segmented_sort.few_items=3,"
    "top_k.threads=64,top_k.capacity=512,top_k.most_capacity=1024,top_k.reach=12,"
    "top_k.sample=1024,top_k.sample_threads=64,top_k.filter_threads=64,top_k.buffer_bytes=4096,"
    "walk.threads=64,walk.vectors=1,walk.small=11,";

/* Likewise the values that give a short input the tiles of a long one. */
static const char large_tiles[] = "compact.as_for=28,scan.as_for=28";

static Test *first_test, **last_test = &first_test;

static struct {
    unsigned tags;
    unsigned seed;
    void *stream;
    Session session;
} running;

void register_test(Test *test) {
    *last_test = test;
    last_test = &test->next;
}

Test *registered_tests(void) {
    return first_test;
}

/* The choices go into the environment, so that they also hold in child processes. */
static uint32_t choose_backend(void) {
    jp_context *context;
    jp_status status = jp_context_create(NULL, &context);
    if (!getenv("JITPRIM_BACKEND") &&
        (status == JP_ERROR_NO_DRIVER || status == JP_ERROR_NO_DEVICE)) {
        print_message("No GPU: %s\n", jp_last_error());
        setenv("JITPRIM_BACKEND", "cpu", 1);
        status = jp_context_create(NULL, &context);
    }
    OK(status);
    jp_context_info info = info_of(context);
    print_message("Back end: %s (%s)\n", info.backend_name, info.device_name);
    if (info.backend == JP_BACKEND_CUDA)
        open_driver();
    jp_context_destroy(context);
    return info.backend;
}

bool on_gpu(void) {
    static uint32_t backend;
    if (!backend)
        backend = choose_backend();
    return backend == JP_BACKEND_CUDA;
}

void skip_without_gpu(void) {
    if (on_gpu())
        return;
    print_message("This test needs a GPU.\n");
    skip();
}

bool has_small_tiles(void) {
    return running.tags & SMALL_TILES;
}

jp_context *test_context(void) {
    return running.session.context;
}

jp_queue *test_queue(void) {
    return running.session.queue;
}

jp_context_info info_of(jp_context *context) {
    jp_context_info info = {.size = sizeof info};
    OK(jp_context_get_info(context, &info));
    return info;
}

uint64_t kernels_fetched(jp_context *context) {
    jp_context_info info = info_of(context);
    return info.compiles + info.disk_hits;
}

static void close_context(void *context) {
    jp_context_destroy(context);
}

static void close_queue(void *queue) {
    jp_queue_destroy(queue);
}

/* A new variable moves the environment, which the driver's threads read at any time. So those that
 * tests change exist from the start, and are never removed. */
__attribute__((constructor)) static void define_variables(void) {
    setenv("JITPRIM_TUNE", "", 0);
    setenv("JITPRIM_SEED", "", 0);
    setenv("JITPRIM_TRACE", "", 0);
}

/* Sets one of those, unless `value` is NULL, and returns what restore_variable needs. */
static char *override_variable(const char *name, const char *value) {
    const char *old = getenv(name);
    char *copy = strdup(old ? old : "");
    if (value)
        setenv(name, value, 1);
    return copy;
}

static void restore_variable(const char *name, char *old) {
    setenv(name, old, 1);
    free(old);
}

static jp_queue *queue_on(jp_context *context, void *stream) {
    jp_queue *queue;
    OK(jp_queue_create(context, stream, &queue));
    at_scope_end(close_queue, queue);
    return queue;
}

Session open_session(const Setup *setup) {
    const char *own_tune = has_small_tiles()            ? small_tiles
                           : running.tags & LARGE_TILES ? large_tiles
                                                        : NULL;
    unsigned seed = setup->seed ? setup->seed : running.seed;
    char seed_text[16];
    (void)snprintf(seed_text, sizeof seed_text, "%u", seed);

    Session session = {0};
    char *old_tune = override_variable("JITPRIM_TUNE", setup->tune ? setup->tune : own_tune);
    char *old_seed = override_variable("JITPRIM_SEED", seed ? seed_text : NULL);
    char *old_trace = override_variable("JITPRIM_TRACE", trace_path());
    jp_status status = jp_context_create(setup->options, &session.context);
    restore_variable("JITPRIM_TRACE", old_trace);
    restore_variable("JITPRIM_SEED", old_seed);
    restore_variable("JITPRIM_TUNE", old_tune);
    OK(status);
    at_scope_end(close_context, session.context);

    if (info_of(session.context).backend != JP_BACKEND_COMPILE_ONLY)
        session.queue = queue_on(session.context, running.stream);
    return session;
}

jp_queue *open_queue(void) {
    return queue_on(test_context(), on_gpu() ? open_stream() : NULL);
}

void *test_stream(void) {
    return running.stream;
}

void run_test_body(void **state) {
    const Test *test = *state;
    setenv("JITPRIM_CACHE_DIR", TEST_CACHE_DIR, 1);
    unsetenv("JITPRIM_READ_ONLY_CACHE_DIRS");
    running.tags = test->tags;
    seed_random(test->name);
    if (test->tags & (NEEDS_GPU | PAST_32_BITS))
        skip_without_gpu();

    unsigned runs = test->tags & SCHEDULES ? SCHEDULE_COUNT : 1;
    for (unsigned run = 0; run < runs; run++) {
        running.seed = run;
        if (!(test->tags & NO_QUEUE)) {
            /* The stream does not wait for the default one, so work that strays there shows. */
            running.stream = on_gpu() ? open_stream() : NULL;
            running.session = OPEN_SESSION(0);
        }
        test->body(test_queue());
        end_scope(0);
        forget_trace();
    }
}

int end_test(void **state) {
    (void)state;
    abandon_capture();
    end_scope(0);
    forget_case();
    forget_trace();
    memset(&running, 0, sizeof running);
    return 0;
}
