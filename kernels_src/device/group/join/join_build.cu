// A thread has one key, and goes on only if that starts a run.
#include <jitprim/device/group/join/join_build.h>

#include <jitprim/device/group/join/right_side.cuh>

namespace jp::detail::group {

template <class K>
JP_DEVICE void insert(const RightSide &right, const K &key, Match match) {
    if constexpr (is_hashed)
        right.insert(key, match);
}

JP_PRECONDITIONS() {
    JP_REQUIRE(uint64_t(params.right.bound) <= Match::run_bit && params.right.slot_eighths >= 8);
}

JP_KERNEL(join_build, threads) {
    RightSide right(args, params.right);
    int64_t i = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (i >= right.size() || (i > 0 && right.repeats(i - 1)))
        return;
    Match match = right.match_at(i);
    if (match.is_run())
        static_cast<Word *>(params.right.run_lengths)[i] = Word(right.run_length(i));
    insert(right, right.key(i), match);
}

} // namespace jp::detail::group
