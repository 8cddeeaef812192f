/* A specialisation: all that decides a kernel's machine code, apart from the context's settings. */
#ifndef JPI_SPEC_H
#define JPI_SPEC_H

#include "base/views.h"
#include "cache/cache.h"

#include <jitprim/launch.h>

/* What a field is to the kernel, and so what its code can name and must give. */
typedef enum jpi_role {
    JPI_ROLE_INPUT,     /* a view; computed, it gives `type` from i */
    JPI_ROLE_OUTPUT,    /* a view; computed, it is a statement of v and i */
    JPI_ROLE_OPERATOR,  /* gives `result` from a of `type` and b of `second` */
    JPI_ROLE_PREDICATE, /* gives bool from x of `type` and i */
    JPI_ROLE_MAP,       /* gives `result` from x of `type` and i */
    JPI_ROLE_BODY,      /* a statement of i and i0 to i3 */
    JPI_ROLE_TYPE,      /* `using name = type;` */
    JPI_ROLE_CONSTANT   /* `constexpr int name = value;` */
} jpi_role;

/* Views and code become the members of the kernel's `Args`, in order. One that is left zero has no
 * type or code, and becomes a `None`. */
typedef struct jpi_field {
    const char *name; /* a literal, for messages */
    const jp_type *type, *second, *result;
    const jp_code *code;
    const char *member;     /* its name in the kernel: a literal, up to any comma */
    int32_t value;          /* of a constant; for an output, the jpi_pick whose identity it keeps */
    uint8_t role;           /* jpi_role */
    uint8_t view_kind;      /* JP_VIEW_ */
    jpi_tensor_form tensor; /* of a JP_VIEW_TENSOR */
    bool wide;              /* its array and columns are covered by `aligned` */
    bool segmented;         /* its code also sees `segment` */
} jpi_field;

enum { JPI_MAX_FIELDS = 64 };

typedef struct jpi_spec {
    const char *family, *kernel; /* literals: jitprim_KERNEL is in KERNEL.cu, in that namespace */
    const jp_launch_args *own;   /* where `kernel` is NULL, this stands for all the rest */
    bool aligned;                /* every wide array and column starts at a multiple of 16 bytes */
    uint32_t args_bytes, other_bytes; /* of the kernel's two parameters */
    uint32_t field_count;
    jpi_field fields[JPI_MAX_FIELDS];
} jpi_spec;

#endif
