/* The printed table, and the targets that it judges by. */
#include "plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double least_ratio = 0.95;       /* for any case at any size */
static const double most_over_built_in = 1.1; /* our time over that of the case's `like` */
static const double cached_first_call_us = 2000;
static const double warm_call_extra_us = 1;
static const double scratch_factor = 1.1, scratch_extra_bytes = 4 << 20;

static double target_ratio(const bench_row *row) {
    return row->log2_n == row->of->log2_n && row->of->target > 0 ? row->of->target : least_ratio;
}

/* Writes the row's target, and says whether its figures meet it. */
static bool judge(const bench_row *row, char *target, size_t size) {
    if (row->kind == DEVICE_TIME && row->of->target_us > 0 && row->log2_n == row->of->log2_n) {
        snprintf(target, size, "%g us", row->of->target_us);
        return row->ours_us <= row->of->target_us;
    }
    if (row->kind == DEVICE_TIME) {
        snprintf(target, size, "%.2f", target_ratio(row));
        return row->peer_us == 0 || row->peer_us >= row->ours_us * target_ratio(row);
    }
    if (row->kind == WARM_CALL) {
        snprintf(target, size, "+%g us", warm_call_extra_us);
        return row->ours_us <= row->peer_us + warm_call_extra_us;
    }
    const double most_us =
        row->kind == FIRST_CALL_COLD ? 1e6 * row->of->first_call_seconds : cached_first_call_us;
    snprintf(target, size, "%g ms", most_us / 1000);
    return row->ours_us <= most_us;
}

void report_cases(const bench_plan *plan) {
    printf("%-32s %4s %8s\n", "case", "log2", "target");
    for (int r = 0; r < plan->row_count; r = plan_group_end(plan, r)) {
        char target[32];
        judge(&plan->rows[r], target, sizeof target);
        printf("%-32s %4d %8s\n", plan->rows[r].name, plan->rows[r].log2_n, target);
    }
}

static void print_likeness(const bench_plan *plan, const bench_row *row) {
    if (!row->of->like || row->kind != DEVICE_TIME)
        return;
    for (const bench_row *other = plan->rows; other < plan->rows + plan->next; other++)
        if (!strcmp(other->name, row->of->like) && other->log2_n == row->log2_n &&
            other->tuning == row->tuning && !other->error[0])
            printf("  %+.0f%% on %s%s", 100 * (row->ours_us / other->ours_us - 1), other->name,
                   row->ours_us > most_over_built_in * other->ours_us ? " (MISS)" : "");
}

static void print_row(const bench_plan *plan, const bench_row *row) {
    const char *tuning = plan->options.tunings[row->tuning];
    printf("%-32s %4d ", row->name, row->log2_n);
    if (row->error[0]) {
        printf("FAILED %s%s%.*s\n", tuning, *tuning ? ": " : "", (int)strcspn(row->error, "\n"),
               row->error);
        return;
    }
    char target[32];
    const bool met = judge(row, target, sizeof target);
    printf("%10.2f ", row->ours_us);
    if (row->peer_us > 0)
        printf("%10.2f %6.3f", row->peer_us, row->peer_us / row->ours_us);
    else
        printf("%17s", "");
    printf(" %7s %-4s %s", target, met ? "ok" : "MISS", row->peer);
    print_likeness(plan, row);
    if (row->kind == DEVICE_TIME && row->peer_us > 0 &&
        (double)row->our_scratch > scratch_factor * (double)row->peer_scratch + scratch_extra_bytes)
        printf("  scratch %.0f MiB against %.0f (MISS)", (double)row->our_scratch / (1 << 20),
               (double)row->peer_scratch / (1 << 20));
    printf("%s%s\n", *tuning ? "  " : "", tuning);
}

static int faster_first(const void *left, const void *right) {
    const bench_row *a = left, *b = right;
    const double a_us = a->error[0] ? INFINITY : a->ours_us;
    const double b_us = b->error[0] ? INFINITY : b->ours_us;
    return (a_us > b_us) - (a_us < b_us);
}

/* The default tuning, the fastest of the others, and the first few that failed. */
static void print_group(const bench_plan *plan, int first, int end) {
    static bench_row tuned[MAX_TUNINGS];
    const int count = end - first - 1;
    print_row(plan, &plan->rows[first]);
    memcpy(tuned, &plan->rows[first + 1], (size_t)count * sizeof *tuned);
    qsort(tuned, (size_t)count, sizeof *tuned, faster_first);
    for (int k = 0, failed = 0; k < count; k++)
        if ((tuned[k].error[0] ? failed++ : k) < plan->options.top)
            print_row(plan, &tuned[k]);
}

/* The segmented cases' ratios are so large that they would swamp a mean. */
static void print_mean(const bench_plan *plan, int log2_n) {
    double sum = 0;
    int count = 0;
    for (const bench_row *row = plan->rows; row < plan->rows + plan->next; row++)
        if (row->kind == DEVICE_TIME && row->log2_n == log2_n && row->tuning == 0 &&
            !row->error[0] && row->peer_us > 0 && !strstr(row->name, "segmented")) {
            sum += log(row->peer_us / row->ours_us);
            count++;
        }
    if (count > 1)
        printf("geometric mean of %d unsegmented cases at 2^%d: %.3f\n", count, log2_n,
               exp(sum / count));
}

void report_table(const bench_plan *plan) {
    printf("\n%s\n%-32s %4s %10s %10s %6s %7s %-4s %s\n", plan->device_name, "case", "log2",
           "jitprim_us", "peer_us", "ratio", "target", "", "peer");
    for (int first = 0, end; first < plan->next; first = end) {
        end = plan_group_end(plan, first);
        print_group(plan, first, end < plan->next ? end : plan->next);
    }
    for (int log2_n = 0; log2_n <= MAX_LOG2_N; log2_n++)
        print_mean(plan, log2_n);

    int measured = 0;
    for (int r = 0; r < plan->next; r++)
        measured += !plan->rows[r].error[0];
    printf("%d measured, %d failed\n", measured, plan->row_count - measured);
    fflush(stdout);
}
