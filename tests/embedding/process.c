/* The library inside a process: settings, profilers and forks. */
#include "cache/harness.h"
#include "six.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static jp_status try_default_context(void) {
    jp_context *context;
    jp_status status = jp_context_create(NULL, &context);
    jp_context_destroy(context);
    return status;
}

TEST(settings_may_have_spaces_line_ends_and_capitals, NO_QUEUE) {
    set_variable("JITPRIM_BACKEND", " Compile-Only\r\n");
    set_variable("JITPRIM_TARGET", "\tSM_86 \r");
    set_variable("JITPRIM_NVRTC", " ");
    set_variable("JITPRIM_LOG", " Off ");
    jp_context_info info = info_of(OPEN_SESSION(0).context);
    assert_int_equal(info.backend, JP_BACKEND_COMPILE_ONLY);
    assert_string_equal(info.target, "sm_86");
    info = info_of(OPEN_SESSION(.options = JP_OPTIONS(.target = "sm_90")).context);
    assert_string_equal(info.target, "sm_90");
}

TEST(a_bad_setting_is_named, NO_QUEUE) {
    static const struct {
        const char *variable, *value, *cause;
    } cases[] = {{"JITPRIM_BACKEND", "gpu", "JITPRIM_BACKEND is \"gpu\""},
                 {"JITPRIM_LOG", "loud", "JITPRIM_LOG is \"loud\""},
                 {"JITPRIM_TARGET", "9.0", "form sm_90"},
                 {"JITPRIM_TARGET", "sm_90 -G", "form sm_90"},
                 {"JITPRIM_TARGET", "sm_70", "the oldest is sm_75"},
                 {"JITPRIM_TARGET", "sm_91", "sm_91"},
                 {"JITPRIM_TARGET", "sm_900", "sm_900"}};
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        describe_case("%s=%s", cases[k].variable, cases[k].value);
        set_variable("JITPRIM_BACKEND", "compile-only");
        set_variable("JITPRIM_TARGET", "sm_90");
        set_variable(cases[k].variable, cases[k].value);
        EXPECT_ERROR(JP_ERROR_INVALID, try_default_context(), cases[k].cause);
    }
    set_variable("JITPRIM_BACKEND", "compile-only");
    set_variable("JITPRIM_TARGET", "");
    EXPECT_ERROR(JP_ERROR_MISSING, try_default_context(), "needs a target");
    set_variable("JITPRIM_BACKEND", format_text("%5000s", "x"));
    EXPECT_ERROR(JP_ERROR_INVALID, try_default_context(), "JITPRIM_BACKEND");
    set_variable("JITPRIM_BACKEND", format_text("%05000d", 0));
    EXPECT_ERROR(JP_ERROR_INVALID, try_default_context(), "JITPRIM_BACKEND", "longer");
}

TEST(a_profiler_sees_a_range_for_each_call, PLAIN) {
#ifdef PROFILER_PATH
    set_variable("NVTX_INJECTION64_PATH", PROFILER_PATH);
    EXPECT_TEXT(RUN(0, CLIENT_PATH, "0")->out,
                "jitprim:jp_alloc{}jitprim:jp_upload{}jitprim:jp_reduce{}"
                "jitprim:jp_download{}jitprim:jp_free{}");
#else
    print_message("This test needs the NVTX header at build time.\n");
    skip();
#endif
}

/* A thread that compiles the sum, and stops in its first message until it is told to go on. */
typedef struct Compile {
    pthread_t thread;
    sem_t stopped, resumed;
    bool has_stopped;
    jp_context *context;
    jp_status status;
} Compile;

static void stop_once(void *user, int32_t level, const char *message) {
    (void)level, (void)message;
    Compile *compile = user;
    if (compile->has_stopped)
        return;
    compile->has_stopped = true;
    sem_post(&compile->stopped);
    sem_wait(&compile->resumed);
}

static void *run_compile(void *argument) {
    Compile *compile = argument;
    compile->status = prepare_six(compile->context);
    sem_post(&compile->stopped);
    return NULL;
}

/* Gives the exit status of a child that runs `body`, or -1 if it crashed or hung. */
static int in_child(int (*body)(Session), Session session) {
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(body(session));
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status)
               ? WEXITSTATUS(status)
               : -1;
}

/* Gives what `body` gave in the child. The parent's compile must still succeed. */
static int fork_while_compiling(uint32_t backend, const char *target, int (*body)(Session)) {
    static Compile compile;
    compile = (Compile){0};
    sem_init(&compile.stopped, 0, 0);
    sem_init(&compile.resumed, 0, 0);
    Session session =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = backend, .target = target, .no_disk_cache = 1,
                                           .log = stop_once, .user = &compile));
    compile.context = session.context;
    assert_int_equal(pthread_create(&compile.thread, NULL, run_compile, &compile), 0);
    sem_wait(&compile.stopped);
    int outcome = in_child(body, session);
    sem_post(&compile.resumed);
    pthread_join(compile.thread, NULL);
    assert_int_equal(compile.status, JP_OK);
    return outcome;
}

enum { NOT_REFUSED = 100 };

static int use_old_context_then_a_new_one(Session old) {
    jp_context_info info = {.size = sizeof info};
    jp_queue *queue;
    if (prepare_six(old.context) != JP_ERROR_FORKED || !strstr(jp_last_error(), "fork") ||
        get_six(old.queue) != JP_ERROR_FORKED ||
        jp_queue_create(old.context, NULL, &queue) != JP_ERROR_FORKED ||
        jp_context_get_info(old.context, &info) != JP_ERROR_FORKED)
        return NOT_REFUSED;
    jp_queue_destroy(old.queue);
    jp_context_destroy(old.context);
    return get_six_alone();
}

/* CUDA is lost to the child for good, but the cpu back end can start again. */
TEST(the_child_of_a_fork_gets_a_prompt_error, PLAIN) {
    assert_int_equal(fork_while_compiling(JP_BACKEND_DEFAULT, NULL, use_old_context_then_a_new_one),
                     on_gpu() ? JP_ERROR_FORKED : JP_OK);
    OK(get_six(q));
}

static int compile_anew(Session old) {
    (void)old;
    jp_context *context;
    jp_status status = jp_context_create(
        JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90", .no_disk_cache = 1),
        &context);
    return status == JP_OK ? prepare_six(context) : status;
}

TEST(nvrtc_is_refused_only_to_a_child_forked_in_mid_compile, NO_QUEUE) {
    skip_without_nvrtc();
    set_variable("JITPRIM_NVRTC", NULL); /* the first message then comes as NVRTC is loaded */
    assert_int_equal(fork_while_compiling(JP_BACKEND_COMPILE_ONLY, "sm_90", compile_anew),
                     JP_ERROR_FORKED);
    assert_int_equal(in_child(compile_anew, (Session){0}), JP_OK);
}
