/* An application for the tests to start, many times over and under faults. It runs the numbered
 * operators (sum.h) that its arguments name, prints how it got their kernels, and fails on any
 * error or wrong answer.
 *
 *     -t N     in N threads of one context
 *     -r N     N times, each with a new context
 *     -s SEED  each thread runs a few of them, chosen at random
 *     -d DIR   a read-only cache folder
 *     -p       only prepares
 *     -k       returns from main with the context alive
 */
#include "sum.h"

#include <linux/capability.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_THREADS = 16, RANDOM_CALLS = 2 };

static jp_context *context;
static char **numbers;
static int number_count;
static bool prepare_only;
static atomic_int warnings;

static void check(jp_status status) {
    if (status == JP_OK)
        return;
    fprintf(stderr, "%s: %s\n", jp_status_name(status), jp_last_error());
    _exit(EXIT_FAILURE);
}

static void count_warning(void *user, int32_t level, const char *message) {
    (void)user, (void)message;
    warnings += level == JP_LOG_WARNING;
}

static int to_number(const char *text) {
    return (int)strtol(text, NULL, 10);
}

static void *work(void *argument) {
    unsigned *seed = argument;
    jp_queue *queue = NULL;
    if (!prepare_only)
        check(jp_queue_create(context, NULL, &queue));
    for (int k = 0; k < (seed ? RANDOM_CALLS : number_count); k++) {
        Numbered op = numbered_operator(to_number(numbers[seed ? rand_r(seed) % number_count : k]));
        int32_t result = op.answer;
        check(queue ? run_sum(queue, JP_CODE(op.text), &result)
                    : prepare_sum(context, JP_CODE(op.text)));
        if (result != op.answer) {
            fprintf(stderr, "%s gives %d\n", op.text, result);
            _exit(EXIT_FAILURE);
        }
    }
    jp_queue_destroy(queue);
    return NULL;
}

static void work_in_threads(int count, unsigned *seed) {
    pthread_t threads[MAX_THREADS];
    unsigned seeds[MAX_THREADS];
    for (int k = 0; k < count; k++) {
        seeds[k] = *seed ? (unsigned)rand_r(seed) : 0;
        if (pthread_create(&threads[k], NULL, work, *seed ? &seeds[k] : NULL) != 0)
            abort();
    }
    for (int k = 0; k < count; k++)
        pthread_join(threads[k], NULL);
}

/* So that a read-only folder is read-only for root too. */
static void drop_capabilities(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capset, &header, none) != 0)
        abort();
}

int main(int argc, char **argv) {
    int threads = 1, rounds = 1;
    unsigned seed = 0;
    const char *read_only_dir = NULL;
    bool keep = false;
    for (int option; (option = getopt(argc, argv, "t:r:s:d:pk")) != -1;) {
        threads = option == 't' ? to_number(optarg) : threads;
        rounds = option == 'r' ? to_number(optarg) : rounds;
        seed = option == 's' ? (unsigned)to_number(optarg) : seed;
        read_only_dir = option == 'd' ? optarg : read_only_dir;
        prepare_only |= option == 'p';
        keep |= option == 'k';
    }
    numbers = argv + optind;
    number_count = argc - optind;
    if (!number_count || threads > MAX_THREADS)
        return EXIT_FAILURE;
    if (getenv("CLIENT_OBEYS_PERMISSIONS"))
        drop_capabilities();

    jp_context_info info = {.size = sizeof info};
    for (int round = 0; round < rounds; round++) {
        check(jp_context_create(JP_OPTIONS(.read_only_cache_dirs = &read_only_dir,
                                           .read_only_cache_dir_count = read_only_dir != NULL,
                                           .log = count_warning),
                                &context));
        work_in_threads(threads, &seed);
        check(jp_context_get_info(context, &info));
        if (!keep)
            jp_context_destroy(context);
    }
    printf("compiles %d, disk hits %d, warnings %d\n", (int)info.compiles, (int)info.disk_hits,
           warnings);
    return EXIT_SUCCESS;
}
