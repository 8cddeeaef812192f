/* The block primitives, each in a kernel that differs from the peer's only in that one call. Folds
 * run many rounds on a tile, so that they and not memory set the pace. */
#include "case.h"

#include <stdio.h>

JP_STRUCT(Affine, { uint32_t m, c; });

enum { THREADS = 256, ITEMS = 8, TILE = THREADS * ITEMS, ROUNDS = 32 };
enum { BY_WARPS, RAKING }; /* the parameter of a fold */

static const char frame[] =
    "#include <jitprim/block/%s.cuh>\n"
    "#include <jitprim/thread/operators.cuh>\n"
    "uint32_t stir(uint32_t x, int round) { return x ^ round; }\n"
    "float stir(float x, int round) {\n"
    "    return __int_as_float((__float_as_int(x) ^ round << 21) & 0x600000 | 0x40800000);\n"
    "}\n"
    "template <class Map> Map stir(Map x, int round) { return {x.m, x.c ^ round}; }\n"
    "struct Compose {\n"
    "    template <class Map>\n"
    "    Map operator()(Map a, Map b) const { return {a.m * b.m, a.c * b.m + b.c}; }\n"
    "};\n"
    "extern \"C\" __global__ void __launch_bounds__(THREADS)\n"
    "run(const T *in, T *out, T *second_out, int n, int rounds) {\n"
    "    int first = blockIdx.x * THREADS * ITEMS + threadIdx.x;\n"
    "    T items[ITEMS];\n"
    "    auto store = [&](T *to, const T *from) {\n"
    "        for (int k = 0; k < ITEMS; k++)\n"
    "            if (first + k * THREADS < n) to[first + k * THREADS] = from[k];\n"
    "    };\n"
    "    for (int k = 0; k < ITEMS; k++)\n"
    "        items[k] = first + k * THREADS < n ? in[first + k * THREADS] : T{};\n"
    "    using Op = %s;\n"
    "#define METHOD jp::Method::%s\n"
    "%s}\n";

static jp_status launch(bench_target *target, const bench_data *d, const char *header,
                        const char *body) {
    const jp_type *type = d->type ? d->type : JP_TYPE(Affine);
    const int32_t n = (int32_t)d->n, rounds = ROUNDS;
    char source[4096];
    snprintf(source, sizeof source, frame, header, d->type ? "jp::Sum" : "Compose",
             d->parameter == RAKING ? "raking" : "by_warps", body);
    return BENCH_CALL(target, launch, .entry = "run", .source = source,
                      JP_DEFINITIONS(JP_USING("T", type), JP_CONSTANT("THREADS", THREADS),
                                     JP_CONSTANT("ITEMS", ITEMS)),
                      JP_ARGUMENTS(JP_ARRAY(type, d->in[0]), JP_ARRAY(type, d->out[0]),
                                   JP_ARRAY(type, d->out[1]), JP_VALUE(JP_I32, &n),
                                   JP_VALUE(JP_I32, &rounds)),
                      .grid = {(n + TILE - 1) / TILE}, .block = {THREADS});
}

static jp_status reduce(bench_target *target, const bench_data *d) {
    return launch(target, d, "reduce",
                  "__shared__ jp::BlockReduceStorage<T, THREADS, METHOD> storage;\n"
                  "#pragma unroll 1\n"
                  "for (int round = 0; round < rounds; round++) {\n"
                  "    for (T &item : items) item = stir(item, round);\n"
                  "    T total = jp::block_reduce(storage, items, Op{});\n"
                  "    if (threadIdx.x == 0) items[0] = total;\n"
                  "    __syncthreads();\n"
                  "}\n"
                  "store(out, items);\n");
}

static jp_status scan(bench_target *target, const bench_data *d) {
    return launch(target, d, "scan",
                  "__shared__ jp::BlockScanStorage<T, THREADS, METHOD> storage;\n"
                  "#pragma unroll 1\n"
                  "for (int round = 0; round < rounds; round++) {\n"
                  "    for (T &item : items) item = stir(item, round);\n"
                  "    jp::block_inclusive_scan(storage, items, Op{});\n"
                  "    __syncthreads();\n"
                  "}\n"
                  "store(out, items);\n");
}

static jp_status merge_sort(bench_target *target, const bench_data *d) {
    return launch(target, d, "merge_sort",
                  "__shared__ jp::BlockMergeSortStorage<T, THREADS, ITEMS> storage;\n"
                  "jp::block_merge_sort(storage, items, [](T a, T b) { return a < b; });\n"
                  "store(out, items);\n");
}

static jp_status radix_sort(bench_target *target, const bench_data *d) {
    return launch(target, d, "radix_sort",
                  "__shared__ jp::BlockRadixSortStorage<T, THREADS, ITEMS> storage;\n"
                  "jp::block_radix_sort(storage, items);\n"
                  "store(out, items);\n");
}

static jp_status radix_sort_pairs(bench_target *target, const bench_data *d) {
    return launch(target, d, "radix_sort",
                  "__shared__ jp::BlockRadixSortStorage<T, THREADS, ITEMS, T> storage;\n"
                  "T values[ITEMS];\n"
                  "for (int k = 0; k < ITEMS; k++) values[k] = first + k * THREADS;\n"
                  "jp::block_radix_sort(storage, items, values);\n"
                  "store(out, items);\n"
                  "store(second_out, values);\n");
}

static void set_up_floats(bench_data *d) {
    bench_input(d, d->type, d->n, "uniform(i)");
    bench_output(d, d->type, d->n);
}

static void set_up_affine(bench_data *d) {
    bench_input(d, JP_TYPE(Affine), d->n, "Affine{uint32_t(noise(~i)) | 1, uint32_t(noise(i))}");
    bench_output(d, JP_TYPE(Affine), d->n);
}

static void set_up_pairs(bench_data *d) {
    bench_n_to_n(d);
    bench_output(d, d->type, d->n);
}

static const bench_case cases[] = {
    {"block_reduce_u32", "u32", bench_n_to_n, reduce, 26, 1.00, BY_WARPS},
    {"block_reduce_f32", "f32", set_up_floats, reduce, 26, 1.00, BY_WARPS},
    {"block_reduce_affine", NULL, set_up_affine, reduce, 26, 1.00, BY_WARPS},
    {"block_scan_u32", "u32", bench_n_to_n, scan, 26, 1.00, BY_WARPS, .first_call_seconds = 0.3},
    {"block_scan_f32", "f32", set_up_floats, scan, 26, 1.00, BY_WARPS},
    {"block_scan_affine", NULL, set_up_affine, scan, 26, 1.00, BY_WARPS},
    {"block_reduce_u32_raking", "u32", bench_n_to_n, reduce, 26, 1.00, RAKING},
    {"block_reduce_f32_raking", "f32", set_up_floats, reduce, 26, 1.00, RAKING},
    {"block_reduce_affine_raking", NULL, set_up_affine, reduce, 26, 1.00, RAKING},
    {"block_scan_u32_raking", "u32", bench_n_to_n, scan, 26, 1.00, RAKING},
    {"block_scan_f32_raking", "f32", set_up_floats, scan, 26, 1.00, RAKING},
    {"block_scan_affine_raking", NULL, set_up_affine, scan, 26, 1.00, RAKING},
    {"block_merge_sort_u32", "u32", bench_n_to_n, merge_sort, 26, 1.00},
    {"block_radix_sort_u32", "u32", bench_n_to_n, radix_sort, 26, 1.00},
    {"block_radix_sort_pairs", "u32", set_up_pairs, radix_sort_pairs, 26, 1.00},
};
BENCH_REGISTER(cases)
