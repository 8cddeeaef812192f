// C's headers under their C++ names, which put the same in namespace std.
//
// Provides: <cfloat> <cinttypes> <climits> <cmath> <cstddef> <cstdint> <cstdio> <cstdlib> <cstring>
#pragma once

#include <jitprim/dialect/headers.cuh>
#include <jitprim/dialect/math.cuh>
#include <jitprim/dialect/string.cuh>

namespace std {
// clang-format off
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::intmax_t, ::uintmax_t, ::int8_t, ::int16_t,
    ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::memcpy, ::memset, ::memcmp, ::memmove, ::memchr, ::strlen, ::strcmp, ::strncmp, ::strchr,
    ::strrchr, ::strstr, ::strcpy, ::strncpy, ::printf, ::malloc, ::free;
using ::abs, ::labs, ::llabs, ::isnan, ::isinf, ::isfinite, ::signbit, ::isnormal, ::fpclassify,
    ::min, ::max, ::sqrt, ::cbrt, ::fabs, ::floor, ::ceil, ::trunc, ::round, ::rint, ::nearbyint,
    ::lrint, ::llrint, ::lround, ::llround, ::exp, ::exp2, ::expm1, ::log, ::log2, ::log10, ::log1p,
    ::logb, ::ilogb, ::erf, ::erfc, ::lgamma, ::tgamma, ::sin, ::cos, ::tan, ::asin, ::acos, ::atan,
    ::sinh, ::cosh, ::tanh, ::asinh, ::acosh, ::atanh, ::ldexp, ::scalbn, ::frexp, ::modf, ::fma,
    ::pow, ::atan2, ::hypot, ::fdim, ::fmod, ::remainder, ::fmin, ::fmax, ::copysign, ::nextafter;
// clang-format on
} // namespace std
