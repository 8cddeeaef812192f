// The outputs of jp_top_k, from Args {keys, keys_out, values, values_out, indices}.
#pragma once

#include <jitprim/device/views.cuh>

namespace jp::detail {

// Writes at `to` the item with this index in the segment that starts at `begin`.
template <class A>
JP_DEVICE void write_result(const A &args, int64_t segment, int64_t begin, int64_t index,
                            int64_t to) {
    if constexpr (given<decltype(A::keys_out)>)
        args.keys_out.put(to, args.keys.at(begin + index, segment));
    if constexpr (given<decltype(A::values)>)
        args.values_out.put(to, args.values.at(begin + index, segment));
    args.indices.put(to, index);
}

} // namespace jp::detail
