// Moves the keys and values that a radix sort did not carry, once, by the positions that it found.
// The prelude gives the Args of jp_sort, Payload, threads, gathers_keys and gathers_values.
#include <jitprim/device/views.cuh>

namespace jp::detail {

// Items that an output will overwrite are first copied to a stash.
enum class Move { stays, to_stash, from_input, from_stash };

struct Stashes {
    void *keys, *values;
};

// Calls visit(i) for each i below `count`, across the grid.
template <class Visit>
JP_DEVICE void for_each_index(int64_t count, const Visit &visit) {
    for (int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x; i < count;
         i += int64_t(gridDim.x) * threads)
        visit(i);
}

template <class From, class To, class Source>
JP_DEVICE void move_items(const From &from, const To &to, int64_t n, const Source &source_of) {
    for_each_index(n, [&](int64_t i) { to.put(i, from.at(source_of(i))); });
}

// Between arrays of one type, neighbouring threads move neighbouring parts of an item.
template <class T, bool FromAligned, bool ToAligned, class Source>
JP_DEVICE void move_items(const Array<T, FromAligned> &from, const Array<T, ToAligned> &to,
                          int64_t n, const Source &source_of) {
    using Parts = Chunks<sizeof(T), FromAligned && ToAligned ? 16 : alignof(T)>;
    using Part = typename Parts::Chunk;
    for_each_index(n * Parts::count, [&](int64_t k) {
        const T *item = from.data + source_of(k / Parts::count);
        reinterpret_cast<Part *>(to.data)[k] =
            reinterpret_cast<const Part *>(item)[k % Parts::count];
    });
}

template <bool Gathers, class In, class Out>
JP_DEVICE void move(const In &in, const Out &out, Move how, void *memory, const Payload *positions,
                    int64_t n) {
    if constexpr (Gathers) {
        Array<typename In::Item, true> stash = {static_cast<typename In::Item *>(memory)};
        auto position = [=](int64_t i) { return int64_t(positions[i]); };
        if (how == Move::to_stash)
            move_items(in, stash, n, [](int64_t i) { return i; });
        else if (how == Move::from_input)
            move_items(in, out, n, position);
        else if (how == Move::from_stash)
            move_items(stash, out, n, position);
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    jitprim_radix_gather(const __grid_constant__ Args args, int64_t bound, const Payload *positions,
                         Move keys, Move values, Stashes stashes) {
    int64_t n = item_count(args.n_device, bound);
    move<gathers_keys>(args.keys, args.keys_out, keys, stashes.keys, positions, n);
    move<gathers_values>(args.values, args.values_out, values, stashes.values, positions, n);
}

} // namespace jp::detail
