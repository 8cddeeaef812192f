/* What the manual's fragments of C take for granted. test_samples.py puts each after it. */
#include <jitprim/jitprim.h>

#include <err.h>
#include <stdbool.h>

jp_context *context;
jp_queue *q, *queue;
void *stream, *d_scratch;
float *d_x, *d_y, *d_sum, *d_rows;
int64_t *d_count, *d_index, n = 5, row_count = 1;
int32_t columns = 5;
const void *largest_args;

static void fragment(void);

/* Stands for a comment such as "d_y is 1 2 3". */
#define EXPECT(array, ...)                                                                         \
    do {                                                                                           \
        __typeof__(*(array)) wanted[] = {__VA_ARGS__}, got[sizeof wanted / sizeof *wanted];        \
        jp_download(q, got, array, sizeof got);                                                    \
        for (size_t k = 0; k < sizeof got / sizeof *got && !*jp_last_error(); k++)                 \
            if (got[k] != wanted[k])                                                               \
                errx(1, #array "[%zu] is %g", k, (double)got[k]);                                  \
    } while (false)

int main(void) {
    const float x[] = {3, 1, 4, 1, 5};
    void *arrays[] = {&d_x, &d_y, &d_sum, &d_count, &d_index};
    jp_context_create(NULL, &context);
    jp_queue_create(context, NULL, &q);
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        jp_alloc(q, 256, arrays[k]);
    jp_upload(q, d_x, x, sizeof x);
    queue = q;
    d_rows = d_x;
    largest_args = JP_ARGS(sort, .keys = JP_ARRAY(JP_F32, NULL), .keys_out = JP_ARRAY(JP_F32, NULL),
                           .n = 1 << 16);
    fragment();
    jp_wait(q);
    if (*jp_last_error())
        errx(1, "%s", jp_last_error());
    return 0;
}
