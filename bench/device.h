/* The harness's own use of the GPU, on one stream and apart from the library that it judges. A
 * failure ends the worker process, through bench_fail. */
#ifndef BENCH_DEVICE_H
#define BENCH_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DEVICE_MAX_RUNS = 1000 };

__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

void device_open(char *name, size_t name_size);
void *device_stream(void);
void device_wait(void);
const char *device_error_text(int error);

/* Takes *bytes, or as many as it can spare, and says how many. */
void *device_allocate(size_t *bytes);
void device_fill(void *memory, int byte, size_t bytes);
void device_copy(void *to, const void *from, size_t bytes);

/* The first item in which two arrays differ, or -1. */
int64_t device_first_difference(const void *a, const void *b, int64_t count, size_t item_bytes);
/* A hash of the items that their order does not change. */
uint64_t device_hash_unordered(const void *items, int64_t count, size_t item_bytes);

/* Bracket timed run number `run`, after a flush of the L2 cache. Neither waits. */
void device_start_run(int run);
void device_stop_run(int run);
double device_run_microseconds(int run);

/* One cuLaunchKernel of a kernel that does nothing. */
void device_bare_launch(void);

#ifdef __cplusplus
}
#endif
#endif
