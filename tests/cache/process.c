/* The library in a process that forks, exits, unloads it, or has an odd NVRTC or none. */
#include "harness.h"
#include "sum.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

static void *sum_on(void *queue) {
    int32_t result;
    return run_sum(queue, JP_CODE("a + b"), &result) == JP_OK && result == 6 ? queue : NULL;
}

/* It asks for the very kernel that a thread, which it does not have, is compiling. */
static _Noreturn void be_the_child(Session session) {
    alarm(20);
    int32_t result;
    bool refused = run_sum(session.queue, JP_CODE("a + b"), &result) == JP_ERROR_FORKED &&
                   prepare_sum(session.context, JP_CODE("a + b")) == JP_ERROR_FORKED &&
                   strstr(jp_last_error(), "fork");
    jp_queue_destroy(session.queue);
    jp_context_destroy(session.context);
    exit(refused ? EXIT_SUCCESS : EXIT_FAILURE);
}

TEST(a_child_forked_during_a_compile_gets_a_prompt_error, NO_QUEUE) {
    char *cache = use_new_cache_and_mock(), *gate = close_gate();
    Session session = OPEN_SESSION(0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, sum_on, session.queue), 0);
    await_compilers(gate, 1);
    pid_t child = fork();
    if (child == 0)
        be_the_child(session);
    int status = -1;
    waitpid(child, &status, 0);
    open_gate(gate);
    void *succeeded;
    pthread_join(thread, &succeeded);
    assert_int_equal(status, 0);
    assert_non_null(succeeded);
    expect_indexed(cache, 1);
}

/* On the GPU where there is one. */
static char *use_new_cache_on_any_back_end(void) {
    bool gpu = on_gpu();
    char *cache = use_new_cache_and_mock();
    set_variable("JITPRIM_BACKEND", gpu ? "cuda" : "cpu");
    set_variable("ASAN_OPTIONS", "detect_leaks=0"); /* contexts are left alive on purpose */
    return cache;
}

TEST(returning_from_main_prints_nothing_and_completes_the_index, NO_QUEUE) {
    char *cache = use_new_cache_on_any_back_end();
    CLIENT(2, 0, 0, "-k", "0", "1");
    expect_indexed(cache, 2);
}

TEST(the_library_can_be_loaded_and_unloaded_20_times, NO_QUEUE) {
    use_new_cache_on_any_back_end();
    Process *run = RUN(0, RELOADER_PATH, LIBRARY_PATH);
    assert_string_equal(run->out, "");
    assert_string_equal(run->err, "");
    EXPECT_TEXT(COMMAND(0, "cache", "verify")->out, "the index is current");
}

static int match_object(struct dl_phdr_info *object, size_t size, void *name) {
    (void)size;
    const char **wanted = name;
    if (!strstr(object->dlpi_name, *wanted))
        return 0;
    *wanted = object->dlpi_name;
    return 1;
}

/* Copies the loaded library whose path holds `name`. */
static char *copy_loaded(const char *name, const char *folder) {
    assert_true(dl_iterate_phdr(match_object, (void *)&name));
    RUN(0, "cp", name, folder);
    return format_text("%s/%s", folder, basename(name));
}

/* Without its cache, the loader knows only the system's own folders. */
static Process *prepare_off_the_loader_s_path(const char *number) {
    Dl_info loader;
    assert_true(dladdr((void *)getauxval(AT_BASE), &loader));
    set_variable("LD_LIBRARY_PATH", NULL);
    Process *client = START(loader.dli_fname, "--inhibit-cache", CLIENT_PATH, "-p", number);
    assert_true(await_process(client));
    return client;
}

static char *use_new_cache_for(const char *target) {
    skip_without_nvrtc();
    char *cache = use_new_cache();
    set_variable("JITPRIM_BACKEND", "compile-only");
    set_variable("JITPRIM_TARGET", target);
    return cache;
}

TEST(nvrtc_works_off_the_loader_s_path_and_names_lost_builtins, NO_QUEUE) {
    use_new_cache_for("sm_90");
    char *folder = new_folder();
    set_variable("JITPRIM_NVRTC", copy_loaded("libnvrtc.so", folder));
    char *builtins = copy_loaded("libnvrtc-builtins.so", folder);
    EXPECT_TEXT(FINISH(prepare_off_the_loader_s_path("0"), 0)->out, "disk hits 0");

    unlink(builtins);
    Process *client = prepare_off_the_loader_s_path("1");
    if (client->status == 0) {
        print_message("This test needs a system whose own folders hold no NVRTC.\n");
        skip();
    }
    EXPECT_TEXT(client->err, "JP_ERROR_NO_COMPILER");
    EXPECT_TEXT(client->err, basename(builtins));
    assert_null(strstr(client->err, "a + b"));
}

TEST(info_reports_each_part_and_what_to_do_without_it, NO_QUEUE) {
    bool gpu = on_gpu();
    char *cache = use_new_cache_for("sm_90");
    char *out = COMMAND(0, "info")->out;
    EXPECT_TEXT(out, gpu ? "driver   for CUDA 1" : "driver ");
    EXPECT_TEXT(out, "NVRTC    nvrtc 1");
    EXPECT_TEXT(out, format_text("cache    %s\n         0 kernels, 0 B of 1.0 GiB\n", cache));
    assert_null(strstr(out, "C++      missing"));
    assert_null(strstr(out, "cannot be written"));

    set_variable("CUDA_VISIBLE_DEVICES", "");
    set_variable("JITPRIM_NVRTC", "/no/libnvrtc.so");
    set_variable("JITPRIM_CXX", "/no/c++");
    set_variable("JITPRIM_CACHE_DIR", COMMAND_PATH);
    out = COMMAND(0, "info")->out;
    EXPECT_TEXT(out, "GPU      missing");
    EXPECT_TEXT(out, "NVRTC    missing");
    EXPECT_TEXT(out, "/no/libnvrtc.so");
    EXPECT_TEXT(out, "install g++");
    EXPECT_TEXT(out, "Set JITPRIM_CACHE_DIR");
}

/* The loader names each library that it looks for. */
static Process *run_without_nvrtc(const char *const *arguments) {
    set_variable("LD_DEBUG", "libs");
    Process *run = FINISH(start_process(arguments), 0);
    set_variable("LD_DEBUG", NULL);
    EXPECT_TEXT(run->err, "libjitprim");
    assert_null(strstr(run->err, "libnvrtc"));
    return run;
}

TEST(a_read_only_folder_hits_without_nvrtc_and_is_not_touched, NO_QUEUE) {
    char *shipped = use_new_cache_for("sm_80"), *own = new_folder();
    RUN(0, CLIENT_PATH, "-p", "0");
    char *before = RUN(0, "ls", "-l", "--full-time", format_text("%s/v1", shipped))->out;
    set_variable("JITPRIM_CACHE_DIR", own);
    Process *run = run_without_nvrtc((const char *[]){CLIENT_PATH, "-p", "-d", shipped, "0", NULL});
    EXPECT_TEXT(run->out, "compiles 0");
    assert_int_equal(entries_in(own)->gl_pathc, 0);
    RUN(0, CLIENT_PATH, "-p", "-d", shipped, "0", "1");
    expect_indexed(own, entries_in(shipped)->gl_pathc);
    assert_string_equal(RUN(0, "ls", "-l", "--full-time", format_text("%s/v1", shipped))->out,
                        before);
}

TEST(a_variable_names_read_only_folders_as_people_write_it, NO_QUEUE) {
    char *shipped = use_new_cache_and_mock(), *empty = new_folder();
    RUN(0, CLIENT_PATH, "-p", "0");
    set_variable("JITPRIM_CACHE_MAX_BYTES", "0");
    const char *const lists[] = {shipped, format_text("%s:%s", empty, shipped),
                                 format_text(": %s/caché perdu ::\t%s : \r\n", empty, shipped)};
    FOR_EACH_ROUND (k, LENGTH(lists)) {
        set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", lists[k]);
        EXPECT_TEXT(RUN(0, CLIENT_PATH, "-p", "0")->out, "compiles 0");
    }
    EXPECT_TEXT(RUN(0, CLIENT_PATH, "-p", "-d", empty, "0")->out, "disk hits 0");

    char *many = "a";
    for (int k = 0; k < 256; k++)
        many = format_text("%s:a", many);
    set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", many);
    EXPECT_TEXT(RUN(1, CLIENT_PATH, "-p", "0")->err, "CACHE_DIRS names more than 256 folders");
    set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", many + 2);
    EXPECT_TEXT(RUN(0, CLIENT_PATH, "-p", "0")->out, "disk hits 0, warnings 0");
}

TEST(a_folder_to_ship_is_filled_whole_beside_an_installed_one, NO_QUEUE) {
    char *installed = use_new_cache_for("sm_80");
    RUN(0, CLIENT_PATH, "-p", "0");
    char *filled = use_new_cache_for("sm_80");
    set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", installed);
    RUN(0, CLIENT_PATH, "-p", "0");
    expect_indexed(filled, entries_in(installed)->gl_pathc);
}
