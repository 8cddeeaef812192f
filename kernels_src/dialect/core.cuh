// What a C programmer expects to be there with no #include. All users' code gets this file. It gets
// each other file of this folder only if it has one of the names or headers that the file provides,
// where * stands for any start or end of a name. Their functions are templates, so that a function
// of the user's own with the same name is preferred.
//
// Provides: <assert.h> <cassert> <iso646.h> <stdalign.h> <stdbool.h>
// Provides: <cuda_runtime.h> <cuda_runtime_api.h> <device_launch_parameters.h>
// Provides: <vector_functions.h> <vector_types.h>
#pragma once

#include <jitprim/arch/base.cuh>
#include <jitprim/arch/numbers.cuh>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define _Bool bool
#define _Alignas alignas
#define _Alignof alignof
#define _Noreturn
#define _Static_assert static_assert
// NOLINTEND(bugprone-reserved-identifier)
#define restrict __restrict__
#ifndef NULL
#define NULL nullptr
#endif

#define INFINITY __builtin_bit_cast(float, 0x7F800000u)
#define NAN __builtin_bit_cast(float, 0x7FC00000u)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.FFFFFEp127f
#define FLT_EPSILON 0x1p-23f
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.FFFFFFFFFFFFFp1023
#define DBL_EPSILON 0x1p-52
#define M_E 2.718281828459045235
#define M_LN2 0.693147180559945309
#define M_LN10 2.302585092994045684
#define M_LOG2E 1.442695040888963407
#define M_PI 3.141592653589793238
#define M_PI_2 1.570796326794896619
#define M_SQRT2 1.414213562373095049
#define M_SQRT1_2 0.707106781186547524

#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807L
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295u
#define UINT64_MAX 18446744073709551615uL
#define SIZE_MAX UINT64_MAX
#define CHAR_BIT 8
#define UCHAR_MAX UINT8_MAX
#define SHRT_MIN INT16_MIN
#define SHRT_MAX INT16_MAX
#define USHRT_MAX UINT16_MAX
#define INT_MIN INT32_MIN
#define INT_MAX INT32_MAX
#define UINT_MAX UINT32_MAX
#define LONG_MIN INT64_MIN
#define LONG_MAX INT64_MAX
#define ULONG_MAX UINT64_MAX
#define LLONG_MIN INT64_MIN
#define LLONG_MAX INT64_MAX
#define ULLONG_MAX UINT64_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##u
#define INT64_C(value) value##L
#define UINT64_C(value) value##uL

namespace jp::detail {

template <class T>
constexpr bool is_plain = __is_trivially_copyable(T) && __is_constructible(T) &&
                          __is_assignable(T &, const T &);

} // namespace jp::detail
