/* Assertions that say what differed, and in which case of a loop. */
#ifndef TEST_CHECKS_H
#define TEST_CHECKS_H

#include "fixture.h"

/* Names the case at hand, for any failure that follows. FOR_ loops add their size themselves. */
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
void describe_size(int64_t n);
void forget_case(void);

typedef struct Place {
    const char *file;
    int line;
} Place;
#define HERE ((Place){__FILE__, __LINE__})

#define FAIL(...) fail_at(HERE, __VA_ARGS__)
_Noreturn void fail_at(Place place, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define OK(call) expect_ok(HERE, call)
void expect_ok(Place place, jp_status status);

/* The call gives that status, and a message that holds each of the texts. A text must not be found
 * inside a longer word, so that "n" or "in" can stand for a field. */
#define EXPECT_ERROR(status, call, ...)                                                            \
    expect_error(HERE, status, call, (const char *const[]){__VA_ARGS__, NULL})
void expect_error(Place place, jp_status expected, jp_status status, const char *const *texts);

/* The `n` items at `device` have the bits of the host's `expected`. */
#define EXPECT_ITEMS(type, device, expected, n) expect_items(HERE, type, device, expected, n, true)
/* The same, except that any two NaNs agree, and so do -0 and +0. */
#define EXPECT_VALUES(type, device, expected, n)                                                   \
    expect_items(HERE, type, device, expected, n, false)
/* EXPECT_LIST(JP_I32, d_out, int32_t, 1, 3, 6) */
#define EXPECT_LIST(type, device, c_type, ...)                                                     \
    EXPECT_ITEMS(type, device, ((c_type[]){__VA_ARGS__}), LENGTH(((c_type[]){__VA_ARGS__})))
/* Nothing has written to them since blank_device. */
#define EXPECT_BLANK(type, device, n) EXPECT_ITEMS(type, device, blank_host(type, n), n)
void expect_items(Place place, const jp_type *type, const void *device, const void *expected,
                  int64_t n, bool bitwise);

/* NVRTC builds all kernels of a call for sm_75, sm_80 and sm_120, which needs no GPU. The last has
 * the code of sm_90, whose own tiles interface/registers.c builds. Skips the test where there is no
 * NVRTC. */
#define EXPECT_COMPILES_FOR_GPUS(args) expect_compiles_for_gpus(HERE, args)
void expect_compiles_for_gpus(Place place, const void *args);

#endif
