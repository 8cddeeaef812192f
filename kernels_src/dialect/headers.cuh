// The macros and types of C's headers that core.cuh leaves out, since code with no #include may use
// their names for its own. The types are as wide as glibc's, so that structs agree with the host.
//
// Provides: <float.h> <inttypes.h> <limits.h> <math.h> <stddef.h> <stdint.h> <stdio.h> <stdlib.h>
// Provides: <string.h> <tgmath.h> <sys/types.h>
#pragma once

#include <jitprim/dialect/core.cuh>

// clang-format off
typedef int8_t int_least8_t, int_fast8_t;
typedef int16_t int_least16_t;
typedef int32_t int_least32_t;
typedef int64_t int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intmax_t, ssize_t;
typedef uint8_t uint_least8_t, uint_fast8_t;
typedef uint16_t uint_least16_t;
typedef uint32_t uint_least32_t;
typedef uint64_t uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintmax_t;
typedef float float_t;
typedef double double_t;
// clang-format on

#define SCHAR_MIN INT8_MIN
#define SCHAR_MAX INT8_MAX
#define CHAR_MIN ('\xFF' < 0 ? SCHAR_MIN : 0)
#define CHAR_MAX ('\xFF' < 0 ? SCHAR_MAX : UCHAR_MAX)
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_C(value) value
#define UINT16_C(value) value
#define PRId32 "d"
#define PRIu32 "u"
#define PRIx32 "x"
#define PRId64 "ld"
#define PRIu64 "lu"
#define PRIx64 "lx"

#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_TRUE_MIN 0x1p-149f
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_TRUE_MIN 0x1p-1074

#define M_LOG10E 0.434294481903251828
#define M_PI_4 0.785398163397448310
#define M_1_PI 0.318309886183790672
#define M_2_PI 0.636619772367581343
#define M_2_SQRTPI 1.128379167095512574

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4

template <class T>
JP_DEVICE int fpclassify(T x) {
    double size = fabs(double(x));
    if (size != size)
        return FP_NAN;
    if (size > DBL_MAX)
        return FP_INFINITE;
    if (size == 0)
        return FP_ZERO;
    return size < (jp::detail::same<T, float> ? FLT_MIN : DBL_MIN) ? FP_SUBNORMAL : FP_NORMAL;
}

template <class T>
JP_DEVICE bool isnormal(T x) {
    return ::fpclassify(x) == FP_NORMAL;
}
