#include "runtime/primitive.h"

#include <inttypes.h>
#include <jitprim/copy.h>
#include <jitprim/device/copy/copy_strided.h>
#include <jitprim/device/copy/copy_transposed.h>
#include <stdlib.h>

enum { MAX_TILED_ITEM_BYTES = 16 };

/* More items than any memory holds, and few enough that sums of four cannot overflow. */
#define MAX_REACH (INT64_C(1) << 56)

static jp_status check_extent(const jp_copy_strided_args *args) {
    if (args->rank < 1 || args->rank > JPI_MAX_AXES)
        return jpi_fail(args->rank ? JP_ERROR_LIMIT : JP_ERROR_MISSING,
                        "rank is %u; it must be from 1 to %d", args->rank, JPI_MAX_AXES);
    int64_t product = 1;
    for (uint32_t k = 0; k < JPI_MAX_AXES; k++) {
        int64_t length = args->extent[k];
        if (k >= args->rank && length)
            return jpi_fail(JP_ERROR_INVALID, "extent[%u] is set, but rank is %u", k, args->rank);
        if (length < 0)
            return jpi_fail(JP_ERROR_COUNT, "extent[%u] is %" PRId64 "; it must not be negative", k,
                            length);
        if (length && (__builtin_mul_overflow(product, length, &product) || product > MAX_REACH))
            return jpi_fail(JP_ERROR_COUNT, "the product of extent is more than any memory holds");
    }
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

/* The axes as the kernels walk them. */
typedef struct walk {
    jpi_axis of[JPI_MAX_AXES];
    int rank, counted;
} walk;

static void swap_axes(walk *w, int a, int b) {
    jpi_axis held = w->of[a];
    w->of[a] = w->of[b];
    w->of[b] = held;
    w->counted = w->counted == a ? b : w->counted == b ? a : w->counted;
}

/* The axes in the order of the output's memory, without those of one item, and joined where both
 * sides run on from one into the next. */
static walk plan_walk(const jp_copy_strided_args *args, const int64_t *in, const int64_t *out) {
    walk sorted = {.counted = args->n_device.kind ? 0 : JPI_NO_AXIS};
    for (uint32_t k = 0; k < args->rank; k++) {
        if (args->extent[k] == 1 && (k || !args->n_device.kind))
            continue;
        sorted.of[sorted.rank] = (jpi_axis){args->extent[k], in[k], out[k]};
        for (int at = sorted.rank++; at > 0; at--)
            if (sorted.of[at - 1].extent == 1 ||
                llabs(sorted.of[at].out_stride) < llabs(sorted.of[at - 1].out_stride))
                swap_axes(&sorted, at, at - 1);
    }
    walk joined = {{{1, 1, 1}}, 0, JPI_NO_AXIS};
    for (int k = 0; k < sorted.rank; k++) {
        jpi_axis next = sorted.of[k], *last = k ? &joined.of[joined.rank - 1] : NULL;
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

/* Sets the steps along each axis, and gives the number of steps in all. */
static int64_t count_steps(walk *w, int first_step, int second_step) {
    int64_t product = 1;
    for (int k = 0; k < w->rank; k++) {
        int64_t steps = jpi_divide_up(w->of[k].extent, k == 0   ? first_step
                                                       : k == 1 ? second_step
                                                                : 1);
        w->of[k].steps = (uint64_t)steps;
        w->of[k].inverse = UINT64_MAX / (uint64_t)steps;
        product *= steps;
    }
    return product;
}

static jpi_axes axes_of(const walk *w) {
    return (jpi_axes){{w->of[0], w->of[1], w->of[2], w->of[3]}, w->counted};
}

/* Whether alignment to 16 bytes gains nothing for a view whose items move one by one. */
static bool is_one_access(jpi_ref view) {
    return jpi_type_of(view)->size == jpi_type_of(view)->alignment;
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

static jp_status copy_directly(jpi_plan *plan, const jpi_strided_group *views, walk *w,
                               const strided_knobs *tuned) {
    int widest, pack = jpi_pack_items(plan, NULL, &widest);
    while (pack > 1 && !suits_packs(w, pack))
        pack /= 2;
    pack >>= jpi_cover_options(plan, jpi_floor_log2(pack) + 1);
    jpi_packs_group packs = {pack, jpi_loads_for(tuned->bytes, pack * widest, 8)};
    jpi_shape shape = {
        jpi_divide_up(count_steps(w, pack, 1), tuned->threads * packs.loads), tuned->threads,
        .any_alignment = pack == 1 && is_one_access(views->in) && is_one_access(views->out)};
    return JPI_LAUNCH(plan, copy_strided, shape, .strided = *views, .packs = packs,
                      .axes = axes_of(w));
}

/* The side of a tile that takes all of a short axis, or 0 for a long one. Sides are few, so that
 * jp_prepare can cover them: an extent that it has lowered also stands for the next two each way. */
static int short_side(jpi_plan *plan, int64_t extent) {
    static const int sides[] = {2, 3, 4, 6, 8, 12, 16, 24, 32, 0};
    int k = 0;
    while (sides[k] && (extent >= 32 || sides[k] < extent))
        k++;
    k += (const int[]){0, -1, -2, 1, 2}[jpi_cover_options(plan, 5)];
    return sides[jpi_max(0, jpi_min(k, JPI_LENGTH(sides) - 1))];
}

/* Tiles are square, unless an axis is short. Their other side is then a power of two. */
static jp_status copy_by_tiles(jpi_plan *plan, const jpi_strided_group *views, walk *w,
                               const strided_knobs *tuned) {
    int width = short_side(plan, w->of[0].extent), cells = tuned->side * tuned->side;
    int height = width ? 0 : short_side(plan, w->of[1].extent);
    if (width)
        height = 1 << jpi_floor_log2(cells / width);
    else if (height)
        width = 1 << jpi_floor_log2(cells / height);
    else
        width = height = tuned->side;
    jpi_shape shape = {count_steps(w, width, height), tuned->threads,
                       .any_alignment = is_one_access(views->in) && is_one_access(views->out)};
    return JPI_LAUNCH(plan, copy_transposed, shape, .strided = *views, .tile_width = width,
                      .tile_height = height, .axes = axes_of(w));
}

static int64_t count_items(const jp_copy_strided_args *args) {
    int64_t items = 1;
    for (uint32_t k = 0; k < args->rank; k++)
        items *= args->extent[k];
    return items;
}

/* Lets jp_prepare come to every walk of a smaller call. Where the input's rows overlap, those include
 * the extent at which they adjoin. */
static void cover_smaller_extents(jpi_plan *plan, jp_copy_strided_args *args) {
    const int64_t *strides = args->in_strides;
    for (uint32_t k = 0; k < args->rank; k++) {
        for (uint32_t outer = 0; strides && outer < k; outer++) {
            __int128 adjoining = strides[k] ? (__int128)strides[outer] / strides[k] : 0;
            if (adjoining > 2 && adjoining < args->extent[k] && jpi_cover_both(plan, false))
                args->extent[k] = (int64_t)adjoining;
        }
        /* The strides leave only the first extent room to grow. */
        jpi_cover_up_to(plan, &args->extent[k], k ? args->extent[k] : INT64_MAX);
    }
}

static jp_status copy_strided(jpi_plan *plan, jp_copy_strided_args *args) {
    int64_t in[JPI_MAX_AXES] = {0}, out[JPI_MAX_AXES] = {0}, read, written;
    jpi_strided_group views;
    JPI_TRY(jpi_check_reserved(args->reserved));
    JPI_TRY(check_extent(args));
    int64_t given_items = count_items(args);
    cover_smaller_extents(plan, args);
    int64_t items = count_items(args);
    JPI_TRY(read_strides(args, "in_strides", args->in_strides, in, &read));
    JPI_TRY(read_strides(args, "out_strides", args->out_strides, out, &written));
    JPI_TRY(
        jpi_input(plan, &views.n_device, "n_device", &args->n_device, 1, JPI_OPTIONAL | JPI_INDEX));
    JPI_TRY(jpi_input(plan, &views.in, "in", &args->in, read, JPI_WIDE));
    JPI_TRY(jpi_output(plan, &views.out, "out", &args->out, written, JPI_WIDE));
    JPI_TRY(jpi_check_copy(views.in, views.out));
    JPI_TRY(jpi_check_overlaps(plan));
    if (!items)
        return JP_OK;
    JPI_TRY(check_collisions(args, out));

    walk w = plan_walk(args, in, out);
    views.rank = w.rank;
    /* An extent that jp_prepare has lowered also stands for those that are up to twice as long. */
    items =
        jpi_min(jpi_max(given_items, items), items << jpi_cover_options(plan, (int)args->rank + 2));
    strided_knobs tuned = tune_strided(plan, (jpi_workload){(int64_t)args->in.type->size, items});
    int closest = closest_input_axis(&w);
    if (!closest || args->in.type->size > MAX_TILED_ITEM_BYTES)
        return copy_directly(plan, &views, &w, &tuned);
    swap_axes(&w, 1, closest);
    return copy_by_tiles(plan, &views, &w, &tuned);
}

JPI_PRIMITIVE(copy_strided, copy_strided);
