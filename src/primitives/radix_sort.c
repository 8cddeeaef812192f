/* The radix sort. One block sorts a small input. A larger one takes two launches: one counts digits
 * and plans, and one carries out the plan. Items too big to move at each pass are gathered last. */
#include "primitives/sort.h"

enum { BINS = 256, MAX_CARRIED_BYTES = 16, SCRATCH_ALIGNMENT = 256 };

/* As in kernels_src/device/radix_gather.cu. */
typedef enum item_move { STAYS, TO_STASH, FROM_INPUT, FROM_STASH } item_move;

/* What moves at each pass: a key or its bits, and a payload of a value, a position or nothing. */
typedef struct records {
    const jp_type *carried, *payload;
    int payload_bytes; /* 0 for none */
    bool carries_keys, carries_values, needs_stability;
    item_move keys, values; /* how those that are not carried reach their outputs */
} records;

/* Offsets in the scratch, or addresses once it is known. As in radix_sort.cu and radix_gather.cu.
 */
typedef struct memory {
    struct {
        uintptr_t plan, tile_words;
        uintptr_t spare_keys, spare_payloads, work_keys, work_payloads;
    } sort;
    struct {
        uintptr_t keys, values;
    } stashes;
} memory;

typedef struct tiling {
    int threads, items, resident;
} tiling;

typedef struct job {
    jpi_call *call;
    const jp_sort_args *args;
    const jpi_order *order;
    records records;
    bool is_small;
    tiling tiling;
    const jp_type *count;
    memory memory;
} job;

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

/* The bytes of a BlockRadixRankStorage. */
static int rank_bytes(int threads) {
    return threads / 32 * BINS * 4 + 32;
}

/* The bytes of a TileStorage in radix_pass.cuh. */
static int tile_bytes(const job *sort, int threads, int items) {
    const records *moved = &sort->records;
    int item_bytes = (int)jpi_max((int64_t)moved->carried->size, moved->payload_bytes) +
                     2 * moved->needs_stability;
    return rank_bytes(threads) + BINS * (int)sort->count->size + threads * items * item_bytes + 16;
}

/* Large tiles write long runs of each digit, and small ones reach more multiprocessors. The number
 * of items is odd, or evenly spread digits would all start in the same bank. */
static tiling choose_tiling(const job *sort) {
    const jpi_call *call = sort->call;
    int64_t n = sort->args->n;
    int shared_bytes = (int)call->context->device->max_shared_bytes;
    int item_words = (int)jpi_divide_up(
        jpi_max((int64_t)sort->records.carried->size, sort->records.payload_bytes), 4);
    int words = n <= 1 << 18 ? 8 : n <= 1 << 22 ? 16 : item_words > 1 ? 38 : 31;
    tiling tiles = {.threads = jpi_tune(call, "radix.threads",
                                        n > 1 << 18 && shared_bytes > 128 << 10 ? 512 : 256),
                    .items = (words / item_words - 1) | 1,
                    .resident = jpi_tune(call, "radix.resident", 2)};
    while (tiles.items > 1 &&
           tile_bytes(sort, tiles.threads, tiles.items) > shared_bytes / tiles.resident - 1024)
        tiles.items -= 2;
    tiles.items = jpi_tune(call, "radix.items", tiles.items);
    return tiles;
}

static int64_t tile_count(const job *sort) {
    return jpi_divide_up(sort->args->n, (int64_t)sort->tiling.threads * sort->tiling.items);
}

/* Sets aside room for `count` items, and gives its offset. */
static uintptr_t reserve(uint64_t *used, int64_t count, uint64_t item_bytes) {
    uint64_t offset = *used;
    *used += ((uint64_t)count * item_bytes + SCRATCH_ALIGNMENT - 1) & -(uint64_t)SCRATCH_ALIGNMENT;
    return offset;
}

/* Whether an output can hold items of `type` between passes. */
static bool lends_room(const jp_view *out, const jp_type *type) {
    return out->kind == JP_VIEW_ARRAY && out->type->size >= type->size &&
           out->type->alignment >= type->alignment;
}

static jp_status find_memory(job *sort) {
    const jp_sort_args *args = sort->args;
    const records *moved = &sort->records;
    const jp_view *payloads_out = moved->carries_values ? &args->values_out : &args->indices;
    bool lends_keys = moved->carries_keys && lends_room(&args->keys_out, moved->carried);
    bool lends_payloads = !gathers(moved) && lends_room(payloads_out, moved->payload);
    int64_t n = args->n, passed = sort->is_small ? 0 : n;
    uint64_t used = 0, bins_bytes = BINS * sort->count->size;
    if (n > INT64_C(1) << 44)
        return jpi_fail(JP_ERROR_COUNT,
                        "n is past 2^44; no memory holds the scratch for such a sort");

    memory *at = &sort->memory;
    at->sort.plan = reserve(&used, !sort->is_small,
                            1024 + unsigned_for(sort->order->key_bits)->size * bins_bytes);
    at->sort.tile_words = reserve(&used, sort->is_small ? 0 : tile_count(sort), bins_bytes);
    at->sort.spare_keys = reserve(&used, passed, moved->carried->size);
    at->sort.spare_payloads = reserve(&used, passed, (uint64_t)moved->payload_bytes);
    at->sort.work_keys = reserve(&used, lends_keys ? 0 : passed, moved->carried->size);
    at->sort.work_payloads = reserve(&used,
                                     gathers(moved)   ? n
                                     : lends_payloads ? 0
                                                      : passed,
                                     (uint64_t)moved->payload_bytes);
    at->stashes.keys = reserve(&used, n, moved->keys == FROM_STASH ? args->keys.type->size : 0);
    at->stashes.values =
        reserve(&used, n, moved->values == FROM_STASH ? args->values.type->size : 0);

    void *scratch;
    JPI_TRY(jpi_scratch(sort->call, used, &scratch));
    uintptr_t *all[] = {&at->sort.plan,           &at->sort.tile_words, &at->sort.spare_keys,
                        &at->sort.spare_payloads, &at->sort.work_keys,  &at->sort.work_payloads,
                        &at->stashes.keys,        &at->stashes.values};
    for (size_t k = 0; k < JPI_LENGTH(all); k++)
        *all[k] += (uintptr_t)scratch;
    if (lends_keys)
        at->sort.work_keys = (uintptr_t)args->keys_out.data;
    if (lends_payloads)
        at->sort.work_payloads = (uintptr_t)payloads_out->data;
    return JP_OK;
}

static jp_status launch_small(job *sort) {
    int64_t n = sort->args->n;
    int threads = jpi_tune(sort->call, "radix.small_threads", n <= 1 << 10 ? 256 : 512);
    int items = (n <= 1 << 10 ? 1 << 10 : 1 << 12) / threads;
    int bits_bytes = (int)jpi_max(4, (int64_t)unsigned_for(sort->order->key_bits)->size);
    jpi_shape shape = {1, threads,
                       rank_bytes(threads) + threads / 32 * 33 * items * (bits_bytes + 2) + 16};
    jpi_constant(sort->call, "items", items);
    return JPI_LAUNCH(sort->call, "radix_small", shape, &n, &sort->memory.sort.work_payloads);
}

static jp_status launch_count(job *sort) {
    jpi_call *call = sort->call;
    int64_t n = sort->args->n;
    int key_bytes = (int)sort->args->keys.type->size;
    int pack = 16 % key_bytes ? 1 : 16 / key_bytes, loads = key_bytes <= 16 && n > 1 << 18 ? 4 : 1;
    int threads = jpi_tune(call, "radix.count_threads", key_bytes <= 16 ? 1024 : 256);
    int64_t blocks = jpi_min(jpi_divide_up(n, (int64_t)threads * pack * loads),
                             (int64_t)call->context->device->multiprocessors *
                                 jpi_tune(call, "radix.count_blocks", 1));
    int tile_items = sort->tiling.threads * sort->tiling.items, in_place = call->in_place;
    void *state;
    JPI_TRY(jpi_state(call, jpi_state_bytes(1, 4), 1, &state));
    jpi_constant(call, "pack", pack);
    jpi_constant(call, "loads", loads);
    return JPI_LAUNCH(call, "radix_count", ((jpi_shape){blocks, threads}), &n, &state,
                      &sort->memory.sort.plan, &sort->memory.sort.tile_words, &tile_items,
                      &in_place);
}

static jp_status launch_steps(job *sort) {
    jpi_call *call = sort->call;
    tiling tiles = sort->tiling;
    int64_t n = sort->args->n;
    jpi_shape shape = {
        jpi_min(tile_count(sort), (int64_t)call->context->device->multiprocessors * tiles.resident),
        tiles.threads, tile_bytes(sort, tiles.threads, tiles.items),
        .early = n <= 1 << 20 && jpi_tune(call, "radix.early", 1) == 1};
    jpi_constant(call, "items", tiles.items);
    jpi_constant(call, "resident", tiles.resident);
    jpi_constant(call, "storage_bytes", shape.shared_bytes);
    jpi_constant(call, "look_ahead", jpi_tune(call, "radix.look_ahead", 8));
    jpi_constant(call, "batch", jpi_tune(call, "radix.batch", 4));
    jpi_constant(call, "draws", jpi_tune(call, "radix.draws", 1));
    jpi_constant(call, "lead", jpi_tune(call, "radix.lead", 2) - 2);
    jpi_constant(call, "scrambles", jpi_tune(call, "radix.scrambles", 0) != 0);
    return JPI_LAUNCH(call, "radix_sort", shape, &n, &sort->memory.sort);
}

/* A finish that fails has written to the outputs, which computed ones do not allow. */
static jp_status launch_large(job *sort) {
    const jp_sort_args *args = sort->args;
    bool may_finish = sort->order->key_bits > 32 && args->keys_out.kind != JP_VIEW_COMPUTED &&
                      args->values_out.kind != JP_VIEW_COMPUTED &&
                      args->indices.kind != JP_VIEW_COMPUTED;
    jpi_type(sort->call, "Count", sort->count);
    jpi_constant(sort->call, "may_finish", may_finish);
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
    JPI_TRY(JPI_LAUNCH(call, "radix_gather", shape, &n, &sort->memory.sort.work_payloads, &keys,
                       &values, &sort->memory.stashes));
    jpi_rewind(call, mark);
    return JP_OK;
}

jp_status jpi_radix_sort(jpi_call *call, const jp_sort_args *args, const jpi_order *order) {
    if (args->n == 0)
        return JP_OK;
    job sort = {call, args, order};
    sort.records = choose_records(&sort);
    sort.is_small = args->n <= jpi_min(jpi_tune(call, "radix.small", 1 << 12),
                                       order->key_bits > 64 ? 1 << 10 : 1 << 12);
    sort.count = args->n <= jpi_tune(call, "radix.narrow", 1 << 29) ? JP_U32 : JP_U64;
    sort.tiling = choose_tiling(&sort);
    JPI_TRY(find_memory(&sort));

    const records *moved = &sort.records;
    add_records(call, moved);
    JPI_TRY(launch_gather(&sort, moved->keys == FROM_STASH ? TO_STASH : STAYS,
                          moved->values == FROM_STASH ? TO_STASH : STAYS));
    jpi_mark mark = jpi_set_mark(call);
    JPI_TRY(sort.is_small ? launch_small(&sort) : launch_large(&sort));
    jpi_rewind(call, mark);
    return launch_gather(&sort, moved->keys, moved->values);
}
