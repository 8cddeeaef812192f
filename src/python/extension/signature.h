/* The signature of a call: all in its arguments on which its packed args depend, as bytes, and the
 * leaves, which may differ between calls of one signature.
 *
 * An array gives its dtype, shape, strides and device, and is a leaf. So are functions, and numbers
 * that are bound by keyword. Any other constant gives its value, and a container its contents.
 *
 * A call that has no signature is left to Python, so the functions that give a bool raise nothing. */
#ifndef JITPRIM_PYTHON_SIGNATURE_H
#define JITPRIM_PYTHON_SIGNATURE_H

#include "core.h"

enum { MAX_SIGNATURE_BYTES = 4096, MAX_LEAVES = 96 };

typedef struct signature {
    size_t size, leaf_count;
    PyObject *kept; /* if set, a list for the objects that the bytes name by address */
    char bytes[MAX_SIGNATURE_BYTES];
    PyObject *leaves[MAX_LEAVES];
    void *addresses[MAX_LEAVES]; /* of an array's first item, or of a value's bytes */
} signature;

/* Starts a signature. Keywords that are not in the set `options` are bindings. Whatever it gives,
 * end with truncate_signature(s, 0, 0). */
bool sign_call(signature *s, PyObject *options, PyObject *args, PyObject *keywords, PyObject *kept);

/* Adds what a program's readers find in the leaves: the values that code captures or binds. */
bool sign_captures(signature *s, PyObject *readers, PyObject *keywords);

/* Adds a new array as a leaf, and nothing to the bytes. */
bool add_result(signature *s, PyObject *array);

void truncate_signature(signature *s, size_t size, size_t leaf_count);

PyObject *list_of_leaves(const signature *s);

#endif
