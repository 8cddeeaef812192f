// CUDA C++ on the host: its keywords, built-in variables and vector types, the little of the C
// library that kernels have, and the way into a kernel.
#pragma once

#include <jitprim/arch/host_link.cuh>

// With JP_CHECKS_ONLY a kernel's assumptions are checked, but no code is made for it.
#ifdef JP_CHECKS_ONLY
#define __global__ inline
#else
#define __global__
#endif
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))
// This gathers a kernel's shared variables in one segment, of which each block gets a copy.
#define __shared__ thread_local
#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif

#define JP_HOST_EXPORT __attribute__((visibility("default")))

extern "C" {
JP_HOST_EXPORT jpi_link jpi_host;
// The scheduler finds the segment by this, which also makes sure that there is one.
JP_HOST_EXPORT __shared__ __align__(128) char jpi_shared_anchor;

void *memcpy(void *to, const void *from, size_t bytes) noexcept;
void *memset(void *to, int byte, size_t bytes) noexcept;
void *malloc(size_t bytes) noexcept;
void free(void *memory) noexcept;
int printf(const char *format, ...);
typedef long clock_t;
clock_t clock() noexcept;
}

inline long long clock64() {
    return clock();
}

#define NULL 0

// clang-format off
namespace jp::detail::host {
template <class T> struct Unreferenced { using Type = T; };
template <class T> struct Unreferenced<T &> { using Type = T; };
template <class T> using Plain = typename Unreferenced<T>::Type;
} // namespace jp::detail::host

namespace std {
template <class T> constexpr jp::detail::host::Plain<T> &&move(T &&value) noexcept {
    return static_cast<jp::detail::host::Plain<T> &&>(value);
}
template <class T> constexpr T &&forward(jp::detail::host::Plain<T> &value) noexcept {
    return static_cast<T &&>(value);
}

// The compiler fills in the fields, and g++ calls the constructor to do so.
template <class T> class initializer_list {
    const T *first = nullptr;
    size_t count = 0;
    constexpr initializer_list(const T *items, size_t length) : first(items), count(length) {}

  public:
    constexpr initializer_list() = default;
    constexpr const T *begin() const { return first; }
    constexpr const T *end() const { return first + count; }
    constexpr size_t size() const { return count; }
};
} // namespace std
// clang-format on

inline void *operator new(size_t, void *place) noexcept {
    return place;
}

// clang-format off
#define JP_HOST_VECTORS(name, T)                                                                   \
    struct name##1 { T x; };                                                                       \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                  \
    inline name##1 make_##name##1(T x) { return {x}; }                                             \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                             \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define JP_HOST_ALL_VECTORS(name, T)                                                               \
    struct name##3 { T x, y, z; };                                                                 \
    JP_HOST_VECTORS(name, T)

using uint3 = jpi_triple;
JP_HOST_VECTORS(uint, unsigned)
JP_HOST_ALL_VECTORS(char, signed char)
JP_HOST_ALL_VECTORS(uchar, unsigned char)
JP_HOST_ALL_VECTORS(short, short)
JP_HOST_ALL_VECTORS(ushort, unsigned short)
JP_HOST_ALL_VECTORS(int, int)
JP_HOST_ALL_VECTORS(long, long)
JP_HOST_ALL_VECTORS(ulong, unsigned long)
JP_HOST_ALL_VECTORS(longlong, long long)
JP_HOST_ALL_VECTORS(ulonglong, unsigned long long)
JP_HOST_ALL_VECTORS(float, float)
JP_HOST_ALL_VECTORS(double, double)
// clang-format on

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
};

static constexpr const uint3 &threadIdx = jpi_host.thread;
static constexpr const uint3 &blockIdx = jpi_host.block;
static constexpr const uint3 &blockDim = jpi_host.block_size;
static constexpr const uint3 &gridDim = jpi_host.grid_size;
constexpr int warpSize = 32;

namespace jp::detail::host {

[[noreturn]] inline void fail(const char *cause) {
    jpi_host.fail(jpi_host.grid, cause);
    __builtin_unreachable();
}

template <size_t Count>
struct Bytes {
    unsigned char bytes[Count];
};

// Takes one address from `rest` for each parameter. As with the driver, they need not be aligned.
template <class... Parameters, class... Addresses>
inline void call(void (*kernel)(Parameters...), void **rest, Addresses... taken) {
    if constexpr (sizeof...(Addresses) < sizeof...(Parameters))
        call(kernel, rest + 1, taken..., *rest);
    else
        kernel(__builtin_bit_cast(Parameters, *static_cast<Bytes<sizeof(Parameters)> *>(taken))...);
}

} // namespace jp::detail::host

// The back end ends each program with this.
#ifdef JP_CHECKS_ONLY
#define JP_HOST_ENTRY(kernel)                                                                      \
    extern "C" JP_HOST_EXPORT void jpi_run_thread(void **) {                                       \
        __builtin_trap();                                                                          \
    }
#else
#define JP_HOST_ENTRY(kernel)                                                                      \
    extern "C" JP_HOST_EXPORT void jpi_run_thread(void **jpi_parameters) {                         \
        jp::detail::host::call(kernel, jpi_parameters);                                            \
    }
#endif

[[noreturn]] inline void __trap() {
    jp::detail::host::fail("__trap() was called");
}

#define JP_HOST_QUOTE(text) #text
#define JP_HOST_TEXT(macro) JP_HOST_QUOTE(macro)
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...)                                                                                \
    ((__VA_ARGS__) ? (void)0                                                                       \
                   : ::jp::detail::host::fail(                                                     \
                         __FILE__ ":" JP_HOST_TEXT(__LINE__) ": assert(" #__VA_ARGS__ ") failed"))
#endif
