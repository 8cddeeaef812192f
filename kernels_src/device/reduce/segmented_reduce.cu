// jp_reduce with segments.
#include <jitprim/device/reduce/segmented_reduce.h>

#include <jitprim/device/reduce/segment_folds.cuh>

namespace jp::detail::reduce {

template <class T, class A>
JP_DEVICE void reduce_segments(const A &args, const jpi_walk &walk) {
    FoldWith<T, decltype(Args::op)> fold = {args.op};
    fold_segments(args, walk, args.in, fold, [&](int64_t s, const Maybe<T> &of_items, int64_t) {
        if (!put_fold(args.out, s, init_of(args, s), of_items, args.op) && require_results)
            report_bad_data(args, JPI_NOTHING_TO_FOLD, s);
    });
}

template <class T, class A>
requires walks_big<T> && same<T, typename decltype(A::in)::Item> JP_DEVICE void
reduce_segments(const A &args, const jpi_walk &walk) {
    fold_big_segments<T>(args, walk, args.in, args.op, [&](int64_t s, Carry<T> &fold, T &spare) {
        if (!put_big_fold(args.out, s, init_of(args, s), fold.present(), fold.value, spare,
                          args.op) &&
            require_results)
            report_bad_data(args, JPI_NOTHING_TO_FOLD, s);
    });
}

JP_PRECONDITIONS() {
    require_walk<decltype(Args::in)::Item>(args, params.walk);
}

JP_KERNEL(segmented_reduce, threads, resident_blocks) {
    reduce_segments<Acc>(args, params.walk);
}

} // namespace jp::detail::reduce
