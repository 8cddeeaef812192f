#include "test.h"

enum { MAX_SIZES = 160, VECTOR_BYTES = 16 };

/* Items in a tile of one vector a thread. Real tiles are small multiples of it, mostly odd ones. */
static int64_t least_tile(const jp_type *type) {
    int64_t threads = has_small_tiles() ? 64 : 256;
    return threads * (type->size < VECTOR_BYTES ? VECTOR_BYTES / (int64_t)type->size : 1);
}

/* Keeps a count of large items within reason. */
static int64_t within_bytes(const jp_type *type, int64_t n, int64_t bytes) {
    int64_t most = bytes / (int64_t)type->size;
    return (n < most ? n : most) + 37;
}

int64_t many_tiles(const jp_type *type) {
    if (on_gpu() && !has_small_tiles())
        return within_bytes(type, 3 << 20, 24 << 20);
    return within_bytes(type, 300 * least_tile(type), 2 << 20);
}

int64_t several_tiles(const jp_type *type) {
    return within_bytes(type, (on_gpu() ? 100 : 35) * least_tile(type), 1 << 20);
}

int64_t random_size(const jp_type *type) {
    double share = (double)random_between(0, 1000000) / 1000000;
    return (int64_t)pow((double)many_tiles(type), share) - 1;
}

const int64_t *some_sizes(const jp_type *type) {
    const int64_t sizes[] = {0, 1, 33, least_tile(type) - 1, several_tiles(type), -1};
    return host_copy(JP_I64, sizes, LENGTH(sizes));
}

const int64_t *every_size(const jp_type *type) {
    static const int64_t multiples[] = {1, 2, 3, 4, 5, 7, 8, 9, 11, 13, 15, 16, 32};
    int64_t edges[MAX_SIZES / 3] = {1}, edge_count = 1;
    for (int64_t edge = 32; edge < least_tile(type); edge *= 2)
        edges[edge_count++] = edge;
    for (int64_t k = 0; k < LENGTH(multiples); k++)
        edges[edge_count++] = multiples[k] * least_tile(type);

    int64_t *sizes = blank_host(JP_I64, MAX_SIZES), count = 0;
    for (int64_t k = 0; k < edge_count && edges[k] < many_tiles(type); k++)
        for (int64_t n = edges[k] - 1; n <= edges[k] + 1; n++)
            sizes[count++] = n;
    sizes[count++] = many_tiles(type);
    sizes[count] = -1;
    return sizes;
}
