// A monotone map from keys to 256 buckets of about equal size, learned from a random sample.
//
// The sample's extent is cut into even cells. A cell gets a share of the buckets that follows its
// share of the sample, and its keys are spread over them by interpolation. So finding a bucket takes
// one look-up, where splitters would take a search. A frequent key becomes its cell's *pivot*, with
// a bucket of its own. In a narrow extent every key has one.
#pragma once

#include <jitprim/device/sort/sample/keys.cuh>
#include <jitprim/device/sort/sample/sums.cuh>

namespace jp::detail::sort {

constexpr int bucket_count = JPI_RADIX_BINS, max_cells = JPI_MAP_CELLS;

// Gives a key's cell, above 16 bits of fraction. Keys outside the extent count as its ends.
class Cells {
    Interpolation<Bits> line;
    Bits span;

  public:
    // In a wide extent the top word of a key tells enough, and takes half the instructions.
    bool is_wide;

    JP_DEVICE static Cells over(Extent<Bits> extent, uint32_t count) {
        constexpr Bits top = Bits(-1) << (8 * sizeof(Bits) - 32);
        Cells cells;
        cells.is_wide =
            sizeof(Bits) > 4 && top_word(extent.greatest - extent.least) >= 2 * max_cells;
        if (cells.is_wide)
            extent = {extent.least & top, extent.greatest & top};
        cells.line = Interpolation<Bits>::over(extent, count << 16);
        cells.span = extent.greatest - extent.least;
        return cells;
    }

    // One for each number.
    JP_DEVICE static Cells from(Bits least) {
        Cells cells = {};
        cells.line = {least, int(8 * sizeof(Bits)) - 8, 1 << 24};
        cells.span = bucket_count - 1;
        return cells;
    }

    template <bool Wide>
    JP_DEVICE uint32_t locate(Bits bits) const {
        auto clamp = [](auto word, auto least, auto most) {
            return lesser(greater(word, least) - least, most);
        };
        if constexpr (Wide)
            return __umulhi(clamp(top_word(bits), top_word(line.least), top_word(span))
                                << line.shift,
                            line.scale);
        else
            return line.part_at(clamp(bits, line.least, span));
    }

    JP_DEVICE uint32_t locate(Bits bits) const {
        return is_wide ? locate<true>(bits) : locate<false>(bits);
    }
};

struct alignas(16) BucketMap {
    // An entry has a cell's start above its width, both in 256ths of a bucket. A cell with a pivot
    // is two buckets wide, and has this in place of its width.
    static constexpr uint32_t has_pivot = 0xFFFF, pivot_width = 2 * 256;

    Cells cells;
    bool has_pivots;
    uint32_t entries[max_cells];
    Bits only_key[bucket_count]; // of the buckets that have just one

    // All threads call. It is there after await_copies and a barrier.
    JP_DEVICE void start_copy_from(const BucketMap &other) {
        start_copies<16>(this, &other, sizeof other);
    }
};

static_assert(sizeof(BucketMap) <= jpi_bucket_map_bytes(sizeof(Bits)));

// Gives the buckets of keys.
struct Classifier {
    static constexpr bool are_costly = true; // see OnesweepTile

    const Args &args;
    const BucketMap &map;

    JP_DEVICE uint32_t operator()(const RecordKey &key) const {
        uint32_t found;
        find_all({key}, [&](int, uint32_t bucket) { found = bucket; });
        return found;
    }

    // Calls use(k, bucket) for each key.
    template <int N, class Use>
    JP_DEVICE void find_all(const RecordKey (&keys)[N], const Use &use) const {
        find_batches(keys, [&]<int Size>(int first, const uint32_t(&buckets)[Size]) {
            JP_UNROLL
            for (int k = 0; k < Size; k++)
                use(first + k, buckets[k]);
        });
    }

    // Calls use(first, buckets) for a few at a time, which share the branches on the kind of map.
    template <int First = 0, int N, class Use>
    JP_DEVICE void find_batches(const RecordKey (&keys)[N], const Use &use) const {
        constexpr int size = N - First > 4 ? 4 : N - First;
        uint32_t where[size], entries[size], buckets[size];
        auto for_each = [&](const auto &visit) {
            JP_UNROLL
            for (int k = 0; k < size; k++)
                visit(k, bits_of(args, keys[First + k]));
        };
        const Cells &cells = map.cells;
        if (sizeof(Bits) > 4 && cells.is_wide)
            for_each([&](int k, Bits bits) { where[k] = cells.locate<true>(bits); });
        else
            for_each([&](int k, Bits bits) { where[k] = cells.locate<false>(bits); });
        for_each([&](int k, Bits) {
            entries[k] = map.entries[where[k] >> 16];
            buckets[k] = (entries[k] + (entries[k] & 0xFFFF) * (where[k] & 0xFFFF)) >> 24;
        });
        if (map.has_pivots)
            for_each([&](int k, Bits bits) {
                uint32_t below = entries[k] >> 24;
                bool has_pivot = (entries[k] & 0xFFFF) == BucketMap::has_pivot;
                Bits pivot = map.only_key[has_pivot ? below + 1 : 0];
                buckets[k] = has_pivot ? below + (bits >= pivot) + (bits > pivot) : buckets[k];
            });
        use(First, buckets);
        if constexpr (First + size < N)
            find_batches<First + size>(keys, use);
    }
};

// Draws a sample and writes its map. All threads call `learn`.
//
// The sample's least and greatest key never share a bucket, so every split makes progress. A bucket
// is crowded only by keys that the sample missed, or that lie in one cell, and so in an extent that
// is a thousand times narrower.
class MapLearner {
    static constexpr int each = divide_up(2048, threads), sample_size = each * threads;
    static constexpr int cells_each = divide_up(max_cells, threads);
    static constexpr uint32_t bucket_weight = divide_up(sample_size, bucket_count);
    static constexpr int coarse_cells = 32; // one a bank, so that look-ups never collide

    struct Storage {
        Bits candidates[max_cells];  // for pivots: the first key to arrive
        uint32_t tallies[max_cells]; // of the keys that equal it, above that of all
    };
    static_assert(sizeof(Storage) <= jpi_sample_bytes(sizeof(Bits)));

    Storage &storage = *reinterpret_cast<Storage *>(dynamic_shared());
    BucketMap &map;
    bool *has_one_key;
    Bits sample[each];
    uint32_t cell_of[each];

    // A key from each of `sample_size` stretches. On a GPU the clock seeds the choice, so that no
    // input can be built against it.
    JP_DEVICE Extent<Bits> draw(const WholeRoute &route, int64_t begin, int64_t size) {
        constexpr uint64_t stretch = ~uint64_t(0) / sample_size;
        uint64_t random = random_seed() + size + (uint64_t(thread_index()) << 40);
        route.read_keys([&](const auto &keys) {
            JP_UNROLL
            for (int k = 0; k < each; k++) {
                random = (random ^ random >> 31) * 0x9E3779B97F4A7C15 + 1;
                uint64_t share =
                    (k * threads + thread_index()) * stretch + __umul64hi(random, stretch);
                sample[k] = bits_of(route.args, keys.at(begin + int64_t(__umul64hi(share, size))));
            }
        });
        Extent<Bits> extent;
        JP_UNROLL
        for (Bits bits : sample)
            extent.add(bits);
        return block_extent(extent);
    }

    // The first and last bucket also take what lies beyond, so the sample goes in the middle.
    JP_DEVICE void give_each_key_a_bucket(Extent<Bits> extent) const {
        JP_FALLBACK("sample_sort_narrow_extent");
        constexpr int last = bucket_count - 1;
        Bits least =
            extent.least - lesser(extent.least, (last - extent.greatest + extent.least) / 2);
        if (int bucket = thread_index(); bucket <= last) {
            map.entries[bucket] = uint32_t(bucket) << 24;
            map.only_key[bucket] = least + bucket;
            has_one_key[bucket] = bucket < last && (bucket > 0 || least == 0);
        }
        if (thread_index() == 0) {
            map.cells = Cells::from(least);
            map.has_pivots = false;
        }
    }

    // Says whether any cell has a bucket's weight.
    JP_DEVICE bool tally(const Cells &cells) {
        for (int cell = thread_index(); cell < max_cells; cell += threads)
            storage.tallies[cell] = 0;
        __syncthreads();
        bool is_uneven = false;
        JP_UNROLL
        for (int k = 0; k < each; k++) {
            cell_of[k] = cells.locate(sample[k]) >> 16;
            uint32_t before = atomicAdd(storage.tallies + cell_of[k], 1u);
            if (before == 0)
                storage.candidates[cell_of[k]] = sample[k];
            is_uneven |= before + 1 == bucket_weight;
        }
        return __syncthreads_or(is_uneven);
    }

    JP_DEVICE void tally_candidates() const {
        JP_UNROLL
        for (int k = 0; k < each; k++)
            if (storage.candidates[cell_of[k]] == sample[k])
                atomicAdd(storage.tallies + cell_of[k], 1u << 16);
        __syncthreads();
    }

    // A cell's cost is either one pivot, in the top half, or its weight.
    JP_DEVICE uint32_t cost_of(int cell, uint32_t least_repeats) const {
        uint32_t tally = cell < max_cells ? storage.tallies[cell] : 0;
        uint32_t repeats = tally >> 16, weight = tally & 0xFFFF;
        return repeats >= least_repeats && 2 * repeats >= weight ? 1 << 16 : weight;
    }

    // Pivots are taken as long as they leave the other keys half the buckets that are their due.
    JP_DEVICE void share_out_buckets() const {
        int first = thread_index() * cells_each;
        uint32_t least_repeats = bucket_weight / 2, pivots, weight;
        Sums<uint32_t> costs;
        do {
            least_repeats *= 2;
            uint32_t mine = 0;
            for (int cell = first; cell < first + cells_each; cell++)
                mine += cost_of(cell, least_repeats);
            costs = block_sums(mine);
            pivots = costs.total >> 16;
            weight = costs.total & 0xFFFF;
        } while (2 * pivots + weight / (2 * bucket_weight) >= bucket_count - 1);

        uint32_t room = 0xFFFE - pivots * BucketMap::pivot_width;
        auto start_after = [&](uint32_t cost) {
            return (cost >> 16) * BucketMap::pivot_width +
                   (cost & 0xFFFF) * room / greater(weight, 1u);
        };
        JP_NO_UNROLL
        for (int cell = first; cell < lesser(first + cells_each, max_cells); cell++) {
            uint32_t cost = cost_of(cell, least_repeats), start = start_after(costs.before);
            uint32_t end = start_after(costs.before += cost);
            map.entries[cell] = start << 16 | (cost >> 16 ? BucketMap::has_pivot : end - start);
            if (cost >> 16) {
                JP_FALLBACK("sample_sort_pivot");
                map.only_key[start / 256 + 1] = storage.candidates[cell];
                has_one_key[start / 256 + 1] = true;
            }
        }
        if (thread_index() == 0)
            map.has_pivots = pivots > 0;
    }

  public:
    JP_DEVICE MapLearner(BucketMap &map, bool *has_one_key) : map(map), has_one_key(has_one_key) {}

    JP_DEVICE void learn(const WholeRoute &route, int64_t begin, int64_t size) {
        if (thread_index() < bucket_count)
            has_one_key[thread_index()] = false;
        Extent<Bits> extent = draw(route, begin, size);
        if (extent.greatest - extent.least < bucket_count)
            return give_each_key_a_bucket(extent);

        Cells cells;
        JP_NO_UNROLL
        for (uint32_t count = max_cells;; count = coarse_cells) {
            cells = Cells::over(extent, count);
            if (tally(cells) || count == coarse_cells)
                break;
        }
        tally_candidates();
        share_out_buckets();
        if (thread_index() == 0)
            map.cells = cells;
    }
};

} // namespace jp::detail::sort
