// Gives each item the id of its key. An attempt fails when a bucket or a part overflows, and warps
// give up as soon as they meet a key that they do not see in the table.
#include <jitprim/device/group/by_key/hash_keys.h>

#include <jitprim/device/group/by_key/group_table.cuh>
#include <jitprim/warp/shuffle.cuh>

namespace jp::detail::group {

class Attempt {
    const Parameters &params;
    const jpi_hashed &hashed = params.hashed;
    jpi_attempt &state = hashed.outcome->attempts[params.attempt];
    int64_t n;

    JP_DEVICE uint32_t first_id() const { return params.attempt << hashed.window_bits; }

    JP_DEVICE unsigned long long *items() const {
        return reinterpret_cast<unsigned long long *>(&state.items);
    }

    JP_DEVICE uint64_t *left_over() const { return reinterpret_cast<uint64_t *>(&state.left_over); }

    JP_DEVICE void fail() const {
        if (!load_relaxed(left_over())) {
            store_relaxed(left_over(), uint64_t(n));
            atomicOr(items(), 1ULL << 63);
        }
    }

    // If the key's part is full, any id will do.
    JP_DEVICE uint32_t new_id(Bits bits) const {
        uint32_t part =
            uint32_t(uint64_t(top_of<uint32_t>(hash_of(bits))) >> (32 - params.part_bits));
        uint32_t within = atomicAdd(&state.parts[part].size, 1u);
        if (within >> params.size_bits) {
            fail();
            return 0;
        }
        uint32_t id = part << hashed.window_bits | within;
        static_cast<Bits *>(hashed.key_bits)[first_id() + id] = bits;
        return id;
    }

  public:
    JP_DEVICE Attempt(const Parameters &params, int64_t n) : params(params), n(n) {}

    JP_DEVICE GroupTable table() const { return {params.table, params.slot_bits}; }

    // One thread of the grid calls this.
    JP_DEVICE void count_items() const { atomicOr(items(), uint64_t(n)); }

    // All lanes call. Those that are `missing` an id get one, unless it gives false: the attempt has
    // failed. Of lanes with the same hash, one goes first, so that few atomics meet.
    JP_DEVICE bool insert(Bits bits, bool missing, uint32_t &id) const {
        uint32_t peers = __match_any_sync(all_lanes, missing ? table().home_of(bits) : no_id);
        bool leads = (peers & -peers) == 1u << lane_index();
        JP_NO_UNROLL
        for (int turn = 0; turn < 2; turn++) {
            if (missing && leads == (turn == 0))
                id = table().insert(bits, left_over(), [&] { return new_id(bits); });
            __syncwarp();
        }
        if (!__any_sync(all_lanes, missing && id == no_id))
            return true;
        if (lane_index() == 0 && !load_relaxed(left_over())) {
            JP_FALLBACK("group_bucket_overflows");
            fail();
        }
        return false;
    }

    JP_DEVICE void put(int64_t i, uint32_t id) const {
        if (hashed.ids && params.attempt == JPI_FEW_GROUPS)
            static_cast<uint16_t *>(in_global(hashed.ids))[i] = uint16_t(id);
        else if (hashed.ids)
            static_cast<uint32_t *>(in_global(hashed.ids))[i] = id;
        if (!KeyOrder::is_exact && hashed.firsts && id != no_id) {
            auto *first = reinterpret_cast<unsigned long long *>(hashed.firsts) + first_id() + id;
            if (*first < uint64_t(~i)) {
                atomicMax(first, uint64_t(~i));
                __threadfence();
            }
        }
    }
};

template <class Keep>
JP_DEVICE bool is_kept(const Keep &keep, const Key &key, int64_t i) {
    if constexpr (given<Keep>)
        return keep(key, i);
    else
        return true;
}

using Keys = Pack<Key, rows, false>;

// A lane's keys of the `rows` rows from `first` on. The last key stands in for any past it.
JP_DEVICE Keys load_rows(const Args &args, int64_t first, int64_t n) {
    Keys keys;
    if (first + 32 * rows <= n) {
        JP_UNROLL
        for (int k = 0; k < rows; k++)
            keys.set(k, args.keys.at(first + lane_index() + 32 * k));
    } else if (first < n) {
        JP_UNROLL
        for (int k = 0; k < rows; k++)
            keys.set(k, args.keys.at(lesser(first + lane_index() + 32 * k, n - 1)));
    }
    return keys;
}

// All lanes call, with those keys. It gives false if the attempt has failed.
JP_DEVICE bool hash_rows(const Args &args, const Attempt &attempt, const Keys &keys, int64_t first,
                         int64_t n) {
    GroupTable table = attempt.table();
    int left = int(lesser<int64_t>(n - first, 32 * rows));
    Bits bits[rows];
    bool kept[rows];
    JP_UNROLL
    for (int k = 0; k < rows; k++) {
        int at = 32 * k + lane_index();
        bits[k] = KeyOrder{args}.bits(keys[k]);
        kept[k] = (at < left) & is_kept(args.keep, keys[k], first + lesser(at, left - 1));
    }
    uint32_t homes[rows], ids[rows];
    GroupEntry entries[rows];
    JP_UNROLL
    for (int k = 0; k < rows; k++)
        entries[k] = table.peek(homes[k] = table.home_of(bits[k]));
    bool misses = false;
    JP_UNROLL
    for (int k = 0; k < rows; k++) {
        ids[k] = kept[k] ? table.find(bits[k], homes[k], entries[k]) : no_id;
        misses |= kept[k] && ids[k] == no_id;
    }
    if (__any_sync(all_lanes, misses)) {
        JP_UNROLL
        for (int k = 0; k < rows; k++)
            if (bool missing = kept[k] && ids[k] == no_id; __any_sync(all_lanes, missing))
                if (!attempt.insert(bits[k], missing, ids[k]))
                    return false;
        __threadfence(); // so that the L1 cache forgets the entries that were not ready
    }
    JP_UNROLL
    for (int k = 0; k < rows; k++)
        if (32 * k + lane_index() < left)
            attempt.put(first + lane_index() + 32 * k, ids[k]);
    return true;
}

static_assert(KeyOrder::is_radix && threads % 32 == 0);

JP_PRECONDITIONS() {
    JP_REQUIRE(1 << params.slot_bits >= JPI_BUCKET_SLOTS && params.slot_bits < 30);
    JP_REQUIRE(1 << params.part_bits <= JPI_MAX_ID_PARTS && params.hashed.window_bits < 16);
    JP_REQUIRE(params.size_bits <= params.hashed.window_bits);
}

JP_KERNEL(hash_keys, threads, resident_blocks) {
    int64_t n = item_count(args.n_device, params.bound);
    if (params.attempt == JPI_MANY_GROUPS)
        n = params.hashed.outcome->attempts[JPI_FEW_GROUPS].left_over;
    Attempt attempt(params, n);
    if (blockIdx.x == 0 && threadIdx.x == 0)
        attempt.count_items();
    int64_t first = uniform((int64_t(blockIdx.x) * (threads / 32) + warp_index()) * 32 * rows);
    int64_t step = int64_t(gridDim.x) * threads * rows;
    for (Keys keys = load_rows(args, first, n); first < n; first += step) {
        Keys next = load_rows(args, first + step, n);
        if (!hash_rows(args, attempt, keys, first, n))
            return;
        keys = next;
    }
}

} // namespace jp::detail::group
