// Floyd and Rivest's selection, which serves jp_top_k and jp_nth wherever keys have bits.
//
// A random sample gives a bracket that almost surely holds the window and little else. One pass over
// the keys counts those before the bracket and lists those inside it, and the counts tell whether
// it did. The list is then a smaller problem of the same kind. The sample changes only the time
// that this takes, never the result.
//
// A block takes the last step, with its list in shared memory (rank_select.cu). A segment that is
// longer than a block's `reach` first goes through rounds on the whole grid, with lists in scratch
// (rank_sample.cu and rank_filter.cu). A round that misses leaves its search as it was.
//
// With `lists_first` the window is the k-th key alone, and what goes before a bracket is listed too.
//
// The grid is shared out in cells. With segments of one length each is a cell. Otherwise a cell is
// `reach` positions, and a long segment owns those from the one that it begins in up to the one
// that it ends in (rank_owners.cu). Its searches are kept under its first cell.
#pragma once

#include <jitprim/device/top_k/candidates.cuh>

namespace jp::detail::top_k {

// How far the rounds have come for one query.
struct alignas(JPI_SEARCH_BYTES) Search {
    Bracket bracket; // these two are the latest round's
    Tally tally;
    Position count, before; // of its source
    int depth;              // how many rounds have narrowed it
    bool is_in_round;
};

static_assert(sizeof(Search) == JPI_SEARCH_BYTES);

// The window that brackets must hold, among the candidates that follow the first `before`.
JP_DEVICE Window target_of(Window wanted, Position before) {
    return lists_first ? Window{wanted.count - 1 - before, 1}
                       : Window{wanted.first - before, wanted.count};
}

struct Selection {
    static constexpr bool is_fixed = Segments<Args>::is_fixed;
    const Args &args;
    const jpi_selection &work;

    // None for a segment that is not long.
    JP_DEVICE Range cells_of(int64_t segment, const Range &keys) const {
        if (keys.length() <= work.reach)
            return {0, 0};
        return is_fixed ? Range{segment, segment + 1}
                        : Range{keys.begin / work.reach, keys.end / work.reach};
    }

    // The segment's searches, or null. Of segments that overlap, only one gets them.
    JP_DEVICE Search *searches_of(int64_t segment, const Range &keys) const {
        Range cells = cells_of(segment, keys);
        if (!cells.length() || (!is_fixed && work.owners[cells.begin] != segment))
            return nullptr;
        return static_cast<Search *>(work.searches) + cells.begin * args.rank_count.at(0);
    }

    // The first query of the long segment that owns a cell, or else one with no keys.
    JP_DEVICE Query owner_of(int64_t cell) const {
        Segments segments(args, work.bound);
        int64_t segment = is_fixed ? cell : work.owners[cell];
        Range keys = segment >= 0 && segment < segments.count ? segments[segment] : Range{0, 0};
        Range cells = cells_of(segment, keys);
        bool owns = cell >= cells.begin && cell < cells.end && searches_of(segment, keys);
        return {args, segment, owns ? keys : Range{0, 0}, 0};
    }

    // Where a round lists the candidates of a search at `depth`. A count from the device takes no
    // room from a segment of a fixed length.
    JP_DEVICE Outlet list_after(const Query &query, int depth, Counter *count = nullptr) const {
        int shift = work.shifts[depth];
        int64_t begin = query.keys.begin;
        int64_t length =
            is_fixed ? lesser(args.segments_length.at(0), work.bound - begin) : query.keys.length();
        return {static_cast<Candidate *>(work.lists[depth]) + query.number * (work.bound >> shift) +
                    (begin >> shift),
                Position(length >> shift), count};
    }

    // With lists_first: what is left of a segment's row, after its first `before`.
    JP_DEVICE Outlet row_after(const Query &query, Position before,
                               Counter *count = nullptr) const {
        return {static_cast<Candidate *>(work.listed) + query.segment * work.row_length + before,
                Position(work.row_length) - before, count};
    }

    JP_DEVICE static Search start(const Query &query) {
        return {.count = Position(query.keys.length())};
    }

    // A search after its latest round.
    JP_DEVICE Search settle(const Query &query, Window wanted, const Search &search) const {
        if (search.is_in_round) {
            const Tally &tally = search.tally;
            if (tally.holds(target_of(wanted, search.before),
                            list_after(query, search.depth).capacity))
                return {.count = Position(tally.inside),
                        .before = Position(search.before + tally.before),
                        .depth = search.depth + 1};
            JP_FALLBACK("rank_round_missed");
        }
        return {.count = search.count, .before = search.before, .depth = search.depth};
    }

    JP_DEVICE Source source_of(const Query &query, const Search &search) const {
        return {query, search.depth ? list_after(query, search.depth - 1).items : nullptr,
                search.count, search.before};
    }
};

// For the kernels' preconditions.
JP_DEVICE int64_t longest_of(const Args &args, const jpi_selection &work) {
    return Selection::is_fixed ? lesser(args.segments_length.at(0), work.bound) : work.bound;
}

JP_DEVICE void require_selection(const Args &args, const jpi_selection &work) {
    int64_t longest = longest_of(args, work);
    JP_REQUIRE(KeyOrder::is_radix && uint64_t(longest) <= Position(-1) / 2 + 1);
    JP_REQUIRE(longest <= work.reach || args.rank_count.at(0) <= JPI_MAX_SEARCHED_RANKS);
    JP_REQUIRE(!lists_first ||
               (!has_ranks && work.row_length == lesser(args.first_k.at(0), longest)));
}

} // namespace jp::detail::top_k
