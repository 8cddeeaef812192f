// Finds a window of the order of a block's candidates in shared memory, by a sample sort. Splitters
// drawn at random part them into small buckets. In the buckets that meet the window, each candidate
// then counts those that go before it. The time does not depend on how the keys are spread.
//
// All threads call each function.
#pragma once

#include <jitprim/block/scan.cuh>
#include <jitprim/device/top_k/candidates.cuh>

namespace jp::detail::top_k {

static_assert(threads >= 32 && (threads & (threads - 1)) == 0);

// A random one of part j, where `count` things are cut into 2^`bits` parts. None may be empty.
JP_DEVICE Position draw(int j, int bits, Position count) {
    uint32_t noise = (uint32_t(j) + random_seed() * 0x9E3779B9u) * 0x2C1B3C6Du;
    noise = (noise ^ noise >> 15) * 0x297A2D39u;
    noise = (noise ^ noise >> 13) * 0x2C1B3C6Du;
    uint64_t begin = uint64_t(j) * count >> bits, end = uint64_t(j + 1) * count >> bits;
    return Position(begin + __umulhi(noise, uint32_t(end - begin)));
}

// It takes the block's dynamic shared memory; see jpi_sample_sort_bytes.
struct SampleSort {
    int capacity;

    JP_DEVICE Candidate *items() const { return reinterpret_cast<Candidate *>(dynamic_shared()); }

    // Makes item j the source's number place(j), for each j below `count`.
    template <class Place>
    JP_DEVICE void load(const Source &source, int count, const Place &place) const {
        constexpr int together = 4;
        source.read([&](const auto &at) {
            JP_NO_UNROLL
            for (int first = int(threadIdx.x); first < count; first += together * threads) {
                Candidate loaded[together];
                JP_UNROLL
                for (int j = 0; j < together; j++)
                    loaded[j] =
                        at(place(first + j * threads < count ? first + j * threads : first));
                JP_UNROLL
                for (int j = 0; j < together; j++)
                    if (first + j * threads < count)
                        items()[first + j * threads] = loaded[j];
            }
        });
    }

    // One thread calls use(rank, item) for each rank of a window of the first `count` items. Unless
    // `ordered`, the ranks between its two ends are shuffled. It starts and ends with a barrier.
    template <class Use>
    JP_DEVICE void for_ranks(int count, Window window, bool ordered, const Use &use) const {
        int first = int(window.first), last = int(window.end()) - 1;
        distribute(*this, count, first, last, ordered ? int(window.count) : 0);
        JP_NO_UNROLL
        for (int slot = shared().begin + int(threadIdx.x); slot < shared().end; slot += threads) {
            Candidate item = items()[members()[slot]];
            int bucket = buckets()[members()[slot]];
            int begin = shared().starts[bucket], end = shared().starts[bucket + 1];
            int rank = ordered || begin <= first || end > last ? rank_in(begin, end, item) : slot;
            if (rank >= first && rank <= last)
                use(rank, item);
        }
        __syncthreads();
    }

  private:
    static constexpr int most_buckets = lesser(threads, 256);

    struct Shared {
        Candidate drawn[most_buckets], splitters[most_buckets];
        int drawn_ranks[most_buckets], sizes[most_buckets], starts[most_buckets + 1];
        int begin, end; // the slots of the buckets that meet the window
        BlockScanStorage<int, threads> scan;
    };

    JP_DEVICE static Shared &shared() {
        __shared__ Shared memory;
        return memory;
    }

    // The items' numbers, bucket by bucket; and the bucket of each item.
    JP_DEVICE uint16_t *members() const { return reinterpret_cast<uint16_t *>(items() + capacity); }
    JP_DEVICE uint8_t *buckets() const { return reinterpret_cast<uint8_t *>(members() + capacity); }

    // One copy serves a sample and then the candidates, and so is fetched only once.
    static JP_OUTLINED void distribute(SampleSort sort, int count, int first, int last,
                                       int ranked) {
        int bits = bucket_bits(count, ranked);
        sort.choose_splitters(count, bits);
        sort.count_buckets(count, bits);
        sort.fill_buckets(count, first, last);
    }

    // With b buckets the splitters cost b * b comparisons, and each ranked item about count / b.
    JP_DEVICE static int bucket_bits(int count, int ranked) {
        int bits = 0;
        while (2 << bits <= most_buckets && 8 << bits <= count &&
               1 << 3 * bits < count * (ranked + 64))
            bits++;
        return bits;
    }

    JP_DEVICE void choose_splitters(int count, int bits) const {
        Shared &s = shared();
        int thread = int(threadIdx.x), size = 1 << bits, mine = thread & (size - 1), rank = 0;
        __syncthreads();
        if (thread < size)
            s.drawn[thread] = items()[draw(thread, bits, count)];
        if (thread < most_buckets)
            s.drawn_ranks[thread] = s.sizes[thread] = 0;
        __syncthreads();
        Candidate splitter = s.drawn[mine];
        JP_UNROLL_BY(4)
        for (int other = thread >> bits; other < size; other += threads >> bits)
            rank += s.drawn[other] < splitter;
        if (rank)
            atomicAdd(&s.drawn_ranks[mine], rank);
        __syncthreads();
        if (thread < size)
            s.splitters[s.drawn_ranks[thread]] = splitter;
        __syncthreads();
    }

    // A thread searches for a few items at once, since each step waits for shared memory.
    JP_DEVICE void count_buckets(int count, int bits) const {
        constexpr int together = 2;
        JP_NO_UNROLL
        for (int first = int(threadIdx.x); first < count; first += together * threads) {
            Candidate mine[together];
            int bucket[together] = {};
            JP_UNROLL
            for (int j = 0; j < together; j++)
                mine[j] = items()[lesser(first + j * threads, count - 1)];
            JP_NO_UNROLL
            for (int step = 1 << bits >> 1; step; step /= 2) {
                JP_UNROLL
                for (int j = 0; j < together; j++)
                    if (shared().splitters[bucket[j] + step - 1] < mine[j])
                        bucket[j] += step;
            }
            JP_UNROLL
            for (int j = 0; j < together; j++)
                if (first + j * threads < count) {
                    buckets()[first + j * threads] = uint8_t(bucket[j]);
                    atomicAdd(&shared().sizes[bucket[j]], 1);
                }
        }
        __syncthreads();
    }

    // Lists the members of the buckets that hold the ranks from `first` to `last`.
    JP_DEVICE void fill_buckets(int count, int first, int last) const {
        Shared &s = shared();
        int thread = int(threadIdx.x), size = thread < most_buckets ? s.sizes[thread] : 0;
        int start = block_exclusive_scan(s.scan, size, Sum{}, 0).value;
        if (thread < most_buckets)
            s.starts[thread + 1] = start + size;
        if (thread == 0)
            s.starts[0] = 0;
        if (start <= first && first < start + size)
            s.begin = start;
        if (start <= last && last < start + size)
            s.end = start + size;
        __syncthreads();
        JP_UNROLL_BY(2)
        for (int j = thread; j < count; j += threads)
            if (int bucket = buckets()[j], from = s.starts[bucket]; from >= s.begin && from < s.end)
                members()[from + atomicSub(&s.sizes[bucket], 1) - 1] = uint16_t(j);
        __syncthreads();
    }

    JP_DEVICE int rank_in(int begin, int end, const Candidate &item) const {
        int rank = begin;
        JP_UNROLL_BY(4)
        for (int slot = begin; slot < end; slot++)
            rank += items()[members()[slot]] < item;
        return rank;
    }
};

// For the kernels' preconditions.
JP_DEVICE void require_room(const SampleSort &sort) {
    JP_REQUIRE(sort.capacity <= 1 << 15 && (sort.capacity & (sort.capacity - 1)) == 0);
    JP_REQUIRE(dynamic_shared_bytes() >= jpi_sample_sort_bytes(sort.capacity, sizeof(Candidate)));
}

} // namespace jp::detail::top_k
