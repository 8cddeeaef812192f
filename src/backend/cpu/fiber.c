/* makecontext starts a fiber, and the compiler's own setjmp and longjmp switch: swapcontext makes a
 * system call each time, and a fortified longjmp refuses to change stacks. */
#include "backend/cpu/fiber.h"

#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    /* A GPU thread's most local memory, and one more page so that stacks spread over the TLB. Only
     * the pages that are touched cost anything. */
    STACK_BYTES = 516 << 10,
    GUARD_BYTES = 64 << 10,
    MAPPING_BYTES = GUARD_BYTES + STACK_BYTES,
    CACHE_LINE_BYTES = 64,
    STAGGERED_LINES = 61
};

/* Weak, because the application may have the sanitizer when the library was built without it. */
#define WEAK __attribute__((weak, visibility("default")))
WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *stack, size_t bytes);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **stack, size_t *bytes);
WEAK void __asan_unpoison_memory_region(const volatile void *memory, size_t bytes);

/* makecontext cannot pass a pointer. */
static _Thread_local jpi_fiber *starting;

JPI_SWITCHES bool jpi_has_address_sanitizer(void) {
    return __sanitizer_start_switch_fiber != NULL;
}

/* The struct lies at the top of its own stack. Tops are staggered, or all would compete for the
 * same few sets of the processor's cache. */
jpi_fiber *jpi_fiber_create(void (*body)(void *argument), void *argument) {
    char *mapping = mmap(NULL, MAPPING_BYTES, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return NULL;
    size_t stagger = (uintptr_t)mapping / MAPPING_BYTES % STAGGERED_LINES * CACHE_LINE_BYTES;
    char *stack = mapping + GUARD_BYTES;
    if (mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) {
        munmap(mapping, MAPPING_BYTES);
        return NULL;
    }
    jpi_fiber *fiber = (jpi_fiber *)(stack + STACK_BYTES - stagger) - 1;
    *fiber = (jpi_fiber){.body = body,
                         .argument = argument,
                         .mapping = mapping,
                         .stack = stack,
                         .stack_bytes = (size_t)((char *)fiber - stack)};
    return fiber;
}

void jpi_fiber_destroy(jpi_fiber *fiber) {
    /* Frames that never returned would leave their red zones to the next user of these pages. */
    if (fiber->last_frame)
        __asan_unpoison_memory_region(fiber->last_frame,
                                      (size_t)((const char *)fiber - fiber->last_frame));
    munmap(fiber->mapping, MAPPING_BYTES);
}

/* This is also how the sanitizer tells us where the host thread's stack is. */
JPI_SWITCHES static void announce_arrival(jpi_fiber *fiber) {
    if (jpi_has_address_sanitizer())
        __sanitizer_finish_switch_fiber(fiber->fake_stack, &fiber->resumed_by->stack,
                                        &fiber->resumed_by->stack_bytes);
}

JPI_SWITCHES static void begin(void) {
    jpi_fiber *fiber = starting;
    announce_arrival(fiber);
    void (*body)(void *) = fiber->body;
    fiber->body = NULL;
    body(fiber->argument);
}

JPI_SWITCHES __attribute__((noinline)) static void start(jpi_fiber *fiber) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)fiber->stack, .ss_size = fiber->stack_bytes};
    context.uc_link = NULL;
    makecontext(&context, begin, 0);
    starting = fiber;
    setcontext(&context);
}

/* __builtin_longjmp may not share a function with __builtin_setjmp. */
JPI_SWITCHES __attribute__((noinline)) static void resume(jpi_fiber *fiber) {
    __builtin_longjmp(fiber->jump_buffer, 1);
}

/* Nothing may be used after the jump back: clang gives its stack slot to other values meanwhile. */
JPI_SWITCHES __attribute__((noinline)) static void jump(jpi_fiber *from, jpi_fiber *to) {
    if (__builtin_setjmp(from->jump_buffer))
        return;
    if (to->body)
        start(to);
    resume(to);
}

JPI_SWITCHES void jpi_fiber_switch(jpi_fiber *from, jpi_fiber *to) {
    if (!jpi_has_address_sanitizer()) {
        jump(from, to);
        return;
    }
    from->last_frame = __builtin_frame_address(0);
    to->resumed_by = from;
    __sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_bytes);
    jump(from, to);
    announce_arrival(from);
}
