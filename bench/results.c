/* The CSV file of figures. A run replaces only the lines of its own cases and sizes. */
#include "plan.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char header[] = "case,log2_n,jitprim_us,peer_us,peer";

/* bench/results/h100.csv for "NVIDIA H100 80GB HBM3": the model is the first word with a digit. */
static void default_path(const char *device_name, char *path, size_t size) {
    const char *model = device_name + strcspn(device_name, "0123456789");
    while (model > device_name && isalnum((unsigned char)model[-1]))
        model--;
    char name[32] = "";
    for (size_t k = 0; k + 1 < sizeof name && isalnum((unsigned char)model[k]); k++)
        name[k] = (char)tolower((unsigned char)model[k]);
    snprintf(path, size, "%s/%s.csv", BENCH_RESULTS_DIR, name);
}

/* "case,log2_n,". A variation or a tuning joins the case's name, so it replaces no plain line. */
static char *key_of(const bench_plan *plan, const bench_row *row) {
    const bench_options *options = &plan->options;
    char *key;
    if (asprintf(&key, "%s%s%s%s%s%s,%d,", row->name, options->ragged ? " ragged" : "",
                 options->unaligned ? " unaligned" : "",
                 options->unaligned_output ? " unaligned-output" : "", row->tuning ? " " : "",
                 options->tunings[row->tuning], row->log2_n) < 0)
        err(1, "asprintf");
    for (char *c = key; *c; c++)
        if (*c == ',' && strchr(c, '='))
            *c = ' ';
    return key;
}

static void write_row(FILE *file, const char *key, const bench_row *row) {
    fprintf(file, "%s%.2f,", key, row->ours_us);
    if (row->peer_us > 0)
        fprintf(file, "%.2f", row->peer_us);
    fprintf(file, ",%s\n", row->peer);
}

/* Copies the old lines, each replaced by any row with its key, which is then spent. */
static void merge_lines(FILE *old, FILE *file, const bench_plan *plan, char **keys) {
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, old) > 0;) {
        line[strcspn(line, "\r\n")] = '\0';
        int r = 0;
        while (r < plan->next && !(keys[r] && strncmp(line, keys[r], strlen(keys[r])) == 0))
            r++;
        if (r < plan->next) {
            write_row(file, keys[r], &plan->rows[r]);
            free(keys[r]);
            keys[r] = NULL;
        } else if (*line) {
            fprintf(file, "%s\n", line);
        }
    }
    free(line);
}

/* The file past its header, or NULL if there is none yet. */
static FILE *open_old(const char *path) {
    FILE *old = fopen(path, "r");
    if (!old && errno != ENOENT)
        err(1, "%s", path);
    char line[256];
    if (old && fgets(line, sizeof line, old) && !strstr(line, header))
        errx(1, "%s was left alone: it does not begin with %s", path, header);
    return old;
}

void results_save(const bench_plan *plan) {
    const bench_options *options = &plan->options;
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    if (options->output)
        snprintf(path, sizeof path, "%s", options->output);
    else if (options->tuning_count == 1 && !options->ragged && !options->unaligned &&
             !options->unaligned_output)
        default_path(plan->device_name, path, sizeof path);
    else
        return;

    FILE *old = open_old(path);
    snprintf(temporary, sizeof temporary, "%s.new", path);
    FILE *file = fopen(temporary, "w");
    if (!file)
        err(1, "%s", temporary);
    static char *keys[MAX_ROWS];
    for (int r = 0; r < plan->next; r++)
        keys[r] = plan->rows[r].error[0] ? NULL : key_of(plan, &plan->rows[r]);

    fprintf(file, "%s\n", header);
    if (old) {
        merge_lines(old, file, plan, keys);
        fclose(old);
    }
    for (int r = 0; r < plan->next; r++) {
        if (keys[r])
            write_row(file, keys[r], &plan->rows[r]);
        free(keys[r]);
    }
    if (ferror(file) || fclose(file) != 0 || rename(temporary, path) != 0)
        err(1, "%s", path);
    printf("wrote %s\n", path);
}
