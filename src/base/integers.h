/* Arithmetic on counts and sizes. */
#ifndef JPI_INTEGERS_H
#define JPI_INTEGERS_H

#include <stdint.h>

static inline int64_t jpi_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t jpi_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t jpi_divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

static inline int64_t jpi_round_up(int64_t a, int64_t multiple) {
    return jpi_divide_up(a, multiple) * multiple;
}

/* 0 for 0. */
static inline int jpi_floor_log2(int64_t number) {
    return 63 - __builtin_clzll((uint64_t)number | 1);
}

/* 0 for 0 and 1. */
static inline int jpi_ceil_log2(int64_t number) {
    return number > 1 ? jpi_floor_log2(number - 1) + 1 : 0;
}

/* The count that a knob gives as a power of two. */
static inline int64_t jpi_two_to(int log2) {
    return INT64_C(1) << jpi_min(log2, 40);
}

/* The greatest odd number up to `most`, and at least 1. Threads that each own an odd number of
 * consecutive items meet in no bank of shared memory. */
static inline int64_t jpi_odd_up_to(int64_t most) {
    return jpi_max(0, most - 1) | 1;
}

/* How many packs make about `bytes`, from 1 to `most`. */
static inline int jpi_loads_for(int bytes, int pack_bytes, int most) {
    return (int)jpi_max(1, jpi_min(most, bytes / pack_bytes));
}

#endif
