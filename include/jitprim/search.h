/* Primitives that look for positions. jitprim.h has the rules that all of them keep. */
#ifndef JITPRIM_SEARCH_H
#define JITPRIM_SEARCH_H

#include "sort.h"

JP_BEGIN_DECLS

enum { JP_KIND_search = 15, JP_KIND_find = 16 };

/* indices[j] = the number of the `n` sorted keys that go before queries[j]: its lower bound. With
 * `upper`, the keys that tie with it count too.
 *
 * The order is that of jp_sort with the same `less`, `fields` and `descending`: without `less`, -0
 * ties with +0 and all NaNs tie as the greatest. Keys that are not in that order, or queries that
 * break the promise of `queries_sorted`, give unspecified indices from 0 to n.
 *
 *     JP_ARGS(search, .keys = JP_ARRAY(JP_F32, d_sorted), .queries = JP_ARRAY(JP_F32, d_x),
 *             .indices = JP_ARRAY(JP_I32, d_places), .n = n, .query_count = m)
 *
 * With `segments`, each segment of the keys is sorted on its own. The queries and their indices
 * then have as many `query_segments`, given by offsets or a length, and each is searched for in the
 * keys' segment of the same number.
 */
typedef struct jp_search_args {
    uint32_t size, kind;
    jp_view keys;
    jp_view queries; /* of the keys' type */
    jp_view indices; /* of a 32- or 64-bit integer type that can hold n */
    int64_t n;
    jp_view n_device;
    int64_t query_count;        /* required: 0 answers no query */
    jp_view query_count_device; /* is to query_count what n_device is to n */
    const jp_code *less;        /* optional: whether a goes strictly before b */
    uint32_t descending;
    uint32_t upper;
    uint32_t queries_sorted; /* non-zero: the queries are in the keys' order, which is faster */
    uint32_t reserved;
    const jp_key_fields *fields;                  /* optional; not with `less` */
    const jp_segments *segments, *query_segments; /* optional; both or neither */
} jp_search_args;

JP_API jp_status jp_search(jp_queue *queue, const jp_search_args *args);

/* index[0] = the first i for which `where` holds of x = in[i], or -1. It stops soon after that
 * item, though `where` may also see some later ones.
 *
 *     JP_ARGS(find, .in = JP_ARRAY(JP_F32, d_x), .index = JP_ARRAY(JP_I64, d_first), .n = n,
 *             .where = JP_CODE("isnan(x)"))
 */
typedef struct jp_find_args {
    uint32_t size, kind;
    jp_view in;
    jp_view index; /* of a 32- or 64-bit integer type that can hold n - 1; -1 wraps if unsigned */
    int64_t n;
    jp_view n_device;
    const jp_code *where; /* by default x != 0; structs need one */
} jp_find_args;

JP_API jp_status jp_find(jp_queue *queue, const jp_find_args *args);

JP_END_DECLS
#endif
