// A thread has one group.
#include <jitprim/device/group/by_key/write_groups.h>

#include <jitprim/device/common/order.cuh>

namespace jp::detail::group {

template <class Order, class A>
JP_DEVICE void write_key(const A &args, const jpi_hashed &hashed, int64_t group, uint32_t id) {
    if constexpr (given<decltype(A::keys_out)> && Order::is_exact)
        args.keys_out.put(group,
                          Order::key_of(static_cast<typename Order::Bits *>(hashed.key_bits)[id]));
    else if constexpr (given<decltype(A::keys_out)>)
        args.keys_out.put(group, args.keys.at(int64_t(~hashed.firsts[id])));
}

template <class ById, class Out>
JP_DEVICE void copy_if_given(const ById &by_id, uint32_t id, const Out &out, int64_t group) {
    if constexpr (given<Out>)
        out.put(group, by_id.at(id));
}

JP_KERNEL(write_groups, threads) {
    uint32_t group = blockIdx.x * threads + threadIdx.x;
    if (group >= params.hashed.outcome->groups)
        return;
    uint32_t id = params.hashed.order[group];
    write_key<KeyOrder>(args, params.hashed, group, id);
    copy_if_given(args.folds_by_id, id, args.values_out, group);
    copy_if_given(args.counts_by_id, id, args.counts, group);
    params.groups_by_id[id] = group;
}

} // namespace jp::detail::group
