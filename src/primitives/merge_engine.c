#include "primitives/merge_engine.h"

#include <string.h>

enum {
    MAX_CARRIED_KEY_BYTES = 64,
    MAX_CARRIED_VALUE_BYTES = 32,
    MAX_THREAD_BYTES = 136,
    VECTOR_BYTES = 16,
    SHORT_CODE_BYTES = 100
};

/* A thread's sort holds a copy of the comparator for each pair of its items. */
static bool is_costly(const jpi_order *order) {
    const jp_code *less = order->less;
    return !less ? !order->is_radix
                 : less->preamble || strnlen(less->text, SHORT_CODE_BYTES) == SHORT_CODE_BYTES;
}

JPI_KNOBS(merge_items, {
    int position_bits; /* up to 2^position_bits items, positions have 32 bits */
});

jpi_merge_items jpi_add_merge_items(jpi_call *call, const jpi_order *order, const jp_type *values,
                                    bool wants_positions, int64_t n) {
    int narrow_bits =
        (int)jpi_min(32, tune_merge_items(call, (jpi_workload){.n = n}).position_bits);
    const jp_type *position = n <= INT64_C(1) << narrow_bits ? JP_U32 : JP_U64;
    jpi_merge_items held = {.by_position = order->type->size > MAX_CARRIED_KEY_BYTES};
    if (!held.by_position) {
        held.carries_positions =
            wants_positions || (values && values->size > MAX_CARRIED_VALUE_BYTES);
        held.carries_values = values && !held.carries_positions;
    }
    held.proxy_bytes = (int)(held.by_position ? position : order->type)->size;
    if (held.carries_values || held.carries_positions)
        held.cargo_bytes = (int)(held.carries_values ? values : position)->size;
    held.most_per_thread = held.by_position ? 3 : is_costly(order) ? 5 : INT32_MAX;

    jpi_type(call, "Position", held.by_position || held.carries_positions ? position : JP_U32);
    jpi_type(call, "ValueItem", values ? values : JP_U8);
    jpi_constant(call, "by_position", held.by_position);
    jpi_constant(call, "carries_values", held.carries_values);
    jpi_constant(call, "carries_positions", held.carries_positions);
    return held;
}

static int whole_vector_items(int item_bytes) {
    int bytes = item_bytes | VECTOR_BYTES;
    return VECTOR_BYTES / (bytes & -bytes);
}

/* Room for a MergeTile's capacity, and for the words that follow a Stage. */
static int region_bytes(const jpi_merge_items *held, jpi_merge_block block, int item_bytes) {
    enum { ALIGNMENT = 128 };
    int grain = whole_vector_items(held->proxy_bytes | held->cargo_bytes);
    int bytes = (block.threads * block.items + 2 * grain * block.ways) * item_bytes;
    return bytes ? (int)jpi_divide_up(bytes + block.threads / 4, ALIGNMENT) * ALIGNMENT : 0;
}

static int shared_bytes(const jpi_merge_items *held, jpi_merge_block block) {
    return region_bytes(held, block, held->proxy_bytes) +
           region_bytes(held, block, held->cargo_bytes);
}

/* Items stay one past a power of two: odd, against bank conflicts, and just enough for a count that
 * is a power of two to need no further pass. */
jpi_merge_block jpi_fit_merge_block(const jpi_call *call, const jpi_merge_items *held,
                                    jpi_merge_block block) {
    enum { STATIC_BYTES = 1024, TUNED_ITEM_BYTES = 4 };
    int bytes = held->proxy_bytes + held->cargo_bytes;
    int64_t room = jpi_min(jpi_max(48 << 10, block.threads * (block.items + 1) * TUNED_ITEM_BYTES),
                           call->context->device->max_shared_bytes - STATIC_BYTES);
    while (block.items > 3 &&
           (block.items * bytes > MAX_THREAD_BYTES || block.items > held->most_per_thread))
        block.items = block.items / 2 | 1;
    while (block.threads > 64 && shared_bytes(held, block) > room)
        block.threads /= 2;
    return block;
}

/* How many blocks the compiler should leave registers for. */
static int resident_blocks(const jpi_merge_items *held, jpi_merge_block block) {
    enum { REGISTERS = 1 << 16, OTHER_REGISTERS = 17, MOST_THREADS = 1536 };
    int words = (held->proxy_bytes + 3) / 4 + (held->cargo_bytes + 3) / 4;
    int registers = (block.items + 4) * words + OTHER_REGISTERS;
    if (held->most_per_thread < INT32_MAX)
        registers *= 2;
    return (int)jpi_max(1, jpi_min(REGISTERS / registers, MOST_THREADS) / block.threads);
}

jpi_shape jpi_merge_shape(jpi_call *call, const jpi_merge_items *held, jpi_merge_block block,
                          int64_t blocks) {
    jpi_constant(call, "items", block.items);
    jpi_constant(call, "ways", block.ways);
    jpi_constant(call, "resident_blocks", resident_blocks(held, block));
    jpi_constant(call, "cargo_offset", region_bytes(held, block, held->proxy_bytes));
    return (jpi_shape){blocks, block.threads, shared_bytes(held, block)};
}
