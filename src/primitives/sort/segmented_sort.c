/* kernels_src/device/sort/segmented/segmented_sort.cuh describes the way that each segment goes. */
#include "primitives/common/look_back.h"
#include "primitives/sort/sort.h"

#include <jitprim/device/sort/segmented/segmented_sort_few.h>
#include <jitprim/device/sort/segmented/segmented_sort_radix.h>
#include <jitprim/device/sort/segmented/segmented_sort_short.h>
#include <jitprim/device/sort/segmented/segmented_sort_tiles.h>

enum { MAX_CARRIED_VALUE_BYTES = 16, MAX_RADIX_BITS = 64, COUNTS_BYTES = 256 };
_Static_assert(sizeof(jpi_list_counts) <= COUNTS_BYTES, "the digits' counts follow them");

/* Past it a list's tiles could not be counted in 32 bits. No memory holds as many. */
#define MAX_ITEMS (INT64_C(1) << 38)

/* The four kernels' blocks. An item counts as the bytes that it takes in registers. */
JPI_KNOBS_BY(segmented_sort, (keys, stable, less), {
    int few; /* up to so many segments each get a large block */
    int few_threads, few_items, few_blocks;
    int row_items; /* in place of few_items; see stretch_few_items */
    int short_threads, short_items;
    int threads, items, blocks;
    int radix_threads, radix_items, radix_blocks;
    int radix_from;   /* a call of up to so many items is not worth the radix kernel's launch */
    int merge_passes; /* if set, the most before a segment goes to the radix kernel */
    int test_force_rerank; /* every tile is ranked again, as after atomics out of order */
});

typedef struct job {
    const jpi_sorting *sorting;
    int64_t n, longest, segments;
    jpi_records records;
    jpi_segmented_sort_group group;
    jpi_segmented_work work;

    segmented_sort_knobs tuned;
    bool are_few, by_digits;
    int max_short, tile_items;

    int digit_count;
    const jp_type *count;
} job;

/* An odd number of items, at most `most`, that take about `bytes`. */
static int items_for(int64_t bytes, int bytes_each, int64_t most) {
    return (int)jpi_odd_up_to(jpi_min(most, bytes / bytes_each));
}

static int record_bytes(const job *sort) {
    return sort->records.key_bytes + sort->records.payload_bytes;
}

/* What a record takes in registers. */
static int record_words(const job *sort) {
    return (sort->records.key_bytes + 3) / 4 + (sort->records.payload_bytes + 3) / 4;
}

static int64_t few_bytes(const job *sort) {
    return jpi_few_bytes(sort->tuned.few_threads, sort->tuned.few_items, record_bytes(sort),
                         sort->by_digits);
}

/* Beside a record, a sort by digits keeps its bits, its origin and its rank in registers. */
static void fit_few_items(const jpi_plan *plan, job *sort) {
    int threads = sort->tuned.few_threads, *items = &sort->tuned.few_items;
    if (sort->by_digits)
        *items = items_for((64 << 10) / threads / sort->tuned.few_blocks - 24,
                           sort->records.shows_ties ? record_words(sort) + 5 : 3, *items);
    else
        *items = items_for(34 * 256 / threads, record_words(sort), *items);
    while (*items > 1 && few_bytes(sort) > jpi_max_shared_bytes(plan) - 1024)
        *items -= 2;
}

/* Whether segments of one length, too long for a tile, fit a block that sorts by digits. That is twice
 * as fast as sorting two tiles and merging them. Positions need no registers until the end. */
static bool stretch_few_items(const jpi_plan *plan, job *sort, const jpi_segments *segments) {
    segmented_sort_knobs *tuned = &sort->tuned;
    if (segments->form != JPI_FIXED || !sort->by_digits || jpi_carries_values(&sort->records) ||
        sort->group.first_k || sort->longest <= sort->tile_items ||
        sort->longest > (int64_t)tuned->few_threads * tuned->row_items ||
        jpi_few_bytes(tuned->few_threads, tuned->row_items, record_bytes(sort), true) >
            jpi_max_shared_bytes(plan) - 1024)
        return false;
    tuned->few_items = tuned->row_items;
    tuned->few_blocks = 1;
    return true;
}

/* Wide records are fewer, so that registers and shared memory hold them. Up to four passes by digits
 * end sooner than all rounds of merging. */
static void choose_tiles(const jpi_plan *plan, job *sort) {
    const jpi_order *order = &sort->sorting->order;
    segmented_sort_knobs *tuned = &sort->tuned;
    int bytes = 4 * record_words(sort);
    sort->by_digits = order->is_radix && order->key_bits <= 32 && jpi_carries_keys(&sort->records);
    int variant = !sort->by_digits           ? JPI_VARIANT(segmented_sort, less)
                  : sort->records.shows_ties ? JPI_VARIANT(segmented_sort, stable)
                                             : JPI_VARIANT(segmented_sort, keys);
    *tuned = tune_segmented_sort(plan, (jpi_workload){bytes, sort->n, variant});
    fit_few_items(plan, sort);
    sort->group.short_items = items_for(160, bytes, tuned->short_items);
    sort->group.tile_threads = tuned->threads;
    sort->group.tile_thread_items = items_for(120, bytes, tuned->items);
    sort->group.medium_classes = jpi_floor_log2(tuned->threads / 32) + 1;
    sort->are_few = sort->segments <= tuned->few;
    sort->max_short = 32 * (int)sort->group.short_items;
    sort->tile_items = tuned->threads * (int)sort->group.tile_thread_items;
}

static int64_t radix_bytes(const job *sort, int64_t thread_items) {
    return jpi_onesweep_bytes(sort->tuned.radix_threads, thread_items, record_bytes(sort),
                              sort->records.shows_ties, sort->count->size);
}

/* A segment is merged until that takes more time than the radix passes would. A sort that stops at
 * k merges less and less. */
static void choose_radix(const jpi_plan *plan, job *sort) {
    const jpi_order *order = &sort->sorting->order;
    const segmented_sort_knobs *tuned = &sort->tuned;
    sort->work.longest_merged = INT64_MAX;
    if (!order->is_radix || order->width > MAX_RADIX_BITS || !jpi_carries_keys(&sort->records) ||
        sort->group.first_k || sort->n <= tuned->radix_from)
        return;
    sort->digit_count = (int)jpi_max(1, jpi_divide_up(order->width, 8));
    sort->count = sort->n <= 1 << 29 ? JP_U32 : JP_U64;
    int64_t room = jpi_max_shared_bytes(plan) / tuned->radix_blocks - radix_bytes(sort, 0) - 2048;
    int64_t most = jpi_min(tuned->radix_items, jpi_max(1, 34 / record_words(sort) - 2));
    if (jpi_class_of(order->type) == JPI_FLOAT) /* their bits take registers too */
        most = jpi_min(most, 27);
    sort->work.radix_tile_items =
        (int64_t)tuned->radix_threads *
        items_for(room, (int)(radix_bytes(sort, 1) - radix_bytes(sort, 0)), most);
    int passes = tuned->merge_passes ? tuned->merge_passes : (int)jpi_max(3, sort->digit_count - 1);
    sort->work.longest_merged = sort->tile_items * jpi_two_to(passes);
}

/* How many segments can be longer than `length`. */
static int64_t most_past(const job *sort, int64_t length) {
    return sort->longest > length ? jpi_min(sort->segments, sort->n / (length + 1)) : 0;
}

static jpi_tile_list take_tile_list(jpi_plan *plan, int64_t capacity) {
    return (jpi_tile_list){jpi_scratch(plan, capacity, sizeof(jpi_listed_tile)),
                           (uint64_t)capacity};
}

/* The lists' counts and then those of digits, which are zeroed at once. */
static uint64_t zeroed_bytes(const jpi_segmented_work *work) {
    return COUNTS_BYTES + (uint64_t)(work->radix_slots * work->slot_bytes);
}

static void take_memory(jpi_plan *plan, job *sort) {
    const jpi_sorted_group *views = &sort->sorting->views;
    jpi_segmented_work *work = &sort->work;
    if (sort->longest > work->longest_merged) {
        work->radix_slots = most_past(sort, work->longest_merged);
        work->slot_bytes = (int64_t)sort->count->size * sort->digit_count * JPI_RADIX_BINS;
        work->radix = take_tile_list(plan, sort->n / work->radix_tile_items + work->radix_slots);
        work->tile_words =
            jpi_scratch(plan, (int64_t)work->radix.capacity, JPI_RADIX_BINS * sort->count->size);
    }
    work->counts = jpi_scratch(plan, sort->longest > sort->max_short, zeroed_bytes(work));
    work->digit_counts = work->radix_slots ? (char *)work->counts + COUNTS_BYTES : NULL;
    for (int c = 0; c < sort->group.medium_classes; c++) {
        int64_t capacity = most_past(
            sort, jpi_max(sort->max_short, c ? (16 << c) * sort->group.tile_thread_items : 0));
        work->medium[c] =
            (jpi_segment_list){jpi_scratch(plan, capacity, sizeof(int64_t)), (uint64_t)capacity};
    }
    if (sort->longest > sort->tile_items) {
        work->merged =
            take_tile_list(plan, sort->n / sort->tile_items + most_past(sort, sort->tile_items));
        work->spaces[0] = jpi_take_workspace(plan, &sort->records, sort->n, NULL);
        work->spaces[1] =
            jpi_take_workspace(plan, &sort->records, sort->n, sort->group.first_k ? NULL : views);
    }
    work->stash = jpi_take_stash(plan, &sort->records, views, sort->n);
}

/* All four kernels move items one by one. */
static jpi_shape shape_of(int64_t blocks, int64_t threads, int64_t shared_bytes, bool follows) {
    return (jpi_shape){blocks, threads, shared_bytes, .dependent_launch = follows,
                       .any_alignment = true};
}

static jp_status launch_few(jpi_plan *plan, const job *sort, bool lists) {
    jpi_shape shape =
        shape_of(sort->segments + lists, sort->tuned.few_threads, few_bytes(sort), false);
    return JPI_LAUNCH(plan, segmented_sort_few, shape, .segmented_sort = sort->group,
                      .few_items = sort->tuned.few_items, .by_digits = sort->by_digits,
                      .resident_blocks = sort->tuned.few_blocks, .work = sort->work);
}

/* A warp takes fewer segments where there would not be enough warps. */
static jp_status launch_short(jpi_plan *plan, const job *sort, bool lists) {
    if (lists)
        JPI_TRY(jpi_add_zeroing(plan, sort->work.counts, zeroed_bytes(&sort->work)));
    int64_t batch = jpi_max(1, jpi_min(32, sort->segments / (jpi_multiprocessors(plan) * 64)));
    int threads = sort->tuned.short_threads;
    jpi_shape shape =
        shape_of(jpi_divide_up(sort->segments, batch * (threads / 32)), threads, 0, false);
    return JPI_LAUNCH(plan, segmented_sort_short, shape, .segmented_sort = sort->group,
                      .work = sort->work, .batch = (int)batch);
}

static jp_status launch_tiles(jpi_plan *plan, const job *sort) {
    int64_t blocks = jpi_min(sort->n / sort->max_short + 1,
                             jpi_multiprocessors(plan) * (sort->tuned.blocks + 2));
    return JPI_LAUNCH(plan, segmented_sort_tiles, shape_of(blocks, sort->tuned.threads, 0, true),
                      .segmented_sort = sort->group, .resident_blocks = sort->tuned.blocks,
                      .work = sort->work);
}

static jp_status launch_radix(jpi_plan *plan, const job *sort) {
    const segmented_sort_knobs *tuned = &sort->tuned;
    int64_t bytes = radix_bytes(sort, sort->work.radix_tile_items / tuned->radix_threads),
            copies = 1;
    while (copies < 32 && 2 * copies * sort->digit_count * JPI_RADIX_BINS * 4 <= bytes)
        copies *= 2;
    int64_t blocks = jpi_min((int64_t)sort->work.radix.capacity,
                             jpi_multiprocessors(plan) * tuned->radix_blocks);
    return JPI_LAUNCH(
        plan, segmented_sort_radix, shape_of(blocks, tuned->radix_threads, bytes, true),
        .segmented_sort = sort->group, .Count = sort->count,
        .radix_tile_items = sort->work.radix_tile_items, .digit_count = sort->digit_count,
        .copies = copies, .resident_blocks = tuned->radix_blocks,
        .test_force_rerank = tuned->test_force_rerank, .work = sort->work);
}

jp_status jpi_segmented_sort(jpi_plan *plan, const jpi_sorting *sorting,
                             const jpi_segments *segments, jpi_ref first_k) {
    int64_t n = sorting->n;
    job sort = {sorting, n, jpi_longest_segment(segments, n), segments->count,
                .work = {n, .in_place = plan->call.in_place}};
    if (sort.segments == 0)
        return JP_OK;
    if (n > MAX_ITEMS)
        return jpi_fail(JP_ERROR_LIMIT, "n is past 2^38, the most that is sorted by segments");
    /* A top-k writes few of its values, so it carries none that is larger than a position. */
    const jp_type *position = jpi_count_type(n);
    jpi_record_limits limits = {JPI_MAX_SEGMENTED_KEY_BYTES,
                                first_k ? position->size : MAX_CARRIED_VALUE_BYTES,
                                .position = position};
    sort.records = jpi_choose_records(&sorting->order, &sorting->views, limits);
    sort.group =
        (jpi_segmented_sort_group){sorting->views, sort.records.group, segments->group, first_k};
    choose_tiles(plan, &sort);
    sort.are_few |= stretch_few_items(plan, &sort, segments);
    choose_radix(plan, &sort);
    take_memory(plan, &sort);

    bool lists = sort.longest >
                 (sort.are_few ? sort.tuned.few_threads * sort.tuned.few_items : sort.max_short);
    JPI_TRY(sort.are_few ? launch_few(plan, &sort, lists) : launch_short(plan, &sort, lists));
    if (lists)
        JPI_TRY(launch_tiles(plan, &sort));
    return lists && sort.work.radix_slots ? launch_radix(plan, &sort) : JP_OK;
}
