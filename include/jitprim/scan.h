/* Running folds. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_SCAN_H
#define JITPRIM_SCAN_H

#include "queue.h"
#include "views.h"

JP_BEGIN_DECLS

enum { JP_KIND_scan = 6 };

/* out[i] = init op in[0] op ... op in[i], in one launch and with no scratch. It works in place.
 *
 * With `exclusive` the fold stops before in[i], so out[0] is the initial value. That is the
 * identity of a built-in operator unless you give one; your own operator needs one.
 *
 *     JP_ARGS(scan, .in = JP_ARRAY(JP_I32, d_sizes), .out = JP_ARRAY(JP_I64, d_offsets), .n = n,
 *             .op = JP_SUM, .total = JP_ARRAY(JP_I64, d_offsets + n), .exclusive = 1)
 */
typedef struct jp_scan_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out;
    int64_t n;
    jp_view n_device;
    const jp_code *op;
    jp_view init;       /* optional */
    const jp_type *acc; /* optional */
    jp_view total;      /* optional output: the fold of all; it may be where `init` is */
    uint32_t exclusive;
    uint32_t reserved;
} jp_scan_args;

JP_API jp_status jp_scan(jp_queue *queue, const jp_scan_args *args);

JP_END_DECLS
#endif
