/* Packs Python's dicts, tuples, lists, strings and numbers as the public structs. */
#include "pack.h"

#include <stdalign.h>

static PyTypeObject *packed_type;
static PyObject *layout_by_name; /* to its index in `layouts` */
static PyObject *field_by_name;  /* a list with a dict for each layout, to the field's index */

/* A Packed while it grows. Its image may move, so places in it are offsets. */
typedef struct packer {
    packed *result;
    size_t image_room, relocation_room;
    const char *name; /* of the field in hand */
} packer;

static bool make_room(void *memory, size_t *room, size_t needed) {
    if (needed <= *room)
        return true;
    size_t larger = needed < 256 ? 512 : 2 * needed;
    void *moved = PyMem_Realloc(*(void **)memory, larger);
    if (!moved)
        return PyErr_NoMemory();
    *(void **)memory = moved;
    *room = larger;
    return true;
}

/* Adds zeros to the image, and says where. */
static bool append(packer *p, size_t bytes, size_t *at) {
    packed *result = p->result;
    *at = (result->size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if (!make_room(&result->image, &p->image_room, *at + bytes))
        return false;
    memset(result->image + result->size, 0, *at + bytes - result->size);
    result->size = *at + bytes;
    return true;
}

static bool add_relocation(packer *p, relocation added) {
    packed *result = p->result;
    size_t needed = (result->relocation_count + 1) * sizeof added;
    if (!make_room(&result->relocations, &p->relocation_room, needed))
        return false;
    result->relocations[result->relocation_count++] = added;
    return true;
}

static bool store(packer *p, size_t at, const void *value, size_t bytes) {
    memcpy(p->result->image + at, value, bytes);
    return !PyErr_Occurred();
}

static bool refuse(packer *p, const char *wanted, PyObject *value) {
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", p->name, wanted, value);
    return false;
}

static size_t size_of(c_type type) {
    if (type.stars)
        return sizeof(void *);
    if (type.base == BASE_STRUCT)
        return type.layout->size;
    return type.base == BASE_I32 || type.base == BASE_U32 ? 4 : 8;
}

static bool put(packer *p, size_t at, c_type type, PyObject *value);

/* The only words that a caller's own value reaches unchecked are flags, such as NumPy's True. */
static bool put_word(packer *p, size_t at, PyObject *value) {
    unsigned long word = 1;
    if (PyLong_Check(value))
        word = PyLong_AsUnsignedLong(value);
    else if (PyObject_RichCompareBool(value, Py_True, Py_EQ) != 1)
        word = ULONG_MAX;
    if (word > UINT32_MAX)
        return refuse(p, "True or False", value);
    return store(p, at, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
}

static bool put_number(packer *p, size_t at, base kind, PyObject *value) {
    int truth = PyObject_IsTrue(value);
    if (truth <= 0)
        return truth == 0;
    switch (kind) {
    case BASE_U32:
        return put_word(p, at, value);
    case BASE_I32:
        return store(p, at, &(int32_t){(int32_t)PyLong_AsLong(value)}, sizeof(int32_t));
    case BASE_I64:
        return store(p, at, &(int64_t){PyLong_AsLongLong(value)}, sizeof(int64_t));
    case BASE_U64:
        return store(p, at, &(uint64_t){PyLong_AsUnsignedLongLong(value)}, sizeof(uint64_t));
    case BASE_F64:
        return store(p, at, &(double){PyFloat_AsDouble(value)}, sizeof(double));
    default:
        return refuse(p, "left out", value);
    }
}

static bool put_each(packer *p, size_t at, c_type type, PyObject *values, Py_ssize_t count) {
    for (Py_ssize_t k = 0; k < count; k++) {
        PyObject *value = PySequence_GetItem(values, k);
        bool is_put = value && put(p, at + (size_t)k * size_of(type), type, value);
        Py_XDECREF(value);
        if (!is_put)
            return false;
    }
    return true;
}

static bool put_field(packer *p, size_t at, const field *member, PyObject *value) {
    if (value == Py_None || value == Py_False)
        return true;
    p->name = member->name;
    if (!member->length)
        return put(p, at + member->offset, member->type, value);
    Py_ssize_t count = PySequence_Size(value);
    if (count < 0 || (size_t)count > member->length)
        return refuse(p, "a sequence that fits its array", value);
    return put_each(p, at + member->offset, member->type, value, count);
}

static bool put_named_fields(packer *p, size_t at, const layout *form, PyObject *values) {
    PyObject *known = PyList_GetItem(field_by_name, form - layouts), *name, *value;
    for (Py_ssize_t next = 0; PyDict_Next(values, &next, &name, &value);) {
        PyObject *index = PyDict_GetItem(known, name);
        if (!index)
            return PyErr_Format(PyExc_TypeError, "jp_%s has no field %R", form->name, name);
        if (!put_field(p, at, &form->fields[PyLong_AsLong(index)], value))
            return false;
    }
    return true;
}

static bool put_struct(packer *p, size_t at, const layout *form, PyObject *values) {
    if (strcmp(form->fields[0].name, "size") == 0) {
        const uint32_t start[] = {(uint32_t)form->size, form->kind};
        store(p, at, start, sizeof start);
    }
    if (PyDict_Check(values))
        return put_named_fields(p, at, form, values);
    if (!PyTuple_Check(values))
        return refuse(p, "a dict or a tuple of fields", values);
    for (Py_ssize_t k = 0; k < PyTuple_Size(values); k++) {
        if (!form->fields[k].name)
            return refuse(p, "a shorter tuple", values);
        if (!put_field(p, at, &form->fields[k], PyTuple_GetItem(values, k)))
            return false;
    }
    return true;
}

static bool put_constant(packer *p, size_t at, const void *address, PyObject *owner) {
    return store(p, at, &address, sizeof address) && PyList_Append(p->result->kept, owner) == 0;
}

static bool put_text(packer *p, size_t at, PyObject *value) {
    Py_ssize_t length;
    const char *text;
    if (PyBytes_Check(value))
        PyBytes_AsStringAndSize(value, (char **)&text, &length);
    else if (!PyUnicode_Check(value))
        return refuse(p, "a string", value);
    else if (!(text = PyUnicode_AsUTF8AndSize(value, &length)))
        return false;
    if (strlen(text) != (size_t)length)
        return PyErr_Format(PyExc_ValueError, "%s holds a NUL character", p->name);
    return put_constant(p, at, text, value);
}

/* A Pointer of _memory.py: an address or bytes, a slot or None, and an offset. */
static bool put_slotted(packer *p, size_t at, PyObject *pointer) {
    PyObject *target, *slot;
    long long offset;
    if (!PyArg_ParseTuple(pointer, "OOL", &target, &slot, &offset))
        return false;
    char *start = PyBytes_Check(target) ? PyBytes_AsString(target) : PyLong_AsVoidPtr(target);
    if (!put_constant(p, at, (void *)((uintptr_t)start + (uintptr_t)offset), target))
        return false;
    if (slot == Py_None) {
        p->result->is_relocatable = false;
        return true;
    }
    int32_t number = (int32_t)PyLong_AsLong(slot);
    return !PyErr_Occurred() && add_relocation(p, (relocation){at, number, offset});
}

/* Appends the struct or the list, and points to it. */
static bool put_pointee(packer *p, size_t at, c_type type, PyObject *value) {
    bool is_list = PyList_Check(value);
    Py_ssize_t count = is_list ? PyList_Size(value) : 1;
    size_t first;
    if (!count)
        return true;
    return append(p, (size_t)count * size_of(type), &first) &&
           add_relocation(p, (relocation){at, SLOT_OF_IMAGE, (int64_t)first}) &&
           (is_list ? put_each(p, first, type, value, count) : put(p, first, type, value));
}

static bool put_pointer(packer *p, size_t at, c_type type, PyObject *value) {
    type.stars--;
    if (PyCapsule_CheckExact(value))
        return put_constant(p, at, PyCapsule_GetPointer(value, PyCapsule_GetName(value)), value);
    if (Py_IS_TYPE(value, packed_type))
        return put_constant(p, at, ((packed *)value)->image, value);
    if (!type.stars && type.base == BASE_CHAR)
        return put_text(p, at, value);
    if (type.stars || type.base != BASE_OPAQUE)
        return put_pointee(p, at, type, value);
    if (PyBytes_Check(value))
        return put_constant(p, at, PyBytes_AsString(value), value);
    return PyTuple_Check(value) ? put_slotted(p, at, value) : refuse(p, "a Pointer", value);
}

static bool put(packer *p, size_t at, c_type type, PyObject *value) {
    if (type.stars)
        return put_pointer(p, at, type, value);
    if (type.base == BASE_STRUCT)
        return put_struct(p, at, type.layout, value);
    return put_number(p, at, type.base, value);
}

static void set_address(char *image, const relocation *which, const void *start) {
    uintptr_t address = (uintptr_t)start + (uintptr_t)which->offset;
    memcpy(image + which->at, &address, sizeof address);
}

void relocate(const packed *original, void *const *slots, size_t slot_count, char *image) {
    memcpy(image, original->image, original->size);
    for (size_t k = 0; k < original->relocation_count; k++) {
        const relocation *each = &original->relocations[k];
        if (each->slot == SLOT_OF_IMAGE)
            set_address(image, each, image);
        else
            set_address(image, each, (each->slot < 0 ? slots + slot_count : slots)[each->slot]);
    }
}

PyObject *relocated(packed *original, void *const *slots, size_t slot_count) {
    packed *copy = (packed *)PyType_GenericAlloc(packed_type, 0);
    if (!copy)
        return NULL;
    copy->layout = original->layout;
    copy->kept = Py_NewRef(original->kept);
    copy->size = original->size;
    copy->image = PyMem_Malloc(copy->size);
    if (!copy->image) {
        Py_DECREF(copy);
        return PyErr_NoMemory();
    }
    relocate(original, slots, slot_count, copy->image);
    return &copy->base;
}

static PyObject *pack(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *name, *values;
    if (!PyArg_ParseTuple(args, "UO", &name, &values))
        return NULL;
    PyObject *index = PyDict_GetItem(layout_by_name, name);
    if (!index)
        return PyErr_Format(PyExc_KeyError, "the headers have no struct or primitive %R", name);
    packed *result = (packed *)PyType_GenericAlloc(packed_type, 0);
    if (!result)
        return NULL;
    result->layout = &layouts[PyLong_AsLong(index)];
    result->is_relocatable = true;
    result->kept = PyList_New(0);

    packer p = {.result = result, .name = result->layout->name};
    size_t at;
    if (!result->kept || !append(&p, result->layout->size, &at) ||
        !put_struct(&p, at, result->layout, values)) {
        Py_DECREF(result);
        return NULL;
    }
    for (size_t k = 0; k < result->relocation_count; k++)
        if (result->relocations[k].slot == SLOT_OF_IMAGE)
            set_address(result->image, &result->relocations[k], result->image);
    return &result->base;
}

packed *as_packed(PyObject *object) {
    if (Py_IS_TYPE(object, packed_type))
        return (packed *)object;
    PyErr_Format(PyExc_TypeError, "%R is not a Packed", object);
    return NULL;
}

static void destroy(PyObject *self) {
    packed *ended = (packed *)self;
    PyMem_Free(ended->image);
    PyMem_Free(ended->relocations);
    Py_XDECREF(ended->kept);
    free_instance(self);
}

static PyObject *is_relocatable(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(((packed *)self)->is_relocatable);
}

static bool index_as(PyObject *indices, const char *name, const char *suffix, long index) {
    PyObject *key = PyUnicode_FromFormat("%s%s", name, suffix), *value = PyLong_FromLong(index);
    bool is_set = key && value && PyDict_SetItem(indices, key, value) == 0;
    Py_XDECREF(key);
    Py_XDECREF(value);
    return is_set;
}

/* A field also answers to its name and an underscore, as `in` is a keyword in Python. */
static bool index_layout(const layout *form) {
    PyObject *indices = PyDict_New();
    bool is_done = indices && PyList_Append(field_by_name, indices) == 0;
    for (long k = 0; is_done && form->fields[k].name; k++)
        is_done = index_as(indices, form->fields[k].name, "", k) &&
                  index_as(indices, form->fields[k].name, "_", k);
    Py_XDECREF(indices);
    return is_done && index_as(layout_by_name, form->name, "", form - layouts);
}

bool add_packing(PyObject *module) {
    static PyMethodDef functions[] = {{"pack", pack, METH_VARARGS}, {0}};
    static PyGetSetDef properties[] = {{"is_relocatable", is_relocatable}, {0}};
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_getset, properties}, {0}};
    static PyType_Spec spec = {"jitprim._core.Packed", sizeof(packed), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    if (!(layout_by_name = PyDict_New()) || !(field_by_name = PyList_New(0)))
        return false;
    for (const layout *form = layouts; form->name; form++)
        if (!index_layout(form))
            return false;
    return (packed_type = add_type(module, &spec)) && PyModule_AddFunctions(module, functions) == 0;
}
