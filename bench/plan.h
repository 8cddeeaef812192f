/* A run of the benchmark: the options, and a row for each figure that they ask for.
 *
 * A fault or a hang in a kernel ruins its process's use of the GPU. So rows are measured in a
 * worker process, which shares the plan with its parent and is replaced when it dies.
 */
#ifndef BENCH_PLAN_H
#define BENCH_PLAN_H

#include "case.h"

#include <limits.h>

enum { MAX_ROWS = 20000, MAX_TUNINGS = 1000, MAX_SIZES = 32, MAX_LOG2_N = 30, FULL_SIZE = -1 };

typedef struct bench_options {
    char **filters;
    int filter_count;
    int sizes[MAX_SIZES]; /* log2, or FULL_SIZE */
    int size_count;
    const char *tunings[MAX_TUNINGS]; /* values of JITPRIM_TUNE; the first is "" */
    int tuning_count;
    const char *output;
    uint64_t seed;
    int runs, top, timeout;
    bool ragged, unaligned, unaligned_output, list;
} bench_options;

typedef enum { DEVICE_TIME, WARM_CALL, FIRST_CALL_COLD, FIRST_CALL_CACHED } row_kind;

typedef struct bench_row {
    const bench_case *of;
    row_kind kind;
    int log2_n;
    int tuning;
    char name[96];

    double ours_us, peer_us; /* peer_us is 0 where there is no peer */
    uint64_t our_scratch, peer_scratch;
    char peer[32];
    char error[600]; /* "" unless the row failed */
} bench_row;

/* What the worker is doing, and so what its death is blamed on. */
typedef enum { STARTING, COMPILING, SETTING_UP, MEASURING } worker_stage;

typedef struct bench_plan {
    bench_options options;
    char device_name[256];
    char first_call_cache[PATH_MAX];
    worker_stage stage;
    bool compile_serially; /* set once a compile has killed a worker, to find which one */
    int next;              /* rows before this one are finished */
    int row_count;
    bench_row rows[MAX_ROWS];
} bench_plan;

/* options.c. Exits after --help, or with a message on a bad command line. */
void options_parse(bench_options *options, int argc, char **argv);

/* plan.c. The plan lies in memory that forked processes share. */
bench_plan *plan_create(const bench_options *options);
int64_t plan_items(const bench_plan *plan, const bench_row *row);
/* The end of the rows from `first` on that differ only in their tuning. */
int plan_group_end(const bench_plan *plan, int first);
/* Shows the next row's result as progress, and moves on. */
void plan_finish_row(bench_plan *plan);

/* worker.c. Measures at least one row, or dies. */
void worker_run(bench_plan *plan);

/* report.c */
void report_cases(const bench_plan *plan);
void report_table(const bench_plan *plan);

/* results.c. Merges the measured rows into their CSV file. */
void results_save(const bench_plan *plan);

#endif
