/* An application that ships with its kernels, so its users need no NVRTC and never wait for it. It
 * has no code for building them:
 *
 *     JITPRIM_BACKEND=cpu JITPRIM_RECORD=calls.jsonl ship_cache 100      a small run, anywhere
 *     jitprim cache build calls.jsonl --target sm_80,sm_90 --dir kernels     needs NVRTC, no GPU
 *     ship_cache 100000000 kernels                                           needs a GPU, no NVRTC
 *
 * JITPRIM_READ_ONLY_CACHE_DIRS=kernels does what the last argument does, for any program.
 */
#include <err.h>
#include <inttypes.h>
#include <jitprim/jitprim.h>
#include <stdio.h>
#include <stdlib.h>

static void check(jp_status status) {
    if (status != JP_OK)
        errx(EXIT_FAILURE, "%s", jp_last_error());
}

/* How many numbers below `n` are multiples of `step`. */
static int64_t count_multiples(jp_queue *queue, int64_t n, int64_t step) {
    int64_t *d_count, count;
    check(jp_alloc(queue, sizeof count, &d_count));
    check(jp_reduce(queue, JP_ARGS(reduce,
                                   .in = JP_COMPUTED(
                                       JP_I64, JP_CODE("i % step == 0", JP_SCALAR("step", &step))),
                                   .out = JP_ARRAY(d_count), .n = n, .op = JP_SUM)));
    check(jp_download(queue, &count, d_count, sizeof count));
    check(jp_free(queue, d_count));
    return count;
}

int main(int argc, char **argv) {
    char *rest = "";
    int64_t n = argc == 2 || argc == 3 ? strtoll(argv[1], &rest, 10) : -1;
    if (n < 0 || *rest)
        errx(2, "usage: ship_cache COUNT [KERNELS]");
    const char *kernels = argv[2];
    jp_context *context;
    check(jp_context_create(
        JP_OPTIONS(.read_only_cache_dirs = &kernels, .read_only_cache_dir_count = kernels != NULL),
        &context));
    jp_queue *queue;
    check(jp_queue_create(context, NULL, &queue));
    printf("%" PRId64 " multiples of 7\n", count_multiples(queue, n, 7));

    /* What was not shipped is compiled as usual, if NVRTC is installed. */
    jp_context_info info = {.size = sizeof info};
    check(jp_context_get_info(context, &info));
    printf("%" PRIu64 " kernels read, %" PRIu64 " compiled\n", info.disk_hits, info.compiles);
    jp_queue_destroy(queue);
    jp_context_destroy(context);
    return EXIT_SUCCESS;
}
