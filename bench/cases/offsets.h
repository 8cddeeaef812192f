/* CSR offsets as the second input of a case. */
#ifndef BENCH_OFFSETS_H
#define BENCH_OFFSETS_H

#include "case.h"

/* The parameter of a case is the length of its segments, or one of these. */
enum { UP_TO_64 = -1, POWER_LAW = -2, ABOUT_4096 = -3, LOPSIDED = -4, SINGLE = 1 << 30 };

static inline const char *length_code(int64_t parameter) {
    return parameter == UP_TO_64     ? "1 + noise(i) % 64"
           : parameter == POWER_LAW  ? "fmin(4e6, pow(1.0 - uniform(i), -1 / 0.9))"
           : parameter == ABOUT_4096 ? "1 - 4096 * log(1.0 - uniform(i))"
           : parameter == LOPSIDED   ? "i == 1 ? n / 2 : 2000"
                                     : "parameter";
}

/* Adds the offsets of segments that cover the n items, and counts them. */
static inline void add_offsets(bench_data *d) {
    int64_t most = d->parameter > 0 ? (d->n + d->parameter - 1) / d->parameter : d->n;
    jp_view lengths = bench_generator(d, JP_I64, length_code(d->parameter));
    int32_t *offsets = bench_blank_input(d, JP_I32, most + 2), *d_count = offsets + most + 1, count;
    const jp_code *cut_off = JP_CODE("to[i] = v < n ? v : n", JP_TABLE("to", JP_I32, offsets),
                                     JP_SCALAR("n", JP_I64, &d->n));
    const jp_code *starts =
        JP_CODE("at < n", JP_COLUMN("at", JP_I32, offsets), JP_SCALAR("n", JP_I64, &d->n));
    jp_queue *q = bench_queue();
    bench_check(jp_scan(q, JP_ARGS(scan, .in = lengths, .out = JP_COMPUTED(JP_I64, cut_off),
                                   .n = most + 1, .op = JP_SUM, .exclusive = 1)));
    bench_check(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_I32, starts),
                                     .out = JP_ARRAY(JP_I32, d_count), .n = most, .op = JP_SUM)));
    bench_check(jp_download(q, &count, d_count, sizeof count));
    d->count = count;
}

#define OFFSETS(d) JP_SEGMENTS(.count = (d)->count, .offsets = JP_ARRAY(JP_I32, (d)->in[1]))

#endif
