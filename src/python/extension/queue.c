#include "queue.h"

/* The address of no bytes of scratch: aligned, and not NULL. */
static void *const no_room = (void *)256;

static jp_status ask_for_scratch(queue *self, bool asks) {
    self->asks_for_scratch = asks;
    return jp_queue_set_scratch(self->handle, asks ? no_room : NULL, 0);
}

static jp_status run(queue *self, const packed *args) {
    jp_status status;
    WITHOUT_GIL(status = args->layout->run(self->handle, args->image));
    return status;
}

jp_status launch(queue *self, const packed *args, bool asks_for_scratch) {
    jp_status status = JP_OK;
    if (asks_for_scratch != self->asks_for_scratch)
        status = ask_for_scratch(self, asks_for_scratch);
    return status == JP_OK ? run(self, args) : status;
}

static int to_args(PyObject *object, void *args) {
    const packed *found = *(const packed **)args = as_packed(object);
    if (found && !found->layout->run)
        PyErr_Format(PyExc_TypeError, "jp_%s is not a primitive", found->layout->name);
    return !PyErr_Occurred();
}

static PyObject *launch_method(PyObject *self, PyObject *args) {
    const packed *call;
    int asks;
    if (!PyArg_ParseTuple(args, "O&p", to_args, &call, &asks))
        return NULL;
    return PyLong_FromLong(launch((queue *)self, call, asks));
}

static PyObject *launch_with_scratch(PyObject *object, PyObject *args) {
    queue *self = (queue *)object;
    const packed *call;
    void *scratch;
    unsigned long long bytes;
    if (!PyArg_ParseTuple(args, "O&O&K", to_args, &call, to_address, &scratch, &bytes))
        return NULL;
    jp_status status = jp_queue_set_scratch(self->handle, scratch, bytes);
    if (status == JP_OK) {
        status = run(self, call);
        ask_for_scratch(self, self->asks_for_scratch);
    }
    return PyLong_FromLong(status);
}

static PyObject *use_stream(PyObject *object, PyObject *args) {
    queue *self = (queue *)object;
    void *stream;
    PyObject *owner;
    if (!PyArg_ParseTuple(args, "O&O", to_address, &stream, &owner))
        return NULL;
    jp_status status = jp_queue_set_stream(self->handle, stream);
    if (status != JP_OK)
        return none_or_raise(status);
    PyObject *before = self->stream_owner;
    self->stream = stream;
    self->stream_owner = Py_NewRef(owner);
    Py_XDECREF(before);
    return Py_NewRef(Py_None);
}

static PyObject *allocate(PyObject *self, PyObject *size) {
    uint64_t bytes = PyLong_AsUnsignedLongLong(size);
    if (PyErr_Occurred())
        return NULL;
    void *memory;
    jp_status status;
    WITHOUT_GIL(status = jp_alloc(((queue *)self)->handle, bytes, &memory));
    return status == JP_OK ? PyLong_FromVoidPtr(memory) : none_or_raise(status);
}

static PyObject *free_method(PyObject *self, PyObject *address) {
    void *memory;
    if (!to_address(address, &memory))
        return NULL;
    jp_status status;
    WITHOUT_GIL(status = jp_free(((queue *)self)->handle, memory));
    return none_or_raise(status);
}

typedef jp_status copier(jp_queue *queue, void *to, const void *from, uint64_t bytes);

static PyObject *copy_with(copier *copy, PyObject *self, PyObject *args) {
    void *to, *from;
    unsigned long long bytes;
    if (!PyArg_ParseTuple(args, "O&O&K", to_address, &to, to_address, &from, &bytes))
        return NULL;
    jp_status status;
    WITHOUT_GIL(status = copy(((queue *)self)->handle, to, from, bytes));
    return none_or_raise(status);
}

static PyObject *upload(PyObject *self, PyObject *args) {
    return copy_with(jp_upload, self, args);
}

static PyObject *download(PyObject *self, PyObject *args) {
    return copy_with(jp_download, self, args);
}

static PyObject *wait_method(PyObject *self, PyObject *Py_UNUSED(args)) {
    jp_status status;
    WITHOUT_GIL(status = jp_wait(((queue *)self)->handle));
    return none_or_raise(status);
}

static PyObject *check_data(PyObject *self, PyObject *Py_UNUSED(args)) {
    return none_or_raise(jp_check_data(((queue *)self)->handle));
}

static void close_queue(queue *self) {
    jp_queue *handle = self->handle;
    self->handle = NULL;
    WITHOUT_GIL(jp_queue_destroy(handle));
    Py_CLEAR(self->stream_owner);
}

static PyObject *close_method(PyObject *self, PyObject *Py_UNUSED(args)) {
    close_queue((queue *)self);
    return Py_NewRef(Py_None);
}

static void destroy(PyObject *self) {
    close_queue((queue *)self);
    free_instance(self);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    jp_context *context;
    if (!PyArg_ParseTuple(args, "O&", to_address, &context))
        return NULL;
    queue *self = (queue *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->context = context;
    jp_status status = jp_queue_create(context, NULL, &self->handle);
    if (status == JP_OK)
        return &self->base;
    Py_DECREF(self);
    return none_or_raise(status);
}

static PyObject *get_address(PyObject *self, void *offset) {
    return PyLong_FromVoidPtr(*(void **)((char *)self + (size_t)offset));
}

bool add_queues(PyObject *module) {
    static PyMethodDef methods[] = {
        {"launch", launch_method, METH_VARARGS},
        {"launch_with_scratch", launch_with_scratch, METH_VARARGS},
        {"use_stream", use_stream, METH_VARARGS},
        {"allocate", allocate, METH_O},
        {"free", free_method, METH_O},
        {"upload", upload, METH_VARARGS},
        {"download", download, METH_VARARGS},
        {"wait", wait_method, METH_NOARGS},
        {"check_data", check_data, METH_NOARGS},
        {"close", close_method, METH_NOARGS},
        {0},
    };
    static PyGetSetDef properties[] = {
        {"context", get_address, .closure = (void *)offsetof(queue, context)},
        {"stream", get_address, .closure = (void *)offsetof(queue, stream)},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, create},
        {Py_tp_dealloc, destroy},
        {Py_tp_methods, methods},
        {Py_tp_getset, properties},
        {0},
    };
    static PyType_Spec spec = {"jitprim._core.Queue", sizeof(queue), 0, Py_TPFLAGS_DEFAULT, slots};
    return add_type(module, &spec);
}
