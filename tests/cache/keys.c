/* A key changes with all that changes the machine code and with nothing else, and growth ends. */
#include "harness.h"
#include "sum.h"

#include <link.h>
#include <malloc.h>

static uint64_t compiles_for(const jp_context_options *options) {
    int64_t scope = begin_scope();
    Session session = OPEN_SESSION(.options = options);
    OK(prepare_sum(session.context,
                   &(jp_code){.text = "add(a, b)", .preamble = "#include \"outer.h\""}));
    uint64_t compiles = info_of(session.context).compiles;
    end_scope(scope);
    return compiles;
}

#define HEADERS(sum, unused)                                                                       \
    ((const jp_header[]){{"outer.h", "#include \"inner.h\""},                                      \
                         {"inner.h", "int add(int a, int b) { return " sum "; }"},                 \
                         {"unused.h", unused}})

TEST(a_target_an_option_or_a_header_changes_the_key, NO_QUEUE) {
    skip_without_nvrtc();
    const jp_context_options base =
        *JP_OPTIONS(.backend = JP_BACKEND_COMPILE_ONLY, .target = "sm_90",
                    .cache_dir = new_folder(), .headers = HEADERS("a + b", ""), .header_count = 3);
    jp_context_options changed[] = {base, base, base, base, base, base};
    changed[1].target = "sm_80";
    changed[2].fused_multiply_add = 1;
    changed[3].fast_math = 1;
    changed[4].line_info = 1;
    changed[5].headers = HEADERS("b + a", "");
    for (int k = 0; k < LENGTH(changed); k++) {
        describe_case("change %d", k);
        assert_int_not_equal(compiles_for(&changed[k]), 0);
        assert_int_equal(compiles_for(&changed[k]), 0);
    }
    changed[0].headers = HEADERS("a + b", "int other;");
    assert_int_equal(compiles_for(&changed[0]), 0);
}

/* A copy of the library, with the kernels' text indented differently, stands for the next release.
 */
TEST(our_own_kernel_source_changes_the_key, NO_QUEUE) {
    use_new_cache_and_mock();
    CLIENT(1, 0, 0, "0");
    char *folder = new_folder(), *copy = format_text("%s/libjitprim.so.0", folder);
    set_variable("LD_LIBRARY_PATH", folder);
    Bytes library = read_file(LIBRARY_PATH);
    write_file(copy, library.data, library.size);
    CLIENT(0, 1, 0, "0");

    static const char indent[] = "{\n    ";
    char *end = library.data + library.size;
    for (char *at = library.data; (at = memmem(at, (size_t)(end - at), indent, strlen(indent)));)
        at[2] = '\t';
    write_file(copy, library.data, library.size);
    CLIENT(1, 0, 0, "0");
}

TEST(the_host_compiler_s_flags_change_the_key, NO_QUEUE) {
    use_new_cache_and_mock();
    CLIENT(1, 0, 0, "0");
    set_variable("JITPRIM_CXXFLAGS", "-O0");
    CLIENT(1, 0, 0, "0");
}

TEST(a_process_does_not_change_the_key, NO_QUEUE) {
    char *cache = use_new_cache_and_mock();
    FOR_EACH_ROUND (k, 5) {
        set_variable("TMPDIR", new_folder());
        set_variable("JITPRIM_SEED", format_text("%d", (int)k));
        CLIENT(k == 0, k > 0, 0, "0");
    }
    expect_indexed(cache, 1);
}

TEST(counts_initial_values_and_scalars_do_not_change_the_key, PLAIN) {
    enum { SIZE_CLASSES = 3 };
    int32_t *d_out = blank_device(JP_I32, 1);
    FOR_EACH_ROUND (k, 100) {
        int64_t n = k < 50 ? k : random_size(JP_I32);
        int32_t init = (int32_t)random_between(-999, 999), each = (int32_t)random_between(1, 99);
        jp_view in = JP_COMPUTED(JP_I32, JP_CODE("each", JP_SCALAR("each", JP_I32, &each)));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = in, .out = JP_ARRAY(JP_I32, d_out), .n = n,
                                .op = JP_CODE("a + b"), .init = JP_VALUE(JP_I32, &init))));
        EXPECT_LIST(JP_I32, d_out, int32_t, (int32_t)(init + n * each));
    }
    assert_in_range(kernels_fetched(test_context()), 1, SIZE_CLASSES);
}

static int count_object(struct dl_phdr_info *object, size_t size, void *count) {
    (void)object, (void)size;
    ++*(int *)count;
    return 0;
}

/* The cpu back end loads each kernel as a shared object. */
static int loaded_objects(void) {
    int count = 0;
    dl_iterate_phdr(count_object, &count);
    return count;
}

TEST(disk_and_memory_stay_bounded_over_500_operators, NO_QUEUE) {
    enum { CAP = 1000000, OPERATORS = 500, LAST = 50 };
    char *cache = use_new_cache_and_mock();
    set_variable("MOCK_ONE_IMAGE", "1");
    set_variable("JITPRIM_CACHE_MAX_BYTES", "1 MB");
    Session session = OPEN_SESSION(0);
    int objects = 0;
    size_t heap = 0;
    FOR_EACH_ROUND (k, OPERATORS) {
        int32_t result;
        OK(run_sum(session.queue, JP_CODE(format_text("a + b + 0 * %d", (int)k)), &result));
        assert_int_equal(result, 6);
        assert_in_range(bytes_in(cache), 1, CAP);
        if (k == OPERATORS - LAST) {
            objects = loaded_objects();
            heap = mallinfo2().uordblks;
        }
    }
    assert_int_equal(info_of(session.context).compiles, OPERATORS);
    assert_in_range(bytes_in(cache), CAP * 3 / 4, CAP);
    assert_int_equal(loaded_objects(), objects);
    assert_in_range(mallinfo2().uordblks, 0, heap + LAST * 1000);
}

TEST(a_cap_of_zero_turns_the_folder_off, NO_QUEUE) {
    char *cache = use_new_cache_and_mock();
    CLIENT(1, 0, 0, "0");
    set_variable("JITPRIM_CACHE_MAX_BYTES", "0");
    CLIENT(2, 0, 0, "0", "1");
    expect_indexed(cache, 1);
}
