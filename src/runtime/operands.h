/* How a primitive checks its counts, views and code, and adds them to its plan. Each gets a name for
 * messages, and gives a jpi_ref that any of the plan's kernels can take. */
#ifndef JPI_OPERANDS_H
#define JPI_OPERANDS_H

#include "base/integers.h"
#include "runtime/steps.h"

/* Flags of a view. */
enum {
    JPI_OPTIONAL = 1,  /* it may be left zero, and its jpi_ref is then NULL */
    JPI_WIDE = 2,      /* the kernel moves it in packs, faster when it is aligned to 16 bytes */
    JPI_INDEX = 4,     /* its type must be a 32- or 64-bit integer */
    JPI_SEGMENTED = 8, /* an input whose code sees `segment` */
    JPI_AT_MOST = 16,  /* the data decide how many of its `count` items are touched */
    /* An output may coincide with an input, or an input's column, that shares one of these. */
    JPI_IN_PLACE = 32,
    JPI_IN_PLACE_2 = 64,
    JPI_IN_PLACE_3 = 128
};

/* Refuses a reserved word of the args that is not zero. */
static inline jp_status jpi_check_reserved(uint64_t word) {
    return word ? jpi_fail(JP_ERROR_TOO_NEW, "args sets a reserved word") : JP_OK;
}

/* Refuses a count that is negative or past any memory. */
jp_status jpi_check_count(const char *name, int64_t n);

/* For a checked count that kernels are chosen by. jp_prepare also tries each power of two below it,
 * and 0, so choose by tests of the form `n <= 2^k`. */
void jpi_cover_smaller(jpi_plan *plan, int64_t *n);

/* The same, but no count is tried that is past `most`. */
void jpi_cover_up_to(jpi_plan *plan, int64_t *n, int64_t most);

/* jpi_check_count and jpi_cover_smaller. */
jp_status jpi_count(jpi_plan *plan, const char *name, int64_t *n);

/* Whether this is `jitprim cache build`, for which jpi_cover_smaller also tries larger counts. */
static inline bool jpi_covers_larger(const jpi_plan *plan) {
    return plan->sweep && plan->sweep->max_items && !plan->call.is_nested;
}

/* jpi_cover_smaller for the `count` of segments of one length. For larger calls it tries the other
 * shapes of `n` items instead. */
void jpi_cover_shapes(jpi_plan *plan, int64_t n, int64_t *count, int64_t *length, int64_t *inner);

/* For a choice of kernel that no such test makes. It gives 0, and jp_prepare also tries each other
 * number below `options`. */
int jpi_cover_options(jpi_plan *plan, int options);

/* It gives `answer`, and jp_prepare also tries the opposite. */
static inline bool jpi_cover_both(jpi_plan *plan, bool answer) {
    return answer != jpi_cover_options(plan, 2);
}

/* jpi_count for `n`, and the optional input `n_device`. */
jp_status jpi_item_count(jpi_plan *plan, jpi_ref *added, int64_t *n, const jp_view *n_device);

/* Adds a view of `count` items. */
jp_status jpi_input(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                    int64_t count, unsigned flags);
jp_status jpi_output(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                     int64_t count, unsigned flags);

/* Adds an optional output of positions or counts, whose type must hold `greatest`. */
jp_status jpi_index_output(jpi_plan *plan, jpi_ref *added, const char *name, const jp_view *view,
                           int64_t count, int64_t greatest, unsigned flags);

/* Adds a view of one 64-bit number of the library's own. */
jp_status jpi_number(jpi_plan *plan, jpi_ref *added, int64_t value);

/* Adds an array in the plan's scratch, which kernels may read and write. */
jp_status jpi_scratch_array(jpi_plan *plan, jpi_ref *added, const jp_type *type, int64_t count,
                            unsigned flags);

/* Adds a required operator that gives `result` from a of type `left` and b of type `right`. */
jp_status jpi_binary(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                     const jp_type *left, const jp_type *right, const jp_type *result);

/* Adds the required `op` of a fold. A refusal says what `acc` is: no view need have that type. */
jp_status jpi_fold_operator(jpi_plan *plan, jpi_ref *added, const jp_code *op, const jp_type *acc);

/* Adds an optional comparator or equality of a and b. Without one, `type` must have one of the
 * jpi_class bits in `built_in`. */
jp_status jpi_comparator(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                         const jp_type *type, unsigned built_in);

/* These add code for `count` positions. The flags are those of a view, and apply to its columns.
 * The first two are optional, and of x of `type` and i; the last is the statement of jp_for_each. */
jp_status jpi_predicate(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                        const jp_type *type, int64_t count, unsigned flags);
jp_status jpi_map(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                  const jp_type *type, const jp_type *result, int64_t count, unsigned flags);
jp_status jpi_body(jpi_plan *plan, jpi_ref *added, const char *name, const jp_code *code,
                   int64_t count, unsigned flags);

/* Refuses an output that is certain to overlap another view or binding of the call, and notes which
 * inputs are overwritten in place. */
jp_status jpi_check_overlaps(jpi_plan *plan);

/* Refuses a conversion that C does not have. Either view may have been left out. */
jp_status jpi_check_copy(jpi_ref from, jpi_ref to);

/* How many items a thread should move at once: whole 16-byte vectors of the widest among the call's
 * wide arrays and columns and `also`, which may be NULL; 1 for big items. *widest_bytes gets the size
 * of that item. */
int jpi_pack_items(const jpi_plan *plan, const jp_type *also, int *widest_bytes);

/* NULL for a view that was left out. */
static inline const jp_type *jpi_type_of(jpi_ref view) {
    return view ? view->field.type : NULL;
}

static inline bool jpi_is_kind(jpi_ref view, uint32_t kind) {
    return view && view->field.view_kind == kind;
}

static inline bool jpi_is_array_of(jpi_ref view, const jp_type *type) {
    return jpi_is_kind(view, JP_VIEW_ARRAY) && jpi_same_type(view->field.type, type);
}

#endif
