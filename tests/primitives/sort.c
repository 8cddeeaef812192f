/* What jp_sort refuses, whichever algorithm it would take. */
#include "support/test.h"

enum { N = 100 };

#define SORT(...) jp_sort(q, JP_ARGS(sort, .n = N, __VA_ARGS__))

static jp_view blank_array(const jp_type *type) {
    return JP_ARRAY(type, blank_device(type, N + 1));
}

TEST(sort_refuses_missing_and_unsuited_views, PLAIN) {
    jp_view a = blank_array(JP_U32), b = blank_array(JP_U32), pairs = blank_array(JP_TYPE(Affine));
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys_out = a), "keys");
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys = a), "keys_out", "indices");
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys = a, .keys_out = a, .values = b), "values_out");
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys = a, .values_out = b), "values");
    EXPECT_REFUSED(JP_ERROR_TYPE, SORT(.keys = a, .keys_out = pairs), "keys_out");
    EXPECT_REFUSED(JP_ERROR_TYPE, SORT(.keys = a, .values = pairs, .values_out = b), "values_out");
    EXPECT_REFUSED(JP_ERROR_TYPE, SORT(.keys = a, .indices = blank_array(JP_F32)), "indices");
    EXPECT_REFUSED(JP_ERROR_TOO_NEW, SORT(.keys = a, .keys_out = a, .reserved = 1), "reserved");
}

TEST(sort_refuses_counts_that_it_cannot_hold, PLAIN) {
    jp_view counting = JP_COMPUTED(JP_U32, JP_CODE("i"));
    jp_view nowhere = JP_COMPUTED(JP_I32, JP_CODE("(void)v"));
    EXPECT_REFUSED(JP_ERROR_COUNT,
                   jp_sort(q, JP_ARGS(sort, .keys = counting, .keys_out = nowhere, .n = -1)), "n");
    EXPECT_REFUSED(JP_ERROR_COUNT,
                   jp_sort(q, JP_ARGS(sort, .keys = counting, .keys_out = nowhere, .n = 1L << 62)),
                   "n");
    EXPECT_REFUSED(JP_ERROR_TYPE,
                   jp_sort(q, JP_ARGS(sort, .keys = counting, .indices = nowhere, .n = 1L << 32)),
                   "indices");
}

TEST(sort_refuses_overlaps_that_are_not_in_place, PLAIN) {
    jp_view a = blank_array(JP_U32), b = blank_array(JP_U32);
    jp_view shifted = JP_ARRAY(JP_U32, item_at(JP_U32, a.data, 1));
    EXPECT_REFUSED(JP_ERROR_OVERLAP, SORT(.keys = a, .keys_out = shifted), "keys_out", "keys");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, SORT(.keys = a, .indices = a), "indices", "keys");
    EXPECT_REFUSED(JP_ERROR_OVERLAP, SORT(.keys = a, .keys_out = b, .values = a, .values_out = b),
                   "keys_out", "values_out");
}

TEST(sort_refuses_keys_with_no_order_or_with_two, PLAIN) {
    jp_view pairs = blank_array(JP_TYPE(Affine)), complex = blank_array(JP_C64);
    const jp_key_fields *fields = JP_FIELDS(JP_ASCENDING(JP_U32, Affine, c));
    const jp_code *less = JP_CODE("a.c < b.c");
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys = pairs, .keys_out = pairs), "Affine", "fields",
                   "less");
    EXPECT_REFUSED(JP_ERROR_MISSING, SORT(.keys = complex, .keys_out = complex), "c64");
    EXPECT_REFUSED(JP_ERROR_INVALID,
                   SORT(.keys = pairs, .keys_out = pairs, .less = less, .fields = fields), "fields",
                   "less");
    EXPECT_REFUSED(JP_ERROR_INVALID,
                   SORT(.keys = pairs, .keys_out = pairs, .less = less, .bits = JP_BITS(0, 1)),
                   "bits", "less");
}

TEST(sort_refuses_bad_fields, PLAIN) {
    jp_view pairs = blank_array(JP_TYPE(Affine));
    jp_key_field c = JP_ASCENDING(JP_U32, Affine, c);
    const struct {
        const jp_key_fields *fields;
        jp_status status;
    } bad[] = {{&(jp_key_fields){&c, 0}, JP_ERROR_MISSING},
               {&(jp_key_fields){NULL, 1}, JP_ERROR_NULL},
               {&(jp_key_fields){&c, 1, {1}}, JP_ERROR_TOO_NEW},
               {JP_FIELDS(c, c, c, c, c, c, c, c, c), JP_ERROR_LIMIT},
               {JP_FIELDS(c, JP_ASCENDING(JP_U64, Affine, c)), JP_ERROR_INVALID},
               {JP_FIELDS({JP_U8, UINT64_MAX}), JP_ERROR_INVALID},
               {JP_FIELDS({JP_U8, .reserved = {1}}), JP_ERROR_TOO_NEW},
               {JP_FIELDS(JP_ASCENDING(JP_C64, Affine, m)), JP_ERROR_TYPE}};
    FOR_EACH_ROUND (k, LENGTH(bad))
        EXPECT_REFUSED(bad[k].status,
                       SORT(.keys = pairs, .keys_out = pairs, .fields = bad[k].fields), "fields");
}

TEST(sort_refuses_bits_outside_the_key, PLAIN) {
    jp_view keys = blank_array(JP_U16), wide = blank_array(JP_TYPE(Bytes32));
    const jp_bit_range *bad[] = {JP_BITS(-1, 4), JP_BITS(5, 4), JP_BITS(0, 17)};
    FOR_EACH_ROUND (k, LENGTH(bad))
        EXPECT_REFUSED(JP_ERROR_INVALID, SORT(.keys = keys, .keys_out = keys, .bits = bad[k]),
                       "bits", "16");
    EXPECT_REFUSED(JP_ERROR_LIMIT,
                   SORT(.keys = wide, .keys_out = wide, .bits = JP_BITS(0, 8),
                        .fields = JP_FIELDS({JP_U128, 0}, {JP_U8, 16})),
                   "bits", "128");
}
