/* The jitprim command, for those who have only the package. */
#include "core.h"

#include "cli.h"

/* The words are bytes, and live as long as the tuple. */
static PyObject *command(PyObject *Py_UNUSED(module), PyObject *words) {
    Py_ssize_t count = PyTuple_Size(words);
    char **argv = PyMem_Calloc((size_t)count + 1, sizeof *argv);
    if (!argv)
        return PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count && !PyErr_Occurred(); k++)
        argv[k] = PyBytes_AsString(PyTuple_GetItem(words, k));
    PyObject *status = PyErr_Occurred() ? NULL : PyLong_FromLong(run_jitprim((int)count, argv));
    PyMem_Free((void *)argv);
    return status;
}

bool add_command(PyObject *module) {
    static PyMethodDef functions[] = {{"command", command, METH_VARARGS}, {0}};
    return PyModule_AddFunctions(module, functions) == 0;
}
