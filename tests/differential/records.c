#include "records.h"

RecordTypes choose_record_types(void) {
    enum { KEYS, PAIRS, INDICES, KEYS_AND_INDICES, VALUES, ALL };
    RecordTypes types = {choose_type("key", KEY_TYPES)};
    int wanted = choose("outputs", "keys*3 pairs*3 indices keys_and_indices values all");
    if (wanted != INDICES && wanted != VALUES)
        types.key_out = types.key;
    if (wanted == PAIRS || wanted == VALUES || wanted == ALL)
        types.value = choose_type("value", PAYLOAD_TYPES);
    if (wanted == INDICES || wanted == KEYS_AND_INDICES || wanted == ALL)
        types.index = choose_type("index", INDEX_TYPES);
    return types;
}

size_t input_footprint(const RecordTypes *types) {
    return footprint(types->key) + footprint(types->value);
}

size_t output_footprint(const RecordTypes *types) {
    return footprint(types->key_out) + footprint(types->value) + footprint(types->index);
}

Targets make_targets(const RecordTypes *types, int64_t n) {
    Targets targets = {.keys = output("keys_out", types->key_out, n)};
    targets.values = output("values_out", types->value, n);
    targets.indices = output("indices", types->index, n);
    return targets;
}

Targets fetch_targets(const Targets *targets) {
    return (Targets){fetch(&targets->keys), fetch(&targets->values), fetch(&targets->indices)};
}

static const void *item_of(const Sources *from, const Array pair[2], int64_t position) {
    int64_t split = from->keys[0].n;
    return position < split ? at(&pair[0], position) : at(&pair[1], position - split);
}

const void *key_at(const Sources *from, int64_t position) {
    return item_of(from, from->keys, position);
}

void put_records(const Targets *to, int64_t slot, const Sources *from, const uint32_t *positions,
                 int64_t count) {
    for (int64_t k = 0; k < count && to->keys.type; k++)
        copy_item(to->keys.type, at(&to->keys, slot + k), key_at(from, positions[k]));
    for (int64_t k = 0; k < count && to->values.type; k++)
        copy_item(to->values.type, at(&to->values, slot + k),
                  item_of(from, from->values, positions[k]));
    for (int64_t k = 0; k < count && to->indices.type; k++)
        put_number(&to->indices, slot + k, positions[k]);
}

static uint64_t hash_item(uint64_t hash, const Type *type, const char *item) {
    for (size_t k = 0; k < type->size; k += 8) {
        uint64_t word = 0;
        memcpy(&word, item + k, type->size - k < 8 ? type->size - k : 8);
        hash = scramble(hash + word + 1);
    }
    return hash;
}

static uint64_t hash_target(const Targets *got, int64_t slot) {
    const Array *parts[] = {&got->keys, &got->values, &got->indices};
    uint64_t hash = 0;
    for (int k = 0; k < LENGTH(parts); k++)
        if (parts[k]->type)
            hash = hash_item(hash, parts[k]->type, at(parts[k], slot));
    return hash;
}

/* The hash that a record would have in targets like those. */
static uint64_t hash_source(const Targets *like, const Sources *from, uint32_t position) {
    Item key, value, index;
    Targets one = {{like->keys.type, .host = key.bytes},
                   {like->values.type, .host = value.bytes},
                   {like->indices.type, .host = index.bytes}};
    put_records(&one, 0, from, &position, 1);
    return hash_target(&one, 0);
}

/* Hashes only pair the records up. Their bytes are compared later, with all the arena. */
void match_records(const Targets *got, int64_t slot, int64_t count, const Sources *from,
                   uint32_t *candidates, int64_t candidate_count) {
    size_t total = (size_t)(candidate_count + count);
    uint64_t *offered = malloc(total * (sizeof(uint64_t) + sizeof(uint32_t)) + 1);
    if (!offered)
        fail_case("the test ran out of host memory");
    uint64_t *found = offered + candidate_count;
    uint32_t *positions = (uint32_t *)(offered + total), *ranks = positions + candidate_count;
    for (int64_t k = 0; k < candidate_count; k++)
        offered[k] = hash_source(got, from, positions[k] = candidates[k]);
    for (int64_t k = 0; k < count; k++)
        found[k] = hash_target(got, slot + (ranks[k] = (uint32_t)k));
    sort_words(offered, positions, candidate_count);
    sort_words(found, ranks, count);
    for (int64_t k = 0, next = 0; k < count; k++) {
        while (next < candidate_count && offered[next] < found[k])
            next++;
        if (next == candidate_count || offered[next] != found[k])
            fail_case("output record %" PRId64 " is none that it may be, or one that came already",
                      slot + ranks[k]);
        candidates[ranks[k]] = positions[next++];
    }
    free(offered);
}
