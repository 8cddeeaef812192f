// The members of a kernel's Args: views and code. The host packs their bytes, each into whole
// 8-byte words, and src/jit/prelude.c names their types and writes the `Code` of each.
//
// An input has `at(i)` and `load<N>(i)`; an output has `put(i, v)` and `store(i, pack)`, which
// convert. A pack's position is a multiple of its size, and all its items are below the count.
#pragma once

#include <jitprim/thread/operators.cuh>
#include <jitprim/thread/pack.cuh>

namespace jp::detail {

// A view or code that was left out. As an output it takes anything.
struct alignas(8) None {
    template <class V>
    JP_DEVICE void put(int64_t, const V &) const {}
    template <class P>
    JP_DEVICE void store(int64_t, const P &) const {}
};

template <class Member>
constexpr bool given = !same<Member, None>;

// Any byte but 0 is true, as in NumPy, while C++ allows a bool only 0 and 1. So memory that a view
// gives as bool is read as bytes, and never copied in bulk.
template <class T>
constexpr bool is_raw = !same<T, bool>;

template <class T>
JP_DEVICE decltype(auto) load_item(const T *from) {
    if constexpr (is_raw<T>)
        return *from;
    else
        return *reinterpret_cast<const uint8_t *>(from) != 0;
}

template <int N, bool Aligned, class T>
JP_DEVICE Pack<T, N> load_items(const T *from) {
    if constexpr (is_raw<T>) {
        return load_pack<N, Aligned>(from);
    } else if constexpr (Pack<T, N>::narrow) {
        Pack<T, N> pack = load_pack<N, Aligned>(from);
        JP_UNROLL
        for (uint32_t &word : pack.words)
            word = (((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) >> 7 & 0x01010101;
        return pack;
    } else {
        return convert_pack<T>(load_pack<N, Aligned>(reinterpret_cast<const uint8_t *>(from)));
    }
}

// `Aligned`: the array starts at a multiple of 16 bytes.
template <class T, bool Aligned = false>
struct Array {
    using Item = T;
    T *data;

    JP_DEVICE T at(int64_t i, int64_t = 0) const { return load_items<1, Aligned>(data + i)[0]; }

    template <int N>
    JP_DEVICE Pack<T, N> load(int64_t i, int64_t = 0) const {
        return load_items<N, Aligned>(data + i);
    }

    template <class V>
    JP_DEVICE void put(int64_t i, const V &value) const {
        store_pack<Aligned>(data + i, Pack<T, 1>{{convert<T>(value)}});
    }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &pack) const {
        store_pack<Aligned>(data + i, convert_pack<T>(pack));
    }
};

// Whether a view is plain memory that holds T.
template <class View, class T>
constexpr bool is_array_of = is_raw<T> &&is_one_of<View, Array<T, false>, Array<T, true>>;

// Whether it also suits a bulk copy.
template <class View, class T>
constexpr bool is_aligned_array = is_raw<T> &&same<View, Array<T, true>>;

// Whether an input's items depend on the `segment` that `at` and `load` may be given.
template <class View>
constexpr bool uses_segment = requires {
    requires View::by_segment;
};

template <int N, class View>
JP_DEVICE Pack<typename View::Item, N> load_one_by_one(const View &view, int64_t i) {
    Pack<typename View::Item, N> pack;
    JP_UNROLL
    for (int k = 0; k < N; k++)
        pack.set(k, view.at(i + k));
    return pack;
}

template <class T>
struct Strided {
    using Item = T;
    unsigned char *data;
    int64_t stride;

    JP_DEVICE T at(int64_t i, int64_t = 0) const {
        return load_item(reinterpret_cast<const T *>(data + i * stride));
    }

    template <int N>
    JP_DEVICE Pack<T, N> load(int64_t i, int64_t = 0) const {
        return load_one_by_one<N>(*this, i);
    }

    template <class V>
    JP_DEVICE void put(int64_t i, const V &value) const {
        *reinterpret_cast<T *>(data + i * stride) = convert<T>(value);
    }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &pack) const {
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            put(i + k, pack[k]);
    }
};

// A host value. One that needs more alignment than Args has is copied out to be used.
template <class T>
struct alignas(8) Value {
    using Item = T;
    Conditional<(alignof(T) > 8), Words<T>, T> held;

    JP_DEVICE decltype(auto) at(int64_t, int64_t = 0) const {
        if constexpr (alignof(T) > 8)
            return held.item();
        else
            return (held);
    }

    template <int N>
    JP_DEVICE Pack<T, N> load(int64_t i, int64_t = 0) const {
        return load_one_by_one<N>(*this, i);
    }
};

template <class T>
struct alignas(8) Value<Big<T>> {
    using Item = Big<T>;
    unsigned char held[sizeof(T)];

    JP_DEVICE Item at(int64_t, int64_t = 0) const {
        Item item;
        copy_big<sizeof(T), lesser<size_t>(alignof(T), 8)>(&item, held);
        return item;
    }

    template <int N>
    JP_DEVICE Pack<Item, N> load(int64_t i, int64_t = 0) const {
        return load_one_by_one<N>(*this, i);
    }
};

// An output of the folds of `Op`, in a type that cannot hold the accumulator's identity.
template <class View, class Op>
struct KeepsIdentity {
    using Item = typename View::Item;
    View view;

    template <class V>
    JP_DEVICE static Item narrowed(const V &fold) {
        return fold == Op::template identity<V>() ? Op::template identity<Item>() : Item(fold);
    }

    template <class V>
    JP_DEVICE void put(int64_t i, const V &fold) const {
        view.put(i, narrowed(fold));
    }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &folds) const {
        Pack<Item, P::size> pack;
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            pack.set(k, narrowed(folds[k]));
        view.store(i, pack);
    }
};

// What code that only reads gets for a table of bool.
struct BoolTable {
    const bool *items;

    JP_DEVICE BoolTable(const bool *items) : items(items) {}
    JP_DEVICE operator const bool *() const { return items; }
    JP_DEVICE bool operator*() const { return load_item(items); }
    template <class Index>
    JP_DEVICE bool operator[](Index i) const {
        return load_item(items + i);
    }
};

// A pointer that users' code gives for a number is a table with no index. A cast would take it, so
// an expression is followed by `->*NoPointer{}`. src/jit/diagnostics.c knows both of these errors.
struct NoPointer {};
template <class V>
JP_DEVICE V operator->*(V value, NoPointer) {
    return value;
}
template <class V>
void operator->*(V *, NoPointer) = delete;
void operator->*(BoolTable, NoPointer) = delete;

// A `return` would convert such a pointer to bool as well, so a body returns this type instead.
struct NoPointerBool {
    bool holds;

    NoPointerBool() = default;
    template <class V, class = decltype(bool(*static_cast<V *>(nullptr)))>
    JP_DEVICE NoPointerBool(V value) : holds(value) {}
    template <class V>
    NoPointerBool(V *) = delete;
    NoPointerBool(BoolTable) = delete;

    JP_DEVICE operator bool() const { return holds; }
};

template <class Code, class T>
struct ComputedInput {
    using Item = T;
    static constexpr bool by_segment = Code::uses_segment;
    Code code;

    JP_DEVICE T at(int64_t i, int64_t segment = 0) const {
        return code.run(code.template fetch<1>(i), 0, i, segment);
    }

    template <int N>
    JP_DEVICE Pack<T, N> load(int64_t i, int64_t segment = 0) const {
        auto columns = code.template fetch<N>(i);
        Pack<T, N> pack;
        JP_UNROLL
        for (int k = 0; k < N; k++)
            pack.set(k, code.run(columns, k, i + k, segment));
        return pack;
    }
};

template <class Code, class T>
struct ComputedOutput {
    using Item = T;
    Code code;

    template <class V>
    JP_DEVICE void put(int64_t i, const V &value) const {
        auto columns = code.template fetch<1>(i);
        code.run(columns, 0, convert<T>(value), i);
        code.flush(columns, i);
    }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &pack) const {
        auto columns = code.template fetch<P::size>(i);
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            code.run(columns, k, convert<T>(pack[k]), i + k);
        code.flush(columns, i);
    }
};

template <class Code>
struct Operator {
    static constexpr bool commutative = Code::commutative, has_identity = false;
    Code code;

    template <class A, class B>
    JP_DEVICE auto operator()(const A &a, const B &b) const {
        return code.run(0, 0, a, b);
    }
};

template <class Functor, class T>
struct alignas(8) Builtin {
    static constexpr bool commutative = true, has_identity = true;

    JP_DEVICE static T identity() { return Functor::template identity<T>(); }

    template <class B>
    JP_DEVICE T operator()(const T &a, const B &b) const {
        return Functor{}(a, T(b));
    }
};

template <class Code>
struct Predicate {
    Code code;

    template <class T>
    JP_DEVICE bool operator()(const T &x, int64_t i) const {
        return code.run(code.template fetch<1>(i), 0, x, i);
    }

    // Bit k says whether it holds for item k of the pack at `i`.
    template <class P>
    JP_DEVICE uint32_t test(const P &pack, int64_t i) const {
        auto columns = code.template fetch<P::size>(i);
        uint32_t holds = 0;
        JP_UNROLL
        for (int k = 0; k < P::size; k++)
            holds |= uint32_t(code.run(columns, k, pack[k], i + k)) << k;
        return holds;
    }
};

// The `op` of jp_transform.
template <class Code>
struct Map {
    Code code;
};

// The statement of jp_for_each. What it loads is its columns, for `code.run`.
template <class Code>
struct Body {
    Code code;

    template <int N>
    JP_DEVICE auto load(int64_t i) const {
        return code.template fetch<N>(i);
    }
};

// An integer from the device, clamped to [0, bound].
template <class T>
JP_DEVICE int64_t clamp_count(T count, int64_t bound) {
    return count > 0 ? int64_t(lesser(uint64_t(count), uint64_t(bound))) : 0;
}

// `bound`, unless the view `count` gives less.
template <class View>
JP_DEVICE int64_t item_count(const View &count, int64_t bound) {
    if constexpr (given<View>)
        return clamp_count(count.at(0), bound);
    else
        return bound;
}

// The initial value of a fold, if there is one.
template <class Acc, class View>
JP_DEVICE Maybe<Acc> initial_value(const View &init, int64_t i = 0) {
    if constexpr (given<View>)
        return Acc(convert<Acc>(init.at(i)));
    else
        return {};
}

// `fold`, or in place of a fold of nothing the operator's identity, if it has one.
template <class Acc, class Op>
JP_DEVICE Maybe<Acc> or_identity(const Maybe<Acc> &fold, const Op &) {
    if constexpr (Op::has_identity)
        return fold.present ? fold.value : Op::identity();
    else
        return fold;
}

} // namespace jp::detail
