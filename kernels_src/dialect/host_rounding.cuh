// CUDA's intrinsics that round down, up and towards zero, on the host.
//
// Provides: *_rd *_ru *_rz
#pragma once

#include <jitprim/arch/base.cuh>

#ifdef JP_HOST
extern "C" int fegetround() noexcept;
extern "C" int fesetround(int mode) noexcept;

namespace jp::detail::host {

#ifdef __aarch64__
enum Rounding { rd = 0x800000, ru = 0x400000, rz = 0xC00000 };
#else
enum Rounding { rd = 0x400, ru = 0x800, rz = 0xC00 };
#endif

// The volatile copies keep the arithmetic between the two changes of mode.
template <class Result, class Function, class... Operands>
inline Result rounded(Rounding mode, Function function, Operands... operands) {
    int usual = fegetround();
    fesetround(mode);
    volatile Result result = [&](volatile Operands... copies) {
        return Result(function(copies...));
    }(operands...);
    fesetround(usual);
    return result;
}

} // namespace jp::detail::host

// clang-format off
#define JP_HOST_ROUNDED(mode, name, Result, expression, parameters, ...)                           \
    inline Result name##_##mode parameters {                                                       \
        namespace host = jp::detail::host;                                                         \
        return host::rounded<Result>(host::mode, [] parameters { return expression; }, __VA_ARGS__); \
    }
#define JP_HOST_DIRECTED(...)                                                                      \
    JP_HOST_ROUNDED(rd, __VA_ARGS__) JP_HOST_ROUNDED(ru, __VA_ARGS__) JP_HOST_ROUNDED(rz, __VA_ARGS__)
#define JP_HOST_DIRECTED_ARITHMETIC(T, prefix, fused)                                              \
    JP_HOST_DIRECTED(prefix##add, T, a + b, (T a, T b), a, b)                                      \
    JP_HOST_DIRECTED(prefix##sub, T, a - b, (T a, T b), a, b)                                      \
    JP_HOST_DIRECTED(prefix##mul, T, a * b, (T a, T b), a, b)                                      \
    JP_HOST_DIRECTED(prefix##div, T, a / b, (T a, T b), a, b)                                      \
    JP_HOST_DIRECTED(prefix##rcp, T, 1 / x, (T x), x)                                              \
    JP_HOST_DIRECTED(prefix##sqrt, T, sqrt(x), (T x), x)                                           \
    JP_HOST_DIRECTED(fused, T, fma(a, b, c), (T a, T b, T c), a, b, c)
#define JP_HOST_DIRECTED_CONVERSION(name, To, From) JP_HOST_DIRECTED(name, To, To(x), (From x), x)

JP_HOST_DIRECTED_ARITHMETIC(float, __f, __fmaf)
JP_HOST_DIRECTED_ARITHMETIC(double, __d, __fma)
JP_HOST_DIRECTED_CONVERSION(__double2float, float, double)
JP_HOST_DIRECTED_CONVERSION(__int2float, float, int)
JP_HOST_DIRECTED_CONVERSION(__uint2float, float, unsigned)
JP_HOST_DIRECTED_CONVERSION(__ll2float, float, int64_t)
JP_HOST_DIRECTED_CONVERSION(__ull2float, float, uint64_t)
JP_HOST_DIRECTED_CONVERSION(__ll2double, double, int64_t)
JP_HOST_DIRECTED_CONVERSION(__ull2double, double, uint64_t)
// clang-format on
#endif
