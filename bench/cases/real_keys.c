/* Sorts of keys like those that users have. Their peers are in radix_sort.cu. */
#include "device.h"
#include "sort.h"

#include <fnmatch.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum { NORMAL, LOGNORMAL, RELU, ZIPF, LABELS, HASHED_ZIPF, IDS, FEW, TIMESTAMPS, MORTON, TEXT };

static const char *const distributions[] = {
    [NORMAL] = "normal(i)",
    [LOGNORMAL] = "round(100 * exp(2 * normal(i))) / 100", /* as prices are */
    [RELU] = "fmax(normal(i), 0.0)",
    [ZIPF] = "zipf(i, 5e7)",
    [LABELS] = "noise(i) % 1000",
    [HASHED_ZIPF] = "hashed(zipf(i, 5e7))",
    [IDS] = "noise(n + noise(i) % (n / 8 + 1))", /* random, and each about 8 times */
    [FEW] = "hashed(noise(i) % 10)",
    /* Nanoseconds, 1 ms apart, each late by up to 1 s. */
    [TIMESTAMPS] = "1798000000000000000 + i * 1000000 + noise(i) % 1000000000",
    /* Points in 200 normal clusters, each 1% of the box wide. */
    [MORTON] = "uint64_t code = 0;\n"
               "for (int axis = 0; axis < 3; axis++) {\n"
               "    double x = fine(4 * n + noise(4 * i + 3) % 200 * 3 + axis) + normal(4 * i + "
               "axis) / 100;\n"
               "    uint64_t cell = fmin(fmax(x, 0.0), 1.0) * 2097151;\n"
               "    for (int bit = 0; bit < 21; bit++)\n"
               "        code |= (cell >> bit & 1) << (3 * bit + axis);\n"
               "}\n"
               "return code;"};

static char *text;
static size_t text_bytes, wanted_bytes;

static int read_source(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)place;
    FILE *file = kind == FTW_F && !fnmatch("*.@(h|hpp|cuh|py)", path, FNM_EXTMATCH)
                     ? fopen(path, "r")
                     : NULL;
    if (file) {
        text_bytes += fread(text + text_bytes, 1, wanted_bytes - text_bytes, file);
        fclose(file);
    }
    return text_bytes == wanted_bytes;
}

/* The machine's own headers and Python files, one after another. */
static void read_text(size_t bytes) {
    static const char *const folders[] = {"/usr/include", "/usr/local", "/usr/lib", "/opt"};
    if (bytes <= text_bytes)
        return;
    free(text);
    text = malloc(wanted_bytes = bytes);
    text_bytes = 0;
    for (size_t k = 0; text && k < sizeof folders / sizeof *folders && text_bytes < bytes; k++)
        nftw(folders[k], read_source, 16, FTW_PHYS);
    if (text_bytes < bytes)
        bench_fail("found only %zu of %zu bytes of source text", text_bytes, bytes);
}

/* The bytes at each position, the first on top. */
static void add_text_keys(bench_data *d) {
    void *keys = bench_blank_input(d, d->type, d->n);
    read_text((size_t)d->n + 8);
    bench_output(d, d->type, d->n + 8);
    bench_check(jp_upload(bench_queue(), d->out[0], text, (uint64_t)d->n + 8));
    const jp_code *code =
        JP_CODE("uint64_t key = 0;\n"
                "for (int k = 0; k < width; k++) key = key << 8 | text[i + k];\n"
                "return key;",
                JP_TABLE("text", JP_U8, d->out[0]), JP_SCALAR("width", JP_U64, &d->type->size));
    bench_check(jp_transform(bench_queue(), JP_ARGS(transform, .in = JP_COMPUTED(d->type, code),
                                                    .out = JP_ARRAY(d->type, keys), .n = d->n)));
}

static void set_up_keys(bench_data *d) {
    if (d->parameter == TEXT) {
        add_text_keys(d);
    } else {
        bench_input(d, d->type, d->n, distributions[d->parameter]);
        bench_output(d, d->type, d->n);
    }
}

static void set_up_pairs(bench_data *d) {
    set_up_keys(d);
    add_values(d);
}

#define KEYS(type, name, target, distribution, ...)                                                \
    {                                                                                              \
        "sort_" type "_" name, type, set_up_keys, keys, 26, target, distribution, "sort_" type,    \
            __VA_ARGS__                                                                            \
    }
#define PAIRS(type, name, target, distribution)                                                    \
    {                                                                                              \
        "sort_pairs_" type "_" name, type, set_up_pairs, pairs, 26, target, distribution,          \
            "sort_pairs_" type                                                                     \
    }

static const bench_case cases[] = {
    KEYS("f32", "normal", 1.35, NORMAL),
    KEYS("f32", "relu", 1.00, RELU),
    KEYS("i32", "zipf", 1.30, ZIPF),
    KEYS("i32", "labels", 1.00, LABELS),
    KEYS("i32", "text", 1.00, TEXT),
    KEYS("f64", "normal", 2.00, NORMAL, .first_call_seconds = 1.2),
    KEYS("f64", "lognormal", 1.00, LOGNORMAL),
    KEYS("i64", "timestamps", 2.10, TIMESTAMPS),
    KEYS("i64", "hashed_zipf", 2.00, HASHED_ZIPF),
    KEYS("i64", "text", 1.70, TEXT),
    KEYS("i64", "morton", 1.80, MORTON),
    PAIRS("f32", "normal", 1.15, NORMAL),
    PAIRS("i32", "zipf", 1.10, ZIPF),
    PAIRS("i32", "text", 1.00, TEXT),
    PAIRS("f64", "normal", 1.70, NORMAL),
    PAIRS("i64", "hashed_zipf", 1.60, HASHED_ZIPF),
    PAIRS("i64", "text", 1.40, TEXT),
    PAIRS("i64", "morton", 1.50, MORTON),
    PAIRS("i64", "ids", 1.00, IDS),
    PAIRS("i64", "few", 4.00, FEW),
};
BENCH_REGISTER(cases)
