/* The shapes of the top-k cases, for both sides. */
#ifndef BENCH_TOP_K_H
#define BENCH_TOP_K_H

#include <stdint.h>

/* A language model's logits: 64 rows of 128,000 at 2^23 items. A row is whole chunks. */
enum { LOGITS_K = 50, LOGITS_CHUNK = 4000, LOGITS_CHUNKS = 32 };

static inline int64_t logits_rows(int64_t n) {
    return n >> 17 ? n >> 17 : 1;
}

static inline int64_t logits_chunks(int64_t n) {
    return n >> 17 ? LOGITS_CHUNKS : n / LOGITS_CHUNK;
}

/* A router's choice of experts. */
enum { EXPERTS_K = 8, EXPERTS = 256 };

/* The parameter of an unsegmented case is its distribution, above the power of two of its k. */
static inline int64_t whole_k(int64_t parameter, int64_t n) {
    int64_t k = INT64_C(1) << (parameter & 63);
    return k < n ? k : n;
}

#endif
