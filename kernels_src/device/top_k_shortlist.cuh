// The candidates that a block of `threads` keeps while it looks for the first k of a level of a
// tree of minima; see top_k.cuh. All threads call each function.
#pragma once

#include <jitprim/device/top_k.cuh>

namespace jp::detail {

// No two candidates tie: the earlier node goes first.
struct alignas(Rank) alignas(8) Candidate {
    Rank rank;
    Position node;
};

struct CandidateOrder {
    const Ranks &ranks;

    template <class C>
    JP_DEVICE bool operator()(const C &a, const C &b) const {
        if constexpr (Ranks::is_radix && sizeof(C) == 8)
            return (uint64_t(a.rank) << 32 | a.node) < (uint64_t(b.rank) << 32 | b.node);
        else
            return a.node < b.node ? !ranks(b.rank, a.rank) : ranks(a.rank, b.rank);
    }
};

constexpr int thread_candidates = 8, max_candidates = threads * thread_candidates;

class Shortlist {
    // What a round of pruning gathers from all threads.
    struct Vote {
        unsigned earlier;               // how many candidates go before the pivot
        unsigned early_pick, late_pick; // a random one of those still open on each side
    };

  public:
    struct Storage {
        Vote votes[2][threads / 32];
        int count; // it passes max_candidates when some could not be added
    };

    Candidate *const candidates; // in shared memory, in no order
    const CandidateOrder before;
    Maybe<Candidate> bound = {{}, false}; // nothing that goes after it is among the first k

    JP_DEVICE Shortlist(Storage &storage, Candidate *candidates, const Ranks &ranks, int k)
        : candidates(candidates), before{ranks}, storage(storage), k(k) {}

    // It is valid from a barrier after the last `add` to the next call that changes the list.
    JP_DEVICE int size() const { return lesser(storage.count, max_candidates); }

    JP_DEVICE void clear() {
        __syncthreads();
        if (threadIdx.x == 0)
            storage.count = 0;
        __syncthreads();
    }

    JP_DEVICE bool admits(const Candidate &candidate) const {
        return !bound.present || !before(bound.value, candidate);
    }

    // Any thread may call this alone. It fails if the list is full.
    JP_DEVICE bool add(const Candidate &candidate) {
        int place = atomicAdd(&storage.count, 1);
        if (place < max_candidates)
            candidates[place] = candidate;
        return place < max_candidates;
    }

    // Adds each get(bit) that is admitted, for the set bits of `offered`, and ends with a barrier.
    template <class Get>
    JP_DEVICE void offer(unsigned offered, const Get &get) {
        while (true) {
            for (; offered; offered &= offered - 1) {
                Candidate candidate = get(__ffs(int(offered)) - 1);
                if (admits(candidate) && !add(candidate))
                    break;
            }
            if (!__syncthreads_or(offered != 0))
                return;
            prune(k + (max_candidates - k) / 8);
        }
    }

    // If there are more than `most`, keeps from k to `most` of the first, and lowers the bound to
    // the last of those. It is a quickselect in which no candidate moves until the end.
    JP_DEVICE void prune(int most) {
        int count = size();
        if (count <= most)
            return;
        Candidate mine[thread_candidates] = {};
        unsigned open = 0, kept = 0;
        for_mine(count, [&](int j, int place) {
            mine[j] = candidates[place];
            open |= 1u << j;
        });
        for (int round = 0, pivot = count / 2, through = 0; through < k || through > most;
             round++) {
            bound = candidates[pivot];
            unsigned is_pivot = pivot % threads == int(threadIdx.x) ? 1u << (pivot / threads) : 0;
            unsigned early = 0;
            open &= ~is_pivot;
            for_mine(count, [&](int j, int) {
                if (open >> j & 1)
                    early |= unsigned(before(mine[j], bound.value)) << j;
            });
            Vote vote = gather(
                {unsigned(__popc(kept | early)), pick(early, round), pick(open & ~early, round)},
                round);
            through = int(vote.earlier) + 1;
            bool too_many = through > most;
            kept |= too_many ? 0 : early | is_pivot;
            open = too_many ? early : open & ~early;
            pivot = int((too_many ? vote.early_pick : vote.late_pick) & 0xFFFF);
        }
        clear();
        int place = kept ? atomicAdd(&storage.count, __popc(kept)) : 0;
        for_mine(count, [&](int j, int) {
            if (kept >> j & 1)
                candidates[place++] = mine[j];
        });
        __syncthreads();
    }

  private:
    Storage &storage;
    const int k;

    template <class Use>
    JP_DEVICE static void for_mine(int count, const Use &use) {
        JP_UNROLL
        for (int j = 0; j < thread_candidates; j++)
            if (int place = j * threads + int(threadIdx.x); place < count)
                use(j, place);
    }

    // The place of one of this thread's candidates in `among`, under a random priority; 0 if none.
    JP_DEVICE static unsigned pick(unsigned among, int round) {
        unsigned noise = (threadIdx.x + 1 + 1024 * round) * 0x9E3779B1u;
        noise = (noise ^ noise >> 15) * 0x85EBCA6Bu;
        unsigned later = among >> (noise >> 8) % thread_candidates
                                      << (noise >> 8) % thread_candidates;
        int j = __ffs(int(later ? later : among)) - 1;
        return among ? (noise | 0x10000) >> 16 << 16 | (j * threads + threadIdx.x) : 0;
    }

    JP_DEVICE static Vote across_warp(const Vote &vote) {
        return {warp_all_reduce(vote.earlier, Sum{}), warp_all_reduce(vote.early_pick, Max{}),
                warp_all_reduce(vote.late_pick, Max{})};
    }

    JP_DEVICE Vote gather(Vote vote, int round) {
        vote = across_warp(vote);
        if constexpr (threads == 32)
            return vote;
        Vote *votes = storage.votes[round % 2];
        if (lane_index() == 0)
            votes[warp_index()] = vote;
        __syncthreads();
        return across_warp(lane_index() < threads / 32 ? votes[lane_index()] : Vote{});
    }
};

} // namespace jp::detail
