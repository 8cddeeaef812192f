/* Runs the programs of _frameworks/xla.py as custom calls of XLA, on its threads and with no GIL. */
#include "xla.h"

#include "base/error.h"
#include "pack.h"

#include <pthread.h>
#include <search.h>

enum { SCRATCH_ALIGNMENT = 256, MOST_XLA_ALIGNMENT = 16 };

/* Its buffers are XLA's operands and then its results. A program is never freed, since nothing tells
 * when XLA drops an executable. */
typedef struct program {
    uint64_t number;
    size_t context_count, buffer_count, launch_count;
    jp_context **contexts; /* for the host, and then for each GPU */
    size_t *slots, *bytes; /* of each buffer */
    packed **launches;
} program;

/* Calls on one stream of one context take turns on one queue. */
typedef struct lane {
    jp_context *context;
    void *stream;
    jp_queue *queue;
    pthread_mutex_t lock;
    struct lane *next;
} lane;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *programs; /* a tree, by number */
static lane *lanes;

static int compare_numbers(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static const program *find_program(const xla_frame *frame) {
    pthread_mutex_lock(&lock);
    const program **found = tfind(frame->attributes.items[0]->value, &programs, compare_numbers);
    const program *it = found ? *found : NULL;
    pthread_mutex_unlock(&lock);
    return it;
}

static jp_status add_lane(jp_context *context, void *stream, lane **added) {
    jp_queue *queue;
    JPI_TRY(jp_queue_create(context, stream, &queue));
    *added = malloc(sizeof **added);
    if (!*added) {
        jp_queue_destroy(queue);
        return jpi_no_memory();
    }
    **added = (lane){context, stream, queue, PTHREAD_MUTEX_INITIALIZER, lanes};
    lanes = *added;
    return JP_OK;
}

static jp_status find_lane(jp_context *context, void *stream, lane **found) {
    pthread_mutex_lock(&lock);
    *found = lanes;
    while (*found && ((*found)->context != context || (*found)->stream != stream))
        *found = (*found)->next;
    jp_status status = *found ? JP_OK : add_lane(context, stream, found);
    pthread_mutex_unlock(&lock);
    return status;
}

static jp_status from_xla(const xla_frame *frame, xla_error *error, const char *what) {
    if (!error)
        return JP_OK;
    frame->api->destroy_error(&(xla_destroy_error){XLA_HEAD(xla_destroy_error), error});
    return jpi_fail(JP_ERROR_DEVICE, "XLA cannot give %s", what);
}

/* XLA's allocator works in the order of the stream, so the memory can go back after the launch. */
static jp_status launch_with_scratch(const xla_frame *frame, jp_queue *queue, const layout *call,
                                     const void *args) {
    static const char needs[] = "needs ";
    const char *stated = strstr(jp_last_error(), needs);
    if (!stated)
        return JP_ERROR_SCRATCH;
    size_t bytes = strtoull(stated + strlen(needs), NULL, 10);
    xla_allocate wanted = {XLA_HEAD(xla_allocate), frame->execution, bytes + SCRATCH_ALIGNMENT,
                           MOST_XLA_ALIGNMENT};
    JPI_TRY(from_xla(frame, frame->api->allocate(&wanted), "the memory for the call's scratch"));
    char *start = (char *)wanted.memory + (-(uintptr_t)wanted.memory % SCRATCH_ALIGNMENT);
    jp_status status = jp_queue_set_scratch(queue, start, bytes);
    if (status == JP_OK)
        status = call->run(queue, args);
    xla_free done = {XLA_HEAD(xla_free), frame->execution, wanted.bytes, wanted.memory};
    JPI_TRY(from_xla(frame, frame->api->free(&done), "scratch back"));
    return status;
}

/* On a GPU a launch first has no scratch, and if it needs any it fails and says how much. */
static jp_status launch(const xla_frame *frame, jp_queue *queue, const packed *call,
                        void *const *slots, size_t slot_count, bool on_gpu) {
    char *args = malloc(call->size);
    if (!args)
        return jpi_no_memory();
    relocate(call, slots, slot_count, args);
    jp_status status = jp_queue_set_scratch(queue, on_gpu ? (void *)SCRATCH_ALIGNMENT : NULL, 0);
    if (status == JP_OK)
        status = call->layout->run(queue, args);
    if (status == JP_ERROR_SCRATCH)
        status = launch_with_scratch(frame, queue, call->layout, args);
    free(args);
    return status;
}

static jp_status launch_all(const xla_frame *frame, const program *it, jp_queue *queue,
                            void *const *slots, bool on_gpu) {
    for (size_t k = 0; k < it->launch_count; k++)
        JPI_TRY(launch(frame, queue, it->launches[k], slots, it->buffer_count, on_gpu));
    return JP_OK;
}

static void *buffer_at(const xla_frame *frame, size_t k) {
    size_t operands = (size_t)frame->operands.count;
    return (k < operands ? frame->operands.items[k] : frame->results.items[k - operands])->data;
}

static jp_status run_on_gpu(const xla_frame *frame, const program *it, jp_queue *queue,
                            void **slots) {
    JPI_TRY(jp_check_data(queue));
    for (size_t k = 0; k < it->buffer_count; k++)
        slots[it->slots[k]] = buffer_at(frame, k);
    return launch_all(frame, it, queue, slots, true);
}

/* As in an eager call, host arrays are copied to the context's device and back. */
static jp_status run_on_copies(const xla_frame *frame, const program *it, jp_queue *queue,
                               void **slots) {
    size_t operands = (size_t)frame->operands.count;
    for (size_t k = 0; k < it->buffer_count; k++) {
        JPI_TRY(jp_alloc(queue, it->bytes[k], (void *)&slots[it->slots[k]]));
        if (k < operands)
            JPI_TRY(jp_upload(queue, slots[it->slots[k]], buffer_at(frame, k), it->bytes[k]));
    }
    JPI_TRY(launch_all(frame, it, queue, slots, false));
    JPI_TRY(jp_wait(queue));
    for (size_t k = operands; k < it->buffer_count; k++)
        JPI_TRY(jp_download(queue, buffer_at(frame, k), slots[it->slots[k]], it->bytes[k]));
    return JP_OK;
}

static jp_status run_in(const xla_frame *frame, const program *it, lane *where, bool on_gpu) {
    void **slots = (void **)calloc(it->buffer_count + 1, sizeof *slots);
    if (!slots)
        return jpi_no_memory();
    pthread_mutex_lock(&where->lock);
    jp_status status = (on_gpu ? run_on_gpu : run_on_copies)(frame, it, where->queue, slots);
    for (size_t k = 0; !on_gpu && k < it->buffer_count; k++)
        jp_free(where->queue, slots[k]);
    pthread_mutex_unlock(&where->lock);
    free((void *)slots);
    return status;
}

static jp_status execute(const xla_frame *frame, bool on_gpu) {
    const program *it = find_program(frame);
    if (!it)
        return jpi_fail(JP_ERROR_MISSING,
                        "a call of jitprim runs only in a process that has traced it");
    xla_get_stream stream = {XLA_HEAD(xla_get_stream), frame->execution};
    xla_get_device device = {XLA_HEAD(xla_get_device), frame->execution, -1};
    if (on_gpu) {
        if (frame->api->head.size < sizeof *frame->api)
            return jpi_fail(JP_ERROR_UNSUPPORTED, "this JAX is too old for jitprim on a GPU");
        JPI_TRY(from_xla(frame, frame->api->get_stream(&stream), "its stream"));
        JPI_TRY(from_xla(frame, frame->api->get_device(&device), "its device"));
    }
    size_t place = (size_t)device.ordinal + 1;
    if (place >= it->context_count || !it->contexts[place])
        return jpi_fail(JP_ERROR_NO_DEVICE, "GPU %d was not among JAX's when the call was traced",
                        device.ordinal);
    lane *where;
    JPI_TRY(find_lane(it->contexts[place], stream.stream, &where));
    return run_in(frame, it, where, on_gpu);
}

static xla_error *handle(const xla_frame *frame, bool on_gpu) {
    const xla_extension *extension = frame->head.extensions;
    if (extension && extension->type == XLA_METADATA_EXTENSION) {
        extension->metadata->version = frame->api->version;
        extension->metadata->traits = 0;
        return NULL;
    }
    if (frame->stage != XLA_EXECUTE_STAGE || execute(frame, on_gpu) == JP_OK)
        return NULL;
    return frame->api->create_error(
        &(xla_create_error){XLA_HEAD(xla_create_error), jp_last_error(), XLA_INTERNAL_ERROR});
}

static xla_error *handle_on_host(const xla_frame *frame) {
    return handle(frame, false);
}

static xla_error *handle_on_gpu(const xla_frame *frame) {
    return handle(frame, true);
}

static PyObject *xla_handler(PyObject *Py_UNUSED(module), PyObject *on_gpu) {
    return PyCapsule_New(on_gpu == Py_True ? (void *)handle_on_gpu : (void *)handle_on_host, NULL,
                         NULL);
}

/* One word for each item of the tuple, from malloc. */
static void *words_of(PyObject *tuple, void *(*convert)(PyObject *), size_t *count) {
    *count = (size_t)PyTuple_Size(tuple);
    void **words = PyErr_Occurred() ? NULL : (void **)calloc(*count + 1, sizeof *words);
    for (size_t k = 0; words && k < *count && !PyErr_Occurred(); k++)
        words[k] = convert(PyTuple_GetItem(tuple, (Py_ssize_t)k));
    return words || PyErr_Occurred() ? (void *)words : PyErr_NoMemory();
}

static void *kept_launch(PyObject *object) {
    return as_packed(Py_NewRef(object));
}

static PyObject *add_xla_program(PyObject *Py_UNUSED(module), PyObject *args) {
    unsigned long long number;
    PyObject *contexts, *slots, *sizes, *launches;
    if (!PyArg_ParseTuple(args, "KOOOO", &number, &contexts, &slots, &sizes, &launches))
        return NULL;
    program *it = calloc(1, sizeof *it);
    if (!it)
        return PyErr_NoMemory();
    it->number = number;
    it->contexts = (jp_context **)words_of(contexts, PyLong_AsVoidPtr, &it->context_count);
    it->slots = words_of(slots, PyLong_AsVoidPtr, &it->buffer_count);
    it->bytes = words_of(sizes, PyLong_AsVoidPtr, &it->buffer_count);
    it->launches = (packed **)words_of(launches, kept_launch, &it->launch_count);
    pthread_mutex_lock(&lock);
    bool is_added = !PyErr_Occurred() && tsearch(it, &programs, compare_numbers);
    pthread_mutex_unlock(&lock);
    if (is_added)
        Py_RETURN_NONE;
    void *parts[] = {(void *)it->contexts, it->slots, it->bytes, (void *)it->launches, it};
    for (size_t k = 0; k < JPI_LENGTH(parts); k++)
        free(parts[k]);
    return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

bool add_xla(PyObject *module) {
    static PyMethodDef functions[] = {{"xla_handler", xla_handler, METH_O},
                                      {"add_xla_program", add_xla_program, METH_VARARGS},
                                      {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
