/* The tables in src/tuning, and JITPRIM_TUNE. */
#include "support/test.h"

static jp_status create_with(const char *tune) {
    jp_context *context = NULL;
    setenv("JITPRIM_TUNE", tune, 1);
    jp_status status = jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context);
    setenv("JITPRIM_TUNE", "", 1);
    jp_context_destroy(context);
    return status;
}

/* A radix sort's scratch has a row for each tile, so it shows which tiles were chosen. */
static uint64_t sort_scratch(const char *tune) {
    jp_view keys = JP_ARRAY(JP_U8, NULL);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(OPEN_SESSION(.tune = tune).context,
                  JP_ARGS(sort, .keys = keys, .keys_out = keys, .n = 60000), &info));
    return info.scratch_bytes;
}

TEST(the_table_of_every_target_is_sound, NO_QUEUE) {
    static const char *const targets[] = {"sm_75",  "sm_80",  "sm_86",  "sm_87",  "sm_89", "sm_90",
                                          "sm_100", "sm_103", "sm_110", "sm_120", "sm_121"};
    FOR_EACH_ROUND (k, LENGTH(targets))
        OPEN_SESSION(.options =
                         JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = targets[k]));
}

TEST(a_setting_overrides_the_tables_however_it_is_typed, PLAIN) {
    uint64_t clean = sort_scratch("whole_sort.small=1,radix.items=3");
    assert_true(clean > sort_scratch("whole_sort.small=1"));
    assert_int_equal(sort_scratch(" Whole_Sort.SMALL = 1 , radix.items=7;radix.items=3,\r\n"),
                     clean);
}

TEST(a_bad_setting_is_named, NO_QUEUE) {
    OK(create_with(" "));
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scam.threads=64"), "JITPRIM_TUNE", "\"scam\"");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scan.thread=64"), "\"thread\"", "vectors");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scan.threads=65"), "65", "multiple of 32");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scan.vectors=0"), "vectors", "from 1");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scan.vectors=3x"), "\"3x\"");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("scan.vectors"), "knob=value");
    EXPECT_ERROR(JP_ERROR_INVALID, create_with("vectors=3"), "family.knob=value");
}
