#include "axes.h"

#include "test.h"

Axis full_axis(int64_t outer, int64_t length, int64_t inner) {
    describe_case("shape (%ld, %ld, %ld)", outer, length, inner);
    int64_t count = outer * inner, n = count * length;
    return (Axis){{.count = count, .length = length, .inner = inner}, n, .n = n, .count = count};
}

/* Each order of magnitude is as likely as another. */
static int64_t random_extent(int64_t most) {
    int64_t extent = (int64_t)pow((double)most + 1, (double)random_between(0, 999) / 1000);
    return extent > 8 && random_between(0, 2) == 0 ? extent & -8 : extent;
}

Axis random_axis(int64_t most) {
    int64_t inner = 1 + random_extent(random_bits() & 1 ? 40 : most / 4);
    int64_t length = random_extent(most / inner);
    return full_axis(random_extent(most / inner / length), length, inner);
}

Axis cut_axis(Axis axis, Cut cut) {
    axis.n = random_between(0, axis.n);
    if (cut == CUT_ON_HOST)
        axis.bound = axis.n;
    else
        axis.n_device = DEVICE_VALUE(JP_I64, int64_t, axis.n);
    if (cut == CUT_SEGMENTS_TOO) {
        axis.count = random_between(0, axis.count);
        axis.segments.count_device = DEVICE_VALUE(JP_I64, int64_t, axis.count);
    }
    describe_case("%ld of %ld segments of length %ld and inner %ld, n = %ld, cut %d", axis.count,
                  axis.segments.count, axis.segments.length, axis.segments.inner, axis.n, cut);
    return axis;
}

int64_t position_of(const Axis *axis, int64_t s, int64_t t) {
    int64_t inner = axis->segments.inner;
    return (s / inner * axis->segments.length + t) * inner + s % inner;
}

int64_t length_of(const Axis *axis, int64_t s) {
    int64_t length = axis->segments.length;
    while (length > 0 && position_of(axis, s, length - 1) >= axis->n)
        length--;
    return length;
}
