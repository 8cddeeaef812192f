/* What code can include, and how the key of its kernel follows. */
#include "harness.h"

#include <fcntl.h>
#include <sys/stat.h>

#define BOM "\xEF\xBB\xBF"

static char *put(const char *folder, const char *name, const char *text) {
    char *path = format_text("%s/%s", folder, name);
    RUN(0, "install", "-D", "/dev/null", path);
    write_text(path, text);
    return path;
}

static const jp_transform_args *map_call(const jp_code *code, int32_t *d_out) {
    jp_transform_args args =
        *JP_ARGS(transform, .in = JP_COMPUTED(JP_I32, code), .out = JP_STRIDED(d_out, 4), .n = 1);
    jp_transform_args *kept = blank_host(JP_U8, sizeof args);
    *kept = args;
    return kept;
}

/* Each call has a context of its own, as a new run of a program would. Gives its compiles. */
static uint64_t expect_result(const jp_context_options *options, const jp_code *code,
                              int32_t value) {
    Session session = OPEN_SESSION(.options = options);
    int32_t *d_out, got;
    OK(jp_alloc(session.queue, sizeof got, &d_out));
    OK(jp_transform(session.queue, map_call(code, d_out)));
    OK(jp_download(session.queue, &got, d_out, sizeof got));
    OK(jp_free(session.queue, d_out));
    assert_int_equal(got, value);
    return info_of(session.context).compiles;
}

static jp_status prepare_for(uint32_t backend, const jp_code *code) {
    Session session = OPEN_SESSION(.options = JP_OPTIONS(.backend = backend, .target = "sm_90"));
    return jp_prepare(session.context, map_call(code, NULL), NULL);
}

TEST(a_nested_header_that_changes_is_a_miss_and_one_that_moves_is_not, PLAIN) {
    const char *dir = new_folder(), *moved = format_text("%s/else where", new_folder());
    put(dir, "ops/all.h",
        BOM "#pragma once\r\n#include \"../detail/inner.h\" // nested\r\n#include <ops/all.h>\r\n"
            "#ifndef __CUDACC__\r\n#define __device__\r\n#endif\r\n"
            "#ifdef __cplusplus\r\nextern \"C\" {\r\n#endif\r\n"
            "static inline __device__ int answer(long i) { return ANSWER + i; }\r\n#ifdef "
            "__cplusplus\r\n}\r\n#endif\r\n");
    const char *inner = put(dir, "detail/inner.h", "#define ANSWER 41");
    const jp_code *code = JP_CODE_WITH("#include \"ops/all.h\"", 0, "answer");
    const jp_context_options *options =
        JP_OPTIONS(.cache_dir = new_folder(), .include_dirs = &dir, .include_dir_count = 1);
    assert_int_equal(expect_result(options, code, 41), 1);
    assert_int_equal(expect_result(options, code, 41), 0);

    struct stat before;
    assert_int_equal(stat(inner, &before), 0);
    write_text(inner, "#define ANSWER 42");
    assert_int_equal(
        utimensat(AT_FDCWD, inner, (struct timespec[]){before.st_atim, before.st_mtim}, 0), 0);
    assert_int_equal(expect_result(options, code, 42), 1);

    RUN(0, "cp", "-r", dir, moved);
    write_text(inner, "#error the old place");
    set_variable("JITPRIM_INCLUDE_PATH", format_text(" /nowhere::%s\r\n", moved));
    assert_int_equal(expect_result(JP_OPTIONS(.cache_dir = options->cache_dir), code, 42), 0);
    skip_without_nvrtc();
    OK(prepare_for(JP_BACKEND_COMPILE_ONLY, code));
}

TEST(a_header_that_appears_is_a_miss, PLAIN) {
    const char *dirs[] = {new_folder(), new_folder()};
    const jp_context_options *options =
        JP_OPTIONS(.cache_dir = new_folder(), .include_dirs = dirs, .include_dir_count = 2);
    const jp_code *code =
        JP_CODE("#if __has_include(<cuda_tuning.h>)\n#include <cuda_tuning.h>\n#else\n"
                "#define TILE 1\n#endif\nint tile() { return TILE; }");
    expect_result(options, code, 1);
    put(dirs[1], "cuda_tuning.h", "enum { TILE = 2 };");
    expect_result(options, code, 2);
    put(dirs[0], "cuda_tuning.h", "enum { TILE = 3 };");
    expect_result(options, code, 3);
}

static const struct {
    const char *directive, *message;
} refused[] = {
    {"#include <unistd.h>", "unistd.h is not a header of C"},
    {"  #  include \"missing.h\"", "JITPRIM_INCLUDE_PATH"},
    {"#include \"/dev/null\"", "/dev/null"},
    {"#include <cuda/../../../../../etc/hostname>", "is not a header"},
    {"#define NAME \"good.h\"\n#include NAME",
     "in.preamble:2:1: error: the kernel cache can follow only"},
    {"#include_next <good.h>", "can follow only"},
    {"#include \"open.h\"", "open.h:2:8: error: this { is never closed\nint f(){"},
    {"#include \"wide.h\"", "UTF-16"},
    {"#include \"nests.h\"", "nests.h:2:1: error: gone.h is not a header"},
    {"#include \"typo.h\"", "typo.h:2:9: error: "},
};

static void write_bad_headers(void) {
    char *dir = new_folder();
    put(dir, "good.h", "");
    put(dir, "open.h", "\r\nint f(){");
    put(dir, "nests.h", "// first\n#include \"gone.h\"");
    put(dir, "typo.h", "#include <math.h>\nint y = oops;");
    write_file(format_text("%s/wide.h", dir), "\xFF\xFEi\0n\0t\0", 8);
    set_variable("JITPRIM_INCLUDE_PATH", dir);
}

static void expect_refusals_only_where_live(uint32_t backend) {
    write_bad_headers();
    const char *dead = "";
    FOR_EACH_ROUND (k, LENGTH(refused)) {
        describe_case("%s", refused[k].directive);
        assert_int_equal(prepare_for(backend, JP_CODE_WITH(refused[k].directive, 0, "1")),
                         JP_ERROR_COMPILE);
        EXPECT_TEXT(jp_last_error(), refused[k].message);
    }
    for (int k = 0; k < LENGTH(refused); k++)
        dead = format_text("%s#if 0\n%s\n#include <cuda/std/absent>\n#endif\n", dead,
                           refused[k].directive);
    OK(prepare_for(backend, JP_CODE_WITH(dead, 0, "1 /*\n#include <gone.h>\n*/")));
}

TEST(a_bad_include_is_an_error_only_in_a_live_branch, NO_QUEUE) {
    expect_refusals_only_where_live(JP_BACKEND_CPU);
    EXPECT_ERROR(JP_ERROR_COMPILE,
                 prepare_for(JP_BACKEND_CPU, JP_CODE("#include <cuda/std/limits>\n1")), "in:1:1",
                 "cuda/std/limits", "cpu back end", "JP_HOST");
}

TEST(and_so_it_is_for_nvrtc, NO_QUEUE) {
    skip_without_nvrtc();
    expect_refusals_only_where_live(JP_BACKEND_COMPILE_ONLY);
    EXPECT_ERROR(JP_ERROR_COMPILE,
                 prepare_for(JP_BACKEND_COMPILE_ONLY, JP_CODE("#include <cuda/absent>\n1")),
                 "in:1:1", "cuda/absent", "CUDA_HOME");
}

#define WITH_TOOLKIT                                                                               \
    "#include <cuda/std/cstdint>\n#include <cuda/std/limits>\n#include <cooperative_groups.h>\n"   \
    "int f(cuda::std::int64_t i) {\n"                                                              \
    "    static_assert(jp::detail::same<int64_t, long> && INT64_C(1) == 1);\n"                     \
    "    return cuda::std::numeric_limits<int64_t>::digits + i;\n}"

TEST(the_toolkits_headers_are_keyed_by_name, NO_QUEUE) {
    skip_without_nvrtc();
    if (!exists(TOOLKIT_DIR "/include/cooperative_groups.h"))
        skip();
    use_new_cache();
    OK(prepare_for(JP_BACKEND_COMPILE_ONLY, JP_CODE(WITH_TOOLKIT)));
    set_variable("JITPRIM_INCLUDE_PATH", TOOLKIT_DIR "/include:" TOOLKIT_DIR "/include/cccl");
    Session session =
        OPEN_SESSION(.options = JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90"));
    OK(jp_prepare(session.context, map_call(JP_CODE(WITH_TOOLKIT), NULL), NULL));
    assert_int_equal(info_of(session.context).compiles, 0);
}

TEST(code_with_the_toolkits_headers_runs, NEEDS_GPU) {
    expect_result(NULL, JP_CODE(WITH_TOOLKIT), 63);
}
