/* The module, its exceptions, and what the library offers without a context. */
#include "core.h"
#include "layouts.h"
#include "pack.h"

PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
    return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

PyObject *raise_failure(jp_status status, const char *message) {
    PyObject *text = PyBytes_FromString(message);
    PyObject *errors = text ? PyImport_ImportModule("jitprim._errors") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "fail", "sO", jp_status_name(status), text));
    Py_XDECREF(errors);
    Py_XDECREF(text);
    return NULL;
}

PyObject *none_or_raise(jp_status status) {
    return status == JP_OK ? Py_NewRef(Py_None) : raise_failure(status, jp_last_error());
}

int to_address(PyObject *number, void *address) {
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *check(PyObject *Py_UNUSED(module), PyObject *args) {
    jp_status status;
    return PyArg_ParseTuple(args, "i", &status) ? none_or_raise(status) : NULL;
}

static PyObject *last_error(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    return PyBytes_FromString(jp_last_error());
}

static PyObject *refuse(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *object;
    jp_status status;
    const char *message;
    if (!PyArg_ParseTuple(args, "Oiy", &object, &status, &message))
        return NULL;
    const packed *comm = as_packed(object);
    if (!comm)
        return NULL;
    WITHOUT_GIL(status = jp_comm_refuse((const jp_comm *)comm->image, status, message));
    return PyLong_FromLong(status);
}

static PyObject *capsule_of(const void *builtin, PyObject *name) {
    if (!builtin)
        return PyErr_Format(PyExc_KeyError, "%R is not built in", name);
    return PyCapsule_New((void *)builtin, NULL, NULL);
}

static PyObject *builtin_type(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    return text ? capsule_of(jp_builtin_type(text), name) : NULL;
}

static PyObject *builtin_operator(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
    return text ? capsule_of(jp_builtin_operator(text), name) : NULL;
}

static bool add_constants(PyObject *module) {
    for (const constant *each = constants; each->name; each++)
        if (PyModule_AddIntConstant(module, each->name, (long)each->value) < 0)
            return false;
    return PyModule_AddStringConstant(module, "VERSION", jp_version()) == 0;
}

static PyMethodDef functions[] = {
    {"check", check, METH_VARARGS},
    {"last_error", last_error, METH_NOARGS},
    {"refuse", refuse, METH_VARARGS},
    {"builtin_type", builtin_type, METH_O},
    {"builtin_operator", builtin_operator, METH_O},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "jitprim._core", NULL, -1, functions};

__attribute__((visibility("default"))) PyObject *PyInit__core(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && add_constants(module) && add_command(module) && add_contexts(module) &&
        add_dlpack(module) && add_driver(module) && add_packing(module) && add_queues(module) &&
        add_replay(module) && add_signatures(module) && add_xla(module))
        return module;
    Py_XDECREF(module);
    return NULL;
}
