#include "batch.h"

#include "arrays.h"
#include "scale.h"
#include "support/trace.h"

#include <time.h>

/* A GPU runs so many more cases in the time of a compile. */
enum { GPU_CASES_FACTOR = 6 };

#define NAME_FAMILY(name) #name,
const char *const family_names[] = {FAMILIES(NAME_FAMILY)};

#define LIST_FAMILY(name) name##_case,
static void (*const family_cases[])(void) = {FAMILIES(LIST_FAMILY)};

/* The tiles of a long input, and its paths, from a few items on. */
static const char as_long[] =
    "compact.as_for=28,copy.as_for=28,decode.as_for=28,"
    "find.as_for=28,find.small=1,find.single_block=1,"
    "histogram.as_for=28,histogram.small=1,merge.as_for=28,merge.small_bits=1,"
    "merge_sort.as_for=28,merge_sort.small_bits=1,radix.as_for=28,whole_sort.small=1,"
    "whole_sort.one_way=1,whole_sort.uneven=20000,"
    "reduce.as_for=28,reduce.single_block=1,scan.as_for=28,search.as_for=28,search.few=1,"
    "search.sample_bytes=4096,segmented_sort.as_for=28,segmented_sort.radix_from=1,"
    "segmented_sort.merge_passes=1,segmented_sort.few=8,strided.as_for=28,top_k.as_for=28,"
    "top_k.reach=1,top_k.deviations=1,transform.as_for=28,"
    "hashing.small=1,walk.as_for=28,walk.small=1,";

/* After small_tiles: small blocks with wide loads. */
static const char wide_packs[] =
    "compact.bytes=48,compact.fewest_rounds=1,find.bytes=64,scan.vectors=5,walk.vectors=5,"
    "radix.items=9,sample_sort.items=9,sample_sort.leaf_items=7,"
    "whole_sort.one_way=1,whole_sort.uneven=1,"
    "whole_sort.test_force_sample=1,merge.items=9,merge_sort.items=9,merge_sort.ways=4,";

/* After small_tiles: 64-bit counts and positions, and the paths that hardly any data would take. */
static const char rare_paths[] =
    "whole_sort.narrow=1,whole_sort.test_force_rerank=1,whole_sort.one_way=1,whole_sort.uneven=1,"
    "whole_sort.test_force_sample=1,sample_sort.splits=1,"
    "segmented_sort.test_force_rerank=1,merge_items.position_bits=1,"
    "histogram.words=64,histogram.slot_bits=4,walk.threads=32,walk.blocks=1,";

static bool has_gpu;

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* This context is never destroyed, so that the GPU's own stays up from batch to batch. */
bool start_worker(Progress *progress) {
    static jp_context *context;
    begin_case(&progress->record);
    setenv("JITPRIM_CACHE_DIR", TEST_CACHE_DIR, 1);
    if (getenv("TEST_REACHED"))
        setenv("JITPRIM_TRACE", trace_path(), 1);
    jp_status status = jp_context_create(NULL, &context);
    if (!getenv("JITPRIM_BACKEND") &&
        (status == JP_ERROR_NO_DRIVER || status == JP_ERROR_NO_DEVICE)) {
        setenv("JITPRIM_BACKEND", "cpu", 1);
        status = jp_context_create(NULL, &context);
    }
    must(status);
    jp_context_info info = {.size = sizeof info};
    must(jp_context_get_info(context, &info));
    return has_gpu = info.backend == JP_BACKEND_CUDA;
}

static const char *choose_tuning(const Scale *scale) {
    enum { REAL_TABLES, AS_LONG, SMALL, WIDE, RARE };
    bool is_short = scale->fewest == 0;
    int tuning = choose("tuning", !is_short ? "real long*0 small*0 wide*0 rare*0"
                                  : has_gpu ? "real*6 long*2 small wide rare"
                                            : "real long*2 small*3 wide*3 rare");
    if (tuning < SMALL)
        return tuning == AS_LONG ? as_long : "";
    return text_of("%s%s", small_tiles,
                   tuning == WIDE   ? wide_packs
                   : tuning == RARE ? rare_paths
                                    : "");
}

/* Batches take the primitives in turn, unless one is pinned. */
static int choose_family(void) {
    char options[1024], *end = options;
    for (int k = 0; k < FAMILY_COUNT; k++)
        end += sprintf(end, "%s*%d ", family_names[k], k == case_id()->batch % FAMILY_COUNT);
    return choose("primitive", options);
}

typedef struct Batch {
    int family;
    const Scale *scale;
    const char *tuning;
} Batch;

static Batch begin_batch_case(Progress *progress) {
    progress->case_began = seconds_now();
    begin_case(&progress->record);
    Batch batch = {.family = choose_family()};
    batch.scale = choose_scale(has_gpu ? "tiny*6 small*6 medium*3 large huge*0"
                                       : "tiny*12 small medium*0 large*0 huge*0");
    batch.tuning = choose_tuning(batch.scale);
    return batch;
}

static void run_case(Progress *progress) {
    int family = begin_batch_case(progress).family;
    clear_arena();
    family_cases[family]();
    check_arena();
    end_case();
    progress->passed[family]++;
    progress->greatest_size[family] =
        greater(progress->greatest_size[family], take_greatest_size());
}

void run_batch(Progress *progress, CaseId id, double deadline) {
    CaseId *current = &progress->record.id;
    *current = id;
    current->number = greater(id.number, 0);
    Batch batch = begin_batch_case(progress);
    setenv("JITPRIM_TUNE", batch.tuning, 1);
    setenv("JITPRIM_SEED", text_of("%" PRId64, id.batch), 1);
    jp_context *context;
    jp_queue *queue;
    must(jp_context_create(NULL, &context));
    must(jp_queue_create(context, NULL, &queue));
    open_arena(queue, batch.scale->room);
    end_case();

    int64_t cases = batch.scale->cases * (has_gpu && !batch.scale->fewest ? GPU_CASES_FACTOR : 1);
    int64_t end = id.number < 0 ? cases : id.number + 1;
    for (; current->number < end && seconds_now() < deadline; current->number++)
        run_case(progress);

    close_arena();
    jp_queue_destroy(queue);
    jp_context_destroy(context);
    forget_trace();
    progress->case_began = 0;
}
