#include "picks.h"

#include "test.h"

Picks no_picks(int64_t n) {
    return (Picks){blank_host(JP_I64, n), 0};
}

void *picked_items(const jp_type *type, int64_t room, const void *before, const void *items,
                   Picks picks) {
    void *result = before ? host_copy(type, before, room) : blank_host(type, room);
    for (int64_t k = 0; k < picks.count; k++)
        memcpy(item_at(type, result, k), item_at(type, items, picks.at[k]), type->size);
    return result;
}

void *picks_as(const jp_type *type, int64_t room, Picks picks) {
    void *result = blank_host(type, room);
    for (int64_t k = 0; k < picks.count; k++) /* the low bytes come first */
        memcpy(item_at(type, result, k), &picks.at[k], type->size);
    return result;
}

void *random_runs(const jp_type *type, int64_t n, int64_t length) {
    void *keys = random_items(type, n);
    for (int64_t i = 0, left = 0; i < n; i++, left--)
        if (left > 0)
            memcpy(item_at(type, keys, i), item_at(type, keys, i - 1), type->size);
        else
            left = random_between(1, length ? 2 * length - 1 : 1L << random_between(0, 3) * 4);
    return keys;
}

static bool same_key(const jp_type *type, const void *a, const void *b) {
    if (!(kind_of(type) & (REAL | COMPLEX)))
        return memcmp(a, b, type->size) == 0;
    Number x = load_number(type, a, 0), y = load_number(type, b, 0);
    return x.re == y.re && x.im == y.im;
}

Picks heads_of(const jp_type *type, const void *keys, int64_t n) {
    Picks heads = no_picks(n);
    for (int64_t i = 0; i < n; i++)
        if (i == 0 || !same_key(type, item_at(type, keys, i - 1), item_at(type, keys, i)))
            pick(&heads, i);
    return heads;
}

const jp_code *equality_of(const jp_type *type) {
    static const jp_code same_words = {
        .text = "{\n"
                "    for (size_t k = 0; k < sizeof a.w / sizeof *a.w; k++)\n"
                "        if (a.w[k] != b.w[k])\n"
                "            return false;\n"
                "    return true;\n"
                "}"};
    return kind_of(type) == STRUCT ? &same_words : NULL;
}

uint64_t prepare_exactly(const void *args) {
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), args, &info));
    OK(jp_queue_set_scratch(test_queue(), blank_device(JP_U8, (int64_t)info.scratch_bytes),
                            info.scratch_bytes));
    return kernels_fetched(test_context());
}
