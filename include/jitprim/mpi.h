/* A jp_comm for an MPI communicator. All of it is inline, since the library links no MPI.
 *
 *     jp_comm world;
 *     jp_mpi_open(MPI_COMM_WORLD, &world);
 *     jp_sort(q, JP_ARGS(sort, .keys = x, .keys_out = x, .n = n, .comm = &world));
 *     jp_mpi_close(&world);
 */
#ifndef JITPRIM_MPI_H
#define JITPRIM_MPI_H

#include "jitprim.h"

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

/* MPI counts in int, so longer messages go in pieces of this size, a multiple of 8. */
#ifndef JP_MPI_PIECE_BYTES
#define JP_MPI_PIECE_BYTES (1 << 30)
#endif

enum { JP_MPI_PEERS_ = 32 }; /* that a rank has messages in flight to */

static inline MPI_Comm jp_mpi_comm_(void *user) {
    return MPI_Comm_f2c((MPI_Fint)(intptr_t)user);
}

/* How much of the range [begin, end) its next piece takes, if that is positive. */
static inline int jp_mpi_piece_(int64_t begin, int64_t end, int most) {
    return end <= begin ? 0 : end - begin < most ? (int)(end - begin) : most;
}

static inline int32_t jp_mpi_all_reduce_(void *user, uint64_t *numbers, int64_t count,
                                         uint32_t on_device) {
    const int most = JP_MPI_PIECE_BYTES / 8;
    int error = MPI_SUCCESS;
    (void)on_device;
    for (int64_t done = 0; done < count && !error; done += most)
        error = MPI_Allreduce(MPI_IN_PLACE, numbers + done, jp_mpi_piece_(done, count, most),
                              MPI_UINT64_T, MPI_SUM, jp_mpi_comm_(user));
    return error;
}

/* Both ends of a message come to it in the same step: by the distance between them, then by piece.
 * So no rank waits for one that waits for it, and nothing is allocated that one rank could lack. */
static inline int32_t jp_mpi_all_to_all_(void *user, const void *send, const int64_t *send_offsets,
                                         void *receive, const int64_t *receive_offsets,
                                         uint32_t on_device) {
    MPI_Comm comm = jp_mpi_comm_(user);
    int rank, ranks, error = MPI_SUCCESS;
    (void)on_device;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    for (int nearest = 0; nearest < ranks && !error; nearest += JP_MPI_PEERS_) {
        int posted = 1;
        for (int64_t done = 0; posted && !error; done += JP_MPI_PIECE_BYTES) {
            MPI_Request requests[2 * JP_MPI_PEERS_];
            posted = 0;
            for (int d = nearest; d < nearest + JP_MPI_PEERS_ && d < ranks && !error; d++) {
                int from = (rank + ranks - d) % ranks, to = (rank + d) % ranks;
                int64_t in = receive_offsets[from] + done, out = send_offsets[to] + done;
                int in_bytes = jp_mpi_piece_(in, receive_offsets[from + 1], JP_MPI_PIECE_BYTES);
                int out_bytes = jp_mpi_piece_(out, send_offsets[to + 1], JP_MPI_PIECE_BYTES);
                if (in_bytes)
                    error = MPI_Irecv((char *)receive + in, in_bytes, MPI_BYTE, from, 0, comm,
                                      &requests[posted++]);
                if (out_bytes && !error)
                    error = MPI_Isend((const char *)send + out, out_bytes, MPI_BYTE, to, 0, comm,
                                      &requests[posted++]);
            }
            if (!error)
                error = MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE);
        }
    }
    return error;
}

static inline int jp_mpi_takes_device_memory_(void) {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT && OMPI_MAJOR_VERSION < 5
    /* There MPIX_Query_cuda_support tells only how it was built, not whether that is switched on. */
    int level, index, count;
    int64_t is_on = 0;
    MPI_T_cvar_handle handle;
    if (MPI_T_init_thread(MPI_THREAD_SINGLE, &level) != MPI_SUCCESS)
        return 0;
    if (MPI_T_cvar_get_index("opal_cuda_support", &index) == MPI_SUCCESS &&
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) == MPI_SUCCESS) {
        MPI_T_cvar_read(handle, &is_on);
        MPI_T_cvar_handle_free(&handle);
    }
    MPI_T_finalize();
    return is_on != 0;
#elif defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA) /* Open MPI, MPICH */
    return MPIX_Query_cuda_support() == 1;
#else
    return 0;
#endif
}

/* Fills in `comm` with a duplicate of `mpi`, so that its messages never meet yours. All ranks call
 * it, and it gives MPI's error code. `takes_device_memory` is set if the MPI says that it is
 * CUDA-aware; change it where you know better. */
static inline int jp_mpi_open(MPI_Comm mpi, jp_comm *comm) {
    MPI_Comm own;
    int error = MPI_Comm_dup(mpi, &own);
    if (error)
        return error;
    comm->size = sizeof *comm;
    comm->takes_device_memory = (uint32_t)jp_mpi_takes_device_memory_();
    MPI_Comm_rank(own, &comm->rank);
    MPI_Comm_size(own, &comm->ranks);
    comm->user = (void *)(intptr_t)MPI_Comm_c2f(own);
    comm->all_reduce = jp_mpi_all_reduce_;
    comm->all_to_all = jp_mpi_all_to_all_;
    return MPI_SUCCESS;
}

/* Frees the duplicate. All ranks call it, before MPI_Finalize. */
static inline int jp_mpi_close(jp_comm *comm) {
    MPI_Comm own = jp_mpi_comm_(comm->user);
    comm->all_reduce = NULL;
    comm->all_to_all = NULL;
    return MPI_Comm_free(&own);
}

#endif
