/* Running folds. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_SCAN_H
#define JITPRIM_SCAN_H

#include "comm.h"
#include "queue.h"
#include "segments.h"

JP_BEGIN_DECLS

enum { JP_KIND_scan = 6 };

/* out[i] = init op in[0] op ... op in[i], in one launch and with no scratch. It works in place.
 *
 * With `exclusive` the fold stops before in[i], so out[0] is the initial value. That is the
 * identity of a built-in operator unless you give one; your own operator needs one.
 *
 *     JP_ARGS(scan, .in = JP_ARRAY(JP_I32, d_sizes), .out = JP_ARRAY(JP_I64, d_offsets), .n = n,
 *             .op = JP_SUM, .total = JP_ARRAY(JP_I64, d_offsets + n), .exclusive = 1)
 *
 * With `reverse` it takes the items from the last to the first, so `a` is the fold of the later ones.
 *
 * The fold can start afresh, from the initial value, in one of two ways:
 *
 * - With `segments`, at each segment. total[s] is then the fold of segment s, and must not overlap
 *   `init`. With `inits` each has its own initial value, and `total` may be `inits`, which carries
 *   a state from call to call. segments.h says how the work is shared and when it needs scratch.
 * - With `keys`, at each item whose key does not equal the one before. `out` must not overlap the
 *   keys, and there is no `total`: jp_reduce_by_key gives the fold of each run.
 *
 * With `reverse` or `inits`, initial values that `total` overwrites are first copied to scratch.
 */
typedef struct jp_scan_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    int64_t n;
    jp_view n_device;
    const jp_segments *segments; /* optional */
    jp_view keys;                /* optional */
    /* Whether key a and the next key b are in one run. By default ==, which structs lack. */
    const jp_code *equal;
    const jp_code *op;
    jp_view init;       /* optional */
    const jp_type *acc; /* optional */
    jp_view total;      /* optional output: the fold of all; it may be where `init` is */
    uint32_t exclusive;
    uint32_t reverse;
    const jp_comm *comm; /* optional: the input is spread over ranks; see comm.h */
    jp_view inits; /* optional, with `segments` and in place of `init`: one for each segment */
} jp_scan_args;

JP_API jp_status jp_scan(jp_queue *queue, const jp_scan_args *args);

JP_END_DECLS
#endif
