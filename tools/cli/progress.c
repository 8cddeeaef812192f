/* A line on the terminal that counts kernels while a context compiles them. */
#include "cli.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static void *show(void *argument) {
    enum { PERIOD_NS = 200 * 1000 * 1000, SECOND_NS = 1000 * 1000 * 1000 };
    Progress *progress = argument;
    struct timespec next;
    do {
        jp_context_info info = {.size = sizeof info};
        jp_context_get_info(progress->context, &info);
        fprintf(stderr, CLEAR_LINE "%s; %" PRIu64 " kernels compiled", progress->task,
                progress->compiled_before + info.compiles);
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec += (next.tv_nsec + PERIOD_NS) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + PERIOD_NS) % SECOND_NS;
    } while (sem_timedwait(&progress->done, &next) != 0);
    fputs(CLEAR_LINE, stderr);
    return NULL;
}

void start_progress(Progress *progress) {
    sem_init(&progress->done, 0, 0);
    progress->is_shown =
        isatty(STDERR_FILENO) && pthread_create(&progress->thread, NULL, show, progress) == 0;
}

void stop_progress(Progress *progress) {
    sem_post(&progress->done);
    if (progress->is_shown)
        pthread_join(progress->thread, NULL);
    sem_destroy(&progress->done);
}
