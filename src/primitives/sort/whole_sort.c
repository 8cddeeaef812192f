/* The sort of a whole input by its keys' bits: what it moves, and by which algorithm. */
#include "primitives/sort/sort.h"

#include <jitprim/device/engines/onesweep.h>
#include <jitprim/device/sort/radix/radix_small.h>

JPI_KNOBS(whole_sort, {
    int small;             /* one block sorts up to so many items */
    int one_way;           /* up to so many, a choice on the device is not worth its launches */
    int uneven;            /* up to so many, the sample sort takes only keys that repeat often */
    int narrow;            /* up to so many items, counts have 32 bits */
    int test_force_rerank; /* stands in for a GPU that serves a warp's atomics out of order */
    int test_force_sample; /* the sample sort takes any keys that it may */
});

static jp_status sort_in_one_block(jpi_plan *plan, const jpi_whole_sorting *whole) {
    int64_t n = whole->sorting->n, threads = n <= 1 << 10 ? 256 : 512, items = threads / 64;
    jpi_shape shape = {1, threads,
                       jpi_block_sort_bytes(threads, items, whole->sorting->order.key_bits),
                       .any_alignment = true};
    return JPI_LAUNCH(plan, radix_small, shape, .sorted = whole->sorting->views,
                      .records = whole->records.group, .items = items, .bound = n,
                      .positions = whole->work.payloads);
}

static void take_workspaces(jpi_plan *plan, jpi_whole_sorting *whole) {
    const jpi_sorting *sorting = whole->sorting;
    jpi_records records = whole->records;
    /* A key of one byte needs one fill, or one pass unless that would be in place. */
    if (sorting->order.key_bits <= 8 && !(records.shows_ties && plan->call.in_place))
        return;
    whole->spare = jpi_take_workspace(plan, &records, sorting->n, NULL);
    if (whole->gathers) {
        records.payload_bytes = 0;
        whole->work.keys = jpi_take_workspace(plan, &records, sorting->n, &sorting->views).keys;
    } else {
        whole->work = jpi_take_workspace(plan, &records, sorting->n, &sorting->views);
    }
}

static jp_status sort_in_passes(jpi_plan *plan, jpi_whole_sorting *whole, whole_sort_knobs tuned) {
    const jpi_order *order = &whole->sorting->order;
    int64_t n = whole->sorting->n;
    whole->count = n <= jpi_min(tuned.narrow, 1 << 29) ? JP_U32 : JP_U64;
    whole->test_force_rerank = tuned.test_force_rerank;
    whole->test_force_sample = tuned.test_force_sample;
    whole->least_sampled = tuned.one_way;
    whole->least_uneven = tuned.uneven;
    if (n > tuned.one_way && order->width > 16) {
        whole->may_sample = true;
        whole->may_be_bare = jpi_carries_keys(&whole->records) && !whole->records.payload_bytes &&
                             !order->fields && !order->bits &&
                             jpi_class_of(order->type) == JPI_FLOAT;
        whole->turns = jpi_scratch(plan, 1, sizeof(jpi_turns));
    }
    take_workspaces(plan, whole);
    JPI_TRY(jpi_radix_sort(plan, whole));
    return whole->may_sample ? jpi_sample_sort(plan, whole) : JP_OK;
}

jp_status jpi_whole_sort(jpi_plan *plan, const jpi_sorting *sorting) {
    const jpi_sorted_group *views = &sorting->views;
    const jpi_order *order = &sorting->order;
    int64_t n = sorting->n;
    if (n > INT64_C(1) << 44)
        return jpi_fail(JP_ERROR_COUNT,
                        "n is past 2^44; no memory holds the scratch for such a sort");
    jpi_record_limits limits = {JPI_MAX_WHOLE_CARRIED_BYTES, JPI_MAX_WHOLE_CARRIED_BYTES, true,
                                n <= INT64_C(1) << 32 ? JP_U32 : JP_U64};
    jpi_whole_sorting whole = {sorting, jpi_choose_records(order, views, limits)};
    const jpi_records *records = &whole.records;
    whole_sort_knobs tuned = tune_whole_sort(plan, (jpi_workload){records->key_bytes, n});

    jpi_stash stash = jpi_take_stash(plan, records, views, n);
    JPI_TRY(jpi_fill_stash(plan, records, views, n, stash));
    whole.gathers = records->gathers_keys || records->gathers_values;
    if (whole.gathers)
        whole.work.payloads = jpi_scratch(plan, n, limits.position->size);
    if (n <= jpi_min(tuned.small, order->key_bits > 64 ? 1 << 10 : 1 << 12))
        JPI_TRY(sort_in_one_block(plan, &whole));
    else
        JPI_TRY(sort_in_passes(plan, &whole, tuned));
    return whole.gathers ? jpi_gather(plan, records, views, n, stash, whole.work.payloads) : JP_OK;
}
