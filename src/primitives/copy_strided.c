#include "runtime/primitive.h"

#include <inttypes.h>
#include <jitprim/copy.h>
#include <stdlib.h>

enum { MAX_RANK = 4, MAX_TILED_ITEM_BYTES = 16, NO_AXIS = -1 };

/* More items than any memory holds, and few enough that sums of four cannot overflow. */
#define MAX_REACH (INT64_C(1) << 56)

/* Its twin is Axis in kernels_src/device/axes.cuh. */
typedef struct axis {
    int64_t extent, in_stride, out_stride;
    uint64_t steps, inverse;
} axis;

/* The first axis varies fastest. */
typedef struct walk {
    axis of[MAX_RANK];
    int rank;
    int counted; /* the axis that n_device bounds, or NO_AXIS */
} walk;

static jp_status check_extent(const jp_copy_strided_args *args, int64_t *items) {
    if (args->rank < 1 || args->rank > MAX_RANK)
        return jpi_fail(args->rank ? JP_ERROR_LIMIT : JP_ERROR_MISSING,
                        "rank is %u; it must be from 1 to %d", args->rank, MAX_RANK);
    int64_t product = 1;
    bool is_empty = false;
    for (uint32_t k = 0; k < MAX_RANK; k++) {
        int64_t length = args->extent[k];
        if (k >= args->rank && length)
            return jpi_fail(JP_ERROR_INVALID, "extent[%u] is set, but rank is %u", k, args->rank);
        if (length < 0)
            return jpi_fail(JP_ERROR_COUNT, "extent[%u] is %" PRId64 "; it must not be negative", k,
                            length);
        is_empty |= k < args->rank && !length;
        if (length && (__builtin_mul_overflow(product, length, &product) || product > MAX_REACH))
            return jpi_fail(JP_ERROR_COUNT, "the product of extent is more than any memory holds");
    }
    *items = is_empty ? 0 : product;
    return JP_OK;
}

/* Fills in the default strides, and gives how many items from item 0 on must be touched. */
static jp_status read_strides(const jp_copy_strided_args *args, const char *name,
                              const int64_t *given, int64_t *strides, int64_t *touched) {
    int64_t packed = 1;
    for (int k = (int)args->rank - 1; k >= 0; packed *= args->extent[k--]) {
        int64_t reach;
        strides[k] = args->extent[k] < 2 ? 0 : given ? given[k] : packed;
        if (__builtin_mul_overflow(strides[k], args->extent[k], &reach) || reach > MAX_REACH ||
            reach < -MAX_REACH)
            return jpi_fail(JP_ERROR_COUNT, "%s[%d] is %" PRId64 ", which leads past any memory",
                            name, k, strides[k]);
    }
    *touched = packed > 0;
    for (uint32_t pass = 0; pass < args->rank; pass++)
        for (uint32_t k = 0; k < args->rank; k++)
            if (strides[k] == *touched)
                *touched *= args->extent[k];
    return JP_OK;
}

/* Two coordinates meet if one axis stands still, or steps to where another one gets. */
static jp_status check_collisions(const jp_copy_strided_args *args, const int64_t *strides) {
    for (uint32_t k = 0; k < args->rank; k++)
        for (uint32_t other = 0; other < args->rank && args->extent[k] > 1; other++) {
            int64_t step = llabs(strides[k]), other_step = llabs(strides[other]);
            if (!step || (other != k && other_step && step % other_step == 0 &&
                          step / other_step < args->extent[other]))
                return jpi_fail(JP_ERROR_OVERLAP,
                                "out_strides[%u] is %" PRId64 ", so two items have one place", k,
                                strides[k]);
        }
    return JP_OK;
}

static void swap_axes(walk *w, int a, int b) {
    axis held = w->of[a];
    w->of[a] = w->of[b];
    w->of[b] = held;
    w->counted = w->counted == a ? b : w->counted == b ? a : w->counted;
}

/* The axes in the order of the output's memory, without those of one item, and joined where both
 * sides run on from one into the next. */
static walk plan_walk(const jp_copy_strided_args *args, const int64_t *in, const int64_t *out) {
    walk sorted = {.counted = args->n_device.kind ? 0 : NO_AXIS};
    for (uint32_t k = 0; k < args->rank; k++) {
        if (args->extent[k] == 1 && (k || !args->n_device.kind))
            continue;
        sorted.of[sorted.rank] = (axis){args->extent[k], in[k], out[k]};
        for (int at = sorted.rank++; at > 0; at--)
            if (sorted.of[at - 1].extent == 1 ||
                llabs(sorted.of[at].out_stride) < llabs(sorted.of[at - 1].out_stride))
                swap_axes(&sorted, at, at - 1);
    }
    walk joined = {{{1, 1, 1}}, 0, NO_AXIS};
    for (int k = 0; k < sorted.rank; k++) {
        axis next = sorted.of[k], *last = k ? &joined.of[joined.rank - 1] : NULL;
        if (last && k != sorted.counted && k - 1 != sorted.counted &&
            next.in_stride == last->extent * last->in_stride &&
            next.out_stride == last->extent * last->out_stride) {
            last->extent *= next.extent;
            continue;
        }
        if (k == sorted.counted)
            joined.counted = joined.rank;
        joined.of[joined.rank++] = next;
    }
    joined.rank = (int)jpi_max(joined.rank, 1);
    return joined;
}

/* The axis along which the input's items lie closest, unless it is the same all along the first. */
static int closest_input_axis(const walk *w) {
    int closest = 0;
    for (int k = 1; k < w->rank; k++)
        if (w->of[k].in_stride && llabs(w->of[k].in_stride) < llabs(w->of[closest].in_stride))
            closest = k;
    return closest;
}

/* Gives the kernel the axes, and returns the number of steps in all. */
static int64_t count_steps(jpi_call *call, walk *w, int first_step, int second_step) {
    int64_t product = 1;
    for (int k = 0; k < w->rank; k++) {
        int64_t steps = jpi_divide_up(w->of[k].extent, k == 0   ? first_step
                                                       : k == 1 ? second_step
                                                                : 1);
        w->of[k].steps = (uint64_t)steps;
        w->of[k].inverse = UINT64_MAX / (uint64_t)steps;
        product *= steps;
    }
    jpi_constant(call, "rank", w->rank);
    jpi_constant(call, "counted_axis", w->counted);
    return product;
}

static bool suits_packs(const walk *w, int pack) {
    bool suits = w->of[0].in_stride == 1 && w->of[0].out_stride == 1 && w->counted != 0 &&
                 w->of[0].extent % pack == 0;
    for (int k = 1; k < w->rank; k++)
        suits &= w->of[k].in_stride % pack == 0 && w->of[k].out_stride % pack == 0;
    return suits;
}

JPI_KNOBS(strided, {
    int threads;
    int bytes; /* that a thread of a direct copy loads at once */
    int side;  /* of a tile; a power of two */
});

static jp_status copy_directly(jpi_call *call, walk *w, const strided_knobs *tuned) {
    int widest, pack = jpi_pack_items(call, NULL, &widest);
    while (pack > 1 && !suits_packs(w, pack))
        pack /= 2;
    int threads = tuned->threads;
    int loads = jpi_loads_for(tuned->bytes, pack * widest, 8);
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
    jpi_shape shape = {jpi_divide_up(count_steps(call, w, pack, 1), (int64_t)threads * loads),
                       threads};
    return JPI_LAUNCH(call, "copy_strided", shape, w->of);
}

/* The greatest power of two that a tile with one side of `side` can have as its other. */
static int other_side(int cells, int64_t side) {
    return 1 << (63 - __builtin_clzll((uint64_t)(cells / side)));
}

/* Tiles are square, unless an axis is so short that they can take all of it. */
static jp_status copy_by_tiles(jpi_call *call, walk *w, const strided_knobs *tuned) {
    int threads = tuned->threads;
    int width = tuned->side, height = tuned->side, cells = width * height;
    if (w->of[0].extent < 32) {
        width = (int)w->of[0].extent;
        height = other_side(cells, width);
    } else if (w->of[1].extent < 32) {
        height = (int)w->of[1].extent;
        width = other_side(cells, height);
    }
    jpi_constant(call, "tile_width", width);
    jpi_constant(call, "tile_height", height);
    jpi_shape shape = {count_steps(call, w, width, height), threads};
    return JPI_LAUNCH(call, "copy_transposed", shape, w->of);
}

static jp_status copy_strided(jpi_call *call, jp_copy_strided_args *args) {
    int64_t items, in[MAX_RANK] = {0}, out[MAX_RANK] = {0}, read, written;
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(check_extent(args, &items));
    JPI_TRY(read_strides(args, "in_strides", args->in_strides, in, &read));
    JPI_TRY(read_strides(args, "out_strides", args->out_strides, out, &written));
    JPI_TRY(jpi_input(call, "n_device", &args->n_device, 1, JPI_OPTIONAL | JPI_INDEX));
    JPI_TRY(jpi_input(call, "in", &args->in, read, JPI_WIDE));
    JPI_TRY(jpi_output(call, "out", &args->out, written, JPI_WIDE));
    JPI_TRY(jpi_check_conversion("in", args->in.type, "out", args->out.type));
    JPI_TRY(jpi_check_overlaps(call));
    if (!items)
        return JP_OK;
    JPI_TRY(check_collisions(args, out));

    walk w = plan_walk(args, in, out);
    strided_knobs tuned = tune_strided(call, (jpi_workload){(int64_t)args->in.type->size, items});
    int closest = closest_input_axis(&w);
    if (!closest || args->in.type->size > MAX_TILED_ITEM_BYTES)
        return copy_directly(call, &w, &tuned);
    swap_axes(&w, 1, closest);
    return copy_by_tiles(call, &w, &tuned);
}

JPI_PRIMITIVE(copy_strided, copy_strided);
