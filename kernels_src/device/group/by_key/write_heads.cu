// Writes the key and the start of each group, and the group of each item.
#include <jitprim/device/group/by_key/write_heads.h>

#include <jitprim/device/group/by_key/heads.cuh>
#include <jitprim/device/group/by_key/sums.cuh>

namespace jp::detail::group {

constexpr int batch = sizeof(Key) <= 8 ? 8 : sizeof(Key) <= 32 ? 2 : 1;
constexpr bool numbers_items = given<decltype(Args::groups)>;

// All lanes call, with a key in each of `batch` rows: at i, i + 32, ... Lane `row` has the marks of the
// first of those. It adds their heads to `groups`.
JP_DEVICE void write_rows(const Args &args, const Parameters &params, int64_t i, int64_t end,
                          uint32_t step_marks, int row, Word &groups) {
    Key keys[batch];
    Word numbers[batch], positions[batch];
    uint32_t heads = 0; // a bit for each row
    JP_UNROLL
    for (int k = 0; k < batch; k++) {
        uint32_t marks = shuffle(step_marks, row + k);
        numbers[k] = groups + __popc(marks << (31 - lane_index())) - 1;
        groups += __popc(marks);
        heads |= (marks >> lane_index() & 1) << k;
        if (given<decltype(Args::keys_out)> && heads >> k)
            keys[k] = static_cast<const Key *>(params.heads.keys)[i + 32 * k];
        if (numbers_items)
            positions[k] = params.origins[lesser(i + 32 * k, end - 1)];
    }
    JP_UNROLL
    for (int k = 0; k < batch; k++) {
        if (heads >> k & 1) {
            params.starts[numbers[k]] = Word(i + 32 * k);
            args.keys_out.put(int64_t(numbers[k]), keys[k]);
        }
        if (numbers_items && i + 32 * k < end)
            args.groups.put(int64_t(params.kept ? params.kept[positions[k]] : positions[k]),
                            numbers[k]);
    }
}

JP_PRECONDITIONS() {
    JP_REQUIRE(uint64_t(params.heads.bound) <= Word(-1));
}

JP_KERNEL(write_heads, threads, JPI_HEADS_RESIDENT_BLOCKS) {
    int64_t n = item_count(args.n_device, params.heads.bound);
    Share share(n);
    if (share.begin >= n && share.warp > 0)
        return;
    Word groups = sum_as_warp(share.warp, [&](uint32_t warp) {
        return static_cast<const Word *>(params.heads.of_warp)[warp];
    });
    for (int64_t first = share.begin; first < share.end; first += JPI_HEADS_STEP_KEYS) {
        JP_FALLBACK("group_by_sorted");
        uint32_t marks = params.heads.marks[first / JPI_MARK_WORD_KEYS + lane_index()];
        if (!numbers_items && !__any_sync(all_lanes, marks))
            continue;
        JP_NO_UNROLL
        for (int row = 0; row < 32; row += batch)
            write_rows(args, params, first + 32 * row + lane_index(), share.end, marks, row,
                       groups);
    }
    if (share.end == n && lane_index() == 0) {
        params.starts[groups] = Word(n);
        *params.count = groups;
    }
}

} // namespace jp::detail::group
