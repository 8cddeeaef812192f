/* The LSD radix sort. One launch counts digits and schedules the onesweep passes, and one makes them
 * all. */
#include "primitives/sort/sort.h"

#include <jitprim/device/common/sizes.h>
#include <jitprim/device/sort/radix/radix_count.h>
#include <jitprim/device/sort/radix/radix_sort.h>

JPI_KNOBS_BY(radix, (keys, stable, pairs), {
    int threads, items, resident; /* the tiling of the steps */
    int count_threads, count_loads;
    int lead_eighths; /* how far ahead tiles are prefetched, as a share of the grid */
});

typedef struct job {
    const jpi_sorting *sorting;
    const jpi_records *records;
    radix_knobs tuned;
    jpi_radix_group group;
    jpi_radix_memory memory;
} job;

static int64_t tile_bytes(const job *sort) {
    const jpi_records *records = sort->records;
    return jpi_onesweep_bytes(sort->tuned.threads, sort->tuned.items,
                              records->key_bytes + records->payload_bytes, records->shows_ties,
                              sort->group.Count->size);
}

/* The number of items is odd, or evenly spread digits would all start in the same bank. */
static void fit_tiles(const jpi_plan *plan, job *sort) {
    sort->tuned.items = (int)jpi_odd_up_to(sort->tuned.items);
    while (sort->tuned.items > 1 &&
           tile_bytes(sort) > jpi_max_shared_bytes(plan) / sort->tuned.resident - 1024)
        sort->tuned.items -= 2;
}

static int tile_items(const job *sort) {
    return sort->tuned.threads * sort->tuned.items;
}

/* Keys of up to four bytes gain from a finish only if it can spread them. */
static bool may_finish(const jpi_order *order) {
    bool may_spread = !order->fields && !order->bits && jpi_class_of(order->type) != JPI_FLOAT;
    return order->key_bits > (may_spread ? 16 : 32);
}

static void take_memory(jpi_plan *plan, const jpi_whole_sorting *whole, job *sort) {
    uint64_t row_bytes = JPI_RADIX_BINS * sort->group.Count->size;
    uint64_t digits =
        UINT64_C(1) << jpi_floor_log2((sort->sorting->order.key_bits + 7) / 8 * 2 - 1);
    sort->memory =
        (jpi_radix_memory){.spare = whole->spare, .work = whole->work, .turns = whole->turns};
    sort->memory.schedule = jpi_scratch(plan, 1, JPI_SCHEDULE_STEPS_BYTES + digits * row_bytes);
    sort->memory.tile_words =
        jpi_scratch(plan, jpi_divide_up(sort->sorting->n, tile_items(sort)), row_bytes);
}

static jp_status count_digits(jpi_plan *plan, const jpi_whole_sorting *whole, const job *sort) {
    int64_t n = sort->sorting->n, key_bytes = (int64_t)sort->sorting->order.type->size;
    bool is_big = key_bytes > JPI_MAX_WHOLE_CARRIED_BYTES;
    int64_t threads = is_big ? jpi_min(sort->tuned.count_threads, 256) : sort->tuned.count_threads;
    jpi_packs_group packs = {16 % key_bytes ? 1 : 16 / key_bytes,
                             is_big ? 1 : sort->tuned.count_loads};
    jpi_shape shape = {
        jpi_min(jpi_divide_up(n, threads * packs.pack * packs.loads), jpi_multiprocessors(plan)),
        threads};
    return JPI_LAUNCH(plan, radix_count, shape, .radix = sort->group, .packs = packs,
                      .may_sample = whole->may_sample, .may_be_bare = whole->may_be_bare,
                      .bound = n, .least_sampled = whole->least_sampled,
                      .least_uneven = whole->least_uneven,
                      .test_force_sample = whole->test_force_sample,
                      .state = jpi_state(plan, jpi_state_bytes(1, 4)), .memory = sort->memory,
                      .tile_items = tile_items(sort), .in_place = plan->call.in_place);
}

jp_status jpi_radix_sort(jpi_plan *plan, const jpi_whole_sorting *whole) {
    const jpi_records *records = &whole->records;
    int64_t n = whole->sorting->n;
    int variant = records->payload_bytes ? JPI_VARIANT(radix, pairs)
                  : records->shows_ties  ? JPI_VARIANT(radix, stable)
                                         : JPI_VARIANT(radix, keys);
    job sort = {
        whole->sorting,
        records,
        tune_radix(plan, (jpi_workload){records->key_bytes, n, variant}),
        {whole->sorting->views, records->group, whole->count, may_finish(&whole->sorting->order)}};
    const radix_knobs *tuned = &sort.tuned;
    fit_tiles(plan, &sort);
    take_memory(plan, whole, &sort);
    JPI_TRY(count_digits(plan, whole, &sort));
    int64_t blocks =
        jpi_min(jpi_divide_up(n, tile_items(&sort)), jpi_multiprocessors(plan) * tuned->resident);
    jpi_shape shape = {blocks, tuned->threads, tile_bytes(&sort), .dependent_launch = n <= 1 << 20,
                       .any_alignment = true};
    jpi_radix_sort_kernel kernel = {.radix = sort.group,
                                    .items = tuned->items,
                                    .resident_blocks = tuned->resident,
                                    .test_force_rerank = whole->test_force_rerank,
                                    .bound = n,
                                    .memory = sort.memory,
                                    .lead = (int)(blocks * tuned->lead_eighths / 8)};
    JPI_TRY(JPI_LAUNCH_WITH(plan, radix_sort, shape, &kernel));
    kernel.radix.records.order.order_is_bare = shape.dependent_launch = true;
    return whole->may_be_bare ? JPI_LAUNCH_WITH(plan, radix_sort, shape, &kernel) : JP_OK;
}
