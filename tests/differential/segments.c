#include "segments.h"

#include "scale.h"

enum { NO_SEGMENTS, OFFSETS, RANGES, FIXED_LENGTH, ALONG_AN_AXIS };

Segments draw_spans(int64_t n, int64_t most, bool has_gaps) {
    Lengths lengths = draw_lengths(n, most);
    Segments drawn = {.spans = temporary(most, sizeof(Span))};
    int64_t begin = draw_one_in(4) ? draw_magnitude(0, n) : 0;
    int64_t end = draw_one_in(4) ? n - draw_magnitude(0, n - begin) : n;
    while (drawn.bound < most && (begin < end || draw_one_in(2))) {
        int64_t length = drawn.bound == most - 1 ? n : next_length(&lengths);
        Span span = {begin, lesser(length, end - begin)};
        drawn.spans[drawn.bound++] = span;
        begin = lesser(end, begin + span.length + (has_gaps ? draw_magnitude(0, 7) : 0));
    }
    return drawn;
}

static Segments by_offsets(jp_segments *given, int64_t n, int64_t most) {
    Segments drawn = draw_spans(n, most, false);
    Array offsets = input("offsets", choose_type("offsets.type", INDEX_TYPES), drawn.bound + 1);
    put_number(&offsets, 0, drawn.spans[0].begin);
    for (int64_t s = 0; s < drawn.bound; s++)
        put_number(&offsets, s + 1, drawn.spans[s].begin + drawn.spans[s].length);
    given->offsets = offsets.view;
    return drawn;
}

static Segments by_ranges(jp_segments *given, int64_t n, int64_t most) {
    Segments drawn = draw_spans(n, most, draw_one_in(2));
    for (int64_t s = draw_one_in(4) ? 0 : drawn.bound - 1; s > 0; s--) {
        int64_t other = draw_between(0, s);
        Span span = drawn.spans[other];
        drawn.spans[other] = drawn.spans[s];
        drawn.spans[s] = span;
    }
    const Type *type = choose_type("offsets.type", INDEX_TYPES);
    Array begins = input("begins", type, drawn.bound), ends = input("ends", type, drawn.bound);
    for (int64_t s = 0; s < drawn.bound; s++) {
        Span span = drawn.spans[s];
        put_number(&begins, s, span.begin);
        put_number(&ends, s,
                   span.length ? span.begin + span.length
                               : span.begin - draw_magnitude(0, span.begin));
    }
    given->begins = begins.view;
    given->ends = ends.view;
    return drawn;
}

static Segments evenly(const jp_segments *given, int64_t count, int64_t n) {
    int64_t length = given->length, inner = greater(given->inner, 1);
    Segments drawn = {.bound = count, .spans = temporary(count, sizeof(Span)), .inner = inner};
    for (int64_t s = 0; s < count; s++) {
        int64_t begin = lesser(s / inner * length * inner + s % inner, n);
        drawn.spans[s] = (Span){begin, lesser(length, (n - begin + inner - 1) / inner)};
    }
    note("length=%" PRId64 " inner=%" PRId64, length, inner);
    return drawn;
}

/* The last ones may be cut off, lie past the items, or stop short of them. */
static Segments by_length(jp_segments *given, Count n, int64_t most) {
    int64_t length = given->length = draw_awkward(1 + n.bound / most, 1 + n.bound);
    int64_t count = (n.bound + length - 1) / length + (draw_one_in(4) ? draw_between(-2, 2) : 0);
    return evenly(given, lesser(greater(count, 1), most), n.live);
}

/* Mostly whole matrices, which are what the fastest kernels take. */
static Segments along_an_axis(jp_segments *given, Count n, int64_t most) {
    int64_t inner = draw_awkward(1, lesser(most, draw_one_in(2) ? 40 : 1 + n.bound));
    inner = given->inner = inner > 16 && draw_one_in(2) ? inner & -16 : inner;
    int64_t rows = greater(1, n.bound / inner), most_outer = most / inner;
    int64_t length = given->length = draw_awkward(lesser(1 + rows / most_outer, rows), rows);
    int64_t outer = rows / length + (draw_one_in(4) ? draw_between(1, 2) : 0);
    return evenly(given, lesser(outer, most_outer) * inner, n.live);
}

Segments draw_segments(const char *forms, Count n, size_t bytes_each) {
    int form = choose("segments", forms);
    if (form == NO_SEGMENTS) {
        Span *all = temporary(1, sizeof *all);
        all->length = n.live;
        return (Segments){NULL, 1, 1, all};
    }
    jp_segments *given = temporary(1, sizeof *given);
    int64_t most = most_extras(bytes_each + 2 * footprint(type_named("i64")));
    most = lesser(most, 2 * n.bound + 600);
    Segments drawn = form == OFFSETS        ? by_offsets(given, n.live, most)
                     : form == RANGES       ? by_ranges(given, n.live, most)
                     : form == FIXED_LENGTH ? by_length(given, n, most)
                                            : along_an_axis(given, n, most);
    note("segments.count=%" PRId64, drawn.bound);
    Count count = count_up_to("segments.count_device", drawn.bound);
    given->count = count.bound;
    given->count_device = count.device;
    drawn.given = given;
    drawn.live = count.live;
    return drawn;
}

Segments draw_segments_like(const Segments *like, Count n) {
    if (!like->given)
        return draw_segments(UNSEGMENTED, n, 0);
    jp_segments *given = temporary(1, sizeof *given);
    given->count = like->bound;
    Segments drawn = {.bound = like->bound, .spans = temporary(like->bound, sizeof(Span))};
    if (like->given->offsets.kind) {
        Array offsets = input("other_offsets", type_named("i32"), like->bound + 1);
        put_number(&offsets, 0, 0);
        for (int64_t s = 0, begin = 0; s < like->bound; s++) {
            int64_t length =
                lesser(n.live - begin, draw_magnitude(0, 1 + 8 * n.live / like->bound));
            drawn.spans[s] = (Span){begin, length};
            put_number(&offsets, s + 1, begin += length);
        }
        given->offsets = offsets.view;
    } else {
        given->length = 1 + n.bound / greater(like->bound, 1);
        given->inner = like->inner;
        drawn = evenly(given, like->bound, n.live);
    }
    drawn.given = given;
    drawn.live = like->live;
    return drawn;
}

static Array every_so_many(const Array *array, int64_t first, int64_t step, int64_t n) {
    if (!array->type)
        return *array;
    return (Array){array->type, n, array->stride * step, at(array, first)};
}

Array items_of(const Array *array, const Segments *segments, int64_t s) {
    Span span = segments->spans[s];
    return every_so_many(array, span.begin, greater(segments->inner, 1), span.length);
}

Array picks_of(const Array *array, const Segments *segments, int64_t s, int64_t k) {
    int64_t inner = greater(segments->inner, 1);
    return every_so_many(array, s / inner * k * inner + s % inner, inner, k);
}
