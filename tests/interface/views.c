/* The rules about views, counts and graphs that every primitive keeps. */
#include "support/test.h"

TEST(plain_arrays_of_every_size, SMALL_TILES | SCHEDULES) {
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_SIZE (n, JP_U32) {
            uint32_t *items = random_items(JP_U32, n);
            uint32_t *d_in = to_device(JP_U32, items, n);
            uint32_t *d_out = blank_device(JP_U32, outputs_of(p, n));
            OK(CALL(p, q, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = n));
            EXPECT_ITEMS(JP_U32, d_out, p->expected(items, n), outputs_of(p, n));
            EXPECT_ITEMS(JP_U32, d_in, items, n);
        }
    }
}

TEST(input_and_output_at_any_offset, PLAIN) {
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_ROUND (k, 16) {
            int64_t n = k % 3 ? random_between(1, 3000) : several_tiles(JP_U32);
            describe_case("%s, offsets %d and %d, n = %ld", p->name, (int)k % 4, (int)k / 4, n);
            uint32_t *items = random_items(JP_U32, n);
            uint32_t *d_in = to_device_at(JP_U32, items, n, k % 4 * 4);
            uint32_t *d_out = blank_device_at(JP_U32, outputs_of(p, n), k / 4 * 4);
            OK(CALL(p, q, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = n));
            EXPECT_ITEMS(JP_U32, d_out, p->expected(items, n), outputs_of(p, n));
        }
    }
}

TEST(empty_input_needs_no_data, SANITIZE) {
    FOR_EACH_PRIMITIVE (p) {
        uint32_t *d_out = p->folds ? blank_device(JP_U32, 1) : NULL;
        OK(CALL(p, q, .in = JP_ARRAY(JP_U32, NULL), .out = JP_ARRAY(JP_U32, d_out), .n = 0));
        if (p->folds)
            EXPECT_LIST(JP_U32, d_out, uint32_t, 0);
    }
}

/* An array of n * |step| words, with item i at i * step from the first and blanks between. */
static uint32_t *spread(const uint32_t *items, int64_t n, int64_t step) {
    uint32_t *words = blank_host(JP_U32, n * labs(step));
    for (int64_t i = 0; i < n; i++)
        words[step > 0 ? i * step : (n - 1 - i) * -step] = items[i];
    return words;
}

static jp_view strided(uint32_t *d_words, int64_t n, int64_t step) {
    return JP_STRIDED(JP_U32, step < 0 && n ? d_words + (n - 1) * -step : d_words, step * 4);
}

TEST(strides_of_either_sign, PLAIN) {
    static const int64_t steps[][2] = {{3, -2}, {-1, 5}};
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_ROUND (k, LENGTH(steps)) {
            FOR_SOME_SIZES (n, JP_U32) {
                int64_t in_step = steps[k][0], out_step = steps[k][1], m = outputs_of(p, n);
                uint32_t *items = random_items(JP_U32, n);
                uint32_t *d_in = to_device(JP_U32, spread(items, n, in_step), n * labs(in_step));
                uint32_t *d_out = blank_device(JP_U32, m * labs(out_step));
                OK(CALL(p, q, .in = strided(d_in, n, in_step), .out = strided(d_out, m, out_step),
                        .n = n));
                EXPECT_ITEMS(JP_U32, d_out, spread(p->expected(items, n), m, out_step),
                             m * labs(out_step));
            }
        }
    }
}

TEST(a_value_is_read_during_the_call, PLAIN) {
    FOR_EACH_PRIMITIVE (p) {
        FOR_SOME_SIZES (n, JP_U32) {
            uint32_t value = (uint32_t)random_bits();
            uint32_t *items = random_whole(JP_U32, n, value, value);
            uint32_t *d_out = blank_device(JP_U32, outputs_of(p, n));
            OK(CALL(p, q, .in = JP_VALUE(JP_U32, &value), .out = JP_ARRAY(JP_U32, d_out), .n = n));
            memset(&value, 0, sizeof value);
            EXPECT_ITEMS(JP_U32, d_out, p->expected(items, n), outputs_of(p, n));
        }
    }
}

/* Inputs cannot write to tables, so this one reports through an address in a scalar. */
static const char watched_input[] = "{\n"
                                    "    if (i < 0 || i >= count)\n"
                                    "        *(int64_t *)stray_address = i;\n"
                                    "    return x;\n"
                                    "}";

/* Runs `n` items, or `claimed` of them if that is not NULL, through views that watch their use. The
 * column ends at the count, so a sanitizer also sees a load past it. */
static void check_watched(const Primitive *p, int64_t n, const int64_t *claimed) {
    int64_t count = claimed && *claimed < n ? *claimed : n;
    count = count < 0 ? 0 : count;
    int64_t m = outputs_of(p, count), room = outputs_of(p, n);
    uint32_t *items = random_items(JP_U32, count);
    uint32_t *d_in = to_device(JP_U32, items, count), *d_out = blank_device(JP_U32, room);
    int32_t *d_runs = zeroed_device(JP_I32, room);
    int64_t *d_stray = to_device(JP_I64, &(int64_t){INT64_MIN}, 1);
    uint64_t stray_address = (uintptr_t)d_stray;

    const jp_code *in =
        JP_CODE(watched_input, JP_COLUMN("x", JP_U32, d_in), JP_SCALAR("count", JP_I64, &count),
                JP_SCALAR("stray_address", JP_U64, &stray_address));
    const jp_code *out = JP_CODE("{ to[i] = v; atomicAdd(&runs[i], 1); }",
                                 JP_TABLE("to", JP_U32, d_out), JP_TABLE("runs", JP_I32, d_runs));
    jp_view n_device = claimed ? DEVICE_VALUE(JP_I64, int64_t, *claimed) : (jp_view){0};
    OK(CALL(p, test_queue(), .in = JP_COMPUTED(JP_U32, in), .out = JP_COMPUTED(JP_U32, out), .n = n,
            .n_device = n_device));

    EXPECT_LIST(JP_I64, d_stray, int64_t, INT64_MIN);
    EXPECT_ITEMS(JP_U32, d_out, p->expected(items, count), m);
    EXPECT_ITEMS(JP_I32, d_runs, random_whole(JP_I32, m, 1, 1), m);
    EXPECT_ITEMS(JP_I32, d_runs + m, random_whole(JP_I32, room - m, 0, 0), room - m);
}

TEST(inputs_stay_below_the_count_and_outputs_run_once, SMALL_TILES) {
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_SIZE (n, JP_U32)
            check_watched(p, n, NULL);
    }
}

TEST(a_count_from_the_device_is_clamped, SANITIZE | SMALL_TILES) {
    int64_t n = several_tiles(JP_U32);
    const int64_t claims[] = {INT64_MIN,      -1,       0, 1, 255, 256, 257, n / 2, n - 1, n, n + 1,
                              (1L << 32) + 1, INT64_MAX};
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_ROUND (k, LENGTH(claims)) {
            describe_case("%s, %ld of %ld items", p->name, claims[k], n);
            check_watched(p, n, &claims[k]);
        }
    }
}

TEST(a_count_has_any_32_or_64_bit_type, PLAIN) {
    enum { N = 100 };
    const struct {
        const jp_type *type;
        int64_t count_of_all_bits_set;
    } cases[] = {{JP_I32, 0}, {JP_U32, N}, {JP_U64, N}};
    uint32_t *d_ones = to_device(JP_U32, random_whole(JP_U32, N, 1, 1), N);
    uint32_t *d_sum = blank_device(JP_U32, 1);
    FOR_EACH_ROUND (k, 2 * LENGTH(cases)) {
        const jp_type *type = cases[k / 2].type;
        int64_t claimed = k % 2 ? -1 : 42;
        describe_case("%ld as %s", claimed, type->name);
        void *d_count = to_device(type, random_whole(type, 1, claimed, claimed), 1);
        OK(jp_reduce(q,
                     JP_ARGS(reduce, .in = JP_ARRAY(JP_U32, d_ones), .out = JP_ARRAY(JP_U32, d_sum),
                             .n = N, .n_device = JP_ARRAY(type, d_count), .op = JP_SUM)));
        EXPECT_LIST(JP_U32, d_sum, uint32_t, k % 2 ? cases[k / 2].count_of_all_bits_set : 42);
    }
}

TEST(in_place_where_there_is_an_output_for_each_item, SANITIZE) {
    FOR_EACH_PRIMITIVE (p) {
        if (p->folds)
            continue;
        FOR_SOME_SIZES (n, JP_U32) {
            uint32_t *items = random_items(JP_U32, n), *d_items = to_device(JP_U32, items, n);
            jp_view both = JP_ARRAY(JP_U32, d_items);
            OK(CALL(p, q, .in = both, .out = both, .n = n));
            EXPECT_ITEMS(JP_U32, d_items, p->expected(items, n), n);
        }
    }
}

/* Each call leaves tickets and look-back state behind for a call of another kind and size. */
TEST(calls_follow_one_another_in_any_order, SMALL_TILES | SCHEDULES) {
    enum { CALLS = 40 };
    int64_t primitive_count = 0, most = many_tiles(JP_U32);
    while (primitives[primitive_count].name)
        primitive_count++;
    uint32_t *items = random_items(JP_U32, most), *d_in = to_device(JP_U32, items, most);
    struct {
        const Primitive *p;
        int64_t n;
        uint32_t *d_out;
    } calls[CALLS];
    for (int k = 0; k < CALLS; k++) {
        calls[k].p = &primitives[random_between(0, primitive_count - 1)];
        calls[k].n = random_size(JP_U32);
        calls[k].d_out = blank_device(JP_U32, outputs_of(calls[k].p, calls[k].n));
    }
    for (int k = 0; k < CALLS; k++)
        OK(CALL(calls[k].p, q, .in = JP_ARRAY(JP_U32, d_in),
                .out = JP_ARRAY(JP_U32, calls[k].d_out), .n = calls[k].n));
    for (int k = 0; k < CALLS; k++) {
        describe_case("call %d, %s, n = %ld", k, calls[k].p->name, calls[k].n);
        EXPECT_ITEMS(JP_U32, calls[k].d_out, calls[k].p->expected(items, calls[k].n),
                     outputs_of(calls[k].p, calls[k].n));
    }
}

/* Between replays a larger call runs eagerly, which makes the queue replace its own state. */
static void check_replays(const Primitive *p, int64_t n) {
    jp_queue *q = test_queue();
    int64_t larger = 3 * n + 100000;
    uint32_t *d_in = zeroed_device(JP_U32, larger), *d_other = blank_device(JP_U32, larger);
    uint32_t *d_out = blank_device(JP_U32, n);
    int64_t *d_count = blank_device(JP_I64, 1);
    begin_capture();
    OK(CALL(p, q, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = n,
            .n_device = JP_ARRAY(JP_I64, d_count)));
    Graph *graph = end_capture();
    assert_int_equal(kernels_in(graph), 1);
    EXPECT_BLANK(JP_U32, d_out, n);

    const int64_t counts[] = {n, n / 3, 0, n};
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        OK(CALL(p, q, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_other), .n = larger));
        uint32_t *items = random_items(JP_U32, n);
        upload(JP_U32, d_in, items, n);
        upload(JP_I64, d_count, &counts[k], 1);
        replay(graph);
        EXPECT_ITEMS(JP_U32, d_out, p->expected(items, counts[k]), outputs_of(p, counts[k]));
    }
}

TEST(a_captured_call_is_one_kernel_and_replays_on_new_data, NEEDS_GPU) {
    static const int64_t sizes[] = {2500, 100000, 1000003};
    FOR_EACH_PRIMITIVE (p) {
        FOR_EACH_ROUND (k, LENGTH(sizes)) {
            describe_size(sizes[k]);
            check_replays(p, sizes[k]);
        }
    }
}

TEST(a_call_waits_for_slow_work_on_its_stream, NEEDS_GPU) {
    enum { N = 1000 };
    static const char slow_one[] =
        "{\n"
        "    for (long long t = clock64(); clock64() - t < 20000000;) {}\n"
        "    to[i] = 1;\n"
        "}";
    uint32_t *ones = random_whole(JP_U32, N, 1, 1);
    FOR_EACH_PRIMITIVE (p) {
        uint32_t *d_in = zeroed_device(JP_U32, N), *d_out = blank_device(JP_U32, N);
        void *args =
            ARGS_OF(p, .in = JP_ARRAY(JP_U32, d_in), .out = JP_ARRAY(JP_U32, d_out), .n = N);
        OK(jp_prepare(test_context(), args, NULL));
        OK(jp_for_each(
            q, JP_ARGS(for_each, .body = JP_CODE(slow_one, JP_TABLE("to", JP_U32, d_in)), .n = N)));
        OK(p->run(q, args));
        EXPECT_ITEMS(JP_U32, d_out, p->expected(ones, N), outputs_of(p, N));
    }
}
