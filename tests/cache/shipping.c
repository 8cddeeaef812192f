/* JITPRIM_RECORD and jitprim cache build, as a user meets them. */
#include "harness.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUILD(status, record, dir, ...)                                                            \
    COMMAND(status, "cache", "build", record, "--dir", dir, __VA_ARGS__)

static char *start_recording(void) {
    char *record = format_text("%s/the calls.jsonl", new_folder());
    set_variable("JITPRIM_RECORD", format_text("%s\r\n", record));
    return record;
}

static int count_of(const char *part, const char *text) {
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static char *record_the_example(void) {
    use_new_cache();
    char *record = start_recording();
    EXPECT_TEXT(RUN(0, SHIP_PATH, "100")->out, "15 multiples");
    return record;
}

TEST(the_example_is_built_for_two_targets_and_for_others_to_read, NO_QUEUE) {
    skip_without_nvrtc();
    char *record = record_the_example(), *share = format_text("%s/share", new_folder());
    char *shipped = format_text("%s/kernels", share);
    Bytes before = read_file(record);
    set_variable("JITPRIM_CACHE_MAX_BYTES", "0");
    umask(022);
    Process *build =
        BUILD(0, record, shipped, "--target", "SM_90, compute_120", "--max-items", "1e6");
    EXPECT_TEXT(build->out, "sm_90: 1 call, ");
    assert_string_equal(build->err, "");
    assert_string_equal(read_file(record).data, before.data);
    int cubins = 0, all = 0;
    for (const cJSON *row = index_rows(shipped)->child; row; row = row->next, all++)
        cubins += strcmp(text_of(row, "target"), "sm_90") == 0;
    assert_true(cubins > 0 && cubins < all);
    expect_indexed(shipped, (size_t)all);
    assert_string_equal(RUN(0, "find", share, "!", "-name", "tally", "!", "-perm", "-o=r")->out,
                        "");

    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0 && unlockpt(terminal) == 0);
    build = RUN(0, "sh", "-c",
                "\"$0\" cache build \"$1\" --dir \"$2\" --target sm_90 --max-items 2^10 2>$3",
                COMMAND_PATH, record, shipped, ptsname(terminal));
    EXPECT_TEXT(build->out, "sm_90: 1 call, 0 kernels compiled");
    char shown[256] = "";
    assert_true(read(terminal, shown, sizeof shown - 1) > 0);
    close(terminal);
    EXPECT_TEXT(shown, "sm_90: call 1 of 1, jp_reduce; 0 kernels compiled");

    EXPECT_TEXT(
        BUILD(1, record, format_text("%s/below", record), "--target", "sm_90", "--max-items=1")
            ->err,
        "cannot write the kernel cache");
}

TEST(a_call_gets_one_line_and_a_refused_one_none, PLAIN) {
    char *record = start_recording();
    jp_queue *queue = OPEN_SESSION(.options = NULL).queue;
    int32_t *d_items = zeroed_device(JP_I32, 100);
    OK(jp_wait(q));
    for (int32_t n = -1; n < 100; n++)
        jp_transform(queue, JP_ARGS(transform, .in = JP_VALUE(&n), .out = JP_STRIDED(d_items, 4),
                                    .n = n ? n : 1));
    OK(jp_wait(queue));
    char *text = read_file(record).data;
    assert_int_equal(count_of("\n", text), 1);
    EXPECT_TEXT(
        text,
        "{\"version\":1,\"call\":\"jp_transform\",\"args\":{\"in\":{\"type\":\"i32\",\"kind\":3},");

    set_variable("JITPRIM_RECORD", "/dev/full");
    queue = OPEN_SESSION(.options = NULL).queue;
    EXPECT_ERROR(
        JP_ERROR_INVALID,
        jp_transform(queue, JP_ARGS(transform, .in = JP_ARRAY(d_items), .out = JP_ARRAY(d_items))),
        "JITPRIM_RECORD", "No space");
    jp_context *context;
    set_variable("JITPRIM_RECORD", format_text("%s/below", record));
    EXPECT_ERROR(JP_ERROR_INVALID, jp_context_create(NULL, &context), "JITPRIM_RECORD", "below");
}

TEST(many_processes_record_to_one_file, NO_QUEUE) {
    use_new_cache_and_mock();
    char *record = start_recording();
    Process *clients[8];
    for (int k = 0; k < LENGTH(clients); k++)
        clients[k] = START(CLIENT_PATH, "-p", "0", "1", "2");
    for (int k = 0; k < LENGTH(clients); k++)
        FINISH(clients[k], 0);
    assert_int_equal(count_of("\n", read_file(record).data), 3 * LENGTH(clients));
    skip_without_nvrtc();
    EXPECT_TEXT(BUILD(0, record, new_folder(), "--target=sm_90", "--max-items=1")->out,
                "sm_90: 3 calls");
}

TEST(a_damaged_record_is_refused_by_its_line_before_any_compile, NO_QUEUE) {
    char *record = record_the_example(), *shipped = format_text("%s/kernels", new_folder());
    char *line = read_file(record).data, *changed = format_text("%s", line);
    *strchr(changed, '%') = '/';
    const char *const damages[][2] = {{changed, "checksum is wrong"},
                                      {format_text("%.40s", line), "not one JSON object"},
                                      {format_text("%.40s%s", line, line), "not one JSON object"},
                                      {"{\"call\":\"jp_reduce\"}", "checksum is missing"},
                                      {"{\"version\":2}", "later format"}};
    FOR_EACH_ROUND (k, LENGTH(damages)) {
        write_text(record, format_text("%s\n%s", line, damages[k][0]));
        char *message = BUILD(1, record, shipped, "--target=sm_90")->err;
        EXPECT_TEXT(message, "the calls.jsonl:3: ");
        EXPECT_TEXT(message, damages[k][1]);
    }
    write_file(record, "\0\0\0", 3);
    EXPECT_TEXT(BUILD(1, record, shipped, "--target=sm_90")->err, "NUL bytes");
    write_text(record, "\r\n");
    EXPECT_TEXT(BUILD(1, record, shipped, "--target=sm_90")->err, "holds no calls");
    EXPECT_TEXT(BUILD(1, "absent", shipped, "--target=sm_90")->err, "cannot read absent");
    EXPECT_TEXT(BUILD(2, record, shipped, "--target=sm_90,h100")->err, "\"h100\"");
    EXPECT_TEXT(BUILD(2, record, shipped, "--target=sm_90", "--max-items=many")->err, "\"many\"");
    EXPECT_TEXT(COMMAND(2, "cache", "build", record, "--target=sm_90")->err, "--dir");
    assert_false(exists(shipped));

    skip_without_nvrtc();
    write_text(record, format_text("\xEF\xBB\xBF%.*s \r\n", (int)strlen(line) - 1, line));
    BUILD(0, record, shipped, "--target=sm_90", "--max-items=1");
}

/* The record holds the context's options and headers, and where its include folders were. */
TEST(a_folder_serves_the_options_and_headers_that_were_recorded, NO_QUEUE) {
    skip_without_nvrtc();
    const char *headers = new_folder(), *moved = new_folder(), *shipped = new_folder();
    write_text(format_text("%s/one.h", headers), "enum { ONE = 1 };");
    const jp_header given = {"two.h",
                             "#include <one.h>\n// caf\xE9 \"\\\t\x01\nenum { TWO = 2 * ONE };"};
    jp_context_options options =
        *JP_OPTIONS(.backend = JP_BACKEND_CPU, .fast_math = 1, .headers = &given, .header_count = 1,
                    .include_dirs = &headers, .include_dir_count = 1);
    const jp_launch_args *call = JP_ARGS(
        launch, .entry = "f",
        .source =
            "#include \"two.h\"\nextern \"C\" __global__ void f(Affine *p) { p->m = TWO + BIG; }",
        JP_DEFINITIONS(JP_CONSTANT("BIG", INT64_MAX - 8)),
        JP_ARGUMENTS(JP_ARRAY(JP_TYPE(Affine), NULL)));
    char *record = start_recording();
    OK(jp_prepare(OPEN_SESSION(.options = &options).context, call, NULL));
    set_variable("JITPRIM_RECORD", NULL);
    BUILD(0, record, shipped, "--target=sm_90");

    RUN(0, "mv", format_text("%s/one.h", headers), moved);
    EXPECT_TEXT(BUILD(1, record, shipped, "--target=sm_90")->err, "one.h is not a header");
    set_variable("JITPRIM_INCLUDE_PATH", moved);
    EXPECT_TEXT(BUILD(0, record, shipped, "--target=sm_90")->out, "0 kernels compiled");

    options.backend = JP_BACKEND_COMPILE_ONLY;
    options.target = "sm_90";
    options.cache_dir = shipped;
    options.include_dir_count = 0;
    jp_context *context = OPEN_SESSION(.options = &options).context;
    OK(jp_prepare(context, call, NULL));
    assert_int_equal(info_of(context).compiles, 0);
}
