#include "primitives/whole_segments.h"

enum {
    FEW_SEGMENTS = 512, /* cannot fill the device, so each gets a large block */
    SOME_SEGMENTS = 4096
};

/* jp_prepare meets these kernels at small counts, so only `from` and `to` may vary with the count. */
JPI_KNOBS(whole, {
    int threads, short_threads; /* the second for many segments of up to `short_bytes` */
    int short_bytes;
    int vectors;        /* of 16 bytes, that a thread holds at once */
    int resident_warps; /* that a multiprocessor has registers for */
    int small_bytes;    /* in a call of up to so many, no segment is too long for a large block */
    int from, to;       /* the bytes of the mean segment; less than `from` if they are not many */
    int pieces;         /* the most for the long segments */
    int piece_rounds;   /* the least of one, in what a block holds at once */
    int ahead_bytes;    /* that are prefetched while the offsets are on their way */
});

static jp_status launch(jpi_call *call, const char *kernel, const jpi_walk *walk,
                        const whole_knobs *tuned, int threads, jpi_walking how) {
    int widest, pack = jpi_pack_items(call, walk->item, &widest);
    uint64_t bytes = walk->partial_bytes;
    int64_t warps = jpi_min(tuned->resident_warps, bytes > 16  ? 16
                                                   : bytes > 8 ? 24
                                                   : bytes > 4 ? 32
                                                               : 64);
    jpi_constant(call, "whole_segments", true);
    jpi_constant(call, "pack", pack);
    jpi_constant(
        call, "packs",
        jpi_loads_for(16 * tuned->vectors, pack * widest, (int)jpi_min(tuned->vectors, 32 / pack)));
    jpi_constant(call, "residents", (int)jpi_max(1, 32 * warps / threads));
    jpi_constant(call, "lanes", 1); /* these two are for the walker's half of the source */
    jpi_constant(call, "grain", pack);
    if (how.pieces)
        JPI_TRY(jpi_state(call, jpi_state_bytes(how.pieces, walk->partial_bytes), 1, &how.state));
    jpi_shape shape = {how.pieces + walk->segments.count, threads};
    return JPI_LAUNCH(call, kernel, shape, &how);
}

jp_status jpi_try_whole_segments(jpi_call *call, const char *kernel, const char *variant,
                                 const jpi_walk *walk, bool *done) {
    const jpi_segments *segments = &walk->segments;
    int64_t size = (int64_t)walk->item->size, n = walk->n, count = segments->count;
    int64_t length = segments->form == JPI_FIXED ? jpi_min(segments->length, n) : n / count;
    whole_knobs tuned = tune_whole(call, (jpi_workload){size, n, variant, walk->portable});
    bool is_small = count <= SOME_SEGMENTS && n <= tuned.small_bytes / jpi_max(8, size);

    /* Ranges have no order in which to search for the long ones. */
    *done = segments->form == JPI_RANGES
                ? is_small
                : length <= tuned.to / size && jpi_max(n, count) <= INT64_C(1) << 30 &&
                      (count <= SOME_SEGMENTS || length >= jpi_max(1, tuned.from / size));
    *done &= size <= JPI_MAX_SMALL_ITEM_BYTES;
    if (!*done)
        return JP_OK;

    bool are_short = count > FEW_SEGMENTS && length <= tuned.short_bytes / size;
    int threads = are_short ? tuned.short_threads : tuned.threads;
    int64_t least = (int64_t)tuned.piece_rounds * threads * tuned.vectors * 16 / jpi_max(4, size);
    int64_t steps = jpi_max(jpi_max(2 * length, least), jpi_divide_up(n + count, tuned.pieces));
    jpi_walking how = {n, .piece_steps = INT32_MAX, .ahead = tuned.ahead_bytes / (int)size};
    if (segments->form == JPI_OFFSETS && (are_short || !is_small) && n > steps) {
        how.piece_steps = (int32_t)steps;
        how.pieces = (int32_t)jpi_divide_up(n + count, steps);
    }
    jpi_mark mark = jpi_set_mark(call);
    JPI_TRY(launch(call, kernel, walk, &tuned, threads, how));
    jpi_rewind(call, mark);

    /* jp_prepare covers fewer segments too, which are longer. */
    *done = call->queue || n <= tuned.to / size || segments->form == JPI_RANGES;
    return JP_OK;
}
