/* The primitives behind one signature, for the rules that all of them keep. */
#ifndef TEST_CALLS_H
#define TEST_CALLS_H

#include "fixture.h"

typedef struct Io {
    jp_view in, out;
    int64_t n;
    jp_view n_device;
} Io;

typedef struct Primitive {
    const char *name;
    const char *out_field; /* where its args hold Io.out */
    bool folds;            /* it writes one item, not n */
    /* Its args struct for a plain use of it, which lasts until the scope ends. */
    void *(*args)(const Io *io);
    jp_status (*run)(jp_queue *queue, const void *args);
    /* What that use makes of u32 items. */
    const uint32_t *(*expected)(const uint32_t *items, int64_t n);
} Primitive;

/* It ends with a NULL name. */
extern const Primitive primitives[];

#define FOR_EACH_PRIMITIVE(p)                                                                      \
    for (const Primitive *p = primitives; (p)->name && (describe_case("%s", (p)->name), true);     \
         (p)++)

#define ARGS_OF(p, ...) (p)->args(&(Io){__VA_ARGS__})
#define CALL(p, queue, ...) (p)->run(queue, ARGS_OF(p, __VA_ARGS__))

static inline int64_t outputs_of(const Primitive *primitive, int64_t n) {
    return primitive->folds ? 1 : n;
}

/* Runs a small call and checks it: the proof that a queue and its context still work. */
void expect_working(jp_queue *queue);

/* The call fails as EXPECT_ERROR says, and the test's queue works afterwards. */
#define EXPECT_REFUSED(...) (EXPECT_ERROR(__VA_ARGS__), expect_working(test_queue()))

/* Each of `n` items equals an expression of `i`. The device compares them, so `n` may be huge. */
void expect_on_device(const jp_type *type, const void *device, int64_t n, const char *expression);

#endif
