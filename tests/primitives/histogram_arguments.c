#include "support/test.h"

TEST(histogram_is_prepared_for_every_smaller_count, PLAIN) {
    jp_prepare_info info = {.size = sizeof info};
    jp_histogram_args args = *JP_ARGS(histogram, .in = JP_ARRAY(JP_I32, NULL),
                                      .out = JP_ARRAY(JP_U32, NULL), .n = 1 << 30, .bins = 9);
    OK(jp_prepare(test_context(), &args, &info));
    assert_int_equal(info.scratch_bytes, 0);
    uint64_t fetched = kernels_fetched(test_context());
    FOR_SOME_SIZES (n, JP_I32) {
        args.in.data = to_device_at(JP_I32, random_whole(JP_I32, n, 8, 8), n, (size_t)n % 2 * 4);
        args.out.data = blank_device(JP_U32, 9);
        args.n = n;
        OK(jp_histogram(q, &args));
        EXPECT_LIST(JP_U32, args.out.data, uint32_t, 0, 0, 0, 0, 0, 0, 0, 0, (uint32_t)n);
    }
    assert_int_equal(kernels_fetched(test_context()), fetched);
}

/* Up to `most`, with each order of magnitude about as likely as another. */
static int64_t random_up_to(int64_t most) {
    return random_between(1, 1 + ((most - 1) >> random_between(0, 63 - __builtin_clzll(most))));
}

/* The tuning brings every tally, and blocks of both sizes, within these counts. */
TEST(histogram_is_prepared_for_fewer_bins_and_any_rows, PLAIN) {
    enum { PIXELS = 3000, WIDTH = 50, BINS = 700 };
    Session session =
        OPEN_SESSION(.tune = "histogram.words=200,histogram.small=8,histogram.single_block=8");
    jp_view out = JP_STRIDED(JP_U32, blank_device(JP_U32, BINS), 4);
    jp_channel channels[] = {{out, BINS}, {JP_ARRAY(JP_U32, blank_device(JP_U32, 90)), 90}};
    jp_histogram_args args =
        *JP_ARGS(histogram, .in = JP_ARRAY(JP_I32, NULL), .n = PIXELS, .channels = channels,
                 .channel_count = 2, .width = WIDTH, .pitch = 2 * WIDTH + 1);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(session.context, &args, &info));
    uint64_t fetched = kernels_fetched(session.context), bytes = info.scratch_bytes;
    OK(jp_queue_set_scratch(session.queue, blank_device(JP_U8, (int64_t)bytes), bytes));
    int32_t *d_zeros = zeroed_device(JP_I32, 6 * PIXELS + 1);
    FOR_EACH_ROUND (k, 200) {
        args.in.data = d_zeros + random_between(0, 1);
        args.n = random_between(0, 1) ? random_up_to(PIXELS) : random_between(0, PIXELS);
        args.width = random_between(1, WIDTH);
        args.pitch = 2 * args.width + random_between(0, 4);
        channels[0].bins = random_between(0, 1) ? random_up_to(BINS) : random_between(1, BINS);
        channels[1].bins = random_up_to(90);
        describe_case("%ld pixels, %ld and %ld bins", args.n, channels[0].bins, channels[1].bins);
        OK(jp_histogram(session.queue, &args));
        EXPECT_LIST(JP_U32, out.data, uint32_t, (uint32_t)args.n);
        assert_int_equal(kernels_fetched(session.context), fetched);
    }
}

#define REFUSED(status, change, ...)                                                               \
    do {                                                                                           \
        jp_histogram_args args = *good;                                                            \
        change;                                                                                    \
        EXPECT_ERROR(status, jp_histogram(q, &args), __VA_ARGS__);                                 \
    } while (0)

TEST(histogram_refuses_bad_arguments, PLAIN) {
    jp_view in = JP_ARRAY(JP_F32, blank_device(JP_F32, 99)),
            out = JP_ARRAY(JP_I32, blank_device(JP_I32, 4));
    jp_view minus_one = JP_VALUE(JP_F32, &(float){-1}),
            infinity = JP_VALUE(JP_F32, &(float){INFINITY});
    const jp_histogram_args *good = JP_ARGS(histogram, .in = in, .out = out, .n = 9, .bins = 4);
    REFUSED(JP_ERROR_MISSING, args.bins = 0, "bins");
    REFUSED(JP_ERROR_COUNT, args.bins = -1, "bins");
    REFUSED(JP_ERROR_LIMIT, args.bins = JP_MAX_BINS + 1, "bins");
    REFUSED(JP_ERROR_MISSING, args.out = (jp_view){0}, "out");
    REFUSED(JP_ERROR_TYPE, args.out.type = JP_F32, "out");
    REFUSED(JP_ERROR_TYPE, args.n = 1L << 31, "out");
    REFUSED(JP_ERROR_TYPE, args.in.type = JP_C64, "in");
    REFUSED(JP_ERROR_OVERLAP, args.out.data = in.data, "out", "in");
    REFUSED(JP_ERROR_MISSING, args.lower = minus_one, "upper");
    REFUSED(JP_ERROR_INVALID, args.upper = minus_one, "upper", "below", "lower");
    REFUSED(JP_ERROR_INVALID, args.upper = JP_VALUE(JP_I8, &(int8_t){-1}), "upper", "below");
    REFUSED(JP_ERROR_INVALID, args.upper = infinity, "upper", "finite");
    REFUSED(JP_ERROR_TYPE, (args.lower = minus_one, args.upper = out), "lower", "upper");
    REFUSED(JP_ERROR_INVALID, (args.edges = in, args.upper = infinity), "edges", "upper");
    REFUSED(JP_ERROR_TYPE, args.edges = JP_ARRAY(JP_TYPE(Affine), in.data), "edges");
    REFUSED(JP_ERROR_COUNT, args.width = -1, "width");
    REFUSED(JP_ERROR_MISSING, args.width = 5, "pitch");
    REFUSED(JP_ERROR_MISSING, args.pitch = 5, "width");
    REFUSED(JP_ERROR_INVALID, (args.width = 6, args.pitch = 5), "pitch");
    REFUSED(JP_ERROR_COUNT, (args.width = 1, args.pitch = INT64_MAX), "pitch");

    jp_channel channels[] = {{out, 4}, {out, 4}, {.bins = 0}, {.bins = 3}};
    REFUSED(JP_ERROR_INVALID, (args.channels = channels, args.channel_count = 1), "channels",
            "out");
    good = JP_ARGS(histogram, .in = in, .n = 9, .channels = channels, .channel_count = 1);
    REFUSED(JP_ERROR_NULL, args.channels = NULL, "channels");
    REFUSED(JP_ERROR_MISSING, args.channel_count = 0, "channel_count");
    REFUSED(JP_ERROR_LIMIT, args.channel_count = 5, "channel_count");
    REFUSED(JP_ERROR_OVERLAP, args.channel_count = 2, "channel0.out", "channel1.out");
    REFUSED(JP_ERROR_MISSING, args.channel_count = 4, "channel3.out");
    REFUSED(JP_ERROR_MISSING, args.channels += 2, "channels");
    REFUSED(JP_ERROR_TOO_NEW, channels[0].reserved[1] = 1, "channels");
    EXPECT_BLANK(JP_I32, out.data, 4);
    expect_working(q);
}

TEST(histogram_compiles_for_every_gpu, NO_QUEUE | COMPILES) {
    jp_view counts = JP_ARRAY(JP_U64, NULL), wide = JP_ARRAY(JP_I128, NULL);
    jp_channel channels[] = {{counts, 256},
                             {JP_STRIDED(JP_U64, NULL, 16), 9, wide, wide},
                             {counts, 99, .edges = counts}};
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(histogram, .in = JP_STRIDED(JP_U8, NULL, 2), .n = 1L << 33,
                                     .channels = channels, .channel_count = 3, .width = 9,
                                     .pitch = 99));
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(histogram, .in = JP_STRIDED(JP_F32, NULL, 8), .out = counts,
                                     .n = 1 << 30, .bins = 65536));
}
