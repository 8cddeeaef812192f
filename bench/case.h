/* What a family of cases needs. cases/NAME.c holds our side and cases/NAME.cu any peer's. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "data.h"

#include <jitprim/jitprim.h>
#include <stdbool.h>

/* Where a call goes: to the queue, or with no queue to jp_prepare. */
typedef struct bench_target {
    jp_context *context;
    jp_queue *queue;
    jp_prepare_info prepared;
} bench_target;

#define BENCH_CALL(target, name, ...)                                                              \
    ((target)->queue                                                                               \
         ? jp_##name((target)->queue, JP_ARGS(name, __VA_ARGS__))                                  \
         : jp_prepare((target)->context, JP_ARGS(name, __VA_ARGS__), &(target)->prepared))

typedef struct bench_case {
    const char *name;
    const char *type; /* the name of a built-in type, for data->type; optional */
    /* Makes the inputs and outputs. */
    void (*set_up)(bench_data *data);
    /* One BENCH_CALL, which leaves the inputs as they were. To compile ahead of time it is also
     * called before the set-up, with null arrays and `count` equal to `n`. */
    jp_status (*call)(bench_target *target, const bench_data *data);
    int log2_n;    /* the full size */
    double target; /* the peer's time over ours at the full size; by default 0.95, as at others */

    int64_t parameter;
    const char *peer; /* the PEER to run, if not the one of the same name */
    const char *like; /* a case that moves the same bytes; this one should be within 10% of it */
    double first_call_seconds; /* a target; adds the rows first_call_cold_ and first_call_cached_ */
    bool one_launch;           /* adds the row warm_call_, beside one bare launch */
    const char *library;       /* the peer's name, if it is not CUB */
    const char *rival; /* a PEER that does as much for another result; the faster one counts */
    double target_us;  /* our time at the full size, in place of `target`; it needs no peer */
} bench_case;

void bench_register(const bench_case *cases, size_t count);

#define BENCH_REGISTER(cases)                                                                      \
    __attribute__((constructor)) static void register_##cases(void) {                              \
        bench_register(cases, sizeof(cases) / sizeof((cases)[0]));                                 \
    }

/* The rest is for set-ups. A failure in one fails the case and does not return. */

/* Adds an input of `count` items. `code` gives item i, and can use n, parameter and these, which
 * depend only on their argument, the seed and the input's place among the inputs:
 *
 *     noise(i)     64 random bits
 *     uniform(i)   a float in [0, 1)
 *     normal(i)    a standard normal double
 *     zipf(i, m)   floor(m^u) for a uniform u, as an int64_t
 *     hashed(x)    x times a large odd 64-bit constant
 *     whole(i)     a float from -8, -7, ... 8. Sums of these are exact in any grouping, which they
 *                  must be, since outputs are compared bit for bit
 */
void *bench_input(bench_data *data, const jp_type *type, int64_t count, const char *code);

/* The view that bench_input would copy, to feed another primitive: its running sum makes keys in
 * runs, or segment offsets. It lasts until the next call. */
jp_view bench_generator(const bench_data *data, const jp_type *type, const char *code);

/* Adds an input for the set-up to fill, through bench_queue(). */
void *bench_blank_input(bench_data *data, const jp_type *type, int64_t count);
jp_queue *bench_queue(void);
void bench_check(jp_status status);

/* Adds an output. Items that a call leaves unwritten must be the same on both sides. */
void bench_output(bench_data *data, const jp_type *type, int64_t count);
void bench_unordered_output(bench_data *data, const jp_type *type, int64_t count);

/* Set-ups for n random items of the case's integer type, and an output of as many or of one. */
void bench_n_to_n(bench_data *data);
void bench_n_to_one(bench_data *data);

#endif
