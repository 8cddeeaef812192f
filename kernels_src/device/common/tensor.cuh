// A view or column with a layout of several dimensions.
#pragma once

#include <jitprim/device/common/divisor.h>
#include <jitprim/device/common/views.cuh>

namespace jp::detail {

// A row is the items along the dimension that varies fastest. No pack of up to `Run` items leaves
// its row. If `Dense`, such a pack is consecutive, and as aligned as it would be in an Array.
template <class T, int Rank, int Run, bool Dense, bool Aligned>
struct Tensor {
    using Item = T;

    // Each time that so many items have passed, the address jumps besides its stride.
    struct Wrap {
        jpi_divisor items;
        uint64_t jump;
    };

    unsigned char *data;
    int64_t stride;
    Wrap wraps[greater(Rank - 1, 1)];

    JP_DEVICE T *address(int64_t i) const {
        uint64_t offset = uint64_t(i) * uint64_t(stride);
        JP_UNROLL
        for (int k = 0; k < Rank - 1; k++)
            offset += uint64_t(i / wraps[k].items) * wraps[k].jump;
        return reinterpret_cast<T *>(data + int64_t(offset));
    }

    JP_DEVICE Strided<T> row_from(int64_t i) const {
        return {reinterpret_cast<unsigned char *>(address(i)), stride};
    }

    JP_DEVICE T at(int64_t i, int64_t = 0) const { return load_item(address(i)); }

    template <int N>
    JP_DEVICE Pack<T, N> load(int64_t i, int64_t = 0) const {
        if constexpr (Run % N != 0)
            return load_one_by_one<N>(*this, i);
        else if constexpr (Dense)
            return load_items<N, Aligned>(address(i));
        else
            return load_one_by_one<N>(row_from(i), 0);
    }

    template <class V>
    JP_DEVICE void put(int64_t i, const V &value) const {
        *address(i) = convert<T>(value);
    }

    template <class P>
    JP_DEVICE void store(int64_t i, const P &pack) const {
        if constexpr (Run % P::size != 0) {
            JP_UNROLL
            for (int k = 0; k < P::size; k++)
                put(i + k, pack[k]);
        } else if constexpr (Dense) {
            store_pack<Aligned>(address(i), convert_pack<T>(pack));
        } else {
            row_from(i).store(0, pack);
        }
    }
};

} // namespace jp::detail
