/* The warm path: it runs the Program that an earlier call of the same signature left.
 *
 * Each step gives NotImplemented where the call is for Python to make. None does so once something
 * has been launched. */
#include "queue.h"
#include "signature.h"

/* The members of a Program of _recording.py. */
enum { SIGNATURE, READERS, APART, DEVICE, STREAM, MAKERS, LAUNCHES, RECOVER, FINISH };

typedef struct span {
    intptr_t start, stop;
} span;

static span span_of(PyObject *described, const signature *s) {
    long slot = PyLong_AsLong(PyTuple_GetItem(described, 0));
    intptr_t address = (intptr_t)s->addresses[slot];
    return (span){address + PyLong_AsLong(PyTuple_GetItem(described, 1)),
                  address + PyLong_AsLong(PyTuple_GetItem(described, 2))};
}

static bool are_apart(PyObject *pairs, const signature *s) {
    for (Py_ssize_t k = 0; k < PyTuple_Size(pairs); k++) {
        PyObject *pair = PyTuple_GetItem(pairs, k);
        span a = span_of(PyTuple_GetItem(pair, 0), s), b = span_of(PyTuple_GetItem(pair, 1), s);
        if (a.start < b.stop && b.start < a.stop)
            return false;
    }
    return true;
}

/* Leaves `s` with the program's captures if it suits, and else as it was. */
static bool suits(PyObject *program, signature *s, PyObject *keywords) {
    size_t size = s->size, leaf_count = s->leaf_count;
    PyObject *whole = PyTuple_GetItem(program, SIGNATURE);
    if (sign_captures(s, PyTuple_GetItem(program, READERS), keywords) &&
        (size_t)PyBytes_Size(whole) == s->size &&
        memcmp(PyBytes_AsString(whole) + size, s->bytes + size, s->size - size) == 0 &&
        are_apart(PyTuple_GetItem(program, APART), s))
        return true;
    truncate_signature(s, size, leaf_count);
    return false;
}

/* A new reference, or NULL with no exception. */
static PyObject *find_program(PyObject *programs, signature *s, PyObject *keywords) {
    PyObject *key = PyBytes_FromStringAndSize(s->bytes, (Py_ssize_t)s->size), *found = NULL;
    PyObject *variants = key ? Py_XNewRef(PyDict_GetItemWithError(programs, key)) : NULL;
    for (Py_ssize_t k = 0; variants && !found && k < PyTuple_Size(variants); k++)
        if (suits(PyTuple_GetItem(variants, k), s, keywords))
            found = Py_NewRef(PyTuple_GetItem(variants, k));
    Py_XDECREF(variants);
    Py_XDECREF(key);
    PyErr_Clear();
    return found;
}

static bool is_on_current_stream(const queue *on, PyObject *program) {
    PyObject *current = PyObject_CallNoArgs(PyTuple_GetItem(program, STREAM));
    void *stream;
    bool is_same = current && to_address(current, &stream) && stream == on->stream;
    Py_XDECREF(current);
    return is_same;
}

static bool make_results(PyObject *makers, signature *s) {
    bool is_made = true;
    for (Py_ssize_t k = 0; is_made && k < PyTuple_Size(makers); k++) {
        PyObject *array = PyObject_CallNoArgs(PyTuple_GetItem(makers, k));
        is_made = array && add_result(s, array);
        Py_XDECREF(array);
    }
    return is_made;
}

static bool recover(PyObject *program, const signature *s, PyObject *args, PyObject *is_large,
                    jp_status status) {
    PyObject *outcome = PyObject_CallFunction(PyTuple_GetItem(program, RECOVER), "NOOi",
                                              list_of_leaves(s), args, is_large, status);
    Py_XDECREF(outcome);
    return outcome;
}

static bool launch_all(queue *on, PyObject *program, const signature *s) {
    PyObject *launches = PyTuple_GetItem(program, LAUNCHES);
    bool is_launched = true;
    for (Py_ssize_t k = 0; is_launched && k < PyTuple_Size(launches); k++) {
        PyObject *pair = PyTuple_GetItem(launches, k), *is_large = PyTuple_GetItem(pair, 1);
        PyObject *args = relocated((packed *)PyTuple_GetItem(pair, 0), s->addresses, s->leaf_count);
        if (!args)
            return false;
        jp_status status = launch(on, (packed *)args, is_large == Py_True);
        is_launched = status == JP_OK || recover(program, s, args, is_large, status);
        Py_DECREF(args);
    }
    return is_launched;
}

static PyObject *run_on(queue *on, PyObject *program, signature *s) {
    jp_status status = jp_check_data(on->handle);
    if (status != JP_OK)
        return none_or_raise(status);
    if (!is_on_current_stream(on, program) || !make_results(PyTuple_GetItem(program, MAKERS), s))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_NotImplemented);
    PyObject *leaves = launch_all(on, program, s) ? list_of_leaves(s) : NULL, *result = NULL;
    if (leaves)
        result = PyObject_CallFunctionObjArgs(PyTuple_GetItem(program, FINISH), leaves, NULL);
    Py_XDECREF(leaves);
    return result;
}

static PyObject *run(PyObject *queues, PyObject *program, signature *s) {
    PyObject *on = Py_XNewRef(PyDict_GetItem(queues, PyTuple_GetItem(program, DEVICE)));
    PyObject *result = on ? run_on((queue *)on, program, s) : Py_NewRef(Py_NotImplemented);
    Py_XDECREF(on);
    return result;
}

static PyObject *replay(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count) {
    if (count != 5)
        return PyErr_Format(PyExc_TypeError, "replay takes 5 arguments, not %zd", count);
    PyObject *programs = given[0], *queues = given[1], *options = given[2], *keywords = given[4];
    signature s;
    PyObject *program = NULL;
    if (sign_call(&s, options, given[3], keywords, NULL))
        program = find_program(programs, &s, keywords);
    PyObject *result = program ? run(queues, program, &s) : Py_NewRef(Py_NotImplemented);
    Py_XDECREF(program);
    truncate_signature(&s, 0, 0);
    return result;
}

bool add_replay(PyObject *module) {
    static PyMethodDef functions[] = {
        {"replay", (PyCFunction)(void (*)(void))replay, METH_FASTCALL},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
