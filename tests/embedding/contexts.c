/* An application's own CUDA contexts. */
#include "application.h"

#include <cuda.h>
#include <dlfcn.h>
#include <pthread.h>

static void *driver_function(const char *name) {
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

static CUcontext current_context(void) {
    CUresult (*get_current)(CUcontext *) = driver_function("cuCtxGetCurrent");
    CUcontext context = NULL;
    get_current(&context);
    return context;
}

static void set_current(CUcontext context) {
    CUresult (*set)(CUcontext) = driver_function("cuCtxSetCurrent");
    assert_int_equal(set(context), CUDA_SUCCESS);
}

static void destroy_context(void *context) {
    CUresult (*destroy)(CUcontext) = driver_function("cuCtxDestroy_v2");
    assert_int_equal(destroy(context), CUDA_SUCCESS);
}

/* The new context is current until the scope ends, on top of the one that was. */
static CUcontext create_context(void) {
    CUresult (*create)(CUcontext *, unsigned, CUdevice) = driver_function("cuCtxCreate_v2");
    CUcontext context;
    assert_int_equal(create(&context, 0, 0), CUDA_SUCCESS);
    at_scope_end(destroy_context, context);
    return context;
}

/* With NO_QUEUE, sessions are on the default stream of their context. */
TEST(two_contexts_work_whichever_is_current, NEEDS_GPU | NO_QUEUE) {
    CUcontext contexts[2] = {current_context()};
    jp_queue *queues[3] = {OPEN_SESSION(0).queue};
    contexts[1] = create_context();
    queues[1] = OPEN_SESSION(0).queue;
    queues[2] = OPEN_SESSION(.options = JP_OPTIONS(.device = &(int32_t){0})).queue;
    assert_ptr_equal(current_context(), contexts[1]);
    for (int current = 0; current < LENGTH(contexts); current++) {
        set_current(contexts[current]);
        for (int k = 0; k < LENGTH(queues); k++) {
            OK(get_six(queues[k]));
            assert_ptr_equal(current_context(), contexts[current]);
        }
    }
}

TEST(the_runtime_api_shares_a_context_that_the_application_made, NEEDS_GPU | NO_QUEUE) {
    create_context();
    cudaStream_t stream;
    uint32_t *d_out, last = 0;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(cudaMalloc((void **)&d_out, N * sizeof *d_out));
    int64_t scope = begin_scope();
    jp_queue *queue = OPEN_SESSION(0).queue;
    OK(jp_queue_set_stream(queue, stream));
    OK(count_up(queue, d_out, N, SLOW));
    CUDA(cudaMemcpyAsync(&last, d_out + N - 1, sizeof last, cudaMemcpyDeviceToHost, stream));
    CUDA(cudaStreamSynchronize(stream));
    assert_int_equal(last, N);
    end_scope(scope);
    CUDA(cudaFree(d_out));
    CUDA(cudaStreamDestroy(stream));
}

/* The next session inherits a pool whose last free was on a stream of a context that is gone. */
TEST(a_pool_outlives_the_cuda_context_of_its_last_free, NEEDS_GPU | NO_QUEUE) {
    FOR_EACH_ROUND (round, 3) {
        int64_t scope = begin_scope();
        create_context();
        jp_queue *slow = OPEN_SESSION(0).queue, *queue = OPEN_SESSION(0).queue;
        void *d_out;
        OK(jp_alloc(queue, N * sizeof(uint32_t), &d_out));
        OK(count_up(slow, d_out, N, SLOW));
        OK(jp_free(queue, d_out));
        end_scope(scope);
        OK(get_six_alone());
    }
}

typedef struct Visit {
    jp_queue *queue;
    jp_status on_shared_queue, alone;
    CUcontext left_current;
} Visit;

static void *visit(void *argument) {
    Visit *result = argument;
    result->on_shared_queue = get_six(result->queue);
    result->alone = get_six_alone();
    result->left_current = current_context();
    return NULL;
}

TEST(a_thread_with_no_context_is_left_with_none, NEEDS_GPU) {
    Visit result = {.queue = q};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, visit, &result), 0);
    pthread_join(thread, NULL);
    assert_int_equal(result.on_shared_queue, JP_OK);
    assert_int_equal(result.alone, JP_OK);
    assert_null(result.left_current);
}

/* Last in its program, since a reset that goes wrong would take later tests with it. */
TEST(after_a_reset_old_handles_give_an_error_and_new_ones_work, NEEDS_GPU | NO_QUEUE) {
    CUDA(cudaFree(NULL));
    int64_t scope = begin_scope();
    Session revived = OPEN_SESSION(0), dead = OPEN_SESSION(0);
    OK(get_six(revived.queue));
    OK(get_six(dead.queue));
    CUDA(cudaDeviceReset());
    EXPECT_ERROR(JP_ERROR_DEVICE, get_six(dead.queue), "reset");
    CUDA(cudaFree(NULL)); /* starts the primary context again, at the same address */
    EXPECT_ERROR(JP_ERROR_DEVICE, get_six(revived.queue), "reset");
    EXPECT_ERROR(JP_ERROR_DEVICE, prepare_six(revived.context), "reset");
    OK(get_six_alone());
    end_scope(scope);
    OK(get_six_alone());

    CUDA(cudaDeviceReset());
    OK(get_six_alone());
}
