/* An application's own streams and allocator. */
#include "application.h"

#include <pthread.h>

/* It needs no GPU, and shows before one is at hand that the tests' own code is sound. */
TEST(the_slow_input_compiles, NO_QUEUE) {
    int64_t cycles = 0;
    EXPECT_COMPILES_FOR_GPUS(
        JP_ARGS(transform, .in = SLOW_ONES(&cycles), .out = JP_ARRAY(JP_U32, NULL), .n = 1));
}

/* The first round compiles, which would give a call on the wrong stream time to be right. */
TEST(calls_wait_for_slow_work_on_a_non_blocking_stream, NEEDS_GPU) {
    FOR_EACH_ROUND (round, 2) {
        uint32_t *d_items = zeroed_device(JP_U32, 1000);
        int64_t cycles = round * SLOW, *d_count = blank_device(JP_I64, 1);
        jp_view non_zero = JP_COMPUTED(JP_I64, JP_CODE("x != 0", JP_COLUMN("x", JP_U32, d_items)));
        OK(jp_transform(q, JP_ARGS(transform, .in = SLOW_ONES(&cycles),
                                   .out = JP_ARRAY(JP_U32, d_items), .n = 1000)));
        OK(jp_reduce(q, JP_ARGS(reduce, .in = non_zero, .out = JP_ARRAY(JP_I64, d_count), .n = 1000,
                                .op = JP_SUM)));
        EXPECT_LIST(JP_I64, d_count, int64_t, 1000);
    }
}

TEST(a_new_stream_waits_for_an_old_one_that_is_already_destroyed, NEEDS_GPU) {
    uint32_t *d_first = ready_items(N), *d_second = ready_items(N);
    cudaStream_t old;
    cudaEvent_t old_is_done;
    CUDA(cudaStreamCreateWithFlags(&old, cudaStreamNonBlocking));
    CUDA(cudaEventCreateWithFlags(&old_is_done, cudaEventDisableTiming));
    OK(jp_queue_set_stream(q, old));
    OK(count_up(q, d_first, N, SLOW));
    CUDA(cudaEventRecord(old_is_done, old));
    OK(jp_queue_set_stream(q, test_stream()));
    CUDA(cudaStreamDestroy(old));

    OK(count_up(q, d_second, N, 0));
    OK(jp_wait(q));
    CUDA(cudaEventQuery(old_is_done));
    CUDA(cudaEventDestroy(old_is_done));
    expect_counted_up(d_first, N);
    expect_counted_up(d_second, N);
}

typedef struct Turn {
    jp_queue *queue;
    uint32_t *d_out;
    jp_status status;
} Turn;

static void *take_turn(void *argument) {
    Turn *turn = argument;
    turn->status = count_up(turn->queue, turn->d_out, N, 0);
    if (turn->status == JP_OK)
        turn->status = jp_wait(turn->queue);
    return NULL;
}

TEST(threads_take_turns_with_a_queue_on_the_per_thread_stream, NEEDS_GPU) {
    uint32_t *d_first = ready_items(N);
    Turn turn = {.queue = open_queue(), .d_out = ready_items(N)};
    OK(jp_queue_set_stream(turn.queue, cudaStreamPerThread));
    OK(count_up(turn.queue, d_first, N, SLOW));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_turn, &turn), 0);
    pthread_join(thread, NULL);
    assert_int_equal(turn.status, JP_OK);
    expect_counted_up(d_first, N);
    expect_counted_up(turn.d_out, N);
}

TEST(queued_work_outlives_its_queue_and_its_context, NEEDS_GPU) {
    uint32_t *d_out = ready_items(N);
    int64_t scope = begin_scope();
    jp_queue *queue = OPEN_SESSION(0).queue;
    OK(count_up(queue, d_out, N, SLOW));
    OK(count_up(queue, d_out, N, 0));
    end_scope(scope);
    expect_counted_up(d_out, N);
}

/* Such a context has no kernel to unload, so it ends while the free is still queued. */
TEST(a_free_behind_slow_work_outlives_its_context, NEEDS_GPU) {
    uint32_t *d_out = ready_items(N);
    FOR_EACH_ROUND (round, 4) {
        int64_t scope = begin_scope();
        jp_queue *queue = OPEN_SESSION(0).queue;
        void *d_bytes;
        OK(jp_alloc(queue, N, &d_bytes));
        OK(count_up(q, d_out, N, SLOW));
        OK(jp_free(queue, d_bytes));
        end_scope(scope);
        expect_counted_up(d_out, N);
    }
}

static int64_t free_gpu_bytes(void) {
    size_t free_bytes, total;
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemGetInfo(&free_bytes, &total));
    return (int64_t)free_bytes;
}

/* Alone, since it reads what the whole GPU has free. */
TEST(a_context_that_ends_gives_its_memory_back, NEEDS_GPU | ALONE) {
    const int64_t bytes = 128 << 20;
    uint32_t *d_out = ready_items(N);
    OK(count_up(q, d_out, N, 0));
    FOR_EACH_ROUND (is_queued, 2) {
        int64_t scope = begin_scope();
        jp_queue *queue = OPEN_SESSION(0).queue;
        void *d_bytes;
        OK(jp_alloc(queue, bytes, &d_bytes));
        int64_t before = free_gpu_bytes();
        OK(count_up(q, d_out, N, SLOW));
        OK(jp_free(queue, d_bytes));
        if (!is_queued)
            assert_true(free_gpu_bytes() < before + bytes);
        end_scope(scope);
        assert_true(free_gpu_bytes() >= before + bytes);
    }
}

typedef struct Allocator {
    bool refuses;
    int live;
    cudaStream_t last_stream;
} Allocator;

static void *allocate(void *user, uint64_t bytes, void *stream) {
    Allocator *allocator = user;
    void *memory = NULL;
    if (allocator->refuses || cudaMallocAsync(&memory, bytes, stream) != cudaSuccess)
        return NULL;
    cudaMemsetAsync(memory, BLANK, bytes, stream);
    allocator->live++;
    allocator->last_stream = stream;
    return memory;
}

static void deallocate(void *user, void *memory, void *stream) {
    ((Allocator *)user)->live -= cudaFreeAsync(memory, stream) == cudaSuccess;
}

TEST(the_applications_allocator_serves_and_may_refuse, NEEDS_GPU) {
    static Allocator allocator = {.refuses = true};
    uint32_t *d_out = ready_items(N);
    int64_t scope = begin_scope();
    jp_queue *queue =
        OPEN_SESSION(.options = JP_OPTIONS(.allocate = allocate, .deallocate = deallocate,
                                           .user = &allocator))
            .queue;
    EXPECT_ERROR(JP_ERROR_OUT_OF_MEMORY, count_up(queue, d_out, N, 0), "options.allocate");
    EXPECT_BLANK(JP_U32, d_out, N);

    allocator.refuses = false;
    OK(count_up(queue, d_out, N, 0));
    expect_counted_up(d_out, N);
    OK(get_six(queue));
    assert_ptr_equal(allocator.last_stream, test_stream());
    assert_true(allocator.live > 0);
    end_scope(scope);
    assert_int_equal(allocator.live, 0);
}

static void free_device(void *memory) {
    CUDA(cudaFree(memory));
}

/* The second stream's sort would spoil the first's scratch if it did not wait. */
TEST(the_applications_scratch_may_be_dirty_and_follows_the_queue, NEEDS_GPU) {
    const int64_t n = N, fewer = N / 3;
    uint32_t *d_first = ready_items(n), *d_second = ready_items(n);
    jp_prepare_info info = {.size = sizeof info};
    OK(jp_prepare(test_context(), SORT_UP(NULL, n), &info));
    void *d_scratch;
    CUDA(cudaMalloc(&d_scratch, info.scratch_bytes));
    at_scope_end(free_device, d_scratch);
    CUDA(cudaMemsetAsync(d_scratch, BLANK, info.scratch_bytes, test_stream()));

    OK(jp_queue_set_scratch(q, d_scratch, 256));
    EXPECT_ERROR(JP_ERROR_SCRATCH, jp_sort(q, SORT_UP(d_first, n)), "jp_prepare");
    EXPECT_BLANK(JP_U32, d_first, n);

    OK(jp_queue_set_scratch(q, d_scratch, info.scratch_bytes));
    OK(jp_sort(q, SORT_UP(d_first, n)));
    OK(jp_queue_set_stream(q, open_stream()));
    OK(jp_sort(q, SORT_UP(d_second, fewer)));
    OK(jp_queue_set_stream(q, test_stream()));
    expect_counted_up(d_first, n);
    expect_counted_up(d_second, fewer);
    assert_true(memcmp(to_host(JP_U8, d_scratch, n), blank_host(JP_U8, n), n) != 0);
    OK(jp_queue_set_scratch(q, NULL, 0));
}

TEST(the_applications_memory_pool_is_left_alone, NEEDS_GPU) {
    cudaMemPool_t pool;
    uint64_t threshold = 1, used = 1;
    CUDA(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(count_up(q, ready_items(N), N, 0));
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
    CUDA(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    assert_int_equal(threshold, 0);
    assert_int_equal(used, 0);
}
