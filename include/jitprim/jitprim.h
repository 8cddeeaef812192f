/* jitprim: GPU parallel primitives for C, specialised at call time from operator strings.
 *
 * Include this header alone. Read base.h, context.h, queue.h, types.h, code.h and views.h once;
 * each of the others holds a family of primitives.
 *
 * Every primitive is `jp_status jp_NAME(jp_queue *, const jp_NAME_args *)` and keeps these rules.
 *
 * Asynchronous   All work goes on the queue's stream. No primitive waits for the device or reads
 *                from it, and each can be captured in a CUDA graph and replayed on new data.
 * Counts         `n` is the number of items. With `n_device` set (a view of one 32- or 64-bit
 *                integer) the count is read on the device and clamped to [0, n].
 * Repeatable     The same arguments and values give the same bits on every run, on one GPU model
 *                and release. Addresses and alignment never change a result. Exempt: scatters that
 *                collide, and the order of an unordered top-k.
 * Order is kept  An operator needs only to be associative.
 * No inventions  Code sees only real items and results made from them. An initial value is
 *                optional and enters exactly once.
 * Accumulator    It has the type `acc`. By default that is the common type of input and output as
 *                in C (their type when they are the same), f32 in place of a 16-bit float, and the
 *                output's type when either is a struct.
 * Items          Any trivially copyable type up to JP_MAX_ITEM_BYTES, at any aligned address.
 * In place       Where a primitive allows it, an output may have its input's address, item size
 *                and stride. Any other overlap is an error, refused where it can be proved.
 * Empty input    Counts and initial values are still written. With no initial value a built-in
 *                operator gives its identity, and yours leaves the output as it was.
 * Floats         JP_MIN and JP_MAX give a NaN if there is one. -0 ties with +0.
 */
#ifndef JITPRIM_JITPRIM_H
#define JITPRIM_JITPRIM_H

#include "base.h"
#include "code.h"
#include "context.h"
#include "queue.h"
#include "segments.h"
#include "types.h"
#include "views.h"

#include "copy.h"
#include "histogram.h"
#include "launch.h"
#include "merge.h"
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
