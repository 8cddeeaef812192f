#include "test.h"

#define LASTING_ARGS(name, ...)                                                                    \
    memcpy(blank_host(JP_U8, sizeof(jp_##name##_args)),                                            \
           JP_ARGS(name, .in = io->in, .n = io->n, .n_device = io->n_device, __VA_ARGS__),         \
           sizeof(jp_##name##_args))

/* Defines NAME_args and NAME_run. */
#define ADAPT(name, ...)                                                                           \
    static void *name##_args(const Io *io) {                                                       \
        return LASTING_ARGS(name, __VA_ARGS__);                                                    \
    }                                                                                              \
    static jp_status name##_run(jp_queue *queue, const void *args) {                               \
        return jp_##name(queue, args);                                                             \
    }

ADAPT(transform, .out = io->out)
ADAPT(adjacent_difference, .out = io->out)
ADAPT(reduce, .out = io->out, .op = JP_SUM)
ADAPT(extrema, .max = io->out)
ADAPT(scan, .out = io->out, .op = JP_SUM)

static const uint32_t *copied(const uint32_t *items, int64_t n) {
    return host_copy(JP_U32, items, n);
}

static const uint32_t *differences(const uint32_t *items, int64_t n) {
    uint32_t *result = host_copy(JP_U32, items, n);
    for (int64_t i = 1; i < n; i++)
        result[i] -= items[i - 1];
    return result;
}

static const uint32_t *running_sums(const uint32_t *items, int64_t n) {
    uint32_t *result = host_copy(JP_U32, items, n);
    for (int64_t i = 1; i < n; i++)
        result[i] += result[i - 1];
    return result;
}

static const uint32_t *sum(const uint32_t *items, int64_t n) {
    uint32_t result = 0;
    for (int64_t i = 0; i < n; i++)
        result += items[i];
    return host_copy(JP_U32, &result, 1);
}

static const uint32_t *greatest(const uint32_t *items, int64_t n) {
    uint32_t result = 0;
    for (int64_t i = 0; i < n; i++)
        result = items[i] > result ? items[i] : result;
    return host_copy(JP_U32, &result, 1);
}

#define ENTRY(name, out_field, folds, expected)                                                    \
    { #name, out_field, folds, name##_args, name##_run, expected }

const Primitive primitives[] = {
    ENTRY(transform, "out", false, copied),  ENTRY(adjacent_difference, "out", false, differences),
    ENTRY(reduce, "out", true, sum),         ENTRY(extrema, "max", true, greatest),
    ENTRY(scan, "out", false, running_sums), {0},
};

void expect_working(jp_queue *queue) {
    int64_t scope = begin_scope();
    uint32_t *d_in = to_device(JP_U32, (uint32_t[]){1, 2, 3}, 3), *d_sum = blank_device(JP_U32, 1);
    OK(jp_wait(test_queue()));
    OK(jp_reduce(queue, JP_ARGS(reduce, .in = JP_ARRAY(JP_U32, d_in),
                                .out = JP_ARRAY(JP_U32, d_sum), .n = 3, .op = JP_SUM)));
    OK(jp_wait(queue));
    EXPECT_LIST(JP_U32, d_sum, uint32_t, 6);
    end_scope(scope);
}

void expect_on_device(const jp_type *type, const void *device, int64_t n, const char *expression) {
    /* Counting the right items, not the wrong ones, also shows that none was left out. */
    const jp_code *is_right =
        JP_CODE(format_text("x == (%s)", expression), JP_COLUMN("x", type, device));
    int64_t *d_right = blank_device(JP_I64, 1);
    OK(jp_reduce(test_queue(), JP_ARGS(reduce, .in = JP_COMPUTED(JP_I64, is_right),
                                       .out = JP_ARRAY(JP_I64, d_right), .n = n, .op = JP_SUM)));
    EXPECT_LIST(JP_I64, d_right, int64_t, n);
}
