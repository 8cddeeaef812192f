/* The oldest NVRTC that the library supports. It fills a cache with no GPU, as for shipping, and a
 * GPU then gets the same bits from that cache as from the NVRTC that is installed. */
#include "cache/harness.h"
#include "six.h"

#define FILLED_CACHE SCRATCH_DIR "/nvrtc-12-cache"

enum { MAX_ITEMS = 1 << 22 };

static const char *nvrtc_12(void) {
    const char *path = getenv("TEST_NVRTC_12") ? getenv("TEST_NVRTC_12") : NVRTC_12_PATH;
    if (!exists(path)) {
        print_message("This test needs NVRTC 12: run tools/setup extras, or set TEST_NVRTC_12.\n");
        skip();
    }
    return path;
}

static jp_context *compile_with_nvrtc_12(const char *target, const char *cache) {
    return OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = target,
                                              .nvrtc = nvrtc_12(), .cache_dir = cache))
        .context;
}

/* Prepares each call on a context, or else runs it on a queue, with an output of its own. */
typedef struct Tour {
    jp_context *context;
    jp_queue *queue;
    int64_t n;
    uint32_t *d_in;
    int count;
    const char *names[32];
    uint32_t *d_outs[32];
} Tour;

static uint32_t *next_output(Tour *tour, const char *name) {
    describe_case("%s", name);
    tour->names[tour->count] = name;
    return tour->d_outs[tour->count++] = tour->queue ? blank_device(JP_U32, tour->n) : NULL;
}

#define VISIT(name, ...)                                                                           \
    do {                                                                                           \
        const jp_view out = JP_ARRAY(JP_U32, next_output(tour, #name));                            \
        const jp_##name##_args *args = JP_ARGS(name, __VA_ARGS__);                                 \
        OK(tour->queue ? jp_##name(tour->queue, args) : jp_prepare(tour->context, args, NULL));    \
    } while (0)

static void visit_engines(Tour *tour) {
    const jp_view in = JP_ARRAY(JP_U32, tour->d_in);
    const int64_t n = tour->n;
    VISIT(transform, .in = in, .out = out, .n = n);
    VISIT(transform, .in = JP_COMPUTED(JP_U32, JP_CODE("(i < INFINITY) + isnan(NAN)")), .out = out,
          .n = n);
    VISIT(reduce, .in = in, .out = out, .n = n, .op = JP_SUM);
    VISIT(reduce, .in = JP_ARRAY(JP_U8, tour->d_in), .out = out, .n = n, .op = JP_SUM);
    VISIT(scan, .in = in, .out = out, .n = n, .op = JP_SUM);
    VISIT(select, .in = in, .flags = JP_ARRAY(JP_U8, tour->d_in), .out = out, .n = n);
}

static void visit_the_rest(Tour *tour) {
    const jp_view in = JP_ARRAY(JP_U32, tour->d_in);
    const jp_view runs = JP_COMPUTED(JP_U32, JP_CODE("i / 3"));
    const int64_t n = tour->n, half = n / 2;
    const jp_segments *rows = JP_SEGMENTS(.count = n / 100, .length = 100);
    VISIT(extrema, .in = in, .max = out, .n = n);
    VISIT(adjacent_difference, .in = in, .out = out, .n = n);
    VISIT(reduce, .in = in, .out = out, .n = n, .op = JP_SUM, .segments = rows);
    VISIT(scan, .in = in, .out = out, .n = n, .op = JP_SUM, .segments = rows);
    VISIT(spmv, .values = in, .indices = runs, .n = n, .segments = rows, .x = in, .columns = n,
          .out = out);
    VISIT(select, .in = in, .out = out, .n = n, .keep = JP_CODE("x % 3 == 0"));
    VISIT(partition, .in = in, .out = out, .n = n, .first = JP_CODE("x % 3 == 0"));
    VISIT(unique, .keys = runs, .keys_out = out, .n = n);
    VISIT(reduce_by_key, .keys = runs, .values = in, .values_out = out, .n = n, .op = JP_SUM);
    VISIT(run_length_decode, .keys = in, .keys_out = out, .n = half, .capacity = n,
          .lengths = JP_COMPUTED(JP_I32, JP_CODE("i % 3")));
    VISIT(sort, .keys = in, .keys_out = out, .n = n);
    VISIT(sort, .keys = in, .indices = out, .n = n, .less = JP_CODE("a % 999 < b % 999"));
    VISIT(sort, .keys = in, .keys_out = out, .n = n, .segments = rows);
    VISIT(sort, .keys = in, .keys_out = out, .n = n, .less = JP_CODE("a % 256 < b % 256"),
          .segments = rows);
    VISIT(top_k, .keys = in, .keys_out = out, .n = n, .k = half);
    VISIT(merge, .keys_a = runs, .keys_b = runs, .indices = out, .n_a = half, .n_b = half);
    VISIT(set_operation, .keys_a = runs, .keys_b = runs, .keys_out = out, .n_a = n, .n_b = half,
          .operation = JP_SET_DIFFERENCE);
    VISIT(search, .keys = runs, .queries = runs, .indices = out, .n = half, .query_count = n);
    VISIT(find, .in = in, .index = out, .n = n, .where = JP_CODE("x % 99 == 0"));
    VISIT(histogram, .in = in, .out = out, .n = n, .bins = 100,
          .lower = JP_VALUE(JP_U32, &(uint32_t){0}),
          .upper = JP_VALUE(JP_U32, &(uint32_t){1 << 30}));
    VISIT(copy_batched, .from = runs, .to = JP_COMPUTED(JP_I32, JP_CODE("2 * i")), .n = half,
          .lengths = JP_COMPUTED(JP_I32, JP_CODE("i % 3")), .in = in, .out = out, .in_count = n,
          .out_count = n);
    /* jp_prepare covers one extent alone. */
    VISIT(copy_strided, .in = in, .out = out, .rank = 2, .extent = {5, 40},
          .out_strides = JP_STRIDES(1, 5));
}

/* All take half a minute, so they are built only where they can run, or with TEST_NVRTC_12. */
TEST(nvrtc_12_builds_the_primitives, NO_QUEUE) {
    const char *target = on_gpu() ? info_of(OPEN_SESSION(0).context).target : "sm_90";
    Tour tour = {.context = compile_with_nvrtc_12(target, FILLED_CACHE), .n = MAX_ITEMS};
    visit_engines(&tour);
    if (on_gpu() || getenv("TEST_NVRTC_12"))
        visit_the_rest(&tour);
    OK(prepare_six(compile_with_nvrtc_12("sm_75", FILLED_CACHE)));
}

TEST(a_target_newer_than_nvrtc_gets_ptx, NO_QUEUE) {
    const char *cache = new_folder();
    OK(prepare_six(compile_with_nvrtc_12("sm_130", cache)));
    assert_true(entries_in(cache)->gl_pathc > 0);
    EXPECT_TEXT(read_file(entries_in(cache)->gl_pathv[0]).data, "\n.target sm_");
}

TEST(that_cache_serves_every_smaller_call_with_the_same_bits, NEEDS_GPU) {
    const char *filled = FILLED_CACHE;
    if (!exists(filled))
        nvrtc_12();
    Session old =
        OPEN_SESSION(.options = JP_OPTIONS(.no_disk_cache = 1, .read_only_cache_dirs = &filled,
                                           .read_only_cache_dir_count = 1));
    static const int64_t counts[] = {MAX_ITEMS, 300007, 5003, 202};
    FOR_EACH_ROUND (k, LENGTH(counts)) {
        int64_t n = counts[k];
        uint32_t *d_in = to_device_at(JP_U32, random_items(JP_U32, n), n, k == 1 ? 4 : 0);
        Tour tours[] = {{.queue = old.queue, .n = n, .d_in = d_in},
                        {.queue = q, .n = n, .d_in = d_in}};
        for (int t = 0; t < LENGTH(tours); t++) {
            visit_engines(&tours[t]);
            visit_the_rest(&tours[t]);
        }
        for (int c = 0; c < tours[0].count; c++) {
            describe_case("%s of %d", tours[0].names[c], (int)n);
            EXPECT_ITEMS(JP_U32, tours[0].d_outs[c], to_host(JP_U32, tours[1].d_outs[c], n), n);
        }
    }
    assert_int_equal(info_of(old.context).compiles, 0);
}
