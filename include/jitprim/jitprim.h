/* jitprim: GPU parallel primitives for C, specialised at call time from operator strings.
 *
 * Include this header alone. Read base.h, context.h, queue.h, types.h, code.h and views.h once;
 * each of the others holds a family of primitives.
 *
 * Every primitive is `jp_status jp_NAME(jp_queue *, const jp_NAME_args *)` and keeps these rules.
 *
 * Asynchronous   All work goes on the queue's stream. No primitive waits for the device or reads
 *                from it, and each can be captured in a CUDA graph and replayed on new data. The
 *                driver may wait when it first loads a kernel, which jp_prepare does earlier.
 *                Exempt: a call over several ranks; see comm.h.
 * Counts         `n` is the number of items. With `n_device` set (a view of one 32- or 64-bit
 *                integer) the count is read on the device and clamped to [0, n].
 * Repeatable     The same arguments and values give the same bits on every run, on one GPU model
 *                and release. Addresses and alignment never change a result; the bound `n` can
 *                change a float fold's last bits, whatever `n_device` holds. Exempt: scatters that
 *                collide, and the order of results that are asked for `unordered`.
 * Order is kept  An operator needs only to be associative.
 * No inventions  Code sees only real items and results made from them. An initial value is
 *                optional and enters exactly once.
 * Accumulator    It has the type `acc`. By default that is the common type of the input and the
 *                outputs as in C (their type when they are the same), f32 in place of a 16-bit
 *                float, and the output's type for structs. Where the operator could tell, it is
 *                signed if the input is, and as wide as `init`. It never drops a fraction or an
 *                imaginary part of `init`: such a call needs `acc`.
 * Items          Any trivially copyable type up to JP_MAX_ITEM_BYTES, at any aligned address. Any
 *                byte but 0 in a view of bool is true.
 * In place       Where a primitive allows it, an output may have its input's address, item size
 *                and stride. Any other overlap is an error, refused where it can be proved.
 *                That includes a table that starts inside an output, and one that an output's code
 *                writes and that starts inside an input.
 * Empty input    Counts and initial values are still written. With no initial value a built-in
 *                operator gives its identity, or the output type's if that cannot hold it. Your
 *                own operator leaves the output as it was.
 * Bad data       What only a kernel can see, such as an offset past `n`, is reported by the next
 *                jp_wait. It causes no hang and no access outside the views.
 * Floats         JP_MIN and JP_MAX give a NaN if there is one. -0 ties with +0.
 */
#ifndef JITPRIM_JITPRIM_H
#define JITPRIM_JITPRIM_H

#include "base.h"
#include "code.h"
#include "comm.h"
#include "context.h"
#include "queue.h"
#include "segments.h"
#include "types.h"
#include "views.h"

#include "copy.h"
#include "group.h"
#include "histogram.h"
#include "launch.h"
#include "merge.h"
#include "nth.h"
#include "reduce.h"
#include "runs.h"
#include "scan.h"
#include "search.h"
#include "select.h"
#include "sort.h"
#include "spmv.h"
#include "top_k.h"
#include "transform.h"

#endif
