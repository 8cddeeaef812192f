/* What `jitprim cache build` makes of a small recorded call serves that call at any size. This compares
 * the identities of the kernels in plans, and so compiles nothing. */
#include "recording/line.h"
#include "runtime/primitive.h"
#include "support/test.h"

#include <search.h>

#define MAX_ITEMS (INT64_C(1) << 32)
#define F32 JP_ARRAY(JP_F32, NULL)
#define I32 JP_ARRAY(JP_I32, NULL)
#define I64 JP_ARRAY(JP_I64, NULL)
#define ROWS JP_SEGMENTS(.count = s.outer * s.inner, .length = s.length)
#define COLUMNS JP_SEGMENTS(.count = s.outer * s.inner, .length = s.length, .inner = s.inner)
#define RAGGED JP_SEGMENTS(.count = s.m, .offsets = I64)
#define PITCHED                                                                                    \
    JP_TENSOR(JP_LAYOUT(.rank = 2, .extent = {s.n / 12 + 2, 12}, .strides = {64, 4}), JP_F32, NULL)

typedef struct Sizes {
    int64_t n, m, k;              /* any three counts */
    int64_t outer, length, inner; /* their product is n */
} Sizes;

/* A new primitive needs a line here. */
// clang-format off
#define CALLS(X)                                                                                   \
    X(adjacent_difference, .in = F32, .out = F32, .n = s.n)                                        \
    X(adjacent_difference, .in = F32, .out = F32, .n = s.n, .segments = COLUMNS)                   \
    X(copy_batched, .from = I64, .to = I64, .lengths = I32, .n = s.n)                              \
    X(copy_strided, .in = F32, .out = F32, .rank = 2, .extent = {s.n / 40 + 2, 40},                \
      .in_strides = (const int64_t[]){48, 1})                                                      \
    X(extrema, .in = F32, .max_index = I32, .n = s.n)                                              \
    X(extrema, .in = F32, .max_index = I64, .n = s.n, .segments = COLUMNS)                         \
    X(find, .in = F32, .index = I64, .n = s.n, .where = JP_CODE("x > 0"))                          \
    X(for_each, .body = JP_CODE("y[i] = 0", JP_TABLE("y", JP_F32, NULL)), .n = s.n)                \
    X(group_by, .keys = I32, .keys_out = I32, .values = F32, .values_out = F32, .n = s.n,          \
      .op = JP_SUM, .count = I64)                                                                  \
    X(histogram, .in = I32, .out = JP_ARRAY(JP_U32, NULL), .n = s.n, .bins = s.k)                  \
    X(join, .left = I32, .n_left = s.n, .right = I32, .n_right = s.m, .capacity = s.k,             \
      .left_indices = I64, .right_indices = I64, .count = I64)                                     \
    X(launch, .entry = "f", .source = "", JP_DEFINITIONS(JP_USING("T", JP_TYPE(Affine))))          \
    X(merge, .keys_a = F32, .keys_b = F32, .keys_out = F32, .n_a = s.n, .n_b = s.m)                \
    X(nth, .keys = F32, .keys_out = F32, .n = s.n, .ranks = I64, .rank_count = 1 + s.m % 20,       \
      .k = 1 + s.k % 999 % s.n)                                                                \
    X(nth, .keys = F32, .indices = I64, .n = s.n, .ranks = I64, .rank_count = 2, .segments = ROWS) \
    X(partition, .in = F32, .out = F32, .n = s.n, .first = JP_CODE("x > 0"))                       \
    X(reduce, .in = F32, .out = F32, .n = s.n, .op = JP_SUM)                                       \
    X(reduce, .in = PITCHED, .out = F32, .n = s.n, .op = JP_MAX)                                   \
    X(reduce, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .segments = ROWS)                     \
    X(reduce, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .segments = COLUMNS)                  \
    X(reduce, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .segments = RAGGED)                   \
    X(reduce_by_index, .indices = I32, .values = F32, .out = F32, .n = s.n, .bins = s.m,           \
      .op = JP_SUM)                                                                                \
    X(reduce_by_key, .keys = I32, .values = F32, .values_out = F32, .n = s.n, .op = JP_SUM)        \
    X(run_length_decode, .lengths = I32, .n = s.n, .capacity = s.m, .indices = I64)                \
    X(run_length_encode, .keys = I32, .lengths = I64, .n = s.n, .count = I64)                      \
    X(scan, .in = F32, .out = F32, .n = s.n, .op = JP_SUM)                                         \
    X(scan, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .reverse = 1)                           \
    X(scan, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .segments = ROWS)                       \
    X(scan, .in = F32, .out = F32, .n = s.n, .op = JP_SUM, .segments = COLUMNS)                    \
    X(search, .keys = F32, .queries = F32, .indices = I64, .n = s.n, .query_count = s.m)           \
    X(select, .in = F32, .out = F32, .n = s.n, .keep = JP_CODE("x > 0"), .count = I64)             \
    X(set_operation, .keys_a = F32, .keys_b = F32, .keys_out = F32, .n_a = s.n, .n_b = s.m,        \
      .count = I64, .operation = JP_SET_UNION)                                                     \
    X(sort, .keys = F32, .indices = I64, .n = s.n)                                                 \
    X(sort, .keys = JP_ARRAY(JP_TYPE(Affine), NULL), .indices = I32, .n = s.n,                     \
      .less = JP_CODE("a.m < b.m"))                                                                \
    X(sort, .keys = F32, .keys_out = F32, .n = s.n, .segments = ROWS)                              \
    X(sort, .keys = F32, .indices = I64, .n = s.n, .segments = COLUMNS)                            \
    X(sort, .keys = F32, .keys_out = F32, .n = s.n, .segments = RAGGED)                            \
    X(spmv, .values = F32, .indices = I32, .n = s.n, .segments = RAGGED, .x = F32,                 \
      .columns = s.k, .out = F32)                                                                  \
    X(top_k, .keys = F32, .keys_out = F32, .indices = I64, .n = s.n, .k = s.k)                     \
    X(top_k, .keys = F32, .keys_out = F32, .n = s.n, .k = 1 + s.k % 9999, .segments = ROWS)        \
    X(top_k, .keys = F32, .keys_out = F32, .n = s.n, .k = 1 + s.k % 9999, .segments = RAGGED)      \
    X(transform, .in = F32, .out = I64, .n = s.n)                                                  \
    X(unique, .keys = I32, .keys_out = I32, .n = s.n, .count = I64)
// clang-format on

typedef void Visit(const void *args, void *state);

/* Gives false past the last call. */
static bool with_call(int64_t number, Sizes s, Visit *visit, void *state) {
#define VISIT(name, ...)                                                                           \
    if (number-- == 0)                                                                             \
        visit(JP_ARGS(name, __VA_ARGS__), state);
    CALLS(VISIT)
    return number < 0;
}

typedef struct Built {
    jpi_plan *plan;
    char *line;
    void *identities; /* a tree of the low words, as pointers */
    int accepted;
} Built;

static int compare_words(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *word_of(const jpi_step *step) {
    return step->kind == JPI_STEP_ZERO ? NULL : (void *)(uintptr_t)jpi_identity_of(step).low;
}

static jp_status make_plan(jpi_plan *plan, const void *args) {
    return jpi_make_plan(plan, jpi_find_primitive(jpi_kind_of(args)), args);
}

static void record_and_build(const void *args, void *state) {
    Built *built = state;
    jpi_plan *plan = built->plan;
    OK(jpi_write_line(JP_OPTIONS(.fast_math = 0), args, &built->line));
    at_scope_end(free, built->line);
    describe_case("%s", built->line);
    jpi_recorded_call call;
    OK(jpi_read_line(built->line, &call));
    *plan->sweep = (jpi_sweep){.max_items = MAX_ITEMS};
    do {
        jp_status status = make_plan(plan, call.args);
        if (!plan->sweep->is_lowered)
            OK(status);
        for (uint32_t k = 0; status == JP_OK && k < plan->step_count; k++)
            tsearch(word_of(&plan->steps[k]), &built->identities, compare_words);
    } while (jpi_sweep_next(plan->sweep));
    jpi_free_recorded_call(&call);
}

static void expect_built(const void *args, void *state) {
    Built *built = state;
    jpi_plan *plan = built->plan;
    *plan->sweep = (jpi_sweep){.max_items = 0};
    if (make_plan(plan, args) != JP_OK)
        return;
    built->accepted++;
    for (const jpi_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (!tfind(word_of(step), &built->identities, compare_words)) {
            char *line;
            OK(jpi_write_line(JP_OPTIONS(.fast_math = 0), args, &line));
            FAIL("%s is not built for %s, on %d multiprocessors", step->declaration->name, line,
                 plan->context->device->multiprocessors);
        }
}

/* Each order of magnitude is as likely, and a third are at or next to a power of two. */
static int64_t random_count(int64_t most) {
    int64_t power = INT64_C(1) << random_between(1, 1 + jpi_floor_log2(most));
    return jpi_min(most, random_between(0, 2) ? random_between(power / 2, power)
                                              : power + random_between(-1, 1));
}

static Sizes random_sizes(void) {
    Sizes s = {.m = random_count(MAX_ITEMS), .k = random_count(MAX_ITEMS)};
    int64_t n = random_count(MAX_ITEMS);
    s.length = random_count(n);
    s.inner = random_count(n / s.length);
    s.outer = n / s.length / s.inner;
    s.n = s.outer * s.length * s.inner;
    return s;
}

static void keep(void *word) {
    (void)word;
}

TEST(a_small_call_is_built_for_every_size, NO_QUEUE) {
    static const int multiprocessors[] = {20, 84, 108, 132, 148};
    jp_context *context =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"))
            .context;
    jpi_sweep sweep;
    jpi_plan *plan = jpi_plan_create(context);
    at_scope_end(free, plan);
    plan->sweep = &sweep;
    int *usual = &context->device->multiprocessors, when_building = *usual;
    for (int64_t number = 0;; number++) {
        Built built = {plan};
        *usual = when_building;
        if (!with_call(number, (Sizes){105, 6, 4, 3, 7, 5}, record_and_build, &built))
            break;
        for (int k = 0; k < 2000; k++) {
            *usual = multiprocessors[k % LENGTH(multiprocessors)];
            with_call(number, random_sizes(), expect_built, &built);
        }
        assert_true(built.accepted > 1000);
        tdestroy(built.identities, keep);
    }
}

static void note_kind(const void *args, void *kinds) {
    *(uint64_t *)kinds |= UINT64_C(1) << jpi_kind_of(args);
}

TEST(every_primitive_can_be_recorded_and_is_among_the_calls, NO_QUEUE) {
    uint64_t called = 0, described = 0;
    for (int64_t number = 0; with_call(number, random_sizes(), note_kind, &called);)
        number++;
    for (const jpi_call_schema *call = jpi_call_schemas; call->name; call++)
        described |= UINT64_C(1) << call->kind;
    for (int kind = 0; kind < 64; kind++)
        if (jpi_find_primitive((uint64_t)kind) && !((called & described) >> kind & 1))
            FAIL("%s is not in CALLS, or its header is not in jitprim.h",
                 jpi_find_primitive((uint64_t)kind)->name);
}
