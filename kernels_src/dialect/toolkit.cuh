// Comes before each #include of a toolkit header, and again after it. Under NVRTC libcu++ declares
// the 64-bit integer types as long long, where Linux and our kernels have long, so it gets other
// names for its own.
#ifndef JP_IN_TOOLKIT
#define JP_IN_TOOLKIT
#define int64_t jp_toolkit_int64_t
#define intptr_t jp_toolkit_intptr_t
#define intmax_t jp_toolkit_intmax_t
#define int_least64_t jp_toolkit_int_least64_t
#define int_fast16_t jp_toolkit_int_fast16_t
#define int_fast32_t jp_toolkit_int_fast32_t
#define int_fast64_t jp_toolkit_int_fast64_t
#define uint64_t jp_toolkit_uint64_t
#define uintptr_t jp_toolkit_uintptr_t
#define uintmax_t jp_toolkit_uintmax_t
#define uint_least64_t jp_toolkit_uint_least64_t
#define uint_fast16_t jp_toolkit_uint_fast16_t
#define uint_fast32_t jp_toolkit_uint_fast32_t
#define uint_fast64_t jp_toolkit_uint_fast64_t
#else
#undef JP_IN_TOOLKIT
#undef int64_t
#undef intptr_t
#undef intmax_t
#undef int_least64_t
#undef int_fast16_t
#undef int_fast32_t
#undef int_fast64_t
#undef uint64_t
#undef uintptr_t
#undef uintmax_t
#undef uint_least64_t
#undef uint_fast16_t
#undef uint_fast32_t
#undef uint_fast64_t
namespace cuda::std {
using ::int64_t, ::intptr_t, ::intmax_t, ::int_least64_t, ::int_fast16_t, ::int_fast32_t,
    ::int_fast64_t;
using ::uint64_t, ::uintptr_t, ::uintmax_t, ::uint_least64_t, ::uint_fast16_t, ::uint_fast32_t,
    ::uint_fast64_t;
} // namespace cuda::std
#endif
