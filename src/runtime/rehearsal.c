#include "runtime/rehearsal.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

enum { MAX_THREADS = 8, COMPILER_STACK_BYTES = 16 << 20 };

/* One thread's part. */
struct jpi_rehearsal {
    const jpi_script *script;
    jp_context *context;
    jp_queue *queue;
    int threads_before;
    bool passed_over, has_understudy;
    pthread_t understudy;
    uint32_t understudy_compiles; /* with those of its own understudy */
};

static jp_status play(jpi_call *call, jpi_rehearsal *part) {
    call->rehearsal = part;
    jp_status status = part->script->dry_run(call, part->script);
    call->rehearsal = NULL;
    if (part->has_understudy)
        pthread_join(part->understudy, NULL);
    call->compiles += part->understudy_compiles;
    return status;
}

/* A failure is dropped here: the calling thread meets it again, and so gets the message. */
static void *understudy(void *argument) {
    jpi_rehearsal *lead = argument;
    jpi_rehearsal part = {lead->script, lead->context, lead->queue, lead->threads_before + 1};
    void *previous;
    if (jpi_context_enter(part.context, &previous) != JP_OK)
        return NULL;
    jpi_call call;
    jpi_begin(&call, part.context, part.queue);
    play(&call, &part);
    jpi_context_leave(part.context, previous);
    lead->understudy_compiles = call.compiles;
    return NULL;
}

/* The log callback is promised the calling thread, and signals are the application's to handle. */
void jpi_start_understudy(void *rehearsal) {
    jpi_rehearsal *part = rehearsal;
    cpu_set_t cores;
    int threads = part->threads_before + 1;
    if (part->has_understudy || part->context->logger.callback || threads == MAX_THREADS ||
        sched_getaffinity(0, sizeof cores, &cores) != 0 || threads >= CPU_COUNT(&cores))
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, COMPILER_STACK_BYTES);
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    part->has_understudy = pthread_create(&part->understudy, &attributes, understudy, part) == 0;
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    pthread_attr_destroy(&attributes);
}

jp_status jpi_pass_over(jpi_rehearsal *part) {
    part->passed_over = true;
    return JP_OK;
}

jp_status jpi_rehearse(jpi_call *call, const jpi_script *script) {
    jpi_rehearsal part = {script, call->context, call->queue};
    JPI_TRY(play(call, &part));
    return part.passed_over ? script->dry_run(call, script) : JP_OK;
}
