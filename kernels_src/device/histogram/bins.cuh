// The ways in which jp_histogram finds the bins of samples. Each has find(samples, bins), which
// gives the number of bins for a sample that is dropped. With `Closed` the last bin holds its upper
// end.
#pragma once

#include <jitprim/device/common/bad_data.cuh>
#include <jitprim/device/common/search_tree.cuh>

namespace jp::detail::histogram {

template <class T>
constexpr bool fits_float = sizeof(T) <= 2 || same<T, float>;

// a <= b: exactly for integers of any two types, and otherwise as doubles.
template <class A, class B>
JP_DEVICE bool at_most(A a, B b) {
    if constexpr (is_float<A> || is_float<B>) {
        using Real = Conditional<fits_float<A> && fits_float<B>, float, double>;
        return Real(a) <= Real(b);
    } else if constexpr (is_signed_integer<A> == is_signed_integer<B>) {
        return a <= b;
    } else if constexpr (is_signed_integer<A>) {
        return a < 0 || Unsigned<sizeof(A)>(a) <= b;
    } else {
        return b >= 0 && a <= Unsigned<sizeof(B)>(b);
    }
}

template <bool Closed, class T, class Bound>
JP_DEVICE bool lies_between(T x, Bound lower, Bound upper) {
    return at_most(lower, x) & (Closed ? at_most(x, upper) : !at_most(upper, x));
}

template <class T>
JP_DEVICE T greatest_finite() {
    using Bits = Unsigned<sizeof(T)>;
    return bits_as<T>(Bits(bits_as<Bits>(highest<T>()) - 1));
}

template <class T>
JP_DEVICE T next_above(T finite) {
    using Bits = Unsigned<sizeof(T)>;
    return bits_as<T>(finite == 0 ? Bits(1) : Bits(bits_as<Bits>(finite) + (finite < 0 ? -1 : 1)));
}

// A double tells which multiple of half a bin is nearest. Only if that is an edge is more needed,
// and then the exact distance from the edge is small enough to survive wrapping arithmetic.
template <class Bound, bool Closed>
class IntegerBins {
    using Word = Unsigned<greater<size_t>(sizeof(Bound), 4)>;

    Bound lower, upper;
    Word width;
    uint32_t count;
    double halves_per_unit;

    JP_DEVICE uint32_t bin_at(Word offset) const {
        double rounded = __fma_rn(double(offset), halves_per_unit, 0x1p52);
        uint32_t halves = uint32_t(bits_as<uint64_t>(rounded)), edge = halves / 2;
        uint32_t is_short = uint32_t((offset * count - edge * width) >> (8 * sizeof(Word) - 1));
        return Closed && offset == width ? count - 1 : edge - (is_short & ~halves);
    }

  public:
    JP_DEVICE IntegerBins(Bound lower, Bound upper, uint32_t count)
        : lower(lower), upper(upper), width(Word(upper) - Word(lower)), count(count),
          halves_per_unit(2.0 * count / double(greater<Word>(width, 1))) {}

    template <class T, int N>
    JP_DEVICE void find(const T (&samples)[N], uint32_t (&bins)[N]) const {
        JP_UNROLL
        for (int k = 0; k < N; k++) {
            uint32_t bin = bin_at(Word(samples[k]) - Word(lower));
            bins[k] = lies_between<Closed>(samples[k], lower, upper) ? bin : count;
        }
    }
};

// Edge k is lower + k * step, rounded as NumPy's linspace rounds it and then to a float `Sample`.
// A sample is in the bin that its nearest edge begins, or else in the one before.
template <class Sample, class Bound, bool Closed>
class RealBins {
    using Edge = Conditional<is_float<Sample>, Sample, double>;
    using Real = Conditional<fits_float<Edge>, float, double>;
    static constexpr double whole_part = 0x1.8p52; // adding it leaves an integer in the low bits

    double scale, inverse_scale; // a power of two that keeps the steps of double bounds in range
    double origin, step, inverse_step;
    Real lower, upper; // the latter is kept only if `Closed`
    uint32_t count;

    JP_DEVICE double nearest_edge(double x) const {
        return __fma_rn(__fma_rn(x, scale, -origin), inverse_step, whole_part);
    }

    JP_DEVICE uint32_t bin_of(Real x) const {
        double nearest = nearest_edge(x);
        double scaled = __dadd_rn(__dmul_rn(nearest - whole_part, step), origin);
        int is_short = x < Edge(same<Bound, double> ? scaled * inverse_scale : scaled);
        return lesser<uint32_t>(greater(int(uint32_t(bits_as<uint64_t>(nearest)) - is_short), 0),
                                count - 1);
    }

  public:
    JP_DEVICE RealBins(double first, double last, uint32_t count)
        : lower(Edge(first)), upper(Edge(last)), count(count) {
        bool is_wide = last - first > 0x1p900, is_narrow = last - first < 0x1p-800;
        scale = is_wide ? 0x1p-200 : is_narrow ? 0x1p300 : 1;
        inverse_scale = is_wide ? 0x1p200 : is_narrow ? 0x1p-300 : 1;
        origin = __dmul_rn(first, scale);
        double width = __fma_rn(last, scale, -origin);
        if (first == last) { // all that is not dropped is at the upper end
            scale = 0;
            origin = -1;
            width = 1;
        }
        step = width / count;
        inverse_step = count / width;
        // Rounding must not let in an infinity, nor shut out a sample that is on an inner edge.
        if (lower == lowest<Real>())
            lower = -Real(greatest_finite<Edge>());
        bool keeps_upper = nearest_edge(upper) < whole_part + count;
        if (upper == highest<Real>()) {
            upper = greatest_finite<Edge>();
            keeps_upper = true;
        }
        if (keeps_upper && !Closed)
            upper = next_above(upper);
    }

    template <int N>
    JP_DEVICE void find(const Sample (&samples)[N], uint32_t (&bins)[N]) const {
        JP_UNROLL
        for (int k = 0; k < N; k++) {
            Real x = Real(samples[k]);
            uint32_t bin = bin_of(x);
            bool is_kept = (lower <= x) & (Closed ? x <= upper : x < upper);
            bins[k] = is_kept ? bin : count;
        }
    }
};

// A sample's bin is the number of inner edges up to it. It is made like a SearchTree.
template <class View, bool Closed>
class EdgeBins {
    using Edge = typename View::Item;

    struct InnerEdges {
        const View &edges;
        JP_DEVICE Edge operator()(uint32_t k) const { return edges.at(k + 1); }
    } inner;
    Edge lower, upper;
    uint32_t count;
    SearchTree<Edge, uint32_t> tree;

  public:
    JP_DEVICE EdgeBins(const View &edges, uint32_t count, void *room, int tree_levels)
        : inner{edges}, lower(edges.at(0)), upper(edges.at(count)), count(count),
          tree(room, tree_levels, count - 1, inner) {}

    template <class T, int N>
    JP_DEVICE void find(const T (&samples)[N], uint32_t (&bins)[N]) const {
        tree.search(bins, inner, [&](Edge edge, int k) { return at_most(edge, samples[k]); });
        JP_UNROLL
        for (int k = 0; k < N; k++)
            if (!lies_between<Closed>(samples[k], lower, upper))
                bins[k] = count;
    }
};

// The way that suits the views. With edges it is made like a SearchTree.
template <class Sample, bool Closed, class Lower, class Upper, class Edges>
JP_DEVICE auto bins_between(const Lower &lower, const Upper &upper, const Edges &edges,
                            uint32_t count, void *room, int tree_levels) {
    if constexpr (given<Edges>)
        return EdgeBins<Edges, Closed>(edges, count, room, tree_levels);
    else if constexpr (is_float<Sample> || is_float<typename Upper::Item>)
        return RealBins<Sample, typename Upper::Item, Closed>(double(lower.at(0)),
                                                              double(upper.at(0)), count);
    else
        return IntegerBins<typename Upper::Item, Closed>(lower.at(0), upper.at(0), count);
}

template <class Bound>
JP_DEVICE bool are_bounds(Bound lower, Bound upper) {
    if constexpr (is_float<Bound>)
        return lowest<Bound>() < lower && lower <= upper && upper < highest<Bound>();
    else
        return lower <= upper;
}

// A thread's tests of the bounds or edges of some bins.
class BinCheck {
    uint32_t bad_bin = ~0u;
    bool bad_bounds = false;

  public:
    template <class Lower, class Upper, class Edges>
    JP_DEVICE void test(const Lower &lower, const Upper &upper, const Edges &edges, uint32_t bin) {
        if constexpr (!given<Edges>)
            bad_bounds |= bin == 0 && !are_bounds(lower.at(0), upper.at(0));
        else if (!(edges.at(bin) <= edges.at(bin + 1)))
            bad_bin = lesser(bad_bin, bin);
    }

    template <class A>
    JP_DEVICE void report(const A &args) const {
        if (bad_bin != ~0u)
            report_bad_data(args, JPI_EDGES_FALL, bad_bin);
        if (bad_bounds)
            report_bad_data(args, JPI_BOUNDS_FALL, 0);
    }
};

} // namespace jp::detail::histogram
