/* Plans the selection that kernels_src/device/top_k/floyd_rivest.cuh describes. */
#include "primitives/top_k/query.h"

#include <jitprim/device/top_k/rank_filter.h>
#include <jitprim/device/top_k/rank_owners.h>
#include <jitprim/device/top_k/rank_sample.h>
#include <jitprim/device/top_k/rank_select.h>

enum { OWNER_THREADS = 256, STATIC_SHARED_BYTES = 13 << 10 };

/* A block sorts a few more than a window at each end. Up to COUNTED_WINDOW it just counts them. */
enum { USUAL_SPARE = 16, COUNTED_WINDOW = JPI_MOST_COUNTED - 2 * USUAL_SPARE };
_Static_assert((COUNTED_WINDOW & (COUNTED_WINDOW - 1)) == 0, "jp_prepare tries powers of two");

/* An item is a candidate, and the count is a segment's usual length. Sizes are powers of two. */
JPI_KNOBS_BY(top_k, (fixed, ragged), {
    int tiny; /* many segments of up to so many keys a rank are sooner sorted */
    int threads;
    int few;                     /* up to so many segments each get the largest block */
    int capacity, most_capacity; /* of a block's list: for a small k, and for any */
    int reach;                   /* log2 of the most keys that are worth leaving to one block */
    int middle_reach;            /* the same, where brackets have two ends */
    int deviations;              /* a bracket's margin; at 4, one in 15,000 misses */
    int prefetch;                /* log2 of the most bytes of keys that are fetched to L2 at once */
    int sample, sample_threads;  /* the largest of a round, and the block that draws it */
    int filter_threads;
    int filter_blocks; /* for each multiprocessor */
    int buffer_bytes;  /* of each of those blocks */
});

typedef struct job {
    const jpi_query *query;
    int64_t candidate_bytes;
    top_k_knobs tuned;
    jpi_selection_group group;
    jpi_selection work;
    int64_t cells;
    int depth; /* how many lists it takes to bring the longest segment within reach */
} job;

static const jp_type *bits_type(const jpi_query *query) {
    int bits = query->sorting.order.key_bits;
    return bits <= 32 ? JP_U32 : bits <= 64 ? JP_U64 : JP_U128;
}

/* The most candidates up to `wanted` that a block can hold, with a third as many beside them. */
static int fit_shared(const jpi_plan *plan, const job *select, int wanted) {
    while (wanted * select->candidate_bytes * 4 / 3 >
           jpi_max_shared_bytes(plan) - STATIC_SHARED_BYTES)
        wanted /= 2;
    return wanted;
}

/* A block's list has room for several windows, and each thread for a batch of it. */
static void shape_block(const jpi_plan *plan, job *select) {
    const jpi_query *query = select->query;
    top_k_knobs *tuned = &select->tuned;
    int most = fit_shared(plan, select, tuned->most_capacity);
    int64_t k = jpi_min(query->k, jpi_longest(query)), windows = query->group.ranks ? 32 : 4;
    select->group.lists_first = k > most / windows;
    if (select->group.lists_first)
        k = 1;
    tuned->capacity = (int)jpi_min(jpi_max(tuned->capacity, windows << jpi_ceil_log2(k)), most);
    int64_t batches = tuned->capacity * select->candidate_bytes / JPI_LANE_BATCH_BYTES;
    tuned->threads = (int)(query->segments.count <= tuned->few
                               ? 1024
                               : jpi_min(jpi_max(tuned->threads, batches), 1024));
}

static job start_job(const jpi_plan *plan, const jpi_query *query) {
    int64_t bytes =
        2 * jpi_max((int64_t)bits_type(query)->size, (int64_t)query->group.records.Position->size);
    int variant =
        query->segments.form == JPI_FIXED ? JPI_VARIANT(top_k, fixed) : JPI_VARIANT(top_k, ragged);
    int64_t pack =
        jpi_min(16 / (int64_t)query->sorting.order.type->size, JPI_LANE_BATCH_BYTES / bytes);
    job select = {query,
                  bytes,
                  tune_top_k(plan, (jpi_workload){bytes, jpi_usual_length(query), variant}),
                  {query->group, .pack = jpi_two_to(jpi_floor_log2(pack))}};
    select.tuned.sample = fit_shared(plan, &select, select.tuned.sample);
    shape_block(plan, &select);
    return select;
}

bool jpi_can_select(const jpi_plan *plan, const jpi_query *query) {
    if (!query->sorting.order.is_radix || query->rank_count > JPI_MAX_SEARCHED_RANKS)
        return false;
    bool are_many = query->segments.count > JPI_FEW_SEGMENTS;
    if (!are_many && !query->group.ranks)
        return true; /* in any tuning, so a warm call need not look it up twice */
    job select = start_job(plan, query);
    int64_t tiny = select.tuned.tiny << jpi_ceil_log2(query->rank_count);
    bool are_tiny = are_many && jpi_usual_length(query) <= tiny;
    return !are_tiny && !(query->group.ranks && select.group.lists_first);
}

/* How many keys one sample brings down to a block's capacity c, by the margins of brackets.cuh: for
 * the first few c * c / 128, and for a window in the middle c * sqrt(c) / 5. */
static int64_t reach_of(const job *select) {
    const jpi_query *query = select->query;
    int c = jpi_floor_log2(select->tuned.capacity), reach = 2 * c - 7;
    if (query->group.ranks || select->group.lists_first)
        reach = (int)jpi_min((3 * c - 5) / 2, select->tuned.middle_reach);
    return jpi_two_to((int)jpi_max(c, jpi_min(reach, select->tuned.reach)));
}

/* log2 of how many times fewer candidates a round surely leaves. A window in the middle keeps about
 * 7 / sqrt(sample) of them, and one that is `near` the start, as a power of two, fewer. */
static int thinning(const job *select, int near) {
    int sample = jpi_floor_log2(select->tuned.sample);
    return (int)jpi_max(jpi_max(1, jpi_min(sample / 2 - 3, 3)),
                        jpi_min(near / 2 + sample / 2 - 5, sample - 6));
}

static void take_lists(jpi_plan *plan, job *select) {
    const jpi_query *query = select->query;
    jpi_selection *work = &select->work;
    bool is_fixed = query->segments.form == JPI_FIXED;
    int64_t longest = jpi_longest(query);
    if (longest <= work->reach)
        return;
    select->cells = is_fixed ? jpi_min(query->segments.count, jpi_divide_up(work->bound, longest))
                             : work->bound / work->reach;
    work->owners = jpi_scratch(plan, is_fixed ? 0 : select->cells, sizeof *work->owners);
    work->searches = jpi_scratch(plan, select->cells * query->rank_count, JPI_SEARCH_BYTES);
    int near = jpi_ceil_log2(is_fixed ? longest : work->reach) - 1 - jpi_ceil_log2(query->k);
    int shift = thinning(select, query->group.ranks ? 0 : near);
    for (int64_t left = longest; left > work->reach && select->depth < JPI_MAX_SEARCH_DEPTH;
         shift += thinning(select, 0)) {
        left = ((longest - 1) >> shift) + 1;
        work->shifts[select->depth] = (uint8_t)shift;
        work->lists[select->depth++] = jpi_scratch(plan, (work->bound >> shift) * query->rank_count,
                                                   (uint64_t)select->candidate_bytes);
    }
}

/* The kernels of a round write no output, so one build of them serves all. */
static jpi_selection_group reading_only(jpi_selection_group group) {
    jpi_sorted_group *views = &group.top_k.sorted;
    *views = (jpi_sorted_group){.n_device = views->n_device, .keys = views->keys};
    group.top_k.count = NULL;
    return group;
}

/* A few cells share one wave of blocks. More would leave it uneven, and so take several. */
static int64_t blocks_for_cell(const jpi_plan *plan, const job *select) {
    int64_t cells = select->cells, wave = jpi_multiprocessors(plan) * select->tuned.filter_blocks;
    int64_t keys = select->tuned.filter_threads * (JPI_LANE_BATCH_BYTES / select->candidate_bytes);
    int64_t blocks = 8 * cells <= wave ? wave / cells : jpi_divide_up(4 * wave, cells);
    return jpi_max(1, jpi_min(blocks, select->work.bound / cells / keys));
}

/* Lists are mostly far from full, so after three or more a round is to spare for a miss. Where none
 * is, a miss would leave much to one block, and so the margin is wider. */
static jp_status add_rounds(jpi_plan *plan, const job *select) {
    const jpi_query *query = select->query;
    const top_k_knobs *tuned = &select->tuned;
    jpi_selection_group group = reading_only(select->group);
    bool has_owners = select->work.owners;
    jpi_shape owners = {has_owners ? jpi_divide_up(query->segments.count, OWNER_THREADS) : 0,
                        OWNER_THREADS, .any_alignment = true};
    JPI_TRY(JPI_LAUNCH(plan, rank_owners, owners, .selection = group, .work = select->work));

    int64_t warps = tuned->filter_threads / 32, lists = query->rank_count + group.lists_first;
    int64_t cell_blocks = blocks_for_cell(plan, select);
    jpi_shape sample = {select->cells * query->rank_count, tuned->sample_threads,
                        tuned->sample * select->candidate_bytes, .any_alignment = true};
    jpi_shape filter = {select->cells * cell_blocks, tuned->filter_threads, tuned->buffer_bytes,
                        .dependent_launch = true};
    for (int round = 0; round < select->depth; round++) {
        sample.dependent_launch = has_owners || round > 0;
        JPI_TRY(JPI_LAUNCH(
            plan, rank_sample, sample, .selection = group, .work = select->work,
            .capacity = tuned->sample, .round = round, .is_last = round == select->depth - 1,
            .deviations = tuned->deviations + (select->depth < 3) * tuned->deviations / 4));
        JPI_TRY(JPI_LAUNCH(plan, rank_filter, filter, .selection = group, .work = select->work,
                           .resident_blocks = tuned->filter_blocks, .cell_blocks = (int)cell_blocks,
                           .buffer_items = (int)(tuned->buffer_bytes /
                                                 (warps * lists * select->candidate_bytes))));
    }
    return JP_OK;
}

static jp_status add_last_step(jpi_plan *plan, const job *select) {
    const jpi_query *query = select->query;
    const top_k_knobs *tuned = &select->tuned;
    int64_t window = jpi_min(query->k, tuned->capacity / 4);
    int64_t spare = jpi_min(USUAL_SPARE + window / 128 * 4, tuned->capacity / 32);
    bool sorts_many = !query->unordered && !select->group.lists_first && window > COUNTED_WINDOW;
    int64_t fetched_keys = jpi_two_to(tuned->prefetch) / (int64_t)query->sorting.order.type->size;
    jpi_shape shape = {query->segments.count * query->rank_count, tuned->threads,
                       (tuned->capacity + window + 2 * spare) * select->candidate_bytes,
                       .dependent_launch = select->depth > 0};
    return JPI_LAUNCH(plan, rank_select, shape, .selection = select->group, .work = select->work,
                      .sorts_many = sorts_many, .capacity = tuned->capacity, .spare = (int)spare,
                      .deviations = tuned->deviations, .ordered = !query->unordered,
                      .prefetches = !select->depth && query->sorting.n <= fetched_keys);
}

JP_STRUCT(WideCandidate, { uint64_t words[4]; });

/* A candidate has its index in its lower half, and its bits in the upper. */
static jp_status sort_rows(jpi_plan *plan, const job *select) {
    const jpi_query *query = select->query;
    int64_t bytes = select->candidate_bytes, rows = query->segments.count;
    const jp_key_field fields[] = {{bits_type(query), (uint64_t)bytes / 2},
                                   {query->group.records.Position, 0}};
    const jp_key_fields both = {fields, 2};
    const jp_segments segments = {.count = rows, .length = select->work.row_length};
    const jp_type *type = bytes == 8 ? JP_U64 : bytes == 16 ? JP_U128 : JP_TYPE(WideCandidate);
    jp_view listed = JP_ARRAY(type, select->work.listed);
    return jpi_nest_plan(
        plan, JP_ARGS(sort, .keys = listed, .keys_out = listed, .n = rows * segments.length,
                      .segments = rows > 1 ? &segments : NULL, .fields = bytes > 8 ? &both : NULL));
}

jp_status jpi_floyd_rivest(jpi_plan *plan, const jpi_query *query) {
    if (query->segments.count == 0)
        return JP_OK;
    job select = start_job(plan, query);
    jpi_selection *work = &select.work;
    *work = (jpi_selection){query->sorting.n, reach_of(&select)};
    if (select.group.lists_first) {
        work->row_length = jpi_min(query->k, jpi_longest(query));
        work->listed = jpi_scratch(plan, query->segments.count * work->row_length,
                                   (uint64_t)select.candidate_bytes);
    }
    take_lists(plan, &select);
    if (select.depth)
        JPI_TRY(add_rounds(plan, &select));
    JPI_TRY(add_last_step(plan, &select));
    if (!select.group.lists_first)
        return JP_OK;
    if (!query->unordered)
        JPI_TRY(sort_rows(plan, &select));
    int64_t stride = select.candidate_bytes / (int64_t)query->group.records.Position->size;
    return jpi_finish_query(plan, query,
                            (jpi_sorted_indices){work->listed, stride, work->row_length});
}
