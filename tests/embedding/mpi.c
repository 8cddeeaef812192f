/* Jobs under mpirun: the tests of mpi_ranks.c, and the example against a serial sort and scan. */
#include "cache/harness.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MAX_RANKS = 4 };

/* The example's. Its first test starts it cold, and the others gain from that. */
#define MPI_CACHE SCRATCH_DIR "/mpi-cache"

typedef struct Item {
    uint64_t key;
    int64_t weight;
} Item;

typedef struct Input {
    int ranks;
    int64_t counts[MAX_RANKS];
    uint64_t (*key_at)(int64_t i);
} Input;

static uint64_t random_key(int64_t i) {
    (void)i;
    return random_bits();
}

/* Seven in ten are the same, and most others are small. */
static uint64_t skewed_key(int64_t i) {
    (void)i;
    return random_between(0, 9) < 7 ? 7 : random_bits() >> random_between(0, 63);
}

/* mpirun listens on every interface, whichever it is told to use. Where the system allows it, this
 * process and its children get a network that has only loopback. */
static void leave_the_network(void) {
    if (unshare(CLONE_NEWNET) != 0)
        return;
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int control = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(ioctl(control, SIOCSIFFLAGS, &loopback), 0);
    close(control);
}

/* The ranks meet in shared memory and on the loopback interface, and may outnumber the cores. */
static Process *start_job(int ranks, const char *program, const char *first, const char *second) {
    static const char *const settings[][2] = {
        {"JITPRIM_CACHE_DIR", MPI_CACHE},
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"CMOCKA_TEST_ABORT", "1"}, /* or the other ranks would wait for one that failed */
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"}, /* containers forbid the others */
        {"OMPI_MCA_oob_tcp_if_include", "lo"},
        {"HWLOC_COMPONENTS", "-gl,-opencl"}};
    on_gpu(); /* chooses the back end for children too */
    for (int k = 0; k < LENGTH(settings); k++)
        set_variable(settings[k][0], settings[k][1]);
    leave_the_network();
    const char *mpirun = getenv("TEST_MPIRUN") ? getenv("TEST_MPIRUN") : MPIRUN_PATH;
    return START(mpirun, "--oversubscribe", "--bind-to", "none", "-n", format_text("%d", ranks),
                 program, first, second);
}

TEST(four_ranks_get_what_one_process_does, NO_QUEUE) {
    FINISH(start_job(4, MPI_RANKS_PATH, NULL, NULL), 0);
}

TEST(two_ranks_exchange_gigabytes, NO_QUEUE | PAST_32_BITS) {
    FINISH(start_job(2, MPI_RANKS_PATH, "--huge", NULL), 0);
}

static Process *start_example(int ranks, const char *folder) {
    return start_job(ranks, MPI_SORT_PATH, format_text("%s/in", folder),
                     format_text("%s/out", folder));
}

static int by_key_then_address(const void *left, const void *right) {
    const Item *a = *(const Item *const *)left, *b = *(const Item *const *)right;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : (a > b) - (a < b);
}

static Item *sorted_and_scanned(const Item *items, int64_t n) {
    const Item **order = blank_host(JP_U64, n);
    for (int64_t i = 0; i < n; i++)
        order[i] = &items[i];
    qsort(order, (size_t)n, sizeof(const Item *), by_key_then_address);
    Item *result = blank_host(JP_U128, n);
    for (int64_t i = 0, total = 0; i < n; i++)
        result[i] = (Item){order[i]->key, total += order[i]->weight};
    return result;
}

/* Gives what the ranks printed. */
static const char *expect_sorted(Input input) {
    char *folder = new_folder();
    int64_t n = 0, at = 0;
    for (int r = 0; r < input.ranks; r++)
        n += input.counts[r];
    Item *items = blank_host(JP_U128, n);
    for (int64_t i = 0; i < n; i++)
        items[i] = (Item){input.key_at(i), random_between(-1000000, 1000000)};
    for (int r = 0; r < input.ranks; at += input.counts[r++])
        write_file(format_text("%s/in.%d", folder, r), items + at, input.counts[r] * sizeof *items);

    const char *printed = FINISH(start_example(input.ranks, folder), 0)->out;
    const Item *expected = sorted_and_scanned(items, n);
    at = 0;
    for (int r = 0; r < input.ranks; r++) {
        describe_case("rank %d", r);
        Bytes out = read_file(format_text("%s/out.%d", folder, r));
        assert_int_equal(out.size, input.counts[r] * sizeof *items);
        assert_true(memcmp(out.data, expected + at, out.size) == 0);
        at += input.counts[r];
    }
    return printed;
}

static int64_t share(void) {
    return on_gpu() ? 500003 : 20011;
}

TEST(four_ranks_sort_random_keys_and_fill_one_cache, NO_QUEUE) {
    RUN(0, "rm", "-rf", MPI_CACHE);
    Input input = {4, {share(), share(), share(), share()}, random_key};
    expect_sorted(input);
    EXPECT_TEXT(COMMAND(0, "cache", "verify")->out, "0 damaged; the index is current");

    const char *printed = expect_sorted(input);
    for (int r = 0; r < input.ranks; r++) {
        EXPECT_TEXT(printed, "; 0 kernels compiled");
        printed = strstr(printed, "; 0 kernels compiled") + 1;
    }
}

TEST(skewed_keys_and_an_empty_rank, NO_QUEUE) {
    expect_sorted((Input){3, {share(), 0, share() / 2}, skewed_key});
}

TEST(a_bad_file_on_one_rank_ends_the_job, NO_QUEUE) {
    char *folder = new_folder();
    write_text(format_text("%s/in.0", folder), "");
    write_text(format_text("%s/in.1", folder), "no item");
    EXPECT_TEXT(FINISH(start_example(2, folder), 1)->err, "in.1 must hold");
}
