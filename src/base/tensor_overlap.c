#include "base/tensor_overlap.h"

#include "base/integers.h"

#include <stdlib.h>

enum { MAX_TRIALS = 4096 };

/* The numbers `least` + x[0] * of[0].stride + x[1] * of[1].stride + ..., for each x[k] from 0 to
 * below of[k].extent. The strides are positive and fall. */
typedef struct sums {
    int64_t least;
    int count;
    jpi_dimension of[2 * JP_MAX_RANK];
} sums;

/* Adds a term x * stride, for each x from `first` to `last`. */
static void add_term(sums *all, int64_t stride, int64_t first, int64_t last) {
    all->least += stride * (stride < 0 ? last : first);
    jpi_dimension term = {last - first + 1, llabs(stride)};
    for (int k = 0; k < all->count; k++)
        if (all->of[k].stride == term.stride) {
            all->of[k].extent += term.extent - 1;
            return;
        }
    if (!term.stride)
        return;
    int at = all->count++;
    for (; at > 0 && all->of[at - 1].stride < term.stride; at--)
        all->of[at] = all->of[at - 1];
    all->of[at] = term;
}

/* Whether the terms from number `k` on can add up to a number from `low` to `high`. */
static bool search(const sums *all, int k, int64_t low, int64_t high, int *trials) {
    if (k == all->count || high < 0)
        return low <= 0 && high >= 0;
    int64_t stride = all->of[k].stride, rest = 0;
    for (int later = k + 1; later < all->count; later++)
        rest += all->of[later].stride * (all->of[later].extent - 1);
    int64_t last = jpi_min(all->of[k].extent - 1, high / stride);
    for (int64_t x = jpi_divide_up(jpi_max(0, low - rest), stride); x <= last && *trials > 0; x++) {
        --*trials;
        if (search(all, k + 1, low - x * stride, high - x * stride, trials))
            return true;
    }
    return false;
}

static bool has_sum_within(const sums *all, int64_t low, int64_t high) {
    return search(all, 0, low - all->least, high - all->least, &(int){MAX_TRIALS});
}

/* The largest whole block of the span's first `count` items. */
static jpi_dimensions touched(const jpi_span *span) {
    if (!span->layout)
        return (jpi_dimensions){1, {{span->count, span->count > 1 ? span->stride : 0}}};
    jpi_dimensions block = jpi_collapse(span->layout, span->type);
    int64_t left = span->count;
    for (int k = 0; k < block.rank; k++) {
        int64_t extent = block.of[k].extent;
        block.of[k].extent = jpi_max(1, jpi_min(extent, left));
        left /= extent;
    }
    return block;
}

bool jpi_tensors_overlap(const jpi_span *a, const jpi_span *b) {
    jpi_dimensions x = touched(a), y = touched(b);
    sums distances = {(int64_t)((uintptr_t)a->data - (uintptr_t)b->data)};
    for (int k = 0; k < x.rank; k++)
        add_term(&distances, x.of[k].stride, 0, x.of[k].extent - 1);
    for (int k = 0; k < y.rank; k++)
        add_term(&distances, -y.of[k].stride, 0, y.of[k].extent - 1);
    return has_sum_within(&distances, 1 - (int64_t)a->type->size, (int64_t)b->type->size - 1);
}

bool jpi_tensors_coincide(const jpi_span *a, const jpi_span *b) {
    jpi_dimensions x = jpi_collapse(a->layout, a->type), y = jpi_collapse(b->layout, b->type);
    bool coincide = x.rank == y.rank;
    for (int k = 0; coincide && k < x.rank; k++)
        coincide = x.of[k].stride == y.of[k].stride &&
                   (k == x.rank - 1 || x.of[k].extent == y.of[k].extent);
    return coincide;
}

/* Two items differ first in some dimension, and by any amount in those after it. */
bool jpi_overlaps_itself(const jpi_span *span) {
    jpi_dimensions block = touched(span);
    int64_t size = (int64_t)span->type->size;
    for (int first = 0; first < block.rank; first++) {
        if (block.of[first].extent == 1)
            continue;
        sums distances = {0};
        for (int k = first; k < block.rank; k++) {
            int64_t most = block.of[k].extent - 1;
            if (k == first || block.of[k].stride)
                add_term(&distances, block.of[k].stride, k == first ? 1 : -most, most);
        }
        if (has_sum_within(&distances, 1 - size, size - 1))
            return true;
    }
    return false;
}
