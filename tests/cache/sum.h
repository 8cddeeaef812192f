/* The call that the cache's tests make: it reduces the i32 items 1, 2 and 3. */
#ifndef CACHE_SUM_H
#define CACHE_SUM_H

#include <jitprim/jitprim.h>
#include <stdio.h>

#define SUM_ARGS(items, code)                                                                      \
    JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, items), .out = JP_ARRAY(JP_I32, (items) + 4), .n = 3,   \
            .op = (code))

/* It allocates no host memory of its own, and frees its device memory also when it fails. */
static inline jp_status run_sum(jp_queue *queue, const jp_code *op, int32_t *result) {
    int32_t items[] = {1, 2, 3, 0, 0}, *d_items;
    jp_status status = jp_alloc(queue, sizeof items, &d_items);
    if (status != JP_OK)
        return status;
    status = jp_upload(queue, d_items, items, sizeof items);
    if (status == JP_OK)
        status = jp_reduce(queue, SUM_ARGS(d_items, op));
    if (status == JP_OK)
        status = jp_download(queue, result, d_items + 4, sizeof *result);
    jp_free(queue, d_items);
    return status;
}

static inline jp_status prepare_sum(jp_context *context, const jp_code *op) {
    static _Alignas(256) int32_t unused[5];
    return jp_prepare(context, SUM_ARGS(unused, op), NULL);
}

/* Each numbered operator has an answer of its own, so another's kernel cannot pass for it. Number 0
 * is the plain sum. */
typedef struct Numbered {
    char text[32];
    int32_t answer;
} Numbered;

static inline Numbered numbered_operator(int number) {
    Numbered op = {"a + b", 6 + 2 * number};
    if (number)
        snprintf(op.text, sizeof op.text, "a + b + %d", number);
    return op;
}

#endif
