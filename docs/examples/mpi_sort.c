/* A sort and a scan across the ranks of an MPI job, with one device a rank.
 *
 *     mpirun -n 4 mpi_sort IN OUT
 *
 * Rank r reads the items in the file IN.r, which may have any length, and writes as many to OUT.r.
 * Read one after another, the outputs hold all items in a stable order by key, each with the running
 * total of the weights in place of its own. The ranks share one kernel cache, with nothing to set up.
 */
#include <jitprim/mpi.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

JP_STRUCT(Item, { uint64_t key; int64_t weight; });

/* When one rank exits, mpirun ends the others. */
static void check(jp_status status) {
    if (status != JP_OK)
        errx(EXIT_FAILURE, "%s", jp_last_error());
}

static void sort_and_scan(jp_queue *q, const jp_comm *world, Item *items, int64_t n) {
    Item *d_items;
    check(jp_alloc(q, n * sizeof *items, &d_items));
    check(jp_upload(q, d_items, items, n * sizeof *items));
    const jp_view whole = JP_ARRAY(JP_TYPE(Item), d_items);
    const jp_view weights = JP_STRIDED(n ? &d_items->weight : NULL, sizeof(Item));

    check(jp_sort(q, JP_ARGS(sort, .keys = whole, .keys_out = whole, .n = n,
                             .fields = JP_FIELDS(JP_ASCENDING(JP_U64, Item, key)), .comm = world)));
    check(jp_scan(
        q, JP_ARGS(scan, .in = weights, .out = weights, .n = n, .op = JP_SUM, .comm = world)));

    check(jp_download(q, items, d_items, n * sizeof *items));
    check(jp_free(q, d_items));
}

static Item *read_items(const char *prefix, int rank, int64_t *n) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", prefix, rank);
    FILE *file = fopen(path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        err(EXIT_FAILURE, "%s", path);
    if (status.st_size % sizeof(Item) != 0)
        errx(EXIT_FAILURE, "%s must hold items of %zu bytes", path, sizeof(Item));
    *n = status.st_size / (int64_t)sizeof(Item);
    Item *items = calloc(*n + 1, sizeof *items);
    if (!items || fread(items, sizeof *items, *n, file) != (size_t)*n || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
    return items;
}

static void write_items(const char *prefix, int rank, const Item *items, int64_t n) {
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", prefix, rank);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(items, sizeof *items, n, file) != (size_t)n || fclose(file) != 0)
        err(EXIT_FAILURE, "%s", path);
}

/* The ranks on a machine take its GPUs in turn. Those that find their own have counted them. */
static jp_context *open_context(void) {
    MPI_Comm machine;
    int32_t device;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &device);
    jp_context *context;
    jp_status status = jp_context_create(JP_OPTIONS(.device = &device), &context);
    if (status != JP_ERROR_NO_DRIVER && status != JP_ERROR_NO_DEVICE)
        check(status);
    int devices = status == JP_OK;
    MPI_Allreduce(MPI_IN_PLACE, &devices, 1, MPI_INT, MPI_SUM, machine);
    MPI_Comm_free(&machine);
    if (context)
        return context;
    if (devices > 0) {
        device %= devices;
        check(jp_context_create(JP_OPTIONS(.device = &device), &context));
    } else {
        if (device == 0)
            warnx("no GPU, so using the cpu back end");
        check(jp_context_create(JP_OPTIONS(.backend = JP_BACKEND_CPU), &context));
    }
    return context;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: mpirun -n RANKS mpi_sort IN OUT");
    MPI_Init(&argc, &argv);
    jp_comm world;
    if (jp_mpi_open(MPI_COMM_WORLD, &world) != MPI_SUCCESS)
        errx(EXIT_FAILURE, "cannot duplicate MPI_COMM_WORLD");
    jp_context *context = open_context();
    jp_queue *q;
    check(jp_queue_create(context, NULL, &q));

    int64_t n;
    Item *items = read_items(argv[1], world.rank, &n);
    sort_and_scan(q, &world, items, n);
    write_items(argv[2], world.rank, items, n);
    free(items);

    jp_context_info info = {.size = sizeof info};
    check(jp_context_get_info(context, &info));
    printf("rank %d: %" PRId64 " items on %s; %" PRIu64 " kernels compiled, %" PRIu64
           " from the cache\n",
           world.rank, n, info.device_name, info.compiles, info.disk_hits);
    jp_queue_destroy(q);
    jp_context_destroy(context);
    jp_mpi_close(&world);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
