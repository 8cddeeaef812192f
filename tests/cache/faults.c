/* Whatever happens to the cache's files and to other writers, the answer is right. */
#include "harness.h"
#include "sum.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROCESSES = 16 };

#define UP_TO_8 "0", "1", "2", "3", "4", "5", "6", "7", "8"

/* Half of the writers never destroy their context. */
TEST(many_writers_all_reach_the_index, NO_QUEUE) {
    char *cache = use_new_cache();
    Process *writers[PROCESSES];
    for (int k = 0; k < PROCESSES; k++)
        writers[k] = START(CLIENT_PATH, k % 2 ? "-k" : "--", "0", format_text("%d", k + 1));
    for (int k = 0; k < PROCESSES; k++)
        EXPECT_TEXT(FINISH(writers[k], 0)->out, "warnings 0");
    expect_indexed(cache, PROCESSES + 1);
    CLIENT(0, PROCESSES + 1, 0, UP_TO_8, "9", "10", "11", "12", "13", "14", "15", "16");
    EXPECT_TEXT(COMMAND(0, "cache", "verify")->out, "17 sound, 0 damaged; the index is current");
}

/* A full cache of operators 1 and 2, so that the client's "1" is a hit and its "0" evicts. */
typedef struct FullCache {
    char *dir;
    char *paths[2];
    Bytes entries[2];
} FullCache;

static FullCache fill_cache(void) {
    FullCache full = {use_new_cache_and_mock()};
    CLIENT(2, 0, 0, "1", "2");
    for (int k = 0; k < 2; k++) {
        full.paths[k] = entries_in(full.dir)->gl_pathv[k];
        full.entries[k] = read_file(full.paths[k]);
    }
    set_variable("JITPRIM_CACHE_MAX_BYTES", format_text("%d", (int)bytes_in(full.dir) * 5 / 4));
    return full;
}

static Process *start_with_fault(const FullCache *full, int64_t at, int fault) {
    const glob_t *files = files_in(full->dir, "*.*");
    for (size_t k = 0; k < files->gl_pathc; k++)
        unlink(files->gl_pathv[k]);
    for (int k = 0; k < 2; k++)
        write_file(full->paths[k], full->entries[k].data, full->entries[k].size);
    COMMAND(0, "cache", "prune");

    describe_case("fault %d at call %d", fault, (int)at);
    set_variable("FAULT_AT", format_text("%d", (int)at));
    set_variable("FAULT", format_text("%d", fault));
    Process *client = START(CLIENT_PATH, "1", "0");
    set_variable("FAULT", NULL);
    return client;
}

static void expect_whole(const char *cache) {
    COMMAND(0, "cache", "verify");
    assert_in_range(cJSON_GetArraySize(index_rows(cache)), 1, 3);
}

TEST(each_file_call_may_fail, NO_QUEUE) {
    static const int errors[] = {ESTALE, ENOENT, ENOSPC, ENOLCK};
    static const char *const calls[] = {"<open>",   "<read>",   "<write>", "<close>",
                                        "<rename>", "<unlink>", "<lock>"};
    FullCache full = fill_cache();
    for (int e = 0; e < LENGTH(errors); e++) {
        bool failed[LENGTH(calls)] = {false};
        FOR_EACH_ROUND (at, INT_MAX) {
            Process *client = FINISH(start_with_fault(&full, at + 1, errors[e]), 0);
            assert_true(strstr(client->out, "warnings 0") || strstr(client->out, "warnings 1\n"));
            assert_int_equal(files_in(full.dir, "*.partial")->gl_pathc, 0);
            expect_whole(full.dir);
            for (int k = 0; k < LENGTH(calls); k++)
                failed[k] |= strcmp(client->err, calls[k]) == 0;
            if (!*client->err)
                break;
        }
        for (int k = 0; k < LENGTH(calls); k++)
            if (!failed[k])
                FAIL("no %s was made to fail", calls[k]);
    }
}

/* The next writer does not wait long, and leaves the index right. */
static void expect_no_hindrance(const char *cache) {
    double start = seconds_now();
    RUN(0, CLIENT_PATH, "0", "2");
    assert_true(seconds_now() - start < 10);
    expect_whole(cache);
}

TEST(a_writer_may_die_at_each_file_call, NO_QUEUE) {
    FullCache full = fill_cache();
    FOR_EACH_ROUND (at, INT_MAX) {
        Process *client = start_with_fault(&full, at + 1, -SIGKILL);
        assert_true(await_process(client));
        if (client->status == 0) {
            assert_true(at > 20);
            break;
        }
        FINISH(client, -SIGKILL);
        expect_whole(full.dir);
        expect_no_hindrance(full.dir);
        expect_indexed(full.dir, entries_in(full.dir)->gl_pathc);
    }
}

/* Stopping at every third call is enough to stop it with the lock, and without. */
TEST(a_writer_may_stop_and_go_on, NO_QUEUE) {
    FullCache full = fill_cache();
    FOR_EACH_ROUND (at, INT_MAX) {
        Process *client = start_with_fault(&full, 3 * at + 1, -SIGSTOP);
        if (await_process(client)) {
            assert_true(at > 7);
            break;
        }
        expect_no_hindrance(full.dir);
        kill(client->id, SIGCONT);
        FINISH(client, 0);
        expect_indexed(full.dir, entries_in(full.dir)->gl_pathc);
    }
}

TEST(a_writer_stuck_in_its_compiler_holds_no_one_up, NO_QUEUE) {
    char *cache = use_new_cache_and_mock(), *gate = close_gate();
    Process *stuck = START(CLIENT_PATH, "0");
    await_compilers(gate, 1);
    set_variable("MOCK_GATE", NULL);
    CLIENT(1, 0, 0, "0");
    kill_process(stuck);
    CLIENT(0, 1, 0, "0");
    expect_indexed(cache, 1);
}

static jp_context_info sum_in_new_context(const jp_context_options *options, int number) {
    int64_t scope = begin_scope();
    Session session = OPEN_SESSION(.options = options);
    Numbered op = numbered_operator(number);
    int32_t result = op.answer;
    OK(session.queue ? run_sum(session.queue, JP_CODE(op.text), &result)
                     : prepare_sum(session.context, JP_CODE(op.text)));
    assert_int_equal(result, op.answer);
    jp_context_info info = info_of(session.context);
    end_scope(scope);
    return info;
}

/* A disk hit is counted for whatever reaches the loader, and the compile-only one takes anything.
 */
static void damage_entry_in_each_way(jp_context_options options) {
    options.cache_dir = new_folder();
    sum_in_new_context(&options, 1);
    Bytes other = read_file(entries_in(options.cache_dir)->gl_pathv[0]);
    options.cache_dir = new_folder();
    sum_in_new_context(&options, 0);
    const char *path = entries_in(options.cache_dir)->gl_pathv[0];
    Bytes whole = read_file(path), flipped = read_file(path);
    flipped.data[whole.size / 8] ^= 1;
    const Bytes damaged[] = {
        {whole.data, 0}, {whole.data, 64}, {whole.data, whole.size / 2}, flipped, other};
    FOR_EACH_ROUND (k, LENGTH(damaged)) {
        describe_case("damage %d", (int)k);
        write_file(path, damaged[k].data, damaged[k].size);
        assert_int_equal(sum_in_new_context(&options, 0).compiles, 1);
        assert_int_equal(sum_in_new_context(&options, 0).compiles, 0);
        EXPECT_TEXT(COMMAND(0, "cache", "verify", "--dir", options.cache_dir)->out, "is current");
    }
}

TEST(a_damaged_entry_is_rebuilt, NO_QUEUE) {
    if (!on_gpu())
        use_new_cache_and_mock();
    damage_entry_in_each_way(*JP_OPTIONS(.backend = JP_BACKEND_DEFAULT));
}

TEST(a_damaged_cubin_never_reaches_the_loader, NO_QUEUE) {
    skip_without_nvrtc();
    damage_entry_in_each_way(*JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"));
}

static Bytes replaced(Bytes text, const char *old, const char *new) {
    const char *at = strstr(text.data, old);
    assert_non_null(at);
    char *result = format_text("%.*s%s%s", (int)(at - text.data), text.data, new, at + strlen(old));
    return (Bytes){result, strlen(result)};
}

TEST(a_damaged_index_is_valid_after_a_hit, NO_QUEUE) {
    char *cache = use_new_cache_and_mock();
    CLIENT(1, 0, 0, "0");
    const cJSON *rows = index_rows(cache);
    char *outside = format_text("%s/%s", cache, text_of(rows->child, "file"));
    write_text(outside, "not the cache's");
    Bytes whole = read_file(index_path(cache));
    const Bytes damaged[] = {
        {"", 0},
        {(char[64]){0}, 64},
        {whole.data, whole.size / 2},
        {"[]", 2},
        replaced(whole, "\"entries\":", "\"entries\":7,\"others\":"),
        replaced(whole, "\"size\":", "\"size\":\"big\",\"other\":"),
        replaced(whole, "\"key\":", "\"key\":[],\"other\":"),
        replaced(whole, "a + b", "a - b"),
        replaced(whole, "\"file\":\"", "\"file\":\"../"),
        replaced(whole, "\"key\":\"", "\"key\":\"../"),
    };
    FOR_EACH_ROUND (k, LENGTH(damaged)) {
        describe_case("damage %d", (int)k);
        write_file(index_path(cache), damaged[k].data, damaged[k].size);
        CLIENT(0, 1, 0, "0");
        assert_true(cJSON_Compare(index_rows(cache), rows, true));
    }
    write_file(index_path(cache), damaged[8].data, damaged[8].size);
    COMMAND(0, "cache", "prune", "--max-bytes=1");
    expect_indexed(cache, 0);
    assert_string_equal(read_file(outside).data, "not the cache's");
}

TEST(no_home_costs_one_warning, NO_QUEUE) {
    char *home = use_new_cache_and_mock();
    char *missing = format_text("%s/missing", home), *file = format_text("%s/file", home);
    write_text(file, "mine");
    chmod(home, S_IRUSR | S_IXUSR);
    set_variable("CLIENT_OBEYS_PERMISSIONS", "1");
    set_variable("XDG_CACHE_HOME", NULL);
    char *missing_in_writable = format_text("%s/missing", new_folder());
    const char *const cases[][2] = {
        {NULL, NULL}, {missing, NULL}, {missing_in_writable, NULL}, {home, NULL}, {home, file}};
    FOR_EACH_ROUND (k, LENGTH(cases)) {
        set_variable("HOME", cases[k][0]);
        set_variable("JITPRIM_CACHE_DIR", cases[k][1]);
        CLIENT(2, 0, 1, "0", "1");
    }
    assert_false(exists(missing_in_writable));
    assert_string_equal(read_file(file).data, "mine");
}

TEST(a_read_only_warm_cache_still_hits, NO_QUEUE) {
    char *cache = use_new_cache_and_mock();
    CLIENT(1, 0, 0, "0");
    RUN(0, "chmod", "-R", "a-w", cache);
    set_variable("CLIENT_OBEYS_PERMISSIONS", "1");
    CLIENT(0, 1, 0, "0");
    CLIENT(2, 1, 1, "0", "1", "2");
    expect_indexed(cache, 1);
}

/* The writers are at work, so a file may be gone by the time that it is opened. */
static void damage_at_random(const char *cache) {
    const glob_t *files = files_in(cache, "*");
    uint64_t choice = random_bits(), place = random_bits();
    int64_t kind = random_between(0, 3);
    if (!files->gl_pathc)
        return;
    const char *path = files->gl_pathv[choice % files->gl_pathc];
    struct stat status;
    FILE *file = fopen(path, "r+");
    if (!file)
        return;
    long offset = fstat(fileno(file), &status) == 0 ? (long)(place % (status.st_size + 1)) : 0;
    if (kind == 0)
        unlink(path);
    else if (kind == 1)
        rename(path, files->gl_pathv[place % files->gl_pathc]);
    else if (kind == 2)
        assert_int_equal(ftruncate(fileno(file), offset), 0);
    else if (fseek(file, offset, SEEK_SET) == 0)
        fwrite(&choice, sizeof choice, 1, file);
    fclose(file);
}

static Process *start_worker(void) {
    char *seed = format_text("%d", (int)random_between(1, INT_MAX));
    return START(CLIENT_PATH, "-t4", "-r5", "-s", seed, UP_TO_8);
}

/* --seed N gives other choices. */
TEST(stress_with_kills_and_damage, NO_QUEUE) {
    enum { STEPS = 200, STEPS_PER_KILL = 12 };
    char *cache = use_new_cache_and_mock();
    CLIENT(9, 0, 0, UP_TO_8);
    uint64_t cap = bytes_in(cache) / 2;
    set_variable("JITPRIM_CACHE_MAX_BYTES", format_text("%d", (int)cap));

    Process *workers[PROCESSES];
    for (int k = 0; k < PROCESSES; k++)
        workers[k] = start_worker();
    for (int step = 1; step <= STEPS; step++) {
        sleep_milliseconds(10);
        damage_at_random(cache);
        if (step % STEPS_PER_KILL)
            continue;
        Process **victim = &workers[random_between(0, PROCESSES - 1)];
        kill(-(*victim)->id, SIGKILL);
        assert_true(await_process(*victim));
        FINISH(*victim, (*victim)->status ? -SIGKILL : 0);
        *victim = start_worker();
    }
    for (int k = 0; k < PROCESSES; k++)
        FINISH(workers[k], 0);

    CLIENT(1, 0, 0, "9");
    EXPECT_TEXT(COMMAND(0, "cache", "verify")->out, "0 damaged; the index is current");
    const glob_t *abandoned = files_in(cache, "*.partial");
    for (size_t k = 0; k < abandoned->gl_pathc; k++)
        unlink(abandoned->gl_pathv[k]);
    assert_in_range(bytes_in(cache), 1, cap);
}
