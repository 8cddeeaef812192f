/* Which GPUs a shipped folder serves. */
#include "cache/harness.h"
#include "mock.h"

#define ITEMS JP_ARRAY(JP_U32, (void *)(1L << 40))

/* These bins fit the shared memory of only some GPUs, and the kernel that counts may start early. */
static uint64_t compiles_on(int sm, int shared_kib) {
    mock_start();
    mock.sm = sm;
    mock.shared_kib = shared_kib;
    Session session =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_CUDA, .no_disk_cache = 1));
    OK(jp_histogram(session.queue,
                    JP_ARGS(histogram, .in = ITEMS, .out = JP_ARRAY(JP_U32, (void *)(1L << 41)),
                            .n = 1 << 22, .bins = 30000)));
    return info_of(session.context).compiles;
}

static void ship(const char *target) {
    char *record = format_text("%s/calls", new_folder()), *shipped = new_folder();
    set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", NULL);
    set_variable("JITPRIM_RECORD", record);
    compiles_on(90, 227);
    assert_true(mock.launched_early);
    set_variable("JITPRIM_RECORD", NULL);
    COMMAND(0, "cache", "build", record, "--target", target, "--dir", shipped, "--max-items=1");
    set_variable("JITPRIM_READ_ONLY_CACHE_DIRS", shipped);
}

TEST(machine_code_serves_the_later_gpus_of_its_generation, NO_QUEUE) {
    skip_without_nvrtc();
    ship("sm_80");
    static const int served[][2] = {{80, 163}, {86, 99}, {89, 99}};
    FOR_EACH_ROUND (k, LENGTH(served)) {
        assert_int_equal(compiles_on(served[k][0], served[k][1]), 0);
        assert_false(mock.loaded_ptx);
    }
    assert_int_not_equal(compiles_on(75, 64), 0);
}

TEST(ptx_serves_all_later_gpus_and_never_starts_early_if_it_cannot_wait, NO_QUEUE) {
    skip_without_nvrtc();
    ship("compute_80");
    static const int served[][2] = {{90, 227}, {120, 99}, {130, 99}};
    FOR_EACH_ROUND (k, LENGTH(served)) {
        assert_int_equal(compiles_on(served[k][0], served[k][1]), 0);
        assert_true(mock.loaded_ptx);
        assert_false(mock.launched_early);
    }
}
