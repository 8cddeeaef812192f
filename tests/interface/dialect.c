/* The functions that docs/dialect.md lists, on the back end in use and through NVRTC. */
#include "support/test.h"

#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

/* An expression, in which `zero` is a 0 that the compiler cannot see. */
typedef struct Fact {
    const char *text;
    double value;
} Fact;

/* The host's C compiler gives the value. */
#define AS_IN_C(...)                                                                               \
    { #__VA_ARGS__, (double)(__VA_ARGS__) }

static void expect_facts(const char *preamble, const Fact *facts, int64_t count, double tolerance) {
    const char *text = "switch (i) {";
    for (int k = 0; k < count; k++)
        text = format_text("%s\ncase %d: return %s;", text, k, facts[k].text);
    int32_t zero = 0;
    double *d_out = blank_device(JP_F64, count);
    const jp_code *code =
        JP_CODE_WITH(preamble, 0, format_text("%s\n} return -1;", text), JP_SCALAR("zero", &zero));
    const jp_transform_args *args = JP_ARGS(transform, .in = JP_COMPUTED(JP_F64, code),
                                            .out = JP_STRIDED(d_out, 8), .n = count);
    OK(jp_transform(test_queue(), args));
    const double *out = to_host(JP_F64, d_out, count);
    for (int k = 0; k < count; k++)
        if (out[k] != facts[k].value && !(fabs(out[k] / facts[k].value - 1) <= tolerance))
            FAIL("%s is %.17g, not %.17g", facts[k].text, out[k], facts[k].value);

    Session nvrtc =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"));
    jp_status status = jp_prepare(nvrtc.context, args, NULL);
    if (status == JP_ERROR_NO_COMPILER)
        skip();
    OK(status);
}

#define EXPECT_FACTS(preamble, tolerance, ...)                                                     \
    do {                                                                                           \
        const int zero __attribute__((unused)) = 0;                                                \
        const Fact facts[] = {__VA_ARGS__};                                                        \
        expect_facts(preamble, facts, LENGTH(facts), tolerance);                                   \
    } while (0)

/* Of an integer, a double and a float. */
#define OF(name, whole) AS_IN_C(name(whole)), AS_IN_C(name(whole * 1.0)), AS_IN_C(name##f(whole))
#define OF_TWO(name) AS_IN_C(name(7, 2)), AS_IN_C(name(7.5f, 2.0)), AS_IN_C(name##f(7.5f, 2))

// NOLINTBEGIN(performance-type-promotion-in-math-fn,bugprone-macro-parentheses)
TEST(the_mathematics_of_c_takes_any_number, PLAIN) {
    EXPECT_FACTS(NULL, 1e-6, OF(sqrt, 2), OF(cbrt, 2), {"fabs(-2) + fabsf(-1)", 3}, OF(floor, 2),
                 OF(ceil, 2), OF(trunc, 2), OF(round, 2), OF(rint, 2), OF(nearbyint, 2),
                 OF(lrint, 2), OF(llrint, 2), OF(lround, 2), OF(llround, 2), OF(exp, 2),
                 OF(exp2, 3), OF(exp10, 2), OF(expm1, 2), OF(log, 2), OF(log2, 3), OF(log10, 2),
                 OF(log1p, 2), OF(logb, 9), OF(ilogb, 9), OF(erf, 1), OF(erfc, 1), OF(lgamma, 4),
                 OF(tgamma, 4), OF(sin, 2), OF(cos, 2), OF(tan, 1), OF(asin, 1), OF(acos, -1),
                 OF(atan, 2), OF(sinh, 2), OF(cosh, 2), OF(tanh, 2), OF(asinh, 2), OF(acosh, 2),
                 OF(atanh, 0), OF_TWO(pow), OF_TWO(atan2), OF_TWO(hypot), OF_TWO(fdim),
                 OF_TWO(fmod), OF_TWO(remainder), OF_TWO(fmin), OF_TWO(fmax), OF_TWO(copysign),
                 OF_TWO(nextafter), AS_IN_C(ldexp(3, 2)), AS_IN_C(scalbn(3, 2)),
                 AS_IN_C(fma(2, 3.5f, 1)), AS_IN_C(fmaf(2, 3, 1)),
                 AS_IN_C(abs(-2) + labs(-3) + llabs(-4)), AS_IN_C(j0(1.0) + j1(1.0) + jn(2, 1.0)),
                 AS_IN_C(y0(2.0) + y1(3.0) + yn(2, 4.0)), {"sizeof fma(1.f, jp_f16(2), 3.f)", 4},
                 {"[] { int e; double m = frexp(12, &e); return m + e; }()", 4.75},
                 {"[] { double whole, part = modf(2.25, &whole); return whole * part; }()", 0.5},
                 {"[] { double s, c; sincos(1.0, &s, &c); return s / c; }()", tan(1)},
                 {"isnan(1) + isinf(1) + isfinite(1) + 2 * signbit(-1)", 3});
}
// NOLINTEND(performance-type-promotion-in-math-fn,bugprone-macro-parentheses)

TEST(cudas_special_functions_are_there, PLAIN) {
    EXPECT_FACTS(
        NULL, 1e-13, {"erfinv(erf(0.25))", 0.25}, {"erfinv(erf(-1.5))", -1.5}, {"erfinv(0.0)", 0},
        {"erfinv(1e-300)", 1e-300 * sqrt(M_PI) / 2}, {"erfinv(-1.0)", -INFINITY},
        {"isnan(erfinv(1.5)) && isnan(erfcinv(-0.5)) && isnan(erfcinv(2.5))", 1},
        {"erfcinv(erfc(20.0))", 20}, {"erfcinv(erfc(-0.5))", -0.5}, {"erfcinv(2.0)", -INFINITY},
        {"normcdfinv(normcdf(-3.0))", -3}, {"erfcx(2.0)", exp(4) * erfc(2)},
        {"erfcx(26.0)", (double)(expl(676) * erfcl(26))}, {"erfcx(-30.0)", INFINITY},
        {"cyl_bessel_i0(1.0)", 1.2660658777520083}, {"cyl_bessel_i1(-1.0)", -0.5651591039924850},
        {"norm3d(1, 2, 2) + norm4d(1, 1, 1, 1) + rnorm4d(2, 2, 2, 2) + rhypot(3, 4)", 5.45},
        {"rsqrt(4) + rcbrt(8.0) + sinpi(0.5) + cospi(1.0) + rnorm3d(0, 0, 2)", 1.5},
        {"roundf(1e4f * erfinvf(0.5f))", 4769}, {"roundf(1e4f * normcdfinvf(0.975f))", 19600},
        {"roundf(1e3f * (__expf(1) + __logf(2) + __sinf(1) + __powf(2, 3) + __fdividef(1, 4)))",
         12503},
        {"__saturatef(1.5f) + __saturatef(-1)", 1});
}

/* The three roundings of a result that lies between two neighbouring negative numbers. */
#define ROUNDS(name, arguments, lower, upper)                                                      \
    {#name "_rd" #arguments, lower}, {#name "_ru" #arguments, upper}, {                            \
#name "_rz" #arguments, upper                                                              \
    }

TEST(intrinsics_round_as_they_are_named, PLAIN) {
    EXPECT_FACTS(NULL, 0, ROUNDS(__fadd, (zero - 1, -0x1p-30f), -1 - 0x1p-23, -1),
                 ROUNDS(__fsub, (zero - 1, 0x1p-30f), -1 - 0x1p-23, -1),
                 ROUNDS(__fmul, (zero - 4097, 4097), -16785410, -16785408),
                 ROUNDS(__fdiv, (zero - 1, 3), -0x1.555556p-2, -0x1.555554p-2),
                 ROUNDS(__frcp, (zero - 3), -0x1.555556p-2, -0x1.555554p-2),
                 ROUNDS(__fmaf, (zero - 1, 1, -0x1p-30f), -1 - 0x1p-23, -1),
                 ROUNDS(__dadd, (zero - 1, -0x1p-60), -1 - 0x1p-52, -1),
                 ROUNDS(__ddiv, (zero - 1, 3), -0x1.5555555555556p-2, -0x1.5555555555555p-2),
                 ROUNDS(__fma, (zero - 1, 1, -0x1p-60), -1 - 0x1p-52, -1),
                 ROUNDS(__double2float, (zero - 1 - 0x1p-30), -1 - 0x1p-23, -1),
                 ROUNDS(__int2float, (zero - 16777217), -16777218, -16777216),
                 ROUNDS(__ll2double, (zero - 1 - (1L << 53)), -2 - 0x1p53, -0x1p53),
                 ROUNDS(__float2int, (zero - 2.5f), -3, -2),
                 {"__fsqrt_ru(zero + 2) - __fsqrt_rd(zero + 2)", 0x1p-23},
                 {"__dsqrt_ru(zero + 2) - __dsqrt_rz(zero + 2)", 0x1p-52},
                 {"__ull2float_rd(zero - 1ul)", 0x1.fffffep63},
                 {"__uint2float_ru(zero + 16777217)", 16777218},
                 {"__fadd_ru(zero + 1, 0x1p-30f) + 0x1p-30f * (zero + 1)", 1 + 0x1p-23},
                 {"__fadd_rn(zero + 1, 0x1p-30f) + __float2int_rn(zero + 2.5f)", 3});
    assert_int_equal(fegetround(), FE_TONEAREST);
}

TEST(the_bit_functions_of_gcc_and_cuda_are_there, PLAIN) {
    EXPECT_FACTS(
        "template <class T> double both(bool overflows, const T &low) { return overflows + 2.0 * "
        "low; }\n"
        "#define CHECKED(how, T, a, b) [&] { T low; return both(how(a, b, &low), low); }()",
        0, AS_IN_C(__builtin_popcount(zero - 2)), AS_IN_C(__builtin_popcountl(zero - 2)),
        AS_IN_C(__builtin_popcountll(zero + 7)), AS_IN_C(__builtin_parity(zero + 7)),
        AS_IN_C(__builtin_parityll(zero - 1)), AS_IN_C(__builtin_clz(zero + 9)),
        AS_IN_C(__builtin_clzll(zero + 9)), AS_IN_C(__builtin_ctz(zero + 24)),
        AS_IN_C(__builtin_ctzll(zero + (1L << 40))), AS_IN_C(__builtin_ffs(zero + 24)),
        AS_IN_C(__builtin_ffsll(zero)), AS_IN_C(__builtin_bswap16(zero + 0x1234)),
        AS_IN_C(__builtin_bswap32(zero + 0x12345678)),
        AS_IN_C(__builtin_bswap64(zero + 0x0123456789AB0000)),
        AS_IN_C(__builtin_expect(zero + 3, 0)),
        {"CHECKED(__builtin_add_overflow, int8_t, zero + 100, 28)", 1 - 256},
        {"CHECKED(__builtin_sub_overflow, unsigned, zero + 5, 3)", 4},
        {"CHECKED(__builtin_mul_overflow, uint64_t, zero - 1ul, ~0ul)", 3},
        {"CHECKED(__builtin_mul_overflow, long, zero - 3, 5u)", -30},
        {"__popc(zero + 7) + __popcll(zero - 1) + __clz(zero) + __clzll(1) + __ffs(8)", 166},
        {"__brev(zero + 1) + __byte_perm(0x11, 0x22, 0x1114) + __funnelshift_l(1u << 31, 0, 1)",
         0x80000023},
        {"__umulhi(1u << 31, 6) + __mulhi(zero, 1) + __umul64hi(1ul << 63, 4) + __mul24(2, 3)", 11},
        {"__sad(2, 5, 1) + __hadd(3, 6) + __dp4a(0x0102, 0x0304, zero) + __vadd4(0xFF, 2)", 20},
        {"__float_as_uint(__int_as_float(zero + 77)) + __double2hiint(1)", 0x3FF00000 + 77});
}

typedef struct Person {
    char name[6];
    double weights[3];
} Person;

TEST(strings_and_memory_need_no_include, PLAIN) {
    EXPECT_FACTS(
        "struct Person { char name[6]; double weights[3]; };\n"
        "static_assert(offsetof(Person, weights) == 8);\n"
        "long at(const void *found, const char *text) { return found ? (const char *)found - text "
        ": -1; }\n"
        "#define FIND(how, ...) [] { const char *text = \"banana\"; return at(how(text, "
        "__VA_ARGS__), text); }()",
        0, AS_IN_C(offsetof(Person, weights[2])), AS_IN_C(strlen(&"four"[zero])),
        AS_IN_C(strnlen("four", 2)), AS_IN_C(memcmp("a\xFF", "ab", 2) > 0),
        AS_IN_C(memcmp("a\0b", "a\0c", 3) < 0), AS_IN_C(memcmp("ab", "ac", 1)),
        AS_IN_C(strcmp("ab", "abc") < 0), AS_IN_C(strcmp("\xE9", "e") > 0),
        AS_IN_C(strncmp("abd", "abc", 2)), {"FIND(strchr, 'n')", 2}, {"FIND(strchr, 0)", 6},
        {"FIND(strrchr, 'n')", 4}, {"FIND(strrchr, 'x')", -1}, {"FIND(memchr, 'n', 2)", -1},
        {"FIND(strstr, \"nan\")", 2}, {"FIND(strstr, \"nab\")", -1}, {"FIND(strstr, \"\")", 0},
        {"[] { char s[] = \"abcde\"; memmove(s + 1, s, 3); return strcmp(s, \"aabce\"); }()", 0},
        {"[] { char s[] = \"abcde\"; memmove(s, s + 1, 3); return strcmp(s, \"bcdde\"); }()", 0},
        {"[] { char s[] = \"abcde\"; strncpy(s, \"x\", 3); return memcmp(s, \"x\\0\\0de\", 6); }()",
         0},
        {"[] { char s[] = \"abcde\"; memset(strcpy(s, \"xy\"), 'z', 1); return strcmp(s, \"zy\"); "
         "}()",
         0});
}

TEST(a_function_of_the_users_own_comes_first, PLAIN) {
    EXPECT_FACTS("size_t strlen(const char *) { return 99; }\n"
                 "bool isspace(char c) { return c == '_'; }\n"
                 "constexpr double M_PI_4 = 3;\n"
                 "int64_t atomicAdd(int64_t *, int64_t) { return 7; }",
                 0, {"strlen(\"a\")", 99}, {"isspace(uint8_t('_'))", 1}, {"M_PI_4", 3},
                 {"atomicAdd((int64_t *)0, 1)", 7});
}

TEST(the_headers_of_c_can_be_included, PLAIN) {
    EXPECT_FACTS(
        "#include <assert.h>\n#include <ctype.h>\n#include <float.h>\n#include <inttypes.h>\n"
        "#include <limits.h>\n#include \"math.h\"\n#include <stdbool.h>\n#include <stddef.h>\n"
        "#include <stdint.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
        "#include <cmath>\n#include <cstdint>\n#include <cuda_runtime.h>\n"
        "int count(int (*test)(int)) { int n = 0; for (int c = -1; c < 256; c++) n += !!test(c); "
        "return n; }",
        0, AS_IN_C(M_PI_4 + M_2_SQRTPI), AS_IN_C(M_LOG10E + M_1_PI * M_2_PI),
        AS_IN_C(CHAR_MIN + SCHAR_MAX), AS_IN_C(FLT_MANT_DIG * DBL_MAX_EXP + FLT_MIN_EXP),
        AS_IN_C(FLT_TRUE_MIN), AS_IN_C(DBL_TRUE_MIN),
        AS_IN_C(sizeof(int_fast16_t) + sizeof(uint_least16_t) + sizeof(intmax_t)),
        AS_IN_C(sizeof PRId64), AS_IN_C(fpclassify(1e-40f) == FP_SUBNORMAL),
        AS_IN_C(!!isnormal(1e-40)), AS_IN_C(tolower('Q') + toupper('z') + toupper('1')),
        {"count(isalnum)", 62}, {"count(isxdigit)", 22}, {"count(isspace)", 6},
        {"count(ispunct)", 32}, {"count(iscntrl)", 33},
        {"std::sqrt(std::uint8_t(9)) + std::max(1, 2) + std::strlen(\"ab\")", 7});
}

TEST(the_toolkits_half_floats_mix_with_ours, PLAIN) {
    EXPECT_FACTS(
        "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"
        "__half twice(__half x) { return x + x; }",
        0, {"__half2float(twice(jp_f16(zero + 1.5f)))", 3},
        {"jp_f16(twice(__float2half(zero + 2))).bits", 0x4400},
        {"float(__half(zero + 2048) + __half(1))", 2048}, {"jp_f16(2048) + jp_f16(1)", 2049},
        {"-jp_bf16(2) * jp_f16(3) + (jp_bf16(1) < jp_bf16(2))", -5},
        {"float(__hfma(__half(2), __half(3), __hneg(__half(1))))", 5},
        {"__hlt(__half(1), __half(2)) + __hne(__half(NAN), __half(1))", 1},
        {"__bfloat162float(__hmax(__float2bfloat16(zero + 257), __nv_bfloat16(jp_bf16(1))))", 256},
        {"__half_as_ushort(hsqrt(__int2half_rn(zero + 4)))", 0x4000});
}

TEST(atomics_take_every_64_bit_integer, PLAIN) {
    enum { N = 1000 };
    int64_t *d_signed = zeroed_device(JP_I64, 6);
    uint64_t *d_unsigned = zeroed_device(JP_U64, 4);
    const jp_code *body = JP_CODE(
        "atomicAdd(s, -i); atomicSub((long long *)s + 1, 1L << 32); atomicMin(s + 2, 5 - i);"
        "atomicMax(s + 3, -i); atomicCAS(s + 4, 0, -7); atomicExch_system(s + 5, -9);"
        "atomicMax(u, -i); atomicOr(u + 1, 1ul << i % 64); atomicXor(u + 2, i == 3); atomicAnd(u + "
        "3, i)",
        JP_TABLE("s", d_signed), JP_TABLE("u", d_unsigned));
    const jp_for_each_args *args = JP_ARGS(for_each, .body = body, .n = N);
    OK(jp_for_each(q, args));
    EXPECT_LIST(JP_I64, d_signed, int64_t, -N * (N - 1) / 2, -N * (1L << 32), 6 - N, 0, -7, -9);
    EXPECT_LIST(JP_U64, d_unsigned, uint64_t, UINT64_MAX, UINT64_MAX, 1, 0);
    EXPECT_COMPILES_FOR_GPUS(args);
}
