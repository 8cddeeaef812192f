/* Counting samples in bins. jitprim.h has the rules that all primitives keep. */
#ifndef JITPRIM_HISTOGRAM_H
#define JITPRIM_HISTOGRAM_H

#include "comm.h"
#include "queue.h"
#include "views.h"

JP_BEGIN_DECLS

enum { JP_KIND_histogram = 14 };
enum { JP_MAX_BINS = 1 << 28, JP_MAX_CHANNELS = 4 };

/* The histogram of one channel. Its fields are those of the same names in jp_histogram_args. */
typedef struct jp_channel {
    jp_view out;
    int64_t bins;
    jp_view lower, upper;
    jp_view edges;
    uint64_t reserved[4];
} jp_channel;

/* out[b] = the number of samples in bin b. Samples, bounds and edges are of any integer or real
 * types. A bin holds its lower end and not its upper; NaNs and samples in no bin are dropped.
 *
 * Even bins divide [lower, upper). If samples and bounds are integers, x is in exactly bin
 * floor((x - lower) * bins / (upper - lower)). Otherwise the edges are NumPy's: edge k is
 * lower + k * ((upper - lower) / bins) in double, with no overflow, and the last is `upper`. Each is
 * then rounded to the samples' type if that is a float. A sample on an edge is in the bin that it
 * begins; where several round to the sample, the nearest counts. With neither bound, bin b holds the
 * value b. Bounds that are reversed or not finite are refused if they are host values; from the
 * device they are bad data, see jp_wait.
 *
 *     JP_ARGS(histogram, .in = JP_ARRAY(JP_F32, d_x), .out = JP_ARRAY(JP_U32, d_counts), .n = n,
 *             .bins = 100, .lower = JP_VALUE(JP_F32, &low), .upper = JP_VALUE(JP_F32, &high))
 *
 * With `edges`, bin b is [edges[b], edges[b + 1]). Integers are compared exactly, all else as
 * doubles. Edges that fall, and NaNs among them, are bad data.
 *
 * For an image, `n` counts pixels of `channel_count` consecutive samples. `channels` then stands in
 * place of the five fields of jp_channel, and a channel left zero is skipped. With `width`, pixel p
 * starts at sample p / width * pitch + p % width * channel_count, and no other sample is read.
 *
 *     jp_channel rgba[4] = {{JP_ARRAY(JP_U32, d_red), 256}, {JP_ARRAY(JP_U32, d_green), 256},
 *                           {JP_ARRAY(JP_U32, d_blue), 256}};
 *     JP_ARGS(histogram, .in = JP_ARRAY(JP_U8, d_image), .n = 640 * 480, .channels = rgba,
 *             .channel_count = 4, .width = 640, .pitch = 4096)
 *
 * With `weights`, out[b] is the sum of the weights of bin b's samples, and may be of any number type.
 * jp_reduce_by_index adds them up, so the bits are the same on every run.
 *
 * Weights take 4 bytes of scratch a sample beyond what that needs. Without them only an output that
 * is not a plain array needs any, as much as such an array. jp_prepare also covers fewer bins in any
 * channel and, if `width` is set, any width and pitch. */
typedef struct jp_histogram_args {
    uint32_t size, kind;
    jp_view in;
    jp_view out; /* `bins` counters, of a 32- or 64-bit integer type that can hold n */
    int64_t n;
    jp_view n_device;
    int64_t bins;         /* 1 to JP_MAX_BINS */
    jp_view lower, upper; /* one value each, of one type; `lower` is 0 by default */
    jp_view edges;        /* in place of the bounds: bins + 1 values that never fall */
    const jp_channel *channels;
    uint32_t channel_count; /* with `channels`: 1 to JP_MAX_CHANNELS */
    uint32_t closed;        /* non-zero: the last bin also holds its upper end, as in NumPy */
    int64_t width;          /* optional: the pixels in a row */
    int64_t pitch;          /* with `width`: the samples from one row's start to the next */
    const jp_comm *comm;    /* optional: the input is spread over ranks; see comm.h */
    jp_view weights;        /* optional: a number for each of the `n` samples or pixels */
} jp_histogram_args;

JP_API jp_status jp_histogram(jp_queue *queue, const jp_histogram_args *args);

JP_END_DECLS
#endif
