/* What each rank runs when mpi.c starts this program under mpirun. All draw the same whole input,
 * and compare the call on their parts with the call on the whole in their own process. */
#include "support/comparators.h"
#include "support/test.h"

static int piece_bytes;
#define JP_MPI_PIECE_BYTES piece_bytes
#include <jitprim/mpi.h>

#define AFFINE JP_TYPE(Affine)

static jp_comm world;

static void leave_the_job(void) {
    jp_mpi_close(&world);
    MPI_Finalize();
}

typedef struct Part {
    int64_t first, n, total;
} Part;

/* The second rank is empty. Messages go in short pieces, as those past 2^30 bytes do. */
static Part join_the_job(void) {
    if (!world.size) {
        MPI_Init(NULL, NULL);
        assert_int_equal(jp_mpi_open(MPI_COMM_WORLD, &world), MPI_SUCCESS);
        assert_int_equal(atexit(leave_the_job), 0);
        print_message("Rank %d of %d; its MPI takes %s memory\n", world.rank, world.ranks,
                      world.takes_device_memory ? "device" : "only host");
    }
    piece_bytes = on_gpu() ? 100000 : 104;
    Part part = {0, 0, 0};
    for (int r = 0; r < world.ranks; r++) {
        int64_t n = r == 1 ? 0 : random_between(100, 230) * (on_gpu() ? 4001 : 1);
        if (r == world.rank)
            part = (Part){part.total, n, part.total};
        part.total += n;
    }
    return part;
}

/* The output of the call on the whole, and that of the call with `comm`. */
typedef struct Pair {
    jp_view whole, part;
} Pair;

static Pair input_of(Part part, const jp_type *type, const void *items) {
    return (Pair){JP_ARRAY(type, to_device(type, items, part.total)),
                  JP_ARRAY(type, to_device(type, item_at(type, items, part.first), part.n))};
}

static Pair output_of(const jp_type *type, int64_t n) {
    return (Pair){JP_ARRAY(type, blank_device(type, n)), JP_ARRAY(type, blank_device(type, n))};
}

static void expect_stretch(Pair out, int64_t first, int64_t n) {
    const jp_type *type = out.whole.type;
    EXPECT_ITEMS(type, out.part.data, to_host(type, item_at(type, out.whole.data, first), n), n);
}

#define ON(pair) (spread ? (pair).part : (pair).whole)
#define CALL_BOTH_WAYS(name, ...)                                                                  \
    for (int spread = 0; spread < 2; spread++)                                                     \
    OK(jp_##name(q, JP_ARGS(name, __VA_ARGS__, .n = spread ? part.n : part.total,                  \
                            .comm = spread ? &world : NULL)))

TEST(folds, PLAIN) {
    Part part = join_the_job();
    Operator op = struct_operator(AFFINE);
    Pair in = input_of(part, AFFINE, random_operands(&op, part.total));
    Pair out = output_of(AFFINE, part.total);
    const jp_view init = JP_VALUE(AFFINE, random_operands(&op, 1));
    CALL_BOTH_WAYS(reduce, .in = ON(in), .out = ON(out), .op = op.code, .init = init);
    expect_stretch(out, 0, 1);

    in = input_of(part, JP_I64, random_whole(JP_I64, part.total, 0, 99));
    out = output_of(JP_I64, part.total);
    CALL_BOTH_WAYS(scan, .in = ON(in), .out = ON(out), .op = JP_SUM);
    expect_stretch(out, part.first, part.n);
    CALL_BOTH_WAYS(histogram, .in = ON(in), .out = ON(out), .bins = 90);
    expect_stretch(out, 0, 90);
    Pair least = output_of(JP_I64, 1), min_at = output_of(JP_I64, 1);
    CALL_BOTH_WAYS(extrema, .in = ON(in), .min = ON(least), .min_index = ON(min_at),
                   .max_index = ON(out), .last_max = 1);
    expect_stretch(least, 0, 1);
    expect_stretch(min_at, 0, 1);
    expect_stretch(out, 0, 1);
    CALL_BOTH_WAYS(top_k, .keys = ON(in), .keys_out = ON(out), .k = 20);
    expect_stretch(out, 0, 20);
}

TEST(sorts, PLAIN) {
    Part part = join_the_job();
    Comparator by = comparator_of(JP_U32);
    FOR_EACH_ROUND (pattern, RANK_PATTERNS) {
        Pair keys = input_of(part, JP_U32, ranked_keys(&by, part.total, pattern));
        Pair values = input_of(part, JP_TYPE(Bytes3), random_items(JP_TYPE(Bytes3), part.total));
        Pair indices = output_of(JP_I64, part.total);
        CALL_BOTH_WAYS(sort, .keys = ON(keys), .keys_out = ON(keys), .values = ON(values),
                       .values_out = ON(values), .indices = ON(indices), .less = by.code,
                       .descending = 1);
        expect_stretch(keys, part.first, part.n);
        expect_stretch(values, part.first, part.n);
        expect_stretch(indices, part.first, part.n);
    }
}

TEST(groups, PLAIN) {
    Part part = join_the_job();
    Comparator by = comparator_of(JP_U32);
    Operator op = struct_operator(AFFINE);
    Pair keys = input_of(part, JP_U32, ranked_keys(&by, part.total, RANKS_DENSE));
    Pair values = input_of(part, AFFINE, random_operands(&op, part.total));
    Pair folds = output_of(AFFINE, part.total), count = output_of(JP_I64, 1);
    CALL_BOTH_WAYS(group_by, .keys = ON(keys), .values = ON(values), .values_out = ON(folds),
                   .op = op.code, .less = by.code, .count = ON(count), .descending = 1);
    int64_t share = *(int64_t *)to_host(JP_I64, count.part.data, 1), past;
    MPI_Scan(&share, &past, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    expect_stretch(folds, past - share, share);
    if (world.rank == world.ranks - 1)
        EXPECT_LIST(JP_I64, count.whole.data, int64_t, past);
}

TEST(failures, PLAIN) {
    join_the_job();
    bool is_last = world.rank == world.ranks - 1;
    jp_sort_args args = *JP_ARGS(sort, .keys = JP_ARRAY(JP_U32, NULL), .n = is_last,
                                 .keys_out = JP_ARRAY(JP_U32, NULL), .comm = &world);
    EXPECT_ERROR(JP_ERROR_NULL, jp_sort(q, &args), "keys");
    args.n = 0;
    args.keys.type = is_last ? JP_F32 : JP_U32;
    EXPECT_ERROR(JP_ERROR_INVALID, jp_sort(q, &args), "disagree", "keys");
}

/* The first and the last rank change places, each in one message of over 2^32 bytes. */
TEST(a_message_past_32_bits, PAST_32_BITS) {
    join_the_job();
    piece_bytes = 1 << 30;
    int64_t each = (INT64_C(1) << 29) + 12345, last = 2 * each - 1;
    int64_t n = world.rank % (world.ranks - 1) == 0 ? each : 0, first = world.rank ? each : 0;
    int64_t *d_keys = huge_device(JP_I64, n + 1), *d_wrong = blank_device(JP_I64, 1);
    const jp_code *falling =
        JP_CODE("last - first - i", JP_SCALAR("last", &last), JP_SCALAR("first", &first));
    OK(jp_sort(q, JP_ARGS(sort, .keys = JP_COMPUTED(JP_I64, falling), .keys_out = JP_ARRAY(d_keys),
                          .n = n, .comm = &world)));
    OK(jp_find(q, JP_ARGS(find, .in = JP_ARRAY(d_keys), .index = JP_ARRAY(d_wrong), .n = n,
                          .where = JP_CODE("x != first + i", JP_SCALAR("first", &first)))));
    EXPECT_LIST(JP_I64, d_wrong, int64_t, -1);
}
