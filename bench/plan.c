/* Turns the registered cases and the options into rows. */
#include "plan.h"

#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_FIGURES = 1024, WARM_CALL_LOG2_N = 12, FIRST_CALL_LOG2_N = 20 };

/* One row for each name that a filter can pick, before sizes and tunings multiply it. */
static bench_row figures[MAX_FIGURES];
static int figure_count;

static void add_figure(const bench_case *of, row_kind kind, const char *prefix, int log2_n) {
    if (figure_count == MAX_FIGURES)
        errx(2, "more than %d cases", MAX_FIGURES);
    bench_row *row = &figures[figure_count++];
    *row = (bench_row){.of = of, .kind = kind, .log2_n = log2_n};
    snprintf(row->name, sizeof row->name, "%s%s", prefix, of->name);
}

void bench_register(const bench_case *cases, size_t count) {
    for (const bench_case *of = cases; of < cases + count; of++) {
        add_figure(of, DEVICE_TIME, "", of->log2_n);
        if (of->one_launch)
            add_figure(of, WARM_CALL, "warm_call_", WARM_CALL_LOG2_N);
        if (of->first_call_seconds > 0) {
            add_figure(of, FIRST_CALL_COLD, "first_call_cold_", FIRST_CALL_LOG2_N);
            add_figure(of, FIRST_CALL_CACHED, "first_call_cached_", FIRST_CALL_LOG2_N);
        }
    }
}

static void choose(const char *filter, bool *chosen) {
    for (int f = 0; f < figure_count; f++)
        if (strcasecmp(figures[f].name, filter) == 0) {
            chosen[f] = true;
            return;
        }
    bool any = false;
    for (int f = 0; f < figure_count; f++)
        if (strcasestr(figures[f].name, filter) || !fnmatch(filter, figures[f].name, FNM_CASEFOLD))
            any = chosen[f] = true;
    if (!any)
        errx(2, "no case matches '%s'; --list shows them", filter);
}

static void add_row(bench_plan *plan, const bench_row *figure, int log2_n, int tuning) {
    if (plan->row_count == MAX_ROWS)
        errx(2, "more than %d measurements; ask for fewer cases, sizes or tunings", MAX_ROWS);
    bench_row *row = &plan->rows[plan->row_count++];
    *row = *figure;
    row->log2_n = log2_n;
    row->tuning = tuning;
}

static void add_device_rows(bench_plan *plan, const bench_row *figure) {
    const bench_options *options = &plan->options;
    bool added[MAX_LOG2_N + 1] = {false};
    for (int s = 0; s < options->size_count; s++) {
        const int log2_n = options->sizes[s] == FULL_SIZE ? figure->log2_n : options->sizes[s];
        for (int tuning = 0; tuning < options->tuning_count && !added[log2_n]; tuning++)
            add_row(plan, figure, log2_n, tuning);
        added[log2_n] = true;
    }
}

bench_plan *plan_create(const bench_options *options) {
    bench_plan *plan =
        mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (plan == MAP_FAILED)
        err(1, "mmap");
    plan->options = *options;

    bool chosen[MAX_FIGURES] = {false};
    if (options->filter_count == 0)
        choose("*", chosen);
    for (int i = 0; i < options->filter_count; i++)
        choose(options->filters[i], chosen);
    for (int f = 1; f < figure_count; f++) /* the cold call fills the cache for the cached one */
        chosen[f - 1] |= chosen[f] && figures[f].kind == FIRST_CALL_CACHED;

    for (int f = 0; f < figure_count; f++)
        if (chosen[f] && figures[f].kind == DEVICE_TIME)
            add_device_rows(plan, &figures[f]);
    for (int f = 0; f < figure_count; f++)
        if (chosen[f] && figures[f].kind == WARM_CALL)
            add_row(plan, &figures[f], figures[f].log2_n, 0);
    /* These come last because each needs a process of its own. */
    for (int f = 0; f < figure_count; f++)
        if (chosen[f] && figures[f].kind >= FIRST_CALL_COLD)
            add_row(plan, &figures[f], figures[f].log2_n, 0);
    return plan;
}

int64_t plan_items(const bench_plan *plan, const bench_row *row) {
    const int64_t n = INT64_C(1) << row->log2_n;
    return plan->options.ragged ? (n - n / 16 - 1) | 1 : n;
}

int plan_group_end(const bench_plan *plan, int first) {
    int end = first + 1;
    while (end < plan->row_count && plan->rows[end].tuning != 0)
        end++;
    return end;
}

void plan_finish_row(bench_plan *plan) {
    const bench_row *row = &plan->rows[plan->next++];
    fprintf(stderr, "[%d/%d] %s 2^%d%s%s: ", plan->next, plan->row_count, row->name, row->log2_n,
            row->tuning ? " " : "", plan->options.tunings[row->tuning]);
    if (row->error[0])
        fprintf(stderr, "FAILED: %s\n", row->error);
    else
        fprintf(stderr, "%.2f us, peer %.2f us\n", row->ours_us, row->peer_us);
}
