/* Contexts, which Python holds by their addresses. */
#include "pack.h"

static void call_log(void *log, int32_t level, const char *message) {
    PyGILState_STATE before = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(log, "iy", level, message);
    if (!result)
        PyErr_WriteUnraisable(log);
    Py_XDECREF(result);
    PyGILState_Release(before);
}

static PyObject *create_context(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given, *log;
    const packed *options;
    if (!PyArg_ParseTuple(args, "OO", &given, &log) || !(options = as_packed(given)))
        return NULL;
    jp_context_options chosen = *(const jp_context_options *)options->image;
    if (log != Py_None) {
        chosen.log = call_log;
        chosen.user = log;
    }
    jp_context *context;
    jp_status status;
    WITHOUT_GIL(status = jp_context_create(&chosen, &context));
    return status == JP_OK ? PyLong_FromVoidPtr(context) : none_or_raise(status);
}

static PyObject *destroy_context(PyObject *Py_UNUSED(module), PyObject *handle) {
    jp_context *context;
    if (!to_address(handle, &context))
        return NULL;
    WITHOUT_GIL(jp_context_destroy(context));
    return Py_NewRef(Py_None);
}

static PyObject *context_info(PyObject *Py_UNUSED(module), PyObject *handle) {
    jp_context *context;
    if (!to_address(handle, &context))
        return NULL;
    jp_context_info info = {.size = sizeof info};
    jp_status status;
    WITHOUT_GIL(status = jp_context_get_info(context, &info));
    if (status != JP_OK)
        return none_or_raise(status);
    PyObject *(*decode)(const char *) = PyUnicode_DecodeFSDefault;
    return Py_BuildValue("{sN sN sN sN sK sK sK sd}", "backend", decode(info.backend_name),
                         "device_name", decode(info.device_name), "target", decode(info.target),
                         "cache_dir", decode(info.cache_dir), "memory_hits", info.memory_hits,
                         "disk_hits", info.disk_hits, "compiles", info.compiles, "compile_seconds",
                         info.compile_seconds);
}

static PyObject *prepare(PyObject *Py_UNUSED(module), PyObject *args) {
    jp_context *context;
    PyObject *given;
    const packed *call;
    if (!PyArg_ParseTuple(args, "O&O", to_address, &context, &given) || !(call = as_packed(given)))
        return NULL;
    jp_prepare_info info = {.size = sizeof info};
    jp_status status;
    WITHOUT_GIL(status = jp_prepare(context, call->image, &info));
    return status == JP_OK ? PyLong_FromUnsignedLongLong(info.scratch_bytes)
                           : none_or_raise(status);
}

bool add_contexts(PyObject *module) {
    static PyMethodDef functions[] = {
        {"create_context", create_context, METH_VARARGS},
        {"destroy_context", destroy_context, METH_O},
        {"context_info", context_info, METH_O},
        {"prepare", prepare, METH_VARARGS},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
