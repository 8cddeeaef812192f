/* One call over many ranks, each with a queue and usually a GPU of its own.
 *
 * With `comm` set in its args, a primitive takes as its input the parts of all ranks, joined in the
 * order of the ranks. `n` and `n_device` count this rank's part, which may be empty, and the `i` of
 * code counts within it. Positions that come out count from the start of the whole.
 *
 *     jp_reduce, jp_extrema, jp_histogram, jp_top_k   each rank gets the whole result
 *     jp_scan       each gets its part of the result, and the whole `total`
 *     jp_sort       each gets its part of the stable order, of as many items as it gave
 *     jp_group_by   each gets a stretch of the groups, at most as many as its own part has
 *
 * All ranks make the same calls in the same order, and their args differ only in counts and data.
 * There are no segments, and no scan by key. Results are repeatable for the same split.
 *
 * Such a call waits for the queue as jp_wait does, allocates its own buffers, and cannot be
 * captured. If it is refused on one rank, for bad args, code that does not compile or want of memory,
 * it is refused on all, and no output has been written. So it is if the ranks disagree on a type,
 * some code or a size. jp_prepare involves no other rank; give it the greatest `n` of any.
 */
#ifndef JITPRIM_COMM_H
#define JITPRIM_COMM_H

#include "base.h"

JP_BEGIN_DECLS

enum {
    JP_COMM_HOST_MEMORY = 0, /* device data are staged through the host */
    /* Device memory that CUDA IPC can share, as an MPI wants. That of options.allocate is used as it
     * is. */
    JP_COMM_IPC_MEMORY = 1,
    JP_COMM_POOL_MEMORY = 2 /* any device memory, so the call needs no cuMemAlloc */
};

/* The collectives through which ranks meet. <jitprim/mpi.h> fills them in for MPI.
 *
 * They run on the calling thread, with the queue idle and its CUDA context current, and must not use
 * the queue. Each returns 0 once its result is in place; any other number fails the call on this
 * rank with JP_ERROR_COMM. `on_device` tells whether the buffers are device or host memory. */
typedef struct jp_comm {
    uint32_t size;                /* sizeof(jp_comm) */
    uint32_t takes_device_memory; /* JP_COMM_ */
    int32_t rank, ranks;
    void *user;
    /* Replaces each of `count` numbers by its sum over all ranks, modulo 2^64. */
    int32_t (*all_reduce)(void *user, uint64_t *numbers, int64_t count, uint32_t on_device);
    /* Bytes [send_offsets[r], send_offsets[r + 1]) of `send` go to rank r, and those from rank r are
     * placed likewise in `receive`. Each list is on the host and has ranks + 1 offsets, from 0. A
     * buffer of no bytes may be NULL. */
    int32_t (*all_to_all)(void *user, const void *send, const int64_t *send_offsets, void *receive,
                          const int64_t *receive_offsets, uint32_t on_device);
} jp_comm;

/* Stands in for a call that this rank cannot make, so that the others do not wait for it: theirs is
 * refused with `status` and `message`. Gives JP_OK once they have been told. */
JP_API jp_status jp_comm_refuse(const jp_comm *comm, jp_status status, const char *message);

JP_END_DECLS
#endif
