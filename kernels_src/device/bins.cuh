// The ways in which jp_histogram finds the bins of samples. Each has find(samples, bins), which
// gives the number of bins for a sample that is dropped. With `Closed` the last bin holds its upper
// end.
#pragma once

#include <jitprim/device/search_tree.cuh>
#include <jitprim/device/views.cuh>

namespace jp::detail {

template <class T>
constexpr bool fits_float = sizeof(T) <= 2 || same<T, float>;

// a <= b: exactly for integers of any two types, and otherwise as doubles.
template <class A, class B>
JP_DEVICE bool at_most(A a, B b) {
    if constexpr (is_float<A> || is_float<B>) {
        using Real = Choose<fits_float<A> && fits_float<B>, float, double>;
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

template <bool Closed>
class RealBins {
    double lower, upper;
    double scale, origin; // a power of two that keeps all steps in range, and `lower` times it
    double width, inverse_width;
    uint32_t count;

    // One correction makes a product with the inverse the correctly rounded quotient.
    JP_DEVICE uint32_t bin_of(double x) const {
        double dividend = __dmul_rn(__fma_rn(x, scale, -origin), double(count));
        double guess = __dmul_rn(dividend, inverse_width);
        double quotient = __fma_rn(__fma_rn(-guess, width, dividend), inverse_width, guess);
        return lesser<uint32_t>(__double2uint_rz(quotient), count - 1);
    }

  public:
    JP_DEVICE RealBins(double first, double last, uint32_t count)
        : lower(first), upper(last), count(count) {
        scale = last - first > 0x1p900 ? 0x1p-200 : last - first < 0x1p-800 ? 0x1p300 : 1;
        origin = __dmul_rn(first, scale);
        width = __fma_rn(last, scale, -origin);
        if (first == last) { // all that is not dropped is at the upper end
            scale = 0;
            origin = -1;
            width = 1;
        }
        inverse_width = 1 / width;
        if (!(fabs(first) < highest<double>() && fabs(last) < highest<double>())) {
            lower = 1;
            upper = 0;
        }
    }

    template <class T, int N>
    JP_DEVICE void find(const T (&samples)[N], uint32_t (&bins)[N]) const {
        JP_UNROLL
        for (int k = 0; k < N; k++) {
            double x = double(samples[k]);
            uint32_t bin = bin_of(x);
            bins[k] = lies_between<Closed>(x, lower, upper) ? bin : count;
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

} // namespace jp::detail
