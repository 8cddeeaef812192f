#include "problem.h"

#include "device.h"

#include <inttypes.h>
#include <stdio.h>

enum { ALIGNMENT = 512, BYTES_PER_ITEM = 96, POISON = 0xA5 };

/* A peer's histogram of a million bins takes 2 GiB of scratch at any size. */
#define SPARE_BYTES ((size_t)3 << 30)

typedef struct output {
    void *items, *kept;
    int64_t count;
    size_t item_bytes;
    bool unordered;
} output;

static const char generator_preamble[] =
    "uint64_t scramble(uint64_t seed, uint64_t x) {\n"
    "    x = (x + (seed << 40) + 1) * 0x9E3779B97F4A7C15ull;\n"
    "    for (int round = 0; round < 3; round++)\n"
    "        x = (x ^ (x >> 31)) * 0xD1342543DE82EF95ull;\n"
    "    return x ^ (x >> 32);\n"
    "}\n"
    "#define noise(i) scramble(seed, i)\n"
    "#define uniform(i) ((float)(noise(i) >> 40) / 16777216.0f)\n"
    "#define fine(i) ((double)(noise(i) >> 11) / 9007199254740992.0)\n"
    "#define normal(i) (sqrt(-2 * log(1 - fine(i))) * cospi(2 * fine(~(i))))\n"
    "#define zipf(i, m) ((int64_t)pow((double)(m), fine(i)))\n"
    "#define hashed(x) ((uint64_t)(x) * 0x9E3779B97F4A7C15ull)\n"
    "#define whole(i) ((float)(noise(i) % 17) - 8.0f)\n";

static const bench_options *options;
static jp_queue *queue;
static bool generating;
static char *arena;
static size_t arena_bytes, arena_used;
static int input_count, output_count;
static output outputs[BENCH_MAX_ARRAYS];

void bench_check(jp_status status) {
    if (status != JP_OK)
        bench_fail("%s: %s", jp_status_name(status), jp_last_error());
}

jp_queue *bench_queue(void) {
    if (!queue) {
        jp_context *context;
        bench_check(jp_context_create(NULL, &context));
        bench_check(jp_queue_create(context, device_stream(), &queue));
    }
    return queue;
}

void problem_open(const bench_options *run_options, int64_t largest_n, bool generate) {
    options = run_options;
    generating = generate;
    arena_bytes = ((size_t)largest_n * BYTES_PER_ITEM) + SPARE_BYTES;
    arena = device_allocate(&arena_bytes);
}

static void *take(const jp_type *type, int64_t count, bool unaligned) {
    const size_t skipped = unaligned ? type->size : 0;
    char *start = arena + arena_used;
    arena_used += (skipped + (size_t)count * type->size + ALIGNMENT) / ALIGNMENT * ALIGNMENT;
    if (arena_used > arena_bytes)
        bench_fail("the arrays need more than the %zu MiB at hand", arena_bytes >> 20);
    return start + skipped;
}

void *problem_scratch(uint64_t bytes) {
    return bytes <= arena_bytes - arena_used ? arena + arena_used : NULL;
}

void *bench_blank_input(bench_data *data, const jp_type *type, int64_t count) {
    if (input_count == BENCH_MAX_ARRAYS)
        bench_fail("more than %d inputs", BENCH_MAX_ARRAYS);
    void *items = take(type, count, options->unaligned);
    data->in[input_count++] = items;
    return items;
}

jp_view bench_generator(const bench_data *data, const jp_type *type, const char *code) {
    static uint64_t seed;
    static jp_binding bindings[3];
    static jp_code generator;
    seed = options->seed * (BENCH_MAX_ARRAYS + 1) + (uint64_t)input_count;
    bindings[0] = JP_SCALAR("seed", JP_U64, &seed);
    bindings[1] = JP_SCALAR("n", JP_I64, &data->n);
    bindings[2] = JP_SCALAR("parameter", JP_I64, &data->parameter);
    generator = (jp_code){code, generator_preamble, bindings, 3};
    return JP_COMPUTED(type, &generator);
}

void *bench_input(bench_data *data, const jp_type *type, int64_t count, const char *code) {
    void *items = bench_blank_input(data, type, count);
    if (generating)
        bench_check(
            jp_transform(bench_queue(), JP_ARGS(transform, .in = bench_generator(data, type, code),
                                                .out = JP_ARRAY(type, items), .n = count)));
    else
        device_fill(items, 0, (size_t)count * type->size);
    return items;
}

void bench_output(bench_data *data, const jp_type *type, int64_t count) {
    if (output_count == BENCH_MAX_ARRAYS)
        bench_fail("more than %d outputs", BENCH_MAX_ARRAYS);
    void *items = take(type, count, options->unaligned_output);
    data->out[output_count] = items;
    outputs[output_count++] = (output){items, take(type, count, false), count, type->size};
}

void bench_unordered_output(bench_data *data, const jp_type *type, int64_t count) {
    bench_output(data, type, count);
    outputs[output_count - 1].unordered = true;
}

void bench_n_to_n(bench_data *data) {
    bench_input(data, data->type, data->n, "noise(i)");
    bench_output(data, data->type, data->n);
}

void bench_n_to_one(bench_data *data) {
    bench_input(data, data->type, data->n, "noise(i)");
    bench_output(data, data->type, 1);
}

bench_data problem_outline(const bench_case *of, int64_t n) {
    return (bench_data){.n = n,
                        .parameter = of->parameter,
                        .count = n,
                        .type = of->type ? jp_builtin_type(of->type) : NULL};
}

bench_data problem_set_up(const bench_case *of, int64_t n) {
    arena_used = 0;
    input_count = output_count = 0;
    bench_data data = problem_outline(of, n);
    of->set_up(&data);
    if (output_count == 0)
        bench_fail("the case has no output to compare");
    device_wait();
    return data;
}

void problem_poison_outputs(void) {
    for (const output *o = outputs; o < outputs + output_count; o++)
        device_fill(o->items, POISON, (size_t)o->count * o->item_bytes);
}

void problem_keep_outputs(void) {
    for (const output *o = outputs; o < outputs + output_count; o++)
        device_copy(o->kept, o->items, (size_t)o->count * o->item_bytes);
}

bool problem_outputs_match(char *message, size_t message_size) {
    for (int k = 0; k < output_count; k++) {
        const output *o = &outputs[k];
        if (o->unordered) {
            if (device_hash_unordered(o->items, o->count, o->item_bytes) ==
                device_hash_unordered(o->kept, o->count, o->item_bytes))
                continue;
            snprintf(message, message_size, "output %d holds other items than expected", k);
            return false;
        }
        const int64_t first = device_first_difference(o->items, o->kept, o->count, o->item_bytes);
        if (first >= 0) {
            snprintf(message, message_size,
                     "output %d differs from what was expected at item %" PRId64 " of %" PRId64, k,
                     first, o->count);
            return false;
        }
    }
    return true;
}
