/* Programs built against an earlier or a later release pass structs of other sizes. */
#include "support/test.h"

enum { N = 3, TAIL_BYTES = 24 };

/* Args, options and results all begin with their size. */
static uint32_t *lengthened(const void *versioned) {
    uint32_t size = *(const uint32_t *)versioned;
    uint32_t *copy = memcpy(random_whole(JP_U8, size + TAIL_BYTES, 0, 0), versioned, size);
    copy[0] += TAIL_BYTES;
    return copy;
}

static void set_last_byte(uint32_t *versioned) {
    ((char *)versioned)[versioned[0] - 1] = 1;
}

static const uint32_t items[N] = {1, 2, 3};

static Io small_io(void) {
    return (Io){JP_ARRAY(JP_U32, to_device(JP_U32, items, N)),
                JP_ARRAY(JP_U32, blank_device(JP_U32, N)), N};
}

TEST(the_headers_and_the_library_are_of_one_release, NO_QUEUE) {
    assert_string_equal(jp_version(), format_text("%d.%d.%d", JP_VERSION_MAJOR, JP_VERSION_MINOR,
                                                  JP_VERSION_PATCH));
}

TEST(longer_args_are_taken_only_with_a_zero_tail, SANITIZE) {
    FOR_EACH_PRIMITIVE (p) {
        Io io = small_io();
        uint32_t *args = lengthened(p->args(&io));
        OK(p->run(q, args));
        EXPECT_ITEMS(JP_U32, io.out.data, p->expected(items, N), outputs_of(p, N));
        set_last_byte(args);
        EXPECT_REFUSED(JP_ERROR_TOO_NEW, p->run(q, args), "args", jp_version());
        EXPECT_REFUSED(JP_ERROR_TOO_NEW, jp_prepare(test_context(), args, NULL), "args");
    }
}

TEST(fields_past_the_end_of_shorter_args_are_zero, SANITIZE) {
    Io io = small_io();
    jp_reduce_args args = *JP_ARGS(reduce, .in = io.in, .out = io.out, .n = N, .op = JP_SUM);
    args.size = offsetof(jp_reduce_args, init);
    OK(jp_reduce(q, host_copy(JP_U8, &args, args.size)));
    memset(&args.init, BLANK, sizeof args - args.size);
    OK(jp_reduce(q, &args));
    EXPECT_LIST(JP_U32, io.out.data, uint32_t, 6);
}

TEST(args_with_a_wrong_size_or_kind_are_refused, SANITIZE) {
    FOR_EACH_PRIMITIVE (p) {
        Io io = small_io();
        uint32_t *args = p->args(&io);
        args[0] = 0;
        EXPECT_REFUSED(JP_ERROR_INVALID, p->run(q, args), "size");
        args = p->args(&io);
        args[1] = JP_KIND_for_each;
        EXPECT_REFUSED(JP_ERROR_INVALID, p->run(q, args), "kind");
        args[1] = 9999;
        EXPECT_REFUSED(JP_ERROR_TOO_NEW, jp_prepare(test_context(), args, NULL), "kind");
    }
}

TEST(reserved_words_and_unknown_kinds_are_too_new, SANITIZE) {
    Io io = small_io();
    jp_type type = *JP_TYPE(Affine);
    jp_binding binding = JP_SCALAR("step", &type, items);
    jp_code op = {"a + b", NULL, &binding, 1};
    jp_reduce_args args = *JP_ARGS(reduce, .in = io.in, .out = io.out, .n = N, .op = &op);
    const struct {
        void *field;
        const char *name;
    } fields[] = {{&args.in.reserved, "in"}, {&args.out.reserved, "out"}, {&args.in.kind, "kind"},
                  {&op.reserved[1], "op"},   {&op.flags, "flag"},         {&binding.reserved, "op"},
                  {&binding.kind, "kind"},   {&type.reserved[0], "op"}};
    /* A kernel that is already in memory must not let the field slip by. */
    OK(jp_reduce(q, &args));
    FOR_EACH_ROUND (k, LENGTH(fields)) {
        describe_case("field %ld", k);
        *(unsigned char *)fields[k].field ^= 0x40;
        EXPECT_REFUSED(JP_ERROR_TOO_NEW, jp_reduce(q, &args), fields[k].name);
        *(unsigned char *)fields[k].field ^= 0x40;
    }
    EXPECT_REFUSED(
        JP_ERROR_TOO_NEW,
        jp_sort(q, JP_ARGS(sort, .keys = io.in, .keys_out = io.out, .n = N, .reserved = 1)),
        "reserved");
}

TEST(options_of_other_sizes, SANITIZE) {
    uint32_t *options = lengthened(JP_OPTIONS(.backend = JP_BACKEND_DEFAULT));
    expect_working(OPEN_SESSION(.options = (jp_context_options *)options).queue);

    jp_context *context = test_context();
    set_last_byte(options);
    EXPECT_ERROR(JP_ERROR_TOO_NEW, jp_context_create((jp_context_options *)options, &context),
                 "options");
    assert_null(context);

    const uint32_t shortest[] = {2 * sizeof(uint32_t), JP_BACKEND_CPU};
    Session session = OPEN_SESSION(.options = host_copy(JP_U32, shortest, 2));
    assert_int_equal(info_of(session.context).backend, JP_BACKEND_CPU);
}

TEST(results_are_written_to_their_own_size, SANITIZE) {
    jp_context_info *info = blank_host(JP_U8, sizeof *info + TAIL_BYTES);
    size_t size = offsetof(jp_context_info, device_name);
    info->size = size;
    OK(jp_context_get_info(test_context(), info));
    assert_int_equal(info->size, size);
    assert_string_equal(info->backend_name, on_gpu() ? "cuda" : "cpu");
    assert_memory_equal(&info->device_name, blank_host(JP_U8, sizeof *info), sizeof *info - size);

    info->size = sizeof *info + TAIL_BYTES;
    OK(jp_context_get_info(test_context(), info));
    assert_memory_equal(info + 1, (char[TAIL_BYTES]){0}, TAIL_BYTES);

    info->size = 0;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_context_get_info(test_context(), info), "size");
}

TEST(types_and_operators_are_found_by_name_in_any_case, NO_QUEUE | SANITIZE) {
    assert_non_null(JP_BF16);
    assert_ptr_equal(jp_builtin_type("BF16"), JP_BF16);
    assert_non_null(JP_XOR);
    assert_ptr_equal(jp_builtin_operator("Xor"), JP_XOR);
    assert_null(jp_builtin_type("f8"));
    assert_null(jp_builtin_type(NULL));
    assert_null(jp_builtin_operator(""));
    assert_null(jp_builtin_operator(NULL));
}

TEST(each_status_has_its_own_name, NO_QUEUE | SANITIZE) {
    assert_string_equal(jp_status_name(JP_OK), "JP_OK");
    assert_string_equal(jp_status_name(JP_ERROR_FORKED), "JP_ERROR_FORKED");
    for (jp_status a = -1; a <= JP_ERROR_DATA; a++)
        for (jp_status b = a + 1; b <= JP_ERROR_DATA; b++)
            assert_string_not_equal(jp_status_name(a), jp_status_name(b));
    assert_non_null(jp_status_name(INT32_MAX));
}
