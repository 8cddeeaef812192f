/* Threads that share a context. The build compiles this, and the library, with ThreadSanitizer. */
#include "harness.h"
#include "sum.h"

#include <pthread.h>

enum { THREADS = 4 };

/* NVRTC is not instrumented, so the sanitizer sees its allocations but not its atomics. */
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
    return "race:libnvrtc.so";
}

typedef struct Worker {
    jp_context *context;
    bool launches;
    int first, count; /* the numbered operators that it runs */
    char failure[256];
    pthread_t thread;
} Worker;

static void *work(void *argument) {
    Worker *worker = argument;
    jp_queue *queue = NULL;
    jp_status status = worker->launches ? jp_queue_create(worker->context, NULL, &queue) : JP_OK;
    for (int k = 0; k < worker->count && status == JP_OK; k++) {
        Numbered op = numbered_operator(worker->first + k);
        int32_t result = op.answer;
        status = queue ? run_sum(queue, JP_CODE(op.text), &result)
                       : prepare_sum(worker->context, JP_CODE(op.text));
        if (status == JP_OK && result != op.answer)
            snprintf(worker->failure, sizeof worker->failure, "%s gives %d", op.text, result);
    }
    if (status != JP_OK)
        snprintf(worker->failure, sizeof worker->failure, "%s", jp_last_error());
    jp_queue_destroy(queue);
    return NULL;
}

/* Thread k starts at operator k * `stride`. */
static Worker *start_workers(Session session, int stride, int count) {
    Worker *workers = blank_host(JP_U8, THREADS * sizeof *workers);
    for (int k = 0; k < THREADS; k++) {
        workers[k] = (Worker){session.context, session.queue != NULL, k * stride, count};
        assert_int_equal(pthread_create(&workers[k].thread, NULL, work, &workers[k]), 0);
    }
    return workers;
}

static void finish_workers(const Worker *workers) {
    for (int k = 0; k < THREADS; k++)
        pthread_join(workers[k].thread, NULL);
    for (int k = 0; k < THREADS; k++)
        assert_string_equal(workers[k].failure, "");
}

TEST(threads_that_want_one_kernel_compile_it_once, NO_QUEUE) {
    use_new_cache_and_mock();
    char *gate = close_gate();
    Session session = OPEN_SESSION(0);
    Worker *workers = start_workers(session, 0, 1);
    await_compilers(gate, 1);
    sleep_milliseconds(200); /* for the others to ask */
    open_gate(gate);
    finish_workers(workers);
    jp_context_info info = info_of(session.context);
    assert_int_equal(info.compiles, 1);
    assert_int_equal(info.disk_hits, 0);
    assert_int_equal(info.memory_hits, THREADS - 1);
}

TEST(different_kernels_compile_at_the_same_time, NO_QUEUE) {
    use_new_cache_and_mock();
    char *gate = close_gate();
    Session session = OPEN_SESSION(0);
    Worker *workers = start_workers(session, 1, 1);
    await_compilers(gate, THREADS);
    open_gate(gate);
    finish_workers(workers);
    assert_int_equal(info_of(session.context).compiles, THREADS);
}

static void *prepare_a_sum(void *context) {
    return prepare_sum(context, JP_CODE("a + b")) == JP_OK ? context : NULL;
}

TEST(the_kernels_of_one_call_compile_at_the_same_time, NO_QUEUE) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < 2) {
        print_message("This test needs two cores.\n");
        skip();
    }
    char *cache = use_new_cache_and_mock(), *gate = close_gate();
    jp_context *context = OPEN_SESSION(0).context;
    pthread_t thread;
    void *prepared;
    assert_int_equal(pthread_create(&thread, NULL, prepare_a_sum, context), 0);
    await_compilers(gate, 2);
    open_gate(gate);
    pthread_join(thread, &prepared);
    assert_non_null(prepared);
    assert_int_equal(info_of(context).compiles, entries_in(cache)->gl_pathc);
}

static _Thread_local uint64_t compiles_logged;

static void count_compiles(void *user, int32_t level, const char *message) {
    (void)user, (void)level;
    compiles_logged += strncmp(message, "compiled ", strlen("compiled ")) == 0;
}

TEST(the_log_callback_stays_on_the_calling_thread, NO_QUEUE) {
    use_new_cache_and_mock();
    jp_context *context = OPEN_SESSION(.options = JP_OPTIONS(.log = count_compiles)).context;
    assert_non_null(prepare_a_sum(context));
    assert_true(compiles_logged > 1);
    assert_int_equal(compiles_logged, info_of(context).compiles);
}

/* Nothing is launched, so all operators can share one image. */
TEST(threads_hit_store_and_evict_together, NO_QUEUE) {
    char *cache = use_new_cache_and_mock();
    set_variable("MOCK_ONE_IMAGE", "1");
    FOR_EACH_ROUND (k, 2) {
        Session session = OPEN_SESSION(.options = JP_OPTIONS(.cache_max_bytes = 500000));
        finish_workers(start_workers((Session){session.context}, 8, 20));
    }
    expect_indexed(cache, entries_in(cache)->gl_pathc);
    assert_in_range(bytes_in(cache), 1, 500000);
}

TEST(threads_share_nvrtc, NO_QUEUE) {
    char *cache = use_new_cache();
    Session session =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"));
    Worker *workers = start_workers(session, 1, 2);
    for (int k = 0; k < THREADS; k++)
        pthread_join(workers[k].thread, NULL);
    skip_without_nvrtc(); /* only now, so that the threads race to load it */
    for (int k = 0; k < THREADS; k++)
        assert_string_equal(workers[k].failure, "");
    assert_int_equal(info_of(session.context).compiles, entries_in(cache)->gl_pathc);
    assert_int_equal(entries_in(cache)->gl_pathc % (THREADS + 1), 0);
}
