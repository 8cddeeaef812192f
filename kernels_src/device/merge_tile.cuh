// One tile of the merge of `Ways` sorted runs, made by a block in shared memory. Ways is a power of
// two. The runs are merged in pairs, level by level, and earlier runs win ties.
#pragma once

#include <jitprim/arch/bulk.cuh>
#include <jitprim/device/views.cuh>
#include <jitprim/thread/merge.cuh>
#include <jitprim/warp/scan.cuh>

namespace jp::detail {

// Where runs lie: those with an even number in `a`, the others in `b`. Nothing is read at or past
// the counts. One view may serve as both.
template <class A, class B>
struct RunViews {
    A a;
    B b;
    int64_t a_count, b_count;

    template <class T>
    static constexpr bool in_bulk = has_bulk_copy &&is_aligned_array<A, T> &&same<A, B>;

    // Calls use(view) with that of run `w`.
    template <class Use>
    JP_DEVICE void with_run(int w, const Use &use) const {
        if constexpr (same<A, B>)
            use(A(w % 2 ? b : a));
        else if (w % 2)
            use(b);
        else
            use(a);
    }
};

template <class A, class B>
JP_DEVICE RunViews<A, B> run_views(const A &a, int64_t a_count, const B &b, int64_t b_count) {
    return {a, b, a_count, b_count};
}

// The positions [begin, end) of a view.
struct Stretch {
    int64_t begin, end;
};

// The fewest items that make whole 16-byte vectors.
template <class T>
constexpr int whole_vector_items = 16 / Chunks<sizeof(T), 16>::width;

template <class Key, class Value, int Threads, int Items, int Ways>
class MergeTile {
    static constexpr int grain =
        greater(whole_vector_items<Key>, has_values<Value> ? whole_vector_items<Value> : 1);

  public:
    // A tile has at most `max_count` items. Its keys and values each need room for `capacity`, from
    // a multiple of 16 bytes on.
    static constexpr int max_count = (Threads - Ways / 2 + 1) * Items;
    static constexpr int capacity = Threads * Items + 2 * grain * Ways;

    // The part of a run that the tile takes.
    struct Slice {
        int64_t position;
        int place, count;
    };

    // Declare it __shared__. It serves one tile.
    struct Plan {
        // The pairs of the first level, then those of the second, and so on.
        alignas(16) TwoRuns pairs[Ways - 1];
        int first_threads[Ways - 1];
        Slice slices[Ways];
        uint64_t arrivals[2][Ways];
        unsigned awaited[2]; // a bit for each run
    };

    JP_DEVICE MergeTile(Plan &plan, Pairs<Key, Value> shared) : plan(plan), shared(shared) {}

    // All threads call this, and can then read the slices. All lanes of warp 0 call
    // `Stretch cut(int run)`, for the part of run lane % Ways that the tile takes. Cuts that cross
    // are put right, and items past the first `most` are left out.
    template <class Keys, class Values, class Cut>
    JP_DEVICE void load(const Keys &keys, const Values &values, int most, const Cut &cut) const {
        constexpr bool bulk_keys = Keys::template in_bulk<Key>;
        constexpr bool bulk_values = has_values<Value> && Values::template in_bulk<Value>;
        if (warp_index() == 0) {
            Slice slice = lay_out < bulk_keys || bulk_values > (cut(lane_index() % Ways), most);
            if constexpr (bulk_keys)
                start_bulk(keys, shared.keys, slice, 0);
            if constexpr (bulk_values)
                start_bulk(values, shared.values, slice, 1);
            plan_levels(slice);
        }
        __syncthreads();
        fetch(keys, shared.keys, 0);
        if constexpr (has_values<Value>)
            fetch(values, shared.values, 1);
        if (!bulk_keys || (has_values<Value> && !bulk_values))
            __syncthreads();
    }

    // All threads call this. Runs from 2^levels on must be empty. Thread t leaves the merged items
    // from t * Items on in their places, with no barrier after.
    template <class Less>
    JP_DEVICE void merge(const Less &less, int levels) const {
        int thread = int(threadIdx.x);
        JP_NO_UNROLL
        for (int pairs = Ways / 2;; pairs /= 2) {
            int first = Ways - 2 * pairs, mine = first;
            JP_UNROLL
            for (int k = 1; k < Ways / 2; k++)
                mine += k < pairs && thread >= plan.first_threads[first + k];
            TwoRuns runs = plan.pairs[mine];
            int taken = (thread - plan.first_threads[mine]) * Items;
            bool has_share = taken < runs.count();
            Key keys[Items];
            Value values[Items];
            if (has_share)
                take_merged(shared, skip(runs, taken, less), keys, values, less);
            __syncthreads();
            if (has_share)
                shared.put(thread * Items, keys, values);
            if (Ways == 2 || --levels == 0)
                return;
            __syncthreads();
        }
    }

    // What is left of a pair of runs once `taken` items have been merged.
    template <class Less>
    JP_DEVICE TwoRuns skip(TwoRuns runs, int taken, const Less &less) const {
        int shares = 1 << (32 - __clz((runs.a_end - runs.a) / Items));
        return skip_merged<Items>(shared.keys, runs, taken, shares, less);
    }

  private:
    Plan &plan;
    Pairs<Key, Value> shared;

    // Lane w gets slice w, and the other lanes empty ones. For a bulk copy it starts as far past a
    // multiple of the grain here as it does in its view.
    template <bool Spaced>
    JP_DEVICE Slice lay_out(Stretch stretch, int most) const {
        int run = lane_index();
        int wanted = run < Ways ? int(clamp_count(stretch.end - stretch.begin, most)) : 0;
        int through = warp_inclusive_scan<Ways>(wanted, Sum{});
        int before = lesser(through - wanted, most);
        Slice slice = {stretch.begin, before, lesser(through, most) - before};
        if (Spaced)
            slice.place = (before & -grain) + 2 * grain * run + int(stretch.begin & (grain - 1));
        if (run < Ways)
            plan.slices[run] = slice;
        return slice;
    }

    // Each pair gets threads of its own, and their results are the runs of the next level.
    JP_DEVICE void plan_levels(Slice run) const {
        int lane = lane_index() % 16, place = run.place, count = run.count;
        JP_UNROLL
        for (int pairs = Ways / 2; pairs > 0; pairs /= 2) {
            int a = shuffle(place, 2 * lane), a_count = shuffle(count, 2 * lane);
            int b = shuffle(place, 2 * lane + 1), b_count = shuffle(count, 2 * lane + 1);
            count = a_count + b_count;
            int needed = divide_up(count, Items);
            int first_thread = pairs > 1 ? warp_inclusive_scan<Ways>(needed, Sum{}) - needed : 0;
            place = first_thread * Items;
            if (lane_index() < pairs) {
                plan.pairs[Ways - 2 * pairs + lane] = {a, a + a_count, b, b + b_count};
                plan.first_threads[Ways - 2 * pairs + lane] = first_thread;
            }
        }
    }

    // A slice is widened to whole vectors, except at the end of its view.
    template <class Views, class T>
    JP_DEVICE void start_bulk(const Views &views, T *to, Slice slice, int which) const {
        constexpr int vector = whole_vector_items<T>;
        int run = lane_index(), lead = int(slice.position & (vector - 1));
        int needed = slice.count > 0 ? lead + slice.count : 0;
        int64_t first = slice.position - lead;
        int64_t there = (run % 2 ? views.b_count : views.a_count) - first;
        int whole = int(lesser<int64_t>(needed + vector - 1, there)) & -vector;
        const T *from = (run % 2 ? views.b : views.a).data + first;
        to += slice.place - lead;
        if (whole > 0)
            start_bulk_load(to, from, whole * sizeof(T), &plan.arrivals[which][run]);
        JP_NO_UNROLL
        for (int k = whole; k < needed; k++)
            to[k] = from[k];
        unsigned awaited = __ballot_sync(all_lanes, whole > 0);
        if (run == 0)
            plan.awaited[which] = awaited;
    }

    template <class Views, class T>
    JP_DEVICE void fetch(const Views &views, T *to, int which) const {
        if constexpr (Views::template in_bulk<T>) {
            unsigned awaited = plan.awaited[which];
            JP_UNROLL
            for (int w = 0; w < Ways; w++)
                if (awaited >> w & 1)
                    await_bulk_load(&plan.arrivals[which][w]);
        } else {
            // Each warp copies its share of the tile, which mostly lies in one or two slices.
            int start = warp_index() * 32 * Items; // counted from the slice at hand
            JP_NO_UNROLL
            for (int w = 0; w < Ways && start > -32 * Items; w++) {
                Slice slice = plan.slices[w];
                if (start < slice.count)
                    views.with_run(w, [&](const auto &view) { copy_part(view, slice, start, to); });
                start -= slice.count;
            }
        }
    }

    template <class View, class T>
    JP_DEVICE static void copy_part(const View &view, Slice slice, int start, T *to) {
        int first = start + lane_index();
        int64_t position = slice.position + first;
        auto is_within = [&](int k) { return unsigned(first + 32 * k) < unsigned(slice.count); };
        T held[Items];
        JP_UNROLL
        for (int k = 0; k < Items; k++)
            if (is_within(k))
                held[k] = view.at(position + 32 * k);
        JP_UNROLL
        for (int k = 0; k < Items; k++)
            if (is_within(k))
                to[slice.place + first + 32 * k] = held[k];
    }
};

} // namespace jp::detail
