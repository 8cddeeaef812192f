/* The worker process: compiles our kernels on all cores, then measures row after row. */
#include "device.h"
#include "measure.h"
#include "problem.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 64, COMPILE_TIMEOUT_SECONDS = 300 };

static bench_plan *plan;
static jp_context *contexts[MAX_TUNINGS];

void bench_fail(const char *format, ...) {
    bench_row *row = &plan->rows[plan->next];
    char message[sizeof row->error]; /* the arguments may point into the row */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(row->error, message, sizeof message);
    _exit(1);
}

/* The alarm's signal ends a worker that hangs. */
static void enter(worker_stage stage) {
    plan->stage = stage;
    alarm(stage == COMPILING ? COMPILE_TIMEOUT_SECONDS : (unsigned)plan->options.timeout);
}

/* The context under a tuning, or NULL with the cause in jp_last_error(). */
static jp_context *context_for(int tuning) {
    if (!contexts[tuning]) {
        setenv("JITPRIM_TUNE", plan->options.tunings[tuning], 1);
        jp_context_create(NULL, &contexts[tuning]);
        unsetenv("JITPRIM_TUNE");
    }
    return contexts[tuning];
}

typedef struct compile_job {
    atomic_int next;
    int end;
    const bench_data *data; /* NULL: each row's outline */
} compile_job;

/* Failures are left for the row's own turn, which reports them. */
static void *compile_rows(void *argument) {
    compile_job *job = argument;
    for (int r; (r = job->next++) < job->end;) {
        const bench_row *row = &plan->rows[r];
        const bench_data data =
            job->data ? *job->data : problem_outline(row->of, plan_items(plan, row));
        bench_target target = {contexts[row->tuning], .prepared.size = sizeof target.prepared};
        if (target.context)
            row->of->call(&target, &data);
        enter(COMPILING);
    }
    return NULL;
}

static void compile_in_parallel(int end, const bench_data *data) {
    if (plan->compile_serially)
        return;
    enter(COMPILING);
    compile_job job = {plan->next, end, data};
    pthread_t threads[MAX_THREADS];
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    int started = 0;
    while (started < MAX_THREADS && started + 1 < cores && started + 1 < end - plan->next &&
           pthread_create(&threads[started], NULL, compile_rows, &job) == 0)
        started++;
    compile_rows(&job);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

/* The rows of one case at one size share their arrays and the peer's time. */
static void measure_group(void) {
    const int end = plan_group_end(plan, plan->next), runs = plan->options.runs;
    bench_row *first = &plan->rows[plan->next];
    enter(SETTING_UP);
    const bench_data data = problem_set_up(first->of, plan_items(plan, first));
    compile_in_parallel(end, &data); /* whatever the outline did not foresee */
    enter(SETTING_UP);
    if (first->kind == DEVICE_TIME)
        measure_peers(first, &data, runs);

    for (bench_row *row = first; row < plan->rows + end; row++) {
        enter(MEASURING);
        row->peer_us = first->peer_us;
        row->peer_scratch = first->peer_scratch;
        memmove(row->peer, first->peer, sizeof row->peer);
        jp_context *context = context_for(row->tuning);
        if (!context)
            snprintf(row->error, sizeof row->error, "%s", jp_last_error());
        else if (row->kind == DEVICE_TIME)
            measure_device_time(row, &data, context, runs);
        else
            measure_warm_call(row, &data, context, runs);
        device_wait();
        plan_finish_row(plan);
    }
}

static void run_first_call(bench_row *row) {
    problem_open(&plan->options, plan_items(plan, row), false);
    enter(MEASURING);
    const bench_data data = problem_set_up(row->of, plan_items(plan, row));
    char cache_dir[PATH_MAX + sizeof row->name];
    snprintf(cache_dir, sizeof cache_dir, "%s/%s", plan->first_call_cache, row->of->name);
    measure_first_call(row, &data, cache_dir);
    plan_finish_row(plan);
}

void worker_run(bench_plan *shared_plan) {
    plan = shared_plan;
    unsetenv("JITPRIM_TUNE");
    unsetenv("JITPRIM_BACKEND");
    plan->stage = STARTING;
    device_open(plan->device_name, sizeof plan->device_name);
    if (plan->rows[plan->next].kind >= FIRST_CALL_COLD) {
        run_first_call(&plan->rows[plan->next]);
        return;
    }

    int end = plan->next;
    int64_t largest_n = 0;
    for (; end < plan->row_count && plan->rows[end].kind < FIRST_CALL_COLD; end++) {
        const int64_t n = plan_items(plan, &plan->rows[end]);
        largest_n = n > largest_n ? n : largest_n;
        context_for(plan->rows[end].tuning);
    }
    problem_open(&plan->options, largest_n, true);
    fprintf(stderr, "%s: compiling for %d measurements\n", plan->device_name, end - plan->next);
    compile_in_parallel(end, NULL);
    while (plan->next < end)
        measure_group();

    alarm(0);
    for (int tuning = 0; tuning < plan->options.tuning_count; tuning++)
        jp_context_destroy(contexts[tuning]);
}
