// Where one pass over records reads them and writes them: in working memory, or at the two ends of a
// sort in the call's own views.
#pragma once

#include <jitprim/arch/bulk.cuh>
#include <jitprim/device/engines/gather.cuh>

namespace jp::detail {

// Calls `use` with the buffer as a view, or with `view` if the buffer is null.
template <class T, class View, class Use>
JP_DEVICE void with_either(T *buffer, const View &view, const Use &use) {
    if constexpr (is_array_of<View, T>)
        use(Array<T>{in_global(buffer ? buffer : view.data)});
    else if (buffer)
        use(Array<T>{in_global(buffer)});
    else
        use(view);
}

template <class View>
JP_DEVICE void prefetch_items(const View &view, int64_t first, int count) {
    if constexpr (has_bulk_copy && is_array_of<View, typename View::Item>) {
        uintptr_t begin = (uintptr_t(view.data + first) + 15) / 16 * 16;
        uintptr_t end = uintptr_t(view.data + first + count) / 16 * 16;
        if (begin < end)
            bulk_prefetch(reinterpret_cast<const void *>(begin), uint32_t(end - begin));
    }
}

// `Ends` has the views that stand in where `from` or `to` is null: keys(), payloads() and
// positions_out().
template <class Ends>
struct Route {
    const Args &args;
    Ends ends;
    const Records &from, &to;

    // Each of these calls `use` with a view.
    template <class Use>
    JP_DEVICE void read_keys(const Use &use) const {
        with_either(from.keys, ends.keys(), use);
    }

    template <class Use>
    JP_DEVICE void read_payloads(const Use &use) const {
        if constexpr (has_payload)
            with_either(from.values, ends.payloads(), use);
    }

    template <class Use>
    JP_DEVICE void write_keys(const Use &use) const {
        if constexpr (carries_keys)
            with_either(to.keys, args.keys_out, use);
        else
            with_either(to.keys, None{}, use);
    }

    template <class Use>
    JP_DEVICE void write_payloads(const Use &use) const {
        if constexpr (carries_values)
            with_either(to.values, args.values_out, use);
        else if constexpr (carries_positions)
            with_either(to.values, ends.positions_out(), use);
    }
};

// Item k of a thread is at first + k * Stride. It loads those for which k * Stride < left.
template <int Stride, class T, int Items, class View>
JP_DEVICE void load_strided(T (&items)[Items], const View &view, int64_t first, int left) {
    JP_UNROLL
    for (int k = 0; k < Items; k++)
        items[k] = k * Stride < left ? view.at(first + k * Stride) : T{};
}

// An array's items are then at constant distances from one address.
template <int Stride, class T, int Items>
JP_DEVICE void load_strided(T (&items)[Items], const Array<T> &array, int64_t first, int left) {
    const T *rest = in_global(array.data + first);
    JP_UNROLL
    for (int k = 0; k < Items; k++)
        items[k] = k * Stride < left ? load_item(rest + k * Stride) : T{};
}

template <int Stride, class T, int Items, class View>
JP_DEVICE void store_strided(const View &view, const T (&items)[Items], int64_t first, int left) {
    JP_UNROLL
    for (int k = 0; k < Items; k++)
        if (k * Stride < left)
            view.put(first + k * Stride, items[k]);
}

} // namespace jp::detail
