#include "measure.h"

#include "device.h"
#include "problem.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SLOW_RUN_US = 100000, /* a run this long varies too little to be worth many repeats */
    SLOW_RUNS = 3,
    CALLS_PER_BATCH = 200 /* few enough that the driver's launch queue never fills */
};

typedef int peer_function(const bench_data *data, void *scratch, size_t *bytes, void *stream);

/* One side of a case: the peer if there is one, else ours. */
typedef struct side {
    bench_row *row;
    const bench_data *data;
    peer_function *peer;
    void *scratch;
    size_t scratch_bytes;
    bench_target target;
} side;

static bool succeeded(bench_row *row, jp_status status) {
    if (status != JP_OK)
        snprintf(row->error, sizeof row->error, "%s: %s", jp_status_name(status), jp_last_error());
    return status == JP_OK;
}

static bool run(side *s) {
    if (!s->peer)
        return succeeded(s->row, s->row->of->call(&s->target, s->data));
    const int error = s->peer(s->data, s->scratch, &s->scratch_bytes, device_stream());
    if (error)
        bench_fail("the peer failed: %s", device_error_text(error));
    return true;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* The runs are queued without waiting, so that the host's time stays out of the figure. */
static bool time_runs(side *s, int runs, double *microseconds) {
    double times[DEVICE_MAX_RUNS];
    for (int r = 0; r < runs; r++) {
        device_start_run(r);
        if (!run(s))
            return false;
        device_stop_run(r);
    }
    for (int r = 0; r < runs; r++)
        times[r] = device_run_microseconds(r);
    *microseconds = median(times, runs);
    return true;
}

static bool check_and_time(side *s, int runs, double *microseconds) {
    char *error = s->row->error;
    double trial;
    problem_poison_outputs();
    if (!time_runs(s, 1, &trial) || !problem_outputs_match(error, sizeof s->row->error))
        return false;
    if (trial > SLOW_RUN_US && runs > SLOW_RUNS) {
        /* The first run may have been slow only because it loaded the kernels. */
        if (!time_runs(s, 1, &trial))
            return false;
        runs = trial > SLOW_RUN_US ? SLOW_RUNS : runs;
    }
    problem_poison_outputs();
    return time_runs(s, runs, microseconds) && problem_outputs_match(error, sizeof s->row->error);
}

static void *scratch_for(uint64_t bytes) {
    void *scratch = problem_scratch(bytes);
    if (!scratch)
        bench_fail("no room for %.0f MiB of scratch", (double)bytes / (1 << 20));
    return scratch;
}

static peer_function *find_peer(void *library, const char *name) {
    char symbol[128];
    snprintf(symbol, sizeof symbol, "peer_%s", name);
    return (peer_function *)dlsym(library, symbol);
}

static void keep_outputs_of(side *s) {
    problem_poison_outputs();
    run(s);
    problem_keep_outputs();
}

static void keep_if_faster(const side *s, void *library, double microseconds) {
    bench_row *row = s->row;
    if (row->peer_us > 0 && row->peer_us <= microseconds)
        return;
    row->peer_us = microseconds;
    row->peer_scratch = s->scratch_bytes;
    const int version = ((int (*)(void))dlsym(library, "cub_version"))();
    if (row->of->library)
        snprintf(row->peer, sizeof row->peer, "%s", row->of->library);
    else
        snprintf(row->peer, sizeof row->peer, "CUB %d.%d.%d", version / 100000,
                 version / 100 % 1000, version % 100);
}

static void measure_peer(side s, void *library, int runs, bool is_rival) {
    if (!s.peer)
        return;
    run(&s);
    s.scratch = scratch_for(s.scratch_bytes);
    if (s.row->peer_us == 0)
        keep_outputs_of(&s);
    double microseconds;
    if (!(is_rival ? time_runs : check_and_time)(&s, runs, &microseconds))
        bench_fail("the peers disagree: %s", s.row->error);
    keep_if_faster(&s, library, microseconds);
}

void measure_peers(bench_row *row, const bench_data *data, int runs) {
    static const char *const libraries[] = {BENCH_PEER_LIBRARIES};
    const bench_case *of = row->of;
    const char *name = of->peer ? of->peer : of->name;
    row->peer_us = 0;
    for (size_t k = 0; k < sizeof libraries / sizeof *libraries; k++) {
        void *library = dlopen(libraries[k], RTLD_NOW | RTLD_LOCAL);
        if (!library)
            bench_fail("%s", dlerror());
        measure_peer((side){row, data, find_peer(library, name)}, library, runs, false);
        if (of->rival)
            measure_peer((side){row, data, find_peer(library, of->rival)}, library, runs, true);
    }
    if (row->peer_us == 0 && of->target_us == 0)
        bench_fail("no peer library has peer_%s", name);
}

/* Prepares the call, and gives it a queue with scratch in hand, as the peer has. */
static bool open_ours(side *s, jp_context *context) {
    s->target = (bench_target){context, .prepared.size = sizeof s->target.prepared};
    if (!run(s) || !succeeded(s->row, jp_queue_create(context, device_stream(), &s->target.queue)))
        return false;
    const uint64_t bytes = s->row->our_scratch = s->target.prepared.scratch_bytes;
    return bytes == 0 ||
           succeeded(s->row, jp_queue_set_scratch(s->target.queue, scratch_for(bytes), bytes));
}

void measure_device_time(bench_row *row, const bench_data *data, jp_context *context, int runs) {
    side s = {row, data};
    if (open_ours(&s, context)) {
        if (row->peer_us == 0)
            keep_outputs_of(&s);
        check_and_time(&s, runs, &row->ours_us);
    }
    jp_queue_destroy(s.target.queue);
}

static double now_us(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e6 * (double)time.tv_sec + 1e-3 * (double)time.tv_nsec;
}

/* The host time of one call, or with no side of one bare launch. */
static double time_batch(side *s) {
    device_wait();
    const double start = now_us();
    for (int call = 0; call < CALLS_PER_BATCH; call++) {
        if (!s)
            device_bare_launch();
        else if (!run(s))
            break;
    }
    return (now_us() - start) / CALLS_PER_BATCH;
}

void measure_warm_call(bench_row *row, const bench_data *data, jp_context *context, int runs) {
    side s = {row, data};
    double ours[DEVICE_MAX_RUNS], bare[DEVICE_MAX_RUNS];
    if (open_ours(&s, context) && run(&s)) {
        for (int r = 0; r < runs; r++) {
            ours[r] = time_batch(&s);
            bare[r] = time_batch(NULL);
        }
        row->ours_us = median(ours, runs);
        row->peer_us = median(bare, runs);
        snprintf(row->peer, sizeof row->peer, "cuLaunchKernel");
    }
    jp_queue_destroy(s.target.queue);
}

void measure_first_call(bench_row *row, const bench_data *data, const char *cache_dir) {
    side s = {row, data};
    bench_check(jp_context_create(JP_OPTIONS(.cache_dir = cache_dir), &s.target.context));
    bench_check(jp_queue_create(s.target.context, device_stream(), &s.target.queue));
    const double start = now_us();
    const bool called = run(&s);
    row->ours_us = now_us() - start;
    device_wait();

    jp_context_info info = {.size = sizeof info};
    bench_check(jp_context_get_info(s.target.context, &info));
    if (called && (info.compiles > 0) != (row->kind == FIRST_CALL_COLD))
        bench_fail(info.compiles ? "the call compiled a kernel" : "the call compiled nothing");
    jp_queue_destroy(s.target.queue);
    jp_context_destroy(s.target.context);
}
