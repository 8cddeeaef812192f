// The functions of <string.h> that need no allocation or locale, and offsetof. memcpy and memset are
// built in.
//
// Provides: memcmp memmove memchr strlen strnlen strcmp strncmp strchr strrchr strstr strcpy strncpy
// Provides: offsetof
#pragma once

#include <jitprim/arch/base.cuh>

#ifdef JP_HOST
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

template <int = 0>
JP_DEVICE int memcmp(const void *a, const void *b, size_t bytes) {
    auto x = static_cast<const uint8_t *>(a), y = static_cast<const uint8_t *>(b);
    for (size_t k = 0; k < bytes; k++)
        if (x[k] != y[k])
            return x[k] - y[k];
    return 0;
}

template <int = 0>
JP_DEVICE void *memmove(void *to, const void *from, size_t bytes) {
    for (size_t step = 0; step < bytes; step++) {
        size_t k = to < from ? step : bytes - 1 - step;
        static_cast<char *>(to)[k] = static_cast<const char *>(from)[k];
    }
    return to;
}

template <int = 0>
JP_DEVICE void *memchr(const void *in, int byte, size_t bytes) {
    for (auto at = (uint8_t *)in; bytes--; at++)
        if (*at == uint8_t(byte))
            return at;
    return nullptr;
}

template <int = 0>
JP_DEVICE size_t strnlen(const char *text, size_t most) {
    size_t length = 0;
    while (length < most && text[length])
        length++;
    return length;
}

template <int = 0>
JP_DEVICE size_t strlen(const char *text) {
    return strnlen<>(text, ~size_t(0));
}

template <int = 0>
JP_DEVICE int strncmp(const char *a, const char *b, size_t most) {
    for (size_t k = 0; k < most; k++)
        if (a[k] != b[k] || !a[k])
            return uint8_t(a[k]) - uint8_t(b[k]);
    return 0;
}

template <int = 0>
JP_DEVICE int strcmp(const char *a, const char *b) {
    return strncmp<>(a, b, ~size_t(0));
}

template <int = 0>
JP_DEVICE char *strchr(const char *text, int byte) {
    return static_cast<char *>(memchr<>(text, byte, strlen<>(text) + 1));
}

template <int = 0>
JP_DEVICE char *strrchr(const char *text, int byte) {
    for (size_t k = strlen<>(text) + 1; k--;)
        if (text[k] == char(byte))
            return const_cast<char *>(text + k);
    return nullptr;
}

template <int = 0>
JP_DEVICE char *strstr(const char *text, const char *part) {
    for (size_t length = strlen<>(part); strncmp<>(text, part, length) != 0; text++)
        if (!*text)
            return nullptr;
    return const_cast<char *>(text);
}

template <int = 0>
JP_DEVICE char *strncpy(char *to, const char *from, size_t bytes) {
    for (size_t k = 0; k < bytes; k++)
        to[k] = *from ? *from++ : '\0';
    return to;
}

template <int = 0>
JP_DEVICE char *strcpy(char *to, const char *from) {
    return strncpy<>(to, from, strlen<>(from) + 1);
}
