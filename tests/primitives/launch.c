#include "support/test.h"

#define KERNEL "extern \"C\" __global__ void "

static const char scale[] = KERNEL "scale(T *__restrict__ out, const T *in, const T by, int n) {\n"
                                   "    int i = blockIdx.x * THREADS + threadIdx.x;\n"
                                   "    if (i < n)\n"
                                   "        out[i] = in[i] * by;\n"
                                   "}\n";

#define SCALE_ARGS(type, threads, d_out, d_in, by, n)                                              \
    JP_ARGS(launch, .entry = "scale", .source = scale,                                             \
            JP_DEFINITIONS(JP_USING("T", type), JP_CONSTANT("THREADS", threads)),                  \
            JP_ARGUMENTS(JP_ARRAY(type, d_out), JP_ARRAY(type, d_in), JP_VALUE(type, by),          \
                         JP_VALUE(JP_I32, &(int32_t){(int32_t)(n)})),                              \
            .grid = {((n) + (threads)-1) / (threads)}, .block = {threads})

#define ONE_THREAD(text, ...)                                                                      \
    JP_ARGS(launch, .entry = "run", .source = (text), .grid = {1}, .block = {1}, __VA_ARGS__)

static void expect_scaled(jp_queue *q, const jp_type *type, int threads, int64_t n, int by) {
    void *items = random_whole(type, n, 0, 9), *expected = blank_host(type, n);
    for (int64_t i = 0; i < n; i++)
        store_number(type, expected, i, real_number(load_number(type, items, i).re * by));
    void *factor = random_whole(type, 1, by, by), *d_out = blank_device(type, n);
    void *d_in = to_device(type, items, n);
    OK(jp_launch(q, SCALE_ARGS(type, threads, d_out, d_in, factor, n)));
    EXPECT_ITEMS(type, d_out, expected, n);
}

TEST(definitions_choose_the_kernel_and_arguments_do_not, SANITIZE) {
    expect_scaled(q, JP_F32, 64, 1000, 3);
    expect_scaled(q, JP_F32, 64, 77, 5);
    expect_scaled(q, JP_F32, 64, 0, 5);
    assert_int_equal(kernels_fetched(test_context()), 1);
    expect_scaled(q, JP_F32, 33, 1000, 3);
    expect_scaled(q, JP_U8, 33, 1000, 3);
    assert_int_equal(kernels_fetched(test_context()), 3);
}

TEST(prepare_needs_no_data_and_no_shape, PLAIN) {
    jp_launch_args *args = SCALE_ARGS(JP_F32, 64, NULL, NULL, NULL, 0);
    args->block[0] = 0;
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), args, &info));
    assert_int_equal(info.scratch_bytes, 0);
    assert_int_equal(kernels_fetched(test_context()), 1);
    expect_scaled(q, JP_F32, 64, 1000, 3);
    assert_int_equal(kernels_fetched(test_context()), 1);

    Session later = OPEN_SESSION(0);
    OK(jp_prepare(later.context, args, &info));
    assert_int_equal(info.compiles, 0);
    assert_int_equal(info_of(later.context).disk_hits, 1);
    EXPECT_COMPILES_FOR_GPUS(args);
}

TEST(constants_keep_their_whole_range, PLAIN) {
    int64_t *d_out = blank_device(JP_I64, 6);
    OK(jp_launch(q, ONE_THREAD(KERNEL "run(int64_t *out) { int64_t all[] = {A, B, C, D, sizeof A, "
                                      "sizeof B}; memcpy(out, all, sizeof all); }",
                               JP_DEFINITIONS(JP_CONSTANT("A", INT32_MIN),
                                              JP_CONSTANT("B", INT64_C(1) << 31),
                                              JP_CONSTANT("C", INT64_MIN), JP_CONSTANT("D", 0)),
                               JP_ARGUMENTS(JP_ARRAY(JP_I64, d_out)))));
    EXPECT_LIST(JP_I64, d_out, int64_t, INT32_MIN, INT64_C(1) << 31, INT64_MIN, 0, 4, 8);
}

TEST(passes_values_of_every_size_and_pointers_of_every_kind, SANITIZE) {
    const char *source =
        KERNEL "run(char c, Bytes3 odd, double d, bool yes, Bytes384 big, long long wide, jp_f16 h,"
               "    uint2 pair, const void *absent, const float4 *four, volatile double *out) {\n"
               "    double all[] = {1. * c, 1. * odd.w[2], d, 1. * yes, 1. * big.w[95], 1. * wide,"
               "                    h, 1. * pair.y, 1. * !absent, four->w};\n"
               "    for (int k = 0; k < 10; k++) out[k] = all[k];\n"
               "}";
    double *d_out = blank_device(JP_F64, 10);
    float *d_four = to_device(JP_F32, (float[]){0, 0, 0, 10}, 4);
    const jp_launch_args *args = ONE_THREAD(
        source,
        JP_ARGUMENTS(JP_VALUE(JP_I8, &(int8_t){1}), JP_VALUE(JP_TYPE(Bytes3), &(Bytes3){.w[2] = 2}),
                     JP_VALUE(JP_F64, &(double){3}), JP_VALUE(JP_BOOL, &(bool){true}),
                     JP_VALUE(JP_TYPE(Bytes384), &(Bytes384){.w[95] = 5}),
                     JP_VALUE(JP_U64, &(uint64_t){6}), JP_VALUE(JP_F16, &(jp_f16){0x4700}),
                     JP_VALUE(JP_TYPE(Affine), &(Affine){.c = 8}), JP_ARRAY(JP_U8, NULL),
                     JP_ARRAY(JP_F32, d_four), JP_VALUE(JP_U64, &d_out)));
    OK(jp_launch(q, args));
    EXPECT_LIST(JP_F64, d_out, double, 1, 2, 3, 1, 5, 6, 7, 8, 1, 10);
    EXPECT_COMPILES_FOR_GPUS(args);
}

TEST(grids_and_blocks_have_three_dimensions, SANITIZE) {
    enum { N = 2 * 3 * 4 * 5 * 6 * 7 };
    const char *source =
        KERNEL "place(int *out) {\n"
               "    int b = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);\n"
               "    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);\n"
               "    int i = b * blockDim.x * blockDim.y * blockDim.z + t;\n"
               "    atomicAdd(&out[i], i + (gridDim.y == 3 && blockDim.z == 7));\n"
               "}";
    int32_t *d_out = zeroed_device(JP_I32, N);
    OK(jp_launch(q, JP_ARGS(launch, .entry = "place", .source = source,
                            JP_ARGUMENTS(JP_ARRAY(JP_I32, d_out)), .grid = {2, 3, 4},
                            .block = {5, 6, 7})));
    expect_on_device(JP_I32, d_out, N, "i + 1");
}

TEST(dynamic_shared_memory_goes_past_48_kib, SANITIZE) {
    enum { N = 15000 };
    const char *source = KERNEL "reverse(int *out, int n) {\n"
                                "    extern __shared__ int staged[];\n"
                                "    for (int i = threadIdx.x; i < n; i += 96) staged[i] = i;\n"
                                "    __syncthreads();\n"
                                "    for (int i = threadIdx.x; i < n; i += 96)\n"
                                "        out[blockIdx.x * n + i] = staged[n - 1 - i];\n"
                                "}";
    int32_t *d_out = blank_device(JP_I32, 2L * N);
    OK(jp_launch(q, JP_ARGS(launch, .entry = "reverse", .source = source,
                            JP_ARGUMENTS(JP_ARRAY(JP_I32, d_out), JP_VALUE(JP_I32, &(int32_t){N})),
                            .grid = {2}, .block = {96}, .shared_bytes = N * sizeof(int32_t))));
    expect_on_device(JP_I32, d_out, 2L * N, "14999 - i % 15000");
}

TEST(the_entry_can_be_one_of_several_and_in_a_header, PLAIN) {
    jp_header header = {"two.cuh",
                        KERNEL "one(int *x) { *x = 1; }\n" KERNEL "two(int *x) { *x = 2; }"};
    Session session = OPEN_SESSION(.options = JP_OPTIONS(.headers = &header, .header_count = 1));
    int32_t *d_out = blank_device(JP_I32, 2);
    for (int k = 0; k < 2; k++)
        OK(jp_launch(session.queue,
                     JP_ARGS(launch, .entry = k ? "two" : "one", .source = "#include \"two.cuh\"",
                             JP_ARGUMENTS(JP_ARRAY(JP_I32, d_out + k)), .grid = {1},
                             .block = {1})));
    EXPECT_LIST(JP_I32, d_out, int32_t, 1, 2);
}

/* The first example of docs/kernels.md. */
TEST(scans_rows_of_many_tiles_with_a_running_prefix, PLAIN) {
    const char *source =
        "#include <jitprim/block/load_store.cuh>\n"
        "#include <jitprim/block/scan.cuh>\n" KERNEL "row_sums(T *rows, int columns) {\n"
        "  __shared__ jp::BlockScanStorage<T, THREADS> storage;\n"
        "  T *row = rows + int64_t(blockIdx.x) * columns, items[4];\n"
        "  jp::Maybe<T> carry;\n"
        "  for (int first = 0; first < columns; first += 4 * THREADS) {\n"
        "    jp::block_load<THREADS, jp::Access::vector>(row + first, items, columns - first);\n"
        "    carry = jp::block_inclusive_scan(storage, items, jp::Sum{}, columns - first, carry);\n"
        "    jp::block_store<THREADS, jp::Access::vector>(row + first, items, columns - first);\n"
        "    __syncthreads();\n"
        "  }\n"
        "}\n";
    const int32_t columns = 3333, n = 5 * columns;
    float *d_rows = to_device(JP_F32, random_whole(JP_F32, n, 2, 2), n);
    OK(jp_launch(q, JP_ARGS(launch, .entry = "row_sums", .source = source,
                            JP_DEFINITIONS(JP_USING("T", JP_F32), JP_CONSTANT("THREADS", 256)),
                            JP_ARGUMENTS(JP_ARRAY(JP_F32, d_rows), JP_VALUE(JP_I32, &columns)),
                            .grid = {5}, .block = {256})));
    expect_on_device(JP_F32, d_rows, n, "2 * (i % 3333 + 1)");
}

TEST(replays_in_a_graph, NEEDS_GPU) {
    int32_t *d_items = to_device(JP_I32, (int32_t[]){1, 2, 3}, 3), by = 2;
    int32_t *d_out = blank_device(JP_I32, 3);
    begin_capture();
    OK(jp_launch(q, SCALE_ARGS(JP_I32, 32, d_out, d_items, &by, 3)));
    Graph *graph = end_capture();
    by = 0;
    upload(JP_I32, d_items, (int32_t[]){4, 5, 6}, 3);
    replay(graph);
    EXPECT_LIST(JP_I32, d_out, int32_t, 8, 10, 12);
}

/* Errors that a compiler finds must be the same from NVRTC as from the test's back end. */
static void expect_both_refuse(jp_status status, const jp_launch_args *args, const char *text) {
    describe_case("%s", args->source);
    EXPECT_ERROR(status, jp_launch(test_queue(), args), text);
    if (on_gpu())
        return;
    Session gpu =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"));
    jp_status found = jp_prepare(gpu.context, args, NULL);
    if (found != JP_ERROR_NO_COMPILER)
        EXPECT_ERROR(status, found, text);
}

TEST(refuses_an_entry_that_is_no_kernel, PLAIN) {
    static const char *const sources[] = {"",
                                          "extern \"C\" __global__ void walk() {}",
                                          "__global__ void run() {}",
                                          "template <int> __global__ void run() {}",
                                          "extern \"C\" int run() { return 1; }",
                                          "struct run {};"};
    for (int k = 0; k < LENGTH(sources); k++)
        expect_both_refuse(JP_ERROR_INVALID, ONE_THREAD(sources[k]),
                           "entry: source has no extern \"C\" __global__ function named run");
    expect_working(q);
}

TEST(refuses_arguments_that_do_not_suit_the_kernel, PLAIN) {
    const jp_view array = JP_ARRAY(JP_F32, NULL), value = JP_VALUE(JP_I32, &(int32_t){0});
    static const struct {
        const char *parameters;
        jp_status status;
        const char *text;
    } cases[] = {
        {"float *", JP_ERROR_INVALID, "argument_count is 2, but run has fewer parameters"},
        {"float *, int, int", JP_ERROR_INVALID, "argument_count is 2, but run has more parameters"},
        {"const double *, int", JP_ERROR_TYPE, "arguments[0] is an array of type f32"},
        {"int64_t, int", JP_ERROR_TYPE, "arguments[0]"},
        {"float *, int64_t", JP_ERROR_TYPE, "arguments[1] is a value of type i32"},
        {"float *, float", JP_ERROR_TYPE, "arguments[1]"},
        {"float *, int *", JP_ERROR_TYPE, "arguments[1]"},
        {"float *, const int &", JP_ERROR_TYPE, "arguments[1]"},
    };
    for (int k = 0; k < LENGTH(cases); k++)
        expect_both_refuse(cases[k].status,
                           ONE_THREAD(format_text(KERNEL "run(%s) {}", cases[k].parameters),
                                      JP_ARGUMENTS(array, value)),
                           cases[k].text);
}

TEST(compile_errors_show_the_name_and_line_of_the_source, PLAIN) {
    const char *source = KERNEL "run() {\n    int x = missing;\n}";
    expect_both_refuse(JP_ERROR_COMPILE, ONE_THREAD(source), "source:2:13: error");
    expect_both_refuse(JP_ERROR_COMPILE, ONE_THREAD(source, .source_name = "src/mine.cu"),
                       "src/mine.cu:2:13: error");
    EXPECT_REFUSED(JP_ERROR_COMPILE, jp_launch(q, ONE_THREAD("#include <unistd.h>")), "unistd.h");
}

static const char idle[] = KERNEL "run() {}";

#define REFUSE(status, text, ...)                                                                  \
    EXPECT_ERROR(status, jp_launch(q, JP_ARGS(launch, __VA_ARGS__)), "jp_launch", text)
#define REFUSE_IDLE(status, text, ...)                                                             \
    REFUSE(status, text, .entry = "run", .source = idle, __VA_ARGS__)
#define REFUSE_LISTS(status, text, ...) REFUSE_IDLE(status, text, .block = {1}, __VA_ARGS__)

TEST(refuses_impossible_shapes, SANITIZE) {
    REFUSE_IDLE(JP_ERROR_MISSING, "block[0]", .grid = {1});
    REFUSE_IDLE(JP_ERROR_COUNT, "grid[0]", .grid = {-1}, .block = {1});
    REFUSE_IDLE(JP_ERROR_LIMIT, "grid[0]", .grid = {INT64_C(1) << 32}, .block = {1});
    REFUSE_IDLE(JP_ERROR_LIMIT, "grid[1]", .grid = {1, 65536}, .block = {1});
    REFUSE_IDLE(JP_ERROR_LIMIT, "block[0]", .grid = {1}, .block = {1025});
    REFUSE_IDLE(JP_ERROR_LIMIT, "block[2]", .grid = {1}, .block = {1, 1, 65});
    REFUSE_IDLE(JP_ERROR_LIMIT, "1056 threads", .grid = {1}, .block = {32, 33});
    REFUSE_IDLE(JP_ERROR_LIMIT, "shared_bytes", .grid = {1}, .block = {1}, .shared_bytes = 1 << 20);
    OK(jp_launch(q, ONE_THREAD(idle)));
}

TEST(refuses_a_block_that_the_kernel_cannot_have, NEEDS_GPU) {
    REFUSE(JP_ERROR_LIMIT, "__launch_bounds__", .entry = "run",
           .source = KERNEL "__launch_bounds__(64) run() {}", .grid = {1}, .block = {96});
    expect_working(q);
}

TEST(refuses_more_static_shared_memory_than_a_gpu_has, NO_QUEUE) {
    Session gpu =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_80"));
    jp_status status = jp_prepare(gpu.context,
                                  ONE_THREAD(KERNEL "run() { volatile __shared__ int big[20000]; "
                                                    "big[threadIdx.x] = 1; }"),
                                  NULL);
    if (status == JP_ERROR_NO_COMPILER)
        skip();
    EXPECT_ERROR(JP_ERROR_COMPILE, status, "shared");
}

TEST(refuses_bad_names_and_lists, SANITIZE) {
    REFUSE(JP_ERROR_MISSING, "entry", .source = idle);
    REFUSE(JP_ERROR_MISSING, "source", .entry = "run");
    REFUSE(JP_ERROR_INVALID, "entry", .entry = "run<1>", .source = idle, .block = {1});
    REFUSE(JP_ERROR_LIMIT, "entry", .entry = format_text("%0256d", 0), .source = idle);
    REFUSE_LISTS(JP_ERROR_INVALID, "source_name", .source_name = "a\"\nb");

    REFUSE_LISTS(JP_ERROR_NULL, "definitions", .definition_count = 1);
    REFUSE_LISTS(JP_ERROR_LIMIT, "definition_count", .definition_count = 65);
    REFUSE_LISTS(JP_ERROR_MISSING, "definitions[0]", JP_DEFINITIONS(JP_CONSTANT(NULL, 1)));
    REFUSE_LISTS(JP_ERROR_INVALID, "a;b", JP_DEFINITIONS(JP_CONSTANT("a;b", 1)));
    REFUSE_LISTS(JP_ERROR_INVALID, "two are named N",
                 JP_DEFINITIONS(JP_CONSTANT("N", 1), JP_USING("N", JP_I8)));
    REFUSE_LISTS(JP_ERROR_INVALID, "both", JP_DEFINITIONS({"N", JP_I8, 1}));
    REFUSE_LISTS(JP_ERROR_TOO_NEW, "reserved", JP_DEFINITIONS({"N", .reserved = {0, 1}}));

    const jp_view big = JP_VALUE(JP_TYPE(Bytes4096), blank_host(JP_TYPE(Bytes4096), 1));
    char *d_bytes = blank_device(JP_U8, 8);
    REFUSE_LISTS(JP_ERROR_NULL, "arguments", .argument_count = 1);
    REFUSE_LISTS(JP_ERROR_LIMIT, "argument_count", .argument_count = UINT64_MAX);
    REFUSE_LISTS(JP_ERROR_NULL, "arguments[1]", JP_ARGUMENTS(big, JP_VALUE(JP_I8, NULL)));
    REFUSE_LISTS(JP_ERROR_INVALID, "JP_ARRAY", JP_ARGUMENTS(JP_STRIDED(JP_U8, d_bytes, 2)));
    REFUSE_LISTS(JP_ERROR_MISALIGNED, "arguments[0]", JP_ARGUMENTS(JP_ARRAY(JP_I32, d_bytes + 1)));
    REFUSE_LISTS(JP_ERROR_LIMIT, "arguments", JP_ARGUMENTS(big, big, big, big, big));
    expect_working(q);
}
