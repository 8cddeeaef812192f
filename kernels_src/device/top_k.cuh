// What the kernels of jp_top_k share: a tree of minima over each long segment.
//
// Level 0 is the keys, and node j of the next level is the least of the `fan` nodes from j * fan
// on. If k nodes of a level come no later than some bound, then so do k keys, and all keys that do
// lie under those nodes. So one pass over the keys builds the tree, and one block finds a segment's
// first k by looking under about k nodes of each level, whatever the keys are.
//
// The prelude gives Args {n_device, keys, keys_out, values, values_out, indices, count, first_k},
// the order, the segments, Position, holds_keys, pack and loads.
#pragma once

#include <jitprim/device/order.cuh>
#include <jitprim/device/segments.cuh>
#include <jitprim/warp/reduce.cuh>

namespace jp::detail {

// A warp builds nodes from a stretch of the level below, if all of that lies in one segment.
constexpr int fan = 32 * pack, stretch = fan * loads;
constexpr int max_levels = 12; // also in top_k.c

// What stands for a key. For a big one that is its position.
using Rank = Choose<KeyOrder::is_radix, KeyOrder::Bits, Choose<holds_keys, Key, Position>>;

// The twin of `tree` in top_k.c.
struct Tree {
    int64_t bound;
    int64_t fewest_nodes; // a segment has no level with fewer
    int64_t direct;       // nor one above a level with at most so many
    int64_t *owners;      // the segment in which each stretch of keys lies, or anything if in none
    Rank *above[max_levels]; // above[0] is level 1

    // The nodes that a segment has on the next level, given those on one; empty at its top.
    JP_DEVICE Range climb(const Range &nodes) const {
        Range next = {divide_up<int64_t>(nodes.begin, stretch) * loads,
                      nodes.end / stretch * loads};
        return nodes.length() > direct && next.length() >= fewest_nodes ? next : Range{0, 0};
    }

    JP_DEVICE Range nodes_of(Range keys, int level) const {
        while (level-- > 0)
            keys = climb(keys);
        return keys;
    }
};

// The ranks of one segment. `A` is Args, so that only what suits the call is compiled.
template <class A, class R>
struct RanksOf {
    static constexpr bool is_radix = OrderOf<Key, A>::is_radix;

    const A &args;
    int64_t segment;
    Range keys;

    // Whether a goes strictly before b.
    JP_DEVICE bool operator()(const R &a, const R &b) const {
        if constexpr (is_radix)
            return a < b;
        else if constexpr (holds_keys)
            return OrderOf<Key, A>{args}(a, b);
        else
            return OrderOf<Key, A>{args}(key_at(a), key_at(b));
    }

    JP_DEVICE R least(const R &a, const R &b) const { return (*this)(b, a) ? b : a; }

    // Calls use(nodes) with Keys or Nodes.
    template <class Use>
    JP_DEVICE void read_level(const Tree &tree, int level, const Use &use) const {
        if (level == 0)
            use(Keys{*this});
        else
            use(Nodes{{tree.above[level - 1]}});
    }

    // Both kinds of level have at(i), and load(i) of a pack whose items rank() turns into ranks.
    struct Keys {
        const RanksOf &ranks;

        JP_DEVICE auto load(int64_t i) const {
            if constexpr (is_radix || holds_keys)
                return ranks.args.keys.template load<pack>(i, ranks.segment);
            else
                return Pack<R, 1>{{R(i)}};
        }

        template <class T>
        JP_DEVICE R rank(const T &loaded) const {
            if constexpr (is_radix)
                return OrderOf<Key, A>{ranks.args}.bits(loaded);
            else
                return loaded;
        }

        JP_DEVICE R at(int64_t i) const {
            if constexpr (is_radix || holds_keys)
                return rank(ranks.args.keys.at(i, ranks.segment));
            else
                return R(i);
        }
    };

    struct Nodes {
        Array<R, true> nodes;

        JP_DEVICE auto load(int64_t i) const { return nodes.template load<pack>(i); }
        JP_DEVICE const R &rank(const R &loaded) const { return loaded; }
        JP_DEVICE R at(int64_t i) const { return nodes.at(i); }
    };

    // Calls use(k, least) with the least of the pack at start_of(k), for each k below `loads`.
    template <class Level, class StartOf, class Use>
    JP_DEVICE void for_least_of_packs(const Level &level, const StartOf &start_of,
                                      const Use &use) const {
        decltype(level.load(0)) packs[loads];
        JP_UNROLL
        for (int k = 0; k < loads; k++)
            packs[k] = level.load(start_of(k));
        JP_UNROLL
        for (int k = 0; k < loads; k++) {
            R rank = level.rank(packs[k][0]);
            JP_UNROLL
            for (int j = 1; j < pack; j++)
                rank = least(rank, level.rank(packs[k][j]));
            use(k, rank);
        }
    }

  private:
    // Only overlapping segments can bring a position from outside.
    JP_DEVICE Key key_at(const R &position) const {
        return args.keys.at(greater(keys.begin, lesser(int64_t(position), keys.end - 1)), segment);
    }
};

using Ranks = RanksOf<Args, Rank>;

} // namespace jp::detail
