/* Fibers: stacks that take turns on one thread of the host. */
#ifndef JPI_CPU_FIBER_H
#define JPI_CPU_FIBER_H

#include <stdbool.h>
#include <stddef.h>

/* Marks a function whose frame can outlast a switch. Sanitizers keep one call stack a thread, which
 * such frames would unbalance. */
#ifdef __clang__
#define JPI_SWITCHES __attribute__((disable_sanitizer_instrumentation, no_sanitize("address")))
#else
#define JPI_SWITCHES __attribute__((no_sanitize("address", "thread")))
#endif

/* One that is all zeros stands for the host thread's own stack. */
typedef struct jpi_fiber {
    void *jump_buffer[5];
    struct jpi_fiber *next; /* for its owner's lists */

    void (*body)(void *argument); /* NULL once it has started */
    void *argument;
    void *mapping;

    /* For AddressSanitizer. */
    const void *stack;
    size_t stack_bytes;
    void *fake_stack;
    const char *last_frame;
    struct jpi_fiber *resumed_by;
} jpi_fiber;

/* The first switch to the fiber calls `body`, which must not return. NULL if memory has run out. */
jpi_fiber *jpi_fiber_create(void (*body)(void *argument), void *argument);

/* Drops a fiber that is not running, wherever it has stopped. */
void jpi_fiber_destroy(jpi_fiber *fiber);

/* Stops `from`, which is running, and returns when another fiber switches back to it. */
void jpi_fiber_switch(jpi_fiber *from, jpi_fiber *to);

/* Fetches the top of its stack ahead of a switch, so that the misses of many fibers overlap. */
static inline void jpi_fiber_prefetch(const jpi_fiber *fiber) {
    if (fiber)
        for (int offset = 0; offset < 512; offset += 64)
            __builtin_prefetch((const char *)fiber - offset);
}

bool jpi_has_address_sanitizer(void);

#endif
