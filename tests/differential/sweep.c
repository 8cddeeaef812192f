/* What the host chooses from the real tables keeps what the kernels assume, at any size.
 *
 * On the cpu back end jp_prepare checks each kernel's static_asserts and JP_PRECONDITIONS, for the
 * given counts and for each power of two below them. It needs no data, so counts go up to 2^33. */
#include "support/test.h"

#include <inttypes.h>

enum { MOST_BITS = 33, SAMPLES = 400 };

#define ARRAY(type) JP_ARRAY(type, NULL)

static jp_context *open_host(void) {
    return OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_CPU)).context;
}

/* Each order of magnitude is as likely, and a third are next to a power of two. */
static int64_t random_count(int most_bits) {
    int64_t power = INT64_C(1) << random_between(1, most_bits);
    return random_between(0, 2) ? random_between(power / 2, power) : power + random_between(-1, 1);
}

typedef enum Form { WHOLE, BY_LENGTH, BY_OFFSETS, BY_RANGES, ALONG_AN_AXIS } Form;

typedef struct Problem {
    int64_t n, k;
    const jp_segments *segments;
} Problem;

/* It names the case. */
static Problem random_problem(const jp_type *type, Form form) {
    Problem p = {random_count(MOST_BITS), random_count(random_between(0, 3) ? 14 : 24)};
    int64_t length = 1 + (p.n - 1) / random_count(26), count = 1 + (p.n - 1) / length;
    if (form != WHOLE) /* the outputs of a top-k must fit some memory */
        p.k = 1 + (p.k - 1) % ((INT64_C(1) << MOST_BITS) / count);
    describe_case("%s, n = %" PRId64 ", k = %" PRId64 ", %" PRId64 " segments of form %d",
                  type->name, p.n, p.k, form == WHOLE ? 0 : count, form);
    if (form == WHOLE)
        return p;
    jp_segments *segments = blank_host(JP_U8, sizeof *segments);
    *segments = (jp_segments){.count = count};
    if (form == ALONG_AN_AXIS) {
        segments->inner = 1 + (random_count(24) - 1) % count;
        segments->count -= count % segments->inner;
    }
    if (form == BY_LENGTH || form == ALONG_AN_AXIS)
        segments->length = length;
    else if (form == BY_OFFSETS)
        segments->offsets = ARRAY(JP_I64);
    else
        segments->begins = segments->ends = ARRAY(JP_I64);
    p.segments = segments;
    return p;
}

/* Prepares the call that the arguments describe, for each type `t` and many problems `p`. */
#define SWEEP(name, types, form, ...)                                                              \
    FOR_EACH_ROUND (which, LENGTH(types)) {                                                        \
        const jp_type *t = (types)[which];                                                         \
        jp_context *context = open_host();                                                         \
        FOR_EACH_ROUND (sample, SAMPLES) {                                                         \
            Problem p = random_problem(t, form);                                                   \
            OK(jp_prepare(context, JP_ARGS(name, __VA_ARGS__), NULL));                             \
        }                                                                                          \
    }

#define TYPES(...) ((const jp_type *const[]){__VA_ARGS__})

#define TOP_K_ARGS                                                                                 \
    .keys = ARRAY(t), .indices = ARRAY(JP_I64), .n = p.n, .k = p.k, .segments = p.segments

TEST(top_k_of_all, NO_QUEUE) {
    SWEEP(top_k, TYPES(JP_I8, JP_F32), WHOLE, TOP_K_ARGS);
}

TEST(top_k_of_rows, NO_QUEUE) {
    SWEEP(top_k, TYPES(JP_BF16), BY_LENGTH, TOP_K_ARGS);
}

TEST(top_k_by_offsets, NO_QUEUE) {
    SWEEP(top_k, TYPES(JP_F64), BY_OFFSETS, TOP_K_ARGS);
}

TEST(radix_sort_of_keys, NO_QUEUE) {
    SWEEP(sort, TYPES(JP_U8, JP_U32, JP_F64), WHOLE, .keys = ARRAY(t), .keys_out = ARRAY(t),
          .n = p.n);
}

TEST(radix_sort_of_pairs, NO_QUEUE) {
    SWEEP(sort, TYPES(JP_F16, JP_U128), WHOLE, .keys = ARRAY(t), .keys_out = ARRAY(t),
          .values = ARRAY(JP_U64), .values_out = ARRAY(JP_U64), .n = p.n);
}

TEST(merge_sort, NO_QUEUE) {
    SWEEP(sort, TYPES(JP_U16, JP_I128), WHOLE, .keys = ARRAY(t), .indices = ARRAY(JP_I64), .n = p.n,
          .less = JP_CODE("a < b"));
}

TEST(segmented_sort_by_offsets, NO_QUEUE) {
    SWEEP(sort, TYPES(JP_F32, JP_U64), BY_OFFSETS, .keys = ARRAY(t), .keys_out = ARRAY(t), .n = p.n,
          .segments = p.segments);
}

TEST(segmented_sort_of_rows, NO_QUEUE) {
    SWEEP(sort, TYPES(JP_U8), BY_LENGTH, .keys = ARRAY(t), .indices = ARRAY(JP_I64), .n = p.n,
          .segments = p.segments);
}

TEST(merge, NO_QUEUE) {
    SWEEP(merge, TYPES(JP_U8, JP_F64), WHOLE, .keys_a = ARRAY(t), .keys_b = ARRAY(t),
          .keys_out = ARRAY(t), .n_a = p.n, .n_b = p.k);
}

TEST(search, NO_QUEUE) {
    for (uint32_t sorted = 0; sorted < 2; sorted++)
        SWEEP(search, TYPES(JP_F32), WHOLE, .keys = ARRAY(t), .queries = ARRAY(t),
              .indices = ARRAY(JP_I64), .n = p.n, .query_count = 64 * p.k,
              .queries_sorted = sorted);
}

TEST(reduce, NO_QUEUE) {
    SWEEP(reduce, TYPES(JP_U16, JP_I128), WHOLE, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .op = JP_MAX);
}

TEST(scan, NO_QUEUE) {
    SWEEP(scan, TYPES(JP_U8, JP_F64), WHOLE, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .op = JP_MAX);
}

TEST(select_by_flags, NO_QUEUE) {
    SWEEP(select, TYPES(JP_F16, JP_C128), WHOLE, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .flags = ARRAY(JP_U8));
}

TEST(segmented_reduce, NO_QUEUE) {
    SWEEP(reduce, TYPES(JP_F16, JP_F32), BY_OFFSETS, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .segments = p.segments, .op = JP_SUM);
}

TEST(segmented_scan, NO_QUEUE) {
    SWEEP(scan, TYPES(JP_I64), BY_RANGES, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .segments = p.segments, .op = JP_SUM);
}

TEST(scan_down_columns, NO_QUEUE) {
    SWEEP(scan, TYPES(JP_F64), ALONG_AN_AXIS, .in = ARRAY(t), .out = ARRAY(t), .n = p.n,
          .segments = p.segments, .op = JP_SUM);
}

TEST(histogram, NO_QUEUE) {
    SWEEP(histogram, TYPES(JP_I32), WHOLE, .in = ARRAY(t), .out = ARRAY(JP_U64), .n = p.n,
          .bins = p.k);
}

TEST(run_length_decode, NO_QUEUE) {
    SWEEP(run_length_decode, TYPES(JP_U8), WHOLE, .keys = ARRAY(t), .keys_out = ARRAY(t),
          .lengths = ARRAY(JP_I32), .n = p.k, .capacity = p.n);
}

/* Its hash tables are largest, beside the input, at this count. */
TEST(group_by_takes_little_more_scratch_than_a_sort_and_a_copy, NO_QUEUE) {
    const int64_t n = (1 << 23) + 9, copy_bytes = n * 12;
    jp_context *context = open_host();
    jp_view keys = ARRAY(JP_I64), values = ARRAY(JP_F32);
    jp_prepare_info sort = {sizeof sort}, group = {sizeof group};
    OK(jp_prepare(context,
                  JP_ARGS(sort, .keys = keys, .keys_out = keys, .values = values,
                          .values_out = values, .n = n),
                  &sort));
    OK(jp_prepare(context,
                  JP_ARGS(group_by, .keys = keys, .keys_out = keys, .values = values,
                          .values_out = values, .n = n, .op = JP_SUM),
                  &group));
    assert_in_range(group.scratch_bytes, copy_bytes, sort.scratch_bytes + copy_bytes * 3 / 2);
}
