#include "support/test.h"

typedef struct Order {
    const jp_type *type;
    const jp_code *less; /* NULL for the built-in order */
    bool (*is_less)(const jp_type *type, const void *a, const void *b);
    bool last_max;
} Order;

static bool number_is_less(const jp_type *type, const void *a, const void *b) {
    return compare_numbers(type, a, b) < 0;
}

static Order built_in_order(const jp_type *type, bool last_max) {
    return (Order){type, NULL, number_is_less, last_max};
}

/* Only 16 ranks, so most items tie, and their other bytes tell which one won. */
static bool first_word_is_less(const jp_type *type, const void *a, const void *b) {
    (void)type;
    return *(const uint8_t *)a % 16 < *(const uint8_t *)b % 16;
}

static Order first_word_order(const jp_type *type, bool last_max) {
    static const jp_code less = {.text = "a.w[0] % 16 < b.w[0] % 16"};
    return (Order){type, &less, first_word_is_less, last_max};
}

static bool is_nan(const Order *order, const void *item) {
    return !order->less && isnan(load_number(order->type, item, 0).re);
}

static void serial_extrema(const Order *order, const void *items, int64_t n, int64_t found[2]) {
    const jp_type *type = order->type;
    found[0] = found[1] = n ? 0 : -1;
    for (int64_t i = 1; i < n; i++) {
        const void *item = item_at(type, items, i);
        const void *min = item_at(type, items, found[0]), *max = item_at(type, items, found[1]);
        if (!is_nan(order, min) && (is_nan(order, item) || order->is_less(type, item, min)))
            found[0] = i;
        if (order->last_max ? !order->is_less(type, item, max) : order->is_less(type, max, item))
            found[1] = i;
    }
}

static void *empty_value(const Order *order, const char *name) {
    Operator op = built_in_operator(name, order->type);
    return order->less ? blank_host(order->type, 1) : empty_fold(&op);
}

static void check(const Order *order, const void *items, int64_t n) {
    const jp_type *type = order->type;
    int64_t found[2];
    serial_extrema(order, items, n, found);
    void *d_min = blank_device(type, 1), *d_max = blank_device(type, 1);
    int64_t *d_min_index = zeroed_device(JP_I64, 1);
    int32_t *d_max_index = zeroed_device(JP_I32, 1);
    OK(jp_extrema(test_queue(),
                  JP_ARGS(extrema, .in = JP_ARRAY(type, to_device(type, items, n)),
                          .min = JP_ARRAY(type, d_min), .min_index = JP_ARRAY(JP_I64, d_min_index),
                          .max = JP_ARRAY(type, d_max), .max_index = JP_ARRAY(JP_I32, d_max_index),
                          .n = n, .less = order->less, .last_max = order->last_max)));
    EXPECT_LIST(JP_I64, d_min_index, int64_t, found[0]);
    EXPECT_LIST(JP_I32, d_max_index, int32_t, (int32_t)found[1]);
    EXPECT_ITEMS(type, d_min, n ? item_at(type, items, found[0]) : empty_value(order, "min"), 1);
    EXPECT_ITEMS(type, d_max, n ? item_at(type, items, found[1]) : empty_value(order, "max"), 1);
}

TEST(extrema_of_every_ordered_type, PLAIN) {
    FOR_EACH_TYPE (type, INTEGER | REAL) {
        Order order = built_in_order(type, false);
        FOR_SOME_SIZES (n, type->size < 4 ? JP_I32 : type) {
            check(&order, random_items(type, n), n);
            /* Items that equal the identity must still be found. */
            for (int k = 0; k < 2; k++) {
                void *items = blank_host(type, n),
                     *identity = empty_value(&order, k ? "min" : "max");
                for (int64_t i = 0; i < n; i++)
                    memcpy(item_at(type, items, i), identity, type->size);
                check(&order, items, n);
            }
        }
    }
}

TEST(extrema_of_integers_without_their_indices, PLAIN) {
    const jp_type *const types[] = {JP_I8, JP_U32, JP_U16, JP_I64, JP_I128};
    FOR_EACH_ROUND (k, on_gpu() ? LENGTH(types) : 2) {
        const jp_type *type = types[k];
        Order order = built_in_order(type, false);
        FOR_SOME_SIZES (n, JP_I32) {
            void *items = random_items(type, n), *d_min = blank_device(type, 2),
                 *d_max = blank_device(type, 2);
            int64_t found[2];
            serial_extrema(&order, items, n, found);
            jp_extrema_args args =
                *JP_ARGS(extrema, .in = JP_ARRAY(type, to_device(type, items, n)),
                         .min = JP_ARRAY(type, d_min), .max = JP_ARRAY(type, d_max), .n = n);
            OK(jp_extrema(q, &args));
            args.min.data = item_at(type, d_min, 1);
            args.max.data = item_at(type, d_max, 1);
            args.segments = JP_SEGMENTS(.count = 1, .length = n + 1);
            OK(jp_extrema(q, &args));
            for (int s = 0; s < 2; s++) {
                EXPECT_ITEMS(type, item_at(type, d_min, s),
                             n ? item_at(type, items, found[0]) : empty_value(&order, "min"), 1);
                EXPECT_ITEMS(type, item_at(type, d_max, s),
                             n ? item_at(type, items, found[1]) : empty_value(&order, "max"), 1);
            }
        }
    }
}

TEST(extrema_break_ties_by_position_in_any_schedule, SANITIZE | SMALL_TILES | SCHEDULES) {
    FOR_EACH_SIZE (n, JP_I32) {
        int32_t *items = random_whole(JP_I32, n, -n / 16, n / 16);
        for (int last_max = 0; last_max < 2; last_max++) {
            Order order = built_in_order(JP_I32, last_max);
            check(&order, items, n);
        }
    }
}

TEST(extrema_are_found_at_either_end, PLAIN) {
    Order order = built_in_order(JP_I32, false);
    FOR_EACH_SIZE (n, JP_I32) {
        int32_t *items = blank_host(JP_I32, n), slope = random_bits() & 1 ? 1 : -1;
        for (int32_t i = 0; i < n; i++)
            items[i] = slope * i;
        check(&order, items, n);
    }
}

static void check_floats(const Order *order) {
    const jp_type *type = order->type;
    FOR_EACH_ROUND (k, 8) {
        int64_t n = k < 6 ? random_between(1, 100) : several_tiles(JP_F64);
        void *items = random_items(type, n);
        for (int nans = 0; nans < 3; nans++) {
            store_number(type, items, random_between(0, n - 1), real_number(k % 2 ? NAN : -NAN));
            store_number(type, items, random_between(0, n - 1), real_number(-INFINITY));
            check(order, items, n);
        }
        for (int64_t i = 0; i < n; i++)
            store_number(type, items, i, real_number(random_bits() & 1 ? 0.0 : -0.0));
        check(order, items, n);
    }
}

TEST(extrema_give_the_first_nan_and_tie_the_two_zeros, PLAIN) {
    FOR_EACH_TYPE (type, REAL) {
        Order order = built_in_order(type, false);
        check_floats(&order);
    }
}

TEST(extrema_give_the_last_nan_or_zero_on_request, PLAIN) {
    Order order = built_in_order(JP_F32, true);
    check_floats(&order);
}

TEST(extrema_of_structs_by_a_comparator, ALONE) {
    FOR_EACH_ROUND (k, LENGTH(awkward_structs)) {
        Order order = first_word_order(awkward_structs[k], k % 2);
        FOR_SOME_SIZES (n, awkward_structs[k])
            check(&order, random_items(awkward_structs[k], n), n);
    }
}

TEST(extrema_compute_only_the_outputs_that_are_set, PLAIN) {
    float *d_in = to_device(JP_F32, (float[]){4, -2, 9, -2, 9, -7}, 6);
    uint32_t *d_index = blank_device(JP_U32, 1);
    OK(jp_extrema(q, JP_ARGS(extrema, .in = JP_ARRAY(JP_F32, d_in),
                             .min_index = JP_ARRAY(JP_U32, d_index), .n = 5)));
    EXPECT_LIST(JP_U32, d_index, uint32_t, 1);

    double *d_values = blank_device(JP_F64, 2);
    OK(jp_extrema(q,
                  JP_ARGS(extrema, .in = JP_ARRAY(JP_F32, d_in), .min = JP_ARRAY(JP_F64, d_values),
                          .max = JP_ARRAY(JP_F64, d_values + 1), .n = 6)));
    EXPECT_LIST(JP_F64, d_values, double, -7, 9);
}

TEST(extrema_of_complex_numbers_nearest_to_a_scalar, PLAIN) {
    jp_c64 centre = {1, 1}, items[] = {{5, 5}, {1, 2}, {-9, 0}, {2, 1}, {1, 1}};
    const jp_code *nearer =
        JP_CODE_WITH("float norm2(jp_c64 z) { return z.re * z.re + z.im * z.im; }", 0,
                     "norm2(a - centre) < norm2(b - centre)", JP_SCALAR("centre", JP_C64, &centre));
    uint64_t *d_indices = blank_device(JP_U64, 2);
    OK(jp_extrema(q, JP_ARGS(extrema, .in = JP_ARRAY(JP_C64, to_device(JP_C64, items, 5)),
                             .min_index = JP_ARRAY(JP_U64, d_indices),
                             .max_index = JP_ARRAY(JP_U64, d_indices + 1), .n = 5,
                             .n_device = DEVICE_VALUE(JP_I32, int32_t, 4), .less = nearer)));
    EXPECT_LIST(JP_U64, d_indices, uint64_t, 1, 2);
}

TEST(extrema_compile_for_every_gpu, NO_QUEUE | COMPILES) {
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(extrema, .in = JP_ARRAY(JP_F32, NULL), .min = JP_ARRAY(JP_F32, NULL),
                .min_index = JP_ARRAY(JP_I64, NULL), .max = JP_ARRAY(JP_F32, NULL), .n = 1L << 33));
    Order order = first_word_order(JP_TYPE(Bytes384), true);
    EXPECT_COMPILES_FOR_GPUS(JP_ARGS(extrema, .in = JP_ARRAY(order.type, NULL),
                                     .max_index = JP_ARRAY(JP_I32, NULL), .n = 1 << 24,
                                     .less = order.less, .last_max = 1));
}

TEST(extrema_give_positions_past_32_bits, PAST_32_BITS) {
    int64_t n = (1L << 32) + 100001, least_at = (1L << 32) + 5;
    const jp_code *items = JP_CODE("i == least_at || i == least_at + 70000 ? -1 : i % 100",
                                   JP_SCALAR("least_at", JP_I64, &least_at));
    int64_t *d_indices = blank_device(JP_I64, 2);
    OK(jp_extrema(q, JP_ARGS(extrema, .in = JP_COMPUTED(JP_I8, items),
                             .min_index = JP_ARRAY(JP_I64, d_indices),
                             .max_index = JP_ARRAY(JP_I64, d_indices + 1), .n = n, .last_max = 1)));
    EXPECT_LIST(JP_I64, d_indices, int64_t, least_at, n / 100 * 100 - 1);
}
