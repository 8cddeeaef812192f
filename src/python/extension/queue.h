/* The Python object around a jp_queue. */
#ifndef JITPRIM_PYTHON_QUEUE_H
#define JITPRIM_PYTHON_QUEUE_H

#include "pack.h"

typedef struct queue {
    PyObject base;
    jp_queue *handle;
    jp_context *context;
    void *stream;
    PyObject *stream_owner; /* the handle needs its stream until it is given another */
    bool asks_for_scratch;
} queue;

/* Runs a primitive, without the GIL. With `asks_for_scratch`, one that needs scratch fails and says
 * how much, so that the arrays' library can lend it. */
jp_status launch(queue *self, const packed *args, bool asks_for_scratch);

#endif
