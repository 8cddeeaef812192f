// The special functions that CUDA has and the C library lacks, on the host.
//
// Provides: erfinv* erfcinv* erfcx* normcdfinv* cyl_bessel_i* norm4d* rnorm4d*
#pragma once

#include <jitprim/arch/base.cuh>

#ifdef JP_HOST
namespace jp::detail::host {

constexpr double pi = 3.14159265358979324;

// The least x in [0, 28] that passes a test which all greater ones pass too. Doubles that are not
// negative have the order of their bits.
template <class Test>
inline double least_where(Test test) {
    long long low = 0, high = __double_as_longlong(28);
    while (low < high) {
        long long middle = low + (high - low) / 2;
        test(__longlong_as_double(middle)) ? high = middle : low = middle + 1;
    }
    return __longlong_as_double(low);
}

// Each of erf and erfc is inverted where it is small, and so keeps its digits.
inline double inverse_erfc(double y);
inline double inverse_erf(double y) {
    if (!(fabs(y) <= 0.5))
        return copysign(inverse_erfc(1 - fabs(y)), y);
    return copysign(least_where([=](double x) { return erf(x) >= fabs(y); }), y);
}

inline double inverse_erfc(double y) {
    if (!(y > 0))
        return y == 0 ? __builtin_inf() : __builtin_nan("");
    if (y >= 0.5)
        return inverse_erf(1 - y);
    return least_where([=](double x) { return erfc(x) <= y; });
}

// Past 25 erfc is about to underflow, and the asymptotic series has converged.
inline double scaled_erfc(double x) {
    if (!(x > 25))
        return x < -27 ? __builtin_inf() : exp(x * x) * (1 + fma(x, x, -x * x)) * erfc(x);
    double sum = 0, term = 1;
    for (int k = 1; k < 10; term *= (1 - 2 * k++) / (2 * x * x))
        sum += term;
    return sum / (x * sqrt(pi));
}

// The power series, whose terms all have one sign.
inline double bessel_i(int order, double x) {
    double term = order ? x / 2 : 1, sum = term;
    for (int k = 1; fabs(term) > 0x1p-60 * fabs(sum); k++)
        sum += term *= x * x / (4.0 * k * (k + order));
    return sum;
}

} // namespace jp::detail::host

// clang-format off
JP_HOST_DERIVED(erfinv, jp::detail::host::inverse_erf(x))
JP_HOST_DERIVED(erfcinv, jp::detail::host::inverse_erfc(x))
JP_HOST_DERIVED(erfcx, jp::detail::host::scaled_erfc(x))
JP_HOST_DERIVED(normcdfinv, -sqrt(2.0) * erfcinv(2 * x))
JP_HOST_DERIVED(cyl_bessel_i0, jp::detail::host::bessel_i(0, x))
JP_HOST_DERIVED(cyl_bessel_i1, jp::detail::host::bessel_i(1, x))
inline double norm4d(double a, double b, double c, double d) { return hypot(norm3d(a, b, c), d); }
inline float norm4df(float a, float b, float c, float d) { return float(norm4d(a, b, c, d)); }
inline double rnorm4d(double a, double b, double c, double d) { return 1 / norm4d(a, b, c, d); }
inline float rnorm4df(float a, float b, float c, float d) { return float(rnorm4d(a, b, c, d)); }
// clang-format on
#endif
