// jp_search with segments: a thread makes a binary search for each query. Neighbouring queries are
// mostly of one segment, or of neighbouring columns, so their first steps share cache lines.
#include <jitprim/device/search/segmented_search.h>

#include <jitprim/device/common/segment_map.cuh>
#include <jitprim/device/search/queries.cuh>

namespace jp::detail::search {

// The queries' segments, under the names that Segments reads.
struct QueryArgs {
    decltype(Args::query_count_device) n_device;
    decltype(Args::query_segments_count) segments_count;
    decltype(Args::query_length) segments_length;
    decltype(Args::query_segments_count_device) segments_count_device;
    decltype(Args::query_offsets) segments_offsets;
    decltype(Args::query_inner) segments_inner;
    decltype(Args::bad_data) bad_data;
    None segments_begins, segments_ends;
};

JP_PRECONDITIONS() {
    JP_REQUIRE(int64_t(gridDim.x) * threads >= params.query_bound);
}

JP_KERNEL(segmented_search, threads) {
    QueryArgs of_queries = {args.query_count_device,
                            args.query_segments_count,
                            args.query_length,
                            args.query_segments_count_device,
                            args.query_offsets,
                            args.query_inner,
                            args.bad_data};
    SegmentMap<QueryArgs> map = {{of_queries, params.query_bound}, params.map};
    Segments<Args> segments(args, params.key_bound);
    map.check();
    int64_t j = int64_t(blockIdx.x) * threads + threadIdx.x;
    if (j >= map.segments.n)
        return;
    int64_t s = map.segment_at(map.matrix_at(j), j);
    if (s >= lesser(map.segments.count, segments.count))
        return;

    Range keys = segments[s];
    Pack<Key, 1> query = {{args.queries.at(j, s)}};
    auto counts = precedes(args, query);
    args.indices.put(j, first_failing(Index(0), Index(keys.length()), [&](Index t) {
                         return counts(args.keys.at(keys.begin + int64_t(t) * segments.step(), s),
                                       0);
                     }));
}

} // namespace jp::detail::search
