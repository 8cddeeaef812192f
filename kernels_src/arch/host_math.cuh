// CUDA's mathematics, on the host. Most of it is the C library's, declared here by hand, so results
// that IEEE 754 does not fix can differ from a GPU's in their last bits.
#pragma once

// clang-format off
// The C function for double, the one for float, and the latter again as a C++ overload.
#define JP_HOST_LIBM(Double, Float, name, doubles, floats)                                         \
    extern "C" Double name doubles noexcept;                                                       \
    extern "C" Float name##f floats noexcept;                                                      \
    Float name floats noexcept __asm__(#name "f");
#define JP_HOST_UNARY(name) JP_HOST_LIBM(double, float, name, (double), (float))
#define JP_HOST_BINARY(name)                                                                       \
    JP_HOST_LIBM(double, float, name, (double, double), (float, float))
#define JP_HOST_WITH(name, T) JP_HOST_LIBM(double, float, name, (double, T), (float, T))
#define JP_HOST_GIVING(name, T) JP_HOST_LIBM(T, T, name, (double), (float))

JP_HOST_UNARY(sqrt) JP_HOST_UNARY(cbrt) JP_HOST_UNARY(fabs)
JP_HOST_UNARY(exp) JP_HOST_UNARY(exp2) JP_HOST_UNARY(exp10) JP_HOST_UNARY(expm1)
JP_HOST_UNARY(log) JP_HOST_UNARY(log2) JP_HOST_UNARY(log10) JP_HOST_UNARY(log1p) JP_HOST_UNARY(logb)
JP_HOST_UNARY(sin) JP_HOST_UNARY(cos) JP_HOST_UNARY(tan)
JP_HOST_UNARY(asin) JP_HOST_UNARY(acos) JP_HOST_UNARY(atan)
JP_HOST_UNARY(sinh) JP_HOST_UNARY(cosh) JP_HOST_UNARY(tanh)
JP_HOST_UNARY(asinh) JP_HOST_UNARY(acosh) JP_HOST_UNARY(atanh)
JP_HOST_UNARY(erf) JP_HOST_UNARY(erfc) JP_HOST_UNARY(lgamma) JP_HOST_UNARY(tgamma)
JP_HOST_UNARY(j0) JP_HOST_UNARY(j1) JP_HOST_UNARY(y0) JP_HOST_UNARY(y1)
JP_HOST_UNARY(floor) JP_HOST_UNARY(ceil) JP_HOST_UNARY(trunc)
JP_HOST_UNARY(round) JP_HOST_UNARY(rint) JP_HOST_UNARY(nearbyint)
JP_HOST_BINARY(pow) JP_HOST_BINARY(atan2) JP_HOST_BINARY(hypot) JP_HOST_BINARY(fdim)
JP_HOST_BINARY(fmod) JP_HOST_BINARY(remainder) JP_HOST_BINARY(nextafter)
JP_HOST_WITH(ldexp, int) JP_HOST_WITH(scalbn, int) JP_HOST_WITH(scalbln, long)
JP_HOST_WITH(frexp, int *)
JP_HOST_GIVING(ilogb, int) JP_HOST_GIVING(lrint, long) JP_HOST_GIVING(lround, long)
JP_HOST_GIVING(llrint, long long) JP_HOST_GIVING(llround, long long)
JP_HOST_LIBM(double, float, copysign, (double, double), (float, float))
JP_HOST_LIBM(double, float, jn, (int, double), (int, float))
JP_HOST_LIBM(double, float, yn, (int, double), (int, float))
JP_HOST_LIBM(double, float, fma, (double, double, double), (float, float, float))
JP_HOST_LIBM(double, float, modf, (double, double *), (float, float *))
JP_HOST_LIBM(double, float, remquo, (double, double, int *), (float, float, int *))
JP_HOST_LIBM(void, void, sincos, (double, double *, double *), (float, float *, float *))

extern "C" {
double nan(const char *) noexcept;
float nanf(const char *) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}
inline long abs(long x) { return labs(x); }
inline long long abs(long long x) { return llabs(x); }
inline float abs(float x) { return fabsf(x); }
inline double abs(double x) { return fabs(x); }
inline float copysign(float x, double sign) { return copysignf(x, float(sign)); }
inline double copysign(double x, float sign) { return copysign(x, double(sign)); }
inline float pow(float x, int power) { return powf(x, float(power)); }
inline double pow(double x, int power) { return pow(x, double(power)); }

// What the C library lacks, as an expression in double of x.
#define JP_HOST_DERIVED(name, expression)                                                          \
    inline double name(double x) { return expression; }                                            \
    inline float name##f(float x) { return float(name(double(x))); }                               \
    inline float name(float x) { return name##f(x); }
JP_HOST_DERIVED(rsqrt, 1 / sqrt(x))
JP_HOST_DERIVED(rcbrt, 1 / cbrt(x))
JP_HOST_DERIVED(normcdf, erfc(-x * 0.70710678118654752) / 2)
// Folding x into [-1/2, 1/2] is exact, and so are the zeros.
JP_HOST_DERIVED(sinpi, (fmod(rint(x), 2.0) == 0 ? 1 : -1) * sin((x - rint(x)) * 3.1415926535897932))
JP_HOST_DERIVED(cospi, sinpi(0.5 - fabs(remainder(x, 2.0))))
inline void sincospi(double x, double *sine, double *cosine) {
    *sine = sinpi(x), *cosine = cospi(x);
}
inline void sincospif(float x, float *sine, float *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
inline float rhypotf(float x, float y) { return float(rhypot(x, y)); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float norm3df(float x, float y, float z) { return float(norm3d(x, y, z)); }
inline double rnorm3d(double x, double y, double z) { return 1 / norm3d(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return float(rnorm3d(x, y, z)); }

// Unlike C's, the GPU's minimum and maximum put -0 before +0.
#define JP_HOST_FLOATING(T)                                                                        \
    inline bool isnan(T x) { return x != x; }                                                      \
    inline bool isinf(T x) { return __builtin_isinf(x); }                                          \
    inline bool isfinite(T x) { return __builtin_isfinite(x); }                                    \
    inline bool signbit(T x) { return __builtin_signbit(x); }                                      \
    inline T fmin(T a, T b) { return a < b || b != b || (a == b && signbit(a)) ? a : b; }          \
    inline T fmax(T a, T b) { return a > b || b != b || (a == b && signbit(b)) ? a : b; }          \
    inline T min(T a, T b) { return fmin(a, b); }                                                  \
    inline T max(T a, T b) { return fmax(a, b); }
JP_HOST_FLOATING(float)
JP_HOST_FLOATING(double)
inline float fminf(float a, float b) { return fmin(a, b); }
inline float fmaxf(float a, float b) { return fmax(a, b); }

#define JP_HOST_MIXED(T, A, B)                                                                     \
    inline T min(A a, B b) { return min((T)a, (T)b); }                                             \
    inline T max(A a, B b) { return max((T)a, (T)b); }
#define JP_HOST_ORDERED(T)                                                                         \
    inline T min(T a, T b) { return b < a ? b : a; }                                               \
    inline T max(T a, T b) { return a < b ? b : a; }
JP_HOST_ORDERED(int) JP_HOST_ORDERED(unsigned)
JP_HOST_ORDERED(long) JP_HOST_ORDERED(unsigned long)
JP_HOST_ORDERED(long long) JP_HOST_ORDERED(unsigned long long)
#define JP_HOST_EITHER_WAY(Wider, Other)                                                           \
    JP_HOST_MIXED(Wider, Wider, Other) JP_HOST_MIXED(Wider, Other, Wider)
JP_HOST_EITHER_WAY(unsigned, int)
JP_HOST_EITHER_WAY(unsigned long, long)
JP_HOST_EITHER_WAY(unsigned long long, long long)
JP_HOST_EITHER_WAY(double, float)
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

// The fast intrinsics are the exact functions, and those that name rounding to nearest are plain.
#define JP_HOST_ALIAS(T, name, function, ...) T name(__VA_ARGS__) noexcept __asm__(#function);
JP_HOST_ALIAS(float, __expf, expf, float) JP_HOST_ALIAS(float, __exp10f, exp10f, float)
JP_HOST_ALIAS(float, __logf, logf, float) JP_HOST_ALIAS(float, __log2f, log2f, float)
JP_HOST_ALIAS(float, __log10f, log10f, float) JP_HOST_ALIAS(float, __powf, powf, float, float)
JP_HOST_ALIAS(float, __sinf, sinf, float) JP_HOST_ALIAS(float, __cosf, cosf, float)
JP_HOST_ALIAS(float, __tanf, tanf, float) JP_HOST_ALIAS(float, __tanhf, tanhf, float)
JP_HOST_ALIAS(void, __sincosf, sincosf, float, float *, float *)
JP_HOST_ALIAS(float, __fsqrt_rn, sqrtf, float) JP_HOST_ALIAS(double, __dsqrt_rn, sqrt, double)
JP_HOST_ALIAS(float, __fmaf_rn, fmaf, float, float, float)
JP_HOST_ALIAS(double, __fma_rn, fma, double, double, double)
#define JP_HOST_ARITHMETIC(T, prefix)                                                              \
    inline T prefix##add_rn(T a, T b) { return a + b; }                                            \
    inline T prefix##sub_rn(T a, T b) { return a - b; }                                            \
    inline T prefix##mul_rn(T a, T b) { return a * b; }                                            \
    inline T prefix##div_rn(T a, T b) { return a / b; }                                            \
    inline T prefix##rcp_rn(T x) { return 1 / x; }
JP_HOST_ARITHMETIC(float, __f)
JP_HOST_ARITHMETIC(double, __d)
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

#define JP_HOST_BITS(name, To, From) inline To name(From x) { return __builtin_bit_cast(To, x); }
JP_HOST_BITS(__float_as_int, int, float) JP_HOST_BITS(__int_as_float, float, int)
JP_HOST_BITS(__float_as_uint, unsigned, float) JP_HOST_BITS(__uint_as_float, float, unsigned)
JP_HOST_BITS(__double_as_longlong, long long, double)
JP_HOST_BITS(__longlong_as_double, double, long long)
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(int64_t(high) << 32 | unsigned(low));
}

#define JP_HOST_NEAREST(name, To, From) inline To name##_rn(From x) { return To(x); }
JP_HOST_NEAREST(__int2float, float, int) JP_HOST_NEAREST(__uint2float, float, unsigned)
JP_HOST_NEAREST(__ll2float, float, long long) JP_HOST_NEAREST(__ull2float, float, uint64_t)
JP_HOST_NEAREST(__int2double, double, int) JP_HOST_NEAREST(__uint2double, double, unsigned)
JP_HOST_NEAREST(__ll2double, double, long long) JP_HOST_NEAREST(__ull2double, double, uint64_t)
JP_HOST_NEAREST(__double2float, float, double)
    // clang-format on

    namespace jp::detail::host {

    // A conversion to an integer that saturates. NaN gives zero where both types have 32 bits, and
    // else only the top bit.
    template <class To, class From>
    struct ToInteger {
        double (*rounded)(double);

        To operator()(From x) const {
            constexpr To top = To(1) << (8 * sizeof(To) - 1);
            constexpr To lowest = top < 0 ? top : 0;
            if (x != x)
                return sizeof(To) == 4 && sizeof(From) == 4 ? 0 : top;
            double whole = rounded(x);
            return whole <= double(lowest)    ? lowest
                   : whole >= double(~lowest) ? ~lowest
                                              : To(whole);
        }
    };

} // namespace jp::detail::host

// clang-format off
#define JP_HOST_TO_INTEGER(name, To, From)                                                         \
    constexpr jp::detail::host::ToInteger<To, From> name##_rn{rint}, name##_rz{trunc},             \
        name##_ru{ceil}, name##_rd{floor};
#define JP_HOST_TO_INTEGERS(From)                                                                  \
    JP_HOST_TO_INTEGER(__##From##2int, int, From)                                                  \
    JP_HOST_TO_INTEGER(__##From##2uint, unsigned, From)                                            \
    JP_HOST_TO_INTEGER(__##From##2ll, long long, From)                                             \
    JP_HOST_TO_INTEGER(__##From##2ull, unsigned long long, From)
JP_HOST_TO_INTEGERS(float)
JP_HOST_TO_INTEGERS(double)
// clang-format on
