/* Reads DLPack's capsules, and makes them. */
#include "dlpack.h"

#include "core.h"

static const char versioned_name[] = "dltensor_versioned", unversioned_name[] = "dltensor";

static PyObject *tuple_of(const int64_t *numbers, int32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int32_t k = 0; tuple && k < count; k++) {
        PyObject *number = PyLong_FromLongLong(numbers[k]);
        if (!number || PyTuple_SetItem(tuple, k, number) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *describe(const dl_tensor *tensor, unsigned long long flags) {
    unsigned long long address = (uintptr_t)tensor->data + tensor->byte_offset;
    PyObject *strides =
        tensor->strides ? tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None);
    return Py_BuildValue("K(iii)NNK", address, tensor->code, tensor->bits, tensor->lanes,
                         tuple_of(tensor->shape, tensor->rank), strides, flags);
}

/* The capsule is left unclaimed, so that its own end releases the tensor. */
static PyObject *read_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *name;
    if (!PyArg_ParseTuple(args, "OU", &capsule, &name))
        return NULL;
    if (!PyCapsule_IsValid(capsule, versioned_name)) {
        const dl_unversioned *old = PyCapsule_GetPointer(capsule, unversioned_name);
        return old ? describe(&old->tensor, 0) : NULL;
    }
    const dl_versioned *found = PyCapsule_GetPointer(capsule, versioned_name);
    if (found->major != DL_MAJOR_VERSION)
        return PyErr_Format(PyExc_TypeError, "%U comes as DLPack %u.%u, not as version 1", name,
                            found->major, found->minor);
    return describe(&found->tensor, found->flags);
}

/* A tensor on loan, in both forms. Each form's manager is this. */
typedef struct loan {
    dl_versioned versioned;
    dl_unversioned unversioned;
    PyObject *owner;
    int64_t shape[];
} loan;

/* The borrower may end it on any thread, and even after Python has ended. */
static void end_loan(loan *ended) {
    if (Py_IsInitialized()) {
        PyGILState_STATE before = PyGILState_Ensure();
        Py_DECREF(ended->owner);
        PyGILState_Release(before);
    }
    free(ended);
}

static void end_versioned(dl_versioned *self) {
    end_loan(self->manager);
}

static void end_unversioned(dl_unversioned *self) {
    end_loan(self->manager);
}

/* A borrower renames the capsule, and then ends the loan itself. */
static void end_if_unclaimed(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, versioned_name))
        end_versioned(PyCapsule_GetPointer(capsule, versioned_name));
    else if (PyCapsule_IsValid(capsule, unversioned_name))
        end_unversioned(PyCapsule_GetPointer(capsule, unversioned_name));
}

static PyObject *make_capsule(PyObject *Py_UNUSED(module), PyObject *args) {
    dl_tensor tensor = {.device_type = DL_CUDA, .lanes = 1};
    PyObject *owner, *shape;
    int is_versioned;
    if (!PyArg_ParseTuple(args, "OO&i(bb)O!p", &owner, to_address, &tensor.data, &tensor.device_id,
                          &tensor.code, &tensor.bits, &PyTuple_Type, &shape, &is_versioned))
        return NULL;
    tensor.rank = (int32_t)PyTuple_Size(shape);
    loan *lent = malloc(sizeof *lent + (size_t)tensor.rank * sizeof(int64_t));
    if (!lent)
        return PyErr_NoMemory();
    tensor.shape = lent->shape;
    lent->versioned = (dl_versioned){DL_MAJOR_VERSION, 0, lent, end_versioned, 0, tensor};
    lent->unversioned = (dl_unversioned){tensor, lent, end_unversioned};
    lent->owner = Py_NewRef(owner);
    for (int32_t k = 0; k < tensor.rank; k++)
        lent->shape[k] = PyLong_AsLongLong(PyTuple_GetItem(shape, k));

    PyObject *capsule = NULL;
    if (!PyErr_Occurred())
        capsule = is_versioned
                      ? PyCapsule_New(&lent->versioned, versioned_name, end_if_unclaimed)
                      : PyCapsule_New(&lent->unversioned, unversioned_name, end_if_unclaimed);
    if (!capsule)
        end_loan(lent);
    return capsule;
}

bool add_dlpack(PyObject *module) {
    static PyMethodDef functions[] = {
        {"read_capsule", read_capsule, METH_VARARGS},
        {"make_capsule", make_capsule, METH_VARARGS},
        {0},
    };
    return PyModule_AddFunctions(module, functions) == 0;
}
