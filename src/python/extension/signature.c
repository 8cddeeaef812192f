#include "signature.h"

#include "dlpack.h"

enum { MAX_CONTAINED = 32, MAX_SPELT_OUT = 512 };

/* How the objects of a type are signed. */
typedef enum form {
    FORM_NONE,     /* they are not */
    FORM_IDENTITY, /* a constant that is known by its address, such as a dtype */
    FORM_INT,
    FORM_FLOAT,
    FORM_TEXT,
    FORM_SCALAR, /* of NumPy */
    FORM_SEQUENCE,
    FORM_DICT,
    FORM_FIELDS,   /* an object of ours that holds operands, and a leaf itself */
    FORM_FUNCTION, /* known by its code */
    FORM_CALLABLE, /* known by its type alone */
    FORM_ARRAY,
    FORM_COUNT
} form;

static const char *const form_names[FORM_COUNT] = {
    "FORM_NONE",   "FORM_IDENTITY", "FORM_INT",      "FORM_FLOAT",
    "FORM_TEXT",   "FORM_SCALAR",   "FORM_SEQUENCE", "FORM_DICT",
    "FORM_FIELDS", "FORM_FUNCTION", "FORM_CALLABLE", "FORM_ARRAY",
};

/* The members of a Rule of _dispatch.py. */
enum { RULE_FORM, RULE_PROBE, RULE_TORCH_EXCHANGE };

static PyObject *rules; /* a mapping from each type to its Rule */
static PyObject *code_name, *dict_name, *tobytes_name, *grad_name, *neg_name, *conj_name;

static bool sign(signature *s, PyObject *object, bool is_binding);

static bool add(signature *s, const void *data, size_t bytes) {
    if (bytes > MAX_SIGNATURE_BYTES - s->size)
        return false;
    memcpy(s->bytes + s->size, data, bytes);
    s->size += bytes;
    return true;
}

static bool add_word(signature *s, uint64_t word) {
    return add(s, &word, sizeof word);
}

static bool add_identity(signature *s, PyObject *object) {
    return add_word(s, (uintptr_t)object) && (!s->kept || PyList_Append(s->kept, object) == 0);
}

static bool add_leaf(signature *s, PyObject *object, void *address) {
    if (s->leaf_count == MAX_LEAVES)
        return false;
    s->leaves[s->leaf_count] = Py_NewRef(object);
    s->addresses[s->leaf_count++] = address;
    return true;
}

/* Python tells these leaves apart by identity, so which of them are one object is signed too. */
static bool add_shared_leaf(signature *s, PyObject *object, void *address) {
    size_t first = 0;
    while (first < s->leaf_count && s->leaves[first] != object)
        first++;
    return add_word(s, first) && add_leaf(s, object, address);
}

/* Both release `owned`, which is NULL after a failure. */
static bool sign_owned(signature *s, PyObject *owned) {
    bool is_signed = owned && sign(s, owned, false);
    Py_XDECREF(owned);
    return is_signed;
}

static bool is_false(PyObject *owned) {
    Py_XDECREF(owned);
    return owned == Py_False;
}

static bool sign_text(signature *s, PyObject *text) {
    Py_ssize_t length;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &length);
    if (!utf8 || !add_word(s, (uint64_t)length))
        return false;
    return length > MAX_SPELT_OUT ? add_identity(s, text) : add(s, utf8, (size_t)length);
}

static bool sign_scalar(signature *s, PyObject *scalar) {
    PyObject *bytes = PyObject_CallMethodObjArgs(scalar, tobytes_name, NULL);
    bool is_signed = bytes && add(s, PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes));
    Py_XDECREF(bytes);
    return is_signed;
}

static bool sign_sequence(signature *s, PyObject *items) {
    Py_ssize_t count = PySequence_Size(items);
    bool is_signed = count >= 0 && count <= MAX_CONTAINED && add_word(s, (uint64_t)count);
    for (Py_ssize_t k = 0; is_signed && k < count; k++)
        is_signed = sign_owned(s, PySequence_GetItem(items, k));
    return is_signed;
}

static bool sign_dict(signature *s, PyObject *dict, PyObject *options) {
    bool is_signed = add_word(s, (uint64_t)PyDict_Size(dict));
    PyObject *name, *value;
    for (Py_ssize_t next = 0; is_signed && PyDict_Next(dict, &next, &name, &value);)
        is_signed = sign_text(s, name) && sign(s, value, options && !PySet_Contains(options, name));
    return is_signed;
}

static bool sign_function(signature *s, PyObject *function) {
    PyObject *code = PyObject_GetAttr(function, code_name);
    bool is_signed = code && add_identity(s, code) && add_shared_leaf(s, function, NULL);
    Py_XDECREF(code);
    return is_signed;
}

/* Through DLPack's table of C functions. It fails for a tensor whose memory is not all there is to
 * it: one that needs a gradient, or a lazy view. A new tensor is neither. */
static bool describe_tensor(PyObject *array, PyObject *rule, bool is_new, dl_tensor *tensor) {
    PyObject *capsule = PyTuple_GetItem(rule, RULE_TORCH_EXCHANGE);
    if (capsule == Py_None)
        return false;
    const dl_exchange *table = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    if (!table || table->major != DL_MAJOR_VERSION || !table->describe ||
        table->describe(array, tensor) != 0 || !tensor->strides)
        return false;
    return is_new || (is_false(PyObject_GetAttr(array, grad_name)) &&
                      is_false(PyObject_CallMethodObjArgs(array, neg_name, NULL)) &&
                      (tensor->code != DL_COMPLEX ||
                       is_false(PyObject_CallMethodObjArgs(array, conj_name, NULL))));
}

static bool sign_tensor(signature *s, const dl_tensor *tensor) {
    size_t extent = (size_t)tensor->rank * sizeof(int64_t);
    size_t device_to_dtype = offsetof(dl_tensor, shape) - offsetof(dl_tensor, device_type);
    return add(s, (const char *)tensor + offsetof(dl_tensor, device_type), device_to_dtype) &&
           add(s, tensor->shape, extent) && add(s, tensor->strides, extent);
}

/* Finds an array's address, and unless it is new signs the rest. */
static bool read_array(signature *s, PyObject *array, PyObject *rule, bool is_new, void **address) {
    dl_tensor tensor;
    if (describe_tensor(array, rule, is_new, &tensor)) {
        *address = (void *)((uintptr_t)tensor.data + tensor.byte_offset);
        return is_new || sign_tensor(s, &tensor);
    }
    PyErr_Clear();
    PyObject *found = PyObject_CallFunctionObjArgs(PyTuple_GetItem(rule, RULE_PROBE), array, NULL);
    bool is_read = found && found != Py_None && to_address(PyTuple_GetItem(found, 0), address) &&
                   (is_new || sign(s, PyTuple_GetItem(found, 1), false));
    Py_XDECREF(found);
    return is_read;
}

static bool sign_by_rule(signature *s, PyObject *object, PyObject *rule, bool is_binding) {
    form how = (form)PyLong_AsLong(PyTuple_GetItem(rule, RULE_FORM));
    if (is_binding && (how == FORM_INT || how == FORM_FLOAT || how == FORM_SCALAR))
        return add_leaf(s, object, NULL);
    void *address;
    switch (how) {
    case FORM_IDENTITY:
        return add_identity(s, object);
    case FORM_INT:
        return add_word(s, (uint64_t)PyLong_AsLongLong(object)) && !PyErr_Occurred();
    case FORM_FLOAT:
        return add(s, &(double){PyFloat_AsDouble(object)}, sizeof(double));
    case FORM_TEXT:
        return sign_text(s, object);
    case FORM_SCALAR:
        return sign_scalar(s, object);
    case FORM_SEQUENCE:
        return sign_sequence(s, object);
    case FORM_DICT:
        return sign_dict(s, object, NULL);
    case FORM_FIELDS:
        return add_shared_leaf(s, object, NULL) &&
               sign_owned(s, PyObject_GetAttr(object, dict_name));
    case FORM_FUNCTION:
        return sign_function(s, object);
    case FORM_CALLABLE:
        return add_shared_leaf(s, object, NULL);
    case FORM_ARRAY:
        return read_array(s, object, rule, false, &address) && add_shared_leaf(s, object, address);
    default:
        return false;
    }
}

static PyObject *rule_of(PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object), *known = PyDict_GetItemWithError(rules, type);
    return known ? Py_NewRef(known) : PyObject_GetItem(rules, type);
}

/* Each object adds bytes, so one that holds itself ends when they are full. */
static bool sign(signature *s, PyObject *object, bool is_binding) {
    PyObject *rule = rule_of(object);
    bool is_signed = rule && add_identity(s, (PyObject *)Py_TYPE(object)) &&
                     sign_by_rule(s, object, rule, is_binding);
    Py_XDECREF(rule);
    return is_signed;
}

static bool without_exception(bool is_signed) {
    if (!is_signed)
        PyErr_Clear();
    return is_signed;
}

bool sign_call(signature *s, PyObject *options, PyObject *args, PyObject *keywords,
               PyObject *kept) {
    s->size = s->leaf_count = 0;
    s->kept = kept;
    return without_exception(sign_sequence(s, args) &&
                             sign_dict(s, keywords, options == Py_None ? NULL : options));
}

/* An array, or with a packer a number. */
static bool sign_capture(signature *s, PyObject *value, PyObject *packer) {
    if (packer == Py_None)
        return sign(s, value, false);
    PyObject *bytes = PyObject_CallFunctionObjArgs(packer, value, NULL);
    char *data = bytes ? PyBytes_AsString(bytes) : NULL;
    bool is_signed = data && add_leaf(s, bytes, data);
    Py_XDECREF(bytes);
    return is_signed;
}

/* Of a Reader of _recording.py. */
static bool sign_reader(signature *s, PyObject *reader, PyObject *keywords) {
    PyObject *leaf = s->leaves[PyLong_AsLong(PyTuple_GetItem(reader, 0))];
    PyObject *read = PyTuple_GetItem(reader, 1), *packers = PyTuple_GetItem(reader, 2);
    PyObject *values = PyObject_CallFunctionObjArgs(read, leaf, keywords, NULL);
    bool is_signed = values && values != Py_None;
    for (Py_ssize_t k = 0; is_signed && k < PyTuple_Size(packers); k++)
        is_signed = sign_capture(s, PyList_GetItem(values, k), PyTuple_GetItem(packers, k));
    Py_XDECREF(values);
    return is_signed;
}

bool sign_captures(signature *s, PyObject *readers, PyObject *keywords) {
    bool is_signed = true;
    for (Py_ssize_t k = 0; is_signed && k < PyTuple_Size(readers); k++)
        is_signed = sign_reader(s, PyTuple_GetItem(readers, k), keywords);
    return without_exception(is_signed);
}

bool add_result(signature *s, PyObject *array) {
    PyObject *rule = rule_of(array);
    void *address;
    bool is_added = rule && PyLong_AsLong(PyTuple_GetItem(rule, RULE_FORM)) == FORM_ARRAY &&
                    read_array(s, array, rule, true, &address) && add_leaf(s, array, address);
    Py_XDECREF(rule);
    return without_exception(is_added);
}

void truncate_signature(signature *s, size_t size, size_t leaf_count) {
    s->size = size;
    while (s->leaf_count > leaf_count) {
        PyObject *leaf = s->leaves[--s->leaf_count];
        Py_DECREF(leaf);
    }
}

PyObject *list_of_leaves(const signature *s) {
    PyObject *list = PyList_New((Py_ssize_t)s->leaf_count);
    for (size_t k = 0; list && k < s->leaf_count; k++)
        PyList_SetItem(list, (Py_ssize_t)k, Py_NewRef(s->leaves[k]));
    return list;
}

static PyObject *signature_of(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *options, *args, *keywords, *readers, *kept, *result;
    if (!PyArg_ParseTuple(arguments, "OO!O!O!", &options, &PyTuple_Type, &args, &PyDict_Type,
                          &keywords, &PyTuple_Type, &readers) ||
        !(kept = PyList_New(0)))
        return NULL;
    signature s;
    if (sign_call(&s, options, args, keywords, kept) && sign_captures(&s, readers, keywords))
        result = Py_BuildValue("y#NO", s.bytes, (Py_ssize_t)s.size, list_of_leaves(&s), kept);
    else
        result = Py_NewRef(Py_None);
    truncate_signature(&s, 0, 0);
    Py_DECREF(kept);
    return result;
}

static PyObject *set_rules(PyObject *Py_UNUSED(module), PyObject *given) {
    rules = Py_NewRef(given);
    return Py_NewRef(Py_None);
}

bool add_signatures(PyObject *module) {
    static PyMethodDef functions[] = {
        {"signature", signature_of, METH_VARARGS},
        {"set_rules", set_rules, METH_O},
        {0},
    };
    for (int k = 0; k < FORM_COUNT; k++)
        if (PyModule_AddIntConstant(module, form_names[k], k) < 0)
            return false;
    return (code_name = PyUnicode_InternFromString("__code__")) &&
           (dict_name = PyUnicode_InternFromString("__dict__")) &&
           (tobytes_name = PyUnicode_InternFromString("tobytes")) &&
           (grad_name = PyUnicode_InternFromString("requires_grad")) &&
           (neg_name = PyUnicode_InternFromString("is_neg")) &&
           (conj_name = PyUnicode_InternFromString("is_conj")) &&
           PyModule_AddFunctions(module, functions) == 0;
}
