/* Calls with `comm` that one rank cannot make, and the preparing of one. */
#include "support/ranks.h"

typedef struct Sorting {
    Ranks *ranks;
    uint32_t *keys;
    jp_view *parts;
} Sorting;

/* Gives the args of one rank of five that are about to sort in place. */
static jp_sort_args *begin_sorting(Sorting *s, int rank) {
    s->ranks = RANKS_OF(200, 0, 150, 333, 9);
    s->keys = random_items(JP_U32, s->ranks->total);
    s->parts = split_items(s->ranks, JP_U32, s->keys);
    SET_ARGS(s->ranks, sort, .keys = s->parts[r], .keys_out = s->parts[r]);
    return s->ranks->of[rank].args;
}

#define EXPECT_ALL_REFUSED(s, status, text)                                                        \
    do {                                                                                           \
        EXPECT_ALL_FAIL((s).ranks, status, text);                                                  \
        EXPECT_PARTS((s).ranks, (s).parts, (s).keys);                                              \
    } while (0)

TEST(one_ranks_bad_args_or_code_fail_all_and_change_nothing, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 3)->keys.data = NULL;
    EXPECT_ALL_REFUSED(s, JP_ERROR_NULL, "keys: the data pointer is NULL");
    assert_string_equal(s.ranks->of[0].message,
                        "jp_sort: rank 3 failed: keys: the data pointer is NULL");
    begin_sorting(&s, 0)->segments = JP_SEGMENTS(.count = 2, .length = 100);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "segments cannot go with comm");
    begin_sorting(&s, 4);
    s.ranks->of[4].queue = NULL;
    EXPECT_ALL_REFUSED(s, JP_ERROR_NULL, "queue is NULL");

    /* An output is first needed when all has been exchanged. */
    begin_sorting(&s, 2)->keys_out = JP_COMPUTED(JP_U32, JP_CODE("nowhere[i] = v"));
    EXPECT_ALL_REFUSED(s, JP_ERROR_COMPILE, "nowhere");

    ((jp_sort_args *)s.ranks->of[2].args)->keys_out = s.parts[2];
    run_ranks(s.ranks);
    EXPECT_PARTS(s.ranks, s.parts, sorted_keys(s.keys, s.ranks->total));
}

TEST(a_rank_that_cannot_call_releases_the_others, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 0);
    s.ranks->of[4].args = NULL;
    run_ranks(s.ranks);
    OK(s.ranks->of[--s.ranks->count].status);
    expect_on_all_ranks(HERE, s.ranks, JP_ERROR_LIMIT, "rank 4 failed: it has no args");
}

TEST(ranks_that_disagree_are_told_on_what, SANITIZE) {
    Sorting s;
    begin_sorting(&s, 1)->keys.type = JP_F32;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "the ranks disagree on the type of keys; here it is");
    assert_non_null(strstr(s.ranks->of[1].message, "f32"));
    begin_sorting(&s, 2)->descending = 1;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on descending");
    begin_sorting(&s, 3)->bits = JP_BITS(0, 8);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on fields or bits");

    jp_view *out = blank_on_each(s.ranks, JP_U32, 5);
    void *sort = s.ranks->of[0].args;
    SET_ARGS(s.ranks, top_k, .keys = s.parts[r], .keys_out = out[r], .k = 4 + (r == 4));
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on k; here it is");
    s.ranks->of[0].args = sort;
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on the primitive");
    SET_ARGS(s.ranks, reduce, .in = s.parts[r], .out = out[r], .op = r ? JP_SUM : JP_MAX);
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on op");
    SET_ARGS(s.ranks, histogram, .in = s.parts[r], .out = out[r], .bins = 5,
             .upper = JP_VALUE(&s.keys[r]));
    EXPECT_ALL_REFUSED(s, JP_ERROR_INVALID, "disagree on upper");
}

TEST(positions_must_fit_the_whole, PLAIN) {
    Ranks *ranks = RANKS_OF(INT32_MAX, INT32_MAX);
    jp_view *out = blank_on_each(ranks, JP_I32, 1);
    const jp_view all_one = JP_VALUE(&(int32_t){1});
    SET_ARGS(ranks, extrema, .in = all_one, .min_index = out[r]);
    EXPECT_ALL_FAIL(ranks, JP_ERROR_TYPE, "min_index has type i32, which cannot hold 4294967293");
}

/* Memory comes from a queue of the test's own context. */
static struct {
    jp_queue *source;
    int granted;
} rations;

static void *allocate_ration(void *user, uint64_t bytes, void *stream) {
    (void)user, (void)stream;
    void *memory = NULL;
    if (rations.granted-- > 0 && jp_alloc(rations.source, bytes, &memory) == JP_OK)
        jp_wait(rations.source);
    return memory;
}

static void free_ration(void *user, void *memory, void *stream) {
    (void)user, (void)stream;
    jp_free(rations.source, memory);
}

TEST(each_allocation_that_one_rank_is_refused_fails_all, PLAIN) {
    int refusals = 0;
    for (bool has_failed = true; has_failed; refusals += has_failed) {
        int64_t scope = begin_scope();
        Sorting s;
        begin_sorting(&s, 0);
        rations.source = q;
        rations.granted = refusals;
        s.ranks->of[2].queue = OPEN_SESSION(.options = JP_OPTIONS(.allocate = allocate_ration,
                                                                  .deallocate = free_ration))
                                   .queue;
        run_ranks(s.ranks);
        has_failed = s.ranks->of[2].status != JP_OK;
        expect_on_all_ranks(HERE, s.ranks, has_failed ? JP_ERROR_OUT_OF_MEMORY : JP_OK, "");
        EXPECT_PARTS(s.ranks, s.parts, has_failed ? s.keys : sorted_keys(s.keys, s.ranks->total));
        end_scope(scope);
    }
    assert_true(refusals >= 5);
}

/* For a rank that is alone. It gives the error that `user` points to. */
static int32_t lone_all_reduce(void *user, uint64_t *numbers, int64_t count, uint32_t on_device) {
    (void)numbers, (void)count, (void)on_device;
    return *(int32_t *)user;
}

static jp_comm lone_comm(int32_t *error) {
    jp_comm comm = RANKS_OF(0)->of[0].comm;
    comm.user = error;
    comm.all_reduce = lone_all_reduce;
    return comm;
}

TEST(a_capture_is_refused_and_goes_on, NEEDS_GPU) {
    const jp_comm comm = lone_comm(&(int32_t){0});
    int64_t *d_x = blank_device(JP_I64, 2);
    jp_reduce_args args = *JP_ARGS(reduce, .in = JP_ARRAY(d_x), .out = JP_ARRAY(d_x + 1), .n = 1,
                                   .op = JP_SUM, .comm = &comm);
    begin_capture();
    EXPECT_ERROR(JP_ERROR_UNSUPPORTED, jp_reduce(q, &args), "comm", "captured");
    args.comm = NULL;
    OK(jp_reduce(q, &args));
    assert_int_equal(kernels_in(end_capture()), 1);
}

TEST(a_comm_that_is_incomplete_or_fails_is_named, SANITIZE) {
    jp_comm comm = lone_comm(&(int32_t){17});
    const jp_reduce_args *args =
        JP_ARGS(reduce, .in = JP_ARRAY(JP_I64, NULL), .op = JP_SUM, .comm = &comm,
                .out = JP_ARRAY(JP_I64, blank_device(JP_I64, 1)));
    EXPECT_ERROR(JP_ERROR_COMM, jp_reduce(q, args), "comm.all_reduce", "17");
    comm.all_to_all = NULL;
    EXPECT_ERROR(JP_ERROR_NULL, jp_reduce(q, args), "comm.all_to_all");
    comm.rank = 2;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_reduce(q, args), "comm.rank");
    comm.size = 0;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_reduce(q, args), "comm.size");
}

TEST(one_rank_alone_prepares_all_that_any_will_run, PLAIN) {
    Sorting s;
    jp_sort_args *longest = begin_sorting(&s, 3);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), longest, &info));
    assert_int_equal(s.ranks->of[3].all_reduces, 0);
    for (int r = 0; r < s.ranks->count && info.scratch_bytes; r++)
        OK(jp_queue_set_scratch(s.ranks->of[r].queue,
                                blank_device(JP_U8, (int64_t)info.scratch_bytes),
                                info.scratch_bytes));
    uint64_t fetched = kernels_fetched(test_context());
    run_ranks(s.ranks);
    EXPECT_PARTS(s.ranks, s.parts, sorted_keys(s.keys, s.ranks->total));
    assert_int_equal(kernels_fetched(test_context()), fetched);
}
