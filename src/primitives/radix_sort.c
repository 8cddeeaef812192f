/* The radix sort. One block sorts a small input. A larger one takes two launches: one counts digits
 * and plans, and one carries out the plan. Items too big to move at each pass are gathered last. */
#include "primitives/layout.h"
#include "primitives/sort.h"

enum { BINS = 256, MAX_CARRIED_BYTES = 16, PLAN_HEAD_BYTES = 1024 };

/* As in kernels_src/device/radix_gather.cu. */
typedef enum item_move { STAYS, TO_STASH, FROM_INPUT, FROM_STASH } item_move;

/* What moves at each pass: a key or its bits, and a payload of a value, a position or nothing. */
typedef struct records {
    const jp_type *carried, *payload;
    int payload_bytes; /* 0 for none */
    bool carries_keys, carries_values, needs_stability;
    item_move keys, values; /* how those that are not carried reach their outputs */
} records;

/* The two structs are parameters of radix_sort.cu and radix_gather.cu. */
typedef struct memory {
    struct {
        void *plan, *tile_words;
        void *spare_keys, *spare_payloads, *work_keys, *work_payloads;
    } steps;
    struct {
        void *keys, *values;
    } stashes;
} memory;

JPI_KNOBS(radix, {
    int threads, items, resident; /* the tiling of the steps */
    int count_threads, count_loads;
    int lead_eighths; /* how far ahead tiles are prefetched, as a share of the grid */
    int small;        /* one block sorts up to so many items */
    int narrow;       /* up to so many, counts have 32 bits */
    int scrambles;    /* for tests; see radix_pass.cuh */
});

typedef struct tiling {
    int threads;
    int items;    /* of a thread; when counting, packs of 16 bytes */
    int resident; /* blocks in a multiprocessor */
} tiling;

typedef struct tuning {
    bool is_small;
    const jp_type *count; /* holds four times n */
    tiling small, counting, steps;
    int lead_eighths;
    bool scrambles;
} tuning;

typedef struct job {
    jpi_call *call;
    const jp_sort_args *args;
    const jpi_order *order;
    records records;
    tuning tuning;
    memory memory;
} job;

int jpi_block_rank_bytes(int threads) {
    return threads / 32 * BINS * 4 + 32;
}

int jpi_block_sort_bytes(int threads, int items, int key_bits) {
    int bits_bytes = key_bits <= 32 ? 4 : key_bits <= 64 ? 8 : 16;
    return jpi_block_rank_bytes(threads) + threads / 32 * 33 * items * (bits_bytes + 2) + 16;
}

/* The bytes of a TileStorage in radix_tile.cuh. */
static int tile_bytes(const records *moved, const jp_type *count, tiling tiles) {
    int item_bytes = (int)moved->carried->size + moved->payload_bytes + 2 * moved->needs_stability;
    return jpi_block_rank_bytes(tiles.threads) + BINS * (int)count->size +
           tiles.threads * tiles.items * item_bytes + 48;
}

/* The number of items is odd, or evenly spread digits would all start in the same bank. */
static tiling fit_tiles(const job *sort, const jp_type *count, tiling tiles) {
    int room = (int)sort->call->context->device->max_shared_bytes / tiles.resident - 1024;
    tiles.items = (tiles.items - 1) | 1;
    while (tiles.items > 1 && tile_bytes(&sort->records, count, tiles) > room)
        tiles.items -= 2;
    return tiles;
}

static tuning choose_tuning(const job *sort) {
    const records *moved = &sort->records;
    int64_t n = sort->args->n, most_small = sort->order->key_bits > 64 ? 1 << 10 : 1 << 12;
    const char *variant = moved->payload_bytes     ? "pairs"
                          : moved->needs_stability ? "stable"
                                                   : "keys";
    radix_knobs tuned =
        tune_radix(sort->call, (jpi_workload){(int64_t)moved->carried->size, n, variant});
    tuning chosen = {.is_small = n <= jpi_min(tuned.small, most_small),
                     .count = n <= jpi_min(tuned.narrow, 1 << 29) ? JP_U32 : JP_U64,
                     .small = n <= 1 << 10 ? (tiling){256, 4} : (tiling){512, 8},
                     .counting = {tuned.count_threads, tuned.count_loads},
                     .lead_eighths = tuned.lead_eighths,
                     .scrambles = tuned.scrambles};
    if (sort->args->keys.type->size > MAX_CARRIED_BYTES)
        chosen.counting = (tiling){(int)jpi_min(tuned.count_threads, 256), 1};
    chosen.steps =
        fit_tiles(sort, chosen.count, (tiling){tuned.threads, tuned.items, tuned.resident});
    return chosen;
}

static const jp_type *unsigned_for(int bits) {
    return bits <= 8    ? JP_U8
           : bits <= 16 ? JP_U16
           : bits <= 32 ? JP_U32
           : bits <= 64 ? JP_U64
                        : JP_U128;
}

/* jp_prepare sees no addresses, so it allows for a sort in place. */
static item_move gather_for(const job *sort, const jp_view *in) {
    const jp_sort_args *args = sort->args;
    bool is_output = (args->keys_out.kind && in->data == args->keys_out.data) ||
                     (args->values_out.kind && in->data == args->values_out.data);
    bool may_be_overwritten = in->kind == JP_VIEW_COMPUTED ? sort->call->in_place : is_output;
    return may_be_overwritten || !sort->call->queue ? FROM_STASH : FROM_INPUT;
}

static bool gathers(const records *moved) {
    return moved->keys != STAYS || moved->values != STAYS;
}

static records choose_records(const job *sort) {
    const jp_sort_args *args = sort->args;
    records moved = {.carries_keys =
                         args->keys_out.kind && args->keys.type->size <= MAX_CARRIED_BYTES};
    moved.carried = moved.carries_keys ? args->keys.type : unsigned_for(sort->order->key_bits);
    if (args->keys_out.kind && !moved.carries_keys)
        moved.keys = gather_for(sort, &args->keys);
    moved.carries_values = args->values.kind && args->values.type->size <= MAX_CARRIED_BYTES &&
                           !args->indices.kind && moved.keys == STAYS;
    if (args->values.kind && !moved.carries_values)
        moved.values = gather_for(sort, &args->values);

    moved.payload = moved.carries_values          ? args->values.type
                    : args->n <= INT64_C(1) << 32 ? JP_U32
                                                  : JP_U64;
    if (moved.carries_values || args->indices.kind || gathers(&moved))
        moved.payload_bytes = (int)moved.payload->size;
    moved.needs_stability = moved.payload_bytes || args->fields || args->bits ||
                            jpi_class_of(args->keys.type) == JPI_FLOAT;
    return moved;
}

static void add_records(jpi_call *call, const records *moved) {
    jpi_type(call, "Carried", moved->carried);
    jpi_type(call, "Payload", moved->payload);
    jpi_constant(call, "carries_keys", moved->carries_keys);
    jpi_constant(call, "carries_values", moved->carries_values);
    jpi_constant(call, "carries_positions", moved->payload_bytes && !moved->carries_values);
    jpi_constant(call, "keeps_positions", gathers(moved));
}

static int tile_items(const job *sort) {
    return sort->tuning.steps.threads * sort->tuning.steps.items;
}

static int64_t tile_count(const job *sort) {
    return jpi_divide_up(sort->args->n, tile_items(sort));
}

/* The memory of an output, if it can hold items of `type` between passes; else more scratch. */
static void *borrow(jpi_layout *layout, const jp_view *out, const jp_type *type, int64_t count) {
    if (out && out->kind == JP_VIEW_ARRAY && out->type->size >= type->size &&
        out->type->alignment >= type->alignment)
        return (void *)out->data;
    return jpi_lay_out(layout, count, type->size);
}

/* A key of one byte needs one fill, or one pass unless that would be in place. */
static bool takes_one_step(const job *sort) {
    bool may_be_in_place = sort->call->in_place || !sort->call->queue;
    return sort->order->key_bits <= 8 && (!sort->records.needs_stability || !may_be_in_place);
}

static void lay_out_steps(jpi_layout *layout, job *sort) {
    const jp_sort_args *args = sort->args;
    const records *moved = &sort->records;
    uint64_t row_bytes = BINS * sort->tuning.count->size,
             places = unsigned_for(sort->order->key_bits)->size;
    memory *at = &sort->memory;
    at->steps.plan = jpi_lay_out(layout, 1, PLAN_HEAD_BYTES + places * row_bytes);
    at->steps.tile_words = jpi_lay_out(layout, tile_count(sort), row_bytes);
    if (takes_one_step(sort))
        return;
    at->steps.spare_keys = jpi_lay_out(layout, args->n, moved->carried->size);
    at->steps.spare_payloads = jpi_lay_out(layout, args->n, (uint64_t)moved->payload_bytes);
    at->steps.work_keys =
        borrow(layout, moved->carries_keys ? &args->keys_out : NULL, moved->carried, args->n);
    if (moved->payload_bytes && !gathers(moved))
        at->steps.work_payloads =
            borrow(layout, moved->carries_values ? &args->values_out : &args->indices,
                   moved->payload, args->n);
}

/* The positions to gather from are left in work_payloads. */
static void lay_out(jpi_layout *layout, job *sort) {
    const jp_sort_args *args = sort->args;
    const records *moved = &sort->records;
    if (!sort->tuning.is_small)
        lay_out_steps(layout, sort);
    if (gathers(moved))
        sort->memory.steps.work_payloads = jpi_lay_out(layout, args->n, moved->payload->size);
    if (moved->keys == FROM_STASH)
        sort->memory.stashes.keys = jpi_lay_out(layout, args->n, args->keys.type->size);
    if (moved->values == FROM_STASH)
        sort->memory.stashes.values = jpi_lay_out(layout, args->n, args->values.type->size);
}

static jp_status find_memory(job *sort) {
    if (sort->args->n > INT64_C(1) << 44)
        return jpi_fail(JP_ERROR_COUNT,
                        "n is past 2^44; no memory holds the scratch for such a sort");
    jpi_layout size = {0}, layout = {0};
    lay_out(&size, sort);
    JPI_TRY(jpi_scratch(sort->call, size.bytes, (void **)&layout.base));
    lay_out(&layout, sort);
    return JP_OK;
}

/* For kernels that move items one by one, so that one build serves any address. */
static void ignore_alignment(jpi_call *call) {
    call->spec.aligned = false;
}

static jp_status launch_small(job *sort) {
    int64_t n = sort->args->n;
    int threads = sort->tuning.small.threads, items = sort->tuning.small.items;
    jpi_shape shape = {1, threads, jpi_block_sort_bytes(threads, items, sort->order->key_bits)};
    jpi_constant(sort->call, "items", items);
    ignore_alignment(sort->call);
    return JPI_LAUNCH(sort->call, "radix_small", shape, &n, &sort->memory.steps.work_payloads);
}

static jp_status launch_count(job *sort) {
    jpi_call *call = sort->call;
    int64_t n = sort->args->n;
    int key_bytes = (int)sort->args->keys.type->size;
    int pack = 16 % key_bytes ? 1 : 16 / key_bytes;
    int threads = sort->tuning.counting.threads, loads = sort->tuning.counting.items;
    int64_t blocks = jpi_min(jpi_divide_up(n, (int64_t)threads * pack * loads),
                             call->context->device->multiprocessors);
    int tile = tile_items(sort), in_place = call->in_place;
    void *state;
    JPI_TRY(jpi_state(call, jpi_state_bytes(1, 4), 1, &state));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
    return JPI_LAUNCH(call, "radix_count", ((jpi_shape){blocks, threads}), &n, &state,
                      &sort->memory.steps.plan, &sort->memory.steps.tile_words, &tile, &in_place);
}

static jp_status launch_steps(job *sort) {
    jpi_call *call = sort->call;
    tiling tiles = sort->tuning.steps;
    int64_t n = sort->args->n;
    jpi_shape shape = {
        jpi_min(tile_count(sort), (int64_t)call->context->device->multiprocessors * tiles.resident),
        tiles.threads, tile_bytes(&sort->records, sort->tuning.count, tiles),
        .early = n <= 1 << 20};
    int lead = (int)(shape.blocks * sort->tuning.lead_eighths / 8);
    ignore_alignment(call);
    jpi_constant(call, "items", tiles.items);
    jpi_constant(call, "resident", tiles.resident);
    jpi_constant(call, "storage_bytes", shape.shared_bytes);
    jpi_constant(call, "scrambles", sort->tuning.scrambles);
    return JPI_LAUNCH(call, "radix_sort", shape, &n, &sort->memory.steps, &lead);
}

/* Keys of up to four bytes gain from a finish only if it can spread them. One that fails has
 * written to the outputs, which computed ones do not allow. */
static bool may_finish(const job *sort) {
    const jp_sort_args *args = sort->args;
    bool may_spread = !args->fields && !args->bits && jpi_class_of(args->keys.type) != JPI_FLOAT;
    return sort->order->key_bits > (may_spread ? 16 : 32) &&
           args->keys_out.kind != JP_VIEW_COMPUTED && args->values_out.kind != JP_VIEW_COMPUTED &&
           args->indices.kind != JP_VIEW_COMPUTED;
}

static jp_status launch_large(job *sort) {
    jpi_type(sort->call, "Count", sort->tuning.count);
    jpi_constant(sort->call, "may_finish", may_finish(sort));
    jpi_mark mark = jpi_set_mark(sort->call);
    JPI_TRY(launch_count(sort));
    jpi_rewind(sort->call, mark);
    return launch_steps(sort);
}

static jp_status launch_gather(job *sort, item_move keys, item_move values) {
    enum { THREADS = 256, BLOCKS_EACH = 8 };
    if (keys == STAYS && values == STAYS)
        return JP_OK;
    jpi_call *call = sort->call;
    jpi_mark mark = jpi_set_mark(call);
    int64_t n = sort->args->n;
    jpi_shape shape = {
        jpi_min(jpi_divide_up(n, 8), (int64_t)call->context->device->multiprocessors * BLOCKS_EACH),
        THREADS};
    jpi_constant(call, "gathers_keys", sort->records.keys != STAYS);
    jpi_constant(call, "gathers_values", sort->records.values != STAYS);
    JPI_TRY(JPI_LAUNCH(call, "radix_gather", shape, &n, &sort->memory.steps.work_payloads, &keys,
                       &values, &sort->memory.stashes));
    jpi_rewind(call, mark);
    return JP_OK;
}

jp_status jpi_radix_sort(jpi_call *call, const jp_sort_args *args, const jpi_order *order) {
    if (args->n == 0)
        return JP_OK;
    job sort = {call, args, order};
    sort.records = choose_records(&sort);
    sort.tuning = choose_tuning(&sort);
    JPI_TRY(find_memory(&sort));

    const records *moved = &sort.records;
    add_records(call, moved);
    JPI_TRY(launch_gather(&sort, moved->keys == FROM_STASH ? TO_STASH : STAYS,
                          moved->values == FROM_STASH ? TO_STASH : STAYS));
    jpi_mark mark = jpi_set_mark(call);
    JPI_TRY(sort.tuning.is_small ? launch_small(&sort) : launch_large(&sort));
    jpi_rewind(call, mark);
    return launch_gather(&sort, moved->keys, moved->values);
}
