/* jitprim._core, the package's bridge to the C library. _core.pyi describes it as Python sees it.
 *
 * It keeps to the stable ABI of Python 3.10. Functions that give a bool or an object have set an
 * exception when they give false or NULL, unless they say otherwise. */
#ifndef JITPRIM_PYTHON_CORE_H
#define JITPRIM_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <jitprim/jitprim.h>
#include <stdbool.h>

/* Each file adds its own functions and types to the module. */
bool add_command(PyObject *module);
bool add_contexts(PyObject *module);
bool add_dlpack(PyObject *module);
bool add_driver(PyObject *module);
bool add_packing(PyObject *module);
bool add_queues(PyObject *module);
bool add_replay(PyObject *module);
bool add_signatures(PyObject *module);
bool add_xla(PyObject *module);

/* The new type, which the module keeps alive. */
PyTypeObject *add_type(PyObject *module, PyType_Spec *spec);

/* The last step of a destructor. */
void free_instance(PyObject *self);

/* Raises the exception of a status. It gives NULL, for the caller to return. */
PyObject *raise_failure(jp_status status, const char *message);

/* None for JP_OK; else it raises the thread's latest failure. */
PyObject *none_or_raise(jp_status status);

/* A converter for the format O&, from an int to a pointer. */
int to_address(PyObject *number, void *address);

/* Runs a statement that may compile or wait, while other threads run Python. */
#define WITHOUT_GIL(...)                                                                           \
    do {                                                                                           \
        PyThreadState *saved_ = PyEval_SaveThread();                                               \
        __VA_ARGS__;                                                                               \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

#endif
