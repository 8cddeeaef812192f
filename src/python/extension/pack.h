/* A Packed is a public struct and all that it points to, in one block of memory: its image.
 *
 * An address in it may be a relocation: so many bytes into what a numbered slot holds. The same call
 * on other arrays is then a copy of the image with other addresses in the slots. */
#ifndef JITPRIM_PYTHON_PACK_H
#define JITPRIM_PYTHON_PACK_H

#include "core.h"
#include "layouts.h"

enum { SLOT_OF_IMAGE = INT32_MIN };

typedef struct relocation {
    size_t at;    /* where the address lies in the image */
    int32_t slot; /* a negative one counts from the end, as in Python */
    int64_t offset;
} relocation;

typedef struct packed {
    PyObject base;
    const layout *layout;
    char *image;
    size_t size;
    relocation *relocations;
    size_t relocation_count;
    bool is_relocatable; /* every address that may change has a slot */
    PyObject *kept;      /* the owners of the strings and constants that the image points to */
} packed;

/* The object as a Packed, or NULL with a TypeError. */
packed *as_packed(PyObject *object);

/* Fills `image`, which has the original's size and the alignment of malloc. It needs no GIL. */
void relocate(const packed *original, void *const *slots, size_t slot_count, char *image);

/* The same, as a new Packed. */
PyObject *relocated(packed *original, void *const *slots, size_t slot_count);

#endif
