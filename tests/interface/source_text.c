/* Source as people type and save it, and what they are told about their mistakes. */
#include "support/test.h"

#include <pthread.h>

#define BOM "\xEF\xBB\xBF"

static jp_status fold(jp_queue *queue, const jp_code *op, int32_t *d_out) {
    int32_t *d_in = to_device(JP_I32, (int32_t[]){1, 2, 3}, 3);
    return jp_reduce(queue, JP_ARGS(reduce, .in = JP_ARRAY(JP_I32, d_in),
                                    .out = JP_ARRAY(JP_I32, d_out), .n = 3, .op = op));
}

static void expect_sum(jp_queue *queue, const jp_code *op) {
    describe_case("%s", op->text);
    int32_t *d_sum = blank_device(JP_I32, 1);
    OK(fold(queue, op, d_sum));
    EXPECT_LIST(JP_I32, d_sum, int32_t, 6);
}

/* The same call with the same source must also get past NVRTC, where the tests run on the cpu. */
static jp_context *nvrtc_context(void) {
    jp_context *context =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"))
            .context;
    jp_view items = JP_ARRAY(JP_U32, NULL);
    if (jp_prepare(context, JP_ARGS(transform, .in = items, .out = items, .n = 1), NULL) ==
        JP_ERROR_NO_COMPILER) {
        print_message("This test needs NVRTC: %s\n", jp_last_error());
        skip();
    }
    return context;
}

static jp_status prepare_fold(jp_context *context, const jp_code *op) {
    jp_view items = JP_ARRAY(JP_I32, NULL);
    return jp_prepare(context, JP_ARGS(reduce, .in = items, .out = items, .n = 3, .op = op), NULL);
}

#define ADD_FUNCTOR "struct Add { int operator()(int x, int y) const { return x + y; } };"

static const jp_code sums[] = {
    {BOM "a +\r\n\tb;\r\n"},
    {"a + b // the sum"},
    {" return a + b;"},
    {"returned(a, b)", "int returned(int x, int y) { return x + y; }"},
    {"a + b; /* na\xC3\xAFve, \xE2\x88\x91 */ // caf\xE9, in Latin-1; it's \"done\" \\"},
    {" // a body follows\r\n/* here */ {\r\n  int32_t sum = a;\r\n  return sum + b;\r\n}; // end"},
    {"add(a, b)", BOM "#define PLUS(x, y) \\\r\n    ((x) + (y))\r\n"
                      "static inline int add(int x, int y) { return PLUS(x, y); } // no newline"},
    {"add(a, b) + (\"};//\"[1] - ';')", "__device__ int add(int x, int y) { return x + y; }"},
    /* The other forms of an operator. */
    {"int sum = a;\r\nsum += b;\r\nreturn sum;"},
    {"if (a > b) { return b + a; } else { return a + b; }"},
    {BOM "[] __device__ (const auto &x, int y) -> int {\r\n  return x + y; // sum\r\n};"},
    {"add // below", "/* int add; */ template <class V> V add(V x, V y) { return x + y; }"},
    {"Add", ADD_FUNCTOR},
    {"Scaled{1}", "struct Scaled { int by; int operator()(int x, int y) { return x + by * y; } };"},
    {"class Add {\npublic:\n  __host__ __device__ int operator()(int a, int b) { return a + b; "
     "}\n};"},
    {BOM "#define ONE 1\r\nstruct P { int v; };\r\nstatic int same(P p) { return p.v * ONE; }\r\n"
         "static inline __device__ T max(T a, T b)\r\n{\r\n  return same(P{a}) + b;\r\n}\r\n",
     .flags = JP_GENERIC},
    /* These only look like them. */
    {"[&] { return a + b; }()"},
    {"Add{}(a, b)", ADD_FUNCTOR},
    {"a + b * TYPE(a){1}", "#define TYPE(x) decltype(x)"},
    /* Macros with names that kernels use, and one of CUDA's in a dead branch. */
    {"a + b + args", "#define args 0\n#define uniform(x) 1\n#if 0\n#define __global__\n#endif"},
    {"add(a, b)", "int add(int x, int y) { return x + y; }"},
};

TEST(source_in_any_form_gives_the_same_sum, PLAIN) {
    FOR_EACH_ROUND (k, LENGTH(sums))
        expect_sum(q, &sums[k]);
}

TEST(source_in_any_form_passes_nvrtc, NO_QUEUE) {
    jp_context *context = nvrtc_context();
    FOR_EACH_ROUND (k, LENGTH(sums)) {
        describe_case("%s", sums[k].text);
        OK(prepare_fold(context, &sums[k]));
    }
}

TEST(a_function_gets_as_many_parameters_as_it_takes, PLAIN) {
    int32_t *d_out = blank_device(JP_I32, 4), limit = 4;
    const jp_code *square = JP_CODE("int f(long at) { return at * at; }");
    const jp_code *keep = JP_CODE("[=](int x) { return x != limit; }", JP_SCALAR("limit", &limit));
    const jp_code *store =
        JP_CODE("[&](int item, long at) { y[2 - at] = item; }", JP_TABLE("y", d_out));
    OK(jp_select(q, JP_ARGS(select, .in = JP_COMPUTED(JP_I32, square), .keep = keep, .n = 4,
                            .out = JP_COMPUTED(JP_I32, store), .count = JP_ARRAY(d_out + 3))));
    EXPECT_LIST(JP_I32, d_out, int32_t, 9, 1, 0, 3);

    const jp_code *of_segment = JP_CODE("int f(long at, long row) { return 10 * row + at; }");
    OK(jp_reduce(q, JP_ARGS(reduce, .in = JP_COMPUTED(JP_I32, of_segment), .out = JP_ARRAY(d_out),
                            .n = 6, .segments = JP_SEGMENTS(.count = 3, .length = 2),
                            .op = JP_CODE("int f(int x, int y) { return x + y; }"))));
    EXPECT_LIST(JP_I32, d_out, int32_t, 1, 25, 49);
}

TEST(a_binding_hides_a_function_of_the_preamble, PLAIN) {
    int32_t *d_out = blank_device(JP_I32, 1), seven = 7;
    const jp_code *code =
        JP_CODE_WITH("int step(long i) { return i; }", 0, " step", JP_SCALAR("step", &seven));
    OK(jp_transform(
        q, JP_ARGS(transform, .in = JP_COMPUTED(JP_I32, code), .out = JP_ARRAY(d_out), .n = 1)));
    EXPECT_LIST(JP_I32, d_out, int32_t, 7);
}

TEST(a_mistake_in_a_function_is_blamed_on_its_line, PLAIN) {
    static const char *const mistaken[][2] = {
        {"int add(int x, int y)\r\n{\r\n  return x + z;\r\n}", "op:3:14: error: "},
        {"[](int x, int y) {\n  return x + z; }", "op:2:14: error: "},
        {"int add(int *x, int *y) { return *x + *y; }", "op:1:"},
        {"[](int x) { return x; }", "op: the function has 1 parameter, but this code is given 2"},
        {"int add(int x, int y, int z) { return x; }", "has 3 parameters"}};
    FOR_EACH_ROUND (k, LENGTH(mistaken)) {
        describe_case("%s", mistaken[k][0]);
        EXPECT_REFUSED(JP_ERROR_COMPILE, fold(q, JP_CODE(mistaken[k][0]), blank_device(JP_I32, 1)),
                       mistaken[k][1]);
    }
}

/* Each is an expression of type double, in which `i` is at hand. */
static const struct {
    const char *text;
    double value;
} c_idioms[] = {
    {"((Affine){2, 3}).c", 3},
    {"((Affine){.m = 4, .c = 5}).m", 4},
    {"((struct Affine){6, 7}).m", 6},
    {"Affine{(uint8_t)300, 1}.m", 44},
    {"sizeof(size_t) + sizeof(ptrdiff_t) + sizeof(uint16_t)", 18},
    {"fmaxf(-INFINITY, 1.5f) + fmin(2.0, NAN) + fabs(-1.0)", 4.5},
    {"sqrt(i * 0 + 9) + pow(2.0f, 3.0) + pow(2, 2) + fmod(7, 4.0f) + fmax(1.0f, 2)", 20},
    {"min(i + 9, 3) + max(1.5f, 1) + max((uint8_t)200, (int8_t)-1)", 204.5},
    {"max(jp_bf16(-2), 0) + min(3, jp_f16(1.5f)) + max(jp_f16(4), jp_bf16(i * 0))", 5.5},
    {"max(jp_bf16(2), jp_bf16(3)) + min(jp_f16(NAN), 0.25) + max(jp_f16(1), i * 0)", 4.25},
    {"pow(jp_f16(3), 2) + fmax(jp_bf16(-1), 0.5) + fmod(7, jp_bf16(4)) + copysign(2, jp_f16(-1))",
     10.5},
    {"sqrt(jp_f16(4)) + abs(jp_bf16(-1.5f)) + fabs(jp_f16(-1)) + isnan(jp_bf16(NAN))", 5.5},
    {"sqrt(16.0) + floorf(2.5f) + abs(-3) + min(1, 2) + max(1, 2)", 12},
    {"isnan(NAN) && isinf(INFINITY) && NULL == (void *)0", 1},
    {"(double)INT32_MAX + UINT8_MAX + INT16_MIN", 2147483647.0 + 255 - 32768},
    {"(FLT_MAX > 1e38) + (DBL_EPSILON < 1e-15) + (INT64_MAX > UINT32_MAX)", 3},
    {"__popc(255u) + __clz(1)", 39},
    {"twice(4) + primes[i % 1 + 2]", 13},
};

static jp_transform_args idioms_call(double *d_out, jp_code *code, jp_binding *step) {
    static const Affine unused_step;
    const char *text = "{ switch (i) {";
    for (int k = 0; k < LENGTH(c_idioms); k++)
        text = format_text("%s\ncase %d: return %s;", text, k, c_idioms[k].text);
    *step = JP_SCALAR("step", JP_TYPE(Affine), &unused_step);
    *code = (jp_code){format_text("%s\n} return -1; }", text),
                      "typedef int32_t whole;\n"
                      "static const whole primes[] = {2, 3, 5};\n"
                      "whole twice(whole x) { return 2 * x; }",
                      step, 1};
    return *JP_ARGS(transform, .in = JP_COMPUTED(JP_F64, code), .out = JP_ARRAY(JP_F64, d_out),
                    .n = LENGTH(c_idioms));
}

TEST(the_idioms_of_c_need_no_include, PLAIN) {
    double *d_out = blank_device(JP_F64, LENGTH(c_idioms));
    jp_code code;
    jp_binding step;
    jp_transform_args args = idioms_call(d_out, &code, &step);
    OK(jp_transform(q, &args));
    FOR_EACH_ROUND (k, LENGTH(c_idioms)) {
        describe_case("%s", c_idioms[k].text);
        EXPECT_ITEMS(JP_F64, d_out + k, &c_idioms[k].value, 1);
    }
    OK(jp_prepare(nvrtc_context(), &args, NULL));
}

/* In C the fields of a compound literal convert as in an assignment; in C++ they may not narrow. */
TEST(a_compound_literal_may_narrow, PLAIN) {
    const jp_type *type = JP_TYPE(Bytes3);
    Bytes3 *d_in = to_device(type, (Bytes3[]){{{200, 1, 2}}, {{100, 3, 4}}}, 2);
    Bytes3 *d_out = blank_device(type, 1);
    const jp_reduce_args *args =
        JP_ARGS(reduce, .in = JP_ARRAY(type, d_in), .out = JP_ARRAY(type, d_out), .n = 2,
                .op = JP_CODE("(Bytes3){{a.w[0] + b.w[0], a.w[1], b.w[2]}}"));
    OK(jp_reduce(q, args));
    EXPECT_LIST(JP_U8, d_out, uint8_t, 44, 1, 4);
    OK(jp_prepare(nvrtc_context(), args, NULL));
}

JP_STRUCT(Tagged, { _Bool valid; double weight; jp_f16 half; });
JP_STRUCT_USING(Path, (JP_TYPE(Affine), JP_TYPE(Tagged)), { Affine steps[2]; Tagged tag; });

TEST(structs_nest_and_have_padding, PLAIN) {
    Path path = {{{1, 2}, {3, 4}}, {true, 0.25, {0x4000}}};
    Affine step = {5, 6};
    double *d_out = blank_device(JP_F64, 1);
    const jp_code *code = JP_CODE("p.tag.valid + p.tag.weight * p.tag.half + p.steps[1].c * step.m",
                                  JP_COLUMN("p", JP_TYPE(Path), to_device(JP_TYPE(Path), &path, 1)),
                                  JP_SCALAR("step", JP_TYPE(Affine), &step));
    const jp_transform_args *args =
        JP_ARGS(transform, .in = JP_COMPUTED(JP_F64, code), .out = JP_ARRAY(JP_F64, d_out), .n = 1);
    OK(jp_transform(q, args));
    EXPECT_LIST(JP_F64, d_out, double, 21.5);
    OK(jp_prepare(nvrtc_context(), args, NULL));
}

/* Short names that a library might well use for itself. */
TEST(names_of_the_user_do_not_clash_with_the_librarys, PLAIN) {
    jp_type item = {"Item",
                    BOM "typedef struct {\r\n  int32_t value; // r\xC3\xA9sum\xC3\xA9\r\n} Item;",
                    .size = 4, .alignment = 4};
    int32_t one = 1, two = 2, *d_out = blank_device(JP_I32, 3);
    const char *shared = "struct Op {}; struct In {}; enum { T = 1, threads = 1, Acc = 1 };";
    const jp_code *in =
        JP_CODE_WITH(shared, 0, "Item{int32_t(n + i * T)}", JP_SCALAR("n", JP_I32, &one));
    const jp_code *op = JP_CODE_WITH(shared, 0, "Item{a.value + b.value + n * in}",
                                     JP_SCALAR("n", JP_I32, &two), JP_SCALAR("in", JP_I32, &one));
    OK(jp_scan(q, JP_ARGS(scan, .in = JP_COMPUTED(&item, in), .out = JP_ARRAY(&item, d_out), .n = 3,
                          .op = op)));
    EXPECT_LIST(JP_I32, d_out, int32_t, 1, 5, 10);
}

TEST(code_includes_the_headers_of_the_context, PLAIN) {
    char *inner = format_text(BOM "#pragma once\r\nint add(int a, int b) { return a + b; }");
    const jp_header headers[] = {{"maths/add.h", inner}, {"all.h", "#include \"maths/add.h\"\n"}};
    jp_queue *queue =
        OPEN_SESSION(.options = JP_OPTIONS(.headers = headers, .header_count = 2)).queue;
    memset(inner, '?', strlen(inner));
    const jp_code *op =
        JP_CODE_WITH("#include \"all.h\"\n #  include <maths/add.h>", 0, "add(a, b)");
    expect_sum(queue, op);
    EXPECT_REFUSED(JP_ERROR_COMPILE, fold(q, op, blank_device(JP_I32, 1)), "all.h");
}

typedef struct Mistake {
    jp_code code;
    const char *place; /* how the message starts */
    const char *line;
    int column;
} Mistake;

static const Mistake mistakes[] = {
    {{"a + bb"}, "op:1:5: error: ", "a + bb", 5},
    {{BOM "{\r\n  int sum = a + b;\r\n  return summ;\r\n}"},
     "op:3:10: error: ",
     "  return summ;",
     10},
    {{"add(a, b)", "T add(T x, T y) { return z; }", .flags = JP_GENERIC},
     "op.preamble:1:26: error: ",
     "T add(T x, T y) { return z; }",
     26},
    {{"add(a, b)", "\nint add(int x, int y) { return x + z; }"},
     "op.preamble:2:36: error: ",
     "int add(int x, int y) { return x + z; }",
     36},
};

static void expect_caret(const Mistake *mistake, jp_status status) {
    EXPECT_ERROR(JP_ERROR_COMPILE, status, mistake->place);
    const char *message = jp_last_error(), *second_line = strchr(message, '\n');
    const char *user_line = second_line ? strstr(second_line, mistake->line) : NULL;
    if (strncmp(message, mistake->place, strlen(mistake->place)) != 0 || !user_line)
        FAIL("the message does not start with the place and the line:\n%s", message);
    int indent = (int)(user_line - second_line - 1);
    const char *expected =
        format_text("\n%*s%s\n%*s", indent, "", mistake->line, indent + mistake->column, "^");
    if (strncmp(second_line, expected, strlen(expected)) != 0)
        FAIL("the caret is not under column %d:\n%s", mistake->column, message);
}

TEST(a_typo_is_shown_with_a_caret, SANITIZE) {
    FOR_EACH_ROUND (k, LENGTH(mistakes)) {
        expect_caret(&mistakes[k], fold(q, &mistakes[k].code, blank_device(JP_I32, 1)));
        expect_working(q);
    }
}

TEST(nvrtc_shows_a_typo_in_the_same_way_each_time, NO_QUEUE) {
    jp_context *context = nvrtc_context();
    FOR_EACH_ROUND (k, 2 * LENGTH(mistakes))
        expect_caret(&mistakes[k / 2], prepare_fold(context, &mistakes[k / 2].code));
}

TEST(a_typo_names_the_field_that_holds_it, PLAIN) {
    int32_t *d_items = zeroed_device(JP_I32, 1);
    jp_view items = JP_ARRAY(JP_I32, d_items), typo = JP_COMPUTED(JP_I32, JP_CODE("oops"));
    EXPECT_REFUSED(JP_ERROR_COMPILE,
                   jp_transform(q, JP_ARGS(transform, .in = typo, .out = items, .n = 1)),
                   "in:1:1: error: ", "oops");
    EXPECT_REFUSED(JP_ERROR_COMPILE,
                   jp_transform(q, JP_ARGS(transform, .in = items, .out = typo, .n = 1)),
                   "out:1:1: error: ", "oops");
    jp_type broken = {"Broken", "struct Broken { flaot x; };", .size = 4, .alignment = 4};
    items.type = &broken;
    EXPECT_REFUSED(JP_ERROR_COMPILE,
                   jp_transform(q, JP_ARGS(transform, .in = items, .out = items, .n = 1)),
                   "Broken.source:1:17: error: ", "flaot");
}

TEST(an_input_cannot_write_to_its_table, PLAIN) {
    int32_t *d_table = zeroed_device(JP_I32, 1);
    jp_view in = JP_COMPUTED(JP_I32, JP_CODE("t[0] = 1", JP_TABLE("t", JP_I32, d_table)));
    EXPECT_REFUSED(
        JP_ERROR_COMPILE,
        jp_transform(q, JP_ARGS(transform, .in = in,
                                .out = JP_ARRAY(JP_I32, blank_device(JP_I32, 1)), .n = 1)),
        "in:1", "t[0] = 1");
}

static const char *const unfinished[][2] = {{"{ a + b; }", "return"},
                                            {"{ if (a < b) return b; }", "return"},
                                            {"(a + b", "(a + b"},
                                            {"{ return a + b;", "{ return a + b;"},
                                            {"a + b /* the sum", "/* the sum"}};

TEST(unfinished_code_is_blamed_on_the_operator, PLAIN) {
    FOR_EACH_ROUND (k, LENGTH(unfinished)) {
        describe_case("%s", unfinished[k][0]);
        EXPECT_REFUSED(JP_ERROR_COMPILE,
                       fold(q, JP_CODE(unfinished[k][0]), blank_device(JP_I32, 1)), "op:1",
                       unfinished[k][1]);
    }
}

TEST(nvrtc_blames_unfinished_code_on_the_operator, NO_QUEUE) {
    jp_context *context = nvrtc_context();
    FOR_EACH_ROUND (k, LENGTH(unfinished)) {
        describe_case("%s", unfinished[k][0]);
        EXPECT_ERROR(JP_ERROR_COMPILE, prepare_fold(context, JP_CODE(unfinished[k][0])), "op:1",
                     unfinished[k][1]);
    }
}

static jp_status prepare_item(jp_context *context, const jp_type *type, const char *text) {
    describe_case("%s as %s", text, type->name);
    const jp_code *code = JP_CODE_WITH("enum { ONE = 1 }; struct Flags { int bit : 2; };", 0, text,
                                       JP_TABLE("y", JP_I64, NULL));
    return jp_prepare(context,
                      JP_ARGS(transform, .in = JP_COMPUTED(type, code),
                              .out = JP_STRIDED(type, NULL, 16), .n = 1),
                      NULL);
}

static void expect_only_numbers(jp_context *context) {
    static const char *const addresses[] = {"y", "i + y", "\"text\""};
    const jp_type *const types[] = {JP_I64, JP_BOOL, JP_F16};
    FOR_EACH_ROUND (k, LENGTH(addresses) * LENGTH(types))
        EXPECT_ERROR(JP_ERROR_COMPILE,
                     prepare_item(context, types[k % LENGTH(types)], addresses[k / LENGTH(types)]),
                     "in:1", "y[i]", "column");
    EXPECT_ERROR(JP_ERROR_COMPILE, prepare_item(context, JP_BOOL, "{ return y; }"), "in:1", "y[i]");
    EXPECT_ERROR(JP_ERROR_COMPILE, prepare_item(context, JP_I64, "{ return y; }"), "in:1");
    OK(prepare_item(context, JP_I64, "(intptr_t)y + (&y[i] - y)"));
    OK(prepare_item(context, JP_BOOL, "{ if (i) return {}; if (*y) return 2.5; return y != 0; }"));
    static const char *const numbers[] = {"jp_c128(3, 4)",          "jp_f16(1)",
                                          "Flags{1}.bit",           "ONE",
                                          "*(volatile int64_t *)y", "(void)i, 2"};
    FOR_EACH_ROUND (k, LENGTH(numbers)) {
        OK(prepare_item(context, JP_F32, numbers[k]));
        OK(prepare_item(context, JP_BOOL, format_text("{ return %s; }", numbers[k])));
    }
}

TEST(a_table_is_not_a_result, PLAIN) {
    expect_only_numbers(test_context());
}

TEST(nor_is_it_for_nvrtc, NO_QUEUE) {
    expect_only_numbers(nvrtc_context());
}

TEST(each_generic_code_has_its_own_t, PLAIN) {
    const char *shared = "int bytes() { return sizeof(T); }";
    int64_t *d_out = blank_device(JP_I64, 1);
    const jp_code *in = JP_CODE_WITH(shared, JP_GENERIC, "10 * bytes() + sizeof(T)");
    const jp_code *op = JP_CODE_WITH(shared, JP_GENERIC, "100 * x + 10 * bytes() + sizeof(T)");
    const jp_code *out =
        JP_CODE_WITH(shared, JP_GENERIC, "y[i] = 100 * v + 10 * bytes() + sizeof(T)",
                     JP_TABLE("y", JP_I64, d_out));
    const jp_transform_args *args = JP_ARGS(transform, .in = JP_COMPUTED(JP_I16, in),
                                            .out = JP_COMPUTED(JP_I32, out), .n = 1, .op = op);
    OK(jp_transform(q, args));
    EXPECT_LIST(JP_I64, d_out, int64_t, 222244);
    OK(jp_prepare(nvrtc_context(), args, NULL));
}

/* `before` and `after`, each `depth` times, around `core`. */
static const char *nested(const char *before, const char *core, const char *after, int depth) {
    char *text = blank_host(JP_U8, (int64_t)(strlen(before) + strlen(after)) * depth + 64);
    char *end = text;
    for (int k = 0; k < depth; k++)
        end = stpcpy(end, before);
    end = stpcpy(end, core);
    for (int k = 0; k < depth; k++)
        end = stpcpy(end, after);
    return text;
}

static const char *const nestings[][2] = {{"(", ")"},     {"{", "}"},      {"t[", "]"},
                                          {"!", ""},      {"(int)", ""},   {"a = ", ""},
                                          {"a?a,b:", ""}, {"A<int,", ">"}, {"if(a)b;else ", ""},
                                          {"!\n#\n", ""}};

TEST(text_that_nests_too_deep_is_refused_wherever_it_stands, NO_QUEUE) {
    FOR_EACH_ROUND (k, LENGTH(nestings)) {
        describe_case("%s", nestings[k][0]);
        const char *deep = nested(nestings[k][0], "a", nestings[k][1], 70000);
        const char *limit = k < 3 ? "limit of 256" : "limit of 65536";
        const jp_header header = {"deep.h", deep};
        jp_context *context =
            OPEN_SESSION(.options =
                             JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90",
                                        .headers = &header, .header_count = 1))
                .context;
        EXPECT_ERROR(JP_ERROR_LIMIT, prepare_fold(context, JP_CODE(deep)), "op:", limit);
        EXPECT_ERROR(JP_ERROR_LIMIT, prepare_fold(context, JP_CODE_WITH(deep, 0, "a")),
                     "op.preamble:", limit);
        EXPECT_ERROR(JP_ERROR_LIMIT,
                     prepare_fold(context, JP_CODE_WITH("#include <deep.h>", 0, "a")),
                     "deep.h:", limit);
        const jp_type type = {"Deep", deep, .size = 4, .alignment = 4};
        EXPECT_ERROR(JP_ERROR_LIMIT, prepare_item(context, &type, "{}"), "Deep.source:", limit);
        const jp_launch_args *own =
            JP_ARGS(launch, .source = deep, .entry = "a", .grid = {1}, .block = {1});
        EXPECT_ERROR(JP_ERROR_LIMIT, jp_prepare(context, own, NULL), "source:", limit);
    }
}

typedef struct Attempt {
    jp_context *context;
    const jp_code *op;
    jp_status status;
} Attempt;

static void *attempt_fold(void *argument) {
    Attempt *attempt = argument;
    attempt->status = prepare_fold(attempt->context, attempt->op);
    return NULL;
}

TEST(text_within_the_limits_compiles_on_a_thread_with_a_small_stack, NO_QUEUE) {
    const jp_code ops[] = {
        {nested("(", "a", ")", 256)},
        {nested("~", "a", "", 65000)},
        {"t[a & 1]", format_text("const int t[] = {%s};", nested("-1,", "", "", 70000))}};
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 256 << 10);
    FOR_EACH_ROUND (k, LENGTH(ops)) {
        Attempt attempt = {.context = nvrtc_context(), .op = &ops[k]};
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, &small_stack, attempt_fold, &attempt), 0);
        pthread_join(thread, NULL);
        OK(attempt.status);
    }
    pthread_attr_destroy(&small_stack);
}
