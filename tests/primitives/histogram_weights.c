#include "support/test.h"

TEST(weights_are_summed_by_even_bins, SANITIZE | SMALL_TILES) {
    static const int64_t all_bins[] = {1, 7, 100};
    FOR_EACH_ROUND (k, LENGTH(all_bins)) {
        int64_t n = k ? random_between(1, 5000) : 0, bins = all_bins[k];
        int32_t *samples = random_whole(JP_I32, n, -5, 3 * bins + 5), upper = 3 * (int32_t)bins;
        float *weights = random_whole(JP_F32, n, -8, 8);
        double *sums = random_whole(JP_F64, bins, 0, 0), *d_sums = blank_device(JP_F64, bins);
        for (int64_t i = 0; i < n; i++)
            if (samples[i] >= 0 && samples[i] < upper)
                sums[samples[i] / 3] += weights[i];
        OK(jp_histogram(q, JP_ARGS(histogram, .in = JP_ARRAY(JP_I32, to_device(JP_I32, samples, n)),
                                   .out = JP_ARRAY(JP_F64, d_sums), .n = n, .bins = bins,
                                   .upper = JP_VALUE(JP_I32, &upper),
                                   .weights = JP_ARRAY(JP_F32, to_device(JP_F32, weights, n)))));
        EXPECT_ITEMS(JP_F64, d_sums, sums, bins);
    }
    EXPECT_RAN("histogram_bins", "fold_bins");
}

/* Two rows of two pixels, each of three samples, with one sample between the rows. */
TEST(weights_go_with_pixels_and_edges_are_checked, SMALL_TILES) {
    const float image[] = {0, 9, 4, 1, 9, NAN, 77, 4, 9, 0.5F, 5, 9, 2},
                weights[] = {1, 10, 100, 1000};
    float *d_edges = to_device(JP_F32, (float[]){0, 1, 4}, 3);
    double *d_sums = blank_device(JP_F64, 4);
    const jp_channel channels[] = {
        {JP_ARRAY(JP_F64, d_sums), 2, .edges = JP_ARRAY(JP_F32, d_edges)},
        {.bins = 0},
        {JP_ARRAY(JP_F64, d_sums + 2), 2, .edges = JP_ARRAY(JP_F32, d_edges)}};
    const jp_histogram_args *args =
        JP_ARGS(histogram, .in = JP_ARRAY(JP_F32, to_device(JP_F32, image, LENGTH(image))), .n = 4,
                .channels = channels, .channel_count = 3, .closed = 1, .width = 2, .pitch = 7,
                .weights = JP_ARRAY(JP_F32, to_device(JP_F32, weights, 4)));
    OK(jp_histogram(q, args));
    EXPECT_LIST(JP_F64, d_sums, double, 1, 110, 100, 1001);
    upload(JP_F32, d_edges, (float[]){0, 5, 4}, 3);
    OK(jp_histogram(q, args));
    EXPECT_ERROR(JP_ERROR_DATA, jp_wait(q), "edges", "bin 1");
}

TEST(weights_must_be_numbers_apart_from_the_sums, PLAIN) {
    jp_view samples = JP_ARRAY(JP_I32, blank_device(JP_I32, 4));
    jp_view floats = JP_ARRAY(JP_F32, blank_device(JP_F64, 4));
#define WEIGH(...)                                                                                 \
    jp_histogram(q, JP_ARGS(histogram, .in = samples, .n = 4, .bins = 2, __VA_ARGS__))
    EXPECT_ERROR(JP_ERROR_TYPE,
                 WEIGH(.out = floats, .weights = JP_ARRAY(JP_TYPE(Affine), samples.data)),
                 "weights");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, WEIGH(.out = floats, .weights = floats), "out", "weights");
}
