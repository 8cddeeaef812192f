/* The sum of 1, 2 and 3 as a status, for threads and children in which a test cannot assert. */
#ifndef EMBEDDING_SIX_H
#define EMBEDDING_SIX_H

#include "cache/sum.h"

enum { WRONG_SUM = -1 };

static inline jp_status prepare_six(jp_context *context) {
    return prepare_sum(context, JP_CODE("a + b"));
}

static inline jp_status get_six(jp_queue *queue) {
    int32_t sum = 0;
    jp_status status = run_sum(queue, JP_CODE("a + b"), &sum);
    return status == JP_OK && sum != 6 ? WRONG_SUM : status;
}

/* On a context and a queue of its own. */
static inline jp_status get_six_alone(void) {
    jp_context *context;
    jp_queue *queue = NULL;
    jp_status status = jp_context_create(NULL, &context);
    if (status == JP_OK)
        status = jp_queue_create(context, NULL, &queue);
    if (status == JP_OK)
        status = get_six(queue);
    jp_queue_destroy(queue);
    jp_context_destroy(context);
    return status;
}

#endif
